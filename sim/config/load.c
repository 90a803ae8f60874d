/* Builds a config from its file, the files that it inherits from, and --set. */
#include "sim/config/ini_file.h"
#include "sim/config/input.h"
#include "sim/config/keys.h"
#include "sim/config/policies.h"
#include "sim/config/presets.h"
#include "sim/config/wiring.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_INHERITANCE = 16, NVLINK_GENERATIONS = 5 };

typedef struct {
    Config *config;
    GPtrArray *places; /* where each value came from, oldest first */
    uint32_t *set_at;  /* for each key: its latest place, from 1; 0 if it is not set */
    IniSection *links; /* every [links] line so far; they are read last, once it is known what there is to wire */
} Loader;

static bool set_key(Loader *loader, const char *name, const char *value, const char *where, GError **error);

/* Its keys count as set where the generation was asked for. */
static bool set_nvlink_generation(Loader *loader, const char *value, const char *where, GError **error)
{
    uint64_t generation = 0;
    if (!input_read_count(value, "nvlink.generation", 1, NVLINK_GENERATIONS, where, &generation, error))
        return false;
    g_autofree char *path = nvlink_settings_path((uint32_t)generation);
    g_autoptr(IniFile) file = ini_file_read(path, error);
    const IniSection *section = file ? ini_file_find(file, "nvlink", "") : NULL;
    for (guint i = 0; section && i < section->entries->len; i++) {
        const IniEntry *entry = section->entries->pdata[i];
        g_autofree char *name = g_strconcat("nvlink.", entry->key, NULL);
        if (!set_key(loader, name, entry->value, where, error))
            return false;
    }
    return file != NULL;
}

static bool set_key(Loader *loader, const char *name, const char *value, const char *where, GError **error)
{
    if (g_str_equal(name, "nvlink.generation"))
        return set_nvlink_generation(loader, value, where, error);
    if (g_str_has_prefix(name, "links.")) {
        ini_section_set(loader->links, name + strlen("links."), value, where);
        return true;
    }
    if (parameter_owner(name))
        return parameter_set(loader->config, name, value, where, error);
    const ConfigKey *key = config_key_find(name, where, error);
    if (!key || !config_key_set(loader->config, key, value, where, error))
        return false;
    g_ptr_array_add(loader->places, g_strdup(where));
    loader->set_at[key - config_keys] = loader->places->len;
    return true;
}

/* A user's volta.ini may inherit from the preset of that name, so the file that asks is never the answer. */
static bool is_other_file(const char *path, const char *asker)
{
    struct stat found, own;
    if (stat(path, &found) != 0 || S_ISDIR(found.st_mode))
        return false;
    return stat(asker, &own) != 0 || own.st_dev != found.st_dev || own.st_ino != found.st_ino;
}

static char *find_config(const char *name, const char *asker, const char *where, GError **error)
{
    g_autofree char *path = input_path_beside(asker, name);
    if (is_other_file(path, asker))
        return g_steal_pointer(&path);
    char *preset = preset_find(name);
    if (preset)
        return preset;
    g_autofree char *with_extension = g_strconcat(path, ".ini", NULL);
    if (is_other_file(with_extension, asker))
        return g_steal_pointer(&with_extension);
    g_autofree char *presets = preset_list();
    input_set_error(error, where, "'%s' is neither a file nor a preset; the presets are %s", name, presets);
    return NULL;
}

static bool load_file(Loader *loader, const char *path, uint32_t depth, GError **error);

static bool load_top_entry(Loader *loader, const char *path, const IniEntry *entry, uint32_t depth, GError **error)
{
    if (!g_str_equal(entry->key, "inherit"))
        return input_error(error, entry->where, "only 'inherit' can come before the first [section], not '%s'",
                           entry->key);
    if (depth == MAX_INHERITANCE)
        return input_error(error, entry->where, "configs inherit in a circle, or more than %d deep", MAX_INHERITANCE);
    g_autofree char *parent = find_config(entry->value, path, entry->where, error);
    return parent && load_file(loader, parent, depth + 1, error);
}

static bool load_section(Loader *loader, const IniSection *section, GError **error)
{
    if (*section->name)
        return input_error(error, section->where, "a config's section is one word, as [sm]");
    /* The section's other keys change the generation's values, wherever in it that line stands. */
    const IniEntry *generation = g_str_equal(section->kind, "nvlink") ? ini_section_find(section, "generation") : NULL;
    if (generation && !set_nvlink_generation(loader, generation->value, generation->where, error))
        return false;
    for (guint i = 0; i < section->entries->len; i++) {
        const IniEntry *entry = section->entries->pdata[i];
        if (g_str_equal(entry->key, "inherit"))
            return input_error(error, entry->where, "'inherit' must come before the first [section]");
        g_autofree char *name = g_strconcat(section->kind, ".", entry->key, NULL);
        if (entry != generation && !set_key(loader, name, entry->value, entry->where, error))
            return false;
    }
    return config_section_help(section->kind) || g_str_equal(section->kind, "links") || policy_find(section->kind) ||
           input_error(error, section->where, "unknown section [%s]", section->kind);
}

static bool load_file(Loader *loader, const char *path, uint32_t depth, GError **error)
{
    g_autoptr(IniFile) file = ini_file_read(path, error);
    for (guint i = 0; file && i < file->sections->len; i++) {
        const IniSection *section = file->sections->pdata[i];
        if (*section->kind && !load_section(loader, section, error))
            return false;
        for (guint j = 0; !*section->kind && j < section->entries->len; j++)
            if (!load_top_entry(loader, path, section->entries->pdata[j], depth, error))
                return false;
    }
    return file != NULL;
}

static bool apply_override(Loader *loader, const char *override, GError **error)
{
    g_autofree char *where = g_strconcat("--set ", override, NULL);
    g_auto(GStrv) parts = g_strsplit(override, "=", 2);
    if (g_strv_length(parts) != 2)
        return input_error(error, where, "expected SECTION.KEY=VALUE");
    g_autofree char *name = g_ascii_strdown(g_strstrip(parts[0]), -1);
    return set_key(loader, name, g_strstrip(parts[1]), where, error);
}

/* A plug-in makes each decision that it can, unless --set has given that to a policy. */
static bool apply_plugins(Loader *loader, uint32_t places_in_files, GError **error)
{
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const ConfigKey *key = config_key_find(role_info[role].key, "--plugin", error);
        g_autofree char *names = NULL;
        if (!key || (loader->set_at[key - config_keys] <= places_in_files && !policies_claim(role, &names, error)))
            return false;
        if (names && !set_key(loader, key->name, names, "--plugin", error))
            return false;
    }
    return true;
}

static bool set_fallbacks(Loader *loader, const char *path, GError **error)
{
    for (const ConfigKey *key = config_keys; key < config_keys + config_key_count; key++)
        if (key->fallback && !set_key(loader, key->name, key->fallback, path, error))
            return false;
    return true;
}

static bool check_complete(const Loader *loader, const char *path, GError **error)
{
    uint32_t missing = 0, first = 0;
    for (uint32_t i = 0; i < config_key_count; i++)
        if (!loader->set_at[i] && missing++ == 0)
            first = i;
    if (!missing)
        return true;
    g_autofree char *where = g_strconcat(path, ":1", NULL);
    return input_error(error, where,
                       "%s is missing (%u of the %u keys are); give every key, or start with a line such as "
                       "'inherit = volta'",
                       config_keys[first].name, missing, config_key_count);
}

/* The key that was set last is the one that the user is working on, so the conflict is reported there. */
static bool check_possible(const Loader *loader, const char *path, GError **error)
{
    ConfigConflict conflict = { 0 };
    if (!config_find_conflict(loader->config, &conflict))
        return true;
    uint32_t latest = 0;
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(conflict.keys) && conflict.keys[i]; i++) {
        const ConfigKey *key = config_key_find(conflict.keys[i], path, error);
        if (!key)
            return false;
        latest = MAX(latest, loader->set_at[key - config_keys]);
        g_autofree char *value = config_key_format(loader->config, key);
        g_string_append_printf(values, "%s%s = %s", i ? "; " : "", key->name, value);
    }
    return input_error(error, latest ? loader->places->pdata[latest - 1] : path, "%s (%s)", conflict.message,
                       values->str);
}

bool config_load(Config *config, const char *file_or_preset, const char *const *overrides, GError **error)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    g_autofree uint32_t *set_at = g_new0(uint32_t, config_key_count);
    g_autoptr(IniFile) wiring = ini_file_new("");
    Loader loader = { config, places, set_at, ini_file_add(wiring, "links", "", "") };
    memset(config, 0, sizeof *config);

    g_autofree char *path = find_config(file_or_preset, "", "--config", error);
    if (!path || !set_fallbacks(&loader, path, error) || !load_file(&loader, path, 0, error))
        return false;
    uint32_t places_in_files = places->len;
    for (; overrides && *overrides; overrides++)
        if (!apply_override(&loader, *overrides, error))
            return false;
    return apply_plugins(&loader, places_in_files, error) && check_complete(&loader, path, error) &&
           check_possible(&loader, path, error) && wiring_read(config, loader.links, error);
}
