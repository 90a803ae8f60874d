/* gpusim KERNEL: simulates the launches of one module. */
#include "sim/cli/command.h"
#include "sim/cli/compile.h"
#include "sim/cli/options.h"
#include "sim/cli/outcome.h"
#include "sim/cli/plan.h"
#include "sim/cli/plugin.h"
#include "sim/host/files.h"
#include "sim/host/interrupt.h"
#include "sim/host/progress.h"
#include "sim/workload/instance.h"

static const char examples[] = "Examples:\n"
                               "  gpusim kernel.ptx        simulate kernel.launch, or a guessed launch\n"
                               "  gpusim --config hopper --set sm.scheduler=lrr kernel.cu\n"
                               "\nCommands, each with its own --help:\n";

static const char *const common_options[] = { "config", "set", "launch", "json", "help-all", NULL };

typedef struct {
    ConfigOptions config;
    KernelOptions kernel;
    RunOptions run;
    DatabaseOptions database;
    char *launch_path, *json_path;
    GStrv dumps, plugins;
    gboolean json, print_config, lists_policies;
} Options;

typedef struct {
    uint32_t buffer;
    const char *path;
} Dump;

typedef struct {
    Options options;
    Config config;
    GpuOptions gpu_options;
    Plan plan;
    GArray *dumps; /* of Dump */
    Gpu *gpu;
    Instance *instance;
    Database *database;
    Progress progress;
    RunOutcome outcome;
} Simulation;

static void add_options(Options *options, Arguments *arguments)
{
    const GOptionEntry own[] = {
        OPTION_FLAG("print-config", &options->print_config, "print every key in effect, and stop"),
        OPTION_FLAG("list-policies", &options->lists_policies, "describe the schedulers and other policies, and stop"),
        OPTION_PLUGINS(&options->plugins),
        OPTION_TEXT("launch", &options->launch_path, "FILE", "the grid, arguments and data (default NAME.launch)"),
        OPTION_TEXTS("dump", &options->dumps, "BUFFER=FILE", "write a buffer's final bytes (raw, or .npy)"),
        OPTION_FLAG("json", &options->json, "print the summary as JSON, with every metric"),
        OPTION_TEXT("json-file", &options->json_path, "FILE", "write that JSON to a file"),
    };
    config_options_add(&options->config, arguments);
    arguments_add(arguments, own, G_N_ELEMENTS(own));
    kernel_options_add(&options->kernel, arguments);
    run_options_add(&options->run, arguments);
    database_options_add(&options->database, arguments);
}

/* Where the things go that are printed for a person. */
static FILE *text_stream(const Simulation *simulation)
{
    return simulation->options.json ? stderr : stdout;
}

static void on_print(void *user, const char *text, size_t bytes)
{
    Simulation *simulation = user;
    progress_erase(&simulation->progress);
    fwrite(text, 1, bytes, text_stream(simulation));
}

static void on_warning(void *user, const char *message)
{
    Simulation *simulation = user;
    progress_erase(&simulation->progress);
    fprintf(stderr, "warning: %s\n", message);
    g_ptr_array_add(simulation->outcome.warnings, g_strdup(message));
}

static void on_progress(void *user, const LaunchProgress *launch)
{
    progress_update(&((Simulation *)user)->progress, launch);
}

static void on_samples(void *user, const SampleRun *run)
{
    database_add_samples(((Simulation *)user)->database, run);
}

static void on_issues(void *user, uint64_t launch, const TracedIssue *issues, uint32_t count)
{
    database_add_issues(((Simulation *)user)->database, launch, issues, count);
}

static void on_launch_start(void *user, const Launch *launch G_GNUC_UNUSED, const LaunchReport *report)
{
    Simulation *simulation = user;
    if (simulation->database)
        database_begin_launch(simulation->database, report);
}

static void on_launch_end(void *user, const Launch *launch G_GNUC_UNUSED, const LaunchReport *report)
{
    Simulation *simulation = user;
    simulation->progress.launches_done++;
    if (simulation->database)
        database_end_launch(simulation->database, report);
    LaunchReport kept = *report;
    kept.result.ops = NULL;
    kept.result.op_count = 0;
    spool_add(simulation->outcome.launches, &kept);
}

static void on_copy_end(void *user, const CopyReport *report)
{
    Simulation *simulation = user;
    g_array_append_val(simulation->outcome.copies, *report);
    if (simulation->database)
        database_add_copy(simulation->database, report);
}

static void show_guess(Simulation *simulation)
{
    const Plan *plan = &simulation->plan;
    simulation->outcome.guess = ini_file_format(plan->file);
    g_autofree char *message =
        g_strdup_printf("this launch is a guess%s; `gpusim init %s` writes it to a file for you to correct",
                        plan->verdict == GUESS_DOUBTFUL ? ", and no guess ran to its end" : "", plan->path);
    on_warning(simulation, message);

    FILE *stream = text_stream(simulation);
    fputs("Guessed launch:", stream);
    for (guint i = 0; i < plan->file->sections->len; i++) {
        const IniSection *section = plan->file->sections->pdata[i];
        fprintf(stream, "\n  [%s %s]", section->kind, section->name);
        for (guint j = 0; j < section->entries->len; j++) {
            const IniEntry *entry = section->entries->pdata[j];
            fprintf(stream, "%s %s = %s", j ? ";" : "", entry->key, entry->value);
        }
    }
    fputs("\n\n", stream);
    fflush(stream);
}

static bool make_plan(Simulation *simulation, char **operands, GError **error)
{
    const Options *options = &simulation->options;
    Plan *plan = &simulation->plan;
    if (!plan_load_kernel(plan, operands, &options->kernel, &simulation->config, error))
        return false;
    g_autofree char *beside = workload_path_for(plan->path);
    const char *found = g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : NULL;
    if (!plan_launches(plan, options->launch_path ? options->launch_path : found, &options->kernel, &simulation->config,
                       error))
        return false;
    if (plan->note)
        on_warning(simulation, plan->note);
    if (plan->verdict != GUESS_NOT_NEEDED)
        show_guess(simulation);
    return true;
}

static bool read_dumps(Simulation *simulation, GError **error)
{
    for (char **option = simulation->options.dumps; option && *option; option++) {
        const char *equals = strchr(*option, '=');
        if (!equals || !equals[1])
            return input_error(error, "gpusim", "--dump is '%s'; it must be BUFFER=FILE", *option);
        g_autofree char *name = g_strndup(*option, (size_t)(equals - *option));
        Dump dump = { .path = equals + 1 };
        if (!workload_find_data(simulation->plan.workload, name, "--dump", &dump.buffer, error) ||
            !check_writable(dump.path, error))
            return false;
        g_array_append_val(simulation->dumps, dump);
    }
    return true;
}

static bool set_up_gpu(Simulation *simulation, GError **error)
{
    GpuOptions *options = &simulation->gpu_options;
    options->print = on_print;
    options->warn = on_warning;
    options->progress = on_progress;
    options->launch_started = on_launch_start;
    options->launch_ended = on_launch_end;
    options->copy_ended = on_copy_end;
    options->is_interrupted = interrupt_has_come;
    options->sampling.write = on_samples;
    options->tracing.write = on_issues;
    options->user = options->sampling.user = options->tracing.user = simulation;
    simulation->gpu = gpu_new(&simulation->config, options, error);

    const Workload *workload = simulation->plan.workload;
    simulation->instance = simulation->gpu ? instance_new(simulation->gpu, workload, 0, error) : NULL;
    for (uint32_t i = 0; simulation->instance && i < workload->buffer_count; i++) {
        BufferPlace place = { workload->buffers[i].name, simulation->instance->addresses[i],
                              workload->buffers[i].bytes };
        g_array_append_val(simulation->outcome.buffers, place);
    }
    return simulation->instance != NULL;
}

static bool open_database(Simulation *simulation, char **words, GError **error)
{
    const char *path = database_options_path(&simulation->options.database);
    if (!path)
        return true;
    const Plan *plan = &simulation->plan;
    g_autofree char *command = arguments_quote(words);
    g_autofree char *launch_text = ini_file_format(plan->file);
    RunDescription run = { .command = command,
                           .config = &simulation->config,
                           .module = plan->module,
                           .source_path = is_kernel_source(plan->path) ? plan->path : NULL,
                           .launch_path = plan->file->path,
                           .launch_text = launch_text,
                           .buffers = (const BufferPlace *)simulation->outcome.buffers->data,
                           .buffer_count = simulation->outcome.buffers->len };
    simulation->database = database_begin_run(path, &run, error);
    simulation->outcome.database_path = path;
    return simulation->database != NULL;
}

static bool has_status(const RunOutcome *outcome, LaunchStatus status)
{
    return g_str_equal(outcome->status, launch_status_name(status));
}

static bool run_launches(Simulation *simulation, GError **error)
{
    const Workload *workload = simulation->plan.workload;
    uint64_t launches = 0;
    for (uint32_t i = 0; i < workload->launch_count; i++)
        launches += workload->launches[i].repeat;
    simulation->progress = progress_start(launches);

    bool ran = instance_run(simulation->instance, error);
    simulation->outcome.status = launch_status_name(system_last_stop(gpu_system(simulation->gpu)).status);
    progress_erase(&simulation->progress);
    simulation->outcome.host_seconds =
        (double)(g_get_monotonic_time() - simulation->progress.start_microseconds) / G_USEC_PER_SEC;
    const Traffic *traffic = system_traffic(gpu_system(simulation->gpu));
    simulation->outcome.busiest = traffic_busiest(traffic);
    if (simulation->database)
        database_add_traffic(simulation->database, traffic);
    return ran && (!has_status(&simulation->outcome, LAUNCH_INTERRUPTED) || interrupt_check(error));
}

static bool collect_outputs(Simulation *simulation, GError **error)
{
    const Workload *workload = simulation->plan.workload;
    for (guint i = 0; i < simulation->dumps->len; i++) {
        Dump dump = g_array_index(simulation->dumps, Dump, i);
        if (!buffer_spec_save(&workload->buffers[dump.buffer], instance_memory(simulation->instance, dump.buffer),
                              dump.path, error))
            return false;
    }
    if (has_status(&simulation->outcome, LAUNCH_TRUNCATED)) {
        on_warning(simulation, "--stop-after truncated the run, so its buffers are unfinished and are not checked");
        return true;
    }
    if (outcome_estimation(&simulation->outcome) == ESTIMATE_ALL) {
        on_warning(simulation, "--skip-untimed left blocks out, so the buffers are unfinished and are not checked");
        return true;
    }
    if (!instance_verify(simulation->instance, error)) {
        simulation->outcome.status = "check_failed";
        return false;
    }
    simulation->outcome.checks_passed = workload->check_count;
    return true;
}

static bool simulate(Simulation *simulation, char **words, char **operands, GError **error)
{
    const Options *options = &simulation->options;
    if (!plugins_load(options->plugins, error) || !config_options_read(&options->config, &simulation->config, error))
        return false;
    simulation->outcome.config = &simulation->config;
    warn_of_unused_parameters(options->config.overrides, &simulation->config, simulation->outcome.warnings);
    if (options->lists_policies) {
        policies_print();
        return true;
    }
    if (options->print_config) {
        g_autofree char *text = config_format(&simulation->config);
        fputs(text, stdout);
        return true;
    }
    if (!check_writable(options->json_path, error) ||
        !run_options_read(&options->run, &simulation->gpu_options, error) ||
        !database_options_read(&options->database, &simulation->config, &simulation->gpu_options, error) ||
        !make_plan(simulation, operands, error) || !read_dumps(simulation, error) || !set_up_gpu(simulation, error))
        return false;
    interrupts_catch(); /* until now there was nothing to lose */
    return open_database(simulation, words, error) && run_launches(simulation, error) &&
           collect_outputs(simulation, error);
}

static void note_failure(RunOutcome *outcome, const GError *failure)
{
    outcome->message = failure ? failure->message : NULL;
    if (failure && failure->code == GPUSIM_ERROR_INPUT)
        outcome->status = launch_status_name(LAUNCH_REFUSED);
}

/* Tells the outcome wherever it was asked for. `failure` holds the run's error, if any, and takes a first one. */
static void report(Simulation *simulation, GError **failure)
{
    RunOutcome *outcome = &simulation->outcome;
    note_failure(outcome, *failure);
    bool has_summary =
        !*failure || g_str_equal(outcome->status, "check_failed") || has_status(outcome, LAUNCH_INTERRUPTED);
    if (simulation->options.json_path)
        write_json_file(outcome, simulation->options.json_path, *failure ? NULL : failure);
    note_failure(outcome, *failure);
    if (simulation->database &&
        !database_end_run(simulation->database, outcome->status, outcome->message, *failure ? NULL : failure))
        outcome->database_path = NULL;
    note_failure(outcome, *failure);
    if (simulation->options.json)
        json_print(outcome, stdout);
    else if (has_summary)
        summary_print(outcome, stdout);
}

static void simulation_clear(Simulation *simulation)
{
    g_clear_pointer(&simulation->database, database_free);
    g_clear_pointer(&simulation->instance, instance_free);
    g_clear_pointer(&simulation->gpu, gpu_free);
    plan_clear(&simulation->plan);
    g_free((void *)simulation->gpu_options.sampling.sms);
    g_free((void *)simulation->gpu_options.tracing.sms);
    g_array_unref(simulation->dumps);
    g_free(simulation->outcome.guess);
    g_ptr_array_unref(simulation->outcome.warnings);
    g_array_unref(simulation->outcome.buffers);
    spool_free(simulation->outcome.launches);
    g_array_unref(simulation->outcome.copies);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Simulation, simulation_clear)

bool command_simulate(char **words, GError **error)
{
    g_auto(Simulation) simulation = {
        .dumps = g_array_new(FALSE, FALSE, sizeof(Dump)),
        .outcome = { .status = launch_status_name(LAUNCH_OK),
                     .warnings = g_ptr_array_new_with_free_func(g_free),
                     .buffers = g_array_new(FALSE, FALSE, sizeof(BufferPlace)),
                     .launches = spool_new(sizeof(LaunchReport)),
                     .copies = g_array_new(FALSE, FALSE, sizeof(CopyReport)) },
    };
    g_autofree char *commands = command_list();
    g_autofree char *introduction = g_strconcat(examples, commands, NULL);
    g_auto(Arguments) arguments = { .introduction = introduction, .common = common_options };
    add_options(&simulation.options, &arguments);

    GError *failure = NULL;
    if (!arguments_parse(&arguments, words, &failure))
        simulation.options.json = g_strv_contains((const char *const *)words, "--json");
    else if (arguments.is_answered || (simulate(&simulation, words, arguments.operands, &failure) &&
                                       (simulation.options.print_config || simulation.options.lists_policies)))
        return true;
    report(&simulation, &failure);
    if (failure)
        g_propagate_error(error, failure);
    return failure == NULL;
}
