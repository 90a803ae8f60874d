#include "isa/exec/shortcut.h"

#include "isa/arithmetic.h"
#include "isa/exec/exec.h"

/* Each of these gets a bit for each source that is negated. */
static ShortcutKind integer_kind(const Op *op, uint32_t negated)
{
    if (op->opcode == OP_IADD3 && __builtin_popcount(negated) == 1)
        return SHORTCUT_SUBTRACT;
    if (negated)
        return SHORTCUT_NONE;
    switch (op->opcode) {
    case OP_MOV:
        return SHORTCUT_MOV;
    case OP_IADD3:
        return SHORTCUT_ADD;
    case OP_IMAD:
        return SHORTCUT_IMAD;
    case OP_LOP3:
        return op->variant == (LUT_A & LUT_B)   ? SHORTCUT_AND
               : op->variant == (LUT_A | LUT_B) ? SHORTCUT_OR
               : op->variant == (LUT_A ^ LUT_B) ? SHORTCUT_XOR
                                                : SHORTCUT_NONE;
    case OP_SHL:
        return SHORTCUT_SHL;
    case OP_SHR:
        return op->type == TYPE_S32 ? SHORTCUT_SHR_SIGNED : SHORTCUT_SHR;
    default:
        return SHORTCUT_NONE;
    }
}

static ShortcutKind float_kind(const Op *op, uint32_t negated)
{
    bool negates_product = (negated ^ negated >> 1) & 1, negates_addend = negated >> 2;
    if (op->rounding != ROUND_NEAREST_EVEN || (op->flags & (FLAG_FTZ | FLAG_SATURATE)))
        return SHORTCUT_NONE;
    if (op->opcode == OP_FADD)
        return !negated ? SHORTCUT_FADD : negates_product ? SHORTCUT_FSUBTRACT : SHORTCUT_NONE;
    if (op->opcode == OP_FMUL)
        return negates_product ? SHORTCUT_NONE : SHORTCUT_FMUL;
    if (negates_product)
        return negates_addend ? SHORTCUT_NONE : SHORTCUT_FFMA_NEGATED;
    return negates_addend ? SHORTCUT_FFMA_SUBTRACT : SHORTCUT_FFMA;
}

Shortcut shortcut_for(const Op *op)
{
    Shortcut shortcut = { .kind = SHORTCUT_NONE };
    uint32_t count = op->src_count, negated = 0;
    if (op->guard.index != PREDICATE_TRUE || op->guard.modifiers || op->dst_count != 1 ||
        op->dst[0].file != FILE_REGISTER || count > G_N_ELEMENTS(shortcut.files))
        return shortcut;
    for (uint32_t i = 0; i < count; i++) {
        if (op->src[i].modifiers & ~OPERAND_NEG)
            return shortcut;
        negated |= (uint32_t)(op->src[i].modifiers != 0) << i;
    }
    bool is_float = op->opcode == OP_FADD || op->opcode == OP_FMUL || op->opcode == OP_FFMA;
    shortcut.kind = is_float ? float_kind(op, negated) : integer_kind(op, negated);
    shortcut.result = op->dst[0].index * (uint32_t)sizeof(Row);

    /* The sources are turned round so that what is subtracted comes last. */
    bool subtracts = shortcut.kind == SHORTCUT_SUBTRACT || shortcut.kind == SHORTCUT_FSUBTRACT;
    uint32_t first = subtracts ? (uint32_t)__builtin_ctz(negated) + 1 : 0;
    for (uint32_t i = 0; i < count; i++) {
        Operand source = op->src[(first + i) % count];
        shortcut.files[i] = source.file;
        shortcut.offsets[i] = source.index * (uint32_t)sizeof(Row);
    }
    return shortcut;
}
