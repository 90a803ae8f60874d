// The QR factorisation with a row in each lane: f64 shuffles, roots and divisions in one long unrolled body.
__device__ double warp_sum(double x)
{
    for (int d = 16; d > 0; d /= 2)
        x += __shfl_xor_sync(0xffffffff, x, d);
    return x;
}

extern "C" __global__ void householder_qr(double *matrices)
{
    int lane = threadIdx.x % 32;
    double *matrix = matrices + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 32 * 12, row[12];
    for (int c = 0; c < 12; c++)
        row[c] = matrix[c * 32 + lane];

#pragma unroll
    for (int k = 0; k < 12; k++) {
        double v = lane >= k ? row[k] : 0, norm = sqrt(warp_sum(v * v));
        if (lane == k)
            v += copysign(norm, v);
        double scale = 2 / warp_sum(v * v);

#pragma unroll
        for (int c = k; c < 12; c++)
            row[c] -= scale * v * warp_sum(v * row[c]);
    }
    for (int c = 0; c < 12; c++)
        matrix[c * 32 + lane] = row[c];
}
