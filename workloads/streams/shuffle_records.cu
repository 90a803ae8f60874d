// Stresses scattered stores that fit in L2: writing values to a pseudo-random permutation of their places.
extern "C" __global__ void shuffle_records(const float* in, float* out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    unsigned mask = n - 1, place = i * 2654435761u & mask;
    place = (place ^ place >> 9) * 40503u & mask;
    out[place ^ place >> 11] = in[i];
}
