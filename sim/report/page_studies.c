/* Sweeps and validations, with the charts that their own commands draw. */
#include "sim/format/chart.h"
#include "sim/hardware/reports.h"
#include "sim/report/page.h"
#include "sim/sweep/results.h"

#include <math.h>
#include <string.h>

enum { MAX_STUDIES = 6, MAX_ROWS = 500, MAX_CHART_BYTES = 300000 };

/* A study is the latest if it made the last run, or ended after that began. */
static const char studies_query[] =
    "SELECT kind, number, kind || '-' || number AS id, kind || ' ' || number AS title, time,"
    " substr(command, 1, 2000) AS command, is_latest FROM ("
    "  SELECT 'Sweep' AS kind, sweep_id AS number, started AS time, command,"
    "   NOT EXISTS (SELECT 1 FROM runs) OR sweep_id IN (SELECT sweep_id FROM sweep_runs JOIN sweep_points USING "
    "(point_id)"
    "    WHERE run_id = (SELECT max(run_id) FROM runs)) AS is_latest FROM sweeps"
    "  UNION ALL SELECT 'Validation', validation_id, finished, command,"
    "   finished >= ifnull((SELECT max(started) FROM runs), '') FROM validations)"
    " ORDER BY time DESC, number DESC LIMIT ?";

static const char sweep_rows_query[] =
    "SELECT case_name, setting, status, cycles, speedup, (SELECT group_concat(run_id, ', ') FROM sweep_runs"
    " WHERE sweep_runs.point_id = sweep_results.point_id) FROM sweep_results WHERE sweep_id = ? ORDER BY point_id "
    "LIMIT ?";

static const char validation_rows_query[] =
    "SELECT c.name, config, grade, hardware, simulated, 100 * error, substr(ifnull(message, ''), 1, 200) FROM "
    "validation_cases c"
    " LEFT JOIN validation_figures f ON f.case_id = c.case_id AND f.name = '" CYCLES_FIGURE "'"
    " WHERE validation_id = ? ORDER BY c.case_id LIMIT ?";

/* It takes over the picture. One of thousands of bars would show nothing, and is left out. */
static void add_chart(json_t *study, char *svg)
{
    if (strlen(svg) <= MAX_CHART_BYTES)
        json_array_append_new(json_object_get(study, "charts"), json_from_text(svg));
    g_free(svg);
}

static void add_rows(Sql *sql, json_t *study, const char *query, json_t *heading)
{
    rows_start(sql, query, (int64_t)json_number_at(study, "number"));
    sql_integer(sql, MAX_ROWS + 1);
    json_t *rows = rows_as_arrays(sql);
    json_object_set_new(study, "is_cut", json_boolean(json_array_remove(rows, MAX_ROWS) == 0));
    json_object_set_new(study, "heading", heading);
    json_object_set_new(study, "rows", rows);
}

static void describe_sweep(Sql *sql, json_t *study)
{
    int64_t sweep_id = (int64_t)json_number_at(study, "number");
    rows_start(sql, "SELECT metric FROM sweeps WHERE sweep_id = ?", sweep_id);
    g_autoptr(json_t) sweep = rows_first(sql);
    const char *metric = json_text_at(sweep, "metric");
    g_autoptr(SweepResults) results = metric ? sweep_results_read(sql, sweep_id, metric, NULL) : NULL;
    if (results)
        add_chart(study, sweep_format_chart(results));
    const char *cycles = results && results->has_estimates ? "Cycles (estimated)" : "Cycles";
    add_rows(sql, study, sweep_rows_query,
             json_pack("[ssssss]", "Case", "Setting", "Status", cycles, "Speedup", "Run"));
}

static void describe_validation(Sql *sql, json_t *study)
{
    enum { NAME, HARDWARE = 3, SIMULATED, ERROR_PERCENT };
    add_rows(
        sql, study, validation_rows_query,
        json_pack("[sssssss]", "Case", "Config", "Outputs", "Hardware cycles", "Simulated cycles", "Error (%)", ""));
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(ScatterPoint));
    g_auto(Chart) bars = chart_start();
    bars.reference = 1;
    bars.y_title = g_strdup("Simulated over hardware cycles");
    g_ptr_array_add(bars.series, g_strdup("cycles"));
    const json_t *rows = json_object_get(study, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *simulated = json_array_get(row, SIMULATED);
        ScatterPoint point = { json_string_value(json_array_get(row, NAME)),
                               json_number_value(json_array_get(row, HARDWARE)),
                               json_is_number(simulated) ? json_number_value(simulated) : NAN,
                               json_number_value(json_array_get(row, ERROR_PERCENT)) / 100 };
        if (point.hardware <= 0)
            continue;
        double ratio = point.simulated / point.hardware;
        g_array_append_val(points, point);
        g_array_append_val(bars.values, ratio);
        g_ptr_array_add(bars.categories, g_strdup(point.name));
    }
    if (!points->len)
        return;
    add_chart(study, report_scatter_points(points));
    add_chart(study, chart_format_svg(&bars));
}

json_t *page_studies(Sql *sql)
{
    rows_start(sql, studies_query, MAX_STUDIES);
    json_t *studies = rows_as_objects(sql);
    for (size_t i = 0; i < json_array_size(studies); i++) {
        json_t *study = json_array_get(studies, i);
        json_object_set_new(study, "charts", json_array());
        (g_str_equal(json_text_at(study, "kind"), "Sweep") ? describe_sweep : describe_validation)(sql, study);
    }
    return studies;
}
