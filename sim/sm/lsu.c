/* The load/store unit: one pipeline that the sub-cores share, with a short queue in front of it for each.
 *
 * It serves instructions in the order of their issue, so when each will pass is known at once, and no event is needed.
 * The exception is an instruction for which L1 has no room: it and those behind it wait in the backlog for answers. */
#include "isa/texture.h"
#include "sim/sm/hooks.h"

/* A global or local instruction, until its last answer. */
typedef struct {
    uint32_t awaited; /* answers, and parts of it that have yet to pass L1 */
    uint32_t unsent;  /* the latter alone */
    WarpSlot *slot;   /* by the time that a write is answered, it may hold a warp of another launch */
    Tenant *tenant;
    const TimedOp *timed;
    uint64_t ready_cycle;
    uint64_t *leave_cycle; /* its place in its sub-core's queue */
    bool is_write;
    bool is_copy; /* a cp.async, in the groups at these places */
    CopyPlaces places;
    uint16_t late_passes; /* over the banks, once its data has come */
    uint32_t issue_cycle; /* its low bits */
} Ticket;

typedef struct {
    uint64_t cycle;
    uint32_t ticket;
} Answer;

/* One digest of such an instruction. */
typedef struct {
    L1Access access;
    Digest digest;
    uint32_t lines_done;
} Passage;

typedef struct {
    Passage passage;
    LineAccess lines[WARP_SIZE];
} Backlogged;

static inline LsuQueue *queue_of(SubCore *sub_core, const TimedOp *timed)
{
    return &sub_core->queues[timed->port == PORT_GLOBAL];
}

/* The port is free once the interval has passed and the oldest instruction has made room in the queue. */
static inline uint64_t port_free_cycle(SubCore *sub_core, const TimedOp *timed)
{
    const LsuQueue *queue = queue_of(sub_core, timed);
    return MAX(queue->interval_cycle, queue->leave_cycles[queue->oldest]);
}

/* Returns the place for the cycle at which the instruction leaves. */
static inline uint64_t *enter_queue(SubCore *sub_core, const TimedOp *timed, uint64_t now_cycle)
{
    LsuQueue *queue = queue_of(sub_core, timed);
    uint64_t *leave_cycle = &queue->leave_cycles[queue->oldest];
    queue->oldest = queue->oldest + 1 == queue->depth ? 0 : queue->oldest + 1;
    queue->interval_cycle = now_cycle + timed->interval_cycles;
    return leave_cycle;
}

/* Returns the cycle in which the last pass starts. A sub-core takes its data more slowly than the banks can give it. */
static inline uint64_t occupy_pipeline(Sm *sm, const WarpSlot *slot, uint64_t cycle, uint32_t passes)
{
    SubCore *sub_core = slot->sub_core;
    uint32_t pass_cycles = sm->config->lsu.pass_cycles;
    uint64_t start_cycle = MAX(sm->lsu_free_cycle, cycle);
    sm->lsu_free_cycle = start_cycle + passes;
    slot->tenant->account.counters.lsu_cycles += passes;
    sub_core->lsu_bus_cycle = MAX(sub_core->lsu_bus_cycle, start_cycle) + (uint64_t)passes * pass_cycles;
    return sub_core->lsu_bus_cycle - pass_cycles;
}

static inline uint64_t pass_shared(Sm *sm, WarpSlot *slot, const TimedOp *timed, Digest digest, uint64_t now_cycle)
{
    Tenant *tenant = slot->tenant;
    OpCounters *counters = &tenant->op_counters[timed->index];
    counters->wavefronts += digest.cycles;
    counters->conflicts += digest.conflicts;
    tenant->account.counters.shared_wavefronts += digest.cycles;
    tenant->account.counters.shared_conflicts += digest.conflicts;
    series_add(&tenant->account.series, SAMPLE_SHARED_WAVEFRONTS, now_cycle, digest.cycles);
    uint32_t pass_cycles = digest.kind == ACCESS_ATOMIC ? sm->config->shared.atomic_cycles : 1;
    uint64_t cycle = occupy_pipeline(sm, slot, now_cycle, digest.cycles * pass_cycles);
    if (G_UNLIKELY(digest.swap_rounds))
        hold(slot, cycle + (uint64_t)digest.swap_rounds * sm->config->shared.swap_loop_cycles, STALL_SHORT_SCOREBOARD);
    return G_UNLIKELY(digest.space == SPACE_CLUSTER) ? async_reach_peer(tenant, digest.cycles, cycle) : cycle;
}

static void close_ticket(Sm *sm, uint32_t number, uint64_t now_cycle)
{
    Ticket ticket = *POOL_AT(&sm->tickets, Ticket, number);
    WarpSlot *slot = ticket.slot;
    pool_give(&sm->tickets, number, sizeof(Ticket));
    slot->memory_cycle = MAX(slot->memory_cycle, ticket.ready_cycle);
    ticket.tenant->in_flight--;
    if (ticket.is_write) {
        ticket.tenant->idle_cycle =
            MAX(ticket.tenant->idle_cycle, ticket.ready_cycle - sm->config->l1.hit_latency_cycles);
        slot->open_writes--;
        return;
    }
    set_results(slot, ticket.timed, ticket.ready_cycle + ticket.timed->texture_cycles, STALL_LONG_SCOREBOARD);
    ticket.tenant->account.counters.memory_reads++;
    ticket.tenant->account.counters.memory_read_cycles += (uint32_t)ticket.ready_cycle - ticket.issue_cycle;
    slot->open_instructions--;
    slot_memory_done(sm, slot, now_cycle);
    if (ticket.is_copy)
        async_end_copy(sm, slot, ticket.places, ticket.ready_cycle, now_cycle);
}

/* It awaits nothing more. */
static inline void settle(Sm *sm, uint32_t number, uint64_t now_cycle)
{
    if (POOL_AT(&sm->tickets, Ticket, number)->late_passes)
        g_array_append_val(sm->returns, number);
    else
        close_ticket(sm, number, now_cycle);
}

static void take_answer(void *owner, uint32_t number, uint64_t cycle)
{
    Sm *sm = owner;
    if (G_UNLIKELY(number & ENGINE_TOKEN)) {
        if (number >= PREFETCH_TOKEN)
            hooks_prefetch_done(sm, number - PREFETCH_TOKEN, cycle);
        else
            engine_take_answer(sm, number - ENGINE_TOKEN, cycle);
        return;
    }
    uint32_t place = pool_take(&sm->answers, sizeof(Answer));
    *POOL_AT(&sm->answers, Answer, place) = (Answer){ cycle, number };
}

/* The ticket, its warp and that warp's scoreboard have all left the host's cache. Each pass fetches what the next
 * needs. */
static void settle_answers(Sm *sm, uint64_t now_cycle)
{
    if (!sm->answers.used)
        return;
    Answer *answers = POOL_AT(&sm->answers, Answer, 1);
    uint32_t complete = 0;
    for (uint32_t i = 0; i < sm->answers.used; i++)
        host_touch(POOL_AT(&sm->tickets, Ticket, answers[i].ticket), sizeof(Ticket));
    for (uint32_t i = 0; i < sm->answers.used; i++) {
        Ticket *ticket = POOL_AT(&sm->tickets, Ticket, answers[i].ticket);
        ticket->ready_cycle = MAX(ticket->ready_cycle, answers[i].cycle + sm->config->l1.hit_latency_cycles);
        if (--ticket->awaited)
            continue;
        warm_slot(ticket->slot);
        host_touch(&ticket->slot->memory_cycle, 1);
        answers[complete++] = answers[i];
    }
    for (uint32_t i = 0; i < complete; i++) {
        const Ticket *ticket = POOL_AT(&sm->tickets, Ticket, answers[i].ticket);
        if (!ticket->is_write)
            host_touch(ticket->slot->scoreboard, MIN(ticket->tenant->scoreboard_bytes, 4 * HOST_LINE_BYTES));
    }
    for (uint32_t i = 0; i < complete; i++)
        settle(sm, answers[i].ticket, now_cycle);
    sm->answers.used = 0;
}

/* Takes the first items off a queue, but only once that moves fewer than it removes. */
static void drop_done(GArray *queue, uint32_t *done)
{
    if (*done && 2 * *done >= queue->len) {
        g_array_remove_range(queue, 0, *done);
        *done = 0;
    }
}

uint64_t lsu_next_return(const Sm *sm)
{
    if (sm->returns_done == sm->returns->len)
        return NEVER;
    const Ticket *ticket = POOL_AT(&sm->tickets, Ticket, g_array_index(sm->returns, uint32_t, sm->returns_done));
    return ticket->ready_cycle - sm->config->l1.hit_latency_cycles;
}

void lsu_pass_returns(Sm *sm, uint64_t now_cycle)
{
    while (lsu_next_return(sm) <= now_cycle) {
        uint32_t number = g_array_index(sm->returns, uint32_t, sm->returns_done++);
        Ticket *ticket = POOL_AT(&sm->tickets, Ticket, number);
        ticket->ready_cycle =
            occupy_pipeline(sm, ticket->slot, now_cycle, ticket->late_passes) + sm->config->l1.hit_latency_cycles;
        close_ticket(sm, number, now_cycle);
    }
    drop_done(sm->returns, &sm->returns_done);
}

/* One part of the instruction has passed L1. A warp may exit once its writes have, without their acknowledgements. */
static void finish_part(Sm *sm, uint32_t number, uint64_t now_cycle)
{
    Ticket *ticket = POOL_AT(&sm->tickets, Ticket, number);
    WarpSlot *slot = ticket->slot;
    if (--ticket->unsent == 0) {
        *ticket->leave_cycle = MAX(sm->lsu_free_cycle, slot->sub_core->lsu_bus_cycle);
        slot->drain_cycle = sm->lsu_free_cycle;
        if (ticket->is_write) {
            slot->open_instructions--;
            slot_memory_done(sm, slot, now_cycle);
        }
    }
    if (--ticket->awaited == 0)
        settle(sm, number, now_cycle);
}

static void count_sectors(const Ticket *ticket, const Passage *passage, const LineAccess *lines)
{
    Tenant *tenant = ticket->tenant;
    Counters *counters = &tenant->account.counters;
    uint32_t sectors = 0;
    for (uint32_t i = 0; i < passage->digest.line_count; i++)
        sectors += count_touched_sectors(lines[i].words);
    tenant->op_counters[ticket->timed->index].sectors += sectors;
    series_add(&tenant->account.series, SAMPLE_L1_SECTORS, passage->access.cycle, sectors);
    bool is_local = passage->digest.space == SPACE_LOCAL;
    if (G_UNLIKELY(uses_texture_unit(ticket->timed->op))) {
        counters->texture_sectors += MAX(sectors, passage->digest.conflicts);
        counters->texture_misses += sectors - passage->access.hit_sectors;
    } else if (passage->digest.kind == ACCESS_READ) {
        counters->global_load_requests += !is_local;
        *(is_local ? &counters->local_load_sectors : &counters->global_load_sectors) += sectors;
        *(is_local ? &counters->local_load_hits : &counters->global_load_hits) += passage->access.hit_sectors;
    } else if (passage->digest.kind == ACCESS_WRITE) {
        counters->global_store_requests += !is_local;
        *(is_local ? &counters->local_store_sectors : &counters->global_store_sectors) += sectors;
    }
}

/* False if L1 ran out of room before the last line. */
static bool pass_l1(Sm *sm, Passage *passage, const LineAccess *lines, uint64_t now_cycle)
{
    L1Access *access = &passage->access;
    access->cycle = MAX(now_cycle, sm->lsu_free_cycle);
    uint32_t awaited_before = access->awaited;
    Ticket *ticket = POOL_AT(&sm->tickets, Ticket, access->token);
    const LineAccess *rest = lines + passage->lines_done;
    uint32_t count = passage->digest.line_count - passage->lines_done;
    passage->lines_done += G_UNLIKELY(sm->hooks) ? hooks_l1_access(ticket->slot, ticket->timed, access, rest, count)
                                                 : l1_access(sm->l1, access, rest, count);
    ticket->awaited += access->awaited - awaited_before;
    sm->lsu_free_cycle = access->cycle;
    if (passage->lines_done < passage->digest.line_count)
        return false;

    /* A load that misses passes the tags now, and the banks when its data comes. If that takes only a few passes, when
     * it happens hardly matters, and they are charged at once. */
    enum { FEW_PASSES = 4 };
    uint64_t last_cycle;
    if (access->awaited && access->kind == PACKET_READ && passage->digest.cycles > FEW_PASSES) {
        ticket->late_passes += passage->digest.cycles;
        uint32_t tag_cycles = (passage->digest.line_count - 1U) / sm->config->l1.tags_per_cycle + 1;
        access->account->counters.lsu_cycles += tag_cycles;
        last_cycle = sm->lsu_free_cycle += tag_cycles;
    } else {
        last_cycle = occupy_pipeline(sm, ticket->slot, access->cycle, passage->digest.cycles);
    }
    last_cycle = MAX(last_cycle, access->ready_cycle);
    ticket->ready_cycle = MAX(ticket->ready_cycle, last_cycle + sm->config->l1.hit_latency_cycles);
    count_sectors(ticket, passage, lines);
    finish_part(sm, access->token, now_cycle);
    return true;
}

static PacketKind packet_kind(const TimedOp *timed, Digest digest)
{
    switch (digest.kind) {
    case ACCESS_WRITE:
        return PACKET_WRITE;
    case ACCESS_ATOMIC:
        return timed->result_count ? PACKET_ATOMIC : PACKET_REDUCE;
    case ACCESS_PREFETCH:
        return timed->op->flags & FLAG_BYPASS_L1 ? PACKET_PREFETCH : PACKET_READ;
    default:
        return PACKET_READ;
    }
}

static G_GNUC_NO_INLINE void start_passage(Sm *sm, uint32_t number, Digest digest, const LineAccess *lines,
                                           uint64_t now_cycle)
{
    Ticket *ticket = POOL_AT(&sm->tickets, Ticket, number);
    ticket->awaited++;
    ticket->unsent++;
    bool is_local = digest.space == SPACE_LOCAL;
    Passage passage = { { .account = &ticket->tenant->account,
                          .token = number,
                          .account_number = ticket->tenant->launch->account,
                          .stays_on_gpu = is_local || digest.kind == ACCESS_PREFETCH,
                          .kind = packet_kind(ticket->timed, digest),
                          .bypass = !is_local && (ticket->timed->op->flags & FLAG_BYPASS_L1),
                          .is_ragged = digest.is_ragged,
                          .is_float = ticket->timed->op->type >= TYPE_F16 },
                        digest,
                        0 };
    if (sm->backlog->len == 0 && pass_l1(sm, &passage, lines, now_cycle))
        return;
    g_array_set_size(sm->backlog, sm->backlog->len + 1);
    Backlogged *entry = &g_array_index(sm->backlog, Backlogged, sm->backlog->len - 1);
    entry->passage = passage;
    memcpy(entry->lines, lines, digest.line_count * sizeof(LineAccess));
}

static G_GNUC_NO_INLINE uint32_t open_ticket(Sm *sm, WarpSlot *slot, const TimedOp *timed, Digest digest,
                                             uint64_t *leave_cycle, uint64_t now_cycle)
{
    uint32_t number = pool_take(&sm->tickets, sizeof(Ticket));
    bool is_write = digest.kind == ACCESS_WRITE || (digest.kind == ACCESS_ATOMIC && !timed->result_count);
    bool is_copy = timed->op->opcode == OP_COPY_ASYNC;
    CopyPlaces places = is_copy ? async_start_copy(slot) : (CopyPlaces){ 0 };
    *POOL_AT(&sm->tickets, Ticket, number) =
        (Ticket){ 1, 1, slot, slot->tenant, timed, 0, leave_cycle, is_write, is_copy, places, 0, (uint32_t)now_cycle };
    slot->tenant->in_flight++;
    slot->open_instructions++;
    slot->open_writes += is_write;
    *leave_cycle = NEVER;
    set_results(slot, timed, NEVER, STALL_LONG_SCOREBOARD);
    return number;
}

/* A generic access may have a part in each space. */
static G_GNUC_NO_INLINE void issue_accesses(Sm *sm, WarpSlot *slot, const TimedOp *timed, uint64_t *leave_cycle,
                                            uint64_t now_cycle)
{
    uint32_t ticket = 0;
    uint64_t ready_cycle = 0;
    for (bool more = true; more;) {
        Digest digest = slot->next_digest->digest;
        const LineAccess *lines = &slot->next_digest[1].line;
        slot->next_digest += 1 + digest.line_count;
        more = digest.more;
        if (digest.space == SPACE_GLOBAL || digest.space == SPACE_LOCAL) {
            ticket = ticket ? ticket : open_ticket(sm, slot, timed, digest, leave_cycle, now_cycle);
            start_passage(sm, ticket, digest, lines, now_cycle);
            continue;
        }
        uint64_t cycle = digest.line_count
                             ? constant_cache_read(slot->tenant->constants, lines, digest.line_count, now_cycle)
                             : pass_shared(sm, slot, timed, digest, now_cycle) + sm->config->shared.latency_cycles;
        ready_cycle = MAX(ready_cycle, cycle);
    }
    if (ticket) {
        warm_l1_sets(sm, slot->next_digest);
        Ticket *open = POOL_AT(&sm->tickets, Ticket, ticket);
        open->ready_cycle = MAX(open->ready_cycle, ready_cycle);
        finish_part(sm, ticket, now_cycle);
        return;
    }
    *leave_cycle = slot->sub_core->lsu_bus_cycle;
    set_results(slot, timed, ready_cycle, STALL_SHORT_SCOREBOARD);
}

/* A load into a uniform register reads the cache as a constant operand does, and so waits only for a cold line. */
static uint64_t issue_uniform_load(const Sm *sm, WarpSlot *slot, const TimedOp *timed, uint64_t now_cycle)
{
    uint32_t address = (uint32_t)slot->next_digest[1].line.line * sm->config->constant.line_bytes;
    bool is_param = slot->next_digest->digest.space == SPACE_PARAM;
    slot->next_digest += 1 + slot->next_digest->digest.line_count;
    uint64_t fetched_cycle = is_param ? 0 : constant_cache_operand(slot->tenant->constants, address, now_cycle);
    if (fetched_cycle > slot->hold_cycle)
        hold(slot, fetched_cycle, STALL_IMC_MISS);
    set_results(slot, timed, now_cycle + timed->latency_cycles, STALL_WAIT);
    return now_cycle + timed->interval_cycles;
}

/* The constant cache is a unit of its own. A sub-core's port waits while the cache is further behind than a queue. */
static G_GNUC_NO_INLINE uint64_t issue_constant_load(Sm *sm, WarpSlot *slot, const TimedOp *timed, bool accesses,
                                                     uint64_t now_cycle)
{
    uint64_t ready_cycle = now_cycle + timed->latency_cycles;
    if (accesses && timed->is_uniform)
        return issue_uniform_load(sm, slot, timed, now_cycle);
    if (accesses) {
        uint32_t count = slot->next_digest->digest.line_count;
        ready_cycle = constant_cache_read(slot->tenant->constants, &slot->next_digest[1].line, count, now_cycle);
        slot->next_digest += 1 + count;
    }
    set_results(slot, timed, ready_cycle, STALL_SHORT_SCOREBOARD);
    uint64_t queue_cycles = (uint64_t)sm->config->lsu.queue_depth * sm->config->sm.sub_cores * timed->interval_cycles;
    uint64_t free_cycle = constant_cache_free_cycle(slot->tenant->constants);
    return MAX(now_cycle + timed->interval_cycles, free_cycle - MIN(free_cycle, queue_cycles));
}

static G_GNUC_NO_INLINE uint64_t issue_any(Sm *sm, WarpSlot *slot, const TimedOp *timed, bool accesses,
                                           uint64_t now_cycle)
{
    if (timed->port == PIPE_CONSTANT)
        return issue_constant_load(sm, slot, timed, accesses, now_cycle);
    uint64_t *leave_cycle = enter_queue(slot->sub_core, timed, now_cycle);
    if (accesses) {
        if (G_UNLIKELY(slot->tenant->trace))
            trace_accesses(slot, now_cycle);
        issue_accesses(sm, slot, timed, leave_cycle, now_cycle);
    } else { /* a shuffle, or an access that no lane makes */
        set_results(slot, timed, occupy_pipeline(sm, slot, now_cycle, 1) + timed->latency_cycles,
                    STALL_SHORT_SCOREBOARD);
        *leave_cycle = slot->sub_core->lsu_bus_cycle;
    }
    return port_free_cycle(slot->sub_core, timed);
}

/* Most are plain accesses to the block's own shared memory, which go straight through. */
uint64_t lsu_issue(Sm *sm, WarpSlot *slot, const TimedOp *timed, bool accesses, uint64_t now_cycle)
{
    if (!accesses || timed->port != PIPE_LSU || slot->tenant->trace)
        return issue_any(sm, slot, timed, accesses, now_cycle);
    Digest digest = slot->next_digest->digest;
    if (digest.space != SPACE_SHARED || digest.more || digest.kind == ACCESS_ATOMIC)
        return issue_any(sm, slot, timed, accesses, now_cycle);
    SubCore *sub_core = slot->sub_core;
    slot->next_digest++;
    uint64_t ready_cycle = pass_shared(sm, slot, timed, digest, now_cycle) + sm->config->shared.latency_cycles;
    set_results(slot, timed, ready_cycle, STALL_SHORT_SCOREBOARD);
    *enter_queue(sub_core, timed, now_cycle) = sub_core->lsu_bus_cycle;
    return port_free_cycle(sub_core, timed);
}

void lsu_receive(Sm *sm, const Packet *responses, uint32_t count, uint64_t now_cycle)
{
    if (G_UNLIKELY(sm->hooks))
        hooks_l1_receive(sm, responses, count, now_cycle);
    l1_receive(sm->l1, responses, count);
    settle_answers(sm, now_cycle);
    for (; sm->backlog_done < sm->backlog->len; sm->backlog_done++) {
        Backlogged *entry = &g_array_index(sm->backlog, Backlogged, sm->backlog_done);
        Ticket ticket = *POOL_AT(&sm->tickets, Ticket, entry->passage.access.token);
        if (!pass_l1(sm, &entry->passage, entry->lines, now_cycle))
            break;
        SubCore *sub_core = ticket.slot->sub_core;
        issue_release_port(sm, sub_core, ticket.timed->port, port_free_cycle(sub_core, ticket.timed));
    }
    drop_done(sm->backlog, &sm->backlog_done);
}

void lsu_empty_l1(Sm *sm)
{
    l1_invalidate(sm->l1);
    if (sm->hooks)
        hooks_l1_emptied(sm);
}

void lsu_init(Sm *sm, Home gpu, const Home *page_homes)
{
    sm->l1 = l1_new(&(L1Setup){ sm->config, sm->number, gpu, page_homes, take_answer, sm });
    uint64_t *ring = sm->queue_cycles = g_new0(uint64_t, lsu_queue_places(sm->config));
    for (uint32_t i = 0; i < 2 * sm->config->sm.sub_cores; i++) {
        uint32_t depth = i % 2 ? sm->config->lsu.global_queue_depth : sm->config->lsu.queue_depth;
        sm->sub_cores[i / 2].queues[i % 2] = (LsuQueue){ .depth = depth, .leave_cycles = ring };
        ring += depth;
    }
    sm->returns = g_array_new(false, false, sizeof(uint32_t));
    sm->backlog = g_array_new(false, false, sizeof(Backlogged));
}

void lsu_destroy(Sm *sm)
{
    l1_free(sm->l1);
    g_free(sm->queue_cycles);
    g_array_unref(sm->backlog);
    g_free(sm->answers.items);
    g_array_unref(sm->returns);
    g_free(sm->tickets.items);
}
