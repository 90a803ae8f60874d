/* Into static single assignment form: each variable gets one definition, and a phi stands where two meet. Copies
 * vanish on the way. No op but a branch may be guarded. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/passes.h"

enum { MAX_PHI_SOURCES = UINT8_MAX };

/* What a variable holds from the exit of a block on, in the order of the blocks, wherever it is live. */
typedef struct {
    uint32_t block;
    Value value;
} Change;

typedef struct {
    Change latest;
    GArray *earlier; /* NULL if there are none that matter */
} Name;

typedef struct {
    Function *function;
    const Liveness *live;
    Name *names;
} Renaming;

static void set_value(Renaming *renaming, uint32_t id, const Block *block, Value value)
{
    Name *name = &renaming->names[id];
    bool has_earlier = name->earlier || name->latest.value.kind != VALUE_NONE;
    if (has_earlier && name->latest.block != block->index &&
        renaming->live->first_run[id] < renaming->live->first_run[id + 1]) {
        if (!name->earlier)
            name->earlier = g_array_new(false, false, sizeof(Change));
        g_array_append_val(name->earlier, name->latest);
    }
    name->latest = (Change){ block->index, value };
}

/* Where more blocks meet than a phi has room for, some of them meet beforehand. */
static void limit_predecessors(Function *function)
{
    uint32_t count = function->blocks->len;
    for (uint32_t i = 0; i < count; i++) {
        Block *block = block_at(function, i);
        while (block->pred_count > MAX_PHI_SOURCES && !only_exits(block)) {
            Block *funnel = block_new(function, block->source_order);
            for (uint32_t k = 0; k < MAX_PHI_SOURCES; k++)
                redirect_edge(function, block->preds[0], block->preds[0]->succ[0] != block, funnel);
            end_with_branch(function, funnel, TRUE_VALUE, block, NULL);
        }
    }
    if (function->blocks->len != count)
        analyse_flow(function);
}

static Value value_at_exit(const Renaming *renaming, const Block *block, uint32_t id)
{
    const Name *name = &renaming->names[id];
    if (name->latest.block <= block->index)
        return name->latest.value;
    uint32_t low = 0, high = name->earlier ? name->earlier->len : 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (g_array_index(name->earlier, Change, middle).block <= block->index)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(name->earlier, Change, low - 1).value : NO_VALUE;
}

/* Until the phis are filled, a phi's `position` is the variable that it stands for. */
static Value value_at_entry(Renaming *renaming, Block *block, uint32_t id)
{
    Function *function = renaming->function;
    Value value = NO_VALUE;
    bool seen = false;
    bool agree = true;
    for (uint32_t i = 0; i < block->pred_count && agree; i++) {
        if (block->preds[i]->index >= block->index) {
            agree = !function->irreducible && after_last_kill(renaming->live, id, block->loop_end) <= block->index;
            continue;
        }
        Value incoming = value_at_exit(renaming, block->preds[i], id);
        agree = !seen || same_value(value, incoming);
        value = incoming;
        seen = true;
    }
    if (agree)
        return value;
    value = similar_variable(function, (Value){ .id = id });
    Instr *phi = instr_new(function, (Op){ .opcode = IR_PHI }, VALUES(value), (Values){ NULL, block->pred_count });
    insert_before(block->first, phi)->position = id;
    return value;
}

static void rename_instr(Renaming *renaming, Instr *instr)
{
    FOR_USES (use, instr) {
        if (!is_variable(*use))
            continue;
        Value value = renaming->names[use->id].latest.value;
        if (value.kind == VALUE_NONE && !is_copy(instr))
            value = is_predicate(*use) ? FALSE_VALUE : immediate(0);
        value.modifiers ^= value.kind == VALUE_NONE ? 0 : use->modifiers;
        *use = value;
    }
    bool vanishes = is_copy(instr) || instr->op.opcode == IR_UNDEFINED;
    FOR_RESULTS (result, instr) {
        if (!is_variable(*result))
            continue;
        uint32_t id = result->id;
        *result = !vanishes ? similar_variable(renaming->function, *result) : is_copy(instr) ? instr->src[0] : NO_VALUE;
        set_value(renaming, id, instr->block, *result);
    }
    if (vanishes)
        remove_instr(instr);
}

/* Only a variable that has changed since the first predecessor, or may change in a loop, needs looking at. */
static void rename_block(Renaming *renaming, Block *block, LiveWalk *walk)
{
    uint32_t first_pred = first_pred_index(block);
    bool closes_cycle = block->loop == block || renaming->function->irreducible;
    if (closes_cycle || first_pred + 1 < block->index) {
        live_walk_to(walk, entry_point(block));
        for (uint32_t i = 0; i < walk->count; i++) {
            uint32_t id = walk->ids[i];
            if (!closes_cycle && renaming->names[id].latest.block <= first_pred)
                continue;
            Value value = value_at_entry(renaming, block, id);
            if (!same_value(value, renaming->names[id].latest.value))
                set_value(renaming, id, block, value);
        }
    }
    FOR_INSTRS (instr, block) {
        if (instr->op.opcode != IR_PHI)
            rename_instr(renaming, instr);
    }
}

/* Drops the first `count` variables, which nothing names any more. */
static void drop_variables(Function *function, uint32_t count)
{
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            FOR_OPERANDS (value, instr)
                value->id -= is_variable(*value) ? count : 0;
        }
    }
    g_array_remove_range(function->variables, 0, count);
}

void enter_ssa(Function *function)
{
    limit_predecessors(function);
    uint32_t old_count = function->variables->len;
    g_auto(Liveness) live = find_liveness(function);
    g_autofree Name *names = g_new0(Name, old_count + 1);
    g_auto(LiveWalk) walk = live_walk_start(&live, NULL);
    Renaming renaming = { function, &live, names };
    FOR_BLOCKS (block, function)
        rename_block(&renaming, block, &walk);
    FOR_BLOCKS (block, function) {
        FOR_PHIS (phi, block) {
            for (uint32_t i = 0; i < block->pred_count; i++)
                phi->src[i] = value_at_exit(&renaming, block->preds[i], phi->position);
        }
    }
    for (uint32_t id = 0; id < old_count; id++)
        g_clear_pointer(&names[id].earlier, g_array_unref);
    pack_instrs(function);
    drop_variables(function, old_count);
    count_uses(function);
}
