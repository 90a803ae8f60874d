#include "isa/exec/address.h"

void spans_begin(SpanWalk *walk, Lanes *lanes, const Operand *address, int32_t offset, Space space, AccessKind kind,
                 uint32_t bytes)
{
    const Row *low = source_row(lanes, address[0]);
    for (uint32_t i = 0; i < ROW_PARTS; i++)
        walk->low.part[i] = low->part[i] + (uint32_t)offset;
    if (address_words(space) == 2) {
        const Row *high = source_row(lanes, address[1]);
        uint32_t sign = offset < 0 ? UINT32_MAX : 0;
        for (uint32_t i = 0; i < ROW_PARTS; i++)
            walk->high.part[i] = high->part[i] + sign - (U32x8)(walk->low.part[i] < low->part[i]);
    }
    walk->lanes = lanes;
    walk->kind = kind;
    walk->bytes = bytes;
    walk->space = space;
    walk->rest = lanes->mask;
    walk->access_rest = 0;
}

/* Copies the lanes in the mask, and gives the others the value of the first of them. */
static inline void spread(Row *to, const Row *from, uint32_t mask)
{
    if (mask != ALL_LANES)
        row_fill(to, from->u32[first_lane(mask)]);
    row_merge(to, from, mask);
}

/* What the checks need to know of 32 addresses. */
typedef struct {
    uint32_t least, greatest, any_bits;
    bool contiguous;
} Summary;

static inline Summary summarise(const Row *low, uint32_t bytes)
{
    uint32_t first = low->u32[0], departure = 0;
    FOR_LANES (lane)
        departure |= low->u32[lane] ^ (first + lane * bytes);
    if (!departure && low->u32[WARP_SIZE - 1] > first)
        return (Summary){ first, low->u32[WARP_SIZE - 1], first, true };
    Summary summary = { UINT32_MAX, 0, 0, false };
    FOR_LANES (lane) {
        summary.least = MIN(summary.least, low->u32[lane]);
        summary.greatest = MAX(summary.greatest, low->u32[lane]);
        summary.any_bits |= low->u32[lane];
    }
    return summary;
}

static Access *note_access(Lanes *lanes, const Row *low, uint32_t mask, Space space, AccessKind kind, uint32_t bytes)
{
    Access *access = access_open(lanes->warp, mask, space, kind, bytes);
    spread(&access->low, low, mask);
    return access;
}

Access *note_global_read(Lanes *lanes, const Row *low, const Row *high, uint32_t mask)
{
    Access *access = note_access(lanes, low, mask, SPACE_GLOBAL, ACCESS_READ, 1);
    spread(&access->high, high, mask);
    return access;
}

void note_turns(Lanes *lanes, const Row *turns)
{
    note_access(lanes, turns, lanes->mask, SPACE_PARAM, ACCESS_READ, 1);
}

/* Leaves out of the span the lanes that --bounds warn excuses. False after a fault. */
static bool exclude_strays(Lanes *lanes, const Access *access, Region region, Span *span)
{
    FOR_LANES (lane) {
        uint32_t address = access->low.u32[lane];
        if (address >= region.first && (uint64_t)address + access->bytes <= region.end)
            continue;
        if ((span->mask >> lane & 1) && !bounds_excuse(lanes, lane, access, region.first, region.end))
            return false;
        span->mask &= ~(1U << lane);
        span->offsets.u32[lane] = region.first;
    }
    span->contiguous = false;
    return true;
}

static bool locate_in_region(Lanes *lanes, const Access *access, Summary summary, Span *span)
{
    Region region = warp_region(lanes->warp, (Space)access->space);
    span->base = region.base;
    span->offsets = access->low;
    span->word_stride = sizeof(uint32_t);
    span->mask = access->mask;
    span->contiguous = false;
    span->allocation = NULL;
    bool inside = summary.least >= region.first && (uint64_t)summary.greatest + access->bytes <= region.end;
    if (!inside && !exclude_strays(lanes, access, region, span))
        return false;
    if (access->space == SPACE_LOCAL) {
        span->word_stride = sizeof(Row);
        span->contiguous = span->mask == ALL_LANES && access->bytes == 4 && summary.least == summary.greatest;
        FOR_LANES (lane)
            span->offsets.u32[lane] = local_offset(span->offsets.u32[lane], lane);
    } else {
        span->contiguous = inside && access->contiguous;
    }
    if (span->contiguous) {
        uint32_t first = span->offsets.u32[0];
        span->base += first;
        FOR_LANES (lane)
            span->offsets.u32[lane] -= first;
    }
    return true;
}

static void set_global_span(Span *span, const Allocation *allocation, uint64_t address, uint32_t mask)
{
    span->allocation = allocation;
    span->address = address;
    span->base = allocation_at(allocation, address);
    span->word_stride = sizeof(uint32_t);
    span->mask = mask;
}

/* The usual case: every lane in the same allocation, most likely the one that this op used last. */
static bool locate_in_one_allocation(Warp *warp, const Access *access, Summary summary, Span *span)
{
    Core *core = warp->core;
    uint64_t least = (uint64_t)access->high.u32[0] << 32 | summary.least;
    uint64_t bytes = (uint64_t)(summary.greatest - summary.least) + access->bytes;
    const Allocation **recent = recent_allocation(warp);
    const Allocation *found = *recent;
    if (!found || !allocation_holds(found, least, bytes)) {
        found = global_memory_find(warp->grid->setup.memory, least, bytes);
        if (!found || !allocation_is_open(found, warp->grid->setup.open_gpus) || !op_may_touch(core->op, found))
            return false;
        *recent = found->copies ? NULL : found; /* other ops look here too */
    }
    set_global_span(span, found, least, access->mask);
    span->contiguous = access->contiguous;
    for (uint32_t i = 0; i < ROW_PARTS; i++)
        span->offsets.part[i] = access->low.part[i] - summary.least;
    return true;
}

static bool locate_one_lane(SpanWalk *walk, Span *span)
{
    uint32_t lane = first_lane(walk->access_rest);
    uint64_t address = (uint64_t)walk->high.u32[lane] << 32 | walk->low.u32[lane];
    const Allocation *allocation = bounds_find_global(walk->lanes, lane, walk->kind, address, walk->bytes);
    if (!allocation)
        return false;
    walk->access_rest &= ~(1U << lane);
    set_global_span(span, allocation, address, 1U << lane);
    span->contiguous = false;
    row_fill(&span->offsets, 0);
    return true;
}

/* The space of the first lane that is left, and all the lanes that are in it. */
static uint32_t take_lanes(SpanWalk *walk, Space *space)
{
    uint32_t mask = walk->rest;
    *space = walk->space == SPACE_CLUSTER ? SPACE_SHARED : walk->space;
    if (walk->space == SPACE_GENERIC) {
        *space = window_space(walk->high.u32[first_lane(mask)]);
        FOR_ACTIVE_LANES (lane, walk->rest)
            if (window_space(walk->high.u32[lane]) != *space)
                mask &= ~(1U << lane);
    }
    walk->rest &= ~mask;
    return mask;
}

bool spans_next(SpanWalk *walk, Span *span)
{
    span->readable_bytes = 0;
    span->uniform = false;
    if (walk->access_rest)
        return walk->in_cluster ? cluster_locate(walk, span) : locate_one_lane(walk, span);
    if (!walk->rest)
        return false;
    Lanes *lanes = walk->lanes;
    Space space;
    uint32_t mask = take_lanes(walk, &space);
    Access *access = note_access(lanes, &walk->low, mask, space, walk->kind, walk->bytes);
    Summary summary = summarise(&access->low, walk->bytes);
    uint32_t high_departure = 0;
    if (space == SPACE_GLOBAL) {
        spread(&access->high, &walk->high, mask);
        FOR_LANES (lane)
            high_departure |= access->high.u32[lane] ^ access->high.u32[0];
    }
    access->contiguous = summary.contiguous && mask == ALL_LANES && !high_departure;

    if (summary.any_bits & (walk->bytes - 1)) {
        bounds_misaligned(lanes, access);
        return false;
    }
    if (walk->kind != ACCESS_READ && (space == SPACE_CONSTANT || space == SPACE_PARAM)) {
        exec_fault(lanes, first_lane(mask), "a write to constant memory or to a kernel parameter");
        return false;
    }
    /* An address just below 0 has a rank too, but none that a cluster could have. */
    uint32_t owner = summary.greatest >> CLUSTER_RANK_SHIFT;
    walk->in_cluster = space == SPACE_SHARED && owner && owner <= MAX_CLUSTER_BLOCKS;
    if (G_UNLIKELY(walk->in_cluster)) {
        access->space = cluster_is_remote(lanes->warp, access) ? SPACE_CLUSTER : SPACE_SHARED;
        walk->access_rest = mask;
        return cluster_locate(walk, span);
    }
    if (space != SPACE_GLOBAL)
        return locate_in_region(lanes, access, summary, span) && (span->mask || spans_next(walk, span));
    if (!high_departure && locate_in_one_allocation(lanes->warp, access, summary, span))
        return true;
    walk->access_rest = mask;
    return locate_one_lane(walk, span);
}

/* A prefetch checks nothing, and only global memory has a cache to bring a line into. */
EXEC(prefetch)
{
    SpanWalk walk;
    spans_begin(&walk, lanes, op->src, op->immediate, (Space)op->space, ACCESS_PREFETCH, 1);
    while (walk.rest) {
        Space space;
        uint32_t mask = take_lanes(&walk, &space);
        if (space == SPACE_GLOBAL)
            spread(&note_access(lanes, &walk.low, mask, space, ACCESS_PREFETCH, 1)->high, &walk.high, mask);
    }
}

uint8_t *exec_access_shared(Lanes *lanes, const Row *addresses, uint32_t mask, uint32_t bytes)
{
    Access *access = note_access(lanes, addresses, mask, SPACE_SHARED, ACCESS_READ, bytes);
    Summary summary = summarise(&access->low, bytes);
    Region region = warp_region(lanes->warp, SPACE_SHARED);
    if (summary.any_bits & (bytes - 1)) {
        bounds_misaligned(lanes, access);
        return NULL;
    }
    if (summary.least >= region.first && (uint64_t)summary.greatest + bytes <= region.end)
        return region.base;
    uint32_t stray = summary.least < region.first ? summary.least : summary.greatest;
    FOR_ACTIVE_LANES (lane, mask)
        if (access->low.u32[lane] == stray)
            warp_fault(lanes, FAULT_ADDRESS, lane,
                       "shared access of %u bytes at 0x%x is outside the block's 0x%x to 0x%x", bytes, stray,
                       region.first, region.end);
    return NULL;
}
