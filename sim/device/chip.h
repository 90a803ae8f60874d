/* The timed parts of one GPU: its SMs, its memory partitions, the crossbar between them, and the block dispatcher. */
#ifndef SIM_DEVICE_CHIP_H
#define SIM_DEVICE_CHIP_H

#include "sim/device/dispatcher.h"
#include "sim/memory/partition.h"

/* How the work of a window is cut up for the host's threads. A share has consecutive SMs and consecutive partitions. */
typedef struct {
    uint32_t threads, count;
    uint32_t *first_sms, *first_partitions; /* of each share, and then their counts */
} Shares;

struct Chip {
    const Config *config;
    Gpu *gpu;
    Hub *hub;
    const Shares *shares;
    Sm **sms; /* NULL until it gets a block */
    Partition **partitions;
    Workbench **workbenches; /* by thread */
    News *news;              /* by share */
    Crossbar *requests, *responses;
    Roster *roster;
    Dispatcher *dispatcher;
    Run *runs[MAX_ACCOUNTS + 1]; /* by account */
    uint32_t run_count;
    uint32_t hub_requests; /* that L2 has yet to answer */
};

Chip *chip_new(Gpu *gpu, const Shares *shares);
void chip_free(Chip *chip);

static inline bool chip_is_awake(const Chip *chip)
{
    return chip && (chip->run_count || chip->hub_requests);
}

/* The shares or the length of a window have changed. */
void chip_rewire(Chip *chip);
void chip_set_clock(Chip *chip, uint32_t mhz);

/* It must not be awake. */
void chip_empty_l2(Chip *chip);

Sm *chip_sm(Chip *chip, uint32_t number);

/* One share of each phase of a window. */
void chip_run_sms(Chip *chip, uint32_t share, uint32_t thread, uint64_t start_cycle, uint64_t end_cycle);
void chip_run_memory(Chip *chip, uint32_t share, uint64_t start_cycle, uint64_t end_cycle);

/* After a window: tells the hub what has reached it; and once the fabric has run, sends on what the hub has got. */
void chip_fill_hub(Chip *chip);
void chip_drain_hub(Chip *chip);

#endif
