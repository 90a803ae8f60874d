/* What each shipped policy does to a launch, by arithmetic; and the counters that courses ask for. */
#include "sim/config/policies.h"
#include "sim/stats/metrics.h"
#include "tests/bench.h"

enum { LINE = 128 };

#define ONE_SM "gpu.sms=1 "
#define L1_OF_ONE_SET "l1.size_kib=1 l1.reserved_kib=0 l1.ways=8 shared.carveouts_kib=0 shared.reserved_bytes=0 "
#define L2_OF_ONE_SET                                                                                                  \
    "dram.channels=1 l2.slices_per_channel=1 l2.halves=1 l2.size_kib=1 l2.ways=8 crossbar.merge_cycles=0 "

static double metric(const Bench *bench, const char *name)
{
    g_autoptr(GArray) metrics = metrics_collect(&bench->config, &(LaunchReport){ .result = bench->result });
    return metrics_value(metrics, name);
}

/* ---- Caches */

/* One thread loads the first sector of each letter's line, and waits for it. */
static Bench *run_script(const char *script, const char *load, const char *settings)
{
    g_autoptr(GString) body = g_string_new("mov.u64 %d0, %data;");
    for (const char *step = script; *step; step++)
        g_string_append_printf(body, "%s.u32 %%r0, [%%d0+%d]; mad.wide.u32 %%d0, %%r0, 1, %%d0;", load,
                               (*step - 'a') * LINE);
    g_string_append(body, "st.global.cg.u64 [%data+8192], %d0;");
    return bench_run((BenchSetup){ .body = body->str, .threads = 1, .settings = settings });
}

static const struct {
    const char *policy, *script;
    uint32_t hits;
} replacements[] = {
    { "fifo", "abcdefghaia", 1 }, /* a hit does not save `a`, */
    { "fifo", "abcdefghaib", 2 }, /* so `b` stays */
    { "lru", "abcdefghaia", 2 },
    /* A scan of twelve lines, which flushes LRU. Under RRIP it ages the reused lines twice, and it takes three times.
     */
    { "lru", "ababcdefghijklmnab", 2 },
    { "rrip", "ababcdefghijklmnab", 4 },
    { "rrip rrip.bits=1", "ababcdefghijklmnab", 2 }, /* with one bit, a new line is as good as a reused one */
};

START_TEST(test_replacement)
{
    g_autofree char *l1 = g_strconcat(L1_OF_ONE_SET "l1.replacement=", replacements[_i].policy, NULL);
    g_autofree char *l2 = g_strconcat(L2_OF_ONE_SET "l2.replacement=", replacements[_i].policy, NULL);
    g_autoptr(Bench) in_l1 = run_script(replacements[_i].script, "ld.global", l1);
    g_autoptr(Bench) in_l2 = run_script(replacements[_i].script, "ld.global.cg", l2);
    ck_assert_uint_eq(in_l1->result.counters.global_load_hits, replacements[_i].hits);
    ck_assert_uint_eq(in_l2->result.counters.l2_read_hits, replacements[_i].hits);
}
END_TEST

/* Each warp goes `%n` times round lines of its own, this many bytes apart, and waits for each load. */
static char *loop_over_lines(uint32_t lines, uint32_t step_bytes)
{
    return g_strdup_printf("shr.u32 %%r1, %%i, 5; mad.wide.u32 %%d1, %%r1, %u, %%data; mov.u32 %%r2, 0;"
                           "mul.lo.u32 %%r4, %%n, %u;"
                           "loop: .pragma \"nounroll\"; rem.u32 %%r3, %%r2, %u; mad.wide.u32 %%d0, %%r3, %u, %%d1;"
                           "ld.global.u32 %%r0, [%%d0]; add.u32 %%r2, %%r2, %%r0; add.u32 %%r2, %%r2, 1;"
                           "setp.lt.u32 %%p0, %%r2, %%r4; @%%p0 bra loop;",
                           lines * step_bytes, lines, lines, step_bytes);
}

/* Nine lines in eight ways, in turn: one is absent, and a miss evicts any of the others. That one's turn is 1 to 8
 * loads later, so one load in 4.5 misses. */
START_TEST(test_random_replacement)
{
    g_autofree char *body = loop_over_lines(9, LINE);
    g_autoptr(Bench) bench =
        bench_run((BenchSetup){ .body = body, .argument = 500, .settings = L1_OF_ONE_SET "l1.replacement=random" });
    assert_within_percent(metric(bench, "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct"), 100 * (1 - 1 / 4.5),
                          2);
}
END_TEST

/* Twice round twelve lines, on eight ways. */
static const struct {
    const char *settings;
    uint32_t hits, bypassed;
} bypasses[] = {
    { "range.buffer=data range.first=1024", 8, 8 }, /* the last four go round, and the rest then fit */
    { "range.buffer=data range.end=384", 0, 6 },    /* nine still do not */
    { "range.buffer=other", 0, 0 },
    { "range.first=0x200000000000 range.end=0x300000000000", 0, 24 },
    { "range.end=4096", 0, 0 },
};

START_TEST(test_bypass)
{
    g_autofree char *body = loop_over_lines(12, LINE);
    g_autofree char *settings = g_strconcat(L1_OF_ONE_SET "l1.bypass=range ", bypasses[_i].settings, NULL);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = body, .argument = 2, .settings = settings });
    ck_assert_uint_eq(bench->result.counters.global_load_hits, bypasses[_i].hits);
    ck_assert_uint_eq(bench->result.counters.l1_bypassed_sectors, bypasses[_i].bypassed);
}
END_TEST

/* Once through 16 lines of a buffer that has 512. */
static const struct {
    const char *policy;
    uint32_t step_lines, hits, prefetched_lines;
} prefetches[] = {
    { "next-line", 1, 15, 16 },
    { "next-line", 3, 0, 16 },
    { "next-line next-line.lines=3", 3, 15, 48 },
    { "stride", 3, 13, 15 }, /* the third load sees the stride twice, and fetches two lines; each after it, one more */
    { "stride stride.steps=1", 3, 13, 14 },
    { "stride", 32, 13, 13 }, /* nothing beyond the buffer's end */
};

START_TEST(test_prefetch)
{
    g_autofree char *body = loop_over_lines(16, prefetches[_i].step_lines * LINE);
    g_autofree char *settings = g_strconcat("l1.prefetcher=", prefetches[_i].policy, NULL);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = body, .argument = 1, .settings = settings });
    ck_assert_uint_eq(bench->result.counters.global_load_hits, prefetches[_i].hits);
    ck_assert_uint_eq(bench->result.counters.l1_prefetched_sectors, 4 * prefetches[_i].prefetched_lines);
    ck_assert_uint_eq(bench->result.counters.l2_read_sectors,
                      16 - prefetches[_i].hits + 4 * prefetches[_i].prefetched_lines);
}
END_TEST

/* ---- Schedulers */

/* Four warps go ten times round four lines each, and L1 has eight. */
static Bench *run_contest(const char *scheduler)
{
    g_autofree char *body = loop_over_lines(4, LINE);
    g_autofree char *settings = g_strconcat(L1_OF_ONE_SET "sm.scheduler=", scheduler, NULL);
    Bench *bench = bench_run((BenchSetup){ .body = body, .threads = 128, .argument = 10, .settings = settings });
    assert_stalls_add_up(&bench->result);
    return bench;
}

START_TEST(test_static_limit)
{
    g_autoptr(Bench) all = run_contest("gto"), four = run_contest("swl swl.warps=4"),
                     one = run_contest("swl swl.warps=1");
    ck_assert_uint_eq(all->result.counters.stall_cycles[STALL_POLICY], 0);
    ck_assert_uint_eq(four->result.cycles, all->result.cycles);
    ck_assert_uint_eq(one->result.counters.global_load_hits, 4 * 9 * 4);
    /* One after another, they wait 0, 1, 2 and 3 of their own durations, and so 6 of their 10. */
    assert_within_percent(one->result.counters.stall_cycles[STALL_POLICY],
                          0.6 * (double)one->result.counters.warp_cycles, 10);
}
END_TEST

/* With k = 0 it only watches. Then all but the first round's loads miss, on a line that the same warp had. */
START_TEST(test_ccws)
{
    g_autoptr(Bench) gto = run_contest("gto"), watching = run_contest("ccws ccws.k=0"),
                     throttling = run_contest("ccws ccws.k=1000");
    ck_assert_uint_eq(watching->result.cycles, gto->result.cycles);
    ck_assert_uint_eq(metric(watching, "policy__ccws_lost_locality.sum"),
                      4 * 9 * 4 - gto->result.counters.global_load_hits);
    ck_assert_uint_lt(gto->result.counters.global_load_hits, 4 * 9 * 4 / 4);
    ck_assert_uint_gt(throttling->result.counters.global_load_hits, 4 * 9 * 4 * 3 / 4);
}
END_TEST

/* Each warp has issued 9 instructions in 100 cycles, which CAWA takes as 10 cycles each. */
static const PolicyWarp *look_at_steady_warp(PolicyUnit *unit, uint32_t slot)
{
    PolicyWarp *warp = unit->state;
    *warp = (PolicyWarp){ .slot = slot, .issued = 9, .last_issue_cycle = 100 };
    return warp;
}

START_TEST(test_cawa_scheduler)
{
    const Policy *cawa = &policy_find("cawa")->policy;
    g_autofree char *states = g_malloc0(3 * cawa->warp_state_bytes);
    PolicyUnit unit = { .cycle = 151,
                        .state = &(PolicyWarp){ 0 },
                        .sub_cores = 1,
                        .warp_states = states,
                        .warp_state_bytes = cawa->warp_state_bytes,
                        .look_at_warp = look_at_steady_warp };
    IssueView view = { .ready = 7, .last_issued = NO_WARP, .start_order = { 0, 1, 2 }, .unit = &unit };
    ck_assert_uint_eq(cawa->pick(&view), 0); /* all equal: the oldest */
    cawa->on_issue(&unit, policy_warp(&unit, 1));
    ck_assert_uint_eq(cawa->pick(&view), 1); /* 50 cycles of stall */
    cawa->on_branch(&unit, policy_warp(&unit, 2), &(PolicyBranch){ .pc = 13, .target_pc = 10, .is_taken = true });
    ck_assert_uint_eq(cawa->pick(&view), 1); /* 4 instructions to run again are 40 cycles, */
    cawa->on_branch(&unit, policy_warp(&unit, 2), &(PolicyBranch){ .pc = 10, .target_pc = 19, .is_taken = true });
    ck_assert_uint_eq(cawa->pick(&view), 1); /* those that it skips are none, */
    cawa->on_branch(&unit, policy_warp(&unit, 2), &(PolicyBranch){ 10, 13, .is_taken = true, .is_divergent = true });
    ck_assert_uint_eq(cawa->pick(&view), 2); /* and 2 that some lanes must run make it 60 */
    view.last_issued = 0;
    ck_assert_uint_eq(cawa->pick(&view), 0);
}
END_TEST

/* A lone warp is its block's critical one. It reuses nothing of the scan, which so stays in ways 4 to 7; the first four
 * lines survive it, as they would not under LRU. */
START_TEST(test_cawa_replacement)
{
    g_autoptr(Bench) bench =
        run_script("abcdefghijklmnopqrstuvwxabcd", "ld.global", L1_OF_ONE_SET "l1.replacement=cawa");
    ck_assert_uint_eq(bench->result.counters.global_load_hits, 4);
    ck_assert_uint_eq(metric(bench, "policy__cawa_critical_hits.sum"), 4);
}
END_TEST

/* A limit of one warp must not stop a block at its barrier, or while one warp waits for another's flag. */
static const char *const meetings[] = {
    "st.global.u32 [%own], %t; bar.sync 0; ld.global.u32 %r0, [%data+508]; bar.sync 0; st.global.u32 [%own], %r0;",
    "setp.eq.u32 %p0, %t, 127; @%p0 st.volatile.shared.u32 [shared], %t;"
    "wait: ld.volatile.shared.u32 %r0, [shared]; setp.ne.u32 %p0, %r0, 127; @%p0 bra wait; st.global.u32 [%own], %r0;",
};

START_TEST(test_limit_lets_warps_meet)
{
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = meetings[_i],
                                                     .threads = 128,
                                                     .shared_bytes = 4,
                                                     .settings = "sm.scheduler=swl swl.warps=1",
                                                     .options.max_cycles = 100000 });
    ck_assert_uint_eq(bench->data[0], 127);
    assert_stalls_add_up(&bench->result);
}
END_TEST

/* ---- Blocks */

static const struct {
    const char *settings, *sms;
} placements[] = {
    { "gpu.placement=round-robin", "01230123" },
    { "gpu.placement=round-robin", "012302" },
    { "gpu.placement=locality", "00112233" },
    { "gpu.placement=locality locality.blocks=3", "00011122" },
};

START_TEST(test_placement)
{
    g_autofree char *settings = g_strconcat("gpu.sms=4 gpu.gpcs=2 ", placements[_i].settings, NULL);
    uint32_t blocks = (uint32_t)strlen(placements[_i].sms);
    g_autoptr(Bench) bench = bench_run((BenchSetup){
        .body = "mov.u32 %r0, %smid; st.global.u32 [%own], %r0;", .blocks = blocks, .settings = settings });
    for (uint32_t block = 0; block < blocks; block++)
        ck_assert_uint_eq(bench->data[32 * block], (uint32_t)(placements[_i].sms[block] - '0'));
}
END_TEST

/* Blocks of one warp, each of which waits for 100 loads from L2 or DRAM. An SM has room for 8, and starts with 4. */
static const struct {
    const char *settings;
    uint32_t lowered, raised, blocks;
} throttles[] = {
    { "throttle.min_blocks=3 throttle.max_blocks=3", 0, 0, 3 },
    { "throttle.high_percent=50 throttle.min_blocks=2", 2, 0, 2 },
    { "throttle.high_percent=100 throttle.low_percent=100 throttle.max_blocks=6", 0, 2, 6 },
};

START_TEST(test_throttle)
{
    g_autofree char *body = loop_over_lines(100, LINE);
    g_autofree char *settings =
        g_strconcat(ONE_SM "sm.max_blocks=8 sm.throttle=throttle ", throttles[_i].settings, NULL);
    g_autoptr(Bench) bench = bench_run(
        (BenchSetup){ .body = body, .blocks = 48, .argument = 1, .data_bytes = 1 << 20, .settings = settings });
    const Counters *counters = &bench->result.counters;
    ck_assert_uint_eq(metric(bench, "policy__throttle_lowered.sum"), throttles[_i].lowered);
    ck_assert_uint_eq(metric(bench, "policy__throttle_raised.sum"), throttles[_i].raised);
    assert_within_percent((double)counters->warp_cycles / (double)counters->sm_active_cycles, throttles[_i].blocks, 8);
}
END_TEST

/* ---- All at once */

START_TEST(test_threads_agree)
{
    g_autofree char *body = loop_over_lines(6, LINE);
    BenchSetup setup = {
        .body = body,
        .blocks = 40,
        .threads = 128,
        .argument = 3,
        .data_bytes = 1 << 20,
        .settings = L1_OF_ONE_SET
        "gpu.sms=3 sm.max_blocks=4 l2.size_kib=640 sm.scheduler=ccws l1.replacement=cawa l2.replacement=random "
        "l1.prefetcher=stride gpu.placement=locality sm.throttle=throttle l1.bypass=range range.buffer=data "
        "range.end=999"
    };
    g_autoptr(Bench) one = bench_run(setup);
    setup.options.threads = 3;
    g_autoptr(Bench) three = bench_run(setup);
    ck_assert_uint_eq(one->result.cycles, three->result.cycles);
    ck_assert_mem_eq(&one->result.counters, &three->result.counters, sizeof(Counters));
    assert_stalls_add_up(&one->result);
}
END_TEST

/* ---- Counters */

/* Lanes 0 to 5 go 100 times round a loop, alone. */
START_TEST(test_lane_histogram)
{
    g_autoptr(Bench) bench = bench_run((BenchSetup){
        .body = "mov.u32 %r0, %t; setp.ge.u32 %p0, %t, 6; @%p0 bra done;\n"
                "loop: .pragma \"nounroll\"; add.u32 %r0, %r0, 8; setp.lt.u32 %p1, %r0, %n; @%p1 bra loop;\n"
                "done: st.global.u32 [%own], %r0;",
        .argument = 800 });
    double in_loop = metric(bench, "gpusim__inst_executed_lanes_5_to_8.sum");
    ck_assert_double_eq_tol(in_loop, 300, 3);
    ck_assert_double_eq(metric(bench, "gpusim__inst_executed_lanes_29_to_32.sum"),
                        (double)bench->result.counters.instructions - in_loop);
    ck_assert_uint_eq(bench->result.counters.divergent_branches, 1);
}
END_TEST

/* Of 1,000 loads of one line, one misses. */
START_TEST(test_latency_and_misses)
{
    g_autofree char *body = loop_over_lines(1, LINE);
    g_autoptr(Bench) bench =
        bench_run((BenchSetup){ .body = body, .argument = 1000, .settings = "l1.hit_latency_cycles=100" });
    double per_thousand = 1000.0 / (double)bench->result.counters.instructions;
    assert_within_percent(metric(bench, "gpusim__memory_latency_cycles.ratio"), 100, 1);
    assert_within_percent(metric(bench, "gpusim__l1_misses_per_kilo_inst.ratio"), per_thousand, 0.01);
    assert_within_percent(metric(bench, "gpusim__l2_misses_per_kilo_inst.ratio"), per_thousand, 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_replacement, replacements);
    tcase_add_test(tests, test_random_replacement);
    ADD_TABLE_TEST(tests, test_bypass, bypasses);
    ADD_TABLE_TEST(tests, test_prefetch, prefetches);
    tcase_add_test(tests, test_static_limit);
    tcase_add_test(tests, test_ccws);
    tcase_add_test(tests, test_cawa_scheduler);
    tcase_add_test(tests, test_cawa_replacement);
    ADD_TABLE_TEST(tests, test_limit_lets_warps_meet, meetings);
    ADD_TABLE_TEST(tests, test_placement, placements);
    ADD_TABLE_TEST(tests, test_throttle, throttles);
    tcase_add_test(tests, test_threads_agree);
    tcase_add_test(tests, test_lane_histogram);
    tcase_add_test(tests, test_latency_and_misses);
}
