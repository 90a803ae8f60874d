/* NAME.hw.json: what a real GPU did with a case. docs/validation.md describes the format. */
#ifndef SIM_HARDWARE_RECORD_FILE_H
#define SIM_HARDWARE_RECORD_FILE_H

#include "sim/host/json.h"

/* A record that states no format has format 1: one launch, and no lists of unchanged and unstable buffers. */
enum { RECORD_FORMAT = 2 };

/* In memory, a record always has the list "launches" if it has any timing. The file has a single launch's figures at
 * the top instead, and otherwise the totals of cycles and times. What is read has been checked for its types. */
json_t *record_file_read(const char *path, GError **error);
json_t *record_parse(const char *path, GBytes *bytes, GError **error);
bool record_file_write(const char *path, json_t *record, GError **error);

/* One metric of a list of launches: the total of a count or a duration, and otherwise the mean. NaN if any lacks it. */
double launches_metric(const json_t *launches, const char *name);
/* The total of a key such as "cycles". */
double launches_total(const json_t *launches, const char *key);

#endif
