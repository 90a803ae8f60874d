// Stresses contended 64-bit atomics: the total, count and maximum of each of a few groups.
struct Group {
    unsigned long long total;
    unsigned count, most;
};

extern "C" __global__ void group_totals(const unsigned char* keys, const unsigned* amounts, Group* groups, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    Group* group = &groups[keys[i]];
    atomicAdd(&group->total, (unsigned long long)amounts[i]);
    atomicAdd(&group->count, 1);
    atomicMax(&group->most, amounts[i]);
}
