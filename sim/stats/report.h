/* A launch as the summary, the JSON and the database describe it: what was asked for, and what came of it. */
#ifndef SIM_STATS_REPORT_H
#define SIM_STATS_REPORT_H

#include "isa/ptx/module.h"
#include "sim/stats/clock.h"
#include "sim/stats/result.h"

/* Where and when a launch or a copy ran. */
typedef struct {
    uint32_t gpu, stream;
    Picoseconds start, end;
} Span;

typedef struct {
    uint64_t number; /* from 1, in the order in which the system's launches were queued */
    Span span;
    const char *label;
    const PtxModule *module;
    const PtxFunction *kernel;
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_bytes;
    LaunchResult result;
} LaunchReport;

typedef enum { COPY_TO_DEVICE, COPY_TO_HOST, COPY_IN_DEVICE, COPY_TO_PEER, COPY_IN_HOST, COPY_FILL } CopyKind;

typedef struct {
    Span span;
    CopyKind kind;
    uint64_t bytes;
    int32_t from_gpu, to_gpu; /* -1 for the host */
    bool is_pageable;
} CopyReport;

/* As nvprof names them. */
static inline const char *copy_kind_name(CopyKind kind)
{
    static const char *const names[] = { "HtoD", "DtoH", "DtoD", "PtoP", "HtoH", "memset" };
    return names[kind];
}

static inline uint64_t shape_size(const uint32_t shape[3])
{
    return (uint64_t)shape[0] * shape[1] * shape[2];
}

static inline const char *launch_status_name(LaunchStatus status)
{
    static const char *const names[] = {
        [LAUNCH_OK] = "ok",
        [LAUNCH_TRUNCATED] = "truncated",
        [LAUNCH_REFUSED] = "bad_input",
        [LAUNCH_FAULT] = "fault",
        [LAUNCH_DEADLOCK] = "deadlock",
        [LAUNCH_MAX_CYCLES] = "max_cycles",
        [LAUNCH_INTERRUPTED] = "interrupted",
    };
    return names[status];
}

static inline const char *occupancy_limit_name(OccupancyLimit limit)
{
    static const char *const names[LIMIT_COUNT] = { "warps", "blocks", "registers", "shared memory" };
    return names[limit];
}

static inline const char *stall_name(Stall stall)
{
    static const char *const names[] = {
#define STALL(id, name, help) #name,
#include "sim/stats/stalls.def"
#undef STALL
    };
    return names[stall];
}

#endif
