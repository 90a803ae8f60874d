#include "sim/format/csv.h"
#include "sim/format/table.h"
#include "sim/sweep/results.h"

#include <math.h>

enum { MAX_SETTING_COLUMNS = 6 };

static char *format_ratio(double ratio)
{
    return isnan(ratio) ? g_strdup("-") : g_strdup_printf("%.3fx", ratio);
}

/* Two cells: the value, and its ratio. */
static void add_point(TextTable *table, const SweepResults *results, uint32_t item, uint32_t setting)
{
    const PointResult *point = sweep_results_point(results, item, setting);
    g_autofree char *total = format_number(point->total);
    text_table_take(table, g_str_equal(point->status, "ok") ? g_strdup(total)
                           : isnan(point->total)            ? g_strdup(point->status)
                                                            : g_strdup_printf("(%s) %s", point->status, total));
    text_table_take(table, format_ratio(sweep_results_ratio(results, item, setting)));
}

static bool is_partial(const SweepResults *results, uint32_t setting)
{
    uint32_t count = 0;
    sweep_results_mean(results, setting, &count);
    return count > 0 && count < results->cases->len;
}

static void add_mean(TextTable *table, const SweepResults *results, uint32_t setting)
{
    g_autofree char *mean = format_ratio(sweep_results_mean(results, setting, NULL));
    text_table_take(table, g_strconcat(is_partial(results, setting) ? "*" : "", mean, NULL));
}

static TextTable *start_table(uint32_t name_columns, uint32_t number_columns)
{
    g_autofree char *alignments = g_strnfill(name_columns + number_columns, 'r');
    memset(alignments, 'l', name_columns);
    return text_table_new(alignments);
}

static TextTable *tabulate_by_case(const SweepResults *results)
{
    uint32_t setting_count = results->settings->len;
    TextTable *table = start_table(1, 2 * setting_count);
    text_table_add(table, "case");
    for (uint32_t setting = 0; setting < setting_count; setting++) {
        text_table_take(table, sweep_results_label(results, setting, UINT32_MAX));
        text_table_add(table, "");
    }
    for (uint32_t item = 0; item < results->cases->len; item++) {
        text_table_add(table, results->cases->pdata[item]);
        for (uint32_t setting = 0; setting < setting_count; setting++)
            add_point(table, results, item, setting);
    }
    text_table_add(table, "geomean");
    for (uint32_t setting = 0; setting < setting_count; setting++) {
        text_table_add(table, "");
        add_mean(table, results, setting);
    }
    return table;
}

static TextTable *tabulate_by_setting(const SweepResults *results)
{
    bool has_mean = results->cases->len > 1;
    TextTable *table = start_table(results->keys->len, 2 * results->cases->len + has_mean);
    for (uint32_t axis = 0; axis < results->keys->len; axis++)
        text_table_add(table, results->keys->pdata[axis]);
    for (uint32_t item = 0; item < results->cases->len; item++) {
        text_table_add(table, results->cases->pdata[item]);
        text_table_add(table, "");
    }
    if (has_mean)
        text_table_add(table, "geomean");
    for (uint32_t setting = 0; setting < results->settings->len; setting++) {
        for (uint32_t axis = 0; axis < results->keys->len; axis++)
            text_table_add(table, sweep_results_value(results, setting, axis));
        for (uint32_t item = 0; item < results->cases->len; item++)
            add_point(table, results, item, setting);
        if (has_mean)
            add_mean(table, results, setting);
    }
    return table;
}

char *sweep_format_table(const SweepResults *results)
{
    uint32_t setting_count = results->settings->len;
    bool is_by_case = setting_count <= MAX_SETTING_COLUMNS && setting_count < results->cases->len;
    g_autoptr(TextTable) table = is_by_case ? tabulate_by_case(results) : tabulate_by_setting(results);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s%s, and the %s %s\n", results->quantity.title,
                    results->has_estimates ? " (estimated)" : "", results->is_speedup ? "speedup over" : "ratio to",
                    (char *)results->settings->pdata[results->baseline]);
    text_table_append_plain(table, "  ", text);

    bool any_is_partial = false;
    for (uint32_t setting = 0; setting < setting_count; setting++)
        any_is_partial |= is_partial(results, setting);
    if (isnan(sweep_results_mean(results, results->baseline, NULL)))
        g_string_append(text, "  The baseline has nothing to divide by; --baseline picks another.\n");
    if (any_is_partial)
        g_string_append(text, "  * over only the cases that have a ratio\n");
    return g_string_free(text, FALSE);
}

static void append_heading(GString *csv, const GPtrArray *all)
{
    const SweepResults *first = all->pdata[0];
    csv_text(csv, "case");
    for (uint32_t axis = 0; axis < first->keys->len; axis++)
        csv_text(csv, first->keys->pdata[axis]);
    csv_text(csv, "status");
    for (guint i = 0; i < all->len; i++) {
        const SweepResults *results = all->pdata[i];
        g_autofree char *ratio = g_strconcat(results->quantity.name, results->is_speedup ? "_speedup" : "_ratio", NULL);
        csv_text(csv, results->quantity.name);
        csv_text(csv, ratio);
    }
    csv_text(csv, "error");
    if (first->has_estimates)
        csv_text(csv, "estimated");
    csv_end_row(csv);
}

static void append_row(GString *csv, const GPtrArray *all, uint32_t item, uint32_t setting)
{
    const SweepResults *first = all->pdata[0];
    csv_text(csv, first->cases->pdata[item]);
    for (uint32_t axis = 0; axis < first->keys->len; axis++)
        csv_text(csv, sweep_results_value(first, setting, axis));
    csv_text(csv, sweep_results_point(first, item, setting)->status);
    for (guint i = 0; i < all->len; i++) {
        csv_number(csv, sweep_results_point(all->pdata[i], item, setting)->total);
        csv_number(csv, sweep_results_ratio(all->pdata[i], item, setting));
    }
    csv_text(csv, sweep_results_point(first, item, setting)->error);
    if (first->has_estimates)
        csv_number(csv, 1);
    csv_end_row(csv);
}

char *sweep_format_csv(const GPtrArray *all)
{
    const SweepResults *first = all->pdata[0];
    GString *csv = g_string_new(NULL);
    append_heading(csv, all);
    for (uint32_t item = 0; item < first->cases->len; item++)
        for (uint32_t setting = 0; setting < first->settings->len; setting++)
            append_row(csv, all, item, setting);
    return g_string_free(csv, FALSE);
}
