// Naive string search: an inner loop that most lanes leave at once, and a rare atomic.
extern "C" __global__ void substring_count(const char *text, const char *patterns, unsigned *counts, int pattern_count,
                                           int length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int p = 0; p < pattern_count; p++) {
        int k = 0;
        while (k < length && text[i + k] == patterns[p * length + k])
            k++;
        if (k == length)
            atomicAdd(&counts[p], 1);
    }
}
