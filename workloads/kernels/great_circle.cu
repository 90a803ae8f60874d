// The nearest city by the haversine formula, with the accurate single-precision library functions.
extern "C" __global__ void great_circle(const float2 *places, const float2 *cities, int *nearest, float *distance,
                                        int city_count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, best = 0;
    float2 p = places[i];
    float least = 1e30f;
    for (int c = 0; c < city_count; c++) {
        float2 q = cities[c];
        float a = sinf((p.x - q.x) / 2), b = sinf((p.y - q.y) / 2);
        float d = 12742 * asinf(fminf(1, sqrtf(a * a + cosf(p.x) * cosf(q.x) * b * b)));
        if (d < least) {
            least = d;
            best = c;
        }
    }
    nearest[i] = best;
    distance[i] = least;
}
