// Dynamic programming over two rows in shared memory, reached through pointers that swap.
extern "C" __global__ void knapsack_table(const int *weights, const int *prices, int *best, int items, int capacity)
{
    extern __shared__ int rows[];
    int *old_row = rows, *new_row = rows + capacity;
    for (int c = threadIdx.x; c < capacity; c += blockDim.x)
        old_row[c] = 0;
    for (int item = 0; item < items; item++) {
        __syncthreads();
        int weight = weights[blockIdx.x * items + item], price = prices[blockIdx.x * items + item];
        for (int c = threadIdx.x; c < capacity; c += blockDim.x)
            new_row[c] = c < weight ? old_row[c] : max(old_row[c], old_row[c - weight] + price);
        int *swapped = old_row;
        old_row = new_row;
        new_row = swapped;
    }
    for (int c = threadIdx.x; c < capacity; c += blockDim.x)
        best[blockIdx.x * capacity + c] = old_row[c];
}
