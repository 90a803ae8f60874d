#include "sim/memory/crossbar.h"

#include "sim/memory/divisor.h"

#include <string.h>

/* A packet that is not due yet waits with those of its window, so that a backlog is not sorted again and again. */
enum { WINDOWS_AHEAD = 32 };
enum { LOOKAHEAD_PACKETS = 16 }; /* that the host is asked to fetch */

typedef struct {
    PacketList later[WINDOWS_AHEAD]; /* a ring; the furthest also has all that are due after it */
    uint32_t window;
    PacketList sorted;
    const Packet **by_cycle; /* as long as that */
    uint32_t first_receiver, receivers;
    uint32_t *ends; /* of each receiver's packets in `sorted` */
} Inbox;

struct Crossbar {
    uint32_t shares;
    PacketList *mail; /* [sender][receiver], by share */
    Inbox *inboxes;
    uint16_t *owners;
};

void packet_list_grow(PacketList *list, uint32_t count)
{
    if (count <= list->capacity)
        return;
    list->capacity = MAX(count, MAX(256, 2 * list->capacity));
    list->packets = g_renew(Packet, list->packets, list->capacity);
}

Crossbar *crossbar_new(uint32_t shares, const uint32_t *first_receivers)
{
    Crossbar *crossbar = g_new(Crossbar, 1);
    crossbar->shares = shares;
    crossbar->mail = g_aligned_alloc0((size_t)shares * shares, sizeof(PacketList), _Alignof(PacketList));
    crossbar->inboxes = g_aligned_alloc0(shares, sizeof(Inbox), _Alignof(Inbox));
    crossbar->owners = g_new(uint16_t, first_receivers[shares]);
    for (uint32_t share = 0; share < shares; share++) {
        Inbox *inbox = &crossbar->inboxes[share];
        inbox->first_receiver = first_receivers[share];
        inbox->receivers = first_receivers[share + 1] - first_receivers[share];
        inbox->ends = g_new0(uint32_t, inbox->receivers + 1);
        for (uint32_t i = 0; i < inbox->receivers; i++)
            crossbar->owners[inbox->first_receiver + i] = (uint16_t)share;
    }
    return crossbar;
}

void crossbar_free(Crossbar *crossbar)
{
    for (uint32_t i = 0; i < crossbar->shares * crossbar->shares; i++)
        g_free(crossbar->mail[i].packets);
    for (Inbox *inbox = crossbar->inboxes; inbox < crossbar->inboxes + crossbar->shares; inbox++) {
        for (uint32_t i = 0; i < WINDOWS_AHEAD; i++)
            g_free(inbox->later[i].packets);
        g_free(inbox->by_cycle);
        g_free(inbox->sorted.packets);
        g_free(inbox->ends);
    }
    g_aligned_free(crossbar->mail);
    g_aligned_free(crossbar->inboxes);
    g_free(crossbar->owners);
    g_free(crossbar);
}

Outbox crossbar_outbox(Crossbar *crossbar, uint32_t share)
{
    return (Outbox){ &crossbar->mail[(size_t)share * crossbar->shares], crossbar->owners };
}

static PacketList *mail_to(const Crossbar *crossbar, uint32_t share, uint32_t sender)
{
    return &crossbar->mail[(size_t)sender * crossbar->shares + share];
}

static void send_all(const Outbox *outbox, const PacketList *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        *outbox_open(outbox, list->packets[i].receiver) = list->packets[i];
}

void crossbar_move(Crossbar *to, Crossbar *from)
{
    Outbox outbox = crossbar_outbox(to, 0);
    for (uint32_t share = 0; share < from->shares; share++) {
        const Inbox *inbox = &from->inboxes[share];
        for (uint32_t ahead = 1; ahead <= WINDOWS_AHEAD; ahead++)
            send_all(&outbox, &inbox->later[(inbox->window + ahead) % WINDOWS_AHEAD]);
        for (uint32_t sender = 0; sender < from->shares; sender++)
            send_all(&outbox, mail_to(from, share, sender));
    }
    crossbar_free(from);
}

/* Turns counts into the places where each key's packets start. Returns their sum. */
static uint32_t accumulate(uint32_t *counts, uint64_t keys)
{
    uint32_t total = 0;
    for (uint64_t key = 0; key < keys; key++) {
        uint32_t count = counts[key];
        counts[key] = total;
        total += count;
    }
    return total;
}

/* Counts the packets that are due, and copies the others to the lists of their windows. */
static void sift(Inbox *inbox, const PacketList *list, uint64_t start_cycle, const Divisor *cycles, uint32_t *starts)
{
    uint32_t *ends = inbox->ends, first_receiver = inbox->first_receiver, length = cycles->value;
    for (const Packet *packet = list->packets, *end = packet + list->count; packet < end; packet++) {
        uint64_t ahead = packet->cycle - start_cycle;
        if (ahead < length) {
            starts[ahead]++;
            ends[packet->receiver - first_receiver]++;
            continue;
        }
        uint32_t windows = divided((uint32_t)MIN(ahead, (uint64_t)(WINDOWS_AHEAD - 1) * length), cycles);
        *packet_list_open(&inbox->later[(inbox->window + windows) % WINDOWS_AHEAD]) = *packet;
    }
}

/* A counting sort by cycle, and another by receiver; both are stable. */
void crossbar_collect(Crossbar *crossbar, uint32_t share, uint64_t start_cycle, uint64_t end_cycle)
{
    Inbox *inbox = &crossbar->inboxes[share];
    PacketList *waited = &inbox->later[++inbox->window % WINDOWS_AHEAD];
    const Divisor cycles = divisor_of((uint32_t)(end_cycle - start_cycle));
    uint32_t starts[MAX_WINDOW_CYCLES] = { 0 }, *ends = inbox->ends, first_receiver = inbox->first_receiver;
    memset(ends, 0, inbox->receivers * sizeof(uint32_t));
    for (uint32_t source = 0; source <= crossbar->shares; source++)
        sift(inbox, source ? mail_to(crossbar, share, source - 1) : waited, start_cycle, &cycles, starts);
    uint32_t due = accumulate(ends, inbox->receivers);
    accumulate(starts, due ? cycles.value : 0);
    if (due > inbox->sorted.capacity) {
        packet_list_grow(&inbox->sorted, due);
        inbox->by_cycle = g_renew(const Packet *, inbox->by_cycle, inbox->sorted.capacity);
    }

    const Packet **by_cycle = inbox->by_cycle;
    for (uint32_t source = 0; source <= crossbar->shares; source++) {
        PacketList *list = source ? mail_to(crossbar, share, source - 1) : waited;
        for (const Packet *packet = list->packets, *end = packet + list->count; packet < end; packet++)
            if (packet->cycle - start_cycle < cycles.value)
                by_cycle[starts[packet->cycle - start_cycle]++] = packet;
        list->count = 0;
    }
    Packet *sorted = inbox->sorted.packets;
    for (uint32_t i = 0; i < due; i++) {
        __builtin_prefetch(by_cycle[MIN(i + LOOKAHEAD_PACKETS, due - 1)]);
        Packet *place = &sorted[ends[by_cycle[i]->receiver - first_receiver]++];
        __builtin_prefetch((char *)place + HOST_LINE_BYTES, true);
        *place = *by_cycle[i];
    }
}

const Packet *crossbar_packets(const Crossbar *crossbar, uint32_t receiver, uint32_t *count)
{
    const Inbox *inbox = &crossbar->inboxes[crossbar->owners[receiver]];
    uint32_t index = receiver - inbox->first_receiver, start = index ? inbox->ends[index - 1] : 0;
    *count = inbox->ends[index] - start;
    return *count ? inbox->sorted.packets + start : NULL;
}
