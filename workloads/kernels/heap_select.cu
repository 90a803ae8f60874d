// Selection with a binary heap in each thread's local memory.
extern "C" __global__ void heap_select(const float *values, float *cutoffs, int length, int k)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    float heap[64];
    for (int j = 0; j < k; j++)
        heap[j] = -1;
    for (int j = 0; j < length; j++) {
        float v = values[j * threads + i];
        if (v <= heap[0])
            continue;
        int at = 0;
        for (int child = 1; child < k; child = 2 * at + 1) {
            if (child + 1 < k && heap[child + 1] < heap[child])
                child++;
            if (heap[child] >= v)
                break;
            heap[at] = heap[child];
            at = child;
        }
        heap[at] = v;
    }
    cutoffs[i] = heap[0];
}
