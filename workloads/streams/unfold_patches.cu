// Stresses many unaligned streams of stores: im2col for a 3 x 3 convolution.
extern "C" __global__ void unfold_patches(const float* image, float* columns, int n, int side)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int inner = side - 2, x = i % inner, y = i / inner % inner, channel = i / inner / inner;
    for (int dy = 0; dy < 3; ++dy)
        for (int dx = 0; dx < 3; ++dx)
            columns[((channel * 9 + dy * 3 + dx) * inner + y) * inner + x] =
                image[(channel * side + y + dy) * side + x + dx];
}
