/* Time series, as the simulator hands them to whoever stores them. */
#ifndef SIM_STATS_SAMPLES_H
#define SIM_STATS_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SERIES_SM,        /* per SM; the columns are SmSample */
    SERIES_PARTITION, /* per memory partition; PartitionSample */
    SERIES_STALLS,    /* per SM; Stall, in warp-cycles */
    SERIES_KIND_COUNT
} SeriesKind;

#define SM_SAMPLE(id, name, help) SAMPLE_##id,
#define PARTITION_SAMPLE(id, name, help)
typedef enum {
#include "sim/stats/samples.def"
    SM_SAMPLE_COUNT
} SmSample;
#undef SM_SAMPLE
#undef PARTITION_SAMPLE

#define SM_SAMPLE(id, name, help)
#define PARTITION_SAMPLE(id, name, help) SAMPLE_##id,
typedef enum {
#include "sim/stats/samples.def"
    PARTITION_SAMPLE_COUNT
} PartitionSample;
#undef SM_SAMPLE
#undef PARTITION_SAMPLE

/* Consecutive samples of one unit. A unit's runs arrive in order. */
typedef struct {
    uint64_t launch; /* its number */
    SeriesKind kind;
    uint32_t unit;
    uint64_t first_cycle; /* from the start of the launch */
    uint32_t interval_cycles;
    uint32_t row_count, column_count;
    const uint32_t *values;  /* row after row */
    const uint32_t *repeats; /* by row: for how many intervals it holds, from 1 to SAMPLE_MAX_REPEATS */
} SampleRun;

typedef struct {
    uint32_t interval_cycles;        /* 0 logs nothing; at most SAMPLE_MAX_INTERVAL, so that a sum fits its 32 bits */
    uint32_t stall_interval_cycles;  /* of SERIES_STALLS, where a sample costs a visit to every warp */
    uint64_t first_cycle, end_cycle; /* the window; an end of 0 is the launch's */
    const uint32_t *sms;             /* the SMs to log, or NULL for all */
    uint32_t sm_count;
    void (*write)(void *user, const SampleRun *run); /* called on the thread that waits for the launch */
    void *user;
} Sampling;

enum { SAMPLE_MAX_INTERVAL = 1 << 22, SAMPLE_MAX_REPEATS = 1 << 19 };

/* No list at all chooses every SM. */
static inline bool is_chosen_sm(const uint32_t *sms, uint32_t count, uint32_t sm)
{
    bool is_chosen = !sms;
    for (uint32_t i = 0; !is_chosen && i < count; i++)
        is_chosen = sms[i] == sm;
    return is_chosen;
}

#endif
