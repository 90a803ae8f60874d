// The ChaCha stream cipher, a block for each thread: adds, exclusive ors and rotations.
__device__ void quarter_round(unsigned &a, unsigned &b, unsigned &c, unsigned &d)
{
    a += b;
    d ^= a;
    d = d << 16 | d >> 16;
    c += d;
    b ^= c;
    b = b << 12 | b >> 20;
    a += b;
    d ^= a;
    d = d << 8 | d >> 24;
    c += d;
    b ^= c;
    b = b << 7 | b >> 25;
}

extern "C" __global__ void chacha_stream(const unsigned *key, uint4 *text, int double_rounds)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, start[16] = { 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574 },
             x[16];
    for (int k = 0; k < 8; k++)
        start[4 + k] = key[k];
    start[12] = i;
    for (int k = 0; k < 16; k++)
        x[k] = start[k];
    for (int r = 0; r < double_rounds; r++) {
        for (int k = 0; k < 4; k++)
            quarter_round(x[k], x[4 + k], x[8 + k], x[12 + k]);
        for (int k = 0; k < 4; k++)
            quarter_round(x[k], x[4 + (k + 1) % 4], x[8 + (k + 2) % 4], x[12 + (k + 3) % 4]);
    }
    for (int k = 0; k < 4; k++) {
        uint4 t = text[4 * i + k];
        t.x ^= x[4 * k] + start[4 * k];
        t.y ^= x[4 * k + 1] + start[4 * k + 1];
        t.z ^= x[4 * k + 2] + start[4 * k + 2];
        t.w ^= x[4 * k + 3] + start[4 * k + 3];
        text[4 * i + k] = t;
    }
}
