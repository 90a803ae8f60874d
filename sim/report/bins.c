/* This reads the packed rows, since the views would take a minute over a launch that was logged cycle by cycle. */
#include "sim/report/bins.h"

#include "isa/round.h"
#include "sim/stats/packed_run.h"
#include "sim/stats/schema.h"

#include <math.h>
#include <sqlite3.h>

enum { MAX_BINS = 2048, MAX_HEAT_BINS = 512, MAX_HEAT_CELLS = 1 << 16, MAX_UNITS = 1024, MAX_HEAT_MAPS = 2 };

/* The columns that are also kept unit by unit. */
static const struct {
    uint32_t count, columns[MAX_HEAT_MAPS];
} heat_maps[SERIES_KIND_COUNT] = {
    [SERIES_SM] = { 2, { SAMPLE_ISSUED, SAMPLE_WARP_CYCLES } },
    [SERIES_PARTITION] = { 1, { SAMPLE_L2_SECTORS } },
};

typedef struct {
    SeriesKind kind;
    uint32_t columns, units;
    Window window;
    uint64_t interval_cycles, bin_cycles;
    uint32_t count, bins_per_cell, cell_count;
    uint64_t *sums;  /* [bin][column] */
    uint64_t *cells; /* [unit][map][cell] */
    bool is_logged[MAX_UNITS];
} Bins;

/* False if there is nothing in the window. */
static bool lay_out(Bins *bins, Sql *sql, int64_t launch_id, Window wanted)
{
    g_autofree char *query =
        g_strdup_printf("SELECT min(first_cycle) AS first, max(first_cycle + interval_cycles * intervals) AS \"end\","
                        " max(interval_cycles) AS interval, max(unit + units) AS units FROM %s WHERE launch_id = ?",
                        schema_series[bins->kind].table);
    rows_start(sql, query, launch_id);
    g_autoptr(json_t) extent = rows_first(sql);
    int64_t first = json_integer_value(json_object_get(extent, "first"));
    int64_t end = json_integer_value(json_object_get(extent, "end"));
    int64_t interval = json_integer_value(json_object_get(extent, "interval"));
    uint64_t from = MAX((uint64_t)first, wanted.first_cycle), to = MIN((uint64_t)end, wanted.end_cycle);
    if (first < 0 || interval <= 0 || from >= to)
        return false;

    bins->interval_cycles = (uint64_t)interval;
    from -= (from - (uint64_t)first) % bins->interval_cycles;
    uint64_t intervals = divide_up(to - from, bins->interval_cycles);
    bins->window = (Window){ from, from + intervals * bins->interval_cycles };
    bins->bin_cycles = divide_up(intervals, MAX_BINS) * bins->interval_cycles;
    bins->count = (uint32_t)divide_up(bins->window.end_cycle - from, bins->bin_cycles);
    bins->units = (uint32_t)CLAMP(json_number_at(extent, "units"), 1, MAX_UNITS);
    bins->bins_per_cell = (uint32_t)divide_up(bins->count, MIN(MAX_HEAT_BINS, MAX_HEAT_CELLS / bins->units));
    bins->cell_count = (uint32_t)divide_up(bins->count, bins->bins_per_cell);
    return true;
}

/* A packed row's distinct samples, by pick. A pick that it lacks stands for zeros. */
typedef struct {
    uint32_t values[UINT8_MAX + 1][PACKED_MAX_COLUMNS];
    uint64_t times[UINT8_MAX + 1]; /* all zero between uses */
    const uint8_t *picks;
    uint64_t last_pick; /* its index; it holds for the later intervals too */
} Distinct;

/* Counting the picks first makes a sample cost one addition, and not one for each column. */
static void add_picks(Bins *bins, uint32_t unit, uint64_t bin, Distinct *distinct, uint64_t first, uint64_t end)
{
    uint8_t seen[UINT8_MAX + 1];
    uint32_t seen_count = 0;
    for (uint64_t i = first, times; i < end; i += times) {
        uint8_t pick = distinct->picks[MIN(i, distinct->last_pick)];
        times = i < distinct->last_pick ? 1 : end - i;
        if (!distinct->times[pick])
            seen[seen_count++] = pick;
        distinct->times[pick] += times;
    }
    uint64_t *sums = &bins->sums[bin * bins->columns];
    uint64_t *cells = &bins->cells[(size_t)unit * MAX_HEAT_MAPS * bins->cell_count + bin / bins->bins_per_cell];
    for (uint32_t i = 0; i < seen_count; i++) {
        const uint32_t *values = distinct->values[seen[i]];
        uint64_t times = distinct->times[seen[i]];
        distinct->times[seen[i]] = 0;
        for (uint32_t column = 0; column < bins->columns; column++)
            sums[column] += times * values[column];
        for (size_t map = 0; map < heat_maps[bins->kind].count; map++)
            cells[map * bins->cell_count] += times * values[heat_maps[bins->kind].columns[map]];
    }
}

static void add_samples(Bins *bins, uint32_t unit, Distinct *distinct, uint64_t first, uint64_t count)
{
    bins->is_logged[unit] = true;
    uint64_t origin = bins->window.first_cycle, interval = bins->interval_cycles;
    for (uint64_t i = first < origin ? divide_up(origin - first, interval) : 0; i < count;) {
        uint64_t cycle = first + i * interval, bin = (cycle - origin) / bins->bin_cycles;
        if (cycle >= bins->window.end_cycle)
            return;
        uint64_t bin_end = MIN(origin + (bin + 1) * bins->bin_cycles, bins->window.end_cycle);
        uint64_t taken = MIN(divide_up(bin_end - cycle, interval), count - i);
        add_picks(bins, unit, bin, distinct, i, i + taken);
        i += taken;
    }
}

static void add_row(Bins *bins, Sql *sql, Distinct *distinct)
{
    enum { UNIT = 1, UNITS, FIRST_CYCLE, INTERVAL_CYCLES, INTERVALS, KINDS, PICKS, FIRST_VALUES };
    sqlite3_stmt *row = sql_statement(sql);
    uint64_t kinds = (uint64_t)sql_column_integer(sql, KINDS);
    distinct->picks = sqlite3_column_blob(row, PICKS);
    distinct->last_pick = (uint64_t)sqlite3_column_bytes(row, PICKS) - 1;
    if (!distinct->picks || distinct->last_pick >= PACKED_STEPS || kinds < 1 || kinds > PACKED_MAX_DISTINCT)
        return;
    for (uint32_t column = 0; column < bins->columns; column++) {
        const char *digits = sqlite3_column_blob(row, FIRST_VALUES + (int)column);
        size_t width = (size_t)sqlite3_column_bytes(row, FIRST_VALUES + (int)column) / kinds;
        for (uint32_t kind = 0; kind < kinds; kind++)
            distinct->values[kind + 1][column] = packed_run_number(digits, width, kind);
    }
    uint64_t unit = (uint64_t)sql_column_integer(sql, UNIT), end = unit + (uint64_t)sql_column_integer(sql, UNITS);
    for (; unit < MIN(end, bins->units); unit++)
        add_samples(bins, (uint32_t)unit, distinct, (uint64_t)sql_column_integer(sql, FIRST_CYCLE),
                    (uint64_t)sql_column_integer(sql, INTERVALS));
}

static json_t *describe_sums(const Bins *bins)
{
    json_t *columns = json_object();
    for (uint32_t column = 0; column < bins->columns; column++) {
        g_autoptr(json_t) sums = json_array();
        uint64_t any = 0;
        for (size_t bin = 0; bin < bins->count; bin++) {
            any |= bins->sums[bin * bins->columns + column];
            json_array_append_new(sums, json_integer((json_int_t)bins->sums[bin * bins->columns + column]));
        }
        if (any)
            json_object_set(columns, schema_series[bins->kind].columns[column].name, sums);
    }
    return columns;
}

static double cell_rate(const Bins *bins, uint32_t unit, uint32_t map, uint32_t cell)
{
    uint64_t cell_cycles = bins->bin_cycles * bins->bins_per_cell;
    uint64_t cycles = MIN(cell_cycles, bins->window.end_cycle - bins->window.first_cycle - cell * cell_cycles);
    return (double)bins->cells[((size_t)unit * MAX_HEAT_MAPS + map) * bins->cell_count + cell] / (double)cycles;
}

/* A byte for each cell of each logged unit, in 255ths of the highest rate. */
static json_t *describe_heat(const Bins *bins, uint32_t map)
{
    double highest = 0;
    for (uint32_t i = 0; i < bins->units * bins->cell_count; i++)
        highest = fmax(highest, cell_rate(bins, i / bins->cell_count, map, i % bins->cell_count));
    g_autoptr(GByteArray) levels = g_byte_array_new();
    for (uint32_t unit = 0; unit < bins->units; unit++) {
        for (uint32_t cell = 0; bins->is_logged[unit] && cell < bins->cell_count; cell++) {
            uint8_t level = highest > 0 ? (uint8_t)lround(UINT8_MAX * cell_rate(bins, unit, map, cell) / highest) : 0;
            g_byte_array_append(levels, &level, 1);
        }
    }
    g_autofree char *text = g_base64_encode(levels->data, levels->len);
    return json_pack("{s:f, s:s}", "highest", highest, "levels", text);
}

static json_t *describe(const Bins *bins)
{
    json_t *units = json_array(), *heat = json_object();
    for (uint32_t unit = 0; unit < bins->units; unit++)
        if (bins->is_logged[unit])
            json_array_append_new(units, json_integer(unit));
    for (uint32_t map = 0; map < heat_maps[bins->kind].count; map++)
        json_object_set_new(heat, schema_series[bins->kind].columns[heat_maps[bins->kind].columns[map]].name,
                            describe_heat(bins, map));
    return json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o}", "start", (json_int_t)bins->window.first_cycle, "end",
                     (json_int_t)bins->window.end_cycle, "step", (json_int_t)bins->bin_cycles, "heat_step",
                     (json_int_t)bins->bin_cycles * bins->bins_per_cell, "units", units, "sums", describe_sums(bins),
                     "heat", heat);
}

json_t *bins_read(Sql *sql, int64_t launch_id, SeriesKind kind, Window window)
{
    Bins bins = { .kind = kind, .columns = schema_series[kind].column_count };
    if (!lay_out(&bins, sql, launch_id, window))
        return json_null();
    bins.sums = g_new0(uint64_t, (size_t)bins.count * bins.columns);
    bins.cells = g_new0(uint64_t, (size_t)bins.units * MAX_HEAT_MAPS * bins.cell_count);
    g_autofree Distinct *distinct = g_new0(Distinct, 1);

    g_autofree char *query = g_strdup_printf("SELECT * FROM %s WHERE launch_id = ? AND first_cycle < ? AND "
                                             "first_cycle + interval_cycles * intervals > ?",
                                             schema_series[kind].table);
    rows_start(sql, query, launch_id);
    sql_integer(sql, bins.window.end_cycle);
    sql_integer(sql, bins.window.first_cycle);
    while (sql_next_row(sql))
        add_row(&bins, sql, distinct);
    json_t *series = describe(&bins);
    g_free(bins.sums);
    g_free(bins.cells);
    return series;
}
