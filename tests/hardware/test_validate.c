/* gpusim validate, on a kernel whose outputs follow from arithmetic: it scales 100 floats, and has a buffer to spare.
 */
#include "sim/host/json.h"
#include "tests/query.h"
#include "tests/support.h"

#include <math.h>

enum { COUNT = 100 };

/* With mul, ptxas is free to contract, so a result may be close. With mul.rn it must be exact. */
static void write_kernel(const char *name, const char *multiply, const char *more_launch_keys)
{
    g_autofree char *ptx_path = g_strconcat(name, ".ptx", NULL);
    g_autofree char *launch_path = g_strconcat(name, ".launch", NULL);
    g_autofree char *ptx = g_strdup_printf(".version 8.0\n.target sm_70\n.entry scale(.param .u64 x) {\n"
                                           ".reg .b32 i, v; .reg .b64 at; ld.param.u64 at, [x]; mov.u32 i, %%tid.x;\n"
                                           "mad.wide.u32 at, i, 4, at; ld.global.f32 v, [at];\n"
                                           "%s.f32 v, v, 2.0; st.global.f32 [at], v; ret; }\n",
                                           multiply);
    g_autofree char *launch = g_strdup_printf("[buffer x]\ntype = f32\ncount = %d\nfill = iota 1 1\n"
                                              "[buffer spare]\ntype = u8\ncount = 1\n"
                                              "[launch scale]\ngrid = 1\nblock = %d\nargs = x\n%s\n",
                                              COUNT, COUNT, more_launch_keys);
    write_text(ptx_path, ptx);
    write_text(launch_path, launch);
}

/* A record in format 1 of x[i] = factor * (i + 1), with `change` added to one element, and `more` JSON members. */
static void write_record(const char *name, float factor, int changed, float change, const char *more)
{
    float x[COUNT];
    double sum = 0;
    for (int i = 0; i < COUNT; i++) {
        x[i] = factor * (float)(i + 1) + (i == changed ? change : 0);
        sum += fabsf(x[i]);
    }
    g_autofree char *sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)x, sizeof x);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "{\"device\": \"NVIDIA H100 80GB HBM3, 580\", %s\r\n"
                    "\"outputs\": {\"x\": {\"type\": \"f32\", \"sha256\": \"%s\", \"abs_sum\": %.17g, \"samples\": [",
                    more, sha256, sum);
    for (uint64_t i = 0; i < 64; i++)
        g_string_append_printf(text, "%.17g%s", x[(i * 2654435761 + 12345) % COUNT], i < 63 ? ", " : "]}}}");
    g_autofree char *path = g_strconcat(name, ".hw.json", NULL);
    g_autofree char *dump = g_strconcat(name, ".x.bin", NULL);
    write_text(path, text->str);
    ck_assert(g_file_set_contents(dump, (const char *)x, sizeof x, NULL));
}

static void write_right_case(const char *name, const char *more)
{
    write_kernel(name, "mul.rn", "");
    write_record(name, 2, 0, 0, more);
}

/* Sample i is element (45 + 61 i) mod 100: so 45 is sampled, and 84, which would be i = 99, is not. */
static const struct {
    const char *multiply;
    int changed;
    float change;
    const char *more, *options;
    int status;
    const char *text;
} gradings[] = {
    { "mul", 0, 0, "\"unchanged\": [\"spare\"],", "--exact", 0, "1 exact, 0 close, 0 wrong, 0 failed" },
    { "mul.rn", 0, 0, "", "--functional --no-optimise --portable", 0, "1 exact" },
    { "mul", 45, 0.001F, "", "", 0, "0 exact, 1 close" },
    { "mul", 45, 0.001F, "", "--exact", 1, "1 close" },
    { "mul.rn", 45, 0.001F, "", "", 1, "1 wrong" },
    { "mul", 45, 0.5F, "", "", 1, "x[45] is 92, but 92.5 on the hardware" },
    { "mul", 84, 8, "", "", 1, "in none of the sampled values" },
    { "mul", 84, 8, "", "--dumps .", 1, "x[84] is 170 (0x432a0000), but 178 (0x43320000) on the hardware" },
    { "mul", 0, 0, "\"unchanged\": [\"x\"],", "", 1, "x[0] is 2 (0x40000000), but 1 (0x3f800000)" },
};

START_TEST(test_grades)
{
    write_kernel("a", gradings[_i].multiply, "");
    write_record("a", 2, gradings[_i].changed, gradings[_i].change, gradings[_i].more);
    g_auto(Outcome) outcome = run_gpusim("validate --no-db %s a.launch", gradings[_i].options);
    assert_status(outcome, gradings[_i].status);
    assert_contains(outcome.out, gradings[_i].text);
}
END_TEST

static json_t *validate_to_json(const char *arguments, int status)
{
    g_auto(Outcome) outcome = run_gpusim("validate --json %s", arguments);
    assert_status(outcome, status);
    json_t *report = json_loads(outcome.out, 0, NULL);
    ck_assert_msg(report, "not JSON: %.1000s", outcome.out);
    return report;
}

static const json_t *figure_of(const json_t *report, size_t index, const char *name)
{
    return json_object_get(json_object_get(json_array_get(json_object_get(report, "cases"), index), "figures"), name);
}

/* Cases a, b and c, on which the hardware took 1, 1.25 and 2 times what the simulator does, whatever that is: errors
 * of 0, -20% and -50%. Each stores 400 bytes, which is 13 sectors. */
static void write_timed_cases(void)
{
    static const double ratios[] = { 1, 1.25, 2 };
    write_right_case("a", "\"cycles\": 1,");
    g_autoptr(json_t) report = validate_to_json("--no-db a.ptx", 0);
    double cycles = json_number_at(figure_of(report, 0, "cycles"), "simulated");
    ck_assert_double_gt(cycles, 0);
    for (int i = 0; i < 3; i++) {
        g_autofree char *more = g_strdup_printf("\"cycles\": %.2f, \"metrics\": {\"made__up.sum\": 5, "
                                                "\"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum\": %d},",
                                                ratios[i] * cycles, 13 + 256 * i);
        write_right_case((char[]){ (char)('a' + i), '\0' }, more);
    }
}

START_TEST(test_errors_and_their_summary)
{
    write_timed_cases();
    g_autoptr(json_t) report = validate_to_json("--no-db --all-counters .", 0);
    const json_t *cycles = json_object_get(json_object_get(report, "summary"), "cycles");
    ck_assert_double_eq_tol(json_number_at(figure_of(report, 1, "cycles"), "error"), -0.2, 1e-9);
    ck_assert_double_eq_tol(json_number_at(cycles, "mean"), 0.7 / 3, 1e-9);
    ck_assert_double_eq_tol(json_number_at(cycles, "median"), 0.2, 1e-9);
    ck_assert_double_eq_tol(json_number_at(cycles, "worst"), 0.5, 1e-9);
    ck_assert_str_eq(json_text_at(cycles, "worst_case"), "c");
    /* 13 against 525, which is under the floor of 1,024. */
    const json_t *sectors = figure_of(report, 2, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum");
    ck_assert_double_eq(json_number_at(sectors, "error"), -0.5);
    ck_assert_ptr_null(figure_of(report, 2, "made__up.sum"));
}
END_TEST

static const struct {
    const char *options;
    int status;
    const char *text;
} thresholds[] = {
    { "--max-error 50.1 --max-mean-error 23.4%", 0, "" },
    { "--max-error 49.9", 1, "c: the error of cycles is -50.00%, over the threshold of 49.9%" },
    { "--max-mean-error 23.3", 1, "the mean error of cycles is 23.33%" },
    { "--max-mean-error l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum=24", 1, "op_st.sum is 25.00%" },
    { "--functional --max-error 99", 1, "no case could be compared" },
    { "--config volta --max-error 99", 1, "no case could be compared" },
    { "--max-error dram__bytes_red.sum=1", 2, "the nearest is dram__bytes_read.sum" },
    { "--max-error -1", 2, "must be PERCENT" },
    { "--set sm.colour=red", 2, "colour" },
};

START_TEST(test_thresholds)
{
    write_timed_cases();
    g_auto(Outcome) outcome = run_gpusim("validate --no-db %s .", thresholds[_i].options);
    assert_status(outcome, thresholds[_i].status);
    assert_contains(outcome.err, thresholds[_i].text);
}
END_TEST

/* NAME.VARIANT.launch shares NAME.ptx. */
START_TEST(test_several_launches_add_up)
{
    write_kernel("a.twice", "mul.rn", "repeat = 2");
    ck_assert_int_eq(rename("a.twice.ptx", "a.ptx"), 0);
    write_record("a.twice", 4, 0, 0,
                 "\"format\": 2, \"launches\": ["
                 "{\"cycles\": 700, \"metrics\": {\"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum\": 13}},"
                 "{\"cycles\": 800, \"metrics\": {\"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum\": 13}}],");
    g_autoptr(json_t) report = validate_to_json("--no-db --exact .", 0);
    const json_t *sectors = figure_of(report, 0, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum");
    ck_assert_double_eq(json_number_at(figure_of(report, 0, "cycles"), "hardware"), 1500);
    ck_assert(json_number_at(sectors, "hardware") == 26 && json_number_at(sectors, "simulated") == 26);
}
END_TEST

static const struct {
    const char *file, *text, *message;
} failures[] = {
    { "b.ptx", ".version 8.0\n.target sm_70\n.entry scale(.param .u64 x) {\ntrap; }", "b.ptx:4" },
    { "b.ptx", "\n\nrubbish", "b.ptx:3: expected .version" },
    { "b.launch", "[buffer x]\ntype = u32\ncount = 100\n[launch scale]\ngrid = 1\nblock = 1\nargs = x", "was f32" },
    { "b.launch", "[buffer y]\ntype = f32\ncount = 1\n[launch scale]\ngrid = 1\nblock = 1\nargs = y", "no buffer 'x'" },
    { "b.launch", "[launch scale]\ngrid = 1\nblock = 1\nargs = 0\nrepeat = 2", "has 2 launches, but its record has 1" },
    { "b.hw.json", "{\n\"device\" 3}", "b.hw.json:2: " },
    { "b.hw.json", "", "b.hw.json: " },
    { "b.hw.json", "[]", "not a hardware record" },
    { "b.hw.json", "\xef\xbb\xbf{\"format\": 3}", "has format 3" },
    { "b.hw.json", "{\"device\": \"H100\", \"outputs\": {\"x\": {}}}", "the output 'x' needs" },
    { "b.hw.json", "{\"device\": \"H100\", \"outputs\": {}, \"cycles\": 0}", "must be a positive number" },
};

START_TEST(test_a_failed_case_is_counted)
{
    write_right_case("a", "");
    write_right_case("b", "\"cycles\": 5000,");
    write_right_case("c", "");
    write_text(failures[_i].file, failures[_i].text);
    g_auto(Outcome) outcome = run_gpusim("validate --no-db --jobs 2 .");
    assert_status(outcome, 1);
    assert_contains(outcome.out, "2 exact, 0 close, 0 wrong, 1 failed");
    assert_contains(outcome.err, failures[_i].message);
    if (!g_str_has_suffix(failures[_i].file, ".json"))
        assert_contains(outcome.out, "+100.0%");
}
END_TEST

START_TEST(test_cases_without_a_record_or_an_output)
{
    write_kernel("bare", "mul", "");
    g_auto(Outcome) none = run_gpusim("validate --no-db .");
    assert_status(none, 2);
    g_auto(Outcome) named = run_gpusim("validate --no-db bare.ptx");
    assert_status(named, 1);

    write_kernel("a", "mul", "");
    write_text("a.hw.json", "{\"device\": \"H100\", \"outputs\": {}}");
    g_auto(Outcome) outcome = run_gpusim("validate --no-db .");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "0 exact, 0 close, 1 unchecked");
    assert_contains(outcome.out, "without a record, and so not run: 1");

    write_text("a.hw.json", "{\"device\": \"Voodoo 2\", \"outputs\": {}}");
    g_auto(Outcome) unknown = run_gpusim("validate --no-db .");
    assert_status(unknown, 2);
    assert_contains(unknown.err, "no preset describes 'Voodoo 2'");
}
END_TEST

static char *read_xml(const char *path)
{
    char *text = read_text(path);
    g_autoptr(GError) error = NULL;
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&(GMarkupParser){ 0 }, 0, NULL, NULL);
    if (g_markup_parse_context_parse(parser, text, -1, &error))
        g_markup_parse_context_end_parse(parser, &error);
    assert_no_error(error);
    return text;
}

START_TEST(test_reports)
{
    static const char awkward[] = "z<'&\"|>";
    write_timed_cases();
    write_kernel(awkward, "mul.rn", "");
    write_record(awkward, 3, 0, 0, "\"cycles\": 1000,");
    write_text("notes.txt", "## Known causes\n");
    g_auto(Outcome) outcome = run_gpusim("validate --max-mean-error 1 --junit j.xml --json-file j.json "
                                         "--page docs/page.md --page-notes notes.txt .");
    assert_status(outcome, 1);

    g_autofree char *junit = read_xml("j.xml");
    assert_contains(junit, "tests=\"5\" failures=\"2\"");
    g_autoptr(json_t) report = json_load_file("j.json", 0, NULL);
    ck_assert(json_is_false(json_object_get(report, "passed")));
    ck_assert_str_eq(json_text_at(json_array_get(json_object_get(report, "cases"), 3), "name"), awkward);

    g_autofree char *page = read_text("docs/page.md");
    g_autofree char *plot = read_xml("docs/page.svg");
    assert_contains(page, "mean cycle error is **42.5%**");
    assert_contains(page, "| z\\<'\\&\"\\|\\> | wrong | 1000 | | +100.0% |");
    assert_contains(page, "## Known causes");
    assert_contains(page, "(page.svg)");
    assert_contains(plot, "<title>b: -20.0%</title>");

    assert_query("gpusim.db", "SELECT passed FROM validations", "0");
    assert_query("gpusim.db",
                 "SELECT c.name, grade, round(error, 2) FROM validation_cases c JOIN validation_figures f "
                 "USING (case_id) WHERE f.name = 'cycles' AND error != 0 ORDER BY c.name",
                 "b|exact|-0.2\nc|exact|-0.5\nz<'&\"|>|wrong|1.0");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_grades, gradings);
    tcase_add_test(tests, test_errors_and_their_summary);
    ADD_TABLE_TEST(tests, test_thresholds, thresholds);
    tcase_add_test(tests, test_several_launches_add_up);
    ADD_TABLE_TEST(tests, test_a_failed_case_is_counted, failures);
    tcase_add_test(tests, test_cases_without_a_record_or_an_output);
    tcase_add_test(tests, test_reports);
}
