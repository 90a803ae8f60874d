/* The accuracy page. It holds no date and no host time, so that it changes only when a result does. */
#include "sim/hardware/reports.h"

#include "sim/hardware/recorded_metrics.h"
#include "sim/host/files.h"

#include <math.h>

static const char method[] =
    "## Method\n\n"
    "Each case is a PTX kernel with its launch and data, run on the hardware and in gpusim. The hardware's cycles are "
    "the\n"
    "median of several runs of Nsight Compute's `" CYCLES_METRIC "`, launch overhead included. Both sides\n"
    "start each launch with empty caches.\n\n"
    "An error is the simulated figure minus the hardware's, over the hardware's; a counter that is small enough to be\n"
    "noise is held against a floor instead. The mean, median and worst are of the magnitudes, and the correlation is\n"
    "Pearson's. Outputs are *exact* if every byte agrees, and *close* if the PTX leaves some rounding open and they "
    "agree\n"
    "within the type's tolerance. A case that is *wrong* or has *failed* counts as 100% error.\n\n";

static void append_escaped(GString *page, const char *text)
{
    for (const char *at = text; *at; at++) {
        /* Markdown takes no underscore within a word for emphasis. */
        bool is_markup = *at == '_' ? at == text || !g_ascii_isalnum(at[-1]) : strchr("\\`*[]<>|&~", *at) != NULL;
        if (is_markup)
            g_string_append_c(page, '\\');
        g_string_append_c(page, g_ascii_iscntrl(*at) ? ' ' : *at);
    }
}

static void append_devices(GString *page, const Validation *validation)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < validation->verdict_count; i++) {
        const Verdict *verdict = &validation->verdicts[i];
        if (!verdict->device || !g_hash_table_add(seen, g_strdup(verdict->device)))
            continue;
        g_string_append(page, "- ");
        append_escaped(page, verdict->device);
        g_string_append(page, ", simulated as ");
        append_escaped(page, verdict->config);
        g_string_append_c(page, '\n');
    }
}

static void append_summaries(GString *page, const Validation *validation)
{
    g_string_append(page, "| figure | cases | mean | median | worst | correlation | worst case |\n"
                          "|---|--:|--:|--:|--:|--:|---|\n");
    for (guint i = 0; i < validation->summaries->len; i++) {
        const FigureSummary *summary = &g_array_index(validation->summaries, FigureSummary, i);
        g_string_append_printf(page, "| `%s` | %u | %.1f%% | %.1f%% | %.1f%% | ", summary->name, summary->case_count,
                               100 * summary->errors.mean, 100 * summary->errors.median, 100 * summary->errors.worst);
        if (!isnan(summary->correlation))
            g_string_append_printf(page, "%.4f", summary->correlation);
        g_string_append(page, " | ");
        append_escaped(page, summary->worst_case->item->name);
        g_string_append(page, " |\n");
    }
}

static void append_error_cell(GString *page, const Figure *figure)
{
    if (figure)
        g_string_append_printf(page, " %+.1f%%", 100 * figure->error);
    g_string_append(page, " |");
}

static void append_case(GString *page, const Verdict *verdict)
{
    const Figure *cycles = verdict_figure(verdict, CYCLES_FIGURE);
    g_string_append(page, "| ");
    append_escaped(page, verdict->item->name);
    g_string_append_printf(page, " | %s |", grade_names[verdict->grade]);
    if (cycles)
        g_string_append_printf(page, " %.0f", cycles->hardware);
    g_string_append(page, " |");
    if (cycles && !isnan(cycles->simulated))
        g_string_append_printf(page, " %.0f", cycles->simulated);
    g_string_append(page, " |");
    append_error_cell(page, cycles);
    for (const RecordedMetric *metric = recorded_metrics; metric->name; metric++)
        if (metric->heading)
            append_error_cell(page, verdict_figure(verdict, metric->name));
    g_string_append_c(page, '\n');
}

static void append_cases(GString *page, const Validation *validation)
{
    g_autoptr(GString) rule = g_string_new("|---|---|--:|--:|--:|");
    g_autoptr(GString) legend = g_string_new(NULL);
    g_string_append(page, "## Every case\n\n| case | outputs | hardware cycles | simulated | error |");
    for (const RecordedMetric *metric = recorded_metrics; metric->name; metric++) {
        if (metric->heading) {
            g_string_append_printf(page, " %s |", metric->heading);
            g_string_append(rule, "--:|");
            g_string_append_printf(legend, "- %s: the error of `%s`\n", metric->heading, metric->name);
        }
    }
    g_string_append_printf(page, "\n%s\n", rule->str);
    for (uint32_t i = 0; i < validation->verdict_count; i++)
        append_case(page, &validation->verdicts[i]);
    g_string_append_printf(page, "\n%s", legend->str);
}

static bool append_plot(GString *page, const Validation *validation, const char *path, GError **error)
{
    const FigureSummary *cycles = validation_summary(validation, CYCLES_FIGURE);
    if (!cycles)
        return true;
    int stem_bytes = (int)(strlen(path) - (g_str_has_suffix(path, ".md") ? strlen(".md") : 0));
    g_autofree char *plot_path = g_strdup_printf("%.*s.svg", stem_bytes, path);
    g_autofree char *plot_name = g_path_get_basename(plot_path);
    g_autofree char *link = g_uri_escape_string(plot_name, NULL, true);
    g_autofree char *svg = report_scatter_plot(validation);
    g_string_append_printf(
        page,
        "Over %u timed cases, the mean cycle error is **%.1f%%**, the median %.1f%% and the worst %.1f%%.\n\n"
        "![Simulated against hardware cycles](%s)\n\n",
        cycles->case_count, 100 * cycles->errors.mean, 100 * cycles->errors.median, 100 * cycles->errors.worst, link);
    return save_file(plot_path, svg, -1, error);
}

bool report_write_page(const Validation *validation, const char *path, const char *command, const char *notes,
                       GError **error)
{
    g_autoptr(GString) page = g_string_new("# Accuracy\n\n");
    g_autofree char *counts = report_grade_counts(validation);
    if (!append_plot(page, validation, path, error))
        return false;
    g_string_append_printf(page, "Outputs: %s.\n\n%sThe hardware and its driver:\n\n", counts, method);
    append_devices(page, validation);
    g_string_append_printf(page, "\nThis page is the output of:\n\n    %s\n\n", command);
    if (notes)
        g_string_append_printf(page, "%s\n\n", notes);
    if (validation->summaries->len > 0) {
        g_string_append(page, "## Every figure\n\n");
        append_summaries(page, validation);
        g_string_append_c(page, '\n');
    }
    append_cases(page, validation);
    return save_file(path, page->str, (gssize)page->len, error);
}
