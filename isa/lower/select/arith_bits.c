/* Logic, shifts and bit fields: PTX ISA, "Logic and Shift Instructions" and "Integer Arithmetic Instructions". */
#include "isa/lower/select/arith.h"

/* A source's NOT is honoured on a predicate. */
static Value logic_predicate(Builder *b, uint32_t table, Value p, Value q)
{
    return compute_predicate(b, (Op){ .opcode = OP_PLOP3, .variant = table & LUT_TRUE }, VALUES(p, q, TRUE_VALUE));
}

SELECT(logic)
{
    bool is_binary = !instruction_is(b, "not");
    uint32_t table = instruction_is(b, "and")  ? LUT_A & LUT_B
                     : instruction_is(b, "or") ? LUT_A | LUT_B
                     : is_binary               ? LUT_A ^ LUT_B
                                               : LUT_A ^ LUT_TRUE;
    expect_operands(b, 2 + is_binary, 2 + is_binary);
    if (take_modifier(b, "pred")) {
        Value p = read_predicate(b, operand(b, 1));
        p = is_binary ? logic_predicate(b, table, p, read_predicate(b, operand(b, 2))) : inverted(p);
        write_condition(b, operand(b, 0), p);
        return;
    }
    DataType type = require_type(b, BIT_TYPES);
    Words zero = wide_immediate(0), x = read_source(b, 1, type);
    set_result(b, type, logic_words(b, type, table, x, is_binary ? read_source(b, 2, type) : zero, zero));
}

SELECT(cnot)
{
    DataType type = require_type(b, BIT_TYPES);
    expect_operands(b, 2, 2);
    Value is_zero = compare_values(b, type, COMPARE_EQ, extended_source(b, 1, type), wide_immediate(0));
    set_result(b, type, one_word(choose_word(b, is_zero, immediate(1), ZERO)));
}

SELECT(lop3)
{
    int combine = take_choice(b, "and|or", -1);
    require_modifier(b, "b32");
    expect_operands(b, combine < 0 ? 5 : 6, combine < 0 ? 5 : 6);
    Value x = word_source(b, 1), y = word_source(b, 2), z = word_source(b, 3);
    Value d = logic_word(b, (uint32_t)read_literal(b, operand(b, 4), 0, LUT_TRUE), x, y, z);
    if (combine < 0) {
        set_word_result(b, d);
        return;
    }
    require_sm(b, 70);
    Op test = { .type = TYPE_U32, .variant = comparison_variant(COMPARE_NE, combine) };
    Value p = compare_combined(b, test, one_word(d), one_word(ZERO), read_predicate(b, operand(b, 5)));
    write_word(b, pair_first(operand(b, 0)), TYPE_U32, d);
    write_condition(b, pair_second(operand(b, 0)), p);
}

SELECT(shift)
{
    bool left = instruction_is(b, "shl");
    DataType type = require_type(b, left ? BIT_TYPES : BIT_TYPES "|" INTEGER_TYPES);
    expect_operands(b, 3, 3);
    Words x = left ? read_source(b, 1, type) : extended_source(b, 1, type);
    set_result(b, type, (left ? shift_left_words : shift_right_words)(b, type, x, word_source(b, 2)));
}

static uint16_t require_wrap_or_clamp(Builder *b)
{
    return require_modifier(b, "clamp|wrap") ? FLAG_WRAP : 0;
}

SELECT(shf)
{
    Opcode opcode = require_modifier(b, "l|r") ? OP_SHF_R : OP_SHF_L;
    compute_from_words(b, (Op){ .opcode = opcode, .type = require_type(b, "b32"), .flags = require_wrap_or_clamp(b) },
                       3);
}

SELECT(prmt)
{
    require_modifier(b, "b32");
    int mode = PERMUTE_FORWARD + take_choice(b, "f4e|b4e|rc8|ecl|ecr|rc16", PERMUTE_INDEX - PERMUTE_FORWARD);
    compute_from_words(b, (Op){ .opcode = OP_PRMT, .variant = (uint16_t)mode }, 3);
}

SELECT(szext)
{
    Op op = { .opcode = OP_SGXT, .type = require_type(b, "u32|s32"), .flags = require_wrap_or_clamp(b) };
    compute_from_words(b, op, 2);
}

SELECT(bmsk)
{
    compute_from_words(b, (Op){ .opcode = OP_BMSK, .type = require_type(b, "b32"), .flags = require_wrap_or_clamp(b) },
                       2);
}

/* A field's position or length. The manual counts only its low byte, and so does ptxas, but not for a 64-bit type. */
static Value field_count(Builder *b, DataType type, uint32_t index)
{
    return is_wide(type) ? word_source(b, index) : extend_word(b, TYPE_U8, word_source(b, index));
}

/* 64 less the length, but not under 0. */
static Value spare_bits(Builder *b, Value length)
{
    if (is_immediate(length))
        return immediate(64 - MIN(length.id, 64));
    Op least = { .opcode = OP_IMNMX, .type = TYPE_U32, .variant = EXTREMUM_MIN };
    return sum_word(b, immediate(64), negated(compute(b, least, VALUES(length, immediate(64)))));
}

SELECT(bfe)
{
    DataType type = require_type(b, "u32|u64|s32|s64");
    expect_operands(b, 4, 4);
    Value position = field_count(b, type, 2), length = field_count(b, type, 3);
    Words field = shift_right_words(b, type, read_source(b, 1, type), position);
    if (is_wide(type)) {
        Value spare = spare_bits(b, length);
        set_result(b, type, shift_right_words(b, type, shift_left_words(b, type, field, spare), spare));
    } else {
        set_word_result(b, compute(b, (Op){ .opcode = OP_SGXT, .type = type }, VALUES(field.word[0], length)));
    }
}

static Words field_mask(Builder *b, DataType type, Value position, Value length)
{
    if (is_immediate(position) && is_immediate(length)) {
        uint64_t ones = length.id < 64 ? (UINT64_C(1) << length.id) - 1 : UINT64_MAX;
        return wide_immediate(position.id < 64 ? ones << position.id : 0);
    }
    if (!is_wide(type))
        return one_word(compute(b, (Op){ .opcode = OP_BMSK }, VALUES(position, length)));
    return shift_left_words(b, type, shift_right_words(b, type, wide_immediate(UINT64_MAX), spare_bits(b, length)),
                            position);
}

SELECT(bfi)
{
    DataType type = require_type(b, "b32|b64");
    expect_operands(b, 5, 5);
    Value position = field_count(b, type, 3), length = field_count(b, type, 4);
    Words field = shift_left_words(b, type, read_source(b, 1, type), position), base = read_source(b, 2, type);
    Words mask = field_mask(b, type, position, length);
    set_result(b, type, logic_words(b, type, (LUT_A & LUT_B) | (LUT_C & ~LUT_B), field, mask, base));
}

/* The one source of popc, clz, bfind or brev. */
static Words sole_source(Builder *b, DataType type)
{
    expect_operands(b, 2, 2);
    return read_source(b, 1, type);
}

SELECT(popc)
{
    DataType type = require_type(b, "b32|b64");
    Words x = sole_source(b, type);
    Value count = compute(b, (Op){ .opcode = OP_POPC }, VALUES(x.word[0]));
    if (is_wide(type))
        count = sum_word(b, count, compute(b, (Op){ .opcode = OP_POPC }, VALUES(x.word[1])));
    set_word_result(b, count);
}

SELECT(brev)
{
    DataType type = require_type(b, "b32|b64");
    Words x = sole_source(b, type), reversed = x;
    for (uint32_t i = 0; i < type_words(type); i++)
        reversed.word[i] = compute(b, (Op){ .opcode = OP_BREV }, VALUES(x.word[type_words(type) - 1 - i]));
    set_result(b, type, reversed);
}

/* All ones, for "none", survives the final or. */
static Value find_leading_one(Builder *b, DataType type, Words x, uint16_t flags)
{
    Op find = { .opcode = OP_FLO, .type = is_wide(type) ? TYPE_U32 : type, .flags = flags };
    if (!is_wide(type))
        return compute(b, find, VALUES(x.word[0]));
    if (type_is_signed(type)) {
        Value sign = sign_word(b, x.word[1]);
        x = logic_words(b, type, LUT_A ^ LUT_B, x, two_words(sign, sign), wide_immediate(0));
    }
    Value in_high = compare_word(b, TYPE_U32, COMPARE_NE, x.word[1], ZERO);
    Value place = compute(b, find, VALUES(choose_word(b, in_high, x.word[1], x.word[0])));
    Value offset = choose_word(b, flags & FLAG_SHIFT_AMOUNT ? inverted(in_high) : in_high, immediate(32), ZERO);
    return logic_word(b, LUT_A | LUT_B, place, offset, ZERO);
}

SELECT(clz)
{
    DataType type = require_type(b, "b32|b64");
    Value place = find_leading_one(b, type, sole_source(b, type), 0);
    set_word_result(b, sum_word(b, negated(place), immediate(type_bits(type) - 1)));
}

SELECT(bfind)
{
    DataType type = require_type(b, "u32|u64|s32|s64");
    set_word_result(b, find_leading_one(b, type, sole_source(b, type), take_flag(b, "shiftamt", FLAG_SHIFT_AMOUNT)));
}
