// A table-driven CRC whose table is in constant memory, so that the lanes' different addresses go in turn.
__constant__ unsigned table[256];

extern "C" __global__ void crc_constant(const unsigned char *packets, unsigned *sums, int length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned crc = ~0u;
    for (int k = 0; k < length; k++)
        crc = table[(crc ^ packets[i * length + k]) & 255] ^ crc >> 8;
    sums[i] = ~crc;
}
