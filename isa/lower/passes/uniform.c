/* Since Turing, integer work that is the same in every lane may go through a scalar datapath with registers of its
 * own. gpusim still computes a value for each lane, so this changes only the pipe and the count of registers. */
#include "isa/lower/passes/divergence.h"
#include "isa/lower/passes/operands.h"
#include "isa/lower/passes/passes.h"

enum { FIRST_UNIFORM_SM = 75, MAX_ROUNDS = 16 };

static bool has_uniform_form(const Instr *instr)
{
    switch (instr->op.opcode) {
    case IR_PHI:
        return instr->dst[0].kind == VALUE_REGISTER;
    case OP_SPECIAL:
        return instr->op.variant >= SPECIAL_CTAID_X;
    case OP_LOP3:
        return instr->op.dst_count == 1;
    case OP_LOAD_CONSTANT:
    case OP_IADD3:
    case OP_IADD_X:
    case OP_IADD3_X:
    case OP_IMAD:
    case OP_IMAD_WIDE:
    case OP_LEA:
    case OP_LEA_HI:
    case OP_SHL:
    case OP_SHR:
    case OP_SHF_L:
    case OP_SHF_R:
    case OP_PRMT:
        return true;
    default:
        return false;
    }
}

/* An op's `position` says whether it is still thought to be uniform. */
static bool demote(Instr *instr)
{
    bool was_uniform = instr && instr->position;
    if (was_uniform)
        instr->position = false;
    return was_uniform;
}

static bool has_vector_source(const Function *function, const Instr *instr)
{
    FOR_USES (use, instr) {
        if (is_variable(*use) && !def_of(function, *use)->position)
            return true;
    }
    return false;
}

static bool has_uniform_source(const Function *function, const Instr *instr)
{
    FOR_USES (use, instr) {
        const Instr *def = def_of(function, *use);
        if (def && def->position)
            return true;
    }
    return false;
}

/* A value that would have to be moved to an ordinary register is better computed there. */
static bool demote_misfits(const Function *function, const Instr *instr)
{
    bool slot_taken = false;
    for (uint32_t i = 0; i < instr->op.src_count; i++)
        slot_taken |= source_placement(instr, i) == PLACE_IN_SLOT && is_immediate(unmodified(instr->src[i]));
    bool changed = false;
    for (uint32_t i = instr->op.src_count; i--;) {
        Placement placement = instr->op.opcode == IR_PHI ? PLACE_IN_REGISTER : source_placement(instr, i);
        Instr *def = def_of(function, instr->src[i]);
        if (placement == PLACE_IN_REGISTER || (placement == PLACE_IN_SLOT && slot_taken))
            changed |= demote(def);
        slot_taken |= placement == PLACE_IN_SLOT && def && def->position && source_words(instr, i & ~1U) == 1;
    }
    return changed;
}

static bool demote_once(Function *function)
{
    bool changed = false;
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (instr->position && has_vector_source(function, instr))
                changed |= demote(instr);
            if (!instr->position && has_uniform_source(function, instr))
                changed |= demote_misfits(function, instr);
        }
    }
    return changed;
}

static void make_uniform(Function *function, Instr *instr)
{
    if (instr->op.opcode != OP_SPECIAL && instr->op.opcode != OP_LOAD_CONSTANT && instr->op.opcode != IR_PHI)
        instr->op.pipe = PIPE_UNIFORM;
    FOR_RESULTS (result, instr) {
        if (result->kind == VALUE_REGISTER)
            variable_of(function, *result)->class = CLASS_UNIFORM;
    }
}

void find_uniform_values(Function *function)
{
    g_autofree bool *together = find_divergence(function);
    if (function->lowering->options->compute_capability < FIRST_UNIFORM_SM)
        return;
    FOR_BLOCKS (block, function) {
        bool merges_lanes = false;
        for (uint32_t i = 0; i < block->pred_count; i++)
            merges_lanes |= !together[block->preds[i]->index];
        FOR_INSTRS (instr, block)
            instr->position =
                together[block->index] && has_uniform_form(instr) && !(instr->op.opcode == IR_PHI && merges_lanes);
    }
    for (uint32_t round = 0; round < MAX_ROUNDS && demote_once(function);)
        round++;
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (instr->position)
                make_uniform(function, instr);
        }
    }
}
