/* The blocks of a launch that are not timed. A block, or a cluster of them, runs until it ends; only when it cannot is
 * another started beside it, up to as many as the GPU would hold, so that blocks which wait for each other behave as
 * they do there. */
#include "isa/vectorised.h"
#include "sim/device/estimate.h"
#include "sim/device/picks.h"

enum {
    TURN_BURSTS = 64, /* of one warp, before the next gets its turn */
    TURN_ROUNDS = 64, /* over a block's warps, before the next block gets its turn */
};

typedef struct {
    Block *block;
    uint32_t live_warps, waiting_warps; /* by index */
    uint64_t steps;                     /* of its cluster so far, if it is the first block of that */
} Resident;

/* How many more steps an op has had than the op before it, and how many more lanes in them. */
typedef uint64_t Rise __attribute__((vector_size(2 * sizeof(uint64_t)), aligned(sizeof(uint64_t))));

struct Functional {
    Run *run;
    System *system;
    Core *core;
    GArray *residents; /* Resident, cluster by cluster; a cluster without live warps is free */
    Picks picks;
    uint64_t clusters_started, steps_done;
    Rise *rises; /* by op; they join its counters at the end */
    Burst burst;
    Step steps[BURST_STEPS];
};

/* The first step after this one that is not of the next op in the same lanes, or that diverged. */
static inline const Step *end_of_series(const Step *first, const Step *end)
{
    const uint64_t compared = ~step_bits((Step){ .flags = (uint8_t)~STEP_DIVERGED });
    const Step *step = first + 1;
    StepQuad expected = step_quad_from((Step){ first->op + 1U, 0, first->mask }), found;
    for (; step + QUAD_STEPS <= end; step += QUAD_STEPS, expected += step_bits((Step){ .op = QUAD_STEPS })) {
        memcpy(&found, step, sizeof found);
        found = (found & compared) ^ expected;
        found |= __builtin_shufflevector(found, found, 2, 3, 2, 3);
        if (found[0] | found[1])
            break;
    }
    for (uint64_t bits = expected[0]; step < end && (step_bits(*step) & compared) == bits; step++)
        bits += step_bits((Step){ .op = 1 });
    return step;
}

/* Returns the flags of the last step. */
VECTORISED static uint32_t count_steps(Functional *self)
{
    const Step *end = self->steps + self->burst.step_count;
    for (const Step *first = self->steps, *next; first < end; first = next) {
        next = end_of_series(first, end);
        Rise rise = { 1, (uint64_t)__builtin_popcount(first->mask) };
        self->rises[first->op] += rise;
        self->rises[first->op + (next - first)] -= rise;
        if (first->flags & STEP_DIVERGED)
            self->run->report.result.ops[first->op].counters.divergent++;
    }
    self->system->functional_clock += self->burst.step_count;
    self->steps_done += self->burst.step_count;
    return end[-1].flags;
}

/* Without timing, asynchronous work is done as soon as it starts. */
static void finish_jobs(Functional *self, const Block *sender)
{
    Jobs jobs = core_take_jobs(self->core);
    for (uint32_t i = 0; i < jobs.count; i++)
        FOR_ACTIVE_LANES (rank, jobs.jobs[i].ranks)
            block_receive(block_peer(sender, rank), &jobs.jobs[i].signal);
}

/* Whether the warp got anywhere. */
static bool give_warp_turn(Functional *self, Resident *resident, uint32_t index)
{
    Warp *warp = block_warp(resident->block, index);
    for (uint32_t bursts = 0; bursts < TURN_BURSTS; bursts++) {
        if (system_is_past_stop_after(self->system))
            return false;
        WarpState state = warp_run_ahead(warp, &self->burst, self->system->functional_clock);
        if (state == WARP_AT_BARRIER || state == WARP_STUCK)
            resident->waiting_warps |= 1U << index;
        resident->waiting_warps &= ~self->burst.released_warps;
        if (state == WARP_EXITED) {
            resident->live_warps &= ~(1U << index);
            finish_jobs(self, resident->block);
        }
        if (state == WARP_SLEEPS)
            self->system->functional_clock +=
                (uint64_t)self->burst.argument * self->run->report.result.clock_mhz / 1000;
        if (state == WARP_AT_BARRIER || state == WARP_STUCK || state == WARP_EXITED)
            return true;
        uint32_t flags = state == WARP_RUNS ? count_steps(self) : 0;
        if (flags & STEP_UNEXECUTED) {
            warp_execute_step(warp, &self->burst, self->system->functional_clock);
            finish_jobs(self, resident->block);
            if (block_suspended_warps(resident->block) >> index & 1)
                return true;
        }
        if (flags & STEP_SPINNING)
            return false;
    }
    return true;
}

static Resident *cluster_at(const Functional *self, uint32_t first)
{
    return &g_array_index(self->residents, Resident, first);
}

static bool is_live(const Functional *self, const Resident *cluster)
{
    uint32_t warps = 0;
    for (uint32_t rank = 0; rank < self->run->grid->blocks_per_cluster; rank++)
        warps |= cluster[rank].live_warps;
    return warps != 0;
}

/* Blocks that are not picked count as started and done. */
static void end_cluster(Functional *self, const Resident *cluster)
{
    Run *run = self->run;
    uint64_t added_blocks = picks_note_end(&self->picks, cluster->steps) * run->grid->blocks_per_cluster;
    run->blocks_done = run->blocks_done + run->grid->blocks_per_cluster - added_blocks;
    run->blocks_started -= added_blocks;
}

static void give_cluster_turn(Functional *self, Resident *cluster)
{
    Resident *end = cluster + self->run->grid->blocks_per_cluster;
    uint64_t steps_before = self->steps_done;
    bool advances = true;
    for (uint32_t round = 0; round < TURN_ROUNDS && advances; round++) {
        advances = false;
        for (Resident *resident = cluster; resident < end; resident++) {
            uint32_t waiting = resident->waiting_warps | block_suspended_warps(resident->block);
            FOR_ACTIVE_LANES (index, resident->live_warps & ~waiting)
                advances |= give_warp_turn(self, resident, index);
        }
    }
    /* A wait on an mbarrier fails only when nothing in the cluster can end it. */
    for (Resident *resident = cluster; !advances && resident < end; resident++)
        block_time_out(resident->block, UINT32_MAX);
    cluster->steps += self->steps_done - steps_before;
    if (!is_live(self, cluster))
        end_cluster(self, cluster);
}

/* The first block of the next cluster. */
static uint64_t next_block(const Functional *self)
{
    const Split *split = &self->run->split;
    uint64_t block = picks_cluster(&self->picks, self->clusters_started) * self->run->grid->blocks_per_cluster;
    return block < split->first_timed ? block : block + split->timed_count;
}

static void start_cluster(Functional *self)
{
    const Grid *grid = self->run->grid;
    uint32_t first = 0;
    while (first < self->residents->len && is_live(self, cluster_at(self, first)))
        first += grid->blocks_per_cluster;
    while (self->residents->len < first + grid->blocks_per_cluster) {
        Resident resident = { .block = block_create(grid, self->core, 0) };
        g_array_append_val(self->residents, resident);
    }
    uint64_t first_block = next_block(self);
    self->clusters_started++;
    self->run->blocks_started += grid->blocks_per_cluster;
    Block *blocks[MAX_CLUSTER_BLOCKS] = { NULL };
    for (uint32_t rank = 0; rank < grid->blocks_per_cluster; rank++) {
        Resident *resident = cluster_at(self, first) + rank;
        block_start(blocks[rank] = resident->block, first_block + rank);
        resident->live_warps = UINT32_MAX >> (WARP_SIZE - grid->warps_per_block);
        resident->waiting_warps = 0;
        resident->steps = 0;
    }
    blocks_form_cluster(blocks);
}

/* Blocks start in the order of their numbers, whether they are timed or not. */
static bool can_start_cluster(const Functional *self)
{
    const Run *run = self->run;
    uint64_t capacity = (uint64_t)self->system->config.gpu.sms * run->report.result.occupancy.blocks_per_sm;
    return self->clusters_started < self->picks.count &&
           (self->clusters_started - self->picks.done + 1) * run->grid->blocks_per_cluster <= capacity &&
           (!split_has_timed_left(&run->split) || next_block(self) < run->split.first_timed);
}

void functional_list_blocks(const Functional *functional, GPtrArray *blocks)
{
    for (uint32_t i = 0; i < functional->residents->len; i++)
        if (cluster_at(functional, i)->live_warps)
            g_ptr_array_add(blocks, cluster_at(functional, i)->block);
}

/* If every sub-core had issued in every cycle. This is what --max-cycles holds a launch without timing to. */
static uint64_t least_cycles(const Functional *self)
{
    const Config *config = &self->system->config;
    return self->steps_done / ((uint64_t)config->gpu.sms * config->sm.sub_cores);
}

bool functional_take_turn(Functional *functional)
{
    Run *run = functional->run;
    uint64_t done_before = run->blocks_done;
    if (can_start_cluster(functional))
        start_cluster(functional);
    for (uint32_t first = 0; first < functional->residents->len && !system_is_stopping(functional->system);
         first += run->grid->blocks_per_cluster) {
        if (is_live(functional, cluster_at(functional, first))) {
            give_cluster_turn(functional, cluster_at(functional, first));
            resolve_cores(functional->system, &functional->core, 1);
            resolve_limits(run, least_cycles(functional));
            report_progress(run, least_cycles(functional));
        }
    }
    return run->blocks_done != done_before || can_start_cluster(functional);
}

Functional *functional_new(Run *run)
{
    Functional *self = g_aligned_alloc0(1, sizeof(Functional), _Alignof(Functional));
    self->run = run;
    self->system = run->gpu->system;
    self->core = core_new(0, true);
    self->residents = g_array_new(false, false, sizeof(Resident));
    self->burst.steps = self->steps;
    self->rises = g_new0(Rise, run->grid->setup.program->op_count + 1);
    g_ptr_array_add(run->cores, self->core);
    const Split *split = &run->split;
    self->picks = picks_start((run->grid->blocks - split->timed_count) / run->grid->blocks_per_cluster, split->stride);
    run->blocks_done = (self->picks.clusters - self->picks.count) * run->grid->blocks_per_cluster;
    run->blocks_started += run->blocks_done;
    return self;
}

void functional_free(Functional *functional)
{
    LaunchResult *result = &functional->run->report.result;
    Rise counts = { 0 };
    for (uint32_t i = 0; i < functional->run->grid->setup.program->op_count; i++) {
        counts += functional->rises[i];
        result->ops[i].counters.executed += counts[0];
        result->ops[i].counters.thread_executed += counts[1];
    }
    g_free(functional->rises);
    result->counters.warp_instructions = core_ptx_instructions(functional->core);
    if (functional->run->split.stride > 1 && result->status == LAUNCH_OK)
        result_add_instructions(result, result,
                                (double)functional->picks.clusters / (double)functional->picks.done - 1);
    for (uint32_t i = 0; i < functional->residents->len; i++)
        block_free(cluster_at(functional, i)->block);
    core_free(functional->core);
    g_array_unref(functional->residents);
    g_aligned_free(functional);
}
