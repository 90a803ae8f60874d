/* From a memory op's addresses to the host's bytes: spaces, bounds and alignment. */
#ifndef ISA_EXEC_ADDRESS_H
#define ISA_EXEC_ADDRESS_H

#include "isa/exec/state.h"

/* Lanes whose addresses lie in one piece of the host's memory. */
typedef struct {
    Row offsets; /* of each lane's first byte from `base`; a lane outside the mask has a harmless one */
    uint8_t *base;
    uint32_t word_stride; /* bytes from one of a lane's words to the next */
    uint32_t mask;
    uint32_t readable_bytes;      /* from `base`, whether the lanes touch them or not; it may be 0 */
    bool contiguous;              /* all 32 lanes, each just after the one before, from `base` */
    bool uniform;                 /* all 32 lanes are known to be at `base` */
    const Allocation *allocation; /* in global memory, else NULL */
    uint64_t address;             /* that `base` has there */
} Span;

/* Walks over the spans of one op. Nearly always there is just one. */
typedef struct {
    Row low, high;
    Lanes *lanes;
    AccessKind kind;
    uint32_t bytes;
    Space space;          /* as the op names it */
    uint32_t rest;        /* lanes that no access covers yet */
    uint32_t access_rest; /* lanes of the last access that no span covers yet */
    bool in_cluster;      /* that access is to the cluster's shared memory, not to global memory */
} SpanWalk;

#define spans_begin EXEC_SYMBOL(spans_begin)
#define spans_next EXEC_SYMBOL(spans_next)

/* `address` is the op's one or two address operands. */
void spans_begin(SpanWalk *walk, Lanes *lanes, const Operand *address, int32_t offset, Space space, AccessKind kind,
                 uint32_t bytes);

/* False when all lanes are covered, or after a fault. Each access is noted for the timing model. */
bool spans_next(SpanWalk *walk, Span *span);

/* Only tells the timing model, of one byte at each address. */
#define note_global_read EXEC_SYMBOL(note_global_read)
Access *note_global_read(Lanes *lanes, const Row *low, const Row *high, uint32_t mask);
/* Tells it that the op goes through the constant unit once for each distinct number, below 32, in the row. */
#define note_turns EXEC_SYMBOL(note_turns)
void note_turns(Lanes *lanes, const Row *turns);

/* Tells the timing model of an access. The caller fills in its addresses. */
static inline Access *access_open(Warp *warp, uint32_t mask, Space space, AccessKind kind, uint32_t bytes)
{
    enum { MOST_ACCESSES_OF_ONE_OP = 16 }; /* a fetch between two levels of a 3D texture */
    Burst *burst = warp->core->burst;
    uint32_t count = burst->access_count++, step = burst->step_count;
    burst->steps[step].flags |= STEP_ACCESSES;
    Access *access = &burst->accesses[count];
    access->mask = mask;
    access->step = (uint16_t)step;
    access->space = (uint8_t)space;
    access->kind = (uint8_t)kind;
    access->bytes = (uint8_t)bytes;
    access->contiguous = access->uniform = false;
    access->texture_pairs = 0;
    if (count >= BURST_ACCESSES - MOST_ACCESSES_OF_ONE_OP)
        end_burst(warp);
    return access;
}

/* Where the running op last found its addresses, or NULL. Other ops use the same place. */
static inline const Allocation **recent_allocation(const Warp *warp)
{
    return &warp->core->recent[warp->pc % G_N_ELEMENTS(warp->core->recent)];
}

static inline uint32_t address_words(Space space)
{
    return space == SPACE_GENERIC || space == SPACE_GLOBAL ? 2 : 1;
}

/* PTX leaves any other access to a multicast address undefined. */
static inline bool op_may_touch(const Op *op, const Allocation *allocation)
{
    return !allocation->copies || (op->flags & FLAG_MULTIMEM);
}

/* async/cluster.c. Shared addresses that name their blocks: whether one is another block's, and the next span. */
bool cluster_is_remote(const Warp *warp, const Access *access);
bool cluster_locate(SpanWalk *walk, Span *span);

/* bounds.c. The allocation for one lane's access, which with --bounds warn may lie just outside; NULL after a fault. */
const Allocation *bounds_find_global(Lanes *lanes, uint32_t lane, AccessKind kind, uint64_t address, uint32_t bytes);

/* Faults, or with --bounds warn may only warn and return true. */
bool bounds_excuse(Lanes *lanes, uint32_t lane, const Access *access, uint32_t first, uint32_t end);
void bounds_misaligned(Lanes *lanes, const Access *access);

/* One byte at a generic address as this lane sees it, for a system call; false if there is none. */
bool bounds_read_byte(const Warp *warp, uint32_t lane, uint64_t address, uint8_t *byte);

/* The space that a generic address with this high word is in. */
static inline Space window_space(uint32_t high)
{
    static const Space spaces[] = { SPACE_SHARED, SPACE_LOCAL, SPACE_CONSTANT, SPACE_PARAM };
    return high - WINDOW_SHARED < G_N_ELEMENTS(spaces) ? spaces[high - WINDOW_SHARED] : SPACE_GLOBAL;
}

/* A space other than global memory: the host's bytes for address 0, and the addresses that exist. */
typedef struct {
    uint8_t *base;
    uint32_t first, end;
} Region;

static inline Region warp_region(const Warp *warp, Space space)
{
    const GridSetup *setup = &warp->grid->setup;
    switch (space) {
    case SPACE_LOCAL:
        return (Region){ warp->local, 0, setup->program->local_bytes };
    case SPACE_CONSTANT: /* never written: spans_next() refuses that */
        return (Region){ (uint8_t *)setup->constant_space, 0, setup->constant_bytes };
    case SPACE_PARAM:
        return (Region){ (uint8_t *)setup->params, 0, setup->program->param_bytes };
    default:
        return (Region){ warp->block->shared, setup->program->lowest_shared, warp->grid->shared_end };
    }
}

/* Local memory is interleaved word by word, so that a warp's access to one variable is one line. */
static inline uint32_t local_offset(uint32_t address, uint32_t lane)
{
    return address / 4 * (uint32_t)sizeof(Row) + lane * 4 + address % 4;
}

#endif
