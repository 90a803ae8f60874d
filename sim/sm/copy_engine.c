/* The copy engine, which NVIDIA calls the Tensor Memory Accelerator. It takes an SM's bulk copies in order, and turns
 * each into requests of one line, which leave through L1's port without a look in L1. */
#include "isa/tensor_map.h"
#include "sim/sm/async.h"

typedef struct {
    Job job;
    WarpSlot *slot;
    BlockSlot *block; /* which may exit before a store is done */
    uint8_t group;    /* of a store: its place among its warp's bulk groups */
    bool holds_warp;
    uint32_t number;
    uint32_t line_count, lines_sent, awaited;
    uint64_t start_cycle, done_cycle;
    LineAccess lines[];
} Transfer;

struct CopyEngine {
    Sm *sm;
    GQueue queue;   /* transfers that have lines to send */
    Pool transfers; /* pointers to all that are not done; a request's token has the number */
    GHashTable *open;
    Ticks free;
};

CopyEngine *engine_new(Sm *sm)
{
    CopyEngine *engine = g_new0(CopyEngine, 1);
    engine->sm = sm;
    engine->open = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    return engine;
}

void engine_free(CopyEngine *engine)
{
    g_queue_clear(&engine->queue);
    g_hash_table_unref(engine->open);
    g_free(engine->transfers.items);
    g_free(engine);
}

bool engine_is_idle(const CopyEngine *engine)
{
    return g_hash_table_size(engine->open) == 0;
}

static uint64_t free_cycle(const CopyEngine *engine)
{
    return engine->free / TICKS_PER_CYCLE;
}

static bool writes_global(const Transfer *transfer)
{
    return transfer->job.kind == JOB_STORE || transfer->job.kind == JOB_REDUCE;
}

/* An extent starts at a whole unit. */
static void add_lines(Transfer *transfer, Extent extent)
{
    for (uint64_t address = extent.address, end = address + extent.bytes; address < end;) {
        uint64_t next = MIN(end, (address / LINE_BYTES + 1) * LINE_BYTES);
        LineAccess line = { .line = (Line)(address / LINE_BYTES) & LINE_MASK };
        for (; address < next; address += BULK_UNIT_BYTES)
            line.words |= ((1U << BULK_UNIT_BYTES / sizeof(uint32_t)) - 1) << address % LINE_BYTES / sizeof(uint32_t);
        transfer->lines[transfer->line_count++] = line;
    }
}

void engine_enqueue(CopyEngine *engine, WarpSlot *slot, const Job *job, const Extent *extents, uint64_t now_cycle)
{
    Sm *sm = engine->sm;
    size_t most_lines = 0;
    for (uint32_t i = 0; i < job->extent_count; i++)
        most_lines += extents[job->first_extent + i].bytes / LINE_BYTES + 2;
    Transfer *transfer = g_malloc(sizeof(Transfer) + most_lines * sizeof(LineAccess));
    *transfer = (Transfer){ *job, slot, slot->block, .number = pool_take(&engine->transfers, sizeof(Transfer *)),
                            .awaited = 1 };
    transfer->start_cycle =
        now_cycle + sm->config->async.bulk_start_cycles + (job->is_tensor ? sm->config->async.tensor_start_cycles : 0);
    for (uint32_t i = 0; i < job->extent_count; i++)
        add_lines(transfer, extents[job->first_extent + i]);
    if (writes_global(transfer))
        transfer->group = async_join_group(slot, GROUP_BULK);
    *POOL_AT(&engine->transfers, Transfer *, transfer->number) = transfer;
    g_hash_table_add(engine->open, transfer);
    g_queue_push_tail(&engine->queue, transfer);
    slot->tenant->in_flight++;
    slot->tenant->account.counters.bulk_copies++;
    slot->tenant->account.counters.bulk_bytes += job->bytes;
}

bool engine_holds_warp(CopyEngine *engine)
{
    Transfer *last = g_queue_peek_tail(&engine->queue);
    return last->holds_warp = engine->queue.length > engine->sm->config->async.bulk_queue_depth;
}

/* One of the things that it waits for has happened: an answer, or the sending of its last line. */
static void advance(CopyEngine *engine, Transfer *transfer, uint64_t cycle)
{
    transfer->done_cycle = MAX(transfer->done_cycle, cycle);
    if (--transfer->awaited)
        return;
    async_send(transfer->block, &transfer->job, transfer->done_cycle + engine->sm->config->async.bulk_finish_cycles);
    Tenant *tenant = transfer->block->tenant;
    tenant->in_flight--;
    tenant->idle_cycle = MAX(tenant->idle_cycle, transfer->done_cycle);
    pool_give(&engine->transfers, transfer->number, sizeof(Transfer *));
    g_hash_table_remove(engine->open, transfer);
}

void engine_take_answer(Sm *sm, uint32_t number, uint64_t cycle)
{
    CopyEngine *engine = sm->async->engine;
    advance(engine, *POOL_AT(&engine->transfers, Transfer *, number), cycle);
}

/* False if L1's port has no room for the request. */
static bool send_line(CopyEngine *engine, Transfer *transfer, uint64_t now_cycle)
{
    static const PacketKind kinds[] = { [JOB_LOAD] = PACKET_READ,
                                        [JOB_PREFETCH] = PACKET_PREFETCH,
                                        [JOB_STORE] = PACKET_WRITE,
                                        [JOB_REDUCE] = PACKET_REDUCE };
    Sm *sm = engine->sm;
    const LineAccess *line = &transfer->lines[transfer->lines_sent];
    Tenant *tenant = transfer->block->tenant;
    L1Access access = { .cycle = free_cycle(engine),
                        .account = &tenant->account,
                        .account_number = tenant->launch->account,
                        .stays_on_gpu = transfer->job.kind == JOB_PREFETCH,
                        .token = ENGINE_TOKEN | transfer->number,
                        .kind = kinds[transfer->job.kind],
                        .bypass = true };
    if (!l1_access(sm->l1, &access, line, 1))
        return false;
    transfer->lines_sent++;
    transfer->awaited += access.awaited;
    uint32_t data_bytes = writes_global(transfer) ? count_touched_sectors(line->words) * SECTOR_BYTES : 0;
    double data_cycles = data_bytes / sm->config->crossbar.request_bytes_per_cycle;
    port_reserve(&engine->free, access.cycle * TICKS_PER_CYCLE,
                 ticks_from_cycles(MAX(sm->config->async.bulk_line_cycles, data_cycles)));
    /* Each line takes one pass over the shared-memory banks from the warps. */
    if (transfer->job.kind != JOB_PREFETCH) {
        sm->lsu_free_cycle = MAX(sm->lsu_free_cycle, now_cycle) + 1;
        access.account->counters.lsu_cycles++;
    }
    return true;
}

static void dequeue(CopyEngine *engine, uint64_t now_cycle)
{
    Sm *sm = engine->sm;
    Transfer *transfer = g_queue_pop_head(&engine->queue);
    const Transfer *admitted = g_queue_peek_nth(&engine->queue, sm->config->async.bulk_queue_depth - 1);
    if (admitted && admitted->holds_warp)
        async_wake(sm, admitted->slot, free_cycle(engine));
    if (writes_global(transfer))
        async_leave_group(sm, transfer->slot, GROUP_BULK, transfer->group, free_cycle(engine), now_cycle);
    advance(engine, transfer, free_cycle(engine));
}

void engine_run(CopyEngine *engine, uint64_t now_cycle, uint64_t end_cycle)
{
    for (Transfer *transfer; (transfer = g_queue_peek_head(&engine->queue));) {
        engine->free = MAX(engine->free, MAX(now_cycle, transfer->start_cycle) * TICKS_PER_CYCLE);
        if (free_cycle(engine) >= end_cycle)
            return;
        if (transfer->job.kind == JOB_PEER_COPY)
            engine->free =
                async_cross_network(transfer->block->tenant, transfer->job.bytes, free_cycle(engine)) * TICKS_PER_CYCLE;
        while (transfer->lines_sent < transfer->line_count)
            if (free_cycle(engine) >= end_cycle || !send_line(engine, transfer, now_cycle))
                return;
        dequeue(engine, now_cycle);
    }
}
