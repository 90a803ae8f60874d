// A merge sort in shared memory, in which each value finds its place by a binary search.
extern "C" __global__ void merge_ranks(float *values)
{
    __shared__ float tile[512];
    int place = threadIdx.x;
    float value = values[blockIdx.x * blockDim.x + threadIdx.x];
    for (int run = 1; run < blockDim.x; run *= 2) {
        tile[place] = value;
        __syncthreads();
        int start = (place & -run) ^ run, low = 0, high = run;
        bool second = place & run;
        while (low < high) {
            int middle = (low + high) / 2;
            float other = tile[start + middle];
            if (other < value || (second && other == value))
                low = middle + 1;
            else
                high = middle;
        }
        place = (place & ~run) + low;
        __syncthreads();
    }
    values[blockIdx.x * blockDim.x + place] = value;
}
