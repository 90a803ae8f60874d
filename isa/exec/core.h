/* What the warps of one launch on one SM share while they execute: their view of global memory, and what they leave to
 * be resolved.
 *
 * Cores run apart, each on any thread, and are synchronised at the end of every window. Until then a core alone sees
 * its stores, and its atomics wait in its journal. That makes a racy kernel repeatable on any number of threads. */
#ifndef ISA_EXEC_CORE_H
#define ISA_EXEC_CORE_H

#include "isa/fault.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Core Core;

/* With `immediate`, stores and atomics take effect at once: for a core that is the only one to run, and is not timed.
 */
Core *core_new(uint32_t sm, bool immediate);
void core_free(Core *core);

/* Something that a warp has to tell the user. */
typedef struct {
    char *message; /* NULL if there is nothing */
    uint64_t cycle;
    uint64_t address; /* of an access outside global memory's allocations, else 0 */
    FaultKind kind;
} Report;

const Report *core_fault(const Core *core);
const Report *core_warning(const Core *core);

/* Whether it has stores, journal entries or a report. Only such cores need be synchronised. */
bool core_has_news(const Core *core);

/* An allocation is about to be released. */
void core_forget_allocations(Core *core);

uint64_t core_ptx_instructions(const Core *core);

/* Counts whatever could end another warp's wait: stores, atomics that change a value, exits, reads of the clock. */
uint64_t core_changes(const Core *core);

/* Something has changed, so what was seen of spinning warps is out of date. */
void core_begin_epoch(Core *core);

/* Synchronising, first step: the cores' stores, in the cores' order. `parts` threads may share this work. */
void cores_commit_stores(Core *const *cores, uint32_t count, uint32_t part, uint32_t parts);

/* Second step, on one thread: the journals, by cycle and then by core. What the kernel printed is appended. */
void cores_apply_journals(Core *const *cores, uint32_t count, GString *printed);

#endif
