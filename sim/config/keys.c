#include "sim/config/keys.h"

#include "sim/config/input.h"
#include "sim/config/policies.h"
#include "sim/config/wiring.h"

#include <string.h>

#define KEY(kind, section, key, min, max, ...)                                                                         \
    { #section "." #key, #section, #key, kind, offsetof(Config, section.key), min, max, .help = __VA_ARGS__ },
#define CONFIG_SECTION(section, help)
#define CONFIG_UINT(...) KEY(KEY_UINT, __VA_ARGS__)
#define CONFIG_REAL(...) KEY(KEY_REAL, __VA_ARGS__)
#define CONFIG_LIST(...) KEY(KEY_LIST, __VA_ARGS__)
#define CONFIG_TEXT(section, key, ...) KEY(KEY_TEXT, section, key, 0, 0, __VA_ARGS__)
#define CONFIG_END(section)
const ConfigKey config_keys[] = {
#include "sim/config/config.def"
};
const uint32_t config_key_count = G_N_ELEMENTS(config_keys);
#undef KEY
#undef CONFIG_SECTION

#define KEY(...)
#define CONFIG_SECTION(section, help) { #section, help },
static const struct {
    const char *name, *help;
} sections[] = {
#include "sim/config/config.def"
};

const char *config_section_help(const char *section)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (g_str_equal(sections[i].name, section))
            return sections[i].help;
    return NULL;
}

const ConfigKey *config_key_find(const char *name, const char *where, GError **error)
{
    const char *names[G_N_ELEMENTS(config_keys) + 1] = { NULL };
    for (uint32_t i = 0; i < config_key_count; i++) {
        if (g_str_equal(config_keys[i].name, name))
            return &config_keys[i];
        names[i] = config_keys[i].name;
    }

    /* A right key under the wrong section is nearer than any misspelling, unless several sections have it. */
    const char *dot = strrchr(name, '.'), *namesakes[G_N_ELEMENTS(names)] = { NULL };
    for (uint32_t i = 0, count = 0; i < config_key_count; i++)
        if (g_str_equal(config_keys[i].key, dot ? dot + 1 : name))
            namesakes[count++] = config_keys[i].name;
    input_set_error(error, where, "unknown key '%s'; did you mean '%s'?", name,
                    input_nearest(name, namesakes[0] ? namesakes : names));
    return NULL;
}

static bool set_uint(uint32_t *field, const ConfigKey *key, const char *value, const char *where, GError **error)
{
    uint64_t number = 0;
    if (!input_read_count(value, key->name, (uint64_t)key->min, (uint64_t)key->max, where, &number, error))
        return false;
    *field = (uint32_t)number;
    return true;
}

static bool set_real(double *field, const ConfigKey *key, const char *value, const char *where, GError **error)
{
    if (!input_parse_real(value, field))
        return input_error(error, where, "%s is '%s', which is not a number such as 12.5", key->name, value);
    if (!(*field >= key->min && *field <= key->max))
        return input_error(error, where, "%s is %s, which is out of its range, %.10g to %.10g", key->name, value,
                           key->min, key->max);
    return true;
}

static bool set_list(ConfigList *list, const ConfigKey *key, const char *value, const char *where, GError **error)
{
    g_auto(GStrv) items = input_split_list(value);
    if (!items[0] || g_strv_length(items) > CONFIG_LIST_ITEMS)
        return input_error(error, where, "%s takes 1 to %d numbers, separated by commas", key->name, CONFIG_LIST_ITEMS);
    *list = (ConfigList){ 0 };
    for (char **item = items; *item; item++)
        if (!set_uint(&list->items[list->count++], key, *item, where, error))
            return false;
    return true;
}

static bool set_text(char *field, const ConfigKey *key, const char *value, const char *where, GError **error)
{
    if (!*value || strlen(value) >= CONFIG_TEXT_BYTES || strpbrk(value, "\r\n"))
        return input_error(error, where, "%s takes a line of 1 to %d bytes", key->name, CONFIG_TEXT_BYTES - 1);
    memset(field, 0, CONFIG_TEXT_BYTES);
    /* All other text names policies, which are the same in any letter case. */
    g_autofree char *text =
        key->offset_bytes == offsetof(Config, gpu.name) ? g_strdup(value) : g_ascii_strdown(value, -1);
    g_strlcpy(field, text, CONFIG_TEXT_BYTES);
    return true;
}

bool config_key_set(Config *config, const ConfigKey *key, const char *value, const char *where, GError **error)
{
    void *field = (char *)config + key->offset_bytes;
    switch (key->kind) {
    case KEY_UINT:
        return set_uint(field, key, value, where, error);
    case KEY_REAL:
        return set_real(field, key, value, where, error);
    case KEY_LIST:
        return set_list(field, key, value, where, error);
    default:
        return set_text(field, key, value, where, error);
    }
}

char *config_format_real(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    return g_strdup(text);
}

static char *format_list(const ConfigList *list)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < list->count; i++)
        g_string_append_printf(text, "%s%u", i ? ", " : "", list->items[i]);
    return g_string_free(text, FALSE);
}

char *config_key_format(const Config *config, const ConfigKey *key)
{
    const void *field = (const char *)config + key->offset_bytes;
    switch (key->kind) {
    case KEY_UINT:
        return g_strdup_printf("%u", *(const uint32_t *)field);
    case KEY_REAL:
        return config_format_real(*(const double *)field);
    case KEY_LIST:
        return format_list(field);
    default:
        return g_strdup(field);
    }
}

char *config_format(const Config *config)
{
    GString *text = g_string_new(NULL);
    for (const ConfigKey *key = config_keys; key < config_keys + config_key_count; key++) {
        if (key == config_keys || !g_str_equal(key->section, key[-1].section))
            g_string_append_printf(text, "%s[%s]\n", text->len ? "\n" : "", key->section);
        g_autofree char *value = config_key_format(config, key);
        g_string_append_printf(text, "%s = %s\n", key->key, value);
    }
    parameters_format(config, text);
    wiring_format(config, text);
    return g_string_free(text, FALSE);
}
