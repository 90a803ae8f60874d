#include "sim/device/windows.h"

#include "sim/device/chip.h"
#include "sim/device/timed.h"
#include "sim/device/workers.h"
#include "sim/memory/address_map.h"

struct Windows {
    System *system;
    Workers *workers; /* NULL until the first window */
    Shares shares;
    bool has_clusters;
    uint32_t length_cycles;
    uint64_t count;

    /* Of the window in progress. */
    uint64_t start_cycle;
    Chip *chips[MAX_GPUS];
    uint32_t chip_count;
    GPtrArray *cores; /* that have news */
};

/* The blocks of a cluster touch each other within a window, so a share must have whole GPCs, in shorter windows. */
static void share_out(Windows *windows)
{
    const Config *config = &windows->system->config;
    Shares *shares = &windows->shares;
    for (uint32_t share = 0; share <= shares->count; share++) {
        shares->first_sms[share] = windows->has_clusters
                                       ? gpc_first_sm(config, share * config->gpu.gpcs / shares->count)
                                       : share * config->gpu.sms / shares->count;
        shares->first_partitions[share] = share * config->dram.channels / shares->count;
    }
    windows->length_cycles = MIN(MAX_WINDOW_CYCLES, MIN(l2_round_trip_cycles(config), config->gpu.block_launch_cycles));
    if (windows->has_clusters)
        windows->length_cycles = MIN(windows->length_cycles, config->cluster.hop_cycles);
}

/* More shares even out threads of different speeds, but each pair of shares has its own mail. */
static uint32_t shares_each(uint32_t threads)
{
    enum { MOST_EACH = 4, ENOUGH_SHARES = 16 };
    return threads == 1 ? 1 : CLAMP(ENOUGH_SHARES / threads, 1, MOST_EACH);
}

Windows *windows_new(System *system)
{
    uint32_t threads = system->options.threads, count = threads * shares_each(threads);
    Windows *windows = g_new(Windows, 1);
    *windows = (Windows){ .system = system,
                          .shares = { threads, count, g_new(uint32_t, count + 1), g_new(uint32_t, count + 1) },
                          .cores = g_ptr_array_new() };
    share_out(windows);
    return windows;
}

void windows_abandon(Windows *windows)
{
    System *system = windows->system;
    for (uint32_t i = 0; i < system_gpu_count(system); i++)
        g_clear_pointer(&system->gpus[i].chip, chip_free);
}

void windows_free(Windows *windows)
{
    windows_abandon(windows);
    g_clear_pointer(&windows->workers, workers_free);
    g_ptr_array_unref(windows->cores);
    g_free(windows->shares.first_sms);
    g_free(windows->shares.first_partitions);
    g_free(windows);
}

Chip *windows_chip(Windows *windows, Gpu *gpu)
{
    if (!gpu->chip)
        gpu->chip = chip_new(gpu, &windows->shares);
    return gpu->chip;
}

/* All GPUs have one clock, which is the slowest that any running launch asks for. */
void windows_adapt(Windows *windows)
{
    System *system = windows->system;
    uint32_t mhz = UINT32_MAX;
    bool has_clusters = false;
    FOR_RUNS (run, system) {
        mhz = run->timed ? MIN(mhz, run->setup.clock_mhz) : mhz;
        has_clusters |= run->timed && run->grid->blocks_per_cluster > 1;
    }
    bool changes_clock = mhz != UINT32_MAX && mhz != system->clock.mhz;
    bool changes_shares = has_clusters != windows->has_clusters;
    if (changes_clock)
        system->clock = (Clock){ system->cycle, system_time(system), mhz };
    windows->has_clusters = has_clusters;
    share_out(windows);
    for (Gpu *gpu = system->gpus; gpu < system->gpus + system_gpu_count(system); gpu++) {
        if (gpu->chip && changes_clock)
            chip_set_clock(gpu->chip, mhz);
        if (gpu->chip && changes_shares)
            chip_rewire(gpu->chip);
    }
}

bool windows_are_needed(const Windows *windows)
{
    const System *system = windows->system;
    for (uint32_t i = 0; i < system->config.system.gpus; i++)
        if (chip_is_awake(system->gpus[i].chip))
            return true;
    return false;
}

static void run_sms(void *data, uint32_t share, uint32_t thread)
{
    const Windows *windows = data;
    for (uint32_t i = 0; i < windows->chip_count; i++)
        chip_run_sms(windows->chips[i], share, thread, windows->start_cycle, windows->system->cycle);
}

/* Each part of the stores means a look at all of them, so there is only one for each thread, in its first share. */
static void run_memory(void *data, uint32_t share, uint32_t thread G_GNUC_UNUSED)
{
    const Windows *windows = data;
    uint32_t parts = windows->shares.threads, each = shares_each(parts);
    if (share % each == 0)
        cores_commit_stores((Core *const *)windows->cores->pdata, windows->cores->len, share / each, parts);
    for (uint32_t i = 0; i < windows->chip_count; i++)
        chip_run_memory(windows->chips[i], share, windows->start_cycle, windows->system->cycle);
}

static void gather_cores(Windows *windows)
{
    windows->cores->len = 0;
    for (uint32_t i = 0; i < windows->chip_count; i++)
        for (uint32_t share = 0; share < windows->shares.count; share++)
            g_ptr_array_extend(windows->cores, windows->chips[i]->news[share].cores, NULL, NULL);
}

static void stop_for_policy(const Chip *chip)
{
    Run *culprit = NULL;
    FOR_RUNS (run, chip->gpu->system)
        culprit = !culprit && run->gpu == chip->gpu ? run : culprit;
    system_stop(chip->gpu->system, culprit, LAUNCH_FAULT, g_strdup(roster_failure(chip->roster)));
}

static void refill(Chip *chip)
{
    for (uint32_t share = 0; share < chip->shares->count; share++)
        dispatcher_note_vacancies(chip->dispatcher, chip->news[share].vacancies);
    dispatcher_refill(chip->dispatcher, chip->runs);
    if (roster_failure(chip->roster))
        stop_for_policy(chip);
}

void windows_run_fabric(Windows *windows)
{
    System *system = windows->system;
    fabric_run(system->fabric, &system->clock, system->cycle);
    for (uint32_t i = 0; i < system->config.system.gpus; i++) {
        Hub *hub = &system->hubs[i];
        hub->from_sms = hub->from_l2 = (Arrivals){ 0 };
        if (hub->to_l2.count || hub->to_sms.count)
            chip_drain_hub(windows_chip(windows, &system->gpus[i]));
    }
}

/* A lone block is not worth a meeting of the threads. */
static void run_phase(Windows *windows, WorkerJob *job)
{
    uint64_t resident_blocks = 0;
    FOR_RUNS (run, windows->system)
        resident_blocks += run->blocks_started - run->blocks_done;
    if (resident_blocks == 1) {
        for (uint32_t share = 0; share < windows->shares.count; share++)
            job(windows, share, 0);
    } else {
        workers_run(windows->workers, job, windows);
    }
}

uint64_t windows_run(Windows *windows)
{
    enum { WINDOWS_BETWEEN_FLUSHES = 8 };
    System *system = windows->system;
    if (!windows->workers)
        windows->workers = workers_new(windows->shares.threads, shares_each(windows->shares.threads));
    windows->chip_count = 0;
    for (uint32_t i = 0; i < system->config.system.gpus; i++)
        if (chip_is_awake(system->gpus[i].chip))
            windows->chips[windows->chip_count++] = system->gpus[i].chip;
    windows->start_cycle = system->cycle;
    system->cycle += windows->length_cycles;

    run_phase(windows, run_sms);
    gather_cores(windows);
    run_phase(windows, run_memory);
    for (uint32_t i = 0; i < windows->chip_count; i++) {
        refill(windows->chips[i]);
        chip_fill_hub(windows->chips[i]);
    }
    windows_run_fabric(windows);
    resolve_cores(system, (Core *const *)windows->cores->pdata, windows->cores->len);

    bool flushes = ++windows->count % WINDOWS_BETWEEN_FLUSHES == 0;
    for (uint32_t i = 0; i < system->runs->len && !system_is_stopping(system);) {
        Run *run = system->runs->pdata[i];
        i += !run->timed || timed_goes_on(run, flushes);
    }
    return windows->count;
}
