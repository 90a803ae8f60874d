// Stresses float reductions on neighbouring words: cloud-in-cell deposition. The weights are multiples of 1/256, so the
// sums are exact in any order.
extern "C" __global__ void deposit_charge(const ushort2* positions, float* grid, int n, int width)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    ushort2 p = positions[i];
    float* cell = grid + (p.y >> 4) * width + (p.x >> 4);
    float fx = (p.x & 15) / 16.0f, fy = (p.y & 15) / 16.0f;
    atomicAdd(cell, (1 - fx) * (1 - fy));
    atomicAdd(cell + 1, fx * (1 - fy));
    atomicAdd(cell + width, (1 - fx) * fy);
    atomicAdd(cell + width + 1, fx * fy);
}
