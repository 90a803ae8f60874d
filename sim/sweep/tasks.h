/* Runs points, each in a process of its own. A point leaves NAME.db in the sweep's folder if it succeeds, and then
 * NAME.json in any case: {"error": message} or {"warnings": [...]}. Each file appears whole. */
#ifndef SIM_SWEEP_TASKS_H
#define SIM_SWEEP_TASKS_H

#include "sim/host/json.h"

#include <stdint.h>

#define TASK_RESULT_SUFFIX ".json"
#define TASK_DATABASE_SUFFIX ".db"

typedef struct {
    const char *name;
    char **words; /* gpusim's arguments */
} PointTask;

typedef struct {
    const char *folder;
    const char *scratch; /* where the databases are written at first */
    const PointTask *tasks;
    uint32_t count;
    uint32_t jobs, threads, timeout_seconds;
    void (*finished)(void *user, uint32_t task); /* or NULL */
    /* Or NULL. Such a point leaves no result. Its database may not exist, and goes with the scratch folder. */
    void (*interrupted)(void *user, uint32_t task, const char *database_path);
    void *user;
} Tasks;

/* It fails only if a result cannot be written. */
bool tasks_run(const Tasks *tasks, GError **error);

/* The caller frees it. */
char *task_path(const char *folder, const char *name, const char *suffix);

#endif
