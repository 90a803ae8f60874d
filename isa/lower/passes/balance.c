/* The ALU takes an op every other cycle, so ptxas gives some of the moves, adds and shifts to the multiplier, as
 * IMAD.MOV, IMAD.IADD, IMAD.X and IMAD.SHL, until the two pipes have equal work. It also clears registers in pairs. */
#include "isa/lower/passes/passes.h"

static bool suits_multiplier(const Instr *instr)
{
    if (instr->op.pipe != PIPE_ALU)
        return false;
    switch (instr->op.opcode) {
    case OP_MOV:
        return true;
    case OP_IADD3:
        return is_bits(instr->src[2], 0);
    case OP_SHL:
        return is_immediate(instr->src[1]);
    case OP_LEA:
    case OP_IADD_X:
        return instr->op.dst_count == 1 || !is_variable(instr->dst[1]);
    default:
        return false;
    }
}

static bool clears_register(const Instr *instr)
{
    return instr->op.opcode == OP_MOV && instr->op.pipe == PIPE_ALU && is_bits(instr->src[0], 0) && !is_guarded(instr);
}

/* Only many of them are likely to be the neighbours that a CS2R needs. */
static void clear_in_pairs(Function *function, Block *block)
{
    enum { FEWEST_PAIRED = 4 };
    Instr *waiting = NULL;
    uint32_t run = 0;
    for (Instr *instr = block->last, *prev; instr; instr = prev) {
        prev = step_back(instr);
        run = clears_register(instr) ? run + 1 : 0;
        if (run < FEWEST_PAIRED - 1 || !waiting) {
            waiting = run ? instr : NULL;
            continue;
        }
        insert_before(instr, instr_new(function, (Op){ .opcode = OP_MOV_PAIR }, VALUES(instr->dst[0], waiting->dst[0]),
                                       VALUES(immediate(0), immediate(0))));
        remove_instr(instr);
        remove_instr(waiting);
        waiting = NULL;
    }
}

static void balance_block(const Function *function, const Block *block)
{
    /* From sm_86 on, half of the f32 work goes to a second pipe. */
    int64_t float_cycles = function->lowering->options->compute_capability >= 86 ? 1 : 2;
    int64_t alu_excess_cycles = 0;
    int64_t movable = 0;
    FOR_INSTRS (instr, block) {
        if (instr->op.pipe == PIPE_ALU)
            alu_excess_cycles += 2;
        else if (instr->op.pipe == PIPE_IMAD || instr->op.pipe == PIPE_HALF)
            alu_excess_cycles -= INT64_C(2) * instr->op.passes;
        else if (instr->op.pipe == PIPE_FMA)
            alu_excess_cycles -= float_cycles;
        movable += suits_multiplier(instr);
    }
    int64_t moves = CLAMP(alu_excess_cycles / 4, 0, movable);
    int64_t due = 0;
    FOR_INSTRS (instr, block) {
        due += suits_multiplier(instr) ? moves : 0;
        if (moves && due >= movable) {
            instr->op.pipe = PIPE_IMAD;
            due -= movable;
        }
    }
}

void balance_pipes(Function *function)
{
    FOR_BLOCKS (block, function) {
        clear_in_pairs(function, block);
        balance_block(function, block);
    }
}
