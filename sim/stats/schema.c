#include "sim/stats/schema.h"

#include "sim/stats/link_tables.h"
#include "sim/stats/packed_run.h"
#include "sim/stats/trace_table.h"

/* SQLite keeps these comments, and its shell shows them in .schema. */
static const char run_tables[] =
    "CREATE TABLE runs (             -- one for each command\n"
    "    run_id INTEGER PRIMARY KEY,\n"
    "    started TEXT NOT NULL,      -- in UTC\n"
    "    version TEXT NOT NULL,      -- of gpusim\n"
    "    command TEXT NOT NULL,\n"
    "    gpu TEXT NOT NULL,          -- the config's gpu.name\n"
    "    config TEXT NOT NULL,       -- every key, as a file that --config reads\n"
    "    status TEXT NOT NULL,       -- as in --json; 'running' until the end, and for good if it was killed\n"
    "    error TEXT,\n"
    "    host_seconds REAL\n"
    ");\n"
    "CREATE TABLE texts (            -- each distinct text once\n"
    "    sha256 TEXT PRIMARY KEY,\n"
    "    text TEXT NOT NULL\n"
    ");\n"
    "CREATE TABLE run_files (\n"
    "    run_id INTEGER NOT NULL REFERENCES runs,\n"
    "    role TEXT NOT NULL,         -- 'ptx', 'source' or 'launch'\n"
    "    path TEXT NOT NULL,\n"
    "    sha256 TEXT NOT NULL REFERENCES texts\n"
    ");\n"
    "CREATE VIEW files AS SELECT run_id, role, path, text FROM run_files JOIN texts USING (sha256);\n"
    "CREATE TABLE buffers (\n"
    "    run_id INTEGER NOT NULL REFERENCES runs,\n"
    "    name TEXT NOT NULL,\n"
    "    address INTEGER NOT NULL,\n"
    "    bytes INTEGER NOT NULL\n"
    ");\n";

static const char launch_tables[] =
    "CREATE TABLE launches (\n"
    "    launch_id INTEGER PRIMARY KEY,\n"
    "    run_id INTEGER NOT NULL REFERENCES runs,\n"
    "    label TEXT NOT NULL,        -- of its [launch] section\n"
    "    kernel TEXT NOT NULL,       -- the .entry\n"
    "    ptx_path TEXT,              -- of its module, among the run's files\n"
    "    grid_x INTEGER, grid_y INTEGER, grid_z INTEGER,\n"
    "    block_x INTEGER, block_y INTEGER, block_z INTEGER,\n"
    "    status TEXT NOT NULL,       -- as in --json; 'running' until its end\n"
    "    cycles INTEGER,             -- NULL after --functional\n"
    "    warp_instructions INTEGER,  -- of PTX\n"
    "    registers_per_thread INTEGER,\n"
    "    occupancy_limiter TEXT,\n"
    "    gpu INTEGER, stream INTEGER,\n"
    "    estimate TEXT,              -- NULL; 'timing' if all blocks ran, 'all' if some were skipped\n"
    "    timed_blocks INTEGER,       -- those that its samples cover\n"
    "    start_ns REAL, end_ns REAL  -- simulated, from the start of the run\n"
    ");\n"
    "CREATE TABLE copies (\n"
    "    run_id INTEGER NOT NULL REFERENCES runs,\n"
    "    gpu INTEGER, stream INTEGER,\n"
    "    kind TEXT NOT NULL,         -- HtoD, DtoH, DtoD, PtoP, HtoH or memset\n"
    "    bytes INTEGER NOT NULL,\n"
    "    from_gpu INTEGER,           -- NULL for the host\n"
    "    to_gpu INTEGER,\n"
    "    pageable INTEGER,           -- 1 if the host's end was not pinned\n"
    "    start_ns REAL, end_ns REAL\n"
    ");\n"
    "CREATE TABLE metrics (\n"
    "    launch_id INTEGER NOT NULL REFERENCES launches,\n"
    "    name TEXT NOT NULL,\n"
    "    value NUMERIC NOT NULL,\n"
    "    PRIMARY KEY (launch_id, name)\n"
    ") WITHOUT ROWID;\n"
    "CREATE TABLE instructions (     -- one for each machine op\n"
    "    launch_id INTEGER NOT NULL REFERENCES launches,\n"
    "    op INTEGER NOT NULL,        -- its place in the lowered program\n"
    "    text TEXT NOT NULL,\n"
    "    opcode TEXT NOT NULL,\n"
    "    access_bytes INTEGER,       -- for each lane of a memory access\n"
    "    target INTEGER,             -- the op that a direct branch or call goes to\n"
    "    ptx_line INTEGER,\n"
    "    ptx TEXT,                   -- the start of that line\n"
    "    source_file TEXT,           -- NULL unless the PTX has line information\n"
    "    source_line INTEGER,\n"
    "    executed INTEGER,           -- by warps\n"
    "    thread_executed INTEGER,\n"
    "    divergent INTEGER,          -- times that a branch split its warp\n"
    "    sectors INTEGER,            -- of a global or local access\n"
    "    wavefronts INTEGER,         -- of a shared access\n"
    "    conflicts INTEGER,          -- wavefronts that bank conflicts added\n"
    "    warp_cycles INTEGER,        -- that warps spent at this op: the sum of the rest\n"
#define STALL(id, name, help) "    stall_" #name " INTEGER,\n"
#include "sim/stats/stalls.def"
#undef STALL
    "    PRIMARY KEY (launch_id, op)\n"
    ") WITHOUT ROWID;\n";

static const char validation_tables[] = "CREATE TABLE validations (      -- one for each gpusim validate\n"
                                        "    validation_id INTEGER PRIMARY KEY,\n"
                                        "    finished TEXT NOT NULL,     -- in UTC\n"
                                        "    version TEXT NOT NULL,\n"
                                        "    command TEXT NOT NULL,\n"
                                        "    passed INTEGER NOT NULL\n"
                                        ");\n"
                                        "CREATE TABLE validation_cases (\n"
                                        "    case_id INTEGER PRIMARY KEY,\n"
                                        "    validation_id INTEGER NOT NULL REFERENCES validations,\n"
                                        "    name TEXT NOT NULL,\n"
                                        "    path TEXT NOT NULL,\n"
                                        "    device TEXT,                -- of the record\n"
                                        "    config TEXT,\n"
                                        "    grade TEXT NOT NULL,        -- exact, close, unchecked, wrong or failed\n"
                                        "    message TEXT\n"
                                        ");\n"
                                        "CREATE TABLE validation_figures (\n"
                                        "    case_id INTEGER NOT NULL REFERENCES validation_cases,\n"
                                        "    name TEXT NOT NULL,         -- 'cycles', or a metric\n"
                                        "    simulated NUMERIC,          -- NULL if the case is wrong or failed\n"
                                        "    hardware NUMERIC NOT NULL,\n"
                                        "    error REAL NOT NULL,        -- 0.05 is 5% too high\n"
                                        "    PRIMARY KEY (case_id, name)\n"
                                        ") WITHOUT ROWID;\n";

static const char sweep_tables[] =
    "CREATE TABLE sweeps (           -- one for each gpusim sweep, however often it was resumed\n"
    "    sweep_id INTEGER PRIMARY KEY,\n"
    "    started TEXT NOT NULL,      -- in UTC\n"
    "    command TEXT NOT NULL,\n"
    "    baseline TEXT NOT NULL,     -- the setting that the others are held against\n"
    "    metric TEXT NOT NULL,       -- that its chart shows\n"
    "    fingerprint TEXT NOT NULL   -- of all its points\n"
    ");\n"
    "CREATE TABLE sweep_points (     -- one for each case under each setting, case by case\n"
    "    point_id INTEGER PRIMARY KEY,\n"
    "    sweep_id INTEGER NOT NULL REFERENCES sweeps,\n"
    "    case_name TEXT NOT NULL,\n"
    "    setting TEXT NOT NULL,      -- as 'sm.scheduler=lrr l1.ways=4'\n"
    "    status TEXT NOT NULL,       -- pending, ok, truncated or failed\n"
    "    error TEXT,\n"
    "    fingerprint TEXT NOT NULL   -- of its simulator, config, options and files\n"
    ");\n"
    "CREATE TABLE sweep_values (     -- a point's setting, key by key\n"
    "    point_id INTEGER NOT NULL REFERENCES sweep_points,\n"
    "    axis INTEGER NOT NULL,      -- which --vary, from 0\n"
    "    key TEXT NOT NULL,\n"
    "    value TEXT NOT NULL,\n"
    "    PRIMARY KEY (point_id, axis)\n"
    ") WITHOUT ROWID;\n"
    "CREATE TABLE sweep_runs (       -- the runs of a point that ran: one, unless a program makes more\n"
    "    point_id INTEGER NOT NULL REFERENCES sweep_points,\n"
    "    run_id INTEGER NOT NULL REFERENCES runs,\n"
    "    PRIMARY KEY (point_id, run_id)\n"
    ") WITHOUT ROWID;\n"
    "CREATE VIEW sweep_results AS    -- a point's cycles are the sum of its launches'\n"
    "    SELECT sweep_id, point_id, case_name, setting, sweep_points.status, sum(cycles) AS cycles,\n"
    "        1.0 * max(iif(setting = baseline, sum(cycles), NULL))\n"
    "            OVER (PARTITION BY sweep_id, case_name, sweep_points.status) / sum(cycles) AS speedup,\n"
    "        min(estimate) AS estimate\n"
    "    FROM sweeps JOIN sweep_points USING (sweep_id) LEFT JOIN sweep_runs USING (point_id)\n"
    "        LEFT JOIN launches USING (run_id) GROUP BY point_id ORDER BY point_id;\n";

#define COLUMN(id, name, help) { #name, help },

#define SM_SAMPLE COLUMN
#define PARTITION_SAMPLE(id, name, help)
static const SeriesColumn sm_columns[] = {
#include "sim/stats/samples.def"
};
#undef SM_SAMPLE
#undef PARTITION_SAMPLE

#define SM_SAMPLE(id, name, help)
#define PARTITION_SAMPLE COLUMN
static const SeriesColumn partition_columns[] = {
#include "sim/stats/samples.def"
};

#define STALL COLUMN
static const SeriesColumn stall_columns[] = {
#include "sim/stats/stalls.def"
};

const Series schema_series[SERIES_KIND_COUNT] = {
    [SERIES_SM] = { "samples", "packed_samples", "sm", sm_columns, SM_SAMPLE_COUNT },
    [SERIES_PARTITION] = { "partition_samples", "packed_partition_samples", "partition", partition_columns,
                           PARTITION_SAMPLE_COUNT },
    [SERIES_STALLS] = { "stall_samples", "packed_stall_samples", "sm", stall_columns, STALL_COUNT },
};

char *schema_tables_sql(void)
{
    return g_strconcat(run_tables, launch_tables, trace_table_sql, link_tables, validation_tables, sweep_tables, NULL);
}

/* packed_run.h describes the packing. */
static void append_series(GString *sql, const Series *series)
{
    g_string_append_printf(
        sql,
        "CREATE TABLE %s (launch_id INTEGER NOT NULL REFERENCES launches, unit INTEGER, "
        "units INTEGER, first_cycle INTEGER, interval_cycles INTEGER, intervals INTEGER, kinds INTEGER, picks BLOB",
        series->table);
    for (uint32_t i = 0; i < series->column_count; i++)
        g_string_append_printf(sql, ", %s BLOB", series->columns[i].name);
    g_string_append_printf(sql, ");\nCREATE INDEX %s_by_launch ON %s (launch_id);\n", series->table, series->table);

    g_string_append_printf(sql,
                           "CREATE VIEW %s AS SELECT launch_id, first_cycle + number * interval_cycles AS cycle, "
                           "each_unit AS \"%s\", interval_cycles",
                           series->view, series->unit);
    for (uint32_t i = 0; i < series->column_count; i++) {
        const char *name = series->columns[i].name;
        g_string_append_printf(sql,
                               ",\n    ifnull(CAST(substr(%s, pick * length(%s) / kinds + 1, length(%s) / kinds) "
                               "AS INTEGER), 0) AS %s",
                               name, name, name, name);
    }
    g_string_append_printf(
        sql,
        "\n    FROM (SELECT *, unicode(substr(picks, min(number + 1, length(picks)), 1)) - 1 AS pick\n"
        "        FROM (SELECT packed.*, unit + u.step AS each_unit, lap.step * %d + s.step AS number\n"
        "            FROM %s AS packed CROSS JOIN packed_steps AS u ON u.step < units\n"
        "            CROSS JOIN packed_steps AS lap ON lap.step <= (intervals - 1) / %d\n"
        "            CROSS JOIN packed_steps AS s ON s.step < intervals - lap.step * %d));\n",
        PACKED_STEPS, series->table, PACKED_STEPS, PACKED_STEPS);
}

char *schema_series_sql(void)
{
    GString *sql = g_string_new(NULL);
    g_string_append_printf(sql,
                           "CREATE TABLE packed_steps (step INTEGER PRIMARY KEY);\n"
                           "INSERT INTO packed_steps WITH RECURSIVE steps(step) AS "
                           "(SELECT 0 UNION ALL SELECT step + 1 FROM steps LIMIT %d) SELECT step FROM steps;\n",
                           PACKED_STEPS);
    for (SeriesKind kind = 0; kind < SERIES_KIND_COUNT; kind++)
        append_series(sql, &schema_series[kind]);
    return g_string_free(sql, FALSE);
}
