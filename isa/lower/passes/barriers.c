/* A block's barrier is BAR.SYNC.DEFER_BLOCKING: the warp arrives, goes on with its arithmetic, and blocks only at its
 * next access or branch (seen in samples of an H100's program counter). gpusim's barrier blocks at once, so it is moved
 * to that place, and its `immediate` says how many ops ago the warp arrived. */
#include "isa/lower/passes/passes.h"

static bool can_defer(const Instr *instr)
{
    return instr->op.opcode == OP_BARRIER && instr->op.variant == BARRIER_SYNC && !is_guarded(instr) &&
           !is_variable(instr->src[0]) && !is_variable(instr->src[1]);
}

static bool goes_on_after_arrival(const Instr *instr)
{
    return instr->op.pipe <= PIPE_UNIFORM && (is_pure(instr) || instr->op.opcode == OP_NOP);
}

void defer_barriers(Function *function)
{
    FOR_BLOCKS (block, function) {
        for (Instr *instr = block->first; instr; instr = step_forward(instr)) {
            if (!can_defer(instr))
                continue;
            Instr *blocker = instr->next;
            for (; goes_on_after_arrival(blocker); blocker = blocker->next)
                instr->op.immediate++;
            remove_instr(instr);
            insert_before(blocker, instr);
        }
    }
}
