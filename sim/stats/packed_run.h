/* Consecutive samples of one unit, packed so that plain SQL can unpack them.
 *
 * Cycle by cycle, a unit's samples take few distinct values. So a run keeps each distinct sample once, and a byte for
 * each interval that picks one of them; the last pick holds for all the intervals that are left. The distinct samples
 * are stored column by column, in decimal digits of a fixed width: SQLite can cut those out of a blob and cast them,
 * but has no function that reads a binary number. */
#ifndef SIM_STATS_PACKED_RUN_H
#define SIM_STATS_PACKED_RUN_H

#include "sim/stats/counters.h"
#include "sim/stats/samples.h"

#include <glib.h>

enum {
    PACKED_STEPS = 1024,       /* the most picks, and the most units; its square bounds the samples */
    PACKED_MAX_DISTINCT = 127, /* a pick is from 1 to this, so that it is a whole UTF-8 character */
    PACKED_MAX_COLUMNS = MAX((int)STALL_COUNT, MAX((int)SM_SAMPLE_COUNT, (int)PARTITION_SAMPLE_COUNT)),
};

typedef struct {
    SeriesKind kind;
    uint32_t unit, unit_count; /* consecutive units that have the same samples */
    uint64_t first_cycle;
    uint32_t interval_cycles;
    uint32_t sample_count, pick_count, distinct_count, column_count;
    uint8_t digits[PACKED_MAX_COLUMNS]; /* each column's width; 0 if it is all zero */
    uint32_t data_bytes;
    char data[]; /* the picks, and then each column's distinct_count numbers */
} PackedRun;

/* Packs as many of the run's rows as fit, and takes them off its front. The caller frees the result. */
PackedRun *packed_run_take(SampleRun *run);

/* Makes a run stand for the next unit too, if that one's is the same. */
bool packed_run_absorb(PackedRun *run, const PackedRun *next);

/* One of a column's numbers, each of which has that many digits. */
static inline uint32_t packed_run_number(const char *column, size_t digits, uint32_t index)
{
    uint32_t value = 0;
    for (size_t i = 0; i < digits; i++)
        value = value * 10 + (uint32_t)(column[index * digits + i] - '0');
    return value;
}

#endif
