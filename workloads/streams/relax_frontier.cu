// Stresses a sparse frontier, with a test before each atomic: one round of shortest paths.
extern "C" __global__ void relax_frontier(const unsigned char* ages, const int2* edges, const int* distances,
                                          int* next_distances, int n, int degree)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || ages[i] != 0)
        return;

    for (int e = 0; e < degree; ++e) {
        int2 edge = edges[i * degree + e];
        int distance = distances[i] + edge.y % 64;
        if (distance < distances[edge.x])
            atomicMin(&next_distances[edge.x], distance);
    }
}
