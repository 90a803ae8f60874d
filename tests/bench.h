/* A few lines of PTX, run through the library on a small GPU. */
#ifndef TESTS_BENCH_H
#define TESTS_BENCH_H

#include "sim/device/gpusim.h"
#include "tests/support.h"

/* The kernel is `test` in "test.ptx", and its body starts on line 2. It has the registers %r0 to %r31 (32 bits), %d0 to
 * %d7 (64 bits) and %p0 to %p3, and these are set:
 *   %data  the buffer's address      %t  %tid.x       %i    the thread's number in the grid
 *   %n     the argument              %b  %ctaid.x     %own  the address of the buffer's word %i
 * A field that is zero has its default. */
typedef struct {
    const char *declarations; /* at module scope, without a line break */
    const char *directives;
    const char *body;
    uint32_t blocks, threads; /* 1 and 32 */
    uint32_t shared_bytes;    /* dynamic, as `shared[]` */
    uint32_t argument;
    uint64_t data_bytes;  /* 64 KiB */
    const char *preset;   /* hopper. It is cut down to two SMs, unless the settings say otherwise */
    const char *settings; /* "section.key=value", with spaces between them */
    GpuOptions options;
} BenchSetup;

typedef struct {
    Config config;
    PtxModule *ptx;
    Gpu *gpu;
    Launch launch;
    struct {
        uint64_t data;
        uint32_t n;
    } params;
    uint32_t *data; /* the buffer, named "data" */

    LaunchResult result; /* of the last launch, like the error */
    GError *error;
    GString *printed, *warnings;
} Bench;

Config bench_config(const char *preset, const char *settings);

Bench *bench_new(BenchSetup setup);
void bench_free(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

/* A launch that may fail, and one that must not. */
LaunchStatus bench_try(Bench *bench);
const LaunchResult *bench_launch(Bench *bench);

/* A new bench, after its first launch. */
Bench *bench_run(BenchSetup setup);

/* The counters of the ops of one line of the PTX. */
OpCounters bench_line(const Bench *bench, uint32_t line);

/* The cycles that each further copy of `statement` adds to a warm loop, which follows the setup's body and counts
 * %n down. %r0 and %d0 start with the thread's number, and are stored at the end. */
double bench_cycles_each(BenchSetup setup, const char *statement);

/* Every warp-cycle has one reason, in the launch's counters and in its ops'. */
void assert_stalls_add_up(const LaunchResult *result);

#define assert_within_percent(actual, expected, percent)                                                               \
    do {                                                                                                               \
        double got = (double)(actual), due = (double)(expected);                                                       \
        ck_assert_msg(ABS(got - due) <= due * (percent) / 100, "%g, where %g is due", got, due);                       \
    } while (0)

#endif
