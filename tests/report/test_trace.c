/* --trace, gpusim trace and gpusim graph, and what they and gpusim report refuse. */
#include "tests/report/runs.h"

#include <string.h>

/* ---- Traces */

/* A warp's time after its last issue is in no row of the trace. */
START_TEST(test_trace_adds_up_to_the_stalls)
{
    static const char *const stalls[] = { "wait", "long_scoreboard", "math_pipe_throttle", "no_instruction" };
    write_text("case.launch",
               BUFFER("a", "f32", "2048") BUFFER(
                   "c", "f32", "16384") "[launch sgemm_tiled]\ngrid = 1\nblock = 256\nargs = a, a, c, 128, 16\n");
    run_well(APP("sgemm_tiled") " --trace-window :1000000 --sample 0");
    assert_query(
        "gpusim.db",
        "SELECT count(*), sum(sectors), sum(wavefronts), sum(dispatch_cycles), sum(not_selected_cycles) FROM trace"
        " EXCEPT SELECT sum(executed), sum(sectors), sum(wavefronts), sum(stall_dispatch_stall), "
        "sum(stall_not_selected) FROM instructions",
        "");
    for (size_t i = 0; i < G_N_ELEMENTS(stalls); i++) {
        g_autofree char *traced =
            g_strdup_printf("SELECT sum(held_cycles * (held_stall IS s) + operand_cycles * (operand_stall IS s)"
                            " + throttled_cycles * (throttle_stall IS s)) FROM trace, (SELECT '%s' AS s)",
                            stalls[i]);
        g_autofree char *counted = g_strdup_printf("SELECT sum(stall_%s) FROM instructions", stalls[i]);
        ck_assert_double_gt(query_number(counted), 0);
        ck_assert_double_eq(query_number(traced), query_number(counted));
    }
}
END_TEST

static const char *const bounds[][2] = {
    { "--trace", "0|0|0|4|1|16" },
    { "--trace-sms 2-3 --trace-launches 17", "2|3|0|4|17|17" },
    { "--trace-window 2000:4000", "0|0|2|3|1|16" },
    { "--trace-window 1000:", "0|0|1|5|1|16" },
};

/* Each of 18 launches issues once every thousand cycles, eight times, on every SM. */
START_TEST(test_trace_is_bounded)
{
    write_text("case.launch", "[launch sleeper]\ngrid = 4\nblock = 32\nargs = 8\nrepeat = 18\n");
    run_well(LIMITS " %s", bounds[_i][0]);
    assert_query(
        "gpusim.db",
        "SELECT min(sm), max(sm), min(cycle) / 1000, max(cycle) / 1000, min(launch_id), max(launch_id) FROM trace",
        bounds[_i][1]);
}
END_TEST

/* The pipe takes an add every second cycle, and the pipe and the warp are then ready together. GTO gives each add of a
 * turn to the same warp; LRR goes round the sub-core's four. */
START_TEST(test_chart_tells_the_schedulers_apart)
{
    write_text("case.launch", DATA "[launch adds]\ngrid = 1\nblock = 512\nargs = data, 100\n");
    run_well(LIMITS " --trace --set sm.scheduler=gto");
    run_well(LIMITS " --trace --set sm.scheduler=lrr");
    g_autofree char *greedy = output_of("trace --run 1 --window 1000:1080"),
                    *round = output_of("trace --window 1000:1080 --sub-core 1");
    assert_contains(greedy, "scheduler gto");
    assert_contains(round, "scheduler lrr");
    ck_assert(strstr(round, "sub-core 1") && !strstr(round, "sub-core 0"));
    ck_assert_msg(g_regex_match_simple("(#[^#\n]){8}", greedy, 0, 0), "%s", greedy);
    ck_assert_msg(!g_regex_match_simple("(#[^#\n]){4}", round, 0, 0), "%s", round);
    ck_assert_msg(g_regex_match_simple("(#[^#\n]{7}){3}", round, 0, 0), "%s", round);
}
END_TEST

START_TEST(test_perfetto_has_every_issue_and_launch)
{
    run_probe("--trace-sms 0-1");
    g_autofree char *warps_text = output_of("trace -o -"), *timeline_text = output_of("trace --timeline -o -");
    g_autoptr(json_t) warps = parse_json(warps_text), timeline = parse_json(timeline_text);
    const json_t *events = json_object_get(warps, "traceEvents");
    double issues = 0, end = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        issues += g_strcmp0(json_text_at(event, "cat"), "issue") == 0;
        ck_assert(!json_object_get(event, "ts") || json_number_at(event, "ts") >= end - 1e-9); /* within a track */
        end = json_number_at(event, "ts") + json_number_at(event, "dur");
    }
    ck_assert_double_eq(issues, query_number("SELECT count(*) FROM trace"));
    assert_contains(warps_text, "\"line\":\"<script>&\\\\N.cu:5\"");

    const json_t *launch = json_array_get(json_object_get(timeline, "traceEvents"), 2);
    ck_assert_str_eq(json_text_at(launch, "name"), "probe<script>");
    ck_assert_double_eq_tol(json_number_at(launch, "dur"), query_number("SELECT cycles FROM launches") / 1000, 1e-9);
}
END_TEST

/* ---- Graphs */

static const char *const graphs[][4] = {
    { "flow", "its branch splits 100% of the warps", "75% of threads", "90% of threads" },
    { "flow", "run 160 times, by 8 lanes", "Control flow of probe&lt;script&gt;", "&lt;script&gt;&amp;\\N.cu:" },
    { "memory", "2.05 kB read", "2.05 kB written", "97% conflicts" }, /* 512 words each way, and 31 passes of 32 */
};

START_TEST(test_graphviz_draws_the_figures)
{
    run_probe("");
    run_well("graph --kind %s -o drawn.svg", graphs[_i][0]);
    g_autofree char *picture = read_text("drawn.svg");
    for (int i = 1; i < 4; i++)
        assert_contains(picture, graphs[_i][i]);
    ck_assert(!strstr(picture, "<script"));
}
END_TEST

/* A sector goes from each lane of 192 warps. */
START_TEST(test_graph_of_a_system)
{
    write_text("case.launch", PEER_COUNTER);
    run_well(TWO_GPUS);
    run_well("graph --kind system -o links.svg");
    run_well("graph --kind memory -o memory.svg");
    g_autofree char *links = read_text("links.svg"), *memory = read_text("memory.svg");
    assert_contains(links, "gpu7");
    assert_contains(links, "sent 197 kB");
    assert_contains(memory, "NVLink");
    assert_contains(memory, "197 kB written");
}
END_TEST

START_TEST(test_graph_without_graphviz)
{
    run_probe("--functional");
    g_setenv("PATH", "/nowhere", TRUE);
    g_auto(Outcome) outcome = run_gpusim("graph -o flow.svg");
    assert_status(outcome, 0);
    assert_contains(outcome.err, "Graphviz is not installed");
    g_autofree char *dot = read_text("flow.dot");
    assert_contains(dot, "share of the instructions");
    ck_assert(!g_file_test("flow.svg", G_FILE_TEST_EXISTS));
}
END_TEST

/* ---- Bad usage */

static const char *const refusals[][2] = {
    { "report missing.db", "missing.db: " },
    { "report probe.ptx", "probe.ptx: this is not a gpusim database" },
    { "report gpusim.db out.html", "-o names the output" },
    { "report -o ./gpusim.db", "it is a database" },
    { "report --run 2", "there is no run 2; the last is 1" },
    { "report --launch 1-9999999", "more than 1024 numbers" },
    { "report --kernel nothing", "no launch's kernel has 'nothing'" },
    { "report --window 9:3", "--window's end" },
    { "graph -o flow.txt", "must end in .svg" },
    { "graph --kind pie", "flow, memory or system" },
    { "graph --kind system", "has one GPU" },
    { "trace", "simulate with --trace" },
    { "trace --timeline", "needs -o" },
    { "probe.ptx --trace --no-db", "cannot go with --no-db" },
    { "probe.ptx --trace-sms 80", "an SM in --trace-sms" },
};

START_TEST(test_refusals)
{
    run_probe("");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_auto(Outcome) outcome = run_gpusim("%s", refusals[i][0]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, refusals[i][1]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, test_trace_adds_up_to_the_stalls);
    ADD_TABLE_TEST(tests, test_trace_is_bounded, bounds);
    tcase_add_test(tests, test_chart_tells_the_schedulers_apart);
    tcase_add_test(tests, test_perfetto_has_every_issue_and_launch);
    ADD_TABLE_TEST(tests, test_graphviz_draws_the_figures, graphs);
    tcase_add_test(tests, test_graph_of_a_system);
    tcase_add_test(tests, test_graph_without_graphviz);
    tcase_add_test(tests, test_refusals);
}
