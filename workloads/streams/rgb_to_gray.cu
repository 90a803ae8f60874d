// Stresses loads and stores of single bytes: packed RGB to luma.
extern "C" __global__ void rgb_to_gray(const unsigned char* rgb, unsigned char* gray, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
