// Stresses a stride of a power of two: each thread finds the largest of the first entries of its row.
extern "C" __global__ void pitched_rows(const float* matrix, int* places, int n, int pitch, int width)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int best = 0;
    float most = matrix[i * pitch];
    for (int j = 1; j < width; ++j) {
        if (matrix[i * pitch + j] > most) {
            most = matrix[i * pitch + j];
            best = j;
        }
    }
    places[i] = best;
}
