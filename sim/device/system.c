/* A system and its GPUs. */
#include "sim/device/chip.h"
#include "sim/device/windows.h"

enum { MAX_THREADS = 256 };

System *system_new(const Config *config, const GpuOptions *options, GError **error)
{
    ConfigConflict conflict;
    if (config_find_conflict(config, &conflict)) {
        g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT, "%s: %s", conflict.keys[0], conflict.message);
        return NULL;
    }
    System *system = g_new(System, 1);
    *system = (System){ .config = *config,
                        .options = *options,
                        .memory = global_memory_new(),
                        .gpus = g_new(Gpu, config->system.gpus),
                        .hubs = g_aligned_alloc0(config->system.gpus, sizeof(Hub), _Alignof(Hub)),
                        .clock = { .mhz = config->sm.clock_mhz },
                        .streams = g_ptr_array_new_with_free_func(stream_free),
                        .runs = g_ptr_array_new(),
                        .printed = g_string_new(NULL) };
    system->options.threads = CLAMP(options->threads, 1, MIN(config->gpu.sms, MAX_THREADS));
    for (uint32_t i = 0; i < config->system.gpus; i++)
        system->gpus[i] = (Gpu){ .system = system,
                                 .number = i,
                                 .modules = g_ptr_array_new_with_free_func(module_free),
                                 .open_gpus = UINT64_C(1) << i,
                                 .stack_bytes = config->gpu.stack_bytes,
                                 .heap_bytes = (uint64_t)config->gpu.heap_mib << 20 };
    system->fabric = fabric_new(&system->config, global_memory_page_homes(system->memory), system->hubs);
    traffic_sample_every(fabric_traffic(system->fabric), clock_time(&system->clock, options->sampling.interval_cycles));
    system->windows = windows_new(system);
    return system;
}

void system_free(System *system)
{
    if (!system)
        return;
    system_abandon(system);
    windows_free(system->windows);
    fabric_free(system->fabric);
    for (uint32_t i = 0; i < system_gpu_count(system); i++) {
        g_clear_pointer(&system->gpus[i].heap, heap_free);
        g_clear_pointer(&system->gpus[i].repeats, g_hash_table_unref);
        g_ptr_array_unref(system->gpus[i].modules);
        g_free(system->hubs[i].to_sms.packets);
        g_free(system->hubs[i].to_l2.packets);
    }
    g_ptr_array_unref(system->streams);
    g_ptr_array_unref(system->runs);
    g_string_free(system->printed, true);
    global_memory_free(system->memory);
    g_aligned_free(system->hubs);
    g_free(system->gpus);
    g_free(system);
}

uint32_t system_threads(const System *system)
{
    return system->options.threads;
}

uint32_t system_gpu_count(const System *system)
{
    return system->config.system.gpus;
}

const Config *system_config(const System *system)
{
    return &system->config;
}

Gpu *system_gpu(System *system, uint32_t number)
{
    return &system->gpus[number];
}

Picoseconds system_time(const System *system)
{
    return clock_time(&system->clock, system->cycle);
}

const Traffic *system_traffic(System *system)
{
    Traffic *traffic = fabric_traffic(system->fabric);
    traffic->run_time = system_time(system);
    return traffic;
}

Stop system_last_stop(const System *system)
{
    return system->stop;
}

Gpu *gpu_new(const Config *config, const GpuOptions *options, GError **error)
{
    System *system = system_new(config, options, error);
    return system ? system_gpu(system, 0) : NULL;
}

void gpu_free(Gpu *gpu)
{
    system_free(gpu ? gpu->system : NULL);
}

System *gpu_system(const Gpu *gpu)
{
    return gpu->system;
}

uint32_t gpu_number(const Gpu *gpu)
{
    return gpu->number;
}

uint64_t gpu_fault_address(const Gpu *gpu)
{
    return gpu->system->stop.address;
}
