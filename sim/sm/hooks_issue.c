/* Asking a scheduler that may decline, or be wrong; and the events of an issue. */
#include "sim/sm/hooks.h"
#include "sim/sm/stalls.h"

/* A longer decline is most likely an unsigned underflow, and counts towards a deadlock as one without end does. */
enum { MAX_AWAITED_CYCLES = 10000000 };

/* A declined warp is held like any other, and so costs nothing until it is offered again. */
static void set_aside(Sm *sm, SubCore *sub_core, WarpSet warps, uint64_t now_cycle, uint64_t until_cycle)
{
    until_cycle = CLAMP(until_cycle, now_cycle + 1, NEVER);
    uint64_t withheld_cycle = until_cycle - now_cycle > MAX_AWAITED_CYCLES ? now_cycle : until_cycle;
    FOR_BITS (id, warps) {
        WarpSlot *slot = sub_core->warps[id];
        WarpRecord *record = &sm->hooks->records[slot - sm->warps];
        record->withheld_cycle = MIN(record->withheld_cycle, withheld_cycle);
        stalls_charge_until(slot, now_cycle);
        hold(slot, until_cycle, STALL_POLICY);
        issue_enter(sm, slot);
    }
}

void hooks_take_wakes(Sm *sm, uint64_t cycle)
{
    bool wakes = false;
    FOR_UNITS (unit, &sm->hooks->units) {
        wakes |= unit->shown.wakes;
        unit->shown.wakes = false;
    }
    for (uint32_t i = 0; wakes && i < sm->hooks->warp_count; i++) {
        WarpSlot *slot = &sm->warps[sm->hooks->slots_by_age[i]];
        if (slot->state == SLOT_RUNS && slot->hold_stall == STALL_POLICY && slot->hold_cycle > cycle + 1) {
            slot->hold_cycle = cycle + 1;
            issue_enter(sm, slot);
        }
    }
}

static void announce_issue(Sm *sm, const WarpSlot *slot, uint64_t now_cycle)
{
    const PolicyWarp *warp = hooks_show_warp(sm, slot, now_cycle);
    const Step *step = slot->next;
    const Op *op = slot->tenant->ops[step->op].op;
    NOTIFY(sm, slot->tenant, now_cycle, on_issue, warp);
    if (op->opcode == OP_BRANCH || op->opcode == OP_BRANCH_INDIRECT) {
        PolicyBranch branch = { .pc = step->op,
                                .target_pc = op->opcode == OP_BRANCH ? (uint32_t)op->immediate : step->op,
                                .is_taken = !(step->flags & STEP_SKIPPED),
                                .is_divergent = step->flags & STEP_DIVERGED };
        NOTIFY(sm, slot->tenant, now_cycle, on_branch, warp, &branch);
    }
    if (step->flags & STEP_SPINNING) {
        PolicyWarp spinner = *warp;
        spinner.wait = WAIT_WARPS;
        NOTIFY(sm, slot->tenant, now_cycle, on_warp_yield, &spinner);
    }
}

static bool check_answer(const Unit *unit, const IssueView *view, WarpId id, WarpSet declined)
{
    if (declined & ~view->ready)
        unit_fail(unit, "it declined the warps 0x%x of sub-core %u, where only 0x%x are ready", declined,
                  view->sub_core, view->ready);
    else if (id > NO_WARP || (id != NO_WARP && !issue_can_run(view, id)))
        unit_fail(unit, "it picked warp %u of sub-core %u, which is not ready; the set of those that are is 0x%x", id,
                  view->sub_core, view->ready);
    else if (declined >> id & 1)
        unit_fail(unit, "it picked warp %u of sub-core %u, and declined it too", id, view->sub_core);
    else
        return true;
    return false;
}

/* A pick is counted for the launch of a warp that is offered. */
WarpId hooks_pick(Sm *sm, SubCore *sub_core, uint64_t now_cycle)
{
    SmHooks *hooks = sm->hooks;
    const IssueView *view = &sub_core->view;
    Unit *unit = hooks->units.by_role[ROLE_SCHEDULER];
    hooks->now_cycle = now_cycle;
    hooks->decline.warps = 0;
    unit_enter(unit, now_cycle, &sub_core->warps[warp_set_first(view->ready)]->tenant->account.counters);
    WarpId id = sm->pick(view);
    PolicyDecline decline = hooks->decline;
    if (!check_answer(unit, view, id, decline.warps)) {
        id = NO_WARP;
        decline = (PolicyDecline){ view->ready, NEVER };
    }
    if (decline.warps)
        set_aside(sm, sub_core, decline.warps, now_cycle, decline.until_cycle);
    if (id == NO_WARP) {
        set_aside(sm, sub_core, view->ready & ~decline.warps, now_cycle, now_cycle + 1);
    } else {
        WarpRecord *record = &hooks->records[sub_core->warps[id] - sm->warps];
        if (hooks->watches_issue)
            announce_issue(sm, sub_core->warps[id], now_cycle);
        record->shown.issued++;
        record->shown.last_issue_cycle = now_cycle;
        record->withheld_cycle = NEVER;
    }
    if (unit->shown.wakes || hooks->watches_issue)
        hooks_take_wakes(sm, now_cycle);
    return id;
}
