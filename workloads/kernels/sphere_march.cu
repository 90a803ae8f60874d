// Ray marching through a field of distances.
// nvcc: --use_fast_math
__device__ float scene(float x, float y, float z)
{
    float u = x - 2 * floorf(x / 2) - 1, v = z - 2 * floorf(z / 2) - 1;
    return fminf(sqrtf(u * u + y * y + v * v) - 0.6f, y + 1 + 0.1f * sinf(3 * x) * cosf(2 * z));
}

extern "C" __global__ void sphere_march(uchar4 *image, int width, int height)
{
    int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
    float dx = (px - width / 2.0f) / height, dy = (float)py / height - 0.8f, norm = 1 / sqrtf(dx * dx + dy * dy + 1),
          t = 0;
    for (int k = 0; k < 64 && t < 30; k++) {
        float d = scene(t * dx * norm, 1 + t * dy * norm, t * norm);
        if (d < 0.002f)
            break;
        t += d;
    }
    float x = t * dx * norm, y = 1 + t * dy * norm, z = t * norm;
    float light = __saturatef((scene(x, y + 0.01f, z) - scene(x, y - 0.01f, z)) * 50) * expf(-0.1f * t);
    image[py * width + px] = make_uchar4(255 * powf(light, 0.45f), 200 * light, 8 * fminf(t, 30), 255);
}
