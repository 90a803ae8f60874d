/* Integer arithmetic: PTX ISA, "Integer Arithmetic Instructions" and "Extended-Precision Integer Arithmetic". */
#include "isa/lower/select/arith.h"

#define PAIR_TYPES "u16x2|s16x2"

static bool is_pair(DataType type)
{
    return type == TYPE_U16X2 || type == TYPE_S16X2;
}

static bool take_saturation(Builder *b, DataType type)
{
    return type == TYPE_S32 && take_modifier(b, "sat");
}

static Words add_saturating(Builder *b, Words x, Words y, bool subtracts)
{
    Words sum = (subtracts ? subtract_words : add_words)(b, TYPE_S32, x, y);
    /* It overflowed if the terms' signs agree and the sum's differs. */
    uint32_t agree = subtracts ? LUT_A ^ LUT_B : ~(LUT_A ^ LUT_B);
    Value overflowed = is_negative(b, TYPE_S32, logic_words(b, TYPE_S32, agree & (LUT_A ^ LUT_C), x, y, sum));
    Value limit = logic_word(b, LUT_A ^ LUT_B, sign_word(b, sum.word[0]), immediate(TOP_BIT), ZERO);
    return choose_words(b, TYPE_S32, overflowed, one_word(limit), sum);
}

/* The flag is the adder's own carry, so after a subtraction it is set if there was no borrow. */
static Words add_with_flag(Builder *b, DataType type, Words x, Words y, bool subtracts, bool reads_flag)
{
    bool writes_flag = take_modifier(b, "cc");
    if (!reads_flag && !writes_flag)
        return (subtracts ? subtract_words : add_words)(b, type, x, y);
    if (type_bits(type) < 32)
        refuse(b, "a carry needs a 32-bit or 64-bit type");
    Value carry_in = reads_flag ? carry_flag(b) : subtracts ? TRUE_VALUE : FALSE_VALUE;
    return add_carrying(b, type, x, y, subtracts, carry_in, writes_flag ? carry_flag(b) : NO_VALUE);
}

SELECT(add)
{
    bool reads_flag = instruction_is(b, "addc") || instruction_is(b, "subc");
    bool subtracts = instruction_is(b, "sub") || instruction_is(b, "subc");
    if (!reads_flag && has_modifier(b, FLOAT_TYPES)) {
        select_float_add(b);
        return;
    }
    DataType type = require_type(b, reads_flag || subtracts ? INTEGER_TYPES : INTEGER_TYPES "|" PAIR_TYPES);
    expect_operands(b, 3, 3);
    Words x = read_source(b, 1, type), y = read_source(b, 2, type);
    if (is_pair(type)) {
        require_sm(b, 90);
        set_word_result(b, compute(b, (Op){ .opcode = OP_IADD_PAIR }, VALUES(x.word[0], y.word[0])));
    } else if (!reads_flag && take_saturation(b, type)) {
        set_result(b, type, add_saturating(b, x, y, subtracts));
    } else {
        set_result(b, type, add_with_flag(b, type, x, y, subtracts, reads_flag));
    }
}

typedef enum { PRODUCT_LOW, PRODUCT_HIGH, PRODUCT_WIDE } ProductPart;

static DataType doubled(DataType type)
{
    if (type_bits(type) == 16)
        return word_type(type);
    return type_is_signed(type) ? TYPE_S64 : TYPE_U64;
}

static Words product_of_sources(Builder *b, DataType type, ProductPart part, Words addend)
{
    if (part == PRODUCT_LOW) {
        Words x = read_source(b, 1, type);
        return multiply_low(b, type, x, read_source(b, 2, type), addend);
    }
    Words x = extended_source(b, 1, type), y = extended_source(b, 2, type);
    if (type_bits(type) > 16) {
        return part == PRODUCT_HIGH ? multiply_high(b, type, x, y, addend)
                                    : multiply_wide(b, type, x.word[0], y.word[0], addend);
    }
    if (part == PRODUCT_WIDE)
        return multiply_low(b, type, x, y, addend);
    Words whole = multiply_low(b, type, x, y, wide_immediate(0));
    return add_words(b, type, shift_right_words(b, type, whole, immediate(16)), addend);
}

SELECT(mul)
{
    bool adds = !instruction_is(b, "mul"), reads_flag = instruction_is(b, "madc");
    if (!reads_flag && has_modifier(b, FLOAT_TYPES)) {
        (adds ? select_fma : select_float_mul)(b);
        return;
    }
    DataType type = require_type(b, INTEGER_TYPES);
    ProductPart part = require_modifier(b, is_wide(type) || reads_flag ? "lo|hi" : "lo|hi|wide");
    DataType result_type = part == PRODUCT_WIDE ? doubled(type) : type;
    expect_operands(b, 3 + adds, 3 + adds);
    Words zero = wide_immediate(0), addend = adds ? read_source(b, 3, result_type) : zero;
    if (adds && (reads_flag || has_modifier(b, "cc")))
        addend = add_with_flag(b, result_type, product_of_sources(b, type, part, zero), addend, false, reads_flag);
    else if (adds && part == PRODUCT_HIGH && take_saturation(b, type))
        addend = add_saturating(b, product_of_sources(b, type, part, zero), addend, false);
    else
        addend = product_of_sources(b, type, part, addend);
    set_result(b, result_type, addend);
}

SELECT(mul24)
{
    bool adds = instruction_is(b, "mad24");
    DataType type = require_type(b, "u32|s32");
    ProductPart part = require_modifier(b, "lo|hi");
    expect_operands(b, 3 + adds, 3 + adds);
    Op extend = { .opcode = OP_SGXT, .type = type };
    Value x = compute(b, extend, VALUES(word_source(b, 1), immediate(24)));
    Value y = compute(b, extend, VALUES(word_source(b, 2), immediate(24)));
    Words addend = one_word(adds ? word_source(b, 3) : ZERO);
    if (part == PRODUCT_LOW) {
        set_result(b, type, multiply_low(b, type, one_word(x), one_word(y), addend));
        return;
    }
    Words high = shift_right_words(b, TYPE_U64, multiply_wide(b, type, x, y, wide_immediate(0)), immediate(16));
    bool saturates = adds && take_saturation(b, type);
    set_result(b, type, saturates ? add_saturating(b, high, addend, false) : add_words(b, type, high, addend));
}

SELECT(abs)
{
    if (has_modifier(b, FLOAT_TYPES)) {
        select_float_abs(b);
        return;
    }
    DataType type = require_type(b, "s16|s32|s64");
    expect_operands(b, 2, 2);
    if (instruction_is(b, "abs"))
        set_result(b, type, magnitude_of(b, type, extended_source(b, 1, type)));
    else
        set_result(b, type, subtract_words(b, type, wide_immediate(0), read_source(b, 1, type)));
}

SELECT(min)
{
    if (has_modifier(b, FLOAT_TYPES)) {
        select_float_min(b);
        return;
    }
    bool is_max = instruction_is(b, "max");
    DataType type = require_type(b, INTEGER_TYPES "|" PAIR_TYPES);
    expect_operands(b, 3, 3);
    Words x = extended_source(b, 1, type), y = extended_source(b, 2, type);
    if (is_wide(type)) {
        set_result(b, type,
                   choose_words(b, type, compare_values(b, type, is_max ? COMPARE_GT : COMPARE_LT, x, y), x, y));
        return;
    }
    Op op = { .opcode = OP_IMNMX, .variant = is_max ? EXTREMUM_MAX : EXTREMUM_MIN };
    op.type = is_pair(type) ? type : word_type(type);
    if (type == TYPE_S32 || type == TYPE_S16X2)
        op.flags = take_flag(b, "relu", FLAG_RELU);
    if (op.flags || is_pair(type))
        require_sm(b, 90);
    set_result(b, type, compute_words(b, op, VALUES(x.word[0], y.word[0])));
}

SELECT(sad)
{
    DataType type = require_type(b, INTEGER_TYPES);
    expect_operands(b, 4, 4);
    Words x = extended_source(b, 1, type), y = extended_source(b, 2, type), z = read_source(b, 3, type);
    if (is_wide(type)) {
        Value is_less = compare_values(b, type, COMPARE_LT, x, y);
        set_result(b, type, add_words(b, type, negate_if(b, type, is_less, subtract_words(b, type, x, y)), z));
        return;
    }
    Op op = { .opcode = OP_IABSDIFF, .type = word_type(type) };
    set_result(b, type, compute_words(b, op, VALUES(x.word[0], y.word[0], z.word[0])));
}

SELECT(dot_product)
{
    bool a_signed = require_type(b, "u32|s32") == TYPE_S32, b_signed = require_type(b, "u32|s32") == TYPE_S32;
    Op op = { .opcode = OP_IDP, .type = a_signed ? TYPE_S8 : TYPE_U8, .from_type = b_signed ? TYPE_S8 : TYPE_U8 };
    if (instruction_is(b, "dp2a")) {
        op.type = a_signed ? TYPE_S16 : TYPE_U16;
        op.immediate = 2 * require_modifier(b, "lo|hi");
    }
    compute_from_words(b, op, 3);
}

/* z - x * y */
static Words less_product(Builder *b, DataType type, Words z, Words x, Words y)
{
    return multiply_low(b, type, subtract_words(b, type, wide_immediate(0), x), y, z);
}

/* An estimate of 2^bits / divisor that is never too large: the divisor is rounded up, and two is taken off the
 * reciprocal's last place as its exponent is raised. Each Newton step then doubles the good bits. */
static Words integer_reciprocal(Builder *b, DataType type, Words divisor)
{
    Op to_float = { .opcode = OP_I2F, .type = TYPE_F32, .from_type = type, .rounding = ROUND_UP };
    Op to_integer = { .opcode = OP_F2I, .type = type, .from_type = TYPE_F32, .rounding = ROUND_ZERO };
    Value inverse = special_function(b, MUFU_RCP, compute(b, to_float, (Values){ divisor.word, type_words(type) }));
    Words estimate = compute_words(b, to_integer, VALUES(sum_word(b, inverse, immediate((type_bits(type) << 23) - 2))));
    for (uint32_t step = 0; step < type_words(type); step++) {
        Words error = less_product(b, type, wide_immediate(0), estimate, divisor);
        estimate = multiply_high(b, type, estimate, error, estimate);
    }
    return estimate;
}

/* The first quotient is at most two too small. What goes unused here is removed as dead code. */
static Words divide_unsigned(Builder *b, DataType type, Words dividend, Words divisor, bool wants_remainder)
{
    Words zero = wide_immediate(0);
    Words quotient = multiply_high(b, type, integer_reciprocal(b, type, divisor), dividend, zero);
    Words remainder = less_product(b, type, dividend, quotient, divisor);
    for (uint32_t step = 0; step < 2; step++) {
        Value is_short = compare_values(b, type, COMPARE_GE, remainder, divisor);
        quotient = add_carrying(b, type, quotient, zero, false, is_short, NO_VALUE);
        remainder = choose_words(b, type, is_short, subtract_words(b, type, remainder, divisor), remainder);
    }
    return wants_remainder ? remainder : quotient;
}

/* ptxas divides 16-bit and 64-bit values in a subroutine. This stands for the call, or for the return. */
static void emit_jump_if_called(Builder *b, DataType type, NopKind kind)
{
    if (type_bits(type) != 32)
        emit(b, (Op){ .opcode = OP_NOP, .variant = (uint16_t)kind }, NO_VALUES, NO_VALUES);
}

/* ptxas divides by a constant in the same way. Dividing by zero gives all ones. */
static void divide_integers(Builder *b, bool wants_remainder)
{
    DataType type = require_type(b, INTEGER_TYPES), plain = unsigned_type(type);
    expect_operands(b, 3, 3);
    Words x = extended_source(b, 1, type), y = extended_source(b, 2, type), zero = wide_immediate(0), result;
    emit_jump_if_called(b, type, NOP_CALLS);
    if (type_is_signed(type)) {
        Value sign = top_word(type, x);
        if (!wants_remainder)
            sign = logic_word(b, LUT_A ^ LUT_B, sign, top_word(type, y), ZERO);
        Words dividend = magnitude_of(b, type, x);
        result = divide_unsigned(b, plain, dividend, magnitude_of(b, type, y), wants_remainder);
        result = negate_if(b, type, is_negative(b, TYPE_S32, one_word(sign)), result);
    } else {
        result = divide_unsigned(b, plain, x, y, wants_remainder);
    }
    if (!is_immediate(y.word[0]) || y.word[0].id == 0)
        result =
            choose_words(b, type, compare_values(b, plain, COMPARE_NE, y, zero), result, wide_immediate(UINT64_MAX));
    emit_jump_if_called(b, type, NOP_RETURNS);
    set_result(b, type, result);
}

SELECT(div)
{
    if (has_modifier(b, FLOAT_TYPES))
        select_float_div(b);
    else
        divide_integers(b, false);
}

SELECT(rem)
{
    divide_integers(b, true);
}
