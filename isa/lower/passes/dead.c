/* Removes the ops whose results lead to nothing that can be observed, and the unwanted results of the others. */
#include "isa/lower/passes/passes.h"

static bool has_effect(const Instr *instr)
{
    uint32_t traits = instr_traits(instr);
    return !instr->op.dst_count || traits & (TRAIT_WRITES_MEMORY | TRAIT_CONTROL | TRAIT_ORDERED | TRAIT_MEMBER_MASK);
}

static bool is_unused(const Function *function, Value result)
{
    return !is_variable(result) || !variable_of(function, result)->uses;
}

static void drop_unused_results(const Function *function, Instr *instr)
{
    bool all_unused = true;
    FOR_RESULTS (result, instr) {
        if (is_unused(function, *result))
            *result = NO_VALUE;
        else
            all_unused = false;
    }
    /* An atomic whose old value is not wanted is a reduction, which the warp does not wait for. */
    if (all_unused && instr->op.opcode == OP_ATOMIC && instr->op.variant != ATOMIC_EXCH &&
        instr->op.variant != ATOMIC_CAS) {
        instr->op.dst_count = 0;
        instr->dst = instr->guard; /* FOR_OPERANDS starts there */
    }
}

/* Instr.position says whether an op is needed. One that the walk has yet to reach finds that out from its uses. */
static void mark_needed(const Function *function, Instr *first, GPtrArray *work)
{
    first->position = true;
    for (const Instr *instr = first; instr; instr = work->len ? g_ptr_array_steal_index(work, work->len - 1) : NULL) {
        FOR_USES (use, instr) {
            Instr *def = is_variable(*use) && !variable_of(function, *use)->uses++ ? def_of(function, *use) : NULL;
            if (def && !def->position) {
                def->position = true;
                g_ptr_array_add(work, def);
            }
        }
    }
}

/* Returns whether the op is needed, with all its results, whatever the ops before it turn out to need. */
static bool visit(const Function *function, Instr *instr, GPtrArray *work)
{
    uint32_t used = 0;
    FOR_RESULTS (result, instr) {
        if (is_variable(*result))
            variable_of(function, *result)->def = instr;
        used += !is_unused(function, *result);
    }
    instr->position = false;
    if (used || has_effect(instr))
        mark_needed(function, instr, work);
    return used == instr->op.dst_count;
}

/* A large function is not in the host's cache, so this walks it only once, backwards, and counts the uses on the way.
 */
void remove_dead_code(Function *function)
{
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
    forget_uses(function);
    for (uint32_t index = function->blocks->len; index--;) {
        for (Instr *instr = block_at(function, index)->last; instr; instr = step_back(instr)) {
            if (!visit(function, instr, work))
                g_ptr_array_add(doubtful, instr);
        }
    }
    for (uint32_t i = 0; i < doubtful->len; i++) {
        Instr *instr = g_ptr_array_index(doubtful, i);
        if (instr->position)
            drop_unused_results(function, instr);
        else
            remove_instr(instr);
    }
}
