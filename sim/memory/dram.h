/* One DRAM channel. Each of its pseudo-channels has a share of the bus, banks with an open row each, a queue for reads
 * and one for writes, and a scheduler that takes the access which can use the bus first, so row hits before row misses,
 * and the oldest among equals. */
#ifndef SIM_MEMORY_DRAM_H
#define SIM_MEMORY_DRAM_H

#include "sim/config/config.h"
#include "sim/memory/units.h"
#include "sim/stats/account.h"

typedef struct Dram Dram;

typedef struct {
    Ticks arrival;
    uint32_t index; /* the line's number in the channel */
    uint32_t token; /* 0 if nobody waits */
    uint8_t sectors;
    bool is_write;
    uint8_t account;
} DramAccess;

/* `done` is told of each token: when a read's data is back at L2, or when a write that found the queue full enters it.
 */
Dram *dram_new(const Config *config, uint32_t channel, Account *const *accounts,
               void (*done)(void *owner, uint32_t token, Ticks when), void *owner);
void dram_free(Dram *dram);

/* Ticks are parts of the SM's cycle, which is not the same in every launch. */
void dram_set_clock(Dram *dram, const Config *config, uint32_t sm_clock_mhz);

void dram_enqueue(Dram *dram, const DramAccess *access);

/* Whether a write of this line would have to wait outside the queue. */
bool dram_writes_are_full(const Dram *dram, uint32_t index);

/* Serves what can start before `end`. Every access that arrives before then must be in the queue. */
void dram_run(Dram *dram, Ticks end);

uint64_t dram_queued_sectors(const Dram *dram, bool are_writes);

#endif
