/* The host's memory: how much there is, and what happens when it runs out. */
#ifndef SIM_HOST_MEMORY_H
#define SIM_HOST_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* With its swap space. */
uint64_t host_memory_bytes(void);

/* Whether `ulimit -v` or `ulimit -d` counts addresses that are never touched. */
bool host_memory_is_limited(void);

/* GLib aborts when an allocation fails. After this, the process instead says so, and exits with GPUSIM_ERROR_INPUT. It
 * takes over signals, so it is for a command's main(), not for a library. */
void host_memory_exit_when_out(void);

#endif
