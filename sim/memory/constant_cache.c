#include "sim/memory/constant_cache.h"

#include "isa/vectorised.h"
#include "sim/memory/cache.h"

/* Parameters are in a constant bank of their own, after that of the .const variables. */
enum { BANK_BYTES = 1 << 16, MIN_COLD_LINE_BYTES = 256 };

struct ConstantCache {
    const Config *config;
    Counters *counters;
    Cache *tags;
    uint64_t parameters_cycle; /* 0 until they are first read */
    uint64_t free_cycle;
    uint64_t
        fetched_cycles[BANK_BYTES / MIN_COLD_LINE_BYTES]; /* when the next level has each line of .const; 0: never */
};

ConstantCache *constant_cache_new(const Config *config, Counters *counters)
{
    ConstantCache *cache = g_new0(ConstantCache, 1);
    cache->config = config;
    cache->counters = counters;
    cache->tags = cache_new(config->constant.size_bytes / config->constant.line_bytes, config->constant.ways);
    return cache;
}

void constant_cache_free(ConstantCache *cache)
{
    cache_free(cache->tags);
    g_free(cache);
}

VECTORISED uint32_t constant_cache_split(const ConstantCache *cache, const Access *access, LineAccess *lines)
{
    uint32_t count = 0;
    for (uint32_t rest = access->mask; rest;) {
        uint32_t address = access->low.u32[__builtin_ctz(rest)];
        FOR_LANES (lane)
            rest &= ~((uint32_t)(access->low.u32[lane] == address) << lane);
        address += access->space == SPACE_PARAM ? BANK_BYTES : 0;
        lines[count++] = (LineAccess){ .line = address / cache->config->constant.line_bytes };
    }
    return count;
}

/* The launch itself brings the parameters to the next level. */
static uint64_t miss_ready_cycle(ConstantCache *cache, Line line, uint64_t now_cycle)
{
    const Config *config = cache->config;
    uint64_t address = (uint64_t)line * config->constant.line_bytes,
             cycle = now_cycle + config->constant.miss_latency_cycles;
    if (address >= BANK_BYTES)
        return cycle;
    uint64_t *fetched_cycle = &cache->fetched_cycles[address / config->constant.cold_line_bytes];
    if (!*fetched_cycle)
        *fetched_cycle = now_cycle + config->constant.cold_latency_cycles;
    return MAX(cycle, *fetched_cycle);
}

uint64_t constant_cache_operand(ConstantCache *cache, uint32_t address, uint64_t now_cycle)
{
    const Config *config = cache->config;
    uint64_t fetched_cycle = cache->fetched_cycles[address % BANK_BYTES / config->constant.cold_line_bytes];
    return fetched_cycle ? fetched_cycle : miss_ready_cycle(cache, address / config->constant.line_bytes, now_cycle);
}

uint64_t constant_cache_parameters(ConstantCache *cache, uint64_t now_cycle)
{
    if (!cache->parameters_cycle)
        cache->parameters_cycle = now_cycle + cache->config->constant.parameter_cycles;
    return cache->parameters_cycle;
}

uint64_t constant_cache_free_cycle(const ConstantCache *cache)
{
    return cache->free_cycle;
}

VECTORISED uint64_t constant_cache_read(ConstantCache *cache, const LineAccess *lines, uint32_t count,
                                        uint64_t now_cycle)
{
    const Config *config = cache->config;
    uint64_t ready_cycle = 0;
    now_cycle = port_reserve(&cache->free_cycle, now_cycle, (uint64_t)count * config->constant.interval_cycles);
    for (uint32_t i = 0; i < count; i++, now_cycle += config->constant.replay_cycles) {
        Eviction eviction;
        CacheLine *line = cache_claim(cache->tags, lines[i].line, lines[i].line, &eviction);
        cache->counters->constant_requests++;
        cache->counters->constant_hits += line->valid != 0;
        if (!line->valid)
            *line = (CacheLine){ .fill = (uint32_t)miss_ready_cycle(cache, lines[i].line, now_cycle), .valid = 1 };
        ready_cycle = MAX(ready_cycle, line_ready_cycle(line, now_cycle + config->constant.hit_latency_cycles));
    }
    return ready_cycle;
}
