/* The banks of shared memory, and the constant cache: what serves a warp in one pass, and what takes more. */
#include "tests/bench.h"

/* Sets %r1 to a shared address, from an offset in %r1. */
#define INTO_SHARED "mov.u32 %r2, shared; add.u32 %r1, %r1, %r2;"
enum { SHARED_BYTES = 32 << 10 };

/* 32 lanes over the banks conflict gcd(stride, banks) * 32 / banks ways, except that stride 0 is a broadcast. */
static const struct {
    uint32_t stride_words, banks, ways;
} strides[] = {
    { 0, 32, 1 },  { 1, 32, 1 },   { 2, 32, 2 },  { 3, 32, 1 },   { 4, 32, 4 }, { 12, 32, 4 }, { 16, 32, 16 },
    { 24, 32, 8 }, { 32, 32, 32 }, { 33, 32, 1 }, { 64, 32, 32 }, { 1, 16, 2 }, { 4, 16, 8 },  { 2, 64, 1 },
};

START_TEST(test_stride)
{
    g_autofree char *settings = g_strdup_printf("shared.banks=%u", strides[_i].banks);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = "mul.lo.u32 %r1, %t, %n;" INTO_SHARED "\n"
                                                             "st.volatile.shared.u32 [%r1], %t;\n"
                                                             "ld.volatile.shared.u32 %r0, [%r1];\n"
                                                             "st.global.u32 [%own], %r0;",
                                                     .shared_bytes = SHARED_BYTES,
                                                     .argument = 4 * strides[_i].stride_words,
                                                     .settings = settings });
    for (uint32_t line = 3; line <= 4; line++) {
        ck_assert_uint_eq(bench_line(bench, line).wavefronts, strides[_i].ways);
        ck_assert_uint_eq(bench_line(bench, line).conflicts, strides[_i].ways - 1);
    }
    ck_assert_uint_eq(bench->result.counters.shared_wavefronts, 2 * strides[_i].ways);
    ck_assert_uint_eq(bench->result.counters.shared_conflicts, 2 * (strides[_i].ways - 1));
}
END_TEST

#define LOAD_8 "ld.shared.v2.u32 { %r4, %r5 }, [%r1]; st.global.v2.u32 [%data], { %r4, %r5 };"
#define LOAD_16 "ld.shared.v4.u32 { %r4, %r5, %r6, %r7 }, [%r1]; st.global.v4.u32 [%data], { %r4, %r5, %r6, %r7 };"
#define LOAD_4 "ld.shared.u32 %r4, [%r1]; st.global.u32 [%data], %r4;"

/* A pass moves 128 bytes: 8-byte accesses go by half warps, and 16-byte ones by quarters. Loads whose lanes read in
 * pairs need half as many passes. */
static const struct {
    const char *offset, *access;
    uint32_t wavefronts, conflicts;
} patterns[] = {
    { "mov.u32 %r1, %t;", "st.shared.u8 [%r1], %t;", 1, 0 },
    { "mul.lo.u32 %r1, %t, 2;", "st.shared.u16 [%r1], %t;", 1, 0 },
    { "and.b32 %r1, %t, 1; mul.lo.u32 %r1, %r1, 128;", LOAD_4, 2, 1 },
    { "and.b32 %r1, %t, 28;", LOAD_4, 1, 0 },
    { "mul.lo.u32 %r1, %t, 128; setp.lt.u32 %p0, %t, 5;", "@%p0 st.shared.u32 [%r1], %t;", 5, 4 },
    { "mul.lo.u32 %r1, %t, 8;", LOAD_8, 2, 0 },
    { "mul.lo.u32 %r1, %t, 16;", LOAD_8, 4, 2 },
    { "mul.lo.u32 %r1, %t, 128;", LOAD_8, 32, 30 },
    { "mul.lo.u32 %r1, %t, %n;", LOAD_8, 1, 0 },
    { "mul.lo.u32 %r1, %t, 16;", LOAD_16, 4, 0 },
    { "mul.lo.u32 %r1, %t, 32;", LOAD_16, 8, 4 },
    { "mul.lo.u32 %r1, %t, 144;", LOAD_16, 4, 0 },
    { "shr.u32 %r1, %t, 1; mul.lo.u32 %r1, %r1, 16;", LOAD_16, 2, 0 },
    { "mul.lo.u32 %r1, %t, 16;", "st.shared.v4.u32 [%r1], { %t, %t, %t, %t };", 4, 0 },
    /* Atomics on one word cannot share a pass. */
    { "mul.lo.u32 %r1, %t, 4;", "red.shared.xor.b32 [%r1], %t;", 1, 0 },
    { "and.b32 %r1, %t, 28;", "red.shared.xor.b32 [%r1], %t;", 4, 3 },
};

START_TEST(test_pattern)
{
    g_autofree char *body = g_strconcat(patterns[_i].offset, INTO_SHARED, patterns[_i].access, NULL);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = body, .shared_bytes = SHARED_BYTES });
    ck_assert_uint_eq(bench->result.counters.shared_wavefronts, patterns[_i].wavefronts);
    ck_assert_uint_eq(bench->result.counters.shared_conflicts, patterns[_i].conflicts);
}
END_TEST

/* Each word holds its own address. */
#define SHARED_LOOP(stride)                                                                                            \
    "mul.lo.u32 %r1, %t, " #stride "; and.b32 %r1, %r1, 0x7fff;" INTO_SHARED                                           \
    "st.shared.u32 [%r1], %r1; mov.u32 %r0, %r1;"
#define SHARED_CHASE "ld.volatile.shared.u32 %r0, [%r0];"

START_TEST(test_shared_latency)
{
    BenchSetup setup = { .body = SHARED_LOOP(4), .shared_bytes = SHARED_BYTES };
    assert_within_percent(bench_cycles_each(setup, SHARED_CHASE), bench_config(NULL, NULL).shared.latency_cycles, 1);
}
END_TEST

/* The sub-cores share the banks, which make one pass a cycle. */
START_TEST(test_conflicts_take_time)
{
    enum { WARPS = 32 };
    BenchSetup setup = {
        .body = SHARED_LOOP(16), .threads = 32 * WARPS, .shared_bytes = SHARED_BYTES, .settings = "sm.scheduler=lrr"
    };
    assert_within_percent(bench_cycles_each(setup, SHARED_CHASE), 4 * WARPS, 2);
    setup.body = SHARED_LOOP(128);
    assert_within_percent(bench_cycles_each(setup, SHARED_CHASE), 32 * WARPS, 2);
}
END_TEST

/* A column of a tile 32 words wide lies in one bank, and one more word in each row spreads it over all. */
static const struct {
    uint32_t pitch_words, conflicts_per_warp;
} tiles[] = { { 32, 31 }, { 33, 0 }, { 34, 1 } };

START_TEST(test_transpose)
{
    enum { SIDE = 32 };
    g_autoptr(Bench) bench = bench_run(
        (BenchSetup){ .body = "shr.u32 %r3, %t, 5; and.b32 %r4, %t, 31; mul.lo.u32 %r1, %r3, %n;"
                              "mad.lo.u32 %r1, %r4, 4, %r1;" INTO_SHARED "st.shared.u32 [%r1], %t; bar.sync 0;"
                              "mul.lo.u32 %r1, %r4, %n; mad.lo.u32 %r1, %r3, 4, %r1;" INTO_SHARED
                              "ld.shared.u32 %r0, [%r1]; st.global.u32 [%own], %r0;",
                      .threads = SIDE * SIDE,
                      .shared_bytes = SHARED_BYTES,
                      .argument = 4 * tiles[_i].pitch_words });
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        ck_assert_uint_eq(bench->data[i], i % SIDE * SIDE + i / SIDE);
    ck_assert_uint_eq(bench->result.counters.shared_conflicts, SIDE * tiles[_i].conflicts_per_warp);
}
END_TEST

#define TABLE ".const .align 4 .u32 table[4096];"
static const uint32_t distinct_addresses[] = { 1, 2, 5, 32 };

/* Only the first of four blocks that run in turn waits. */
START_TEST(test_parameters_are_fetched_once)
{
    uint64_t cycles[2];
    for (uint32_t i = 0; i < 2; i++) {
        g_autofree char *settings =
            g_strdup_printf("gpu.sms=1 sm.max_blocks=1 constant.parameter_cycles=%u", 500 + 300 * i);
        g_autoptr(Bench) bench =
            bench_run((BenchSetup){ .body = "st.global.u32 [%own], %t;", .blocks = 4, .settings = settings });
        cycles[i] = bench->result.cycles;
    }
    ck_assert_uint_eq(cycles[1] - cycles[0], 300);
}
END_TEST

START_TEST(test_constant_addresses_take_turns)
{
    uint32_t distinct = distinct_addresses[_i];
    g_autofree char *body = g_strdup_printf("min.u32 %%r1, %%t, %u; mul.lo.u32 %%r0, %%r1, 4;", distinct - 1);
    BenchSetup setup = { .declarations = ".const .align 4 .u32 table[32] = { 0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, "
                                         "44, 48, 52, 56, 60, 64, 68, 72, 76, 80, 84, 88, 92, 96, 100, 104, 108, 112, "
                                         "116, 120, 124 };",
                         .body = body };
    Config config = bench_config(NULL, NULL);
    assert_within_percent(bench_cycles_each(setup, "ld.const.u32 %r0, [%r0];"),
                          config.constant.hit_latency_cycles + (distinct - 1) * config.constant.replay_cycles, 1);
}
END_TEST

START_TEST(test_constant_values)
{
    g_autoptr(Bench) bench = bench_new((BenchSetup){ .declarations = TABLE,
                                                     .body = "mov.u64 %d0, table; mad.wide.u32 %d0, %t, 400, %d0; "
                                                             "ld.const.u32 %r0, [%d0]; st.global.u32 [%own], %r0;" });
    uint64_t address, bytes;
    ck_assert(gpu_module_symbol(bench->launch.module, "table", &address, &bytes));
    uint32_t *table = gpu_memory(bench->gpu, address, bytes);
    for (uint32_t i = 0; i < bytes / 4; i++)
        table[i] = i * i;
    const Counters *counters = &bench_launch(bench)->counters;
    for (uint32_t lane = 0; lane < 32; lane++)
        ck_assert_uint_eq(bench->data[lane], 100 * lane * 100 * lane);
    ck_assert_uint_ge(counters->constant_requests - counters->constant_hits, 32);
}
END_TEST

/* A ring of lines that is larger than the cache misses every time. */
START_TEST(test_constant_miss)
{
    BenchSetup setup = { .declarations = ".const .align 4 .u32 ring[256] = { 64 };",
                         .body = "and.b32 %r0, %t, 1024;",
                         .settings = "constant.line_bytes=64 constant.size_bytes=64 constant.ways=1" };
    assert_within_percent(bench_cycles_each(setup, "ld.const.u32 %r0, [%r0];"),
                          bench_config(NULL, NULL).constant.miss_latency_cycles, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_stride, strides);
    ADD_TABLE_TEST(tests, test_pattern, patterns);
    tcase_add_test(tests, test_shared_latency);
    tcase_add_test(tests, test_conflicts_take_time);
    ADD_TABLE_TEST(tests, test_transpose, tiles);
    ADD_TABLE_TEST(tests, test_constant_addresses_take_turns, distinct_addresses);
    tcase_add_test(tests, test_constant_values);
    tcase_add_test(tests, test_constant_miss);
    tcase_add_test(tests, test_parameters_are_fetched_once);
}
