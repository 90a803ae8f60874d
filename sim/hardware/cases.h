/* A case: NAME.launch, NAME.ptx and the record NAME.hw.json. NAME.VARIANT.launch may share NAME.ptx. */
#ifndef SIM_HARDWARE_CASES_H
#define SIM_HARDWARE_CASES_H

#include "sim/workload/workload.h"

#define LAUNCH_SUFFIX ".launch"
#define RECORD_SUFFIX ".hw.json"

typedef struct {
    char *stem;    /* its path without a suffix */
    char *name;    /* the stem, as seen from the folder in which it was found */
    bool is_named; /* on the command line, and not just found in a folder */
} Case;

/* A path is any file of a case, or a folder in and under which each launch file or record is a case. The result holds
 * Case *, and is never empty. `distinct_names` refuses two cases of one name, for callers that name files by it. */
GPtrArray *cases_find(const char *const *paths, bool distinct_names, GError **error);

/* The case's file with this suffix: under `folder` if that is not NULL. The caller frees it. */
char *case_path(const Case *item, const char *folder, const char *suffix);
/* FOLDER/NAME.BUFFER.bin */
char *case_dump_path(const Case *item, const char *folder, const char *buffer);

typedef struct {
    PtxModule *module;
    Workload *workload;
} LoadedCase;

bool case_load(const Case *item, LoadedCase *loaded, GError **error);
void loaded_case_clear(LoadedCase *loaded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadedCase, loaded_case_clear)

#endif
