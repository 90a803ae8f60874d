/* config.def as an array, for the code that reads, prints or documents any key. */
#ifndef SIM_CONFIG_KEYS_H
#define SIM_CONFIG_KEYS_H

#include "sim/config/config.h"

typedef enum { KEY_UINT, KEY_REAL, KEY_LIST, KEY_TEXT } ConfigKeyKind;

typedef struct {
    const char *name; /* "section.key" */
    const char *section, *key;
    ConfigKeyKind kind;
    size_t offset_bytes; /* in Config */
    double min, max;
    const char *help;
    const char *fallback; /* its value in a config that does not give it, or NULL if every config must */
} ConfigKey;

/* In the table's order, so a section's keys are together. */
extern const ConfigKey config_keys[];
extern const uint32_t config_key_count;

const char *config_section_help(const char *section);

/* Finds "section.key", or fails with "WHERE: unknown key ...", naming the nearest. */
const ConfigKey *config_key_find(const char *name, const char *where, GError **error);

bool config_key_set(Config *config, const ConfigKey *key, const char *value, const char *where, GError **error);

/* As config_key_set() reads it. The caller frees it. */
char *config_format_real(double value);
char *config_key_format(const Config *config, const ConfigKey *key);

#endif
