#include "sim/hardware/validate.h"

#include "sim/hardware/record_file.h"
#include "sim/hardware/recorded_metrics.h"
#include "sim/hardware/simulation.h"
#include "sim/host/batch.h"
#include "sim/host/files.h"
#include "sim/host/interrupt.h"
#include "sim/stats/metrics.h"

#include <math.h>

/* The word in a device's name that says which preset describes it. */
static const struct {
    const char *word, *preset;
} devices[] = {
    { "H100", "hopper" }, { "H200", "h200" }, { "A100", "ampere" }, { "V100", "volta" }, { "T4", "turing" },
};

/* All that a functional run counts. */
static const char *const functional_metrics[] = {
    "launch__registers_per_thread",
    "smsp__inst_executed.sum",
    "smsp__thread_inst_executed.sum",
    NULL,
};

typedef struct {
    Validation *validation;
    const char *folder;
    GPtrArray *records;  /* of json_t, one for each verdict; empty if it cannot be read */
    GHashTable *configs; /* by name */
    GHashTable *counted; /* the names of the metrics that the simulator gives */
    bool *is_finished;
    uint32_t reported_count;
} Session;

static const char *keep(const Session *session, const char *text)
{
    return text ? g_string_chunk_insert_const(session->validation->texts, text) : NULL;
}

static const char *preset_of(const char *device)
{
    g_auto(GStrv) words = g_strsplit_set(device, " ,-", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        if (g_strv_contains((const char *const *)words, devices[i].word))
            return devices[i].preset;
    return NULL;
}

/* A preset of another GPU must give the same outputs, but its cycles mean nothing. Any other config is the user's
 * description of the recorded one. */
static bool is_of_another_device(const char *config, const char *device)
{
    g_autofree char *name = g_path_get_basename(config);
    if (g_str_has_suffix(name, ".ini"))
        *strrchr(name, '.') = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        if (strcmp(name, devices[i].preset) == 0)
            return g_strcmp0(name, preset_of(device)) != 0;
    return false;
}

static bool load_config(Session *session, const char *name, GError **error)
{
    if (g_hash_table_contains(session->configs, name))
        return true;
    Config *config = g_new0(Config, 1);
    g_hash_table_insert(session->configs, (gpointer)name, config);
    return config_load(config, name, session->validation->options->overrides, error);
}

static bool add_case(Session *session, const Case *item, GError **error)
{
    Validation *validation = session->validation;
    const ValidateOptions *options = validation->options;
    g_autofree char *path = case_path(item, options->records_folder, RECORD_SUFFIX);
    if (!item->is_named && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        validation->unrecorded_count++;
        return true;
    }
    g_autoptr(GError) unreadable = NULL;
    json_t *record = record_file_read(path, &unreadable);
    g_ptr_array_add(session->records, record ? record : json_object());
    Verdict *verdict = &validation->verdicts[validation->verdict_count++];
    *verdict = (Verdict){ .item = item, .grade = GRADE_FAILED, .figures = g_array_new(false, false, sizeof(Figure)) };
    if (!record) {
        verdict->message = keep(session, unreadable->message);
        return true;
    }
    verdict->device = keep(session, json_text_at(record, "device"));
    verdict->config = options->config ? options->config : preset_of(verdict->device);
    if (!verdict->config)
        return input_error(error, path, "no preset describes '%s'; name a config with --config", verdict->device);
    return load_config(session, verdict->config, error);
}

static void work(void *user, uint32_t first, uint32_t end)
{
    const Session *session = user;
    const ValidateOptions *options = session->validation->options;
    for (uint32_t i = first; i < end; i++) {
        const Verdict *verdict = &session->validation->verdicts[i];
        if (!verdict->device) {
            batch_submit(session->folder, i, json_from_error(verdict->message));
            continue;
        }
        Simulation simulation = { verdict->item, session->records->pdata[i],
                                  g_hash_table_lookup(session->configs, verdict->config), &options->gpu,
                                  options->dump_folder };
        g_autoptr(GError) error = NULL;
        json_t *result = simulation_run(&simulation, &error);
        batch_submit(session->folder, i, result ? result : json_from_error(error->message));
    }
}

static void add_figure(const Session *session, Verdict *verdict, const char *name, double simulated, double hardware)
{
    Figure figure = { keep(session, name), NAN, hardware, 1 };
    if (verdict->grade < GRADE_WRONG) {
        figure.simulated = isnan(simulated) ? 0 : simulated; /* the simulator leaves out a ratio of nothing */
        figure.error = recorded_metric_error(name, figure.simulated, hardware);
    }
    g_array_append_val(verdict->figures, figure);
}

static void compare_figures(const Session *session, Verdict *verdict, const json_t *simulated, const json_t *recorded)
{
    bool functional = session->validation->options->gpu.functional;
    if (!functional && launches_total(recorded, "cycles") > 0)
        add_figure(session, verdict, CYCLES_FIGURE, launches_total(simulated, "cycles"),
                   launches_total(recorded, "cycles"));
    json_t *metrics = json_object_get(json_array_get(recorded, 0), "metrics");
    const char *name;
    json_t *value;
    json_object_foreach (metrics, name, value) {
        bool is_counted =
            functional ? g_strv_contains(functional_metrics, name) : g_hash_table_contains(session->counted, name);
        double hardware = launches_metric(recorded, name);
        if (is_counted && !isnan(hardware) && strcmp(name, CYCLES_METRIC) != 0)
            add_figure(session, verdict, name, launches_metric(simulated, name), hardware);
    }
}

static void done(void *user, uint32_t item, json_t *result)
{
    Session *session = user;
    Validation *validation = session->validation;
    Verdict *verdict = &validation->verdicts[item];
    const char *failure = json_text_at(result, "error");
    verdict->grade = failure ? GRADE_FAILED : (Grade)json_number_at(result, "grade");
    verdict->message = keep(session, failure ? failure : json_text_at(result, "message"));
    verdict->warp_instructions = (uint64_t)json_number_at(result, "warp_instructions");
    verdict->seconds = json_number_at(result, "seconds");
    if (verdict->device && !is_of_another_device(verdict->config, verdict->device))
        compare_figures(session, verdict, json_object_get(result, "launches"),
                        json_object_get(session->records->pdata[item], "launches"));

    session->is_finished[item] = true;
    while (session->reported_count < validation->verdict_count && session->is_finished[session->reported_count])
        validation->options->finished(validation->options->user, &validation->verdicts[session->reported_count++]);
}

static GHashTable *counted_metrics(void)
{
    g_autoptr(GArray) metrics = metrics_describe();
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < metrics->len; i++)
        g_hash_table_add(names, g_strdup(g_array_index(metrics, Metric, i).name));
    return names;
}

static bool check_thresholds(const Session *session, GError **error)
{
    const ValidateOptions *options = session->validation->options;
    for (uint32_t i = 0; i < options->threshold_count; i++) {
        const char *name = options->thresholds[i].figure;
        if (strcmp(name, CYCLES_FIGURE) == 0 || g_hash_table_contains(session->counted, name))
            continue;
        g_autofree gpointer *names = g_hash_table_get_keys_as_array(session->counted, NULL);
        return input_error(error, name, "no such counter; the nearest is %s",
                           input_nearest(name, (const char **)names));
    }
    return true;
}

static void release_record(gpointer record)
{
    json_decref(record);
}

static bool run_session(Validation *validation, const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(release_record);
    g_autoptr(GHashTable) configs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) counted = counted_metrics();
    g_autofree bool *is_finished = g_new0(bool, cases->len);
    g_autoptr(Scratch) folder = scratch_new(error);
    Session session = { validation, folder, records, configs, counted, is_finished, 0 };
    if (!folder || !check_thresholds(&session, error))
        return false;
    for (guint i = 0; i < cases->len; i++)
        if (!add_case(&session, cases->pdata[i], error))
            return false;
    if (validation->verdict_count == 0)
        return input_error(error, "validate", "no case has a record; gpusim record writes NAME" RECORD_SUFFIX);

    Batch batch = {
        .folder = folder,
        .count = validation->verdict_count,
        .jobs = validation->options->jobs,
        .items_per_worker = 1,
        .timeout_seconds = validation->options->timeout_seconds,
        .work = work,
        .done = done,
        .user = &session,
    };
    interrupts_catch(); /* so that the folder is removed */
    batch_run(&batch);
    return interrupt_check(error);
}

Validation *validate_cases(const GPtrArray *cases, const ValidateOptions *options, GError **error)
{
    g_autoptr(Validation) validation = g_new0(Validation, 1);
    validation->options = options;
    validation->verdicts = g_new0(Verdict, cases->len);
    validation->summaries = g_array_new(false, false, sizeof(FigureSummary));
    validation->breaches = g_ptr_array_new_with_free_func(g_free);
    validation->texts = g_string_chunk_new(4096);
    if (!run_session(validation, cases, error))
        return NULL;
    validation_judge(validation);
    return g_steal_pointer(&validation);
}

void validation_free(Validation *validation)
{
    for (uint32_t i = 0; i < validation->verdict_count; i++)
        g_array_unref(validation->verdicts[i].figures);
    g_free(validation->verdicts);
    g_array_unref(validation->summaries);
    g_ptr_array_unref(validation->breaches);
    g_string_chunk_free(validation->texts);
    g_free(validation);
}
