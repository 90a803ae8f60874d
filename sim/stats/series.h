/* One unit's time series while a launch runs. Counts may be added in any order, for any cycle not yet flushed. */
#ifndef SIM_STATS_SERIES_H
#define SIM_STATS_SERIES_H

#include "sim/stats/counters.h"
#include "sim/stats/samples.h"

#include <glib.h>
#include <stdbool.h>

/* The launch that a series is of. */
typedef struct {
    const Sampling *sampling;
    uint64_t number, start_cycle;
} SeriesSource;

/* Rows to which nothing more will be added, as in a SampleRun, until there are enough to write. */
typedef struct {
    uint64_t first_cycle;
    uint32_t count, capacity;
    uint32_t *values, *repeats;
} ClosedRows;

typedef struct {
    /* The row that was used last, and the cycles that it covers. Cycles that are not logged share `discarded`. */
    uint32_t *row;
    uint64_t row_start, row_cycles;

    SeriesSource source;
    SeriesKind kind;
    uint32_t unit, columns, interval_cycles;
    uint64_t start, end; /* of what is logged and still open */

    /* A row for each interval from `start`. After its columns it has the change of `level`, which is added to this row
     * and to every later one. */
    uint32_t *rows;
    uint64_t *is_touched; /* a bit for each; the others are all zero */
    size_t row_capacity;
    uint32_t level, level_column;

    ClosedRows closed;
    uint32_t discarded[STALL_COUNT + 1];
} Series;

/* A series that is all zero logs nothing. */
void series_init(Series *series, SeriesSource source, SeriesKind kind, uint32_t unit);
void series_destroy(Series *series);
void series_seek(Series *series, uint64_t cycle);

static inline void series_add(Series *series, uint32_t column, uint64_t cycle, uint32_t amount)
{
    if (G_UNLIKELY(cycle - series->row_start >= series->row_cycles))
        series_seek(series, cycle);
    series->row[column] += amount;
}

/* `amount` for each cycle from `start` up to `end`. Only one column of a series can take spans. */
void series_add_span(Series *series, uint32_t column, uint64_t start, uint64_t end, uint32_t amount);

/* The first cycle after this one at which a row ends; UINT64_MAX if there is none. */
uint64_t series_next_boundary(Series *series, uint64_t cycle);

/* Nothing more will be added before `cycle`. Writes rows once there are enough; with `last`, all of them. */
void series_flush(Series *series, uint64_t cycle, bool last);

#endif
