/* An SM's L1 data cache and its port to the crossbar. It is sectored and write-through; a miss fetches only the sectors
 * that are missing, and a bounded number of misses and of writes can be in flight. */
#ifndef SIM_MEMORY_L1_H
#define SIM_MEMORY_L1_H

#include "sim/config/config.h"
#include "sim/memory/cache.h"
#include "sim/memory/coalescer.h"
#include "sim/memory/hub.h"
#include "sim/stats/account.h"

typedef struct L1 L1;

typedef struct {
    const Config *config;
    uint32_t sm;
    Home gpu;
    const Home *page_homes;
    /* Called for each time that l1_access() counted in `awaited`, with the cycle at which the SM has the answer. */
    void (*answer)(void *owner, uint32_t token, uint64_t cycle);
    void *owner;
} L1Setup;

L1 *l1_new(const L1Setup *setup);
void l1_free(L1 *l1);
void l1_attach(L1 *l1, Outbox requests);

/* Before the first access. True for a change, which empties it; no read may be on its way then. */
bool l1_set_carveout(L1 *l1, uint32_t carveout_bytes);

/* One instruction's way through L1, line by line. */
typedef struct {
    uint64_t cycle;       /* at which it is in the tag stage; a wait for room moves it on */
    uint64_t ready_cycle; /* raised to when a line that is on its way, and has been answered, arrives */
    Account *account;
    uint32_t token;
    uint32_t awaited; /* answers to come */
    uint32_t hit_sectors;
    PacketKind kind;
    uint8_t account_number;
    bool stays_on_gpu; /* whatever its addresses: local memory, and a prefetch, whose addresses nobody has checked */
    bool bypass;       /* neither looks in L1 nor allocates */
    bool is_ragged;    /* of a write: see coalesce_is_ragged() */
    bool is_float;     /* of an atomic */
} L1Access;

/* Returns how many of the lines were taken. The rest have no room until l1_receive() is next called. */
uint32_t l1_access(L1 *l1, L1Access *access, const LineAccess *lines, uint32_t count);

/* At the end of each window. Until then the latest writes of part of a line are held, for others to join them. */
void l1_flush_writes(L1 *l1);

bool l1_has_room(L1 *l1, PacketKind kind);
Cache *l1_tags(const L1 *l1);

/* Has the host fetch what every access needs. */
void l1_expect(const L1 *l1);

void l1_receive(L1 *l1, const Packet *packets, uint32_t count);

/* For a fence: what other SMs have written must be read anew. */
void l1_invalidate(L1 *l1);

/* For a new launch. */
void l1_forget_translations(L1 *l1);

#endif
