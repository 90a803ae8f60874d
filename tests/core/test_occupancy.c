/* How many blocks an SM holds, why, and how they are handed out. */
#include "sim/sm/occupancy.h"
#include "tests/bench.h"

enum { KIB = 1024 };

/* By CUDA's rules: a warp's registers are rounded up to 8 a thread and come from its sub-core's 16,384. From Ampere on,
 * a block's shared memory has 1 KiB more for the system. It is rounded up to 256 bytes, or from Ampere on to 128. */
static const struct {
    const char *preset;
    uint32_t warps, registers, shared_bytes;
    uint32_t blocks;
    OccupancyLimit limiter;
    uint32_t carveout_kib;
} launches[] = {
    { "volta", 8, 32, 0, 8, LIMIT_WARPS, 0 },
    { "volta", 1, 32, 0, 32, LIMIT_BLOCKS, 0 },
    { "volta", 3, 16, 0, 21, LIMIT_WARPS, 0 },
    { "volta", 8, 33, 0, 6, LIMIT_REGISTERS, 0 },  /* 12 warps in a sub-core */
    { "volta", 1, 72, 0, 28, LIMIT_REGISTERS, 0 }, /* 7 */
    { "volta", 1, 88, 0, 20, LIMIT_REGISTERS, 0 }, /* 5, though the whole SM has registers for 23 */
    { "volta", 8, 255, 0, 1, LIMIT_REGISTERS, 0 }, /* 2 */
    { "volta", 32, 65, 0, 0, LIMIT_REGISTERS, 0 }, /* 7 */
    { "volta", 8, 32, KIB, 8, LIMIT_WARPS, 8 },
    { "volta", 8, 32, KIB + 1, 8, LIMIT_WARPS, 16 },
    { "volta", 4, 32, 48 * KIB, 2, LIMIT_SHARED, 96 },
    { "volta", 4, 32, 48 * KIB + 1, 1, LIMIT_SHARED, 64 },
    { "volta", 1, 32, 3073, 29, LIMIT_SHARED, 96 }, /* 3328 each */
    { "volta", 1, 32, 96 * KIB + 1, 0, LIMIT_SHARED, 0 },
    { "turing", 8, 32, 0, 4, LIMIT_WARPS, 32 },
    { "turing", 1, 32, 0, 16, LIMIT_BLOCKS, 32 },
    { "turing", 2, 32, 20 * KIB, 3, LIMIT_SHARED, 64 },
    { "ampere", 4, 32, 40 * KIB, 4, LIMIT_SHARED, 164 },
    { "ampere", 4, 32, 40 * KIB + 1, 3, LIMIT_SHARED, 132 },
    { "hopper", 32, 32, 0, 2, LIMIT_WARPS, 8 },
    { "hopper", 1, 32, 0, 32, LIMIT_BLOCKS, 32 },
    { "hopper", 4, 168, 0, 3, LIMIT_REGISTERS, 8 },
    { "hopper", 8, 32, KIB, 8, LIMIT_WARPS, 32 }, /* an H100's choices, like the next three */
    { "hopper", 8, 32, 1280, 8, LIMIT_WARPS, 64 },
    { "hopper", 2, 32, KIB, 32, LIMIT_WARPS, 64 },
    { "hopper", 8, 64, 16896, 4, LIMIT_REGISTERS, 132 },
    { "hopper", 4, 32, 227 * KIB, 1, LIMIT_SHARED, 228 },
    { "hopper", 4, 32, 227 * KIB + 1, 0, LIMIT_SHARED, 0 },
};

START_TEST(test_rules)
{
    Config config = bench_config(launches[_i].preset, NULL);
    Occupancy occupancy = occupancy_compute(&config, launches[_i].warps, launches[_i].registers,
                                            launches[_i].shared_bytes + config.shared.reserved_bytes);
    ck_assert_uint_eq(occupancy.blocks_per_sm, launches[_i].blocks);
    ck_assert_uint_eq(occupancy.warps_per_sm, launches[_i].blocks * launches[_i].warps);
    ck_assert_int_eq(occupancy.limiter, launches[_i].limiter);
    if (occupancy.blocks_per_sm)
        ck_assert_uint_eq(occupancy.carveout_bytes, launches[_i].carveout_kib * KIB);
}
END_TEST

enum { SLEEP_NS = 100000 };

/* On two SMs of an H100. */
static const struct {
    uint32_t blocks, threads, shared_kib;
    const char *settings;
    OccupancyLimit limiter;
    uint32_t waves;
} grids[] = {
    { 4, 1024, 0, NULL, LIMIT_WARPS, 1 },
    { 5, 1024, 0, NULL, LIMIT_WARPS, 2 },
    { 43, 65, 0, NULL, LIMIT_WARPS, 2 }, /* three warps each */
    { 64, 32, 0, NULL, LIMIT_BLOCKS, 1 },
    { 129, 32, 0, NULL, LIMIT_BLOCKS, 3 },
    { 12, 32, 100, NULL, LIMIT_SHARED, 3 },
    { 8, 256, 0, "registers.per_sm=32768 registers.allocation_unit=64", LIMIT_REGISTERS, 2 },
};

/* Blocks that only sleep take as many sleeps as there are waves of them. */
START_TEST(test_waves)
{
    g_autoptr(Bench) bench =
        bench_run((BenchSetup){ .body = "nanosleep.u32 %n; mov.u32 %r0, %smid; add.u32 %r0, %r0, 1;"
                                        "mad.wide.u32 %d0, %b, 4, %data; st.global.u32 [%d0], %r0;",
                                .blocks = grids[_i].blocks,
                                .threads = grids[_i].threads,
                                .shared_bytes = grids[_i].shared_kib * KIB,
                                .argument = SLEEP_NS,
                                .settings = grids[_i].settings });
    ck_assert_int_eq(bench->result.occupancy.limiter, grids[_i].limiter);
    double sleep_cycles = SLEEP_NS / 1000.0 * bench->config.sm.clock_mhz;
    ck_assert_double_eq_tol((double)bench->result.cycles / sleep_cycles, grids[_i].waves, 0.2);
    for (uint32_t block = 0; block < grids[_i].blocks; block++)
        ck_assert(bench->data[block] == 1 || bench->data[block] == 2);
}
END_TEST

/* No SM gets a second block while another has none. */
START_TEST(test_small_grid_is_spread)
{
    enum { SMS = 11 };
    g_autoptr(Bench) bench = bench_run((BenchSetup){
        .body =
            "mov.u32 %r0, %smid; mad.wide.u32 %d0, %r0, 4, %data; red.global.add.u32 [%d0], 1; nanosleep.u32 10000;",
        .blocks = 2 * SMS,
        .threads = 1,
        .settings = "gpu.sms=11 gpu.gpcs=3" });
    for (uint32_t sm = 0; sm < SMS; sm++)
        ck_assert_uint_eq(bench->data[sm], 2);
}
END_TEST

/* Of 100 empty blocks on two SMs: how often 1,000 more cycles of each key are paid. */
static const struct {
    const char *settings, *key;
    uint32_t times;
} costs[] = {
    { "sm.max_blocks=32", "gpu.launch_overhead_cycles", 1 },
    { "sm.max_blocks=32", "gpu.startup_cycles", 1 },
    { "sm.max_blocks=1 gpu.block_launch_cycles=8", "gpu.block_interval_cycles", 100 },
    { "sm.max_blocks=1", "gpu.block_launch_cycles", 49 },
};

START_TEST(test_launch_costs)
{
    uint64_t cycles[2];
    for (uint32_t i = 0; i < 2; i++) {
        g_autofree char *settings = g_strdup_printf("%s %s=%u", costs[_i].settings, costs[_i].key, 1000 + 1000 * i);
        g_autoptr(Bench) bench = bench_run((BenchSetup){ .blocks = 100, .settings = settings });
        cycles[i] = bench->result.cycles;
    }
    ck_assert_uint_eq(cycles[1] - cycles[0], 1000 * costs[_i].times);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_rules, launches);
    ADD_TABLE_TEST(tests, test_waves, grids);
    tcase_add_test(tests, test_small_grid_is_spread);
    ADD_TABLE_TEST(tests, test_launch_costs, costs);
}
