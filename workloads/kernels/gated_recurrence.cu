// A gated recurrent unit, one warp for each sequence: weights in registers, and the state passed by shuffles.
__device__ float sigmoid(float x)
{
    return 1 / (1 + expf(-x));
}

extern "C" __global__ void gated_recurrence(const float *__restrict__ weights, const float *__restrict__ inputs,
                                            float *states, int steps)
{
    int lane = threadIdx.x;
    float w[3][32], h = 0;

#pragma unroll
    for (int k = 0; k < 96; k++)
        w[k / 32][k % 32] = weights[k * 32 + lane];
    for (int t = 0; t < steps; t++) {
        const float *x = inputs + (blockIdx.x * steps + t) * 96 + lane;
        float reset = 0, update = 0, candidate = 0;

#pragma unroll
        for (int k = 0; k < 32; k++) {
            float other = __shfl_sync(0xffffffff, h, k);
            reset += w[0][k] * other;
            update += w[1][k] * other;
            candidate += w[2][k] * other;
        }
        float z = sigmoid(update + x[32]);
        h = z * h + (1 - z) * tanhf(x[64] + sigmoid(reset + x[0]) * candidate);
    }
    states[blockIdx.x * 32 + lane] = h;
}
