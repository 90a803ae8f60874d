// Stresses dependent loads from DRAM and L2 at a moderate load: random walks on a graph of fixed degree.
extern "C" __global__ void random_walks(const int* neighbours, int* ends, int n, int degree, int steps)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    unsigned state = i * 747796405u + 1;
    int vertex = i;
    for (int step = 0; step < steps; ++step) {
        state = state * 1664525u + 1013904223u;
        vertex = neighbours[vertex * degree + __umulhi(state, degree)];
    }
    ends[i] = vertex;
}
