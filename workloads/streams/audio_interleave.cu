// Stresses strided 16-bit stores: each row of blocks writes one channel of interleaved samples.
extern "C" __global__ void audio_interleave(const short* tracks, const int* gains, short* frames, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int channel = blockIdx.y;
    frames[i * gridDim.y + channel] = tracks[channel * n + i] * gains[channel] >> 8;
}
