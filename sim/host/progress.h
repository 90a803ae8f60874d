/* The line that shows how far a run has come. It appears only on a terminal, and only once a run has taken a while. */
#ifndef SIM_HOST_PROGRESS_H
#define SIM_HOST_PROGRESS_H

#include "sim/device/gpusim.h"

typedef struct {
    bool is_wanted, is_shown;
    int64_t start_microseconds, next_microseconds;
    uint64_t launches_done, launches;
} Progress;

Progress progress_start(uint64_t launches);
void progress_update(Progress *progress, const LaunchProgress *launch);

/* For work of which each of the `launches` is a whole item. In a log, it prints a line every half minute. */
void progress_count(Progress *progress, uint64_t done, const char *items);

/* Call it before anything else is printed. */
void progress_erase(Progress *progress);

#endif
