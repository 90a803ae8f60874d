/* An SM's constant cache. It serves one address at a time, to all the lanes that ask for it. */
#ifndef SIM_MEMORY_CONSTANT_CACHE_H
#define SIM_MEMORY_CONSTANT_CACHE_H

#include "isa/stream.h"
#include "sim/config/config.h"
#include "sim/memory/coalescer.h"
#include "sim/stats/counters.h"

typedef struct ConstantCache ConstantCache;

ConstantCache *constant_cache_new(const Config *config, Counters *counters);
void constant_cache_free(ConstantCache *cache);

/* One line for each distinct address of the access. Returns how many. */
uint32_t constant_cache_split(const ConstantCache *cache, const Access *access, LineAccess *lines);

/* Returns the cycle at which the last value can be used. */
uint64_t constant_cache_read(ConstantCache *cache, const LineAccess *lines, uint32_t count, uint64_t now_cycle);

/* For a .const variable that an op has as an operand: when it is there. Only its first use on the SM can miss. */
uint64_t constant_cache_operand(ConstantCache *cache, uint32_t address, uint64_t now_cycle);

/* When it has looked up all the addresses given to it so far. */
uint64_t constant_cache_free_cycle(const ConstantCache *cache);

/* When the launch's parameters are there. The first call starts their fetch. */
uint64_t constant_cache_parameters(ConstantCache *cache, uint64_t now_cycle);

#endif
