// FNV-1a over strings that end in a zero, and a 64-bit finaliser: byte loads and 64-bit multiplies.
extern "C" __global__ void string_hash(const char *letters, unsigned long long *hashes, int pitch)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    const char *key = letters + i * pitch;
    unsigned long long h = 14695981039346656037ull;
    for (int k = 0; k < pitch && key[k]; k++)
        h = (h ^ key[k]) * 1099511628211ull;
    h = (h ^ h >> 33) * 0xff51afd7ed558ccdull;
    h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53ull;
    hashes[i] = h ^ h >> 33;
}
