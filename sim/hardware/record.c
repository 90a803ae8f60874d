/* Recording goes over all the cases once for their outputs, once for their cycles and once for their counters. Starting
 * the driver or the profiler costs more than most cases do, so each pass uses as few processes as it can. */
#include "sim/hardware/record.h"

#include "sim/hardware/profiler.h"
#include "sim/hardware/record_file.h"
#include "sim/hardware/recorded_metrics.h"
#include "sim/hardware/statistics.h"
#include "sim/hardware/worker.h"
#include "sim/host/batch.h"
#include "sim/host/files.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The profiler reports only as it ends, so this bounds what a failure or an interruption loses. */
enum { CASES_PER_PROFILE = 50, MIN_CASES_PER_JOB = 4 };

typedef enum { PASS_OUTPUTS, PASS_EVENTS, PASS_CYCLES, PASS_COUNTERS } PassKind;

typedef struct {
    const Case *item;
    json_t *record;
    char *failure;
    bool lacked_gpu;
} Recording;

typedef struct {
    const RecordOptions *options;
    PassKind kind;
    const char *folder;
    GPtrArray *recordings; /* of Recording: the batch's items */
} Pass;

static void recording_clear(Recording *recording)
{
    json_decref(recording->record);
    g_free(recording->failure);
}

G_GNUC_PRINTF(2, 3) static void fail(Recording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!recording->failure)
        recording->failure = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static json_t *launches_of(const Recording *recording)
{
    return json_object_get(recording->record, "launches");
}

static uint32_t run_count(const Pass *pass)
{
    return pass->kind == PASS_COUNTERS ? 1 : pass->options->runs;
}

static char *report_path(const Pass *pass, uint32_t first)
{
    return g_strdup_printf("%s/%u.csv", pass->folder, first);
}

static json_t *make_job(const Pass *pass, uint32_t first, uint32_t end)
{
    static const Task tasks[] = { TASK_OUTPUTS, TASK_EVENTS, TASK_PROFILE, TASK_PROFILE };
    json_t *cases = json_array();
    for (uint32_t i = first; i < end; i++) {
        const Recording *recording = pass->recordings->pdata[i];
        const Case *item = recording->item;
        json_array_append_new(cases, json_pack("[o, o]", json_from_path(item->stem), json_from_path(item->name)));
    }
    return json_pack("{s:i, s:i, s:o, s:o*, s:o, s:i, s:o}", "task", tasks[pass->kind], "runs", run_count(pass),
                     "driver", json_from_path(pass->options->driver), "dumps",
                     json_from_path(pass->options->dump_folder), "folder", json_from_path(pass->folder), "first", first,
                     "cases", cases);
}

G_GNUC_NORETURN static void become_profiler(const Pass *pass, uint32_t first, const json_t *job)
{
    const RecordOptions *options = pass->options;
    g_autofree char *report = report_path(pass, first);
    g_autofree char *job_path = g_strconcat(report, ".job", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    profiler_add_command(builder, options->ncu, report, pass->kind == PASS_CYCLES, options->extra_metrics);
    g_strv_builder_addv(builder, (const char **)options->worker_command);
    g_strv_builder_add(builder, job_path);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_setenv("LC_ALL", "C", true); /* the report's numbers follow the locale */
    if (json_dump_file(job, job_path, 0) == 0)
        execvp(command[0], command);
    g_printerr("cannot run %s: %s\n", command[0], g_strerror(errno));
    exit(EXIT_FAILURE);
}

static void work(void *user, uint32_t first, uint32_t end)
{
    const Pass *pass = user;
    g_autoptr(json_t) job = make_job(pass, first, end);
    if (pass->kind >= PASS_CYCLES)
        become_profiler(pass, first, job);
    worker_run(job);
}

bool record_serve_profiler(const char *job_path, GError **error)
{
    g_autoptr(json_t) job = json_load_file(job_path, 0, NULL);
    if (!json_text_at(job, "driver") || !json_text_at(job, "folder"))
        return input_error(error, job_path, "not a job that gpusim record wrote");
    worker_run(job);
    return true;
}

/* Sets KEY, KEY_min and KEY_max of a launch from one value for each run, and gives the run that had the median. */
static uint32_t set_spread(json_t *launch, const char *key, const double *values, uint32_t runs)
{
    g_autofree double *sorted = statistics_sorted(values, runs);
    g_autofree char *min_key = g_strconcat(key, "_min", NULL);
    g_autofree char *max_key = g_strconcat(key, "_max", NULL);
    double median = sorted[(runs - 1) / 2];
    json_object_set_new(launch, key, json_from_number(median));
    json_object_set_new(launch, min_key, json_from_number(sorted[0]));
    json_object_set_new(launch, max_key, json_from_number(sorted[runs - 1]));
    uint32_t run = 0;
    while (run + 1 < runs && values[run] != median)
        run++;
    return run;
}

static void take_event_times(const Pass *pass, Recording *recording, const json_t *times_ns)
{
    json_t *launches = launches_of(recording);
    size_t count = json_array_size(launches);
    g_autofree double *values = g_new(double, run_count(pass));
    for (size_t i = 0; i < count; i++) {
        for (uint32_t run = 0; run < run_count(pass); run++)
            values[run] = json_number_value(json_array_get(times_ns, run * count + i));
        set_spread(json_array_get(launches, i), "event_ns", values, run_count(pass));
    }
}

static void done(void *user, uint32_t item, json_t *result)
{
    Pass *pass = user;
    Recording *recording = pass->recordings->pdata[item];
    const char *no_gpu = json_text_at(result, "no_gpu");
    const char *failure = no_gpu ? no_gpu : json_text_at(result, "error");
    recording->lacked_gpu = no_gpu != NULL;
    if (failure)
        fail(recording, "%s%s", pass->kind >= PASS_CYCLES ? "under Nsight Compute: " : "", failure);
    else if (pass->kind == PASS_OUTPUTS)
        recording->record = json_incref(result);
    else if (pass->kind == PASS_EVENTS)
        take_event_times(pass, recording, json_object_get(result, "times_ns"));
}

static void run_batch(Pass *pass, uint32_t jobs)
{
    uint32_t count = pass->recordings->len;
    Batch batch = {
        .folder = pass->folder,
        .count = count,
        .jobs = jobs,
        .items_per_worker = (count + jobs - 1) / jobs,
        .timeout_seconds = pass->options->timeout_seconds,
        .work = work,
        .done = done,
        .user = pass,
    };
    batch_run(&batch);
}

/* The report's rows from `first_row` on are this case's launches, run after run. False if they are not. */
static bool take_profile(const Pass *pass, Recording *recording, const json_t *rows, size_t first_row)
{
    json_t *launches = launches_of(recording);
    size_t count = json_array_size(launches);
    g_autofree double *cycles = g_new(double, run_count(pass));
    for (size_t i = 0; i < count; i++) {
        json_t *launch = json_array_get(launches, i);
        for (uint32_t run = 0; run < run_count(pass); run++) {
            const json_t *row = json_array_get(rows, first_row + run * count + i);
            cycles[run] = json_number_at(json_object_get(row, "metrics"), CYCLES_METRIC);
            if (g_strcmp0(json_text_at(row, "kernel"), json_text_at(launch, "kernel")) != 0 ||
                (pass->kind == PASS_CYCLES && cycles[run] < 1))
                return false;
        }
        uint32_t run = pass->kind == PASS_CYCLES ? set_spread(launch, "cycles", cycles, run_count(pass)) : 0;
        json_t *metrics = json_object_get(json_array_get(rows, first_row + run * count + i), "metrics");
        if (pass->kind == PASS_CYCLES)
            json_object_set(launch, "metrics", metrics);
        else
            json_object_update(json_object_get(launch, "metrics"), metrics);
    }
    return true;
}

static GPtrArray *still_sound(Recording *const *recordings, uint32_t count)
{
    GPtrArray *sound = g_ptr_array_new();
    for (uint32_t i = 0; i < count; i++)
        if (!recordings[i]->failure)
            g_ptr_array_add(sound, recordings[i]);
    return sound;
}

/* False, perhaps after taking some, unless the rows are exactly the launches of the pass's cases. */
static bool take_report(const Pass *pass, const json_t *rows)
{
    size_t row = 0;
    for (guint i = 0; i < pass->recordings->len; i++) {
        Recording *recording = pass->recordings->pdata[i];
        if (recording->failure || !take_profile(pass, recording, rows, row))
            return false;
        row += run_count(pass) * json_array_size(launches_of(recording));
    }
    return row == json_array_size(rows);
}

/* One run of the profiler over a group. Rows are matched to cases by their order, so one bad case spoils the report for
 * all. The others are then profiled again: without it if it is known, and else in halves until it is. */
static void profile(Pass pass, PassKind kind, Recording **group, uint32_t count)
{
    g_autoptr(GPtrArray) sound = still_sound(group, count);
    if (sound->len == 0)
        return;
    pass.kind = kind;
    pass.recordings = sound;
    g_autofree char *path = report_path(&pass, 0);
    unlink(path);
    run_batch(&pass, 1);
    g_autoptr(json_t) report = profiler_read_report(path);
    if (take_report(&pass, json_object_get(report, "launches")))
        return;

    Recording **members = (Recording **)sound->pdata;
    if (sound->len > 1) {
        g_autoptr(GPtrArray) survivors = still_sound(members, sound->len);
        uint32_t split = survivors->len < sound->len ? 0 : sound->len / 2;
        profile(pass, kind, members, split);
        profile(pass, kind, members + split, sound->len - split);
        return;
    }
    const char *complaint = json_text_at(report, "error");
    if (complaint)
        g_clear_pointer(&members[0]->failure, g_free);
    fail(members[0], "Nsight Compute: %s", complaint ? complaint : "its report does not match the launches");
}

/* Tries the profiler on an empty kernel. Gives NULL if it works, and otherwise why not. */
static char *find_profiler_obstacle(Pass pass)
{
    static const char ptx[] = ".version 6.4\n.target sm_70\n.address_size 64\n.visible .entry probe() { ret; }\n";
    static const char launch[] = "[launch probe]\ngrid = 1\nblock = 1\n";
    RecordOptions options = *pass.options;
    if (options.timing == TIMING_EVENTS)
        return g_strdup("Nsight Compute was not asked for");
    g_autofree char *program = g_find_program_in_path(options.ncu);
    if (!program)
        return g_strdup_printf("Nsight Compute (%s) is not installed", options.ncu);

    g_autofree char *stem = g_build_filename(pass.folder, "probe", NULL);
    Case item = { .stem = stem, .name = stem };
    g_autofree char *ptx_path = case_path(&item, NULL, ".ptx");
    g_autofree char *launch_path = case_path(&item, NULL, LAUNCH_SUFFIX);
    g_autoptr(GError) error = NULL;
    if (!save_file(ptx_path, ptx, -1, &error) || !save_file(launch_path, launch, -1, &error))
        return g_strdup(error->message);
    Recording probe = { .item = &item, .record = json_pack("{s:[{s:s}]}", "launches", "kernel", "probe") };
    options.runs = 1;
    pass.options = &options;
    profile(pass, PASS_CYCLES, (Recording *[]){ &probe }, 1);
    json_decref(probe.record);
    return probe.failure;
}

static char *summarise(const Recording *recording)
{
    const json_t *launches = launches_of(recording);
    size_t outputs = json_object_size(json_object_get(recording->record, "outputs"));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu output%s", outputs, outputs == 1 ? "" : "s");
    if (launches_total(launches, "cycles") > 0)
        g_string_append_printf(text, ", %.0f cycles (%.0f to %.0f)", launches_total(launches, "cycles"),
                               launches_total(launches, "cycles_min"), launches_total(launches, "cycles_max"));
    else if (launches)
        g_string_append_printf(text, ", %.0f ns between events", launches_total(launches, "event_ns"));
    const json_t *unstable = json_object_get(recording->record, "unstable");
    for (size_t i = 0; i < json_array_size(unstable); i++)
        g_string_append_printf(text, "; '%s' differed between two runs",
                               json_string_value(json_array_get(unstable, i)));
    return g_string_free(text, false);
}

static void finish(const RecordOptions *options, Recording *recording)
{
    g_autofree char *path = case_path(recording->item, options->records_folder, RECORD_SUFFIX);
    g_autoptr(GError) error = NULL;
    if (!recording->failure && !record_file_write(path, recording->record, &error))
        fail(recording, "%s", error->message);
    g_autofree char *message = recording->failure ? g_strdup(recording->failure) : summarise(recording);
    options->finished(options->user, recording->item, !recording->failure, message);
}

static void time_group(Pass pass, GPtrArray *group, const char *obstacle)
{
    for (guint i = 0; i < group->len; i++) {
        Recording *recording = group->pdata[i];
        if (!launches_of(recording))
            fail(recording, "more than %d launches are too many to time; use --outputs-only", MAX_TIMED_LAUNCHES);
        if (obstacle)
            json_object_set_new(recording->record, "no_counters", json_from_text(obstacle));
    }
    if (!obstacle) {
        profile(pass, PASS_CYCLES, (Recording **)group->pdata, group->len);
        profile(pass, PASS_COUNTERS, (Recording **)group->pdata, group->len);
        return;
    }
    g_autoptr(GPtrArray) sound = still_sound((Recording **)group->pdata, group->len);
    pass.kind = PASS_EVENTS;
    pass.recordings = sound;
    run_batch(&pass, 1);
}

/* After the pass for outputs. */
static void time_and_finish(Pass pass)
{
    const RecordOptions *options = pass.options;
    const GPtrArray *all = pass.recordings;
    g_autofree char *obstacle = options->timing == TIMING_NONE ? NULL : find_profiler_obstacle(pass);
    if (obstacle && options->timing == TIMING_PROFILER) {
        g_autofree char *warning =
            g_strdup_printf("%s; recording event times instead of cycles and counters", obstacle);
        options->warn(options->user, warning);
    }
    for (guint first = 0; first < all->len; first += CASES_PER_PROFILE) {
        guint count = MIN(CASES_PER_PROFILE, all->len - first);
        g_autoptr(GPtrArray) group = still_sound((Recording **)all->pdata + first, count);
        if (options->timing != TIMING_NONE)
            time_group(pass, group, obstacle);
        for (guint i = first; i < first + count; i++) {
            Recording *recording = all->pdata[i];
            if (options->timing == TIMING_NONE)
                json_object_del(recording->record, "launches");
            finish(options, recording);
        }
    }
}

bool record_cases(const GPtrArray *cases, const RecordOptions *options, GError **error)
{
    g_autoptr(Scratch) folder = scratch_new(error);
    if (!folder)
        return false;
    g_autofree Recording *storage = g_new0(Recording, cases->len);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)recording_clear);
    for (guint i = 0; i < cases->len; i++) {
        storage[i].item = cases->pdata[i];
        g_ptr_array_add(recordings, &storage[i]);
    }
    Pass pass = { .options = options, .kind = PASS_OUTPUTS, .folder = folder, .recordings = recordings };
    run_batch(&pass, CLAMP(cases->len / MIN_CASES_PER_JOB, 1, options->jobs));
    g_autoptr(GPtrArray) ran = still_sound((Recording **)recordings->pdata, recordings->len);
    if (storage[0].lacked_gpu && ran->len == 0) {
        g_set_error_literal(error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT, storage[0].failure);
        return false;
    }
    time_and_finish(pass);

    g_autoptr(GPtrArray) recorded = still_sound((Recording **)recordings->pdata, recordings->len);
    if (recorded->len < cases->len)
        g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT, "%u of %u cases were not recorded",
                    cases->len - recorded->len, cases->len);
    return recorded->len == cases->len;
}
