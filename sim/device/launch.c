/* Checking a launch. */
#include "isa/variants.h"
#include "sim/device/device.h"
#include "sim/sm/occupancy.h"

#include <inttypes.h>

enum { FIRST_CAPABILITY_WITH_CLUSTERS = 90 };

static G_GNUC_PRINTF(2, 3) bool refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(GPUSIM_ERROR, GPUSIM_ERROR_INPUT, format, arguments));
    va_end(arguments);
    return false;
}

/* Saturates, so that it can be held against a limit. */
static uint64_t volume(const uint32_t size[3])
{
    return MIN((uint64_t)size[0] * size[1], UINT32_MAX) * size[2];
}

static bool same_shape(const uint32_t a[3], const uint32_t b[3])
{
    return memcmp(a, b, 3 * sizeof(uint32_t)) == 0;
}

static bool check_shape(const Launch *launch, GError **error)
{
    const uint32_t *grid = launch->grid, *block = launch->block;
    const PtxDirectives *directives = &launch->kernel->directives;
    if (!volume(grid) || grid[0] > MAX_GRID_X || grid[1] > MAX_GRID_YZ || grid[2] > MAX_GRID_YZ)
        return refuse(error, "a grid of %u x %u x %u is impossible: each size is from 1 to %d x %d x %d", grid[0],
                      grid[1], grid[2], MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ);
    if (!volume(block) || volume(block) > MAX_BLOCK_THREADS || block[2] > MAX_BLOCK_Z)
        return refuse(error, "a block of %u x %u x %u is impossible: it has 1 to %d threads, and at most %d in z",
                      block[0], block[1], block[2], MAX_BLOCK_THREADS, MAX_BLOCK_Z);
    if (directives->maxntid[0] && volume(block) > volume(directives->maxntid))
        return refuse(error, "a block of %" PRIu64 " threads is more than the kernel's .maxntid of %" PRIu64,
                      volume(block), volume(directives->maxntid));
    if (directives->reqntid[0] && !same_shape(block, directives->reqntid))
        return refuse(error, "the kernel's .reqntid asks for a block of %u x %u x %u", directives->reqntid[0],
                      directives->reqntid[1], directives->reqntid[2]);
    if (launch->param_bytes != launch->kernel->param_bytes)
        return refuse(error, "the kernel has %u bytes of parameters, not %u", launch->kernel->param_bytes,
                      launch->param_bytes);
    return true;
}

static bool choose_cluster(const Config *config, const Launch *launch, GridSetup *setup, GError **error)
{
    const PtxDirectives *directives = &launch->kernel->directives;
    const uint32_t *required = directives->reqnctapercluster,
                   *cluster = launch->cluster[0] ? launch->cluster : required;
    setup->explicit_cluster = cluster[0] != 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        setup->cluster[axis] = MAX(cluster[axis], 1);
    if (directives->blocksareclusters)
        return refuse(error, "the kernel's .blocksareclusters is not supported");
    if (!setup->explicit_cluster)
        return !directives->explicitcluster || refuse(error, "the kernel's .explicitcluster asks for a cluster size");

    uint32_t most_blocks = directives->maxclusterrank ? directives->maxclusterrank : MAX_CLUSTER_BLOCKS;
    most_blocks = MIN(most_blocks, MIN(MAX_CLUSTER_BLOCKS, config->gpu.sms / config->gpu.gpcs));
    if (config->gpu.compute_capability < FIRST_CAPABILITY_WITH_CLUSTERS)
        return refuse(error, "clusters need sm_90, and this GPU is sm_%u", config->gpu.compute_capability);
    if (required[0] && !same_shape(setup->cluster, required))
        return refuse(error, "the kernel's .reqnctapercluster asks for a cluster of %u x %u x %u", required[0],
                      required[1], required[2]);
    if (volume(setup->cluster) > most_blocks)
        return refuse(error, "a cluster of %" PRIu64 " blocks is more than the %u allowed", volume(setup->cluster),
                      most_blocks);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (launch->grid[axis] % setup->cluster[axis])
            return refuse(error, "the grid's size of %u is not a multiple of the cluster's %u", launch->grid[axis],
                          setup->cluster[axis]);
    return true;
}

static Occupancy occupancy_of(const Config *config, const Launch *launch, const Program *program)
{
    uint32_t warps = (uint32_t)((CLAMP(volume(launch->block), 1, UINT32_MAX) + WARP_SIZE - 1) / WARP_SIZE);
    return occupancy_compute(config, warps, program->registers_per_thread,
                             grid_shared_bytes(program, launch->dynamic_shared_bytes));
}

bool gpu_occupancy(Gpu *gpu, const Launch *launch, Occupancy *occupancy, GError **error)
{
    const Program *program = module_program(gpu, launch->module, launch->kernel, error);
    if (program)
        *occupancy = occupancy_of(&gpu->system->config, launch, program);
    return program != NULL;
}

static bool check_resources(const Config *config, const Launch *launch, const Program *program, Occupancy *occupancy,
                            GError **error)
{
    uint32_t threads = (uint32_t)volume(launch->block);
    uint64_t shared_bytes = grid_shared_bytes(program, launch->dynamic_shared_bytes);
    *occupancy = occupancy_of(config, launch, program);
    uint64_t capacity = (uint64_t)occupancy->blocks_per_sm * config->gpu.sms;
    if (capacity && launch->is_cooperative && volume(launch->grid) > capacity)
        return refuse(error, "all %" PRIu64 " blocks of a cooperative launch must fit at once, and %" PRIu64 " do",
                      volume(launch->grid), capacity);
    if (capacity)
        return true;
    if (occupancy->limiter == LIMIT_REGISTERS)
        return refuse(error, "%u threads of %u registers do not fit in an SM's %u; use a smaller block or .maxntid",
                      threads, program->registers_per_thread, config->registers.per_sm);
    if (occupancy->limiter == LIMIT_WARPS)
        return refuse(error, "a block of %u threads does not fit in an SM's %u warps", threads, config->sm.max_warps);
    const ConfigList *carveouts_kib = &config->shared.carveouts_kib;
    return refuse(error, "a block needs %" PRIu64 " bytes of shared memory, and can have %u",
                  shared_bytes - program->shared_start,
                  carveouts_kib->items[carveouts_kib->count - 1] * 1024 - program->shared_start);
}

static bool reserve_heap(Gpu *gpu, GridSetup *setup, GError **error)
{
    const Program *program = setup->program;
    for (const Op *op = program->ops; op < program->ops + program->op_count; op++)
        if (op->opcode == OP_SYSTEM_CALL && (op->variant == SYSTEM_MALLOC || op->variant == SYSTEM_FREE))
            return (setup->heap = memory_heap(gpu, error)) != NULL;
    return true;
}

static TensorNumerics tensor_numerics(const Config *config)
{
    return (TensorNumerics){ .block_f16 = config->tensor.block_f16,
                             .block_tf32 = config->tensor.block_tf32,
                             .block_fp8 = config->tensor.block_fp8,
                             .fraction_bits = config->tensor.fraction_bits,
                             .fraction_bits_fp8 = config->tensor.fraction_bits_fp8 };
}

/* The GPU lowers its clock within microseconds of the first matrix instruction, to stay within its power. */
static uint32_t launch_clock_mhz(const Config *config, const Program *program)
{
    for (const Op *op = program->ops; op < program->ops + program->op_count; op++)
        if (op->pipe == PIPE_TENSOR)
            return MAX(config->sm.clock_mhz * config->sm.tensor_clock_percent / 100, 1);
    return config->sm.clock_mhz;
}

bool launch_prepare(Gpu *gpu, const Launch *launch, const char *where, GridSetup *setup, Occupancy *occupancy,
                    GError **error)
{
    const System *system = gpu->system;
    const Config *config = &system->config;
    *setup = (GridSetup){
        .program = module_program(gpu, launch->module, launch->kernel, error),
        .dynamic_shared_bytes = launch->dynamic_shared_bytes,
        .launch_number = system->launches + 1,
        .params = launch->params,
        .constant_space = launch->module->constant_space,
        .constant_bytes = launch->module->ptx->const_bytes,
        .symbols = launch->module->addresses,
        .memory = system->memory,
        .open_gpus = gpu->open_gpus,
        .sms = config->gpu.sms,
        .warp_slots_per_sm = config->sm.max_warps,
        .numerics = tensor_numerics(config),
        .portable = system->options.portable,
        .warn_bounds = system->options.warn_bounds,
    };
    if (!setup->program)
        return false;
    setup->clock_mhz = launch_clock_mhz(config, setup->program);
    memcpy(setup->grid, launch->grid, sizeof setup->grid);
    memcpy(setup->block, launch->block, sizeof setup->block);
    if (check_shape(launch, error) && choose_cluster(config, launch, setup, error) &&
        check_resources(config, launch, setup->program, occupancy, error) && reserve_heap(gpu, setup, error))
        return true;
    g_prefix_error(error, "%s: ", where);
    return false;
}

bool gpu_check_launch(Gpu *gpu, const Launch *launch, const char *where, GError **error)
{
    GridSetup setup;
    Occupancy occupancy;
    return launch_prepare(gpu, launch, where, &setup, &occupancy, error);
}
