/* A GPU's block dispatcher. It serves one launch at a time, the most urgent and then the oldest, until all its blocks
 * have started; the next gets what room is left. It deals the first blocks round the SMs, and then gives each block, in
 * the order of their numbers, to the place that has been free the longest. A cluster's blocks start together, in one
 * GPC. Policies may choose the SMs instead, and hold blocks back. */
#ifndef SIM_DEVICE_DISPATCHER_H
#define SIM_DEVICE_DISPATCHER_H

#include "sim/device/device.h"
#include "sim/sm/sm.h"

typedef struct Dispatcher Dispatcher;

Dispatcher *dispatcher_new(const Config *config, Roster *roster);
void dispatcher_free(Dispatcher *dispatcher);

void dispatcher_add(Dispatcher *dispatcher, Run *run, uint64_t cycle);

/* At the end of a window, which is no longer than gpu.block_launch_cycles: each share's, and then all of them. `runs`
 * are by account. */
void dispatcher_note_vacancies(Dispatcher *dispatcher, const GArray *vacancies);
void dispatcher_refill(Dispatcher *dispatcher, Run *const *runs);

/* The policy that keeps a block from an SM with room for it, or NULL. */
const KnownPolicy *dispatcher_withholder(const Dispatcher *dispatcher);

#endif
