/* Plug-ins and shipped policies, as the command offers them. */
#ifndef SIM_CLI_PLUGIN_H
#define SIM_CLI_PLUGIN_H

#include "sim/config/config.h"

#include <glib.h>
#include <stdbool.h>

#define OPTION_PLUGINS(paths) OPTION_TEXTS("plugin", paths, "FILE.c|FILE.so", "use a policy of your own")

/* Loads each .so, or .c after compiling it, before any config is. `paths` may be NULL. */
bool plugins_load(char **paths, GError **error);

/* Loads one, and returns the absolute path of its library, for another process. The caller frees it. */
char *plugin_load(const char *path, GError **error);

/* plugin_texts.c. Describes every policy, on standard output. */
void policies_print(void);

/* A message for each of these --set that is for a policy which the config does not use. `overrides` may be NULL. The
 * second prints them, and adds them to `warnings`. */
GStrv describe_unused_parameters(char **overrides, const Config *config);
void warn_of_unused_parameters(char **overrides, const Config *config, GPtrArray *warnings);

/* The source of a plug-in to start from. The caller frees it. */
char *plugin_skeleton(const char *name);

#endif
