#include "isa/lower/passes/pressure.h"

#include <math.h>

uint32_t callee_registers(const Function *function, const Instr *instr)
{
    enum { ROUTINE_REGISTERS = 10 }; /* of ptxas's slow paths for f64 roots and reciprocals */
    if (instr->op.opcode == OP_ROUTINE && instr->op.dst_count == 2)
        return ROUTINE_REGISTERS - instr->op.dst_count;
    if (instr->op.opcode != OP_CALL || instr->callee->cycle == function->cycle)
        return 0;
    return instr->callee->peak_registers - MIN(instr->callee->peak_registers, instr->op.dst_count);
}

static uint32_t block_peak(const Liveness *live, const Block *block, uint32_t count, Sighting *sightings)
{
    uint32_t peak = 0;
    for (const Instr *instr = block->last; instr; instr = step_back(instr)) {
        uint32_t after = count + callee_registers(live->function, instr);
        FOR_OPERANDS (value, instr) {
            if (!takes_register(live->function, *value))
                continue;
            bool *is_live = live_flag(live, sightings, block, value->id), was_live = *is_live;
            *is_live = is_read(instr, value);
            count = count + *is_live - was_live;
            after += !*is_live && !was_live;
        }
        peak = MAX(peak, after);
    }
    return peak;
}

uint32_t *find_peaks(const Function *function, const Liveness *live)
{
    uint32_t *peaks = g_new(uint32_t, function->blocks->len);
    g_autofree uint32_t *counts = count_live_registers(live);
    g_autofree Sighting *sightings = g_new0(Sighting, function->variables->len + 1);
    FOR_BLOCKS (block, function)
        peaks[block->index] = block_peak(live, block, counts[exit_point(block)], sightings);
    return peaks;
}

/* Registers beyond the room that there is. */
typedef struct {
    int32_t on_entry, at_peak;
    float frequency; /* of the block */
} Excess;

/* The blocks whose entries are in a run have the indices from first_entry up to entry_end. */
static uint32_t first_entry(const Run *run)
{
    return (run->first + 1) / 2;
}

static uint32_t entry_end(const Run *run)
{
    return (run->end + 1) / 2;
}

typedef struct {
    float cost;   /* of keeping it at home: how often it is read or written */
    float relief; /* the root of how often the overfull blocks that it is live in run: ptxas favours cheap over long */
    uint32_t id;
} Candidate;

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *a = first;
    const Candidate *b = second;
    double difference = (double)a->cost * b->relief - (double)b->cost * a->relief;
    return difference < 0 || (difference == 0 && a->id < b->id) ? -1 : 1;
}

static void add_costs(const Homes *homes, const Block *block, Candidate *candidates)
{
    const float recipe_cost = 0.25F; /* beside a load or a store */
    FOR_INSTRS (instr, block) {
        FOR_OPERANDS (value, instr) {
            if (is_variable(*value))
                candidates[value->id].cost += frequency(block) * (can_recompute(homes, value->id) ? recipe_cost : 1);
        }
    }
}

/* Those that are live in an overfull block, and give most relief for their cost first. The caller frees the array. */
static GArray *rank_candidates(const Function *function, const Liveness *live, const Homes *homes, const Excess *excess)
{
    g_autofree Candidate *all = g_new0(Candidate, function->variables->len);
    g_autofree double *relief_before = g_new0(double, function->blocks->len + 1);
    FOR_BLOCKS (block, function) {
        add_costs(homes, block, all);
        relief_before[block->index + 1] =
            relief_before[block->index] + (excess[block->index].at_peak > 0 ? frequency(block) : 0);
    }
    GArray *ranked = g_array_new(false, false, sizeof(Candidate));
    for (uint32_t id = 0; id < function->variables->len; id++) {
        all[id].id = id;
        FOR_RUNS (run, live, id)
            all[id].relief += (float)(relief_before[entry_end(run)] - relief_before[first_entry(run)]);
        all[id].relief = sqrtf(all[id].relief);
        if (all[id].relief > 0 && takes_register(function, register_value(id)))
            g_array_append_val(ranked, all[id]);
    }
    g_array_sort(ranked, compare_candidates);
    return ranked;
}

/* How many of the variables that are live on entry to each block have been spilled. */
typedef struct {
    int32_t *steps; /* by block: its count, less that of the block before */
    int32_t *sums;  /* of ranges of the steps, as in Fenwick, "A New Data Structure for Cumulative Frequency Tables" */
    uint32_t block_count;
} Tally;

static void add_from(Tally *tally, uint32_t index, int32_t change)
{
    tally->steps[index] += change;
    for (uint32_t end = index + 1; end <= tally->block_count; end += end & -end)
        tally->sums[end] += change;
}

static int32_t count_before(const Tally *tally, uint32_t index)
{
    int32_t count = 0;
    for (uint32_t end = index; end; end -= end & -end)
        count += tally->sums[end];
    return count;
}

/* A block that is overfull only in its middle can also lend itself a register, with a store and a load. */
static bool is_worth_spilling(const Liveness *live, const Excess *excess, const Tally *tally,
                              const Candidate *candidate)
{
    const float loan_cost = 8; /* in reads and writes, several of which share each load and store */
    float relief = 0;
    FOR_RUNS (run, live, candidate->id) {
        int32_t spilled = count_before(tally, first_entry(run));
        for (uint32_t index = first_entry(run); index < entry_end(run); index++) {
            spilled += tally->steps[index];
            relief += excess[index].at_peak > spilled ? excess[index].frequency : 0;
            if (excess[index].on_entry > spilled || candidate->cost < loan_cost * relief)
                return true;
        }
    }
    return false;
}

/* ptxas makes room for a rare block beforehand, not within it. */
bool *choose_spilled(const Function *function, const Liveness *live, const Homes *homes, const uint32_t *peaks,
                     uint32_t room)
{
    g_autofree uint32_t *counts = count_live_registers(live);
    g_autofree Excess *excess = g_new0(Excess, function->blocks->len);
    FOR_BLOCKS (block, function)
        excess[block->index] =
            (Excess){ (int32_t)((block->rare ? peaks[block->index] : counts[entry_point(block)]) - room),
                      (int32_t)(peaks[block->index] - room), frequency(block) };
    g_autoptr(GArray) ranked = rank_candidates(function, live, homes, excess);
    g_autofree int32_t *steps = g_new0(int32_t, function->blocks->len + 1);
    g_autofree int32_t *sums = g_new0(int32_t, function->blocks->len + 1);
    Tally tally = { steps, sums, function->blocks->len };
    bool *spilled = g_new0(bool, function->variables->len);
    for (uint32_t rank = 0; rank < ranked->len; rank++) {
        const Candidate *candidate = &g_array_index(ranked, Candidate, rank);
        if (!is_worth_spilling(live, excess, &tally, candidate))
            continue;
        spilled[candidate->id] = true;
        FOR_RUNS (run, live, candidate->id) {
            add_from(&tally, first_entry(run), 1);
            add_from(&tally, entry_end(run), -1);
        }
    }
    return spilled;
}
