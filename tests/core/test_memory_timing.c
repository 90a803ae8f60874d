/* The latency and the bandwidth of each level of the memory system are those of the config. */
#include "sim/memory/divisor.h"
#include "tests/bench.h"

enum { LINE = 128, SECTOR = 32, MIB = 1 << 20 };

static const char *const presets[] = { "volta", "turing", "ampere", "hopper" };

/* A word that holds the low half of its own address: a wider load takes more than one pass over L1's banks. */
#define POINTER "st.global.u32 [%data], %data; membar.gl; mad.wide.u32 %d0, %t, 8, %data; mov.b64 { %r1, %r2 }, %d0;"
#define FOLLOW(load) load ".u32 %r1, [%d0]; mov.b64 %d0, { %r1, %r2 };"

START_TEST(test_cache_latencies)
{
    Config config = bench_config(presets[_i], NULL);
    BenchSetup setup = { .body = POINTER, .threads = 1, .preset = presets[_i] };
    assert_within_percent(bench_cycles_each(setup, FOLLOW("ld.global")), config.l1.hit_latency_cycles, 1);
    setup.settings = "l2.halves=1";
    assert_within_percent(bench_cycles_each(setup, FOLLOW("ld.global.cg")), config.l2.hit_latency_cycles, 1);
}
END_TEST

/* One thread follows `steps` pointers through memory that no cache holds. */
static Bench *chase(const char *preset, const char *settings, uint32_t stride_bytes, uint32_t steps)
{
    Bench *bench = bench_new(
        (BenchSetup){ .body = "mad.wide.u32 %d0, %t, 8, %data; again: .pragma \"nounroll\"; ld.global.u64 %d0, [%d0];"
                              "sub.u32 %n, %n, 1; setp.ne.u32 %p0, %n, 0; @%p0 bra again; st.global.u64 [%data], %d0;",
                      .threads = 1,
                      .argument = steps,
                      .data_bytes = (uint64_t)steps * stride_bytes,
                      .preset = preset,
                      .settings = settings });
    for (uint64_t offset = 0; offset < (uint64_t)steps * stride_bytes; offset += stride_bytes) {
        uint64_t next = bench->params.data + offset + stride_bytes;
        memcpy(&bench->data[offset / 4], &next, sizeof next);
    }
    bench_launch(bench);
    return bench;
}

static double cycles_from_ns(const Config *config, double ns)
{
    return ns * config->sm.clock_mhz / 1000;
}

#define ONE_CHANNEL "dram.channels=1 dram.pseudo_channels=1 dram.row_open_ns=100000 l2.halves=1 l2.size_kib=1024 "

/* With rows of 1 KiB on one channel. Opening a row takes a precharge and an activate. */
static const struct {
    const char *preset;
    uint32_t stride_bytes, steps_per_row;
} walks[] = {
    { "volta", 1024, 1 },  { "turing", 1024, 1 }, { "ampere", 1024, 1 },
    { "hopper", 1024, 1 }, { "hopper", 512, 2 },  { "hopper", 128, 8 },
};

START_TEST(test_dram_latency)
{
    enum { STEPS = 64 };
    const char *settings = ONE_CHANNEL "dram.row_bytes=1024 dram.refresh_ns=0";
    g_autoptr(Bench) shorter = chase(walks[_i].preset, settings, walks[_i].stride_bytes, STEPS);
    g_autoptr(Bench) longer = chase(walks[_i].preset, settings, walks[_i].stride_bytes, 2 * STEPS);
    const Config *config = &longer->config;
    ck_assert_uint_eq(longer->result.counters.dram_accesses, 2 * STEPS);
    ck_assert_uint_eq(longer->result.counters.dram_activates, 2 * STEPS / walks[_i].steps_per_row);
    double ns = config->dram.latency_ns + (config->dram.trp_ns + config->dram.trcd_ns) / walks[_i].steps_per_row;
    assert_within_percent((double)(longer->result.cycles - shorter->result.cycles) / STEPS,
                          config->l2.hit_latency_cycles + cycles_from_ns(config, ns), 0.5);
}
END_TEST

/* A row that has closed is opened for every step, and needs no precharge first. */
START_TEST(test_closed_rows)
{
    enum { STEPS = 64 };
    const char *settings = ONE_CHANNEL "dram.refresh_ns=0 dram.row_open_ns=0";
    g_autoptr(Bench) shorter = chase(NULL, settings, LINE, STEPS);
    g_autoptr(Bench) longer = chase(NULL, settings, LINE, 2 * STEPS);
    const Config *config = &longer->config;
    ck_assert_uint_eq(longer->result.counters.dram_activates, 2 * STEPS);
    assert_within_percent(
        (double)(longer->result.cycles - shorter->result.cycles) / STEPS,
        config->l2.hit_latency_cycles + cycles_from_ns(config, config->dram.latency_ns + config->dram.trcd_ns), 0.5);
}
END_TEST

#define TWO_HALVES "l2.halves=2 dram.refresh_ns=0 dram.fetch_bytes=32 "

/* About half of all lines are at home in the other half of L2, and each of those takes the way there and back. */
START_TEST(test_far_half)
{
    enum { STEPS = 256, FAR_CYCLES = 200 };
    g_autoptr(Bench) near = chase(NULL, TWO_HALVES "l2.far_latency_cycles=0", 4096, STEPS);
    g_autoptr(Bench) far = chase(NULL, TWO_HALVES "l2.far_latency_cycles=200", 4096, STEPS);
    double far_lines = (double)(far->result.cycles - near->result.cycles) / FAR_CYCLES;
    assert_within_percent(far_lines, STEPS / 2.0, 25);
    ck_assert_double_eq_tol(far_lines, (double)far->result.counters.l2_fabric_sectors, 1.5); /* and the last store */
}
END_TEST

/* A chase through one bank stands still while that is refreshed, which is a quarter of the time. */
START_TEST(test_refresh)
{
    enum { STEPS = 4096 };
    g_autoptr(Bench) never = chase(NULL, ONE_CHANNEL "dram.banks=1 dram.refresh_ns=0", LINE, STEPS);
    g_autoptr(Bench) often =
        chase(NULL, ONE_CHANNEL "dram.banks=1 dram.refresh_ns=10000 dram.refresh_interval_ns=40000", LINE, STEPS);
    assert_within_percent(often->result.cycles, (double)never->result.cycles * 4 / 3, 2);
}
END_TEST

/* The threads of the grid go through %n bytes, 16 each at a time. */
#define STREAM(access)                                                                                                 \
    "mov.u32 %r8, %nctaid.x; mov.u32 %r9, %ntid.x; mul.lo.u32 %r8, %r8, %r9; mul.lo.u32 %r1, %i, 16; mov.u32 %r0, 0;"  \
    "again: mad.wide.u32 %d0, %r1, 1, %data;" access "mad.lo.u32 %r1, %r8, 16, %r1; setp.lt.u32 %p0, %r1, %n;"         \
    "@%p0 bra again; setp.ne.u32 %p0, %r0, 0; @%p0 trap;"
#define READ                                                                                                           \
    STREAM("ld.global.v4.u32 { %r4, %r5, %r6, %r7 }, [%d0]; lop3.b32 %r4, %r4, %r5, %r6, 0xfe;"                        \
           "lop3.b32 %r0, %r0, %r4, %r7, 0xfe;")
#define WRITE STREAM("st.global.v4.u32 [%d0], { %r0, %r0, %r0, %r0 };")

/* Bytes in a cycle, between a stream and one twice as long. `warm` runs each twice. */
static double bandwidth(const char *body, const char *settings, bool warm)
{
    enum { BYTES = 2 * MIB };
    uint64_t cycles[2];
    for (uint32_t i = 0; i < 2; i++) {
        g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = body,
                                                         .blocks = 2 * bench_config(NULL, settings).gpu.sms,
                                                         .threads = 1024,
                                                         .argument = BYTES << i,
                                                         .data_bytes = BYTES << i,
                                                         .settings = settings });
        cycles[i] = (warm ? bench_launch(bench) : &bench->result)->cycles;
    }
    return (double)BYTES / (double)(cycles[1] - cycles[0]);
}

static double dram_bytes_per_cycle(const Config *config)
{
    return 2.0 * config->dram.clock_mhz / config->sm.clock_mhz * config->dram.channels * config->dram.channel_bits / 8 *
           (1 - config->dram.refresh_percent / 100);
}

/* Any number of channels is used evenly. The SMs could take far more than these give. */
static const char *const channels[] = {
    "gpu.sms=4 l2.size_kib=1024 dram.channels=1",
    "gpu.sms=4 l2.size_kib=1024 dram.channels=1 dram.refresh_percent=40",
    "gpu.sms=4 l2.size_kib=1024 dram.channels=3 dram.clock_mhz=500",
    "gpu.sms=4 dram.channels=80 dram.clock_mhz=100 dram.channel_bits=16 dram.pseudo_channels=1",
    ("gpu.sms=4 dram.channels=144 dram.clock_mhz=100 dram.channel_bits=8 dram.pseudo_channels=1 "
     "dram.interleave_bytes=128"),
};

START_TEST(test_dram_bandwidth)
{
    Config config = bench_config(NULL, channels[_i]);
    assert_within_percent(bandwidth(READ, channels[_i], false), dram_bytes_per_cycle(&config), 5);
}
END_TEST

/* Once L2 is full, stores go no faster than DRAM takes what they evict. */
START_TEST(test_dram_write_bandwidth)
{
    const char *settings = "gpu.sms=4 dram.channels=1 l2.size_kib=256 dram.clock_mhz=500";
    Config config = bench_config(NULL, settings);
    assert_within_percent(bandwidth(WRITE, settings, false), dram_bytes_per_cycle(&config), 5);
}
END_TEST

/* With one bank and rows of one line, every access waits for the row before it to close. */
START_TEST(test_row_misses_limit_bandwidth)
{
    const char *settings =
        "dram.channels=1 dram.pseudo_channels=1 l2.size_kib=1024 dram.banks=1 dram.row_bytes=128 dram.tras_ns=60";
    Config config = bench_config(NULL, settings);
    assert_within_percent(bandwidth(READ, settings, false),
                          LINE / cycles_from_ns(&config, config.dram.tras_ns + config.dram.trp_ns), 2);
}
END_TEST

#define NARROW_L2 "gpu.sms=4 dram.channels=1 l2.halves=1 l2.slices_per_channel=2 l2.size_kib=8192 sm.clock_mhz=2000 "

/* Of data that L2 holds. */
static const struct {
    const char *body, *settings;
    double bytes_per_cycle;
} ports[] = {
    { READ, "gpu.sms=1 crossbar.response_bytes_per_cycle=12", 12 },
    { READ, "gpu.sms=4 crossbar.response_bytes_per_cycle=12", 4 * 12 },
    { WRITE, "gpu.sms=1 crossbar.request_bytes_per_cycle=10", 10 },
    { WRITE, "gpu.sms=4 crossbar.request_bytes_per_cycle=10", 4 * 10 },
    { READ, NARROW_L2 "l2.slice_bytes_per_l2_cycle=16 l2.clock_mhz=2000", 2 * 16 },
    { READ, NARROW_L2 "l2.slice_bytes_per_l2_cycle=16 l2.clock_mhz=500", 2 * 16 / 4.0 },
    /* Little's law: so many lines in flight, for the way from L1 to L2 and back. */
    { READ, "gpu.sms=1 l2.halves=1 l1.hit_latency_cycles=30 l2.hit_latency_cycles=530 l1.max_misses=4",
      4 * LINE / 500.0 },
    { READ, "gpu.sms=1 l2.halves=1 l1.hit_latency_cycles=30 l2.hit_latency_cycles=530 l1.max_misses=32",
      32 * LINE / 500.0 },
    { WRITE, "gpu.sms=1 l2.halves=1 l1.hit_latency_cycles=30 l2.hit_latency_cycles=530 l1.max_writes=8",
      8 * LINE / 500.0 },
};

START_TEST(test_port_bandwidth)
{
    assert_within_percent(bandwidth(ports[_i].body, ports[_i].settings, true), ports[_i].bytes_per_cycle, 3);
}
END_TEST

/* Atomics on one sector take turns at its slice. */
START_TEST(test_atomic_rate)
{
    enum { WARPS = 32 };
    BenchSetup setup = { .body = "and.b32 %r1, %t, 31; setp.eq.u32 %p0, %r1, 0;",
                         .threads = 32 * WARPS,
                         .settings = "l2.partial_atomic_l2_cycles=20 l2.clock_mhz=1000 sm.clock_mhz=2000" };
    assert_within_percent(bench_cycles_each(setup, "@%p0 red.global.xor.b32 [%data], %t;"), WARPS * 20 * 2, 2);
}
END_TEST

/* A reciprocal that is too coarse fails first just below a large multiple. */
START_TEST(test_divisor)
{
    uint32_t wrong = 0;
    for (uint32_t value = 1; value <= 1 << 13; value++) {
        Divisor divisor = divisor_of(value);
        uint32_t last = INT32_MAX / value * value, numbers[] = { 0, value - 1, value, last - 1, last, INT32_MAX };
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            wrong += divided(numbers[i], &divisor) != numbers[i] / value ||
                     modulo(numbers[i], &divisor) != numbers[i] % value;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, test_divisor);
    ADD_TABLE_TEST(tests, test_cache_latencies, presets);
    ADD_TABLE_TEST(tests, test_dram_latency, walks);
    tcase_add_test(tests, test_closed_rows);
    tcase_add_test(tests, test_far_half);
    tcase_add_test(tests, test_refresh);
    ADD_TABLE_TEST(tests, test_dram_bandwidth, channels);
    tcase_add_test(tests, test_dram_write_bandwidth);
    tcase_add_test(tests, test_row_misses_limit_bandwidth);
    ADD_TABLE_TEST(tests, test_port_bandwidth, ports);
    tcase_add_test(tests, test_atomic_rate);
}
