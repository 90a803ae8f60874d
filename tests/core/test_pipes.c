/* A sub-core's pipes and its register file take the time that the config gives them. */
#include "tests/bench.h"

/* Each statement depends on its last copy, and no optimiser can merge two. */
static const struct {
    const char *statement, *latency_key, *interval_key;
} pipes[] = {
    { "shf.l.wrap.b32 %r0, %r0, %t, %r0;", "pipes.alu_latency_cycles", "pipes.alu_interval_cycles" },
    { "fma.rn.f32 %r0, %r0, %r0, %t;", "pipes.fma_latency_cycles", "pipes.fma_interval_cycles" },
    { "mad.lo.u32 %r0, %r0, %r0, %t;", "pipes.imad_latency_cycles", "pipes.fma_interval_cycles" },
    { "fma.rn.f16x2 %r0, %r0, %r0, %t;", "pipes.half_latency_cycles", "pipes.half_interval_cycles" },
    { "fma.rn.f64 %d0, %d0, %d0, %d0;", "pipes.fp64_latency_cycles", "pipes.fp64_interval_cycles" },
    { "ex2.approx.ftz.f32 %r0, %r0;", "pipes.xu_latency_cycles", "pipes.xu_interval_cycles" },
    { "popc.b32 %r0, %r0;", "pipes.xu_latency_cycles", "pipes.xu_interval_cycles" },
    { "shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;", "lsu.shuffle_latency_cycles", "lsu.shared_interval_cycles" },
};

START_TEST(test_dependent_issue)
{
    for (uint32_t latency = 23; latency <= 24; latency++) {
        g_autofree char *settings = g_strdup_printf("%s=%u", pipes[_i].latency_key, latency);
        assert_within_percent(bench_cycles_each((BenchSetup){ .settings = settings }, pipes[_i].statement), latency, 1);
    }
}
END_TEST

enum { FULL_BLOCK = 1024, FULL_BLOCK_WARPS = FULL_BLOCK / 32 };

/* With enough warps to hide the latency, each sub-core starts one instruction in every interval. */
static double interval_cycles(const char *statement, const char *settings)
{
    g_autofree char *all = g_strconcat("sm.scheduler=lrr ", settings, NULL);
    return bench_cycles_each((BenchSetup){ .threads = FULL_BLOCK, .settings = all }, statement) *
           bench_config(NULL, all).sm.sub_cores / FULL_BLOCK_WARPS;
}

START_TEST(test_issue_interval)
{
    for (uint32_t interval = 11; interval <= 12; interval++) {
        g_autofree char *settings = g_strdup_printf("pipes.fma_units=1 %s=%u", pipes[_i].interval_key, interval);
        assert_within_percent(interval_cycles(pipes[_i].statement, settings), interval, 2);
    }
}
END_TEST

#define FMA "fma.rn.f32 %r0, %r0, %r0, %r0;"
#define IMAD "mad.lo.u32 %r0, %r0, %r0, %r0;"
#define SHIFT "shf.l.wrap.b32 %r0, %r0, %r0, %r0;"

static const struct {
    const char *statement, *settings;
    double cycles;
} sharing[] = {
    /* Both f32 units add, and only the first multiplies integers. */
    { FMA, "pipes.fma_units=2 pipes.fma_interval_cycles=12", 6 },
    { IMAD, "pipes.fma_units=2 pipes.fma_interval_cycles=12", 12 },
    { FMA IMAD, "pipes.fma_units=1 pipes.fma_interval_cycles=12", 24 },
    /* Different pipes overlap, but a sub-core issues one instruction a cycle. */
    { FMA SHIFT, "pipes.fma_units=1 pipes.fma_interval_cycles=12 pipes.alu_interval_cycles=5", 12 },
    { FMA SHIFT, "pipes.fma_interval_cycles=1 pipes.alu_interval_cycles=1", 2 },
    /* Each sub-core has its own pipes. */
    { SHIFT, "sm.sub_cores=8 pipes.alu_interval_cycles=12", 12 },
};

START_TEST(test_pipes_side_by_side)
{
    assert_within_percent(interval_cycles(sharing[_i].statement, sharing[_i].settings), sharing[_i].cycles, 3);
}
END_TEST

/* A value that is the same in every lane stays on the uniform datapath, where the chip has one. */
START_TEST(test_uniform_datapath)
{
    const char *statement = "shf.l.wrap.b32 %r1, %r1, %r1, %r1; mul.rn.f32 %r0, %r0, %r1;";
    BenchSetup setup = { .body = "mov.u32 %r1, %b;",
                         .settings = "pipes.uniform_latency_cycles=23 pipes.alu_latency_cycles=17" };
    assert_within_percent(bench_cycles_each(setup, statement), 23, 1);
    setup.preset = "volta";
    assert_within_percent(bench_cycles_each(setup, statement), 17, 1);
}
END_TEST

/* A key that a statement waits for once: ten cycles more of it are ten more for the statement. */
static const struct {
    const char *statement, *key;
} delays[] = {
    { "bar.sync 0; st.shared.u32 [shared], %t;", "sm.barrier_cycles" },
    { "membar.cta; st.shared.u32 [shared], %t;", "sm.block_fence_cycles" },
    { "setp.ne.u32 %p0, %r0, -1; @%p0 ld.shared.u32 %r0, [%r1];", "sm.guard_latency_cycles" },
    { "setp.ne.u32 %p0, %r0, 0; bar.red.popc.u32 %r0, 0, %p0;", "sm.barrier_result_cycles" },
    { "redux.sync.add.u32 %r0, %r0, -1; xor.b32 %r0, %r0, %t;", "pipes.reduce_latency_cycles" },
    { "{ setp.lt.u32 %p0, %t, 7; @%p0 bra over; activemask.b32 %r2; st.shared.u32 [%r1], %r2; over: }",
      "sm.diverge_cycles" },
    { "mad.lo.u32 %r2, %t, 8, 1024; atom.shared.add.u64 %d0, [%r2], %d0;", "shared.swap_loop_cycles" },
};

START_TEST(test_delay)
{
    double cycles[2];
    for (uint32_t i = 0; i < 2; i++) {
        g_autofree char *settings = g_strdup_printf("%s=%u", delays[_i].key, 50 + 10 * i);
        BenchSetup setup = { .body = "mov.u32 %r1, shared; mad.lo.u32 %r1, %t, 4, %r1;",
                             .shared_bytes = 256,
                             .settings = settings };
        cycles[i] = bench_cycles_each(setup, delays[_i].statement);
    }
    assert_within_percent(cycles[1] - cycles[0], 10, 1);
}
END_TEST

/* With one bank, the registers' numbers do not matter, and its ports limit a warp that could issue in every cycle. The
 * reuse cache holds an operand for the next instruction, in the same position, unless it has been written. */
static const struct {
    const char *statement;
    uint32_t ports, reuse_slots;
    double cycles;
} operand_reads[] = {
    { "fma.rn.f32 %r0, %r1, %r2, %r0;", 1, 0, 3 },
    { "fma.rn.f32 %r0, %r1, %r2, %r0;", 3, 0, 1 },
    { "fma.rn.f32 %r0, %r1, %r1, %r0;", 1, 0, 2 },
    { "fma.rn.f32 %r0, %r1, 0f40400000, %r0;", 1, 0, 2 },
    { "fma.rn.f32 %r0, %r1, %r2, %r0;", 1, 1, 2 },
    { "fma.rn.f32 %r0, %r1, %r2, %r0;", 1, 3, 1 },
    { "fma.rn.f32 %r0, %r1, %r2, %r0; fma.rn.f32 %r0, %r3, %r4, %r0;", 1, 3, 6 },
    { "fma.rn.f32 %r0, %r1, %r2, %r0; fma.rn.f32 %r0, %r1, %r3, %r0;", 1, 3, 4 },
};

#define LOAD_OPERANDS "mad.wide.u32 %d1, %t, 16, %data; ld.global.v4.u32 { %r1, %r2, %r3, %r4 }, [%d1];"

START_TEST(test_register_banks)
{
    g_autofree char *settings =
        g_strdup_printf("pipes.fma_latency_cycles=1 pipes.fma_interval_cycles=1 "
                        "registers.banks=1 registers.ports_per_bank=%u registers.reuse_slots=%u",
                        operand_reads[_i].ports, operand_reads[_i].reuse_slots);
    BenchSetup setup = { .body = LOAD_OPERANDS, .settings = settings };
    assert_within_percent(bench_cycles_each(setup, operand_reads[_i].statement), operand_reads[_i].cycles, 2);
}
END_TEST

/* Each operand comes from a bank or from the reuse cache, and only the banks lose cycles. */
START_TEST(test_register_counters)
{
    g_autoptr(GString) body = g_string_new(LOAD_OPERANDS);
    enum { COPIES = 20 };
    for (uint32_t i = 0; i < COPIES; i++)
        g_string_append(body, "fma.rn.f32 %r3, %r1, %r2, %r3;");
    g_string_append(body, "st.global.u32 [%d1], %r3;");
#define ONE_PORT "pipes.fma_latency_cycles=1 pipes.fma_interval_cycles=1 registers.banks=1 registers.ports_per_bank=1 "
    g_autoptr(Bench) with =
        bench_run((BenchSetup){ .body = body->str, .settings = ONE_PORT "registers.reuse_slots=3" });
    g_autoptr(Bench) without =
        bench_run((BenchSetup){ .body = body->str, .settings = ONE_PORT "registers.reuse_slots=0" });
    const Counters *reusing = &with->result.counters, *reading = &without->result.counters;
    ck_assert_uint_eq(reading->register_reuse_hits, 0);
    ck_assert_uint_ge(reusing->register_reuse_hits, 2 * (COPIES - 1));
    ck_assert_uint_eq(reusing->register_reads + reusing->register_reuse_hits, reading->register_reads);
    ck_assert_uint_ge(reading->register_conflict_cycles, 2 * COPIES - without->config.registers.read_cycles);
    ck_assert_uint_lt(reusing->register_conflict_cycles, COPIES / 2);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_dependent_issue, pipes);
    ADD_TABLE_TEST(tests, test_issue_interval, pipes);
    ADD_TABLE_TEST(tests, test_pipes_side_by_side, sharing);
    tcase_add_test(tests, test_uniform_datapath);
    ADD_TABLE_TEST(tests, test_delay, delays);
    ADD_TABLE_TEST(tests, test_register_banks, operand_reads);
    tcase_add_test(tests, test_register_counters);
}
