/* Runs numbered items in worker processes, so that one that crashes or hangs loses none of the others.
 *
 * A worker does a run of items in order, and leaves each result as a file. When it dies or stalls, the item that it was
 * on fails, and a new worker goes on from the next. */
#ifndef SIM_HOST_BATCH_H
#define SIM_HOST_BATCH_H

#include "sim/host/json.h"

#include <stdint.h>

enum { BATCH_MAX_JOBS = 1024 };

typedef struct {
    const char *folder; /* from scratch_new() */
    uint32_t count;
    uint32_t jobs;             /* workers at a time */
    uint32_t items_per_worker; /* more than 1 where a worker is dear to start */
    uint32_t timeout_seconds;  /* for one item */

    /* In a forked process: calls batch_submit() for the items from `first` up to `end`. It may return after any one. */
    void (*work)(void *user, uint32_t first, uint32_t end);
    /* In the caller's process, once for each item. `result` is borrowed; a failure is {"error": message}. */
    void (*done)(void *user, uint32_t item, json_t *result);
    void *user;
} Batch;

/* The caller must have no other threads. It returns once every worker has ended. If the caller catches
 * interrupts, one sends SIGTERM to the workers, and the items that have left no result are not reported. */
void batch_run(const Batch *batch);

/* Takes over `result`. */
void batch_submit(const char *folder, uint32_t item, json_t *result);

#endif
