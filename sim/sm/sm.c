/* An SM, and its windows. */
#include "sim/sm/hooks.h"

Workbench *workbench_new(uint32_t thread)
{
    Workbench *workbench = g_aligned_alloc(1, sizeof(Workbench), _Alignof(Workbench));
    memset(workbench->bank_memos, 0, sizeof workbench->bank_memos);
    workbench->burst.steps = workbench->steps;
    workbench->thread = thread;
    return workbench;
}

void workbench_free(Workbench *workbench)
{
    g_aligned_free(workbench);
}

static void init_sub_core(Sm *sm, uint32_t number, const Policy *scheduler)
{
    SubCore *sub_core = &sm->sub_cores[number];
    sub_core->number = number;
    sub_core->view.last_issued = NO_WARP;
    sub_core->view.sub_core = number;
    sub_core->view.state = g_malloc0(scheduler->sub_core_state_bytes);
    sub_core->board = board_new();
    FOR_WARPS (warp)
        sub_core->view.start_order[warp] = (int16_t)warp;
    sub_core->banks = register_banks_new(sm->config);
}

Sm *sm_new(const Config *config, uint32_t number, Home gpu, const Home *page_homes, Roster *roster)
{
    const Policy *scheduler = &roster_player(roster, ROLE_SCHEDULER)->policy;
    Sm *sm = g_new0(Sm, 1);
    sm->config = config;
    sm->number = number;
    sm->sub_core_count = config->sm.sub_cores;
    sm->sub_cores = g_aligned_alloc0(config->sm.sub_cores, sizeof(SubCore), _Alignof(SubCore));
    for (uint32_t i = 0; i < MAX_SUB_CORES; i++)
        sm->next_issue[i] = DISTANT;
    for (uint32_t i = 0; i < config->sm.sub_cores; i++)
        init_sub_core(sm, i, scheduler);
    sm->warps = g_aligned_alloc0(config->sm.max_warps, sizeof(WarpSlot), _Alignof(WarpSlot));
    /* Warp slot w is in sub-core w modulo their number. */
    for (uint32_t i = 0; i < config->sm.max_warps; i++) {
        WarpSlot *slot = &sm->warps[i];
        slot->sub_core = &sm->sub_cores[i % config->sm.sub_cores];
        slot->id = (uint8_t)(i / config->sm.sub_cores);
        slot->sub_core->warps[slot->id] = slot;
    }
    sm->starts = g_array_new(false, false, sizeof(BlockStart));
    lsu_init(sm, gpu, page_homes);
    hooks_init(sm, roster);
    return sm;
}

void sm_free(Sm *sm)
{
    while (sm->tenants)
        tenant_free(sm->tenants);
    FOR_SLOTS (slot, sm) {
        g_aligned_free(slot->scoreboard);
        g_free(slot->burst);
        g_free(slot->groups);
    }
    for (uint32_t i = 0; i < sm->config->sm.sub_cores; i++)
        g_free(sm->sub_cores[i].view.state);
    hooks_destroy(sm);
    lsu_destroy(sm);
    g_array_unref(sm->starts);
    g_aligned_free(sm->sub_cores);
    g_aligned_free(sm->warps);
    g_free(sm);
}

void sm_attach(Sm *sm, Outbox requests, const News *news)
{
    l1_attach(sm->l1, requests);
    sm->news = news;
}

static Tenant *next_to_sample(const Sm *sm)
{
    Tenant *first = sm->tenants;
    FOR_TENANTS (tenant, sm)
        first = tenant->stall_sample_cycle < first->stall_sample_cycle ? tenant : first;
    return first;
}

/* Issues, with a stop for each of the things that happen less often. */
static void run_cycles(Sm *sm, uint64_t start_cycle, uint64_t end_cycle)
{
    uint32_t started = 0;
    for (uint64_t now_cycle = start_cycle; now_cycle < end_cycle;) {
        const BlockStart *next = started < sm->starts->len ? &g_array_index(sm->starts, BlockStart, started) : NULL;
        uint64_t stop_cycle = G_UNLIKELY(sm->hooks) ? hooks_tick(sm, now_cycle) : NEVER;
        if (sm->returns->len)
            lsu_pass_returns(sm, now_cycle);
        uint64_t async_cycle = sm->async ? async_run(sm, now_cycle) : NEVER;
        stop_cycle = MIN(MIN(stop_cycle, async_cycle), end_cycle);
        Tenant *sampled = next_to_sample(sm);
        uint64_t chore_cycle = MIN(MIN(sampled->stall_sample_cycle, next ? next->berth.cycle : NEVER), stop_cycle);
        uint64_t return_cycle = lsu_next_return(sm);
        chore_cycle = MIN(chore_cycle, return_cycle);
        issue_run(sm, now_cycle, chore_cycle);
        now_cycle = chore_cycle;
        if (now_cycle == sampled->stall_sample_cycle) {
            tenant_sample_stalls(sampled, now_cycle);
        } else if (next && now_cycle == next->berth.cycle && now_cycle < end_cycle) {
            blocks_start(sm, next);
            started++;
        }
    }
    if (started)
        g_array_remove_range(sm->starts, 0, started);
}

void sm_run(Sm *sm, Workbench *workbench, const Packet *responses, uint32_t count, uint64_t start_cycle,
            uint64_t end_cycle)
{
    if (!sm->tenants)
        return;
    warm_sub_cores(sm);
    sm->workbench = workbench;
    FOR_TENANTS (tenant, sm)
        tenant->op_counters = tenant->launch->op_counters[workbench->thread];
    if (start_cycle - sm->base_cycle >= REBASE_CYCLES)
        issue_rebase(sm, start_cycle);
    lsu_receive(sm, responses, count, start_cycle);
    for (uint32_t i = 0; sm->window_waiters && i < sm->used_slots; i++)
        slot_resume(sm, &sm->warps[i], start_cycle);
    warm_warps(sm, end_cycle);
    run_cycles(sm, start_cycle, end_cycle);
    l1_flush_writes(sm->l1);
    FOR_TENANTS (tenant, sm) {
        tenant_count_residents(tenant, end_cycle);
        if (core_has_news(tenant->core))
            g_ptr_array_add(sm->news->cores, tenant->core);
    }
}
