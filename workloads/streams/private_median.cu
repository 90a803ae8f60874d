// Stresses local arrays that overflow L1: each thread finds its samples' median by counting them.
constexpr int LEVELS = 256;

extern "C" __global__ void private_median(const unsigned char* samples, unsigned char* medians, int n, int depth)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int counts[LEVELS] = {};
    for (int s = 0; s < depth; ++s)
        ++counts[samples[s * n + i]];
    int level = 0;
    for (int seen = counts[0]; 2 * seen < depth; seen += counts[level])
        ++level;
    medians[i] = level;
}
