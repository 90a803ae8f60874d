/* Estimates are held to arithmetic, and to the simulation in full that they stand for. */
#include "sim/device/system.h"
#include "tests/bench.h"

/* Two SMs hold two blocks each. */
#define SMALL "sm.max_blocks=2"
enum { WAVE = 4, THREADS = 32 };

#define COUNT_DOWN "again: .pragma \"nounroll\"; sub.u32 %n, %n, 1; setp.gt.s32 %p0, %n, 0; @%p0 bra again;"
#define ADD_ONE "ld.global.u32 %r0, [%own]; add.u32 %r0, %r0, 1; st.global.u32 [%own], %r0;"

static Bench *run_with(BenchSetup setup, Estimation estimation)
{
    setup.settings = setup.settings ? setup.settings : SMALL;
    setup.options.estimation = estimation;
    return bench_run(setup);
}

/* Three waves or one in 32, and the part of a wave that is left over. */
static const struct {
    uint32_t blocks, timed_blocks;
} splits[] = { { 1, 1 },
               { 6 * WAVE - 1, 6 * WAVE - 1 },
               { 6 * WAVE, 3 * WAVE },
               { 20 * WAVE + 3, 3 * WAVE + 3 },
               { 128 * WAVE, 4 * WAVE } };

START_TEST(test_every_block_runs_once)
{
    BenchSetup setup = { .body = ADD_ONE, .blocks = splits[_i].blocks };
    g_autoptr(Bench) full = run_with(setup, ESTIMATE_NOTHING), bench = run_with(setup, ESTIMATE_TIMING);
    ck_assert_uint_eq(bench->result.timed_blocks, splits[_i].timed_blocks);
    ck_assert_int_eq(bench->result.estimation == ESTIMATE_NOTHING, splits[_i].timed_blocks == setup.blocks);
    uint32_t ones = 0;
    for (uint32_t i = 0; i < setup.blocks * THREADS; i++)
        ones += bench->data[i] == 1;
    ck_assert_uint_eq(ones, setup.blocks * THREADS);
    const Counters *counts = &bench->result.counters;
    ck_assert_uint_eq(counts->warp_instructions, full->result.counters.warp_instructions);
    ck_assert_uint_eq(counts->instructions, full->result.counters.instructions);
    ck_assert_uint_eq(counts->global_load_sectors, setup.blocks * THREADS * sizeof(uint32_t) / SECTOR_BYTES);
}
END_TEST

static const BenchSetup kernels[] = {
    { .body = COUNT_DOWN, .argument = 200, .blocks = 24 * WAVE },
    /* The last quarter of the grid does five times the work, which no timed block shows. */
    { .body = "setp.ge.u32 %p1, %b, 120; @%p1 mul.lo.u32 %n, %n, 5;" COUNT_DOWN, .argument = 400, .blocks = 160 },
};

START_TEST(test_cycles_follow_the_work)
{
    g_autoptr(Bench) full = run_with(kernels[_i], ESTIMATE_NOTHING), bench = run_with(kernels[_i], ESTIMATE_TIMING);
    const LaunchResult *result = &bench->result;
    assert_within_percent(result->cycles, full->result.cycles, 5);
    assert_within_percent(result->counters.warp_cycles, full->result.counters.warp_cycles, 5);
    double microseconds = (double)system_time(gpu_system(bench->gpu)) / PICOSECONDS_PER_MICROSECOND;
    assert_within_percent(microseconds * result->clock_mhz, result->cycles, 0.1);
    uint64_t stall_cycles = 0;
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        stall_cycles += result->counters.stall_cycles[stall];
    ck_assert_uint_eq(stall_cycles, result->counters.warp_cycles);
}
END_TEST

/* The timed blocks write less than L2 holds. The whole launch writes back all but that much. */
START_TEST(test_write_backs_that_the_sample_never_sees)
{
    enum { BYTES = 4 << 20, L2_BYTES = 1 << 20, BLOCK = 1024 };
    BenchSetup setup = { .body = "mad.wide.u32 %own, %i, 16, %data; st.global.v4.u32 [%own], {%i, %i, %i, %i};",
                         .blocks = BYTES / 16 / BLOCK,
                         .threads = BLOCK,
                         .data_bytes = BYTES,
                         .preset = "volta",
                         .settings = "dram.channels=1 l2.size_kib=1024" };
    g_autoptr(Bench) full = run_with(setup, ESTIMATE_NOTHING), bench = run_with(setup, ESTIMATE_TIMING);
    assert_within_percent(bench->result.counters.dram_write_bytes, BYTES - L2_BYTES, 5);
    assert_within_percent(bench->result.cycles, full->result.cycles, 5);
}
END_TEST

/* Each block waits for another's word, and then stores one more than that. */
#define AWAIT(offset) "poll: ld.volatile.global.u32 %r0, [%own+" offset "]; setp.eq.u32 %p0, %r0, 0; @%p0 bra poll; "
#define CHAIN                                                                                                          \
    "mov.u32 %r0, 0; setp.eq.u32 %p0, %b, 0; @%p0 bra done;" AWAIT(                                                    \
        "-128") "done: add.u32 %r0, %r0, 1; st.volatile.global.u32 [%own], %r0;"

static const BenchSetup waiters[] = {
    { .body = CHAIN },
    /* For the start of the next block, which across the sample's edges is of the other kind. */
    { .body =
          "add.u32 %r1, %b, 1; st.volatile.global.u32 [%own], %r1; setp.eq.u32 %p0, %b, 39; @%p0 ret;" AWAIT("128") },
    { .directives = ".reqnctapercluster 2",
      .body = "barrier.cluster.arrive; barrier.cluster.wait; add.u32 %r1, %b, 1; st.global.u32 [%own], %r1;" },
};

START_TEST(test_blocks_that_wait_for_each_other)
{
    BenchSetup setup = waiters[_i];
    setup.blocks = 10 * WAVE;
    g_autoptr(Bench) bench = run_with(setup, ESTIMATE_TIMING);
    ck_assert_uint_eq(bench->result.timed_blocks, 3 * WAVE);
    for (size_t block = 0; block < setup.blocks; block++)
        ck_assert_uint_eq(bench->data[block * THREADS], block + 1);
}
END_TEST

static const struct {
    const char *body;
    Estimation estimation;
    uint64_t max_cycles;
    LaunchStatus status;
    const char *message;
} failures[] = {
    { "setp.eq.u32 %p0, %b, 1023; @%p0 trap;", ESTIMATE_TIMING, 0, LAUNCH_FAULT, "trap" },
    { "setp.ne.u32 %p0, %b, 1023; @%p0 ret;" AWAIT("0"), ESTIMATE_TIMING, 0, LAUNCH_DEADLOCK, "deadlocked" },
    { CHAIN, ESTIMATE_ALL, 0, LAUNCH_DEADLOCK, "--skip-untimed left out" },
    /* 256 waves take at least the 256 cycles of a block's start each; the 8 that are timed are within the limit. */
    { "", ESTIMATE_TIMING, 256 * 256, LAUNCH_MAX_CYCLES, "which is more than 65536" },
};

START_TEST(test_failure)
{
    g_autoptr(Bench) bench = bench_new(
        (BenchSetup){ .body = failures[_i].body,
                      .blocks = 1024,
                      .data_bytes = 1 << 20,
                      .settings = SMALL " gpu.block_launch_cycles=256",
                      .options = { .estimation = failures[_i].estimation, .max_cycles = failures[_i].max_cycles } });
    ck_assert_int_eq(bench_try(bench), failures[_i].status);
    assert_contains(bench->error->message, failures[_i].message);
}
END_TEST

static const char *const even_bodies[] = {
    ADD_ONE,
    /* Too long for one turn, so that the blocks which are counted overlap. */
    ADD_ONE "mov.u32 %n, 200; again: .pragma \"nounroll\"; bar.sync 0; sub.u32 %n, %n, 1; setp.gt.s32 %p0, %n, 0;"
            "@%p0 bra again;",
};

/* Of 512 waves, 16 are timed. One in 15 of the other 1,984 blocks is counted, which makes 133. */
START_TEST(test_skipping)
{
    BenchSetup setup = { .body = even_bodies[_i], .threads = 2 * THREADS, .blocks = 512 * WAVE, .data_bytes = 1 << 20 };
    g_autoptr(Bench) full = run_with(setup, ESTIMATE_NOTHING), bench = run_with(setup, ESTIMATE_ALL);
    uint32_t blocks_run = 0;
    for (size_t block = 0; block < setup.blocks; block++)
        blocks_run += bench->data[block * setup.threads];
    ck_assert_uint_eq(blocks_run, 16 * WAVE + 133);
    ck_assert_int_eq(bench->result.estimation, ESTIMATE_ALL);
    ck_assert_uint_eq(bench->result.counters.warp_instructions, full->result.counters.warp_instructions);
    assert_within_percent(bench->result.cycles, full->result.cycles, 5);
}
END_TEST

/* One block in 32 does most of the work, so a pick from each stride meets too many of them, or too few. */
static const uint32_t heavy_columns[] = { 0, 13, 31 };

START_TEST(test_skipping_less_where_blocks_differ)
{
    g_autofree char *body = g_strdup_printf("%s and.b32 %%r1, %%b, 31; setp.ne.u32 %%p1, %%r1, %u; @%%p1 ret; %s",
                                            ADD_ONE, heavy_columns[_i], COUNT_DOWN);
    BenchSetup setup = { .body = body, .argument = 300, .blocks = 1200 * WAVE + 1, .data_bytes = 1 << 20 };
    g_autoptr(Bench) full = run_with(setup, ESTIMATE_NOTHING), bench = run_with(setup, ESTIMATE_ALL);
    assert_within_percent(bench->result.counters.warp_instructions, full->result.counters.warp_instructions, 5);
    for (size_t block = 0; block < setup.blocks; block++)
        ck_assert_uint_le(bench->data[block * THREADS], 1);
}
END_TEST

/* Two are timed and agree, 16 are not, one is, and then 32 are not. */
START_TEST(test_repeats)
{
    enum { LAUNCHES = 40 };
    Estimation estimation = _i ? ESTIMATE_ALL : ESTIMATE_TIMING;
    BenchSetup setup = { .body = COUNT_DOWN "red.global.add.u32 [%own], 1;", .argument = 4000 };
    g_autoptr(Bench) full = run_with(setup, ESTIMATE_NOTHING), bench = run_with(setup, estimation);
    for (uint32_t launch = 2; launch <= LAUNCHES; launch++) {
        const LaunchResult *result = bench_launch(bench);
        ck_assert_uint_eq(result->timed_blocks, launch == 2 || launch == 19);
        ck_assert_uint_eq(result->counters.instructions, full->result.counters.instructions);
        assert_within_percent(result->cycles, full->result.cycles, 2);
    }
    ck_assert_uint_eq(bench->data[0], estimation == ESTIMATE_ALL ? 3 : LAUNCHES);
    assert_within_percent(system_time(gpu_system(bench->gpu)), LAUNCHES * system_time(gpu_system(full->gpu)), 2);
}
END_TEST

START_TEST(test_repeat_that_changes)
{
    g_autoptr(Bench) bench = bench_new(
        (BenchSetup){ .body = "ld.global.u32 %n, [%data];" COUNT_DOWN, .options.estimation = ESTIMATE_TIMING });
    bench->data[0] = 4000;
    for (uint32_t launch = 0; launch < 3; launch++)
        bench_launch(bench);
    bench->data[0] = 8000;
    ck_assert_uint_eq(bench_launch(bench)->timed_blocks, 0);
    uint64_t estimate = bench->result.cycles;
    ck_assert_uint_eq(bench_launch(bench)->timed_blocks, 1);
    assert_within_percent(estimate, bench->result.cycles, 5);
}
END_TEST

START_TEST(test_threads_change_nothing)
{
    BenchSetup setup = { .body = ADD_ONE, .blocks = 24 * WAVE };
    g_autoptr(Bench) one = run_with(setup, ESTIMATE_TIMING);
    setup.options.threads = 2;
    g_autoptr(Bench) two = run_with(setup, ESTIMATE_TIMING);
    ck_assert_uint_eq(one->result.cycles, two->result.cycles);
    ck_assert_mem_eq(&one->result.counters, &two->result.counters, sizeof(Counters));
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_every_block_runs_once, splits);
    ADD_TABLE_TEST(tests, test_cycles_follow_the_work, kernels);
    tcase_add_test(tests, test_write_backs_that_the_sample_never_sees);
    ADD_TABLE_TEST(tests, test_blocks_that_wait_for_each_other, waiters);
    ADD_TABLE_TEST(tests, test_failure, failures);
    ADD_TABLE_TEST(tests, test_skipping, even_bodies);
    ADD_TABLE_TEST(tests, test_skipping_less_where_blocks_differ, heavy_columns);
    tcase_add_loop_test(tests, test_repeats, 0, 2);
    tcase_add_test(tests, test_repeat_that_changes);
    tcase_add_test(tests, test_threads_change_nothing);
}
