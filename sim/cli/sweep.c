/* gpusim sweep: runs cases under every combination of some settings. */
#include "sim/cli/command.h"
#include "sim/cli/options.h"
#include "sim/cli/plan.h"
#include "sim/cli/plugin.h"
#include "sim/cli/sweep_points.h"
#include "sim/config/input.h"
#include "sim/host/batch.h"
#include "sim/host/files.h"
#include "sim/host/interrupt.h"
#include "sim/host/progress.h"
#include "sim/sweep/fingerprint.h"
#include "sim/sweep/results.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SLURM_JOBS = 1000 /* within Slurm's default MaxArraySize */, MAX_LISTED_FAILURES = 10, FOLDER_DIGITS = 10 };

static const char introduction[] = "Examples:\n"
                                   "  gpusim sweep --vary sm.scheduler=lrr,gto --vary l1.ways=2..16:x2 a.ptx b.ptx\n"
                                   "  gpusim sweep --vary config=volta,hopper --metric time kernels/ './app --n 64'\n"
                                   "  gpusim sweep --slurm --sbatch '-p short' --vary dram.channels=8..64:8 kernels/\n"
                                   "\nUsage: gpusim sweep --vary KEY=A,B [OPTIONS] CASE... [-- PROGRAM ARGUMENT...]\n"
                                   "A CASE is a kernel, a launch file, a folder of them, or a program. The same\n"
                                   "command resumes a sweep. The status is 1 if a point failed.\n";

static const char *const common_options[] = { "vary", "baseline", "metric", "csv",      "chart",
                                              "jobs", "timeout",  "fresh",  "slurm",    "config",
                                              "set",  "plugin",   "db",     "help-all", NULL };

typedef struct {
    GStrv varied, baseline, metrics, plugins, only;
    char *csv, *chart, *jobs, *timeout, *sbatch, *slurm_job;
    gboolean is_fresh, uses_slurm, does_not_wait;
    ConfigOptions config;
    KernelOptions kernel;
    RunOptions run;
    DatabaseOptions database;
    guint first_passed, end_passed; /* the entries of the options that are for the points */
} SweepWords;

typedef struct {
    Progress progress;
    uint32_t finished_before;
} Display;

static void add_options(SweepWords *given, Arguments *arguments)
{
    const GOptionEntry own[] = {
        OPTION_TEXTS("vary", &given->varied, "KEY=A,B", "a key, or an option such as config; 1..8 is a range"),
        OPTION_TEXTS("baseline", &given->baseline, "KEY=VALUE", "what to normalise to (default: the first values)"),
        OPTION_TEXTS("metric", &given->metrics, "NAME", "what to tabulate (default cycles); the first is drawn"),
        OPTION_TEXT("csv", &given->csv, "FILE", "default: the database's name, with .csv"),
        OPTION_TEXT("chart", &given->chart, "FILE", "default: the database's name, with .svg"),
        OPTION_TEXT("jobs", &given->jobs, "N", "points at a time (default: all cores), or Slurm jobs"),
        OPTION_TEXT("timeout", &given->timeout, "SECONDS", "fail a point that takes longer"),
        OPTION_FLAG("fresh", &given->is_fresh, "run every point, even those that the database has"),
        OPTION_FLAG("slurm", &given->uses_slurm, "run the points as a Slurm job array"),
        OPTION_TEXT("sbatch", &given->sbatch, "OPTIONS", "more options for sbatch"),
        OPTION_FLAG("no-wait", &given->does_not_wait, "submit, or collect what has finished, and return"),
        OPTION_TEXT("slurm-job", &given->slurm_job, "FOLDER", "what each job of the array runs"),
    };
    const GOptionEntry passed[] = {
        OPTION_PLUGINS(&given->plugins),
        OPTION_TEXTS("only", &given->only, "LAUNCHES", "of a program, time only these"),
    };
    arguments_add(arguments, own, G_N_ELEMENTS(own));
    given->first_passed = arguments->entries->len;
    config_options_add(&given->config, arguments);
    arguments_add(arguments, passed, G_N_ELEMENTS(passed));
    kernel_options_add(&given->kernel, arguments);
    run_options_add(&given->run, arguments);
    database_options_add(&given->database, arguments);
    given->end_passed = arguments->entries->len;
}

static bool is_for_points(const GOptionEntry *entry)
{
    return !g_strv_contains((const char *[]){ "db", "no-db", "threads", NULL }, entry->long_name);
}

static GStrv options_for_points(const SweepWords *given, const Arguments *arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint i = given->first_passed; i < given->end_passed; i++)
        if (is_for_points(&g_array_index(arguments->entries, GOptionEntry, i)))
            option_append_words(&g_array_index(arguments->entries, GOptionEntry, i), words);
    return g_strv_builder_end(words);
}

static bool check_axes(const Axes *axes, const SweepWords *given, const Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (guint i = given->first_passed; i < given->end_passed; i++) {
        const GOptionEntry *entry = &g_array_index(arguments->entries, GOptionEntry, i);
        if (is_for_points(entry) && entry->arg != G_OPTION_ARG_NONE && entry->arg_data != &given->plugins)
            g_ptr_array_add(names, (void *)entry->long_name);
    }
    for (const Axis *axis = axes->items; axis < axes->items + axes->count; axis++) {
        if (strchr(axis->key, '.') || g_strv_contains((const char *const *)names->pdata, axis->key))
            continue;
        g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
        return input_error(error, "--vary", "'%s' is neither a config's SECTION.KEY nor one of the options %s",
                           axis->key, list);
    }
    return true;
}

static bool read_options(Sweep *sweep, const SweepWords *given, GError **error)
{
    uint64_t jobs = given->uses_slurm ? MAX_SLURM_JOBS : MIN(host_core_count(), BATCH_MAX_JOBS), timeout = INT32_MAX;
    GpuOptions gpu = { 0 };
    if (given->database.is_off)
        return input_error(error, "gpusim", "a sweep is kept in its database, so --no-db cannot be; --db names one");
    if (!check_is_no_database(given->csv, error) || !check_is_no_database(given->chart, error))
        return false;
    if (!given->uses_slurm && (given->sbatch || given->does_not_wait))
        return input_error(error, "gpusim", "--sbatch and --no-wait go with --slurm");
    if (!option_read_count("--jobs", given->jobs, 1, given->uses_slurm ? SWEEP_MAX_POINTS : BATCH_MAX_JOBS, &jobs,
                           error) ||
        !option_read_count("--timeout", given->timeout, 1, INT32_MAX, &timeout, error) ||
        !run_options_read(&given->run, &gpu, error) || !axes_parse(&sweep->axes, given->varied, error))
        return false;
    sweep->jobs = (uint32_t)jobs;
    sweep->timeout_seconds = (uint32_t)timeout;
    sweep->threads = given->run.threads ? gpu.threads : 0;
    return axes_find_setting(&sweep->axes, given->baseline, &sweep->baseline, error);
}

/* Gives their libraries. That of a source is named after all that it includes. */
static GStrv load_plugins(char **paths, GError **error)
{
    g_auto(GStrv) libraries = g_new0(char *, (paths ? g_strv_length(paths) : 0) + 1);
    for (guint i = 0; paths && paths[i]; i++)
        if (!(libraries[i] = plugin_load(paths[i], error)))
            return NULL;
    return g_steal_pointer(&libraries);
}

/* Named after what is swept, so that different sweeps can share a database at once. */
static char *folder_for(const char *database_path, const SweepWords *given, const SweepInput *input)
{
    g_autofree char *database = g_canonicalize_filename(database_path, NULL);
    g_autofree char *varied = arguments_quote(given->varied), *options = arguments_quote(input->options);
    g_autofree char *operands = arguments_quote(input->operands), *program = arguments_quote(input->program);
    g_autofree char *digest =
        fingerprint_of_texts((const char *[]){ database, varied, options, operands, program, NULL });
    return g_strdup_printf("%s.sweep-%.*s", database, FOLDER_DIGITS, digest);
}

/* The lock lasts as long as this process, however it ends. A file system without locks gives none. */
static bool claim_folder(const char *folder, bool is_fresh, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    int lock = mkdir(folder, 0777) == 0 || errno == EEXIST ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (lock < 0)
        return input_error(error, folder, "cannot make the sweep's folder: %s", g_strerror(errno));
    if (lockf(lock, F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
        return input_error(error, folder, "another gpusim is running this sweep");
    if (!is_fresh)
        return true;
    scratch_free(g_strdup(folder));
    return claim_folder(folder, false, error);
}

static void on_progress(void *user, const Sweep *sweep)
{
    Display *display = user;
    progress_count(&display->progress, sweep->finished_count - display->finished_before, "points");
}

static void on_warning(void *user, const char *message)
{
    Display *display = user;
    progress_erase(&display->progress);
    fprintf(stderr, "warning: %s\n", message);
}

static bool run_points(Sweep *sweep, const SweepWords *given, GError **error)
{
    g_auto(GStrv) sbatch_options = NULL;
    if (given->sbatch && !g_shell_parse_argv(given->sbatch, NULL, &sbatch_options, NULL))
        return input_error(error, "gpusim", "--sbatch has a quote that is not closed, or no option: %s", given->sbatch);
    if (sweep->finished_count)
        fprintf(stderr, "%u of %u points are in the database already; --fresh runs them again.\n",
                sweep->finished_count, sweep->point_count);
    Display display = { progress_start(sweep->point_count - sweep->finished_count), sweep->finished_count };
    sweep->progress = on_progress;
    sweep->warn = on_warning;
    sweep->user = &display;
    sweep_find_finished(sweep);

    /* With fewer points than cores, each gets several. */
    uint32_t at_once = CLAMP(sweep->point_count - sweep->finished_count, 1, sweep->jobs);
    if (!sweep->threads)
        sweep->threads = given->uses_slurm || given->jobs ? 1 : sweep->jobs / at_once;
    bool ran = sweep_store_finished(sweep, error) &&
               (given->uses_slurm ? sweep_run_on_slurm(sweep, sbatch_options, !given->does_not_wait, error)
                                  : sweep_run_here(sweep, error));
    progress_erase(&display.progress);
    sweep->user = NULL;
    return ran;
}

static char *output_path(const char *given, const char *database_path, const char *suffix)
{
    int stem_bytes = (int)(strlen(database_path) - (g_str_has_suffix(database_path, ".db") ? strlen(".db") : 0));
    return given ? g_strdup(given) : g_strdup_printf("%.*s%s", stem_bytes, database_path, suffix);
}

/* Each distinct message once, with the first point that gave it. */
static bool check_points(const SweepResults *results, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t failures = 0;
    for (guint i = 0; i < results->points->len; i++) {
        char *message = g_array_index(results->points, PointResult, i).error;
        failures += message != NULL;
        if (message && g_hash_table_size(seen) < MAX_LISTED_FAILURES && g_hash_table_add(seen, message))
            g_string_append_printf(list, "\n%s with %s: %s", (char *)results->cases->pdata[i / results->settings->len],
                                   (char *)results->settings->pdata[i % results->settings->len], message);
    }
    if (failures)
        g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT,
                    "%u of %u points failed, and the same command tries them again:%s%s", failures,
                    results->points->len, list->str,
                    failures > g_hash_table_size(seen) ? "\nThe CSV file has every point's error." : "");
    return !failures;
}

static bool present(const Sweep *sweep, const SweepWords *given, const char *database_path, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)sweep_results_free);
    char *usual[] = { given->run.functional ? "instructions" : "cycles", NULL };
    char **metrics = given->metrics ? given->metrics : usual;
    for (char **metric = metrics; *metric; metric++) {
        sql_begin(sweep->sql);
        SweepResults *results = sweep_results_read(sweep->sql, sweep->id, *metric, error);
        sql_commit(sweep->sql, NULL);
        if (!results)
            return false;
        g_ptr_array_add(all, results);
        g_autofree char *table = sweep_format_table(results);
        puts(table);
    }
    g_autofree char *csv_path = output_path(given->csv, database_path, ".csv"), *csv = sweep_format_csv(all);
    g_autofree char *chart_path = output_path(given->chart, database_path, ".svg"),
                    *chart = sweep_format_chart(all->pdata[0]);
    if (!sweep_store_metric(sweep, metrics[0], error) || !save_file(csv_path, csv, -1, error) ||
        !save_file(chart_path, chart, -1, error))
        return false;
    printf("This is sweep %" G_GINT64_FORMAT " in %s. Wrote %s and %s.\n", sweep->id, database_path, csv_path,
           chart_path);
    return check_points(all->pdata[0], error);
}

static bool run_sweep(Sweep *sweep, const SweepWords *given, const SweepInput *input, const char *command,
                      GError **error)
{
    const char *database_path = database_options_path(&given->database);
    sweep->folder = folder_for(database_path, given, input);
    if (!claim_folder(sweep->folder, given->is_fresh, error))
        return false;
    if (!sweep_make_points(sweep, input, error) || !sweep_open(sweep, database_path, command, given->is_fresh, error)) {
        g_autofree char *lock_path = g_build_filename(sweep->folder, "lock", NULL);
        unlink(lock_path);
        rmdir(sweep->folder); /* unless it holds an earlier run's results */
        return false;
    }
    if (!run_points(sweep, given, error))
        return false;
    if (sweep->finished_count < sweep->point_count) {
        printf("%u of %u points have finished; the same command %s the rest.\n", sweep->finished_count,
               sweep->point_count, given->uses_slurm ? "collects" : "runs");
        return interrupt_check(error);
    }
    scratch_free(g_steal_pointer(&sweep->folder));
    return present(sweep, given, database_path, error);
}

bool command_sweep(char **words, GError **error)
{
    guint own_count = 0;
    while (words[own_count] && !g_str_equal(words[own_count], "--"))
        own_count++;
    g_autofree char **own_words = g_memdup2(words, (own_count + 1) * sizeof *words);
    own_words[own_count] = NULL;

    SweepWords given = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction, .common = common_options };
    add_options(&given, &arguments);
    if (!arguments_parse(&arguments, own_words, error) || arguments.is_answered)
        return arguments.is_answered;
    if (given.slurm_job)
        return sweep_run_slurm_job(given.slurm_job, error);

    g_auto(GStrv) libraries = load_plugins(given.plugins, error);
    g_auto(Sweep) sweep = { 0 };
    g_auto(GStrv) options = options_for_points(&given, &arguments);
    SweepInput input = { options, libraries, arguments.operands, words + own_count + (words[own_count] != NULL) };
    g_autofree char *command = arguments_command(words);
    return libraries && read_options(&sweep, &given, error) && check_axes(&sweep.axes, &given, &arguments, error) &&
           run_sweep(&sweep, &given, &input, command, error);
}
