// A number-theoretic transform in dynamic shared memory, with Montgomery products of 64 bits.
__device__ unsigned long long multiply(unsigned long long a, unsigned long long b, unsigned long long modulus,
                                       unsigned long long inverse)
{
    unsigned long long high = __umul64hi(a, b), correction = __umul64hi(a * b * inverse, modulus);
    return high < correction ? high - correction + modulus : high - correction;
}

extern "C" __global__ void number_transform(unsigned long long *values, const unsigned long long *twiddles,
                                            unsigned long long modulus, unsigned long long inverse, int n)
{
    extern __shared__ unsigned long long tile[];
    for (int k = threadIdx.x; k < n; k += blockDim.x)
        tile[__brev(k) >> __clz(n - 1)] = values[blockIdx.x * n + k];
    for (int span = 1; span < n; span *= 2) {
        __syncthreads();
        int j = threadIdx.x % span, at = threadIdx.x / span * 2 * span + j;
        unsigned long long a = tile[at], b = multiply(tile[at + span], twiddles[j * (n / 2 / span)], modulus, inverse);
        tile[at] = a + b >= modulus ? a + b - modulus : a + b;
        tile[at + span] = a < b ? a + modulus - b : a - b;
    }
    __syncthreads();
    for (int k = threadIdx.x; k < n; k += blockDim.x)
        values[blockIdx.x * n + k] = tile[k];
}
