// Stresses regular partial writes with no read: clearing two fields of large records.
struct Account {
    long long id, balance;
    int visits, flags;
    char name[40];
};

extern "C" __global__ void reset_field(Account* accounts, int n, int flags)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    accounts[i].visits = 0;
    accounts[i].flags = flags;
}
