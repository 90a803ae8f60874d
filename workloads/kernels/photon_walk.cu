// Monte Carlo transport through a slab: a 64-bit generator, rejection sampling, and events that part the lanes.
struct Generator {
    unsigned long long state;
    __device__ float next()
    {
        unsigned long long old = state;
        state = old * 6364136223846793005ull + 1442695040888963407ull;
        unsigned mixed = (old >> 18 ^ old) >> 27;
        return (__funnelshift_r(mixed, mixed, old >> 59) >> 8) * 0x1p-24f + 0x1p-25f;
    }
};

extern "C" __global__ void photon_walk(float *depths, int *fates, unsigned seed, float thickness)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, fate = 0;
    Generator random = { (unsigned long long)(i + 1) * 0x9e3779b97f4a7c15ull + seed };
    float z = 0, cosine = 1, weight = 1;
    while (fate == 0) {
        z -= cosine * logf(random.next());
        if (z < 0)
            fate = 1;
        else if (z > thickness)
            fate = 2;
        else if (weight < 0.2f && random.next() > 0.5f)
            fate = 3;
        else {
            do
                cosine = 2 * random.next() - 1;
            while (2 * random.next() > 1 + cosine * cosine);
            weight *= 0.9f;
        }
    }
    depths[i] = z * weight;
    fates[i] = fate;
}
