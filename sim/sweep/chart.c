/* Chooses how to draw a sweep: lines along an axis of many numbers, and else bars. */
#include "sim/format/chart.h"
#include "sim/config/input.h"
#include "sim/sweep/results.h"

enum { MIN_LINE_POINTS = 5, MAX_GROUPED_BARS = 8, MAX_BASELINE_BYTES = 24 };

typedef struct {
    uint32_t index, value_count;
    uint32_t stride; /* between two settings that are one step apart on it */
    bool is_numeric;
} AxisShape;

static AxisShape shape_of(const SweepResults *results, uint32_t axis)
{
    AxisShape shape = { .index = axis, .stride = results->settings->len, .is_numeric = true };
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t setting = 0; setting < results->settings->len; setting++) {
        const char *value = sweep_results_value(results, setting, axis);
        double number;
        shape.is_numeric &= input_parse_real(value, &number);
        if (g_hash_table_add(seen, (void *)value) && ++shape.value_count == 2)
            shape.stride = setting;
    }
    return shape;
}

static bool suits_lines(AxisShape axis)
{
    return axis.is_numeric && axis.value_count >= MIN_LINE_POINTS;
}

/* The one with the most values, and of numbers if that suits lines. */
static AxisShape main_axis(const SweepResults *results)
{
    AxisShape best = shape_of(results, 0);
    for (uint32_t i = 1; i < results->keys->len; i++) {
        AxisShape axis = shape_of(results, i);
        if (suits_lines(axis) != suits_lines(best) ? suits_lines(axis) : axis.value_count > best.value_count)
            best = axis;
    }
    return best;
}

/* Ratios let cases share an axis. A lone case reads better in its metric's own unit, unless that is a time. */
static bool shows_ratios(const SweepResults *results)
{
    return results->is_speedup || results->cases->len > 1;
}

/* The case after the last is the mean. */
static void add_value(Chart *chart, const SweepResults *results, uint32_t item, uint32_t setting)
{
    double value = !shows_ratios(results)       ? sweep_results_point(results, 0, setting)->total
                   : item < results->cases->len ? sweep_results_ratio(results, item, setting)
                                                : sweep_results_mean(results, setting, NULL);
    g_array_append_val(chart->values, value);
}

static void name_cases(GPtrArray *names, const SweepResults *results)
{
    for (uint32_t item = 0; item < results->cases->len; item++)
        g_ptr_array_add(names, g_strdup(results->cases->pdata[item]));
    if (results->cases->len > 1)
        g_ptr_array_add(names, g_strdup("geomean"));
}

/* Makes the series stand for every axis but `except`. */
static void title_legend(Chart *chart, const SweepResults *results, uint32_t except)
{
    GString *title = g_string_new(NULL);
    for (uint32_t axis = 0; axis < results->keys->len; axis++) {
        if (axis == except)
            continue;
        chart->series_rise = !title->len && shape_of(results, axis).is_numeric;
        g_string_append_printf(title, "%s%s", title->len ? ", " : "", (char *)results->keys->pdata[axis]);
    }
    chart->legend_title = g_string_free(title, FALSE);
}

/* A group for each case, with a bar for each setting. */
static void group_by_case(Chart *chart, const SweepResults *results)
{
    title_legend(chart, results, UINT32_MAX);
    name_cases(chart->categories, results);
    chart->ends_in_mean = true;
    for (uint32_t setting = 0; setting < results->settings->len; setting++) {
        g_ptr_array_add(chart->series, sweep_results_label(results, setting, UINT32_MAX));
        for (uint32_t item = 0; item < chart->categories->len; item++)
            add_value(chart, results, item, setting);
    }
}

/* With one axis, a series is a case. With more, it is a setting of the others, and shows the mean over the cases. */
static void spread_along(Chart *chart, const SweepResults *results, AxisShape axis)
{
    chart->x_title = g_strdup(results->keys->pdata[axis.index]);
    for (uint32_t step = 0; step < axis.value_count; step++)
        g_ptr_array_add(chart->categories, g_strdup(sweep_results_value(results, step * axis.stride, axis.index)));
    if (axis.value_count == results->settings->len) {
        name_cases(chart->series, results);
        chart->legend_title = g_strdup("case");
        chart->ends_in_mean = chart->has_lines && results->cases->len > 1;
        for (uint32_t item = 0; item < chart->series->len; item++)
            for (uint32_t setting = 0; setting < axis.value_count; setting++)
                add_value(chart, results, item, setting);
        return;
    }
    title_legend(chart, results, axis.index);
    for (uint32_t first = 0; first < results->settings->len; first++) {
        if (first / axis.stride % axis.value_count != 0)
            continue;
        g_ptr_array_add(chart->series, sweep_results_label(results, first, axis.index));
        for (uint32_t step = 0; step < axis.value_count; step++)
            add_value(chart, results, results->cases->len, first + step * axis.stride);
    }
}

static char *title_values(const SweepResults *results, bool are_means)
{
    const char *title = results->quantity.title, *unit = strstr(title, " ("), *end = are_means ? " (geomean)" : "";
    const char *name = results->settings->pdata[results->baseline];
    g_autofree char *baseline = strlen(name) <= MAX_BASELINE_BYTES
                                    ? g_strdup(name)
                                    : sweep_results_label(results, results->baseline, UINT32_MAX);
    if (!shows_ratios(results))
        return g_strdup(title);
    if (results->is_speedup)
        return g_strconcat("Speedup over ", baseline, end, NULL);
    return g_strdup_printf("%.*s, relative to %s%s", (int)(unit ? (size_t)(unit - title) : strlen(title)), title,
                           baseline, end);
}

char *sweep_format_chart(const SweepResults *results)
{
    g_auto(Chart) chart = chart_start();
    AxisShape axis = main_axis(results);
    bool has_cases = results->cases->len > 1, has_one_axis = axis.value_count == results->settings->len;
    if (shows_ratios(results))
        chart.reference = 1;
    chart.has_lines = suits_lines(axis);
    bool is_by_case = !chart.has_lines && has_cases && (has_one_axis || results->settings->len <= MAX_GROUPED_BARS);
    if (is_by_case)
        group_by_case(&chart, results);
    else
        spread_along(&chart, results, axis);
    g_autofree char *title = title_values(results, has_cases && !is_by_case && !has_one_axis);
    chart.y_title = g_strconcat(title, results->has_estimates ? " (estimated)" : "", NULL);
    return chart_format_svg(&chart);
}
