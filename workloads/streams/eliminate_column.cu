// Stresses an update in place, in rows that start within a line: one step of Gaussian elimination.
extern "C" __global__ void eliminate_column(double* matrix, int n, int pivot)
{
    int column = pivot + 1 + blockIdx.x * blockDim.x + threadIdx.x;
    int row = pivot + 1 + blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && column < n)
        matrix[row * n + column] -= matrix[row * n + pivot] * matrix[pivot * n + column];
}
