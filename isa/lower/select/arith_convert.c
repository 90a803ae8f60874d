/* Conversions: PTX ISA, "cvt" and "cvt.pack". */
#include "isa/lower/select/arith.h"
#include "isa/lower/select/builder.h"

typedef struct {
    DataType type;  /* of one element */
    DataType whole; /* of the operand */
} Format;

static Format take_format(Builder *b)
{
    static const Format formats[] = {
        { TYPE_U8, TYPE_U8 },    { TYPE_S8, TYPE_S8 },     { TYPE_U16, TYPE_U16 },     { TYPE_S16, TYPE_S16 },
        { TYPE_U32, TYPE_U32 },  { TYPE_S32, TYPE_S32 },   { TYPE_U64, TYPE_U64 },     { TYPE_S64, TYPE_S64 },
        { TYPE_F16, TYPE_F16 },  { TYPE_BF16, TYPE_BF16 }, { TYPE_F32, TYPE_F32 },     { TYPE_F64, TYPE_F64 },
        { TYPE_TF32, TYPE_U32 }, { TYPE_F16, TYPE_F16X2 }, { TYPE_BF16, TYPE_BF16X2 }, { TYPE_E4M3, TYPE_U16 },
        { TYPE_E5M2, TYPE_U16 },
    };
    Format format =
        formats[require_modifier(b, "u8|s8|u16|s16|u32|s32|u64|s64|f16|bf16|f32|f64|tf32|f16x2|bf16x2|e4m3x2|e5m2x2")];
    if (format.type == TYPE_BF16 || format.type == TYPE_TF32 || format.whole == TYPE_F16X2)
        require_sm(b, 80);
    return format;
}

static bool is_fp8(DataType type)
{
    return type == TYPE_E4M3 || type == TYPE_E5M2;
}

static Words least_integer(DataType type)
{
    return wide_immediate(type_is_signed(type) ? UINT64_MAX << (type_bits(type) - 1) : 0);
}

/* Its bits that are not the sign. */
static uint32_t value_bits(DataType type)
{
    return type_bits(type) - type_is_signed(type);
}

static Words limited(Builder *b, DataType type, Extremum which, Words x, Words limit)
{
    if (is_wide(type))
        return choose_words(b, type, compare_values(b, type, which == EXTREMUM_MIN ? COMPARE_LT : COMPARE_GT, x, limit),
                            x, limit);
    Op op = { .opcode = OP_IMNMX, .type = word_type(type), .variant = which };
    return compute_words(b, op, VALUES(x.word[0], limit.word[0]));
}

static bool result_is_wider_than(Builder *b, DataType type)
{
    const PtxOperand *result = operand(b, 0);
    return result->kind == PTX_OPERAND_REGISTER &&
           b->function->ptx->registers[result->reg].type.bytes * 8 > type_bits(type);
}

static Words integer_to_integer(Builder *b, DataType to, DataType from)
{
    bool saturates = take_modifier(b, "sat");
    bool truncates = !saturates && type_bits(to) <= type_bits(from);
    Words x = truncates ? read_source(b, 1, from) : extended_source(b, 1, from);
    if (saturates && type_is_signed(from) && (!type_is_signed(to) || type_bits(to) < type_bits(from)))
        x = limited(b, from, EXTREMUM_MAX, x, least_integer(to));
    if (saturates && value_bits(to) < value_bits(from))
        x = limited(b, from, EXTREMUM_MIN, x, wide_immediate(UINT64_MAX >> (64 - value_bits(to))));
    /* A register wider than the result's type gets it extended. */
    if (result_is_wider_than(b, to) && (truncates || type_is_signed(from) > type_is_signed(to)))
        x.word[0] = extend_word(b, to, x.word[0]);
    if (is_wide(to) && !is_wide(from))
        x.word[1] = type_is_signed(from) ? sign_word(b, x.word[0]) : ZERO;
    return x;
}

static Words convert(Builder *b, Op op, Opcode opcode, Words x)
{
    op.opcode = opcode;
    return compute_words(b, op, (Values){ x.word, type_words(op.from_type) });
}

static Words saturate_float(Builder *b, Op op, Words x)
{
    if (op.type != TYPE_F64)
        return float_pass(b, (Op){ .type = op.type, .flags = FLAG_SATURATE | op.flags }, x);
    const Words one = two_words(ZERO, immediate(0x3ff00000));
    return double_extremum(b, EXTREMUM_MIN, double_extremum(b, EXTREMUM_MAX, wide_immediate(0), x), one);
}

static bool is_nearest_or_zero(Op op)
{
    return op.rounding == ROUND_NEAREST_EVEN || op.rounding == ROUND_ZERO;
}

static Words integer_to_float(Builder *b, Op op)
{
    op.rounding = (uint8_t)require_modifier(b, "rn|rz|rm|rp");
    if (compute_capability(b) >= 86 && op.type == TYPE_F32 && type_bits(op.from_type) == 32 && is_nearest_or_zero(op))
        return convert(b, op, OP_I2FP, read_source(b, 1, op.from_type));
    return convert(b, op, OP_I2F, read_source(b, 1, op.from_type));
}

static Words resize_float(Builder *b, Op op, Words x)
{
    bool narrows = type_bits(op.type) < type_bits(op.from_type);
    op.rounding = (uint8_t)(narrows ? require_modifier(b, "rn|rz|rm|rp") : take_choice(b, "rn|rz|rm|rp", 0));
    if (op.type == TYPE_F32 && op.from_type == TYPE_F16)
        return convert(b, op, OP_HADD2_F32, x);
    if (op.type == TYPE_F32 && op.from_type == TYPE_BF16 && !op.flags)
        return shift_left_words(b, TYPE_U32, x, immediate(16));
    /* ptxas ignores .ftz on the way to f16, although rounding outward would show it. */
    if (op.type == TYPE_F16)
        op.flags = 0;
    if (op.from_type == TYPE_F32 && narrows && is_nearest_or_zero(op) && !op.flags && compute_capability(b) >= 80) {
        op.opcode = OP_F2FP;
        op.pipe = op.type == TYPE_BF16 ? PIPE_XU : PIPE_ALU; /* ptxas has an F2F for a lone bf16 */
        return compute_words(b, op, VALUES(ZERO, x.word[0]));
    }
    if (op.from_type == TYPE_F32 && op.type == TYPE_F64 && op.flags)
        x = float_pass(b, (Op){ .type = TYPE_F32, .flags = FLAG_FTZ }, x);
    return convert(b, op, OP_F2F, x);
}

static Words float_to_float(Builder *b, Op op)
{
    Words x = read_source(b, 1, op.from_type);
    if (op.type != op.from_type)
        return resize_float(b, op, x);
    if (has_modifier(b, "rni|rzi|rmi|rpi")) {
        op.rounding = (uint8_t)require_modifier(b, "rni|rzi|rmi|rpi");
        return convert(b, op, OP_FRND, x);
    }
    bool passes = !has_modifier(b, "sat") && (op.flags || is_half(op.type));
    return passes ? float_pass(b, op, x) : x;
}

static Words convert_scalar(Builder *b, DataType to, DataType from)
{
    Op op = { .type = to, .from_type = from };
    expect_operands(b, 2, 2);
    if (to == TYPE_F32 || from == TYPE_F32)
        op.flags = take_flag(b, "ftz", FLAG_FTZ);
    if ((to == TYPE_BF16 && from != TYPE_F32) || (from == TYPE_BF16 && to != TYPE_F32))
        require_sm(b, 90);
    if (!type_is_float(to) && !type_is_float(from))
        return integer_to_integer(b, to, from);
    if (!type_is_float(to)) {
        take_modifier(b, "sat"); /* it always does */
        op.rounding = (uint8_t)require_modifier(b, "rni|rzi|rmi|rpi");
        return convert(b, op, OP_F2I, read_source(b, 1, from));
    }
    Words x = type_is_float(from) ? float_to_float(b, op) : integer_to_float(b, op);
    if (to != TYPE_F32)
        op.flags = 0;
    return take_modifier(b, "sat") ? saturate_float(b, op, x) : x;
}

/* Half of the last kept bit is added to anything finite, and the rest cut off. */
static Value round_away_to_tf32(Builder *b, Value x)
{
    const uint32_t last_bit = 1 << 13;
    const Value infinity = immediate(0x7f800000);
    const Op add = { .opcode = OP_IADD3 };
    Value is_finite = compare_word(b, TYPE_F32, COMPARE_LT, absolute(x), infinity);
    x = compute_if(b, is_finite, x, add, VALUES(x, immediate(last_bit / 2), ZERO));
    x = logic_word(b, LUT_A & LUT_B, x, immediate(0 - last_bit), ZERO);
    if (!take_modifier(b, "satfinite"))
        return x;
    is_finite = compare_word(b, TYPE_F32, COMPARE_LT, absolute(x), infinity);
    return compute_if(b, inverted(is_finite), x, add, VALUES(x, immediate(0 - last_bit), ZERO));
}

/* The forms with packed operands, tf32, .relu or .satfinite. */
static Value convert_packing(Builder *b, Format to, Format from)
{
    bool unpacks = is_fp8(from.type) && to.whole == TYPE_F16X2;
    bool from_single = from.type == TYPE_F32 && (is_half(to.type) || is_fp8(to.type) || to.type == TYPE_TF32);
    if (!unpacks && !from_single && !(is_fp8(to.type) && from.whole == TYPE_F16X2))
        refuse(b, "there is no such conversion");
    bool has_two_sources = from_single && to.type != to.whole && to.type != TYPE_TF32;
    expect_operands(b, 2 + has_two_sources, 2 + has_two_sources);
    Value low = read_word(b, operand(b, 1 + has_two_sources), from.whole);
    if (to.type == TYPE_TF32 && take_modifier(b, "rna"))
        return round_away_to_tf32(b, low);

    bool has_fp8 = is_fp8(to.type) || unpacks;
    require_sm(b, to.type == TYPE_TF32 ? 90 : has_fp8 ? 89 : 80);
    Op op = { .opcode = unpacks ? OP_F2FP_UNPACK : OP_F2FP, .type = to.type };
    op.from_type = unpacks ? from.type : from.whole;
    op.rounding = (uint8_t)require_modifier(b, has_fp8 ? "rn" : "rn|rz");
    op.flags = take_flag(b, "relu", FLAG_RELU);
    if (unpacks)
        return compute(b, op, VALUES(low));
    if (is_fp8(to.type) || (is_half(to.type) && has_modifier(b, "satfinite"))) {
        require_modifier(b, "satfinite");
        op.flags |= FLAG_FINITE;
    }
    return compute(b, op, VALUES(has_two_sources ? read_word(b, operand(b, 1), TYPE_F32) : ZERO, low));
}

SELECT(cvt)
{
    Format to = take_format(b), from = take_format(b);
    if (to.type != to.whole || from.type != from.whole || has_modifier(b, "relu|satfinite"))
        write_word(b, operand(b, 0), to.whole, convert_packing(b, to, from));
    else
        set_result(b, to.type, convert_scalar(b, to.type, from.type));
}

SELECT(cvt_pack)
{
    require_modifier(b, "sat");
    int choice = require_modifier(b, "u2|s2|u4|s4|u8|s8|u16|s16");
    Op op = { .opcode = OP_I2IP, .type = choice % 2 ? TYPE_S32 : TYPE_U32, .immediate = 2 << (choice / 2) };
    require_modifier(b, "s32");
    if (op.immediate < 8)
        require_sm(b, 75);
    if (op.immediate < 16) {
        require_modifier(b, "b32");
        compute_from_words(b, op, 3);
        return;
    }
    expect_operands(b, 3, 3);
    Value high = word_source(b, 1);
    set_word_result(b, compute(b, op, VALUES(high, word_source(b, 2), ZERO)));
}
