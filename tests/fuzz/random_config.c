#include "tests/fuzz/random_config.h"

#include "sim/config/policies.h"
#include "sim/config/presets.h"
#include "tests/support.h"

#include <math.h>

static uint32_t below(GRand *dice, uint32_t count)
{
    return (uint32_t)g_rand_int_range(dice, 0, (gint32)count);
}

static bool loads(Config *config)
{
    g_autofree char *text = config_format(config);
    write_text("drawn.ini", text);
    return config_load(config, "drawn.ini", NULL, NULL);
}

/* Only these keys take part in the checks of the wiring, which need a whole load. */
static bool concerns_wiring(const ConfigKey *key)
{
    return g_strv_contains((const char *[]){ "system", "nvlink", "nvswitch", NULL }, key->section);
}

/* The config stays as it is if it would not load with that value. */
static bool try_text(Config *config, const ConfigKey *key, const char *value)
{
    Config changed = *config;
    bool is_possible = config_key_set(&changed, key, value, "", NULL) &&
                       !config_find_conflict(&changed, &(ConfigConflict){ 0 }) &&
                       (!concerns_wiring(key) || loads(&changed));
    if (is_possible)
        *config = changed;
    return is_possible;
}

/* A list gets the number alone, or after a zero. */
static bool try_number(Config *config, const ConfigKey *key, double value)
{
    value = CLAMP(key->kind == KEY_REAL ? value : round(value), key->min, key->max);
    g_autofree char *number = config_format_real(value);
    g_autofree char *text = g_strconcat(key->kind == KEY_LIST && fmod(value, 2) == 1 ? "0, " : "", number, NULL);
    return try_text(config, key, text);
}

/* Of a list, the last. */
static double number_of(const Config *config, const ConfigKey *key)
{
    g_autofree char *text = config_key_format(config, key);
    return g_ascii_strtod(strchr(text, ' ') ? strrchr(text, ' ') : text, NULL);
}

/* Either end, or evenly by its logarithm. */
static double anywhere(GRand *dice, double least, double greatest)
{
    uint32_t choice = below(dice, 3);
    return choice == 0 ? least : choice == 1 ? greatest : least - 1 + pow(greatest - least + 1, g_rand_double(dice));
}

static void change_policy(GRand *dice, Config *config, Role role)
{
    g_autoptr(GPtrArray) able = g_ptr_array_new();
    for (const GSList *item = policies_known(); item; item = item->next)
        if (policy_can_play(&((const KnownPolicy *)item->data)->policy, role))
            g_ptr_array_add(able, item->data);
    if (!able->len)
        return;
    const KnownPolicy *known = able->pdata[below(dice, able->len)];
    try_text(config, config_key_find(role_info[role].key, "", NULL), known->policy.name);
    for (uint32_t i = 0; i < known->parameter_count; i++) {
        PolicyParameter parameter = known->policy.parameters[i];
        parameter.value = anywhere(dice, parameter.min, parameter.max);
        g_autofree char *name = g_strconcat(known->policy.name, ".", parameter.name, NULL);
        g_autofree char *value = parameter_format(&parameter);
        if (g_rand_boolean(dice))
            parameter_set(config, name, value, "", NULL);
    }
}

Config config_at_random(GRand *dice)
{
    enum { MOST_FAR_KEYS = 24 };
    g_autofree char *list = preset_list();
    g_auto(GStrv) presets = g_strsplit(list, ", ", -1);
    Config config;
    ck_assert(config_load(&config, presets[below(dice, g_strv_length(presets))], NULL, NULL));

    for (Role role = 0; role < ROLE_COUNT; role++)
        if (g_rand_boolean(dice))
            change_policy(dice, &config, role);
    double share = 1.2 * g_rand_double(dice);
    for (const ConfigKey *key = config_keys; key < config_keys + config_key_count; key++) {
        /* A fourfold change would always take it to an end. */
        bool is_capability = key->offset_bytes == offsetof(Config, gpu.compute_capability);
        if (key->kind != KEY_TEXT && !is_capability && g_rand_double(dice) < share)
            try_number(&config, key, number_of(&config, key) * pow(4, g_rand_double_range(dice, -1, 1)));
    }
    for (uint32_t count = below(dice, MOST_FAR_KEYS); count > 0; count--) {
        const ConfigKey *key = &config_keys[below(dice, config_key_count)];
        if (key->kind != KEY_TEXT)
            try_number(&config, key, anywhere(dice, key->min, key->max));
    }
    ck_assert(loads(&config));
    return config;
}

void config_take_extreme(Config *config, const ConfigKey *key, bool is_greatest)
{
    enum { TRIES = 12 };
    double value = is_greatest ? key->max : key->min;
    for (int i = 0; i < TRIES && key->kind != KEY_TEXT && !try_number(config, key, value); i++)
        value = is_greatest ? value / 2 : 2 * MAX(value, 1);
}
