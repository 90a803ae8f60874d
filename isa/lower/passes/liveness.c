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

void lists_clear(Lists *lists)
{
    g_free(lists->first);
    g_free(lists->items);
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

/* The place in Liveness.kills of the first block from `end` on that overwrites a variable. */
static uint32_t first_kill_from(const Liveness *live, uint32_t id, uint32_t end)
{
    uint32_t low = live->kills.first[id], high = live->kills.first[id + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (live->kills.items[middle] < end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The index, plus one, of the variable's kill before that place; or 0. */
static uint32_t after_kill_before(const Liveness *live, uint32_t id, uint32_t place)
{
    return place == live->kills.first[id] ? 0 : live->kills.items[place - 1] + 1;
}

uint32_t after_last_kill(const Liveness *live, uint32_t id, uint32_t end)
{
    return after_kill_before(live, id, first_kill_from(live, id, end));
}

typedef struct {
    const Liveness *live;
    const Stretch *stretches;
    Lists preds; /* by block */
    uint32_t id, earliest;
    uint32_t *reached; /* by block: the last variable, plus one, that was followed to its entry */
    uint32_t *work;
    uint32_t work_count;
    uint32_t kill;                 /* the place among the variable's kills that was last looked at */
    uint32_t leapt_from, leapt_to; /* the end and the start of the latest leap */
    Runs found;                    /* most come before the one that was found last, and they may overlap */
} Search;

/* As after_last_kill, but in steps from the last answer, which is nearly always close. */
static uint32_t after_nearby_kill(Search *search, uint32_t end)
{
    enum { NEARBY = 4 };
    const Lists *kills = &search->live->kills;
    uint32_t first = kills->first[search->id], last = kills->first[search->id + 1];
    for (uint32_t step = 0; step < NEARBY; step++) {
        if (search->kill > first && kills->items[search->kill - 1] >= end)
            search->kill--;
        else if (search->kill < last && kills->items[search->kill] < end)
            search->kill++;
        else
            return after_kill_before(search->live, search->id, search->kill);
    }
    search->kill = first_kill_from(search->live, search->id, end);
    return after_kill_before(search->live, search->id, search->kill);
}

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

static void follow_block(Search *search, uint32_t block)
{
    if (search->leapt_to < block && block <= search->leapt_from)
        return;
    uint32_t after_kill = after_nearby_kill(search, block);
    uint32_t start = longest_stretch(search->stretches, block, MAX(after_kill, search->earliest));
    add_found(search, (Run){ 2 * start, 2 * block + 1 });
    if (start < block) {
        search->leapt_from = block;
        search->leapt_to = start;
        reach_entry(search, start);
    }
    for (uint32_t i = search->preds.first[block]; i < search->preds.first[block + 1]; i++) {
        uint32_t pred = search->preds.items[i];
        if ((start <= pred && pred < block) || pred + 1 < search->earliest)
            continue;
        add_found(search, (Run){ 2 * pred + 1, 2 * pred + 2 });
        if (after_nearby_kill(search, pred + 1) != pred + 1)
            reach_entry(search, pred);
    }
}

/* From the last block to the first, as far as loops allow, so that a leap spares the reads that it passes. */
static void follow_reads(Search *search, const uint32_t *reads, uint32_t count)
{
    search->kill = search->live->kills.first[search->id + 1];
    search->leapt_from = search->leapt_to = 0;
    while (count || search->work_count) {
        if (count && (!search->work_count || reads[count - 1] > search->work[search->work_count - 1]))
            reach_entry(search, reads[--count]);
        else
            follow_block(search, search->work[--search->work_count]);
    }
}

static int compare_runs(const void *first, const void *second)
{
    const Run *a = first;
    const Run *b = second;
    return (a->first < b->first) - (a->first > b->first);
}

/* Latest first. Few are far from their places, so inserting each is quickest, unless that turns out otherwise. */
static void sort_runs(Runs *runs)
{
    enum { MOVES_PER_RUN = 8 };
    uint64_t moves = 0;
    for (uint32_t next = 1; next < runs->count; next++) {
        Run run = runs->at[next];
        uint32_t place = next;
        for (; place && runs->at[place - 1].first < run.first; place--)
            runs->at[place] = runs->at[place - 1];
        runs->at[place] = run;
        moves += next - place;
        if (moves > (uint64_t)MOVES_PER_RUN * runs->count) {
            qsort(runs->at, runs->count, sizeof(Run), compare_runs);
            return;
        }
    }
}

/* Sorts and joins what was found. */
static void add_runs(Runs *found, Runs *runs)
{
    if (!found->count)
        return;
    sort_runs(found);
    Run run = found->at[--found->count];
    while (found->count) {
        Run next = found->at[--found->count];
        if (next.first > run.end) {
            *STACK_PUSH(*runs) = run;
            run.first = next.first;
        }
        run.end = MAX(run.end, next.end);
    }
    *STACK_PUSH(*runs) = run;
}

static Lists list_preds(const Function *function)
{
    Pairs preds = { 0 };
    FOR_BLOCKS (block, function) {
        for (uint32_t i = 0; i < block->pred_count; i++)
            add_pair(&preds, block->index, block->preds[i]->index);
    }
    return group_pairs(&preds, function->blocks->len);
}

static Liveness find_liveness(const Function *function)
{
    uint32_t block_count = function->blocks->len, variable_count = function->variables->len;
    Liveness live = { .function = function, .first_run = g_new0(uint32_t, variable_count + 1) };
    g_autofree uint32_t *earliest = g_new0(uint32_t, variable_count + 1);
    Lists reads = scan_function(&live, earliest);
    g_autofree Stretch *stretches = find_stretches(function);
    g_autofree uint32_t *reached = g_new0(uint32_t, block_count);
    g_autofree uint32_t *work = g_new(uint32_t, block_count);
    Search search = {
        .live = &live, .stretches = stretches, .preds = list_preds(function), .reached = reached, .work = work
    };
    Runs runs = { g_new(Run, 1), 0, 1 };
    for (uint32_t id = 0; id < variable_count; id++) {
        search.id = id;
        search.earliest = earliest[id];
        if (earliest[id])
            follow_reads(&search, reads.items + reads.first[id], reads.first[id + 1] - reads.first[id]);
        add_runs(&search.found, &runs);
        live.first_run[id + 1] = runs.count;
    }
    live.runs = runs.at;
    g_free(search.found.at);
    lists_clear(&search.preds);
    lists_clear(&reads);
    return live;
}

const Liveness *liveness_of(Function *function)
{
    if (!function->liveness) {
        function->liveness = g_new(Liveness, 1);
        *function->liveness = find_liveness(function);
    }
    return function->liveness;
}

void forget_liveness(Function *function)
{
    if (!function->liveness)
        return;
    g_free(function->liveness->first_run);
    g_free(function->liveness->runs);
    lists_clear(&function->liveness->kills);
    g_clear_pointer(&function->liveness, g_free);
}

const Run *find_run(const Liveness *live, uint32_t id, uint32_t point)
{
    uint32_t low = live->first_run[id], high = live->first_run[id + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (live->runs[middle].end <= point)
            low = middle + 1;
        else if (live->runs[middle].first > point)
            high = middle;
        else
            return &live->runs[middle];
    }
    return NULL;
}

Lists kills_by_block(const Liveness *live)
{
    Pairs kills = { 0 };
    for (uint32_t id = 0; id < live->function->variables->len; id++) {
        for (uint32_t i = live->kills.first[id]; i < live->kills.first[id + 1]; i++)
            add_pair(&kills, live->kills.items[i], id);
    }
    return group_pairs(&kills, live->function->blocks->len);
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
