#include "sim/cli/options.h"

#include "isa/lower/lower.h"

#include <sched.h>
#include <string.h>

enum {
    MAX_THREADS = 1024,
    DEFAULT_SAMPLE_CYCLES = 500,
    DEFAULT_STALL_CYCLES = 1000,
    DEFAULT_TRACE_CYCLES = 5000,
    DEFAULT_TRACE_LAUNCHES = 16
};

void config_options_add(ConfigOptions *options, Arguments *arguments)
{
    const GOptionEntry entries[] = {
        OPTION_TEXT("config", &options->name, "FILE|NAME", "the GPU: volta (default), turing, ampere, hopper, ..."),
        OPTION_TEXTS("set", &options->overrides, "SECTION.KEY=VALUE", "override one config key"),
    };
    arguments_add(arguments, entries, G_N_ELEMENTS(entries));
}

bool config_options_read(const ConfigOptions *options, Config *config, GError **error)
{
    return config_load(config, options->name ? options->name : "volta", (const char *const *)options->overrides, error);
}

void run_options_add(RunOptions *options, Arguments *arguments)
{
    const GOptionEntry entries[] = {
        OPTION_FLAG("functional", &options->functional, "results and instruction counts, without timing"),
        OPTION_FLAG("estimate", &options->estimates, "time only some blocks and repeats; outputs stay exact"),
        OPTION_FLAG("skip-untimed", &options->skips_untimed, "estimate, and skip the rest; outputs are unfinished"),
        OPTION_TEXT("cache", &options->cache, "warm|cold", "cold empties the caches before every launch"),
        OPTION_TEXT("threads", &options->threads, "N", "host threads (default: all cores); same results"),
        OPTION_TEXT("bounds", &options->bounds, "error|warn", "warn goes on after an access just out of bounds"),
        OPTION_TEXT("stop-after", &options->stop_after, "N", "end after N warp instructions, as a success"),
        OPTION_TEXT("max-cycles", &options->max_cycles, "N", "fail a launch that has not ended by then"),
        OPTION_FLAG("no-optimise", &options->no_optimise, "lower with no optimising pass but contraction"),
        OPTION_FLAG("portable", &options->portable, "compute without AVX2 or shortcuts; same results"),
        OPTION_TEXT("dump-ir", &options->dump_ir, "PASS", "print the IR after a pass, to standard error"),
    };
    arguments_add(arguments, entries, G_N_ELEMENTS(entries));
}

uint32_t host_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : g_get_num_processors();
}

static bool read_choice(const char *option, const char *text, const char *no, const char *yes, bool *value,
                        GError **error)
{
    *value = text && g_ascii_strcasecmp(text, yes) == 0;
    return !text || *value || g_ascii_strcasecmp(text, no) == 0 ||
           input_error(error, "gpusim", "%s is '%s'; it must be %s or %s", option, text, no, yes);
}

static bool check_pass(const char *pass, GError **error)
{
    g_autofree const char **names = lower_pass_names();
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return g_strv_contains(names, pass) ||
           input_error(error, "gpusim", "--dump-ir is '%s'; the passes are, in order: %s", pass, list);
}

bool run_options_read(const RunOptions *options, GpuOptions *gpu, GError **error)
{
    uint64_t threads = MIN(host_core_count(), MAX_THREADS);
    if (!option_read_count("--threads", options->threads, 1, MAX_THREADS, &threads, error))
        return false;
    gpu->threads = (uint32_t)threads;
    gpu->functional = options->functional;
    gpu->estimation = options->skips_untimed ? ESTIMATE_ALL : options->estimates ? ESTIMATE_TIMING : ESTIMATE_NOTHING;
    if (gpu->functional && gpu->estimation != ESTIMATE_NOTHING)
        return input_error(error, "gpusim", "--%s cannot go with --functional",
                           options->skips_untimed ? "skip-untimed" : "estimate");
    gpu->no_optimise = options->no_optimise;
    gpu->portable = options->portable;
    gpu->dump_ir_after = options->dump_ir;
    gpu->dump_ir_to = stderr;
    return read_choice("--cache", options->cache, "warm", "cold", &gpu->cold_caches, error) &&
           read_choice("--bounds", options->bounds, "error", "warn", &gpu->warn_bounds, error) &&
           option_read_count("--stop-after", options->stop_after, 1, INT64_MAX, &gpu->stop_after_instructions, error) &&
           option_read_count("--max-cycles", options->max_cycles, 1, INT64_MAX, &gpu->max_cycles, error) &&
           (!options->dump_ir || check_pass(options->dump_ir, error));
}

void database_options_add(DatabaseOptions *options, Arguments *arguments)
{
    const GOptionEntry entries[] = {
        OPTION_TEXT("db", &options->path, "FILE", "the SQLite database to add to (default gpusim.db)"),
        OPTION_FLAG("no-db", &options->is_off, "write no database"),
        OPTION_TEXT("sample", &options->sample, "CYCLES", "the time series' interval (default 500; 0: none)"),
        OPTION_TEXT("sample-stalls", &options->stall_sample, "CYCLES", "that of the stalls (default: 1000 or more)"),
        OPTION_TEXT("sample-window", &options->window, "FROM:TO", "log only these cycles of each launch"),
        OPTION_TEXT("sample-sms", &options->sms, "LIST", "log only these SMs, as 0,4-7"),
        OPTION_FLAG("trace", &options->traces, "log every issue, within the bounds below"),
        OPTION_TEXT("trace-window", &options->trace_window, "FROM:TO", "its cycles (default: 5000 from FROM or 0)"),
        OPTION_TEXT("trace-sms", &options->trace_sms, "LIST", "its SMs (default 0)"),
        OPTION_TEXT("trace-launches", &options->trace_launches, "N-M", "its launches (default 1-16)"),
    };
    arguments_add(arguments, entries, G_N_ELEMENTS(entries));
}

const char *database_options_path(const DatabaseOptions *options)
{
    return options->is_off ? NULL : options->path ? options->path : "gpusim.db";
}

static bool read_sms(const char *option, const char *text, const Config *config, const uint32_t **sms, uint32_t *count,
                     GError **error)
{
    g_autofree char *what = g_strconcat("an SM in ", option, NULL);
    g_autoptr(GArray) numbers = option_read_list(what, text, 0, config->gpu.sms - 1, error);
    if (!numbers)
        return false;
    uint32_t *list = g_new(uint32_t, numbers->len);
    for (guint i = 0; i < numbers->len; i++)
        list[i] = (uint32_t)g_array_index(numbers, uint64_t, i);
    *sms = list;
    *count = numbers->len;
    return true;
}

static bool read_sampling(const DatabaseOptions *options, const Config *config, Sampling *sampling, GError **error)
{
    uint64_t interval = DEFAULT_SAMPLE_CYCLES;
    if (!option_read_count("--sample", options->sample, 0, SAMPLE_MAX_INTERVAL, &interval, error))
        return false;
    uint64_t stall_interval = MAX(interval, DEFAULT_STALL_CYCLES);
    if (!option_read_count("--sample-stalls", options->stall_sample, 1, SAMPLE_MAX_INTERVAL, &stall_interval, error))
        return false;
    if (!options->is_off && interval) {
        sampling->interval_cycles = (uint32_t)interval;
        sampling->stall_interval_cycles = (uint32_t)stall_interval;
    }
    return option_read_window("--sample-window", options->window, &sampling->first_cycle, &sampling->end_cycle,
                              error) &&
           (!options->sms ||
            read_sms("--sample-sms", options->sms, config, &sampling->sms, &sampling->sm_count, error));
}

/* A trace has a row for every issue, so each of its bounds holds unless it is lifted. */
static bool read_tracing(const DatabaseOptions *options, const Config *config, GpuOptions *gpu, GError **error)
{
    Tracing *tracing = &gpu->tracing;
    if (!options->traces && !options->trace_window && !options->trace_sms && !options->trace_launches)
        return true;
    if (options->is_off || gpu->functional)
        return input_error(error, "gpusim", "--trace cannot go with %s", options->is_off ? "--no-db" : "--functional");
    uint64_t last_launch = DEFAULT_TRACE_LAUNCHES;
    if ((options->trace_launches && !option_read_range("a launch in --trace-launches", options->trace_launches, 1,
                                                       INT64_MAX, &tracing->first_launch, &last_launch, error)) ||
        !option_read_window("--trace-window", options->trace_window, &tracing->first_cycle, &tracing->end_cycle, error))
        return false;
    tracing->end_launch = last_launch + 1;
    if (!tracing->end_cycle)
        tracing->end_cycle = tracing->first_cycle + DEFAULT_TRACE_CYCLES;
    return read_sms("--trace-sms", options->trace_sms ? options->trace_sms : "0", config, &tracing->sms,
                    &tracing->sm_count, error);
}

bool database_options_read(const DatabaseOptions *options, const Config *config, GpuOptions *gpu, GError **error)
{
    return read_sampling(options, config, &gpu->sampling, error) && read_tracing(options, config, gpu, error);
}
