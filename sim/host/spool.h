/* A list that only grows, and keeps all but its newest items in a temporary file, so that its length costs no memory.
 * What the disk does not take stays in memory. */
#ifndef SIM_HOST_SPOOL_H
#define SIM_HOST_SPOOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Spool Spool;

Spool *spool_new(uint32_t item_bytes);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

void spool_add(Spool *spool, const void *item);
uint64_t spool_length(const Spool *spool);

/* Copies an item out. False past the end. */
bool spool_read(const Spool *spool, uint64_t index, void *item);

#endif
