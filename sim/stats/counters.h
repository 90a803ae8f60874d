/* What a launch counts. */
#ifndef SIM_STATS_COUNTERS_H
#define SIM_STATS_COUNTERS_H

#include "isa/op.h"

/* What data is counted in, and the time of a port that needs part of a cycle. */
enum { SECTOR_BYTES = 32, TICKS_PER_CYCLE = 1024 };

typedef enum {
#define STALL(id, name, help) STALL_##id,
#include "sim/stats/stalls.def"
#undef STALL
    STALL_COUNT
} Stall;

enum { LANE_BINS = 8, LANES_PER_BIN = 4, MAX_POLICY_COUNTS = 32 };

typedef struct {
#define COUNTER(field, metric, help) uint64_t field;
#include "sim/stats/counters.def"
#undef COUNTER
    uint64_t stall_cycles[STALL_COUNT]; /* these add up to warp_cycles */
    /* The work of the units that no counter gives: see units.def. */
    uint64_t pipe_passes[PIPE_COUNT];
    uint64_t request_ticks, l2_fabric_ticks, l2_slice_ticks, l2_input_ticks, l2_atomic_ticks;
    uint64_t l2_busiest_ticks;                 /* the most of any one of the last three in any one slice */
    uint64_t issued_by_lanes[LANE_BINS];       /* instructions with 1 to 4 active lanes, 5 to 8, and so on */
    uint64_t policy_counts[MAX_POLICY_COUNTS]; /* see ChosenPolicy */
} Counters;

/* One machine op's share. A wait for operands or a pipe is charged to the op that waits; one at a barrier, a fence,
 * a branch or an exit, to that. */
typedef struct {
    uint64_t executed, thread_executed, divergent;
    uint64_t followed;              /* issues straight after the same warp's op before it */
    uint64_t sectors;               /* of a global or local access */
    uint64_t wavefronts, conflicts; /* of a shared access */
    uint64_t stall_cycles[STALL_COUNT];
} OpCounters;

static inline void counters_add(Counters *total, const Counters *part)
{
#define COUNTER(field, metric, help) total->field += part->field;
#include "sim/stats/counters.def"
#undef COUNTER
    for (uint32_t stall = 0; stall < STALL_COUNT; stall++)
        total->stall_cycles[stall] += part->stall_cycles[stall];
    for (uint32_t pipe = 0; pipe < PIPE_COUNT; pipe++)
        total->pipe_passes[pipe] += part->pipe_passes[pipe];
    total->request_ticks += part->request_ticks;
    total->l2_fabric_ticks += part->l2_fabric_ticks;
    total->l2_slice_ticks += part->l2_slice_ticks;
    total->l2_input_ticks += part->l2_input_ticks;
    total->l2_atomic_ticks += part->l2_atomic_ticks;
    if (part->l2_busiest_ticks > total->l2_busiest_ticks)
        total->l2_busiest_ticks = part->l2_busiest_ticks;
    for (uint32_t bin = 0; bin < LANE_BINS; bin++)
        total->issued_by_lanes[bin] += part->issued_by_lanes[bin];
    for (uint32_t i = 0; i < MAX_POLICY_COUNTS; i++)
        total->policy_counts[i] += part->policy_counts[i];
}

static inline void op_counters_add(OpCounters *total, const OpCounters *part)
{
    total->executed += part->executed;
    total->thread_executed += part->thread_executed;
    total->divergent += part->divergent;
    total->followed += part->followed;
    total->sectors += part->sectors;
    total->wavefronts += part->wavefronts;
    total->conflicts += part->conflicts;
    for (uint32_t stall = 0; stall < STALL_COUNT; stall++)
        total->stall_cycles[stall] += part->stall_cycles[stall];
}

#endif
