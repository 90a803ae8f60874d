/* A sweep's rows in the database. */
#include "sim/stats/merge.h"
#include "sim/sweep/sweep.h"
#include "sim/sweep/tasks.h"

#include <unistd.h>

/* Of a point that has its runs. */
#define STATUS_FROM_RUNS                                                                                               \
    "iif(EXISTS (SELECT 1 FROM sweep_runs own JOIN runs USING (run_id) WHERE own.point_id = sweep_points.point_id"     \
    " AND runs.status = 'truncated'), 'truncated', 'ok')"
#define HAS_RUN "status IN ('ok', 'truncated')"

static char *fingerprint_of(const Sweep *sweep)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (const Point *point = sweep->points; point < sweep->points + sweep->point_count; point++)
        g_string_append_printf(all, "%s %s\n", point->fingerprint, point->case_name);
    for (uint32_t axis = 0; axis < sweep->axes.count; axis++)
        g_string_append_printf(all, "%s\n", sweep->axes.items[axis].key);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, -1);
}

static void insert_point(Sweep *sweep, const Point *point)
{
    Sql *sql = sweep->sql;
    g_autofree char *setting = axes_setting_name(&sweep->axes, point->setting);
    sql_start(sql, "INSERT INTO sweep_points VALUES (NULL, ?, ?, ?, 'pending', NULL, ?)");
    sql_integer(sql, sweep->id);
    sql_text(sql, point->case_name);
    sql_text(sql, setting);
    sql_text(sql, point->fingerprint);
    int64_t point_id = sql_step(sql);

    sql_start_insert(sql, "sweep_values", 4);
    for (uint32_t axis = 0; axis < sweep->axes.count; axis++) {
        sql_integer(sql, point_id);
        sql_integer(sql, axis);
        sql_text(sql, sweep->axes.items[axis].key);
        sql_text(sql, axes_value(&sweep->axes, point->setting, axis));
        sql_step(sql);
    }
}

static void insert_sweep(Sweep *sweep, const char *fingerprint)
{
    sql_start(sweep->sql, "INSERT INTO sweeps VALUES (NULL, datetime('now'), '', '', 'cycles', ?)");
    sql_text(sweep->sql, fingerprint);
    sweep->id = sql_step(sweep->sql);
    for (uint32_t i = 0; i < sweep->point_count; i++)
        insert_point(sweep, &sweep->points[i]);
}

static void run_on_sweep(const Sweep *sweep, const char *statement)
{
    sql_start(sweep->sql, statement);
    sql_integer(sweep->sql, sweep->id);
    sql_step(sweep->sql);
}

static void share_earlier_runs(const Sweep *sweep)
{
    run_on_sweep(sweep, "INSERT INTO sweep_runs SELECT point.point_id, run_id FROM sweep_points point"
                        " JOIN (SELECT fingerprint, max(point_id) AS twin FROM sweep_points WHERE " HAS_RUN
                        "       GROUP BY fingerprint) USING (fingerprint)"
                        " JOIN sweep_runs ON sweep_runs.point_id = twin WHERE sweep_id = ?");
    run_on_sweep(sweep, "UPDATE sweep_points SET status = " STATUS_FROM_RUNS
                        " WHERE sweep_id = ? AND point_id IN (SELECT point_id FROM sweep_runs)");
}

static void read_states(Sweep *sweep)
{
    Sql *sql = sweep->sql;
    sql_start(sql, "SELECT point_id, " HAS_RUN " FROM sweep_points WHERE sweep_id = ? ORDER BY point_id LIMIT ?");
    sql_integer(sql, sweep->id);
    sql_integer(sql, sweep->point_count);
    for (Point *point = sweep->points; sql_next_row(sql); point++) {
        point->id = sql_column_integer(sql, 0);
        point->state = sql_column_integer(sql, 1) ? POINT_STORED : POINT_PENDING;
        sweep->finished_count += point->state == POINT_STORED;
    }
}

bool sweep_open(Sweep *sweep, const char *database_path, const char *command, bool is_fresh, GError **error)
{
    Sql *sql = sweep->sql = sql_open(database_path, error);
    if (!sql)
        return false;
    g_autofree char *fingerprint = fingerprint_of(sweep);
    g_autofree char *baseline = axes_setting_name(&sweep->axes, sweep->baseline);
    sql_begin(sql);
    sql_start(sql, "SELECT max(sweep_id) FROM sweeps WHERE fingerprint = ?");
    sql_text(sql, fingerprint);
    sweep->id = sql_only_integer(sql);
    bool is_new = !sweep->id || is_fresh;
    if (is_new)
        insert_sweep(sweep, fingerprint);
    if (!is_new)
        run_on_sweep(
            sweep, "UPDATE sweep_points SET status = 'pending', error = NULL WHERE sweep_id = ? AND status = 'failed'");
    else if (!is_fresh)
        share_earlier_runs(sweep);

    sql_start(sql, "UPDATE sweeps SET command = ?, baseline = ? WHERE sweep_id = ?");
    sql_text(sql, command);
    sql_text(sql, baseline);
    sql_integer(sql, sweep->id);
    sql_step(sql);
    read_states(sweep);
    return sql_commit(sql, error);
}

void sweep_finish_point(Sweep *sweep, Point *point)
{
    point->state = POINT_FINISHED;
    sweep->finished_count++;
    sweep->progress(sweep->user, sweep);
}

/* By a listing, which a network file system answers at once, and afresh. */
void sweep_find_finished(Sweep *sweep)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) listing = g_dir_open(sweep->folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, TASK_RESULT_SUFFIX))
            g_hash_table_add(names, g_strndup(name, strlen(name) - strlen(TASK_RESULT_SUFFIX)));
    for (Point *point = sweep->points; point < sweep->points + sweep->point_count; point++)
        if (point->state == POINT_PENDING && (point->refusal || g_hash_table_contains(names, point->fingerprint)))
            sweep_finish_point(sweep, point);
}

static void set_status(const Sweep *sweep, const Point *point, const char *failure)
{
    sql_start(sweep->sql,
              "UPDATE sweep_points SET status = ifnull(?, " STATUS_FROM_RUNS "), error = ? WHERE point_id = ?");
    sql_text(sweep->sql, failure ? "failed" : NULL);
    sql_text(sweep->sql, failure);
    sql_integer(sweep->sql, point->id);
    sql_step(sweep->sql);
}

static bool store_failure(const Sweep *sweep, const Point *point, const char *message, GError **error)
{
    sql_begin(sweep->sql);
    set_status(sweep, point, message);
    return sql_commit(sweep->sql, error);
}

/* A damaged file must fail its point, and not the sweep. */
static bool check_database(const char *path, GError **error)
{
    g_autoptr(Sql) sql = sql_open_to_read(path, error);
    if (!sql)
        return false;
    sql_begin(sql);
    sql_start(sql, "SELECT count(*) FROM launches");
    int64_t launches = sql_only_integer(sql);
    return sql_commit(sql, error) && (launches || input_error(error, "gpusim", "it launched no kernel"));
}

static int64_t begin_merge(Sql *sql, const Point *point, const char *path)
{
    int64_t last_run_id = merge_begin(sql, path);
    sql_start(sql, "UPDATE main.runs SET command = ? WHERE run_id > ?");
    sql_text(sql, point->command);
    sql_integer(sql, last_run_id);
    sql_step(sql);
    return last_run_id;
}

bool sweep_store_unfinished(const Sweep *sweep, const Point *point, const char *database_path, GError **error)
{
    if (!check_database(database_path, NULL))
        return true;
    begin_merge(sweep->sql, point, database_path);
    return merge_commit(sweep->sql, error);
}

static bool store_runs(const Sweep *sweep, const Point *point, const char *path, GError **error)
{
    g_autoptr(GError) damage = NULL;
    if (!check_database(path, &damage))
        return store_failure(sweep, point, damage->message, error);
    Sql *sql = sweep->sql;
    int64_t last_run_id = begin_merge(sql, point, path);
    sql_start(sql, "INSERT INTO main.sweep_runs SELECT ?, run_id FROM main.runs WHERE run_id > ?");
    sql_integer(sql, point->id);
    sql_integer(sql, last_run_id);
    sql_step(sql);
    set_status(sweep, point, NULL);
    return merge_commit(sql, error);
}

static bool store_point(const Sweep *sweep, const Point *point, GError **error)
{
    if (point->refusal)
        return store_failure(sweep, point, point->refusal, error);
    g_autofree char *result_path = task_path(sweep->folder, point->fingerprint, TASK_RESULT_SUFFIX);
    g_autofree char *database_path = task_path(sweep->folder, point->fingerprint, TASK_DATABASE_SUFFIX);
    g_autoptr(json_t) result = json_load_file(result_path, 0, NULL);
    const char *failure = result ? json_text_at(result, "error") : "its result cannot be read";
    if (!(failure ? store_failure(sweep, point, failure, error) : store_runs(sweep, point, database_path, error)))
        return false;

    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *warning = json_string_value(json_array_get(warnings, i));
        if (warning && g_hash_table_add(sweep->warnings, g_strdup(warning)))
            sweep->warn(sweep->user, warning);
    }
    unlink(result_path);
    unlink(database_path);
    return true;
}

bool sweep_store_finished(Sweep *sweep, GError **error)
{
    for (; sweep->next_to_store < sweep->point_count; sweep->next_to_store++) {
        Point *point = &sweep->points[sweep->next_to_store];
        if (point->state == POINT_PENDING)
            break;
        if (point->state == POINT_FINISHED && !store_point(sweep, point, error))
            return false;
        point->state = POINT_STORED;
    }
    return true;
}

bool sweep_store_the_rest(Sweep *sweep, GError **error)
{
    for (; sweep->next_to_store < sweep->point_count; sweep->next_to_store++)
        if (!sweep_store_finished(sweep, error))
            return false;
    return true;
}

bool sweep_store_metric(const Sweep *sweep, const char *metric, GError **error)
{
    sql_begin(sweep->sql);
    sql_start(sweep->sql, "UPDATE sweeps SET metric = ? WHERE sweep_id = ?");
    sql_text(sweep->sql, metric);
    sql_integer(sweep->sql, sweep->id);
    sql_step(sweep->sql);
    return sql_commit(sweep->sql, error);
}

void sweep_clear(Sweep *sweep)
{
    for (uint32_t i = 0; i < sweep->point_count; i++) {
        Point *point = &sweep->points[i];
        g_free(point->case_name);
        g_strfreev(point->words);
        g_free(point->command);
        g_free(point->fingerprint);
        g_free(point->refusal);
    }
    g_free(sweep->points);
    g_free(sweep->folder);
    g_clear_pointer(&sweep->warnings, g_hash_table_unref);
    axes_clear(&sweep->axes);
    g_clear_pointer(&sweep->sql, sql_close);
}
