/* gpusim validate: holds the simulator against hardware records. */
#include "sim/cli/command.h"
#include "sim/cli/options.h"
#include "sim/cli/plugin.h"
#include "sim/hardware/reports.h"
#include "sim/host/batch.h"
#include "sim/host/files.h"
#include "sim/stats/sql.h"

enum { DEFAULT_TIMEOUT_SECONDS = 600, MIN_NAME_WIDTH = 4, MAX_NAME_WIDTH = 48 };

static const char introduction[] = "Examples:\n"
                                   "  gpusim validate workloads/   every recorded case in and under a folder\n"
                                   "  gpusim validate --functional --no-optimise --exact cases/\n"
                                   "  gpusim validate --max-error 35 --max-mean-error dram__bytes_read.sum=10 cases/\n"
                                   "\nUsage: gpusim validate [OPTIONS] CASE...\n"
                                   "It needs no GPU. The status is 1 if a case is wrong or fails, or a threshold is\n"
                                   "not met.\n";

static const char *const common_options[] = { "config", "set",  "functional", "max-error", "max-mean-error", "exact",
                                              "jobs",   "json", "junit",      "db",        "help-all",       NULL };

typedef struct {
    ConfigOptions config;
    RunOptions run;
    DatabaseOptions database;
    gboolean exact, all_counters, json;
    char *jobs, *timeout, *records, *dumps, *json_file, *junit, *page, *notes;
    GStrv max_errors, max_mean_errors, plugins;
} ValidateWords;

typedef struct {
    FILE *stream;
    int name_width;
    bool all_counters, is_started;
} Table;

static void add_options(ValidateWords *given, Arguments *arguments)
{
    const GOptionEntry entries[] = {
        OPTION_TEXT("config", &given->config.name, "FILE|NAME", "the GPU (default: each record's own preset)"),
        OPTION_TEXTS("set", &given->config.overrides, "SECTION.KEY=VALUE", "override one config key"),
        OPTION_PLUGINS(&given->plugins),
        OPTION_FLAG("functional", &given->run.functional, "outputs and instruction counts, without timing"),
        OPTION_FLAG("estimate", &given->run.estimates, "time only some blocks and repeats"),
        OPTION_FLAG("no-optimise", &given->run.no_optimise, "lower with no optimising pass but contraction"),
        OPTION_FLAG("portable", &given->run.portable, "compute without AVX2 or shortcuts"),
        OPTION_TEXTS("max-error", &given->max_errors, "[METRIC=]PERCENT", "for any one case; of cycles by default"),
        OPTION_TEXTS("max-mean-error", &given->max_mean_errors, "[METRIC=]PERCENT", "for the mean over the cases"),
        OPTION_FLAG("exact", &given->exact, "fail a case whose outputs are not exact"),
        OPTION_FLAG("all-counters", &given->all_counters, "show every counter, and not just five"),
        OPTION_TEXT("records", &given->records, "FOLDER", "read the records here, not beside the cases"),
        OPTION_TEXT("dumps", &given->dumps, "FOLDER", "find the first difference in record's --dumps"),
        OPTION_TEXT("jobs", &given->jobs, "N", "cases at a time (default: all cores)"),
        OPTION_TEXT("threads", &given->run.threads, "N", "host threads for each case (default 1)"),
        OPTION_TEXT("timeout", &given->timeout, "SECONDS", "for one case (default 600)"),
        OPTION_FLAG("json", &given->json, "print JSON; the table goes to standard error"),
        OPTION_TEXT("json-file", &given->json_file, "FILE", "write JSON"),
        OPTION_TEXT("junit", &given->junit, "FILE", "write JUnit XML"),
        OPTION_TEXT("page", &given->page, "FILE.md", "write an accuracy page, and its plot as FILE.svg"),
        OPTION_TEXT("page-notes", &given->notes, "FILE", "Markdown to put in that page"),
        OPTION_TEXT("db", &given->database.path, "FILE", "the SQLite database to add to (default gpusim.db)"),
        OPTION_FLAG("no-db", &given->database.is_off, "write no database"),
    };
    arguments_add(arguments, entries, G_N_ELEMENTS(entries));
}

/* Each text is cut in two, and its first part is kept as the figure's name. */
static bool read_thresholds(char **texts, bool on_mean, GArray *thresholds, GError **error)
{
    for (; texts && *texts; texts++) {
        char *equals = strchr(*texts, '=');
        char *number = g_strstrip(g_strdelimit(equals ? equals + 1 : *texts, "%", ' '));
        double percent;
        if (!input_parse_real(number, &percent) || !(percent >= 0))
            return input_error(error, "gpusim", "the threshold '%s' must be PERCENT or METRIC=PERCENT", *texts);
        if (equals)
            *equals = '\0';
        Threshold threshold = { equals ? g_strstrip(*texts) : CYCLES_FIGURE, on_mean, percent / 100 };
        g_array_append_val(thresholds, threshold);
    }
    return true;
}

static bool read_options(const ValidateWords *given, GArray *thresholds, ValidateOptions *options, GError **error)
{
    uint64_t jobs = MIN(host_core_count(), BATCH_MAX_JOBS);
    uint64_t timeout = DEFAULT_TIMEOUT_SECONDS;
    if (!option_read_count("--jobs", given->jobs, 1, BATCH_MAX_JOBS, &jobs, error) ||
        !option_read_count("--timeout", given->timeout, 1, INT32_MAX, &timeout, error) ||
        !read_thresholds(given->max_errors, false, thresholds, error) ||
        !read_thresholds(given->max_mean_errors, true, thresholds, error) ||
        !run_options_read(&given->run, &options->gpu, error) || !plugins_load(given->plugins, error))
        return false;
    options->gpu.cold_caches = true; /* as under Nsight Compute */
    options->gpu.threads = given->run.threads ? options->gpu.threads : 1;
    options->config = given->config.name;
    options->overrides = (const char *const *)given->config.overrides;
    options->jobs = (uint32_t)jobs;
    options->timeout_seconds = (uint32_t)timeout;
    options->records_folder = given->records;
    options->dump_folder = given->dumps;
    options->require_exact = given->exact;
    options->thresholds = (const Threshold *)thresholds->data;
    options->threshold_count = thresholds->len;
    return true;
}

static void print_and_free(const Table *table, char *text)
{
    fputs(text, table->stream);
    (void)fflush(table->stream);
    g_free(text);
}

static void print_verdict(void *user, const Verdict *verdict)
{
    Table *table = user;
    if (!table->is_started)
        print_and_free(table, report_table_heading(table->name_width));
    table->is_started = true;
    print_and_free(table, report_table_row(verdict, table->name_width, table->all_counters));
}

static bool read_notes(const char *path, char **notes, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (path && !g_file_get_contents(path, notes, NULL, &failure))
        return input_error(error, path, "%s", failure->message);
    if (path)
        g_strchomp(*notes);
    return true;
}

static bool check_outputs(const ValidateWords *given, GError **error)
{
    return check_is_no_database(given->json_file, error) && check_is_no_database(given->junit, error) &&
           check_is_no_database(given->page, error) && sql_check_file(database_options_path(&given->database), error);
}

static bool write_reports(const ValidateWords *given, const Validation *validation, const char *command,
                          const char *notes, GError **error)
{
    g_autofree char *json = given->json || given->json_file ? report_json(validation) : NULL;
    g_autofree char *junit = given->junit ? report_junit(validation) : NULL;
    const char *database = database_options_path(&given->database);
    if (given->json)
        fputs(json, stdout);
    return (!given->json_file || save_file(given->json_file, json, -1, error)) &&
           (!given->junit || save_file(given->junit, junit, -1, error)) &&
           (!given->page || report_write_page(validation, given->page, command, notes, error)) &&
           (!database || report_to_database(validation, database, command, error));
}

static bool check_passed(const Validation *validation, GError **error)
{
    if (validation_passed(validation))
        return true;
    g_autofree char *reasons = report_objections(validation);
    g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT, "validation failed:%s", reasons);
    return false;
}

bool command_validate(char **words, GError **error)
{
    ValidateWords given = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction, .common = common_options };
    add_options(&given, &arguments);
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;

    Table table = { given.json ? stderr : stdout, MIN_NAME_WIDTH, given.all_counters, false };
    ValidateOptions options = { .finished = print_verdict, .user = &table };
    g_autoptr(GArray) thresholds = g_array_new(false, false, sizeof(Threshold));
    g_autofree char *notes = NULL;
    if (!read_options(&given, thresholds, &options, error) || !read_notes(given.notes, &notes, error) ||
        !check_outputs(&given, error))
        return false;
    g_autoptr(GPtrArray) cases =
        cases_find((const char *const *)arguments.operands, given.records || given.dumps, error);
    if (!cases)
        return false;
    for (guint i = 0; i < cases->len; i++)
        table.name_width = CLAMP((int)strlen(((Case *)cases->pdata[i])->name), table.name_width, MAX_NAME_WIDTH);

    g_autoptr(Validation) validation = validate_cases(cases, &options, error);
    if (!validation)
        return false;
    print_and_free(&table, report_table_summary(validation, given.all_counters));
    g_autofree char *command = arguments_command(words);
    return write_reports(&given, validation, command, notes, error) && check_passed(validation, error);
}
