// Stresses reuse in L2: each block finds the distance between one pair of long bit strings.
extern "C" __global__ void compare_all(const uint4* strings, int* distances, int length)
{
    const uint4 *a = strings + blockIdx.x * length, *b = strings + blockIdx.y * length;
    int distance = 0;
    for (int i = threadIdx.x; i < length; i += blockDim.x) {
        uint4 p = a[i], q = b[i];
        distance += __popc((p.x ^ q.x) | (p.y ^ q.y)) + __popc((p.z ^ q.z) | (p.w ^ q.w));
    }
    for (int offset = 16; offset > 0; offset /= 2)
        distance += __shfl_down_sync(~0u, distance, offset);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&distances[blockIdx.y * gridDim.x + blockIdx.x], distance);
}
