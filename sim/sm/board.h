/* When each warp of a sub-core can issue. Times are 16 bits, counted from a base that the SM moves now and then, so
 * that each question about all the warps is a few vector instructions of the host, with no branch. */
#ifndef SIM_SM_BOARD_H
#define SIM_SM_BOARD_H

#include "sim/policy/policy.h"

#include <glib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef int16_t Soon;

/* Any time from DISTANT on is stored as that. The base is moved long before the clock gets there. */
enum { DISTANT = INT16_MAX, REBASE_CYCLES = 1 << 14 };

/* A value for each of eight warps. A comparison gives -1 where it holds, and 0 elsewhere. */
enum { OCTET = 8, OCTETS = SUB_CORE_MAX_WARPS / OCTET };
typedef int16_t Octet __attribute__((vector_size(OCTET * sizeof(int16_t))));
typedef uint16_t OctetOfCounts __attribute__((vector_size(sizeof(Octet))));
#define FOR_OCTETS(i) _Pragma("GCC unroll 2") for (uint32_t i = 0; (i) < OCTETS; (i)++)

typedef struct {
    Octet ready[OCTETS];           /* when the warp has its operands, and its port is free */
    Octet port[OCTETS];            /* that its next op needs */
    OctetOfCounts offers[OCTETS];  /* cycles in which it has been ready; these wrap round */
    Soon wake[SUB_CORE_MAX_WARPS]; /* when it has its operands */
} Board;

static inline Soon soon_from(uint64_t cycle, uint64_t base_cycle)
{
    return (Soon)MIN(MAX(cycle, base_cycle) - base_cycle, DISTANT);
}

static inline Octet octet_of(int16_t value)
{
    return (Octet){ value, value, value, value, value, value, value, value };
}

static inline Octet octet_blend(Octet mask, Octet chosen, Octet other)
{
    return (chosen & mask) | (other & ~mask);
}

static inline Octet octet_later(Octet a, Octet b)
{
#ifdef __SSE2__
    return (Octet)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return octet_blend(a > b, a, b);
#endif
}

static inline Board board_new(void)
{
    Board board = { .ready = { octet_of(DISTANT), octet_of(DISTANT) } };
    FOR_WARPS (warp)
        board.wake[warp] = DISTANT;
    return board;
}

/* Whole vectors are written, because a wide read just after a narrow write stalls the host. */
static inline void board_enter(Board *board, WarpId id, Soon wake, int16_t port, Soon port_free)
{
    static const Octet only[OCTET] = { { -1 },
                                       { 0, -1 },
                                       { 0, 0, -1 },
                                       { 0, 0, 0, -1 },
                                       { 0, 0, 0, 0, -1 },
                                       { 0, 0, 0, 0, 0, -1 },
                                       { 0, 0, 0, 0, 0, 0, -1 },
                                       { 0, 0, 0, 0, 0, 0, 0, -1 } };
    Octet *ready = &board->ready[id / OCTET], *ports = &board->port[id / OCTET];
    *ready = octet_blend(only[id % OCTET], octet_later(octet_of(wake), octet_of(port_free)), *ready);
    *ports = octet_blend(only[id % OCTET], octet_of(port), *ports);
    board->wake[id] = wake;
}

/* The port is busy until `free`, which is no sooner than was foreseen. */
static inline void board_occupy(Board *board, int16_t port, Soon free)
{
    FOR_OCTETS (i)
        board->ready[i] = octet_later(board->ready[i], (board->port[i] == port) & free);
}

/* The port is free at `free`, whatever was foreseen. */
static inline void board_release(Board *board, int16_t port, Soon free)
{
    Octet wakes[OCTETS];
    memcpy(wakes, board->wake, sizeof wakes);
    FOR_OCTETS (i)
        board->ready[i] = octet_blend(board->port[i] == port, octet_later(wakes[i], octet_of(free)), board->ready[i]);
}

static inline WarpSet board_ready(const Board *board, Soon now)
{
    Octet low = board->ready[0] < (Soon)(now + 1), high = board->ready[1] < (Soon)(now + 1);
#ifdef __SSE2__
    return (WarpSet)_mm_movemask_epi8(_mm_packs_epi16((__m128i)low, (__m128i)high));
#else
    WarpSet ready = 0;
    for (WarpId i = 0; i < OCTET; i++)
        ready |= (low[i] & warp_bits[i]) | (high[i] & warp_bits[OCTET + i]);
    return ready;
#endif
}

/* Once for each cycle in which any warp is ready. */
static inline void board_count_offers(Board *board, Soon now)
{
    FOR_OCTETS (i)
        board->offers[i] -= (OctetOfCounts)(board->ready[i] < (Soon)(now + 1));
}

static inline uint16_t board_offers(const Board *board, WarpId id)
{
    uint16_t offers;
    memcpy(&offers, (const char *)board->offers + id * sizeof offers, sizeof offers);
    return offers;
}

/* No time is negative, and the least of eight unsigned values is one instruction of the host. */
static inline Soon board_first_ready(const Board *board)
{
    uint16_t low[OCTET], high[OCTET], first = UINT16_MAX;
    memcpy(low, &board->ready[0], sizeof low);
    memcpy(high, &board->ready[1], sizeof high);
    for (uint32_t i = 0; i < OCTET; i++)
        first = MIN(first, MIN(low[i], high[i]));
    return (Soon)first;
}

#endif
