#include "sim/device/dispatcher.h"

#include "sim/device/placer.h"
#include "sim/device/timed.h"
#include "sim/memory/address_map.h"

/* Berths that are kept until their GPC has enough for a whole cluster. */
typedef struct {
    Berth berths[MAX_CLUSTER_BLOCKS];
    uint32_t count;
} Kept;

struct Dispatcher {
    const Config *config;
    GQueue waiting; /* of Run, that have blocks to start; the first is being served */
    Room *rooms;
    uint64_t *room_cycles; /* by SM: when its last vacancy can take a block */
    Kept *kept;            /* by GPC, for the first launch */
    Ticks free;            /* when it has taken in the ends of all blocks so far */
    GArray *vacancies;
    Placer *placer; /* NULL unless a policy places or limits blocks */
};

Dispatcher *dispatcher_new(const Config *config, Roster *roster)
{
    Dispatcher dispatcher = { .config = config,
                              .rooms = g_new0(Room, config->gpu.sms),
                              .room_cycles = g_new0(uint64_t, config->gpu.sms),
                              .kept = g_new0(Kept, config->gpu.gpcs),
                              .vacancies = g_array_new(false, false, sizeof(Berth)) };
    dispatcher.placer = placer_new(config, roster, dispatcher.rooms);
    return g_memdup2(&dispatcher, sizeof dispatcher);
}

void dispatcher_free(Dispatcher *dispatcher)
{
    g_clear_pointer(&dispatcher->placer, placer_free);
    g_queue_clear(&dispatcher->waiting);
    g_array_unref(dispatcher->vacancies);
    g_free(dispatcher->rooms);
    g_free(dispatcher->room_cycles);
    g_free(dispatcher->kept);
    g_free(dispatcher);
}

static void vacate(Dispatcher *dispatcher, const Run *run, const Berth *berth)
{
    room_give(&dispatcher->rooms[berth->sm], dispatcher->config, &run->report.result.occupancy, berth->first_warp);
}

/* The launch will be served no more, or not for a while. */
static void give_up_kept(Dispatcher *dispatcher, const Run *run)
{
    for (Kept *kept = dispatcher->kept; kept < dispatcher->kept + dispatcher->config->gpu.gpcs; kept++)
        while (kept->count)
            vacate(dispatcher, run, &kept->berths[--kept->count]);
}

static void start_cluster(Dispatcher *dispatcher, Run *run, Kept *kept)
{
    uint64_t cycle = 0;
    for (uint32_t rank = 0; rank < kept->count; rank++)
        cycle = MAX(cycle, kept->berths[rank].cycle);
    if (kept->count > 1)
        berths_form_cluster(kept->berths, split_next_timed(&run->split));
    for (Berth *berth = kept->berths; berth < kept->berths + kept->count; berth++) {
        berth->cycle = cycle;
        berth_assign_block(berth, split_next_timed(&run->split), dispatcher->rooms[berth->sm].carveout_bytes);
        run->split.timed_started++;
        run->blocks_started++;
    }
    kept->count = 0;
}

static bool has_blocks_left(const Run *run)
{
    return split_has_timed_left(&run->split);
}

/* False if the launch has no use for this SM. */
static bool offer(Dispatcher *dispatcher, Run *run, uint32_t sm, uint64_t cycle)
{
    uint32_t first_warp;
    if (!has_blocks_left(run) || (dispatcher->placer && !placer_allows(dispatcher->placer, run, sm, cycle)) ||
        !room_take(&dispatcher->rooms[sm], dispatcher->config, &run->report.result.occupancy, &first_warp))
        return false;
    Kept *kept = &dispatcher->kept[gpc_of_sm(dispatcher->config, sm)];
    kept->berths[kept->count++] = (Berth){ .cycle = MAX(cycle, dispatcher->room_cycles[sm]),
                                           .tenant = timed_tenant(run, sm, cycle),
                                           .sm = (uint16_t)sm,
                                           .first_warp = (uint16_t)first_warp };
    if (kept->count == run->grid->blocks_per_cluster)
        start_cluster(dispatcher, run, kept);
    return true;
}

/* One block for each SM in turn, so that neighbouring blocks share a GPC, as on an H100. Too few for all are spread
 * evenly. With `only_empty`, SMs that have blocks are left out. False if none was taken. */
static bool deal_round(Dispatcher *dispatcher, Run *run, uint64_t cycle, bool only_empty)
{
    uint32_t sms = dispatcher->config->gpu.sms;
    uint64_t first = run->split.timed_started, count = MIN(run->split.timed_count - first, sms);
    bool taken = false;
    for (uint32_t sm = 0; sm < sms; sm++) {
        bool is_due = (run->split.timed_started - first) * sms < (sm + 1) * count;
        if (is_due && !(only_empty && dispatcher->rooms[sm].blocks))
            taken |= offer(dispatcher, run, sm, cycle);
    }
    return taken;
}

static bool has_chooser(const Dispatcher *dispatcher)
{
    return dispatcher->placer && placer_chooses(dispatcher->placer);
}

static void deal_launch(Dispatcher *dispatcher, Run *run, uint64_t cycle)
{
    if (has_chooser(dispatcher)) {
        uint32_t sm = NO_SM;
        while (has_blocks_left(run) && (sm = placer_choose(dispatcher->placer, run, sm, cycle)) != NO_SM)
            offer(dispatcher, run, sm, cycle);
        return;
    }
    deal_round(dispatcher, run, cycle, true);
    while (deal_round(dispatcher, run, cycle, false))
        continue;
}

/* Until a launch finds no more room. */
static void deal(Dispatcher *dispatcher, uint64_t cycle)
{
    for (Run *run; (run = g_queue_peek_head(&dispatcher->waiting)); g_queue_pop_head(&dispatcher->waiting)) {
        deal_launch(dispatcher, run, cycle);
        if (has_blocks_left(run))
            return;
        give_up_kept(dispatcher, run);
    }
}

/* Nothing overtakes a cooperative launch that has some of its blocks, since those wait for the rest. */
static int compare_urgency(const void *queued, const void *added, void *unused G_GNUC_UNUSED)
{
    const Run *first = queued, *second = added;
    return first->priority <= second->priority || (first->launch.is_cooperative && first->blocks_started) ? -1 : 1;
}

void dispatcher_add(Dispatcher *dispatcher, Run *run, uint64_t cycle)
{
    const Run *served = g_queue_peek_head(&dispatcher->waiting);
    g_queue_insert_sorted(&dispatcher->waiting, run, compare_urgency, NULL);
    if (g_queue_peek_head(&dispatcher->waiting) != run)
        return;
    if (served)
        give_up_kept(dispatcher, served);
    deal(dispatcher, cycle);
}

void dispatcher_note_vacancies(Dispatcher *dispatcher, const GArray *vacancies)
{
    if (vacancies->len)
        g_array_append_vals(dispatcher->vacancies, vacancies->data, vacancies->len);
}

static int compare_cycles(const void *a, const void *b)
{
    uint64_t first = ((const Berth *)a)->cycle, second = ((const Berth *)b)->cycle;
    return (first > second) - (first < second);
}

void dispatcher_refill(Dispatcher *dispatcher, Run *const *runs)
{
    const Config *config = dispatcher->config;
    GArray *vacancies = dispatcher->vacancies;
    Ticks interval = ticks_from_cycles(config->gpu.block_interval_cycles);
    g_array_sort(vacancies, compare_cycles); /* stable */
    for (uint32_t i = 0; i < vacancies->len; i++) {
        const Berth *vacancy = &g_array_index(vacancies, Berth, i);
        uint64_t cycle = port_reserve(&dispatcher->free, vacancy->cycle * TICKS_PER_CYCLE, interval) / TICKS_PER_CYCLE;
        cycle = dispatcher->room_cycles[vacancy->sm] = cycle + config->gpu.block_launch_cycles;
        timed_note_block_end(runs[vacancy->account], dispatcher->free / TICKS_PER_CYCLE);
        vacate(dispatcher, runs[vacancy->account], vacancy);
        Run *served = g_queue_peek_head(&dispatcher->waiting);
        while (served && !has_chooser(dispatcher) && offer(dispatcher, served, vacancy->sm, cycle))
            continue;
        if (served && (!has_blocks_left(served) || has_chooser(dispatcher)))
            deal(dispatcher, cycle);
    }
    vacancies->len = 0;
    if (dispatcher_withholder(dispatcher)) { /* it may have changed its mind */
        placer_forget(dispatcher->placer);
        deal(dispatcher, ((const Run *)g_queue_peek_head(&dispatcher->waiting))->gpu->system->cycle);
    }
}

const KnownPolicy *dispatcher_withholder(const Dispatcher *dispatcher)
{
    return dispatcher->placer && dispatcher->waiting.length ? placer_withholder(dispatcher->placer) : NULL;
}
