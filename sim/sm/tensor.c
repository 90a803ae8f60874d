/* A sub-core's Tensor Core. It takes products in order, so when each will finish is known as it issues.
 *
 * An mma holds the issue port until the unit can take the next. A wgmma goes into a queue, and its warp runs on. The
 * warp's groups of them have places in its scoreboard, after the registers, and wgmma.wait_group awaits one of those.
 */
#include "sim/sm/state.h"

/* A wgmma's reads go before loads and stores: on an H100, a stream of loads beside it does not slow it. */
static void read_shared_memory(Sm *sm, Tenant *tenant, const TimedOp *timed, uint64_t now_cycle)
{
    const uint32_t wavefronts = timed->tensor->wavefronts;
    sm->lsu_free_cycle = MAX(sm->lsu_free_cycle, now_cycle) + wavefronts;
    tenant->op_counters[timed->index].wavefronts += wavefronts;
    tenant->account.counters.shared_wavefronts += wavefronts;
    tenant->account.counters.lsu_cycles += wavefronts;
    series_add(&tenant->account.series, SAMPLE_SHARED_WAVEFRONTS, now_cycle, wavefronts);
}

/* Returns the cycle at which the queue has room for another. */
static uint64_t enter_queue(TensorCore *core, uint32_t depth, uint64_t done_cycle)
{
    core->done_cycles[core->oldest] = done_cycle;
    core->oldest = (core->oldest + 1) % depth;
    return core->done_cycles[core->oldest];
}

static uint64_t *groups_of(const WarpSlot *slot)
{
    return slot->scoreboard + slot->tenant->launch->program->wgmma_groups_place;
}

/* Place n has the end of the group with n newer ones, and of all before it. */
static void commit_group(uint64_t *groups)
{
    memmove(groups + 1, groups, (WGMMA_GROUPS - 1) * sizeof *groups);
    groups[0] = groups[WGMMA_GROUPS];
}

uint64_t tensor_issue(Sm *sm, WarpSlot *slot, const TimedOp *timed, uint64_t now_cycle)
{
    if (timed->op->opcode == OP_WGMMA_COMMIT) {
        commit_group(groups_of(slot));
        return now_cycle + 1;
    }
    SubCore *sub_core = slot->sub_core;
    TensorCore *core = &sub_core->tensor;
    const TensorCost *cost = timed->tensor;
    const uint64_t start_cycle = MAX(now_cycle, core->free_cycle), done_cycle = start_cycle + cost->latency_cycles;
    uint64_t port_cycle = now_cycle + cost->issue_cycles;
    core->free_cycle = start_cycle + cost->unit_cycles;
    slot->tenant->account.counters.tensor_cycles += cost->work_cycles;
    series_add(&slot->tenant->account.series, SAMPLE_TENSOR_CYCLES, now_cycle, cost->work_cycles);

    if (timed->op->opcode == OP_WGMMA) {
        uint64_t room_cycle = enter_queue(core, sm->config->tensor.wgmma_queue_depth, done_cycle);
        port_cycle = MAX(port_cycle, room_cycle);
        read_shared_memory(sm, slot->tenant, timed, now_cycle);
        uint64_t *open_group = &groups_of(slot)[WGMMA_GROUPS];
        *open_group = MAX(*open_group, scoreboard_entry(done_cycle, STALL_GMMA));
    } else {
        sub_core->dispatch_cycle = now_cycle + cost->register_cycles;
    }
    set_results(slot, timed, done_cycle, (Stall)timed->stall);
    return port_cycle;
}

/* The unit itself keeps a wgmma behind an earlier one that writes its accumulators. */
uint64_t tensor_wgmma_operands(const WarpSlot *slot, const TimedOp *timed)
{
    uint64_t latest = slot->scoreboard[timed->guard] + timed->guard_delay;
    for (uint32_t i = 0; i < timed->place_count; i++) {
        uint64_t entry = slot->scoreboard[timed->places[i]];
        if (scoreboard_stall(entry) != STALL_GMMA)
            latest = MAX(latest, entry);
    }
    return latest;
}
