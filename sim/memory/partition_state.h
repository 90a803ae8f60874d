/* What a memory partition holds. partition.c sets it up, and l2.c takes requests through it. */
#ifndef SIM_MEMORY_PARTITION_STATE_H
#define SIM_MEMORY_PARTITION_STATE_H

#include "sim/hooks/cache_hooks.h"
#include "sim/memory/address_map.h"
#include "sim/memory/cache.h"
#include "sim/memory/dram.h"
#include "sim/memory/partition.h"
#include "sim/memory/waiting_room.h"

enum { RECENT_BITS = 10 };

typedef struct {
    Ticks free, busy;
} SlicePort;

typedef struct {
    Cache *tags;
    SlicePort input, lookups, atomics;
    SliceHooks *hooks; /* NULL unless a policy chooses its victims */
    Line last_atomic_line;
    uint8_t last_atomic_sectors;
} Slice;

typedef struct {
    uint64_t sent_cycle;
    Line line;
    uint8_t gpc, sectors, joins_left;
} RecentRead;

struct Partition {
    const Config *config;
    AddressMap map;
    uint8_t *gpcs; /* by SM */
    Slice *slices;
    uint32_t half_slices;
    Ticks l2_cycle_ticks, input_flit_ticks, fabric_flit_ticks;
    Ticks read_ticks, atomic_ticks, partial_atomic_ticks, chained_ticks; /* for a sector */
    Ticks fabric_free;
    uint32_t fetch_sectors;
    Dram *dram;
    WaitingRoom room;
    Account *accounts[MAX_ACCOUNTS + 1];
    Account unread;
    RecentRead recent_reads[1 << RECENT_BITS];
};

#endif
