// Adaptive quadrature by recursion.
__device__ float curve(float x)
{
    return 1 / (1 + 25 * x * x);
}

__device__ float refine(float a, float b, float fa, float fm, float fb, float whole, float tolerance, int depth)
{
    float m = (a + b) / 2, fl = curve((a + m) / 2), fr = curve((m + b) / 2);
    float left = (m - a) * (fa + 4 * fl + fm) * (1.0f / 6), right = (b - m) * (fm + 4 * fr + fb) * (1.0f / 6);
    if (depth == 0 || fabsf(left + right - whole) < 15 * tolerance)
        return left + right;
    return refine(a, m, fa, fl, fm, left, tolerance / 2, depth - 1) +
           refine(m, b, fm, fr, fb, right, tolerance / 2, depth - 1);
}

extern "C" __global__ void adaptive_simpson(const float *widths, float *areas, float tolerance)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float w = widths[i];
    areas[i] = refine(-1, w, curve(-1), curve((w - 1) / 2), curve(w), 0, tolerance, 6);
}
