#include "isa/lower/passes/bits.h"

static const KnownBits unknown = { 0, 0 };
static const KnownBits anything = { UINT32_MAX, UINT32_MAX }; /* what a loop's values are first assumed to be */

static KnownBits exactly(uint32_t value)
{
    return (KnownBits){ ~value, value };
}

static KnownBits below(uint32_t power_of_two)
{
    return (KnownBits){ -power_of_two, 0 };
}

static KnownBits either(KnownBits a, KnownBits b)
{
    return (KnownBits){ a.zeros & b.zeros, a.ones & b.ones };
}

static uint32_t trailing_ones(uint32_t mask)
{
    return mask & ~(mask + 1);
}

/* A bit of a sum is known if those of its terms are, and the least and the greatest sums carry alike into it. */
static KnownBits sum(KnownBits a, KnownBits b, KnownBits carry)
{
    uint32_t greatest = ~a.zeros + ~b.zeros + (~carry.zeros & 1);
    uint32_t least = a.ones + b.ones + (carry.ones & 1);
    uint32_t carries_known = ~(greatest ^ a.zeros ^ b.zeros) | (least ^ a.ones ^ b.ones);
    uint32_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & carries_known;
    return (KnownBits){ ~least & known, least & known };
}

static KnownBits product(KnownBits a, KnownBits b)
{
    uint32_t known = trailing_ones((a.zeros | a.ones) & (b.zeros | b.ones));
    uint32_t low = a.ones * b.ones;
    uint32_t zeros = (trailing_ones(a.zeros) + 1) * (trailing_ones(b.zeros) + 1) - 1;
    uint64_t greatest = (uint64_t)~a.zeros * ~b.zeros;
    if (greatest && greatest <= INT32_MAX)
        zeros |= UINT32_MAX << g_bit_storage(greatest);
    return (KnownBits){ zeros | (~low & known), low & known };
}

/* Bits `first` to `first` + 31 of high:low, where `first` is at most 32. */
static KnownBits funnel(KnownBits low, KnownBits high, uint32_t first)
{
    return (KnownBits){ (uint32_t)(((uint64_t)high.zeros << 32 | low.zeros) >> first),
                        (uint32_t)(((uint64_t)high.ones << 32 | low.ones) >> first) };
}

static KnownBits sign_of(KnownBits a)
{
    return (KnownBits){ -(a.zeros >> 31), -(a.ones >> 31) };
}

static KnownBits shifted_left(KnownBits a, uint32_t amount)
{
    return funnel(exactly(0), a, 32 - MIN(amount, 32));
}

static KnownBits logic(uint32_t table, KnownBits a, KnownBits b, KnownBits c)
{
    uint32_t may_be[2] = { 0, 0 };
    for (uint32_t row = 0; row < 8; row++)
        may_be[table >> row & 1] |=
            ~((row & 4 ? a.zeros : a.ones) | (row & 2 ? b.zeros : b.ones) | (row & 1 ? c.zeros : c.ones));
    return (KnownBits){ ~may_be[1], ~may_be[0] };
}

static KnownBits permuted(KnownBits a, KnownBits b, uint32_t selector)
{
    KnownBits result = unknown;
    for (uint32_t i = 0; i < 4; i++, selector >>= 4) {
        KnownBits byte = shifted_left(selector & 4 ? b : a, 24 - 8 * (selector & 3));
        byte = selector & 8 ? sign_of(byte) : byte;
        result.zeros |= byte.zeros >> 24 << 8 * i;
        result.ones |= byte.ones >> 24 << 8 * i;
    }
    return result;
}

static KnownBits special_bits(SpecialRegister special)
{
    enum { MAX_BLOCK_THREADS = 1024, MAX_BLOCK_DEPTH = 64, GRID_HEIGHT_LIMIT = 1 << 16 };
    switch (special) {
    case SPECIAL_TID_X:
    case SPECIAL_TID_Y:
        return below(MAX_BLOCK_THREADS);
    case SPECIAL_TID_Z:
        return below(MAX_BLOCK_DEPTH);
    case SPECIAL_LANEID:
        return below(WARP_SIZE);
    case SPECIAL_CTAID_X:
        return below(1U << 31);
    case SPECIAL_CTAID_Y:
    case SPECIAL_CTAID_Z:
        return below(GRID_HEIGHT_LIMIT);
    default:
        return unknown;
    }
}

KnownBits known_bits(const BitFacts *facts, Value value)
{
    KnownBits bits = unknown;
    if (value.kind == VALUE_TRUE)
        bits = exactly(UINT32_MAX);
    else if (is_immediate(unmodified(value)))
        bits = exactly(value.id);
    else if (value.kind == VALUE_REGISTER && value.id < facts->count)
        bits = facts->of[value.id];
    if (value.modifiers & (OPERAND_NOT | OPERAND_NEG))
        bits = (KnownBits){ bits.ones, bits.zeros };
    return value.modifiers & OPERAND_NEG ? sum(bits, exactly(0), exactly(1)) : bits;
}

static KnownBits shift_bits(const Op *op, const KnownBits *in)
{
    KnownBits amount = in[op->src_count - 1];
    if (op->opcode == OP_SHL && !is_exact(amount))
        return (KnownBits){ trailing_ones(in[0].zeros), 0 };
    if (!is_exact(amount))
        return unknown;
    if (op->opcode == OP_SHL)
        return shifted_left(in[0], amount.ones);
    if (op->opcode == OP_SHR)
        return funnel(in[0], op->type == TYPE_S32 ? sign_of(in[0]) : exactly(0), MIN(amount.ones, 32));
    if (amount.ones >= 32)
        return unknown;
    return funnel(in[0], in[1], op->opcode == OP_SHF_L ? 32 - amount.ones : amount.ones);
}

static KnownBits extended_bits(const Op *op, KnownBits a, KnownBits width)
{
    if (!is_exact(width) || width.ones == 0 || width.ones >= 32)
        return unknown;
    KnownBits top = shifted_left(a, 32 - width.ones);
    return funnel(top, op->type == TYPE_S32 ? sign_of(top) : exactly(0), 32 - width.ones);
}

KnownBits result_bits(const BitFacts *facts, const Instr *instr)
{
    const Op *op = &instr->op;
    if (op->pipe == PIPE_FMA || op->pipe == PIPE_FP64 || op->pipe == PIPE_TENSOR)
        return unknown;
    KnownBits in[3] = { 0 };
    for (uint32_t i = 0; i < op->src_count && i < G_N_ELEMENTS(in); i++)
        in[i] = known_bits(facts, instr->src[i]);
    switch (op->opcode) {
    case OP_MOV:
        return in[0];
    case OP_SEL:
        return either(in[0], in[1]);
    case OP_IMNMX:
        return op->src_count == 2 && op->type <= TYPE_S32 && !op->flags ? either(in[0], in[1]) : unknown;
    case OP_IADD3:
        return sum(sum(in[0], in[1], exactly(0)), in[2], exactly(0));
    case OP_IADD_X:
        return sum(in[0], in[1], in[2]);
    case OP_IMAD:
    case OP_IMAD_WIDE:
        return sum(product(in[0], in[1]), in[2], exactly(0));
    case OP_LEA:
        return sum(shifted_left(in[0], (uint32_t)op->immediate), in[1], exactly(0));
    case OP_LOP3:
        return logic(op->variant, in[0], in[1], in[2]);
    case OP_SHL:
    case OP_SHR:
    case OP_SHF_L:
    case OP_SHF_R:
        return shift_bits(op, in);
    case OP_SGXT:
        return extended_bits(op, in[0], in[1]);
    case OP_PRMT:
        return op->variant == PERMUTE_INDEX && is_exact(in[2]) ? permuted(in[0], in[1], in[2].ones) : unknown;
    case OP_SPECIAL:
        return special_bits((SpecialRegister)op->variant);
    case OP_LOAD:
    case OP_LOAD_CONSTANT:
        return op->access_bytes < 4 && (op->type == TYPE_U8 || op->type == TYPE_U16) ? below(1U << 8 * op->access_bytes)
                                                                                     : unknown;
    default:
        return unknown;
    }
}

/* Round a loop only the lowest bits are followed, since a counter would lose the others one at a time. */
static KnownBits phi_bits(const BitFacts *facts, const Instr *phi, bool first_round)
{
    KnownBits bits = anything;
    bool in_cycle = false;
    for (uint32_t i = 0; i < phi->op.src_count; i++) {
        bool comes_back = phi->block->preds[i]->index >= phi->block->index;
        in_cycle |= comes_back;
        if (!comes_back || !first_round)
            bits = either(bits, known_bits(facts, phi->src[i]));
    }
    if (!first_round)
        bits = either(bits, known_bits(facts, phi->dst[0]));
    uint32_t kept = in_cycle ? trailing_ones(bits.zeros | bits.ones) & UINT8_MAX : UINT32_MAX;
    return (KnownBits){ bits.zeros & kept, bits.ones & kept };
}

/* Returns whether another round is needed. */
static bool refine(const Function *function, BitFacts *facts, bool first_round, bool gives_up)
{
    bool changed = false;
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (!instr->op.dst_count || instr->dst[0].kind != VALUE_REGISTER)
                continue;
            KnownBits *bits = &facts->of[instr->dst[0].id];
            if (instr->op.opcode != IR_PHI) {
                *bits = result_bits(facts, instr);
                continue;
            }
            KnownBits merged = gives_up ? unknown : phi_bits(facts, instr, first_round);
            changed |= (block->loop == block || function->irreducible) &&
                       (merged.zeros != bits->zeros || merged.ones != bits->ones);
            *bits = merged;
        }
    }
    return changed;
}

BitFacts find_known_bits(const Function *function)
{
    enum { MAX_ROUNDS = 12 };
    BitFacts facts = { g_new0(KnownBits, function->variables->len + 1), function->variables->len };
    for (uint32_t round = 0; round <= MAX_ROUNDS && refine(function, &facts, round == 0, round == MAX_ROUNDS);)
        round++;
    return facts;
}

void bit_facts_clear(BitFacts *facts)
{
    g_free(facts->of);
}
