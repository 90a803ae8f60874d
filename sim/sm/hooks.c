/* An SM's policies, and the events in the lives of its launches, blocks and warps. */
#include "sim/sm/hooks.h"

/* It can be trusted to pick a ready warp, and looks only at its IssueView; there, not at `short_wait`. */
static bool is_simple(const KnownPolicy *known)
{
    return !known->path && !known->parameter_count && !known->counter_count;
}

void hooks_init(Sm *sm, Roster *roster)
{
    uint32_t slots = sm->config->sm.max_warps;
    SmHooks *hooks = sm->hooks = g_malloc0(sizeof(SmHooks) + slots * sizeof(WarpRecord));
    units_init(&hooks->units, roster, SITE_SM, sm->number, sm);
    Unit *scheduler = hooks->units.by_role[ROLE_SCHEDULER];
    sm->pick = scheduler->policy->pick;
    if (hooks->units.count == 1 && is_simple(scheduler->chosen->known)) {
        hooks_destroy(sm);
        return;
    }
    hooks->cache = cache_hooks_new(&hooks->units, ROLE_L1_REPLACEMENT);
    for (uint32_t i = 0; i < sm->config->sm.sub_cores; i++) {
        sm->sub_cores[i].view.unit = &scheduler->shown;
        sm->sub_cores[i].view.decline = &hooks->decline;
    }
    FOR_UNITS (unit, &hooks->units) {
        unit->shown.slots_by_age = hooks->slots_by_age;
        unit->shown.warp_state_bytes = unit->policy->warp_state_bytes;
        unit->shown.warp_states = g_malloc0(slots * unit->policy->warp_state_bytes + 1);
        unit->shown.look_at_warp = hooks_look_at_warp;
        hooks->watches_issue |= unit->policy->on_issue || unit->policy->on_branch || unit->policy->on_warp_yield;
    }
}

void hooks_destroy(Sm *sm)
{
    if (!sm->hooks)
        return;
    g_clear_pointer(&sm->hooks->cache, cache_hooks_free);
    units_destroy(&sm->hooks->units);
    g_clear_pointer(&sm->hooks, g_free);
}

/* A tick is counted for the launch of the oldest warp. */
uint64_t hooks_tick(Sm *sm, uint64_t now_cycle)
{
    SmHooks *hooks = sm->hooks;
    uint64_t next_cycle = NEVER;
    hooks->now_cycle = now_cycle;
    FOR_UNITS (unit, &hooks->units) {
        uint64_t *due_cycle = &hooks->tick_cycles[unit - hooks->units.items], period = unit->policy->tick_cycles;
        if (!unit->policy->on_tick)
            continue;
        if (*due_cycle <= now_cycle) {
            if (hooks->warp_count && now_cycle % period == 0)
                unit->policy->on_tick(
                    unit_enter(unit, now_cycle, &sm->warps[hooks->slots_by_age[0]].tenant->account.counters));
            *due_cycle = (now_cycle / period + 1) * period;
        }
        next_cycle = MIN(next_cycle, *due_cycle);
    }
    hooks_take_wakes(sm, now_cycle);
    return next_cycle;
}

static void set_warp_count(SmHooks *hooks, uint32_t count)
{
    hooks->warp_count = count;
    FOR_UNITS (unit, &hooks->units)
        unit->shown.warp_count = count;
}

static void admit_warp(SmHooks *hooks, uint32_t slot, const PolicyBlock *block, uint64_t now_cycle)
{
    WarpRecord *record = &hooks->records[slot];
    record->shown = (PolicyWarp){ .block = block,
                                  .slot = slot,
                                  .start_number = hooks->warps_started++,
                                  .start_cycle = now_cycle,
                                  .last_issue_cycle = now_cycle };
    record->withheld_cycle = NEVER;
    record->is_resident = true;
    hooks->slots_by_age[hooks->warp_count] = (uint8_t)slot;
    set_warp_count(hooks, hooks->warp_count + 1);
    FOR_UNITS (unit, &hooks->units)
        memset(policy_warp_state(&unit->shown, slot), 0, unit->shown.warp_state_bytes);
}

static void dismiss_warp(SmHooks *hooks, uint32_t slot)
{
    uint8_t *place = memchr(hooks->slots_by_age, (int)slot, hooks->warp_count);
    memmove(place, place + 1, (size_t)(hooks->slots_by_age + hooks->warp_count - 1 - place));
    set_warp_count(hooks, hooks->warp_count - 1);
    hooks->records[slot].is_resident = false;
}

void hooks_block_starts(Sm *sm, const BlockSlot *block, uint64_t now_cycle)
{
    SmHooks *hooks = sm->hooks;
    Tenant *tenant = block->tenant;
    hooks->now_cycle = now_cycle;
    if (!tenant->shown.kernel) {
        tenant->shown = launch_shown(tenant->launch->grid, tenant->launch->occupancy->blocks_per_sm);
        NOTIFY(sm, tenant, now_cycle, on_kernel_start, &tenant->shown);
    }
    uint32_t first = (uint32_t)(block->warps - sm->warps);
    PolicyBlock *shown = &hooks->records[first].block;
    *shown = (PolicyBlock){ &tenant->shown, block->number, first };
    NOTIFY(sm, tenant, now_cycle, on_block_start, shown);
    for (uint32_t slot = first; slot < first + tenant->shown.warps_per_block; slot++) {
        admit_warp(hooks, slot, shown, now_cycle);
        NOTIFY(sm, tenant, now_cycle, on_warp_start, hooks_show_warp(sm, &sm->warps[slot], now_cycle));
    }
    hooks_take_wakes(sm, now_cycle);
}

void hooks_warp_blocks(Sm *sm, const WarpSlot *slot)
{
    uint64_t now_cycle = sm->hooks->now_cycle;
    const PolicyWarp *warp = hooks_show_warp(sm, slot, now_cycle);
    if (warp->wait != WAIT_WARPS && warp->wait != WAIT_EXITED)
        return;
    NOTIFY(sm, slot->tenant, now_cycle, on_warp_yield, warp);
    hooks_take_wakes(sm, now_cycle);
}

void hooks_warp_ends(Sm *sm, const WarpSlot *slot, uint64_t now_cycle)
{
    const PolicyWarp *warp = hooks_show_warp(sm, slot, now_cycle);
    NOTIFY(sm, slot->tenant, now_cycle, on_warp_end, warp);
    dismiss_warp(sm->hooks, warp->slot);
    if (slot->block->live_warps == 1) {
        NOTIFY(sm, slot->tenant, now_cycle, on_block_end, warp->block);
    }
    hooks_take_wakes(sm, now_cycle);
}

/* A launch that was stopped still has warps. */
void hooks_launch_ends(Tenant *tenant, uint64_t cycle)
{
    Sm *sm = tenant->sm;
    if (!tenant->shown.kernel)
        return;
    FOR_SLOTS (slot, sm)
        if (slot->tenant == tenant && sm->hooks->records[slot - sm->warps].is_resident)
            dismiss_warp(sm->hooks, (uint32_t)(slot - sm->warps));
    NOTIFY(sm, tenant, cycle, on_kernel_end, &tenant->shown);
}

uint32_t sm_limit_blocks(Sm *sm, const PolicyLaunch *launch, uint64_t cycle, Counters *counters)
{
    Unit *unit = sm->hooks->units.by_role[ROLE_THROTTLE];
    return unit->policy->limit_blocks(unit_enter(unit, cycle, counters), launch);
}

const void *sm_placer_state(const Sm *sm)
{
    return sm->hooks->units.by_role[ROLE_PLACEMENT]->shown.state;
}

uint64_t sm_withheld_cycle(const Sm *sm, const Warp *warp)
{
    for (uint32_t i = 0; sm->hooks && i < sm->hooks->warp_count; i++)
        if (sm->warps[sm->hooks->slots_by_age[i]].warp == warp)
            return sm->hooks->records[sm->hooks->slots_by_age[i]].withheld_cycle;
    return NEVER;
}
