/* Floating-point add, multiply, sign and extremum: PTX ISA, "Floating-Point Instructions" and "Half Precision
 * Floating-Point Instructions". */
#include "isa/lower/select/arith.h"

static bool is_bfloat(DataType type)
{
    return type == TYPE_BF16 || type == TYPE_BF16X2;
}

bool is_half(DataType type)
{
    return type == TYPE_F16 || type == TYPE_F16X2 || is_bfloat(type);
}

DataType require_float_type(Builder *b, const char *list)
{
    DataType type = require_type(b, list);
    if (is_bfloat(type))
        require_sm(b, 80);
    return type;
}

Words negated_float(DataType type, Words x)
{
    x.word[is_wide(type)] = negated(top_word(type, x));
    return x;
}

typedef struct {
    Opcode half, single, wide;
} ByPrecision;

static Words float_op(Builder *b, Op op, ByPrecision opcodes, const Words *sources, uint32_t count)
{
    Value words[6];
    uint32_t each = type_words(op.type);
    for (uint32_t i = 0; i < count * each; i++)
        words[i] = sources[i / each].word[i % each];
    op.opcode = is_half(op.type) ? opcodes.half : is_wide(op.type) ? opcodes.wide : opcodes.single;
    return compute_words(b, op, (Values){ words, count * each });
}

static Words float_add(Builder *b, Op op, Words x, Words y)
{
    return float_op(b, op, (ByPrecision){ OP_HADD2, OP_FADD, OP_DADD }, (Words[]){ x, y }, 2);
}

Words float_multiply(Builder *b, Op op, Words x, Words y)
{
    return float_op(b, op, (ByPrecision){ OP_HMUL2, OP_FMUL, OP_DMUL }, (Words[]){ x, y }, 2);
}

Words float_fused(Builder *b, Op op, Words x, Words y, Words z)
{
    return float_op(b, op, (ByPrecision){ OP_HFMA2, OP_FFMA, OP_DFMA }, (Words[]){ x, y, z }, 3);
}

/* Adding -0 keeps a zero's sign. */
Words float_pass(Builder *b, Op op, Words x)
{
    Words minus_zero = wide_immediate(0);
    minus_zero.word[is_wide(op.type)] = immediate(is_half(op.type) ? TOP_BIT | TOP_BIT >> 16 : TOP_BIT);
    return float_add(b, op, x, minus_zero);
}

/* The type, and .ftz where it has that. */
static Op take_float_form(Builder *b)
{
    Op op = { .type = require_float_type(b, FLOAT_TYPES) };
    if (op.type != TYPE_F64 && !is_bfloat(op.type))
        op.flags = take_flag(b, "ftz", FLAG_FTZ);
    return op;
}

static Op take_rounded_form(Builder *b, bool may_contract)
{
    Op op = take_float_form(b);
    const char *roundings = is_half(op.type) ? "rn" : "rn|rz|rm|rp";
    if (may_contract && !has_modifier(b, roundings))
        op.flags |= FLAG_CONTRACTIBLE;
    else
        op.rounding = (uint8_t)require_modifier(b, roundings);
    if (op.type != TYPE_F64 && !is_bfloat(op.type))
        op.flags |= take_flag(b, "sat", FLAG_SATURATE);
    if (may_contract && is_bfloat(op.type))
        require_sm(b, 90);
    return op;
}

SELECT(float_add)
{
    Op op = take_rounded_form(b, true);
    expect_operands(b, 3, 3);
    Words x = read_source(b, 1, op.type), y = read_source(b, 2, op.type);
    set_result(b, op.type, float_add(b, op, x, instruction_is(b, "sub") ? negated_float(op.type, y) : y));
}

SELECT(float_mul)
{
    Op op = take_rounded_form(b, true);
    expect_operands(b, 3, 3);
    Words x = read_source(b, 1, op.type);
    set_result(b, op.type, float_multiply(b, op, x, read_source(b, 2, op.type)));
}

SELECT(fma)
{
    Op op = take_rounded_form(b, false);
    if (is_half(op.type) && take_modifier(b, "relu")) {
        require_sm(b, 80);
        op.flags |= FLAG_RELU;
    }
    if (is_half(op.type) && take_modifier(b, "oob")) {
        require_sm(b, 90);
        op.variant = FUSED_ZEROES_OUT_OF_BOUNDS;
    }
    expect_operands(b, 4, 4);
    Words x = read_source(b, 1, op.type), y = read_source(b, 2, op.type);
    set_result(b, op.type, float_fused(b, op, x, y, read_source(b, 3, op.type)));
}

SELECT(float_abs)
{
    Op op = take_float_form(b);
    expect_operands(b, 2, 2);
    Words x = read_source(b, 1, op.type);
    x.word[is_wide(op.type)] = (instruction_is(b, "abs") ? absolute : negated)(top_word(op.type, x));
    set_result(b, op.type, float_pass(b, op, x));
}

/* Of two NaNs, the second, quietened. */
Words double_extremum(Builder *b, Extremum which, Words x, Words y)
{
    const Value quiet_bit = immediate(1U << 19);
    Value takes_x = new_predicate(b), both_nan = new_predicate(b);
    emit(b, (Op){ .opcode = OP_DSETP_EXTREMUM, .variant = which }, VALUES(takes_x, both_nan),
         VALUES(x.word[0], x.word[1], y.word[0], y.word[1]));
    Words chosen = choose_words(b, TYPE_F64, takes_x, x, y);
    chosen.word[1] = logic_word(b, LUT_A | LUT_B, chosen.word[1], choose_word(b, both_nan, quiet_bit, ZERO), ZERO);
    return chosen;
}

SELECT(float_min)
{
    Op op = take_float_form(b);
    op.variant = instruction_is(b, "max") ? EXTREMUM_MAX : EXTREMUM_MIN;
    expect_operands(b, 3, 3);
    Words x = read_source(b, 1, op.type), y = read_source(b, 2, op.type);
    if (op.type == TYPE_F64) {
        set_result(b, op.type, double_extremum(b, op.variant, x, y));
        return;
    }
    op.opcode = is_half(op.type) ? OP_HMNMX2 : OP_FMNMX;
    op.flags |= take_flag(b, "NaN", FLAG_KEEP_NAN);
    if (is_half(op.type) || (op.flags & FLAG_KEEP_NAN))
        require_sm(b, 80);
    if (take_modifier(b, "xorsign")) {
        require_modifier(b, "abs");
        require_sm(b, 86);
        op.flags |= FLAG_XOR_SIGN;
    }
    set_result(b, op.type, compute_words(b, op, VALUES(x.word[0], y.word[0])));
}

SELECT(copysign)
{
    DataType type = require_type(b, "f32|f64");
    expect_operands(b, 3, 3);
    Words sign = read_source(b, 1, type), size = read_source(b, 2, type);
    size.word[is_wide(type)] = logic_word(b, (LUT_A & ~LUT_B) | (LUT_C & LUT_B), top_word(type, size),
                                          immediate(TOP_BIT), top_word(type, sign));
    set_result(b, type, size);
}
