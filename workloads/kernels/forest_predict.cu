// A forest of decision trees: dependent loads that mostly hit L1.
extern "C" __global__ void forest_predict(const int *features, const float *thresholds, const float *samples,
                                          float *scores, int trees, int depth)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float score = 0;
    for (int t = 0; t < trees; t++) {
        int node = 1;
        for (int level = 0; level < depth; level++)
            node = 2 * node + (samples[i * 16 + features[(t << depth) + node]] > thresholds[(2 * t << depth) + node]);
        score += thresholds[(2 * t << depth) + node];
    }
    scores[i] = score / trees;
}
