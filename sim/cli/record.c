/* gpusim record: runs cases on the real GPU. */
#include "sim/hardware/record.h"
#include "sim/cli/command.h"
#include "sim/cli/options.h"
#include "sim/host/batch.h"

enum { DEFAULT_RUNS = 7, DEFAULT_TIMEOUT_SECONDS = 60, MAX_DEFAULT_JOBS = 8, MAX_RUNS = 1000 };

static const char introduction[] = "Examples:\n"
                                   "  gpusim record kernel.launch                write kernel.hw.json\n"
                                   "  gpusim record workloads/                   every case in and under a folder\n"
                                   "  gpusim record --outputs-only --dumps raw cases/\n"
                                   "\nUsage: gpusim record [OPTIONS] CASE...\n"
                                   "It needs an NVIDIA GPU, and Nsight Compute for cycles and counters.\n"
                                   "CUDA_VISIBLE_DEVICES picks the GPU.\n";

typedef struct {
    gboolean outputs_only, events;
    char *records, *dumps, *runs, *jobs, *timeout, *ncu, *driver, *job;
    GStrv metrics;
} RecordWords;

static void print_case(void *user G_GNUC_UNUSED, const Case *item, bool ok, const char *message)
{
    printf("%-24s %s %s\n", item->name, ok ? "recorded:" : "FAILED:", message);
    (void)fflush(stdout);
}

static void print_warning(void *user G_GNUC_UNUSED, const char *message)
{
    fprintf(stderr, "warning: %s\n", message);
}

static bool record(const RecordWords *given, char **operands, GError **error)
{
    uint64_t runs = DEFAULT_RUNS;
    uint64_t jobs = MIN(host_core_count(), MAX_DEFAULT_JOBS);
    uint64_t timeout = DEFAULT_TIMEOUT_SECONDS;
    if (!option_read_count("--runs", given->runs, 1, MAX_RUNS, &runs, error) ||
        !option_read_count("--jobs", given->jobs, 1, BATCH_MAX_JOBS, &jobs, error) ||
        !option_read_count("--timeout", given->timeout, 1, INT32_MAX, &timeout, error))
        return false;
    g_autoptr(GPtrArray) cases = cases_find((const char *const *)operands, given->records || given->dumps, error);
    g_autofree char *self = cases ? g_file_read_link("/proc/self/exe", error) : NULL;
    if (!self)
        return false;
    RecordOptions options = {
        .driver = given->driver ? given->driver : "libcuda.so.1",
        .ncu = given->ncu ? given->ncu : "ncu",
        .timing = given->outputs_only ? TIMING_NONE
                  : given->events     ? TIMING_EVENTS
                                      : TIMING_PROFILER,
        .extra_metrics = (const char *const *)given->metrics,
        .runs = (uint32_t)runs,
        .jobs = (uint32_t)jobs,
        .timeout_seconds = (uint32_t)timeout,
        .records_folder = given->records,
        .dump_folder = given->dumps,
        .worker_command = (const char *[]){ self, "record", "--profiled-job", NULL },
        .finished = print_case,
        .warn = print_warning,
    };
    return record_cases(cases, &options, error);
}

bool command_record(char **words, GError **error)
{
    static const char *const common[] = { "outputs-only", "events", "records", "dumps",    "metric",
                                          "runs",         "jobs",   "timeout", "help-all", NULL };
    RecordWords given = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction, .common = common };
    const GOptionEntry entries[] = {
        OPTION_FLAG("outputs-only", &given.outputs_only, "no timing: quick for many small cases"),
        OPTION_FLAG("events", &given.events, "time with CUDA events, not Nsight Compute"),
        OPTION_TEXT("records", &given.records, "FOLDER", "write the records here, not beside the cases"),
        OPTION_TEXT("dumps", &given.dumps, "FOLDER", "also write each changed buffer, as NAME.BUFFER.bin"),
        OPTION_TEXTS("metric", &given.metrics, "NAME", "collect one more Nsight Compute metric"),
        OPTION_TEXT("runs", &given.runs, "N", "timing runs, of which the median is kept (default 7)"),
        OPTION_TEXT("jobs", &given.jobs, "N", "processes on the GPU while nothing is timed"),
        OPTION_TEXT("timeout", &given.timeout, "SECONDS", "for each pass over one case (default 60)"),
        OPTION_TEXT("ncu", &given.ncu, "PROGRAM", "Nsight Compute (default: ncu on the PATH)"),
        OPTION_TEXT("driver", &given.driver, "LIBRARY", "the CUDA driver (default libcuda.so.1)"),
        OPTION_TEXT("profiled-job", &given.job, "FILE", "how gpusim starts itself under Nsight Compute"),
    };
    arguments_add(&arguments, entries, G_N_ELEMENTS(entries));
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;
    return given.job ? record_serve_profiler(given.job, error) : record(&given, arguments.operands, error);
}
