// Writes Elias gamma codes, a warp for each run: ballots, leading zeros, a scan by shuffles and shared atomic ors.
extern "C" __global__ void pack_codes(const unsigned char *symbols, unsigned *lengths, unsigned *packed, int count)
{
    __shared__ unsigned bits[4][1024];
    int lane = threadIdx.x % 32, run = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    unsigned *out = bits[threadIdx.x / 32], written = 0;
    for (int w = lane; w < 1024; w += 32)
        out[w] = 0;
    __syncwarp();
    for (int i = lane; i < count; i += 32) {
        unsigned code = symbols[run * count + i] + 1, length = 2 * (32 - __clz(code)) - 1, end = length;
        if (__ballot_sync(0xffffffff, code > 1) == 0)
            continue;
        for (int d = 1; d < 32; d *= 2) {
            unsigned below = __shfl_up_sync(0xffffffff, end, d);
            if (lane >= d)
                end += below;
        }
        unsigned at = written + end - length;
        atomicOr(&out[at / 32], code << at % 32);
        if (at % 32 + length > 32)
            atomicOr(&out[at / 32 + 1], code >> (32 - at % 32));
        written += __shfl_sync(0xffffffff, end, 31);
    }
    __syncwarp();
    for (int w = lane; w * 32 < written; w += 32)
        packed[run * 1024 + w] = out[w];
    if (lane == 0)
        lengths[run] = written;
}
