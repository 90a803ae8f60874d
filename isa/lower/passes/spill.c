/* Keeps the registers that are live at once within the kernel's budget, in two steps, as ptxas's code shows. Some of
 * the variables that are live from block to block are spilled: they are at home wherever a block starts or ends, and
 * the others are in registers there. Then, within each block, when a register is needed, the variable whose next read
 * is furthest away gives its own up. A variable keeps its name, and has gaps in its life. */
#include "isa/lower/passes/passes.h"
#include "isa/lower/passes/pressure.h"
#include "isa/lower/passes/stack.h"

#define DEAD UINT32_MAX
enum {
    FAR_OPS = 1 << 20,
    RECIPE_WEIGHT = 16,
    /* How far a batch of reloads looks ahead, and how many of the registers it may take: fitted to ptxas's code. */
    BATCH_OPS = 32,
    BATCH_PERCENT = 90,
    MAX_BATCH_WORDS = 256,
    RANK_BITS = 27, /* a bid has these below a 32-bit distance times a weight */
    MAX_RANK = (1 << RANK_BITS) - 1,
};
_Static_assert(RECIPE_WEIGHT <= 1 << (32 - RANK_BITS), "a bid must fit 64 bits");

typedef enum {
    ABSENT,  /* dead, or not yet written */
    AT_HOME, /* it has no register */
    CLEAN,   /* it has one, and its home has the same value */
    DIRTY,
} Residence;

typedef struct {
    uint32_t next_use; /* a position, which beyond the present block is notional; or DEAD */
    uint32_t rank;     /* in Spiller.residents */
    uint32_t block;    /* of a spilled variable: the last that had it as an operand, plus one */
    uint8_t residence;
    bool restored; /* already in this block */
} State;

typedef struct {
    Function *function;
    const Liveness *live;
    Homes *homes;
    const bool *spilled;
    LiveWalk *kept; /* the variables that are not spilled */
    uint32_t room;
    State *states;       /* by variable */
    uint32_t *residents; /* those that have registers */
    uint32_t resident_count;
    uint8_t *weights;              /* by variable: see weight_of */
    uint64_t *bids;                /* room for an Auction */
    STACK_OF(uint32_t) later_uses; /* for each operand left in the block, the next read of it after that op */
} Spiller;

static void set_residence(Spiller *spiller, uint32_t id, Residence residence)
{
    State *state = &spiller->states[id];
    if (residence >= CLEAN && state->residence < CLEAN) {
        state->rank = spiller->resident_count++;
        spiller->residents[state->rank] = id;
    } else if (residence < CLEAN && state->residence >= CLEAN) {
        uint32_t moved = spiller->residents[--spiller->resident_count];
        spiller->residents[state->rank] = moved;
        spiller->states[moved].rank = state->rank;
    }
    state->residence = (uint8_t)residence;
}

/* How willingly a variable gives up its register. Computing one again is much cheaper than a store and a load. */
static uint8_t weight_of(const Spiller *spiller, uint32_t id)
{
    if (g_array_index(spiller->function->variables, Variable, id).fixed)
        return 0;
    return can_recompute(spiller->homes, id) ? RECIPE_WEIGHT : 1;
}

static void evict(Spiller *spiller, uint32_t id, Instr *place)
{
    if (spiller->states[id].residence == DIRTY)
        save_before(spiller->homes, id, place, spiller->spilled[id]);
    set_residence(spiller, id, AT_HOME);
}

/* Of two residents, the one that will be idle longer for its weight, or else the first, bids more to leave. */
static uint64_t bid_of(const Spiller *spiller, uint32_t rank, uint32_t now)
{
    if (rank >= spiller->resident_count)
        return 0;
    uint32_t id = spiller->residents[rank];
    uint64_t idle = (uint64_t)(spiller->states[id].next_use - now) * spiller->weights[id];
    return idle ? idle << RANK_BITS | (MAX_RANK - rank) : 0;
}

/* A tournament among the residents: bids[count + rank] is a resident's own, and bids[i] below those is the higher of
 * bids[2 * i] and bids[2 * i + 1]. So bids[1] is the highest of all. */
typedef struct {
    uint64_t *bids;
    size_t count;
    uint32_t now;
} Auction;

static Auction start_auction(const Spiller *spiller, uint32_t now)
{
    uint64_t *bids = spiller->bids;
    size_t count = spiller->resident_count;
    for (uint32_t rank = 0; rank < count; rank++)
        bids[count + rank] = bid_of(spiller, rank, now);
    for (size_t i = count - 1; i; i--)
        bids[i] = MAX(bids[2 * i], bids[2 * i + 1]);
    return (Auction){ bids, count, now };
}

static void bid_again(const Spiller *spiller, const Auction *auction, uint32_t rank)
{
    size_t i = auction->count + rank;
    uint64_t bid = auction->bids[i] = bid_of(spiller, rank, auction->now);
    for (; i > 1; i /= 2) {
        bid = MAX(bid, auction->bids[i ^ 1]);
        auction->bids[i / 2] = bid;
    }
}

/* The last resident takes the rank of the one that leaves. */
static void evict_bidder(Spiller *spiller, const Auction *auction, uint32_t id, Instr *place)
{
    uint32_t rank = spiller->states[id].rank;
    evict(spiller, id, place);
    bid_again(spiller, auction, rank);
    bid_again(spiller, auction, spiller->resident_count);
}

/* Frees registers before an op, but none whose next use is `now`. An op that is too wide by itself gets more. */
static void make_room(Spiller *spiller, Instr *instr, uint32_t now, uint32_t wanted)
{
    if (!spiller->resident_count || spiller->resident_count + wanted <= spiller->room)
        return;
    Auction auction = start_auction(spiller, now);
    while (spiller->resident_count + wanted > spiller->room && auction.bids[1]) {
        uint32_t victim = spiller->residents[MAX_RANK - (auction.bids[1] & MAX_RANK)];
        evict_bidder(spiller, &auction, victim, instr);
        uint32_t other = other_half(spiller->homes, victim);
        if (spiller->states[other].residence >= CLEAN &&
            spiller->states[other].next_use == spiller->states[victim].next_use && spiller->weights[other])
            evict_bidder(spiller, &auction, other, instr);
    }
}

static void restore(Spiller *spiller, uint32_t id, Instr *place)
{
    restore_before(spiller->homes, id, place);
    set_residence(spiller, id, CLEAN);
    spiller->states[id].restored = true;
}

/* Where it needs one reload, ptxas also does the first of each value that the next ops read, even if other values must
 * give up their registers for that. */
static void restore_batch(Spiller *spiller, Instr *place)
{
    uint32_t batch[MAX_BATCH_WORDS], count = 0, most = MIN(spiller->room * BATCH_PERCENT / 100, MAX_BATCH_WORDS);
    for (const Instr *instr = place->next; instr && instr->position - place->position <= BATCH_OPS;
         instr = instr->next) {
        FOR_USES (use, instr) {
            if (count == most || !takes_register(spiller->function, *use) || can_recompute(spiller->homes, use->id))
                continue;
            State *state = &spiller->states[use->id];
            if (state->residence == AT_HOME && !state->restored && state->next_use == instr->position) {
                state->restored = true;
                batch[count++] = use->id;
            }
        }
    }
    make_room(spiller, place, place->position, count);
    for (uint32_t i = 0; i < count; i++)
        restore(spiller, batch[i], place);
}

static void restore_sources(Spiller *spiller, Instr *instr, uint32_t now)
{
    bool loads = false;
    FOR_OPERANDS (value, instr) {
        if (!takes_register(spiller->function, *value) || !is_read(instr, value))
            continue;
        if (spiller->states[value->id].residence == AT_HOME) {
            restore(spiller, value->id, instr);
            loads |= !can_recompute(spiller->homes, value->id);
        }
    }
    if (loads)
        restore_batch(spiller, instr);
    make_room(spiller, instr, now, 0);
}

static void visit_instr(Spiller *spiller, Instr *instr)
{
    uint32_t now = instr->position, births = 0;
    restore_sources(spiller, instr, now);
    uint32_t operand_count = instr->op.dst_count + 1U + instr->op.src_count;
    spiller->later_uses.count -= operand_count;
    const uint32_t *later = spiller->later_uses.at + spiller->later_uses.count;
    FOR_USES (use, instr) {
        if (!takes_register(spiller->function, *use))
            continue;
        spiller->states[use->id].next_use = later[use - instr->dst];
        if (later[use - instr->dst] == DEAD)
            set_residence(spiller, use->id, ABSENT);
    }
    FOR_RESULTS (result, instr) {
        if (takes_register(spiller->function, *result)) {
            spiller->states[result->id].next_use = now;
            births += spiller->states[result->id].residence < CLEAN;
        }
    }
    make_room(spiller, instr, now, births + callee_registers(spiller->function, instr));
    FOR_RESULTS (result, instr) {
        if (!takes_register(spiller->function, *result))
            continue;
        spiller->states[result->id].next_use = later[result - instr->dst];
        set_residence(spiller, result->id, later[result - instr->dst] == DEAD ? ABSENT : DIRTY);
        note_write(spiller->homes, result->id, instr);
    }
}

/* Spilled variables may be many, so each is looked at only in the blocks that name it. */
static void meet_spilled(Spiller *spiller, const Block *block, uint32_t id)
{
    if (!spiller->spilled[id] || spiller->states[id].block == block->index + 1)
        return;
    bool lives_on = is_live_at(spiller->live, id, exit_point(block));
    spiller->states[id] = (State){ .next_use = lives_on ? block->last->position + FAR_OPS : DEAD,
                                   .block = block->index + 1,
                                   .residence = AT_HOME };
}

/* Walks back through the block, and leaves each variable with its first use there. */
static void stack_later_uses(Spiller *spiller, const Block *block)
{
    for (const Instr *instr = block->last; instr; instr = step_back(instr)) {
        FOR_OPERANDS (value, instr) {
            if (is_variable(*value))
                meet_spilled(spiller, block, value->id);
            *STACK_PUSH(spiller->later_uses) = is_variable(*value) ? spiller->states[value->id].next_use : DEAD;
            if (is_variable(*value) && !is_read(instr, value))
                spiller->states[value->id].next_use = DEAD;
        }
        FOR_OPERANDS (value, instr) {
            if (is_variable(*value) && is_read(instr, value))
                spiller->states[value->id].next_use = instr->position;
        }
    }
}

static void leave_block(Spiller *spiller, const Block *block)
{
    for (uint32_t rank = spiller->resident_count; rank--;) {
        uint32_t id = spiller->residents[rank];
        if (spiller->spilled[id])
            evict(spiller, id, block->last);
    }
    for (uint32_t i = 0; i < spiller->kept->count; i++) {
        uint32_t id = spiller->kept->ids[i];
        if (spiller->states[id].residence == AT_HOME)
            restore_before(spiller->homes, id, block->last);
        spiller->states[id] = (State){ .next_use = DEAD };
    }
    spiller->resident_count = 0;
}

static void visit_block(Spiller *spiller, const Block *block)
{
    LiveWalk *kept = spiller->kept;
    live_walk_to(kept, entry_point(block));
    for (uint32_t i = 0; i < kept->count; i++) {
        if (takes_register(spiller->function, register_value(kept->ids[i])))
            set_residence(spiller, kept->ids[i], DIRTY);
    }
    live_walk_to(kept, exit_point(block));
    for (uint32_t i = 0; i < kept->count; i++)
        spiller->states[kept->ids[i]].next_use = block->last->position + 1;
    stack_later_uses(spiller, block);
    FOR_INSTRS (instr, block)
        visit_instr(spiller, instr);
    leave_block(spiller, block);
}

static void spill_to_fit(Function *function, const Liveness *live, const uint32_t *peaks, uint32_t room)
{
    uint32_t variable_count = function->variables->len;
    number_instrs(function);
    g_autoptr(Homes) homes = homes_new(function, live);
    g_autofree bool *spilled = choose_spilled(function, live, homes, peaks, room);
    g_autofree State *states = g_new(State, variable_count);
    g_autofree uint32_t *residents = g_new(uint32_t, variable_count);
    g_autofree uint8_t *weights = g_new(uint8_t, variable_count);
    g_autofree uint64_t *bids = g_new(uint64_t, 2 * (size_t)variable_count);
    g_auto(LiveWalk) kept = live_walk_start(live, spilled);
    Spiller spiller = { function, live, homes, spilled, &kept, room, states, residents, 0, weights, bids, { 0 } };
    for (uint32_t id = 0; id < variable_count; id++) {
        states[id] = (State){ .next_use = DEAD };
        weights[id] = weight_of(&spiller, id);
    }
    FOR_BLOCKS (block, function)
        visit_block(&spiller, block);
    g_free(spiller.later_uses.at);
}

void spill(Function *function)
{
    uint32_t budget = register_budget(function->lowering);
    const Liveness *live = liveness_of(function);
    g_autofree uint32_t *peaks = find_peaks(function, live);
    FOR_BLOCKS (block, function)
        function->peak_registers = MAX(function->peak_registers, peaks[block->index]);
    if (function->peak_registers <= budget)
        return;
    uint32_t room = budget - 1; /* about what ptxas loses to alignment */
    function->spill_address = (uint32_t)function->lowering->local_bytes;
    spill_to_fit(function, live, peaks, room);
    function->spill_bytes = (uint32_t)function->lowering->local_bytes - function->spill_address;
    forget_liveness(function);
    function->peak_registers = budget;
    if (function->lowering->optimise)
        schedule_reloads(function, room);
}
