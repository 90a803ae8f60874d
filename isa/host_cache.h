/* The state of thousands of warps does not fit in the host's cache, and a miss costs as much as several simulated
 * instructions. Misses that are known ahead can overlap, which makes each ten times cheaper. */
#ifndef ISA_HOST_CACHE_H
#define ISA_HOST_CACHE_H

#include <stddef.h>

enum {
    HOST_LINE_BYTES = 64,
    WARP_HOT_BYTES = 2 * HOST_LINE_BYTES, /* the first of a Warp, which each of its bursts needs */
};

/* Has the host start to fetch a few lines that will be needed soon. */
static inline void host_prefetch(const void *memory, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += HOST_LINE_BYTES)
        __builtin_prefetch((const char *)memory + offset);
    if (bytes > sizeof(void *))
        __builtin_prefetch((const char *)memory + bytes - 1);
    __asm__ volatile(""); /* gcc takes a function that only prefetches for one that does nothing */
}

/* Brings in memory that this thread may read, and at least one byte of it. Use it where many lines are needed at once:
 * a processor drops prefetches when a few dozen are under way, but never a read. */
static inline void host_touch(const void *memory, size_t bytes)
{
    const volatile char *first = memory;
    for (size_t offset = 0; offset + 1 < bytes; offset += HOST_LINE_BYTES)
        (void)first[offset];
    (void)first[bytes - 1];
}

#endif
