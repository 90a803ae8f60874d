/* gpusim run, on the programs that Makefile.inc builds. */
#include "sim/host/json.h"
#include "tests/query.h"
#include "tests/support.h"

#include <unistd.h>

/* In scenes.cu: 2 * 3 * (11 + 22 + 33 + 3) - 0.5, cut to an integer. */
#define LIST_OUTPUT "sum 413\n"

static Outcome run_program(const char *options, const char *program)
{
    g_autofree char *folder = build_path("tests/program");
    if (!g_file_test("built", G_FILE_TEST_EXISTS))
        ck_assert_int_eq(symlink(folder, "built"), 0);
    return run_gpusim("run --threads 1 %s %s", options, program);
}

static json_t *parse(const char *text)
{
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    ck_assert_msg(value, "not JSON: %.500s", text);
    return value;
}

START_TEST(test_summary_and_database)
{
    g_auto(Outcome) outcome = run_program("--sample 100", "built/scenes list");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.out, LIST_OUTPUT);
    assert_contains(outcome.err, "built/scenes on Tesla V100 SXM2: 4 launches and 6 copies in ");
    const char *rows[] = { "%.* 3 .*  fill$", "%.* 1 .*  walk$", "%.* 5 .* 68 B  \\[CUDA memcpy HtoD\\]$" };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        ck_assert_msg(g_regex_match_simple(rows[i], outcome.err, G_REGEX_MULTILINE, 0), "%s", outcome.err);
    assert_query("gpusim.db", "SELECT status FROM runs", "ok");
    assert_query("gpusim.db", "SELECT group_concat(label), min(cycles) > 0 FROM launches", "fill,fill,fill,walk|1");
    assert_query("gpusim.db", "SELECT count(*), sum(bytes) FROM copies", "6|72");
    assert_query(
        "gpusim.db",
        "SELECT (SELECT sum(issued) FROM samples) = sum(value) FROM metrics WHERE name = 'smsp__inst_executed.sum'",
        "1");
    assert_query("gpusim.db", "SELECT count(*) > 0 FROM instructions WHERE source_file LIKE '%/other_file.cu'", "1");
}
END_TEST

static const struct {
    const char *options, *timed;
} choices[] = {
    { "", "xxxx" },
    { "--functional", "...." },
    { "--only walk", "...x" },
    { "--only 1 --only fill@3", "x.x." },
    { "--plugin @tests/program/own_policy.c --set sm.scheduler=own --only 4", "...x" },
};

START_TEST(test_json_has_cycles_for_the_chosen_launches)
{
    g_auto(Outcome) outcome = run_program(choices[_i].options, "--json --no-db built/scenes list");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.err, LIST_OUTPUT);
    g_autoptr(json_t) summary = parse(outcome.out);
    const json_t *launches = json_object_get(summary, "launches");
    ck_assert_uint_eq(json_array_size(launches), 4);
    for (size_t i = 0; i < 4; i++) {
        const json_t *launch = json_array_get(launches, i);
        ck_assert_int_eq(json_is_integer(json_object_get(launch, "cycles")), choices[_i].timed[i] == 'x');
        ck_assert_double_eq(json_number_at(launch, "number"), (double)i + 1);
        ck_assert_double_gt(json_number_at(launch, "warp_instructions"), 0);
    }
    ck_assert_uint_eq(json_array_size(json_object_get(summary, "copies")), 6);
    ck_assert(!g_file_test("gpusim.db", G_FILE_TEST_EXISTS));
}
END_TEST

/* `runs` has the status of each run in the database, or is NULL where there must be no database. */
static const struct {
    const char *command;
    int exit_status;
    const char *status, *message;
    size_t launches;
    const char *runs;
} endings[] = {
    { "built/scenes unwaited", 0, "ok", NULL, 1, "ok" },
    { "built/scenes _exit", 0, "ok", NULL, 1, "ok" },
    { "built/scenes helper", 0, "ok", NULL, 1, "ok" },
    { "built/scenes twins", 0, "ok", NULL, 2, "ok\nok" },
    { "-- built/scenes plain --help", 0, "ok", NULL, 1, "ok" },
    { "--stop-after 1 --functional built/scenes list", 0, "truncated", NULL, 1, "truncated" },
    { "built/scenes fail", 7, "program_failed", "its exit status is 7", 1, "program_failed" },
    { "built/scenes abort", 134, "program_failed", "a signal ended it (Aborted)", 1, "program_failed" },
    { "built/scenes queued", 1, "unfinished", "with launches still queued", 0, "unfinished" },
    { "built/scenes fault", 1, "fault", "/scenes.cu:26)", 1, "fault" },
    { "built/scenes spin", 1, "deadlock", "deadlock", 3, "deadlock" },
    { "--only fil built/scenes list", 2, "bad_input", "4 launches, whose kernels are:\n  fill\n  walk", 4,
      "bad_input" },
    /* The ways past the simulator. */
    { "built/scenes idle", 2, "no_kernels", "it used CUDA, but launched none", 0, "no_kernels" },
    { "built/scenes too_wide", 2, "no_kernels", "no kernel reached the simulator", 0, "no_kernels" },
    { "true", 2, "no_kernels", "it never called gpusim's CUDA libraries", 0, NULL },
    { "built/scenes turing", 2, "bad_input", "this GPU is sm_70\n  (compiled from ", 0, "bad_input" },
    { "built/scenes graphics", 2, "bad_input", "cudaGraphicsUnregisterResource", 0, "bad_input" },
    { "built/machine_code", 2, "bad_input", "no embedded PTX, only machine code for sm_80", 0, "bad_input" },
    { "built/static_runtime", 2, "bad_input", "static CUDA runtime", 0, NULL },
    { "--no-db sh -c 'built/static_runtime; true'", 2, "bad_input", "static CUDA runtime", 0, NULL },
    { "--no-db env built/scenes plain", 2, "bad_input", "own runtime by a fixed path", 0, NULL },
    { "built/closed", 2, "bad_input", "it needs cuBLAS, a closed library", 0, NULL },
    { "--no-db env built/closed", 2, "bad_input", "it needs cuBLAS, a closed library", 0, NULL },
    /* Bad usage. */
    { "", 2, "bad_input", "run needs a program", 0, NULL },
    { "./absent", 2, "bad_input", "./absent: no such program", 0, NULL },
    { "@workloads/demo/matmul.ptx", 2, "bad_input", "it is a kernel, not a program", 0, NULL },
    { "--only 0 true", 2, "bad_input", "--only", 0, NULL },
    { "--db absent/x.db built/scenes plain", 2, "bad_input", "absent/x.db", 0, NULL },
    { "--capture /dev/null/x true", 2, "bad_input", "cannot write captures there", 0, NULL },
};

START_TEST(test_the_outcome_is_known_however_it_ends)
{
    g_auto(Outcome) outcome = run_program("--json", endings[_i].command);
    assert_status(outcome, endings[_i].exit_status);
    g_autoptr(json_t) summary = parse(outcome.out);
    ck_assert_str_eq(json_text_at(summary, "status"), endings[_i].status);
    if (endings[_i].message) {
        assert_contains(json_text_at(summary, "error"), endings[_i].message);
        assert_contains(outcome.err, endings[_i].message);
    }
    ck_assert_uint_eq(json_array_size(json_object_get(summary, "launches")), endings[_i].launches);
    ck_assert_int_eq(g_file_test("gpusim.db", G_FILE_TEST_EXISTS), endings[_i].runs != NULL);
    if (endings[_i].runs)
        assert_query("gpusim.db", "SELECT status FROM runs", endings[_i].runs);
}
END_TEST

START_TEST(test_old_names_work)
{
    /* Lane 6 gets 7, five lanes vote, and some lane is the third. */
    g_auto(Outcome) outcome = run_program("--no-db --set sm.clock_mhz=1234", "built/scenes old");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.out, "1234000 kHz, 13\n");
}
END_TEST

START_TEST(test_a_source_is_compiled_for_the_chip)
{
    g_setenv("NVCC", "gpusim nvcc", TRUE);
    g_auto(Outcome) outcome = run_program("--no-db --config ampere --cflags -Xfatbin=-compress-mode=speed",
                                          "@tests/program/greet.cu one --two");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.out, "2 arguments on sm_80\n");
}
END_TEST

static const struct {
    const char *options, *cases[3];
} captures[] = {
    { "--functional", { "cases/0001-fill.ptx", "cases/0004-walk.ptx" } },
    { "--only 2-3", { "cases/0002-fill.ptx", "cases/0003-fill.ptx" } },
};

START_TEST(test_captures_run_alone)
{
    g_auto(Outcome) outcome = run_program(captures[_i].options, "--no-db --capture cases built/scenes list");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.out, LIST_OUTPUT);
    g_autoptr(GDir) folder = g_dir_open("cases", 0, NULL);
    uint32_t count = 0;
    for (const char *name; (name = g_dir_read_name(folder));)
        count += g_str_has_suffix(name, ".launch");
    ck_assert_uint_eq(count, 2);
    for (const char *const *path = captures[_i].cases; *path; path++) {
        g_auto(Outcome) alone = run_gpusim("--no-db --config hopper %s", *path);
        assert_status(alone, 0);
        assert_contains(alone.out, strstr(*path, "walk") ? "2 passed" : "1 passed");
    }
}
END_TEST

START_TEST(test_a_capture_checks_what_the_program_got)
{
    g_auto(Outcome) outcome = run_program("--no-db --only walk --capture .", "built/scenes list");
    assert_status(outcome, 0);
    const int32_t sums[32] = { 413 };
    g_autofree char *sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)sums, sizeof sums);
    g_autofree char *launch = read_text("0004-walk.launch");
    assert_contains(launch, sha256);

    g_autoptr(GString) edited = g_string_new(launch);
    ck_assert_uint_eq(g_string_replace(edited, ", -0.5, ", ", 7, ", 0), 1);
    write_text("0004-walk.launch", edited->str);
    g_auto(Outcome) alone = run_gpusim("--no-db 0004-walk.ptx");
    assert_status(alone, 1);
}
END_TEST

/* gpusim's parser is more lenient than that of a real GPU's driver. */
START_TEST(test_ptxas_takes_linked_ptx)
{
    g_auto(Outcome) outcome = run_program("--no-db --only walk --capture .", "built/scenes list");
    assert_status(outcome, 0);
    g_auto(Outcome) assembled = run_gpusim("nvcc -cubin -arch=sm_80 0004-walk.ptx");
    assert_status(assembled, 0);
}
END_TEST

START_TEST(test_a_compiler_may_probe_the_driver)
{
    g_auto(Outcome) outcome = run_program("--no-db", "built/compiles");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "built/compiles: its exit status is 1");
}
END_TEST

START_TEST(test_a_captured_fault_happens_again)
{
    g_auto(Outcome) outcome = run_program("--no-db --capture .", "built/scenes fault");
    assert_status(outcome, 1);
    g_auto(Outcome) alone = run_gpusim("--no-db --json 0001-fill.ptx");
    assert_contains(alone.out, "\"status\": \"fault\"");
}
END_TEST

/* The command is stopped until the program has ended, so that one of its two signals is still pending then. */
START_TEST(test_a_second_signal_does_not_lose_the_report)
{
    write_text("end.sh", "kill -STOP $PPID; kill -HUP $PPID; kill -TERM $PPID\n"
                         "(sleep 0.2; kill -CONT $PPID) &\n"
                         "kill -TERM $$\n");
    g_auto(Outcome) outcome = run_shell("mkdir temporary\n"
                                        "TMPDIR=$PWD/temporary gpusim run --no-db sh end.sh || echo $?\n"
                                        "ls temporary");
    ck_assert_str_eq(outcome.out, "143\n");
    assert_contains(outcome.err, "a signal ended it");
}
END_TEST

void add_tests(TCase *tests)
{
    /* Under a sanitizer, the programs and the tools that they start are not ours to check. */
    g_autofree char *options = g_strjoin(":", "detect_leaks=0", g_getenv("ASAN_OPTIONS"), NULL);
    g_setenv("ASAN_OPTIONS", options, TRUE);
    tcase_add_test(tests, test_summary_and_database);
    ADD_TABLE_TEST(tests, test_json_has_cycles_for_the_chosen_launches, choices);
    ADD_TABLE_TEST(tests, test_the_outcome_is_known_however_it_ends, endings);
    tcase_add_test(tests, test_a_second_signal_does_not_lose_the_report);
    tcase_add_test(tests, test_old_names_work);
    tcase_add_test(tests, test_a_source_is_compiled_for_the_chip);
    ADD_TABLE_TEST(tests, test_captures_run_alone, captures);
    tcase_add_test(tests, test_a_capture_checks_what_the_program_got);
    tcase_add_test(tests, test_ptxas_takes_linked_ptx);
    tcase_add_test(tests, test_a_compiler_may_probe_the_driver);
    tcase_add_test(tests, test_a_captured_fault_happens_again);
}
