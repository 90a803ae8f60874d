// Stresses byte stores that fill their sectors only together: three planes to packed RGB.
extern "C" __global__ void planes_to_rgb(const unsigned char* planes, unsigned char* rgb, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        for (int channel = 0; channel < 3; ++channel)
            rgb[3 * i + channel] = planes[channel * n + i];
}
