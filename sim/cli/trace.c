/* gpusim trace: shows a trace on the terminal, or exports it or a timeline for Perfetto. */
#include "sim/cli/command.h"
#include "sim/cli/report_input.h"
#include "sim/format/table.h"
#include "sim/report/perfetto.h"
#include "sim/report/warp_trace.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_COLUMNS = 100, MIN_CYCLES = 20, MAX_CYCLES = 10000, MAX_ISSUES = 200000 };

static const char introduction[] = "Examples:\n"
                                   "  gpusim --trace kernel.ptx; gpusim --trace --set sm.scheduler=lrr kernel.ptx\n"
                                   "  gpusim trace --run 1,2       each warp in each cycle, under the two schedulers\n"
                                   "  gpusim trace --window 2000:2100 --sm 3\n"
                                   "  gpusim trace -o warps.json   for Perfetto\n"
                                   "  gpusim trace --timeline -o program.json   kernels and copies; needs no --trace\n"
                                   "\nUsage: gpusim trace [OPTIONS] [DB]\n";

typedef struct {
    char *window_text, *sm_text, *sub_core_text;
    gboolean is_timeline;
    Window window; /* an end of 0 is not yet known */
    bool has_start;
    uint64_t sm, sub_core;
} Options;

static uint64_t cycles_across_terminal(void)
{
    struct winsize size;
    int columns = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
    return (uint64_t)MAX(columns - WARP_TEXT_LABEL_COLUMNS - 1, MIN_CYCLES);
}

/* The launches that were named, or else the first of each run that was named, or else one. */
static GArray *choose_launches(const ReportInput *input)
{
    GArray *ids = g_array_copy(input->selection.launch_ids);
    if (!input->wish.launch_ids)
        g_array_set_size(ids, MIN(ids->len, input->wish.run_ids ? input->wish.run_ids->len : 1));
    return ids;
}

/* The first chart settles the window for those after it. */
static bool append_chart(GString *text, const ReportInput *input, int64_t launch_id, Options *options, GError **error)
{
    g_autoptr(Profile) profile = profile_read(input->sql, launch_id);
    g_autoptr(GArray) sms = warp_trace_sms(input->sql, launch_id);
    uint32_t sm = options->sm_text || !sms->len ? (uint32_t)options->sm : g_array_index(sms, uint32_t, 0);
    Window *window = &options->window;
    g_auto(WarpTrace) trace = warp_trace_read(input->sql, launch_id, sm, window->first_cycle, MAX_ISSUES);
    if (!trace.issues->len)
        return sql_check(input->sql, error) &&
               input_error(error, input->path, "launch %" PRId64 " has no trace of SM %u from cycle %" PRIu64 " on",
                           launch_id, sm, window->first_cycle);
    if (!window->end_cycle) {
        uint64_t cycles = cycles_across_terminal();
        window->first_cycle = options->has_start ? window->first_cycle : warp_trace_busiest(&trace, cycles);
        window->end_cycle = window->first_cycle + cycles;
    }
    if (options->sub_core_text && options->sub_core >= profile->config.sm.sub_cores)
        return input_error(error, "gpusim", "--sub-core must be below %u", profile->config.sm.sub_cores);
    g_autofree char *heading =
        g_strdup_printf("%s (launch %" PRId64 " of run %" PRId64 ") on SM %u, scheduler %s", profile->name, launch_id,
                        profile->run_id, sm, profile->config.sm.scheduler);
    g_autofree char *line = format_one_line(heading);
    g_autofree char *chart =
        warp_trace_format(&trace, *window, (uint32_t)options->sub_core, isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR"));
    g_string_append_printf(text, "%s%s\n%s", text->len ? "\n" : "", line, chart);
    return true;
}

static char *format_charts(const ReportInput *input, Options *options, GError **error)
{
    if (options->window.end_cycle > options->window.first_cycle + MAX_CYCLES) {
        input_set_error(error, "gpusim", "a chart has at most %d cycles; -o exports any number", MAX_CYCLES);
        return NULL;
    }
    g_autoptr(GArray) ids = choose_launches(input);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < ids->len; i++)
        if (!append_chart(text, input, (int64_t)g_array_index(ids, uint64_t, i), options, error))
            return NULL;
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static char *format_export(const ReportInput *input, const Options *options, GError **error)
{
    int64_t run_id = 0;
    if (options->is_timeline) {
        char *text = report_input_run(input, &run_id, error) ? perfetto_timeline(input->sql, run_id) : NULL;
        if (!text && run_id && sql_check(input->sql, error))
            input_set_error(error, input->path, "run %" PRId64 " has no timed kernel or copy", run_id);
        return text;
    }
    g_autoptr(GArray) ids = choose_launches(input);
    Window window = { options->window.first_cycle, options->window.end_cycle ? options->window.end_cycle : INT64_MAX };
    return perfetto_warps(input->sql, ids, window);
}

static bool read_options(Options *options, const ReportInput *input, GError **error)
{
    if (options->is_timeline && !input->output)
        return input_error(error, "gpusim", "--timeline needs -o FILE.json; gpusim report draws one too");
    if ((options->sm_text || options->sub_core_text) && input->output)
        return input_error(error, "gpusim", "--sm and --sub-core are for the terminal; an export has them all");
    options->has_start = options->window_text != NULL;
    return option_read_window("--window", options->window_text, &options->window.first_cycle,
                              &options->window.end_cycle, error) &&
           option_read_count("--sm", options->sm_text, 0, UINT16_MAX, &options->sm, error) &&
           option_read_count("--sub-core", options->sub_core_text, 0, ALL_SUB_CORES - 1, &options->sub_core, error);
}

bool command_trace(char **words, GError **error)
{
    Options options = { .sub_core = ALL_SUB_CORES };
    g_auto(ReportInput) input = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction };
    report_input_add_options(&input, &arguments, "export JSON for Perfetto, in place of the chart");
    const GOptionEntry own[] = {
        OPTION_TEXT("window", &options.window_text, "FROM:TO", "these cycles (default: the busiest that fit)"),
        OPTION_TEXT("sm", &options.sm_text, "N", "this SM (default: the first that was traced)"),
        OPTION_TEXT("sub-core", &options.sub_core_text, "N", "only this scheduler's warps"),
        OPTION_FLAG("timeline", &options.is_timeline, "export the run's kernels and copies"),
    };
    arguments_add(&arguments, own, G_N_ELEMENTS(own));
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;

    input.wish.needs_trace = !options.is_timeline;
    if (!read_options(&options, &input, error) || !report_input_open(&input, arguments.operands, error))
        return false;
    g_autofree char *text =
        input.output ? format_export(&input, &options, error) : format_charts(&input, &options, error);
    return text && report_input_finish(&input, input.output ? input.output : "-", text, error);
}
