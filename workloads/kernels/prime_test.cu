// The Miller-Rabin test: remainders of 64-bit products by a divisor that differs by lane.
__device__ unsigned power_mod(unsigned long long base, unsigned exponent, unsigned modulus)
{
    unsigned long long result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    return result;
}

extern "C" __global__ void prime_test(const unsigned *candidates, unsigned char *is_prime)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned n = candidates[i] | 1, twos = __ffs(n - 1) - 1, odd = (n - 1) >> twos;
    const unsigned bases[] = { 2, 7, 61 };
    bool prime = true;
    for (int b = 0; b < 3 && prime; b++) {
        unsigned long long x = power_mod(bases[b], odd, n);
        prime = x == 1 || x == n - 1;
        for (unsigned r = 1; r < twos && !prime; r++) {
            x = x * x % n;
            prime = x == n - 1;
        }
    }
    is_prime[i] = prime;
}
