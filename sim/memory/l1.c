#include "sim/memory/l1.h"

#include "isa/vectorised.h"
#include "sim/memory/address_map.h"
#include "sim/memory/pool.h"
#include "sim/memory/write_buffer.h"

/* Room for packets in flight. A credit comes back with its answer, which may be later in this window. */
typedef struct {
    uint64_t *cycles; /* a ring, in the order of their return */
    uint32_t capacity, next, count;
} Credits;

typedef struct {
    uint32_t next; /* another that waits for the same fill */
    uint32_t token;
    CacheLine *line; /* that the first of them fills, or NULL */
} Waiter;

/* An entry of the TLB covers 32 MiB. */
enum { REGION_LINES = (32 << 20) / LINE_BYTES, REGIONS = LINE_MASK / REGION_LINES + 1 };

struct L1 {
    L1Setup setup;
    Outbox outbox;
    Cache *tags;
    WordMask *stored_words; /* for each place in `tags`; it counts only where the line is marked as written */
    uint32_t carveout_bytes;
    AddressMap map;
    Credits reads, writes;
    Pool waiters;
    Ticks request_free, response_free;
    Ticks request_sector_ticks, response_sector_ticks;
    bool holds_lines;
    uint8_t translated[REGIONS / 8]; /* a bit for each */
    WriteBuffer buffer;
};

static Credits credits_new(uint32_t capacity)
{
    return (Credits){ g_new0(uint64_t, capacity), capacity, 0, capacity };
}

static inline void credits_take(Credits *credits, uint64_t *cycle)
{
    *cycle = MAX(*cycle, credits->cycles[credits->next]);
    credits->next = credits->next + 1 == credits->capacity ? 0 : credits->next + 1;
    credits->count--;
}

static inline void credits_give(Credits *credits, uint64_t cycle)
{
    uint32_t place = credits->next + credits->count++;
    credits->cycles[place >= credits->capacity ? place - credits->capacity : place] = cycle;
}

L1 *l1_new(const L1Setup *setup)
{
    const Config *config = setup->config;
    L1 *l1 = g_new0(L1, 1);
    l1->setup = *setup;
    l1->map = address_map(config);
    l1->reads = credits_new(config->l1.max_misses);
    l1->writes = credits_new(config->l1.max_writes);
    l1->request_sector_ticks = ticks_from_cycles(SECTOR_BYTES / config->crossbar.request_bytes_per_cycle);
    l1->response_sector_ticks = ticks_from_cycles(SECTOR_BYTES / config->crossbar.response_bytes_per_cycle);
    return l1;
}

void l1_attach(L1 *l1, Outbox requests)
{
    l1->outbox = requests;
}

bool l1_set_carveout(L1 *l1, uint32_t carveout_bytes)
{
    const Config *config = l1->setup.config;
    if (l1->tags && carveout_bytes == l1->carveout_bytes)
        return false;
    g_clear_pointer(&l1->tags, cache_free);
    l1->tags = cache_new(((config->l1.size_kib - config->l1.reserved_kib) * 1024 - carveout_bytes) / LINE_BYTES,
                         config->l1.ways);
    g_free(l1->stored_words);
    l1->stored_words = g_new(WordMask, cache_places(l1->tags));
    l1->carveout_bytes = carveout_bytes;
    l1->holds_lines = false;
    return true;
}

void l1_free(L1 *l1)
{
    g_clear_pointer(&l1->tags, cache_free);
    g_free(l1->stored_words);
    g_free(l1->reads.cycles);
    g_free(l1->writes.cycles);
    g_free(l1->waiters.items);
    g_free(l1);
}

static inline Credits *credits_for(L1 *l1, PacketKind kind)
{
    return kind == PACKET_WRITE || kind == PACKET_REDUCE ? &l1->writes : &l1->reads;
}

bool l1_has_room(L1 *l1, PacketKind kind)
{
    return credits_for(l1, kind)->count > 0;
}

void l1_expect(const L1 *l1)
{
    host_touch(l1, offsetof(L1, translated));
    __builtin_prefetch(l1->tags);
    __builtin_prefetch(&l1->reads.cycles[l1->reads.next]);
    __builtin_prefetch(&l1->writes.cycles[l1->writes.next]);
    __builtin_prefetch(&l1->buffer.count);
}

Cache *l1_tags(const L1 *l1)
{
    return l1->tags;
}

/* The hub comes after the partitions. */
static inline uint16_t receiver_of(const L1 *l1, const L1Access *access, Line line)
{
    bool is_here = access->stays_on_gpu || line_home(l1->setup.page_homes, line) == l1->setup.gpu;
    return (uint16_t)(G_LIKELY(is_here) ? locate(&l1->map, line).partition : l1->map.partitions.value);
}

static inline void count_request(const L1 *l1, const Packet *packet, Ticks ticks, Counters *counters)
{
    uint64_t bytes = (uint64_t)sector_count(packet->sectors) * SECTOR_BYTES;
    uint64_t write_bytes = request_has_data(packet) ? bytes : 0;
    uint64_t read_bytes = response_has_data(packet) ? bytes : 0;
    counters->request_ticks += ticks;
    counters->crossbar_request_bytes += write_bytes;
    counters->crossbar_response_bytes += read_bytes;
    if (G_LIKELY(packet->receiver != l1->map.partitions.value))
        return;
    bool is_host = line_home(l1->setup.page_homes, packet->line) == HOME_HOST;
    *(is_host ? &counters->host_write_bytes : &counters->peer_write_bytes) += write_bytes;
    *(is_host ? &counters->host_read_bytes : &counters->peer_read_bytes) += read_bytes;
}

static inline void translate(L1 *l1, L1Access *access, Line line)
{
    uint32_t region = line / REGION_LINES % REGIONS;
    if (G_LIKELY(l1->translated[region / 8] >> region % 8 & 1))
        return;
    l1->translated[region / 8] |= (uint8_t)(1U << region % 8);
    access->cycle += l1->setup.config->l1.translation_cycles;
}

void l1_forget_translations(L1 *l1)
{
    memset(l1->translated, 0, sizeof l1->translated);
}

static inline Request take_room(L1 *l1, L1Access *access, LineAccess wanted, uint32_t token)
{
    credits_take(credits_for(l1, access->kind), &access->cycle);
    translate(l1, access, wanted.line);
    return (Request){ .cycle = access->cycle,
                      .counters = &access->account->counters,
                      .line = wanted.line,
                      .token = token,
                      .words = wanted.words,
                      .receiver = receiver_of(l1, access, wanted.line),
                      .account = access->account_number,
                      .is_ragged = access->is_ragged };
}

/* The caller may add to it before send(). */
static inline Packet *open_packet(L1 *l1, const Request *request, PacketKind kind, uint32_t sectors)
{
    Packet *packet = outbox_open(&l1->outbox, request->receiver);
    *packet = (Packet){ .line = request->line,
                        .token = request->token,
                        .receiver = request->receiver,
                        .sm = (uint16_t)l1->setup.sm,
                        .kind = (uint8_t)kind,
                        .sectors = sectors & ALL_SECTORS,
                        .account = request->account };
    return packet;
}

static inline void send(L1 *l1, const Request *request, Packet *packet)
{
    Ticks ticks = MAX(TICKS_PER_CYCLE, request_has_data(packet) ? request_flits(packet) * l1->request_sector_ticks : 0);
    packet->cycle = port_reserve(&l1->request_free, request->cycle * TICKS_PER_CYCLE, ticks) / TICKS_PER_CYCLE;
    count_request(l1, packet, ticks, request->counters);
}

/* L2 counts words. One that is written in part counts as half. */
static inline void send_write(L1 *l1, const Request *write)
{
    uint32_t counts = count_words(write->words);
    Packet *packet = open_packet(l1, write, PACKET_WRITE, touched_sectors(write->words));
    packet->words = (SectorWords)(write->is_ragged ? (counts + 0x1111U) >> 1 & 0x7777U : counts);
    send(l1, write, packet);
}

void l1_flush_writes(L1 *l1)
{
    while (l1->buffer.count)
        send_write(l1, write_buffer_take_oldest(&l1->buffer));
}

static inline void make_buffer_room(L1 *l1, uint32_t sectors)
{
    while (l1->buffer.count && l1->buffer.sectors + sectors > l1->setup.config->l1.write_buffer_sectors)
        send_write(l1, write_buffer_take_oldest(&l1->buffer));
}

static inline uint32_t add_waiter(L1 *l1, L1Access *access, CacheLine *line)
{
    uint32_t number = pool_take(&l1->waiters, sizeof(Waiter));
    *POOL_AT(&l1->waiters, Waiter, number) = (Waiter){ 0, access->token, line };
    access->awaited++;
    return number;
}

static inline CacheLine *claim(L1 *l1, Line line)
{
    Eviction eviction; /* never dirty */
    l1->holds_lines = true;
    return cache_claim(l1->tags, line, line, &eviction);
}

/* The answer that the `first` waiter gets serves this access too. */
static inline void wait_with(L1 *l1, L1Access *access, uint32_t first)
{
    uint32_t number = add_waiter(l1, access, NULL);
    POOL_AT(&l1->waiters, Waiter, number)->next = POOL_AT(&l1->waiters, Waiter, first)->next;
    POOL_AT(&l1->waiters, Waiter, first)->next = number;
}

static inline void await_fill(L1 *l1, L1Access *access, const CacheLine *line)
{
    if (line->is_filling)
        wait_with(l1, access, line->fill);
    else
        access->ready_cycle = MAX(access->ready_cycle, line_ready_cycle(line, access->cycle));
}

static inline WordMask *stored_words(const L1 *l1, const CacheLine *line)
{
    return &l1->stored_words[cache_place(l1->tags, line)];
}

static inline void read_line(L1 *l1, L1Access *access, LineAccess wanted)
{
    CacheLine *line = claim(l1, wanted.line);
    uint32_t sectors = touched_sectors(wanted.words), missing = sectors & ~line->valid;
    if (sectors & line->valid & line->awaited)
        await_fill(l1, access, line);
    if (G_UNLIKELY(line->written) && missing)
        missing &= touched_sectors(wanted.words & ~*stored_words(l1, line));
    access->hit_sectors += sector_count(sectors & ~missing);
    if (!missing)
        return;
    line_expect_fill(line, missing, add_waiter(l1, access, line));
    series_add(&access->account->series, SAMPLE_L1_MISSES, access->cycle, sector_count(missing));
    Request read = take_room(l1, access, wanted, line->fill);
    send(l1, &read, open_packet(l1, &read, PACKET_READ, missing));
}

/* A store leaves its words in L1, even those of a sector that is not there. */
static inline void keep_words(L1 *l1, const L1Access *access, LineAccess wanted)
{
    CacheLine *line = claim(l1, wanted.line);
    if (!access->is_ragged)
        line->valid |= (uint8_t)covered_sectors(wanted.words);
    if (!(touched_sectors(wanted.words) & ~line->valid))
        return;
    WordMask *stored = stored_words(l1, line);
    if (line->written)
        *stored |= wanted.words;
    else
        *stored = wanted.words;
    line->written = true;
}

static inline void drop_line(L1 *l1, Line line)
{
    CacheLine *present = cache_find(l1->tags, line, line);
    if (present)
        present->written = present->valid = 0;
}

static inline void write_line(L1 *l1, L1Access *access, LineAccess wanted)
{
    if (access->bypass)
        drop_line(l1, wanted.line);
    else
        keep_words(l1, access, wanted);
    Request *held = l1->buffer.count ? write_buffer_find(&l1->buffer, wanted.line) : NULL;
    if (held && !access->bypass && held->account == access->account_number) {
        write_buffer_join(&l1->buffer, held, wanted.words, access->is_ragged, access->cycle);
        wait_with(l1, access, held->token);
        make_buffer_room(l1, 0);
        return;
    }
    Request write = take_room(l1, access, wanted, add_waiter(l1, access, NULL));
    if ((~wanted.words || access->is_ragged) && !held && !access->bypass && l1->setup.config->l1.write_buffer_sectors) {
        make_buffer_room(l1, count_touched_sectors(wanted.words));
        write_buffer_hold(&l1->buffer, write);
    } else {
        send_write(l1, &write);
    }
}

/* An operand of up to 8 bytes fits in a request's header, but only if that is so for all that are looked up with it. */
static inline bool are_compact(const L1 *l1, const LineAccess *lines, uint32_t count, uint32_t number)
{
    uint32_t together = l1->setup.config->l1.tags_per_cycle, first = number - number % together;
    bool compact = true;
    for (uint32_t i = first; i < MIN(count, first + together); i++)
        compact &= lines[i].words >> (__builtin_ctz(lines[i].words) & ~1) <= 3;
    return compact;
}

/* An atomic, a prefetch into L2, or a read that bypasses L1. */
static inline void go_to_l2(L1 *l1, L1Access *access, const LineAccess *lines, uint32_t count, uint32_t number)
{
    LineAccess wanted = lines[number];
    Request request = take_room(l1, access, wanted, add_waiter(l1, access, NULL));
    Packet *packet = open_packet(l1, &request, access->kind, touched_sectors(wanted.words));
    if (access->kind == PACKET_READ) {
        series_add(&access->account->series, SAMPLE_L1_MISSES, access->cycle, sector_count(packet->sectors));
    } else if (access->kind != PACKET_PREFETCH) {
        drop_line(l1, wanted.line);
        packet->is_float = access->is_float;
        packet->is_compact = are_compact(l1, lines, count, number);
        packet->has_whole_sector = covered_sectors(wanted.words);
    }
    send(l1, &request, packet);
}

VECTORISED uint32_t l1_access(L1 *l1, L1Access *access, const LineAccess *lines, uint32_t count)
{
    /* Whether a line hits is known only in the tag stage, so there must be room for a miss first. */
    const Credits *needed = credits_for(l1, access->kind);
    for (uint32_t i = 0; i < count; i++)
        cache_expect(l1->tags, lines[i].line);
    uint32_t taken = 0;
    if (access->kind == PACKET_READ && !access->bypass) {
        for (; taken < count && needed->count; taken++)
            read_line(l1, access, lines[taken]);
    } else if (access->kind == PACKET_WRITE) {
        for (; taken < count && needed->count; taken++)
            write_line(l1, access, lines[taken]);
    } else {
        l1_flush_writes(l1);
        for (; taken < count && needed->count; taken++)
            go_to_l2(l1, access, lines, count, taken);
    }
    return taken;
}

static inline void answer_waiters(L1 *l1, uint32_t first, uint64_t cycle)
{
    line_answer_fill(POOL_AT(&l1->waiters, Waiter, first)->line, first, cycle);
    for (uint32_t number = first; number;) {
        Waiter waiter = *POOL_AT(&l1->waiters, Waiter, number);
        pool_give(&l1->waiters, number, sizeof(Waiter));
        l1->setup.answer(l1->setup.owner, waiter.token, cycle);
        number = waiter.next;
    }
}

void l1_receive(L1 *l1, const Packet *packets, uint32_t count)
{
    /* Since this SM last ran, the host's cache has moved on. */
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(POOL_AT(&l1->waiters, Waiter, packets[i].token));
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(POOL_AT(&l1->waiters, Waiter, packets[i].token)->line);
    for (uint32_t i = 0; i < count; i++) {
        const Packet *packet = &packets[i];
        uint64_t cycle = packet->cycle;
        if (response_has_data(packet)) {
            uint32_t sectors = sector_count(packet->sectors);
            Ticks ticks = sectors * l1->response_sector_ticks;
            Ticks start = port_reserve(&l1->response_free, cycle * TICKS_PER_CYCLE, ticks);
            cycle = (start + ticks - l1->response_sector_ticks) / TICKS_PER_CYCLE;
        }
        credits_give(credits_for(l1, (PacketKind)packet->kind), cycle);
        answer_waiters(l1, packet->token, cycle);
    }
}

void l1_invalidate(L1 *l1)
{
    if (l1->holds_lines)
        cache_invalidate(l1->tags);
    l1->holds_lines = false;
}
