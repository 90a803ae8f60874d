/* gpusim run PROGRAM: starts it with the stand-ins for CUDA's libraries, and reports what their guests noted. */
#include "sim/cli/run.h"

#include "sim/cli/command.h"
#include "sim/cli/compile.h"
#include "sim/cli/nvcc.h"
#include "sim/cli/options.h"
#include "sim/cli/plugin.h"
#include "sim/host/files.h"
#include "sim/host/interrupt.h"
#include "sim/program/selection.h"
#include "sim/program/settings.h"
#include "sim/workload/names.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LISTED_KERNELS = 20, STATUS_OF_SIGNAL = 128 /* plus its number, as a shell gives */ };

static const char introduction[] = "Examples:\n"
                                   "  gpusim run program.cu                     compile it, and run it on a V100\n"
                                   "  gpusim run --config hopper ./program 512  it was built with `gpusim nvcc`\n"
                                   "  gpusim run --only matmul@3 ./program      time just that kernel's third launch\n"
                                   "  gpusim run --functional --capture cases ./program\n"
                                   "\nUsage:\n"
                                   "  gpusim run [OPTIONS] [--] PROGRAM [ARGUMENTS]\n";

static const char *const common_options[] = { "config", "set", "only",       "capture",  "cflags",
                                              "json",   "db",  "functional", "help-all", NULL };

typedef struct {
    ConfigOptions config;
    RunOptions run;
    DatabaseOptions database;
    char *capture_folder, *json_path;
    GStrv only, compiler_flags, plugins;
    gboolean json;
} Options;

typedef struct {
    Options options;
    Settings settings;
    GPtrArray *texts; /* that the settings point to */
    Selection *selection;
    Scratch *folder;
    const char *program;
    int wait_status;
    RunOutcome outcome;
} ProgramRun;

static void add_options(Options *options, Arguments *arguments)
{
    const GOptionEntry own[] = {
        OPTION_TEXTS("only", &options->only, "LAUNCHES", "time and capture only these, as 3,7-9,matmul,scan@2-"),
        OPTION_TEXT("capture", &options->capture_folder, "DIR", "write launches as PTX, launch file and data"),
        OPTION_TEXTS("cflags", &options->compiler_flags, "FLAGS", "for nvcc, when the program is a .cu file"),
        OPTION_PLUGINS(&options->plugins),
        OPTION_FLAG("json", &options->json, "print JSON; the program prints to standard error"),
        OPTION_TEXT("json-file", &options->json_path, "FILE", "write that JSON to a file"),
    };
    config_options_add(&options->config, arguments);
    arguments_add(arguments, own, G_N_ELEMENTS(own));
    run_options_add(&options->run, arguments);
    database_options_add(&options->database, arguments);
}

/* ---- Before the program starts */

static const char *keep(ProgramRun *run, char *text)
{
    g_ptr_array_add(run->texts, text);
    return text;
}

static const char *keep_absolute(ProgramRun *run, const char *path)
{
    return path ? keep(run, g_canonicalize_filename(path, NULL)) : NULL;
}

static bool load_plugins(ProgramRun *run, GError **error)
{
    for (char **path = run->options.plugins; path && *path; path++) {
        const char *library = keep(run, plugin_load(*path, error)), *before = run->settings.plugins;
        if (!library)
            return false;
        g_autofree char *quoted_library = g_shell_quote(library), *quoted_path = g_shell_quote(*path);
        run->settings.plugins = keep(run, g_strjoin(" ", before ? before : "", quoted_library, quoted_path, NULL));
    }
    return true;
}

static bool make_capture_folder(const char *path, GError **error)
{
    return (g_mkdir_with_parents(path, 0777) == 0 && access(path, W_OK) == 0) ||
           input_error(error, path, "cannot write captures there: %s", g_strerror(errno));
}

static bool read_settings(ProgramRun *run, char **words, GError **error)
{
    const Options *options = &run->options;
    Settings *settings = &run->settings;
    if (!load_plugins(run, error) || !config_options_read(&options->config, &settings->config, error))
        return false;
    run->outcome.config = &settings->config;
    settings->command = keep(run, arguments_command(words));
    settings->database_path = keep_absolute(run, database_options_path(&options->database));
    settings->capture_folder = keep_absolute(run, options->capture_folder);
    settings->only = options->only ? keep(run, g_strjoinv(",", options->only)) : NULL;
    return run_options_read(&options->run, &settings->options, error) &&
           database_options_read(&options->database, &settings->config, &settings->options, error) &&
           (!settings->only || (run->selection = selection_new(settings->only, error))) &&
           check_writable(options->json_path, error) &&
           sql_check_file(database_options_path(&options->database), error) &&
           (!options->capture_folder || make_capture_folder(options->capture_folder, error));
}

static char *compile_program(const ProgramRun *run, GError **error)
{
    g_auto(GStrv) flags = check_source(run->program, error) ? split_flags(run->options.compiler_flags, error) : NULL;
    if (!flags)
        return NULL;
    g_autofree char *architecture = nvcc_architecture(run->settings.config.gpu.compute_capability);
    g_autofree char *source = g_strconcat(*run->program == '-' ? "./" : "", run->program, NULL);
    g_autofree char *program = g_build_filename(run->folder, "program", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, source, "-o", program, names_architecture(flags) ? NULL : architecture, NULL);
    g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) arguments = g_strv_builder_end(builder), command = nvcc_command(arguments);
    g_autofree char *output = run_compiler(command, run->program, "install the CUDA Toolkit, or set NVCC", error);
    return output ? g_steal_pointer(&program) : NULL;
}

static char *find_program(const ProgramRun *run, GError **error)
{
    const char *name = run->program;
    if (has_extension(name, ".cu"))
        return compile_program(run, error);
    g_autofree char *path = g_find_program_in_path(name);
    bool exists = g_file_test(name, G_FILE_TEST_EXISTS);
    if (run->options.compiler_flags)
        input_set_error(error, name, "--cflags is for a .cu file");
    else if (path)
        return g_steal_pointer(&path);
    else if (exists && (has_extension(name, ".ptx") || is_kernel_source(name)))
        input_set_error(error, name, "it is a kernel, not a program; leave out `run` to simulate it");
    else if (exists && !strchr(name, '/'))
        input_set_error(error, name, "no such program in PATH; did you mean ./%s?", name);
    else
        input_set_error(error, name, exists ? "it is not an executable file" : "no such program");
    return NULL;
}

static bool start_and_wait(ProgramRun *run, char **words, char **operands, GError **error)
{
    run->program = operands[0];
    if (!run->program)
        return input_error(error, "gpusim", "run needs a program or a .cu file; see gpusim run --help");
    interrupts_catch();
    run->folder = scratch_new(error);
    if (!run->folder || !read_settings(run, words, error) || !settings_write(&run->settings, run->folder, error))
        return false;
    g_autofree char *path = find_program(run, error);
    ProgramStart start = { path, operands, run->folder, run->options.json };
    int64_t start_microseconds = g_get_monotonic_time();
    bool ran = path && run_process(&start, &run->wait_status, error);
    run->outcome.host_seconds = (double)(g_get_monotonic_time() - start_microseconds) / G_USEC_PER_SEC;
    return ran;
}

/* ---- After it has ended */

static int exit_status(const ProgramRun *run)
{
    return WIFSIGNALED(run->wait_status) ? STATUS_OF_SIGNAL + WTERMSIG(run->wait_status)
                                         : WEXITSTATUS(run->wait_status);
}

/* The program's status is passed on, unless that is 0. */
G_GNUC_PRINTF(5, 6)
static bool fail(ProgramRun *run, const char *status, GpusimError code, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    *error = g_error_new_valist(GPUSIM_ERROR, exit_status(run) ? exit_status(run) : (int)code, format, values);
    va_end(values);
    run->outcome.status = status;
    return false;
}

static bool check_selection(ProgramRun *run, const Journal *journal, GError **error)
{
    g_autoptr(GString) kernels = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    LaunchReport launch;
    for (uint64_t i = 0; spool_read(journal->launches, i, &launch); i++) {
        const PtxFunction *kernel = launch.kernel;
        selection_take(run->selection, kernel->name);
        if (g_hash_table_size(listed) < MAX_LISTED_KERNELS && g_hash_table_add(listed, (void *)kernel)) {
            g_autofree char *name = readable_name(kernel->name);
            g_string_append_printf(kernels, "\n  %s", name);
        }
    }
    const char *unused = selection_unused(run->selection);
    return !unused || fail(run, launch_status_name(LAUNCH_REFUSED), GPUSIM_ERROR_INPUT, error,
                           "gpusim: '%s' in --only is none of the program's %" PRIu64 " launches, whose kernels are:%s",
                           unused, spool_length(journal->launches), kernels->str);
}

static bool judge(ProgramRun *run, const Journal *journal, GError **error)
{
    const char *program = run->program, *status = launch_status_name(journal->status);
    if (journal->message)
        return fail(run, status, journal->status == LAUNCH_REFUSED ? GPUSIM_ERROR_INPUT : GPUSIM_ERROR_FAULT, error,
                    "%s", journal->message);
    const char *unused = journal->queued ? "" : ", and no kernel had reached the simulator";
    if (WIFSIGNALED(run->wait_status))
        return fail(run, interrupt_signal() ? launch_status_name(LAUNCH_INTERRUPTED) : "program_failed", 0, error,
                    "%s: a signal ended it (%s)%s", program, strsignal(WTERMSIG(run->wait_status)), unused);
    if (journal->status == LAUNCH_INTERRUPTED)
        return fail(run, status, GPUSIM_ERROR_FAULT, error, "%s: a signal ended a process that it started", program);
    if (exit_status(run))
        return fail(run, "program_failed", 0, error, "%s: its exit status is %d%s", program, exit_status(run), unused);
    if (!journal->queued)
        return fail(
            run, "no_kernels", GPUSIM_ERROR_INPUT, error, "%s: no kernel reached the simulator; %s", program,
            journal->run_ids->len
                ? "it used CUDA, but launched none: see what it printed, and check its arguments"
                : "it never called gpusim's CUDA libraries: check its arguments, and build it with `gpusim nvcc`");
    if (journal->status == LAUNCH_OK && journal->queued > spool_length(journal->launches))
        return fail(
            run, "unfinished", GPUSIM_ERROR_FAULT, error,
            "%s: it left through _exit or exec with launches still queued; call cudaDeviceSynchronize before that",
            program);
    run->outcome.status = status;
    return !run->selection || journal->status == LAUNCH_TRUNCATED || check_selection(run, journal, error);
}

/* Tells the outcome wherever it was asked for. `failure` holds the run's error, if any, and takes a first one. */
static void report(ProgramRun *run, GError **failure)
{
    g_auto(Journal) journal = journal_read(run->folder);
    g_autoptr(GArray) no_buffers = g_array_new(FALSE, FALSE, sizeof(BufferPlace));
    RunOutcome *outcome = &run->outcome;
    if (outcome->config)
        warn_of_unused_parameters(run->options.config.overrides, outcome->config, journal.warnings);
    outcome->warnings = journal.warnings;
    outcome->buffers = no_buffers;
    outcome->launches = journal.launches;
    outcome->copies = journal.copies;
    outcome->busiest = journal.busiest;
    outcome->database_path = journal.run_ids->len ? database_options_path(&run->options.database) : NULL;
    if (!*failure)
        judge(run, &journal, failure);
    else if (interrupt_signal())
        outcome->status = launch_status_name(LAUNCH_INTERRUPTED);
    outcome->message = *failure ? (*failure)->message : NULL;
    for (guint i = 0; outcome->database_path && i < journal.run_ids->len; i++)
        database_settle_run(run->settings.database_path, g_array_index(journal.run_ids, int64_t, i), outcome->status,
                            outcome->message, *failure ? NULL : failure);

    if (run->options.json_path)
        write_json_file(outcome, run->options.json_path, *failure ? NULL : failure);
    if (run->options.json)
        json_print(outcome, stdout);
    else if (spool_length(journal.launches) || journal.copies->len)
        run_summary_print(run->program, outcome, &journal, run->options.run.functional, stderr);
}

static void program_run_clear(ProgramRun *run)
{
    g_clear_pointer(&run->folder, scratch_free);
    g_clear_pointer(&run->selection, selection_free);
    g_free((void *)run->settings.options.sampling.sms);
    g_free((void *)run->settings.options.tracing.sms);
    g_ptr_array_unref(run->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramRun, program_run_clear)

bool command_run(char **words, GError **error)
{
    g_auto(ProgramRun)
        run = { .texts = g_ptr_array_new_with_free_func(g_free), .outcome.status = launch_status_name(LAUNCH_REFUSED) };
    g_auto(Arguments) arguments = { .introduction = introduction, .common = common_options, .stops_at_operand = true };
    add_options(&run.options, &arguments);

    GError *failure = NULL;
    if (!arguments_parse(&arguments, words, &failure))
        run.options.json = g_strv_contains((const char *const *)words, "--json");
    else if (arguments.is_answered)
        return true;
    else
        start_and_wait(&run, words, arguments.operands, &failure);
    report(&run, &failure);
    if (failure)
        g_propagate_error(error, failure);
    return failure == NULL;
}
