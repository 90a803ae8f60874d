/* The coalescer, and what L1 and L2 keep. */
#include "tests/bench.h"

enum { LINE = 128, SECTOR = 32, MIB = 1 << 20 };

/* A warp's access touches each sector of 32 bytes once, however many lanes share it. */
static const struct {
    const char *offset;
    uint32_t bytes, sectors;
} accesses[] = {
    { "mul.lo.u32 %r1, %t, 4;", 4, 4 },
    { "mad.lo.u32 %r1, %t, 4, 4;", 4, 5 },
    { "mad.lo.u32 %r1, %t, 4, 96;", 4, 4 },
    { "mad.lo.u32 %r1, %t, -4, 124;", 4, 4 },
    { "xor.b32 %r1, %t, 21; mul.lo.u32 %r1, %r1, 4;", 4, 4 },
    { "mul.lo.u32 %r1, %t, %n;", 4, 1 },
    { "mul.lo.u32 %r1, %t, 8;", 4, 8 },
    { "mul.lo.u32 %r1, %t, 12;", 4, 12 },
    { "mul.lo.u32 %r1, %t, 32;", 4, 32 },
    { "mul.lo.u32 %r1, %t, 1024;", 4, 32 },
    { "rem.u32 %r1, %t, 3; mul.lo.u32 %r1, %r1, 1024;", 4, 3 },
    { "mul.lo.u32 %r1, %t, 4; setp.lt.u32 %p0, %t, 9;", 4, 2 },
    { "mul.lo.u32 %r1, %t, 64; setp.ge.u32 %p0, %t, 29;", 4, 3 },
    { "mov.u32 %r1, %t;", 1, 1 },
    { "mad.lo.u32 %r1, %t, 2, 2;", 2, 3 },
    { "mul.lo.u32 %r1, %t, 8;", 8, 8 },
    { "mul.lo.u32 %r1, %t, 16;", 16, 16 },
    { "mad.lo.u32 %r1, %t, 16, 112;", 16, 17 },
};

START_TEST(test_coalescer)
{
    static const char *const types[] = { [1] = "u8", [2] = "u16", [4] = "u32", [8] = "v2.u32", [16] = "v4.u32" };
    uint32_t bytes = accesses[_i].bytes, sectors = accesses[_i].sectors;
    const char *value = bytes == 16 ? "{ %r4, %r5, %r6, %r7 }" : bytes == 8 ? "{ %r4, %r5 }" : "%r4";
    g_autofree char *body = g_strdup_printf("setp.eq.u32 %%p0, %%n, 0; %s mad.wide.u32 %%d0, %%r1, 1, %%data;\n"
                                            "@%%p0 ld.global.%s %s, [%%d0];\n"
                                            "@%%p0 st.global.%s [%%d0+32768], %s;",
                                            accesses[_i].offset, types[bytes], value, types[bytes], value);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = body });
    const Counters *counters = &bench->result.counters;
    ck_assert_uint_eq(counters->global_load_requests, 1);
    ck_assert_uint_eq(counters->global_store_requests, 1);
    ck_assert_uint_eq(counters->global_load_sectors, sectors);
    ck_assert_uint_eq(counters->global_store_sectors, sectors);
    ck_assert_uint_eq(counters->l2_read_sectors, sectors);
    ck_assert_uint_eq(counters->l2_write_sectors, sectors);
    ck_assert_uint_eq(counters->crossbar_response_bytes, sectors * SECTOR);
    ck_assert_uint_eq(counters->crossbar_request_bytes, sectors * SECTOR);
    ck_assert_uint_eq(bench_line(bench, 3).sectors, sectors);
}
END_TEST

/* Local memory interleaves the lanes' words: one index in all lanes is one line, and different ones are 32 lines. */
START_TEST(test_local_memory_is_interleaved)
{
    for (uint32_t stride = 0; stride <= 4; stride += 4) {
        g_autoptr(Bench) bench = bench_run(
            (BenchSetup){ .body = ".local .align 4 .b8 array[128]; mov.u64 %d0, array; mad.wide.u32 %d0, %t, %n, %d0;"
                                  "st.local.u32 [%d0], %t; ld.global.u32 %r1, [%own]; mad.wide.u32 %d0, %r1, 1, %d0;"
                                  "ld.local.u32 %r0, [%d0]; st.global.u32 [%own], %r0;",
                          .argument = stride });
        const Counters *counters = &bench->result.counters;
        ck_assert_uint_eq(counters->local_store_sectors, stride ? 32 : 4);
        ck_assert_uint_eq(counters->local_load_sectors, stride ? 32 : 4);
        ck_assert_uint_eq(counters->local_load_hits, stride ? 32 : 4); /* L1 keeps even part of a sector */
        ck_assert_uint_eq(bench->data[31], 31);
    }
}
END_TEST

/* One thread goes through a script, and waits for each load. A letter reads the first sector of a line, and a digit
 * another sector of line `a`. */
static Bench *run_script(const char *script, const char *load, const char *settings)
{
    g_autoptr(GString) body = g_string_new("mov.u64 %d0, %data;");
    for (const char *step = script; *step; step++)
        g_string_append_printf(body, "%s.u32 %%r0, [%%d0+%d]; mad.wide.u32 %%d0, %%r0, 1, %%d0;", load,
                               g_ascii_isdigit(*step) ? (*step - '0') * SECTOR : (*step - 'a') * LINE);
    g_string_append(body, "st.global.u64 [%data+8192], %d0;");
    return bench_run((BenchSetup){ .body = body->str, .threads = 1, .settings = settings });
}

/* On one set of eight ways. */
static const struct {
    const char *script;
    uint32_t hits;
} scripts[] = {
    { "aa", 1 },
    { "a123", 0 }, /* only the sector that was asked for is fetched */
    { "a123a123", 4 },
    { "abcdefghabcdefgh", 8 },
    { "abcdefghiabcdefghi", 0 }, /* one line too many, and each is evicted just before its turn */
    { "abcdefghaia", 2 },        /* a hit saves `a`, */
    { "abcdefghaib", 1 },        /* and `b` goes in its place */
    { "abcdefgh1ia", 1 },        /* so does a miss on another of its sectors */
    { "a1bcdefghia1", 0 },       /* a line leaves with all its sectors */
};

START_TEST(test_l1_replacement)
{
    g_autoptr(Bench) bench =
        run_script(scripts[_i].script, "ld.global",
                   "l1.size_kib=1 l1.reserved_kib=0 l1.ways=8 shared.carveouts_kib=0 shared.reserved_bytes=0");
    const Counters *counters = &bench->result.counters;
    ck_assert_uint_eq(counters->global_load_sectors, strlen(scripts[_i].script));
    ck_assert_uint_eq(counters->global_load_hits, scripts[_i].hits);
    ck_assert_uint_eq(counters->l2_read_sectors, strlen(scripts[_i].script) - scripts[_i].hits);
}
END_TEST

#define ONE_SLICE "dram.channels=1 l2.slices_per_channel=1 l2.halves=1 "

START_TEST(test_l2_replacement)
{
    g_autoptr(Bench) bench =
        run_script(scripts[_i].script, "ld.global.cg", ONE_SLICE "l2.size_kib=1 l2.ways=8 dram.fetch_bytes=32");
    const Counters *counters = &bench->result.counters;
    ck_assert_uint_eq(counters->global_load_hits, 0);
    ck_assert_uint_eq(counters->l2_read_hits, scripts[_i].hits);
    ck_assert_uint_eq(counters->dram_read_bytes, SECTOR * (strlen(scripts[_i].script) - scripts[_i].hits));
}
END_TEST

static const uint32_t fetch_sizes[] = { 32, 64, 128 };

START_TEST(test_fetch_size)
{
    g_autofree char *settings = g_strdup_printf(ONE_SLICE "dram.fetch_bytes=%u", fetch_sizes[_i]);
    g_autoptr(Bench) bench = run_script("a123b", "ld.global.cg", settings);
    ck_assert_uint_eq(bench->result.counters.dram_read_bytes, LINE + fetch_sizes[_i]);
    ck_assert_uint_eq(bench->result.counters.l2_read_hits, 4 - LINE / fetch_sizes[_i]);
}
END_TEST

/* Shared memory and L1 divide one storage. A warp reads 40 KiB twice, which fits in 128 KiB and not in 16. */
START_TEST(test_shared_memory_shrinks_l1)
{
    enum { BYTES = 40 << 10 };
    for (uint32_t shared_kib = 0; shared_kib <= 100; shared_kib += 100) {
        g_autoptr(Bench) bench = bench_run((BenchSetup){
            .body = "mov.u32 %r1, 0; mov.u32 %r2, 0; again: rem.u32 %r3, %r1, %n; mad.wide.u32 %d0, %r3, 1, %own;"
                    "ld.global.u32 %r0, [%d0]; add.u32 %r2, %r2, %r0; add.u32 %r1, %r1, 128; shl.b32 %r4, %n, 1;"
                    "setp.lt.u32 %p0, %r1, %r4; @%p0 bra again; st.global.u32 [%own], %r2;",
            .argument = BYTES,
            .shared_bytes = shared_kib << 10,
            .settings = "l1.size_kib=128 shared.carveouts_kib=0,112 shared.reserved_bytes=0" });
        ck_assert_uint_eq(bench->result.counters.global_load_hits, shared_kib ? 0 : BYTES / SECTOR);
    }
}
END_TEST

/* Warps that want a line on its way wait for it, and ask for nothing more. The crossbar can do the same for the SMs of
 * a GPC. */
START_TEST(test_misses_merge)
{
    bool crossbar_merges = _i;
    BenchSetup setup = { .body = "and.b32 %r1, %t, 31; mad.wide.u32 %d0, %r1, 4, %data; ld.global.u32 %r0, [%d0];"
                                 "st.global.u32 [%own+1024], %r0;",
                         .blocks = 2,
                         .threads = 256,
                         .settings =
                             crossbar_merges ? "crossbar.merge_cycles=100 l2.halves=1" : "crossbar.merge_cycles=0" };
    g_autoptr(Bench) bench = bench_run(setup);
    ck_assert_uint_eq(bench->result.counters.l2_read_sectors, (crossbar_merges ? 1 : 2) * LINE / SECTOR);
    ck_assert_uint_eq(bench->result.counters.dram_read_bytes, LINE);
}
END_TEST

#define INCREMENT "ld.global.u32 %r0, [%own]; add.u32 %r0, %r0, 1; st.global.u32 [%own], %r0;"

/* L2 keeps its lines from one launch to the next, unless it is emptied. L1 never does. Other schedulers than this
 * remember whose turn it is, which moves a launch by a few cycles. */
START_TEST(test_warm_and_cold)
{
    enum { BLOCKS = 16, BYTES = BLOCKS * 256 * 4 };
    bool cold = _i;
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = INCREMENT,
                                                     .blocks = BLOCKS,
                                                     .threads = 256,
                                                     .settings = "dram.refresh_ns=0 sm.scheduler=oldest",
                                                     .options.cold_caches = cold });
    uint64_t first_cycles = bench->result.cycles;
    ck_assert_uint_eq(bench->result.counters.dram_read_bytes, BYTES);
    const LaunchResult *second = bench_launch(bench);
    ck_assert_uint_eq(second->counters.global_load_hits, 0);
    ck_assert_uint_eq(second->counters.dram_read_bytes, cold ? BYTES : 0);
    ck_assert_uint_eq(second->counters.dram_write_bytes, 0);
    ck_assert(cold ? second->cycles == first_cycles : second->cycles < first_cycles);
    ck_assert_uint_eq(bench->data[BYTES / 4 - 1], 2);
}
END_TEST

/* Stores fetch nothing, and reach DRAM only when L2 can keep no more dirty. Some may still be in DRAM's queues. */
static const uint32_t dirty_ways[] = { 16, 4 };

START_TEST(test_write_back)
{
    uint32_t kept_bytes = (16 << 10) * dirty_ways[_i];
    g_autofree char *settings =
        g_strdup_printf(ONE_SLICE "l2.size_kib=256 l2.ways=16 l2.dirty_ways=%u", dirty_ways[_i]);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = "st.global.u32 [%own], %t;",
                                                     .blocks = MIB / 4096,
                                                     .threads = 1024,
                                                     .data_bytes = MIB,
                                                     .settings = settings });
    const Counters *counters = &bench->result.counters;
    ck_assert_uint_eq(counters->dram_read_bytes, 0);
    ck_assert_uint_le(counters->dram_write_bytes, MIB - kept_bytes);
    ck_assert_uint_ge(counters->dram_write_bytes,
                      MIB - kept_bytes -
                          2 * bench->config.dram.pseudo_channels * bench->config.dram.queue_depth * LINE);
}
END_TEST

/* Each lane stores the eight words of a sector, one at a time. On an H100, L2 counts each sector once for up to 24
 * lanes, and each store for 32. */
static const struct {
    uint32_t lanes, sectors;
} joined_stores[] = { { 1, 1 }, { 24, 24 }, { 32, 8 * 32 } };

START_TEST(test_stores_join)
{
    g_autoptr(GString) body = g_string_new("mad.wide.u32 %d0, %t, 128, %data;");
    for (uint32_t word = 0; word < 8; word++)
        g_string_append_printf(body, "st.global.u32 [%%d0+%u], %%t;", 4 * word);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = body->str, .threads = joined_stores[_i].lanes });
    ck_assert_uint_eq(bench->result.counters.l2_write_sectors, joined_stores[_i].sectors);
}
END_TEST

START_TEST(test_a_strong_store_joins_none)
{
    g_autoptr(Bench) bench = bench_run(
        (BenchSetup){ .body = "st.global.u32 [%data], %t; st.volatile.global.u32 [%data+4], %t;", .threads = 1 });
    ck_assert_uint_eq(bench->result.counters.l2_write_sectors, 2);
}
END_TEST

/* However finely memory is interleaved, all the slices keep lines: three quarters of what can be dirty stays. */
START_TEST(test_every_slice_is_used)
{
    g_autofree char *settings = g_strdup_printf(
        "dram.channels=4 l2.size_kib=1024 l2.slices_per_channel=8 dram.interleave_bytes=%d", LINE << _i);
    g_autoptr(Bench) bench = bench_run((BenchSetup){
        .body = "st.global.u32 [%own], %t;", .blocks = 384, .threads = 256, .data_bytes = MIB, .settings = settings });
    ck_assert_uint_eq(bench->result.counters.dram_write_bytes, 0);
}
END_TEST

/* A sector of which only a word was written is read once it leaves the ways that can keep track of that. */
static const uint32_t partial_ways[] = { 16, 8, 2 };

START_TEST(test_partial_write_back)
{
    g_autofree char *settings =
        g_strdup_printf(ONE_SLICE "l2.size_kib=256 l2.ways=16 l2.dirty_ways=16 l2.partial_ways=%u", partial_ways[_i]);
    g_autoptr(Bench) bench =
        bench_run((BenchSetup){ .body = "mad.wide.u32 %d0, %i, 32, %data; st.global.u32 [%d0], %t;",
                                .blocks = MIB / SECTOR / 1024,
                                .threads = 1024,
                                .data_bytes = MIB,
                                .settings = settings });
    assert_within_percent(bench->result.counters.dram_read_bytes, MIB - (16 << 10) * partial_ways[_i], 3);
}
END_TEST

/* One request for each warp, not for each thread, whether or not the old value is wanted. */
static const char *const additions[] = {
    "red.global.add.u32 [%data], 3;",
    "atom.global.add.u32 %r0, [%data], 3; st.global.u32 [%own+128], %r0;",
};

START_TEST(test_atomics_on_one_address)
{
    enum { BLOCKS = 6, THREADS = 128 };
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .body = additions[_i], .blocks = BLOCKS, .threads = THREADS });
    ck_assert_uint_eq(bench->data[0], 3 * BLOCKS * THREADS);
    ck_assert_uint_eq(bench->result.counters.l2_atomic_requests, BLOCKS * THREADS / 32);
}
END_TEST

/* Where the lowering cannot know that the lanes share a word, each of those on one goes in a request of its own. */
START_TEST(test_atomics_that_collide)
{
    uint32_t words = 1U << _i;
    g_autoptr(Bench) bench = bench_run(
        (BenchSetup){ .body = "rem.u32 %r0, %t, %n; mad.wide.u32 %d0, %r0, 4, %data; red.global.add.u32 [%d0], 1;",
                      .argument = words });
    ck_assert_uint_eq(bench->data[0], 32 / words);
    ck_assert_uint_eq(bench->result.counters.l2_atomic_requests, 32 / words);
}
END_TEST

/* Another line size would have to take effect everywhere, so it is refused. */
START_TEST(test_other_line_size)
{
    g_autofree char *path = source_path("configs/hopper.ini");
    g_autoptr(GError) error = NULL;
    Config config;
    ck_assert(!config_load(&config, path, (const char *const[]){ "l1.line_bytes=64", NULL }, &error));
    assert_contains(error->message, "line_bytes");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_coalescer, accesses);
    tcase_add_test(tests, test_local_memory_is_interleaved);
    ADD_TABLE_TEST(tests, test_l1_replacement, scripts);
    ADD_TABLE_TEST(tests, test_l2_replacement, scripts);
    ADD_TABLE_TEST(tests, test_fetch_size, fetch_sizes);
    tcase_add_test(tests, test_shared_memory_shrinks_l1);
    tcase_add_loop_test(tests, test_misses_merge, 0, 2);
    tcase_add_loop_test(tests, test_warm_and_cold, 0, 2);
    ADD_TABLE_TEST(tests, test_write_back, dirty_ways);
    tcase_add_loop_test(tests, test_atomics_that_collide, 0, 6);
    ADD_TABLE_TEST(tests, test_stores_join, joined_stores);
    tcase_add_test(tests, test_a_strong_store_joins_none);
    tcase_add_loop_test(tests, test_every_slice_is_used, 0, 3);
    ADD_TABLE_TEST(tests, test_partial_write_back, partial_ways);
    ADD_TABLE_TEST(tests, test_atomics_on_one_address, additions);
    tcase_add_test(tests, test_other_line_size);
}
