/* A block's sixteen barriers. A warp arrives once all its living lanes have, and counts as 32 threads. */
#include "isa/exec/state.h"
#include "isa/matrix.h"

static const Op *barrier_op(const Warp *warp, const Path *path)
{
    return &warp->grid->setup.program->ops[path->pc - 1];
}

/* Source 0 is the barrier's number, and source 1 its threads. A warpgroup's barrier has them without operands. */
static inline uint32_t barrier_source(const Warp *warp, const Path *path, uint32_t index)
{
    if (barrier_op(warp, path)->opcode == OP_WGMMA_COMMIT)
        return index ? WARPGROUP_WARPS * WARP_SIZE : BARRIERS_PER_BLOCK + warp->index / WARPGROUP_WARPS;
    return source_row(&warp->lanes, barrier_op(warp, path)->src[index])->u32[first_lane(path->mask)];
}

static uint32_t expected_threads(const Block *block, const Barrier *barrier)
{
    return barrier->expected_threads ? barrier->expected_threads : block->live_warps * WARP_SIZE;
}

static void write_reduction(Warp *warp, const Path *path, const Barrier *barrier)
{
    const Op *op = barrier_op(warp, path);
    warp->lanes.mask = path->mask;
    if (op->variant == BARRIER_COUNT) {
        Row count;
        row_fill(&count, barrier->true_threads);
        write_row(&warp->lanes, op->dst[0], &count);
    } else if (op->variant == BARRIER_AND) {
        write_predicate(&warp->lanes, op->dst[0], barrier->true_threads == barrier->voting_threads ? ALL_LANES : 0);
    } else {
        write_predicate(&warp->lanes, op->dst[0], barrier->true_threads ? ALL_LANES : 0);
    }
}

static void resume(Warp *warp, const Barrier *barrier)
{
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (barrier_op(warp, path)->dst_count)
            write_reduction(warp, path, barrier);
    warp->arrived = false;
    paths_wake(warp, PATH_AT_BARRIER);
    paths_schedule(warp);
}

/* The warps that a barrier lets go are likely to read what they left in shared memory. */
static void expect_shared(const Block *block, uint32_t warps)
{
    enum { LIKELY_BYTES_A_WARP = 512 };
    uint32_t first = block->grid->setup.program->lowest_shared, bytes = block->grid->shared_end - first;
    if (bytes && bytes <= warps * LIKELY_BYTES_A_WARP)
        host_touch(block->shared + first, bytes);
}

static void release_if_complete(Block *block, uint32_t number, Burst *burst)
{
    Barrier *barrier = &block->barriers[number];
    if (barrier->arrived_threads < expected_threads(block, barrier))
        return;
    FOR_ACTIVE_LANES (index, barrier->waiting_warps)
        host_touch(&block->warps[index], WARP_HOT_BYTES);
    FOR_ACTIVE_LANES (index, barrier->waiting_warps)
        __builtin_prefetch(block->warps[index].lanes.predicates);
    expect_shared(block, (uint32_t)__builtin_popcount(barrier->waiting_warps));
    FOR_ACTIVE_LANES (index, barrier->waiting_warps)
        resume(&block->warps[index], barrier);
    burst->released_warps |= barrier->waiting_warps;
    block->open_barriers &= ~(1U << number);
    *barrier = (Barrier){ 0 };
}

/* A barrier for the whole block no longer waits for a warp that has exited. */
static WarpState retire(Warp *warp, Burst *burst)
{
    Block *block = warp->block;
    warp->core->changes++;
    if (--block->live_warps)
        FOR_ACTIVE_LANES (number, block->open_barriers & ((1U << BARRIERS_PER_BLOCK) - 1))
            release_if_complete(block, number, burst);
    warp->request = WARP_EXITED;
    if (block->cluster.uses_barrier)
        cluster_report_arrivals(warp);
    return WARP_EXITED;
}

static void count_votes(const Warp *warp, const Path *path, Barrier *barrier)
{
    const Op *op = barrier_op(warp, path);
    if (op->variant == BARRIER_SYNC || op->variant == BARRIER_ARRIVE)
        return;
    barrier->voting_threads += (uint32_t)__builtin_popcount(path->mask);
    barrier->true_threads += (uint32_t)__builtin_popcount(path->mask & source_predicate(&warp->lanes, op->src[2]));
}

WarpState barrier_settle(Warp *warp, Burst *burst)
{
    if (!warp->alive)
        return retire(warp, burst);
    const Path *first = warp->paths, *end = first + warp->path_count;
    if (first->state != PATH_AT_BARRIER)
        return warp->request = WARP_STUCK;
    uint32_t number = barrier_source(warp, first, 0);
    for (const Path *path = first + 1; path < end; path++)
        if (path->state != PATH_AT_BARRIER || barrier_source(warp, path, 0) != number)
            return warp->request = WARP_STUCK;

    Barrier *barrier = &warp->block->barriers[number];
    warp->block->open_barriers |= 1U << number;
    barrier->expected_threads = barrier_source(warp, first, 1);
    barrier->arrived_threads += WARP_SIZE;
    for (const Path *path = first; path < end; path++)
        count_votes(warp, path, barrier);

    bool waits = barrier_op(warp, first)->variant != BARRIER_ARRIVE;
    warp->arrived = waits;
    if (waits)
        barrier->waiting_warps |= 1U << warp->index;
    else
        resume(warp, barrier);
    release_if_complete(warp->block, number, burst);
    return waits ? WARP_AT_BARRIER : WARP_RUNS;
}

void barrier_describe(const Warp *warp, const Path *path, GString *text)
{
    uint32_t number = barrier_source(warp, path, 0);
    const Barrier *barrier = &warp->block->barriers[number];
    g_string_append_printf(text, " lanes 0x%08x wait at line %u for ", path->mask, barrier_op(warp, path)->line);
    if (number < BARRIERS_PER_BLOCK)
        g_string_append_printf(text, "barrier %u", number);
    else
        g_string_append(text, "their warpgroup");
    if (warp->arrived)
        g_string_append_printf(text, ", which has %u of %u threads", barrier->arrived_threads,
                               expected_threads(warp->block, barrier));
    g_string_append_c(text, ';');
}
