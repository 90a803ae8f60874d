// A direct 3 by 3 convolution of quantised channels with dp4a.
extern "C" __global__ void conv_int8(const int *__restrict__ image, const int *__restrict__ filters,
                                     signed char *outputs, int channel_words, float scale)
{
    int x = threadIdx.x, y = threadIdx.y, sum = 0;
    for (int c = 0; c < channel_words; c++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                sum = __dp4a(image[(c * 18 + y + j) * 18 + x + i],
                             filters[((blockIdx.x * channel_words + c) * 3 + j) * 3 + i], sum);
    outputs[blockIdx.x * 256 + y * 16 + x] = max(-128, min(127, __float2int_rn(sum * scale)));
}
