/* The presets, under the microbenchmarks: against published figures, and against what real GPUs measured. */
#include "sim/calibrate/measure.h"
#include "sim/calibrate/solve.h"
#include "sim/calibrate/survey.h"
#include "tests/support.h"

#include <math.h>

/* Where the model is known to depart from the hardware, and by how much at most. docs/presets.md gives the causes. */
static const struct {
    const char *preset, *benchmark;
    double worst;
} departures[] = {
    { "turing", "fp64_latency", 0.2 },      { "hopper", "special_rate", 0.8 },
    { "hopper", "priority", 0.15 },         { "hopper", "l1_tag_rate", 0.2 },
    { "hopper", "l1_stride_12_rate", 0.2 }, { "hopper", "l1_stride_128_rate", 0.2 },
    { "hopper", "warp_launch", 0.15 },      { "hopper", "large_block_turnaround", 0.2 },
};

static double simulate(Config *config, const char *preset, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) kernels = measure_load_kernels(&error);
    double figure = 0;
    if (kernels && config_load(config, preset, NULL, &error))
        measure_simulated(config, kernels, benchmark_find(name), &figure, &error);
    assert_no_error(error);
    return figure;
}

static void assert_agrees(const char *preset, const char *name, double figure, double expected)
{
    double worst = AGREEMENT;
    for (size_t i = 0; i < G_N_ELEMENTS(departures); i++)
        if (g_str_equal(departures[i].preset, preset) && g_str_equal(departures[i].benchmark, name))
            worst = departures[i].worst;
    ck_assert_msg(fabs(figure / expected - 1) <= worst,
                  "%s on %s gives %g, not %g; after a change to the model, run gpusim calibrate (docs/presets.md)",
                  name, preset, figure, expected);
}

enum { CYCLES = 0, GB_PER_SECOND = -1 };

/* 0 where nothing is published. Of a range, the middle. The sources' tags are listed in docs/presets.md. */
static const char *const unmeasured[] = { "volta", "turing", "ampere" };
static const struct {
    const char *benchmark;
    int unit; /* or else the figure is for each cycle of an SM, and this is how many one warp instruction gives */
    double figures[G_N_ELEMENTS(unmeasured)];
} published[] = {
    { "alu_latency", CYCLES, { 4, 4, 4 } },   /* [J19], [Ab] */
    { "fma_latency", CYCLES, { 4, 4, 4 } },   /* [J19], [Ab] */
    { "imad_latency", CYCLES, { 5, 5, 0 } },  /* [J19] */
    { "half_latency", CYCLES, { 6, 6, 5 } },  /* [J19], [Hu] */
    { "fp64_latency", CYCLES, { 8, 54, 0 } }, /* [J19] */
    { "xu_latency", CYCLES, { 14, 15, 18 } }, /* [J19], [Ab] */
    { "alu_rate", 32, { 64, 64, 64 } },       /* [PG], like the other rates */
    { "fma_rate", 32, { 64, 64, 64 } },
    { "imad_rate", 32, { 64, 64, 64 } },
    { "half_rate", 64, { 128, 128, 256 } },
    { "fp64_rate", 32, { 32, 2, 32 } },
    { "xu_rate", 32, { 16, 16, 16 } },
    { "to_integer_rate", 32, { 16, 16, 16 } },
    { "shuffle_rate", 32, { 32, 16, 32 } },
    { "shuffle_latency", CYCLES, { 22, 0, 25 } },       /* [Misc], [YC] */
    { "barrier_1", CYCLES, { 22, 0, 23 } },             /* [Misc]; [YC]: 21, and 2 for each warp */
    { "barrier_32", CYCLES, { 0, 0, 85 } },             /* [YC] */
    { "shared_latency", CYCLES, { 19, 19, 23 } },       /* [J19], [Ab] */
    { "shared_atomic_rate", CYCLES, { 66, 69, 0 } },    /* [J19] */
    { "constant_latency", CYCLES, { 27, 26, 0 } },      /* [J19] */
    { "constant_miss_latency", CYCLES, { 89, 92, 0 } }, /* [J19] */
    { "l1_latency", CYCLES, { 28, 32, 33 } },           /* [J19], [Ab] */
    { "l1_rate", 128, { 108, 58.8, 110 } },             /* bytes: [J19], [YA] */
    { "l2_latency", CYCLES, { 193, 188, 208 } },        /* [J19], [Luo] */
    { "l2_home_latency", CYCLES, { 0, 0, 282.5 } },     /* [Luo]: half at 208, and half at 357 */
    { "l2_read", GB_PER_SECOND, { 2440, 1270, 4400 } }, /* [GB], [J19], [YA] */
    { "dram_latency", CYCLES, { 429.5, 296, 533.5 } },  /* [GB], [J19], [GB] */
    { "dram_read", GB_PER_SECOND, { 867, 220, 1500 } }, /* [GB], [J19], [GB] */
};

START_TEST(test_published_figure)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unmeasured); i++) {
        if (published[_i].figures[i] == 0)
            continue;
        Config config = { 0 };
        double figure = simulate(&config, unmeasured[i], published[_i].benchmark);
        if (published[_i].unit == GB_PER_SECOND)
            figure *= config.sm.clock_mhz / 1000.0;
        else if (published[_i].unit != CYCLES)
            figure = published[_i].unit / figure;
        assert_agrees(unmeasured[i], published[_i].benchmark, figure, published[_i].figures[i]);
    }
}
END_TEST

static void assert_as_measured(const char *preset, const char *survey_file, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = source_path(survey_file);
    g_autoptr(json_t) survey = survey_read(path, &error);
    assert_no_error(error);
    Config config = { 0 };
    assert_agrees(preset, name, simulate(&config, preset, name), survey_figure(survey, benchmark_find(name)));
}

START_TEST(test_h100_figure)
{
    assert_as_measured("hopper", "workloads/micro/h100.json", benchmarks[_i].name);
}
END_TEST

/* In the SM, the two cards are the same. */
static const char *const h200_benchmarks[] = { "l2_latency",   "gpu_fence", "l2_sector_read",
                                               "dram_latency", "dram_read", "cold_load" };

START_TEST(test_h200_figure)
{
    assert_as_measured("h200", "workloads/micro/h200.json", h200_benchmarks[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_published_figure, published);
    ADD_TABLE_TEST(tests, test_h200_figure, h200_benchmarks);
    /* A stream from all SMs takes a second, so only those that decide a key run here. gpusim calibrate runs all. */
    for (int i = 0; benchmarks[i].name; i++)
        if (benchmarks[i].key || !benchmarks[i].blocks_per_sm || benchmarks[i].figure != FIGURE_BANDWIDTH)
            tcase_add_loop_test(tests, test_h100_figure, i, i + 1);
}
