#include "sim/compare/snapshot.h"

#include "isa/byte_order_mark.h"
#include "sim/config/input.h"
#include "sim/host/files.h"
#include "sim/stats/sql.h"
#include "sim/workload/names.h"

/* With -rdc, a static kernel is __nv_static_N_, then N characters that stand for its file, then _ and its own name. */
static const char *without_static_prefix(const char *name)
{
    static const char prefix[] = "__nv_static_";
    if (!g_str_has_prefix(name, prefix))
        return name;
    char *rest;
    uint64_t length = g_ascii_strtoull(name + strlen(prefix), &rest, 10);
    return length < strlen(rest) && length + 2 < strlen(rest) ? rest + length + 2 : name;
}

char *stable_kernel_name(const char *ptx_name, bool with_parameters)
{
    const char *own = without_static_prefix(ptx_name);
    g_autofree char *name = with_parameters ? readable_signature(own) : readable_name(own);
    g_autoptr(GRegex) unstable =
        g_regex_new("\\b(_INTERNAL_|_GLOBAL__N_)\\w+::|\\(anonymous namespace\\)::", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(unstable, name, -1, 0, "", 0, NULL);
}

static bool holds_only(json_t *object, bool numbers)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (numbers ? !json_is_number(json_object_iter_value(at)) : !json_is_string(json_object_iter_value(at)))
            return false;
    return json_is_object(object);
}

static bool check_kernel(json_t *kernel, const json_t *configs, json_error_t *cause)
{
    const char *text;
    json_int_t config = 0;
    double number;
    json_t *metrics, *stalls, *lines;
    if (json_unpack_ex(kernel, cause, 0, "{s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:I, s:F, s:o, s:o, s:o}", "name",
                       &text, "signature", &text, "label", &text, "origin", &text, "path", &text, "config_digest",
                       &text, "version", &text, "status", &text, "config", &config, "launches", &number, "metrics",
                       &metrics, "stalls", &stalls, "lines", &lines) != 0)
        return false;
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_unpack_ex(json_array_get(lines, i), cause, 0, "{s:s, s:s, s:s}", "key", &text, "place", &text, "text",
                           &text) != 0)
            return false;
    g_strlcpy(cause->text, "its metrics and stalls must be numbers, and its config one of the file's",
              sizeof cause->text);
    return holds_only(metrics, true) && holds_only(stalls, true) &&
           holds_only(json_array_get(configs, (size_t)config), false);
}

static json_t *read_baseline(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = input_map_file(path, NULL, error);
    if (!contents)
        return NULL;
    size_t bytes = g_bytes_get_size(contents);
    const char *text = bytes ? g_bytes_get_data(contents, NULL) : "";
    size_t skipped = byte_order_mark_bytes(text, bytes);
    json_error_t cause;
    g_autoptr(json_t) snapshot = json_loadb(text + skipped, bytes - skipped, JSON_REJECT_DUPLICATES, &cause);
    if (!snapshot) {
        g_autofree char *where = g_strdup_printf("%s:%d", path, MAX(cause.line, 1));
        input_set_error(error, where, "neither a gpusim database nor a baseline in UTF-8 JSON: %s", cause.text);
        return NULL;
    }
    if (json_number_at(snapshot, "gpusim_baseline") != SNAPSHOT_FORMAT) {
        input_set_error(error, path, "not a baseline of format %d; `gpusim compare --save FILE DATABASE` writes one",
                        SNAPSHOT_FORMAT);
        return NULL;
    }
    const json_t *kernels = json_object_get(snapshot, "kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        if (!check_kernel(json_array_get(kernels, i), json_object_get(snapshot, "configs"), &cause)) {
            input_set_error(error, path, "kernel %zu is damaged: %s", i + 1, cause.text);
            return NULL;
        }
    }
    return g_steal_pointer(&snapshot);
}

json_t *snapshot_read(const char *path, uint64_t run_id, GError **error)
{
    bool is_database = is_database_file(path);
    g_autoptr(json_t) snapshot = is_database ? snapshot_from_database(path, run_id, error) : read_baseline(path, error);
    if (!snapshot)
        return NULL;
    if (run_id && !is_database)
        input_set_error(error, path, "only a database has runs to choose from");
    else if (!json_array_size(json_object_get(snapshot, "kernels")))
        input_set_error(error, path, "it has no launch %s", run_id ? "in a run of that number" : "to compare");
    else
        return g_steal_pointer(&snapshot);
    return NULL;
}
