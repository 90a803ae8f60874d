/* libgpusim: a simulated GPU, its memory, and launches on it. */
#ifndef SIM_DEVICE_GPUSIM_H
#define SIM_DEVICE_GPUSIM_H

#include "isa/error.h"
#include "isa/ptx/module.h"
#include "sim/config/config.h"
#include "sim/stats/report.h"
#include "sim/stats/samples.h"
#include "sim/stats/trace.h"

#include <stdio.h>

#pragma GCC visibility push(default)

typedef struct Gpu Gpu;
typedef struct GpuModule GpuModule;
typedef struct Launch Launch;

typedef struct {
    uint64_t blocks_done, blocks, cycles, warp_instructions;
} LaunchProgress;

/* All zero is a timed run on one thread, with no limits and no samples. The callbacks may be NULL, and are called on
 * the thread that waits for the work. */
typedef struct {
    bool functional;
    bool cold_caches; /* empty them before every launch */
    bool warn_bounds; /* an access just outside an allocation is reported once, and is no fault */
    bool portable;    /* never use the AVX2 build of the ops, or shortcuts; the bits are the same */
    bool no_optimise; /* every optimising pass of the lowering is off but contraction */
    Estimation estimation;
    uint32_t threads;
    uint64_t stop_after_instructions; /* over all launches */
    uint64_t max_cycles;              /* of one launch */
    const char *dump_ir_after;        /* a pass */
    FILE *dump_ir_to;
    Sampling sampling;
    Tracing tracing;

    void (*print)(void *user, const char *text, size_t bytes); /* device printf */
    void (*warn)(void *user, const char *message);
    void (*progress)(void *user, const LaunchProgress *progress); /* many times a second */
    /* Launches may overlap. Memory is as the kernel finds it, and leaves it. The report has its result at the end. */
    void (*launch_started)(void *user, const Launch *launch, const LaunchReport *report);
    void (*launch_ended)(void *user, const Launch *launch, const LaunchReport *report);
    void (*copy_ended)(void *user, const CopyReport *report);
    /* Asked very often. True ends the wait as GpuOptions.stop_after_instructions does, with LAUNCH_INTERRUPTED. */
    bool (*is_interrupted)(void *user);
    void *user;
} GpuOptions;

/* The first GPU of a system of its own: see system.h for the others, and for streams. */
Gpu *gpu_new(const Config *config, const GpuOptions *options, GError **error);
void gpu_free(Gpu *gpu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gpu, gpu_free)

/* Zeroed global memory, at an address that depends only on the allocations before it; 0 on failure. Faults use the
 * name. Host memory is spent only on the pages that are touched. */
uint64_t gpu_allocate(Gpu *gpu, const char *name, uint64_t bytes, GError **error);
bool gpu_release(Gpu *gpu, uint64_t address);

/* The next allocation starts here, if it is aligned for that. False if the address is behind it, or past all there are.
 */
bool gpu_skip_to(Gpu *gpu, uint64_t address);

/* The bytes themselves, to read or write between launches; NULL unless they lie in one allocation. */
void *gpu_memory(Gpu *gpu, uint64_t address, uint64_t bytes);

/* Allocates and initialises the module's variables. The GPU owns the result; `ptx` must outlive the GPU. */
GpuModule *gpu_load_module(Gpu *gpu, const PtxModule *ptx, GError **error);

/* Where a .global or .const variable is in global memory; false if there is none of that name. */
bool gpu_module_symbol(const GpuModule *module, const char *name, uint64_t *address, uint64_t *bytes);

/* Writes a variable's initialiser into zeroed memory of its size. */
void gpu_module_initialise(const GpuModule *module, const PtxVariable *variable, uint8_t *memory);

/* CUDA C++ Programming Guide, "Technical Specifications per Compute Capability": the same on every chip here. */
enum { MAX_BLOCK_THREADS = 1024, MAX_BLOCK_Z = 64, MAX_GRID_X = INT32_MAX, MAX_GRID_YZ = 65535 };

struct Launch {
    GpuModule *module;
    const PtxFunction *kernel;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* all 0: the kernel's own, or none */
    uint32_t dynamic_shared_bytes;
    const void *params; /* laid out as the kernel declares them */
    uint32_t param_bytes;
    const char *label;   /* for its report; NULL for the kernel's name */
    bool is_cooperative; /* all its blocks must fit at once, and may synchronise with each other */
    bool is_functional;  /* though the others are timed; it takes only the overhead of a launch */
};

/* What the lowering made of a kernel. */
typedef struct {
    uint32_t registers_per_thread, static_shared_bytes, local_bytes;
} KernelNeeds;

bool gpu_kernel_needs(Gpu *gpu, GpuModule *module, const PtxFunction *kernel, KernelNeeds *needs, GError **error);

/* How many such blocks an SM holds, which may be none. Of the launch, only the kernel and its block's size count. */
bool gpu_occupancy(Gpu *gpu, const Launch *launch, Occupancy *occupancy, GError **error);

/* In place of the config's gpu.stack_bytes, and of its gpu.heap_mib; false once a kernel has used the heap. */
void gpu_set_stack_bytes(Gpu *gpu, uint32_t bytes);
bool gpu_set_heap_bytes(Gpu *gpu, uint64_t bytes);

/* Frees the heap, which no queued kernel may need, and goes back to the config's size. */
void gpu_reset_heap(Gpu *gpu);

/* Lowers the kernel if it has not been, and checks that the GPU can run this launch. An instruction that is refused
 * is reported as "FILE:LINE: ..."; an impossible shape as "WHERE: ...", so pass the place that asked for it. */
bool gpu_check_launch(Gpu *gpu, const Launch *launch, const char *where, GError **error);

/* Runs a launch to its end. The result is filled in on failure too, and the caller clears it. */
bool gpu_launch(Gpu *gpu, const Launch *launch, LaunchResult *result, GError **error);

/* After a fault for an access outside global memory's allocations: the address. Else 0. */
uint64_t gpu_fault_address(const Gpu *gpu);

#pragma GCC visibility pop

#endif
