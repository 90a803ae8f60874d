/* Host threads that do one job at a time together. A job comes in shares. Each thread starts on its own, which are
 * likely still in its cache, and then takes those that others have not begun. So a thread that is slow, or that the
 * host has put aside, holds up no more than one share. A job may take microseconds, so they spin before they sleep. */
#ifndef SIM_DEVICE_WORKERS_H
#define SIM_DEVICE_WORKERS_H

#include <stdint.h>

typedef struct Workers Workers;
typedef void WorkerJob(void *data, uint32_t share, uint32_t thread);

/* The caller is thread 0. Every job has `threads` times `shares_each` shares. */
Workers *workers_new(uint32_t threads, uint32_t shares_each);
void workers_free(Workers *workers);

/* Returns when each share has been done once. */
void workers_run(Workers *workers, WorkerJob *job, void *data);

#endif
