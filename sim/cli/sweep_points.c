#include "sim/cli/sweep_points.h"

#include "sim/cli/compile.h"
#include "sim/cli/options.h"
#include "sim/cli/plugin.h"
#include "sim/hardware/cases.h"
#include "sim/host/files.h"
#include "sim/sweep/fingerprint.h"

static const char *const kernel_suffixes[] = { ".ptx", ".cu", ".cl", NULL };

typedef struct {
    char *name;
    GStrv words;     /* how its command ends */
    char *kernel;    /* the file, or NULL for a program */
    GString *digest; /* of its files */
} SweepCase;

typedef struct {
    GStrv options; /* those for every point, and its own */
    char *refusal; /* why its config does not load, or NULL */
    char *digest;  /* of its config and its options' files */
    GStrv unused;  /* what its points will say of parameters without effect; NULL with a refusal */
    uint32_t compute_capability;
} Setting;

typedef struct {
    Sweep *sweep;
    GHashTable *compiled; /* the path of a compiled file, or NULL if that failed, by what it was compiled from */
} Planner;

static void case_clear(void *data)
{
    SweepCase *item = data;
    g_free(item->name);
    g_strfreev(item->words);
    g_free(item->kernel);
    g_string_free(item->digest, TRUE);
}

/* A case gets a number if its name is taken. One that is given twice counts once. */
static void add_case(GArray *cases, const char *short_name, const char *kernel, char **words)
{
    g_autofree char *name = g_utf8_make_valid(short_name, -1);
    bool is_taken = false;
    for (guint i = 0; i < cases->len; i++) {
        const SweepCase *other = &g_array_index(cases, SweepCase, i);
        if (g_strv_equal((const char *const *)other->words, (const char *const *)words))
            return;
        is_taken |= g_str_equal(other->name, name);
    }
    SweepCase item = { is_taken ? g_strdup_printf("%s (%u)", name, cases->len + 1) : g_strdup(name), g_strdupv(words),
                       g_strdup(kernel), g_string_new(NULL) };
    g_autofree char *program = kernel ? NULL : g_find_program_in_path(words[1]);
    fingerprint_files(item.digest, words);
    fingerprint_files(item.digest, (char *[]){ program, NULL });
    g_array_append_val(cases, item);
}

static void add_kernel(GArray *cases, const char *name, char *kernel, char *launch)
{
    char *words[] = { "--launch", launch, "--", kernel, NULL };
    add_case(cases, name, kernel, g_file_test(launch, G_FILE_TEST_EXISTS) ? words : words + 2);
}

/* NAME.ptx, NAME.cu or NAME.cl; and for NAME.VARIANT, failing those, NAME's. */
static char *kernel_of_stem(const char *stem)
{
    const char *dot = strrchr(stem, '.');
    const size_t lengths[] = { strlen(stem), dot && !strchr(dot, '/') ? (size_t)(dot - stem) : strlen(stem) };
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        for (const char *const *suffix = kernel_suffixes; *suffix; suffix++) {
            g_autofree char *path = g_strdup_printf("%.*s%s", (int)lengths[i], stem, *suffix);
            if (g_file_test(path, G_FILE_TEST_EXISTS))
                return g_steal_pointer(&path);
        }
    }
    return g_strconcat(stem, kernel_suffixes[0], NULL);
}

static bool add_launch_files(GArray *cases, const char *path, GError **error)
{
    g_autoptr(GPtrArray) found = cases_find((const char *[]){ path, NULL }, false, error);
    for (guint i = 0; found && i < found->len; i++) {
        const Case *item = found->pdata[i];
        g_autofree char *kernel = kernel_of_stem(item->stem), *launch = case_path(item, NULL, LAUNCH_SUFFIX);
        add_kernel(cases, item->name, kernel, launch);
    }
    return found != NULL;
}

static bool add_program(GArray *cases, char **words, GError **error)
{
    bool is_here = g_file_test(words[0], G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = g_strconcat(is_here && !strchr(words[0], '/') ? "./" : "", words[0], NULL);
    g_autofree char *found = g_find_program_in_path(path);
    if (!found && !(is_here && has_extension(path, ".cu")))
        return input_error(error, words[0],
                           is_here ? "not a case; name a .launch, .ptx, .cu or .cl file, a folder, or a program"
                                   : "no such file, folder or program");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--", path, NULL);
    g_strv_builder_addv(builder, (const char **)words + 1);
    g_auto(GStrv) ending = g_strv_builder_end(builder);
    g_autofree char *base = g_path_get_basename(path), *arguments = arguments_quote(words + 1);
    g_autofree char *name = g_strconcat(base, words[1] ? " " : "", arguments, NULL);
    add_case(cases, name, NULL, ending);
    return true;
}

static bool add_operand(GArray *cases, char *operand, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_file_test(operand, G_FILE_TEST_EXISTS) && g_shell_parse_argv(operand, NULL, &words, NULL))
        return add_program(cases, words, error);
    if (g_file_test(operand, G_FILE_TEST_IS_DIR) || g_str_has_suffix(operand, LAUNCH_SUFFIX))
        return add_launch_files(cases, operand, error);
    if (!is_kernel_source(operand) && !has_extension(operand, ".ptx"))
        return add_program(cases, (char *[]){ operand, NULL }, error);
    g_autofree char *name = g_path_get_basename(operand), *launch = workload_path_for(operand);
    *strrchr(name, '.') = '\0';
    add_kernel(cases, name, operand, launch);
    return true;
}

/* The values of the options that start with `prefix`, or NULL if there is none. */
static GStrv values_of(char **options, const char *prefix)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (; *options; options++)
        if (g_str_has_prefix(*options, prefix))
            g_strv_builder_add(values, *options + strlen(prefix));
    g_auto(GStrv) all = g_strv_builder_end(values);
    return *all ? g_steal_pointer(&all) : NULL;
}

static Setting make_setting(const Axes *axes, uint32_t number, const SweepInput *input)
{
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    g_strv_builder_addv(options, (const char **)input->options);
    for (uint32_t axis = 0; axis < axes->count; axis++) {
        const char *key = axes->items[axis].key;
        g_autofree char *option =
            g_strconcat(strchr(key, '.') ? "--set=" : "--", key, "=", axes_value(axes, number, axis), NULL);
        g_strv_builder_add(options, option);
    }
    Setting setting = { .options = g_strv_builder_end(options) };

    g_auto(GStrv) names = values_of(setting.options, "--config="), overrides = values_of(setting.options, "--set=");
    Config config;
    g_autoptr(GError) refusal = NULL;
    if (!config_options_read(&(ConfigOptions){ names ? names[g_strv_length(names) - 1] : NULL, overrides }, &config,
                             &refusal)) {
        setting.refusal = g_strdup(refusal->message);
        setting.digest = g_strdup(refusal->message);
        return setting;
    }
    g_autofree char *text = config_format(&config), *libraries = arguments_quote(input->libraries);
    g_autoptr(GString) files = g_string_new(NULL);
    fingerprint_files(files, setting.options);
    fingerprint_files(files, (char *[]){ "/proc/self/exe", NULL });
    setting.digest = fingerprint_of_texts((const char *[]){ text, files->str, libraries, NULL });
    setting.unused = describe_unused_parameters(overrides, &config);
    setting.compute_capability = config.gpu.compute_capability;
    return setting;
}

static void setting_clear(void *data)
{
    Setting *setting = data;
    g_strfreev(setting->options);
    g_strfreev(setting->unused);
    g_free(setting->refusal);
    g_free(setting->digest);
}

/* The file's name holds a digest of the PTX, so that a change to a header shows in the point's fingerprint. */
static char *compile_to_folder(const Sweep *sweep, const char *source, const Setting *setting, char **flags)
{
    g_autoptr(PtxModule) module = load_kernel(source, setting->compute_capability, flags, NULL);
    if (!module)
        return NULL;
    g_autofree char *digest = fingerprint_of_texts((const char *[]){ module->text, NULL });
    g_autofree char *name = g_path_get_basename(module->path);
    g_autofree char *path = g_strdup_printf("%s/%s-%s", sweep->folder, digest, name);
    return save_file(path, module->text, -1, NULL) ? g_steal_pointer(&path) : NULL;
}

/* NULL if it is no source, or does not compile: then each point tries for itself, and fails with the cause. */
static const char *compiled_kernel(Planner *planner, const SweepCase *item, const Setting *setting)
{
    if (!item->kernel || !is_kernel_source(item->kernel) || setting->refusal)
        return NULL;
    g_auto(GStrv) flags = values_of(setting->options, "--cflags=");
    g_autofree char *joined = flags ? arguments_quote(flags) : NULL;
    char *key = g_strdup_printf("%u %s\n%s", setting->compute_capability, joined ? joined : "", item->kernel);
    if (!g_hash_table_contains(planner->compiled, key))
        g_hash_table_insert(planner->compiled, g_strdup(key),
                            compile_to_folder(planner->sweep, item->kernel, setting, flags));
    const char *path = g_hash_table_lookup(planner->compiled, key);
    g_free(key);
    return path;
}

static GStrv words_of(const SweepCase *item, const Setting *setting, const char *compiled)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (!item->kernel)
        g_strv_builder_add(words, "run");
    for (char **option = setting->options; *option; option++)
        if (!compiled || !g_str_has_prefix(*option, "--cflags="))
            g_strv_builder_add(words, *option);
    for (char **word = item->words; *word; word++)
        g_strv_builder_add(words, compiled && !word[1] ? compiled : *word);
    return g_strv_builder_end(words);
}

static Point make_point(Planner *planner, const SweepCase *item, const Setting *setting, uint32_t number)
{
    const char *compiled = compiled_kernel(planner, item, setting);
    g_auto(GStrv) as_typed = words_of(item, setting, NULL);
    char *command = arguments_command(as_typed);
    const char *inputs[] = { command, setting->digest, item->digest->str, compiled ? strrchr(compiled, '/') : NULL,
                             NULL };
    return (Point){ .case_name = g_strdup(item->name),
                    .setting = number,
                    .words = words_of(item, setting, compiled),
                    .command = command,
                    .fingerprint = fingerprint_of_texts(inputs),
                    .refusal = g_strdup(setting->refusal) };
}

static bool find_cases(GArray *cases, const SweepInput *input, uint32_t setting_count, GError **error)
{
    for (char **operand = input->operands; *operand; operand++)
        if (!add_operand(cases, *operand, error))
            return false;
    if (input->program && *input->program && !add_program(cases, input->program, error))
        return false;
    if (!cases->len)
        return input_error(error, "gpusim",
                           "name a case: a .launch, .ptx, .cu or .cl file, a folder of them, or a program");
    return (uint64_t)cases->len * setting_count <= SWEEP_MAX_POINTS ||
           input_error(error, "gpusim", "%u cases under %u settings make more than %d points, the most in a sweep",
                       cases->len, setting_count, SWEEP_MAX_POINTS);
}

/* A config that does not load fails only its own points, unless none loads. */
static bool make_settings(GArray *settings, const Axes *axes, const SweepInput *input, GError **error)
{
    bool any_loads = false;
    for (uint32_t number = 0; number < axes->setting_count; number++) {
        Setting setting = make_setting(axes, number, input);
        g_array_append_val(settings, setting);
        any_loads |= !setting.refusal;
    }
    if (!any_loads)
        g_set_error_literal(error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT, g_array_index(settings, Setting, 0).refusal);
    return any_loads;
}

/* A parameter that one setting uses has an effect on the sweep, whatever the points of the others say. */
static GHashTable *moot_warnings(const GArray *settings)
{
    GHashTable *moot = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);
    const Setting *first = (const Setting *)settings->data, *end = first + settings->len;
    for (const Setting *setting = first; setting < end; setting++)
        for (char **message = setting->unused; message && *message; message++)
            g_hash_table_add(all, *message);
    g_autofree const char **messages = (const char **)g_hash_table_get_keys_as_array(all, NULL);
    for (const Setting *setting = first; setting < end; setting++)
        for (const char **message = messages; setting->unused && *message; message++)
            if (!g_strv_contains((const char *const *)setting->unused, *message))
                g_hash_table_add(moot, g_strdup(*message));
    return moot;
}

bool sweep_make_points(Sweep *sweep, const SweepInput *input, GError **error)
{
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(SweepCase));
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(Setting));
    g_array_set_clear_func(cases, case_clear);
    g_array_set_clear_func(settings, setting_clear);
    if (!find_cases(cases, input, sweep->axes.setting_count, error) ||
        !make_settings(settings, &sweep->axes, input, error))
        return false;

    g_autoptr(GHashTable) compiled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Planner planner = { sweep, compiled };
    sweep->warnings = moot_warnings(settings);
    sweep->points = g_new(Point, cases->len * settings->len);
    for (guint i = 0; i < cases->len; i++)
        for (uint32_t number = 0; number < settings->len; number++)
            sweep->points[sweep->point_count++] = make_point(&planner, &g_array_index(cases, SweepCase, i),
                                                             &g_array_index(settings, Setting, number), number);
    return true;
}
