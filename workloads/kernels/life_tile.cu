// The game of life in shared memory: blocks of 1,024 threads, and two barriers for each short step.
extern "C" __global__ void life_tile(unsigned char *cells, int generations)
{
    __shared__ int board[32][32];
    int x = threadIdx.x, y = threadIdx.y, i = blockIdx.x * 1024 + y * 32 + x;
    board[y][x] = cells[i];
    for (int g = 0; g < generations; g++) {
        __syncthreads();
        int around = 0, alive = board[y][x];
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                if (dx || dy)
                    around += board[(y + dy) & 31][(x + dx) & 31];
        __syncthreads();
        board[y][x] = around == 3 || (alive && around == 2);
    }
    cells[i] = board[y][x];
}
