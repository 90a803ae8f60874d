/* The description of a GPU, or of a system of them: config.def as a struct, and its INI form. */
#ifndef SIM_CONFIG_CONFIG_H
#define SIM_CONFIG_CONFIG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { CONFIG_TEXT_BYTES = 64, CONFIG_LIST_ITEMS = 32 };

typedef struct {
    uint32_t count, items[CONFIG_LIST_ITEMS];
} ConfigList;

/* A policy's parameter that the config sets; see policies.h. */
enum { CONFIG_PARAMETERS = 32 };
typedef struct {
    char name[CONFIG_TEXT_BYTES], value[CONFIG_TEXT_BYTES];
} ConfigParameter;

/* GPUs are numbered from 0, and switches from FIRST_SWITCH. */
enum { FIRST_SWITCH = 64, WIRED_NODES = 2 * FIRST_SWITCH };

typedef struct {
#define CONFIG_SECTION(section, help) struct {
#define CONFIG_UINT(section, key, min, max, ...) uint32_t key;
#define CONFIG_REAL(section, key, min, max, ...) double key;
#define CONFIG_LIST(section, key, min, max, ...) ConfigList key;
#define CONFIG_TEXT(section, key, ...) char key[CONFIG_TEXT_BYTES];
#define CONFIG_END(section)                                                                                            \
    }                                                                                                                  \
    section;
#include "sim/config/config.def"
#undef CONFIG_SECTION
#undef CONFIG_UINT
#undef CONFIG_REAL
#undef CONFIG_LIST
#undef CONFIG_TEXT
#undef CONFIG_END
    uint8_t links[WIRED_NODES][WIRED_NODES]; /* the NVLinks between any two; see wiring.h */
    ConfigParameter parameters[CONFIG_PARAMETERS];
} Config;

#pragma GCC visibility push(default)
/* Reads a file if it exists, else a shipped preset, and applies `overrides`: "SECTION.KEY=VALUE" strings that end with
 * NULL, or NULL for none. */
bool config_load(Config *config, const char *file_or_preset, const char *const *overrides, GError **error);

/* As an INI file that config_load() reads back. The caller frees it. */
char *config_format(const Config *config);
#pragma GCC visibility pop

/* An impossible combination: the keys that take part, as "section.key", and what is wrong with them. */
typedef struct {
    const char *keys[4];
    char message[512];
} ConfigConflict;

bool config_find_conflict(const Config *config, ConfigConflict *conflict);

#endif
