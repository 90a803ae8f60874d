/* A warp's bursts, and what it asks for between them. */
#include "isa/exec/state.h"

static void begin_burst(Warp *warp, Burst *burst, uint64_t now_cycle)
{
    Core *core = warp->core;
    core->burst = burst;
    core->now_cycle = now_cycle;
    core->burst_ends = false;
    burst->step_count = burst->access_count = burst->released_warps = 0;
}

/* A warp holds registers only from its first op to its last, so a run of short warps shares one warm set. */
static void take_registers(Warp *warp)
{
    const Program *program = warp->grid->setup.program;
    Row *registers = core_take_registers(warp->core, program);
    warp->lanes.files[FILE_REGISTER] = registers;
    warp->lanes.predicates = registers[program->register_count].u32;
}

static void give_back_registers(Warp *warp)
{
    g_ptr_array_add(warp->core->spare_registers, g_steal_pointer(&warp->lanes.files[FILE_REGISTER]));
}

/* Thousands of other warps have run since this one did. The host fetches its registers far sooner all at once. */
static void expect_registers(const Warp *warp)
{
    const Row *registers = warp->lanes.files[FILE_REGISTER];
    host_touch(warp->lanes.predicates, 1);
    for (uint64_t set = warp->grid->next_registers[warp->pc]; set; set &= set - 1) {
        const Row *row = &registers[__builtin_ctzll(set)];
        host_touch(row, 1);
        host_touch(&row->u32[WARP_SIZE / 2], 1);
    }
}

WarpState warp_run_ahead(Warp *warp, Burst *burst, uint64_t now_cycle)
{
    begin_burst(warp, burst, now_cycle);
    for (;;) {
        if (warp->request != WARP_RUNS) {
            WarpState request = warp->request;
            warp->request = request == WARP_STUCK ? WARP_STUCK : WARP_RUNS;
            burst->argument = warp->argument;
            return request;
        }
        if (!warp->active) {
            WarpState state = barrier_settle(warp, burst);
            if (state != WARP_RUNS)
                return state;
        }
        if (!warp->lanes.files[FILE_REGISTER])
            take_registers(warp);
        else if (!warp->core->immediate)
            expect_registers(warp);
        warp->has_run = true;
        warp->grid->run_burst(warp);
        if (!warp->alive && !warp->pending_count)
            give_back_registers(warp);
        if (burst->step_count)
            return WARP_RUNS;
        if (warp->active && warp->request == WARP_RUNS)
            return WARP_AWAITS_RESULT;
    }
}

void warp_execute_step(Warp *warp, Burst *burst, uint64_t now_cycle)
{
    begin_burst(warp, burst, now_cycle);
    uint32_t pc = warp->pc++;
    const Op *op = warp->core->op = &warp->grid->setup.program->ops[pc];
    burst->steps[0] = (Step){ pc, 0, warp->active };
    warp->lanes.mask = guard_lanes(warp, op, warp->active);
    warp->grid->code[pc].run(op, &warp->lanes);

    uint32_t traits = opcode_info[op->opcode].traits;
    if (traits & TRAIT_READS_MEMORY) {
        warp->spin.polled = true;
        warp->spin.wait = MIN(warp->spin.wait, warp->path_count ? 0 : 8);
    }
    /* A write may be what the yielded lanes spin for, unless it is only this path's own attempt at a lock. */
    if ((traits & TRAIT_WRITES_MEMORY) && !(warp->active & warp->spin.lanes))
        paths_wake(warp, PATH_YIELDED);
    if (warp->pc >= warp->limit)
        paths_schedule(warp);
}

bool warp_has_retired(const Warp *warp)
{
    return warp->request == WARP_EXITED;
}

uint32_t warp_sm(const Warp *warp)
{
    return warp->core->sm;
}

bool warp_is_stuck(Warp *warp)
{
    bool has_run = warp->has_run;
    warp->has_run = false;
    if (warp_awaits_cluster(warp))
        return !has_run;
    uint32_t spinning = warp->spin.lanes_epoch == warp->core->epoch ? warp->spin.lanes : 0;
    if (warp_is_overdue(warp) && warp->wait.overdue_epoch == warp->core->epoch)
        spinning |= warp->wait.lanes;
    uint32_t blocked = 0;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == PATH_AT_BARRIER || path->state == PATH_AT_MEMBERS)
            blocked |= path->mask;
    if (!warp->alive || (warp->alive & ~spinning & ~blocked))
        return false;
    return (warp->alive & spinning) || (!has_run && (warp->arrived || warp->request == WARP_STUCK));
}
