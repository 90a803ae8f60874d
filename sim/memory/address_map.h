/* Where a line lives. Chunks go round the memory partitions. First they are shuffled within aligned blocks, of no more
 * chunks than there are partitions, so that a small array is spread as evenly as it can be, and yet no stride piles up
 * on a few. With two halves of L2, a run of chunks and the next run share their partitions, and have their homes in
 * different halves. The hardware's own hash is not published; an H100's counters show this much of it. */
#ifndef SIM_MEMORY_ADDRESS_MAP_H
#define SIM_MEMORY_ADDRESS_MAP_H

#include "sim/config/config.h"
#include "sim/memory/divisor.h"
#include "sim/memory/units.h"

#include <glib.h>

typedef struct {
    Divisor partitions;
    uint32_t chunk_shift; /* from lines to chunks */
    uint32_t block_mask;  /* of chunks */
    uint32_t run_shift;   /* from chunks to runs */
    uint32_t half_bits;   /* 1 with two halves, else 0 */
} AddressMap;

static inline AddressMap address_map(const Config *config)
{
    enum { RUN_BYTES = 4096 };
    uint32_t chunk_bytes = config->dram.interleave_bytes;
    return (AddressMap){ .partitions = divisor_of(config->dram.channels),
                         .chunk_shift = (uint32_t)__builtin_ctz(chunk_bytes / LINE_BYTES),
                         .block_mask = (1U << (g_bit_storage(config->dram.channels) - 1)) - 1,
                         .run_shift = (uint32_t)__builtin_ctz(MAX(1, RUN_BYTES / chunk_bytes)),
                         .half_bits = config->l2.halves - 1 };
}

/* A GPC's SMs are consecutive. */
static inline uint32_t gpc_first_sm(const Config *config, uint32_t gpc)
{
    return gpc * config->gpu.sms / config->gpu.gpcs;
}

static inline uint32_t gpc_of_sm(const Config *config, uint32_t sm)
{
    return ((sm + 1) * config->gpu.gpcs - 1) / config->gpu.sms;
}

/* `value` is below `count`. Adds a hash of `round` to it, modulo `count`. */
static inline uint32_t rotate_by_hash(uint32_t value, uint32_t round, uint32_t count)
{
    value += (uint32_t)((uint64_t)mix_bits(round) * count >> 32);
    return value >= count ? value - count : value;
}

typedef struct {
    uint32_t partition;
    uint32_t index; /* the line's number among those of its partition */
    uint32_t home;  /* its half of L2 */
} Location;

static inline Location locate(const AddressMap *map, Line line)
{
    uint32_t chunk = line >> map->chunk_shift, home = 0;
    if (map->half_bits) {
        uint32_t run = chunk >> map->run_shift;
        home = run & 1;
        chunk -= (run - run / 2) << map->run_shift;
    }
    uint32_t hash = mix_bits(chunk & ~map->block_mask);
    chunk ^= hash & map->block_mask;
    home ^= hash >> 31 & map->half_bits;
    uint32_t round = divided(chunk, &map->partitions) << map->half_bits | home;
    return (Location){ modulo(chunk, &map->partitions),
                       round << map->chunk_shift | (line & ((1U << map->chunk_shift) - 1)), home };
}

/* Among the lines of a partition that have the same home. */
static inline uint32_t index_without_home(const AddressMap *map, uint32_t index)
{
    uint32_t in_chunk = (1U << map->chunk_shift) - 1;
    return (index >> map->half_bits & ~in_chunk) | (index & in_chunk);
}

#endif
