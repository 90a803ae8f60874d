/* gpusim compare: fails if kernels have got worse, and says why. */
#include "sim/compare/compare.h"
#include "sim/cli/arguments.h"
#include "sim/cli/command.h"
#include "sim/config/input.h"
#include "sim/host/files.h"

static const char introduction[] = "Examples:\n"
                                   "  gpusim compare before.db after.db\n"
                                   "  gpusim compare --save baseline.json gpusim.db     write a baseline to commit\n"
                                   "  gpusim compare baseline.json gpusim.db --threshold cycles=1% --junit out.xml\n"
                                   "\nUsage: gpusim compare [OPTIONS] BASE NEW\n"
                                   "Each is a database or a baseline. The status is 1 if a kernel has regressed.\n";

typedef struct {
    GStrv thresholds, renamings, fail_on;
    char *save, *format, *markdown, *junit, *base_run, *new_run;
    gboolean any_config, any_version, any_estimate;
} CompareWords;

static void add_options(CompareWords *given, Arguments *arguments)
{
    const GOptionEntry entries[] = {
        OPTION_TEXTS("threshold", &given->thresholds, "METRIC=N[%]", "how much worse it may get (default cycles=2%)"),
        OPTION_TEXTS("pair", &given->renamings, "OLD=NEW", "compare two kernels whose names differ"),
        OPTION_TEXTS("fail-on", &given->fail_on, "new|vanished", "fail a kernel that only one side has"),
        OPTION_FLAG("any-config", &given->any_config, "compare although the configs differ"),
        OPTION_FLAG("any-version", &given->any_version, "compare although gpusim's versions differ"),
        OPTION_FLAG("any-estimate", &given->any_estimate, "compare an estimate with a full simulation"),
        OPTION_TEXT("base-run", &given->base_run, "ID", "only this run of BASE (default: each kernel's last)"),
        OPTION_TEXT("new-run", &given->new_run, "ID", "only this run of NEW"),
        OPTION_TEXT("format", &given->format, "FORMAT", "what to print: text (default), markdown or junit"),
        OPTION_TEXT("markdown", &given->markdown, "FILE", "write Markdown too"),
        OPTION_TEXT("junit", &given->junit, "FILE", "write JUnit XML too"),
        OPTION_TEXT("save", &given->save, "FILE.json", "write NEW as a baseline, if it passes or has no BASE"),
    };
    arguments_add(arguments, entries, G_N_ELEMENTS(entries));
}

static bool read_fail_on(char **texts, CompareOptions *options, GError **error)
{
    for (; texts && *texts; texts++) {
        g_auto(GStrv) kinds = input_split_list(*texts);
        for (char **kind = kinds; *kind; kind++) {
            if (g_ascii_strcasecmp(*kind, "new") == 0)
                options->fails_on_new = true;
            else if (g_ascii_strcasecmp(*kind, "vanished") == 0)
                options->fails_on_vanished = true;
            else
                return input_error(error, "gpusim", "--fail-on is '%s'; it must be new, vanished, or both", *texts);
        }
    }
    return true;
}

static bool read_options(CompareWords *given, GArray *limits, CompareOptions *options, GError **error)
{
    if (!given->thresholds)
        given->thresholds = g_strdupv((char *[]){ "cycles=2%", NULL });
    g_array_set_size(limits, g_strv_length(given->thresholds));
    for (guint i = 0; i < limits->len; i++)
        if (!limit_parse(&g_array_index(limits, Limit, i), given->thresholds[i], error))
            return false;
    if (given->format && !g_strv_contains((const char *[]){ "text", "markdown", "junit", NULL }, given->format))
        return input_error(error, "gpusim", "--format is '%s'; it must be text, markdown or junit", given->format);
    *options = (CompareOptions){ .limits = (const Limit *)limits->data,
                                 .limit_count = limits->len,
                                 .renamings = given->renamings,
                                 .takes_any_config = given->any_config,
                                 .takes_any_version = given->any_version,
                                 .takes_any_estimate = given->any_estimate };
    return read_fail_on(given->fail_on, options, error);
}

static json_t *read_side(const char *path, const char *option, const char *run, GError **error)
{
    uint64_t run_id = 0;
    return option_read_count(option, run, 1, INT64_MAX, &run_id, error) ? snapshot_read(path, run_id, error) : NULL;
}

static bool save_baseline(json_t *snapshot, const char *path, GError **error)
{
    g_autofree char *text = json_format(snapshot);
    return save_file(path, text, -1, error);
}

static bool save_outputs(const CompareWords *given, const char *markdown, const char *junit, GError **error)
{
    return (!given->markdown || save_file(given->markdown, markdown, -1, error)) &&
           (!given->junit || save_file(given->junit, junit, -1, error));
}

/* Or else CI would show the files of the last comparison, which may have passed. */
static bool refuse(const CompareWords *given, GError *refusal, GError **error)
{
    g_autofree char *markdown = refusal_format_markdown(refusal->message),
                    *junit = refusal_format_junit(refusal->message);
    save_outputs(given, markdown, junit, NULL);
    g_propagate_error(error, refusal);
    return false;
}

static bool present(const Comparison *comparison, const CompareWords *given, GError **error)
{
    g_autofree char *text = comparison_format(comparison, false), *markdown = comparison_format(comparison, true);
    g_autofree char *junit = comparison_format_junit(comparison);
    fputs(g_strcmp0(given->format, "markdown") == 0 ? markdown
          : g_strcmp0(given->format, "junit") == 0  ? junit
                                                    : text,
          stdout);
    return save_outputs(given, markdown, junit, error);
}

static bool check_passed(const Comparison *comparison, GError **error)
{
    if (comparison->failure_count)
        g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT, "%u of %u kernels failed the comparison",
                    comparison->failure_count, comparison->pairs->len);
    return !comparison->failure_count;
}

bool command_compare(char **words, GError **error)
{
    CompareWords given = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction };
    add_options(&given, &arguments);
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;
    guint count = g_strv_length(arguments.operands);
    if (count != 2 && !(count == 1 && given.save))
        return input_error(error, "gpusim",
                           "compare takes BASE and NEW, or --save and one database; see gpusim compare --help");

    if (!check_is_no_database(given.save, error) || !check_is_no_database(given.markdown, error) ||
        !check_is_no_database(given.junit, error))
        return false;
    CompareOptions options;
    GError *refusal = NULL;
    g_autoptr(GArray) limits = g_array_new(FALSE, TRUE, sizeof(Limit));
    if (!read_options(&given, limits, &options, &refusal))
        return refuse(&given, refusal, error);
    g_autoptr(json_t) now = read_side(arguments.operands[count - 1], "--new-run", given.new_run, &refusal);
    if (now && count == 1)
        return save_baseline(now, given.save, error);
    g_autoptr(json_t) base = now ? read_side(arguments.operands[0], "--base-run", given.base_run, &refusal) : NULL;
    g_autoptr(Comparison) comparison = base ? compare_snapshots(base, now, &options, &refusal) : NULL;
    if (!comparison)
        return refuse(&given, refusal, error);
    return present(comparison, &given, error) && check_passed(comparison, error) &&
           (!given.save || save_baseline(now, given.save, error));
}
