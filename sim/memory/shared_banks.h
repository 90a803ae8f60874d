/* How many passes a warp's access takes over the banks that shared memory and L1 have in common. */
#ifndef SIM_MEMORY_SHARED_BANKS_H
#define SIM_MEMORY_SHARED_BANKS_H

#include "isa/stream.h"

enum { BANK_BYTES = 4 };

typedef struct {
    uint16_t wavefronts;
    uint16_t conflicts; /* those beyond what the width of the access needs */
} BankPasses;

typedef enum {
    BANKS_PAIR,      /* a load of shared memory */
    BANKS_BROADCAST, /* a store, or a load through L1 */
    BANKS_SERIALISE, /* an atomic: lanes on one word go one after another */
} BankRule;

BankPasses shared_bank_passes(const Access *access, BankRule rule, uint32_t banks);

/* An instruction mostly repeats its pattern of addresses, shifted: that changes no conflict. All zero is empty. */
typedef struct {
    Row pattern;
    uint32_t mask, shape;
    BankPasses passes;
} BankMemo;

static inline uint32_t bank_pattern_base(const Access *access)
{
    return access->low.u32[0] & ~(BANK_BYTES - 1U);
}

static inline uint32_t bank_shape(const Access *access, BankRule rule)
{
    return access->bytes << 8 | rule;
}

BankPasses bank_memo_renew(BankMemo *memo, const Access *access, BankRule rule, uint32_t banks);

static inline BankPasses shared_bank_passes_memoised(const Access *access, BankRule rule, uint32_t banks,
                                                     BankMemo *memo)
{
    U32x8 departure = { 0 };
#pragma GCC unroll 4
    for (uint32_t i = 0; i < ROW_PARTS; i++)
        departure |= memo->pattern.part[i] ^ (access->low.part[i] - bank_pattern_base(access));
    uint64_t quarters[4];
    memcpy(quarters, &departure, sizeof quarters);
    bool is_same = !(quarters[0] | quarters[1] | quarters[2] | quarters[3]) && memo->mask == access->mask &&
                   memo->shape == bank_shape(access, rule);
    return is_same ? memo->passes : bank_memo_renew(memo, access, rule, banks);
}

#endif
