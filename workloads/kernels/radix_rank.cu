// A radix sort within a block, which ranks equal digits with a warp's match.
extern "C" __global__ void radix_rank(unsigned *keys)
{
    __shared__ unsigned sorted[256], counts[16 * 8];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned key = keys[blockIdx.x * blockDim.x + threadIdx.x];
    for (int shift = 0; shift < 32; shift += 4) {
        if (threadIdx.x < 128)
            counts[threadIdx.x] = 0;
        __syncthreads();
        unsigned digit = key >> shift & 15, peers = __match_any_sync(0xffffffff, digit),
                 rank = __popc(peers & ((1u << lane) - 1));
        if (rank == 0)
            counts[digit * 8 + warp] = __popc(peers);
        __syncthreads();
        if (warp == 0) {
            unsigned own[4], total = 0;
            for (int k = 0; k < 4; k++) {
                own[k] = total;
                total += counts[4 * lane + k];
            }
            unsigned sum = total;
            for (int d = 1; d < 32; d *= 2) {
                unsigned below = __shfl_up_sync(0xffffffff, sum, d);
                if (lane >= d)
                    sum += below;
            }
            for (int k = 0; k < 4; k++)
                counts[4 * lane + k] = sum - total + own[k];
        }
        __syncthreads();
        sorted[counts[digit * 8 + warp] + rank] = key;
        __syncthreads();
        key = sorted[threadIdx.x];
    }
    keys[blockIdx.x * blockDim.x + threadIdx.x] = key;
}
