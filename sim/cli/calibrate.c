/* gpusim calibrate: measures the real GPU with microbenchmarks, and writes its config. */
#include "sim/calibrate/config_text.h"
#include "sim/calibrate/measure.h"
#include "sim/calibrate/solve.h"
#include "sim/calibrate/survey.h"
#include "sim/cli/arguments.h"
#include "sim/cli/command.h"
#include "sim/host/files.h"

#include <math.h>
#include <stdio.h>

static const char introduction[] = "Examples:\n"
                                   "  gpusim calibrate -o mine.ini        measure this GPU, and write its config\n"
                                   "  gpusim calibrate -o mine.ini --save mine.json     and keep the measurements\n"
                                   "  gpusim calibrate --from mine.json --config volta  hold a config against them\n"
                                   "\nUsage: gpusim calibrate [OPTIONS] [BENCHMARK...]\n"
                                   "Measuring needs an idle NVIDIA GPU, and Nsight Compute for a launch's overheads.\n"
                                   "Benchmarks, which may have wildcards, limit what is simulated and written.\n";

typedef struct {
    gboolean changes_only, is_profiled;
    char *output, *config, *save, *from, *ncu, *driver;
    GStrv overrides;
} CalibrateWords;

typedef struct {
    const PtxModule *kernels;
    const json_t *survey;
    Config base, config;
    GString *text; /* of the output, or NULL if the config is only compared */
    bool changes_only;
} Calibration;

static void print_warning(const char *message)
{
    fprintf(stderr, "warning: %s\n", message);
}

static const char *driver_library(const CalibrateWords *given)
{
    return given->driver ? given->driver : "libcuda.so.1";
}

static json_t *get_survey(const CalibrateWords *given, const PtxModule *kernels, GError **error)
{
    if (given->from)
        return survey_read(given->from, error);
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    SurveyOptions options = {
        .driver = driver_library(given),
        .ncu = given->ncu ? given->ncu : "ncu",
        .worker_command = (const char *[]){ self, "calibrate", "--profiled", "--driver", driver_library(given), NULL },
        .warn = print_warning,
    };
    return self ? survey_take(&options, kernels, error) : NULL;
}

static void write_key(const Calibration *self, const char *name, const char *comment)
{
    const ConfigKey *key = config_key_find(name, name, NULL);
    g_autofree char *before = config_key_format(&self->base, key);
    g_autofree char *after = config_key_format(&self->config, key);
    if (!self->changes_only || !g_str_equal(before, after))
        config_text_set(self->text, &self->config, key, comment);
}

/* An output that exists is the starting point, and keeps all that is not measured. */
static bool start_output(Calibration *self, const CalibrateWords *given, const char *base, GError **error)
{
    g_autofree char *old_text = NULL;
    bool exists = g_file_get_contents(given->output, &old_text, NULL, NULL);
    if (exists && given->config)
        return input_error(error, given->output, "it exists, so it is the starting point; drop --config, or delete it");
    if (!config_load(&self->base, exists ? given->output : base, NULL, error))
        return false;
    self->config = self->base;
    if (!survey_apply_device(self->survey, given->from ? given->from : "the driver", &self->config, error))
        return false;

    self->text = g_string_new(old_text);
    g_autofree char *parent = g_file_test(base, G_FILE_TEST_IS_REGULAR) ? g_canonicalize_filename(base, NULL) : NULL;
    if (!exists)
        g_string_printf(self->text, "# Written by gpusim calibrate.\ninherit = %s\n", parent ? parent : base);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(self->survey, "device"), name, value)
        write_key(self, name, "from the driver");
    return true;
}

static bool run_benchmark(Calibration *self, const Benchmark *benchmark, double target, bool *agrees, GError **error)
{
    bool solves = self->text && benchmark->key;
    double figure;
    if (!(solves ? solve_key(&self->config, self->kernels, benchmark, target, &figure, error)
                 : measure_simulated(&self->config, self->kernels, benchmark, &figure, error)))
        return false;
    *agrees = fabs(figure / target - 1) <= AGREEMENT;
    const char *unit = figure_unit(benchmark->figure);
    printf("%-25s %9.5g %9.5g %+7.1f%% %c %s: %s\n", benchmark->name, target, round_figure(figure),
           100 * (figure / target - 1), *agrees ? ' ' : '!', unit, benchmark->how);
    (void)fflush(stdout);
    g_autofree char *comment = g_strdup_printf("measured: %s, %.5g %s", benchmark->how, target, unit);
    if (solves && *agrees)
        write_key(self, benchmark->key, comment);
    else if (solves)
        fprintf(stderr, "warning: no value of %s gives that figure, so it is left as it was\n", benchmark->key);
    return true;
}

static bool is_wanted(const Benchmark *benchmark, char *const *patterns)
{
    bool wanted = !patterns[0];
    for (; *patterns; patterns++)
        wanted |= g_pattern_match_simple(*patterns, benchmark->name);
    return wanted;
}

static bool check_patterns(char **patterns, GError **error)
{
    for (; *patterns; patterns++) {
        const Benchmark *benchmark = benchmarks;
        while (benchmark->name && !g_pattern_match_simple(*patterns, benchmark->name))
            benchmark++;
        if (!benchmark->name)
            return input_error(error, *patterns, "there is no such benchmark; a run without any lists them all");
    }
    return true;
}

static bool run_benchmarks(Calibration *self, char **patterns, GError **error)
{
    uint32_t count = 0, agreeing = 0;
    printf("%-25s %9s %9s %8s\n", "benchmark", "hardware", "simulated", "error");
    for (const Benchmark *benchmark = benchmarks; benchmark->name; benchmark++) {
        double target = survey_figure(self->survey, benchmark);
        bool agrees = false;
        if (!is_wanted(benchmark, patterns))
            continue;
        if (target <= 0)
            printf("%-25s %9s\n", benchmark->name, "none");
        else if (!run_benchmark(self, benchmark, target, &agrees, error))
            return false;
        count += target > 0;
        agreeing += agrees;
    }
    printf("%u of %u figures agree within %g%%\n", agreeing, count, 100 * AGREEMENT);
    return true;
}

static bool calibrate(const CalibrateWords *given, const PtxModule *kernels, char **patterns, GError **error)
{
    if (given->output && given->overrides)
        return input_error(error, "--set", "it is for comparing, without --output; put the value in a config instead");
    if (!check_writable(given->output, error) || !check_writable(given->save, error))
        return false;
    g_autoptr(json_t) survey = check_patterns(patterns, error) ? get_survey(given, kernels, error) : NULL;
    g_autofree char *saved = survey && given->save ? json_format(survey) : NULL;
    if (!survey || (saved && !save_file(given->save, saved, -1, error)))
        return false;

    Calibration self = { .kernels = kernels, .survey = survey, .changes_only = given->changes_only };
    const char *base = given->config ? given->config : survey_preset(survey);
    bool ok = given->output ? start_output(&self, given, base, error)
                            : config_load(&self.config, base, (const char *const *)given->overrides, error);
    g_autoptr(GString) text = self.text;
    return ok && run_benchmarks(&self, patterns, error) && (!text || save_file(given->output, text->str, -1, error));
}

bool command_calibrate(char **words, GError **error)
{
    static const char *const common[] = { "output", "config", "set", "save", "from", "changes-only", "help-all", NULL };
    CalibrateWords given = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction, .common = common };
    const GOptionEntry entries[] = {
        OPTION_OUTPUT(&given.output, "the config to write or update; else only compare"),
        OPTION_TEXT("config", &given.config, "NAME", "the config to start from (default: by generation)"),
        OPTION_TEXTS("set", &given.overrides, "SECTION.KEY=VALUE", "change one value of the config that is compared"),
        OPTION_TEXT("save", &given.save, "FILE", "write the measurements as JSON"),
        OPTION_TEXT("from", &given.from, "FILE", "use such measurements instead of a GPU"),
        OPTION_FLAG("changes-only", &given.changes_only, "write only the values that change"),
        OPTION_TEXT("ncu", &given.ncu, "PROGRAM", "Nsight Compute (default: ncu on the PATH)"),
        OPTION_TEXT("driver", &given.driver, "LIBRARY", "the CUDA driver (default libcuda.so.1)"),
        OPTION_FLAG("profiled", &given.is_profiled, "how gpusim starts itself under Nsight Compute"),
    };
    arguments_add(&arguments, entries, G_N_ELEMENTS(entries));
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;
    g_autoptr(PtxModule) kernels = measure_load_kernels(error);
    if (!kernels)
        return false;
    return given.is_profiled ? survey_serve_profiler(driver_library(&given), kernels, error)
                             : calibrate(&given, kernels, arguments.operands, error);
}
