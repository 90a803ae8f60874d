#include "isa/lower/passes/divergence.h"
#include "isa/lower/passes/passes.h"

/* The blocks in which the two sides of a branch may be apart. */
typedef struct {
    Block *first; /* the branch's own, or the header of a loop that it leaves */
    Block *join;  /* where they meet, or NULL if they never do */
    bool exists;  /* false if there is no choice, or one side only exits */
} Region;

static bool leaves_kernel(const Block *block)
{
    return only_exits(block) || block->last->op.opcode == OP_TRAP;
}

/* Going round a loop again counts as going to whatever follows the loop. */
static Block *forward_target(const Function *function, const Block *from, Block *to)
{
    if (to->index > from->index)
        return to;
    return to->loop == to && loop_contains(to, from) && to->loop_end < function->blocks->len
               ? block_at(function, to->loop_end)
               : NULL;
}

static Block *meet(const Region *regions, Block *a, Block *b)
{
    while (a && b && a != b) {
        if (a->index < b->index)
            a = regions[a->index].join;
        else
            b = regions[b->index].join;
    }
    return a == b ? a : NULL;
}

/* One for each block's branch. The caller frees the array. */
static Region *find_regions(const Function *function)
{
    Region *regions = g_new0(Region, function->blocks->len);
    for (uint32_t i = function->blocks->len; i--;) {
        Block *block = block_at(function, i);
        Block *onward[2];
        uint32_t count = 0;
        for (uint32_t side = 0; side < 2 && block->succ[side]; side++) {
            if (!leaves_kernel(block->succ[side]))
                onward[count++] = forward_target(function, block, block->succ[side]);
        }
        Region *region = &regions[i];
        *region = (Region){ block,
                            count == 2 ? meet(regions, onward[0], onward[1])
                            : count    ? onward[0]
                                       : NULL,
                            count == 2 };
        for (Block *loop = block->loop; loop && !(region->join && loop_contains(loop, region->join));
             loop = loop->outer_loop)
            region->first = loop;
    }
    return regions;
}

typedef struct {
    Function *function;
    const Region *regions;
    bool *varies;        /* by variable: between the lanes of a warp */
    bool *mixes;         /* by block: lanes arrive that have taken different ways, or different numbers of trips */
    uint32_t *apart_end; /* by block: the end of the longest divergent region that starts there */
    bool changed;
} Analysis;

static bool makes_variation(const Analysis *analysis, const Instr *instr)
{
    switch (instr->op.opcode) {
    case IR_PHI:
        return analysis->mixes[instr->block->index];
    case OP_SPECIAL:
        return instr->op.variant < SPECIAL_WARPID;
    case OP_LOAD:
        return instr->op.space == SPACE_LOCAL || instr->op.space == SPACE_GENERIC;
    case OP_LOAD_CONSTANT:
        return false;
    default:
        return !is_pure(instr);
    }
}

static bool value_varies(const Analysis *analysis, Value value)
{
    return is_variable(value) && analysis->varies[value.id];
}

/* Whether it gives all lanes one result. It does not if the warp works in tiles: segments, or member masks that differ.
 */
static bool broadcasts(const Analysis *analysis, const Instr *instr)
{
    const Op *op = &instr->op;
    if (op->opcode == OP_BARRIER || op->opcode == OP_ACTIVE_MASK)
        return true;
    bool reads_one_lane = op->opcode == OP_SHUFFLE && op->variant == SHUFFLE_INDEX && !is_variable(instr->src[1]) &&
                          is_bits(instr->src[2], WARP_SIZE - 1);
    return (reads_one_lane || op->opcode == OP_VOTE || op->opcode == OP_REDUCE) &&
           !value_varies(analysis, instr->src[op->src_count - 1]);
}

static bool results_vary(const Analysis *analysis, const Instr *instr)
{
    if (broadcasts(analysis, instr))
        return false;
    FOR_USES (use, instr) {
        if (value_varies(analysis, *use))
            return true;
    }
    return makes_variation(analysis, instr);
}

static void note_divergent_branch(Analysis *analysis, Block *block)
{
    const Region *region = &analysis->regions[block->index];
    block->divergent_branch = analysis->changed = true;
    if (!region->exists)
        return;
    uint32_t *end = &analysis->apart_end[region->first->index];
    *end = MAX(*end, region->join ? region->join->index : UINT32_MAX);
    if (region->join)
        analysis->mixes[region->join->index] = true;
    if (region->first->loop == region->first && !(region->join && loop_contains(region->first, region->join)))
        analysis->mixes[region->first->index] = true;
}

static void propagate(Analysis *analysis, Block *block)
{
    FOR_INSTRS (instr, block) {
        FOR_RESULTS (result, instr) {
            if (is_variable(*result) && !analysis->varies[result->id] && results_vary(analysis, instr))
                analysis->varies[result->id] = analysis->changed = true;
        }
    }
    Value guard = *block->last->guard;
    if (!block->divergent_branch && value_varies(analysis, guard))
        note_divergent_branch(analysis, block);
}

/* ptxas adds up an integer atomic within the warp where it can see that the lanes have one address, and shared memory
 * has an instruction that counts the lanes on each word. */
static bool merges_lanes(const Analysis *analysis, const Instr *atomic)
{
    const Op *op = &atomic->op;
    if (op->type > TYPE_S64 || op->variant == ATOMIC_CAS || op->variant == ATOMIC_EXCH)
        return false;
    if (op->space == SPACE_SHARED && op->variant == ATOMIC_ADD && !op->dst_count && op->src_count == 2 &&
        is_bits(atomic->src[1], 1))
        return true;
    return !value_varies(analysis, atomic->src[0]);
}

bool *find_divergence(Function *function)
{
    enum { MAX_ROUNDS = 8 };
    uint32_t count = function->blocks->len;
    g_autofree Region *regions = find_regions(function);
    g_autofree bool *varies = g_new0(bool, function->variables->len + 1);
    g_autofree bool *mixes = g_new0(bool, count);
    g_autofree uint32_t *apart_end = g_new0(uint32_t, count);
    Analysis analysis = { function, regions, varies, mixes, apart_end, true };
    for (uint32_t round = 0; analysis.changed && round < MAX_ROUNDS; round++) {
        analysis.changed = false;
        FOR_BLOCKS (block, function)
            propagate(&analysis, block);
    }
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (instr->op.opcode == OP_ATOMIC && merges_lanes(&analysis, instr))
                instr->op.flags |= FLAG_MERGES_LANES;
        }
    }
    bool *together = g_new(bool, count);
    uint32_t end = function->ptx->is_entry ? 0 : UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        together[i] = i >= end && !(mixes[i] && apart_end[i] && block_at(function, i)->loop == block_at(function, i));
        end = MAX(end, apart_end[i]);
        FOR_INSTRS (instr, block_at(function, i))
            instr->converged = together[i] && !analysis.changed && !function->irreducible;
    }
    return together;
}

/* Since Volta a warp's lanes reconverge only at a convergence barrier, which takes a BSSY before they part and a BSYNC
 * where they meet. The executor needs neither, but each takes an issue slot. */
void add_convergence_barriers(Function *function)
{
    g_autofree Region *regions = find_regions(function);
    g_autofree bool *has_barrier = g_new0(bool, function->blocks->len);
    FOR_BLOCKS (block, function) {
        const Region *region = &regions[block->index];
        if (!block->divergent_branch || !region->exists || !region->join || has_barrier[region->join->index])
            continue;
        has_barrier[region->join->index] = true;
        bool leaves_loop = region->first->loop == region->first && !loop_contains(region->first, region->join);
        Instr *start = (leaves_loop ? region->first->dominator : block)->last;
        insert_before(start, nop_new(function, PIPE_BRANCH));
        /* At the head of a loop it would be issued on every trip. */
        Instr *sync = nop_new(function, PIPE_BRANCH);
        sync->op.variant = NOP_CONVERGES;
        insert_before(region->join->loop == region->join ? start : region->join->first, sync);
    }
}
