/* The side of recording that touches the GPU. It runs in a process of its own, because a fault leaves the driver
 * unusable, and nothing but the end of the process stops a kernel that hangs. */
#ifndef SIM_HARDWARE_WORKER_H
#define SIM_HARDWARE_WORKER_H

#include "sim/host/json.h"

#include <stdint.h>

/* What a worker submits for each case. */
typedef enum {
    TASK_OUTPUTS, /* a record without timing. Its "launches" name the kernels, unless there are too many to time */
    TASK_EVENTS,  /* {"times_ns": [...]}: every launch of every run */
    TASK_PROFILE, /* no times: it only runs the launches, for a profiler to watch */
} Task;

enum { MAX_TIMED_LAUNCHES = 1000 };

/* A job is JSON, so that it can pass through the profiler: "task", "runs", "driver", "dumps" if any, the batch's
 * "folder", the number of the "first" item, and "cases" as [stem, name]. Without a GPU, each result is
 * {"no_gpu": why}. */
void worker_run(const json_t *job);

#endif
