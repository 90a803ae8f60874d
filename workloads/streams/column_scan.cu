// Stresses an under-filled GPU that streams from DRAM: running sums down the columns of an image.
extern "C" __global__ void column_scan(const float* __restrict__ in, float* __restrict__ out, int n, int rows)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float sum = 0;
    for (int row = 0; row < rows; ++row) {
        sum += in[row * n + i];
        out[row * n + i] = sum;
    }
}
