// The Viterbi recurrence, a thread for each state: a running maximum with its index, and a barrier for each symbol.
extern "C" __global__ void viterbi_path(const float *transitions, const float *emissions, const unsigned char *symbols,
                                        unsigned char *back, float *scores, int states, int length)
{
    __shared__ float score[2][64];
    int s = threadIdx.x;
    score[0][s] = 0;
    for (int t = 0; t < length; t++) {
        __syncthreads();
        float best = -INFINITY;
        int from = 0;
        for (int p = 0; p < states; p++) {
            float candidate = score[t & 1][p] + transitions[p * states + s];
            if (candidate > best) {
                best = candidate;
                from = p;
            }
        }
        score[~t & 1][s] = best + emissions[symbols[blockIdx.x * length + t] * states + s];
        back[(blockIdx.x * length + t) * states + s] = from;
    }
    scores[blockIdx.x * states + s] = score[length & 1][s];
}
