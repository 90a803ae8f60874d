/* Op.variant for the control, memory and warp ops, and the layout of the address spaces. */
#ifndef ISA_VARIANTS_H
#define ISA_VARIANTS_H

#include <stdint.h>

typedef enum { BARRIER_SYNC, BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_AND, BARRIER_OR } BarrierKind;
typedef enum { NOP_PLAIN, NOP_CONVERGES, NOP_CALLS, NOP_RETURNS } NopKind; /* all but the first hold the warp */
typedef enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX } ShuffleKind;
typedef enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT } VoteKind;
typedef enum { CLOCK_CYCLES, CLOCK_NANOSECONDS } ClockKind;
typedef enum { TRAP_INSTRUCTION, TRAP_BREAKPOINT, TRAP_BAD_TARGET } TrapKind;
typedef enum { SYSTEM_VPRINTF, SYSTEM_ASSERT_FAIL, SYSTEM_MALLOC, SYSTEM_FREE } SystemCall;

/* Special registers that differ between threads or blocks. Those that a launch fixes are a LaunchValue. */
typedef enum {
    SPECIAL_TID_X,
    SPECIAL_TID_Y,
    SPECIAL_TID_Z,
    SPECIAL_LANEID,
    SPECIAL_LANEMASK_EQ,
    SPECIAL_LANEMASK_LE,
    SPECIAL_LANEMASK_LT,
    SPECIAL_LANEMASK_GE,
    SPECIAL_LANEMASK_GT,
    SPECIAL_WARPID, /* from here on, the same in every lane */
    SPECIAL_SMID,
    SPECIAL_CTAID_X,
    SPECIAL_CTAID_Y,
    SPECIAL_CTAID_Z,
    SPECIAL_CLUSTERID_X,
    SPECIAL_CLUSTERID_Y,
    SPECIAL_CLUSTERID_Z,
    SPECIAL_CLUSTER_CTAID_X,
    SPECIAL_CLUSTER_CTAID_Y,
    SPECIAL_CLUSTER_CTAID_Z,
    SPECIAL_CLUSTER_CTARANK,
} SpecialRegister;

/* A generic address is a space's own address in the low word and that space's window in the high word, so that cvta
 * is two moves. Any other high word is a global address. */
enum {
    WINDOW_SHARED = 0x7ff0,
    WINDOW_LOCAL = 0x7ff1,
    WINDOW_CONSTANT = 0x7ff2,
    WINDOW_PARAM = 0x7ff3,
};

/* A shared::cluster address has the block's rank plus one above this bit, or zero there for the running block. */
enum { CLUSTER_RANK_SHIFT = 24, CLUSTER_OFFSET_MASK = (1 << CLUSTER_RANK_SHIFT) - 1 };

#endif
