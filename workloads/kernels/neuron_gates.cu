// The Hodgkin-Huxley equations: f64 exponentials and divisions, with many 64-bit constants.
extern "C" __global__ void neuron_gates(double *states, const double *currents, int count, int steps, double dt)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double v = -70 + 20 * states[i], m = states[count + i], h = states[2 * count + i], n = states[3 * count + i];
    for (int s = 0; s < steps; s++) {
        m += dt * (0.1 * (v + 40) / (1 - exp(-(v + 40) / 10)) * (1 - m) - 4 * exp(-(v + 65) / 18) * m);
        h += dt * (0.07 * exp(-(v + 65) / 20) * (1 - h) - h / (1 + exp(-(v + 35) / 10)));
        n += dt * (0.01 * (v + 55) / (1 - exp(-(v + 55) / 10)) * (1 - n) - 0.125 * exp(-(v + 65) / 80) * n);
        v += dt * (currents[i] - 120 * m * m * m * h * (v - 50) - 36 * n * n * n * n * (v + 77) - 0.3 * (v + 54.4));
    }
    states[i] = v;
    states[count + i] = m;
    states[2 * count + i] = h;
    states[3 * count + i] = n;
}
