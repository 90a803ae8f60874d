// Metropolis sweeps of the Ising model on a chequerboard in shared memory.
// nvcc: --use_fast_math
extern "C" __global__ void spin_sweeps(signed char *spins, int sweeps, float beta)
{
    __shared__ signed char s[32][32];
    int y = threadIdx.y, base = blockIdx.x * 1024 + y * 32;
    unsigned random = (base + threadIdx.x) * 2654435761u + 1;
    for (int x = threadIdx.x; x < 32; x += 16)
        s[y][x] = 2 * spins[base + x] - 1;
    for (int half = 0; half < 2 * sweeps; half++) {
        __syncthreads();
        int x = 2 * threadIdx.x + (y + half) % 2;
        int change =
            2 * s[y][x] * (s[y][(x + 1) % 32] + s[y][(x + 31) % 32] + s[(y + 1) % 32][x] + s[(y + 31) % 32][x]);
        random ^= random << 13;
        random ^= random >> 17;
        random ^= random << 5;
        if (change <= 0 || random / 4294967296.0f < expf(-beta * change))
            s[y][x] = -s[y][x];
    }
    __syncthreads();
    for (int x = threadIdx.x; x < 32; x += 16)
        spins[base + x] = s[y][x];
}
