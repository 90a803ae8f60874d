/* Ops across the lanes of a warp. Every lane reads before any writes. */
#include "isa/exec/address.h"
#include "isa/exec/arith_vector.h"
#include "isa/exec/atomic.h"
#include "isa/exec/state.h"

static void write_optional_predicate(const Op *op, Lanes *lanes, uint32_t value)
{
    if (op->dst_count > 1)
        write_predicate(lanes, op->dst[1], value);
}

/* The lanes that take part with each lane: the executing ones among its member mask. */
static void read_members(const Op *op, const Lanes *lanes, Row *members)
{
    const Row *named = source_row(lanes, op->src[op->src_count - 1]);
    FOR_LANES (lane)
        members->u32[lane] = named->u32[lane] & lanes->mask;
}

/* For each lane, the word of the row that its index, below 32, names. */
static inline U32x8 pick_lanes(const Row *row, U32x8 indices)
{
    U32x8 picked[ROW_PARTS], is_odd_part = sign_of(indices << 28);
    FOR_PARTS (i)
        picked[i] = pick_words(row->part[i], indices % PART_LANES);
    return choose(sign_of(indices << 27), choose(is_odd_part, picked[3], picked[2]),
                  choose(is_odd_part, picked[1], picked[0]));
}

/* PTX ISA, shfl.sync. It leaves undefined what a lane gets from one that takes no part. An H200 gives 0, and programs
 * rely on that to sum over part of a warp. */
SPECIALISED void shuffle(const Op *op, Lanes *lanes, uint32_t mode)
{
    const Row *values = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    const Row *c = source_row(lanes, op->src[2]);
    Row result;
    uint32_t out_of_range = 0;
    FOR_PARTS (i) {
        S32x8 lane = (S32x8){ 0, 1, 2, 3, 4, 5, 6, 7 } + (int32_t)(i * PART_LANES);
        S32x8 offset = (S32x8)b->part[i] & 31, segment = ((S32x8)c->part[i] >> 8) & 31;
        S32x8 bound = (lane & segment) | ((S32x8)c->part[i] & 31 & ~segment);
        S32x8 source = mode == SHUFFLE_UP          ? lane - offset
                       : mode == SHUFFLE_DOWN      ? lane + offset
                       : mode == SHUFFLE_BUTTERFLY ? lane ^ offset
                                                   : (lane & segment) | (offset & ~segment);
        U32x8 is_outside = (U32x8)(mode == SHUFFLE_UP ? source < bound : source > bound);
        U32x8 from = choose(is_outside, (U32x8)lane, (U32x8)source);
        result.part[i] = pick_lanes(values, from) & -(shift_right(splat(lanes->mask), from) & 1);
        out_of_range |= to_predicate(is_outside, i);
    }
    write_row(lanes, op->dst[0], &result);
    write_optional_predicate(op, lanes, ~out_of_range);
}

EXEC(shuffle)
{
    if (op->variant == SHUFFLE_UP)
        shuffle(op, lanes, SHUFFLE_UP);
    else if (op->variant == SHUFFLE_DOWN)
        shuffle(op, lanes, SHUFFLE_DOWN);
    else if (op->variant == SHUFFLE_BUTTERFLY)
        shuffle(op, lanes, SHUFFLE_BUTTERFLY);
    else
        shuffle(op, lanes, SHUFFLE_INDEX);
}

EXEC(vote)
{
    uint32_t votes = source_predicate(lanes, op->src[0]), all = 0, any = 0;
    Row members, ballots;
    read_members(op, lanes, &members);
    FOR_LANES (lane) {
        ballots.u32[lane] = votes & members.u32[lane];
        all |= (uint32_t)(ballots.u32[lane] == members.u32[lane]) << lane;
        any |= (uint32_t)(ballots.u32[lane] != 0) << lane;
    }
    if (op->variant == VOTE_BALLOT)
        write_row(lanes, op->dst[0], &ballots);
    else
        write_predicate(lanes, op->dst[0], op->variant == VOTE_ALL ? all : op->variant == VOTE_ANY ? any : all | ~any);
}

EXEC(match)
{
    Row members, result, leaders;
    read_members(op, lanes, &members);
    uint32_t all_same = 0;
    FOR_LANES (lane) {
        uint32_t same = members.u32[lane];
        for (uint32_t word = 0; word + 1 < op->src_count; word++) {
            const Row *values = source_row(lanes, op->src[word]);
            FOR_LANES (other)
                same &= ~((uint32_t)(values->u32[other] != values->u32[lane]) << other);
        }
        bool uniform = same == members.u32[lane];
        all_same |= (uint32_t)uniform << lane;
        result.u32[lane] = op->variant == VOTE_ANY || uniform ? same : 0;
        leaders.u32[lane] = op->variant == VOTE_ANY && same ? first_lane(same) : 0;
    }
    note_turns(lanes, &leaders);
    write_row(lanes, op->dst[0], &result);
    write_optional_predicate(op, lanes, all_same);
}

EXEC(reduce)
{
    const Row *values = source_row(lanes, op->src[0]);
    Row members, result = { 0 };
    read_members(op, lanes, &members);
    for (uint32_t rest = lanes->mask; rest;) {
        uint32_t leader = first_lane(rest), group = members.u32[leader] | 1U << leader;
        uint64_t total = values->u32[leader];
        FOR_ACTIVE_LANES (lane, group & ~(1U << leader))
            total = atomic_integer((AtomicKind)op->variant, (DataType)op->type, total, values->u32[lane]);
        FOR_ACTIVE_LANES (lane, group)
            result.u32[lane] = (uint32_t)total;
        rest &= ~group;
    }
    write_row(lanes, op->dst[0], &result);
}

EXEC(elect)
{
    Row leaders;
    read_members(op, lanes, &leaders);
    uint32_t elected = 0;
    FOR_LANES (lane) {
        leaders.u32[lane] = leaders.u32[lane] ? first_lane(leaders.u32[lane]) : lane;
        elected |= (uint32_t)(leaders.u32[lane] == lane) << lane;
    }
    write_row(lanes, op->dst[0], &leaders);
    write_optional_predicate(op, lanes, elected);
}

EXEC(active_mask)
{
    Row mask;
    row_fill(&mask, lanes->mask);
    write_row(lanes, op->dst[0], &mask);
}
