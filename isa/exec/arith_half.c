/* Half-precision arithmetic and comparisons. */
#include "isa/exec/arith_half.h"

enum { F16_LEAST_NORMAL = 0x0400 };

static inline uint32_t half_count(const Op *op)
{
    return op->type == TYPE_F16X2 || op->type == TYPE_BF16X2 ? 2 : 1;
}

/* Zeroes the f16 values for which `size` is under `least`. Only f16 has .ftz. */
static inline U32x8 flush_under(U32x8 halves, U32x8 size, uint32_t least)
{
    return choose((U32x8)((S32x8)(size & HALF_NAN) < (int32_t)least), halves & HALF_SIGN, halves);
}

/* In the low bits. */
static inline U32x8 half_bits(const Lanes *lanes, Operand source, uint32_t part, uint32_t half)
{
    return source_row(lanes, source)->part[part] >> (16 * half_read(source.modifiers, half));
}

SPECIALISED F32x8 source_half(const Op *op, const Lanes *lanes, uint32_t source, uint32_t part, uint32_t half)
{
    U32x8 words = with_sign_modifiers(half_bits(lanes, op->src[source], part, half), op->src[source], HALF_SIGN);
    return widen_half(op->type, op->flags & FLAG_FTZ ? flush_under(words, words, F16_LEAST_NORMAL) : words);
}

/* An f32 holds a product of f16 values exactly, so that the two-sum needs nothing wider. */
SPECIALISED F32x8 fused_half(const Op *op, F32x8 a, F32x8 b, F32x8 c)
{
    if (is_bfloat(op->type))
        return round_to_odd(nearest_fused(a, b, c));
    F32x8 product = a * b, sum = product + c, share = sum - product;
    return round_to_odd(nearest_with_error(sum, (product - (sum - share)) + (c - share)));
}

/* An f32 has over twice the precision of a half, so rounding a sum or product twice is the same as rounding it once. */
SPECIALISED F32x8 operate(const Op *op, const Lanes *lanes, Opcode opcode, uint32_t part, uint32_t half)
{
    F32x8 a = source_half(op, lanes, 0, part, half), b = source_half(op, lanes, 1, part, half);
    switch (opcode) {
    case OP_HADD2:
        return a + b;
    case OP_HMUL2:
        return a * b;
    case OP_HFMA2:
        return fused_half(op, a, b, source_half(op, lanes, 2, part, half));
    default:
        return float_extrema(op, a, b);
    }
}

static inline U32x8 is_out_of_bounds(const Op *op, const Lanes *lanes, uint32_t source, uint32_t part, uint32_t half)
{
    return (U32x8)((half_bits(lanes, op->src[source], part, half) & HALF_NAN) == OUT_OF_BOUNDS_NAN);
}

SPECIALISED void on_each_half(const Op *op, Lanes *lanes, Opcode opcode)
{
    Row d = { 0 };
    for (uint32_t half = 0; half < half_count(op); half++) {
        FOR_PARTS (i) {
            F32x8 value = operate(op, lanes, opcode, i, half);
            if (op->flags & (FLAG_SATURATE | FLAG_RELU))
                value = op->flags & FLAG_RELU ? rectify(value) : saturate_f32(value);
            U32x8 result = narrow_half(op->type, value);
            if (op->flags & FLAG_FTZ) /* as in float_encode_flushed */
                result = flush_under(result, narrow_half(op->type, value + value), 2 * F16_LEAST_NORMAL);
            if (opcode == OP_HFMA2 && op->variant == FUSED_ZEROES_OUT_OF_BOUNDS)
                result &= ~(is_out_of_bounds(op, lanes, 0, i, half) | is_out_of_bounds(op, lanes, 1, i, half));
            d.part[i] |= result << (16 * half);
        }
    }
    write_row(lanes, op->dst[0], &d);
}

/* A copy of the op with constants in it makes the compiler build a version for plain f16x2. */
SPECIALISED void arithmetic(const Op *op, Lanes *lanes, Opcode opcode)
{
    if (op->type == TYPE_F16X2 && !(op->flags & ~FLAG_CONTRACTIBLE) && !op->variant)
        on_each_half(&(Op){ .dst = op->dst, .src = op->src, .type = TYPE_F16X2 }, lanes, opcode);
    else
        on_each_half(op, lanes, opcode);
}

EXEC(hadd2)
{
    arithmetic(op, lanes, OP_HADD2);
}

EXEC(hmul2)
{
    arithmetic(op, lanes, OP_HMUL2);
}

EXEC(hfma2)
{
    arithmetic(op, lanes, OP_HFMA2);
}

EXEC(hmnmx2)
{
    arithmetic(op, lanes, OP_HMNMX2);
}

EXEC(hsetp2)
{
    uint32_t other = source_predicate(lanes, op->src[2]);
    for (uint32_t half = 0; half < op->dst_count; half++) {
        Outcomes outcomes = { 0 };
        FOR_PARTS (i)
            compare_f32(&outcomes, source_half(op, lanes, 0, i, half), source_half(op, lanes, 1, i, half), i);
        write_predicate(lanes, op->dst[half], combine_predicates(op, comparison_holds(op, outcomes), other));
    }
}
