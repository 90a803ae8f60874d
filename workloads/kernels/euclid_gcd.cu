// The extended Euclidean algorithm: a chain of signed 32-bit divisions.
extern "C" __global__ void euclid_gcd(const int *a, const int *b, int *divisors, int *factors)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, r = a[i], next_r = b[i], s = 1, next_s = 0;
    while (next_r != 0) {
        int q = r / next_r, t = r - q * next_r;
        r = next_r;
        next_r = t;
        t = s - q * next_s;
        s = next_s;
        next_s = t;
    }
    divisors[i] = r;
    factors[i] = s;
}
