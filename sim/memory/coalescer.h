/* From a warp's 32 addresses in global or local memory to the lines and sectors that they touch. */
#ifndef SIM_MEMORY_COALESCER_H
#define SIM_MEMORY_COALESCER_H

#include "isa/stream.h"
#include "sim/memory/units.h"

typedef struct {
    Line line;
    WordMask words; /* that are touched, if only in part */
} LineAccess;

/* Each fills in up to WARP_SIZE lines, and returns how many. */
uint32_t coalesce_global(const Access *access, LineAccess *lines);

/* One word of each lane's access. A warp's local memory starts at `first_line`, and has a line for each word. */
uint32_t coalesce_local(const Access *access, uint32_t word, Line first_line, LineAccess *lines);

/* The lanes of an atomic that share a word go in separate requests. Adds those to the lines; returns the new count. */
uint32_t coalesce_split_conflicts(const Access *access, LineAccess *lines, uint32_t count);

/* Whether the access leaves out some bytes of the words that it touches. */
bool coalesce_is_ragged(const Access *access, const LineAccess *lines, uint32_t count);

#endif
