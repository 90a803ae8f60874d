// Stresses loads of what was just stored: a recursive filter along each thread's own row, with a run-time lag.
extern "C" __global__ void running_rows(const int* in, int* out, int n, int length, int lag)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    for (int j = 0; j < length; ++j) {
        int before = j >= lag ? out[i * length + j - lag] : 0;
        out[i * length + j] = in[i * length + j] + before / 2;
    }
}
