// A perceptron of two layers in packed half precision, with its weights in shared memory.
#include <cuda_fp16.h>

extern "C" __global__ void half_perceptron(const half2 *inputs, const half2 *weights, const half *output_weights,
                                           half *outputs, int hidden)
{
    __shared__ half2 w[64 * 8];
    for (int k = threadIdx.x; k < hidden * 8; k += blockDim.x)
        w[k] = weights[k];
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    half2 x[8];
    for (int k = 0; k < 8; k++)
        x[k] = inputs[i * 8 + k];
    half result = __float2half(0);
    for (int h = 0; h < hidden; h++) {
        half2 sum = __float2half2_rn(0);
        for (int k = 0; k < 8; k++)
            sum = __hfma2(x[k], w[h * 8 + k], sum);
        half unit = __hadd(__low2half(sum), __high2half(sum));
        result = __hfma(__hdiv(unit, __hadd(__float2half(1), hexp(__hneg(unit)))), output_weights[h], result);
    }
    outputs[i] = result;
}
