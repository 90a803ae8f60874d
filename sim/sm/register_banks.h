/* A sub-core's register banks. Each delivers so many operands a cycle, and an instruction has a few cycles to get its
 * own. When the banks fall further behind than that, the next instruction cannot issue (Huerta et al.). */
#ifndef SIM_SM_REGISTER_BANKS_H
#define SIM_SM_REGISTER_BANKS_H

#include "sim/config/config.h"

/* A count below 128 for each of up to eight banks, a byte each. */
typedef uint64_t BankCounts;
#define EACH_BANK UINT64_C(0x0101010101010101)

typedef struct {
    BankCounts queued; /* reads that were still to be done at the start of `cycle` */
    uint64_t cycle;
    BankCounts headroom; /* added to a queue that is too long, it sets the top bit */
    BankCounts ports;
    uint64_t most_cycles; /* in which they do no more than 127 */
} RegisterBanks;

static inline RegisterBanks register_banks_new(const Config *config)
{
    uint32_t ports = config->registers.ports_per_bank;
    return (RegisterBanks){ .headroom = (127 - config->registers.read_cycles * ports) * EACH_BANK,
                            .ports = ports * EACH_BANK,
                            .most_cycles = 127 / ports };
}

/* Returns the cycles that the next instruction loses. */
static inline uint32_t register_banks_read(RegisterBanks *banks, BankCounts reads, uint64_t cycle)
{
    const BankCounts top_bits = EACH_BANK << 7;
    /* Subtract what has been done since, stopping at zero: a count that falls below it loses its borrowed top bit. */
    BankCounts left = (banks->queued | top_bits) - MIN(cycle - banks->cycle, banks->most_cycles) * banks->ports;
    BankCounts kept = left & top_bits, queued = (left & (kept - (kept >> 7))) + reads;
    banks->queued = queued;
    banks->cycle = cycle;
    uint32_t lost_cycles = 0;
    for (queued += banks->headroom; G_UNLIKELY(queued & top_bits); queued -= banks->ports)
        lost_cycles++;
    return lost_cycles;
}

#endif
