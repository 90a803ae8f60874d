#include "sim/calibrate/survey.h"

#include "isa/op.h"
#include "sim/calibrate/measure.h"
#include "sim/config/input.h"
#include "sim/config/keys.h"
#include "sim/hardware/profiler.h"
#include "sim/hardware/statistics.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

enum { RUNS = 7 };

/* The first compute capability of each generation. */
static const struct {
    uint32_t compute_capability;
    const char *preset;
} generations[] = { { 90, "hopper" }, { 80, "ampere" }, { 75, "turing" }, { 0, "volta" } };

/* Keys that are a device attribute over a unit. */
static const struct {
    const char *key;
    int attribute, unit;
} attributes[] = {
    { "gpu.sms", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1 },
    { "sm.max_warps", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, WARP_SIZE },
    { "sm.max_blocks", CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 1 },
    { "registers.per_sm", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 1 },
    { "shared.reserved_bytes", CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1 },
    { "l2.size_kib", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1024 },
    { "dram.clock_mhz", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1000 },
};

static int attribute(const Driver *driver, int which)
{
    int value = 0; /* which stays if the driver fails, and which the config then refuses */
    driver->cuDeviceGetAttribute(&value, which, 0);
    return value;
}

/* The sizes are those of CUDA's cuda_occupancy.h; the driver gives only the largest. */
static json_t *describe_carveouts(const Driver *driver, int compute_capability)
{
    static const int sizes_kib[] = { 0, 8, 16, 32, 64, 100, 132, 164, 196, 228 };
    int largest_kib = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / 1024;
    int least_kib = compute_capability == 75 ? 32 : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes_kib); i++)
        if (sizes_kib[i] >= least_kib && sizes_kib[i] < largest_kib)
            g_string_append_printf(text, "%d, ", sizes_kib[i]);
    return json_sprintf("%s%d", text->str, largest_kib);
}

static json_t *describe_device(const Driver *driver)
{
    enum { HBM_STACK_BITS = 1024, HBM_CHANNEL_BITS = 128, GDDR_CHANNEL_BITS = 16 };
    int capability = 10 * attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    int bus_bits = attribute(driver, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    int channel_bits = bus_bits >= HBM_STACK_BITS ? HBM_CHANNEL_BITS : GDDR_CHANNEL_BITS;
    size_t memory_bytes = 0;
    driver->cuDeviceTotalMem_v2(&memory_bytes, 0);
    const char *name = driver->device + (g_str_has_prefix(driver->device, "NVIDIA ") ? strlen("NVIDIA ") : 0);

    json_t *device = json_pack("{s:o}", "gpu.name", json_from_text(name));
    json_object_set_new(device, "gpu.compute_capability", json_sprintf("%d", capability));
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        json_object_set_new(device, attributes[i].key,
                            json_sprintf("%d", attribute(driver, attributes[i].attribute) / attributes[i].unit));
    json_object_set_new(device, "shared.carveouts_kib", describe_carveouts(driver, capability));
    json_object_set_new(device, "dram.size_mib", json_sprintf("%zu", memory_bytes >> 20));
    json_object_set_new(device, "dram.channels", json_sprintf("%d", bus_bits / channel_bits));
    json_object_set_new(device, "dram.channel_bits", json_sprintf("%d", channel_bits));
    return device;
}

const char *survey_preset(const json_t *survey)
{
    const char *text = json_text_at(json_object_get(survey, "device"), "gpu.compute_capability");
    uint64_t capability = text ? g_ascii_strtoull(text, NULL, 10) : 0;
    size_t i = 0;
    while (capability < generations[i].compute_capability)
        i++;
    return generations[i].preset;
}

bool survey_apply_device(const json_t *survey, const char *where, Config *config, GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(survey, "device"), name, value) {
        const ConfigKey *key = config_key_find(name, where, error);
        if (!key || !config_key_set(config, key, json_is_string(value) ? json_string_value(value) : "", where, error))
            return false;
    }
    ConfigConflict conflict;
    return !config_find_conflict(config, &conflict) ||
           input_error(error, where, "%s: %s", conflict.keys[0], conflict.message);
}

double survey_figure(const json_t *survey, const Benchmark *benchmark)
{
    return json_number_at(json_object_get(survey, "figures"), benchmark->name);
}

double round_figure(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.4g", value), NULL);
}

json_t *survey_read(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = input_map_file(path, NULL, error);
    if (!bytes)
        return NULL;
    json_error_t failure;
    g_autoptr(json_t) survey = json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, &failure);
    if (json_number_at(survey, "format") > 1) { /* the first has no number */
        input_set_error(error, path, "has format %g, but this gpusim reads format 1", json_number_at(survey, "format"));
        return NULL;
    }
    if (json_is_object(json_object_get(survey, "device")) && json_is_object(json_object_get(survey, "figures")))
        return g_steal_pointer(&survey);
    input_set_error(error, path, "not a file of 'gpusim calibrate --save': %s",
                    survey ? "it lacks \"device\" or \"figures\"" : failure.text);
    return NULL;
}

static void add_median(json_t *survey, const Benchmark *benchmark, const double *runs)
{
    g_autofree double *sorted = statistics_sorted(runs, RUNS);
    json_object_set_new(json_object_get(survey, "figures"), benchmark->name,
                        json_from_number(round_figure(sorted[RUNS / 2])));
}

/* An open GPU, and the survey as far as its driver tells it. */
typedef struct {
    Driver driver;
    Config config;
    json_t *survey;
    Machine *machine;
} Site;

static void site_clear(Site *site)
{
    g_clear_pointer(&site->machine, machine_free);
    json_decref(site->survey);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

static bool site_open(Site *site, const char *driver_library, const PtxModule *kernels, GError **error)
{
    if (!driver_open(&site->driver, driver_library, error))
        return false;
    site->survey = json_pack("{s:o, s:o, s:{}}", "driver", json_from_text(site->driver.release), "device",
                             describe_device(&site->driver), "figures");
    if (!config_load(&site->config, survey_preset(site->survey), NULL, error) ||
        !survey_apply_device(site->survey, site->driver.device, &site->config, error))
        return false;
    site->machine = real_machine_new(&site->driver, &site->config, kernels, error);
    return site->machine != NULL;
}

/* The profiler empties the caches itself, and sees no launches but these. */
bool survey_serve_profiler(const char *driver_library, const PtxModule *kernels, GError **error)
{
    g_auto(Site) site = { 0 };
    bool ok = site_open(&site, driver_library, kernels, error);
    for (const Benchmark *benchmark = benchmarks; ok && benchmark->name; benchmark++) {
        BenchLaunch launch = measure_plan_launch(benchmark, &site.config);
        for (int run = 0; ok && benchmark->figure == FIGURE_PROFILED && run < RUNS; run++)
            ok = site.machine->launch(site.machine, &launch, error);
        g_free(launch.stamps);
    }
    return ok;
}

static json_t *run_profiler(const SurveyOptions *options, GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("gpusim-XXXXXX.csv", &path, error);
    if (file < 0)
        return NULL;
    close(file);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    profiler_add_command(builder, options->ncu, path, true, NULL);
    g_strv_builder_addv(builder, (const char **)options->worker_command);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    bool ran = g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                            NULL, NULL, error);
    json_t *report = ran ? profiler_read_report(path) : NULL;
    (void)g_remove(path);
    return report;
}

static bool add_profiled_figures(json_t *survey, const SurveyOptions *options, GError **error)
{
    g_autoptr(json_t) report = run_profiler(options, error);
    size_t next = 0;
    for (const Benchmark *benchmark = benchmarks; report && benchmark->name; benchmark++) {
        if (benchmark->figure != FIGURE_PROFILED)
            continue;
        double runs[RUNS];
        for (int run = 0; run < RUNS; run++) {
            const json_t *launch = json_array_get(json_object_get(report, "launches"), next++);
            runs[run] = json_number_at(json_object_get(launch, "metrics"), "gpc__cycles_elapsed.max");
            const char *complaint = json_text_at(report, "error");
            if (runs[run] <= 0 || g_strcmp0(json_text_at(launch, "kernel"), benchmark->kernel) != 0)
                return input_error(error, options->ncu, "%s", complaint ? complaint : "a launch was not profiled");
        }
        add_median(survey, benchmark, runs);
    }
    return report != NULL;
}

json_t *survey_take(const SurveyOptions *options, const PtxModule *kernels, GError **error)
{
    g_auto(Site) site = { 0 };
    if (!site_open(&site, options->driver, kernels, error))
        return NULL;
    for (const Benchmark *benchmark = benchmarks; benchmark->name; benchmark++) {
        if (benchmark->figure == FIGURE_PROFILED)
            continue;
        double runs[RUNS];
        for (int run = 0; run < RUNS; run++)
            if (!measure(site.machine, benchmark, &runs[run], error))
                return NULL;
        add_median(site.survey, benchmark, runs);
    }
    g_autoptr(GError) failure = NULL;
    if (!add_profiled_figures(site.survey, options, &failure)) {
        g_autofree char *message =
            g_strdup_printf("without Nsight Compute, a launch's overheads are not measured (%s)", failure->message);
        options->warn(message);
    }
    return g_steal_pointer(&site.survey);
}
