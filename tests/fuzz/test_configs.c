/* Under any config that loads, a launch is either refused with a message, or ends with the outputs that it has under
 * any other, and with counters that add up. SEEDS=FIRST-LAST in the environment runs other seeds than the usual few,
 * and SEEDS=N prints that one's config too. */
#include "sim/config/wiring.h"
#include "sim/workload/instance.h"
#include "tests/bench.h"
#include "tests/fuzz/random_config.h"

#include <sys/resource.h>

enum {
    USUAL_SEEDS = 30,
    KEY_GROUPS = 25,
    MOST_RESIDENT_KIB = 1 << 20,
    BLOCKS = 4,
    WARPS = BLOCKS * 4,
    WARP_SECTORS = 4
};

#define BUFFER(name, keys) "[buffer " name "]\ntype = u32\ncount = 1024\n" keys "\n"
#define INPUT "fill = random 0 0x40000000\n"
#define OBJECTS                                                                                                        \
    "[texture image]\nbuffer = in\ntype = f32\nsize = 8, 8\nfilter = linear\n"                                         \
    "[tensormap tiles]\nbuffer = in\nsize = 32, 32\nbox = 16, 8\n"
#define LAUNCH(label, kernel, in, out, keys)                                                                           \
    "[launch " label "]\nkernel = " kernel "\ngrid = 4\nblock = 128\nargs = " in ", " out ", image, tiles\n" keys "\n"
#define ALONE(kernel, keys) BUFFER("in", INPUT) BUFFER("out", "") OBJECTS LAUNCH("it", kernel, "in", "out", keys)

static const char *const cases[] = {
    ALONE("stream", ""),
    ALONE("volta", "") BUFFER("more", "") LAUNCH("beside", "stream", "in", "more", "stream = 1"),
    ALONE("ampere", "repeat = 2"),
    ALONE("hopper", "cluster = 2"),
    BUFFER("in", INPUT) BUFFER("out", "device = host") BUFFER("back", "")
        OBJECTS LAUNCH("it", "stream", "in", "out", "") "[copy home]\nfrom = out\nto = back\n",
    BUFFER("in", INPUT) BUFFER("out", "device = 1") BUFFER("back", "")
        OBJECTS LAUNCH("it", "volta", "in", "out", "") "[copy home]\nfrom = out\nto = back\nafter = it\n",
    BUFFER("in", INPUT) BUFFER("twin", INPUT "device = 1") "[multicast both]\nbuffers = in, twin\n" OBJECTS LAUNCH(
        "it", "multicast", "both", "both", ""),
};
enum { CASE_COUNT = G_N_ELEMENTS(cases), PEER_CASE = CASE_COUNT - 2 };

/* Of the kernel `stream`. A load is counted once when it is sent, and once when its answer has come; a sector once as
 * it leaves the SM, and once in L2. */
static void assert_requests_are_answered(const Config *config, const Counters *counters)
{
    ck_assert_uint_eq(counters->global_load_requests, 2 * WARPS);
    ck_assert_uint_eq(counters->memory_reads, 2 * WARPS);
    ck_assert_uint_eq(counters->global_load_sectors, 2 * WARPS * WARP_SECTORS);
    ck_assert_uint_eq(counters->global_store_sectors, WARPS * WARP_SECTORS);
    ck_assert_uint_eq(counters->crossbar_request_bytes, WARPS * WARP_SECTORS * SECTOR_BYTES);
    ck_assert_uint_eq(counters->l2_write_sectors * SECTOR_BYTES + counters->host_write_bytes,
                      counters->crossbar_request_bytes);

    uint64_t fetched = counters->global_load_sectors - counters->global_load_hits + counters->l1_prefetched_sectors;
    ck_assert_uint_eq(counters->crossbar_response_bytes, fetched * SECTOR_BYTES);
    ck_assert_uint_le(counters->l2_read_sectors, fetched);
    if (!config->crossbar.merge_cycles) /* else the crossbar answers some */
        ck_assert_uint_eq(counters->l2_read_sectors, fetched);
}

static void check_counters(void *config, const Launch *launch, const LaunchReport *report)
{
    if (!report->result.timed || report->result.status != LAUNCH_OK)
        return;
    assert_stalls_add_up(&report->result);
    if (g_str_equal(launch->kernel->name, "stream"))
        assert_requests_are_answered(config, &report->result.counters);
}

/* A hash of all the buffers, or NULL if the case is refused. */
static char *run_case(const Workload *workload, const Config *config, bool functional)
{
    GpuOptions options = { .functional = functional, .launch_ended = check_counters, .user = (void *)config };
    g_autoptr(GError) error = NULL;
    g_autoptr(Gpu) gpu = gpu_new(config, &options, &error);
    assert_no_error(error);
    g_autoptr(Instance) instance = instance_new(gpu, workload, 0, &error);
    if (!instance) {
        ck_assert(g_error_matches(error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT));
        ck_assert_msg(g_regex_match_simple("^\\S+:\\d+: \\S+", error->message, 0, 0), "%s", error->message);
        return NULL;
    }
    instance_run(instance, &error);
    assert_no_error(error);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        g_checksum_update(hash, instance_memory(instance, i), (gssize)workload->buffers[i].bytes);
    return g_strdup(g_checksum_get_string(hash));
}

/* Made once, before the tests' processes start. */
static struct {
    Config system;
    PtxModule *module;
    Workload *workloads[CASE_COUNT];
    char *hashes[CASE_COUNT];
    bool shows_config;
} reference;

static void make_reference(void)
{
    g_autofree char *path = source_path("tests/fuzz/machines.ptx");
    g_autoptr(GError) error = NULL;
    reference.module = ptx_parse_file(path, &error);
    assert_no_error(error);
    const char *const small[] = { "gpu.sms=4", "gpu.gpcs=2", "dram.channels=4", "l2.size_kib=1024", NULL };
    ck_assert(config_load(&reference.system, "dgx-h100", small, NULL));
    for (uint32_t i = 0; i < CASE_COUNT; i++) {
        g_autoptr(IniFile) file = ini_file_parse("case.launch", cases[i], NULL);
        reference.workloads[i] = workload_from_ini(file, reference.module, &error);
        assert_no_error(error);
        reference.hashes[i] = run_case(reference.workloads[i], &reference.system, true);
        ck_assert_msg(reference.hashes[i], "case %u is refused", i);
    }
}

/* Returns how many cases ran. A kernel that touches a GPU out of its reach faults, as it would on the hardware. */
static uint32_t hold_against_reference(const Config *config)
{
    uint32_t ran = 0;
    for (uint32_t i = 0; i < CASE_COUNT; i++) {
        if (i == PEER_CASE && config->system.gpus > 1 && !wiring_allows_peer_access(config, 0, 1))
            continue;
        g_autofree char *hash = run_case(reference.workloads[i], config, false);
        ck_assert_msg(!hash || g_str_equal(hash, reference.hashes[i]), "case %u has other outputs", i);
        ran += hash != NULL;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    ck_assert_int_lt(usage.ru_maxrss, MOST_RESIDENT_KIB);
    return ran;
}

START_TEST(test_every_case_runs_timed)
{
    ck_assert_uint_eq(hold_against_reference(&reference.system), CASE_COUNT);
}
END_TEST

/* The keys of a group are far apart in the table. */
START_TEST(test_keys_at_their_extremes)
{
    Config config = reference.system;
    for (uint32_t key = (uint32_t)_i / 2; key < config_key_count; key += KEY_GROUPS)
        config_take_extreme(&config, &config_keys[key], _i % 2);
    hold_against_reference(&config);
}
END_TEST

/* The tests beside this would also pass if all were refused. */
START_TEST(test_most_configs_run_some_cases)
{
    enum { SEEDS = 8 };
    uint32_t ran = 0;
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        Config config = config_at_random(dice);
        ran += hold_against_reference(&config) > 0;
    }
    ck_assert_uint_gt(ran, SEEDS / 2);
}
END_TEST

START_TEST(test_random_config)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed((guint32)_i);
    Config config = config_at_random(dice);
    if (reference.shows_config) {
        g_autofree char *text = config_format(&config);
        g_print("%s", text);
    }
    hold_against_reference(&config);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *seeds = g_getenv("SEEDS");
    char *end = NULL;
    int first = seeds ? (int)g_ascii_strtoll(seeds, &end, 10) : 1;
    int last = !seeds ? USUAL_SEEDS : *end ? (int)g_ascii_strtoll(end + 1, NULL, 10) : first;
    reference.shows_config = first == last;
    tcase_add_unchecked_fixture(tests, make_reference, NULL);
    tcase_add_loop_test(tests, test_random_config, first, last + 1);
    if (seeds)
        return;
    tcase_add_test(tests, test_every_case_runs_timed);
    tcase_add_test(tests, test_most_configs_run_some_cases);
    tcase_add_loop_test(tests, test_keys_at_their_extremes, 0, 2 * KEY_GROUPS);
}
