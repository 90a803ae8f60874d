// A 5 by 5 median filter: clamped byte loads, and a partial sort in registers.
extern "C" __global__ void median_window(const unsigned char *image, unsigned char *filtered, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, v[25];
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++)
            v[5 * j + i] = image[min(max(y + j - 2, 0), height - 1) * width + min(max(x + i - 2, 0), width - 1)];

#pragma unroll
    for (int i = 0; i < 13; i++)

#pragma unroll
        for (int j = i + 1; j < 25; j++)
            if (v[j] < v[i]) {
                int t = v[i];
                v[i] = v[j];
                v[j] = t;
            }
    filtered[y * width + x] = v[12];
}
