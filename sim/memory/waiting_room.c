#include "sim/memory/waiting_room.h"

typedef struct {
    uint64_t cycle;
    uint32_t access;
} Fill;

void room_destroy(WaitingRoom *room)
{
    g_free(room->waiters.items);
    g_free(room->fills.items);
}

void room_take_fill(void *owner, uint32_t access, Ticks when)
{
    WaitingRoom *room = owner;
    host_prefetch(room_waiter(room, access), sizeof(Waiter));
    uint32_t place = pool_take(&room->fills, sizeof(Fill));
    *POOL_AT(&room->fills, Fill, place) = (Fill){ (when + TICKS_PER_CYCLE / 2) / TICKS_PER_CYCLE, access };
}

static inline void answer_waiters(WaitingRoom *room, Fill fill)
{
    const Waiter *first = room_waiter(room, fill.access);
    line_answer_fill(first->lines[0], fill.access, fill.cycle);
    line_answer_fill(first->lines[1], fill.access, fill.cycle);
    for (uint32_t number = fill.access; number;) {
        const Waiter *waiter = room_waiter(room, number);
        uint32_t next = waiter->next;
        if (waiter->delay_cycles)
            room_respond(room, &waiter->response, MAX(waiter->response.cycle, fill.cycle + waiter->delay_cycles));
        pool_give(&room->waiters, number, sizeof(Waiter));
        number = next;
    }
}

void room_answer(WaitingRoom *room)
{
    for (uint32_t i = 1; i <= room->fills.used; i++) {
        const Waiter *first = room_waiter(room, POOL_AT(&room->fills, Fill, i)->access);
        host_prefetch(first->lines[0], sizeof(CacheLine));
        host_prefetch(first->lines[1], sizeof(CacheLine));
    }
    for (uint32_t i = 1; i <= room->fills.used; i++)
        answer_waiters(room, *POOL_AT(&room->fills, Fill, i));
    room->fills.used = 0;
}
