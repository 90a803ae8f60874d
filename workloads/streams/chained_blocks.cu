// Stresses the latency of flags between SMs: each block waits for the total of those before it, and passes it on.
extern "C" __global__ void chained_blocks(int* values, volatile int* totals, volatile int* ready)
{
    __shared__ int block_sum, before;
    if (threadIdx.x == 0)
        block_sum = 0;
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x, value = values[i];
    atomicAdd(&block_sum, value);
    __syncthreads();

    if (threadIdx.x == 0) {
        while (blockIdx.x > 0 && !ready[blockIdx.x - 1]) {
        }
        before = blockIdx.x > 0 ? totals[blockIdx.x - 1] : 0;
        totals[blockIdx.x] = before + block_sum;
        __threadfence();
        ready[blockIdx.x] = 1;
    }
    __syncthreads();
    values[i] = value + before;
}
