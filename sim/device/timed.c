#include "sim/device/timed.h"

#include "sim/device/chip.h"
#include "sim/device/estimate.h"
#include "sim/device/windows.h"

struct Timed {
    TimedLaunch launch;
    TimedProgram *program;
    Tenant **tenants;     /* by SM; NULL where it has had no block */
    Account *accounts;    /* by partition; NULL until it has had a block anywhere */
    uint64_t ended_cycle; /* of its blocks so far */
};

static uint8_t open_account(Chip *chip, Run *run)
{
    uint8_t account = NO_ACCOUNT + 1;
    while (chip->runs[account])
        account++;
    chip->runs[account] = run;
    chip->run_count++;
    return account;
}

void timed_start(Run *run)
{
    System *system = run->gpu->system;
    const GpuOptions *options = &system->options;
    if (options->cold_caches && run->gpu->chip && !chip_is_awake(run->gpu->chip))
        chip_empty_l2(run->gpu->chip);
    Chip *chip = windows_chip(system->windows, run->gpu);
    Timed *timed = run->timed = g_new0(Timed, 1);
    timed->program = timed_program_new(chip->config, run->setup.program);
    timed->tenants = g_new0(Tenant *, chip->config->gpu.sms);
    timed->launch = (TimedLaunch){ .grid = run->grid,
                                   .program = timed->program,
                                   .occupancy = &run->report.result.occupancy,
                                   .tracing = &options->tracing,
                                   .op_counters = g_new(OpCounters *, options->threads),
                                   .source = { &options->sampling, run->report.number, system->cycle },
                                   .account = open_account(chip, run) };
    for (uint32_t thread = 0; thread < options->threads; thread++)
        timed->launch.op_counters[thread] = g_new0(OpCounters, timed->program->op_count);
    windows_adapt(system->windows);
    dispatcher_add(chip->dispatcher, run, system->cycle);
}

static void begin(Run *run, uint64_t cycle)
{
    Timed *timed = run->timed;
    Chip *chip = run->gpu->chip;
    timed->launch.source.start_cycle = cycle;
    run->report.span.start = clock_time(&run->gpu->system->clock, cycle);
    timed->accounts = g_new0(Account, chip->config->dram.channels);
    for (uint32_t i = 0; i < chip->config->dram.channels; i++) {
        series_init(&timed->accounts[i].series, timed->launch.source, SERIES_PARTITION, i);
        partition_set_account(chip->partitions[i], timed->launch.account, &timed->accounts[i]);
    }
}

Tenant *timed_tenant(Run *run, uint32_t sm, uint64_t cycle)
{
    Timed *timed = run->timed;
    if (!timed->accounts)
        begin(run, cycle);
    if (!timed->tenants[sm]) {
        timed->tenants[sm] = tenant_new(chip_sm(run->gpu->chip, sm), &timed->launch);
        tenant_flush(timed->tenants[sm], MIN(cycle, run->gpu->system->cycle), false); /* it was idle so far */
        g_ptr_array_add(run->cores, tenant_core(timed->tenants[sm]));
    }
    return timed->tenants[sm];
}

void timed_note_block_end(Run *run, uint64_t cycle)
{
    run->blocks_done++;
    run->timed->ended_cycle = cycle;
}

static uint32_t sm_count(const Run *run)
{
    return run->gpu->chip->config->gpu.sms;
}

static uint32_t account_count(const Run *run)
{
    return run->timed->accounts ? run->gpu->chip->config->dram.channels : 0;
}

/* An SM that has had no block has samples all the same. */
static void log_idle_sm(const Timed *timed, uint32_t sm, uint64_t cycle)
{
    static const SeriesKind kinds[] = { SERIES_SM, SERIES_STALLS };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        Series series;
        series_init(&series, timed->launch.source, kinds[i], sm);
        series_flush(&series, cycle, true);
        series_destroy(&series);
    }
}

static void flush(Run *run, uint64_t cycle, bool last)
{
    for (uint32_t i = 0; i < sm_count(run); i++) {
        if (run->timed->tenants[i])
            tenant_flush(run->timed->tenants[i], cycle, last);
        else if (last && run->timed->accounts)
            log_idle_sm(run->timed, i, cycle);
    }
    for (uint32_t i = 0; i < account_count(run); i++)
        series_flush(&run->timed->accounts[i].series, cycle, last);
}

/* Whether every block has ended and every write has reached L2, and when. */
static bool has_ended(const Run *run, uint64_t *cycle)
{
    bool idle = run->blocks_done == run->grid->blocks;
    *cycle = run->timed->ended_cycle;
    for (uint32_t i = 0; idle && i < sm_count(run); i++)
        idle = !run->timed->tenants[i] || tenant_is_idle(run->timed->tenants[i], cycle);
    if (!idle)
        *cycle = run->gpu->system->cycle;
    return idle;
}

static uint64_t elapsed_cycles(const Run *run, uint64_t cycle)
{
    uint64_t start_cycle = run->timed->accounts ? MIN(run->timed->launch.source.start_cycle, cycle) : cycle;
    return cycle - start_cycle + run->gpu->chip->config->gpu.launch_overhead_cycles;
}

bool timed_goes_on(Run *run, bool flushes)
{
    uint64_t cycle;
    bool ended = has_ended(run, &cycle);
    if (run->estimate)
        estimate_observe(run);
    resolve_limits(run, elapsed_cycles(run, cycle));
    if (ended) {
        timed_end(run, cycle);
    } else if (flushes) {
        flush(run, cycle, false);
        report_progress(run, elapsed_cycles(run, cycle));
    }
    return !ended;
}

static void add_counters(const Run *run, Counters *counters)
{
    for (uint32_t i = 0; i < sm_count(run); i++)
        if (run->timed->tenants[i])
            counters_add(counters, tenant_counters(run->timed->tenants[i]));
    for (uint32_t i = 0; i < account_count(run); i++)
        counters_add(counters, &run->timed->accounts[i].counters);
}

uint64_t timed_count_so_far(const Run *run, Counters *counters)
{
    add_counters(run, counters);
    uint64_t executed = 0;
    for (uint32_t thread = 0; thread < run->gpu->chip->shares->threads; thread++)
        for (uint32_t op = 0; op < run->report.result.op_count; op++)
            executed += run->timed->launch.op_counters[thread][op].executed;
    return executed;
}

/* Adds what each unit has counted to the result, and leaves the unit. */
static void close_accounts(Run *run, LaunchResult *result)
{
    Timed *timed = run->timed;
    Chip *chip = run->gpu->chip;
    add_counters(run, &result->counters);
    for (uint32_t i = 0; i < sm_count(run); i++) {
        if (!timed->tenants[i])
            continue;
        result->counters.warp_instructions += core_ptx_instructions(tenant_core(timed->tenants[i]));
        result->sm_active_max = MAX(result->sm_active_max, tenant_counters(timed->tenants[i])->sm_active_cycles);
        tenant_free(timed->tenants[i]);
    }
    for (uint32_t i = 0; i < account_count(run); i++) {
        partition_set_account(chip->partitions[i], timed->launch.account, NULL);
        series_destroy(&timed->accounts[i].series);
    }
    for (uint32_t thread = 0; thread < chip->shares->threads; thread++) {
        for (uint32_t op = 0; op < result->op_count; op++)
            op_counters_add(&result->ops[op].counters, &timed->launch.op_counters[thread][op]);
        g_free(timed->launch.op_counters[thread]);
    }
    for (uint32_t op = 0; op < result->op_count; op++)
        timed_op_settle(&timed->program->ops[op], &result->ops[op].counters, &result->counters);
    chip->runs[timed->launch.account] = NULL;
    chip->run_count--;
}

void timed_end(Run *run, uint64_t cycle)
{
    System *system = run->gpu->system;
    Timed *timed = run->timed;
    LaunchResult *result = &run->report.result;
    flush(run, cycle, true);
    result->cycles = elapsed_cycles(run, cycle);
    close_accounts(run, run->estimate ? estimate_sample(run) : result);
    timed_program_free(timed->program);
    g_free(timed->launch.op_counters);
    g_free(timed->tenants);
    g_free(timed->accounts);
    g_clear_pointer(&run->timed, g_free);
    run_end(run, clock_time(&system->clock, cycle));
    windows_adapt(system->windows);
}

bool timed_expects_signal(const Run *run)
{
    for (uint32_t i = 0; i < sm_count(run); i++)
        if (run->timed->tenants[i] && sm_expects_signal(run->gpu->chip->sms[i]))
            return true;
    return false;
}

void timed_list_blocks(const Run *run, GPtrArray *blocks)
{
    for (uint32_t i = 0; i < sm_count(run); i++)
        if (run->timed->tenants[i])
            tenant_list_blocks(run->timed->tenants[i], blocks);
}
