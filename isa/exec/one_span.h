/* Nearly every access is aligned, and lies in shared memory or in the allocation that its op used last. That is found
 * here in a few vector instructions. All else, and every fault, is left to the walk of address.h. */
#ifndef ISA_EXEC_ONE_SPAN_H
#define ISA_EXEC_ONE_SPAN_H

#include "isa/exec/address.h"
#include "isa/exec/arith_vector.h"

/* Of an op's access. A caller that knows these for constants gets much shorter code. */
typedef struct {
    Space space;
    AccessKind kind;
    uint32_t bytes, mask;
} AccessForm;

/* The part of an allocation whose addresses have this high word. */
static inline Region allocation_region(const Allocation *allocation, uint32_t high)
{
    uint64_t zero = (uint64_t)high << 32;
    uint64_t first = MAX(allocation->address, zero),
             end = MIN(allocation->address + allocation->bytes, zero | UINT32_MAX);
    if (first >= end)
        return (Region){ 0 };
    return (Region){ allocation_at(allocation, first), (uint32_t)first, (uint32_t)end };
}

/* The addresses, with those of the lanes outside the mask replaced. False if the high words differ. */
SPECIALISED bool read_addresses(const Op *op, const Lanes *lanes, AccessForm form, Row *low, uint32_t *high)
{
    const Row *source = source_row(lanes, op->src[0]);
    uint32_t lane = first_lane(form.mask), offset = (uint32_t)op->immediate;
    U32x8 others = splat(0);
    FOR_PARTS (i)
        low->part[i] = source->part[i] + offset;
    if (address_words(form.space) == 2) {
        const Row *highs = source_row(lanes, op->src[1]);
        uint32_t sign = op->immediate < 0 ? UINT32_MAX : 0;
        *high = highs->u32[lane] + sign + (source->u32[lane] + offset < offset);
        FOR_PARTS (i) {
            U32x8 departure = (highs->part[i] + sign - (U32x8)(low->part[i] < offset)) ^ *high;
            others |= form.mask == ALL_LANES ? departure : departure & from_predicate(form.mask, i);
        }
    }
    if (form.mask != ALL_LANES)
        FOR_PARTS (i)
            low->part[i] = choose(from_predicate(form.mask, i), low->part[i], splat(source->u32[lane] + offset));
    return is_zero(others);
}

/* As spans_begin() and spans_next() for a load or a store. If it returns false, it has done nothing. */
SPECIALISED bool find_one_span(const Op *op, Lanes *lanes, AccessForm form, Span *span)
{
    Warp *warp = lanes->warp;
    Row low;
    uint32_t high = 0, bytes = form.bytes;
    if (!read_addresses(op, lanes, form, &low, &high))
        return false;
    Space space = form.space == SPACE_GENERIC ? window_space(high) : form.space;
    const Allocation *allocation = space == SPACE_GLOBAL ? *recent_allocation(warp) : NULL;
    Region region; /* but `base` is that of `first` */
    if (allocation) {
        region = allocation_region(allocation, high);
    } else if (space == SPACE_SHARED || (form.kind == ACCESS_READ && space == SPACE_CONSTANT)) {
        region = warp_region(warp, space);
        if (region.first >= region.end)
            return false;
        region.base += region.first;
    } else {
        return false;
    }

    uint32_t room = region.end - region.first, first = low.u32[0];
    U32x8 furthest = splat(0), any_bits = splat(0), departure = splat(0);
    FOR_PARTS (i) {
        furthest = greater_of(furthest, low.part[i] - region.first);
        any_bits |= low.part[i];
        departure |= low.part[i] ^ (first + ((U32x8){ 0, 1, 2, 3, 4, 5, 6, 7 } + i * PART_LANES) * bytes);
    }
    if (room < bytes ||
        !is_zero((any_bits & (bytes - 1)) | (greater_of(furthest, splat(room - bytes)) ^ (room - bytes))))
        return false;

    bool contiguous = is_zero(departure) && form.mask == ALL_LANES && first <= UINT32_MAX - WARP_SIZE * bytes;
    Access *access = access_open(warp, form.mask, space, form.kind, bytes, contiguous);
    uint32_t origin = contiguous ? first : region.first;
    FOR_PARTS (i) {
        access->low.part[i] = low.part[i];
        span->offsets.part[i] = low.part[i] - origin;
    }
    if (allocation)
        row_fill(&access->high, high);
    span->base = region.base + (origin - region.first);
    span->readable_bytes = region.end - origin;
    span->word_stride = sizeof(uint32_t);
    span->mask = form.mask;
    span->contiguous = contiguous;
    span->allocation = allocation;
    span->address = (uint64_t)high << 32 | origin;
    return true;
}

#endif
