#include "sim/cli/run.h"
#include "sim/cli/words.h"
#include "sim/workload/names.h"

#include <string.h>

enum { MAX_NAME_BYTES = 100, MAX_LISTED_CAPTURES = 5 };

/* All the launches of a kernel, or all the copies of a kind. */
typedef struct {
    char *name;
    uint64_t calls, amount; /* of PTX warp instructions, or of bytes */
    Picoseconds total, least, most;
    bool is_copy;
} Activity;

typedef struct {
    GHashTable *by_name;
    GPtrArray *rows; /* of Activity */
    Picoseconds total;
} Table;

static void free_activity(void *activity)
{
    g_free(((Activity *)activity)->name);
    g_free(activity);
}

static Table table_new(void)
{
    return (Table){ g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new_with_free_func(free_activity), 0 };
}

static void table_clear(Table *table)
{
    g_hash_table_unref(table->by_name);
    g_ptr_array_unref(table->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

static void table_add(Table *table, const char *name, bool is_copy, Span span, uint64_t amount)
{
    Activity *row = g_hash_table_lookup(table->by_name, name);
    if (!row) {
        row = g_new(Activity, 1);
        *row = (Activity){ .name = g_strdup(name), .least = NO_TIME, .is_copy = is_copy };
        g_hash_table_insert(table->by_name, row->name, row);
        g_ptr_array_add(table->rows, row);
    }
    Picoseconds time = span.end - span.start;
    row->calls++;
    row->amount += amount;
    row->total += time;
    row->least = MIN(row->least, time);
    row->most = MAX(row->most, time);
    table->total += time;
}

static int longest_first(const void *a, const void *b)
{
    const Activity *x = *(Activity *const *)a, *y = *(Activity *const *)b;
    return (x->total < y->total) - (x->total > y->total);
}

static int most_work_first(const void *a, const void *b)
{
    const Activity *x = *(Activity *const *)a, *y = *(Activity *const *)b;
    return x->is_copy != y->is_copy ? x->is_copy - y->is_copy : (x->amount < y->amount) - (x->amount > y->amount);
}

static Words time_words(Picoseconds time)
{
    return duration((double)time / PICOSECONDS_PER_NANOSECOND);
}

/* A template's name can run to thousands of bytes. */
static char *shown_name(const Activity *row)
{
    if (row->is_copy)
        return g_strdup_printf("[CUDA %s%s]", g_str_equal(row->name, "memset") ? "" : "memcpy ", row->name);
    char *name = readable_name(row->name);
    if (strlen(name) > MAX_NAME_BYTES)
        memcpy(name + MAX_NAME_BYTES - strlen("..."), "...", sizeof "...");
    return name;
}

static void print_table(FILE *stream, Table *table, bool is_timed)
{
    const char *times = "%7s %11s %7s %11s %11s %11s", *rest = " %14s  %s\n";
    g_ptr_array_sort(table->rows, is_timed ? longest_first : most_work_first);
    for (guint i = 0; i < table->rows->len; i++) {
        const Activity *row = table->rows->pdata[i];
        if (i == 0) {
            if (is_timed)
                fprintf(stream, times, "Time(%)", "Time", "Calls", "Avg", "Min", "Max");
            else
                fprintf(stream, "%-19s %7s", "Not timed:", "Calls");
            fprintf(stream, rest, "Work", "Name");
        }
        if (is_timed)
            fprintf(stream, times, words("%.2f%%", 100.0 * (double)row->total / (double)MAX(table->total, 1)).text,
                    time_words(row->total).text, grouped(row->calls).text, time_words(row->total / row->calls).text,
                    time_words(row->least).text, time_words(row->most).text);
        else
            fprintf(stream, "%27s", grouped(row->calls).text);
        g_autofree char *name = shown_name(row);
        fprintf(stream, rest, row->is_copy ? size(row->amount).text : grouped(row->amount).text, name);
    }
}

static void print_captures(FILE *stream, const GPtrArray *captures)
{
    for (guint i = 0; i < MIN(captures->len, MAX_LISTED_CAPTURES); i++)
        fprintf(stream, "Captured %s\n", (const char *)captures->pdata[i]);
    if (captures->len > MAX_LISTED_CAPTURES)
        fprintf(stream, "Captured %u more beside them.\n", captures->len - MAX_LISTED_CAPTURES);
}

void run_summary_print(const char *program, const RunOutcome *outcome, const Journal *journal, bool is_functional,
                       FILE *stream)
{
    g_auto(Table) timed = table_new(), untimed = table_new();
    Counters counts = { 0 };
    Picoseconds end = 0;
    LaunchReport launch;
    for (uint64_t i = 0; spool_read(journal->launches, i, &launch); i++) {
        uint64_t work = launch.result.counters.warp_instructions;
        table_add(launch.result.timed ? &timed : &untimed, launch.kernel->name, false, launch.span, work);
        counters_add(&counts, &launch.result.counters);
        end = MAX(end, launch.span.end);
    }
    for (guint i = 0; i < journal->copies->len; i++) {
        const CopyReport *copy = &g_array_index(journal->copies, CopyReport, i);
        table_add(is_functional ? &untimed : &timed, copy_kind_name(copy->kind), true, copy->span, copy->bytes);
        end = MAX(end, copy->span.end);
    }

    bool is_cut_short = journal->status == LAUNCH_TRUNCATED || journal->status == LAUNCH_INTERRUPTED;
    uint64_t launches = spool_length(journal->launches), copies = journal->copies->len;
    fprintf(stream, "\n%s on %s: %s launch%s and %s cop%s%s%s\n", program, outcome->config->gpu.name,
            grouped(launches).text, launches == 1 ? "" : "es", grouped(copies).text, copies == 1 ? "y" : "ies",
            timed.rows->len ? words(" in %s", time_words(end).text).text : "",
            is_cut_short ? words(", %s", launch_status_name(journal->status)).text : "");
    print_table(stream, &timed, true);
    print_table(stream, &untimed, false);
    if (!is_functional) {
        busiest_link_print(&outcome->busiest, stream);
        policies_summary_print(outcome->config, &counts, stream);
    }
    estimation_print(outcome, stream);
    fprintf(stream, "Simulated %s warp instructions in %.2f s.\n", grouped(counts.warp_instructions).text,
            outcome->host_seconds);
    print_captures(stream, journal->captures);
    if (outcome->database_path)
        fprintf(stream, "The details are in %s.\n", outcome->database_path);
}
