/* Single-precision arithmetic and comparisons. */
#include "isa/exec/arith_rounding.h"

static inline F32x8 fused_rounded(F32x8 a, F32x8 b, F32x8 c, Rounding rounding)
{
    if (rounding == ROUND_NEAREST_EVEN)
        return fused_f32(a, b, c);
    /* Rounding down is the mirror of rounding up, in that an exact cancellation gives -0. */
    U32x8 mirror = splat(rounding == ROUND_DOWN ? SIGN_BIT : 0);
    Nearest nearest = nearest_fused((F32x8)((U32x8)a ^ mirror), b, (F32x8)((U32x8)c ^ mirror));
    return (F32x8)((U32x8)round_directed(nearest, rounding == ROUND_ZERO ? ROUND_ZERO : ROUND_UP) ^ mirror);
}

/* As float_encode_flushed: what came out as the least normal number is worked out again at twice the size. */
SPECIALISED F32x8 fused_flushed(F32x8 a, F32x8 b, F32x8 c, Rounding rounding)
{
    U32x8 bits = flush_f32((U32x8)fused_rounded(a, b, c, rounding));
    U32x8 is_least = (U32x8)((bits & ~SIGN_BIT) == F32_LEAST_NORMAL);
    if (G_UNLIKELY(to_predicate(is_least, 0))) {
        U32x8 doubled = (U32x8)fused_rounded(a + a, b, c + c, rounding) & ~SIGN_BIT;
        bits ^= is_least & (U32x8)(doubled < 2 * F32_LEAST_NORMAL) & F32_LEAST_NORMAL;
    }
    return (F32x8)bits;
}

/* An add or a multiply is also a * b + c. Adding -0 changes nothing, not even a zero's sign, unless rounding down. */
SPECIALISED void fused_rows(const Op *op, Lanes *lanes, Rounding rounding, bool flush)
{
    Row d;
    FOR_PARTS (i) {
        F32x8 a = source_f32(lanes, op->src[0], i, flush), b = source_f32(lanes, op->src[1], i, flush), c = b;
        if (op->opcode == OP_FADD)
            b = (F32x8)splat(F32_ONE);
        else if (op->opcode == OP_FMUL)
            c = (F32x8)splat(rounding == ROUND_DOWN ? 0 : SIGN_BIT);
        else
            c = source_f32(lanes, op->src[2], i, flush);
        F32x8 value = flush ? fused_flushed(a, b, c, rounding) : fused_rounded(a, b, c, rounding);
        d.part[i] = op->flags & FLAG_SATURATE ? (U32x8)saturate_f32(value) : result_f32(value);
    }
    write_row(lanes, op->dst[0], &d);
}

/* FADD, FMUL or FFMA with any rounding and flags. */
static __attribute__((noinline)) void general_arithmetic(const Op *op, Lanes *lanes)
{
    if (op->rounding != ROUND_NEAREST_EVEN)
        fused_rows(op, lanes, op->rounding, op->flags & FLAG_FTZ);
    else if (op->flags & FLAG_FTZ)
        fused_rows(op, lanes, ROUND_NEAREST_EVEN, true);
    else
        fused_rows(op, lanes, ROUND_NEAREST_EVEN, false);
}

/* In the host's rounding mode. `least` gets the least size that is not zero, less one, of all sources and results. */
SPECIALISED void compute(const Op *op, const Lanes *lanes, Opcode opcode, uint8_t modifiers, Row *d, U32x8 *least)
{
    Operand sources[3] = { op->src[0], op->src[1], op->src[opcode == OP_FFMA ? 2 : 1] };
    *least = splat(UINT32_MAX);
    FOR_PARTS (i) {
        F32x8 x[3];
        for (uint32_t k = 0; k < 3; k++) {
            sources[k].modifiers &= modifiers;
            x[k] = source_f32(lanes, sources[k], i, false);
            *least = lesser_of(*least, ((U32x8)x[k] & ~SIGN_BIT) - 1);
        }
        d->part[i] = (U32x8)(opcode == OP_FFMA   ? fused_f32(x[0], x[1], x[2])
                             : opcode == OP_FADD ? x[0] + x[1]
                                                 : x[0] * x[1]);
        *least = lesser_of(*least, (d->part[i] & ~SIGN_BIT) - 1);
    }
}

SPECIALISED void write_result(const Op *op, Lanes *lanes, Row *d)
{
    if (G_UNLIKELY(row_has_nan(d)))
        FOR_PARTS (i)
            d->part[i] = result_f32((F32x8)d->part[i]);
    write_row(lanes, op->dst[0], d);
}

/* Code compiled for fast maths has .ftz on every op, and exponentials and sines round their arguments down. The host
 * can do those as they are, unless there is something to flush. */
SPECIALISED void flagged_arithmetic(const Op *op, Lanes *lanes, Opcode opcode)
{
    Row d;
    U32x8 least;
    uint32_t host_mode = 0;
    if (op->rounding != ROUND_NEAREST_EVEN && !host_rounding_begin(op->rounding, &host_mode)) {
        general_arithmetic(op, lanes);
        return;
    }
    compute(op, lanes, opcode, OPERAND_NEG | OPERAND_ABS, &d, &least);
    if (op->rounding != ROUND_NEAREST_EVEN)
        host_rounding_end(host_mode, &d);
    if ((op->flags & FLAG_FTZ) && !is_zero((U32x8)(least < F32_LEAST_NORMAL))) {
        general_arithmetic(op, lanes);
        return;
    }
    if (op->flags & FLAG_SATURATE)
        FOR_PARTS (i)
            d.part[i] = (U32x8)saturate_f32((F32x8)d.part[i]);
    write_result(op, lanes, &d);
}

SPECIALISED void arithmetic(const Op *op, Lanes *lanes, Opcode opcode)
{
    if (G_UNLIKELY(op->rounding | (op->flags & (FLAG_FTZ | FLAG_SATURATE)))) {
        flagged_arithmetic(op, lanes, opcode);
        return;
    }
    Row d;
    U32x8 least;
    if (op->src[0].modifiers | op->src[1].modifiers | op->src[opcode == OP_FFMA ? 2 : 1].modifiers)
        compute(op, lanes, opcode, OPERAND_NEG | OPERAND_ABS, &d, &least);
    else
        compute(op, lanes, opcode, 0, &d, &least);
    write_result(op, lanes, &d);
}

EXEC(fadd)
{
    arithmetic(op, lanes, OP_FADD);
}

EXEC(fmul)
{
    arithmetic(op, lanes, OP_FMUL);
}

EXEC(ffma)
{
    arithmetic(op, lanes, OP_FFMA);
}

EXEC(fmnmx)
{
    bool flush = op->flags & FLAG_FTZ;
    Row d;
    FOR_PARTS (i) {
        F32x8 a = source_f32(lanes, op->src[0], i, flush), b = source_f32(lanes, op->src[1], i, flush);
        d.part[i] = result_f32(float_extrema(op, a, b));
    }
    write_row(lanes, op->dst[0], &d);
}

/* `outcomes` are the COMPARE_ bits of the ordered outcomes for which it holds. */
SPECIALISED uint32_t lanes_that_compare(const Op *op, const Lanes *lanes, uint32_t outcomes, bool flush)
{
    Row truths;
    FOR_PARTS (i) {
        F32x8 a = source_f32(lanes, op->src[0], i, flush), b = source_f32(lanes, op->src[1], i, flush);
        truths.part[i] = ((U32x8)(a < b) & truth_of(outcomes & COMPARE_LT)) |
                         ((U32x8)(a == b) & truth_of(outcomes & COMPARE_EQ)) |
                         ((U32x8)(a > b) & truth_of(outcomes & COMPARE_GT));
    }
    return row_to_predicate(&truths);
}

/* A comparison that holds for a NaN is the negation of one that does not. */
EXEC(fsetp)
{
    bool flush = op->flags & FLAG_FTZ;
    uint32_t negation = lanes_if(op->variant & COMPARE_UNORDERED);
    uint32_t outcomes = (op->variant ^ negation) & (COMPARE_LT | COMPARE_EQ | COMPARE_GT);
    uint32_t holds = !flush && outcomes == COMPARE_LT   ? lanes_that_compare(op, lanes, COMPARE_LT, false)
                     : !flush && outcomes == COMPARE_GT ? lanes_that_compare(op, lanes, COMPARE_GT, false)
                                                        : lanes_that_compare(op, lanes, outcomes, flush);
    write_predicate(lanes, op->dst[0], combine_predicates(op, holds ^ negation, source_predicate(lanes, op->src[2])));
}

static inline U32x8 is_outside(S32x8 x, int32_t least, int32_t most)
{
    return (U32x8)((x < least) | (x > most));
}

/* The quick division needs its reciprocal, quotient and remainder all to be normal numbers. The hardware's limits are
 * not published; these are the widest that are safe. */
EXEC(fchk)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    uint32_t slow = 0;
    FOR_PARTS (i) {
        S32x8 above = (S32x8)(a->part[i] << 1 >> 24) - 127, below = (S32x8)(b->part[i] << 1 >> 24) - 127;
        slow |= to_predicate(
            is_outside(above, -102, 127) | is_outside(below, -126, 124) | is_outside(above - below, -124, 126), i);
    }
    write_predicate(lanes, op->dst[0], slow);
}
