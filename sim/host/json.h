/* Conveniences over Jansson. Records, and all that passes between processes, are JSON. */
#ifndef SIM_HOST_JSON_H
#define SIM_HOST_JSON_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* NULL or 0 if the key is absent or of another type, or `object` is NULL. */
const char *json_text_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);

/* Any bytes: what is not UTF-8 is replaced. */
json_t *json_from_text(const char *text);
/* An integer if it is whole. JSON has no other way to write a NaN or an infinity than as "nan", "inf" and "-inf". */
json_t *json_from_number(double value);
double json_to_number(const json_t *value);

/* A path need not be UTF-8 and must come back as it was, so it is kept in C's escapes. NULL gives NULL. */
json_t *json_from_path(const char *path);
char *json_to_path(const json_t *value); /* the caller frees it */

/* {"error": message} */
json_t *json_from_error(const char *message);

/* Indented, with each list of plain values on one line, and numbers in the fewest digits. The caller frees it. */
char *json_format(json_t *value);

#endif
