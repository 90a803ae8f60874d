#include "isa/exec/store_buffer.h"

enum { FIRST_CAPACITY = 32, SLOTS_PER_LINE = 4 };

/* The slot that holds the line, or the empty one where it belongs. */
static uint32_t probe(const StoreBuffer *buffer, uint64_t line_address)
{
    uint32_t mask = buffer->capacity * SLOTS_PER_LINE - 1;
    uint32_t slot = (uint32_t)((line_address * UINT64_C(0x9E3779B97F4A7C15)) >> 40) & mask;
    while (buffer->slots[slot] && buffer->lines[buffer->slots[slot] - 1].address != line_address)
        slot = (slot + 1) & mask;
    return slot;
}

static void resize(StoreBuffer *buffer, uint32_t capacity)
{
    buffer->capacity = capacity;
    buffer->lines = g_renew(BufferedLine, buffer->lines, capacity);
    g_free(buffer->slots);
    buffer->slots = g_new0(uint32_t, (size_t)capacity * SLOTS_PER_LINE);
    for (uint32_t i = 0; i < buffer->line_count; i++) {
        buffer->lines[i].slot = probe(buffer, buffer->lines[i].address);
        buffer->slots[buffer->lines[i].slot] = i + 1;
    }
}

void store_buffer_init(StoreBuffer *buffer)
{
    *buffer = (StoreBuffer){ 0 };
    resize(buffer, FIRST_CAPACITY);
}

void store_buffer_destroy(StoreBuffer *buffer)
{
    g_free(buffer->lines);
    g_free(buffer->slots);
}

void store_buffer_clear(StoreBuffer *buffer)
{
    for (uint32_t i = 0; i < buffer->line_count; i++)
        buffer->slots[buffer->lines[i].slot] = 0;
    buffer->line_count = 0;
    buffer->allocations = 0;
}

BufferedLine *store_buffer_find(const StoreBuffer *buffer, uint64_t address)
{
    uint32_t number = buffer->slots[probe(buffer, address - address % BUFFERED_LINE_BYTES)];
    return number ? &buffer->lines[number - 1] : NULL;
}

static void read_cut_line(BufferedLine *line, const Allocation *allocation)
{
    for (uint32_t i = 0; i < BUFFERED_LINE_BYTES; i++)
        line->data[i] = allocation_holds(allocation, line->address + i, 1) ? line->home[i] : 0;
}

BufferedLine *store_buffer_open(StoreBuffer *buffer, const Allocation *allocation, uint64_t address, bool overwritten)
{
    address -= address % BUFFERED_LINE_BYTES;
    if (buffer->line_count == buffer->capacity)
        resize(buffer, 2 * buffer->capacity);
    uint32_t slot = probe(buffer, address);
    if (buffer->slots[slot])
        return &buffer->lines[buffer->slots[slot] - 1];

    BufferedLine *line = &buffer->lines[buffer->line_count++];
    buffer->slots[slot] = buffer->line_count;
    buffer->allocations |= allocation->filter_bit;
    line->address = address;
    line->home = allocation_at(allocation, address);
    line->written[0] = line->written[1] = 0;
    line->journalled_words = 0;
    line->slot = slot;
    line->is_cut = allocation->kind == MEMORY_REGISTERED && !allocation_holds(allocation, address, BUFFERED_LINE_BYTES);
    if (G_UNLIKELY(line->is_cut))
        read_cut_line(line, allocation);
    else if (!overwritten)
        memcpy(line->data, line->home, BUFFERED_LINE_BYTES);
    return line;
}

/* The bits below `end`, which may lie outside 0 to 64. */
static uint64_t bits_below(int32_t end)
{
    if (end >= 64)
        return UINT64_MAX;
    return end <= 0 ? 0 : (UINT64_C(1) << end) - 1;
}

void store_buffer_write(StoreBuffer *buffer, const Allocation *allocation, uint64_t address, const void *data,
                        uint32_t bytes)
{
    const uint8_t *from = data;
    while (bytes > 0) {
        int32_t first = (int32_t)(address % BUFFERED_LINE_BYTES);
        int32_t count = MIN((int32_t)bytes, BUFFERED_LINE_BYTES - first);
        BufferedLine *line = store_buffer_open(buffer, allocation, address, count == BUFFERED_LINE_BYTES);
        if (count == BUFFERED_LINE_BYTES)
            memcpy(line->data, from, BUFFERED_LINE_BYTES);
        else if (count == sizeof(uint32_t))
            memcpy(line->data + first, from, sizeof(uint32_t));
        else
            memcpy(line->data + first, from, (size_t)count);
        line->written[0] |= bits_below(first + count) & ~bits_below(first);
        line->written[1] |= bits_below(first + count - 64) & ~bits_below(first - 64);
        address += (uint32_t)count;
        from += count;
        bytes -= (uint32_t)count;
    }
}

static void commit_cut_line(const BufferedLine *line)
{
    for (uint32_t i = 0; i < BUFFERED_LINE_BYTES; i++)
        if (line->written[i / 64] >> i % 64 & 1)
            line->home[i] = line->data[i];
}

/* Another core may have written other bytes of the line, so only ours are copied, eight at a time. */
static void commit_line(const BufferedLine *line)
{
    if ((line->written[0] & line->written[1]) == UINT64_MAX) {
        memcpy(line->home, line->data, BUFFERED_LINE_BYTES);
        return;
    }
    if (G_UNLIKELY(line->is_cut)) {
        commit_cut_line(line);
        return;
    }
    for (size_t half = 0; half < 2; half++) {
        for (uint64_t rest = line->written[half]; rest;) {
            uint32_t first = (uint32_t)__builtin_ctzll(rest) & ~7U;
            uint64_t bits = (rest >> first) & 0xff;
            rest &= ~(UINT64_C(0xff) << first);
            /* Spread the eight bits to a byte each. */
            uint64_t spread = (bits * UINT64_C(0x0101010101010101)) & UINT64_C(0x8040201008040201);
            uint64_t ours = (((spread + UINT64_C(0x7f7f7f7f7f7f7f7f)) >> 7) & UINT64_C(0x0101010101010101)) * 0xff;
            uint64_t before, after;
            memcpy(&before, line->home + 64 * half + first, sizeof before);
            memcpy(&after, line->data + 64 * half + first, sizeof after);
            after = (after & ours) | (before & ~ours);
            memcpy(line->home + 64 * half + first, &after, sizeof after);
        }
    }
}

void store_buffer_commit(const StoreBuffer *buffer, uint32_t part, uint32_t parts)
{
    enum { STRIPE_BITS = 12 };
    for (uint32_t i = 0; i < buffer->line_count; i++)
        if (parts == 1 || (uint32_t)(buffer->lines[i].address >> STRIPE_BITS) % parts == part)
            commit_line(&buffer->lines[i]);
}
