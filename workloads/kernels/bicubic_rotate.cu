// Rotates an image with bicubic interpolation: conversions, guarded gathers and short polynomials.
__device__ float cubic_weight(float t)
{
    t = fabsf(t);
    if (t <= 1)
        return (1.5f * t - 2.5f) * t * t + 1;
    return t < 2 ? ((-0.5f * t + 2.5f) * t - 4) * t + 2 : 0;
}

extern "C" __global__ void bicubic_rotate(const float *image, float *rotated, int width, int height, float angle)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float c = __cosf(angle), s = __sinf(angle), sum = 0;
    float u = c * (x - width / 2) - s * (y - height / 2) + width / 2,
          v = s * (x - width / 2) + c * (y - height / 2) + height / 2;
    int left = (int)floorf(u) - 1, top = (int)floorf(v) - 1;
    for (int j = top; j < top + 4; j++)
        for (int i = left; i < left + 4; i++)
            if (i >= 0 && i < width && j >= 0 && j < height)
                sum += image[j * width + i] * cubic_weight(u - i) * cubic_weight(v - j);
    rotated[y * width + x] = sum;
}
