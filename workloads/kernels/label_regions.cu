// Connected components by spreading the least label until nothing changes: a barrier that also votes.
extern "C" __global__ void label_regions(const unsigned char *pixels, int *labels)
{
    __shared__ int label[256];
    __shared__ bool filled[256];
    int x = threadIdx.x, y = threadIdx.y, t = y * 16 + x, changed;
    label[t] = t;
    filled[t] = pixels[blockIdx.x * 256 + t] != 0;
    do {
        __syncthreads();
        int least = label[label[t]];
        if (filled[t]) {
            if (x > 0 && filled[t - 1])
                least = min(least, label[t - 1]);
            if (x < 15 && filled[t + 1])
                least = min(least, label[t + 1]);
            if (y > 0 && filled[t - 16])
                least = min(least, label[t - 16]);
            if (y < 15 && filled[t + 16])
                least = min(least, label[t + 16]);
        }
        changed = __syncthreads_or(least != label[t]);
        label[t] = least;
    } while (changed);
    labels[blockIdx.x * 256 + t] = label[t];
}
