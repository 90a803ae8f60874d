// The masks of non-maximum suppression: an intersection over union, in a function that is not inlined.
__device__ __noinline__ float overlap(const float *a, const float *b)
{
    float width = fmaxf(fminf(a[0] + a[2], b[0] + b[2]) - fmaxf(a[0], b[0]), 0);
    float height = fmaxf(fminf(a[1] + a[3], b[1] + b[3]) - fmaxf(a[1], b[1]), 0);
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height);
}

extern "C" __global__ void box_overlaps(const float *boxes, unsigned long long *masks, int n, float threshold)
{
    __shared__ float others[64 * 4];
    int row = blockIdx.y * 64 + threadIdx.x;
    for (int k = 0; k < 4; k++)
        others[threadIdx.x * 4 + k] = boxes[(blockIdx.x * 64 + threadIdx.x) * 4 + k];
    __syncthreads();
    unsigned long long mask = 0;
    for (int j = blockIdx.x == blockIdx.y ? threadIdx.x + 1 : 0; j < min(64, n - blockIdx.x * 64); j++)
        if (overlap(boxes + row * 4, others + j * 4) > threshold)
            mask |= 1ull << j;
    masks[row * gridDim.x + blockIdx.x] = mask;
}
