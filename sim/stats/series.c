/* A series costs in proportion to what is added to it, and not to its length: an idle stretch is never visited. */
#include "sim/stats/series.h"

#include <string.h>

enum {
    LEAST_CLOSED_AT_ONCE = 256, /* intervals */
    RUN_ROWS = 1024,
    WORD_BITS = 64,
};

void series_init(Series *series, SeriesSource source, SeriesKind kind, uint32_t unit)
{
    static const uint32_t columns[SERIES_KIND_COUNT] = {
        [SERIES_SM] = SM_SAMPLE_COUNT, [SERIES_PARTITION] = PARTITION_SAMPLE_COUNT, [SERIES_STALLS] = STALL_COUNT
    };
    const Sampling *sampling = source.sampling;
    uint64_t origin = source.start_cycle;
    *series = (Series){ .source = source, .kind = kind, .unit = unit, .columns = columns[kind] };
    series->interval_cycles = kind == SERIES_STALLS ? sampling->stall_interval_cycles : sampling->interval_cycles;
    if (!series->interval_cycles || !sampling->interval_cycles || !sampling->write ||
        (kind != SERIES_PARTITION && !is_chosen_sm(sampling->sms, sampling->sm_count, unit)))
        return;
    series->closed.first_cycle = sampling->first_cycle;
    series->start = origin + MIN(sampling->first_cycle, UINT64_MAX - origin);
    series->end = sampling->end_cycle ? origin + MIN(sampling->end_cycle, UINT64_MAX - origin) : UINT64_MAX;
}

void series_destroy(Series *series)
{
    g_free(series->rows);
    g_free(series->is_touched);
    g_free(series->closed.values);
    g_free(series->closed.repeats);
}

static uint32_t *open_row(const Series *series, size_t index)
{
    return series->rows + index * (series->columns + 1);
}

static size_t touched_words(size_t rows)
{
    return (rows + WORD_BITS - 1) / WORD_BITS;
}

static void *grow_with_zeros(void *memory, size_t bytes, size_t new_bytes)
{
    char *grown = g_realloc(memory, new_bytes);
    memset(grown + bytes, 0, new_bytes - bytes);
    return grown;
}

G_GNUC_NO_INLINE static void grow_open_rows(Series *series, size_t rows)
{
    size_t old = series->row_capacity, row_bytes = (series->columns + 1) * sizeof(uint32_t);
    series->row_capacity = MAX(rows, MAX(16, old * 3 / 2));
    series->rows = grow_with_zeros(series->rows, old * row_bytes, series->row_capacity * row_bytes);
    series->is_touched = grow_with_zeros(series->is_touched, touched_words(old) * sizeof(uint64_t),
                                         touched_words(series->row_capacity) * sizeof(uint64_t));
}

static inline uint32_t *touch_row(Series *series, size_t index)
{
    if (G_UNLIKELY(index >= series->row_capacity))
        grow_open_rows(series, index + 1);
    series->is_touched[index / WORD_BITS] |= UINT64_C(1) << index % WORD_BITS;
    return open_row(series, index);
}

void series_seek(Series *series, uint64_t cycle)
{
    if (cycle < series->start || cycle >= series->end) {
        series->row = series->discarded;
        series->row_start = cycle < series->start ? 0 : series->end;
        series->row_cycles = cycle < series->start ? series->start : UINT64_MAX - series->end;
        return;
    }
    size_t index = cycle - series->start;
    if (series->interval_cycles > 1)
        index /= series->interval_cycles;
    series->row_start = series->start + index * series->interval_cycles;
    series->row_cycles = MIN(series->interval_cycles, series->end - series->row_start);
    series->row = touch_row(series, index);
}

uint64_t series_next_boundary(Series *series, uint64_t cycle)
{
    if (cycle - series->row_start >= series->row_cycles)
        series_seek(series, cycle);
    return series->row_start + series->row_cycles;
}

/* The rows between the first and the last get theirs from the level. */
void series_add_span(Series *series, uint32_t column, uint64_t start, uint64_t end, uint32_t amount)
{
    start = MAX(start, series->start);
    end = MIN(end, series->end);
    if (start >= end)
        return;
    uint64_t second_start = MIN(series_next_boundary(series, start), end);
    series->row[column] += (uint32_t)(second_start - start) * amount;
    if (second_start == end)
        return;
    series_seek(series, end - 1);
    series->row[column] += (uint32_t)(end - series->row_start) * amount;
    series->level_column = column;
    series->row[series->columns] -= series->interval_cycles * amount;
    series_add(series, series->columns, second_start, series->interval_cycles * amount);
}

static void write_closed_rows(Series *series)
{
    ClosedRows *closed = &series->closed;
    const SeriesSource *source = &series->source;
    SampleRun run = { .launch = source->number,
                      .kind = series->kind,
                      .unit = series->unit,
                      .first_cycle = closed->first_cycle,
                      .interval_cycles = series->interval_cycles,
                      .row_count = closed->count,
                      .column_count = series->columns,
                      .values = closed->values,
                      .repeats = closed->repeats };
    source->sampling->write(source->sampling->user, &run);
    for (uint32_t i = 0; i < closed->count; i++)
        closed->first_cycle += (uint64_t)closed->repeats[i] * series->interval_cycles;
    closed->count = 0;
}

G_GNUC_NO_INLINE static void make_room_to_close(Series *series)
{
    ClosedRows *closed = &series->closed;
    if (closed->count == RUN_ROWS) {
        write_closed_rows(series);
        return;
    }
    closed->capacity = MAX(16, 4 * closed->capacity);
    closed->values = g_renew(uint32_t, closed->values, (size_t)closed->capacity * series->columns);
    closed->repeats = g_renew(uint32_t, closed->repeats, closed->capacity);
}

/* Leaves the row all zero. */
static inline void close_row(Series *series, uint32_t *row, uint32_t repeats)
{
    ClosedRows *closed = &series->closed;
    if (G_UNLIKELY(closed->count == closed->capacity))
        make_room_to_close(series);
    uint32_t columns = series->columns, count = closed->count, differences = !count;
    uint32_t *next = closed->values + (size_t)count * columns;
    const uint32_t *last = count ? next - columns : row;
    series->level += row[columns];
    row[series->level_column] += series->level;
    row[columns] = 0;
    for (uint32_t column = 0; column < columns; column++) {
        differences |= last[column] ^ row[column];
        next[column] = row[column];
        row[column] = 0;
    }
    if (!differences && closed->repeats[count - 1] + repeats <= SAMPLE_MAX_REPEATS)
        closed->repeats[count - 1] += repeats;
    else
        closed->repeats[closed->count++] = repeats;
}

static inline void close_untouched_rows(Series *series, uint32_t *zeros, uint64_t count)
{
    for (uint32_t repeats; count; count -= repeats)
        close_row(series, zeros, repeats = (uint32_t)MIN(count, SAMPLE_MAX_REPEATS));
}

static void move_row(Series *series, size_t from, size_t to)
{
    size_t row_bytes = (series->columns + 1) * sizeof(uint32_t);
    memcpy(touch_row(series, to), open_row(series, from), row_bytes);
    memset(open_row(series, from), 0, row_bytes);
}

static void close_rows(Series *series, uint64_t count)
{
    uint32_t zeros[G_N_ELEMENTS(series->discarded)] = { 0 };
    uint64_t done = 0;
    for (size_t word = 0; word < touched_words(series->row_capacity); word++) {
        uint64_t bits = series->is_touched[word];
        for (series->is_touched[word] = 0; bits; bits &= bits - 1) {
            size_t index = word * WORD_BITS + (size_t)__builtin_ctzll(bits);
            if (index >= count) {
                move_row(series, index, index - count);
                continue;
            }
            close_untouched_rows(series, zeros, index - done);
            close_row(series, open_row(series, index), 1);
            done = index + 1;
        }
    }
    close_untouched_rows(series, zeros, count - done);
    series->start += count * series->interval_cycles;
    series->row_cycles = 0;
}

/* DRAM goes on with write-backs after the launch has ended. What it has been counted for belongs to the last row, which
 * is the first that is open. */
static void close_last_row(Series *series)
{
    uint32_t *last_row = touch_row(series, 0);
    for (size_t index = 1; index < series->row_capacity; index++) {
        if (!(series->is_touched[index / WORD_BITS] >> index % WORD_BITS & 1))
            continue;
        for (uint32_t column = 0; column < series->columns; column++)
            last_row[column] += open_row(series, index)[column];
    }
    close_rows(series, 1);
}

void series_flush(Series *series, uint64_t cycle, bool last)
{
    cycle = MIN(cycle, series->end);
    uint64_t open_cycles = cycle > series->start ? cycle - series->start : 0;
    if (open_cycles > (uint64_t)(last ? 1 : LEAST_CLOSED_AT_ONCE) * series->interval_cycles)
        close_rows(series, (open_cycles - 1) / series->interval_cycles);
    if (last && open_cycles)
        close_last_row(series);
    if (last && series->closed.count)
        write_closed_rows(series);
}
