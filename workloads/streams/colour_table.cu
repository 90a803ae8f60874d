// Stresses gathers from a table that fits in L1, which every SM first has to fetch: a three-dimensional colour table.
extern "C" __global__ void colour_table(const uchar4* __restrict__ in, const unsigned* __restrict__ table,
                                        unsigned* __restrict__ out, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        uchar4 pixel = in[i];
        out[i] = table[(pixel.x >> 3) * 1024 + (pixel.y >> 3) * 32 + (pixel.z >> 3)];
    }
}
