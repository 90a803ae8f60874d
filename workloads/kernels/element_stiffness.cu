// Finite elements for plane stress: 36 sums in a kernel that its launch bounds hold to 48 registers.
__constant__ float nodes[3] = { -0.7745967f, 0, 0.7745967f }, node_weights[3] = { 0.5555556f, 0.8888889f, 0.5555556f };

extern "C" __global__ void __launch_bounds__(256, 5)
    element_stiffness(const float *corners, float *stiffness, int count, int order)
{
    int e = blockIdx.x * blockDim.x + threadIdx.x;
    const float sx[4] = { -1, 1, 1, -1 }, sy[4] = { -1, -1, 1, 1 };
    float x[4], y[4], k[36] = { 0 };
    for (int a = 0; a < 4; a++) {
        x[a] = sx[a] + corners[a * count + e];
        y[a] = sy[a] + corners[(4 + a) * count + e];
    }
    for (int q = 0; q < order * order; q++) {
        float du[4], dv[4], xu = 0, xv = 0, yu = 0, yv = 0, g[8];
        for (int a = 0; a < 4; a++) {
            du[a] = sx[a] * (1 + sy[a] * nodes[q / order]) / 4;
            dv[a] = sy[a] * (1 + sx[a] * nodes[q % order]) / 4;
            xu += du[a] * x[a];
            xv += dv[a] * x[a];
            yu += du[a] * y[a];
            yv += dv[a] * y[a];
        }
        float w = node_weights[q / order] * node_weights[q % order] / (xu * yv - xv * yu);
        for (int a = 0; a < 4; a++) {
            g[2 * a] = yv * du[a] - yu * dv[a];
            g[2 * a + 1] = xu * dv[a] - xv * du[a];
        }

#pragma unroll
        for (int i = 0; i < 8; i++)

#pragma unroll
            for (int j = 0; j <= i; j++)
                k[i * (i + 1) / 2 + j] +=
                    w * ((i % 2 == j % 2 ? 1.1f : 0.33f) * g[i] * g[j] + 0.38f * g[i ^ 1] * g[j ^ 1]);
    }
    for (int j = 0; j < 36; j++)
        stiffness[j * count + e] = k[j];
}
