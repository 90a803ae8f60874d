/* A launch on one SM: what it has there, and what is counted and logged of it. */
#include "sim/sm/hooks.h"
#include "sim/sm/stalls.h"

Tenant *tenant_new(Sm *sm, const TimedLaunch *launch)
{
    Tenant *tenant = g_new0(Tenant, 1);
    tenant->ops = launch->program->ops;
    tenant->op_counters = launch->op_counters[0];
    tenant->scoreboard_bytes = launch->program->scoreboard_places * sizeof(uint64_t);
    tenant->launch = launch;
    tenant->sm = sm;
    tenant->core = core_new(sm->number, false);
    tenant->constants = constant_cache_new(sm->config, &tenant->account.counters);
    tenant->blocks = g_new0(BlockSlot *, sm->config->sm.max_warps);
    tenant->code_lines = g_new0(CodeLine, launch->program->code_lines);
    tenant->stall_sample_cycle = NEVER;
    series_init(&tenant->account.series, launch->source, SERIES_SM, sm->number);
    series_init(&tenant->stall_series, launch->source, SERIES_STALLS, sm->number);
    trace_init(tenant);
    async_admit(sm, launch->grid);
    tenant->next = sm->tenants;
    return sm->tenants = tenant;
}

void tenant_free(Tenant *tenant)
{
    Sm *sm = tenant->sm;
    Tenant **link = &sm->tenants;
    while (*link != tenant)
        link = &(*link)->next;
    *link = tenant->next;
    async_dismiss(sm, tenant);
    blocks_free(tenant);
    constant_cache_free(tenant->constants);
    core_free(tenant->core);
    series_destroy(&tenant->account.series);
    series_destroy(&tenant->stall_series);
    g_clear_pointer(&tenant->trace, g_array_unref);
    g_clear_pointer(&tenant->next_issues, g_free);
    g_free(tenant->code_lines);
    g_free(tenant);
}

Core *tenant_core(const Tenant *tenant)
{
    return tenant->core;
}

const Counters *tenant_counters(const Tenant *tenant)
{
    return &tenant->account.counters;
}

bool tenant_is_idle(const Tenant *tenant, uint64_t *cycle)
{
    *cycle = MAX(*cycle, tenant->idle_cycle);
    return !tenant->in_flight;
}

void tenant_count_residents(Tenant *tenant, uint64_t cycle)
{
    Account *account = &tenant->account;
    if (tenant->resident_warps) {
        account->counters.sm_active_cycles += cycle - tenant->resident_since;
        account->counters.warp_cycles += (cycle - tenant->resident_since) * tenant->resident_warps;
        series_add_span(&account->series, SAMPLE_WARP_CYCLES, tenant->resident_since, cycle, tenant->resident_warps);
    }
    tenant->resident_since = cycle;
}

void tenant_sample_stalls(Tenant *tenant, uint64_t cycle)
{
    FOR_SLOTS (slot, tenant->sm)
        warm_slot(slot);
    FOR_SLOTS (slot, tenant->sm)
        if (slot->state != SLOT_EMPTY && slot->tenant == tenant)
            stalls_charge_until(slot, cycle);
    for (uint32_t stall = 0; stall < STALL_COUNT; stall++) {
        uint64_t cycles = tenant->account.counters.stall_cycles[stall] - tenant->sampled_stalls[stall];
        tenant->sampled_stalls[stall] += cycles;
        if (cycles)
            series_add(&tenant->stall_series, stall, cycle - 1, (uint32_t)cycles);
    }
    tenant->stall_sample_cycle = tenant->resident_warps ? series_next_boundary(&tenant->stall_series, cycle) : NEVER;
}

void tenant_flush(Tenant *tenant, uint64_t cycle, bool last)
{
    if (last && tenant->resident_warps)
        tenant_sample_stalls(tenant, cycle);
    if (last && tenant->sm->hooks)
        hooks_launch_ends(tenant, cycle);
    series_flush(&tenant->account.series, cycle, last);
    series_flush(&tenant->stall_series, cycle, last);
    trace_flush(tenant);
}
