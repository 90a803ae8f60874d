/* Simulates one recorded case, and grades its buffers. */
#ifndef SIM_HARDWARE_SIMULATION_H
#define SIM_HARDWARE_SIMULATION_H

#include "sim/device/gpusim.h"
#include "sim/hardware/cases.h"
#include "sim/host/json.h"

typedef struct {
    const Case *item;
    json_t *record;
    const Config *config;
    const GpuOptions *gpu;
    const char *dump_folder; /* the hardware's whole buffers, or NULL */
} Simulation;

/* {"grade": a Grade, "message" unless exact, "warp_instructions", "seconds", and "launches" as in the record}, or NULL
 * if the case did not run to its end. */
json_t *simulation_run(const Simulation *simulation, GError **error);

#endif
