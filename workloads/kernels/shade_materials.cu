// Shading through a table of function pointers.
typedef float (*Shader)(float3 normal, float3 light, float roughness);

__device__ float dot(float3 a, float3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
__device__ float matte(float3 n, float3 l, float)
{
    return fmaxf(dot(n, l), 0);
}
__device__ float glossy(float3 n, float3 l, float r)
{
    return __powf(fabsf(2 * dot(n, l) * n.z - l.z), 2 + r);
}
__device__ float cartoon(float3 n, float3 l, float r)
{
    return floorf(4 * dot(n, l) + r) / 4;
}
__device__ float metal(float3 n, float3 l, float r)
{
    float c = dot(n, l), d = c * c * (r * r - 1) + 1.5f;
    return r * r / (d * d);
}
__device__ Shader shaders[] = { matte, glossy, cartoon, metal };

extern "C" __global__ void shade_materials(const float4 *hits, const int *materials, float *colours, int lights)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 h = hits[i];
    float scale = rsqrtf(h.x * h.x + h.y * h.y + h.z * h.z), sum = 0;
    float3 normal = make_float3(h.x * scale, h.y * scale, h.z * scale);
    Shader shader = shaders[materials[i]];
    for (int k = 0; k < lights; k++)
        sum += shader(normal, make_float3(0.6f * __cosf(k), 0.6f * __sinf(k), 0.8f), h.w);
    colours[i] = sum;
}
