// The Jaccard similarity of each edge's ends, a warp at a time: population counts and a warp's reductions.
extern "C" __global__ void common_neighbours(const unsigned long long *adjacency, const int2 *edges, float *similarity,
                                             int edge_count, int words)
{
    int lane = threadIdx.x & 31, warps = gridDim.x * blockDim.x / 32;
    for (int e = (blockIdx.x * blockDim.x + threadIdx.x) / 32; e < edge_count; e += warps) {
        int2 ends = edges[e];
        int both = 0, either = 0;
        for (int w = lane; w < words; w += 32) {
            unsigned long long a = adjacency[(size_t)ends.x * words + w], b = adjacency[(size_t)ends.y * words + w];
            both += __popcll(a & b);
            either += __popcll(a | b);
        }
        both = __reduce_add_sync(0xffffffff, both);
        either = __reduce_add_sync(0xffffffff, either);
        if (lane == 0)
            similarity[e] = (float)both / either;
    }
}
