// Stresses rows that each thread walks alone, with a gather: a banded sparse product, one thread to a row.
extern "C" __global__ void spmv_thread_rows(const int* starts, const int* lengths, const short* offsets,
                                            const double* values, const double* x, double* y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    double sum = 0;
    for (int j = starts[i]; j < starts[i] + lengths[i]; ++j)
        sum += values[j] * x[i + offsets[j]];
    y[i] = sum;
}
