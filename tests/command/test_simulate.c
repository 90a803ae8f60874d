/* gpusim KERNEL, as a user or a script sees it. */
#include "tests/query.h"
#include "tests/support.h"

#include <jansson.h>
#include <sys/resource.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* twice: out[i] = 2 * in[i] for each of a block's threads, in 11 instructions. */
static const char ptx[] = ".version 8.0\n.target sm_70\n.address_size 64\n"
                          ".entry twice(.param .u64 in, .param .u64 out) {\n"
                          ".reg .b64 d<5>; .reg .b32 r<3>;\n"
                          "ld.param.u64 d0, [in]; ld.param.u64 d1, [out];\n"
                          "mov.u32 r0, %tid.x; mul.wide.u32 d2, r0, 4;\n"
                          "add.s64 d3, d0, d2; add.s64 d4, d1, d2;\n"
                          "ld.global.u32 r1, [d3];\n"
                          "add.s32 r2, r1, r1;\n"
                          "st.global.u32 [d4], r2;\n"
                          "bar.sync 0; ret; }\n"
                          ".global .b8 text[4] = {104, 105, 10, 0};\n"
                          ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n"
                          ".entry greet() { .reg .b64 d; .param .b64 f; .param .b64 a; .param .b32 r;\n"
                          "cvta.global.u64 d, text; st.param.b64 [f], d; st.param.b64 [a], 0;\n"
                          "call (r), vprintf, (f, a); ret; }\n";

#define BUFFERS "[buffer x]\ntype = u32\ncount = 64\nfill = iota 1 1\n[buffer y]\ntype = u32\ncount = 64\n"
#define LAUNCH BUFFERS "[launch twice]\ngrid = 1\nblock = 64\nargs = x, y\n"
#define DEMO "@workloads/demo/matmul.ptx"

static void write_case(void)
{
    write_text("k.ptx", ptx);
    write_text("k.launch", LAUNCH);
}

static json_t *parse(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(value, "%s in: %.500s", error.text, text);
    return value;
}

static json_t *launch_field(json_t *run, size_t index, const char *name)
{
    return json_object_get(json_array_get(json_object_get(run, "launches"), index), name);
}

static void assert_multiples(const char *path, uint32_t factor)
{
    g_autofree uint32_t *values = (uint32_t *)read_text(path);
    for (uint32_t i = 0; i < 64; i++)
        ck_assert_uint_eq(values[i], factor * (i + 1));
}

static uint32_t count_lines(const char *text, size_t *widest)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    *widest = 0;
    for (char **line = lines; *line; line++)
        *widest = MAX(*widest, strlen(*line));
    return g_strv_length(lines) - 1;
}

static const struct {
    const char *arguments, *start, *part;
} screens[] = {
    { "--help", "Examples:", "gpusim init" },
    { "init --help", "Examples:", "--force" },
    { "--version", "gpusim 0.", "\n" },
    { "k.ptx", "twice on ", "top stalls" },
    { "k.ptx --functional", "twice on ", "22 PTX" },
    { "--no-db " DEMO, "matmul on ", "checks        1 passed" },
};

START_TEST(test_fits_a_screen)
{
    g_auto(Outcome) outcome = run_gpusim("%s", screens[_i].arguments);
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.err, "");
    ck_assert_msg(g_str_has_prefix(outcome.out, screens[_i].start), "%s", outcome.out);
    assert_contains(outcome.out, screens[_i].part);
    size_t widest = 0;
    ck_assert_uint_le(count_lines(outcome.out, &widest), 24);
    ck_assert_uint_le(widest, 80);
}
END_TEST

START_TEST(test_every_option_is_documented)
{
    g_auto(Outcome) outcome = run_gpusim("--help-all");
    g_autofree char *path = source_path("docs/usage.md"), *page = read_text(path);
    g_auto(GStrv) lines = g_strsplit(outcome.out, "\n  --", -1);
    ck_assert_uint_gt(g_strv_length(lines), 20);
    for (char **line = lines + 1; *line && !g_str_has_prefix(*line, "help-all"); line++) {
        g_autofree char *option = g_strdup_printf("`--%.*s", (int)strcspn(*line, " "), *line);
        assert_contains(page, option);
    }
}
END_TEST

static const char *const ways_to_double[] = {
    "k.ptx",
    "--functional --portable --no-optimise --threads 3 --cache cold k.ptx",
    "--kernel twice k.ptx",
    "--launch k.launch bare.ptx",
    "--kernel twice --grid 1 --block 64 --arg x=u32:64:iota:1:1 --arg y=u32:64 bare.ptx",
};

START_TEST(test_json_and_dump)
{
    write_text("bare.ptx", ptx);
    g_auto(Outcome) outcome = run_gpusim("--json --no-db --dump y=y.bin %s", ways_to_double[_i]);
    assert_status(outcome, 0);
    g_autoptr(json_t) run = parse(outcome.out);
    ck_assert_str_eq(json_string_value(json_object_get(run, "status")), "ok");
    ck_assert(json_is_null(json_object_get(run, "guessed_launch")));
    ck_assert_str_eq(json_string_value(launch_field(run, 0, "kernel")), "twice");
    ck_assert_int_eq(json_integer_value(launch_field(run, 0, "warp_instructions")), 22);
    ck_assert(json_is_null(launch_field(run, 0, "cycles")) == (strstr(ways_to_double[_i], "--functional") != NULL));
    assert_multiples("y.bin", 2);
    ck_assert(!g_file_test("gpusim.db", G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(test_launches_share_buffers)
{
    write_text("k.launch", LAUNCH "[launch again]\nkernel = twice\ngrid = 1\nblock = 64\nargs = y, y\nrepeat = 3\n");
    g_auto(Outcome) outcome = run_gpusim("--json-file run.json --dump y=y.bin k.ptx");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "(all)");
    assert_multiples("y.bin", 16);
    g_autofree char *text = read_text("run.json");
    g_autoptr(json_t) run = parse(text);
    ck_assert_uint_eq(json_array_size(json_object_get(run, "launches")), 4);
    assert_query("gpusim.db", "SELECT label, count(*) FROM launches GROUP BY 1", "again|3\ntwice|1");
}
END_TEST

START_TEST(test_printf_stays_out_of_json)
{
    g_auto(Outcome) plain = run_gpusim("--kernel greet --grid 1 --block 2 k.ptx");
    ck_assert(g_str_has_prefix(plain.out, "hi\nhi\ngreet on "));
    g_auto(Outcome) json = run_gpusim("--json --kernel greet --grid 1 --block 2 k.ptx");
    json_decref(parse(json.out));
    assert_contains(json.err, "hi\nhi\n");
}
END_TEST

static const struct {
    const char *launch, *arguments;
    int exit_status;
    const char *status, *message;
} endings[] = {
    { LAUNCH, "--stop-after 1000 " DEMO, 0, "truncated", "not checked" },
    { LAUNCH, "k.ptx --block 65", 1, "fault", "k.ptx:9" },
    { LAUNCH, "k.ptx --block 65 --bounds warn", 0, "ok", "k.ptx:9" },
    { LAUNCH, "k.ptx --max-cycles 10", 1, "max_cycles", "twice" },
    { LAUNCH "[check y]\nsha256 = " G_STRINGIFY(0000000000000000000000000000000000000000000000000000000000000000),
      "k.ptx", 1, "check_failed", "k.launch:12: check failed" },
    { BUFFERS "[launch twice]\ngrid = 1\nblock = 2048\nargs = x, y\n", "k.ptx", 2, "bad_input", "k.launch:8: " },
    { "[buffer big]\ntype = u8\ncount = 0x10000000000\n" LAUNCH, "k.ptx", 2, "bad_input", "k.launch:1: " },
    { "caf\xe9 = 1\ncaf\xe9 = 2\n", "k.ptx", 2, "bad_input", "k.launch:2: " },
    { LAUNCH, "", 2, "bad_input", "name a .ptx" },
    { LAUNCH, "missing.ptx", 2, "bad_input", "missing.ptx" },
    { LAUNCH, "k.launch", 2, "bad_input", "found beside it" },
    { LAUNCH, "k.ptx --confg hopper", 2, "bad_input", "did you mean --config?" },
    { LAUNCH, "k.ptx --config kepler", 2, "bad_input", "the presets are" },
    { LAUNCH, "k.ptx --set sm.scheduler=nope", 2, "bad_input", "lrr" },
    { LAUNCH, "k.ptx --threads 0", 2, "bad_input", "--threads is 0" },
    { LAUNCH, "k.ptx --cache tepid", 2, "bad_input", "warm or cold" },
    { LAUNCH, "k.ptx --dump-ir nope", 2, "bad_input", "the passes are" },
    { LAUNCH, "k.ptx --dump z=z.bin", 2, "bad_input", "no buffer 'z'" },
    { LAUNCH, "k.ptx --dump y=no/y.bin", 2, "bad_input", "no/y.bin: cannot write" },
    { LAUNCH, "k.ptx --db k.ptx", 2, "bad_input", "k.ptx: this is not a gpusim database" },
    { LAUNCH, "k.ptx --sample-window 9:9", 2, "bad_input", "--sample-window's end" },
    { LAUNCH, "k.ptx --sample-sms 0-80", 2, "bad_input", "0 to 79" },
    { LAUNCH, "k.ptx --arg x", 2, "bad_input", "--arg: twice(u64, u64) takes 2 arguments" },
};

START_TEST(test_ending)
{
    write_text("k.launch", endings[_i].launch);
    g_auto(Outcome) outcome = run_gpusim("--json %s", endings[_i].arguments);
    assert_status(outcome, endings[_i].exit_status);
    assert_contains(outcome.err, endings[_i].message);
    g_autoptr(json_t) run = parse(outcome.out);
    ck_assert_str_eq(json_string_value(json_object_get(run, "status")), endings[_i].status);
    if (outcome.status)
        assert_contains(json_string_value(json_object_get(run, "error")), endings[_i].message);
    if (outcome.status == 2)
        ck_assert(!g_file_test("gpusim.db", G_FILE_TEST_EXISTS));
    else
        assert_query("gpusim.db", "SELECT status FROM runs", endings[_i].status);
}
END_TEST

#define SMALL_DEMO DEMO " --grid 4,4 --arg a,b,c,64"
#define METRIC(name) "(SELECT value FROM metrics WHERE name = '" name "')"

static const char *const intervals[] = { "", "--sample 1 --sample-stalls 7", "--sample 100000" };

START_TEST(test_database_adds_up)
{
    g_auto(Outcome) outcome = run_gpusim(SMALL_DEMO " %s", intervals[_i]);
    assert_status(outcome, 0);
    assert_query("gpusim.db",
                 "SELECT sum(issued) - " METRIC("smsp__inst_executed.sum") ", sum(warp_cycles) - " METRIC(
                     "sm__warps_active.sum") " FROM samples",
                 "0|0");
    assert_query("gpusim.db", "SELECT sum(selected) - " METRIC("smsp__inst_executed.sum") " FROM stall_samples", "0");
    assert_query("gpusim.db", "SELECT sum(executed) - " METRIC("smsp__inst_executed.sum") " FROM instructions", "0");
    /* Two 64 x 64 matrices of f32, in 32-byte sectors. */
    assert_query("gpusim.db", "SELECT sum(dram_read_sectors) >= 1024 FROM partition_samples", "1");
    assert_query("gpusim.db",
                 "SELECT source_file, source_line FROM instructions WHERE ptx LIKE 'st.global%' AND sectors",
                 "matmul.cu|19");
}
END_TEST

START_TEST(test_window_and_filter)
{
    g_auto(Outcome) whole = run_gpusim(SMALL_DEMO " --sample 1");
    assert_status(whole, 0);
    g_autofree char *busy = query("gpusim.db", "SELECT min(cycle) FROM samples WHERE sm = 0 AND issued");
    guint64 first = g_ascii_strtoull(busy, NULL, 10) + 5;
    g_auto(Outcome) part =
        run_gpusim(SMALL_DEMO " --sample 1 --sample-sms 0,2-3 --sample-window %" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT,
                   first, first + 100);
    assert_status(part, 0);
    assert_query("gpusim.db",
                 "SELECT count(*), max(cycle) - min(cycle), sum(DISTINCT sm) FROM samples WHERE launch_id = 2",
                 "300|99|5");
    assert_query("gpusim.db",
                 "SELECT cycle, sm, issued FROM samples WHERE launch_id = 2 "
                 "EXCEPT SELECT cycle, sm, issued FROM samples WHERE launch_id = 1 AND sm < 4",
                 "");
}
END_TEST

START_TEST(test_documented_queries_give_rows)
{
    g_auto(Outcome) outcome = run_gpusim(SMALL_DEMO);
    assert_status(outcome, 0);
    g_autofree char *path = source_path("docs/database.md"), *page = read_text(path);
    g_auto(GStrv) blocks = g_strsplit(page, "```sql\n", -1);
    ck_assert_uint_gt(g_strv_length(blocks), 1);
    for (char **block = blocks + 1; *block; block++) {
        *strstr(*block, "```") = '\0';
        g_autofree char *rows = query("gpusim.db", *block);
        ck_assert_msg(*rows, "no rows from %s", *block);
    }
}
END_TEST

START_TEST(test_printed_config_gives_the_same_run)
{
    g_auto(Outcome) printed = run_gpusim("--config hopper --set sm.clock_mhz=900 --print-config");
    assert_contains(printed.out, "clock_mhz = 900\n");
    write_text("mine.ini", printed.out);
    g_auto(Outcome) by_set = run_gpusim("--json --config hopper --set sm.clock_mhz=900 k.ptx");
    g_auto(Outcome) by_file = run_gpusim("--json --config mine.ini k.ptx");
    assert_status(by_file, 0);
    ck_assert(g_str_equal(by_set.out, by_file.out));
}
END_TEST

/* Two SMs hold 16 of its 5,120 blocks, so of 320 waves 10 are timed. */
START_TEST(test_estimates_are_marked)
{
    const char *launch = "--set gpu.sms=2 --set gpu.gpcs=1 --threads 1 @workloads/speed/saxpy.ptx";
    g_auto(Outcome) whole = run_gpusim("--estimate %s", launch), part = run_gpusim("--skip-untimed --json %s", launch);
    assert_status(whole, 0);
    assert_contains(whole.out, "estimates, from 160 timed blocks of 5,120");
    assert_contains(part.out, "\"estimate\": \"all\", \"timed_blocks\": 160");
    assert_contains(part.err, "unfinished and are not checked");
    assert_query("gpusim.db", "SELECT estimate, timed_blocks FROM launches", "timing|160\nall|160");
    g_auto(Outcome) report = run_gpusim("report"), flow = run_gpusim("graph -o -");
    g_auto(Outcome) memory = run_gpusim("graph --kind memory -o -");
    assert_contains(report.out, "of run 2, estimated)");
    assert_contains(flow.out, "saxpy (estimated)");
    assert_contains(memory.out, "saxpy (estimated)");
    g_auto(Outcome) sweep = run_gpusim("sweep --skip-untimed --vary gpu.sms=6,80 @workloads/speed/mandelbrot.ptx");
    assert_status(sweep, 0);
    assert_query("gpusim.db", "SELECT estimate IS NULL FROM sweep_results", "0\n1");
    g_autofree char *csv = read_text("gpusim.csv"), *chart = read_text("gpusim.svg");
    assert_contains(csv, ",error,estimated\n");
    assert_contains(chart, "(estimated)");
    g_auto(Outcome) page = run_gpusim("report -o -");
    assert_contains(page.out, "\"Cycles (estimated)\"");
    g_auto(Outcome) links = run_shell("gpusim --config dgx1v --estimate --set gpu.sms=6 \"$SOURCE\"/workloads/speed/"
                                      "mandelbrot.ptx; gpusim graph --kind system -o -");
    assert_contains(links.out, "(estimated); grey");
    g_auto(Outcome) refused = run_gpusim("--estimate --functional %s", launch);
    assert_status(refused, 2);
}
END_TEST

/* The highest of any run so far. AddressSanitizer would hold on to what is freed. */
static long peak_kib_with_launches(uint32_t count)
{
    g_autofree char *launch = g_strdup_printf(LAUNCH "repeat = %u\n", count);
    write_text("k.launch", launch);
    g_auto(Outcome) outcome = run_shell("ASAN_OPTIONS=${ASAN_OPTIONS-}:quarantine_size_mb=0 "
                                        "gpusim --functional --no-db --threads 1 k.ptx | tr -d , | grep '(all)'");
    g_autofree char *instructions = g_strdup_printf(" %u\n", count * 2 * 11);
    assert_contains(outcome.out, instructions);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss;
}

START_TEST(test_more_launches_take_no_more_memory)
{
    long few = peak_kib_with_launches(2000);
    ck_assert_int_lt(peak_kib_with_launches(20000), few + 4096);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, test_estimates_are_marked);
    tcase_add_checked_fixture(tests, write_case, NULL);
    ADD_TABLE_TEST(tests, test_fits_a_screen, screens);
    tcase_add_test(tests, test_every_option_is_documented);
    ADD_TABLE_TEST(tests, test_json_and_dump, ways_to_double);
    tcase_add_test(tests, test_launches_share_buffers);
    tcase_add_test(tests, test_more_launches_take_no_more_memory);
    tcase_add_test(tests, test_printf_stays_out_of_json);
    ADD_TABLE_TEST(tests, test_ending, endings);
    ADD_TABLE_TEST(tests, test_database_adds_up, intervals);
    tcase_add_test(tests, test_window_and_filter);
    tcase_add_test(tests, test_documented_queries_give_rows);
    tcase_add_test(tests, test_printed_config_gives_the_same_run);
}
