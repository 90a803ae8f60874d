// The Hough transform, a block for each angle: shared atomics on scattered words.
extern "C" __global__ void hough_votes(const short2 *points, unsigned *votes, int n)
{
    __shared__ unsigned bins[512];
    for (int b = threadIdx.x; b < 512; b += blockDim.x)
        bins[b] = 0;
    __syncthreads();
    float s, c;
    sincospif((float)blockIdx.x / gridDim.x, &s, &c);
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        short2 p = points[i];
        atomicAdd(&bins[__float2int_rn(p.x * c + p.y * s) + 256], 1 + (i & 1));
    }
    __syncthreads();
    for (int b = threadIdx.x; b < 512; b += blockDim.x)
        votes[blockIdx.x * 512 + b] = bins[b];
}
