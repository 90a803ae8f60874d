// Clenshaw's recurrence for a series and its slope: f64 multiply-adds on coefficients in constant memory.
__constant__ double coefficients[256];

extern "C" __global__ void chebyshev_sum(const double *points, double *values, double *slopes, int terms)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double x = points[i], b1 = 0, b2 = 0, d1 = 0, d2 = 0;
    for (int k = terms - 1; k > 0; k--) {
        double b = 2 * x * b1 - b2 + coefficients[k], d = 2 * b1 + 2 * x * d1 - d2;
        b2 = b1;
        b1 = b;
        d2 = d1;
        d1 = d;
    }
    values[i] = x * b1 - b2 + coefficients[0];
    slopes[i] = b1 + x * d1 - d2;
}
