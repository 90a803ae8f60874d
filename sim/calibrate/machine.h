/* What runs the microbenchmarks: a real GPU, or a simulated one. Everything above this interface is the same code. */
#ifndef SIM_CALIBRATE_MACHINE_H
#define SIM_CALIBRATE_MACHINE_H

#include "isa/ptx/module.h"
#include "sim/calibrate/benchmarks.h"
#include "sim/config/config.h"
#include "sim/hardware/driver.h"
#include "sim/host/json.h"

typedef struct {
    const char *kernel;
    uint32_t blocks, warps, shared_bytes;
    Pattern pattern;
    Stamp *stamps;           /* receives one for each warp */
    uint64_t elapsed_cycles; /* set by the simulator alone; on a real GPU that takes a profiler */
} BenchLaunch;

typedef struct Machine Machine;
struct Machine {
    const Config *config; /* of a real GPU, only what its driver says is known */
    /* Zeroes the memory, and leaves none of it in the caches. */
    bool (*reset)(Machine *machine, GError **error);
    bool (*launch)(Machine *machine, BenchLaunch *launch, GError **error);
    void (*free)(Machine *machine);
};

/* The arguments of both must outlive the machine. */
Machine *simulated_machine_new(const Config *config, const PtxModule *kernels);
Machine *real_machine_new(const Driver *driver, const Config *config, const PtxModule *kernels, GError **error);

static inline void machine_free(Machine *machine)
{
    machine->free(machine);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

static inline size_t bench_stamp_count(const BenchLaunch *launch)
{
    return (size_t)launch->blocks * launch->warps;
}

#endif
