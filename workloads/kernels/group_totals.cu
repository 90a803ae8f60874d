// A filtered GROUP BY with crowded shared atomics, among them one of 64 bits.
extern "C" __global__ void group_totals(const unsigned char *groups, const int *prices, const int *dates,
                                        unsigned long long *totals, int *maxima, size_t rows, int last_date)
{
    __shared__ unsigned long long total[24];
    __shared__ int most[24];
    if (threadIdx.x < 24) {
        total[threadIdx.x] = 0;
        most[threadIdx.x] = 0;
    }
    __syncthreads();
    for (size_t r = blockIdx.x * blockDim.x + threadIdx.x; r < rows; r += gridDim.x * blockDim.x)
        if (dates[r] <= last_date) {
            atomicAdd(&total[groups[r]], (unsigned long long)prices[r] * 107 / 100);
            atomicMax(&most[groups[r]], prices[r]);
        }
    __syncthreads();
    if (threadIdx.x < 24) {
        atomicAdd(&totals[threadIdx.x], total[threadIdx.x]);
        atomicMax(&maxima[threadIdx.x], most[threadIdx.x]);
    }
}
