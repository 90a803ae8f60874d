// Newton's method on Kepler's equation: f64 sines, cosines and divisions, and a trip count that differs by lane.
extern "C" __global__ void kepler_solve(const double *mean, const double *eccentricity, double *anomaly, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    double m = mean[i], e = eccentricity[i], x = e > 0.8 ? 3.141592653589793 : m;
    for (int k = 0; k < 30; k++) {
        double step = (x - e * sin(x) - m) / (1 - e * cos(x));
        x -= step;
        if (fabs(step) < 1e-13)
            break;
    }
    anomaly[i] = 2 * atan2(sqrt(1 + e) * sin(x / 2), sqrt(1 - e) * cos(x / 2));
}
