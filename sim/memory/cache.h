/* The tags of a set-associative, sectored cache that replaces its least recently used line. It holds no data. */
#ifndef SIM_MEMORY_CACHE_H
#define SIM_MEMORY_CACHE_H

#include "sim/memory/units.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    uint32_t fill; /* the owner's number for the last fill, or once that is answered, the low bits of its cycle */
    uint8_t valid; /* sectors that are here or on their way */
    unsigned awaited : LINE_SECTORS; /* those that came, or will, with the fills since the line last had none open */
    unsigned is_filling : 1;         /* which of its two meanings `fill` has */
    unsigned has_fragments : 1;      /* of a copy in L2: it holds words that were written on their way home */
    SectorWords written; /* in L2, since the line was clean; a sector with any is dirty. In L1, only whether any were */
} CacheLine;

/* The ways of a set come in groups that the host compares at once. All zero is empty, so the host gives memory only to
 * the sets that are used. */
enum { CACHE_GROUP_WAYS = 16 };
typedef struct {
    uint32_t tags[CACHE_GROUP_WAYS];
    uint8_t recency[CACHE_GROUP_WAYS]; /* from 0 for the next victim, up to the ways less one */
    CacheLine lines[CACHE_GROUP_WAYS];
} CacheGroup;

typedef struct {
    CacheGroup *storage;
    uint32_t sets, ways, groups;
} Cache;

Cache *cache_new(uint64_t lines, uint32_t ways);
void cache_free(Cache *cache);

/* Forgets every sector, so none may be dirty. */
void cache_invalidate(Cache *cache);

/* `index` picks the set. Multiples of the golden ratio fill an interval evenly, whatever the number of sets and for
 * nearly any stride. The hardware's hash is not published; it too keeps strides of a power of two from sharing a set.
 */
static inline CacheGroup *cache_set(const Cache *cache, uint32_t index)
{
    return &cache->storage[((uint64_t)(index * 0x9E3779B9U) * cache->sets >> 32) * cache->groups];
}

/* A number for each line, below cache_places(). Not all numbers are used. */
static inline size_t cache_place(const Cache *cache, const CacheLine *line)
{
    return (size_t)((const char *)line - (const char *)cache->storage) / sizeof(CacheLine);
}

static inline size_t cache_places(const Cache *cache)
{
    return (size_t)cache->sets * cache->groups * sizeof(CacheGroup) / sizeof(CacheLine);
}

/* Has the host fetch a set that will be needed soon. */
static inline void cache_expect(const Cache *cache, uint32_t index)
{
    host_prefetch(cache_set(cache, index), cache->groups * sizeof(CacheGroup));
}

static inline uint32_t cache_tag(Line line)
{
    return line | ~(uint32_t)LINE_MASK;
}

/* The way plus one, or 0. No branch depends on the tags, which the host could not predict. */
static inline uint32_t cache_match(const Cache *cache, const CacheGroup *set, Line line)
{
    uint32_t found = 0;
    for (uint32_t group = 0; group < cache->groups; group++) {
        uint32_t within = 0;
        for (uint32_t way = 0; way < CACHE_GROUP_WAYS; way++)
            within |= (way + 1) & -(uint32_t)(set[group].tags[way] == cache_tag(line));
        found |= within ? group * CACHE_GROUP_WAYS + within : 0;
    }
    return found;
}

/* The first way with the least recency. Ways past the last have it too, but one before them always has. */
static inline uint32_t cache_victim(const CacheGroup *set)
{
    for (uint32_t first = 0;; first += CACHE_GROUP_WAYS, set++) {
        uint8_t victim = UINT8_MAX;
        for (uint8_t way = 0; way < (uint8_t)CACHE_GROUP_WAYS; way++)
            victim = (uint8_t)MIN(victim, (uint8_t)(way | -(set->recency[way] != 0)));
        if (victim != UINT8_MAX)
            return first + victim;
    }
}

static inline CacheLine *cache_touch(const Cache *cache, CacheGroup *set, uint32_t way)
{
    CacheGroup *own = &set[way / CACHE_GROUP_WAYS];
    uint8_t before = own->recency[way % CACHE_GROUP_WAYS];
    for (CacheGroup *group = set; group < set + cache->groups; group++)
        for (uint32_t other = 0; other < CACHE_GROUP_WAYS; other++)
            group->recency[other] = (uint8_t)(group->recency[other] - (group->recency[other] > before));
    own->recency[way % CACHE_GROUP_WAYS] = (uint8_t)(cache->ways - 1);
    return &own->lines[way % CACHE_GROUP_WAYS];
}

/* NULL if the line is not here. It does not count as a use. */
static inline CacheLine *cache_find(Cache *cache, Line line, uint32_t index)
{
    CacheGroup *set = cache_set(cache, index);
    uint32_t found = cache_match(cache, set, line);
    return found-- ? &set[found / CACHE_GROUP_WAYS].lines[found % CACHE_GROUP_WAYS] : NULL;
}

static inline uint32_t line_dirty(const CacheLine *line)
{
    return whole_sectors((SectorWords)((line->written + 0x7777U) & 0x8888U));
}

/* The dirty sectors that are neither wholly written nor valid. */
static inline uint32_t line_partial(const CacheLine *line)
{
    return line_dirty(line) & ~(uint32_t)line->valid;
}

/* Counts words, not which: a sector is taken to be whole once eight have been written. */
static inline void line_write(CacheLine *line, SectorWords words)
{
    uint32_t whole = (line->written | words) & 0x8888U, sum = (line->written & 0x7777U) + (words & 0x7777U);
    whole |= sum & 0x8888U;
    line->written = (SectorWords)(whole | (sum & 0x7777U & ~(whole / 8 * 7)));
    line->valid |= (uint8_t)whole_sectors(line->written);
}

typedef struct {
    Line line;
    uint8_t dirty;   /* sectors to write back */
    uint8_t partial; /* those of them that are neither wholly written nor valid */
} Eviction;

/* Finds the line, or gives it an empty place. `eviction->dirty` is 0 unless sectors must be written back. */
static inline CacheLine *cache_claim(Cache *cache, Line line, uint32_t index, Eviction *eviction)
{
    CacheGroup *set = cache_set(cache, index);
    uint32_t found = cache_match(cache, set, line);
    *eviction = (Eviction){ 0 };
    if (found)
        return cache_touch(cache, set, found - 1);
    uint32_t way = cache_victim(set), *tag = &set[way / CACHE_GROUP_WAYS].tags[way % CACHE_GROUP_WAYS];
    CacheLine *place = cache_touch(cache, set, way);
    if (place->written)
        *eviction = (Eviction){ *tag & LINE_MASK, (uint8_t)line_dirty(place), (uint8_t)line_partial(place) };
    *tag = cache_tag(line);
    *place = (CacheLine){ 0 };
    return place;
}

/* If more than so many lines of the set are dirty, or have partial sectors, the least recently used of them becomes
 * whole and clean. */
Eviction cache_limit_dirty(Cache *cache, uint32_t index, uint32_t most_lines, bool only_partial);

/* These sectors are on their way, with the fill of that number. */
static inline void line_expect_fill(CacheLine *line, uint32_t sectors, uint32_t fill)
{
    line->valid |= (uint8_t)sectors;
    line->awaited = (sectors | (line->is_filling ? line->awaited : 0)) & ALL_SECTORS;
    line->fill = fill;
    line->is_filling = true;
}

/* The line may have been evicted since, or have a later fill open. */
static inline void line_answer_fill(CacheLine *line, uint32_t fill, uint64_t cycle)
{
    if (line && line->is_filling && line->fill == fill) {
        line->is_filling = false;
        line->fill = (uint32_t)cycle;
    }
}

/* When the awaited sectors of a line that is not filling are there, or `now_cycle` if they are already. */
static inline uint64_t line_ready_cycle(const CacheLine *line, uint64_t now_cycle)
{
    enum { LONGEST_WAIT_CYCLES = 1 << 16 }; /* anything further ahead is really far behind */
    uint32_t wait_cycles = line->fill - (uint32_t)now_cycle;
    return now_cycle + (wait_cycles < LONGEST_WAIT_CYCLES ? wait_cycles : 0);
}

#endif
