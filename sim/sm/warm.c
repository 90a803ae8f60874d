/* All the other SMs have run since this one did, and pushed it out of the host's cache. What its next window will need
 * is fetched here, in passes: each finds the addresses for the next. Nothing here changes a result. */
#include "isa/host_cache.h"
#include "sim/memory/cache.h"
#include "sim/sm/state.h"

enum {
    STEPS_IN_A_WINDOW = 24, /* that a warp of a full SM is likely to issue */
    MOST_SCOREBOARD_BYTES = 640,
    FEW_LINES = 2,
};

void sm_expect(const Sm *sm)
{
    host_prefetch(sm, sizeof(Sm));
}

void warm_sub_cores(const Sm *sm)
{
    host_touch(sm->tenants, offsetof(Tenant, account.counters.policy_counts));
    host_touch(sm->sub_cores, sm->sub_core_count * sizeof(SubCore));
    host_touch(sm->queue_cycles, lsu_queue_places(sm->config) * sizeof *sm->queue_cycles);
    l1_expect(sm->l1);
}

void warm_l1_sets(const Sm *sm, const DigestWord *next)
{
    for (uint32_t i = 1; i <= MIN(next->digest.line_count, FEW_LINES); i++)
        cache_expect(l1_tags(sm->l1), next[i].line.line);
    if (next->digest.line_count > FEW_LINES)
        host_prefetch(next + 1, next->digest.line_count * sizeof *next);
}

static void warm_burst(const WarpSlot *slot)
{
    size_t steps = (size_t)(slot->end - slot->next);
    host_touch(slot->next, MIN(steps, STEPS_IN_A_WINDOW) * sizeof(Step));
    host_touch(slot->next_digest, sizeof(DigestWord));
    host_touch(slot->scoreboard, MIN(slot->tenant->scoreboard_bytes, MOST_SCOREBOARD_BYTES));
    if (steps <= STEPS_IN_A_WINDOW)
        host_touch(slot->warp, WARP_HOT_BYTES);
}

void warm_warps(const Sm *sm, uint64_t end_cycle)
{
    const WarpSlot *slots[MAX_SUB_CORES * SUB_CORE_MAX_WARPS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < sm->sub_core_count; i++) {
        FOR_BITS (id, board_ready(&sm->sub_cores[i].board, soon(sm, end_cycle - 1))) {
            slots[count] = sm->sub_cores[i].warps[id];
            warm_slot(slots[count++]);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (slots[i]->state == SLOT_RUNS)
            warm_burst(slots[i]);
    for (uint32_t i = 0; i < count; i++)
        if (slots[i]->state == SLOT_RUNS && slots[i]->timed->port == PORT_GLOBAL)
            warm_l1_sets(sm, slots[i]->next_digest);
}

void warm_released(const BlockSlot *block, uint32_t warps)
{
    FOR_BITS (index, warps)
        warm_slot(&block->warps[index]);
    FOR_BITS (index, warps) {
        host_touch(block->warps[index].scoreboard, MIN(block->tenant->scoreboard_bytes, MOST_SCOREBOARD_BYTES));
        host_touch(block->warps[index].burst, sizeof(Step));
    }
}
