/* What a warp does between bursts: barriers, fences, sleep and exit. */
#include "sim/sm/hooks.h"

void slot_block(Sm *sm, WarpSlot *slot, SlotState state, Stall stall)
{
    slot->state = (uint8_t)state;
    slot->operands = 0;
    slot->sub_core->view.short_wait &= ~(1U << slot->id);
    hold(slot, NEVER, stall);
    issue_enter(sm, slot);
    if (G_UNLIKELY(sm->hooks))
        hooks_warp_blocks(sm, slot);
}

static void finish_draining(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    if (slot->open_instructions)
        return;
    slot->hold_cycle = MAX(slot->drain_cycle, now_cycle + 1);
    slot->sub_core->draining |= 1U << slot->id;
    issue_enter(sm, slot);
}

/* Returns the warps of the block that a barrier has released. */
static uint32_t take_burst(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    const Config *config = sm->config;
    Burst *burst = &sm->workbench->burst;
    WarpState state = warp_run_ahead(slot->warp, burst, now_cycle);
    while (state == WARP_SLEEPS || (state == WARP_AT_FENCE && burst->argument == SCOPE_BLOCK) ||
           (state == WARP_ASYNC && async_serve(sm, slot, now_cycle))) {
        uint64_t sleep_cycles = (uint64_t)burst->argument * slot->tenant->launch->grid->setup.clock_mhz / 1000;
        if (state == WARP_SLEEPS)
            hold(slot, MAX(slot->hold_cycle, now_cycle + sleep_cycles), STALL_SLEEPING);
        else if (state == WARP_AT_FENCE)
            hold(slot, MAX(now_cycle, slot->drain_cycle) + config->sm.block_fence_cycles, STALL_MEMBAR);
        state = warp_run_ahead(slot->warp, burst, now_cycle);
    }

    switch (state) {
    case WARP_RUNS:
        slot->state = SLOT_RUNS;
        digest_burst(sm, slot, burst->step_count);
        issue_await_operands(sm, slot);
        break;
    case WARP_AWAITS_RESULT:
        slot_block(sm, slot, SLOT_AWAITS_WINDOW, STALL_LONG_SCOREBOARD);
        sm->window_waiters++;
        break;
    case WARP_AT_FENCE:
        slot_block(sm, slot, SLOT_AT_FENCE, STALL_MEMBAR);
        slot->memory_cycle =
            MAX(slot->memory_cycle, now_cycle + config->sm.gpu_fence_cycles +
                                        (burst->argument == SCOPE_CLUSTER ? config->cluster.release_cycles : 0));
        sm->window_waiters++;
        break;
    case WARP_ASYNC:
        break;
    case WARP_EXITED:
        if (sm->async)
            async_start_jobs(sm, slot, now_cycle);
        slot_block(sm, slot, SLOT_DRAINS, STALL_DRAIN);
        finish_draining(sm, slot, now_cycle);
        break;
    default:
        slot_block(sm, slot, state == WARP_AT_BARRIER ? SLOT_AT_BARRIER : SLOT_STUCK, STALL_BARRIER);
    }
    return burst->released_warps;
}

/* When the warps go on, if this op is the last arrival at their barrier. An SM counts arrivals one at a time. */
static uint64_t arrive(Sm *sm, const Op *op, uint64_t now_cycle)
{
    const Config *config = sm->config;
    /* A warpgroup's meeting is ours, not an instruction of the hardware's, and takes no time. */
    if (op->opcode == OP_WGMMA_COMMIT)
        return now_cycle + 1;
    if (op->opcode != OP_BARRIER)
        return now_cycle + config->sm.barrier_cycles;
    uint64_t arrival_cycle = now_cycle - MIN(now_cycle, (uint64_t)op->immediate * config->pipes.alu_interval_cycles);
    uint64_t counted_cycle = port_reserve(&sm->barrier_free_cycle, arrival_cycle, config->sm.barrier_warp_cycles);
    return MAX(counted_cycle + config->sm.barrier_cycles, now_cycle + 1) +
           (op->dst_count ? config->sm.barrier_result_cycles : 0);
}

void slot_refill(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    uint64_t release_cycle = arrive(sm, slot->tenant->ops[slot->last_op].op, now_cycle);
    uint32_t released = take_burst(sm, slot, now_cycle);
    if (released)
        warm_released(slot->block, released);
    while (released) {
        WarpSlot *waiter = &slot->block->warps[__builtin_ctz(released)];
        released &= released - 1;
        waiter->hold_cycle = release_cycle;
        released |= take_burst(sm, waiter, now_cycle);
    }
}

/* The window's end has made the SM's stores and atomics visible. A fence also waits for the warp's own to be timed. */
void slot_resume(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    if (slot->state == SLOT_AT_FENCE && !slot->open_instructions && !slot->open_writes) {
        slot->hold_cycle = MAX(now_cycle, slot->memory_cycle);
        lsu_empty_l1(sm);
    } else if (slot->state == SLOT_AWAITS_WINDOW) {
        slot->hold_cycle = now_cycle;
    } else {
        return;
    }
    sm->window_waiters--;
    slot_refill(sm, slot, now_cycle);
}

void slot_memory_done(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    if (slot->state == SLOT_RUNS && slot->operands >= scoreboard_entry(NEVER, 0))
        issue_await_operands(sm, slot);
    else if (slot->state == SLOT_DRAINS)
        finish_draining(sm, slot, now_cycle);
}
