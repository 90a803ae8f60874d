// Rotary position embedding and a tanh GELU on bf16 pairs, in small blocks.
#include <cuda_bf16.h>

__device__ float gelu(float x)
{
    return 0.5f * x * (1 + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
}

extern "C" __global__ void rotary_bf16(__nv_bfloat162 *queries, int heads, float base)
{
    float angle = blockIdx.x * powf(base, -(float)threadIdx.x / blockDim.x), s, c;
    sincosf(angle, &s, &c);
    for (int h = 0; h < heads; h++) {
        size_t i = ((size_t)blockIdx.x * heads + h) * blockDim.x + threadIdx.x;
        float2 q = __bfloat1622float2(queries[i]);
        queries[i] = __floats2bfloat162_rn(gelu(q.x * c - q.y * s), gelu(q.x * s + q.y * c));
    }
}
