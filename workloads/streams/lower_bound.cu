// Stresses a tree of accesses whose top is in L1 and whose leaves are in DRAM: binary search.
extern "C" __global__ void lower_bound(const int* __restrict__ sorted, const int* __restrict__ queries, int* places,
                                       int n, int length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int low = 0, high = length, query = queries[i];
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = low;
}
