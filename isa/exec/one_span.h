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

/* Where the addresses with one high word are expected. */
typedef struct {
    Region region; /* but `base` is that of `first` */
    const Allocation *allocation;
    Space space;
    uint32_t high;
} Place;

/* False if there is no such place with room for one lane's bytes. */
SPECIALISED bool find_place(const Warp *warp, AccessForm form, uint32_t high, Place *place)
{
    Space space = form.space == SPACE_GENERIC ? window_space(high) : form.space;
    const Allocation *allocation = space == SPACE_GLOBAL ? *recent_allocation(warp) : NULL;
    Region region;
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
    *place = (Place){ region, allocation, space, high };
    return region.end - region.first >= form.bytes;
}

/* The span has its offsets from `origin`, and knows how they lie. */
SPECIALISED void open_span(Warp *warp, AccessForm form, const Place *place, uint32_t origin, Span *span)
{
    Access *access = access_open(warp, form.mask, place->space, form.kind, form.bytes);
    if (!warp->core->immediate) { /* only timing reads the addresses */
        access->contiguous = span->contiguous;
        access->uniform = span->uniform;
        FOR_PARTS (i)
            access->low.part[i] = span->offsets.part[i] + origin;
        if (place->allocation)
            row_fill(&access->high, place->high);
    }
    span->base = place->region.base + (origin - place->region.first);
    span->readable_bytes = place->region.end - origin;
    span->word_stride = sizeof(uint32_t);
    span->mask = form.mask;
    span->allocation = place->allocation;
    span->address = (uint64_t)place->high << 32 | origin;
}

/* These three are as spans_begin() and spans_next() with one span, or return false and do nothing.
 *
 * The first is for a whole warp whose lanes are `stride` apart, which is 0 or the bytes of one. Then one lane's address
 * stands for all in the checks. */
SPECIALISED bool find_strided_span(const Op *op, Lanes *lanes, AccessForm form, uint32_t stride, Span *span)
{
    const Row *lows = source_row(lanes, op->src[0]), *highs = source_row(lanes, op->src[address_words(form.space) - 1]);
    uint32_t first = lows->u32[0];
    if (lows->u32[WARP_SIZE - 1] - first != (WARP_SIZE - 1) * stride ||
        (address_words(form.space) == 2 && lows->u32[WARP_SIZE - 1] < first))
        return false;
    U32x8 departure = splat(0);
    FOR_PARTS (i) {
        span->offsets.part[i] = ((U32x8){ 0, 1, 2, 3, 4, 5, 6, 7 } + i * PART_LANES) * stride;
        departure |= (lows->part[i] - first) ^ span->offsets.part[i];
        if (address_words(form.space) == 2)
            departure |= highs->part[i] ^ highs->u32[0];
    }
    if (!is_zero(departure))
        return false;

    uint64_t address = ((uint64_t)highs->u32[0] << 32 | first) + (uint64_t)(int64_t)op->immediate;
    uint32_t low = (uint32_t)address, high = address_words(form.space) == 2 ? (uint32_t)(address >> 32) : 0;
    Place place;
    if (!find_place(lanes->warp, form, high, &place) || (low & (form.bytes - 1)) || low < place.region.first ||
        (uint64_t)low + (WARP_SIZE - 1) * stride + form.bytes > place.region.end)
        return false;
    span->uniform = !stride;
    span->contiguous = stride;
    open_span(lanes->warp, form, &place, low, span);
    return true;
}

SPECIALISED bool find_uneven_span(const Op *op, Lanes *lanes, AccessForm form, Span *span)
{
    Row low;
    uint32_t high = 0;
    Place place;
    /* Registers that cross 4 GiB may be contiguous after all, once the op's offset is added. */
    const Row *highs = source_row(lanes, op->src[address_words(form.space) - 1]);
    if (address_words(form.space) == 2 && form.mask == ALL_LANES && highs->u32[0] != highs->u32[WARP_SIZE - 1])
        return false;
    if (!read_addresses(op, lanes, form, &low, &high) || !find_place(lanes->warp, form, high, &place))
        return false;
    U32x8 last = splat(place.region.end - place.region.first - form.bytes), furthest = last, any_bits = splat(0);
    FOR_PARTS (i) {
        span->offsets.part[i] = low.part[i] - place.region.first;
        furthest = greater_of(furthest, span->offsets.part[i]);
        any_bits |= low.part[i];
    }
    if (!is_zero((any_bits & (form.bytes - 1)) | (furthest ^ last)))
        return false;
    span->uniform = span->contiguous = false;
    open_span(lanes->warp, form, &place, place.region.first, span);
    return true;
}

SPECIALISED bool find_one_span(const Op *op, Lanes *lanes, AccessForm form, Span *span)
{
    const Row *lows = source_row(lanes, op->src[0]);
    uint32_t stride = lows->u32[0] == lows->u32[1] ? 0 : form.bytes;
    return (form.mask == ALL_LANES && find_strided_span(op, lanes, form, stride, span)) ||
           find_uneven_span(op, lanes, form, span);
}

#endif
