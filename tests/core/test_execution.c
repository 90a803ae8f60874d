/* Corners of SIMT execution and of the address spaces. An odd _i runs without timing. */
#include "tests/bench.h"

/* Ten times the other half's number, less that number. On each path a different shuffle waits for a load, of zero. */
#define TWO_SHUFFLES_EACH_WAY                                                                                          \
    "setp.eq.u32 %p0, %r1, 0; @%p0 bra low; ld.global.u32 %r3, [%own]; add.u32 %r3, %r3, %r0;"                         \
    "shfl.sync.bfly.b32 %r4, %r3, 4, 31, 255; shfl.sync.bfly.b32 %r5, %t, 4, 31, 255; bra end;"                        \
    "low: shfl.sync.bfly.b32 %r4, %r0, 4, 31, 255; ld.global.u32 %r3, [%own+128]; add.u32 %r3, %r3, %t;"               \
    "shfl.sync.bfly.b32 %r5, %r3, 4, 31, 255; end: sub.u32 %r0, %r4, %r5;"

#define ONE_AND_TWO "ld.global.u32 %r1, [%own]; add.u32 %r1, %r1, 0x40003c00;"

/* What %r0 holds in each of eight threads. It starts as ten times the thread's number. */
static const struct {
    const char *declarations, *body;
    uint32_t results[8];
} kernels[] = {
    /* In a shuffle, all lanes read before any writes. */
    { NULL, "shfl.sync.up.b32 %r0, %r0, 1, 0, 255;", { 0, 0, 10, 20, 30, 40, 50, 60 } },
    { NULL, "shfl.sync.down.b32 %r0, %r0, 3, 7, 255;", { 30, 40, 50, 60, 70, 50, 60, 70 } },
    { NULL, "shfl.sync.bfly.b32 %r0, %r0, 5, 31, 255;", { 50, 40, 70, 60, 10, 0, 30, 20 } },
    { NULL, "sub.u32 %r0, 7, %t; shfl.sync.idx.b32 %r0, %r0, %r0, 31, 255;", { 0, 1, 2, 3, 4, 5, 6, 7 } },
    { NULL, "shfl.sync.up.b32 %r0|%p0, %r0, 2, 0x1c00, 255; @!%p0 mov.u32 %r0, 9;", { 9, 9, 0, 10, 9, 9, 40, 50 } },
    { NULL, "shfl.sync.down.b32 %r0|%p0, %r0, 6, 7, 255; @!%p0 mov.u32 %r0, 9;", { 60, 70, 9, 9, 9, 9, 9, 9 } },
    /* A lane that takes no part gives 0. */
    { NULL, "setp.lt.u32 %p0, %t, 4; @%p0 shfl.sync.down.b32 %r0, %r0, 2, 31, 15;", { 20, 30, 0, 0, 40, 50, 60, 70 } },
    /* Lanes on two paths meet in a shuffle or at a barrier, though each path has its own copy of the instruction. */
    { NULL,
      "setp.lt.u32 %p0, %t, 4; @%p0 bra low; shfl.sync.bfly.b32 %r0, %r0, 4, 31, 255; bra end;"
      "low: add.u32 %r1, %r0, 1; shfl.sync.bfly.b32 %r0, %r1, 4, 31, 255; end:",
      { 40, 50, 60, 70, 1, 11, 21, 31 } },
    /* A value that is the same only within a tile parts the warp too, so each path's shuffles must keep their order. */
    { NULL, "shfl.sync.idx.b32 %r1, %t, 0, 0x1c1f, 255;" TWO_SHUFFLES_EACH_WAY, { 36, 45, 54, 63, 0, 9, 18, 27 } },
    { NULL,
      "and.b32 %r1, %t, 4; shl.b32 %r2, 15, %r1; redux.sync.min.u32 %r1, %t, %r2;" TWO_SHUFFLES_EACH_WAY,
      { 36, 45, 54, 63, 0, 9, 18, 27 } },
    { ".shared .u32 word;",
      "setp.eq.u32 %p0, %t, 5; @%p0 bra write; barrier.sync 0; ld.shared.u32 %r0, [word]; bra end;"
      "write: st.shared.u32 [word], 3; barrier.sync 0; end:",
      { 3, 3, 3, 3, 3, 50, 3, 3 } },
    /* Lanes that leave a loop at different times are together again after it. */
    { NULL,
      "mov.u32 %r1, %t; again: setp.eq.u32 %p0, %r1, 0; @%p0 bra end; sub.u32 %r1, %r1, 1; st.volatile.u32 [%own], %r1;"
      "bra again; end: activemask.b32 %r0;",
      { 255, 255, 255, 255, 255, 255, 255, 255 } },
    /* Of the f16 pair (1, 2): (2, 1) - (2, 2) is (0, -1), and (2, 1) * (2 + 2, 2 + 2) is (8, 4). */
    { NULL,
      ONE_AND_TWO "prmt.b32 %r2, %r1, 0, 0x1032; prmt.b32 %r3, 0, %r1, 0x7676; sub.f16x2 %r0, %r2, %r3;",
      { 0xbc000000, 0xbc000000, 0xbc000000, 0xbc000000, 0xbc000000, 0xbc000000, 0xbc000000, 0xbc000000 } },
    { NULL,
      ONE_AND_TWO
      "{ .reg .b16 l, h; mov.b32 { l, h }, %r1; mov.b32 %r2, { h, l }; add.f16 h, h, h; mov.b32 %r3, { h, h };"
      "mul.f16x2 %r0, %r2, %r3; }",
      { 0x44004800, 0x44004800, 0x44004800, 0x44004800, 0x44004800, 0x44004800, 0x44004800, 0x44004800 } },
    { NULL, "shf.l.wrap.b32 %r0, 0x80000000, %t, 33;", { 1, 3, 5, 7, 9, 11, 13, 15 } },
    { NULL,
      "rem.u32 %r1, %t, 3; list: .branchtargets a, b, c; brx.idx %r1, list; a: add.u32 %r0, %r0, 1; bra c;"
      "b: add.u32 %r0, %r0, 2; c:",
      { 1, 12, 20, 31, 42, 50, 61, 72 } },
    { ".func (.param .b32 y) twice(.param .b32 x) { .reg .b32 a; ld.param.u32 a, [x]; add.u32 a, a, a;"
      "st.param.u32 [y], a; ret; } .func (.param .b32 y) seven(.param .b32 x) { st.param.u32 [y], 7; ret; }"
      ".global .u64 functions[2] = { twice, seven };",
      "and.b32 %r1, %t, 1; mov.u64 %d0, functions; mad.wide.u32 %d0, %r1, 8, %d0; ld.global.u64 %d0, [%d0];"
      "{ .param .b32 x; .param .b32 y; st.param.u32 [x], %r0; shape: .callprototype (.param .b32 _) _ (.param .b32 _);"
      "call (y), %d0, (x), shape; ld.param.u32 %r0, [y]; }",
      { 0, 7, 40, 7, 80, 7, 120, 7 } },
    { ".file 1 \"k.cu\" .section .debug_str { name: .b8 102, 0 }",
      ".loc 1 2 3\n add.u32 %r0, %r0, 1;\n .loc 1 4 5, function_name name, inlined_at 1 2 3\n add.u32 %r0, %r0, 1;\n"
      ".loc 1 6 7, function_name name+1, inlined_at 1 4 5\n",
      { 2, 12, 22, 32, 42, 52, 62, 72 } },
    /* One generic load whose lanes are in four spaces. */
    { ".shared .u32 s; .const .u32 c = 3; .global .u32 g = 4;",
      ".local .u32 l; st.local.u32 [l], %r0; st.shared.u32 [s], 2; bar.sync 0; and.b32 %r1, %t, 3;"
      "cvta.local.u64 %d0, l;"
      "setp.eq.u32 %p0, %r1, 1; @%p0 cvta.shared.u64 %d0, s; setp.eq.u32 %p0, %r1, 2; @%p0 cvta.const.u64 %d0, c;"
      "setp.eq.u32 %p0, %r1, 3; @%p0 cvta.global.u64 %d0, g; ld.u32 %r0, [%d0];",
      { 0, 2, 3, 4, 40, 2, 3, 4 } },
};

START_TEST(test_kernel)
{
    g_autofree char *body =
        g_strconcat("mul.lo.u32 %r0, %t, 10;", kernels[_i / 2].body, " st.global.u32 [%own], %r0;", NULL);
    g_autoptr(Bench) bench = bench_run((BenchSetup){ .declarations = kernels[_i / 2].declarations,
                                                     .directives = ".maxnreg 32",
                                                     .body = body,
                                                     .threads = 8,
                                                     .options.functional = _i % 2 });
    for (uint32_t lane = 0; lane < 8; lane++)
        ck_assert_uint_eq(bench->data[lane], kernels[_i / 2].results[lane]);
}
END_TEST

/* Addresses have 64 bits: the last words of large buffers are reached, and are not each other's. */
START_TEST(test_end_of_large_buffers)
{
    const uint64_t bytes = UINT64_C(1) << 30;
    g_autoptr(Bench) bench =
        bench_new((BenchSetup){ .body = "mad.wide.u32 %d0, %t, 8, %data; ld.u64 %d1, [%d0+256]; ld.u32 %r0, [%d1];"
                                        "add.u32 %r0, %r0, 100; st.u32 [%d1], %r0;",
                                .threads = 5,
                                .options.functional = _i });
    uint32_t *ends[5];
    for (uint32_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        uint64_t end = gpu_allocate(bench->gpu, "large", bytes, &bench->error) + bytes - sizeof(uint32_t);
        assert_no_error(bench->error);
        memcpy(&bench->data[64 + 2 * i], &end, sizeof end);
        ends[i] = gpu_memory(bench->gpu, end, sizeof(uint32_t));
        *ends[i] = i;
    }
    bench_launch(bench);
    for (uint32_t i = 0; i < G_N_ELEMENTS(ends); i++)
        ck_assert_uint_eq(*ends[i], 100 + i);
}
END_TEST

/* A shared or local variable has one generic address on every SM, and there it is each block's or thread's own. */
START_TEST(test_generic_addresses_on_many_sms)
{
    enum { SMS = 200 };
    g_autoptr(Bench) bench = bench_run((BenchSetup){
        .declarations = ".shared .u32 s;",
        .body =
            ".local .u32 l; cvta.shared.u64 %d0, s; cvta.local.u64 %d1, l; mad.wide.u32 %d2, %b, 32, %data;"
            "st.volatile.v2.u64 [%d2], { %d0, %d1 }; ld.volatile.v2.u64 { %d0, %d1 }, [%d2]; st.u32 [%d0], %b;"
            "mov.u32 %r2, %smid; st.u32 [%d1], %r2; nanosleep.u32 2000; ld.shared.u32 %r0, [s]; ld.local.u32 %r1, [l];"
            "st.v2.u32 [%d2+16], { %r0, %r1 };",
        .blocks = SMS,
        .threads = 1,
        .settings = "gpu.sms=200" });
    uint32_t sm_sum = 0;
    for (uint32_t block = 0; block < SMS; block++) {
        ck_assert_mem_eq(&bench->data[8 * block], bench->data, 16);
        ck_assert_uint_eq(bench->data[8 * block + 4], block);
        sm_sum += bench->data[8 * block + 5];
    }
    ck_assert_uint_eq(sm_sum, SMS * (SMS - 1) / 2);
}
END_TEST

/* An instruction is issued and counted once, however wide it is, and even if its guard is false in every lane. */
START_TEST(test_instructions_are_counted)
{
    bool passes = _i / 2;
    g_autoptr(Bench) bench =
        bench_run((BenchSetup){ .body = "setp.lt.u32 %p0, %t, %n; mad.wide.u32 %d0, %t, 16, %data;\n"
                                        "ld.global.v4.u32 { %r0, %r1, %r2, %r3 }, [%d0];\n"
                                        "@%p0 st.global.v4.u32 [%d0+512], { %r0, %r1, %r2, %r3 };\n",
                                .argument = passes ? 32 : 0,
                                .options.functional = _i % 2 });
    g_autoptr(Bench) empty = bench_run((BenchSetup){ .options.functional = _i % 2 });
    ck_assert_uint_eq(bench->result.counters.warp_instructions, empty->result.counters.warp_instructions + 4);
    ck_assert_uint_eq(bench->result.counters.lsu_instructions, 2);
    ck_assert_uint_eq(bench->result.counters.global_store_requests, passes && bench->result.timed);
}
END_TEST

/* Collatz steps in divergent loops, kept in local memory, mixed through shared memory, and summed by atomics. */
static const char unracy[] =
    ".local .u32 trail[8]; mov.u64 %d1, trail; add.u32 %r1, %i, 1; mov.u32 %r0, 0;"
    "again: and.b32 %r2, %r0, 7; mad.wide.u32 %d0, %r2, 4, %d1; st.local.u32 [%d0], %r1; add.u32 %r0, %r0, 1;"
    "and.b32 %r2, %r1, 1; setp.eq.u32 %p0, %r2, 0; @%p0 shr.u32 %r1, %r1, 1; @!%p0 mad.lo.u32 %r1, %r1, 3, 1;"
    "setp.ne.u32 %p0, %r1, 1; @%p0 bra again; ld.local.u32 %r3, [trail]; mov.u32 %r4, shared;"
    "mad.lo.u32 %r5, %t, 4, %r4; st.shared.u32 [%r5], %r3; bar.sync 0; rem.u32 %r5, %r0, 70;"
    "mad.lo.u32 %r5, %r5, 4, %r4;"
    "ld.shared.u32 %r3, [%r5]; mad.wide.u32 %d0, %r0, 4, %data; red.global.add.u32 [%d0+8192], %r3;"
    "st.global.u32 [%own], %r0;";

static const GpuOptions other_modes[] = {
    { .functional = true },
    { .portable = true },
    { .no_optimise = true },
    { .functional = true, .portable = true, .no_optimise = true },
};

START_TEST(test_modes_agree)
{
    BenchSetup setup = { .body = unracy, .blocks = 9, .threads = 70, .shared_bytes = 280, .data_bytes = 16384 };
    g_autoptr(Bench) timed = bench_run(setup);
    ck_assert_uint_eq(timed->data[27 - 1], 111);
    setup.options = other_modes[_i];
    g_autoptr(Bench) other = bench_run(setup);
    ck_assert_msg(memcmp(timed->data, other->data, setup.data_bytes) == 0, "the bytes differ");
    if (!setup.options.no_optimise) {
        ck_assert_uint_eq(other->result.counters.warp_instructions, timed->result.counters.warp_instructions);
        ck_assert_uint_eq(other->result.counters.thread_instructions, timed->result.counters.thread_instructions);
    }
}
END_TEST

/* The arm that is not taken stands for five instructions more than the other, and is optimised away. */
START_TEST(test_count_of_a_predicated_arm)
{
    BenchSetup setup = { .body = "setp.lt.u32 %p0, %t, 100; @%p0 bra then; mov.u32 %r1, %t; mov.u32 %r2, %r1;"
                                 "mov.u32 %r3, %r2; mov.u32 %r4, %r3; mov.u32 %r5, %r4; bra end;"
                                 "then: st.global.u32 [%own], %t; end: st.global.u32 [%own+128], %t;",
                         .options.functional = _i };
    g_autoptr(Bench) bench = bench_run(setup);
    g_autoptr(Bench) empty = bench_run((BenchSetup){ .options = setup.options });
    ck_assert_uint_eq(bench->result.counters.warp_instructions, empty->result.counters.warp_instructions + 4);
}
END_TEST

/* An atomic whose result is unused loses an operand, and the spills after it must not lose their places. */
START_TEST(test_spills_after_a_reduction)
{
    enum { VALUES = 24, TRIPS = 3, COUNTER = 100 };
    uint32_t expected[VALUES];
    g_autoptr(GString) body = g_string_new("mov.u32 %r31, 0;");
    for (uint32_t i = 0; i < VALUES; i++)
        g_string_append_printf(body, "ld.global.u32 %%r%u, [%%data+%u];", i, 4 * i);
    g_string_append_printf(body, "again: .pragma \"nounroll\"; atom.global.add.u32 %%r30, [%%data+%u], 1; membar.gl;",
                           4 * COUNTER);
    for (uint32_t i = 0; i < VALUES; i++)
        g_string_append_printf(body, "mad.lo.u32 %%r%u, %%r%u, %%r%u, %%r%u;", i, (i + 7) % VALUES, (i + 13) % VALUES,
                               i);
    g_string_append(body, "add.u32 %r31, %r31, 1; setp.lt.u32 %p0, %r31, %n; @%p0 bra again;");
    for (uint32_t i = 0; i < VALUES; i++)
        g_string_append_printf(body, "st.global.u32 [%%data+%u], %%r%u;", 4 * i, VALUES - 1 - i);
    g_autoptr(Bench) bench = bench_new((BenchSetup){ .directives = ".maxnreg 24",
                                                     .body = body->str,
                                                     .threads = 1,
                                                     .argument = TRIPS,
                                                     .options.max_cycles = 1000000 });
    for (uint32_t i = 0; i < VALUES; i++)
        expected[i] = bench->data[i] = 3 * i + 1;
    ck_assert_uint_gt(bench_launch(bench)->local_bytes, 0);
    for (uint32_t i = 0; i < TRIPS * VALUES; i++)
        expected[i % VALUES] += expected[(i + 7) % VALUES] * expected[(i + 13) % VALUES];
    for (uint32_t i = 0; i < VALUES; i++)
        ck_assert_uint_eq(bench->data[i], expected[VALUES - 1 - i]);
    ck_assert_uint_eq(bench->data[COUNTER], TRIPS);
}
END_TEST

/* More than the 256 bytes that any allocation has. */
START_TEST(test_alignment_of_a_variable)
{
    g_autoptr(Bench) bench =
        bench_new((BenchSetup){ .declarations = ".global .u32 before; .global .align 4096 .u32 page[4];", .body = "" });
    uint64_t address, bytes;
    ck_assert(gpu_module_symbol(bench->launch.module, "page", &address, &bytes));
    ck_assert_uint_eq(address % 4096, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, test_alignment_of_a_variable);
    tcase_add_loop_test(tests, test_kernel, 0, 2 * G_N_ELEMENTS(kernels));
    tcase_add_loop_test(tests, test_end_of_large_buffers, 0, 2);
    tcase_add_test(tests, test_generic_addresses_on_many_sms);
    tcase_add_loop_test(tests, test_instructions_are_counted, 0, 4);
    tcase_add_loop_test(tests, test_count_of_a_predicated_arm, 0, 2);
    tcase_add_test(tests, test_spills_after_a_reduction);
    ADD_TABLE_TEST(tests, test_modes_agree, other_modes);
}
