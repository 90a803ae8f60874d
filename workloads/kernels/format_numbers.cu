// Integers to decimal text with commas: division by a constant, and a local array of bytes.
extern "C" __global__ void format_numbers(const long long *numbers, char *fields)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, length = 0;
    long long value = numbers[i];
    unsigned long long rest = value < 0 ? -value : value;
    char reversed[28];
    do {
        if (length % 4 == 3)
            reversed[length++] = ',';
        reversed[length++] = '0' + rest % 10;
        rest /= 10;
    } while (rest);
    if (value < 0)
        reversed[length++] = '-';
    for (int k = 0; k < length; k++)
        fields[i * 24 + k] = reversed[length - 1 - k];
}
