/* gpusim sweep on this machine. The launch overhead adds to the cycles one for one, which gives known answers. */
#include "sim/stats/merge.h"
#include "sim/sweep/results.h"
#include "tests/query.h"
#include "tests/support.h"

#include <string.h>

#define SWEEP "sweep --config teaching "

/* a.ptx stores its second argument; b.launch is the same kernel over more blocks; spin.ptx never ends. */
static void write_cases(void)
{
    write_text("a.ptx",
               ".version 7.0\n.target sm_70\n.address_size 64\n.entry k(.param .u64 p, .param .u32 v) {\n"
               ".reg .b64 a; .reg .b32 x; ld.param.u64 a, [p]; ld.param.u32 x, [v]; st.global.u32 [a], x; ret; }\n");
    write_text("a.launch", "[buffer x]\ntype = u32\ncount = 1\n[launch k]\ngrid = 1\nblock = 32\nargs = x, 1\n");
    write_text(
        "a.b.launch",
        "[buffer x]\ntype = u32\nfill = file x.bin\n[launch k]\ngrid = 500\nblock = 64\nargs = x, 1\nrepeat = 2\n");
    write_text("x.bin", "1234");
    write_text(
        "spin.ptx",
        ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() {\n"
        ".reg .b64 t; .reg .pred p; L: mov.u64 t, %clock64; setp.ne.u64 p, t, 0x7fffffffffff; @p bra L; ret; }\n");
    write_text("spin.launch", "[launch k]\ngrid = 1\nblock = 32\n");
}

static void must_run(const char *arguments)
{
    g_auto(Outcome) outcome = run_gpusim("%s", arguments);
    assert_status(outcome, 0);
}

START_TEST(test_points_equal_single_runs)
{
    write_cases();
    must_run(SWEEP
             "--vary sm.scheduler=lrr,gto --vary gpu.launch_overhead_cycles=0..200:100 --sample 100 a.ptx a.b.launch");
    assert_query("gpusim.db", "SELECT count(*), sum(status = 'ok') FROM sweep_results", "12|12");
    assert_query(
        "gpusim.db",
        "SELECT cycles - min(cycles) OVER () FROM sweep_results WHERE case_name = 'a.b' AND setting GLOB '*lrr*'",
        "0\n200\n400");
    assert_query("gpusim.db", "PRAGMA foreign_key_check", "");

    g_autofree char *command =
        query("gpusim.db", "SELECT command FROM sweep_runs JOIN runs USING (run_id) WHERE point_id = 11");
    assert_contains(command, "--set=sm.scheduler=gto --set=gpu.launch_overhead_cycles=100");
    g_autofree char *script = g_strconcat("gpusim --db one.db", command + strlen("gpusim"), NULL);
    g_auto(Outcome) alone = run_shell(script);
    assert_status(alone, 0);
    const char *const figures[] = { "SELECT name, value FROM metrics", "SELECT op, warp_cycles FROM instructions",
                                    "SELECT cycle, sm, issued FROM samples" };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *of_point =
            g_strconcat(figures[i], " JOIN launches USING (launch_id) WHERE run_id = 11 ORDER BY 1, 2", NULL);
        g_autofree char *of_run = g_strconcat(figures[i], " ORDER BY 1, 2", NULL), *expected = query("one.db", of_run);
        g_autofree char *merged = query("gpusim.db", of_point);
        ck_assert_msg(*expected && g_str_equal(merged, expected), "%s differs", figures[i]);
    }
}
END_TEST

/* Speedups of 2 and 8 have a geometric mean of 4. */
START_TEST(test_table_csv_and_chart)
{
    write_cases();
    must_run(SWEEP "--vary l1.ways=2,4 a.ptx a.b.launch");
    g_free(query(
        "gpusim.db",
        "UPDATE metrics SET value = (SELECT CASE run_id WHEN 1 THEN 50 WHEN 2 THEN 100 WHEN 3 THEN 500 ELSE 4000 END"
        " FROM launches WHERE launch_id = metrics.launch_id) WHERE name = '" CYCLES_METRIC "'"));
    g_auto(Outcome) outcome =
        run_gpusim(SWEEP "--vary l1.ways=2,4 a.ptx a.b.launch --baseline L1.ways=4 --metric cycles "
                         "--metric registers --csv out/t.csv");
    assert_contains(outcome.out, "Cycles, and the speedup over l1.ways=4\n"
                                 "  l1.ways    a            a.b          geomean\n"
                                 "  2         50  2.000x  1,000  8.000x   4.000x\n"
                                 "  4        100  1.000x  8,000  1.000x   1.000x\n");
    g_autofree char *csv = read_text("out/t.csv"), *chart = read_text("gpusim.svg");
    assert_contains(csv, "case,l1.ways,status,cycles,cycles_speedup,registers,registers_ratio,error\na,2,ok,50,2,");
    assert_contains(csv, "\na.b,2,ok,1000,8,");
    ck_assert(g_regex_match_simple("<title>2<.*<title>8<.*<title>4<.*>geomean<", chart, G_REGEX_DOTALL, 0));
}
END_TEST

static const struct {
    const char *arguments, *says;
} charts[] = {
    { "--vary l1.ways=1..5 a.ptx a.b.launch", "<circle" },
    { "--vary sm.scheduler=lrr,gto --vary l1.ways=1..16:x2 --metric ipc a.ptx", ">IPC of an SM<" },
    { "--vary l1.ways=1..3 --vary l2.ways=1..3 a.ptx a.b.launch", "Speedup over l1.ways=1 l2.ways=1 (geomean)" },
    { "--vary 'gpu.name=<script>,\"=a,b\"' a.ptx", ">&lt;script&gt;<" },
};

START_TEST(test_chart_is_sound)
{
    write_cases();
    g_auto(Outcome) outcome = run_gpusim(SWEEP "%s", charts[_i].arguments);
    assert_status(outcome, 0);
    g_autofree char *chart = read_text("gpusim.svg");
    assert_contains(chart, charts[_i].says);
    ck_assert(!g_regex_match_simple("\\b(nan|inf)\\b", chart, 0, 0));
    g_autoptr(GError) error = NULL;
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&(GMarkupParser){ 0 }, 0, NULL, NULL);
    ck_assert(g_markup_parse_context_parse(parser, chart, -1, &error) &&
              g_markup_parse_context_end_parse(parser, &error));
}
END_TEST

/* The second sweep takes over the first one's points. */
START_TEST(test_truncated_points)
{
    write_cases();
    must_run(SWEEP "--vary stop-after=100,200 a.b.launch");
    g_auto(Outcome) outcome = run_gpusim(SWEEP "--vary stop-after=100,200,9999999 a.b.launch");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "(truncated) ");
    assert_query("gpusim.db", "SELECT status, speedup IS NULL FROM sweep_results WHERE sweep_id = 2",
                 "truncated|0\ntruncated|0\nok|1");
    g_autofree char *csv = read_text("gpusim.csv");
    ck_assert_msg(g_regex_match_simple(",100,truncated,\\d+,1,\n.*\n.*,ok,\\d+,,\n", csv, 0, 0), "%s", csv);
}
END_TEST

START_TEST(test_report_draws_the_same_metric)
{
    write_cases();
    must_run(SWEEP "--vary l1.ways=2,4 --metric ipc a.ptx");
    g_auto(Outcome) outcome = run_gpusim("report -o -");
    ck_assert(g_regex_match_simple("(>|u003[eE])IPC of an SM(<|.u003[cC])", outcome.out, 0, 0));
}
END_TEST

START_TEST(test_warns_of_an_unused_parameter)
{
    write_cases();
    g_auto(Outcome) unused = run_gpusim(SWEEP "--vary swl.warps=1,8 a.ptx");
    assert_contains(unused.err, "warning: swl.warps has no effect on a run that does not use swl; "
                                "--set sm.scheduler=swl chooses it\n");
    g_auto(Outcome) used = run_gpusim(SWEEP "--set swl.warps=8 --vary sm.scheduler=lrr,gto,swl a.ptx");
    assert_status(used, 0);
    ck_assert_msg(!strstr(used.err, "warning"), "%s", used.err);
}
END_TEST

START_TEST(test_failures_stop_no_other_point)
{
    write_cases();
    write_text("bad.ptx", "not PTX");
    g_auto(Outcome) outcome = run_gpusim(SWEEP "--vary sm.scheduler=gto,none --max-cycles 5000 bad.ptx spin.ptx a.ptx");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "5 of 6 points failed");
    assert_query("gpusim.db",
                 "SELECT case_name, status, error GLOB '*no scheduler*', error GLOB 'bad.ptx:1:*', error GLOB "
                 "'*cycles*' FROM sweep_points",
                 "bad|failed|0|1|0\nbad|failed|1|0|0\nspin|failed|0|0|1\nspin|failed|1|0|0\na|ok|NULL|NULL|NULL\na|"
                 "failed|1|0|0");

    g_auto(Outcome) hung = run_gpusim(SWEEP "--vary l1.ways=4 --timeout 1 spin.ptx a.ptx");
    assert_contains(
        hung.err,
        "1 of 2 points failed, and the same command tries them again:\nspin with l1.ways=4: no result within 1 s");
}
END_TEST

static const struct {
    const char *between, *arguments, *runs;
} reruns[] = {
    { "", "--vary l1.ways=2,4 a.ptx a.b.launch --jobs 1 --metric time", "4|1" },
    { "", "--vary l1.ways=2,4 a.ptx a.b.launch a.launch", "4|1" },
    { "", "--vary l1.ways=2,4,8 a.ptx a.b.launch", "6|2" },
    { "", "--vary l1.ways=2,4 a.ptx a.b.launch --fresh", "8|2" },
    { "", "--vary l1.ways=2,4 a.ptx a.b.launch --cache cold", "8|2" },
    { "echo >>a.launch", "--vary l1.ways=2,4 a.ptx a.b.launch", "6|2" },
    { "printf 4321 >x.bin", "--vary l1.ways=2,4 a.ptx a.b.launch", "6|2" },
    { "echo >>a.ptx", "--vary l1.ways=2,4 a.ptx a.b.launch", "8|2" },
    { "printf '[l2]\\nways = 8\\n' >>base.ini", "--vary l1.ways=2,4 a.ptx a.b.launch", "8|2" },
};

START_TEST(test_runs_only_what_changed)
{
    write_cases();
    write_text("base.ini", "inherit = teaching\n");
    write_text("mine.ini", "inherit = base.ini\n");
    g_autofree char *script = g_strdup_printf("gpusim sweep --config mine.ini --vary l1.ways=2,4 a.ptx a.b.launch\n%s\n"
                                              "gpusim sweep --config mine.ini %s",
                                              reruns[_i].between, reruns[_i].arguments);
    g_auto(Outcome) outcome = run_shell(script);
    assert_status(outcome, 0);
    assert_query("gpusim.db", "SELECT count(*), (SELECT count(*) FROM sweeps) FROM runs", reruns[_i].runs);
    assert_query("gpusim.db", "SELECT count(*) FROM sweep_results WHERE cycles IS NULL", "0");
}
END_TEST

/* The second point cannot end, so the sweep is killed with one point stored, one running, and the third waiting. */
START_TEST(test_resumes_after_a_kill)
{
    write_cases();
    g_auto(Outcome) outcome =
        run_shell("sweep='gpusim " SWEEP "--vary l1.ways=4 --jobs 2 a.ptx spin.ptx a.b.launch'\n"
                  "$sweep & victim=$!\n"
                  "until [ -f gpusim.db.sweep-*/[0-9a-f]*.json ] && [ \"$(gpusim export 'SELECT count(*) n FROM "
                  "runs')\" != \"n\n0\" ] &&\n"
                  "    grep -qs 'grid = 500' gpusim.db.sweep-*/*.db; do kill -0 $victim; sleep 0.05; done 2>/dev/null\n"
                  "! $sweep 2>refusal\n"
                  "kill -9 $victim; wait $victim || true\n"
                  "cp gpusim.db.sweep-*/*.db waiting.db\n"
                  "cp a.ptx spin.ptx; cp a.launch spin.launch\n"
                  "$sweep; ls");
    assert_status(outcome, 0);
    g_autofree char *refusal = read_text("refusal"), *seconds = query("waiting.db", "SELECT host_seconds FROM runs");
    assert_contains(refusal, "another gpusim is running this sweep");
    assert_contains(outcome.err, "1 of 3 points are in the database already");
    ck_assert_msg(!strstr(outcome.out, ".sweep-"), "%s", outcome.out);
    assert_query("gpusim.db", "SELECT count(*), sum(status = 'ok') FROM runs", "3|3");
    assert_query("gpusim.db", "SELECT host_seconds FROM runs WHERE run_id = 3", seconds);
}
END_TEST

/* The second sweep must see the change in what the plug-in includes. */
START_TEST(test_passes_on_a_plugin)
{
    write_cases();
    write_text("mine.c", "#include \"policy.inc\"\n");
    g_auto(Outcome) outcome = run_shell(
        "export XDG_CACHE_HOME=$PWD; for model in gto lrr; do\n"
        "sed \"s/$model/mine/g\" \"$SOURCE/sim/policy/$model.c\" >policy.inc\n"
        "gpusim " SWEEP
        "--plugin mine.c --vary sm.scheduler=gto,mine,lrr \"$SOURCE/workloads/labs/3-memory/transpose.ptx\"; done");
    assert_status(outcome, 0);
    assert_query("gpusim.db",
                 "SELECT a.sweep_id, b.setting FROM sweep_results a JOIN sweep_results b USING (sweep_id, cycles)"
                 " WHERE a.setting GLOB '*mine' AND b.setting != a.setting ORDER BY 1",
                 "1|sm.scheduler=gto\n2|sm.scheduler=lrr");
}
END_TEST

/* A stand-in for nvcc, which notes each call. */
START_TEST(test_compiles_a_source_once)
{
    write_cases();
    write_text("nvcc", "#!/bin/sh\necho \"$*\" | grep -o 'DN=.' >>calls; cat a.ptx");
    g_auto(Outcome) outcome = run_shell("chmod +x nvcc; touch c.cu; cp a.launch c.launch\n"
                                        "NVCC=./nvcc gpusim " SWEEP
                                        "--vary cflags=-DN=1,-DN=2 --vary l1.ways=2,4 c.cu >/dev/null; cat calls");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.out, "DN=1\nDN=2\n");
}
END_TEST

START_TEST(test_programs_go_through_run)
{
    write_text("app", "#!/bin/sh\necho \"$#:$1\" >>calls; exit 3\n");
    g_auto(Outcome) outcome =
        run_shell("chmod +x app; gpusim " SWEEP "--vary l1.ways=2 --jobs 1 app './app \"$x y\"' -- ./app --db z");
    assert_status(outcome, 1);
    assert_query("gpusim.db", "SELECT case_name, error GLOB '*its exit status is 3*' FROM sweep_points",
                 "app|1\napp '$x y'|1\napp --db z|1");
    g_autofree char *calls = read_text("calls");
    ck_assert_str_eq(calls, "0:\n1:$x y\n2:--db\n");
}
END_TEST

static const struct {
    const char *arguments, *says;
} refusals[] = {
    { "a.ptx", "say what to vary" },
    { "--vary l1.ways=2", "name a case" },
    { "--vary l1.ways a.ptx", "it must be KEY=A,B" },
    { "--vary l1.wais=2,4 a.ptx", "l1.ways" },
    { "--vary ways=2 a.ptx", "nor one of the options config," },
    { "--vary l1.ways=2,,4 a.ptx", "an empty value" },
    { "--vary l1.ways=2,1..3 a.ptx", "the value '2' twice" },
    { "--vary l1.ways=2 --vary L1.WAYS=4 a.ptx", "varied twice" },
    { "--vary l1.ways=4..2 a.ptx", "does not rise" },
    { "--vary l1.ways=0..8:x2 a.ptx", "does not rise" },
    { "--vary l1.ways=1..99999999999 a.ptx", "up to nine digits" },
    { "--vary 'gpu.name=\"a' a.ptx", "a quote that is not closed" },
    { "--vary l1.ways=1..999999999 a.ptx", "more than 10000 points" },
    { "--vary l1.ways=1..100 --vary l2.ways=1..100 a.ptx spin.ptx", "more than 10000 points" },
    { "--vary l1.ways=2,4 --baseline l1.ways=8 a.ptx", "'8' is not among the values" },
    { "--vary l1.ways=2,4 --baseline l2.ways=2 a.ptx", "for a key of --vary" },
    { "--vary l1.ways=2 missing.ptx", "no such file, folder or program" },
    { "--vary l1.ways=2 x.bin", "not a case" },
    { "--vary l1.ways=2 --no-db a.ptx", "--no-db" },
    { "--vary l1.ways=2 --no-wait a.ptx", "go with --slurm" },
    { "--vary l1.ways=2 --db no/such.db a.ptx", "cannot make the sweep's folder" },
    { "--vary l1.ways=2 --db a.launch a.ptx", "not a gpusim database" },
    { "--vary l1.ways=2 --metric cylces a.ptx", "did you mean 'cycles'" },
    { "--slurm-job .", "this is none" },
};

START_TEST(test_refusal)
{
    write_cases();
    g_auto(Outcome) outcome = run_gpusim(SWEEP "%s", refusals[_i].arguments);
    assert_status(outcome, 2);
    assert_contains(outcome.err, refusals[_i].says);
}
END_TEST

/* Tables that merge.c has never heard of. */
START_TEST(test_merge_follows_foreign_keys)
{
    const char *const paths[] = { "into.db", "from.db" };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        sql_close(sql_open(paths[i], NULL));
        g_free(query(paths[i], "CREATE TABLE things (thing_id INTEGER PRIMARY KEY, n);"
                               "CREATE TABLE parts (owner REFERENCES things, other_id, PRIMARY KEY (other_id, owner));"
                               "CREATE TABLE extras (thing_id INTEGER PRIMARY KEY REFERENCES things);"
                               "CREATE TABLE words (word TEXT PRIMARY KEY); INSERT INTO words VALUES ('same');"
                               "INSERT INTO things VALUES (1, 7), (2, 8); INSERT INTO parts VALUES (2, 5), (NULL, 6);"
                               "INSERT INTO extras VALUES (1)"));
    }
    g_autoptr(Sql) sql = sql_open("into.db", NULL);
    merge_begin(sql, "from.db");
    ck_assert(merge_commit(sql, NULL));
    assert_query("into.db", "SELECT * FROM things", "1|7\n2|8\n3|7\n4|8");
    assert_query("into.db", "SELECT * FROM parts ORDER BY rowid", "2|5\nNULL|6\n4|5\nNULL|6");
    assert_query("into.db", "SELECT * FROM extras", "1\n3");
    assert_query("into.db", "SELECT * FROM words", "same");
}
END_TEST

/* Or else a merge would leave its numbers as they were. */
START_TEST(test_every_id_in_the_schema_is_a_key)
{
    sql_close(sql_open("new.db", NULL));
    assert_query("new.db",
                 "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND "
                 "c.name GLOB '*_id'"
                 " AND c.name NOT IN (SELECT \"from\" FROM pragma_foreign_key_list(t.name))"
                 " AND NOT (c.pk = 1 AND (SELECT max(pk) FROM pragma_table_info(t.name)) = 1)",
                 "");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, test_points_equal_single_runs);
    tcase_add_test(tests, test_table_csv_and_chart);
    ADD_TABLE_TEST(tests, test_chart_is_sound, charts);
    tcase_add_test(tests, test_truncated_points);
    tcase_add_test(tests, test_report_draws_the_same_metric);
    tcase_add_test(tests, test_warns_of_an_unused_parameter);
    tcase_add_test(tests, test_failures_stop_no_other_point);
    ADD_TABLE_TEST(tests, test_runs_only_what_changed, reruns);
    tcase_add_test(tests, test_resumes_after_a_kill);
    tcase_add_test(tests, test_passes_on_a_plugin);
    tcase_add_test(tests, test_compiles_a_source_once);
    g_autofree char *stand_in = build_path("sim/cuda/lib/libcuda.so.1"); /* built only with the CUDA Toolkit */
    if (g_file_test(stand_in, G_FILE_TEST_EXISTS))
        tcase_add_test(tests, test_programs_go_through_run);
    ADD_TABLE_TEST(tests, test_refusal, refusals);
    tcase_add_test(tests, test_merge_follows_foreign_keys);
    tcase_add_test(tests, test_every_id_in_the_schema_is_a_key);
}
