// Stresses repeated stores to one place: a product that accumulates in its outputs, which may alias its inputs.
extern "C" __global__ void sum_in_memory(const float* matrix, const float* weights, float* sums, float* squares, int n,
                                         int depth)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    for (int k = 0; k < depth; ++k) {
        float term = matrix[k * n + i] * weights[k];
        sums[i] += term;
        squares[i] += term * term;
    }
}
