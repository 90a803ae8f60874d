#include "tests/bench.h"

#define OR(value, otherwise) ((value) ? (value) : (otherwise))

Config bench_config(const char *preset, const char *settings)
{
    g_autofree char *all = g_strstrip(g_strconcat("gpu.sms=2 gpu.gpcs=1 ", settings, NULL));
    g_auto(GStrv) overrides = g_strsplit(all, " ", -1);
    g_autofree char *relative = g_strdup_printf("configs/%s.ini", OR(preset, "hopper"));
    g_autofree char *path = source_path(relative);
    g_autoptr(GError) error = NULL;
    Config config;
    config_load(&config, path, (const char *const *)overrides, &error);
    assert_no_error(error);
    return config;
}

static PtxModule *parse_kernel(const BenchSetup *setup, const Config *config)
{
    g_autofree char *text = g_strdup_printf(
        ".version 8.0 .target sm_%u .address_size 64 .extern .shared .align 16 .b8 shared[]; %s "
        ".visible .entry test(.param .u64 data, .param .u32 n) %s { "
        ".reg .b32 %%r<32>, %%n, %%t, %%b, %%i; .reg .b64 %%d<8>, %%data, %%own; .reg .pred %%p<4>; "
        "ld.param.u64 %%data, [data]; ld.param.u32 %%n, [n]; "
        "mov.u32 %%t, %%tid.x; mov.u32 %%b, %%ctaid.x; mov.u32 %%i, %%ntid.x; mad.lo.u32 %%i, %%b, %%i, %%t; "
        "mad.wide.u32 %%own, %%i, 4, %%data;\n%s\nret; }",
        config->gpu.compute_capability, OR(setup->declarations, ""), OR(setup->directives, ""), OR(setup->body, ""));
    g_autoptr(GError) error = NULL;
    PtxModule *ptx = ptx_parse_text("test.ptx", text, -1, &error);
    assert_no_error(error);
    return ptx;
}

static void keep_printed(void *user, const char *text, size_t bytes)
{
    g_string_append_len(((Bench *)user)->printed, text, (gssize)bytes);
}

static void keep_warning(void *user, const char *message)
{
    g_string_append_printf(((Bench *)user)->warnings, "%s\n", message);
}

Bench *bench_new(BenchSetup setup)
{
    Bench *bench = g_new0(Bench, 1);
    bench->config = bench_config(setup.preset, setup.settings);
    bench->ptx = parse_kernel(&setup, &bench->config);
    bench->printed = g_string_new(NULL);
    bench->warnings = g_string_new(NULL);
    setup.options.print = keep_printed;
    setup.options.warn = keep_warning;
    setup.options.user = bench;
    bench->gpu = gpu_new(&bench->config, &setup.options, &bench->error);
    assert_no_error(bench->error);

    uint64_t bytes = OR(setup.data_bytes, 64 << 10);
    bench->params.data = gpu_allocate(bench->gpu, "data", bytes, &bench->error);
    assert_no_error(bench->error);
    bench->params.n = setup.argument;
    bench->data = gpu_memory(bench->gpu, bench->params.data, bytes);
    bench->launch = (Launch){ .module = gpu_load_module(bench->gpu, bench->ptx, &bench->error),
                              .kernel = ptx_find_function(bench->ptx, "test"),
                              .grid = { OR(setup.blocks, 1), 1, 1 },
                              .block = { OR(setup.threads, 32), 1, 1 },
                              .dynamic_shared_bytes = setup.shared_bytes,
                              .params = &bench->params,
                              .param_bytes = sizeof bench->params.data + sizeof bench->params.n };
    assert_no_error(bench->error);
    return bench;
}

void bench_free(Bench *bench)
{
    launch_result_clear(&bench->result);
    g_clear_error(&bench->error);
    gpu_free(bench->gpu);
    ptx_module_free(bench->ptx);
    g_string_free(bench->printed, true);
    g_string_free(bench->warnings, true);
    g_free(bench);
}

LaunchStatus bench_try(Bench *bench)
{
    launch_result_clear(&bench->result);
    g_clear_error(&bench->error);
    bool succeeded = gpu_launch(bench->gpu, &bench->launch, &bench->result, &bench->error);
    ck_assert_int_eq(succeeded, bench->error == NULL);
    return bench->result.status;
}

const LaunchResult *bench_launch(Bench *bench)
{
    LaunchStatus status = bench_try(bench);
    assert_no_error(bench->error);
    ck_assert_int_eq(status, LAUNCH_OK);
    return &bench->result;
}

Bench *bench_run(BenchSetup setup)
{
    Bench *bench = bench_new(setup);
    bench_launch(bench);
    return bench;
}

OpCounters bench_line(const Bench *bench, uint32_t line)
{
    OpCounters total = { 0 };
    for (uint32_t i = 0; i < bench->result.op_count; i++)
        if (bench->result.ops[i].ptx_line == line)
            op_counters_add(&total, &bench->result.ops[i].counters);
    return total;
}

static double cycles_per_trip(BenchSetup setup, const char *statement, uint32_t copies)
{
    enum { TRIPS = 8 };
    g_autoptr(GString) body = g_string_new("mov.u32 %r0, %t; cvt.u64.u32 %d0, %t; ");
    g_string_append_printf(body, "%s again: .pragma \"nounroll\";\n", OR(setup.body, ""));
    for (uint32_t i = 0; i < copies; i++)
        g_string_append_printf(body, "%s\n", statement);
    g_string_append(body, "sub.u32 %n, %n, 1; setp.ne.u32 %p3, %n, 0; @%p3 bra again;"
                          "st.global.u64 [%data+1024], %d0; st.global.u32 [%own+2048], %r0;");
    setup.body = body->str;
    setup.argument = TRIPS;
    g_autoptr(Bench) shorter = bench_run(setup);
    setup.argument = 2 * TRIPS;
    g_autoptr(Bench) longer = bench_run(setup);
    return ((double)longer->result.cycles - (double)shorter->result.cycles) / TRIPS;
}

/* One difference removes the launch and the cold start, and the other the loop's own instructions. */
double bench_cycles_each(BenchSetup setup, const char *statement)
{
    enum { COPIES = 16 };
    return (cycles_per_trip(setup, statement, 2 * COPIES) - cycles_per_trip(setup, statement, COPIES)) / COPIES;
}

void assert_stalls_add_up(const LaunchResult *result)
{
    OpCounters ops = { 0 };
    for (uint32_t i = 0; i < result->op_count; i++)
        op_counters_add(&ops, &result->ops[i].counters);
    uint64_t total = 0;
    for (Stall stall = 0; stall < STALL_COUNT; stall++) {
        ck_assert_uint_eq(ops.stall_cycles[stall], result->counters.stall_cycles[stall]);
        total += ops.stall_cycles[stall];
    }
    ck_assert_uint_eq(total, result->counters.warp_cycles);
    ck_assert_uint_eq(ops.stall_cycles[STALL_SELECTED], result->counters.instructions);
    ck_assert_uint_eq(ops.executed, result->counters.instructions);
}
