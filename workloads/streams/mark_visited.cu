// Stresses scattered byte stores over more than L2 keeps dirty: flagging the vertices that edges lead to.
extern "C" __global__ void mark_visited(const unsigned* targets, unsigned char* visited, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    visited[targets[i]] = 1;
}
