/* Runs y = 2x + y on a simulated H100, and prints a result and the time that it took.
 *
 *     cc embed.c $(pkg-config --cflags --libs gpusim) -o embed && ./embed
 */
#include <sim/device/gpusim.h>
#include <sim/stats/metrics.h>

enum { BLOCKS = 64, BLOCK_THREADS = 256, COUNT = BLOCKS * BLOCK_THREADS };

static const char ptx[] = ".version 8.0\n.target sm_70\n.address_size 64\n"
                          ".entry saxpy(.param .u64 x, .param .u64 y, .param .f32 a) {\n"
                          "    .reg .b32 r<3>; .reg .b64 d<2>; .reg .f32 f<3>;\n"
                          "    ld.param.u64 d0, [x]; ld.param.u64 d1, [y]; ld.param.f32 f2, [a];\n"
                          "    mov.u32 r0, %tid.x; mov.u32 r1, %ctaid.x; mad.lo.u32 r2, r1, 256, r0;\n"
                          "    mad.wide.u32 d0, r2, 4, d0; mad.wide.u32 d1, r2, 4, d1;\n"
                          "    ld.global.f32 f0, [d0]; ld.global.f32 f1, [d1];\n"
                          "    fma.rn.f32 f1, f2, f0, f1;\n"
                          "    st.global.f32 [d1], f1; ret;\n"
                          "}\n";

typedef struct {
    uint64_t x, y;
    float a;
} Parameters;

/* It gets the config as GpuOptions.user. */
static void print_launch(void *config, const Launch *launch, const LaunchReport *report)
{
    g_autoptr(GArray) metrics = metrics_collect(config, report);
    printf("%s: %.0f cycles, %.0f bytes read from DRAM\n", launch->kernel->name,
           metrics_value(metrics, "gpc__cycles_elapsed.max"), metrics_value(metrics, "dram__bytes_read.sum"));
}

static bool run_saxpy(Gpu *gpu, const PtxModule *module, GError **error)
{
    const uint64_t bytes = COUNT * sizeof(float);
    Parameters parameters = { .a = 2 };
    Launch launch = { .grid = { BLOCKS, 1, 1 }, .block = { BLOCK_THREADS, 1, 1 }, .params = &parameters };
    if (!(launch.module = gpu_load_module(gpu, module, error)) ||
        !(launch.kernel = ptx_find_kernel(module, "saxpy", error)) ||
        !(parameters.x = gpu_allocate(gpu, "x", bytes, error)) ||
        !(parameters.y = gpu_allocate(gpu, "y", bytes, error)))
        return false;
    launch.param_bytes = launch.kernel->param_bytes;

    float *x = gpu_memory(gpu, parameters.x, bytes), *y = gpu_memory(gpu, parameters.y, bytes);
    for (int i = 0; i < COUNT; i++)
        x[i] = y[i] = (float)i;

    LaunchResult result;
    bool ran = gpu_launch(gpu, &launch, &result, error);
    launch_result_clear(&result);
    if (ran)
        printf("y[1000] = %g\n", y[1000]);
    return ran;
}

int main(void)
{
    Config config;
    const char *overrides[] = { "sm.scheduler=lrr", NULL };
    GpuOptions options = { .launch_ended = print_launch, .user = &config };
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) module = ptx_parse_text("saxpy.ptx", ptx, -1, &error);
    g_autoptr(Gpu) gpu =
        module && config_load(&config, "hopper", overrides, &error) ? gpu_new(&config, &options, &error) : NULL;
    if (gpu && run_saxpy(gpu, module, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
