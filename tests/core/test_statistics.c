/* Stall reasons, counters and samples agree with each other, and depend on neither the sampling nor the host. */
#include "tests/bench.h"

#define TIMES_4(text) text text text text
#define LOOP(body)                                                                                                     \
    "mov.u32 %r0, %t; mov.u32 %r9, 0; again: .pragma \"nounroll\";" body                                               \
    "add.u32 %r9, %r9, 1; setp.lt.u32 %p3, %r9, %n; @%p3 bra again; st.global.u32 [%own+32768], %r0;"
#define SHARED_COLUMN "and.b32 %r1, %t, 31; mov.u32 %r2, shared; mad.lo.u32 %r1, %r1, 128, %r2;"

/* Kernels that each wait for one thing, and the reason that must then be the most common. */
static const struct {
    Stall stall;
    uint32_t threads;
    const char *body, *settings;
} waits[] = {
    { STALL_WAIT, 32, LOOP(TIMES_4("fma.rn.f32 %r0, %r0, %r0, %r0;")), "pipes.fma_latency_cycles=50" },
    { STALL_SHORT_SCOREBOARD, 32, LOOP(TIMES_4("shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;")), NULL },
    { STALL_SHORT_SCOREBOARD, 32, LOOP(TIMES_4("ex2.approx.ftz.f32 %r0, %r0;")), NULL },
    { STALL_LONG_SCOREBOARD, 32, LOOP("mad.wide.u32 %d0, %r0, 4, %data; ld.global.cg.u32 %r0, [%d0];"), NULL },
    { STALL_MATH_PIPE_THROTTLE, 1024, LOOP(TIMES_4("fma.rn.f16x2 %r0, %r0, %r0, %r0;")),
      "pipes.half_interval_cycles=32" },
    { STALL_MIO_THROTTLE, 1024, SHARED_COLUMN LOOP(TIMES_4("st.volatile.shared.u32 [%r1], %t;")), NULL },
    { STALL_LG_THROTTLE, 1024, "mad.wide.u32 %d0, %t, 32, %data;" LOOP("st.volatile.global.u32 [%d0], %t;"), NULL },
    { STALL_NOT_SELECTED, 1024, LOOP(TIMES_4(TIMES_4("fma.rn.f32 %r0, %r0, %r0, %r0;"))),
      "pipes.fma_interval_cycles=1 sm.scheduler=lrr" },
    { STALL_BARRIER, 256, "setp.lt.u32 %p0, %t, 32;" LOOP("@%p0 nanosleep.u32 500; bar.sync 0;"), NULL },
    { STALL_MEMBAR, 32, LOOP("st.global.u32 [%own], %r9; membar.gl;"), NULL },
    { STALL_BRANCH_RESOLVING, 32, LOOP("mad.lo.u32 %r0, %r0, %r0, %t;"), "sm.taken_branch_cycles=200" },
    { STALL_SLEEPING, 32, LOOP("nanosleep.u32 500;"), NULL },
    { STALL_NO_INSTRUCTION, 1024, NULL, "sm.warp_launch_cycles=100" },
};

START_TEST(test_stall_reason)
{
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = waits[_i].body,
                                                     .threads = waits[_i].threads,
                                                     .shared_bytes = 4096,
                                                     .argument = 50,
                                                     .settings = waits[_i].settings });
    assert_stalls_add_up(&bench->result);
    const uint64_t *cycles = bench->result.counters.stall_cycles;
    for (Stall other = 0; other < STALL_COUNT; other++)
        ck_assert_msg(other == waits[_i].stall || cycles[other] < cycles[waits[_i].stall], "reason %d is more common",
                      other);
}
END_TEST

#define RACY_GPU "gpu.sms=7 gpu.gpcs=2 sm.max_blocks=2 dram.channels=5 l2.size_kib=80 l2.ways=8"
enum { SMS = 7, PARTITIONS = 5, RACY_BYTES = 256 << 10 };

/* Threads of all SMs read, write and exchange words chosen by what they last read, with nothing to order them. */
static BenchSetup racy_setup(uint32_t threads, Sampling sampling)
{
    return (BenchSetup){
        .body = "mov.u32 %r8, shared;" LOOP(
            "mad.lo.u32 %r0, %r0, 1664525, %i; bfe.u32 %r1, %r0, 7, 16; mad.wide.u32 %d0, %r1, 4, %data;"
            "ld.global.u32 %r2, [%d0]; st.global.u32 [%d0], %r0; and.b32 %r1, %r1, 252; add.u32 %r3, %r8, %r1;"
            "atom.shared.exch.b32 %r4, [%r3], %r0; mad.wide.u32 %d1, %r1, 1, %data; st.global.u32 [%d1+256], %i;"
            "ld.volatile.global.u32 %r5, [%d1+256]; and.b32 %r6, %r0, 64; setp.ne.u32 %p0, %r6, 0; @%p0 bra skip;"
            "atom.global.exch.b32 %r6, [%d1], %r0; mov.u32 %r7, %clock; add.u32 %r6, %r6, %r7; skip: bar.sync 0;"
            "lop3.b32 %r0, %r0, %r2, %r4, 0x96; lop3.b32 %r0, %r0, %r5, %r6, 0x96;"),
        .blocks = 31,
        .threads = 80,
        .shared_bytes = 256,
        .argument = 3,
        .data_bytes = RACY_BYTES,
        .settings = RACY_GPU,
        .options = { .threads = threads, .sampling = sampling },
    };
}

/* A time series of each unit of each kind: its values, row after row, without the zeros at its end. */
typedef struct {
    GArray *values[SERIES_KIND_COUNT][SMS];
} Log;

static const uint32_t column_counts[SERIES_KIND_COUNT] = {
    [SERIES_SM] = SM_SAMPLE_COUNT, [SERIES_PARTITION] = PARTITION_SAMPLE_COUNT, [SERIES_STALLS] = STALL_COUNT
};

#define FOR_SERIES(kind, unit)                                                                                         \
    for (SeriesKind kind = 0; kind < SERIES_KIND_COUNT; kind++)                                                        \
        for (uint32_t unit = 0; unit < SMS; unit++)

static Log log_new(void)
{
    Log log;
    FOR_SERIES (kind, unit)
        log.values[kind][unit] = g_array_new(false, true, sizeof(uint32_t));
    return log;
}

static void log_clear(Log *log)
{
    FOR_SERIES (kind, unit)
        g_array_unref(log->values[kind][unit]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, log_clear)

static void log_add(Log *log, SeriesKind kind, uint32_t unit, uint64_t index, uint32_t value)
{
    GArray *values = log->values[kind][unit];
    if (!value)
        return;
    if (index >= values->len)
        g_array_set_size(values, (guint)index + 1);
    g_array_index(values, uint32_t, index) += value;
}

static void log_run(void *user, const SampleRun *run)
{
    ck_assert_uint_eq(run->column_count, column_counts[run->kind]);
    ck_assert_uint_lt(run->unit, run->kind == SERIES_PARTITION ? PARTITIONS : SMS);
    uint64_t index = run->first_cycle / run->interval_cycles * run->column_count;
    for (uint32_t row = 0; row < run->row_count; row++)
        for (uint32_t i = 0; i < run->repeats[row] * run->column_count; i++)
            log_add(user, run->kind, run->unit, index++, run->values[row * run->column_count + i % run->column_count]);
}

static Sampling sample_into(Log *log, uint32_t interval_cycles)
{
    return (Sampling){
        .interval_cycles = interval_cycles, .stall_interval_cycles = interval_cycles, .write = log_run, .user = log
    };
}

static uint64_t log_total(const Log *log, SeriesKind kind, uint32_t column)
{
    uint64_t total = 0;
    for (uint32_t unit = 0; unit < SMS; unit++)
        for (uint32_t i = column; i < log->values[kind][unit]->len; i += column_counts[kind])
            total += g_array_index(log->values[kind][unit], uint32_t, i);
    return total;
}

static void assert_same_log(const Log *a, const Log *b)
{
    FOR_SERIES (kind, unit) {
        const GArray *first = a->values[kind][unit], *second = b->values[kind][unit];
        ck_assert_msg(first->len == second->len &&
                          (!first->len || memcmp(first->data, second->data, first->len * sizeof(uint32_t)) == 0),
                      "series %d of unit %u differs", kind, unit);
    }
}

static void assert_same_run(const Bench *a, const Bench *b)
{
    ck_assert_uint_eq(a->result.cycles, b->result.cycles);
    ck_assert_msg(memcmp(a->data, b->data, RACY_BYTES) == 0, "the bytes differ");
    ck_assert_mem_eq(&a->result.counters, &b->result.counters, sizeof(Counters));
    for (uint32_t i = 0; i < a->result.op_count; i++)
        ck_assert_mem_eq(&a->result.ops[i].counters, &b->result.ops[i].counters, sizeof(OpCounters));
}

static const uint32_t intervals[] = { 1, 7, 256, 100000 };

START_TEST(test_samples_add_up)
{
    g_auto(Log) log = log_new();
    BenchSetup setup = racy_setup(1, sample_into(&log, intervals[_i]));
    setup.settings = RACY_GPU " crossbar.merge_cycles=0"; /* so that each miss in L1 is a read of L2 */
    g_autoptr(Bench) bench = bench_run(setup);
    const Counters *counters = &bench->result.counters;
    assert_stalls_add_up(&bench->result);
    const struct {
        SeriesKind kind;
        uint32_t column;
        uint64_t counter;
    } sums[] = {
        { SERIES_SM, SAMPLE_ISSUED, counters->instructions },
        { SERIES_SM, SAMPLE_WARP_CYCLES, counters->warp_cycles },
        { SERIES_SM, SAMPLE_L1_MISSES, counters->l2_read_sectors },
        { SERIES_SM, SAMPLE_SHARED_WAVEFRONTS, counters->shared_wavefronts },
        { SERIES_PARTITION, SAMPLE_L2_MISSES, counters->l2_read_sectors - counters->l2_read_hits },
        { SERIES_PARTITION, SAMPLE_DRAM_READ_SECTORS, counters->dram_read_bytes / 32 },
        { SERIES_PARTITION, SAMPLE_DRAM_WRITE_SECTORS, counters->dram_write_bytes / 32 },
    };
    for (uint32_t i = 0; i < G_N_ELEMENTS(sums); i++) {
        uint64_t total = log_total(&log, sums[i].kind, sums[i].column);
        ck_assert_msg(total > 0 && total == sums[i].counter, "sum %u is %" G_GUINT64_FORMAT ", not %" G_GUINT64_FORMAT,
                      i, total, sums[i].counter);
    }
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        ck_assert_uint_eq(log_total(&log, SERIES_STALLS, stall), counters->stall_cycles[stall]);
}
END_TEST

/* Watching changes nothing, and a coarse sample is the sum of the single cycles in it. */
START_TEST(test_interval_changes_nothing)
{
    g_auto(Log) fine = log_new(), coarse = log_new(), summed = log_new();
    g_autoptr(Bench) unwatched = bench_run(racy_setup(1, (Sampling){ 0 }));
    g_autoptr(Bench) every_cycle = bench_run(racy_setup(1, sample_into(&fine, 1)));
    g_autoptr(Bench) sampled = bench_run(racy_setup(1, sample_into(&coarse, intervals[_i])));
    assert_same_run(unwatched, every_cycle);
    assert_same_run(unwatched, sampled);
    FOR_SERIES (kind, unit) {
        const GArray *values = fine.values[kind][unit];
        uint32_t columns = column_counts[kind];
        for (uint32_t i = 0; i < values->len; i++)
            log_add(&summed, kind, unit, i / columns / intervals[_i] * columns + i % columns,
                    g_array_index(values, uint32_t, i));
    }
    assert_same_log(&summed, &coarse);
}
END_TEST

/* In each cycle, a sub-core issues at most once, and each resident warp has one reason. */
START_TEST(test_each_cycle)
{
    g_auto(Log) log = log_new();
    g_autoptr(Bench) bench = bench_run(racy_setup(1, sample_into(&log, 1)));
    for (uint32_t sm = 0; sm < SMS; sm++) {
        GArray *samples = log.values[SERIES_SM][sm], *stalls = log.values[SERIES_STALLS][sm];
        g_array_set_size(samples, (guint)bench->result.cycles * SM_SAMPLE_COUNT);
        g_array_set_size(stalls, (guint)bench->result.cycles * STALL_COUNT);
        for (uint32_t cycle = 0; cycle < bench->result.cycles; cycle++) {
            const uint32_t *sample = &g_array_index(samples, uint32_t, cycle * SM_SAMPLE_COUNT);
            const uint32_t *reasons = &g_array_index(stalls, uint32_t, cycle * STALL_COUNT);
            uint32_t warps = 0;
            for (Stall stall = 0; stall < STALL_COUNT; stall++)
                warps += reasons[stall];
            if (warps != sample[SAMPLE_WARP_CYCLES] || reasons[STALL_SELECTED] != sample[SAMPLE_ISSUED] ||
                sample[SAMPLE_ISSUED] > bench->config.sm.sub_cores)
                ck_abort_msg("cycle %u of SM %u does not add up", cycle, sm);
        }
    }
}
END_TEST

static const uint32_t thread_counts[] = { 1, 2, 3, 7 };

/* The second launch starts with the caches that the first has left. */
START_TEST(test_threads_change_nothing)
{
    g_auto(Log) alone = log_new(), shared = log_new();
    g_autoptr(Bench) one = bench_new(racy_setup(1, sample_into(&alone, 16)));
    g_autoptr(Bench) many = bench_new(racy_setup(thread_counts[_i], sample_into(&shared, 16)));
    for (uint32_t launch = 0; launch < 2; launch++) {
        bench_launch(one);
        bench_launch(many);
        assert_same_run(one, many);
        assert_same_log(&alone, &shared);
    }
}
END_TEST

/* That proves something only if the order matters to the kernel. */
START_TEST(test_the_kernel_is_racy)
{
    BenchSetup setup = racy_setup(1, (Sampling){ 0 });
    g_autoptr(Bench) first = bench_run(setup);
    setup.settings = "gpu.sms=6";
    g_autoptr(Bench) second = bench_run(setup);
    ck_assert(memcmp(first->data, second->data, RACY_BYTES) != 0);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_stall_reason, waits);
    ADD_TABLE_TEST(tests, test_samples_add_up, intervals);
    tcase_add_loop_test(tests, test_interval_changes_nothing, 1, G_N_ELEMENTS(intervals));
    tcase_add_test(tests, test_each_cycle);
    ADD_TABLE_TEST(tests, test_threads_change_nothing, thread_counts);
    tcase_add_test(tests, test_the_kernel_is_racy);
}
