#include "sim/stats/database.h"

#include "sim/stats/file_tables.h"
#include "sim/stats/instruction_table.h"
#include "sim/stats/metrics.h"
#include "sim/stats/packed_run.h"
#include "sim/stats/schema.h"
#include "sim/stats/trace_table.h"

#include <math.h>
#include <string.h>

enum { MAX_PENDING_BYTES = 4 << 20 }; /* of samples that wait for a transaction */

typedef struct {
    uint64_t number;
    int64_t id;
    GPtrArray *samples[SERIES_KIND_COUNT]; /* of PackedRun, that wait for a transaction */
    GArray *issues;                        /* of TracedIssue, likewise */
} OpenLaunch;

struct Database {
    Sql *sql;
    const Config *config;
    int64_t run_id;
    int64_t start_microseconds;
    GHashTable *lines;   /* by PtxModule, of those that are stored: the index of its lines */
    GPtrArray *launches; /* of OpenLaunch */
    GArray *copies;      /* of CopyReport, that wait for a transaction */
    size_t pending_bytes;
};

static void add_module(Database *database, const PtxModule *module)
{
    if (g_hash_table_contains(database->lines, module))
        return;
    g_hash_table_insert(database->lines, (void *)module, instruction_table_index(module));
    file_tables_add_module(database->sql, database->run_id, module);
}

static void add_files(Database *database, const RunDescription *run)
{
    add_module(database, run->module);
    file_tables_add(database->sql, database->run_id, "launch", run->launch_path, run->launch_text,
                    strlen(run->launch_text));
    if (run->source_path && !run->module->file_count)
        file_tables_add_source(database->sql, database->run_id, run->module, run->source_path);
}

static void add_run(Database *database, const RunDescription *run)
{
    Sql *sql = database->sql;
    g_autofree char *config = config_format(run->config);
    sql_start(sql, "INSERT INTO runs VALUES (NULL, datetime('now'), ?, ?, ?, ?, 'running', NULL, NULL)");
    sql_text(sql, PACKAGE_VERSION);
    sql_text(sql, run->command);
    sql_text(sql, run->config->gpu.name);
    sql_text(sql, config);
    database->run_id = sql_step(sql);

    sql_start_insert(sql, "buffers", 4);
    for (uint32_t i = 0; i < run->buffer_count; i++) {
        sql_integer(sql, database->run_id);
        sql_text(sql, run->buffers[i].name);
        sql_integer(sql, run->buffers[i].address);
        sql_integer(sql, run->buffers[i].bytes);
        sql_step(sql);
    }
}

static void free_lines(void *lines)
{
    g_array_unref(lines);
}

static void free_launch(void *data)
{
    OpenLaunch *launch = data;
    for (SeriesKind kind = 0; kind < SERIES_KIND_COUNT; kind++)
        g_ptr_array_unref(launch->samples[kind]);
    g_array_unref(launch->issues);
    g_free(launch);
}

Database *database_begin_run(const char *path, const RunDescription *run, GError **error)
{
    Sql *sql = sql_open(path, error);
    if (!sql)
        return NULL;
    g_autoptr(Database) database = g_new(Database, 1);
    *database = (Database){ .sql = sql,
                            .config = run->config,
                            .start_microseconds = g_get_monotonic_time(),
                            .lines = g_hash_table_new_full(NULL, NULL, NULL, free_lines),
                            .launches = g_ptr_array_new_with_free_func(free_launch),
                            .copies = g_array_new(FALSE, FALSE, sizeof(CopyReport)) };
    sql_begin(sql);
    add_run(database, run);
    if (run->module)
        add_files(database, run);
    return sql_commit(sql, error) ? g_steal_pointer(&database) : NULL;
}

Sql *database_sql(const Database *database)
{
    return database->sql;
}

int64_t database_run_id(const Database *database)
{
    return database->run_id;
}

static OpenLaunch *open_launch(const Database *database, uint64_t number)
{
    OpenLaunch *const *launch = (OpenLaunch *const *)database->launches->pdata;
    while ((*launch)->number != number)
        launch++;
    return *launch;
}

bool database_check(Database *database, GError **error)
{
    return sql_check(database->sql, error);
}

void database_begin_launch(Database *database, const LaunchReport *launch)
{
    Sql *sql = database->sql;
    sql_begin(sql);
    add_module(database, launch->module);
    sql_start(sql, "INSERT INTO launches (run_id, label, kernel, ptx_path, grid_x, grid_y, grid_z, block_x, block_y, "
                   "block_z, gpu, stream, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'running')");
    sql_integer(sql, database->run_id);
    sql_text(sql, launch->label);
    sql_text(sql, launch->kernel->name);
    sql_text(sql, launch->module->path);
    for (uint32_t axis = 0; axis < 3; axis++)
        sql_integer(sql, launch->grid[axis]);
    for (uint32_t axis = 0; axis < 3; axis++)
        sql_integer(sql, launch->block[axis]);
    sql_integer(sql, launch->span.gpu);
    sql_integer(sql, launch->span.stream);
    OpenLaunch open = { .number = launch->number,
                        .id = sql_step(sql),
                        .issues = g_array_new(FALSE, FALSE, sizeof(TracedIssue)) };
    for (SeriesKind kind = 0; kind < SERIES_KIND_COUNT; kind++)
        open.samples[kind] = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(database->launches, g_memdup2(&open, sizeof open));
    sql_commit(sql, NULL);
}

static void add_packed_run(Sql *sql, int64_t launch_id, const PackedRun *run)
{
    sql_integer(sql, launch_id);
    sql_integer(sql, run->unit);
    sql_integer(sql, run->unit_count);
    sql_integer(sql, run->first_cycle);
    sql_integer(sql, run->interval_cycles);
    sql_integer(sql, run->sample_count);
    sql_integer(sql, run->distinct_count);
    sql_blob(sql, run->data, run->pick_count);
    const char *numbers = run->data + run->pick_count;
    for (uint32_t column = 0; column < run->column_count; column++) {
        uint32_t bytes = run->digits[column] * run->distinct_count;
        sql_blob(sql, numbers, bytes);
        numbers += bytes;
    }
    sql_step(sql);
}

static void add_pending_samples(Sql *sql, const OpenLaunch *launch)
{
    enum { HEADER_COLUMNS = 8 };
    for (SeriesKind kind = 0; kind < SERIES_KIND_COUNT; kind++) {
        GPtrArray *runs = launch->samples[kind];
        sql_start_insert(sql, schema_series[kind].table, HEADER_COLUMNS + schema_series[kind].column_count);
        for (guint i = 0; i < runs->len; i++)
            add_packed_run(sql, launch->id, runs->pdata[i]);
        g_ptr_array_set_size(runs, 0);
    }
    trace_table_add(sql, launch->id, launch->issues);
    launch->issues->len = 0;
}

static void bind_times(Sql *sql, Span span)
{
    sql_real(sql, (double)span.start / PICOSECONDS_PER_NANOSECOND);
    sql_real(sql, (double)span.end / PICOSECONDS_PER_NANOSECOND);
}

static void add_copy(Database *database, const CopyReport *copy)
{
    Sql *sql = database->sql;
    sql_start_insert(sql, "copies", 10);
    sql_integer(sql, database->run_id);
    sql_integer(sql, copy->span.gpu);
    sql_integer(sql, copy->span.stream);
    sql_text(sql, copy_kind_name(copy->kind));
    sql_integer(sql, copy->bytes);
    sql_real(sql, copy->from_gpu < 0 ? NAN : (double)copy->from_gpu);
    sql_real(sql, copy->to_gpu < 0 ? NAN : (double)copy->to_gpu);
    sql_integer(sql, copy->is_pageable);
    bind_times(sql, copy->span);
    sql_step(sql);
}

static void add_pending(Database *database)
{
    for (guint i = 0; i < database->launches->len; i++)
        add_pending_samples(database->sql, database->launches->pdata[i]);
    for (guint i = 0; i < database->copies->len; i++)
        add_copy(database, &g_array_index(database->copies, CopyReport, i));
    database->copies->len = 0;
    database->pending_bytes = 0;
}

static void note_pending(Database *database, size_t bytes)
{
    database->pending_bytes += bytes;
    if (database->pending_bytes < MAX_PENDING_BYTES)
        return;
    sql_begin(database->sql);
    add_pending(database);
    sql_commit(database->sql, NULL);
}

void database_add_samples(void *user, const SampleRun *run)
{
    Database *database = user;
    GPtrArray *pending = open_launch(database, run->launch)->samples[run->kind];
    for (SampleRun rest = *run; rest.row_count;) {
        PackedRun *packed = packed_run_take(&rest);
        if (pending->len && packed_run_absorb(pending->pdata[pending->len - 1], packed)) {
            g_free(packed);
            continue;
        }
        g_ptr_array_add(pending, packed);
        note_pending(database, sizeof *packed + packed->data_bytes);
    }
}

void database_add_issues(void *user, uint64_t launch_number, const TracedIssue *issues, uint32_t count)
{
    Database *database = user;
    g_array_append_vals(open_launch(database, launch_number)->issues, issues, count);
    note_pending(database, count * sizeof *issues);
}

void database_add_copy(Database *database, const CopyReport *copy)
{
    g_array_append_vals(database->copies, copy, 1);
    note_pending(database, sizeof *copy);
}

static void add_metrics(Database *database, int64_t launch_id, const LaunchReport *launch)
{
    Sql *sql = database->sql;
    g_autoptr(GArray) metrics = metrics_collect(database->config, launch);
    sql_start_insert(sql, "metrics", 3);
    for (guint i = 0; i < metrics->len; i++) {
        sql_integer(sql, launch_id);
        sql_text(sql, g_array_index(metrics, Metric, i).name);
        sql_real(sql, g_array_index(metrics, Metric, i).value);
        sql_step(sql);
    }
}

void database_end_launch(Database *database, const LaunchReport *launch)
{
    OpenLaunch *open = open_launch(database, launch->number);
    Sql *sql = database->sql;
    const LaunchResult *result = &launch->result;
    sql_begin(sql);
    sql_start(sql,
              "UPDATE launches SET status = ?, cycles = ?, warp_instructions = ?, registers_per_thread = ?, "
              "occupancy_limiter = ?, estimate = ?, timed_blocks = ?, start_ns = ?, end_ns = ? WHERE launch_id = ?");
    sql_text(sql, launch_status_name(result->status));
    sql_real(sql, result->timed ? (double)result->cycles : NAN);
    sql_integer(sql, result->counters.warp_instructions);
    sql_integer(sql, result->registers_per_thread);
    sql_text(sql, occupancy_limit_name(result->occupancy.limiter));
    sql_text(sql, estimation_name(result->estimation));
    sql_integer(sql, result->timed_blocks);
    bind_times(sql, launch->span);
    sql_integer(sql, open->id);
    sql_step(sql);

    add_metrics(database, open->id, launch);
    instruction_table_add(sql, open->id, launch, g_hash_table_lookup(database->lines, launch->module));
    add_pending(database);
    g_ptr_array_remove(database->launches, open);
    sql_commit(sql, NULL);
}

static void set_status(Sql *sql, int64_t run_id, const char *status, const char *message, double host_seconds)
{
    sql_start(sql, "UPDATE runs SET status = ?, error = ?, host_seconds = coalesce(?, host_seconds) WHERE run_id = ?");
    sql_text(sql, status);
    sql_text(sql, message);
    sql_real(sql, host_seconds);
    sql_integer(sql, run_id);
    sql_step(sql);
}

/* A launch that a program left unfinished ends as its run does. */
static void settle_launches(Sql *sql, int64_t run_id, const char *status)
{
    sql_start(sql, "UPDATE launches SET status = ? WHERE run_id = ? AND status = 'running'");
    sql_text(sql, status);
    sql_integer(sql, run_id);
    sql_step(sql);
}

bool database_settle_run(const char *path, int64_t run_id, const char *status, const char *message, GError **error)
{
    Sql *sql = sql_open(path, error);
    if (!sql)
        return false;
    sql_begin(sql);
    set_status(sql, run_id, status, message, NAN);
    settle_launches(sql, run_id, status);
    bool settled = sql_commit(sql, error);
    sql_close(sql);
    return settled;
}

bool database_end_run(Database *database, const char *status, const char *message, GError **error)
{
    Sql *sql = database->sql;
    sql_begin(sql);
    add_pending(database);
    set_status(sql, database->run_id, status, message,
               (double)(g_get_monotonic_time() - database->start_microseconds) / G_USEC_PER_SEC);
    GError *failure = NULL;
    if (sql_commit(sql, &failure))
        return true;
    /* A full disk may still have room for this. */
    database_settle_run(sql_path(sql), database->run_id, launch_status_name(LAUNCH_REFUSED), failure->message, NULL);
    g_propagate_error(error, failure);
    return false;
}

void database_free(Database *database)
{
    g_ptr_array_unref(database->launches);
    g_array_unref(database->copies);
    g_hash_table_unref(database->lines);
    sql_close(database->sql);
    g_free(database);
}
