/* Each variable is followed backwards from its uses, in leaps over the stretches of blocks that do not touch it. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/stack.h"
#include "isa/lower/passes/stretches.h"

typedef struct {
    uint32_t key, item;
} Pair;

typedef STACK_OF(Pair) Pairs;
typedef STACK_OF(Run) Runs;

static void add_pair(Pairs *pairs, uint32_t key, uint32_t item)
{
    *STACK_PUSH(*pairs) = (Pair){ key, item };
}

/* Groups the items by key, keeping their order, and frees the pairs. */
static Lists group_pairs(Pairs *pairs, uint32_t key_count)
{
    Lists lists = { g_new0(uint32_t, key_count + 2), g_new(uint32_t, pairs->count + 1) };
    for (size_t i = 0; i < pairs->count; i++)
        lists.first[pairs->at[i].key + 2]++;
    for (uint32_t key = 0; key < key_count; key++)
        lists.first[key + 2] += lists.first[key + 1];
    for (size_t i = 0; i < pairs->count; i++) {
        Pair pair = pairs->at[i];
        lists.items[lists.first[pair.key + 1]++] = pair.item;
    }
    g_free(pairs->at);
    return lists;
}

static void lists_clear(Lists *lists)
{
    g_free(lists->first);
    g_free(lists->items);
}

void liveness_clear(Liveness *liveness)
{
    g_free(liveness->first_run);
    g_free(liveness->runs);
    lists_clear(&liveness->kills);
}

typedef struct {
    const Function *function;
    Pairs reads, kills;            /* (variable, block) */
    uint32_t *read_in, *killed_in; /* by variable: the last such block, plus one */
    uint32_t *earliest; /* by variable: the first block that a write can reach the start of; 0 if none does */
} Scan;

static void note_read(Scan *scan, const Block *block, uint32_t id)
{
    if (scan->killed_in[id] != block->index + 1 && scan->read_in[id] != block->index + 1)
        add_pair(&scan->reads, id, block->index);
    scan->read_in[id] = block->index + 1;
}

static void scan_block(Scan *scan, const Block *block, uint32_t earliest)
{
    FOR_INSTRS (instr, block) {
        FOR_USES (use, instr) {
            if (is_variable(*use))
                note_read(scan, block, use->id);
        }
        FOR_RESULTS (result, instr) {
            if (!is_variable(*result))
                continue;
            if (!scan->earliest[result->id])
                scan->earliest[result->id] = earliest;
            if (result->merges) {
                note_read(scan, block, result->id);
            } else if (scan->killed_in[result->id] != block->index + 1) {
                add_pair(&scan->kills, result->id, block->index);
                scan->killed_in[result->id] = block->index + 1;
            }
        }
    }
}

/* Returns, for each variable, the blocks that read it before they write it. */
static Lists scan_function(Liveness *live, uint32_t *earliest)
{
    const Function *function = live->function;
    uint32_t count = function->variables->len;
    g_autofree uint32_t *read_in = g_new0(uint32_t, count + 1);
    g_autofree uint32_t *killed_in = g_new0(uint32_t, count + 1);
    Scan scan = { function, { 0 }, { 0 }, read_in, killed_in, NULL };
    scan.earliest = earliest;
    const Block *outermost = NULL;
    FOR_BLOCKS (block, function) {
        if (!block->loop || (block->loop == block && !block->outer_loop))
            outermost = block->loop;
        scan_block(&scan, block, function->irreducible ? 1 : outermost ? outermost->index : block->index + 1);
    }
    live->kills = group_pairs(&scan.kills, count);
    return group_pairs(&scan.reads, count);
}

uint32_t after_last_kill(const Liveness *live, uint32_t id, uint32_t end)
{
    uint32_t low = live->kills.first[id], high = live->kills.first[id + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (live->kills.items[middle] < end)
            low = middle + 1;
        else
            high = middle;
    }
    return low == live->kills.first[id] ? 0 : live->kills.items[low - 1] + 1;
}

typedef struct {
    const Liveness *live;
    const Stretch *stretches;
    uint32_t id, earliest;
    uint32_t *reached; /* by block: the last variable, plus one, that was followed to its entry */
    uint32_t *work;
    uint32_t work_count;
    Runs found; /* in no order, and they may overlap */
} Search;

/* Most touch the one before, and joining those at once leaves little to sort. */
static void add_found(Search *search, Run run)
{
    Run *last = search->found.count ? &search->found.at[search->found.count - 1] : NULL;
    if (last && run.first <= last->end && last->first <= run.end)
        *last = (Run){ MIN(run.first, last->first), MAX(run.end, last->end) };
    else
        *STACK_PUSH(search->found) = run;
}

static void reach_entry(Search *search, uint32_t block)
{
    if (search->reached[block] == search->id + 1 || block < search->earliest)
        return;
    search->reached[block] = search->id + 1;
    search->work[search->work_count++] = block;
}

static void follow_block(Search *search, const Block *block)
{
    uint32_t untouched = MAX(after_last_kill(search->live, search->id, block->index), search->earliest);
    uint32_t start = longest_stretch(search->stretches, block->index, untouched);
    add_found(search, (Run){ 2 * start, entry_point(block) + 1 });
    reach_entry(search, start);
    for (uint32_t i = 0; i < block->pred_count; i++) {
        uint32_t pred = block->preds[i]->index;
        if ((start <= pred && pred < block->index) || pred + 1 < search->earliest)
            continue;
        add_found(search, (Run){ 2 * pred + 1, 2 * pred + 2 });
        if (after_last_kill(search->live, search->id, pred + 1) != pred + 1)
            reach_entry(search, pred);
    }
}

static int compare_runs(const void *first, const void *second)
{
    const Run *a = first;
    const Run *b = second;
    return (a->first > b->first) - (a->first < b->first);
}

/* Sorts and joins what was found. */
static void add_runs(Runs *found, Runs *runs)
{
    if (!found->count)
        return;
    qsort(found->at, found->count, sizeof(Run), compare_runs);
    Run run = found->at[0];
    for (uint32_t i = 1; i < found->count; i++) {
        if (found->at[i].first > run.end) {
            *STACK_PUSH(*runs) = run;
            run.first = found->at[i].first;
        }
        run.end = MAX(run.end, found->at[i].end);
    }
    *STACK_PUSH(*runs) = run;
    found->count = 0;
}

Liveness find_liveness(const Function *function)
{
    uint32_t block_count = function->blocks->len, variable_count = function->variables->len;
    Liveness live = { .function = function, .first_run = g_new0(uint32_t, variable_count + 1) };
    g_autofree uint32_t *earliest = g_new0(uint32_t, variable_count + 1);
    Lists reads = scan_function(&live, earliest);
    g_autofree Stretch *stretches = find_stretches(function);
    g_autofree uint32_t *reached = g_new0(uint32_t, block_count);
    g_autofree uint32_t *work = g_new(uint32_t, block_count);
    Search search = { .live = &live, .stretches = stretches, .reached = reached, .work = work };
    Runs runs = { g_new(Run, 1), 0, 1 };
    for (uint32_t id = 0; id < variable_count; id++) {
        search.id = id;
        search.earliest = earliest[id];
        for (uint32_t i = reads.first[id]; earliest[id] && i < reads.first[id + 1]; i++)
            reach_entry(&search, reads.items[i]);
        while (search.work_count)
            follow_block(&search, block_at(function, work[--search.work_count]));
        add_runs(&search.found, &runs);
        live.first_run[id + 1] = runs.count;
    }
    live.runs = runs.at;
    g_free(search.found.at);
    lists_clear(&reads);
    return live;
}

bool is_live_at(const Liveness *live, uint32_t id, uint32_t point)
{
    uint32_t low = live->first_run[id], high = live->first_run[id + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (live->runs[middle].end <= point)
            low = middle + 1;
        else if (live->runs[middle].first > point)
            high = middle;
        else
            return true;
    }
    return false;
}

uint32_t *count_live_registers(const Liveness *live)
{
    uint32_t point_count = 2 * live->function->blocks->len;
    uint32_t *counts = g_new0(uint32_t, point_count + 1);
    for (uint32_t id = 0; id < live->function->variables->len; id++) {
        FOR_RUNS (run, live, id) {
            bool counts_for_one = takes_register(live->function, register_value(id));
            counts[run->first] += counts_for_one;
            counts[run->end] -= counts_for_one;
        }
    }
    for (uint32_t point = 1; point < point_count; point++)
        counts[point] += counts[point - 1];
    return counts;
}

LiveWalk live_walk_start(const Liveness *live, const bool *left_out)
{
    uint32_t count = live->function->variables->len;
    Pairs starts = { 0 };
    for (uint32_t id = 0; id < count; id++) {
        if (left_out && left_out[id])
            continue;
        FOR_RUNS (run, live, id)
            add_pair(&starts, run->first, id);
    }
    return (LiveWalk){ .ids = g_new(uint32_t, count + 1),
                       .ends = g_new(uint32_t, count + 1),
                       .starts = group_pairs(&starts, 2 * live->function->blocks->len),
                       .next_run = g_memdup2(live->first_run, (count + 1) * sizeof(uint32_t)),
                       .runs = live->runs };
}

void live_walk_to(LiveWalk *walk, uint32_t point)
{
    uint32_t *ids = walk->ids, *ends = walk->ends, kept = 0;
    for (uint32_t i = 0, count = walk->count; i < count; i++) {
        ids[kept] = ids[i];
        ends[kept] = ends[i];
        kept += ends[i] > point;
    }
    for (uint32_t i = walk->starts.first[walk->next_point]; i < walk->starts.first[point + 1]; i++) {
        ids[kept] = walk->starts.items[i];
        ends[kept] = walk->runs[walk->next_run[ids[kept]]++].end;
        kept += ends[kept] > point;
    }
    walk->count = kept;
    walk->next_point = point + 1;
}

void live_walk_clear(LiveWalk *walk)
{
    g_free(walk->ids);
    g_free(walk->ends);
    g_free(walk->next_run);
    lists_clear(&walk->starts);
}
