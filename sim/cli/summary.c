#include "sim/cli/outcome.h"
#include "sim/cli/words.h"
#include "sim/config/policies.h"
#include "sim/stats/metrics.h"
#include "sim/workload/names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_ROWS = 6, TOP_STALLS = 3 };

G_GNUC_PRINTF(3, 4) static void row(FILE *stream, const char *title, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    fprintf(stream, "  %-13s %s\n", title, text);
}

static void print_occupancy(FILE *stream, const LaunchReport *launch, const GArray *metrics)
{
    const LaunchResult *result = &launch->result;
    double achieved = metrics_value(metrics, "sm__warps_active.avg.pct_of_peak_sustained_active");
    row(stream, "occupancy", "%s%.0f%% possible: %u block%s an SM, limited by %s",
        isnan(achieved) ? "" : words("%.0f%% of ", achieved).text,
        metrics_value(metrics, "sm__maximum_warps_per_active_cycle_pct"), result->occupancy.blocks_per_sm,
        plural(result->occupancy.blocks_per_sm), occupancy_limit_name(result->occupancy.limiter));
    row(stream, "resources", "%u registers and %s local a thread, %s shared a block", result->registers_per_thread,
        size(result->local_bytes).text,
        size((uint64_t)result->static_shared_bytes + launch->dynamic_shared_bytes).text);
}

static void print_stalls(FILE *stream, const Counters *counts)
{
    uint64_t cycles[STALL_COUNT];
    memcpy(cycles, counts->stall_cycles, sizeof cycles);
    cycles[STALL_SELECTED] = 0;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t place = 0; place < TOP_STALLS; place++) {
        Stall worst = 0;
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            worst = cycles[stall] > cycles[worst] ? stall : worst;
        if (cycles[worst])
            g_string_append_printf(text, "%s%s %.0f%%", place ? ", " : "", stall_name(worst),
                                   100.0 * (double)cycles[worst] / (double)counts->warp_cycles);
        cycles[worst] = 0;
    }
    row(stream, "top stalls", "%s", text->len ? text->str : "none");
}

static void print_memory(FILE *stream, const Counters *counts, const GArray *metrics)
{
    if (counts->global_load_sectors)
        row(stream, "L1", "%.1f%% of global loads hit; %.1f sectors a load",
            metrics_value(metrics, "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct"),
            metrics_value(metrics, "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio"));
    if (counts->l2_read_sectors)
        row(stream, "L2", "%.1f%% of reads hit; %.0f GB/s to and from the SMs",
            metrics_value(metrics, "lts__t_sector_srcunit_tex_op_read_hit_rate.pct"),
            metrics_value(metrics, "gpusim__crossbar_bytes.sum.per_second") / 1e9);
    row(stream, "DRAM", "%.0f GB/s, %.0f%% of the peak; %s read, %s written",
        metrics_value(metrics, "dram__bytes.sum.per_second") / 1e9,
        metrics_value(metrics, "dram__throughput.avg.pct_of_peak_sustained_elapsed"),
        size(counts->dram_read_bytes).text, size(counts->dram_write_bytes).text);
    if (counts->memory_reads)
        row(stream, "reads", "%s cycles each; misses per 1,000 instr.: %.0f L1, %.0f L2",
            grouped(counts->memory_read_cycles / counts->memory_reads).text,
            metrics_value(metrics, "gpusim__l1_misses_per_kilo_inst.ratio"),
            metrics_value(metrics, "gpusim__l2_misses_per_kilo_inst.ratio"));
    if (counts->shared_wavefronts)
        row(stream, "shared", "%s bank conflicts in %s wavefronts", grouped(counts->shared_conflicts).text,
            grouped(counts->shared_wavefronts).text);
    row(stream, "registers", "%s issue cycles lost to bank conflicts", grouped(counts->register_conflict_cycles).text);
}

static void print_divergence(FILE *stream, const Counters *counts)
{
    row(stream, "divergence", "%s of %s branches split a warp", grouped(counts->divergent_branches).text,
        grouped(counts->branches).text);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t bin = 0; bin < LANE_BINS; bin++)
        g_string_append_printf(text, "%s%.0f", bin ? " " : "",
                               100.0 * (double)counts->issued_by_lanes[bin] / (double)counts->instructions);
    row(stream, "", "%% with 1-4, 5-8, ... lanes active: %s", text->str);
}

static bool is_plain_scheduler(const ChosenPolicy *chosen)
{
    return !chosen->known->path && chosen->roles == 1U << ROLE_SCHEDULER && !chosen->known->counter_count;
}

/* A plug-in is named even if it counts nothing, so that one which is not in use shows by its absence. */
void policies_summary_print(const Config *config, const Counters *counts, FILE *stream)
{
    ChosenPolicies chosen = policies_chosen(config);
    for (const ChosenPolicy *each = chosen.items; each < chosen.items + chosen.count; each++) {
        const Policy *policy = &each->known->policy;
        g_autoptr(GString) text = g_string_new(policy->name);
        for (Role role = 0, shown = 0; role < ROLE_COUNT; role++)
            if (each->roles >> role & 1)
                g_string_append_printf(text, "%s %s", shown++ ? " and" : " as", role_info[role].key);
        if (!is_plain_scheduler(each))
            row(stream, each->known->path ? "plug-in" : "policy", "%s", text->str);
        if (each->roles >> ROLE_L1_BYPASS & 1)
            row(stream, "", "sectors that went round L1: %s", grouped(counts->l1_bypassed_sectors).text);
        if (each->roles >> ROLE_L1_PREFETCHER & 1)
            row(stream, "", "sectors prefetched: %s", grouped(counts->l1_prefetched_sectors).text);
        for (uint32_t i = 0; i < each->known->counter_count; i++)
            row(stream, "", "%s: %s", policy->counters[i].name,
                grouped(counts->policy_counts[each->first_counter + i]).text);
    }
}

static void print_launch(FILE *stream, const Config *config, const LaunchReport *launch)
{
    const LaunchResult *result = &launch->result;
    const Counters *counts = &result->counters;
    g_autoptr(GArray) metrics = metrics_collect(config, launch);
    g_autofree char *name = readable_name(launch->kernel->name);
    fprintf(stream, "%s on %s: %s block%s of %s thread%s%s\n", name, config->gpu.name, shape(launch->grid).text,
            plural(shape_size(launch->grid)), shape(launch->block).text, plural(shape_size(launch->block)),
            result->status == LAUNCH_OK ? "" : words(", %s", launch_status_name(result->status)).text);
    if (result->timed)
        row(stream, "cycles", "%s (%s at %u MHz)%s", grouped(result->cycles).text,
            duration(metrics_value(metrics, "gpu__time_duration.sum")).text, result->clock_mhz,
            result->estimation == ESTIMATE_NOTHING ? "" : ", an estimate");
    row(stream, "instructions", "%s PTX, %s machine; %.1f of 32 lanes active", grouped(counts->warp_instructions).text,
        grouped(counts->instructions).text, (double)counts->thread_instructions / (double)MAX(counts->instructions, 1));
    if (result->timed)
        row(stream, "IPC", "%.1f warp, %.0f thread; %.2f warp on an active SM",
            metrics_value(metrics, "sm__inst_executed.sum.per_cycle_elapsed"),
            metrics_value(metrics, "smsp__thread_inst_executed.sum.per_cycle_elapsed"),
            metrics_value(metrics, "sm__inst_executed.avg.per_cycle_active"));
    print_occupancy(stream, launch, metrics);
    if (result->timed) {
        print_stalls(stream, counts);
        if (counts->divergent_branches)
            print_divergence(stream, counts);
        if (counts->tensor_cycles)
            row(stream, "Tensor Cores", "%.1f%% busy on an active SM",
                metrics_value(metrics, "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active"));
        print_memory(stream, counts, metrics);
        policies_summary_print(config, counts, stream);
    }
}

typedef struct {
    uint64_t launches, cycles, instructions;
} Total;

static void add_to_total(Total *total, const LaunchResult *result)
{
    total->launches++;
    total->cycles += result->cycles;
    total->instructions += result->counters.warp_instructions;
}

static void print_total(FILE *stream, const char *label, Total total, bool timed)
{
    fprintf(stream, "  %-30.30s %8s %17s %18s\n", label, grouped(total.launches).text,
            timed ? grouped(total.cycles).text : "-", grouped(total.instructions).text);
}

/* A row for each [launch] section, with its repeats added up. */
static void print_launch_table(FILE *stream, const Spool *launches, bool timed)
{
    fprintf(stream, "  %-30s %8s %17s %18s\n", "launch", "times", "cycles", "PTX instructions");
    Total section = { 0 }, all = { 0 };
    const char *label = NULL;
    LaunchReport launch;
    uint32_t rows = 0;
    for (uint64_t i = 0; spool_read(launches, i, &launch); i++) {
        if (i && launch.label != label && rows < MAX_ROWS) {
            print_total(stream, label, section, timed);
            section = (Total){ 0 };
            rows++;
        }
        label = launch.label;
        add_to_total(&section, &launch.result);
        add_to_total(&all, &launch.result);
    }
    print_total(stream, rows == MAX_ROWS ? "(the rest)" : label, section, timed);
    print_total(stream, "(all)", all, timed);
    fputs("\nThe longest launch:\n", stream);
}

static void print_buffers(FILE *stream, const GArray *buffers)
{
    for (guint i = 0; i < MIN(buffers->len, MAX_ROWS); i++) {
        const BufferPlace *buffer = &g_array_index(buffers, BufferPlace, i);
        row(stream, i ? "" : "buffers", "%s: %s at 0x%" PRIx64, buffer->name, size(buffer->bytes).text,
            buffer->address);
    }
    if (buffers->len > MAX_ROWS)
        row(stream, "", "and %u more, which --json lists", buffers->len - MAX_ROWS);
}

static uint64_t length_of(const LaunchReport *launch)
{
    return launch->result.timed ? launch->result.cycles : launch->result.counters.warp_instructions;
}

Estimation outcome_estimation(const RunOutcome *outcome)
{
    Estimation most = ESTIMATE_NOTHING;
    LaunchReport launch;
    for (uint64_t i = 0; spool_read(outcome->launches, i, &launch); i++)
        most = MAX(most, launch.result.estimation);
    return most;
}

void estimation_print(const RunOutcome *outcome, FILE *stream)
{
    Estimation estimation = outcome_estimation(outcome);
    if (estimation == ESTIMATE_NOTHING)
        return;
    uint64_t timed_blocks = 0, blocks = 0;
    LaunchReport launch;
    for (uint64_t i = 0; spool_read(outcome->launches, i, &launch); i++) {
        timed_blocks += launch.result.timed_blocks;
        blocks += shape_size(launch.grid);
    }
    fprintf(stream, "These are estimates, from %s timed blocks of %s; %s.\n", grouped(timed_blocks).text,
            grouped(blocks).text,
            estimation == ESTIMATE_ALL ? "the outputs are unfinished" : "outputs and instructions are exact");
}

void summary_print(const RunOutcome *outcome, FILE *stream)
{
    LaunchReport launch, longest = { 0 };
    Total all = { 0 };
    for (uint64_t i = 0; spool_read(outcome->launches, i, &launch); i++) {
        if (i == 0 || length_of(&launch) > length_of(&longest))
            longest = launch;
        add_to_total(&all, &launch.result);
    }
    if (all.launches > 1)
        print_launch_table(stream, outcome->launches, longest.result.timed);
    if (all.launches)
        print_launch(stream, outcome->config, &longest);
    print_buffers(stream, outcome->buffers);
    if (outcome->checks_passed)
        row(stream, "checks", "%u passed", outcome->checks_passed);
    system_summary_print(outcome, stream);
    estimation_print(outcome, stream);
    fprintf(stream, "Simulated %sin %.2f s, at %.1f M warp instructions a second.\n",
            !all.launches || longest.result.timed ? "" : "without timing ", outcome->host_seconds,
            (double)all.instructions / 1e6 / MAX(outcome->host_seconds, 1e-6));
    if (outcome->database_path)
        fprintf(stream, "The details are in %s.\n", outcome->database_path);
}
