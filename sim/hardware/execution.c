#include "sim/hardware/execution.h"

#include "sim/hardware/fixed_memory.h"

#include <math.h>

enum { JIT_LOG_BYTES = 2048, PORTABLE_CLUSTER_BLOCKS = 8 };

struct Execution {
    const Driver *driver;
    const Workload *workload;
    void *module;
    FixedMemory *fixed;
    uint64_t *addresses;
    void **initial;
    TensorMap *maps; /* as the driver encodes them */
};

static void *allocate_on_host(const BufferSpec *buffer, GError **error)
{
    void *memory = g_try_malloc0(buffer->bytes);
    if (!memory)
        input_set_error(error, buffer->where, "the host has too little memory for a copy of '%s'", buffer->name);
    return memory;
}

static bool prepare_buffer(Execution *execution, uint32_t index, GError **error)
{
    const Driver *driver = execution->driver;
    const BufferSpec *buffer = &execution->workload->buffers[index];
    execution->addresses[index] = buffer->address;
    if (!buffer->symbol && !buffer->address &&
        !driver_check(driver, driver->cuMemAlloc_v2(&execution->addresses[index], buffer->bytes), buffer->where,
                      "allocate the buffer", error))
        return false;
    execution->initial[index] = allocate_on_host(buffer, error);
    if (execution->initial[index])
        buffer_spec_fill(buffer, execution->initial[index], 1);
    return execution->initial[index] != NULL;
}

Execution *execution_new(const Driver *driver, const Workload *workload, GError **error)
{
    g_autoptr(Execution) execution = g_new0(Execution, 1);
    execution->driver = driver;
    execution->workload = workload;
    execution->addresses = g_new0(uint64_t, workload->buffer_count);
    execution->initial = g_new0(void *, workload->buffer_count);
    execution->maps = g_aligned_alloc(workload->map_count, sizeof(TensorMap), TENSOR_MAP_BYTES);
    execution->fixed = fixed_memory_new(driver, workload, error);
    if (!execution->fixed)
        return NULL;
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        if (!prepare_buffer(execution, i, error))
            return NULL;
    return g_steal_pointer(&execution);
}

static void unload_module(Execution *execution)
{
    if (execution->module)
        execution->driver->cuModuleUnload(g_steal_pointer(&execution->module));
}

void execution_free(Execution *execution)
{
    unload_module(execution);
    for (uint32_t i = 0; i < execution->workload->buffer_count; i++) {
        const BufferSpec *buffer = &execution->workload->buffers[i];
        if (execution->addresses[i] && !buffer->symbol && !buffer->address)
            execution->driver->cuMemFree_v2(execution->addresses[i]);
        g_free(execution->initial[i]);
    }
    g_clear_pointer(&execution->fixed, fixed_memory_free);
    g_free(execution->addresses);
    g_free(execution->initial);
    g_aligned_free(execution->maps);
    g_free(execution);
}

/* Loading again resets the module's variables. The driver keeps what it has compiled, so only the first load is slow.
 */
static bool load_module(Execution *execution, GError **error)
{
    const Driver *driver = execution->driver;
    const PtxModule *ptx = execution->workload->module;
    char log[JIT_LOG_BYTES] = "";
    int options[] = { CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES };
    void *values[] = { log, GSIZE_TO_POINTER(sizeof log - 1) };
    unload_module(execution);
    int result = driver->cuModuleLoadDataEx(&execution->module, ptx->text, G_N_ELEMENTS(options), options, values);
    if (result != CUDA_SUCCESS && log[0])
        return input_error(error, ptx->path, "the driver refuses it: %s", g_strdelimit(g_strstrip(log), "\n", ' '));
    return driver_check(driver, result, ptx->path, "load it", error);
}

static bool reset_buffer(Execution *execution, uint32_t index, GError **error)
{
    const Driver *driver = execution->driver;
    const BufferSpec *buffer = &execution->workload->buffers[index];
    uint64_t *address = &execution->addresses[index];
    size_t bytes;
    if (buffer->symbol &&
        !driver_check(driver, driver->cuModuleGetGlobal_v2(address, &bytes, execution->module, buffer->symbol->name),
                      buffer->where, "find the symbol", error))
        return false;
    int result = buffer->fill.kind == FILL_KEEP
                     ? driver->cuMemcpyDtoH_v2(execution->initial[index], *address, buffer->bytes)
                     : driver->cuMemcpyHtoD_v2(*address, execution->initial[index], buffer->bytes);
    return driver_check(driver, result, buffer->where, "fill the buffer", error);
}

static bool encode_map(Execution *execution, uint32_t index, GError **error)
{
    /* CUtensorMapDataType */
    static const int types[] = {
        [TYPE_U8] = 0,  [TYPE_U16] = 1, [TYPE_U32] = 2, [TYPE_S32] = 3,  [TYPE_U64] = 4,  [TYPE_S64] = 5,
        [TYPE_F16] = 6, [TYPE_F32] = 7, [TYPE_F64] = 8, [TYPE_BF16] = 9, [TYPE_TF32] = 11
    };
    const TensorMapSpec *spec = &execution->workload->maps[index];
    const TensorMap *map = &spec->map;
    uint32_t box[TENSOR_MAX_RANK], steps[TENSOR_MAX_RANK];
    for (uint32_t i = 0; i < TENSOR_MAX_RANK; i++) {
        box[i] = map->box[i];
        steps[i] = map->steps[i];
    }
    int swizzle = map->swizzle_bytes ? __builtin_ctz(map->swizzle_bytes / BULK_UNIT_BYTES) : 0;
    int result = execution->driver->cuTensorMapEncodeTiled(
        &execution->maps[index], types[map->type], map->rank, execution->addresses[spec->buffer] + map->address,
        map->sizes, map->strides_bytes + 1, box, steps, 0, swizzle, 0, map->fills_nan);
    return driver_check(execution->driver, result, spec->where, "encode the tensor map", error);
}

/* A symbol's address is known only once the module is loaded, so the maps are made for each run. */
static bool place_maps(Execution *execution, GError **error)
{
    const Workload *workload = execution->workload;
    for (uint32_t i = 0; i < workload->map_count; i++)
        if (!encode_map(execution, i, error))
            return false;
    for (uint32_t i = 0; i < workload->buffer_count; i++) {
        buffer_spec_place_maps(&workload->buffers[i], workload, execution->maps, execution->initial[i]);
        if (workload->buffers[i].fill.map_names && !reset_buffer(execution, i, error))
            return false;
    }
    return true;
}

/* A kernel must opt in to more than 48 KiB of shared memory, and to a cluster of more than eight blocks. */
static int find_kernel(const Execution *execution, const LaunchSpec *launch, void **function)
{
    const Driver *driver = execution->driver;
    const uint32_t *cluster = launch->cluster[0] ? launch->cluster : launch->kernel->directives.reqnctapercluster;
    int result = driver->cuModuleGetFunction(function, execution->module, launch->kernel->name);
    if (result == CUDA_SUCCESS && launch->shared_bytes > 0)
        result = driver->cuFuncSetAttribute(*function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                            (int)launch->shared_bytes);
    if (result == CUDA_SUCCESS && cluster[0] * cluster[1] * cluster[2] > PORTABLE_CLUSTER_BLOCKS)
        result = driver->cuFuncSetAttribute(*function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return result;
}

static int launch_timed(const Driver *driver, const CuLaunchConfig *config, void *function, void **params,
                        GArray *times_ns)
{
    float milliseconds = 0;
    int result = driver->cuEventRecord(driver->start_event, NULL);
    result = result ? result : driver->cuLaunchKernelEx(config, function, params, NULL);
    result = result ? result : driver->cuEventRecord(driver->end_event, NULL);
    result = result ? result : driver->cuCtxSynchronize();
    result = result ? result : driver->cuEventElapsedTime(&milliseconds, driver->start_event, driver->end_event);
    double nanoseconds = round(milliseconds * 1e6);
    g_array_append_val(times_ns, nanoseconds);
    return result;
}

static bool run_launch(const Execution *execution, const LaunchSpec *launch, GArray *times_ns, GError **error)
{
    const Driver *driver = execution->driver;
    CuLaunchAttribute attributes[] = { { .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION },
                                       { .id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.whole = { 1 } } };
    bool has_cluster = launch->cluster[0] > 0;
    CuLaunchConfig config = { .shared_bytes = launch->shared_bytes,
                              .attributes = attributes + !has_cluster,
                              .attribute_count = has_cluster + launch->is_cooperative };
    memcpy(config.grid, launch->grid, sizeof config.grid);
    memcpy(config.block, launch->block, sizeof config.block);
    memcpy(attributes[0].value.cluster, launch->cluster, sizeof launch->cluster);

    g_autofree uint8_t *bytes = launch_spec_params(launch, execution->addresses, execution->maps);
    g_autofree void **params = g_new(void *, launch->kernel->param_count);
    for (uint32_t i = 0; i < launch->kernel->param_count; i++)
        params[i] = bytes + launch->kernel->params[i]->offset_bytes;

    void *function = NULL;
    int result = find_kernel(execution, launch, &function);
    for (uint32_t i = 0; i < launch->repeat && result == CUDA_SUCCESS; i++)
        result = times_ns ? launch_timed(driver, &config, function, params, times_ns)
                          : driver->cuLaunchKernelEx(&config, function, params, NULL);
    return driver_check(driver, result ? result : driver->cuCtxSynchronize(), launch->where, "run the kernel", error);
}

bool execution_run(Execution *execution, GArray *times_ns, GError **error)
{
    const Workload *workload = execution->workload;
    bool ok = load_module(execution, error);
    for (uint32_t i = 0; ok && i < workload->buffer_count; i++)
        ok = reset_buffer(execution, i, error);
    ok = ok && place_maps(execution, error);
    for (uint32_t i = 0; ok && i < workload->launch_count; i++)
        ok = run_launch(execution, &workload->launches[i], times_ns, error);
    return ok;
}

const void *execution_initial(const Execution *execution, uint32_t buffer)
{
    return execution->initial[buffer];
}

void *execution_download(const Execution *execution, uint32_t buffer, GError **error)
{
    const Driver *driver = execution->driver;
    const BufferSpec *spec = &execution->workload->buffers[buffer];
    g_autofree void *memory = allocate_on_host(spec, error);
    if (!memory || !driver_check(driver, driver->cuMemcpyDtoH_v2(memory, execution->addresses[buffer], spec->bytes),
                                 spec->where, "read the buffer back", error))
        return NULL;
    return g_steal_pointer(&memory);
}
