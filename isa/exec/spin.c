/* Finding loops that only wait. Such a loop must let the warp's other lanes run, since one of them may hold the lock;
 * and when every warp is in one or blocked, the kernel is deadlocked. */
#include "isa/exec/state.h"
#include "isa/vectorised.h"

enum {
    QUIET_LOOPS = 1021, /* between looks at a loop that polls nothing; prime, to land on each loop of a nest in turn */
    PATIENT_LOOPS = 64, /* a polling loop yields after this many even if it counts as it waits */
};

/* Each lane's words are mixed one to one, so a change in a single register is never missed. */
VECTORISED static uint64_t hash_state(const Warp *warp, uint32_t lanes)
{
    const Program *program = warp->grid->setup.program;
    const Row *registers = warp->lanes.files[FILE_REGISTER];
    Row sums = { 0 };
    for (uint32_t i = 0; i < program->register_count; i++) {
#pragma GCC unroll 4
        for (uint32_t part = 0; part < ROW_PARTS; part++) {
            U32x8 mixed = (sums.part[part] ^ registers[i].part[part]) * 0x9E3779B1U;
            sums.part[part] = mixed ^ mixed >> 15;
        }
    }
    uint64_t hash = lanes, pairs[WARP_SIZE / 2];
    memcpy(pairs, &sums, sizeof pairs);
    for (uint32_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        hash = (hash ^ pairs[i] ^ (hash >> 29)) * UINT64_C(0xBF58476D1CE4E5B9);
    for (uint32_t i = 0; i < program->predicate_count; i++)
        hash = (hash ^ warp->lanes.predicates[i] ^ (hash >> 29)) * UINT64_C(0xBF58476D1CE4E5B9);
    return hash;
}

static void note_spinning(Warp *warp, const Op *op, uint32_t lanes)
{
    Spin *spin = &warp->spin;
    if (spin->lanes_epoch != spin->epoch)
        spin->lanes = 0;
    spin->lanes_epoch = spin->epoch;
    spin->lanes |= lanes;
    spin->line = op->line;
    running_step(warp)->flags |= STEP_SPINNING;
    end_burst(warp);
}

bool spin_check(Warp *warp, const Op *op, uint32_t lanes)
{
    Spin *spin = &warp->spin;
    uint64_t hash = hash_state(warp, lanes);
    bool compared = spin->watching;
    bool spins = compared && spin->pc == warp->pc && spin->hash == hash && spin->stores == warp->stores;
    if (spins)
        note_spinning(warp, op, lanes);
    else if (compared)
        spin->lanes &= ~lanes;

    spin->polled_loops += spin->polled;
    /* A sleep holds the whole warp up, and with it the lane that the sleepers may be waiting for. */
    bool backs_off = spin->polled && spin->slept;
    bool yields = warp->path_count && (spins || backs_off || spin->polled_loops >= PATIENT_LOOPS);
    if (yields)
        spin->polled_loops = 0;

    /* A look is a pair of branches, except that a loop which spins, or polls in a diverged warp, stays in view. */
    spin->watching = !yields && (!compared || spins || (spin->polled && warp->path_count));
    spin->wait = spin->watching || yields ? 0 : QUIET_LOOPS;
    spin->polled = spin->slept = false;
    spin->pc = warp->pc;
    spin->hash = hash;
    spin->stores = warp->stores;
    spin->epoch = warp->core->epoch;
    return yields;
}
