/* Into static single assignment form: each variable gets one definition, and a phi stands where two meet. Copies
 * vanish on the way. No op but a branch may be guarded. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/passes.h"
#include "isa/lower/passes/stack.h"

enum { MAX_PHI_SOURCES = UINT8_MAX };

/* What a variable holds from the exit of a block on, in the order of the blocks, wherever it is live. */
typedef struct {
    uint32_t block;
    Value value;
} Change;

typedef struct {
    Change latest;
    GArray *earlier;       /* NULL if there are none that matter */
    GList link;            /* in Renaming.recent, if its `data` is set */
    uint32_t suspected_at; /* a block, plus one */
} Name;

/* A variable that is live where blocks meet, and may need a phi there. */
typedef struct {
    uint32_t live_from; /* the first point of its run */
    uint32_t id;
} Suspect;

typedef struct {
    Function *function;
    const Liveness *live;
    Name *names;
    GQueue recent; /* the Names that may yet be live from block to block, the one that changed last first */
    Lists kills;   /* by block, the variables that it overwrites */
    STACK_OF(Suspect) suspects;
} Renaming;

static bool is_live_after(const Liveness *live, uint32_t id, uint32_t point)
{
    return live->first_run[id] < live->first_run[id + 1] && live->runs[live->first_run[id + 1] - 1].end > point;
}

static void drop_from_recent(Renaming *renaming, Name *name)
{
    if (name->link.data)
        g_queue_unlink(&renaming->recent, &name->link);
    name->link.data = NULL;
}

static void set_value(Renaming *renaming, uint32_t id, const Block *block, Value value)
{
    Name *name = &renaming->names[id];
    if (is_live_after(renaming->live, id, 0)) {
        bool has_earlier = name->earlier || name->latest.value.kind != VALUE_NONE;
        if (has_earlier && name->latest.block != block->index) {
            if (!name->earlier)
                name->earlier = g_array_new(false, false, sizeof(Change));
            g_array_append_val(name->earlier, name->latest);
        }
        drop_from_recent(renaming, name);
        name->link.data = name;
        g_queue_push_head_link(&renaming->recent, &name->link);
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

static void suspect(Renaming *renaming, const Block *block, uint32_t id)
{
    if (renaming->names[id].suspected_at == block->index + 1)
        return;
    renaming->names[id].suspected_at = block->index + 1;
    const Run *run = find_run(renaming->live, id, entry_point(block));
    if (run)
        *STACK_PUSH(renaming->suspects) = (Suspect){ run->first, id };
}

static void suspect_changed_since(Renaming *renaming, const Block *block, uint32_t first_pred)
{
    for (GList *link = renaming->recent.head, *next; link; link = next) {
        Name *name = link->data;
        uint32_t id = (uint32_t)(name - renaming->names);
        if (name->latest.block <= first_pred)
            return;
        next = link->next;
        if (is_live_after(renaming->live, id, entry_point(block)))
            suspect(renaming, block, id);
        else
            drop_from_recent(renaming, name);
    }
}

static void suspect_written_in_loop(Renaming *renaming, const Block *header)
{
    const Lists *kills = &renaming->kills;
    for (uint32_t i = kills->first[header->index]; i < kills->first[header->loop_end]; i++)
        suspect(renaming, header, kills->items[i]);
}

static int compare_suspects(const void *first, const void *second)
{
    const Suspect *a = first;
    const Suspect *b = second;
    bool is_earlier = a->live_from != b->live_from ? a->live_from < b->live_from : a->id < b->id;
    return is_earlier ? -1 : 1;
}

static void name_at_entry(Renaming *renaming, Block *block, uint32_t id)
{
    Value value = value_at_entry(renaming, block, id);
    if (!same_value(value, renaming->names[id].latest.value))
        set_value(renaming, id, block, value);
}

/* Only a variable that has changed since the first predecessor, or may change in a loop, needs looking at. They are
 * taken in the order of a LiveWalk. */
static void name_suspects(Renaming *renaming, Block *block)
{
    renaming->suspects.count = 0;
    suspect_changed_since(renaming, block, first_pred_index(block));
    if (block->loop == block)
        suspect_written_in_loop(renaming, block);
    if (renaming->suspects.count > 1)
        qsort(renaming->suspects.at, renaming->suspects.count, sizeof(Suspect), compare_suspects);
    for (uint32_t i = 0; i < renaming->suspects.count; i++)
        name_at_entry(renaming, block, renaming->suspects.at[i].id);
}

static void rename_block(Renaming *renaming, Block *block, LiveWalk *walk)
{
    if (renaming->function->irreducible) {
        live_walk_to(walk, entry_point(block));
        for (uint32_t i = 0; i < walk->count; i++)
            name_at_entry(renaming, block, walk->ids[i]);
    } else {
        name_suspects(renaming, block);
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
    const Liveness *live = liveness_of(function);
    g_autofree Name *names = g_new0(Name, old_count + 1);
    g_auto(LiveWalk) walk = live_walk_start(live, NULL);
    Renaming renaming = { .function = function, .live = live, .names = names, .kills = kills_by_block(live) };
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
    lists_clear(&renaming.kills);
    g_free(renaming.suspects.at);
    forget_liveness(function);
    pack_instrs(function);
    drop_variables(function, old_count);
    count_uses(function);
}
