/* The latest writes of part of a line, which wait in L1 for other stores to that line to join them. */
#ifndef SIM_MEMORY_WRITE_BUFFER_H
#define SIM_MEMORY_WRITE_BUFFER_H

#include "sim/memory/cache.h"

enum { MAX_HELD_WRITES = 32 };

/* What has room in L1, and will become a packet. */
typedef struct {
    uint64_t cycle;
    Counters *counters;
    Line line;
    uint32_t token;
    WordMask words;
    uint16_t receiver;
    uint8_t account;
    bool is_ragged; /* see coalesce_is_ragged() */
} Request;

/* A ring, the oldest first. */
typedef struct {
    uint32_t tags[MAX_HELD_WRITES]; /* 0 where there is none */
    uint32_t oldest, count, sectors;
    Request writes[MAX_HELD_WRITES];
} WriteBuffer;

static inline void write_buffer_hold(WriteBuffer *buffer, Request write)
{
    uint32_t place = (buffer->oldest + buffer->count++) % MAX_HELD_WRITES;
    buffer->sectors += count_touched_sectors(write.words);
    buffer->tags[place] = cache_tag(write.line);
    buffer->writes[place] = write;
}

/* It stays valid until another is held. */
static inline const Request *write_buffer_take_oldest(WriteBuffer *buffer)
{
    const Request *write = &buffer->writes[buffer->oldest];
    buffer->sectors -= count_touched_sectors(write->words);
    buffer->tags[buffer->oldest] = 0;
    buffer->oldest = (buffer->oldest + 1) % MAX_HELD_WRITES;
    buffer->count--;
    return write;
}

/* NULL if no write to that line is held. There is never more than one. */
static inline Request *write_buffer_find(WriteBuffer *buffer, Line line)
{
    uint32_t found = 0;
    for (uint32_t place = 0; place < MAX_HELD_WRITES; place++)
        found |= (place + 1) & -(uint32_t)(buffer->tags[place] == cache_tag(line));
    return found ? &buffer->writes[found - 1] : NULL;
}

/* Two ragged writes of the same words are taken to fill them. */
static inline void write_buffer_join(WriteBuffer *buffer, Request *write, WordMask words, bool is_ragged,
                                     uint64_t cycle)
{
    buffer->sectors += count_touched_sectors(write->words | words) - count_touched_sectors(write->words);
    write->is_ragged = !(write->words & words) && (write->is_ragged || is_ragged);
    write->words |= words;
    write->cycle = MAX(write->cycle, cycle);
}

#endif
