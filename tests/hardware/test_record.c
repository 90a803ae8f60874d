/* gpusim record, against the driver and the profiler that mock_driver.c describes. */
#include "sim/host/json.h"
#include "tests/support.h"

static void write_case(const char *name, const char *kernel, const char *launch_keys)
{
    g_autofree char *ptx_path = g_strconcat(name, ".ptx", NULL);
    g_autofree char *launch_path = g_strconcat(name, ".launch", NULL);
    g_autofree char *ptx = g_strdup_printf(".version 8.0\n.target sm_90\n.global .u32 step = 1;\n"
                                           ".entry %s(.param .u64 words, .param .u32 count) { ret; }\n",
                                           kernel);
    g_autofree char *launch = g_strdup_printf("[buffer x]\ntype = u32\ncount = 4\nfill = iota 10 10\n"
                                              "[buffer idle]\ntype = f32\ncount = 9\nfill = random 0 1\n"
                                              "[launch %s]\ngrid = 6\nblock = 32\nargs = x+4, 2\n%s\n",
                                              kernel, launch_keys);
    write_text(ptx_path, ptx);
    write_text(launch_path, launch);
}

static Outcome record(const char *arguments)
{
    g_autofree char *path = build_path("tests/hardware/mock_driver.so");
    g_autofree char *driver = g_shell_quote(path);
    return run_gpusim("record --driver %s --ncu @tests/hardware/mock_ncu %s", driver, arguments);
}

static json_t *read_record(const char *path)
{
    json_t *record = json_load_file(path, 0, NULL);
    ck_assert_msg(record, "%s is missing or is not JSON", path);
    return record;
}

static const json_t *output_of(const json_t *record, const char *buffer)
{
    return json_object_get(json_object_get(record, "outputs"), buffer);
}

static double metric_of(const json_t *launch, const char *name)
{
    return json_number_at(json_object_get(launch, "metrics"), name);
}

START_TEST(test_outputs_cycles_and_counters)
{
    static const uint32_t expected[] = { 10, 21, 31, 40 };
    write_case("a", "add", "cluster = 3\nshared = 100000");
    g_auto(Outcome) outcome = record("--metric launch__cluster_size --dumps raw a.launch");
    assert_status(outcome, 0);
    g_autoptr(json_t) a = read_record("a.hw.json");
    ck_assert_double_eq(json_number_at(a, "format"), 2);
    ck_assert(g_str_has_prefix(json_text_at(a, "device"), "Mock H100, "));
    assert_contains(json_text_at(a, "compiler"), "CUDA 12.8");

    const json_t *x = output_of(a, "x");
    g_autofree char *sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)expected, sizeof expected);
    ck_assert_str_eq(json_text_at(x, "sha256"), sha256);
    ck_assert_double_eq(json_number_at(x, "abs_sum"), 102);
    for (size_t i = 0; i < 64; i++) /* both 2654435761 and 12345 are 1 modulo 4 */
        ck_assert_int_eq(json_integer_value(json_array_get(json_object_get(x, "samples"), i)), expected[(i + 1) % 4]);
    ck_assert_ptr_null(output_of(a, "idle"));
    ck_assert_str_eq(json_string_value(json_array_get(json_object_get(a, "unchanged"), 0)), "idle");
    g_autofree char *dump = read_text("raw/a.x.bin");
    ck_assert_mem_eq(dump, expected, sizeof expected);

    ck_assert_double_eq(json_number_at(a, "cycles"), 6030);
    ck_assert_double_eq(json_number_at(a, "cycles_min"), 6000);
    ck_assert_double_eq(json_number_at(a, "cycles_max"), 6060);
    ck_assert_double_eq(metric_of(a, "gpc__cycles_elapsed.max"), 6030);
    ck_assert_double_eq(metric_of(a, "dram__bytes_read.sum"), 32.25);
    ck_assert_double_eq(metric_of(a, "launch__cluster_size"), 3);
    g_autofree char *text = read_text("a.hw.json");
    ck_assert_ptr_null(strstr(text, "gmma"));
}
END_TEST

/* The mock's map is its arguments as text, and the second launch adds 2 to the third, 1 for an address. bf16 is type 9,
 * and the 64-byte swizzle is 2. */
START_TEST(test_the_driver_encodes_a_tensor_map)
{
    write_case("a", "add",
               "[tensormap t]\nbuffer = idle\ntype = bf16\nsize = 8, 2\nstride = 48\nbox = 8, 7\nstep = 1, 3\n"
               "swizzle = 64\noutside = nan\n[buffer maps]\ntype = u8\nfill = tensormap t\n"
               "[launch again]\nkernel = add\ngrid = 1\nblock = 1\nargs = maps+4, 1");
    g_auto(Outcome) outcome = record("--outputs-only --dumps raw a.launch");
    assert_status(outcome, 0);
    g_autofree char *map = read_text("raw/a.maps.bin");
    ck_assert_str_eq(map, "9 2 3 2 48 7 3 0 2 0 1");
}
END_TEST

/* The module's variable must start afresh in every run, or the two runs would disagree. */
START_TEST(test_several_launches_and_a_symbol)
{
    write_case("a", "add",
               "repeat = 2\n[launch last]\nkernel = add\ngrid = 9\nblock = 64\nargs = x, 1\n"
               "[buffer step]\ntype = u32\ncount = 1\nsymbol = step");
    g_auto(Outcome) outcome = record("--runs 1 a.ptx");
    assert_status(outcome, 0);
    g_autoptr(json_t) a = read_record("a.hw.json");
    const json_t *launches = json_object_get(a, "launches");
    ck_assert_double_eq(json_number_at(output_of(a, "x"), "abs_sum"), 100 + 2 * 1 + 2 * 2 + 4);
    ck_assert_double_eq(json_number_at(output_of(a, "step"), "abs_sum"), 8);
    ck_assert_uint_eq(json_array_size(launches), 3);
    ck_assert_double_eq(json_number_at(a, "cycles"), 6000 + 6010 + 9020);
    ck_assert_double_eq(metric_of(json_array_get(launches, 2), "smsp__inst_executed.sum"), 64.25);
}
END_TEST

static const struct {
    const char *kernel, *keys, *message;
} troubles[] = {
    { "fault", "", "b.launch:9: cannot run the kernel: illegal access (CUDA error 700)" },
    { "hang", "", "no result within 3 s" },
    { "crash", "", "crashed (Killed): the driver gives up" },
    { "shy", "", "under Nsight Compute: crashed" },
    { "unseen", "", "its report does not match the launches" },
    { "nonsense", "", "b.ptx: the driver refuses it: line 4; error: Unknown instruction" },
    { "add", "colour = red", "b.launch:13: " },
    { "add", "repeat = 1001", "too many to time" },
    { "add", "[check x]\nsha256 = 0000000000000000000000000000000000000000000000000000000000000000", "b.launch:13: " },
};

START_TEST(test_one_bad_case_loses_no_other)
{
    write_case("a", "add", "");
    write_case("b", troubles[_i].kernel, troubles[_i].keys);
    write_case("c", "add", "");
    g_auto(Outcome) outcome = record(strcmp(troubles[_i].kernel, "hang") == 0 ? "--timeout 3 ." : ".");
    assert_status(outcome, 1);
    assert_contains(outcome.out, troubles[_i].message);
    assert_contains(outcome.err, "1 of 3 cases were not recorded");
    ck_assert(!g_file_test("b.hw.json", G_FILE_TEST_EXISTS));
    g_autoptr(json_t) a = read_record("a.hw.json");
    g_autoptr(json_t) c = read_record("c.hw.json");
    ck_assert_double_eq(json_number_at(a, "cycles"), 6030);
    ck_assert(json_equal(output_of(a, "x"), output_of(c, "x")));
    ck_assert_double_eq(json_number_at(c, "cycles"), 6030);
}
END_TEST

static const struct {
    const char *variable, *arguments, *reason;
} obstacles[] = {
    { "MOCK_FORBIDDEN", "a.ptx", "ERR_NVGPUCTRPERM" },
    { "MOCK_UNUSED", "--ncu ./absent a.ptx", "is not installed" },
};

START_TEST(test_event_times_without_the_profiler)
{
    write_case("a", "add", "");
    g_setenv(obstacles[_i].variable, "1", true);
    g_auto(Outcome) outcome = record(obstacles[_i].arguments);
    assert_status(outcome, 0);
    assert_contains(outcome.err, obstacles[_i].reason);
    assert_contains(outcome.err, "recording event times");
    g_autoptr(json_t) a = read_record("a.hw.json");
    assert_contains(json_text_at(a, "no_counters"), obstacles[_i].reason);
    ck_assert_ptr_null(json_object_get(a, "cycles"));
    ck_assert_double_eq(json_number_at(a, "event_ns"), 4e6);
    ck_assert_double_eq(json_number_at(a, "event_ns_max"), 7e6);
}
END_TEST

START_TEST(test_outputs_only_in_parallel)
{
    ck_assert_int_eq(g_mkdir_with_parents("cases/deep", 0777), 0);
    for (int i = 0; i < 12; i++) {
        g_autofree char *name = g_strdup_printf("cases/deep/it's %d", i);
        write_case(name, i == 11 ? "noisy" : "add", "");
    }
    g_auto(Outcome) outcome = record("--outputs-only --jobs 3 --records out cases");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "'x' differed between two runs");
    for (int i = 0; i < 12; i++) {
        g_autofree char *path = g_strdup_printf("out/deep/it's %d.hw.json", i);
        g_autoptr(json_t) one = read_record(path);
        ck_assert(!json_object_get(one, "cycles") && !json_object_get(one, "event_ns"));
        ck_assert_double_eq(json_number_at(output_of(one, "x"), "abs_sum"), i == 11 ? 0 : 102);
        ck_assert_uint_eq(json_array_size(json_object_get(one, "unstable")), i == 11);
    }
}
END_TEST

static const struct {
    const char *arguments, *message;
} refusals[] = {
    { "--driver ./absent.so a.ptx", "no usable NVIDIA GPU: the CUDA driver is not installed" },
    { "--driver libm.so.6 a.ptx", "no usable NVIDIA GPU: libm.so.6 lacks cuInit" },
    { "a.ptx", "no usable NVIDIA GPU: cannot start the CUDA driver: no device is detected" },
    { "", "no cases" },
    { "b.ptx", "b.ptx: no such file or folder" },
    { "--runs 0 a.ptx", "--runs" },
    { "--profiled-job a.ptx", "not a job" },
};

START_TEST(test_refusals)
{
    write_case("a", "add", "");
    g_setenv("MOCK_NO_DEVICE", "1", true);
    g_auto(Outcome) outcome = record(refusals[_i].arguments);
    assert_status(outcome, 2);
    assert_contains(outcome.err, refusals[_i].message);
    ck_assert(!g_file_test("a.hw.json", G_FILE_TEST_EXISTS));
}
END_TEST

/* The kernel's pointer is a plain number, so it finds the buffer only at that address. */
START_TEST(test_stated_addresses)
{
    write_case("a", "add", "");
    write_text("a.launch", "[buffer x]\ntype = u32\ncount = 4\naddress = 0x2000001fff00\n"
                           "[buffer y]\ntype = u8\ncount = 2100000\naddress = 0x200000400000\n"
                           "[launch add]\ngrid = 1\nblock = 1\nargs = 0x2000001fff04, 2\n");
    g_auto(Outcome) outcome = record("a.launch");
    assert_status(outcome, 0);
    g_autoptr(json_t) a = read_record("a.hw.json");
    ck_assert_double_eq(json_number_at(output_of(a, "x"), "abs_sum"), 2);

    g_setenv("MOCK_ADDRESSES_TAKEN", "1", TRUE);
    g_auto(Outcome) refused = record("a.launch");
    ck_assert_int_ne(refused.status, 0);
    assert_contains(refused.out, "a.launch:1: the driver will not give the addresses");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, test_outputs_cycles_and_counters);
    tcase_add_test(tests, test_the_driver_encodes_a_tensor_map);
    tcase_add_test(tests, test_several_launches_and_a_symbol);
    ADD_TABLE_TEST(tests, test_one_bad_case_loses_no_other, troubles);
    ADD_TABLE_TEST(tests, test_event_times_without_the_profiler, obstacles);
    tcase_add_test(tests, test_outputs_only_in_parallel);
    ADD_TABLE_TEST(tests, test_refusals, refusals);
    tcase_add_test(tests, test_stated_addresses);
}
