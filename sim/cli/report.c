/* gpusim report: writes the HTML page, and says what the bottleneck is. */
#include "sim/cli/command.h"
#include "sim/cli/report_input.h"
#include "sim/format/table.h"
#include "sim/report/page.h"

static const char introduction[] = "Examples:\n"
                                   "  gpusim report -o report.html      the latest runs, sweeps and validations\n"
                                   "  gpusim report runs.db --run 3,5   two runs side by side\n"
                                   "  gpusim report --launch 12 --window 5000:9000\n"
                                   "\nUsage: gpusim report [OPTIONS] [DB]\n"
                                   "The page is one file, and works offline.\n";

static void print_text(const char *before, const char *text, const char *after)
{
    g_autofree char *line = format_one_line(text);
    printf("%s%s%s", before, line, after);
}

static void print_verdict(const json_t *launch)
{
    const json_t *finding = json_array_get(json_object_get(launch, "findings"), 0);
    const char *status = json_text_at(launch, "status");
    if (!finding && g_str_equal(status, "ok"))
        return;
    print_text("", json_text_at(launch, "name"), "");
    printf(" (launch %.0f of run %.0f%s)\n", json_number_at(launch, "launch_id"), json_number_at(launch, "run_id"),
           json_text_at(launch, "estimate") ? ", estimated" : "");
    if (!finding) {
        print_text("  This launch did not finish (", status, "), so it has no verdict.\n");
        return;
    }
    print_text("  ", json_text_at(finding, "sentence"), "\n");
    if (!json_text_at(finding, "place"))
        return;
    print_text("  ", json_text_at(finding, "place"), ":");
    print_text(" ", json_text_at(finding, "code"), "\n");
}

/* The first launches are one for each run or launch that was named. */
static void print_outcome(const json_t *report, const Selection *selection, const GArray *named, const char *path)
{
    const json_t *launches = json_object_get(report, "launches");
    size_t count = json_array_size(launches);
    for (size_t i = 0; i < MIN(count, named ? named->len : 1); i++)
        print_verdict(json_array_get(launches, i));
    printf("Wrote %s", path);
    if (count < selection->launch_ids->len)
        printf(", with %zu of the launches in full; --run, --launch and --kernel choose others", count);
    puts(".");
}

bool command_report(char **words, GError **error)
{
    char *window = NULL;
    g_auto(ReportInput) input = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction };
    report_input_add_options(&input, &arguments, "the page (default report.html)");
    const GOptionEntry own[] = { OPTION_TEXT("window", &window, "FROM:TO", "chart only these cycles, in finer steps") };
    arguments_add(&arguments, own, G_N_ELEMENTS(own));
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;

    PageOptions options = { .selection = &input.selection, .window = WHOLE_LAUNCH };
    if (!option_read_window("--window", window, &options.window.first_cycle, &options.window.end_cycle, error) ||
        !report_input_open(&input, arguments.operands, error))
        return false;
    const GArray *named = input.wish.launch_ids ? input.wish.launch_ids : input.wish.run_ids;
    options.database_path = input.path;
    options.was_chosen = named || input.kernel;
    options.is_pair = named && named->len == 2;

    g_autoptr(json_t) report = page_collect(input.sql, &options);
    if (!input.selection.run_ids->len && !json_array_size(json_object_get(report, "studies")))
        return sql_check(input.sql, error) && input_error(error, input.path, "it has no run to show");
    g_autofree char *page = page_format(report);
    const char *path = input.output ? input.output : "report.html";
    if (!report_input_finish(&input, path, page, error))
        return false;
    if (!g_str_equal(path, "-"))
        print_outcome(report, &input.selection, named, path);
    return true;
}
