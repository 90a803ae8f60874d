/* gpusim report: its rules, and its page. */
#include "sim/format/table.h"
#include "tests/report/runs.h"

#include <string.h>

/* ---- The rules */

#define TRANSPOSE(name)                                                                                                \
    BUFFER("in", "f32", "262144")                                                                                      \
    BUFFER("out", "f32", "262144") "[launch " name "]\ngrid = 16, 16\nblock = 32, 8\nargs = in, out, 512, 512\n"

static const struct {
    const char *arguments, *launch;
    const char *bottleneck, *evidence, *line;
} verdicts[] = {
    { APP("transpose_conflict"), TRANSPOSE("transpose_conflict"), "shared-memory bank conflicts", "32-way",
      "ld.shared" },
    { APP("transpose_shared") " --set l2.dirty_ways=1", TRANSPOSE("transpose_shared"), "DRAM bandwidth",
      "2.1 MB that the threads", ".global" },
    { APP("copy_strided"),
      BUFFER("in", "f32", "1048576")
          BUFFER("out", "f32", "131072") "[launch copy_strided]\ngrid = 512\nblock = 256\nargs = in, out, 131072, 8\n",
      "uncoalesced access", "32 sectors a request where 4 would do", "ld.global" },
    { APP("pointer_chase"),
      BUFFER("nodes", "u32", "1048576") "fill = random 0 32768\n" BUFFER(
          "sums", "u32", "1536") "[launch pointer_chase]\ngrid = 12\nblock = 128\nargs = nodes, sums, 64\n",
      "memory latency", "warps of 64 (the grid is too small", "ld.global" },
    { APP("vector_add"),
      BUFFER("a", "f32", "262144") BUFFER("b", "f32", "262144")
          BUFFER("c", "f32", "262144") "[launch vector_add]\ngrid = 1024\nblock = 256\nargs = a, b, c, 262144\n",
      "DRAM bandwidth", "3.15 MB that the threads", "ld.global" },
    { APP("sgemm_tiled"),
      BUFFER("a", "f32", "49152") BUFFER("b", "f32", "65536")
          BUFFER("c", "f32", "196608") "[launch sgemm_tiled]\ngrid = 4, 3\nblock = 256\nargs = a, b, c, 512, 128\n",
      "FP32 arithmetic", "of the instructions are FP32", "fma.rn.f32" },
    { APP("histogram_global"),
      BUFFER("keys", "u32", "131072") "fill = random 0 8192\n" BUFFER(
          "bins", "u32", "8192") "[launch histogram_global]\ngrid = 512\nblock = 256\nargs = keys, bins, 131072, 0\n",
      "global atomics", "sectors that reach L2 are atomics", "atom.global" },
    { SMALL_HOPPER "@tests/report/limits.ptx", DATA "[launch one_counter]\ngrid = 96\nblock = 256\nargs = data\n",
      "global atomics", "100% of the sectors", "red.global" },
    { TWO_GPUS, PEER_COUNTER, "access to other GPUs' memory", "100% of the bytes", "" },
    { LIMITS, DATA "[launch adds]\ngrid = 4\nblock = 512\nargs = data, 200\n", "FP32 arithmetic", "FMA pipe",
      "add.f32" },
    { LIMITS, DATA "[launch adds]\ngrid = 32\nblock = 4\nargs = data, 200\n", "divergence", "4.0 of a warp's 32", "" },
    { LIMITS, DATA "[launch adds]\ngrid = 1\nblock = 512\nargs = data, 200\n", "too few blocks", "1 block for 4 SMs",
      "" },
    { LIMITS, "[launch sleeper]\ngrid = 4\nblock = 32\nargs = 4\n", "waiting for asynchronous work", "in sleeping",
      "nanosleep" },
    { LIMITS " --set gpu.launch_overhead_cycles=50000", "[launch sleeper]\ngrid = 4\nblock = 32\nargs = 1\n",
      "launch overhead", "98%", "" },
};

START_TEST(test_names_the_bottleneck)
{
    write_text("case.launch", verdicts[_i].launch);
    run_well("%s", verdicts[_i].arguments);
    g_autofree char *said = output_of("report"),
                    *start = g_strdup_printf("The bottleneck is %s:", verdicts[_i].bottleneck);
    assert_contains(said, start);
    assert_contains(said, verdicts[_i].evidence);
    assert_contains(said, verdicts[_i].line);
}
END_TEST

START_TEST(test_a_failed_launch_has_no_verdict)
{
    write_text("case.launch", DATA "[launch adds]\ngrid = 4\nblock = 512\nargs = data, 200\n");
    g_auto(Outcome) stopped = run_gpusim(LIMITS " --max-cycles 3000");
    assert_status(stopped, 1);
    g_autofree char *said = output_of("report");
    assert_contains(said, "run 1)\n  This launch did not finish (max_cycles), so it has no verdict.\nWrote");
}
END_TEST

/* 4 blocks of 16 warps make 200 turns of 8 adds. A V100's sub-core takes an add every second cycle, and there are 16.
 * A few moves use that pipe too. */
START_TEST(test_utilisation_is_work_over_capacity)
{
    write_text("case.launch", DATA "[launch adds]\ngrid = 4\nblock = 512\nargs = data, 200\n");
    run_well(LIMITS);
    assert_query("gpusim.db", "SELECT value FROM metrics WHERE name = 'gpusim__flops_f32.sum'", "3276800");
    ck_assert_double_eq_tol(query_number("SELECT value FROM metrics WHERE name LIKE 'sm__pipe_fma_cycles_active%'"),
                            100.0 * (64 * 200 * 8) * 2 / 16 / query_number("SELECT cycles FROM launches"), 0.5);
}
END_TEST

/* ---- The page */

static json_t *report_data(const char *options)
{
    g_autofree char *arguments = g_strconcat("report -o - ", options, NULL), *page = output_of(arguments);
    ck_assert_uint_lt(strlen(page), 5000000);
    return parse_json(strchr(strstr(page, "<script id=\"data\""), '>') + 1);
}

static char *visit_in_chromium(const char *page)
{
    g_autofree char *script_path = source_path("tests/report/visitor.js"), *script = read_text(script_path);
    g_autofree char *visited = g_strdup_printf("<body><script>%s</script>", script);
    g_autoptr(GString) text = g_string_new(page);
    ck_assert_uint_eq(g_string_replace(text, "<body>", visited, 1), 1);
    write_text("visited.html", text->str);

    g_autofree char *path = g_canonicalize_filename("visited.html", NULL),
                    *address = g_filename_to_uri(path, NULL, NULL);
    char *command[] = { "chromium",
                        "--headless",
                        "--no-sandbox",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-first-run",
                        "--host-resolver-rules=MAP * ~NOTFOUND",
                        "--user-data-dir=profile",
                        "--enable-logging=stderr",
                        "--virtual-time-budget=5000",
                        "--dump-dom",
                        address,
                        NULL };
    g_autoptr(GError) error = NULL;
    g_autofree char *log = NULL;
    char *seen = NULL;
    g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &seen, &log, NULL, &error);
    assert_no_error(error);
    ck_assert_msg(!strstr(log, "CONSOLE"), "%.1500s", strstr(log, "CONSOLE"));
    ck_assert_msg(!strstr(seen, "PROBLEM: "), "%.1500s", strstr(seen, "PROBLEM: "));
    return seen;
}

static void make_runs_of_every_kind(void)
{
    run_probe("--trace --sample 20");
    run_probe("--trace --set sm.scheduler=lrr --sample 0");
    write_text("case.launch", DATA "[launch adds]\ngrid = 4\nblock = 64\nargs = data, 5\nrepeat = 2\n");
    run_well(LIMITS);
    run_well("sweep --vary sm.scheduler=lrr,gto --config teaching probe.ptx");
    run_well("validate @workloads/speed/saxpy.ptx");
    g_auto(Outcome) stopped = run_gpusim(LIMITS " --max-cycles 100");
    assert_status(stopped, 1);
    write_text("case.launch", PEER_COUNTER);
    run_well(TWO_GPUS);
    run_probe("--functional");
    g_free(query("gpusim.db", "UPDATE launches SET kernel = '</script><img src=x>' WHERE launch_id = 3;"
                              "UPDATE metrics SET value = 0 WHERE name = 'smsp__inst_executed.sum' AND launch_id IN"
                              " (SELECT launch_id FROM launches WHERE status = 'max_cycles');"
                              "UPDATE sweep_points SET case_name = '<script>';"
                              "UPDATE validation_cases SET name = '<img src=x>'"));
}

START_TEST(test_page_in_a_browser)
{
    make_runs_of_every_kind();
    g_autofree char *page = output_of("report -o -"), *seen = visit_in_chromium(page);
    g_autofree char *cycles = format_number(query_number("SELECT cycles FROM launches WHERE launch_id = 1"));
    g_autofree char *cycles_figure = g_strconcat("Cycles", cycles, "Duration", NULL);
    g_autofree char *hardware =
        format_number(query_number("SELECT hardware FROM validation_figures WHERE name = 'cycles'"));
    const char *const expected[] = {
        "VISITED",
        "DRAGGING ZOOMS",
        cycles_figure,
        hardware,
        "probe&lt;script&gt;",
        "&lt;/script&gt;&lt;img src=x&gt;",
        "&lt;script&gt;&amp;\\N.cu",
        "&lt;script&gt;document.title = \"broken\"&lt;/script&gt;",
        "ld.global.f32 %f0, [%rd1];|16|32|", /* 16 warps with all their lanes */
        "|496 (32-way)|",                    /* 31 conflicts for each */
        "mul.f32 %f0, %f0, %f0;|160|8|",     /* ten turns of a quarter of the lanes */
        "|100%||\n",                         /* the branch splits every warp */
        "|32\n",                             /* sectors for each request */
        "sm.scheduler|gto|lrr",
        "under the scheduler lrr",
        "stream 1",
        "#study=Sweep-1, charts: 1",
        "#study=Validation-1, charts: 2",
        "simulated cycles",
        "0|NVLink|197 kB|", /* a sector from each lane of 192 warps */
        "This run failed (max_cycles)",
        "This launch did not finish (max_cycles)",
        "This launch was not timed",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_contains(seen, expected[i]);
    ck_assert(!strstr(seen, "VISITED broken"));
}
END_TEST

static double sum_of_bins(const json_t *report, const char *view, const char *column)
{
    const json_t *series = json_object_get(json_array_get(json_object_get(report, "launches"), 0), "series");
    const json_t *bins = json_object_get(json_object_get(json_object_get(series, view), "sums"), column);
    ck_assert_uint_le(json_array_size(bins), 2048);
    double sum = 0;
    for (size_t i = 0; i < json_array_size(bins); i++)
        sum += json_number_value(json_array_get(bins, i));
    return sum;
}

static const char *const columns[][2] = { { "samples", "issued" },
                                          { "stall_samples", "wait" },
                                          { "partition_samples", "l2_sectors" } };

START_TEST(test_bins_add_up_to_the_views)
{
    write_text("case.launch", DATA "[launch adds]\ngrid = 5\nblock = 128\nargs = data, 150\n");
    run_well(LIMITS " --sample 1 --sample-stalls 3");
    g_autoptr(json_t) whole = report_data(""), part = report_data("--window 3:2700");
    g_autofree char *all = g_strdup_printf("SELECT sum(%s) FROM %s", columns[_i][1], columns[_i][0]);
    g_autofree char *some = g_strconcat(all, " WHERE cycle >= 3 AND cycle < 2700", NULL);
    ck_assert(query_number(some) > 0 && query_number(some) < query_number(all));
    ck_assert_double_eq(sum_of_bins(whole, columns[_i][0], columns[_i][1]), query_number(all));
    ck_assert_double_eq(sum_of_bins(part, columns[_i][0], columns[_i][1]), query_number(some));
}
END_TEST

START_TEST(test_a_million_cycles_make_a_small_page)
{
    write_text("case.launch", "[launch sleeper]\ngrid = 4\nblock = 32\nargs = 1000\n");
    run_well(LIMITS " --sample 1");
    ck_assert_double_ge(query_number("SELECT cycles FROM launches"), 1e6);
    g_autoptr(json_t) report = report_data("");
    ck_assert_double_eq(sum_of_bins(report, "samples", "issued"),
                        query_number("SELECT value FROM metrics WHERE name = 'smsp__inst_executed.sum'"));
}
END_TEST

static char *launches_in(const char *options)
{
    g_autoptr(json_t) report = report_data(options);
    GString *ids = g_string_new(NULL);
    const json_t *launches = json_object_get(report, "launches");
    for (size_t i = 0; i < json_array_size(launches); i++)
        g_string_append_printf(ids, "%.0f ", json_number_at(json_array_get(launches, i), "launch_id"));
    return g_string_free(g_string_append(ids, json_text_at(report, "opening")), FALSE);
}

/* Run 1 has launches 1 to 100 of a short sleep, 101 of a long one, and 102 of another kernel. Run 2 has 103. */
START_TEST(test_chooses_among_many_launches)
{
    write_text("case.launch", DATA "[launch short]\nkernel = sleeper\ngrid = 1\nblock = 32\nargs = 1\nrepeat = 100\n"
                                   "[launch sleeper]\ngrid = 1\nblock = 32\nargs = 9\n"
                                   "[launch one_counter]\ngrid = 1\nblock = 32\nargs = data\n");
    run_well(LIMITS);
    run_probe("");
    const char *const choices[][2] = {
        { "", "103 101 102 " },
        { "", "run=2" },
        { "--run 1,2", "launch=101&beside=103" },
        { "--launch 103,7", "103 7 launch=103&beside=7" },
        { "--kernel counter", "102 launch=102&beside=0" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *chosen = launches_in(choices[i][0]);
        assert_contains(chosen, choices[i][1]);
    }
    g_autofree char *said = output_of("report");
    assert_contains(said, "with 24 of the launches");
}
END_TEST

static const char *const overwriters[] = { "report", "trace", "graph" };

START_TEST(test_overwrites_no_database)
{
    run_probe("--trace");
    g_free(query("gpusim.db", "VACUUM INTO 'other.svg'"));
    g_auto(Outcome) outcome = run_gpusim("%s -o other.svg", overwriters[_i]);
    assert_status(outcome, 2);
    assert_contains(outcome.err, "other.svg: it is a database");
    assert_query("other.svg", "SELECT count(*) FROM runs", "1");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_names_the_bottleneck, verdicts);
    tcase_add_test(tests, test_a_failed_launch_has_no_verdict);
    tcase_add_test(tests, test_utilisation_is_work_over_capacity);
    tcase_add_test(tests, test_page_in_a_browser);
    ADD_TABLE_TEST(tests, test_bins_add_up_to_the_views, columns);
    tcase_add_test(tests, test_a_million_cycles_make_a_small_page);
    tcase_add_test(tests, test_chooses_among_many_launches);
    ADD_TABLE_TEST(tests, test_overwrites_no_database, overwriters);
}
