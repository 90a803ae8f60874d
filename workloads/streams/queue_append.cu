// Stresses one counter that the whole GPU increments: appending to a queue. What is appended does not tell by whom.
extern "C" __global__ void queue_append(const float* scores, int* length, int* queue, int n, float threshold)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    if (scores[i] > threshold) {
        int place = atomicAdd(length, 1);
        queue[place] = place ^ n;
    }
}
