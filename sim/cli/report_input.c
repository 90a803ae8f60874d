#include "sim/cli/report_input.h"

#include "sim/host/files.h"

#include <stdio.h>

void report_input_add_options(ReportInput *input, Arguments *arguments, const char *output_help)
{
    const GOptionEntry entries[] = {
        OPTION_OUTPUT(&input->output, output_help),
        OPTION_TEXT("run", &input->runs, "LIST", "these runs, as 3,5-7 (default: the latest)"),
        OPTION_TEXT("launch", &input->launches, "LIST", "these launches (default: the longest)"),
        OPTION_TEXT("kernel", &input->kernel, "TEXT", "launches with this in their kernel's name"),
    };
    arguments_add(arguments, entries, G_N_ELEMENTS(entries));
}

static bool read_ids(const char *what, const char *text, GArray **ids, GError **error)
{
    return !text || (*ids = option_read_list(what, text, 1, INT64_MAX, error)) != NULL;
}

bool report_input_open(ReportInput *input, char **operands, GError **error)
{
    if (operands[0] && operands[1])
        return input_error(error, "gpusim", "give one database, not '%s' as well; -o names the output", operands[1]);
    input->path = operands[0] ? operands[0] : "gpusim.db";
    input->wish.kernel = input->kernel;
    if (!read_ids("a run in --run", input->runs, &input->wish.run_ids, error) ||
        !read_ids("a launch in --launch", input->launches, &input->wish.launch_ids, error) ||
        !(input->sql = sql_open_to_read(input->path, error)))
        return false;
    sql_begin(input->sql);
    g_autoptr(GError) unfit = NULL;
    selection_make(&input->selection, input->sql, input->path, &input->wish, &unfit);
    if (!sql_check(input->sql, error))
        return false;
    if (!unfit)
        return true;
    g_propagate_error(error, g_steal_pointer(&unfit));
    return false;
}

bool report_input_finish(ReportInput *input, const char *path, const char *text, GError **error)
{
    if (!sql_commit(input->sql, error))
        return false;
    if (g_str_equal(path, "-")) {
        fputs(text, stdout);
        return true;
    }
    return save_file(path, text, -1, error);
}

static bool first_id(const ReportInput *input, const GArray *ids, const char *noun, int64_t *id, GError **error)
{
    if (!ids->len)
        return input_error(error, input->path, "it has no %s to show", noun);
    *id = (int64_t)g_array_index(ids, uint64_t, 0);
    return true;
}

bool report_input_launch(const ReportInput *input, int64_t *launch_id, GError **error)
{
    return first_id(input, input->selection.launch_ids, "launch", launch_id, error);
}

bool report_input_run(const ReportInput *input, int64_t *run_id, GError **error)
{
    return first_id(input, input->selection.run_ids, "run", run_id, error);
}

void report_input_clear(ReportInput *input)
{
    selection_clear(&input->selection);
    g_clear_pointer(&input->wish.run_ids, g_array_unref);
    g_clear_pointer(&input->wish.launch_ids, g_array_unref);
    g_clear_pointer(&input->sql, sql_close);
}
