// Stresses 64-bit minima on nearby places that start in DRAM: drawing points, in rough scan order, into a depth buffer.
extern "C" __global__ void depth_splat(const uchar2* jitters, const unsigned* depths, unsigned long long* pixels, int n,
                                       int width)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int x = 2 * i % width + jitters[i].x, y = 2 * i / width + jitters[i].y;
    atomicMin(&pixels[y * width + min(x, width - 1)], (unsigned long long)depths[i] << 32 | i);
}
