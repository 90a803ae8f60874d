/* The crossbar's packets, and how they pass between threads.
 *
 * A packet carries the cycle at which it leaves its sender, or reaches its SM. All that are sent in one window are
 * sorted before the next phase reads them: by receiver, then by cycle, then by sender. So no order depends on which
 * thread ran what. The ports, and so the bandwidth, are modelled where the packets start and end. */
#ifndef SIM_MEMORY_CROSSBAR_H
#define SIM_MEMORY_CROSSBAR_H

#include "sim/memory/units.h"

#include <glib.h>
#include <stdbool.h>

typedef enum { PACKET_READ, PACKET_WRITE, PACKET_ATOMIC, PACKET_REDUCE, PACKET_PREFETCH } PacketKind;

/* A request, and then its response. */
typedef struct {
    uint64_t cycle;
    Line line;
    uint32_t token; /* the SM's own */
    uint16_t receiver;
    uint16_t sm;
    uint8_t kind : 4; /* PacketKind */
    uint8_t sectors : LINE_SECTORS;
    uint8_t account;
    union {
        SectorWords words; /* of a write */
        struct {
            bool is_float : 1;         /* of an atomic, like the next two */
            bool is_compact : 1;       /* its one operand is in the header */
            bool has_whole_sector : 1; /* every word of a sector has an operand */
        };
    };
} Packet;

static inline bool request_has_data(const Packet *packet)
{
    return packet->kind != PACKET_READ && packet->kind != PACKET_PREFETCH;
}

/* A flit holds a sector. Whole sectors need no mask of bytes, and a compact atomic has no data. Anything
 * else takes a flit more. */
static inline uint32_t request_flits(const Packet *packet)
{
    if (!request_has_data(packet))
        return 1;
    bool is_plain = packet->kind == PACKET_WRITE ? whole_sectors(packet->words) == packet->sectors : packet->is_compact;
    return sector_count(packet->sectors) + !is_plain;
}

/* Between the halves of L2, the header fits in with the data, unless that is a whole sector of an atomic's. */
static inline uint32_t fabric_request_flits(const Packet *packet)
{
    return sector_count(packet->sectors) + (packet->kind != PACKET_WRITE && packet->has_whole_sector);
}

static inline bool response_has_data(const Packet *packet)
{
    return packet->kind == PACKET_READ || packet->kind == PACKET_ATOMIC;
}

typedef struct {
    _Alignas(64) Packet *packets; /* each on a host cache line of its own, since threads fill them side by side */
    uint32_t count, capacity;
} PacketList;

void packet_list_grow(PacketList *list, uint32_t count);

/* A new packet, to be filled in. The host stalls if it copies a packet whose fields it has just written. */
static inline Packet *packet_list_open(PacketList *list)
{
    if (G_UNLIKELY(list->count == list->capacity))
        packet_list_grow(list, list->count + 1);
    return &list->packets[list->count++];
}

/* What one share sends in one direction. */
typedef struct {
    PacketList *lists;      /* by receiving share */
    const uint16_t *owners; /* the share of each receiver */
} Outbox;

static inline Packet *outbox_open(const Outbox *outbox, uint32_t receiver)
{
    return packet_list_open(&outbox->lists[outbox->owners[receiver]]);
}

/* One direction. Each share owns consecutive senders and consecutive receivers. */
typedef struct Crossbar Crossbar;

enum { MAX_WINDOW_CYCLES = 256 };

/* Share s owns the receivers from first_receivers[s] up to first_receivers[s + 1]. */
Crossbar *crossbar_new(uint32_t shares, const uint32_t *first_receivers);
void crossbar_free(Crossbar *crossbar);

/* Into a new crossbar, which may have other shares and another length of window. Frees the old one. */
void crossbar_move(Crossbar *to, Crossbar *from);

Outbox crossbar_outbox(Crossbar *crossbar, uint32_t share);

/* Takes what is due at this share's receivers before `end_cycle`; none is due before `start_cycle`. All
 * windows have the same length. */
void crossbar_collect(Crossbar *crossbar, uint32_t share, uint64_t start_cycle, uint64_t end_cycle);

/* One receiver's part of that, in order. */
const Packet *crossbar_packets(const Crossbar *crossbar, uint32_t receiver, uint32_t *count);

#endif
