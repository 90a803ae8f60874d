#include "sim/hardware/cases.h"

typedef struct {
    GPtrArray *cases;
    GHashTable *seen; /* absolute stems */
} Search;

static void case_free(gpointer data)
{
    Case *item = data;
    g_free(item->stem);
    g_free(item->name);
    g_free(item);
}

static char *without_suffix(const char *path, const char *const *suffixes)
{
    for (; *suffixes; suffixes++)
        if (g_str_has_suffix(path, *suffixes))
            return g_strndup(path, strlen(path) - strlen(*suffixes));
    return NULL;
}

static void add_case(Search *search, const char *stem, const char *name, bool is_named)
{
    if (!g_hash_table_add(search->seen, g_canonicalize_filename(stem, NULL)))
        return;
    Case item = { g_strdup(stem), g_strdup(name), is_named };
    g_ptr_array_add(search->cases, g_memdup2(&item, sizeof item));
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool search_folder(Search *search, const char *root, const char *relative, GError **error)
{
    static const char *const suffixes[] = { LAUNCH_SUFFIX, RECORD_SUFFIX, NULL };
    g_autofree char *folder = g_build_filename(root, relative, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing)
        return input_error(error, folder, "%s", failure->message);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *entry; (entry = g_dir_read_name(listing));)
        if (entry[0] != '.')
            g_ptr_array_add(names, g_build_filename(relative, entry, NULL));
    g_ptr_array_sort(names, compare_names);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(root, names->pdata[i], NULL);
        g_autofree char *stem = without_suffix(path, suffixes);
        g_autofree char *name = without_suffix(names->pdata[i], suffixes);
        /* Links to folders are not followed, since they can form a loop. */
        bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if (is_folder && !search_folder(search, root, names->pdata[i], error))
            return false;
        if (!is_folder && stem)
            add_case(search, stem, name, false);
    }
    return true;
}

static bool search_path(Search *search, const char *path, GError **error)
{
    static const char *const suffixes[] = { LAUNCH_SUFFIX, RECORD_SUFFIX, ".ptx", ".cu", ".cl", NULL };
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return search_folder(search, path, "", error);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return input_error(error, path, "no such file or folder");
    g_autofree char *stem = without_suffix(path, suffixes);
    if (!stem)
        return input_error(error, path, "not a case; name a folder, or a .launch, .ptx or " RECORD_SUFFIX " file");
    g_autofree char *name = g_path_get_basename(stem);
    add_case(search, stem, name, true);
    return true;
}

static bool check_names_differ(const GPtrArray *cases, GError **error)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < cases->len; i++) {
        Case *item = cases->pdata[i];
        const Case *other = g_hash_table_lookup(by_name, item->name);
        if (other)
            return input_error(error, item->stem, "has the same name as %s; give a folder that holds both",
                               other->stem);
        g_hash_table_insert(by_name, item->name, item);
    }
    return true;
}

GPtrArray *cases_find(const char *const *paths, bool distinct_names, GError **error)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(case_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = { cases, seen };
    for (const char *const *path = paths; *path; path++)
        if (!search_path(&search, *path, error))
            return NULL;
    if (cases->len == 0) {
        input_set_error(error, paths[0] ? paths[0] : "gpusim", "no cases; a case is NAME.launch beside NAME.ptx");
        return NULL;
    }
    return !distinct_names || check_names_differ(cases, error) ? g_steal_pointer(&cases) : NULL;
}

char *case_path(const Case *item, const char *folder, const char *suffix)
{
    return folder ? g_strconcat(folder, "/", item->name, suffix, NULL) : g_strconcat(item->stem, suffix, NULL);
}

char *case_dump_path(const Case *item, const char *folder, const char *buffer)
{
    g_autofree char *suffix = g_strdelimit(g_strconcat(".", buffer, ".bin", NULL), "/", '_');
    return case_path(item, folder, suffix);
}

static char *find_ptx(const Case *item)
{
    g_autofree char *own = case_path(item, NULL, ".ptx");
    const char *dot = strrchr(item->stem, '.');
    if (!dot || strchr(dot, '/') || g_file_test(own, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&own);
    return g_strdup_printf("%.*s.ptx", (int)(dot - item->stem), item->stem);
}

bool case_load(const Case *item, LoadedCase *loaded, GError **error)
{
    g_autofree char *ptx = find_ptx(item);
    g_autofree char *launch = case_path(item, NULL, LAUNCH_SUFFIX);
    loaded->module = ptx_parse_file(ptx, error);
    loaded->workload = loaded->module ? workload_read(launch, loaded->module, error) : NULL;
    if (loaded->workload && loaded->workload->system_where)
        return input_error(
            error, loaded->workload->system_where,
            "a record is of launches in one stream of one GPU: it cannot have devices, streams or copies");
    for (uint32_t i = 0; loaded->workload && i < loaded->workload->buffer_count; i++)
        if (loaded->workload->buffers[i].texture)
            return input_error(error, loaded->workload->buffers[i].where, "a record cannot have textures or surfaces");
    return loaded->workload != NULL;
}

void loaded_case_clear(LoadedCase *loaded)
{
    g_clear_pointer(&loaded->workload, workload_free);
    g_clear_pointer(&loaded->module, ptx_module_free);
}
