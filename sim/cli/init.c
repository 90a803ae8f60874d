/* gpusim init: writes the guessed launch, or a plug-in's skeleton, as a file to edit. */
#include "sim/cli/command.h"
#include "sim/cli/options.h"
#include "sim/cli/plan.h"
#include "sim/cli/plugin.h"
#include "sim/host/files.h"
#include "sim/policy/registry.h"

static const char introduction[] = "Examples:\n"
                                   "  gpusim init kernel.ptx                     write kernel.launch\n"
                                   "  gpusim init --kernel scale --block 128 kernels.cu\n"
                                   "  gpusim init -o - kernel.ptx                only show it\n"
                                   "\nUsage: gpusim init [OPTIONS] KERNEL.ptx|.cu|.cl\n"
                                   "It guesses whatever the options leave out.\n";

static const char heading[] =
    "# A guessed launch. Check the sizes and the arguments: the timing depends on them.\n"
    "# fill: zero, value V, iota START STEP, random LO HI, or file PATH (raw or .npy)\n"
    "# args: one for each parameter: a buffer, BUFFER+BYTES, a number, or a struct such as {x, s32 5}\n\n";

static bool write_text(const char *text, const char *path, bool replaces, const char *advice, GError **error)
{
    if (g_str_equal(path, "-")) {
        fputs(text, stdout);
        return true;
    }
    if (!replaces && g_file_test(path, G_FILE_TEST_EXISTS))
        return input_error(error, path, "it exists already; --force replaces it, and -o names another file");
    if (!check_writable(path, error) || !save_file(path, text, -1, error))
        return false;
    printf("Wrote %s. %s\n", path, advice);
    return true;
}

/* `given` is a name, or a path that ends with one. */
static bool write_plugin(const char *given, const char *output, bool replaces, GError **error)
{
    g_autofree char *source = g_strconcat(given, g_str_has_suffix(given, ".c") ? "" : ".c", NULL);
    g_autofree char *name = g_strdelimit(g_path_get_basename(source), "_", '-');
    name[strlen(name) - strlen(".c")] = '\0';
    if (!policy_check_name(name, "--plugin", error))
        return false;
    const char *path = output ? output : source;
    g_autofree char *text = plugin_skeleton(name),
                    *advice = g_strdup_printf("Try it: gpusim --plugin %s KERNEL.ptx", path);
    return write_text(text, path, replaces, advice, error);
}

bool command_init(char **words, GError **error)
{
    char *output = NULL, *plugin = NULL;
    gboolean replaces = FALSE;
    ConfigOptions config_options = { 0 };
    KernelOptions kernel_options = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction };
    const GOptionEntry own[] = {
        OPTION_OUTPUT(&output, "where to write (default: beside the kernel)"),
        OPTION_TEXT("plugin", &plugin, "NAME", "instead, write NAME.c: a policy to start from"),
        OPTION_FLAG("force", &replaces, "replace the file if it exists"),
    };
    arguments_add(&arguments, own, G_N_ELEMENTS(own));
    kernel_options_add(&kernel_options, &arguments);
    config_options_add(&config_options, &arguments);
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;
    if (plugin && arguments.operands && *arguments.operands)
        return input_error(error, "gpusim", "init --plugin takes a name, and no kernel");
    if (plugin)
        return write_plugin(plugin, output, replaces, error);

    Config config;
    g_auto(Plan) plan = { 0 };
    if (!config_options_read(&config_options, &config, error) ||
        !plan_load_kernel(&plan, arguments.operands, &kernel_options, &config, error) ||
        !plan_launches(&plan, NULL, &kernel_options, &config, error))
        return false;
    if (plan.note)
        fprintf(stderr, "warning: %s\n", plan.note);
    if (plan.verdict == GUESS_DOUBTFUL)
        fprintf(stderr, "warning: no guess ran to its end on %s; running the kernel shows what stops this one\n",
                config.gpu.name);
    g_autofree char *beside = workload_path_for(plan.path);
    g_autofree char *sections = ini_file_format(plan.file), *text = g_strconcat(heading, sections, NULL);
    return write_text(text, output ? output : beside, replaces, "It is a guess: check its sizes and arguments.", error);
}
