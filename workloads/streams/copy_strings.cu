// Stresses bytes that each thread reads and writes in a row of its own: copying strings in upper case.
extern "C" __global__ void copy_strings(const char* in, char* out, int n, int slot_bytes)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    const char* from = in + i * slot_bytes;
    char* to = out + i * slot_bytes;
    for (int j = 0; j < slot_bytes && from[j] > 'b'; ++j)
        to[j] = from[j] - ('a' - 'A');
}
