/* What `gpusim compare` knows of one side. It is JSON, so that a baseline is a snapshot written out, and behaves just
 * as its database would. docs/ci.md describes the members.
 *
 *     {"gpusim_baseline": 1, "kernels": [{"name": ..., "config": 0, ...}], "configs": [{"gpu.sms": "80", ...}]}
 */
#ifndef SIM_COMPARE_SNAPSHOT_H
#define SIM_COMPARE_SNAPSHOT_H

#include "sim/host/json.h"

#include <stdint.h>

enum { SNAPSHOT_FORMAT = 1 };

/* From a database or a baseline, whichever the file is. Of a database it takes the last run of each kernel, or only the
 * run `run_id` if that is not 0. It has at least one kernel. */
json_t *snapshot_read(const char *path, uint64_t run_id, GError **error);

/* snapshot_database.c */
json_t *snapshot_from_database(const char *path, uint64_t run_id, GError **error);

/* Demangled, and without what nvcc derives from the source's path. The caller frees it. */
char *stable_kernel_name(const char *ptx_name, bool with_parameters);

#endif
