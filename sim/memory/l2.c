/* A request's way through the L2 slices of a partition: their ports, their tags, and the fabric between the halves. */
#include "isa/vectorised.h"
#include "sim/memory/partition_state.h"

enum { LOOKAHEAD_PACKETS = 8 };

/* A request on its way through the partition. */
typedef struct {
    const Packet *packet;
    uint64_t earliest_cycle; /* of its response */
    Account *account;
    uint32_t index; /* the line's number in the partition */
    uint32_t half, home;
    Ticks sent, time;
    uint32_t delay_cycles; /* still to come after `time` */
    uint32_t awaited;      /* the DRAM access that it must wait for, or 0 */
} Journey;

/* A write that evicts a dirty line waits while DRAM's queue is full. That is what holds a flood of stores back. */
static void write_back(Partition *partition, Journey *journey, Eviction eviction)
{
    uint32_t index = locate(&partition->map, eviction.line).index;
    bool waits =
        journey->packet->kind == PACKET_WRITE && !journey->awaited && dram_writes_are_full(partition->dram, index);
    uint32_t token = waits ? journey->awaited = room_open_access(&partition->room, NULL) : 0;
    if (eviction.partial) /* the check bits cover whole sectors, so the rest must be read first */
        dram_enqueue(partition->dram,
                     &(DramAccess){ journey->time, index, 0, eviction.partial, false, journey->packet->account });
    dram_enqueue(partition->dram,
                 &(DramAccess){ journey->time, index, token, eviction.dirty, true, journey->packet->account });
}

static inline Slice *slice_in(const Partition *partition, uint32_t half, uint32_t index)
{
    uint32_t count = partition->half_slices;
    index = index_without_home(&partition->map, index);
    return &partition->slices[half * count + (count <= 2 ? index & (count - 1) : index % count)];
}

/* A request takes its turn at each port as of when it was sent, so that no port stands idle for one that another holds
 * up. */
static inline void use_port(Journey *journey, SlicePort *port, Ticks ticks)
{
    Ticks turn = port_reserve(&port->free, journey->sent, ticks);
    journey->time = MAX(journey->time, turn);
    port->busy += ticks;
    journey->account->counters.l2_busiest_ticks = MAX(journey->account->counters.l2_busiest_ticks, port->busy);
}

/* Waits for the slice of one half, and finds the line there or makes room for it. */
static inline CacheLine *visit(Partition *partition, Journey *journey, uint32_t half, uint32_t sectors)
{
    Slice *slice = slice_in(partition, half, journey->index);
    uint32_t read_sectors = journey->packet->kind == PACKET_WRITE ? 0 : sector_count(sectors);
    Ticks ticks = MAX(partition->l2_cycle_ticks, read_sectors * partition->read_ticks);
    use_port(journey, &slice->lookups, ticks);
    journey->account->counters.l2_slice_ticks += ticks;
    if (G_UNLIKELY(slice->hooks))
        slice_hooks_claim(slice->hooks, *journey->packet, journey->index, sectors, &journey->account->counters);
    Eviction eviction;
    CacheLine *line = cache_claim(slice->tags, journey->packet->line, journey->index, &eviction);
    if (eviction.dirty)
        write_back(partition, journey, eviction);
    return line;
}

static inline void enter_slice(Partition *partition, Journey *journey, Ticks ticks)
{
    use_port(journey, &slice_in(partition, journey->half, journey->index)->input, ticks);
    journey->account->counters.l2_input_ticks += ticks;
}

/* The flits of both ways take their turn at once, before the request goes on. A chain of queues has the same delay in
 * any order, and so a response need not come back here. A read's request has no data, and goes along with others. */
static inline void cross_fabric(Partition *partition, Journey *journey, uint32_t flits, uint32_t sectors)
{
    Ticks ticks = flits * partition->fabric_flit_ticks;
    Ticks turn = port_reserve(&partition->fabric_free, journey->sent, ticks);
    journey->time = MAX(journey->time, turn);
    journey->delay_cycles += partition->config->l2.far_latency_cycles;
    journey->account->counters.l2_fabric_ticks += ticks;
    journey->account->counters.l2_fabric_sectors += sector_count(sectors);
}

static inline void await_fill(Journey *journey, const CacheLine *line, uint32_t sectors)
{
    if (!(sectors & line->valid & line->awaited))
        return;
    if (line->is_filling)
        journey->awaited = line->fill;
    else
        journey->earliest_cycle = MAX(journey->earliest_cycle,
                                      line_ready_cycle(line, journey->time / TICKS_PER_CYCLE) + journey->delay_cycles);
}

/* Widens sectors to whole units of dram.fetch_bytes. */
static inline uint32_t widen(const Partition *partition, uint32_t sectors)
{
    if (partition->fetch_sectors == LINE_SECTORS)
        return ALL_SECTORS;
    return partition->fetch_sectors == 1 ? sectors : sectors | (sectors & 0x5) << 1 | (sectors & 0xa) >> 1;
}

/* Brings the sectors into their home slice. Returns those that had to come from DRAM. It is the slice at
 * which a request arrives that widens it, and the far half's does so only for a read. */
static inline uint32_t fetch(Partition *partition, Journey *journey, CacheLine *line, uint32_t sectors)
{
    await_fill(journey, line, sectors);
    uint32_t missing = sectors & ~line->valid;
    if (!missing)
        return 0;
    uint32_t fetched = journey->half == journey->home ? widen(partition, missing) & ~line->valid : missing;
    journey->awaited = room_open_access(&partition->room, line);
    line_expect_fill(line, fetched, journey->awaited);
    dram_enqueue(partition->dram, &(DramAccess){ journey->time, journey->index, journey->awaited, (uint8_t)fetched,
                                                 false, journey->packet->account });
    return missing;
}

/* An SM reads through the half that it is wired to, which keeps a copy of what it had to get from the other. */
static inline uint32_t read_through_copy(Partition *partition, Journey *journey, CacheLine *copy)
{
    uint32_t missing = journey->packet->sectors & ~copy->valid;
    await_fill(journey, copy, journey->packet->sectors);
    if (!missing)
        return 0;
    CacheLine *home = visit(partition, journey, journey->home, missing);
    uint32_t copied = missing & ~home->valid ? widen(partition, missing) & ~copy->valid : missing;
    cross_fabric(partition, journey, sector_count(copied), copied);
    fetch(partition, journey, home, copied);
    line_expect_fill(copy, copied, journey->awaited);
    if (journey->awaited)
        room_waiter(&partition->room, journey->awaited)->lines[1] = copy;
    else
        line_answer_fill(copy, 0, journey->time / TICKS_PER_CYCLE + partition->config->l2.far_latency_cycles);
    return missing;
}

/* Where the last read of this line from the request's GPC is remembered. */
static inline RecentRead *recent_read(Partition *partition, uint32_t index, uint32_t gpc)
{
    uint32_t key = index * partition->config->gpu.gpcs + gpc;
    return &partition->recent_reads[key * 0x9E3779B9U >> (32 - RECENT_BITS)];
}

/* The crossbar merges a read with one of the same sectors from the same GPC that is recent, or waits for DRAM. */
static inline bool joins_earlier_read(Partition *partition, Journey *journey, RecentRead *recent, uint32_t gpc)
{
    const Packet *packet = journey->packet;
    if (recent->line != packet->line || recent->gpc != gpc || !recent->joins_left ||
        (packet->sectors & ~recent->sectors))
        return false;
    const CacheLine *line =
        cache_find(slice_in(partition, journey->half, journey->index)->tags, packet->line, journey->index);
    if (!line || (packet->sectors & ~line->valid))
        return false;
    if (packet->cycle >= recent->sent_cycle + partition->config->crossbar.merge_cycles && !line->is_filling)
        return false;
    recent->joins_left--;
    await_fill(journey, line, packet->sectors);
    return true;
}

static void serve_read(Partition *partition, Journey *journey)
{
    uint32_t sectors = journey->packet->sectors, gpc = 0;
    uint64_t sent_cycle = journey->packet->cycle;
    RecentRead *recent = NULL;
    enter_slice(partition, journey, partition->l2_cycle_ticks);
    if (partition->config->crossbar.merge_cycles && journey->packet->sm < partition->config->gpu.sms) {
        gpc = partition->gpcs[journey->packet->sm];
        recent = recent_read(partition, journey->index, gpc);
        if (joins_earlier_read(partition, journey, recent, gpc))
            return;
    }
    CacheLine *line = visit(partition, journey, journey->half, sectors);
    uint32_t missing = journey->half == journey->home ? fetch(partition, journey, line, sectors)
                                                      : read_through_copy(partition, journey, line);
    uint64_t cycle = journey->time / TICKS_PER_CYCLE;
    if (recent)
        *recent = (RecentRead){ sent_cycle, journey->packet->line, (uint8_t)gpc, (uint8_t)sectors,
                                (uint8_t)partition->config->crossbar.merge_joins };
    journey->account->counters.l2_read_sectors += sector_count(sectors);
    journey->account->counters.l2_read_hits += sector_count(sectors & ~missing);
    series_add(&journey->account->series, SAMPLE_L2_SECTORS, cycle, sector_count(sectors));
    series_add(&journey->account->series, SAMPLE_L2_MISSES, cycle, sector_count(missing));
}

/* The other half's copy goes stale. A request from there sees to that on its way; otherwise it takes a lookup more. */
static inline void drop_copy(Partition *partition, Journey *journey)
{
    Slice *slice = slice_in(partition, !journey->home, journey->index);
    CacheLine *copy = cache_find(slice->tags, journey->packet->line, journey->index);
    bool is_stale = copy && ((copy->valid & journey->packet->sectors) || copy->has_fragments);
    if (is_stale || journey->half != journey->home) {
        use_port(journey, &slice->lookups, partition->l2_cycle_ticks);
        journey->account->counters.l2_slice_ticks += partition->l2_cycle_ticks;
    }
    if (is_stale) {
        copy->valid &= (uint8_t)~journey->packet->sectors;
        copy->has_fragments = false;
    }
}

/* Writes and atomics act at home. A write from the other half leaves its data there on the way. */
static CacheLine *visit_home(Partition *partition, Journey *journey)
{
    const Packet *packet = journey->packet;
    bool is_far = journey->half != journey->home;
    enter_slice(partition, journey, request_flits(packet) * partition->input_flit_ticks);
    series_add(&journey->account->series, SAMPLE_L2_SECTORS, packet->cycle, sector_count(packet->sectors));
    if (is_far && packet->kind == PACKET_WRITE) {
        CacheLine *copy = visit(partition, journey, journey->half, packet->sectors);
        copy->valid |= (uint8_t)whole_sectors(packet->words);
        copy->has_fragments |= (packet->sectors & ~copy->valid) != 0;
    } else if (partition->config->l2.halves > 1) {
        drop_copy(partition, journey);
    }
    if (is_far) {
        uint32_t result_flits = response_has_data(packet) ? sector_count(packet->sectors) : 0;
        cross_fabric(partition, journey, fabric_request_flits(packet) + result_flits, packet->sectors);
    }
    return visit(partition, journey, journey->home, packet->sectors);
}

static void limit_dirty(Partition *partition, Journey *journey, uint32_t most_lines, bool only_partial)
{
    if (most_lines >= partition->config->l2.ways)
        return;
    Cache *tags = slice_in(partition, journey->home, journey->index)->tags;
    Eviction cleaned = cache_limit_dirty(tags, journey->index, most_lines, only_partial);
    if (cleaned.dirty)
        write_back(partition, journey, cleaned);
}

/* L2 keeps track of the bytes that were written, so a write fetches nothing; but it can do so for only a few lines of a
 * set. It also keeps some of them clean, so that a miss finds a place at once. */
static inline void make_dirty(Partition *partition, Journey *journey, CacheLine *line, SectorWords words)
{
    bool was_dirty = line->written, was_partial = line_partial(line);
    line_write(line, words);
    if (!was_partial && line_partial(line))
        limit_dirty(partition, journey, partition->config->l2.partial_ways, true);
    if (!was_dirty)
        limit_dirty(partition, journey, partition->config->l2.dirty_ways, false);
}

static void serve_write(Partition *partition, Journey *journey)
{
    make_dirty(partition, journey, visit_home(partition, journey), journey->packet->words);
    journey->account->counters.l2_write_sectors += sector_count(journey->packet->sectors);
}

static void serve_atomic(Partition *partition, Journey *journey)
{
    const Packet *packet = journey->packet;
    CacheLine *line = visit_home(partition, journey);
    fetch(partition, journey, line, packet->sectors);
    make_dirty(partition, journey, line, all_words(packet->sectors));

    Slice *slice = slice_in(partition, journey->home, journey->index);
    Ticks ticks = sector_count(packet->sectors) *
                  (packet->has_whole_sector ? partition->atomic_ticks : partition->partial_atomic_ticks);
    /* The adder for floats is pipelined, so a request waits only for one on the same sector just before it. */
    if (packet->is_float && slice->last_atomic_line == packet->line && (slice->last_atomic_sectors & packet->sectors))
        ticks = MAX(ticks, partition->chained_ticks);
    use_port(journey, &slice->atomics, ticks);
    slice->last_atomic_line = packet->line;
    slice->last_atomic_sectors = packet->sectors;
    journey->account->counters.l2_atomic_requests++;
    journey->account->counters.l2_atomic_ticks += ticks;
}

static void finish(Partition *partition, Journey *journey)
{
    journey->earliest_cycle = MAX(journey->earliest_cycle, journey->time / TICKS_PER_CYCLE + journey->delay_cycles);
    if (journey->awaited)
        room_wait(&partition->room, journey->awaited, journey->packet, journey->earliest_cycle, journey->delay_cycles);
    else
        room_respond(&partition->room, journey->packet, journey->earliest_cycle);
}

/* Where a request goes. It is worked out a few requests ahead, because L2's tags do not fit in the host's cache. */
typedef struct {
    uint32_t index;
    uint8_t half, home;
} Route;

static inline Route plan_route(Partition *partition, const Packet *request)
{
    const Config *config = partition->config;
    Location location = locate(&partition->map, request->line);
    /* The hub, which comes after the SMs, is wired to both halves. */
    bool is_from_sm = request->sm < config->gpu.sms;
    bool has_halves = config->l2.halves > 1;
    uint32_t half = has_halves && is_from_sm ? 2U * request->sm >= config->gpu.sms : location.home;
    bool is_read = !request_has_data(request);
    cache_expect(slice_in(partition, location.home, location.index)->tags, location.index);
    if (has_halves)
        cache_expect(slice_in(partition, is_read ? half : !location.home, location.index)->tags, location.index);
    if (is_read && is_from_sm && config->crossbar.merge_cycles)
        __builtin_prefetch(recent_read(partition, location.index, partition->gpcs[request->sm]));
    return (Route){ location.index, (uint8_t)half, (uint8_t)location.home };
}

VECTORISED void partition_run(Partition *partition, const Packet *requests, uint32_t count, uint64_t end_cycle)
{
    const uint32_t round_trip_cycles = l2_round_trip_cycles(partition->config);
    Route routes[LOOKAHEAD_PACKETS];
    for (uint32_t i = 0; i < MIN(count, LOOKAHEAD_PACKETS); i++)
        routes[i] = plan_route(partition, &requests[i]);
    for (uint32_t i = 0; i < count; i++) {
        const Packet *request = &requests[i];
        Route route = routes[i % LOOKAHEAD_PACKETS];
        if (i + LOOKAHEAD_PACKETS < count)
            routes[i % LOOKAHEAD_PACKETS] = plan_route(partition, request + LOOKAHEAD_PACKETS);
        Journey journey = { .packet = request,
                            .earliest_cycle = request->cycle,
                            .account = partition->accounts[request->account],
                            .index = route.index,
                            .half = route.half,
                            .home = route.home,
                            .sent = request->cycle * TICKS_PER_CYCLE,
                            .time = request->cycle * TICKS_PER_CYCLE,
                            .delay_cycles = round_trip_cycles };
        if (request->kind == PACKET_WRITE)
            serve_write(partition, &journey);
        else if (request->kind == PACKET_ATOMIC || request->kind == PACKET_REDUCE)
            serve_atomic(partition, &journey);
        else
            serve_read(partition, &journey);
        finish(partition, &journey);
    }
    dram_run(partition->dram, end_cycle * TICKS_PER_CYCLE);
    room_answer(&partition->room);
}
