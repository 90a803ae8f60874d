#include "sim/sm/stalls.h"

void stalls_charge_until(WarpSlot *slot, uint64_t cycle)
{
    if (cycle <= slot->charged_cycle)
        return;
    Tenant *tenant = slot->tenant;
    uint64_t released_cycle = CLAMP(slot->hold_cycle, slot->charged_cycle, cycle);
    charge(tenant, &tenant->op_counters[slot->last_op], slot->hold_stall, released_cycle - slot->charged_cycle);
    slot->charged_cycle = cycle;
    if (released_cycle == cycle)
        return;
    OpCounters *counters = &tenant->op_counters[slot->timed->index];
    uint64_t awake_cycle = CLAMP(slot->operands >> STALL_BITS, released_cycle, cycle);
    charge(tenant, counters, scoreboard_stall(slot->operands), awake_cycle - released_cycle);
    if (awake_cycle == cycle)
        return;
    uint16_t passed_over = uncharged_offers(slot->sub_core, slot);
    uint32_t throttled_cycles = (uint32_t)(cycle - awake_cycle - passed_over);
    slot->charged_offers += passed_over;
    charge(tenant, counters, STALL_NOT_SELECTED, passed_over);
    charge(tenant, counters, slot->timed->port_stall, throttled_cycles);
    slot->passed_over_cycles += passed_over;
}
