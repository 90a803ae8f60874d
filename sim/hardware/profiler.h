/* Nsight Compute's command line, and its report. */
#ifndef SIM_HARDWARE_PROFILER_H
#define SIM_HARDWARE_PROFILER_H

#include "sim/host/json.h"

/* Adds the profiler and its options; the program to profile goes after them. It collects the metrics that go with the
 * cycles, or else all the others and `extra_metrics`, which may be NULL. */
void profiler_add_command(GStrvBuilder *command, const char *program, const char *report_path, bool with_cycles,
                          const char *const *extra_metrics);

/* {"launches": [{"kernel": name, "metrics": {name: value}}, ...]} in the order of launch, and under "error" the
 * profiler's first complaint, if it made any. A metric that the GPU lacks is left out. */
json_t *profiler_read_report(const char *path);

#endif
