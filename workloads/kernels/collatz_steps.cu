// The length and the peak of Collatz sequences: a short loop on 64-bit integers, which lanes leave one by one.
extern "C" __global__ void collatz_steps(unsigned long long first, unsigned *steps, unsigned long long *peaks)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long n = first + i, peak = n;
    unsigned count = 0;
    while (n != 1) {
        if (n % 2 == 0)
            n /= 2;
        else
            n = 3 * n + 1;
        peak = max(peak, n);
        count++;
    }
    steps[i] = count;
    peaks[i] = peak;
}
