/* A reason for each cycle of each warp. A warp is first held, for a reason that lies in the op that it issued last;
 * then it waits for its next op's operands; and then it is awake. In each cycle awake it is either offered to the
 * scheduler, which its board counts, or throttled by a busy port. So a wait is charged in one go, when it ends. */
#ifndef SIM_SM_STALLS_H
#define SIM_SM_STALLS_H

#include "sim/sm/state.h"

static inline void charge(Tenant *tenant, OpCounters *counters, uint32_t stall, uint64_t cycles)
{
    counters->stall_cycles[stall] += cycles;
    tenant->account.counters.stall_cycles[stall] += cycles;
}

/* Cycles in which the warp was ready, and that have not been charged. */
static inline uint16_t uncharged_offers(const SubCore *sub_core, const WarpSlot *slot)
{
    return (uint16_t)(board_offers(&sub_core->board, slot->id) - slot->charged_offers);
}

/* Gives a reason to each of the warp's cycles before this one. */
void stalls_charge_until(WarpSlot *slot, uint64_t cycle);

/* The same for a warp that issues in this cycle, and so has waited for nothing beyond it; and for that cycle too. */
static inline void stalls_charge_issue(const SubCore *sub_core, WarpSlot *slot, OpCounters *counters, uint64_t cycle)
{
    Tenant *tenant = slot->tenant;
    uint64_t charged_cycle = slot->charged_cycle, operands = slot->operands;
    uint64_t released_cycle = MAX(slot->hold_cycle, charged_cycle);
    charge(tenant, &tenant->op_counters[slot->last_op], slot->hold_stall, released_cycle - charged_cycle);
    uint64_t awake_cycle = MAX(operands >> STALL_BITS, released_cycle);
    charge(tenant, counters, scoreboard_stall(operands), awake_cycle - released_cycle);
    uint16_t offers = board_offers(&sub_core->board, slot->id), passed_over = offers - slot->charged_offers - 1;
    slot->charged_offers = offers;
    charge(tenant, counters, STALL_NOT_SELECTED, passed_over);
    charge(tenant, counters, slot->timed->port_stall, cycle - awake_cycle - passed_over);
    counters->executed++;
    tenant->account.counters.stall_cycles[STALL_SELECTED]++;
    slot->charged_cycle = cycle + 1;
}

#endif
