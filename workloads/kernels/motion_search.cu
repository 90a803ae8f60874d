// Block matching by sums of absolute differences: byte loads from shared memory, and a shared atomic minimum.
extern "C" __global__ void motion_search(const unsigned char *current, const unsigned char *previous, unsigned *best,
                                         int width)
{
    __shared__ unsigned char block[16][16], window[32][32];
    __shared__ unsigned least;
    int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 16, y = blockIdx.y * 16;
    block[ty][tx] = current[(y + ty) * width + x + tx];
    for (int j = ty; j < 32; j += 16)
        for (int i = tx; i < 32; i += 16)
            window[j][i] = previous[(y + j) * (width + 16) + x + i];
    if (tx == 0 && ty == 0)
        least = ~0u;
    __syncthreads();
    unsigned sum = 0;
    for (int j = 0; j < 16; j++)
        for (int i = 0; i < 16; i++)
            sum += abs(block[j][i] - window[ty + j][tx + i]);
    atomicMin(&least, sum << 8 | ty << 4 | tx);
    __syncthreads();
    if (tx == 0 && ty == 0)
        best[blockIdx.y * gridDim.x + blockIdx.x] = least;
}
