/* A launch's counters, and what follows from them, under Nsight Compute's names. */
#ifndef SIM_STATS_METRICS_H
#define SIM_STATS_METRICS_H

#include "sim/config/config.h"
#include "sim/stats/report.h"

#define UNIT_METRIC_SUFFIX ".pct_of_peak_sustained_elapsed"

typedef struct {
    const char *name, *help;
    double value;
} Metric;

#pragma GCC visibility push(default)

/* An array of Metric. It leaves out a ratio of nothing, and what a functional run does not count. */
GArray *metrics_collect(const Config *config, const LaunchReport *launch);

/* Every metric there is, with no value. */
GArray *metrics_describe(void);

/* NAN if it is left out. */
double metrics_value(const GArray *metrics, const char *name);

#pragma GCC visibility pop

#endif
