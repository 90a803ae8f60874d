// Stresses chains of atomics with results: insertion into an ordered hash table, whose layout is the same in any order.
extern "C" __global__ void ordered_hash(const unsigned* keys, unsigned* table, int n, unsigned mask)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    unsigned key = keys[i];
    for (unsigned slot = key * 2654435761u >> 7 & mask; key != 0; slot = (slot + 1) & mask) {
        unsigned old = atomicMax(&table[slot], key);
        key = old == key ? 0 : min(old, key);
    }
}
