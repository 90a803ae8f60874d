/* The limits of docs/limits.md: input within one is taken, and input just past it is refused by name. */
#include "sim/host/memory.h"
#include "sim/workload/instance.h"
#include "tests/bench.h"

/* `start`, `count` times `piece`, and `end`; but with no piece, `count` is just a number in `start`. In them # stands
 * for the number of the piece, ^ for the next, and in `end` for the count. `closer` follows as often as the piece. */
typedef struct {
    const char *start, *piece, *closer, *end;
    uint64_t most;
    const char *message;
    uint64_t fits; /* if not 0, this is tried in place of `most`, which would take long or meet another limit */
} Limit;

static void append_numbered(GString *text, const char *pattern, uint64_t number)
{
    for (; pattern && *pattern; pattern++) {
        if (*pattern == '#' || *pattern == '^')
            g_string_append_printf(text, "%" G_GUINT64_FORMAT, number + (*pattern == '^'));
        else
            g_string_append_c(text, *pattern);
    }
}

static char *text_of(const Limit *limit, uint64_t count)
{
    GString *text = g_string_new(NULL);
    append_numbered(text, limit->start, count);
    for (uint64_t i = 0; limit->piece && i < count; i++)
        append_numbered(text, limit->piece, i);
    for (uint64_t i = count; limit->closer && i-- > 0;)
        append_numbered(text, limit->closer, i);
    append_numbered(text, limit->end, count);
    return g_string_free(text, false);
}

typedef void Reader(const char *text, GError **error);

static void assert_limit(const Limit *limit, Reader *read)
{
    g_autofree char *within = text_of(limit, limit->fits ? limit->fits : limit->most);
    g_autofree char *past = text_of(limit, limit->most + 1);
    g_autoptr(GError) error = NULL;
    read(within, &error);
    assert_no_error(error);
    read(past, &error);
    ck_assert(g_error_matches(error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT));
    ck_assert_msg(g_regex_match_simple("^input\\.\\w+:\\d+: ", error->message, 0, 0), "%.300s", error->message);
    assert_contains(error->message, limit->message);
}

/* ---- PTX */

#define KERNEL ".entry k() { .reg .b32 r; .reg .pred p; mov.u32 r, %tid.x; "

static const Limit ptx_limits[] = {
    { ".global .u8 ", "a", NULL, ";" KERNEL "}", 65536, "a token is longer than the limit of 65536", 0 },
    { KERNEL, "{", "}", "}", 199, "nested deeper than the limit of 200", 0 },
    { KERNEL "} .global .u32 x = ", "-", NULL, "1;", 200, "nested deeper than the limit of 200", 100 },
    { KERNEL, "xor.b32 r, r, 1#; st.volatile.shared.u32 [0], r;", NULL, "}", 65535, "different constants", 100 },
    { KERNEL "} .func f() { mov", ".a", NULL, "; }", 32, "the limit of 32 modifiers", 0 },
    { KERNEL ".reg .b32 s<#>; }", NULL, NULL, NULL, 1 << 22, "4194304", 0 },
    { KERNEL ".local .b32 s<#>; }", NULL, NULL, NULL, 1024, "1024", 0 },
    { KERNEL "}", ".shared .u8 v#_<1024>;", NULL, NULL, 1024, "the limit of 1048576 variables", 8 },
    { KERNEL "} .global .u8 x", "[1]", NULL, ";", 16, "more than 16 dimensions", 0 },
    { ".entry k(.param .b8 x[#]) {}", NULL, NULL, NULL, 32764, "over the limit of 32764", 0 },
    { KERNEL "} .const .u8 x[#];", NULL, NULL, NULL, 65536, "limit of 65536", 0 },
    { KERNEL "} .shared .u8 x[#];", NULL, NULL, NULL, 16 << 20, "larger than the limit of 16777216 bytes", 0 },
    { KERNEL "} .global .u8 x[#];", NULL, NULL, NULL, 1ULL << 36, "larger than the limit of 68719476736", 1 << 30 },
    { KERNEL "} .global .u8 x[2][#] = { { 1 }, { 1 } };", NULL, NULL, NULL, (256 << 20) - 1,
      "all initialisers past the limit of 268435456 bytes", 1 << 20 },
    { KERNEL ".shared .u8 x[#]; st.shared.u8 [x], r; }", NULL, NULL, NULL, (8 << 20) - 1024,
      "more than 8388608 bytes of shared memory", 0 },
    { KERNEL ".local .u8 x[#]; mov.u32 r, x; st.volatile.shared.u32 [0], r; }", NULL, NULL, NULL, 512 << 10,
      "local memory for each thread, and the limit is 524288", 0 },
    { KERNEL ".param .b8 x[#]; st.param.b8 [x], r; }", NULL, NULL, NULL, 65536, "larger than 65536 bytes", 0 },
    { ".func f0() {}", ".func f^() { call f#; }", NULL, KERNEL "call f#; }", 998, "calls nest more than 1000 deep", 0 },
    { KERNEL, "L#: add.u32 r, r, 1;", "mul.lo.u32 r, r, r; setp.eq.u32 p, r, #; @p bra L#;", "}", 500,
      "loops nest more than 500 deep", 50 },
};

static void lower(const char *body, GError **error)
{
    g_autofree char *text = g_strconcat(".version 8.0 .target sm_90\n", body, NULL);
    g_autoptr(PtxModule) ptx = ptx_parse_text("input.ptx", text, -1, error);
    Config config = bench_config(NULL, NULL);
    g_autoptr(Gpu) gpu = gpu_new(&config, &(GpuOptions){ 0 }, NULL);
    GpuModule *module = ptx ? gpu_load_module(gpu, ptx, error) : NULL;
    if (module)
        gpu_kernel_needs(gpu, module, ptx_find_function(ptx, "k"), &(KernelNeeds){ 0 }, error);
}

START_TEST(test_ptx_limit)
{
    assert_limit(&ptx_limits[_i], lower);
}
END_TEST

/* ---- Launch files */

#define LAUNCH "[launch k]\ngrid = 1\nblock = 1\nargs = 0\n"
#define BUFFER LAUNCH "[buffer x]\ntype = u8\n"

static const Limit launch_limits[] = {
    { LAUNCH ";", "a", NULL, NULL, (128 << 10) - 2, "the line is longer than 131071 bytes", 0 },
    { "[launch k]\ngrid = 1\nblock = 1\nargs = ", "{", "}", NULL, 32, "structs nest at most 32 deep", 0 },
    { LAUNCH "repeat = #", NULL, NULL, NULL, 1000000, "1 to 1000000", 0 },
    { LAUNCH "stream = #", NULL, NULL, NULL, 255, "0 to 255", 0 },
    { LAUNCH "stream = 1\nrepeat = #", NULL, NULL, NULL, 100000, "at most 100000 launches and copies", 0 },
    { LAUNCH, "[buffer x#_$d]\ndevice = 0..63\ntype = u8\ncount = 1\n", NULL, NULL, 255, "more than 16384 sections",
      0 },
    { BUFFER "count = #", NULL, NULL, NULL, 1ULL << 40, "1 to 1099511627776", 0 },
    { BUFFER "count = 1\ndevice = #", NULL, NULL, NULL, 63, "0 to 63", 0 },
};

static const Limit launch_limits_on_a_gpu[] = {
    { BUFFER "count = #", NULL, NULL, NULL, 1 << 30, "the GPU has 1073741824 left (dram.size_mib)", 0 },
    { BUFFER "device = host\ncount = #", NULL, NULL, NULL, 192ULL << 30, "all allocations together pass 192 GiB", 1 },
    { "[launch k]\nargs = 0\ngrid = 1\nblock = #", NULL, NULL, NULL, 1024, "1 to 1024 threads", 0 },
    { "[launch k]\nargs = 0\nblock = 1\ngrid = 1, #", NULL, NULL, NULL, 65535, "2147483647 x 65535 x 65535", 0 },
    { "[launch k]\nargs = 0\nblock = 1\ngrid = #", NULL, NULL, NULL, INT32_MAX, "2147483647", 0 },
    { LAUNCH "shared = #", NULL, NULL, NULL, 227 << 10, "can have 232448", 0 },
};

static void read_launch(const char *text, bool is_placed, GError **error)
{
    g_autoptr(PtxModule) ptx =
        ptx_parse_text("k.ptx", ".version 8.0 .target sm_90 .entry k(.param .u8 x) {}", -1, NULL);
    g_autoptr(IniFile) file = ini_file_parse("input.launch", text, error);
    g_autoptr(Workload) workload = file ? workload_from_ini(file, ptx, error) : NULL;
    Config config = bench_config(NULL, "dram.size_mib=1024");
    g_autoptr(Gpu) gpu = gpu_new(&config, &(GpuOptions){ 0 }, NULL);
    G_GNUC_UNUSED g_autoptr(Instance) instance = workload && is_placed ? instance_new(gpu, workload, 0, error) : NULL;
}

static void only_read_launch(const char *text, GError **error)
{
    read_launch(text, false, error);
}

static void place_launch(const char *text, GError **error)
{
    read_launch(text, true, error);
}

START_TEST(test_launch_limit)
{
    assert_limit(&launch_limits[_i], only_read_launch);
}
END_TEST

START_TEST(test_launch_limit_on_a_gpu)
{
    assert_limit(&launch_limits_on_a_gpu[_i], place_launch);
}
END_TEST

START_TEST(test_fills_fit_in_the_host)
{
    assert_limit(
        &(Limit){ BUFFER "device = host\nfill = value 1\ncount = #", .most = MIN(host_memory_bytes(), 1ULL << 39),
                  .message = host_memory_bytes() <= 1ULL << 39 ? "more than the host's" : "192 GiB", .fits = 1 },
        place_launch);
}
END_TEST

/* ---- Configs. The range of each key is tested with the key table. */

static const Limit config_limits[] = {
    { "inherit = volta\n[shared]\ncarveouts_kib = 0", ", ^", NULL, NULL, 31, "1 to 32 numbers", 0 },
    { "inherit = volta\n[gpu]\nname = ", "a", NULL, NULL, 63, "1 to 63 bytes", 0 },
    { "inherit = dgx2\n[links]\n", "gpu0 - switch0..0# = 0\n", NULL, NULL, 1024, "at most 1024 keys", 1 },
    { "inherit = volta\n[sm]\nclock_mhz = 1000\n[dram]\nclock_mhz = #", NULL, NULL, NULL, 32000, "32 times", 0 },
    { "inherit = volta\n[l2]\nclock_mhz = 100\n[sm]\nclock_mhz = #", NULL, NULL, NULL, 3200, "32 times", 0 },
};

static void load_config(const char *text, GError **error)
{
    write_text("input.ini", text);
    config_load(&(Config){ 0 }, "input.ini", NULL, error);
}

START_TEST(test_config_limit)
{
    assert_limit(&config_limits[_i], load_config);
}
END_TEST

START_TEST(test_printf_limit)
{
    enum { MOST_BYTES = 1 << 20 };
    g_autoptr(Bench) bench =
        bench_new((BenchSetup){ .declarations = ".extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b);",
                                .body = "add.u64 %d0, %data, 0x180000; call (%r0), vprintf, (%data, %d0);",
                                .threads = 1,
                                .data_bytes = 2 * MOST_BYTES });
    const char *piece = _i ? "%4096d" : "a";
    char *end = (char *)bench->data;
    for (size_t bytes = 0; bytes < MOST_BYTES; bytes += _i ? 4096 : 1)
        end = g_stpcpy(end, piece);
    bench_launch(bench);
    ck_assert_uint_eq(bench->printed->len, MOST_BYTES);
    *end = 'a';
    ck_assert_int_eq(bench_try(bench), LAUNCH_FAULT);
    assert_contains(bench->error->message, "printf prints at most 1 MiB");
}
END_TEST

/* ---- The command */

#define SAXPY " --no-db $SOURCE/workloads/speed/saxpy.ptx"
#define SMALL_SAXPY SAXPY " --grid 400 --block 256 --arg 102400,2,x=f32:102400:random:0:1,y=f32:102400"

static const struct {
    const char *script, *message;
} large_files[] = {
    { "truncate -s 257M k.ptx; gpusim k.ptx", "k.ptx: larger than the limit of 256 MiB" },
    { "gpusim --launch /dev/zero" SAXPY, "/dev/zero: it is larger than 16 MiB" },
    { "gpusim --config /dev/zero" SAXPY, "/dev/zero: it is larger than 16 MiB" },
    { "echo inherit = b >a; echo inherit = a >b; gpusim --config a" SAXPY, "more than 16 deep" },
    { "gpusim --arg 1,2,x=f32::file:/dev/zero,x" SAXPY, "not a regular file" },
    { "truncate -s 65M k.hw.json; touch k.ptx k.launch; gpusim validate --no-db k.ptx >&2 || exit 2",
      "1 byte to 64 MiB" },
};

/* ASan reserves terabytes of addresses, so it cannot start under a limit. */
extern void __asan_init(void) __attribute__((weak)); // NOLINT(*-reserved-identifier,cert-dcl*)
#define ULIMIT(mib) "ulimit -v $((1024 * " mib ")); "

START_TEST(test_large_file)
{
    g_autofree char *script = g_strconcat(__asan_init ? "" : ULIMIT("200"), large_files[_i].script, NULL);
    g_auto(Outcome) outcome = run_shell(script);
    assert_status(outcome, 2);
    assert_contains(outcome.err, large_files[_i].message);
}
END_TEST

static const struct {
    const char *script, *message;
} under_ulimit[] = {
    { ULIMIT("200") "gpusim --config hopper --threads 4" SMALL_SAXPY, NULL },
    { ULIMIT("200") "gpusim --threads 64" SMALL_SAXPY, "out of memory" },
    { ULIMIT("200") "gpusim --set l2.size_kib=1048576 --set l2.ways=1" SMALL_SAXPY, "out of memory" },
    { ULIMIT("200") "gpusim --arg 1,2,x=f32:100000000,x --grid 1 --block 1" SAXPY, "the host has no room" },
    { ULIMIT("60") "{ echo .version 8.0 .target sm_90 .entry k {; yes 'ret;' | head -n 2000000; } >k.ptx; gpusim k.ptx",
      "out of memory" },
};

START_TEST(test_under_ulimit)
{
    g_auto(Outcome) outcome = run_shell(under_ulimit[_i].script);
    assert_status(outcome, under_ulimit[_i].message ? 2 : 0);
    assert_contains(outcome.err, under_ulimit[_i].message ? under_ulimit[_i].message : "");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_ptx_limit, ptx_limits);
    ADD_TABLE_TEST(tests, test_launch_limit, launch_limits);
    ADD_TABLE_TEST(tests, test_launch_limit_on_a_gpu, launch_limits_on_a_gpu);
    tcase_add_test(tests, test_fills_fit_in_the_host);
    ADD_TABLE_TEST(tests, test_config_limit, config_limits);
    tcase_add_loop_test(tests, test_printf_limit, 0, 2);
    ADD_TABLE_TEST(tests, test_large_file, large_files);
    if (!__asan_init)
        ADD_TABLE_TEST(tests, test_under_ulimit, under_ulimit);
}
