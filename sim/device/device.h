/* A system, its GPUs and the launches in progress, as the files of sim/device see them. */
#ifndef SIM_DEVICE_DEVICE_H
#define SIM_DEVICE_DEVICE_H

#include "isa/exec/async/jobs.h"
#include "sim/device/system.h"
#include "sim/fabric/fabric.h"

typedef struct Chip Chip;
typedef struct Windows Windows;
typedef struct Timed Timed;
typedef struct Functional Functional;
typedef struct Estimate Estimate;
typedef struct Copy Copy;

struct Gpu {
    System *system;
    uint32_t number;
    GPtrArray *modules;
    Chip *chip; /* NULL until something on it is timed */
    uint64_t open_gpus;
    uint32_t run_count, stack_bytes;
    uint64_t heap_address, heap_bytes;
    Heap *heap;          /* NULL until a kernel needs it */
    Stream *stream;      /* of gpu_launch(); NULL until that is called */
    GHashTable *repeats; /* see repeats.c; NULL until it is needed */
    bool has_flooded_l2; /* with blocks that were not timed, so that L2 is full though its model is not */
};

struct System {
    Config config;
    GpuOptions options;
    GlobalMemory *memory;
    Gpu *gpus;
    Hub *hubs;
    Fabric *fabric;
    Windows *windows;
    Clock clock;
    uint64_t cycle;

    GPtrArray *streams;
    uint32_t streams_made;
    Picoseconds streams_due; /* no stream can go on before then */
    uint32_t copy_count;     /* that the fabric has */

    GPtrArray *runs;           /* in the order of their starts */
    uint64_t launches;         /* ever queued */
    uint64_t ptx_instructions; /* of those that have ended */
    uint64_t functional_clock; /* what %clock reads without timing: it has to advance, and never go back */
    uint64_t changes_seen;
    uint64_t unstuck_cycle; /* of the last look for a deadlock that saw something able to go on */
    GString *printed;
    Estimation estimation; /* the most of any launch so far */
    bool has_warned;
    Stop stop;
    char *failure;
};

struct GpuModule {
    const PtxModule *ptx;
    uint64_t *addresses; /* in global memory, by variable number; 0 for a variable that is not there */
    const uint8_t *constant_space;
    GHashTable *programs; /* by PtxFunction: a kernel is lowered when it is first launched */
    GPtrArray *lowered;   /* owns those, and those that were lowered for another size of stack */
};

/* Which blocks of a grid are timed. `stride` picks those of the others that run without timing: see picks.h. */
typedef struct {
    uint64_t first_timed, timed_count, timed_started;
    uint32_t stride;
} Split;

static inline bool split_has_timed_left(const Split *split)
{
    return split->timed_started < split->timed_count;
}

static inline uint64_t split_next_timed(const Split *split)
{
    return split->first_timed + split->timed_started;
}

/* A launch, from when it is queued. */
typedef struct {
    Gpu *gpu;
    Stream *stream;
    int32_t priority;
    Launch launch;
    GridSetup setup;
    LaunchReport report;
    LaunchResult *kept_result; /* takes the result over, unless it is NULL */

    /* From its start, and `timed` or `functional`; or all three, if only some of its blocks are timed. */
    Grid *grid;
    GPtrArray *cores;
    Split split;
    uint64_t blocks_started, blocks_done; /* with those that are skipped */
    Timed *timed;
    Functional *functional;
    Estimate *estimate;
} Run;

#define FOR_RUNS(run, system)                                                                                          \
    for (Run **run##_at = (Run **)(system)->runs->pdata, *run;                                                         \
         run##_at && run##_at < (Run **)(system)->runs->pdata + (system)->runs->len && ((run) = *run##_at);            \
         run##_at++)

static inline bool system_is_stopping(const System *system)
{
    return system->stop.status != LAUNCH_OK;
}

/* memory.c. The heap is made when it is first asked for. */
uint64_t memory_allocate(Gpu *gpu, AllocationSetup setup, GError **error);
Heap *memory_heap(Gpu *gpu, GError **error);

/* module.c */
void module_free(void *module);
const Program *module_program(Gpu *gpu, GpuModule *module, const PtxFunction *kernel, GError **error);

/* launch.c. Lowers the kernel and checks the launch. */
bool launch_prepare(Gpu *gpu, const Launch *launch, const char *where, GridSetup *setup, Occupancy *occupancy,
                    GError **error);

/* run.c. Only a run that has not started is freed; run_end() does that for the others. */
Run *run_new(Gpu *gpu, const Launch *launch, const char *where, GError **error);
void run_free(Run *run);
/* False if the GPU runs as many as it can already. */
bool run_start(Run *run);
/* It ended, or was stopped, at this time, before its overhead. */
void run_end(Run *run, Picoseconds time);
uint64_t run_ptx_instructions(const Run *run);

/* functional.c. A turn goes once over the resident blocks; false if no block ended in it, and no other can start. */
Functional *functional_new(Run *run);
void functional_free(Functional *functional);
bool functional_take_turn(Functional *functional);
void functional_list_blocks(const Functional *functional, GPtrArray *blocks);

/* copies.c */
void copy_start(Copy *copy);
void copy_free(Copy *copy);
void copies_take_ends(System *system);

/* streams.c. These queue work, which the stream then owns. */
void stream_add_run(Stream *stream, Run *run);
void stream_add_copy(Stream *stream, Copy *copy);
/* Its launch or its copy is over at this time, which may be ahead. A copy is then freed. */
void stream_go_on(Stream *stream, Picoseconds time);
/* Starts all that is due. */
void streams_advance(System *system);
void streams_abandon(System *system);
void stream_free(void *stream);

/* resolve.c. What is resolved after a window or a turn. The first reason to stop stands; `failure` is taken over. */
void system_stop(System *system, Run *culprit, LaunchStatus status, char *failure);
/* The journals, printf and the faults of these cores, whose stores are committed. */
void resolve_cores(System *system, Core *const *cores, uint32_t count);
void resolve_interruption(System *system);
/* That, --max-cycles and --stop-after, for a run of so many cycles so far. */
void resolve_limits(Run *run, uint64_t cycles);
void report_progress(const Run *run, uint64_t cycles);
bool system_is_past_stop_after(const System *system);

/* deadlock.c. Stops the system if no warp in it can ever go on. */
void deadlock_check(System *system);
/* Something has changed that the cores have not counted. */
void deadlock_forget(System *system);

/* wait.c. Ends every launch, and abandons all that is queued. */
void system_abandon(System *system);

#endif
