// Stresses a fence and a ticket after a stream: the block that ends last adds up the others' sums.
extern "C" __global__ void last_block_sum(const int4* values, volatile int* partial, unsigned* tickets, int* total, int n)
{
    __shared__ int block_sum;
    __shared__ bool is_last;
    if (threadIdx.x == 0)
        block_sum = 0;
    __syncthreads();

    int sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += values[i].x + values[i].y + values[i].z + values[i].w;
    atomicAdd(&block_sum, sum);
    __syncthreads();

    if (threadIdx.x == 0) {
        partial[blockIdx.x] = block_sum;
        __threadfence();
        is_last = atomicInc(tickets, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last)
        return;
    sum = 0;
    for (int i = threadIdx.x; i < gridDim.x; i += blockDim.x)
        sum += partial[i];
    atomicAdd(total, sum);
}
