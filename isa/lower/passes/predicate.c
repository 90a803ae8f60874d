/* Turns short branches into guarded ops. The sizes are the longest that ptxas 13.0 predicates. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/match.h"
#include "isa/lower/passes/passes.h"

enum { MAX_OPS_WITH_GLOBAL_LOAD = 22, MAX_ARM_PTX_COUNT = 1 << 12 };

/* By whether the branch is divergent, and by how many arms it has. */
static const uint32_t max_ops[2][2] = { { 6, 10 }, { 8, 14 } };

/* d = p ? op(old, ...) : old becomes d = old; @p d = op(d, ...), and the copy is usually coalesced. */
static void predicate_select(Function *function, Instr *select, uint32_t side)
{
    Value old = select->src[!side];
    Instr *def = def_of(function, select->src[side]);
    if (!def || def->block != select->block || def->op.dst_count != 1 || !is_pure(def) || is_guarded(def) ||
        old.kind != VALUE_REGISTER || def->op.pipe == PIPE_UNIFORM ||
        !made_only_for(function, select->src[side], (Opcode)def->op.opcode) || !is_variable(select->dst[0]))
        return;
    bool reads_old = false;
    FOR_USES (use, def) {
        if (same_value(unmodified(*use), old)) {
            use->id = select->dst[0].id;
            reads_old = true;
        }
    }
    if (!reads_old)
        return;
    remove_instr(def);
    insert_after(select, def);
    *def->guard = side ? inverted(select->src[2]) : select->src[2];
    def->dst[0] = select->dst[0];
    def->dst[0].merges = true;
    variable_of(function, def->dst[0])->def = def;
    instr_rewrite(function, select, (Op){ .opcode = OP_MOV }, VALUES(old));
}

void predicate_selects(Function *function)
{
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            for (uint32_t side = 0; side < 2 && instr->op.opcode == OP_SEL; side++)
                predicate_select(function, instr, side);
        }
    }
}

typedef struct {
    uint32_t ops;
    bool possible, loads_global, has_guarded_access;
} Arm;

static bool is_arm(const Block *block)
{
    return block->pred_count == 1 && block->succ[0] && !block->succ[1];
}

static bool is_global_load(const Instr *instr)
{
    return instr->op.opcode == OP_LOAD && instr->op.space <= SPACE_GLOBAL;
}

static Arm measure_arm(const Block *block, Value condition)
{
    Arm arm = { 0 };
    if (block->rare || block->ptx_count > MAX_ARM_PTX_COUNT)
        return arm;
    for (const Instr *instr = block->first; instr != block->last; instr = instr->next) {
        bool writes_condition = false;
        FOR_RESULTS (result, instr)
            writes_condition |= is_variable(*result) && result->id == condition.id;
        if (instr_traits(instr) & (TRAIT_COLLECTIVE | TRAIT_CONTROL) || instr->op.opcode == OP_SYSTEM_CALL ||
            writes_condition || (arm.ops > MAX_OPS_WITH_GLOBAL_LOAD && !block->guarded))
            return (Arm){ 0 };
        if (instr->op.opcode == IR_UNDEFINED)
            continue;
        /* Some op must carry the arm's count of PTX instructions. */
        arm.possible |= !is_guarded(instr);
        arm.has_guarded_access |= is_guarded(instr) && instr->op.pipe == PIPE_LSU;
        arm.ops += instr->op.weight;
        arm.loads_global |= is_global_load(instr);
    }
    return arm;
}

typedef struct {
    Function *function;
    const Liveness *live;
    uint32_t variable_count; /* that it knows of */
} Predicator;

/* An op that has a guard already runs where both hold. */
static void narrow_guard(Function *function, Instr *instr, Value condition, Instr **last_combination)
{
    if (!*last_combination || !same_value((*last_combination)->src[1], *instr->guard)) {
        *last_combination =
            insert_before(instr, instr_new(function, (Op){ .opcode = OP_PLOP3, .variant = LUT_A & LUT_B },
                                           VALUES(new_variable(function, CLASS_PREDICATE)),
                                           VALUES(condition, *instr->guard, TRUE_VALUE)));
    }
    *instr->guard = (*last_combination)->dst[0];
}

/* Moves an arm's ops before the branch. The other lanes go on to `other`, and need what is live there. */
static void guard_arm(const Predicator *predicator, Block *head, uint32_t side, const Block *other, int32_t ptx_count)
{
    Block *arm = head->succ[side];
    Value condition = side ? inverted(*head->last->guard) : *head->last->guard;
    Instr *combination = NULL;
    remove_instr(arm->last);
    FOR_INSTRS (instr, arm) {
        if (instr->op.opcode == IR_UNDEFINED)
            continue;
        insert_before(head->last, instr);
        if (is_guarded(instr)) {
            narrow_guard(predicator->function, instr, condition, &combination);
        } else {
            *instr->guard = condition;
            instr->op.guarded_ptx_count = (int16_t)(instr->op.guarded_ptx_count + ptx_count);
            ptx_count = 0;
        }
        FOR_RESULTS (result, instr) {
            result->merges |= is_variable(*result) && result->id < predicator->variable_count &&
                              is_live_at(predicator->live, result->id, entry_point(other));
            if (combination && result->kind == VALUE_PREDICATE && result->id == combination->src[1].id)
                combination = NULL;
        }
    }
    remove_pred(arm->succ[0], pred_index(arm->succ[0], arm));
    arm->succ[0] = NULL;
    arm->first = arm->last = NULL;
}

static int32_t side_ptx_count(const Block *head, uint32_t side, const Block *join)
{
    return (int32_t)(head->edge_ptx_count[side] + (head->succ[side] == join ? 0 : head->succ[side]->ptx_count));
}

static void convert(const Predicator *predicator, Block *head, Block *join)
{
    bool is_diamond = head->succ[0] != join && head->succ[1] != join;
    if (is_diamond) {
        guard_arm(predicator, head, 1, head->succ[0], side_ptx_count(head, 1, join));
        guard_arm(predicator, head, 0, join, side_ptx_count(head, 0, join));
        add_pred(predicator->function, join, head);
    } else {
        uint32_t side = head->succ[0] == join;
        head->ptx_count += head->edge_ptx_count[!side];
        guard_arm(predicator, head, side, join, side_ptx_count(head, side, join) - side_ptx_count(head, !side, join));
    }
    *head->last->guard = TRUE_VALUE;
    head->succ[0] = join;
    head->succ[1] = NULL;
    head->edge_ptx_count[0] = head->edge_ptx_count[1] = 0;
    head->divergent_branch = false;
}

/* Where the two sides meet, if each is an arm or goes straight there. */
static Block *find_join(const Block *head)
{
    Block *ends[2];
    for (uint32_t side = 0; side < 2; side++) {
        ends[side] = is_arm(head->succ[side]) ? head->succ[side]->succ[0] : NULL;
        if (ends[side] == head->succ[!side])
            return ends[side];
    }
    return ends[0] == ends[1] ? ends[0] : NULL;
}

static bool is_worth_it(const Block *head, const Block *join)
{
    Arm total = { .possible = true };
    uint32_t arms = 0;
    bool guarded = true;
    for (uint32_t side = 0; side < 2; side++) {
        if (head->succ[side] == join)
            continue;
        Arm arm = measure_arm(head->succ[side], *head->last->guard);
        total = (Arm){ total.ops + arm.ops, total.possible && arm.possible, total.loads_global || arm.loads_global,
                       total.has_guarded_access || arm.has_guarded_access };
        guarded &= head->succ[side]->guarded;
        arms++;
    }
    /* A branch to the exit becomes a guarded exit instead. */
    if (!total.possible || guarded || only_exits(join))
        return total.possible && guarded;
    /* A load that follows can then start before the arms. */
    for (const Instr *instr = join->first; instr && !total.loads_global; instr = instr->next)
        total.loads_global = is_global_load(instr);
    if (total.loads_global)
        return total.ops <= MAX_OPS_WITH_GLOBAL_LOAD;
    return !total.has_guarded_access && total.ops <= max_ops[head->divergent_branch][arms == 2];
}

void predicate_branches(Function *function)
{
    enum { MAX_NESTING = 2 };
    bool changed = true;
    for (uint32_t round = 0; round < MAX_NESTING && changed; round++) {
        const Liveness *live = liveness_of(function);
        Predicator predicator = { function, live, function->variables->len };
        changed = false;
        FOR_BLOCKS (block, function) {
            Block *join = block->succ[1] && is_variable(*block->last->guard) ? find_join(block) : NULL;
            if (join && is_worth_it(block, join)) {
                convert(&predicator, block, join);
                changed = true;
            }
        }
        if (changed) {
            forget_liveness(function);
            clean_flow(function);
        }
    }
}
