/* A kernel cannot touch the host's memory outside its own buffers: every way of naming an address, with wild ones. */
#include "isa/tensor_map.h"
#include "isa/texture.h"
#include "isa/variants.h"
#include "sim/device/system.h"
#include "tests/bench.h"

enum { DATA_BYTES = 4096, SHARED_BYTES = 2048, OBJECT_BYTE = 1024, TEXELS_BYTE = 2048, FAR_BYTES = 8192 };

#define DECLARATIONS                                                                                                   \
    ".extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b); .extern .func free(.param .b64 a);"          \
    ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);"           \
    ".const .u32 table[16]; .global .u8 format[3] = { 37, 115 }; .func callee() { ret; } .global .u64 to = callee;"
/* The wild value is in %d0, and its low word in %r0. %r1 is a good shared address, and %r2 a good mbarrier's. */
#define BEFORE                                                                                                         \
    ".local .align 16 .b8 array[64]; ld.global.u64 %d0, [%data]; cvt.u32.u64 %r0, %d0; mov.u32 %r1, shared;"           \
    "add.u32 %r2, %r1, 1536; mbarrier.init.shared.b64 [%r2], 1; add.u64 %d1, %data, 1024; st.local.u32 [array], %t;"
#define AFTER "; st.global.v4.u32 [%data+16], { %r4, %r5, %r6, %r7 };"
#define FOUR "{ %r4, %r5, %r6, %r7 }"
#define TX ".mbarrier::complete_tx::bytes "
#define LOAD_BOX "cp.async.bulk.tensor.2d.shared::cluster.global" TX

static const char *const global_paths[] = {
    "ld.global.u8 %r4, [%d0]",
    "ld.global.nc.v4.u32 " FOUR ", [%d0]",
    "ld.volatile.global.u32 %r4, [%d0]",
    "ldu.global.u32 %r4, [%d0]",
    "st.global.v4.u32 [%d0], " FOUR,
    "ld.u32 %r4, [%d0]",
    "st.u16 [%d0], %t",
    "setp.eq.u32 %p0, %t, 7; selp.u64 %d0, %d0, %own, %p0; st.u32 [%d0], %t",
    "atom.global.exch.b32 %r4, [%d0], 1",
    "atom.cas.b64 %d2, [%d0], 0, 1",
    "red.global.add.v4.f32 [%d0], " FOUR,
    "multimem.st.relaxed.sys.global.u32 [%d0], %t",
    "multimem.ld_reduce.relaxed.sys.global.add.u32 %r4, [%d0]",
    "cp.async.cg.shared.global [%r1], [%d0], 16",
    "cp.async.ca.shared.global [%r1], [%d0], 16, 3",
    "cp.async.bulk.shared::cluster.global" TX "[%r1], [%d0], 256, [%r2]",
    "cp.async.bulk.global.shared::cta.bulk_group [%d0], [%r1], 256",
    "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%d0], [%r1], 256",
    LOAD_BOX "[%r1], [%d0, { 0, 0 }], [%r2]",
    "wmma.load.c.sync.aligned.row.m16n16k16.f16 " FOUR ", [%d0], 16",
    "wmma.store.d.sync.aligned.row.m16n16k16.global.f16 [%d0], " FOUR ", 16",
    "tex.2d.v4.u32.s32 " FOUR ", [%d0, { 0, 0 }]",
    "txq.width.b32 %r4, [%d0]",
    "sust.b.2d.b32.clamp [%d0, { 0, 0 }], { %t }",
    "call (%r4), vprintf, (%d0, %data)",
    "cvta.global.u64 %d2, format; call (%r4), vprintf, (%d2, %d0)",
    "cvta.global.u64 %d2, format; call (%r4), vprintf, (%d2, %data)",
    "call __assertfail, (%d0, %d0, 1, %d0, 1)",
    "call free, (%d0)",
};

static const char *const word_paths[] = {
    "ld.shared.v4.u32 " FOUR ", [%r0]",
    "st.shared.u8 [%r0], %t",
    "atom.shared.add.u32 %r4, [%r0], 1",
    "ld.shared::cluster.u32 %r4, [%r0]",
    "mapa.shared::cluster.u32 %r3, %r0, 1; st.shared::cluster.u32 [%r3+0x100000], %t",
    "or.b32 %r3, %r0, 2; mapa.shared::cluster.u32 %r3, %r1, %r3; st.shared::cluster.u32 [%r3], %t",
    "ld.local.v4.u32 " FOUR ", [%r0]",
    "st.local.u32 [%r0], %t; ld.local.u32 %r4, [array]",
    "alloca.u32 %r3, %r0; add.u32 %r3, %r3, %r0; add.u32 %r3, %r3, %r0; st.local.u32 [%r3+0x100000], %t",
    "stackrestore.u32 %r0; alloca.u32 %r3, 16; st.local.u32 [%r3], %t",
    "ld.const.u32 %r4, [%r0]",
    "mov.u64 %d2, data; cvt.u64.u32 %d0, %r0; add.u64 %d2, %d2, %d0; ld.param.u32 %r4, [%d2]",
    "cp.async.ca.shared.global [%r0], [%data], 16",
    "cp.async.bulk.shared::cluster.global" TX "[%r0], [%data], 256, [%r2]",
    "cp.async.bulk.shared::cluster.global" TX "[%r1], [%data], %r0, [%r2]",
    "cp.async.bulk.shared::cluster.global" TX "[%r1], [%data], 256, [%r0]",
    "cp.async.bulk.shared::cluster.shared::cta" TX "[%r0], [%r1], 256, [%r2]",
    "cp.async.bulk.global.shared::cta.bulk_group [%data], [%r0], 256",
    LOAD_BOX "[%r0], [%d1, { 0, 0 }], [%r2]",
    "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r0], %t, [%r2]",
    "mbarrier.init.shared.b64 [%r0], 1",
    "mbarrier.arrive.shared::cluster.b64 _, [%r0]",
    "mbarrier.try_wait.parity.shared.b64 %p0, [%r0], 0",
    "cp.async.mbarrier.arrive.shared.b64 [%r0]",
    "ldmatrix.sync.aligned.m8n8.x4.shared.b16 " FOUR ", [%r0]",
    "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%r0], " FOUR,
    "wmma.load.c.sync.aligned.row.m16n16k16.shared.f16 " FOUR ", [%r0], 16",
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 " FOUR ", " FOUR ", %d0, 1, 1, 1, 0",
    "bar.sync %r0",
    "list: .branchtargets one, two; brx.idx %r0, list; one: mov.u32 %r4, 1; two: mov.u32 %r5, 1",
    "shape: .callprototype _ (); call %d0, shape",
};

static const uint32_t wild_words[] = {
    2 * FAR_BYTES, 0xffff80, 3 << CLUSTER_RANK_SHIFT | 2048, 17 << CLUSTER_RANK_SHIFT | 2048, 0x7fffff80, 0xffffc000,
};

static const GpuOptions modes[] = { { 0 }, { .functional = true, .portable = true }, { .warn_bounds = true } };

static const TensorMap good_map = { TEXELS_BYTE, { 16, 8 }, { 4, 64 }, TENSOR_MAP_MARK,
                                    { 16, 8 },   { 1, 1 },  2,         .type = TYPE_U32 };

static Bench *bench_of(const char *path, GpuOptions options)
{
    g_autofree char *body = g_strconcat(BEFORE, path, AFTER, NULL);
    options.max_cycles = 1000000;
    Bench *bench = bench_new((BenchSetup){ .declarations = DECLARATIONS,
                                           .directives = ".reqnctapercluster 2",
                                           .body = body,
                                           .blocks = 2,
                                           .shared_bytes = SHARED_BYTES,
                                           .data_bytes = DATA_BYTES,
                                           .settings = "dram.channels=2 l2.size_kib=64",
                                           .options = options });
    TensorMap map = good_map;
    map.address += bench->params.data;
    memcpy(bench->data + OBJECT_BYTE / 4, &map, sizeof map);
    return bench;
}

static LaunchStatus try_with(Bench *bench, uint64_t wild)
{
    memcpy(bench->data, &wild, sizeof wild);
    return bench_try(bench);
}

static void assert_faults(Bench *bench, uint64_t wild)
{
    LaunchStatus status = try_with(bench, wild);
    ck_assert_msg(status == LAUNCH_FAULT, "status %d for 0x%llx: %s", status, (unsigned long long)wild,
                  bench->error ? bench->error->message : "");
    ck_assert(g_str_has_prefix(bench->error->message, "test.ptx:"));
}

static void assert_global_faults(Bench *bench)
{
    _Alignas(256) static uint8_t host_bytes[256];
    const uint64_t data = bench->params.data;
    const uint64_t wilds[] = { (uintptr_t)host_bytes,         256,        data - FAR_BYTES,  (uint32_t)data + 256,
                               data + DATA_BYTES + FAR_BYTES, 1ULL << 63, data | 1ULL << 48, UINT64_MAX - 255 };
    for (size_t i = 0; i < G_N_ELEMENTS(wilds); i++)
        assert_faults(bench, wilds[i]);
    for (uint64_t window = WINDOW_SHARED; window <= WINDOW_PARAM; window++)
        for (size_t i = 0; i < G_N_ELEMENTS(wild_words); i++)
            assert_faults(bench, window << 32 | wild_words[i]);
    ck_assert_mem_eq(host_bytes, (uint8_t[sizeof host_bytes]){ 0 }, sizeof host_bytes);
}

START_TEST(test_wild_pointer)
{
    for (size_t mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
        g_autoptr(Bench) bench = bench_of(global_paths[_i], modes[mode]);
        assert_global_faults(bench);
    }
}
END_TEST

START_TEST(test_wild_word)
{
    for (size_t mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
        g_autoptr(Bench) bench = bench_of(word_paths[_i], modes[mode]);
        for (size_t i = 0; i < G_N_ELEMENTS(wild_words); i++)
            assert_faults(bench, wild_words[i]);
    }
}
END_TEST

/* These check nothing, so their addresses reach the caches and the links. */
static const char *const hints[] = {
    "prefetch.global.L2 [%d0]",
    "prefetch.L1 [%d0]",
    "cp.async.bulk.prefetch.L2.global [%d0], 256",
    "discard.global.L2 [%d0], 128",
};

START_TEST(test_wild_hint_is_harmless)
{
    g_autofree char *body = g_strconcat(BEFORE, hints[_i], AFTER, NULL);
    g_autoptr(Bench) bench =
        bench_new((BenchSetup){ .body = body, .shared_bytes = SHARED_BYTES, .preset = "dgx-h100" });
    System *system = gpu_system(bench->gpu);
    uint64_t copies[] = { bench->params.data, gpu_allocate(system_gpu(system, 7), "closed", 256, NULL) };
    const uint64_t wilds[] = { 0, UINT64_MAX - 127, copies[1],
                               system_bind_multicast(system, "all", copies, 2, 256, NULL),
                               gpu_allocate_kind(bench->gpu, MEMORY_PINNED, "host", 256, NULL, NULL) + FAR_BYTES };
    for (size_t i = 0; i < G_N_ELEMENTS(wilds); i++)
        ck_assert_int_eq(try_with(bench, wilds[i]), LAUNCH_OK);
}
END_TEST

/* ---- Objects lie in global memory, so a kernel can forge them. */

static const struct {
    const char *path;
    enum { MAP, PLAIN, CUBE, SURFACE } kind;
} forgeries[] = {
    { LOAD_BOX "[%r1], [%d1, { 0, 0 }], [%r2]", MAP },
    { "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%d1, { 0, 0 }], [%r1]", MAP },
    { "tex.2d.v4.u32.s32 " FOUR ", [%d1, { %t, 1 }]", PLAIN },
    { "tex.grad.2d.v4.f32.f32 " FOUR ", [%d1, { 0.5, 1e9 }], { 0.5, 1.0 }, { 1.0, 0.5 }", PLAIN },
    { "tex.level.acube.v4.f32.f32 " FOUR ", [%d1, { 0, 1.0, 1.0, -1.0 }], 0.5", CUBE },
    { "sust.p.2d.v4.b32.clamp [%d1, { %t, %t }], " FOUR, SURFACE },
    { "suld.b.2d.b32.clamp { %r4 }, [%d1, { 4, %t }]", SURFACE },
};

static Texture good_texture(uint64_t address, bool is_cube, bool is_surface)
{
    Image image = { address, { 2, 2, 1 }, is_cube ? CUBE_FACES : 1, 0, { CHANNEL_FLOAT, 4, 1 }, 1, true, false };
    Sampler sampler = { .normalises_coordinates = true, .filters = true, .is_seamless = true };
    return texture_of_image(&image, 2, is_cube, is_cube, is_surface ? NULL : &sampler);
}

/* Any field may hold anything. The sanitizers see what this cannot. */
START_TEST(test_forged_object)
{
    static const uint32_t values[] = { 0, 0x03030303, 0x10000, 0x7fffffff, 0x80808080, UINT32_MAX };
    static uint8_t host_bytes[FAR_BYTES];
    g_autoptr(Bench) bench = bench_of(forgeries[_i].path, (GpuOptions){ .warn_bounds = true });
    uint32_t *object = bench->data + OBJECT_BYTE / 4, good[sizeof(TensorMap) / 4];
    Texture texture =
        good_texture(bench->params.data + TEXELS_BYTE, forgeries[_i].kind == CUBE, forgeries[_i].kind == SURFACE);
    if (forgeries[_i].kind != MAP)
        memcpy(object, &texture, sizeof texture);
    memcpy(good, object, sizeof good);
    bench_launch(bench);

    for (size_t i = 0; i < G_N_ELEMENTS(good) * G_N_ELEMENTS(values); i++) {
        memcpy(object, good, sizeof good);
        object[i / G_N_ELEMENTS(values)] = values[i % G_N_ELEMENTS(values)];
        LaunchStatus status = bench_try(bench);
        ck_assert(status == LAUNCH_OK || status == LAUNCH_FAULT);
    }
    memcpy(object, good, sizeof good);
    uint64_t pointer = (uintptr_t)host_bytes;
    memcpy((char *)object + (forgeries[_i].kind == MAP ? 0 : offsetof(Texture, image.address)), &pointer,
           sizeof pointer);
    assert_faults(bench, 0);
}
END_TEST

/* The swizzle would move the last row's last unit past the end of shared memory. */
START_TEST(test_row_wider_than_its_swizzle)
{
    g_autoptr(Bench) bench = bench_of(forgeries[0].path, modes[0]);
    TensorMap *map = (TensorMap *)(bench->data + OBJECT_BYTE / 4);
    map->swizzle_bytes = 128;
    map->box[0] = 36;
    assert_faults(bench, 0);
}
END_TEST

/* --bounds warn excuses only what lies wholly within the margins. */
START_TEST(test_copy_that_spans_a_buffer_and_its_margins)
{
    g_autoptr(Bench) bench =
        bench_new((BenchSetup){ .body = "cp.async.bulk.global.shared::cta.bulk_group [%data+-16], [shared], 65536;",
                                .shared_bytes = 65536,
                                .data_bytes = 256,
                                .options = { .warn_bounds = true } });
    assert_faults(bench, 0);
}
END_TEST

/* The host's own memory has no margins, and need not be whole lines. Only a sanitizer would see a read of the rest. */
START_TEST(test_registered_memory_has_neighbours)
{
    g_autoptr(Bench) bench =
        bench_of("st.global.u8 [%d0], 9; red.global.add.u32 [%d0+4], 1; st.global.u8 [%d0+10], 9", modes[_i]);
    g_autofree uint8_t *host = g_malloc0(11);
    uint64_t address = gpu_allocate_kind(bench->gpu, MEMORY_REGISTERED, "host", 11, host, NULL);
    ck_assert_int_eq(try_with(bench, address), LAUNCH_OK);
    ck_assert_mem_eq(host, "\11\0\0\0\100\0\0\0\0\0\11", 11);
    assert_faults(bench, address + 4);
    assert_faults(bench, address - 4);
}
END_TEST

/* A function that writes over its whole stack returns to wherever that says, or faults. */
START_TEST(test_smashed_stack)
{
    g_autoptr(Bench) bench = bench_new((BenchSetup){
        .declarations =
            ".func smash(.reg .b32 depth, .reg .b32 with) { .reg .pred p; .reg .b32 a; setp.eq.u32 p, depth, "
            "0; @p bra last; sub.u32 a, depth, 1; call smash, (a, with); bar.sync 0; ret; last: mov.u32 a, "
            "0; next: st.local.u32 [a], with; add.u32 a, a, 4; setp.lt.u32 p, a, 128; @p bra next; }",
        .body = "call smash, (2, %n);",
        .settings = "gpu.stack_bytes=128 dram.channels=2 l2.size_kib=64",
        .options = { .max_cycles = 20000, .functional = _i } });
    bench->params.n = 1 << 30;
    assert_faults(bench, 0);
    for (uint32_t target = 0, ops = bench->result.op_count; target <= ops; target++) {
        bench->params.n = target;
        ck_assert_int_ne(bench_try(bench), LAUNCH_REFUSED);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_wild_pointer, global_paths);
    ADD_TABLE_TEST(tests, test_wild_word, word_paths);
    ADD_TABLE_TEST(tests, test_wild_hint_is_harmless, hints);
    ADD_TABLE_TEST(tests, test_forged_object, forgeries);
    tcase_add_test(tests, test_row_wider_than_its_swizzle);
    tcase_add_test(tests, test_copy_that_spans_a_buffer_and_its_margins);
    ADD_TABLE_TEST(tests, test_registered_memory_has_neighbours, modes);
    tcase_add_loop_test(tests, test_smashed_stack, 0, 2);
}
