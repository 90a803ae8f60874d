// A negative binomial likelihood and a normal quantile: library functions with a branch for each range, run once.
extern "C" __global__ void gamma_likelihood(const int *counts, const float *means, float *scores, float dispersion)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float k = counts[i], p = dispersion / (dispersion + means[i]);
    float log_mass =
        lgammaf(k + dispersion) - lgammaf(k + 1) - lgammaf(dispersion) + dispersion * logf(p) + k * log1pf(-p);
    scores[i] = normcdfinvf(fminf(expf(log_mass) + 1e-6f, 0.999f)) + erfcf(cbrtf(k) - 2);
}
