#include "sim/stats/database.h"
#include "sim/stats/metrics.h"
#include "sim/stats/schema.h"
#include "tests/query.h"
#include "tests/support.h"

#include <glib/gstdio.h>
#include <math.h>

static const char ptx[] = ".version 8.0\n.target sm_70\n.address_size 64\n"
                          ".file 1 \"/elsewhere/k.cu\"\n"
                          ".entry k() {\n"
                          ".loc 1 7 1\n"
                          "\tret;\r\n"
                          "}\n";

static const Config config = { .gpu = { .name = "it's a GPU", .sms = 4 },
                               .sm = { .clock_mhz = 2000, .max_warps = 64 },
                               .dram = { .clock_mhz = 1000, .channels = 2, .channel_bits = 64 } };

static const LaunchResult made_up = {
    .timed = true,
    .cycles = 1000,
    .clock_mhz = 2000,
    .counters = { .warp_instructions = 900,
                  .instructions = 500,
                  .sm_active_cycles = 2000,
                  .warp_cycles = 32000,
                  .global_load_sectors = 80,
                  .global_load_hits = 20,
                  .dram_read_bytes = 3000,
                  .dram_write_bytes = 1000,
                  .stall_cycles[STALL_BARRIER] = 1250 },
};

/* Adds a run of one launch, with these samples if there are any. */
static bool add_run(const SampleRun *samples, uint32_t run_count, GError **error)
{
    g_autoptr(PtxModule) module = ptx_parse_text("k.ptx", ptx, -1, NULL);
    RunDescription run = { "gpusim 'x'); --", &config, module, .launch_path = "k.launch", .launch_text = "[launch k]" };
    OpResult op = { .ptx_line = 7,
                    .text = "exit",
                    .opcode = OP_EXIT,
                    .target = -1,
                    .counters = { .executed = 3, .stall_cycles = { [STALL_SELECTED] = 3, [STALL_DRAIN] = 8 } } };
    LaunchReport launch = {
        .label = "first", module, module->functions[0], { 2, 3, 4 }, { 32, 1, 1 }, .result = made_up
    };
    launch.result.ops = &op;
    launch.result.op_count = 1;

    g_autoptr(Database) database = database_begin_run("a.db", &run, error);
    if (!database)
        return false;
    database_begin_launch(database, &launch);
    for (uint32_t i = 0; i < run_count; i++)
        database_add_samples(database, &samples[i]);
    database_end_launch(database, &launch);
    return database_end_run(database, "ok", NULL, error);
}

static const struct {
    const char *name;
    double value;
} metrics[] = {
    { "smsp__inst_executed.sum", 500 },
    { "gpu__time_duration.sum", 500 },
    { "sm__cycles_active.avg", 500 },
    { "sm__warps_active.avg.pct_of_peak_sustained_active", 25 },
    { "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct", 25 },
    { "dram__bytes.sum.per_second", 8e9 },
    { "dram__throughput.avg.pct_of_peak_sustained_elapsed", 25 },
    { "smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio", 2.5 },
};

START_TEST(test_metric)
{
    g_autoptr(GArray) found = metrics_collect(&config, &(LaunchReport){ .result = made_up });
    ck_assert_double_eq_tol(metrics_value(found, metrics[_i].name) / metrics[_i].value, 1, 1e-12);
    ck_assert(isnan(metrics_value(found, "lts__t_sector_srcunit_tex_op_read_hit_rate.pct")));
}
END_TEST

START_TEST(test_tables)
{
    write_text("k.cu", "// caf\xe9");
    ck_assert(add_run(NULL, 0, NULL) && add_run(NULL, 0, NULL));
    assert_query("a.db", "PRAGMA user_version", "1");
    assert_query("a.db", "SELECT command, gpu, status FROM runs WHERE run_id = 2", "gpusim 'x'); --|it's a GPU|ok");
    assert_query("a.db", "SELECT launch_id, run_id, kernel, grid_z, cycles, warp_instructions FROM launches",
                 "1|1|k|4|1000|900\n2|2|k|4|1000|900");
    assert_query("a.db", "SELECT value FROM metrics WHERE launch_id = 2 AND name = 'launch__grid_size'", "24");
    assert_query("a.db",
                 "SELECT text, ptx_line, ptx, source_file, source_line, executed, warp_cycles, stall_drain "
                 "FROM instructions WHERE launch_id = 1",
                 "exit|7|ret;|/elsewhere/k.cu|7|3|11|8");
    assert_query("a.db", "SELECT text FROM files WHERE run_id = 2 AND role = 'source'", "// caf\xef\xbf\xbd");
    assert_query("a.db", "SELECT text FROM files WHERE run_id = 2 AND role = 'ptx'", ptx);
    assert_query("a.db", "SELECT count(*) FROM texts", "3");
}
END_TEST

/* Few distinct samples make long packed runs, and many make short ones. */
static const struct {
    SeriesKind kind;
    uint32_t rows, most, most_repeats;
} series[] = {
    { SERIES_SM, 1, 5, 1 },          { SERIES_SM, 3000, 0, 1 },          { SERIES_SM, 3000, 1, 1 },
    { SERIES_SM, 1025, 1000000, 1 }, { SERIES_PARTITION, 3000, 3, 1 },   { SERIES_STALLS, 300, UINT32_MAX, 1 },
    { SERIES_SM, 300, 1, 20 },       { SERIES_PARTITION, 8, 100, 3000 },
};

START_TEST(test_samples_read_back)
{
    const Series *schema = &schema_series[series[_i].kind];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint32_t *values = g_new(uint32_t, series[_i].rows * schema->column_count);
    g_autofree uint32_t *repeats = g_new(uint32_t, series[_i].rows);
    g_autoptr(GString) expected = g_string_new(NULL);
    const uint64_t first_cycle = UINT64_C(5000000000);
    uint64_t cycle = first_cycle;
    for (uint32_t row = 0, *value = values; row < series[_i].rows; row++) {
        g_autoptr(GString) columns = g_string_new(NULL);
        for (uint32_t column = 0; column < schema->column_count; column++, value++) {
            *value = (uint32_t)(g_rand_int(random) % (series[_i].most + UINT64_C(1)));
            g_string_append_printf(columns, "|%u", *value);
        }
        repeats[row] = 1 + g_rand_int(random) % series[_i].most_repeats;
        for (uint32_t i = 0; i < repeats[row]; i++, cycle += 7)
            g_string_append_printf(expected, "%s1|%" G_GUINT64_FORMAT "|9|7%s", expected->len ? "\n" : "", cycle,
                                   columns->str);
    }
    SampleRun run = { 0, series[_i].kind, 9, first_cycle, 7, series[_i].rows, schema->column_count, values, repeats };
    ck_assert(add_run(&run, 1, NULL));
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s ORDER BY cycle", schema->view);
    g_autofree char *rows = query("a.db", sql);
    ck_assert(g_str_equal(rows, expected->str));
}
END_TEST

/* More than is held back between transactions. */
START_TEST(test_every_cycle_is_compact)
{
    enum { ROWS = 4096, RUNS = 1200 };
    g_autofree uint32_t *values = g_new0(uint32_t, ROWS * SM_SAMPLE_COUNT);
    uint32_t repeats[ROWS];
    for (uint32_t row = 0; row < ROWS; row++) {
        repeats[row] = 1;
        values[row * SM_SAMPLE_COUNT + SAMPLE_ISSUED] = row % 4;
        values[row * SM_SAMPLE_COUNT + SAMPLE_WARP_CYCLES] = 60 + row % 5;
    }
    SampleRun runs[RUNS];
    for (uint32_t sm = 0; sm < RUNS; sm++)
        runs[sm] = (SampleRun){ 0, SERIES_SM, sm, 0, 1, ROWS, SM_SAMPLE_COUNT, values, repeats };
    ck_assert(add_run(runs, RUNS, NULL));
    assert_query("a.db", "SELECT count(*), sum(issued) FROM samples WHERE sm IN (0, 1199)", "8192|12288");
    GStatBuf status;
    ck_assert_int_eq(g_stat("a.db", &status), 0);
    ck_assert_int_lt(status.st_size, 2 * ROWS * RUNS);
}
END_TEST

/* Units 2 to 4 and unit 6 are alike. */
START_TEST(test_idle_units_share_a_row)
{
    static const uint32_t idle[SM_SAMPLE_COUNT], busy[SM_SAMPLE_COUNT] = { [SAMPLE_ISSUED] = 3 };
    static const uint32_t repeats = SAMPLE_MAX_REPEATS;
    SampleRun runs[5];
    for (uint32_t i = 0; i < G_N_ELEMENTS(runs); i++)
        runs[i] = (SampleRun){ 0, SERIES_SM, 2 + i, 0, 1, 1, SM_SAMPLE_COUNT, i == 3 ? busy : idle, &repeats };
    ck_assert(add_run(runs, G_N_ELEMENTS(runs), NULL));
    assert_query("a.db", "SELECT unit, units, length(picks) FROM packed_samples", "2|3|1\n5|1|1\n6|1|1");
    assert_query("a.db", "SELECT sm, count(*), max(cycle), sum(issued) FROM samples WHERE sm IN (4, 5) GROUP BY sm",
                 "4|524288|524287|0\n5|524288|524287|1572864");
}
END_TEST

static void *add_runs(void *error)
{
    for (uint32_t i = 0; i < 5 && add_run(NULL, 0, error); i++)
        g_thread_yield();
    return NULL;
}

START_TEST(test_writers_share_a_new_file)
{
    GThread *threads[4];
    GError *errors[G_N_ELEMENTS(threads)] = { NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("writer", add_runs, &errors[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_thread_join(threads[i]);
        assert_no_error(errors[i]);
    }
    assert_query("a.db", "SELECT count(DISTINCT run_id) FROM launches JOIN instructions USING (launch_id)", "20");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_metric, metrics);
    tcase_add_test(tests, test_tables);
    ADD_TABLE_TEST(tests, test_samples_read_back, series);
    tcase_add_test(tests, test_every_cycle_is_compact);
    tcase_add_test(tests, test_idle_units_share_a_row);
    tcase_add_test(tests, test_writers_share_a_new_file);
}
