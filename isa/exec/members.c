/* A .sync instruction in a diverged warp. It waits for the lanes of its member mask to reach an instruction of the same
 * kind, which since Volta need not be the same one (PTX ISA, shfl.sync). */
#include "isa/exec/state.h"

enum { MAX_SOURCES = 4, MAX_RESULTS = 2 };

static const Op *op_at(const Warp *warp, uint32_t pc)
{
    return &warp->grid->setup.program->ops[pc];
}

static bool waits_at_like(const Warp *warp, const Path *path, const Op *op)
{
    if (path->state != PATH_AT_MEMBERS)
        return false;
    const Op *other = op_at(warp, path->pc);
    return other->opcode == op->opcode && other->variant == op->variant && other->src_count == op->src_count;
}

/* Of the path's lanes, those whose living members are all among `arrived`. */
static uint32_t complete_lanes(const Warp *warp, const Path *path, uint32_t arrived)
{
    const Op *op = op_at(warp, path->pc);
    const Row *members = source_row(&warp->lanes, op->src[op->src_count - 1]);
    uint32_t complete = ~guard_lanes(warp, op, ALL_LANES);
    FOR_LANES (lane)
        complete |= (uint32_t) !(members->u32[lane] & warp->alive & ~arrived) << lane;
    return complete & path->mask;
}

/* One op that stands for several, on scratch registers: its sources first, and then its results. */
typedef struct {
    Row rows[MAX_SOURCES + MAX_RESULTS];
    uint32_t predicates[MAX_SOURCES + MAX_RESULTS];
    Operand operands[MAX_SOURCES + MAX_RESULTS];
    Op op;
} Joint;

static Operand scratch_operand(Operand like, uint32_t index)
{
    return (Operand){ (uint16_t)index, like.file == FILE_PREDICATE ? FILE_PREDICATE : FILE_REGISTER, 0 };
}

static void joint_take_sources(Joint *joint, const Warp *warp, const Op *op, uint32_t mask)
{
    for (uint32_t i = 0; i < op->src_count; i++) {
        joint->operands[i] = scratch_operand(op->src[i], i);
        if (op->src[i].file == FILE_PREDICATE)
            joint->predicates[i] |= source_predicate(&warp->lanes, op->src[i]) & mask;
        else
            row_merge(&joint->rows[i], source_row(&warp->lanes, op->src[i]), mask);
    }
    for (uint32_t i = 0; i < op->dst_count; i++)
        if (op->dst[i].file != FILE_NONE)
            joint->operands[MAX_SOURCES + i] = scratch_operand(op->dst[i], MAX_SOURCES + i);
    joint->op.dst_count = MAX(joint->op.dst_count, op->dst_count);
}

static void joint_give_results(const Joint *joint, Warp *warp, const Op *op, uint32_t mask)
{
    warp->lanes.mask = mask;
    for (uint32_t i = 0; i < op->dst_count; i++) {
        write_row(&warp->lanes, op->dst[i], &joint->rows[MAX_SOURCES + i]);
        write_predicate(&warp->lanes, op->dst[i], joint->predicates[MAX_SOURCES + i]);
    }
}

/* Executes the paths' ops as one, and moves each path past its own. */
static void run_jointly(Warp *warp, const Path *paths, uint32_t count)
{
    Joint joint = { .op = *op_at(warp, paths[0].pc) };
    joint.op.src = joint.operands;
    joint.op.dst = joint.operands + MAX_SOURCES;
    joint.operands[MAX_SOURCES].file = joint.operands[MAX_SOURCES + 1].file = FILE_NONE;
    Lanes lanes = { .files = { joint.rows }, .predicates = joint.predicates, .warp = warp };
    Burst *burst = warp->core->burst;
    for (const Path *path = paths; path < paths + count; path++) {
        const Op *op = op_at(warp, path->pc);
        burst->steps[burst->step_count + (path - paths)] = (Step){ path->pc, 0, path->mask };
        lanes.mask |= guard_lanes(warp, op, path->mask);
        joint_take_sources(&joint, warp, op, path->mask);
    }
    if (lanes.mask) /* what it tells the timing model goes with the first step */
        warp->grid->code[paths[0].pc].run(&joint.op, &lanes);

    burst->step_count += count;
    for (const Path *path = paths; path < paths + count; path++) {
        const Op *op = op_at(warp, path->pc);
        joint_give_results(&joint, warp, op, guard_lanes(warp, op, path->mask));
        warp->core->ptx_instructions += op->ptx_count + op->guarded_ptx_count;
        paths_park(warp, path->mask, path->pc + 1, PATH_READY);
    }
}

bool members_gather(Warp *warp, const Op *op)
{
    Path running = { warp->pc, warp->active, PATH_AT_MEMBERS };
    if (complete_lanes(warp, &running, warp->active) == warp->active)
        return true;
    if (warp->pending_count) { /* a waiting path's sources may be among them */
        end_burst(warp);
        return false;
    }

    paths_park(warp, running.mask, running.pc, PATH_AT_MEMBERS);
    uint32_t arrived = 0;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (waits_at_like(warp, path, op))
            arrived |= path->mask;

    Path complete[WARP_SIZE];
    uint32_t count = 0, kept = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        Path path = warp->paths[i];
        uint32_t lanes = waits_at_like(warp, &path, op) ? complete_lanes(warp, &path, arrived) : 0;
        if (lanes)
            complete[count++] = (Path){ path.pc, lanes, PATH_READY };
        path.mask &= ~lanes;
        if (path.mask)
            warp->paths[kept++] = path;
    }
    warp->path_count = kept;
    if (count)
        run_jointly(warp, complete, count);
    return false;
}
