// Four recursive filters in series, one warp on an SM: a load, a chain and a store that may alias it, for each sample.
struct Biquad {
    float b0, b1, b2, a1, a2;
};

extern "C" __global__ void biquad_bank(Biquad f, const float *samples, float *filtered, int channels, int length)
{
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    float s1[4] = { 0 }, s2[4] = { 0 };
    for (int t = 0; t < length; t++) {
        float x = samples[c * length + t];
        for (int k = 0; k < 4; k++) {
            float y = f.b0 * x + s1[k];
            s1[k] = f.b1 * x - f.a1 * y + s2[k];
            s2[k] = f.b2 * x - f.a2 * y;
            x = y;
        }
        filtered[t * channels + c] = x;
    }
}
