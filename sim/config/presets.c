#include "sim/config/presets.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The file that holds this code: the command, or the shared library. */
static char *own_file(void)
{
    static const char here = 0;
    Dl_info place;
    struct link_map *object = NULL;
    bool is_library = dladdr1(&here, &place, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
    return realpath(is_library ? object->l_name : "/proc/self/exe", NULL);
}

/* What is in the build tree reads the source tree. What is installed reads from under its own prefix, so that the whole
 * prefix can be moved; or, in a layout such as Debian's, from where it was configured to. */
static char *shipped_folder(const char *from_program, const char *in_source, const char *as_configured)
{
    g_autofree char *program = own_file();
    if (program) {
        g_autofree char *program_folder = g_path_get_dirname(program);
        g_autofree char *beside = g_canonicalize_filename(from_program, program_folder);
        if (g_file_test(beside, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&beside);
        g_autofree char *build_folder = realpath(BUILD_DIR, NULL);
        if (build_folder && g_str_has_prefix(program, build_folder))
            return g_canonicalize_filename(in_source, NULL);
    }
    bool is_installed = g_file_test(as_configured, G_FILE_TEST_IS_DIR);
    return g_canonicalize_filename(is_installed ? as_configured : in_source, NULL);
}

static char *preset_folder(void)
{
    return shipped_folder("../share/gpusim/configs", SOURCE_DIR "/configs", DATA_DIR "/configs");
}

char *nvlink_settings_path(uint32_t generation)
{
    g_autofree char *folder = preset_folder();
    return g_strdup_printf("%s/nvlink/%u.ini", folder, generation);
}

char *header_folder(void)
{
    return shipped_folder("../include/gpusim", SOURCE_DIR, INCLUDE_DIR);
}

char *stand_in_folder(void)
{
    return shipped_folder("../lib/gpusim", BUILD_DIR "/sim/cuda/lib", LIB_DIR);
}

char *microbenchmark_path(void)
{
    g_autofree char *folder =
        shipped_folder("../share/gpusim/workloads/micro", SOURCE_DIR "/workloads/micro", DATA_DIR "/workloads/micro");
    return g_build_filename(folder, "micro.ptx", NULL);
}

char *preset_find(const char *name)
{
    if (strchr(name, '/'))
        return NULL;
    g_autofree char *folder = preset_folder();
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *path = g_strconcat(folder, "/", lower, g_str_has_suffix(lower, ".ini") ? "" : ".ini", NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *preset_list(void)
{
    g_autofree char *folder = preset_folder();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, ".ini"))
            g_ptr_array_add(names, g_strndup(name, strlen(name) - strlen(".ini")));
    g_ptr_array_sort(names, compare_names);
    return names->len ? g_strjoinv(", ", (char **)names->pdata) : g_strdup_printf("missing from %s", folder);
}
