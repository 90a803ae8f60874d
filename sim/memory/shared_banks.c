#include "sim/memory/shared_banks.h"

#include "isa/vectorised.h"

enum { MAX_BANKS = 64 };

static inline uint32_t word_of(const Access *access, uint32_t lane)
{
    return access->low.u32[lane] / BANK_BYTES;
}

/* One lane for each distinct word. Each lane signs a table by its word's hash, and the last to sign stands for the
 * word; lanes whose place was taken by another word try again. */
static inline uint32_t distinct_lanes(const Access *access, uint32_t lanes)
{
    enum { HASH_BITS = 10 };
    uint8_t signatures[1 << HASH_BITS];
    uint32_t hashes[WARP_SIZE], distinct = 0;
    FOR_LANES (lane)
        hashes[lane] = word_of(access, lane) * 0x9E3779B9U >> (32 - HASH_BITS);
    while (lanes) {
        uint32_t unsettled = 0;
        FOR_ACTIVE_LANES (lane, lanes)
            signatures[hashes[lane]] = (uint8_t)lane;
        FOR_ACTIVE_LANES (lane, lanes) {
            uint32_t last = signatures[hashes[lane]];
            distinct |= 1U << last;
            unsettled |= (uint32_t)(word_of(access, last) != word_of(access, lane)) << lane;
        }
        lanes = unsettled;
    }
    return distinct;
}

/* Count distinct words, not lanes: a bank broadcasts one word to every lane that reads it, and takes one of the writes
 * (CUDA C++ Programming Guide, "Shared Memory"). A wide access is aligned, so its first word stands for all. */
static inline uint32_t deepest_bank(const Access *access, uint32_t lanes, BankRule rule, uint32_t banks)
{
    uint8_t depths[MAX_BANKS] = { 0 }, deepest = 0;
    FOR_ACTIVE_LANES (lane, rule == BANKS_SERIALISE ? lanes : distinct_lanes(access, lanes)) {
        uint8_t depth = ++depths[word_of(access, lane) & (banks - 1)];
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

static bool pairs_share(const Access *access, uint32_t distance)
{
    FOR_ACTIVE_LANES (lane, access->mask)
        if ((access->mask >> (lane ^ distance) & 1) && access->low.u32[lane] != access->low.u32[lane ^ distance])
            return false;
    return true;
}

/* A wide access is served in parts of as many lanes as the banks have room for: half a warp for 8 bytes, and a quarter
 * for 16. Where a load's lanes read in pairs, with the lane 1 or 2 away, a part holds twice as many. */
VECTORISED BankPasses shared_bank_passes(const Access *access, BankRule rule, uint32_t banks)
{
    uint32_t part_lanes = WARP_SIZE * BANK_BYTES / MAX(access->bytes, BANK_BYTES);
    if (part_lanes < WARP_SIZE && rule == BANKS_PAIR && (pairs_share(access, 1) || pairs_share(access, 2)))
        part_lanes *= 2;
    uint32_t distances = 0;
    FOR_LANES (lane)
        distances |= access->low.u32[lane] / BANK_BYTES - access->low.u32[0] / BANK_BYTES;
    if (part_lanes == WARP_SIZE && rule != BANKS_SERIALISE && distances < banks) /* no two words in one bank */
        return (BankPasses){ 1, 0 };
    BankPasses passes = { 0, 0 };
    for (uint32_t first = 0; first < WARP_SIZE; first += part_lanes) {
        uint32_t lanes = access->mask & (ALL_LANES >> (WARP_SIZE - part_lanes) << first);
        uint32_t depth = deepest_bank(access, lanes, rule, banks);
        passes.wavefronts += (uint16_t)depth;
        passes.conflicts += (uint16_t)(depth - (depth > 0));
    }
    return passes;
}

BankPasses bank_memo_renew(BankMemo *memo, const Access *access, BankRule rule, uint32_t banks)
{
    uint32_t base = bank_pattern_base(access);
    FOR_LANES (lane)
        memo->pattern.u32[lane] = access->low.u32[lane] - base;
    memo->mask = access->mask;
    memo->shape = bank_shape(access, rule);
    return memo->passes = shared_bank_passes(access, rule, banks);
}
