/* A run of ops that may be reordered, with what constrains the order and what it costs in registers. */
#ifndef ISA_LOWER_PASSES_WINDOW_H
#define ISA_LOWER_PASSES_WINDOW_H

#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/stack.h"

enum { MAX_WINDOW_OPS = 1024 };

typedef struct {
    uint32_t from;
    uint32_t latency_cycles;
} Dependence;

/* A value in an ordinary register, from its write to its last read. */
typedef struct {
    uint32_t reads; /* in the window, by ops not yet placed */
    bool outlives;  /* the window */
    uint32_t last;  /* the last op that reads it */
} Lifetime;

typedef struct {
    Instr *instr;
    uint32_t first_dependence, dependence_end; /* into Window.dependences */
    uint32_t first_read, read_end;             /* into Window.reads */
    uint32_t births;                           /* lifetimes that it starts */
    uint32_t latency_cycles;                   /* of its results */
} Node;

typedef struct {
    Function *function;
    Node nodes[MAX_WINDOW_OPS]; /* in their present order */
    uint32_t count;
    STACK_OF(Dependence) dependences;
    STACK_OF(uint32_t) reads; /* indices into `lifetimes` */
    STACK_OF(Lifetime) lifetimes;
    uint32_t registers_at_start;
} Window;

/* The visitor puts in `order` the indices of all the nodes, in the order that their ops are to have. */
typedef void WindowVisitor(Window *window, uint32_t *order, void *context);
/* Leaves the liveness as it is. */
void reorder_windows(Function *function, const Liveness *live, WindowVisitor *visit, void *context);

static inline bool may_miss(const Instr *instr)
{
    return instr->op.pipe == PIPE_LSU && instr->op.access_bytes && instr->op.space <= SPACE_GLOBAL;
}

static inline Dependence dependence_at(const Window *window, uint32_t index)
{
    return window->dependences.at[index];
}

static inline Lifetime *read_lifetime(const Window *window, uint32_t read)
{
    return &window->lifetimes.at[window->reads.at[read]];
}

/* How many more registers are live after an op than before it, if it is placed next. */
static inline int32_t growth(const Window *window, const Node *node)
{
    int32_t change = (int32_t)node->births;
    for (uint32_t i = node->first_read; i < node->read_end; i++)
        change -= read_lifetime(window, i)->reads == 1 && !read_lifetime(window, i)->outlives;
    return change;
}

static inline void count_reads_done(const Window *window, const Node *node)
{
    for (uint32_t i = node->first_read; i < node->read_end; i++)
        read_lifetime(window, i)->reads--;
}

/* sink.c. Orders the ops for the fewest registers, and raises the int32_t at `context` to their number. */
WindowVisitor sink_values;

#endif
