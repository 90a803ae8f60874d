// Backtracking for the queens problem with a stack in local memory: one warp on an SM, and much divergence.
extern "C" __global__ void queens_count(unsigned *solutions, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, depth = 0;
    unsigned all = (1u << n) - 1, columns[16], left[16], right[16], open[16], count = 0;
    unsigned first = 1u << i % n;
    columns[0] = first;
    left[0] = first << 1;
    right[0] = first >> 1;
    open[0] = ~(columns[0] | left[0] | right[0]) & 1u << i / n % n;
    while (depth >= 0) {
        if (!open[depth]) {
            depth--;
            continue;
        }
        unsigned bit = open[depth] & -open[depth];
        open[depth] ^= bit;
        unsigned c = columns[depth] | bit, l = (left[depth] | bit) << 1, r = (right[depth] | bit) >> 1;
        if (c == all) {
            count++;
            continue;
        }
        depth++;
        columns[depth] = c;
        left[depth] = l;
        right[depth] = r;
        open[depth] = all & ~(c | l | r);
    }
    solutions[i] = count;
}
