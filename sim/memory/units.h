/* Lines, sectors and time, as the whole memory system counts them. */
#ifndef SIM_MEMORY_UNITS_H
#define SIM_MEMORY_UNITS_H

#include "isa/host_cache.h"
#include "sim/stats/counters.h"

#include <stddef.h>
#include <stdint.h>

enum { LINE_BYTES = 128, LINE_SECTORS = 4, ALL_SECTORS = 0xf };

/* An address over LINE_BYTES. Its low 31 bits span 256 GiB, which is enough to tell lines apart for timing. */
typedef uint32_t Line;
enum { LINE_MASK = INT32_MAX };

static inline uint32_t sector_count(uint32_t sectors)
{
    return (uint32_t)(UINT64_C(0x4332322132212110) >> (4 * sectors)) & 0xf;
}

/* A bit for each word of a line. */
enum { LINE_WORDS = LINE_BYTES / 4 };
typedef uint32_t WordMask;

/* The sectors with any of these words. */
static inline uint32_t touched_sectors(WordMask words)
{
    return ((((words & 0x7f7f7f7fU) + 0x7f7f7f7fU) | words) & 0x80808080U) * 0x00204081U >> 28;
}

static inline uint32_t count_touched_sectors(WordMask words)
{
    return sector_count(touched_sectors(words));
}

static inline uint32_t covered_sectors(WordMask words)
{
    return touched_sectors(~words) ^ ALL_SECTORS;
}

static inline WordMask words_of_sectors(uint32_t sectors)
{
    return (sectors * 0x00204081U & 0x01010101U) * 0xffU;
}

/* How many of each sector's eight words, in four bits each. */
typedef uint16_t SectorWords;

static inline SectorWords count_words(WordMask words)
{
    uint32_t counts = words - ((words >> 1) & 0x55555555U);
    counts = (counts & 0x33333333U) + ((counts >> 2) & 0x33333333U);
    counts = (counts + (counts >> 4)) & 0x0f0f0f0fU; /* a byte for each sector */
    counts = (counts | counts >> 4) & 0x00ff00ffU;
    return (SectorWords)(counts | counts >> 8);
}

static inline uint32_t whole_sectors(SectorWords words)
{
    return ((words >> 3 & 0x1111U) * 0x1248U) >> 12 & ALL_SECTORS;
}

static inline SectorWords all_words(uint32_t sectors)
{
    return (SectorWords)((sectors & 1) << 3 | (sectors & 2) << 6 | (sectors & 4) << 9 | (sectors & 8) << 12);
}

/* A cycle that is not known yet. It is far from overflow, so a latency can be added to it. */
#define NEVER (UINT64_C(1) << 52)

/* L2 and DRAM have clocks of their own, and a port may need part of a cycle, so they count in fractions of an SM cycle.
 */
typedef uint64_t Ticks;

static inline Ticks ticks_from_cycles(double sm_cycles)
{
    return (Ticks)(sm_cycles * TICKS_PER_CYCLE + 0.5);
}

/* Something that serves one at a time. Returns when a job that arrives then, and takes that long, starts. */
static inline Ticks port_reserve(Ticks *free, Ticks arrival, Ticks duration)
{
    Ticks start = arrival > *free ? arrival : *free;
    *free = start + duration;
    return start;
}

/* Scrambles all the bits. */
static inline uint32_t mix_bits(uint32_t value)
{
    value = (value ^ (value >> 16)) * 0x7feb352dU;
    value = (value ^ (value >> 15)) * 0x846ca68bU;
    return value ^ (value >> 16);
}

#endif
