#include "sim/memory/cache.h"

#include "isa/vectorised.h"

#include <glib.h>
#include <string.h>

Cache *cache_new(uint64_t lines, uint32_t ways)
{
    Cache *cache = g_new0(Cache, 1);
    cache->sets = (uint32_t)(lines / ways);
    cache->ways = ways;
    cache->groups = (ways + CACHE_GROUP_WAYS - 1) / CACHE_GROUP_WAYS;
    cache->storage = g_new0(CacheGroup, (size_t)cache->sets * cache->groups);
    return cache;
}

void cache_free(Cache *cache)
{
    g_free(cache->storage);
    g_free(cache);
}

void cache_invalidate(Cache *cache)
{
    for (CacheGroup *group = cache->storage; group < cache->storage + (size_t)cache->sets * cache->groups; group++)
        for (CacheLine *line = group->lines; line < group->lines + CACHE_GROUP_WAYS; line++)
            line->written = line->valid = 0;
}

VECTORISED Eviction cache_limit_dirty(Cache *cache, uint32_t index, uint32_t most_lines, bool only_partial)
{
    CacheGroup *set = cache_set(cache, index);
    uint32_t count = 0, least = UINT32_MAX; /* a recency, and below it the way */
    for (uint32_t group = 0; group < cache->groups; group++) {
        for (uint32_t way = 0; way < CACHE_GROUP_WAYS; way++) {
            const CacheLine *line = &set[group].lines[way];
            bool counts = only_partial ? line_partial(line) : line->written;
            count += counts;
            least =
                MIN(least, ((uint32_t)set[group].recency[way] << 8 | (group * CACHE_GROUP_WAYS + way)) | (counts - 1U));
        }
    }
    if (count <= most_lines)
        return (Eviction){ 0 };
    uint32_t oldest = least & UINT8_MAX;
    CacheGroup *group = &set[oldest / CACHE_GROUP_WAYS];
    CacheLine *line = &group->lines[oldest % CACHE_GROUP_WAYS];
    Eviction cleaned = { group->tags[oldest % CACHE_GROUP_WAYS] & LINE_MASK, (uint8_t)line_dirty(line),
                         (uint8_t)line_partial(line) };
    line->valid |= cleaned.dirty;
    line->written = 0;
    return cleaned;
}
