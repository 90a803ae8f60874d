// Stresses compare-and-swap loops: adding to 16-bit counters that stop at their limit.
extern "C" __global__ void saturating_counts(const unsigned* bins, const unsigned short* amounts, unsigned* pairs, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    unsigned *word = &pairs[bins[i] / 2], shift = bins[i] % 2 * 16, amount = amounts[i];
    unsigned old = *word, assumed;
    do {
        assumed = old;
        unsigned count = min((assumed >> shift & 0xffff) + amount, 0xffffu);
        old = atomicCAS(word, assumed, (assumed & ~(0xffffu << shift)) | count << shift);
    } while (old != assumed);
}
