// A copy with permuted axes, as tensor libraries write it: divisions by sizes in a parameter array, in blocks of one
// warp.
struct Layout {
    int rank, sizes[6], strides[6];
};

extern "C" __global__ void permute_axes(const float *input, float *output, Layout layout, long long count)
{
    long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x, rest = i, offset = 0;
    if (i >= count)
        return;
    for (int d = 0; d < layout.rank; d++) {
        offset += rest % layout.sizes[d] * layout.strides[d];
        rest /= layout.sizes[d];
    }
    output[i] = input[offset];
}
