/* Small runs that fill gpusim.db, for the tests of what reads it. */
#ifndef TESTS_REPORT_RUNS_H
#define TESTS_REPORT_RUNS_H

#include "sim/host/json.h"
#include "tests/query.h"
#include "tests/support.h"

#define TEACHING "--config teaching --threads 1 "
#define LIMITS TEACHING "@tests/report/limits.ptx --launch case.launch"
#define DATA "[buffer data]\ntype = f32\ncount = 8192\n"

#define run_well(...)                                                                                                  \
    do {                                                                                                               \
        g_auto(Outcome) ran = run_gpusim(__VA_ARGS__);                                                                 \
        assert_status(ran, 0);                                                                                         \
    } while (0)

/* An eleventh of an H100, so that a workload a tenth of the size loads it alike. */
#define SMALL_HOPPER                                                                                                   \
    "--config hopper --threads 1 --set gpu.sms=12 --set gpu.gpcs=2 --set dram.channels=4 --set l2.size_kib=1024 "      \
    "--set gpu.launch_overhead_cycles=400 --launch case.launch "
#define APP(name) SMALL_HOPPER "@workloads/apps/" name ".ptx"
#define BUFFER(name, type, count) "[buffer " name "]\ntype = " type "\ncount = " count "\n"

/* GPU 0 adds to a word of GPU 1, on the first two GPUs of a DGX-1. */
#define TWO_GPUS                                                                                                       \
    "--config dgx1v --threads 1 --set gpu.sms=6 --set gpu.launch_overhead_cycles=0 @tests/report/limits.ptx --launch " \
    "case.launch"
#define PEER_COUNTER DATA "device = 1\n[launch one_counter]\ndevice = 0\ngrid = 24\nblock = 256\nargs = data\n"

/* Of a command that must succeed. The caller frees it. */
char *output_of(const char *arguments);

/* probe.ptx in eight blocks of two warps, with a loop of ten turns. Its kernel, label and source are named <script>. */
void run_probe(const char *options);

double query_number(const char *sql);

/* The value at the start of the text. The caller owns it. */
json_t *parse_json(const char *text);

#endif
