#include "sim/program/guest.h"

#include "sim/host/interrupt.h"
#include "sim/host/progress.h"
#include "sim/policy/registry.h"
#include "sim/program/bypass.h"
#include "sim/program/capture.h"
#include "sim/program/image.h"
#include "sim/program/journal.h"
#include "sim/program/selection.h"
#include "sim/program/settings.h"
#include "sim/stats/link_tables.h"
#include "sim/workload/names.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct Guest {
    char *folder;
    Settings *settings;
    pid_t process;
    System *system;
    GPtrArray *modules; /* of PtxModule */
    GHashTable *labels; /* the readable name of each PtxFunction that has been launched */
    GHashTable *warnings;
    Selection *selection; /* NULL chooses every launch */
    Database *database;   /* or NULL */
    Capturer *capturer;   /* or NULL */
    uint64_t unfinished;  /* launches */
    Progress progress;    /* of one wait, since nothing tells how long the program will go on */
};

/* ---- Telling `gpusim run` */

/* Exit handlers are not run: they would call CUDA, whose lock the caller holds. */
G_GNUC_NORETURN static void end_process(const Guest *guest, LaunchStatus status)
{
    if (guest && guest->database && !guest_is_forked(guest)) {
        if (status == LAUNCH_TRUNCATED || status == LAUNCH_INTERRUPTED)
            database_add_traffic(guest->database, system_traffic(guest->system));
        database_end_run(guest->database, launch_status_name(status), NULL, NULL);
    }
    (void)fflush(NULL);
    interrupt_deliver();
    _exit(status == LAUNCH_TRUNCATED ? 0 : status == LAUNCH_REFUSED ? GPUSIM_ERROR_INPUT : GPUSIM_ERROR_FAULT);
}

static void note(const Guest *guest, NoteKind kind, const void *value, size_t value_bytes, const char *text)
{
    if (journal_add(guest->folder, kind, value, value_bytes, text))
        return;
    fprintf(stderr, "gpusim: cannot write to %s: %s\n", guest->folder, g_strerror(errno));
    end_process(guest, LAUNCH_REFUSED);
}

/* A program's PTX is in no file, so a message about one of its lines is told where that came from. */
static char *add_source(const Guest *guest, const char *message)
{
    for (guint i = 0; guest && i < guest->modules->len; i++) {
        const PtxModule *module = guest->modules->pdata[i];
        size_t length = strlen(module->path);
        if (!g_str_has_prefix(message, module->path) || message[length] != ':')
            continue;
        PtxSource source = module_source_of(module, g_ascii_strtoull(message + length + 1, NULL, 10));
        const char *path = source.line ? ptx_source_path(module, source.file) : NULL;
        if (path)
            return g_strdup_printf("%s\n  (compiled from %s:%u)", message, path, source.line);
    }
    return g_strdup(message);
}

void guest_refuse(Guest *guest, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values), *message = add_source(guest, cause);
    va_end(values);
    const char *folder = guest ? guest->folder : g_getenv(RUN_FOLDER_VARIABLE);
    LaunchStatus status = LAUNCH_REFUSED;
    if (!folder || !journal_add(folder, NOTE_STOP, &status, sizeof status, message))
        fprintf(stderr, "%s\n", message);
    end_process(guest, status);
}

void guest_refuse_private_call(Guest *guest, const void *return_address)
{
    g_autofree char *caller = file_holding(return_address), *message = bypass_explain_private_call(caller);
    guest_refuse(guest, "%s", message);
}

bool guest_caller_is_compiler(const void *return_address)
{
    g_autofree char *caller = file_holding(return_address);
    return g_str_has_prefix(caller, "libnvrtc") || g_str_has_prefix(caller, "libnvJitLink") ||
           g_str_has_prefix(caller, "libnvvm");
}

void guest_warn(Guest *guest, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *message = g_strdup_vprintf(format, values);
    va_end(values);
    if (!g_hash_table_add(guest->warnings, message))
        return;
    progress_erase(&guest->progress);
    fprintf(stderr, "warning: %s\n", message);
    note(guest, NOTE_WARNING, NULL, 0, message);
}

/* ---- The system's callbacks */

static void on_progress(void *user, const LaunchProgress *launch)
{
    progress_update(&((Guest *)user)->progress, launch);
}

static void on_print(void *user, const char *text, size_t bytes)
{
    progress_erase(&((Guest *)user)->progress);
    fwrite(text, 1, bytes, stdout);
}

static void on_warning(void *user, const char *message)
{
    guest_warn(user, "%s", message);
}

static void on_launch_started(void *user, const Launch *launch, const LaunchReport *report)
{
    Guest *guest = user;
    if (guest->database)
        database_begin_launch(guest->database, report);
    g_autoptr(GError) error = NULL;
    if (guest->capturer && !launch->is_functional && !capturer_begin(guest->capturer, launch, report, &error))
        guest_refuse(guest, "%s", error->message);
}

static void on_launch_ended(void *user, const Launch *launch, const LaunchReport *report)
{
    Guest *guest = user;
    guest->unfinished--;
    guest->progress.launches_done++;
    note(guest, NOTE_LAUNCH, report, sizeof *report, launch->kernel->name);
    if (guest->database)
        database_end_launch(guest->database, report);
    g_autoptr(GError) error = NULL;
    g_autofree char *captured = guest->capturer ? capturer_end(guest->capturer, launch, report, &error) : NULL;
    if (captured)
        note(guest, NOTE_CAPTURE, NULL, 0, captured);
    if (error || (guest->database && !database_check(guest->database, &error)))
        guest_refuse(guest, "%s", error->message);
}

static void on_copy_ended(void *user, const CopyReport *report)
{
    Guest *guest = user;
    note(guest, NOTE_COPY, report, sizeof *report, NULL);
    if (guest->database)
        database_add_copy(guest->database, report);
}

/* ---- Opening and closing */

static bool load_plugins(const char *plugins, GError **error)
{
    g_auto(GStrv) words = NULL;
    bool loaded = !plugins || g_shell_parse_argv(plugins, NULL, &words, error);
    for (char **pair = words; loaded && pair && *pair; pair += 2)
        loaded = policy_load(pair[0], pair[1], error);
    return loaded;
}

static bool open_database(Guest *guest, GError **error)
{
    const Settings *settings = guest->settings;
    RunDescription run = { .command = settings->command, .config = &settings->config };
    if (settings->database_path && !(guest->database = database_begin_run(settings->database_path, &run, error)))
        return false;
    int64_t run_id = guest->database ? database_run_id(guest->database) : 0;
    note(guest, NOTE_OPENED, &run_id, sizeof run_id, NULL);
    return true;
}

static bool make_system(Guest *guest, GError **error)
{
    GpuOptions options = guest->settings->options;
    options.dump_ir_to = stderr;
    options.print = on_print;
    options.progress = on_progress;
    options.warn = on_warning;
    options.launch_started = on_launch_started;
    options.launch_ended = on_launch_ended;
    options.copy_ended = on_copy_ended;
    options.is_interrupted = interrupt_has_come;
    options.user = guest;
    options.sampling.write = database_add_samples;
    options.tracing.write = database_add_issues;
    options.sampling.user = options.tracing.user = guest->database;
    guest->system = system_new(&guest->settings->config, &options, error);
    return guest->system != NULL;
}

Guest *guest_open(void)
{
    const char *folder = g_getenv(RUN_FOLDER_VARIABLE);
    if (!folder)
        guest_refuse(NULL, "%s: it has loaded gpusim's CUDA libraries, which work only under `gpusim run`",
                     program_invocation_name);
    g_autoptr(GError) error = NULL;
    Settings *settings = settings_read(folder, &error);
    if (!settings)
        guest_refuse(NULL, "%s", error->message);

    Guest *guest = g_new(Guest, 1);
    *guest = (Guest){ .folder = g_strdup(folder),
                      .settings = settings,
                      .process = getpid(),
                      .modules = g_ptr_array_new_with_free_func((GDestroyNotify)ptx_module_free),
                      .labels = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .selection = settings->only ? selection_new(settings->only, NULL) : NULL };
    if (!load_plugins(settings->plugins, &error) || !open_database(guest, &error) || !make_system(guest, &error))
        guest_refuse(guest, "%s", error->message);
    if (settings->capture_folder)
        guest->capturer = capturer_new(guest->system, settings, guest->folder);
    return guest;
}

void guest_close(Guest *guest)
{
    if (guest_is_forked(guest))
        return;
    guest_wait(guest, NULL, NO_TIME);
    const Traffic *traffic = system_traffic(guest->system);
    LinkLoad busiest = traffic_busiest(traffic);
    note(guest, NOTE_LINK, &busiest, sizeof busiest, NULL);
    if (guest->database)
        database_add_traffic(guest->database, traffic);
    g_autoptr(GError) error = NULL;
    if (guest->database && !database_end_run(guest->database, launch_status_name(LAUNCH_OK), NULL, &error))
        guest_refuse(guest, "%s", error->message);
    system_free(guest->system);
    g_clear_pointer(&guest->database, database_free);
    g_clear_pointer(&guest->capturer, capturer_free);
    g_clear_pointer(&guest->selection, selection_free);
    g_hash_table_unref(guest->warnings);
    g_hash_table_unref(guest->labels);
    g_ptr_array_unref(guest->modules);
    g_free(guest->settings);
    g_free(guest->folder);
    g_free(guest);
}

bool guest_is_forked(const Guest *guest)
{
    return getpid() != guest->process;
}

System *guest_system(const Guest *guest)
{
    return guest->system;
}

const Config *guest_config(const Guest *guest)
{
    return &guest->settings->config;
}

/* ---- Work */

const PtxModule *guest_read_images(Guest *guest, const GuestImage *images, uint32_t count, GError **error)
{
    uint32_t chip = guest_config(guest)->gpu.compute_capability;
    PtxModule *module = images_read(images, count, chip, guest->modules->len + 1, error);
    if (module)
        g_ptr_array_add(guest->modules, module);
    return module;
}

static const char *label_of(Guest *guest, const PtxFunction *kernel)
{
    if (!g_hash_table_contains(guest->labels, kernel))
        g_hash_table_insert(guest->labels, (void *)kernel, readable_name(kernel->name));
    return g_hash_table_lookup(guest->labels, kernel);
}

bool guest_launch(Guest *guest, Stream *stream, const Launch *launch, GError **error)
{
    Launch chosen = *launch;
    chosen.label = label_of(guest, launch->kernel);
    chosen.is_functional = guest->selection && !selection_take(guest->selection, launch->kernel->name);
    if (!stream_launch(stream, &chosen, chosen.label, error))
        return false;
    guest->unfinished++;
    note(guest, NOTE_QUEUED, NULL, 0, NULL);
    return true;
}

bool guest_wait(Guest *guest, const Marker *marker, Picoseconds deadline)
{
    g_autoptr(GError) error = NULL;
    if (guest->unfinished)
        guest->progress = progress_start(guest->unfinished);
    interrupts_catch(); /* only here: the program's own code must meet a signal as it would without us */
    system_wait(guest->system, marker, deadline, &error);
    interrupts_release();
    progress_erase(&guest->progress);
    LaunchStatus status = interrupt_signal() && !error ? LAUNCH_INTERRUPTED : system_last_stop(guest->system).status;
    if (status == LAUNCH_OK)
        return true;
    guest->unfinished = 0;
    g_autofree char *message = error ? add_source(guest, error->message) : NULL;
    note(guest, NOTE_STOP, &status, sizeof status, message);
    if (status != LAUNCH_FAULT || interrupt_signal())
        end_process(guest, status);
    return false;
}
