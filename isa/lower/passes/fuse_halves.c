/* Half-precision arithmetic reads either half of a word for free, so it needs no op that only moves halves about. */
#include "isa/arithmetic.h"
#include "isa/lower/passes/match.h"

typedef struct {
    Value word;
    uint32_t half;
} Half;

/* Where a half was before the op that made its word moved it. It has no word if that op does more. */
static Half origin_of(const Function *function, Half half)
{
    const Instr *shift = made_by(function, half.word, OP_SHR), *permute = made_by(function, half.word, OP_PRMT);
    if (shift && is_bits(shift->src[1], 16) && half.half == 0)
        return (Half){ shift->src[0], 1 };
    if (permute && permute->op.variant == PERMUTE_INDEX && is_immediate(permute->src[2])) {
        uint32_t bytes = permute->src[2].id >> 8 * half.half & UINT8_MAX, first = bytes & 6;
        if (bytes == (first | (first + 1) << 4))
            return (Half){ permute->src[first / 4], first / 2 % 2 };
    }
    return (Half){ NO_VALUE, 0 };
}

/* False unless the halves that the op reads all came from one word. */
static bool read_further_back(Function *function, Value *source, uint32_t halves)
{
    Value word = NO_VALUE;
    uint32_t modifiers = source->modifiers & (OPERAND_NEG | OPERAND_ABS);
    for (uint32_t half = 0; half < halves; half++) {
        Half origin = origin_of(function, (Half){ unmodified(*source), half_read(source->modifiers, half) });
        if (!is_variable(origin.word) || origin.word.modifiers || (half && !same_value(origin.word, word)))
            return false;
        word = origin.word;
        modifiers |= origin.half == half ? 0 : OPERAND_LOW_CROSSES << half;
    }
    word.modifiers = (uint8_t)modifiers;
    replace_source(function, source, word);
    return true;
}

void fuse_halves(Function *function, Instr *instr)
{
    const Op *op = &instr->op;
    if (op->opcode != OP_HADD2 && op->opcode != OP_HMUL2 && op->opcode != OP_HFMA2 && op->opcode != OP_HMNMX2 &&
        op->opcode != OP_HSETP2)
        return;
    uint32_t halves = op->type == TYPE_F16X2 || op->type == TYPE_BF16X2 || op->dst_count > 1 ? 2 : 1;
    for (uint32_t i = 0; i < (op->opcode == OP_HFMA2 ? 3U : 2U); i++)
        while (read_further_back(function, &instr->src[i], halves))
            continue;
}
