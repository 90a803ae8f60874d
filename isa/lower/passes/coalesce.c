/* Out of SSA form. Each phi becomes copies through a new variable, which is right on any edge (Sreedhar and others,
 * "Translating Out of Static Single Assignment Form", method I). Then the two sides of a copy become one variable,
 * wherever they are never live with different values. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/passes.h"
#include "isa/lower/passes/stack.h"

void replace_phis(Function *function)
{
    FOR_BLOCKS (block, function) {
        FOR_PHIS (phi, block) {
            Value joined = similar_variable(function, phi->dst[0]);
            variable_of(function, joined)->joins = true;
            for (uint32_t i = 0; i < block->pred_count; i++) {
                Instr *copy = phi->src[i].kind == VALUE_NONE
                                  ? instr_new(function, (Op){ .opcode = IR_UNDEFINED }, VALUES(joined), NO_VALUES)
                                  : copy_new(function, joined, phi->src[i]);
                insert_before(block->preds[i]->last, copy);
            }
            insert_before(phi, copy_new(function, phi->dst[0], joined));
            remove_instr(phi);
        }
    }
}

static uint32_t find_leader(uint32_t *leaders, uint32_t id)
{
    while (leaders[id] != id)
        id = leaders[id] = leaders[leaders[id]];
    return id;
}

static bool is_plain_copy(const Function *function, const Instr *instr)
{
    return is_copy(instr) && is_variable(instr->dst[0]) && is_variable(instr->src[0]) && !instr->src[0].modifiers &&
           variable_of(function, instr->dst[0])->class == variable_of(function, instr->src[0])->class;
}

static void try_merge(Lowering *lowering, Range *ranges, uint32_t *leaders, Value first, Value second)
{
    uint32_t a = find_leader(leaders, first.id);
    uint32_t b = find_leader(leaders, second.id);
    uint32_t larger = ranges[a].count >= ranges[b].count ? a : b;
    uint32_t smaller = larger == a ? b : a;
    if (a == b || ranges_conflict(&ranges[larger], &ranges[smaller]))
        return;
    range_add(lowering, &ranges[larger], &ranges[smaller]);
    leaders[smaller] = larger;
}

/* A warpgroup's product accumulates in place, which is what lets the next one start before it is done. */
static void tie_accumulators(Lowering *lowering, Range *ranges, uint32_t *leaders, const Instr *product)
{
    const Value *end = product->src;
    while (!is_predicate(*end))
        end++;
    const Value *old = end - product->op.dst_count;
    for (uint32_t i = 0; i < product->op.dst_count; i++) {
        if (is_variable(product->dst[i]) && is_variable(old[i]))
            try_merge(lowering, ranges, leaders, product->dst[i], old[i]);
    }
}

typedef struct {
    Value to, from;
} Copy;

typedef STACK_OF(Copy) Copies;

/* Those in the deepest loops go first, since they cost most if they stay. */
static void merge_copies(const Function *function, Range *ranges, uint32_t *leaders)
{
    uint32_t deepest = 0;
    FOR_BLOCKS (block, function)
        deepest = MAX(deepest, block->loop_depth);
    g_autofree Copies *by_depth = g_new0(Copies, deepest + 1);
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (is_plain_copy(function, instr))
                *STACK_PUSH(by_depth[block->loop_depth]) = (Copy){ instr->dst[0], instr->src[0] };
            else if (instr->op.opcode == OP_WGMMA)
                tie_accumulators(function->lowering, ranges, leaders, instr);
        }
    }
    for (uint32_t depth = deepest + 1; depth--;) {
        const Copies *copies = &by_depth[depth];
        for (uint32_t i = 0; i < copies->count; i++)
            try_merge(function->lowering, ranges, leaders, copies->at[i].to, copies->at[i].from);
        g_free(copies->at);
    }
}

/* Drops the variables that are merged or unused, which are most. Returns the new numbers of the others, which keep
 * their order. The caller frees the array. */
static uint32_t *keep_leaders(Function *function, const Range *ranges, const uint32_t *leaders)
{
    uint32_t *numbers = g_new(uint32_t, function->variables->len + 1);
    uint32_t count = 0;
    for (uint32_t id = 0; id < function->variables->len; id++) {
        if (leaders[id] != id || !ranges[id].count)
            continue;
        g_array_index(function->variables, Variable, count) = g_array_index(function->variables, Variable, id);
        numbers[id] = count++;
    }
    g_array_set_size(function->variables, count);
    return numbers;
}

static void rename_to_leaders(Function *function, const Range *ranges, uint32_t *leaders)
{
    g_autofree uint32_t *numbers = keep_leaders(function, ranges, leaders);
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            FOR_OPERANDS (value, instr) {
                if (is_variable(*value))
                    value->id = numbers[find_leader(leaders, value->id)];
            }
            if (is_copy(instr) && same_value(instr->dst[0], instr->src[0]))
                remove_instr(instr);
        }
    }
}

void leave_ssa(Function *function)
{
    replace_phis(function);
    g_autofree Range *ranges = find_ranges(function);
    g_autofree uint32_t *leaders = g_new(uint32_t, function->variables->len + 1);
    for (uint32_t id = 0; id < function->variables->len; id++) {
        leaders[id] = id;
        g_array_index(function->variables, Variable, id).joins = false;
    }
    merge_copies(function, ranges, leaders);
    rename_to_leaders(function, ranges, leaders);
    forget_liveness(function);
    clean_flow(function);
    pack_instrs(function);
}
