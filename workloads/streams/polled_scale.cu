// Stresses one hot line in L2: every round of a loop reads a volatile flag that could cancel it.
extern "C" __global__ void polled_scale(const volatile int* cancelled, float* values, int n, float factor)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n && !*cancelled; i += gridDim.x * blockDim.x)
        values[i] *= factor;
}
