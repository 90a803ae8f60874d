// Twelve unrolled rounds in the manner of BLAKE2b: 64-bit adds and rotations, held to 64 registers.
__device__ unsigned long long rotate(unsigned long long x, int n)
{
    return x >> n | x << (64 - n);
}

__device__ void mix(unsigned long long &a, unsigned long long &b, unsigned long long &c, unsigned long long &d,
                    unsigned long long x, unsigned long long y)
{
    a += b + x;
    d = rotate(d ^ a, 32);
    c += d;
    b = rotate(b ^ c, 24);
    a += b + y;
    d = rotate(d ^ a, 16);
    c += d;
    b = rotate(b ^ c, 63);
}

extern "C" __global__ void __launch_bounds__(128, 8)
    wide_hash(const unsigned long long *messages, unsigned long long *digests, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long m[16], v[16];
    for (int k = 0; k < 16; k++) {
        m[k] = messages[k * count + i];
        v[k] = 0x6a09e667f3bcc908ull * (2 * k + 1);
    }

#pragma unroll
    for (int r = 0; r < 12; r++) {

#pragma unroll
        for (int k = 0; k < 8; k++) {
            int turn = k / 4, step = 2 * r + 1;
            mix(v[k % 4], v[4 + (k + turn) % 4], v[8 + (k + 2 * turn) % 4], v[12 + (k + 3 * turn) % 4],
                m[(2 * k * step + r) % 16], m[((2 * k + 1) * step + r) % 16]);
        }
    }
    for (int k = 0; k < 8; k++)
        digests[k * count + i] = v[k] ^ v[k + 8];
}
