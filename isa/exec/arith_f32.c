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
    const uint32_t least_normal = 0x00800000;
    U32x8 bits = flush_f32((U32x8)fused_rounded(a, b, c, rounding));
    U32x8 is_least = (U32x8)((bits & ~SIGN_BIT) == least_normal);
    if (G_UNLIKELY(to_predicate(is_least, 0))) {
        U32x8 doubled = (U32x8)fused_rounded(a + a, b, c + c, rounding) & ~SIGN_BIT;
        bits ^= is_least & (U32x8)(doubled < 2 * least_normal) & least_normal;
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

/* FADD, FMUL or FFMA with any rounding and flags. Code compiled for fast maths has .ftz on all of them. */
static __attribute__((noinline)) void general_arithmetic(const Op *op, Lanes *lanes)
{
    if (op->rounding != ROUND_NEAREST_EVEN)
        fused_rows(op, lanes, op->rounding, op->flags & FLAG_FTZ);
    else if (op->flags & FLAG_FTZ)
        fused_rows(op, lanes, ROUND_NEAREST_EVEN, true);
    else
        fused_rows(op, lanes, ROUND_NEAREST_EVEN, false);
}

static inline bool has_nan(const Row *row)
{
#ifdef EXEC_AVX2 /* one comparison finds a NaN in either of two vectors */
    const __m256 *parts = (const __m256 *)row->part;
    return _mm256_movemask_ps(
        _mm256_or_ps(_mm256_cmp_ps(parts[0], parts[1], _CMP_UNORD_Q), _mm256_cmp_ps(parts[2], parts[3], _CMP_UNORD_Q)));
#else
    U32x8 found = splat(0);
    FOR_PARTS (i)
        found |= is_nan_f32((F32x8)row->part[i]);
    return !is_zero(found);
#endif
}

SPECIALISED void nearest_arithmetic(const Op *op, Lanes *lanes, Opcode opcode, uint8_t modifiers)
{
    Operand sources[3] = { op->src[0], op->src[1], op->src[opcode == OP_FFMA ? 2 : 1] };
    Row d;
    FOR_PARTS (i) {
        F32x8 x[3];
        for (uint32_t k = 0; k < 3; k++) {
            sources[k].modifiers &= modifiers;
            x[k] = source_f32(lanes, sources[k], i, false);
        }
        d.part[i] = (U32x8)(opcode == OP_FFMA   ? fused_f32(x[0], x[1], x[2])
                            : opcode == OP_FADD ? x[0] + x[1]
                                                : x[0] * x[1]);
    }
    if (G_UNLIKELY(has_nan(&d)))
        FOR_PARTS (i)
            d.part[i] = result_f32((F32x8)d.part[i]);
    write_row(lanes, op->dst[0], &d);
}

SPECIALISED void arithmetic(const Op *op, Lanes *lanes, Opcode opcode)
{
    if (G_UNLIKELY(op->rounding | (op->flags & (FLAG_FTZ | FLAG_SATURATE))))
        general_arithmetic(op, lanes);
    else if (op->src[0].modifiers | op->src[1].modifiers | op->src[opcode == OP_FFMA ? 2 : 1].modifiers)
        nearest_arithmetic(op, lanes, opcode, OPERAND_NEG | OPERAND_ABS);
    else
        nearest_arithmetic(op, lanes, opcode, 0);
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

EXEC(fsetp)
{
    bool flush = op->flags & FLAG_FTZ;
    Row less, equal, greater;
    FOR_PARTS (i) {
        F32x8 a = source_f32(lanes, op->src[0], i, flush), b = source_f32(lanes, op->src[1], i, flush);
        less.part[i] = (U32x8)(a < b);
        equal.part[i] = (U32x8)(a == b);
        greater.part[i] = (U32x8)(a > b);
    }
    uint32_t holds = comparison_holds(
        op, (Outcomes){ row_to_predicate(&less), row_to_predicate(&equal), row_to_predicate(&greater) });
    write_predicate(lanes, op->dst[0], combine_predicates(op, holds, source_predicate(lanes, op->src[2])));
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
