/* What a launch leaves behind. */
#ifndef SIM_STATS_RESULT_H
#define SIM_STATS_RESULT_H

#include "sim/stats/counters.h"

#include <stdbool.h>

typedef enum { LIMIT_WARPS, LIMIT_BLOCKS, LIMIT_REGISTERS, LIMIT_SHARED, LIMIT_COUNT } OccupancyLimit;

typedef struct {
    uint32_t blocks_by[LIMIT_COUNT]; /* how many blocks each resource alone would let an SM hold */
    OccupancyLimit limiter;          /* the first that gives the fewest */
    uint32_t blocks_per_sm, warps_per_sm;
    uint32_t carveout_bytes;                     /* of the L1 storage, given to shared memory */
    uint32_t warp_registers, block_shared_bytes; /* as they are allocated */
} Occupancy;

typedef enum {
    LAUNCH_OK,
    LAUNCH_TRUNCATED, /* by GpuOptions.stop_after_instructions: a success */
    LAUNCH_REFUSED,   /* it never started */
    LAUNCH_FAULT,
    LAUNCH_DEADLOCK,
    LAUNCH_MAX_CYCLES,
    LAUNCH_INTERRUPTED, /* by GpuOptions.is_interrupted */
} LaunchStatus;

/* What is estimated from a part of the work: see docs/estimates.md. */
typedef enum {
    ESTIMATE_NOTHING,
    ESTIMATE_TIMING, /* the rest runs without timing */
    ESTIMATE_ALL,    /* most of the rest is skipped, so instruction counts are estimates, and outputs unfinished */
} Estimation;

/* NULL for nothing. */
static inline const char *estimation_name(Estimation estimation)
{
    static const char *const names[] = { [ESTIMATE_TIMING] = "timing", [ESTIMATE_ALL] = "all" };
    return names[estimation];
}

typedef struct {
    uint32_t ptx_line;
    char *text; /* the machine op */
    Opcode opcode;
    uint32_t access_bytes;
    int32_t target; /* of a direct branch or call; else -1 */
    OpCounters counters;
} OpResult;

typedef struct {
    LaunchStatus status;
    bool timed;             /* false after a functional run, which counts instructions alone */
    Estimation estimation;  /* of this launch, or of an earlier one, whose caches and outputs it finds */
    uint64_t timed_blocks;  /* all of them, unless it is an estimate or is not timed */
    uint64_t cycles;        /* launch overhead included */
    uint32_t clock_mhz;     /* of the SMs during this launch */
    uint64_t sm_active_max; /* the most cycles in which any one SM held a warp */
    uint32_t registers_per_thread, static_shared_bytes, local_bytes;
    Occupancy occupancy;
    Counters counters;
    OpResult *ops;
    uint32_t op_count;
} LaunchResult;

#pragma GCC visibility push(default)
void launch_result_clear(LaunchResult *result);
#pragma GCC visibility pop

#endif
