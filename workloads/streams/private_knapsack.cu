// Stresses local arrays that fit in L1, read and written again and again: a small knapsack for each thread.
constexpr int CAPACITY = 48;

extern "C" __global__ void private_knapsack(const uchar2* items, int* values, int n, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int best[CAPACITY] = {};
    for (int k = 0; k < count; ++k) {
        uchar2 item = items[k * n + i];
        int weight = 1 + item.x % 4;
        for (int room = CAPACITY - 1; room >= weight; --room)
            best[room] = max(best[room], best[room - weight] + item.y);
    }
    values[i] = best[CAPACITY - 1 - i % 40];
}
