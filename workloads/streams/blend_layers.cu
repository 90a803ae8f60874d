// Stresses DRAM with many streams of wide loads and one of stores: compositing layers.
extern "C" __global__ void blend_layers(const float4* __restrict__ layers, float4* __restrict__ out, int n, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float4 colour = {};
    for (int layer = 0; layer < count; ++layer) {
        float4 over = layers[layer * n + i];
        colour.x += over.w * (over.x - colour.x);
        colour.y += over.w * (over.y - colour.y);
        colour.z += over.w * (over.z - colour.z);
    }
    out[i] = colour;
}
