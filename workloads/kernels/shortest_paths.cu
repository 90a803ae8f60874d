// The Floyd-Warshall algorithm on one tile: a barrier after every few instructions, in blocks of 1,024 threads.
extern "C" __global__ void shortest_paths(int *distances, unsigned char *via, int n)
{
    __shared__ int d[32][33];
    int x = threadIdx.x, y = threadIdx.y, i = (blockIdx.x * n + y) * n + x, last = 255;
    d[y][x] = distances[i];
    for (int k = 0; k < n; k++) {
        __syncthreads();
        int through = d[y][k] + d[k][x];
        if (through < d[y][x]) {
            d[y][x] = through;
            last = k;
        }
    }
    distances[i] = d[y][x];
    via[i] = last;
}
