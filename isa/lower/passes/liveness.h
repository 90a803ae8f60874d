/* Which variables are live where, in a function that has no phis. */
#ifndef ISA_LOWER_PASSES_LIVENESS_H
#define ISA_LOWER_PASSES_LIVENESS_H

#include "isa/lower/ir.h"

/* With the blocks laid end to end, each has two points: its entry and its exit. */
static inline uint32_t entry_point(const Block *block)
{
    return 2 * block->index;
}

static inline uint32_t exit_point(const Block *block)
{
    return 2 * block->index + 1;
}

/* Neighbouring points at which a variable is live. A long life is one run, however many blocks it crosses. */
typedef struct {
    uint32_t first, end;
} Run;

/* A list for each key, in rising order: items[first[key]] up to items[first[key + 1]]. */
typedef struct {
    uint32_t *first, *items;
} Lists;

void lists_clear(Lists *lists);

struct Liveness {
    const Function *function;
    uint32_t *first_run; /* by variable, as in Lists */
    Run *runs;
    Lists kills; /* by variable, the blocks that overwrite it */
};

#define FOR_RUNS(run, live, id)                                                                                        \
    for (const Run *run = (live)->runs + (live)->first_run[id]; (run) < (live)->runs + (live)->first_run[(id) + 1];    \
         (run)++)

/* A variable is not live where nothing can have written it yet. The function keeps the answer, so that one pass after
 * another can use it. */
const Liveness *liveness_of(Function *function);
/* For a pass that has changed the flow, or which variables a block reads or writes. Reordering changes neither. */
void forget_liveness(Function *function);

/* The run that holds a point, or NULL. */
const Run *find_run(const Liveness *live, uint32_t id, uint32_t point);

static inline bool is_live_at(const Liveness *live, uint32_t id, uint32_t point)
{
    return find_run(live, id, point) != NULL;
}

/* The index, plus one, of the last block before `end` that overwrites a variable; or 0. */
uint32_t after_last_kill(const Liveness *live, uint32_t id, uint32_t end);
/* Liveness.kills the other way round: by block, the variables that it overwrites. The caller clears the lists. */
Lists kills_by_block(const Liveness *live);
/* By point, how many ordinary registers are live. The caller frees the array. */
uint32_t *count_live_registers(const Liveness *live);

/* Lists the variables that are live at one point after another. */
typedef struct {
    uint32_t *ids, *ends; /* and where the run of each ends */
    uint32_t count;
    uint32_t next_point;
    Lists starts;       /* by point, the variables that have a run from there */
    uint32_t *next_run; /* by variable */
    const Run *runs;
} LiveWalk;

/* `left_out` is by variable, or NULL. */
LiveWalk live_walk_start(const Liveness *live, const bool *left_out);
void live_walk_to(LiveWalk *walk, uint32_t point);
void live_walk_clear(LiveWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LiveWalk, live_walk_clear)

/* Which variables are live at the place that a walk back through a block has reached. */
typedef struct {
    uint32_t block; /* its index, plus one, if the walk has met the variable there */
    bool is_live;
} Sighting;

static inline bool *live_flag(const Liveness *live, Sighting *sightings, const Block *block, uint32_t id)
{
    if (sightings[id].block != block->index + 1)
        sightings[id] = (Sighting){ block->index + 1, is_live_at(live, id, exit_point(block)) };
    return &sightings[id].is_live;
}

/* The op at position n reads at time 2n, and writes at time 2n + 1. */
typedef struct {
    uint32_t start, end;
    uint32_t holds; /* the variable whose value is there: two that hold the same may share a register */
} Segment;

/* Disjoint and in order. */
typedef struct {
    Segment *segments;
    uint32_t count, capacity;
} Range;

uint32_t time_of(const Function *function, uint32_t point);
/* Numbers the ops, and gives a range for each variable. The caller frees the array. */
Range *find_ranges(Function *function);
/* The first segment that ends after this time, or `count`. */
uint32_t range_search(const Range *range, uint32_t time);
/* These take time in proportion to the size of `other`. */
bool ranges_conflict(const Range *range, const Range *other);
void range_add(Lowering *lowering, Range *range, const Range *other);

#endif
