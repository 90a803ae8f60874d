#include "sim/workload/instance.h"

#include "sim/host/memory.h"

#include <inttypes.h>

static Gpu *find_gpu(const Instance *instance, uint32_t device, const char *where, GError **error)
{
    System *system = gpu_system(instance->gpu);
    if (device < system_gpu_count(system))
        return system_gpu(system, device);
    input_set_error(error, where,
                    "there is no device %u, since system.gpus is %u; choose a system, as --config dgx-h100", device,
                    system_gpu_count(system));
    return NULL;
}

static GpuModule *module_on(Instance *instance, Gpu *gpu, GError **error)
{
    GpuModule **module = &instance->modules[gpu_number(gpu)];
    return *module ? *module : (*module = gpu_load_module(gpu, instance->workload->module, error));
}

static uint64_t bind_multicast(const Instance *instance, const BufferSpec *multicast, GError **error)
{
    g_autofree uint64_t *addresses = g_new(uint64_t, multicast->copies->len);
    for (guint i = 0; i < multicast->copies->len; i++)
        addresses[i] = instance->addresses[g_array_index(multicast->copies, uint32_t, i)];
    return system_bind_multicast(gpu_system(instance->gpu), multicast->name, addresses, multicast->copies->len,
                                 multicast->bytes, error);
}

static uint64_t allocate(Gpu *gpu, const BufferSpec *buffer, uint64_t gap_bytes, GError **error)
{
    uint64_t gap = gap_bytes ? gpu_allocate(gpu, "gap", gap_bytes, NULL) : 0;
    uint64_t address = gpu_allocate_kind(gpu, buffer->is_pinned ? MEMORY_PINNED : MEMORY_DEVICE, buffer->name,
                                         buffer->bytes, NULL, error);
    if (gap)
        gpu_release(gpu, gap);
    return address;
}

static bool place_buffer(Instance *instance, uint32_t index, uint64_t gap_bytes, GError **error)
{
    const BufferSpec *buffer = &instance->workload->buffers[index];
    uint64_t *address = &instance->addresses[index], symbol_bytes = 0;
    Gpu *gpu = find_gpu(instance, buffer->device, buffer->where, error);
    if (!gpu || (buffer->symbol && !module_on(instance, gpu, error)))
        return false;
    if (buffer->symbol) {
        if (!gpu_module_symbol(instance->modules[buffer->device], buffer->symbol->name, address, &symbol_bytes))
            return input_error(error, buffer->where, "'%s' is not defined in this module", buffer->symbol->name);
    } else {
        *address = buffer->copies ? bind_multicast(instance, buffer, error) : allocate(gpu, buffer, gap_bytes, error);
        if (!*address) {
            g_prefix_error(error, "%s: ", buffer->where);
            return false;
        }
    }
    /* A new allocation is zero already, and costs no host memory until it is touched. */
    if (buffer->symbol || buffer->fill.kind != FILL_ZERO)
        buffer_spec_fill(buffer, instance_memory(instance, index),
                         host_memory_is_limited() ? 1 : system_threads(gpu_system(gpu)));
    if (buffer->texture)
        texture_spec_place(buffer, instance->addresses, instance_memory(instance, index));
    return true;
}

static bool refuse_address(uint64_t address, const char *where, GError **error)
{
    return input_error(
        error, where,
        "nothing of this size can be at 0x%" PRIx64 "; addresses follow the rules in docs/launch-files.md", address);
}

static bool place_module(Instance *instance, GError **error)
{
    const Workload *workload = instance->workload;
    if (!instance->modules[gpu_number(instance->gpu)] && workload->module_address &&
        !gpu_skip_to(instance->gpu, workload->module_address))
        return refuse_address(workload->module_address, workload->module_where, error);
    return module_on(instance, instance->gpu, error) != NULL;
}

/* Addresses are given out in rising order, so whatever has a stated one goes first. */
static bool place_fixed(Instance *instance, GError **error)
{
    const Workload *workload = instance->workload;
    g_autoptr(GPtrArray) buffers = workload_fixed_buffers(workload);
    for (guint i = 0; i < buffers->len; i++) {
        const BufferSpec *buffer = buffers->pdata[i];
        uint32_t index = (uint32_t)(buffer - workload->buffers);
        Gpu *gpu = find_gpu(instance, buffer->device, buffer->where, error);
        bool follows_module = workload->module_address && workload->module_address < buffer->address;
        if (!gpu || (follows_module && !place_module(instance, error)))
            return false;
        if (gpu_skip_to(gpu, buffer->address) && !place_buffer(instance, index, 0, error))
            return false;
        if (instance->addresses[index] != buffer->address)
            return refuse_address(buffer->address, buffer->where, error);
    }
    return place_module(instance, error);
}

/* The caller frees them. */
static TensorMap *place_maps(const Instance *instance)
{
    const Workload *workload = instance->workload;
    TensorMap *maps = g_new(TensorMap, workload->map_count);
    for (uint32_t i = 0; i < workload->map_count; i++) {
        maps[i] = workload->maps[i].map;
        maps[i].address += instance->addresses[workload->maps[i].buffer];
    }
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        buffer_spec_place_maps(&workload->buffers[i], workload, maps, instance_memory(instance, i));
    return maps;
}

static bool prepare_step(Instance *instance, const TensorMap *maps, const StepSpec *step, GError **error)
{
    Gpu *gpu = find_gpu(instance, step->device, step->where, error);
    if (!gpu || !step->launch)
        return gpu != NULL;
    GpuModule *module = module_on(instance, gpu, error);
    const LaunchSpec *spec = step->launch;
    Launch *launch = &instance->launches[spec - instance->workload->launches];
    *launch = (Launch){ .module = module,
                        .kernel = spec->kernel,
                        .dynamic_shared_bytes = spec->shared_bytes,
                        .params = launch_spec_params(spec, instance->addresses, maps),
                        .param_bytes = spec->kernel->param_bytes,
                        .label = spec->label,
                        .is_cooperative = spec->is_cooperative };
    memcpy(launch->grid, spec->grid, sizeof spec->grid);
    memcpy(launch->block, spec->block, sizeof spec->block);
    memcpy(launch->cluster, spec->cluster, sizeof spec->cluster);
    return module && gpu_check_launch(gpu, launch, spec->where, error);
}

static void open_peers(System *system)
{
    for (uint32_t gpu = 0; gpu < system_gpu_count(system); gpu++)
        for (uint32_t peer = 0; peer < system_gpu_count(system); peer++)
            gpu_set_peer_access(system_gpu(system, gpu), peer,
                                wiring_allows_peer_access(system_config(system), gpu, peer));
}

/* Linux would grant the addresses, and kill the process once it had filled too many of them. */
static bool fills_fit_in_host(const Workload *workload, GError **error)
{
    uint64_t bytes = 0, most_bytes = host_memory_bytes();
    for (const BufferSpec *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count; buffer++) {
        bytes += buffer->fill.kind == FILL_ZERO || buffer->fill.kind == FILL_KEEP ? 0 : buffer->bytes;
        if (bytes > most_bytes)
            return input_error(error, buffer->where,
                               "with '%s', the buffers to fill take more than the host's %" PRIu64 " MiB of memory",
                               buffer->name, most_bytes >> 20);
    }
    return true;
}

Instance *instance_new(Gpu *gpu, const Workload *workload, uint64_t gap_bytes, GError **error)
{
    g_autoptr(Instance) instance = g_new(Instance, 1);
    *instance = (Instance){ gpu, workload, .addresses = g_new0(uint64_t, workload->buffer_count),
                            .launches = g_new0(Launch, workload->launch_count) };
    if (!fills_fit_in_host(workload, error) || !place_fixed(instance, error))
        return NULL;
    if (workload->system_where)
        open_peers(gpu_system(gpu));
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        if (!workload->buffers[i].address && !place_buffer(instance, i, gap_bytes, error))
            return NULL;
    g_autofree TensorMap *maps = place_maps(instance);
    for (uint32_t i = 0; i < workload->step_count; i++)
        if (!prepare_step(instance, maps, &workload->steps[i], error))
            return NULL;
    return g_steal_pointer(&instance);
}

void instance_free(Instance *instance)
{
    for (uint32_t i = 0; i < instance->workload->launch_count; i++)
        g_free((void *)instance->launches[i].params);
    g_free(instance->launches);
    g_free(instance->addresses);
    g_free(instance);
}

static bool queue_step(const Instance *instance, const StepSpec *step, Stream *stream, GError **error)
{
    if (step->launch)
        return stream_launch(stream, &instance->launches[step->launch - instance->workload->launches], step->where,
                             error);
    return stream_copy(stream, (Box){ .address = instance->addresses[step->to.buffer] + step->to.offset_bytes },
                       (Box){ .address = instance->addresses[step->from.buffer] + step->from.offset_bytes },
                       (BoxSize){ step->bytes, 1, 1 }, false, error);
}

/* Work in several streams must all be queued first. A plain file, which may have millions of launches, need not. */
static bool run_step(const Instance *instance, const StepSpec *step, Stream *stream, GError **error)
{
    System *system = gpu_system(instance->gpu);
    for (uint32_t time = 0; time < step->repeat && system_last_stop(system).status == LAUNCH_OK; time++)
        if (!queue_step(instance, step, stream, error) ||
            (!instance->workload->system_where && !system_wait(system, NULL, NO_TIME, error)))
            return false;
    return true;
}

bool instance_run(const Instance *instance, GError **error)
{
    const Workload *workload = instance->workload;
    System *system = gpu_system(instance->gpu);
    g_autoptr(GHashTable) streams = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)stream_close);
    g_autoptr(GPtrArray) ends = g_ptr_array_new_with_free_func((GDestroyNotify)marker_unref);
    for (const StepSpec *step = workload->steps; step < workload->steps + workload->step_count; step++) {
        void *key = GUINT_TO_POINTER(step->device * WORKLOAD_MAX_STREAMS + step->stream);
        if (!g_hash_table_contains(streams, key))
            g_hash_table_insert(streams, key, stream_new(system_gpu(system, step->device), 0));
        Stream *stream = g_hash_table_lookup(streams, key);
        for (guint i = 0; i < step->after->len; i++)
            stream_wait(stream, ends->pdata[g_array_index(step->after, uint32_t, i)]);
        if (!run_step(instance, step, stream, error))
            return false;
        g_ptr_array_add(ends, stream_mark(stream));
    }
    return !workload->system_where || system_wait(system, NULL, NO_TIME, error);
}

void *instance_memory(const Instance *instance, uint32_t buffer)
{
    return gpu_memory(instance->gpu, instance->addresses[buffer], instance->workload->buffers[buffer].bytes);
}

bool instance_verify(const Instance *instance, GError **error)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    for (uint32_t i = 0; i < instance->workload->check_count; i++) {
        const CheckSpec *check = &instance->workload->checks[i];
        g_autoptr(GError) failure = NULL;
        if (!check_spec_verify(instance->workload, check, instance_memory(instance, check->buffer), &failure))
            g_string_append_printf(failures, "%s%s", failures->len ? "\n" : "", failure->message);
    }
    if (failures->len)
        g_set_error_literal(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT, failures->str);
    return failures->len == 0;
}
