// Stresses gathers at large strides of a power of two: the reordering before an FFT.
extern "C" __global__ void bit_reverse(const float2* in, float2* out, int bits)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[__brev(i) >> (32 - bits)];
}
