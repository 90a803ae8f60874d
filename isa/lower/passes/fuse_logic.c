/* Logic that one op can do: a truth table of three inputs, a comparison that also combines, a byte of a word. */
#include "isa/lower/passes/fold.h"
#include "isa/lower/passes/match.h"

/* An instruction has room for one operand that is not a register. */
static bool is_encodable(const LogicInputs *inputs)
{
    uint32_t constants = 0;
    for (uint32_t i = 0; i < inputs->count; i++)
        constants += !is_variable(inputs->inputs[i]);
    return !inputs->overflowed && constants <= 1;
}

static void set_logic(Function *function, Instr *instr, LogicInputs inputs, uint32_t table)
{
    for (uint32_t i = inputs.count; i < 3; i++)
        inputs.inputs[i] = instr->op.opcode == OP_PLOP3 ? TRUE_VALUE : immediate(0);
    replace_op(function, instr, (Op){ .opcode = instr->op.opcode, .variant = (uint16_t)(table & LUT_TRUE) },
               (Values){ inputs.inputs, 3 });
}

static bool merge_table(Function *function, Instr *instr, uint32_t side)
{
    const Instr *inner = made_by(function, unmodified(instr->src[side]), (Opcode)instr->op.opcode);
    LogicInputs inner_inputs = { 0 };
    if (!inner || inner->block->loop_depth < instr->block->loop_depth)
        return false;
    /* An inversion costs nothing to repeat. */
    logic_table(&inner_inputs, inner);
    if (inner_inputs.count > 1 && !made_only_for(function, inner->dst[0], (Opcode)instr->op.opcode))
        return false;
    LogicInputs inputs = { 0 };
    uint32_t tables[3];
    for (uint32_t i = 0; i < 3; i++)
        tables[i] = i == side ? logic_table(&inputs, inner) ^ (instr->src[i].modifiers ? LUT_TRUE : 0)
                              : logic_input(&inputs, instr->src[i]);
    if (is_encodable(&inputs))
        set_logic(function, instr, inputs, lut_apply(instr->op.variant, tables[0], tables[1], tables[2]));
    return is_encodable(&inputs);
}

static const Instr *plain_comparison(const Function *function, Value value)
{
    const Instr *def = def_of(function, value);
    return def && is_plain_comparison(def) && variable_of(function, value)->uses == 1 ? def : NULL;
}

/* Tries each way of combining, with either of the two inverted. */
static bool combine_comparison(Function *function, Instr *instr, const Instr *comparison, Value other)
{
    LogicInputs inputs = { { comparison->dst[0], other }, 2, false };
    uint32_t table = logic_table(&inputs, instr);
    for (uint32_t inversions = 0; inversions < 4; inversions++) {
        uint32_t a = LUT_A ^ (inversions & 1 ? LUT_TRUE : 0);
        uint32_t b = LUT_B ^ (inversions & 2 ? LUT_TRUE : 0);
        if (table != (a & b) && table != (a | b) && table != (a ^ b))
            continue;
        Op op = comparison->op;

        op.variant =
            comparison_variant(inversions & 1 ? inverse_comparison(&op) : op.variant, table == (a & b)   ? COMBINE_AND
                                                                                      : table == (a | b) ? COMBINE_OR
                                                                                                         : COMBINE_XOR);
        Value sources[5];
        memcpy(sources, comparison->src, op.src_count * sizeof(Value));
        sources[op.src_count - 1] = inversions & 2 ? inverted(other) : other;
        replace_op(function, instr, op, (Values){ sources, op.src_count });
        return true;
    }
    return false;
}

static bool fuse_comparison(Function *function, Instr *instr)
{
    LogicInputs inputs = { 0 };
    logic_table(&inputs, instr);
    for (uint32_t i = 2; i-- && inputs.count == 2;) {
        const Instr *comparison = plain_comparison(function, inputs.inputs[i]);
        if (comparison && comparison->block->loop == instr->block->loop &&
            combine_comparison(function, instr, comparison, inputs.inputs[!i]))
            return true;
    }
    return false;
}

/* (x >> 8n) & 0xff is a PRMT. */
static bool extract_byte(Function *function, Instr *instr)
{
    enum { BYTE_THEN_ZEROS = 0x4440 };
    const Instr *shift = made_only_for(function, instr->src[0], OP_SHR);
    if (instr->op.variant != (LUT_A & LUT_B) || instr->op.dst_count != 1 || !is_bits(instr->src[1], UINT8_MAX) ||
        !shift || !is_immediate(shift->src[1]) || shift->src[1].id % 8 || shift->src[1].id >= 32)
        return false;
    replace_op(function, instr, (Op){ .opcode = OP_PRMT },
               VALUES(shift->src[0], immediate(0), immediate(BYTE_THEN_ZEROS | shift->src[1].id / 8)));
    return true;
}

/* A LOP3 also tells whether its result is zero. */
static void test_in_logic(Function *function, Instr *instr)
{
    Instr *logic = made_by(function, instr->src[0], OP_LOP3);
    if (!logic || logic->block != instr->block || logic->op.dst_count != 1 || !is_bits(instr->src[1], 0) ||
        !same_value(instr->src[2], TRUE_VALUE) || (instr->op.variant != COMPARE_EQ && instr->op.variant != COMPARE_NE))
        return;
    Value nonzero = new_variable(function, CLASS_PREDICATE);
    replace_results(function, logic, VALUES(logic->dst[0], nonzero));
    replace_op(function, instr, (Op){ .opcode = OP_PLOP3, .variant = LUT_A },
               VALUES(instr->op.variant == COMPARE_NE ? nonzero : inverted(nonzero), TRUE_VALUE, TRUE_VALUE));
}

/* F2I rounds as FRND would have. */
static void round_in_conversion(Function *function, Instr *instr)
{
    const Instr *rounding = made_by(function, instr->src[0], OP_FRND);
    if (!rounding || instr->op.from_type != TYPE_F32 || rounding->op.type != TYPE_F32 ||
        rounding->op.flags != instr->op.flags)
        return;
    instr->op.rounding = rounding->op.rounding;
    replace_source(function, instr->src, rounding->src[0]);
}

/* The word whose high half is the low half of a value, or NO_VALUE. */
static Value word_above(const Function *function, Value half)
{
    enum { HIGH_HALF = 0x32 };
    const Instr *permute = made_by(function, half, OP_PRMT);
    const Instr *shift = made_by(function, half, OP_SHR);
    if (permute && permute->op.variant == PERMUTE_INDEX && is_immediate(permute->src[2]) &&
        (permute->src[2].id & UINT8_MAX) == HIGH_HALF)
        return permute->src[0];
    return shift && is_bits(shift->src[1], 16) ? shift->src[0] : NO_VALUE;
}

/* HADD2.F32 can read either half of a word. */
static void convert_high_half(Function *function, Instr *instr)
{
    Value word = word_above(function, instr->src[0]);
    if (word.kind != VALUE_NONE && instr->op.immediate == 0) {
        instr->op.immediate = 1;
        replace_source(function, instr->src, word);
    }
}

/* Two conversions whose results are then packed are one F2FP. */
static void convert_pair(Function *function, Instr *instr)
{
    enum { LOW_HALVES = 0x5410 };
    const Instr *low = made_only_for(function, instr->src[0], OP_F2FP);
    const Instr *high = made_only_for(function, instr->src[1], OP_F2FP);
    if (instr->op.variant != PERMUTE_INDEX || !is_bits(instr->src[2], LOW_HALVES) || !low || !high)
        return;
    Op op = low->op;
    op.pipe = PIPE_ALU;
    if ((op.type == TYPE_F16 || op.type == TYPE_BF16) && op.from_type == TYPE_F32 && op.type == high->op.type &&
        op.from_type == high->op.from_type && op.rounding == high->op.rounding && op.flags == high->op.flags)
        replace_op(function, instr, op, VALUES(high->src[1], low->src[1]));
}

void fuse_logic(Function *function, Instr *instr)
{
    switch (instr->op.opcode) {
    case OP_LOP3:
    case OP_PLOP3:
        if (instr->op.opcode == OP_LOP3 ? extract_byte(function, instr) : fuse_comparison(function, instr))
            return;
        for (uint32_t side = 0; side < 3; side++)
            merge_table(function, instr, side);
        return;
    case OP_ISETP:
        test_in_logic(function, instr);
        return;
    case OP_HADD2_F32:
        convert_high_half(function, instr);
        return;
    case OP_PRMT:
        convert_pair(function, instr);
        return;
    case OP_F2I:
        round_in_conversion(function, instr);
        return;
    default:
        return;
    }
}
