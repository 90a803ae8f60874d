// Stresses reductions in which runs of lanes share a word: a sparse product from coordinates that are sorted by row.
extern "C" __global__ void spmv_coordinates(const float* rows, const int* columns, const int* values, const int* x,
                                            int* y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    atomicAdd(&y[int(rows[i])], values[i] * x[columns[i]]);
}
