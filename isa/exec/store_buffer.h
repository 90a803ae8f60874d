/* The lines of global memory that one core has written in this window, and the words that its journal will write. */
#ifndef ISA_EXEC_STORE_BUFFER_H
#define ISA_EXEC_STORE_BUFFER_H

#include "isa/exec/global_memory.h"

#include <string.h>

enum { BUFFERED_LINE_BYTES = 128 };

typedef struct {
    uint8_t data[BUFFERED_LINE_BYTES]; /* the whole line as the core sees it */
    uint64_t written[2];               /* a bit for each byte */
    uint64_t address;
    uint8_t *home;
    uint32_t journalled_words; /* a bit for each: an access to one must go through the journal too */
    uint32_t slot : 31;
    uint32_t is_cut : 1; /* part of it lies outside registered memory, and so is the host's alone */
} BufferedLine;

typedef struct {
    BufferedLine *lines;
    uint32_t *slots; /* an open hash table of line numbers plus one */
    uint32_t line_count, capacity;
    uint64_t allocations; /* the filter bits of those that have a line here */
} StoreBuffer;

void store_buffer_init(StoreBuffer *buffer);
void store_buffer_destroy(StoreBuffer *buffer);
void store_buffer_clear(StoreBuffer *buffer);

/* NULL if the address's line is not here. */
BufferedLine *store_buffer_find(const StoreBuffer *buffer, uint64_t address);

/* Adds the line if need be. With `overwritten`, the caller fills all of it. The pointer lasts until the next call. */
BufferedLine *store_buffer_open(StoreBuffer *buffer, const Allocation *allocation, uint64_t address, bool overwritten);

void store_buffer_write(StoreBuffer *buffer, const Allocation *allocation, uint64_t address, const void *data,
                        uint32_t bytes);

/* Writes one of `parts` shares of the lines to memory. */
void store_buffer_commit(const StoreBuffer *buffer, uint32_t part, uint32_t parts);

/* The words that an aligned access of up to 16 bytes touches in its line. */
static inline uint32_t line_words(uint64_t address, uint32_t bytes)
{
    return ((1U << ((bytes + 3) / 4)) - 1) << (address % BUFFERED_LINE_BYTES / 4);
}

#endif
