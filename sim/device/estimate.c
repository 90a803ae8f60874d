/* A launch of many waves. A few in the middle of its grid are timed as a launch of their own, which has the start and
 * the tail of the whole. The work of the other blocks is added at the pace that the GPU kept between those two. */
#include "sim/device/estimate.h"

#include "sim/device/chip.h"
#include "sim/device/picks.h"
#include "sim/device/timed.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEAST_TIMED_WAVES = 3, /* one to start, one to measure, and one that keeps the GPU full meanwhile */
    WAVES_PER_TIMED_WAVE = 32,
    LEAST_COUNTED_CLUSTERS = 128,
};

/* What depends on how full and how warm the GPU is, so that it cannot be scaled from the sample as a whole. */
enum {
    CYCLES,
    WORK,
    WARP_CYCLES,
    L2_READS,
    L2_HITS,
    FETCHERS,
    FETCHED, /* bytes that L2 has asked DRAM for */
    DRAM_READ,
    DRAM_WRITTEN,
    ACCESSES,
    ACTIVATES,
    FIGURE_COUNT
};

/* A moment of the steady state. Blocks often start and end in bunches, so each figure is the mean of its values at the
 * starts of a whole wave of blocks. */
typedef struct {
    uint64_t end_block; /* of that wave, within the sample */
    double figures[FIGURE_COUNT];
    double work, used_lines, writes, dirtied_bytes; /* at the wave's end; the last are in L2 or have left it */
} Mark;

struct Estimate {
    uint64_t wave_blocks, blocks_seen;
    Mark marks[2];
    LaunchResult sample;
};

static void split_grid(Run *run, Estimation estimation)
{
    const Grid *grid = run->grid;
    uint64_t cluster = grid->blocks_per_cluster;
    uint64_t room = (uint64_t)run->gpu->system->config.gpu.sms * run->report.result.occupancy.blocks_per_sm;
    uint64_t wave = MAX(room / cluster, 1) * cluster, waves = grid->blocks / wave;
    if (waves / 2 < LEAST_TIMED_WAVES)
        return;
    uint64_t timed_waves = MAX(LEAST_TIMED_WAVES, waves / WAVES_PER_TIMED_WAVE);
    Split *split = &run->split;
    split->timed_count = timed_waves * wave + grid->blocks % wave;
    split->first_timed = (waves - timed_waves) / 2 * wave;
    uint64_t untimed_clusters = (grid->blocks - split->timed_count) / cluster;
    if (estimation == ESTIMATE_ALL)
        split->stride = (uint32_t)CLAMP(untimed_clusters / LEAST_COUNTED_CLUSTERS, 1, LONGEST_STRIDE);
    run->estimate = g_new(Estimate, 1);
    *run->estimate = (Estimate){ .wave_blocks = wave,
                                 .marks = { { .end_block = split->timed_count - timed_waves / 2 * wave },
                                            { .end_block = split->timed_count } },
                                 .sample = result_copy(&run->report.result) };
}

void estimate_start(Run *run)
{
    System *system = run->gpu->system;
    Estimation estimation = system->options.estimation;
    if (repeats_can_spare(run))
        run->split = (Split){ .stride = estimation == ESTIMATE_ALL ? 0 : 1 };
    else
        split_grid(run, estimation);
    if (run->split.timed_count < run->grid->blocks)
        system->estimation = MAX(system->estimation, run->split.stride == 1 ? ESTIMATE_TIMING : ESTIMATE_ALL);
}

LaunchResult *estimate_sample(Run *run)
{
    return &run->estimate->sample;
}

/* The requests that may make L2 read DRAM, and those that make it dirty. */
static uint64_t l2_fetchers(const Counters *counts)
{
    return counts->l2_read_sectors + counts->l2_atomic_requests;
}

static uint64_t l2_writes(const Counters *counts)
{
    return counts->l2_write_sectors + counts->l2_atomic_requests;
}

static L2Census take_census(const Chip *chip)
{
    L2Census census = { 0 };
    for (uint32_t i = 0; i < chip->config->dram.channels; i++)
        partition_add_to_census(chip->partitions[i], &census);
    return census;
}

/* What DRAM has been asked for, and has yet to count. */
static uint64_t queued_bytes(const Chip *chip, bool are_writes)
{
    uint64_t sectors = 0;
    for (uint32_t i = 0; i < chip->config->dram.channels; i++)
        sectors += partition_queued_sectors(chip->partitions[i], are_writes);
    return sectors * SECTOR_BYTES;
}

static void add_to_mark(Mark *mark, const Run *run, double weight)
{
    Counters counts = { 0 };
    uint64_t work = timed_count_so_far(run, &counts);
    const uint64_t figures[FIGURE_COUNT] = { [CYCLES] = run->gpu->system->cycle,
                                             [WORK] = work,
                                             [WARP_CYCLES] = counts.warp_cycles,
                                             [L2_READS] = counts.l2_read_sectors,
                                             [L2_HITS] = counts.l2_read_hits,
                                             [FETCHERS] = l2_fetchers(&counts),
                                             [FETCHED] = counts.dram_read_bytes + queued_bytes(run->gpu->chip, false),
                                             [DRAM_READ] = counts.dram_read_bytes,
                                             [DRAM_WRITTEN] = counts.dram_write_bytes,
                                             [ACCESSES] = counts.dram_accesses,
                                             [ACTIVATES] = counts.dram_activates };
    for (uint32_t i = 0; i < FIGURE_COUNT; i++)
        mark->figures[i] += weight * (double)figures[i];
    if (run->split.timed_started < mark->end_block)
        return;
    L2Census l2 = take_census(run->gpu->chip);
    mark->work = (double)work;
    mark->used_lines = (double)l2.used_lines;
    mark->writes = (double)l2_writes(&counts);
    mark->dirtied_bytes =
        (double)(l2.dirty_sectors * SECTOR_BYTES + counts.dram_write_bytes + queued_bytes(run->gpu->chip, true));
}

void estimate_observe(Run *run)
{
    Estimate *estimate = run->estimate;
    for (Mark *mark = estimate->marks; mark < estimate->marks + G_N_ELEMENTS(estimate->marks); mark++) {
        uint64_t first = MAX(estimate->blocks_seen, mark->end_block - estimate->wave_blocks);
        uint64_t end = MIN(run->split.timed_started, mark->end_block);
        if (first < end)
            add_to_mark(mark, run, (double)(end - first) / (double)estimate->wave_blocks);
    }
    estimate->blocks_seen = run->split.timed_started;
}

/* The least time of DRAM for this traffic. Writes go in batches of half a queue, with two turnarounds if a read comes
 * between. */
static double dram_cycles(const Run *run, double read_bytes, double written_bytes)
{
    const Config *config = &run->gpu->system->config;
    double bytes_per_ns = config->dram.clock_mhz / 1000.0 * 2 * config->dram.channel_bits / 8;
    double busy_ns = (read_bytes + written_bytes) / bytes_per_ns / (1 - config->dram.refresh_percent / 100);
    double batches = MIN(written_bytes / (config->dram.queue_depth / 2.0), read_bytes) / LINE_BYTES;
    double turning_ns = 2 * batches * config->dram.turnaround_ns / config->dram.pseudo_channels;
    return (busy_ns + turning_ns) / config->dram.channels * run->report.result.clock_mhz / 1000;
}

/* What the untimed blocks cost for each op, in the figures of a Mark. */
typedef struct {
    double of[FIGURE_COUNT];
} Pace;

static double quotient(double dividend, double divisor)
{
    return divisor > 0 ? MAX(dividend, 0) / divisor : 0;
}

/* A kernel has phases, so a stretch of it has more or fewer requests than its ops' share. Hence DRAM's traffic is taken
 * for each request of the stretch, and the requests for each op of the whole sample. */
static Pace measure_pace(const Estimate *estimate, double *dirtied_bytes)
{
    const Mark *first = &estimate->marks[0], *last = &estimate->marks[1];
    const Counters *counts = &estimate->sample.counters;
    double work = (double)result_work(&estimate->sample);
    Pace pace;
    for (uint32_t i = 0; i < FIGURE_COUNT; i++)
        pace.of[i] = quotient(last->figures[i] - first->figures[i], last->figures[WORK] - first->figures[WORK]);
    *dirtied_bytes = quotient(last->dirtied_bytes - first->dirtied_bytes, last->writes - first->writes) *
                     quotient((double)l2_writes(counts), work);
    return pace;
}

/* The pace with other traffic. No kernel goes faster than DRAM can, and one that kept it busy gains from less. */
static Pace with_traffic(const Run *run, Pace measured, double read_bytes, double written_bytes)
{
    const double saturation = 0.85;
    double cycles = dram_cycles(run, read_bytes, written_bytes);
    double busy = quotient(dram_cycles(run, measured.of[DRAM_READ], measured.of[DRAM_WRITTEN]), measured.of[CYCLES]);
    double added_bytes = read_bytes + written_bytes - measured.of[DRAM_READ] - measured.of[DRAM_WRITTEN];
    Pace pace = measured;
    pace.of[CYCLES] = MAX(cycles, busy > saturation ? MIN(cycles / busy, measured.of[CYCLES]) : measured.of[CYCLES]);
    pace.of[DRAM_READ] = read_bytes;
    pace.of[DRAM_WRITTEN] = written_bytes;
    pace.of[ACCESSES] += added_bytes / LINE_BYTES;
    return pace;
}

/* For how many ops L2 is full, though it was not in the sample. It is emptied if the whole launch has flooded it, since
 * the next must not find what the blocks after the sample would have pushed out. */
static double work_with_full_l2(Run *run, double untimed_work, double read_bytes)
{
    Gpu *gpu = run->gpu;
    const Mark *first = &run->estimate->marks[0], *last = &run->estimate->marks[1];
    L2Census l2 = take_census(gpu->chip);
    double work = untimed_work + (double)result_work(&run->estimate->sample), room = (double)(l2.lines - l2.used_lines);
    double lines =
        MAX(quotient(last->used_lines - first->used_lines, last->work - first->work), read_bytes / LINE_BYTES);
    double when_full = lines > 0 ? MAX(untimed_work - room / lines, 0) : room > 0 ? 0 : untimed_work;
    if (gpu->has_flooded_l2)
        when_full = MIN(work, untimed_work + quotient((double)l2.used_lines, lines));
    if (lines * work > (double)l2.lines && !chip_is_awake(gpu->chip) && !gpu->system->options.cold_caches) {
        chip_empty_l2(gpu->chip);
        gpu->has_flooded_l2 = true;
    }
    return when_full;
}

/* L2 keeps what is written until it is full. From then on, as much is written back as is made dirty. */
static void estimate_figures(Run *run, double untimed_work, double *figures)
{
    const LaunchResult *sample = &run->estimate->sample;
    double dirtied_bytes, reads = quotient((double)l2_fetchers(&sample->counters), (double)result_work(sample));
    Pace measured = measure_pace(run->estimate, &dirtied_bytes);
    double read_bytes = measured.of[FETCHED] * (measured.of[FETCHERS] > 0 ? reads / measured.of[FETCHERS] : 1);
    Pace filling = with_traffic(run, measured, read_bytes, MIN(measured.of[DRAM_WRITTEN], dirtied_bytes));
    Pace full = with_traffic(run, measured, read_bytes, dirtied_bytes);
    double when_full = work_with_full_l2(run, untimed_work, read_bytes);
    for (uint32_t i = 0; i < FIGURE_COUNT; i++)
        figures[i] = untimed_work * filling.of[i] + when_full * (full.of[i] - filling.of[i]);
    figures[WARP_CYCLES] = figures[CYCLES] * quotient(measured.of[WARP_CYCLES], measured.of[CYCLES]);
}

static uint64_t sum(uint64_t count, double added)
{
    return count + (uint64_t)llround(MAX(added, 0));
}

static void add_untimed_blocks(Run *run)
{
    const LaunchResult *sample = &run->estimate->sample;
    LaunchResult *result = &run->report.result;
    double added[FIGURE_COUNT];
    estimate_figures(run, (double)result_work(result), added);
    result_add_instructions(result, sample, 1);
    result_extrapolate(result, sample);

    const Counters *timed = &sample->counters;
    Counters *total = &result->counters;
    double sms = run->gpu->system->config.gpu.sms;
    double warp_cycles = MIN(added[WARP_CYCLES], added[CYCLES] * sms * result->occupancy.warps_per_sm);
    result->cycles = sum(result->cycles, added[CYCLES]);
    result->sm_active_max = sum(sample->sm_active_max, added[CYCLES]);
    total->sm_active_cycles = sum(timed->sm_active_cycles, added[CYCLES] * sms);
    result_set_warp_cycles(result, (double)timed->warp_cycles + warp_cycles);
    double added_reads = (double)(total->l2_read_sectors - timed->l2_read_sectors);
    total->l2_read_hits = sum(timed->l2_read_hits, added_reads * quotient(added[L2_HITS], added[L2_READS]));
    total->dram_read_bytes = sum(timed->dram_read_bytes, added[DRAM_READ]);
    total->dram_write_bytes = sum(timed->dram_write_bytes, added[DRAM_WRITTEN]);
    total->dram_accesses = sum(timed->dram_accesses, added[ACCESSES]);
    total->dram_activates = sum(timed->dram_activates, added[ACTIVATES]);
}

/* A launch that was stopped has the cycles and the counters of its timed blocks. */
static void end_sampled(Run *run)
{
    LaunchResult *result = &run->report.result, *sample = &run->estimate->sample;
    if (result->status == LAUNCH_OK) {
        add_untimed_blocks(run);
    } else {
        counters_add(&result->counters, &sample->counters);
        result->sm_active_max = sample->sm_active_max;
        for (uint32_t i = 0; i < result->op_count; i++)
            op_counters_add(&result->ops[i].counters, &sample->ops[i].counters);
    }
    launch_result_clear(sample);
    g_clear_pointer(&run->estimate, g_free);
}

static void hold_to_max_cycles(Run *run)
{
    System *system = run->gpu->system;
    const Program *program = run->setup.program;
    uint64_t cycles = run->report.result.cycles, max_cycles = system->options.max_cycles;
    if (max_cycles && cycles > max_cycles)
        system_stop(system, run, LAUNCH_MAX_CYCLES,
                    g_strdup_printf("%s: kernel %s takes an estimated %" PRIu64 " cycles, which is more than %" PRIu64
                                    " (--max-cycles)",
                                    program->path, program->name, cycles, max_cycles));
}

uint64_t estimate_end(Run *run)
{
    LaunchResult *result = &run->report.result;
    uint64_t passed_cycles = MAX(result->cycles, run->gpu->system->config.gpu.launch_overhead_cycles);
    if (run->estimate)
        end_sampled(run);
    if (!run->split.timed_count)
        repeats_estimate(run);
    else if (result->status == LAUNCH_OK)
        repeats_note(run);
    if (result->status != LAUNCH_OK)
        return 0;
    hold_to_max_cycles(run);
    return result->cycles - passed_cycles;
}
