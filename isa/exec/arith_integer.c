/* Moves, and integer arithmetic and comparisons. */
#include "isa/exec/arith_vector.h"

EXEC(mov)
{
    write_row(lanes, op->dst[0], source_row(lanes, op->src[0]));
}

EXEC(mov_pair)
{
    for (uint32_t i = 0; i < 2; i++)
        write_row(lanes, op->dst[i], source_row(lanes, op->src[i]));
}

EXEC(sel)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    uint32_t p = source_predicate(lanes, op->src[2]);
    Row d;
    FOR_PARTS (i)
        d.part[i] = choose(from_predicate(p, i), a->part[i], b->part[i]);
    write_row(lanes, op->dst[0], &d);
}

/* A source with its NEG. */
static inline U32x8 term(const Lanes *lanes, Operand operand, uint32_t part)
{
    U32x8 negated = truth_of(operand.modifiers & OPERAND_NEG);
    return (source_row(lanes, operand)->part[part] ^ negated) - negated;
}

/* a + b + *carry, where a carry is a truth. Leaves the carry out in the sign bits of *carry. */
static inline U32x8 add_carrying(U32x8 a, U32x8 b, U32x8 *carry)
{
    U32x8 sum = a + b - *carry;
    *carry = (a & b) | ((a | b) & ~sum);
    return sum;
}

/* Apart, so that the plain sum needs no stack frame. */
static __attribute__((noinline)) void add_terms(const Op *op, Lanes *lanes)
{
    Row d;
    FOR_PARTS (i)
        d.part[i] = term(lanes, op->src[0], i) + term(lanes, op->src[1], i) + term(lanes, op->src[2], i);
    write_row(lanes, op->dst[0], &d);
}

EXEC(iadd3)
{
    const Operand *src = op->src;
    if (src[0].modifiers | src[1].modifiers | src[2].modifiers) {
        add_terms(op, lanes);
        return;
    }
    const Row *a = source_row(lanes, src[0]), *b = source_row(lanes, src[1]), *c = source_row(lanes, src[2]);
    Row d;
    FOR_PARTS (i)
        d.part[i] = a->part[i] + b->part[i] + c->part[i];
    write_row(lanes, op->dst[0], &d);
}

EXEC(iadd_x)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    U32x8 not_a = truth_of(op->src[0].modifiers & OPERAND_NOT), not_b = truth_of(op->src[1].modifiers & OPERAND_NOT);
    uint32_t carry_in = source_predicate(lanes, op->src[2]), carry_out = 0;
    Row d;
    FOR_PARTS (i) {
        U32x8 carry = from_predicate(carry_in, i);
        d.part[i] = add_carrying(a->part[i] ^ not_a, b->part[i] ^ not_b, &carry);
        carry_out |= to_predicate(carry, i);
    }
    write_row(lanes, op->dst[0], &d);
    write_predicate(lanes, op->dst[1], carry_out);
}

EXEC(iadd3_x)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    const Row *c = source_row(lanes, op->src[2]);
    uint32_t first_in = source_predicate(lanes, op->src[3]), second_in = source_predicate(lanes, op->src[4]);
    uint32_t first_out = 0, second_out = 0;
    Row d;
    FOR_PARTS (i) {
        U32x8 first = from_predicate(first_in, i), second = from_predicate(second_in, i);
        d.part[i] = add_carrying(add_carrying(a->part[i], b->part[i], &first), c->part[i], &second);
        first_out |= to_predicate(first, i);
        second_out |= to_predicate(second, i);
    }
    write_row(lanes, op->dst[0], &d);
    write_predicate(lanes, op->dst[1], first_out);
    write_predicate(lanes, op->dst[2], second_out);
}

EXEC(imad)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    Row d;
    FOR_PARTS (i)
        d.part[i] = a->part[i] * b->part[i] + term(lanes, op->src[2], i);
    write_row(lanes, op->dst[0], &d);
}

EXEC(imad_hi)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    const Row *c = source_row(lanes, op->src[2]);
    Row d;
    FOR_PARTS (i)
        d.part[i] = multiply_wide(a->part[i], b->part[i], op->type == TYPE_S32).high + c->part[i];
    write_row(lanes, op->dst[0], &d);
}

SPECIALISED void multiply_add_wide(const Op *op, Lanes *lanes, bool is_signed)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    const Row *c_low = source_row(lanes, op->src[2]), *c_high = source_row(lanes, op->src[3]);
    Row low, high;
    FOR_PARTS (i) {
        Wide product = multiply_wide(a->part[i], b->part[i], is_signed);
        low.part[i] = product.low + c_low->part[i];
        high.part[i] = product.high + c_high->part[i] - (U32x8)(low.part[i] < product.low);
    }
    write_row(lanes, op->dst[0], &low);
    write_row(lanes, op->dst[1], &high);
}

EXEC(imad_wide)
{
    if (op->type == TYPE_S32)
        multiply_add_wide(op, lanes, true);
    else
        multiply_add_wide(op, lanes, false);
}

EXEC(imad_wide_x)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    const Row *c_low = source_row(lanes, op->src[2]), *c_high = source_row(lanes, op->src[3]);
    uint32_t carry_in = source_predicate(lanes, op->src[4]), carry_out = 0;
    Row low, high;
    FOR_PARTS (i) {
        Wide product = multiply_wide(a->part[i], b->part[i], false);
        U32x8 carry = from_predicate(carry_in, i);
        low.part[i] = add_carrying(product.low, c_low->part[i], &carry);
        carry = sign_of(carry);
        high.part[i] = add_carrying(product.high, c_high->part[i], &carry);
        carry_out |= to_predicate(carry, i);
    }
    write_row(lanes, op->dst[0], &low);
    write_row(lanes, op->dst[1], &high);
    write_predicate(lanes, op->dst[2], carry_out);
}

EXEC(lea)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    U32x8 amount = splat((uint32_t)op->immediate);
    uint32_t carry_out = 0;
    Row d;
    FOR_PARTS (i) {
        U32x8 carry = splat(0);
        d.part[i] = add_carrying(shift_left(a->part[i], amount), b->part[i], &carry);
        carry_out |= to_predicate(carry, i);
    }
    write_row(lanes, op->dst[0], &d);
    if (op->dst_count > 1)
        write_predicate(lanes, op->dst[1], carry_out);
}

EXEC(lea_hi)
{
    bool extends = op->flags & FLAG_SIGN_EXTEND;
    const Row *low = source_row(lanes, op->src[0]), *high = source_row(lanes, op->src[extends ? 0 : 1]);
    const Row *b = source_row(lanes, op->src[2]);
    U32x8 amount = splat((uint32_t)op->immediate), extension = splat(extends ? 31 : 0);
    uint32_t carry = source_predicate(lanes, op->src[3]);
    Row d;
    FOR_PARTS (i) {
        U32x8 shifted =
            shift_left(shift_right_signed(high->part[i], extension), amount) | shift_right(low->part[i], 32 - amount);
        d.part[i] = shifted + b->part[i] - from_predicate(carry, i);
    }
    write_row(lanes, op->dst[0], &d);
}

EXEC(iabs)
{
    const Row *a = source_row(lanes, op->src[0]);
    Row d;
    FOR_PARTS (i)
        d.part[i] = (a->part[i] ^ sign_of(a->part[i])) - sign_of(a->part[i]);
    write_row(lanes, op->dst[0], &d);
}

/* Flipping the top bit of unsigned values makes a signed comparison order them. */
static inline U32x8 is_less(const Op *op, U32x8 a, U32x8 b)
{
    bool is_signed = op->type == TYPE_S32 || op->type == TYPE_S16X2;
    U32x8 bias = splat(is_signed ? 0 : SIGN_BIT);
    return (U32x8)((S32x8)(a ^ bias) < (S32x8)(b ^ bias));
}

static inline U32x8 extremum(const Op *op, U32x8 a, U32x8 b)
{
    U32x8 chosen = choose(is_less(op, a, b) ^ truth_of(op->variant == EXTREMUM_MAX), a, b);
    return op->flags & FLAG_RELU ? chosen & ~sign_of(chosen) : chosen;
}

static inline U32x8 add_halves(U32x8 a, U32x8 b)
{
    return ((a + b) & 0xffff) | ((a & ~0xffffU) + (b & ~0xffffU));
}

EXEC(imnmx)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    bool is_pair = op->type == TYPE_U16X2 || op->type == TYPE_S16X2;
    Row d;
    FOR_PARTS (i) {
        U32x8 c = op->src_count > 2 ? term(lanes, op->src[2], i) : splat(0);
        if (is_pair) {
            U32x8 sum = add_halves(a->part[i], c);
            d.part[i] =
                extremum(op, sum << 16, b->part[i] << 16) >> 16 | extremum(op, sum & ~0xffffU, b->part[i] & ~0xffffU);
        } else {
            d.part[i] = extremum(op, a->part[i] + c, b->part[i]);
        }
    }
    write_row(lanes, op->dst[0], &d);
}

EXEC(imnmx3)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    const Row *c = source_row(lanes, op->src[2]);
    Row d;
    FOR_PARTS (i)
        d.part[i] = extremum(op, extremum(op, a->part[i], b->part[i]), c->part[i]);
    write_row(lanes, op->dst[0], &d);
}

static inline uint32_t lanes_less(const Op *op, const Row *a, const Row *b)
{
    Row truths;
    FOR_PARTS (i)
        truths.part[i] = is_less(op, a->part[i], b->part[i]);
    return row_to_predicate(&truths);
}

static inline uint32_t lanes_equal(const Row *a, const Row *b)
{
    Row truths;
    FOR_PARTS (i)
        truths.part[i] = (U32x8)(a->part[i] == b->part[i]);
    return row_to_predicate(&truths);
}

/* Each comparison of integers is `==` or `<`, perhaps turned round, and perhaps negated. */
static inline uint32_t lanes_that_compare(const Op *op, const Row *a, const Row *b)
{
    bool if_less = op->variant & COMPARE_LT, if_equal = op->variant & COMPARE_EQ, if_greater = op->variant & COMPARE_GT;
    if (if_less == if_greater)
        return (lanes_equal(a, b) & lanes_if(if_equal != if_less)) ^ lanes_if(if_less);
    bool turns = if_greater != if_equal;
    return lanes_less(op, turns ? b : a, turns ? a : b) ^ lanes_if(if_equal);
}

EXEC(isetp)
{
    uint32_t holds = lanes_that_compare(op, source_row(lanes, op->src[0]), source_row(lanes, op->src[1]));
    write_predicate(lanes, op->dst[0], combine_predicates(op, holds, source_predicate(lanes, op->src[2])));
}

EXEC(isetp_ex)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    uint32_t equal = lanes_equal(a, b);
    uint32_t holds = (lanes_that_compare(op, a, b) & ~equal) | (source_predicate(lanes, op->src[3]) & equal);
    write_predicate(lanes, op->dst[0], combine_predicates(op, holds, source_predicate(lanes, op->src[2])));
}

EXEC(iadd_pair)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    Row d;
    FOR_PARTS (i)
        d.part[i] = add_halves(a->part[i], b->part[i]);
    write_row(lanes, op->dst[0], &d);
}

EXEC(iabsdiff)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    const Row *c = source_row(lanes, op->src[2]);
    Row d;
    FOR_PARTS (i) {
        U32x8 difference = a->part[i] - b->part[i];
        d.part[i] = choose(is_less(op, a->part[i], b->part[i]), -difference, difference) + c->part[i];
    }
    write_row(lanes, op->dst[0], &d);
}

EXEC(idp)
{
    const Row *a = source_row(lanes, op->src[0]), *b = source_row(lanes, op->src[1]);
    uint32_t a_bits = op->type == TYPE_U16 || op->type == TYPE_S16 ? 16 : 8;
    bool a_signed = op->type == TYPE_S8 || op->type == TYPE_S16, b_signed = op->from_type == TYPE_S8;
    Row d = *source_row(lanes, op->src[2]);
    for (uint32_t k = 0; k < 32 / a_bits; k++) {
        FOR_PARTS (i) {
            d.part[i] += element_of(a->part[i], k, a_bits, a_signed) *
                         element_of(b->part[i], (uint32_t)op->immediate + k, 8, b_signed);
        }
    }
    write_row(lanes, op->dst[0], &d);
}
