// Stresses atomics whose results are addresses: the placing pass of a counting sort.
extern "C" __global__ void bucket_fill(const int* keys, int* cursors, int* buckets, int n, int capacity)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int key = keys[i], place = atomicAdd(&cursors[key], 1);
    if (place < capacity)
        buckets[key * capacity + place] = key;
}
