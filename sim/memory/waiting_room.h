/* Where a partition's responses wait for DRAM. Each access to DRAM has a number, under which they are kept. */
#ifndef SIM_MEMORY_WAITING_ROOM_H
#define SIM_MEMORY_WAITING_ROOM_H

#include "sim/memory/cache.h"
#include "sim/memory/crossbar.h"
#include "sim/memory/pool.h"

enum { MAX_HALVES = 2 };

/* A response that waits for DRAM. The first in a list stands for the DRAM access itself. */
typedef struct {
    uint32_t next;
    Packet response;              /* its cycle is the earliest that it could have */
    uint32_t delay_cycles;        /* from the data's arrival at L2 to the response's at its SM */
    CacheLine *lines[MAX_HALVES]; /* that the first one fills: at home, and the copy */
} Waiter;

typedef struct {
    Pool waiters;
    Pool fills; /* that DRAM has finished in this window, in their order */
    Outbox responses;
} WaitingRoom;

void room_destroy(WaitingRoom *room);

/* For dram_new(), with the room as the owner. */
void room_take_fill(void *owner, uint32_t access, Ticks when);

/* Marks the lines of the fills that have been taken, and sends the responses that waited for them. */
void room_answer(WaitingRoom *room);

static inline Waiter *room_waiter(const WaitingRoom *room, uint32_t number)
{
    return POOL_AT(&room->waiters, Waiter, number);
}

/* A DRAM access that no response waits for yet. */
static inline uint32_t room_open_access(WaitingRoom *room, CacheLine *line)
{
    uint32_t number = pool_take(&room->waiters, sizeof(Waiter));
    *room_waiter(room, number) = (Waiter){ .lines = { line } };
    return number;
}

/* The response is due no sooner than `cycle`, nor than `delay_cycles`, which is not 0, after the access. */
static inline void room_wait(WaitingRoom *room, uint32_t access, const Packet *request, uint64_t cycle,
                             uint32_t delay_cycles)
{
    uint32_t number = access;
    if (room_waiter(room, access)->delay_cycles) {
        number = room_open_access(room, NULL);
        room_waiter(room, number)->next = room_waiter(room, access)->next;
        room_waiter(room, access)->next = number;
    }
    Waiter *waiter = room_waiter(room, number);
    waiter->response = *request;
    waiter->response.cycle = cycle;
    waiter->delay_cycles = delay_cycles;
}

static inline void room_respond(const WaitingRoom *room, const Packet *request, uint64_t cycle)
{
    Packet *response = outbox_open(&room->responses, request->sm);
    *response = *request;
    response->cycle = cycle;
    response->receiver = request->sm;
}

#endif
