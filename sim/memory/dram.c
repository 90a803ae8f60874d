#include "sim/memory/dram.h"

#include "sim/memory/address_map.h"

#include <string.h>

typedef struct {
    Ticks arrival;
    uint32_t row, token;
    uint16_t bank;
    uint8_t sector_count, account;
} Entry;

/* The scheduler sees the first dram.queue_depth entries; the rest wait their turn. */
typedef struct {
    Entry *entries;
    uint32_t first, end, capacity;
} Queue;

typedef struct {
    uint32_t row;
    Ticks row_ready, may_precharge;
    Ticks refresh_lead; /* over the first bank */
} Bank;

/* A pseudo-channel. */
typedef struct {
    Queue queues[2]; /* reads, writes */
    Bank *banks;
    bool writing;
    uint32_t writes_left; /* of the batch in progress */
    Ticks bus_free, next_activate;
    uint32_t salt; /* so that neighbouring addresses, on different buses, do not meet a refresh together */
} Bus;

struct Dram {
    Account *const *accounts;
    void (*done)(void *owner, uint32_t token, Ticks when);
    void *owner;
    Divisor bus_count, bank_count; /* the banks of one bus */
    Divisor page_lines;            /* of one row on every bus */
    uint32_t depth;                /* of each queue */
    uint32_t chunk_shift;
    Ticks sector_ticks, latency, trcd, trp, tras, row_open, trrd, turnaround, refresh, refresh_interval;
    Bus buses[];
};

void dram_set_clock(Dram *dram, const Config *config, uint32_t sm_clock_mhz)
{
    double cycles_per_ns = sm_clock_mhz / 1000.0;
    double bytes_per_ns = config->dram.clock_mhz / 1000.0 * 2 * config->dram.channel_bits / 8 / dram->bus_count.value;
    /* Refresh goes bank by bank, so its commands are spread over all accesses. */
    double sector_ns = SECTOR_BYTES / bytes_per_ns / (1 - config->dram.refresh_percent / 100);
    dram->sector_ticks = ticks_from_cycles(sector_ns * cycles_per_ns);
    dram->latency = ticks_from_cycles(config->dram.latency_ns * cycles_per_ns);
    dram->trcd = ticks_from_cycles(config->dram.trcd_ns * cycles_per_ns);
    dram->trp = ticks_from_cycles(config->dram.trp_ns * cycles_per_ns);
    dram->tras = ticks_from_cycles(config->dram.tras_ns * cycles_per_ns);
    dram->row_open = ticks_from_cycles(config->dram.row_open_ns * cycles_per_ns);
    dram->trrd = ticks_from_cycles(config->dram.trrd_ns * dram->bus_count.value * cycles_per_ns);
    dram->refresh = ticks_from_cycles(config->dram.refresh_ns * cycles_per_ns);
    dram->refresh_interval = ticks_from_cycles(config->dram.refresh_interval_ns * cycles_per_ns);
    dram->turnaround = ticks_from_cycles(config->dram.turnaround_ns * cycles_per_ns);
    for (Bus *bus = dram->buses; bus < dram->buses + dram->bus_count.value; bus++)
        for (uint32_t bank = 0; bank < dram->bank_count.value; bank++)
            bus->banks[bank].refresh_lead = bank * dram->refresh_interval / dram->bank_count.value;
}

Dram *dram_new(const Config *config, uint32_t channel, Account *const *accounts,
               void (*done)(void *owner, uint32_t token, Ticks when), void *owner)
{
    uint32_t buses = config->dram.pseudo_channels;
    Dram *dram = g_malloc0(sizeof(Dram) + buses * sizeof(Bus));
    *dram = (Dram){
        .accounts = accounts,
        .done = done,
        .owner = owner,
        .bus_count = divisor_of(buses),
        .bank_count = divisor_of(config->dram.banks / buses),
        .page_lines = divisor_of(buses * (config->dram.row_bytes / LINE_BYTES)),
        .depth = config->dram.queue_depth,
        .chunk_shift = address_map(config).chunk_shift,
    };
    for (uint32_t i = 0; i < buses; i++) {
        Bus *bus = &dram->buses[i];
        bus->salt = mix_bits(~(channel * buses + i));
        bus->banks = g_new(Bank, dram->bank_count.value);
        for (uint32_t bank = 0; bank < dram->bank_count.value; bank++)
            bus->banks[bank] = (Bank){ .row = UINT32_MAX };
    }
    dram_set_clock(dram, config, config->sm.clock_mhz);
    return dram;
}

void dram_free(Dram *dram)
{
    for (Bus *bus = dram->buses; bus < dram->buses + dram->bus_count.value; bus++) {
        g_free(bus->queues[0].entries);
        g_free(bus->queues[1].entries);
        g_free(bus->banks);
    }
    g_free(dram);
}

static inline uint32_t queue_length(const Queue *queue)
{
    return queue->end - queue->first;
}

static void make_room(Queue *queue)
{
    uint32_t length = queue_length(queue);
    if (length >= queue->capacity / 2) {
        queue->capacity = MAX(64, 2 * queue->capacity);
        queue->entries = g_renew(Entry, queue->entries, queue->capacity);
    }
    memmove(queue->entries, queue->entries + queue->first, length * sizeof(Entry));
    queue->first = 0;
    queue->end = length;
}

/* The banks are refreshed in turn. This gives the latency its long tail, which a warp that waits for many lines sees.
 */
static Ticks after_refresh(const Dram *dram, const Bank *bank, Ticks time)
{
    if (!dram->refresh)
        return time;
    Ticks phase = (time + bank->refresh_lead) % dram->refresh_interval;
    return phase < dram->refresh ? time + dram->refresh - phase : time;
}

/* The chunks of a channel go round its buses as they do round the channels. */
static inline uint32_t bus_of(const Dram *dram, uint32_t index)
{
    uint32_t chunk = index >> dram->chunk_shift;
    return rotate_by_hash(modulo(chunk, &dram->bus_count), divided(chunk, &dram->bus_count) ^ dram->buses[0].salt,
                          dram->bus_count.value);
}

void dram_enqueue(Dram *dram, const DramAccess *access)
{
    Bus *bus = &dram->buses[bus_of(dram, access->index)];
    Queue *queue = &bus->queues[access->is_write];
    if (queue->end == queue->capacity)
        make_room(queue);
    uint32_t page = divided(access->index, &dram->page_lines), row = divided(page, &dram->bank_count);
    uint32_t bank = rotate_by_hash(modulo(page, &dram->bank_count), row ^ bus->salt, dram->bank_count.value);
    queue->entries[queue->end++] =
        (Entry){ access->is_write ? access->arrival : after_refresh(dram, &bus->banks[bank], access->arrival),
                 row,
                 access->token,
                 (uint16_t)bank,
                 (uint8_t)sector_count(access->sectors),
                 access->account };
}

bool dram_writes_are_full(const Dram *dram, uint32_t index)
{
    return queue_length(&dram->buses[bus_of(dram, index)].queues[true]) >= dram->depth;
}

uint64_t dram_queued_sectors(const Dram *dram, bool are_writes)
{
    uint64_t sectors = 0;
    for (const Bus *bus = dram->buses; bus < dram->buses + dram->bus_count.value; bus++)
        for (uint32_t place = bus->queues[are_writes].first; place < bus->queues[are_writes].end; place++)
            sectors += bus->queues[are_writes].entries[place].sector_count;
    return sectors;
}

/* A row is opened as soon as its access is in the queue and the bank is free, while the bus serves other banks. */
static inline Ticks activate_time(const Dram *dram, const Bus *bus, const Entry *entry)
{
    Ticks earliest = bus->banks[entry->bank].may_precharge;
    Ticks precharge = CLAMP(entry->arrival, earliest, earliest + dram->row_open);
    return MAX(MAX(entry->arrival, precharge + dram->trp), bus->next_activate);
}

static inline bool finds_row_open(const Dram *dram, const Bank *bank, const Entry *entry)
{
    return bank->row == entry->row && entry->arrival <= bank->may_precharge + dram->row_open;
}

static inline Ticks column_time(const Dram *dram, const Bus *bus, const Entry *entry)
{
    const Bank *bank = &bus->banks[entry->bank];
    return finds_row_open(dram, bank, entry) ? MAX(entry->arrival, bank->row_ready)
                                             : activate_time(dram, bus, entry) + dram->trcd;
}

/* The place in the queue of the access that can start first, and when. */
static uint32_t choose(const Dram *dram, const Bus *bus, const Queue *queue, Ticks bus_free, Ticks *start)
{
    uint32_t best = queue->first, end = MIN(queue->end, queue->first + dram->depth);
    *start = UINT64_MAX;
    for (uint32_t place = queue->first; place<end && * start> bus_free; place++) {
        Ticks time = column_time(dram, bus, &queue->entries[place]);
        best = time < *start ? place : best;
        *start = MIN(time, *start);
    }
    *start = MAX(*start, bus_free);
    return best;
}

static void serve(const Dram *dram, Bus *bus, bool is_write, uint32_t place, Ticks start)
{
    Queue *queue = &bus->queues[is_write];
    Entry entry = queue->entries[place];
    for (; place > queue->first; place--)
        queue->entries[place] = queue->entries[place - 1];
    queue->first++;

    Account *account = dram->accounts[entry.account];
    Bank *bank = &bus->banks[entry.bank];
    if (!finds_row_open(dram, bank, &entry)) {
        Ticks activate = activate_time(dram, bus, &entry);
        *bank = (Bank){ entry.row, activate + dram->trcd, activate + dram->tras, bank->refresh_lead };
        bus->next_activate = activate + dram->trrd;
        account->counters.dram_activates++;
    }
    bus->bus_free = start + entry.sector_count * dram->sector_ticks;
    bank->may_precharge = MAX(bank->may_precharge, bus->bus_free);

    account->counters.dram_accesses++;
    *(is_write ? &account->counters.dram_write_bytes : &account->counters.dram_read_bytes) +=
        (uint64_t)entry.sector_count * SECTOR_BYTES;
    series_add(&account->series, is_write ? SAMPLE_DRAM_WRITE_SECTORS : SAMPLE_DRAM_READ_SECTORS,
               start / TICKS_PER_CYCLE, entry.sector_count);
    if (!is_write) {
        if (entry.token)
            dram->done(dram->owner, entry.token, start + dram->latency);
    } else if (queue_length(queue) >= dram->depth) {
        uint32_t admitted = queue->entries[queue->first + dram->depth - 1].token;
        if (admitted)
            dram->done(dram->owner, admitted, start);
    }
}

/* Turning the bus round costs time, so writes collect until their queue is full, and half of it then goes in one batch.
 */
static bool should_write(const Dram *dram, Bus *bus)
{
    const Queue *writes = &bus->queues[true];
    if (bus->writes_left || queue_length(writes) < dram->depth)
        return bus->writes_left > 0;
    const Queue *reads = &bus->queues[false];
    Ticks full = writes->entries[writes->first + dram->depth - 1].arrival;
    if (queue_length(reads) && reads->entries[reads->first].arrival < full)
        return false;
    bus->bus_free = MAX(bus->bus_free, full);
    bus->writes_left = dram->depth / 2;
    return true;
}

/* A row stays open for an access that waits, but not for one in the other direction. */
static void turn_round(const Dram *dram, Bus *bus)
{
    bus->writing = !bus->writing;
    bus->bus_free += dram->turnaround;
    for (Bank *bank = bus->banks; bank < bus->banks + dram->bank_count.value; bank++)
        bank->row = bank->may_precharge + dram->row_open < bus->bus_free ? UINT32_MAX : bank->row;
}

static void run_bus(const Dram *dram, Bus *bus, Ticks end)
{
    for (;;) {
        bool is_write = should_write(dram, bus);
        const Queue *queue = &bus->queues[is_write];
        if (!queue_length(queue))
            return;
        if (is_write != bus->writing)
            turn_round(dram, bus);
        Ticks start;
        uint32_t place = choose(dram, bus, queue, bus->bus_free, &start);
        if (start >= end)
            return;
        bus->writes_left -= is_write;
        serve(dram, bus, is_write, place, start);
    }
}

void dram_run(Dram *dram, Ticks end)
{
    for (uint32_t i = 0; i < dram->bus_count.value; i++)
        run_bus(dram, &dram->buses[i], end);
}
