/* The seam between isa/ and sim/: blocks and warps that run, and the stream of steps that they leave to be timed.
 *
 * A warp computes ahead of the clock, a burst at a time. The timing model issues a burst's steps, and asks for the next
 * burst as it issues the last. A burst ends at anything that synchronises or observes time. */
#ifndef ISA_STREAM_H
#define ISA_STREAM_H

#include "isa/exec/core.h"
#include "isa/exec/exec.h"
#include "isa/exec/grid.h"

enum {
    STEP_UNEXECUTED = 1 << 0, /* its value depends on time: call warp_execute_step() as it issues */
    STEP_ACCESSES = 1 << 1,   /* it touched memory */
    STEP_SKIPPED = 1 << 2,    /* no lane passed its guard */
    STEP_JUMPED = 1 << 3,     /* the warp's next op is not the one after it */
    STEP_DIVERGED = 1 << 4,   /* a branch that split the warp */
    STEP_SPINNING = 1 << 5,   /* it closed a loop that changed nothing: let other warps go first */
};

/* One op, issued once by one warp. The Op has its pipe, registers and line. */
typedef struct {
    uint32_t op : 24;
    uint32_t flags : 8;
    uint32_t mask; /* the lanes on this path, whatever the guard */
} Step;

static inline uint64_t step_bits(Step step)
{
    uint64_t bits;
    memcpy(&bits, &step, sizeof bits);
    return bits;
}

/* The bits of four steps, as one vector of the host. */
enum { QUAD_STEPS = 4 };
typedef uint64_t StepQuad __attribute__((vector_size(QUAD_STEPS * sizeof(Step))));

/* That step, and those of the next three ops in the same lanes. */
static inline StepQuad step_quad_from(Step first)
{
    return step_bits(first) + (StepQuad){ 0, 1, 2, 3 } * step_bits((Step){ .op = 1 });
}

static inline uint32_t step_lanes(const Step *step)
{
    return G_LIKELY(step->mask == ALL_LANES) ? WARP_SIZE : (uint32_t)__builtin_popcount(step->mask);
}

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC, ACCESS_PREFETCH } AccessKind;

/* What a step touched in one space. A lane outside the mask repeats the address of one inside it. A core that is not
 * timed may leave the addresses out. */
typedef struct {
    Row low, high;         /* the addresses; `high` only in SPACE_GLOBAL */
    uint32_t mask;         /* never none */
    uint16_t step;         /* its index in the burst */
    uint8_t space;         /* a Space, but never SPACE_GENERIC */
    uint8_t kind;          /* AccessKind */
    uint8_t bytes;         /* for each lane */
    bool contiguous;       /* all 32 lanes, each just after the one before */
    bool uniform;          /* all 32 lanes are known to have one address */
    uint8_t texture_pairs; /* the texture unit is busy as long as with so many pairs of lanes; 0 if it has no part */
} Access;

enum { BURST_STEPS = 128, BURST_ACCESSES = 56 };

typedef struct {
    Access accesses[BURST_ACCESSES]; /* in the order of their steps */
    Step *steps;                     /* the caller's room for BURST_STEPS */
    uint32_t step_count, access_count;
    uint32_t released_warps; /* of the block, by index: a barrier has let them go */
    uint32_t argument;       /* see WarpState */
} Burst;

typedef enum {
    WARP_RUNS,          /* the burst has steps; in every other state it has none */
    WARP_AT_BARRIER,    /* until it is among some burst's released_warps, which may be this one's */
    WARP_AWAITS_RESULT, /* until the cores are next synchronised */
    WARP_AT_FENCE,      /* the argument is its Scope */
    WARP_SLEEPS,        /* the argument is in nanoseconds */
    WARP_ASYNC,         /* its last step started asynchronous work, or waits for some */
    WARP_STUCK,         /* for ever: it has faulted, or its lanes wait for each other */
    WARP_EXITED,
} WarpState;

typedef struct Block Block;

/* Room for one block of the grid on a core, which block_start() fills again and again. `first_slot` numbers its first
 * warp among the core's. */
Block *block_create(const Grid *grid, Core *core, uint32_t first_slot);
void block_free(Block *block);
void block_start(Block *block, uint64_t number);
Warp *block_warp(Block *block, uint32_t index);

WarpState warp_run_ahead(Warp *warp, Burst *burst, uint64_t now_cycle);

/* Executes the STEP_UNEXECUTED that ended the last burst. The burst gets its accesses, as those of step 0. */
void warp_execute_step(Warp *warp, Burst *burst, uint64_t now_cycle);

uint32_t warp_sm(const Warp *warp);

/* Whether warp_run_ahead() has returned WARP_EXITED. */
bool warp_has_retired(const Warp *warp);

/* Whether the warp can change nothing until another does: it is blocked, and has been since the last call, or it has
 * been seen to spin since the core's last core_begin_epoch(). */
bool warp_is_stuck(Warp *warp);

/* Appends a line that says what the warp waits for. */
void warp_describe_wait(const Warp *warp, GString *text);

#endif
