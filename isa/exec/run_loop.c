/* The run loop: a warp executes ops, and leaves a step for each. */
#include "isa/exec/shortcut_take.h"
#include "isa/exec/state.h"

enum { MOST_STEPS = BURST_STEPS - WARP_SIZE }; /* paths that meet at different ops leave a step each */

static bool names_pending(const Warp *warp, const Operand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].file == FILE_REGISTER && warp_awaits_register(warp, operands[i].index))
            return true;
    return false;
}

static bool awaits_journal(const Warp *warp, const Op *op)
{
    return warp->pending_count > MAX_PENDING_REGISTERS - MAX_ACCESS_WORDS ||
           names_pending(warp, op->src, op->src_count) || names_pending(warp, op->dst, op->dst_count);
}

typedef enum { OP_RUNS, OP_WAS_SEEN_TO, BURST_IS_OVER } Verdict;

/* The rare cases, out of the run loop's way. */
static G_GNUC_NO_INLINE Verdict check_op(Warp *warp, const Op *op, uint32_t checks)
{
    Core *core = warp->core;
    if (warp->pending_count && awaits_journal(warp, op))
        return BURST_IS_OVER;
    if (!guard_lanes(warp, op, warp->active))
        return OP_RUNS;
    if ((checks & TRAIT_MEMBER_MASK) && warp->active != warp->alive && !members_gather(warp, op))
        return OP_WAS_SEEN_TO;
    if (checks & TRAIT_ORDERED) {
        core->burst->steps[core->burst->step_count++] = (Step){ warp->pc, STEP_UNEXECUTED, warp->active };
        core->ptx_instructions += op->ptx_count + op->guarded_ptx_count;
        return BURST_IS_OVER;
    }
    return OP_RUNS;
}

/* After an op that may have changed which lanes run. False if the burst is over. */
static bool look_up(Warp *warp)
{
    const Burst *burst = warp->core->burst;
    paths_schedule(warp);
    if (burst->step_count) {
        Step *last = &burst->steps[burst->step_count - 1];
        if (warp->active && warp->pc != last->op + 1U)
            last->flags |= STEP_JUMPED;
    }
    return warp->active && !warp->core->burst_ends;
}

/* An assignment would write the fields one by one, and read the old ones first. */
static inline void step_write(Step *to, Step step)
{
    uint64_t bits = step_bits(step);
    __asm__("" : "+r"(bits));
    memcpy(to, &bits, sizeof bits);
}

static inline uint32_t guarded_lanes(const Warp *warp, const BoundOp *bound, uint32_t active)
{
    return active & (warp->lanes.predicates[bound->guard] ^ bound->guard_flip);
}

/* It may be below zero, and then wraps round: see Op.guarded_ptx_count. */
static inline uint64_t count_ptx(const BoundOp *first, const BoundOp *end)
{
    return (uint64_t)((int64_t)end->ptx_before - first->ptx_before);
}

static inline void run_op(Warp *warp, Burst *burst, const BoundOp *bound, uint32_t pc, uint64_t *ptx_instructions)
{
    uint32_t active = warp->active, mask = guarded_lanes(warp, bound, active);
    Step *step = &burst->steps[burst->step_count];
    warp->pc = pc + 1;
    if (G_LIKELY(mask)) {
        step_write(step, (Step){ pc, 0, active });
        *ptx_instructions += count_ptx(bound, bound + 1);
        warp->lanes.mask = mask;
        bound->run(bound->op, &warp->lanes);
    } else {
        step_write(step, (Step){ pc, STEP_SKIPPED, active });
        *ptx_instructions += bound->op->ptx_count;
    }
    burst->step_count++;
}

/* So many ops that only compute, and so change nothing that the run loop looks at. */
static inline void run_stretch(Warp *warp, Burst *burst, const BoundOp *first, uint32_t count,
                               uint64_t *ptx_instructions)
{
    uint32_t active = warp->active;
    Step *steps = &burst->steps[burst->step_count];
    StepQuad quad = step_quad_from((Step){ warp->pc, 0, active });
    for (uint32_t i = 0; i < count; i += QUAD_STEPS, quad += step_bits((Step){ .op = QUAD_STEPS }))
        memcpy(&steps[i], &quad, sizeof quad);
    warp->pc += count;
    burst->step_count += count;

    const BoundOp *end = first + count;
    *ptx_instructions += count_ptx(first, end);
    for (const BoundOp *bound = first; bound < end; bound++) {
        if (active == ALL_LANES) {
            Row *registers = warp->lanes.files[FILE_REGISTER];
            while (shortcut_take(&bound->shortcut, &warp->lanes, registers))
                if (++bound == end)
                    return;
        }
        warp->lanes.mask = guarded_lanes(warp, bound, active);
        if (G_LIKELY(warp->lanes.mask)) {
            bound->run(bound->op, &warp->lanes);
        } else {
            steps[bound - first].flags = STEP_SKIPPED;
            *ptx_instructions -= (uint64_t)bound->op->guarded_ptx_count;
        }
    }
}

__attribute__((flatten)) void EXEC_SYMBOL(run_burst)(Warp *warp)
{
    Core *core = warp->core;
    Burst *burst = core->burst;
    const BoundOp *code = warp->grid->code;
    uint64_t ptx_instructions = 0;
    while (burst->step_count < MOST_STEPS) {
        const BoundOp *bound = &code[warp->pc];
        if (bound->stretch_ops && !warp->pending_count && warp->pc < warp->limit) {
            /* An op after which the burst must end, or the warp look up, is left to the code below. */
            uint32_t count = MIN(bound->stretch_ops, MIN(warp->limit - warp->pc, MOST_STEPS - burst->step_count) - 1);
            run_stretch(warp, burst, bound, count, &ptx_instructions);
            bound += count;
        }
        core->op = bound->op;
        if (G_UNLIKELY(bound->checks | warp->pending_count)) {
            Verdict verdict = check_op(warp, bound->op, bound->checks);
            if (verdict == BURST_IS_OVER || (verdict == OP_WAS_SEEN_TO && !look_up(warp)))
                break;
            if (verdict == OP_WAS_SEEN_TO)
                continue;
        }
        run_op(warp, burst, bound, warp->pc, &ptx_instructions);
        if (G_UNLIKELY(warp->pc >= warp->limit) && !look_up(warp))
            break;
    }
    core->ptx_instructions += ptx_instructions;
}
