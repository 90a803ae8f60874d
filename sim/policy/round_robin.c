/* Round-robin placement: one block for each SM in turn, and round again; too few for all are spread evenly. A launch's
 * first round leaves out the SMs that have blocks. The dispatcher has the same rule inline, and uses that for this
 * name.
 */
#include "sim/policy/policy.h"

typedef struct {
    uint64_t launch, first_block, count;
    uint32_t next_sm;
    bool is_first;
} Round;

static Round new_round(const PolicyUnit *dispatcher, const PolicyPlacement *placement, bool is_first)
{
    uint64_t left = placement->launch->blocks - placement->block;
    return (Round){ placement->launch->number, placement->block, left < dispatcher->sms ? left : dispatcher->sms, 0,
                    is_first };
}

static uint32_t next_in_round(const PolicyUnit *dispatcher, const PolicyPlacement *placement, Round *round)
{
    while (round->next_sm < dispatcher->sms) {
        const PolicyRoom *room = &placement->rooms[round->next_sm++];
        bool is_due = (placement->block - round->first_block) * dispatcher->sms < round->next_sm * round->count;
        if (is_due && room->room && !(round->is_first && room->blocks))
            return round->next_sm - 1;
    }
    return NO_SM;
}

static uint32_t place_block(PolicyUnit *dispatcher, const PolicyPlacement *placement)
{
    Round *round = dispatcher->state;
    if (round->launch != placement->launch->number)
        *round = new_round(dispatcher, placement, true);
    uint32_t sm = next_in_round(dispatcher, placement, round);
    if (sm != NO_SM)
        return sm;
    *round = new_round(dispatcher, placement, false);
    return next_in_round(dispatcher, placement, round);
}

POLICY(.name = "round-robin", .help = "each SM in turn", .state_bytes = sizeof(Round), .place_block = place_block);
