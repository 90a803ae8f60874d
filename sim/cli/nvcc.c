/* gpusim nvcc ARGS...: calls nvcc in a makefile's place. */
#include "sim/cli/nvcc.h"

#include "sim/cli/command.h"
#include "sim/cli/compile.h"
#include "sim/config/input.h"
#include "sim/config/presets.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NEWEST_CHIP = 90 };

static const char help[] = "Examples:\n"
                           "  gpusim nvcc program.cu -o program\n"
                           "  make NVCC='gpusim nvcc'\n"
                           "\nCalls nvcc so that `gpusim run` can run the result: with the shared runtime,\n"
                           "with PTX in place of machine code, and with a header that restores the names\n"
                           "that CUDA 13 removed. `nvcc --help` lists the arguments.\n";

static const char *const architecture_options[] = { "-arch", "--gpu-architecture", "-gencode", "--generate-code",
                                                    NULL };
static const char *const dropped_options[] = { "-code", "--gpu-code", "-cudart", "--cudart", NULL };
static const char *const dropped_flags[] = { "-dlto", "--dlink-time-opt", NULL };
/* The next word is for another tool. */
static const char *const forwarding_options[] = { "-Xcompiler", "--compiler-options", "-Xlinker", "--linker-options",
                                                  "-Xptxas",    "--ptxas-options",    "-Xnvlink", "--nvlink-options",
                                                  NULL };

/* If the word is one of these options, this gives its value, and moves past it. */
static const char *take_value(char ***word, const char *const *options)
{
    const char *equals = strchrnul(**word, '=');
    g_autofree char *name = g_strndup(**word, (size_t)(equals - **word));
    if (!g_strv_contains(options, name))
        return NULL;
    return *equals ? equals + 1 : (*word)[1] ? *++*word : NULL;
}

/* The first chip in a value is the one whose PTX it asks for. One that is older than nvcc knows becomes its oldest, and
 * so do "native" and "all". One that is newer than gpusim reads becomes the newest. */
static void add_target(GPtrArray *targets, const char *value)
{
    const char *architecture = strstr(value, "arch=");
    value = architecture ? architecture : value;
    char *suffix = NULL;
    uint64_t asked = g_ascii_strtoull(value + strcspn(value, G_CSET_DIGITS), &suffix, 10);
    unsigned chip = (unsigned)CLAMP(asked, NVCC_OLDEST_CHIP, NEWEST_CHIP);
    const char *letter = asked == NEWEST_CHIP && *suffix == 'a' ? "a" : "";
    g_autofree char *target =
        g_strdup_printf("-gencode=arch=compute_%u%s,code=compute_%u%s", chip, letter, chip, letter);
    if (!g_ptr_array_find_with_equal_func(targets, target, g_str_equal, NULL))
        g_ptr_array_add(targets, g_steal_pointer(&target));
}

static bool has_either(char **arguments, const char *flag, const char *long_flag)
{
    const char *const *words = (const char *const *)arguments;
    return g_strv_contains(words, flag) || g_strv_contains(words, long_flag);
}

static void add_arguments(GStrvBuilder *command, char **arguments)
{
    g_autoptr(GPtrArray) targets = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (char **word = arguments; *word; word++) {
        const char *architecture = take_value(&word, architecture_options);
        if (architecture)
            add_target(targets, architecture);
        else if (g_strv_contains(forwarding_options, *word) && word[1])
            g_strv_builder_add_many(command, word[0], word[1], NULL), word++;
        else if (!take_value(&word, dropped_options) && !g_strv_contains(dropped_flags, *word))
            g_strv_builder_add(command, g_str_equal(*word, "-lcudart_static") ? "-lcudart" : *word);
    }
    if (!targets->len)
        add_target(targets, "");
    g_strv_builder_addv(command, (const char **)targets->pdata);
}

GStrv nvcc_command(char **arguments)
{
    g_autofree char *headers = header_folder();
    g_autofree char *old_names = g_build_filename(headers, "sim/program/old_cuda", NULL);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, nvcc_name(), "-cudart=shared", "-I", old_names, NULL);
    if (!has_either(arguments, "-G", "--device-debug"))
        g_strv_builder_add(command, "-lineinfo");
    if (has_either(arguments, "-cubin", "--cubin")) /* it can be nothing but machine code */
        g_strv_builder_addv(command, (const char **)arguments);
    else
        add_arguments(command, arguments);
    return g_strv_builder_end(command);
}

bool command_nvcc(char **words, GError **error)
{
    if (!words[1] || (!words[2] && has_either(words, "-h", "--help")) || g_str_equal(words[1], "--help-all")) {
        fputs(help, stdout);
        return true;
    }
    g_auto(GStrv) command = nvcc_command(words + 1);
    execvp(command[0], command);
    return input_error(error, "gpusim", "cannot run %s: %s; install the CUDA Toolkit, or set NVCC", command[0],
                       g_strerror(errno));
}
