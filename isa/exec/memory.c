/* Loads, stores and atomics: moving bytes between registers and spans. */
#include "isa/exec/memory.h"

#include "isa/exec/atomic.h"
#include "isa/exec/one_span.h"

static inline uint32_t access_words(const Op *op)
{
    return (op->access_bytes + 3U) / 4;
}

/* A lane's value as it lies in memory, and back. */
static inline void pack_lane(uint32_t *value, const Row *const *words, uint32_t count, uint32_t lane)
{
    for (uint32_t i = 0; i < count; i++)
        value[i] = words[i]->u32[lane];
}

static inline void unpack_lane(Row *words, const uint8_t *memory, uint32_t bytes, uint32_t lane)
{
    if (bytes < sizeof(uint32_t)) {
        words[0].u32[lane] = bytes == 1 ? memory[0] : memory[0] | (uint32_t)memory[1] << 8;
        return;
    }
    for (size_t i = 0; i < MIN(bytes / 4, MAX_ACCESS_WORDS); i++)
        memcpy(&words[i].u32[lane], memory + 4 * i, sizeof(uint32_t));
}

static inline void copy_value(uint8_t *memory, const uint32_t *value, uint32_t bytes)
{
    if (bytes == sizeof(uint32_t))
        memcpy(memory, value, sizeof(uint32_t));
    else if (bytes == sizeof(uint16_t))
        memcpy(memory, value, sizeof(uint16_t));
    else if (bytes == 1)
        memcpy(memory, value, 1);
    else
        memcpy(memory, value, bytes);
}

static void extend_signs(const Op *op, Row *word)
{
    uint32_t unused_bits = 32 - 8U * op->access_bytes;
    if (op->access_bytes < sizeof(uint32_t) && (op->type == TYPE_S8 || op->type == TYPE_S16))
        for (uint32_t i = 0; i < ROW_PARTS; i++)
            word->part[i] = (U32x8)((S32x8)(word->part[i] << unused_bits) >> unused_bits);
}

/* Four lanes of four words each become four words of four lanes each. */
static inline void gather_quads(Row *words, const uint8_t *base, const Row *offsets)
{
    typedef uint32_t U32x4 __attribute__((vector_size(16)));
    for (uint32_t lane = 0; lane < WARP_SIZE; lane += 4) {
        U32x4 in[4];
        for (uint32_t i = 0; i < 4; i++)
            memcpy(&in[i], base + offsets->u32[lane + i], sizeof(U32x4));
        U32x4 a = __builtin_shufflevector(in[0], in[1], 0, 4, 1, 5),
              b = __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7);
        U32x4 c = __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5),
              d = __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7);
        U32x4 out[4] = { __builtin_shufflevector(a, c, 0, 1, 4, 5), __builtin_shufflevector(a, c, 2, 3, 6, 7),
                         __builtin_shufflevector(b, d, 0, 1, 4, 5), __builtin_shufflevector(b, d, 2, 3, 6, 7) };
        for (uint32_t i = 0; i < 4; i++)
            memcpy(&words[i].u32[lane], &out[i], sizeof(U32x4));
    }
}

/* For each part whose lanes read within eight words of its first lane's, as in a row of a tile or in a broadcast: which
 * of those. False unless all parts do. */
static inline bool find_nearby_words(const Span *span, Row *indices)
{
    enum { REACH_BYTES = sizeof(U32x8) + (MAX_ACCESS_WORDS - 1) * sizeof(uint32_t) };
    U32x8 any_bits = splat(0);
    uint32_t furthest = 0;
    FOR_PARTS (i) {
        uint32_t first = span->offsets.u32[i * PART_LANES];
        any_bits |= indices->part[i] = (span->offsets.part[i] - first) / sizeof(uint32_t);
        furthest = MAX(furthest, first);
    }
    return is_zero(any_bits & ~(PART_LANES - 1U)) && (uint64_t)furthest + REACH_BYTES <= span->readable_bytes;
}

static inline void gather_nearby(Row *words, const Span *span, const Row *indices, uint32_t word)
{
    FOR_PARTS (i) {
        U32x8 nearby;
        memcpy(&nearby, span->base + span->offsets.u32[i * PART_LANES] + word * sizeof(uint32_t), sizeof nearby);
        words->part[i] = pick_words(nearby, indices->part[i]);
    }
}

static G_GNUC_NO_INLINE void gather_lanes(Row *words, const uint8_t *base, const Row *offsets, uint32_t word_stride,
                                          uint32_t bytes)
{
    if (bytes == 4 * sizeof(uint32_t) && word_stride == sizeof(uint32_t)) {
        gather_quads(words, base, offsets);
    } else if (bytes < sizeof(uint32_t)) {
        FOR_LANES (lane)
            unpack_lane(words, base + offsets->u32[lane], bytes, lane);
    } else {
        for (size_t i = 0; i < bytes / 4; i++)
            FOR_LANES (lane)
                memcpy(&words[i].u32[lane], base + i * word_stride + offsets->u32[lane], sizeof(uint32_t));
    }
}

SPECIALISED void gather(Row *words, const Span *span, uint32_t bytes)
{
    Row indices;
    if (bytes == sizeof(uint32_t) && span->contiguous) {
        if (span->allocation) /* what the next warps are likely to read */
            for (uint32_t line = 0; line < 2; line++)
                __builtin_prefetch(span->base + 2 * sizeof(Row) + line * HOST_LINE_BYTES);
        FOR_PARTS (i)
            memcpy(&words->part[i], span->base + i * sizeof(U32x8), sizeof(U32x8));
    } else if (bytes >= sizeof(uint32_t) && find_nearby_words(span, &indices)) {
        for (uint32_t i = 0; i < bytes / 4; i++)
            gather_nearby(&words[i], span, &indices, i);
    } else {
        Row gathered[MAX_ACCESS_WORDS], offsets = span->offsets; /* so that the other branches need no memory */
        gather_lanes(gathered, span->base, &offsets, span->word_stride, bytes);
        for (uint32_t i = 0; i < (bytes + 3) / 4; i++)
            words[i] = gathered[i];
    }
}

static void scatter(const Span *span, const Row *const *words, uint32_t bytes)
{
    if (bytes == sizeof(uint32_t) && span->contiguous) {
        memcpy(span->base, words[0], sizeof(Row));
    } else if (bytes < sizeof(uint32_t)) {
        FOR_ACTIVE_LANES (lane, span->mask)
            copy_value(span->base + span->offsets.u32[lane], &words[0]->u32[lane], bytes);
    } else {
        for (size_t i = 0; i < bytes / 4; i++) {
            uint8_t *base = span->base + i * span->word_stride;
            FOR_ACTIVE_LANES (lane, span->mask)
                memcpy(base + span->offsets.u32[lane], &words[i]->u32[lane], sizeof(uint32_t));
        }
    }
}

static inline bool may_be_buffered(const Core *core, const Span *span)
{
    return span->allocation && (core->stores.allocations & span->allocation->filter_bit);
}

/* Finds the lanes that touch what the core has written in this window. With `words`, those get the core's own values.
 * Returns the lanes that touch a word which the journal has yet to write. */
static uint32_t search_buffer(const Core *core, const Span *span, uint32_t bytes, Row *words)
{
    uint32_t journalled = 0;
    if (span->contiguous) {
        bool found = false;
        for (uint32_t at = 0; at < WARP_SIZE * bytes; at += BUFFERED_LINE_BYTES)
            found |= store_buffer_find(&core->stores, span->address + at) != NULL;
        if (!found && !store_buffer_find(&core->stores, span->address + (uint64_t)WARP_SIZE * bytes - 1))
            return 0;
    }
    uint64_t line_number = UINT64_MAX;
    const BufferedLine *line = NULL;
    FOR_ACTIVE_LANES (lane, span->mask) {
        uint64_t address = span->address + span->offsets.u32[lane];
        if (address / BUFFERED_LINE_BYTES != line_number) {
            line_number = address / BUFFERED_LINE_BYTES;
            line = store_buffer_find(&core->stores, address);
        }
        if (line && (line->journalled_words & line_words(address, bytes)))
            journalled |= 1U << lane;
        else if (line && words)
            unpack_lane(words, line->data + address % BUFFERED_LINE_BYTES, bytes, lane);
    }
    return journalled;
}

/* ---- Through the journal: global atomics, and any access that must follow one */

static uint8_t *deferred_memory(const Deferred *deferred, uint32_t lane)
{
    return deferred->base + deferred->offsets.u32[lane];
}

static void apply_load(Deferred *deferred)
{
    const Op *op = deferred->op;
    FOR_ACTIVE_LANES (lane, deferred->mask)
        unpack_lane(deferred->data, deferred_memory(deferred, lane), op->access_bytes, lane);
    extend_signs(op, deferred->data);
    for (uint32_t i = 0; i < access_words(op); i++)
        journal_result(deferred, i, &deferred->data[i]);
}

static void apply_store(Deferred *deferred)
{
    const Row *data = deferred->data, *words[] = { data, data + 1, data + 2, data + 3 };
    Span span = { deferred->offsets, deferred->base, sizeof(uint32_t), .mask = deferred->mask };
    scatter(&span, words, deferred->bytes);
}

/* The commonest atomics, which have no rounding and one operand. */
SPECIALISED bool update_integers(AtomicKind kind, DataType type, const Span *span, const Row *operand, Row *old)
{
    uint32_t changed_bits = 0;
    FOR_ACTIVE_LANES (lane, span->mask) {
        uint32_t before;
        memcpy(&before, span->base + span->offsets.u32[lane], sizeof before);
        uint32_t after = (uint32_t)atomic_integer(kind, type, before, operand->u32[lane]);
        memcpy(span->base + span->offsets.u32[lane], &after, sizeof after);
        old->u32[lane] = before;
        changed_bits |= before ^ after;
    }
    return changed_bits;
}

/* `operands` are followed by the swap values, if any. Returns whether memory changed. */
static bool update_lanes(const Op *op, const Span *span, bool global, const Row *const *operands, Row *old)
{
    if ((op->type == TYPE_U32 || op->type == TYPE_S32) && op->variant != ATOMIC_CAS && op->access_bytes == 4)
        return op->variant == ATOMIC_ADD ? update_integers(ATOMIC_ADD, TYPE_U32, span, operands[0], old)
                                         : update_integers(op->variant, op->type, span, operands[0], old);
    uint32_t words = access_words(op), count = op->variant == ATOMIC_CAS ? 2 * words : words;
    bool changed = false;
    FOR_ACTIVE_LANES (lane, span->mask) {
        uint8_t *memory = span->base + span->offsets.u32[lane];
        uint32_t values[2 * MAX_ACCESS_WORDS];
        pack_lane(values, operands, count, lane);
        unpack_lane(old, memory, op->access_bytes, lane);
        changed |= atomic_apply(op, global, memory, (const uint8_t *)values, (const uint8_t *)(values + words),
                                op->access_bytes);
    }
    return changed;
}

static void apply_atomic(Deferred *deferred)
{
    const Row *operands[G_N_ELEMENTS(deferred->data)];
    for (uint32_t i = 0; i < G_N_ELEMENTS(operands); i++)
        operands[i] = &deferred->data[i];
    Span span = { deferred->offsets, deferred->base, sizeof(uint32_t), .mask = deferred->mask };
    Row old[MAX_ACCESS_WORDS];
    deferred->warp->core->changes += update_lanes(deferred->op, &span, true, operands, old);
    for (uint32_t i = 0; i < access_words(deferred->op); i++)
        journal_result(deferred, i, &old[i]);
}

static void defer(Lanes *lanes, const Span *span, uint32_t mask, uint32_t bytes, void (*apply)(Deferred *),
                  const Row *const *words, uint32_t word_count)
{
    Core *core = lanes->warp->core;
    Deferred *deferred = journal_open(lanes, core->op, mask, apply);
    deferred->base = span->base;
    deferred->offsets = span->offsets;
    deferred->bytes = bytes;
    for (uint32_t i = 0; i < word_count; i++)
        deferred->data[i] = *words[i];
    journal_submit(deferred);
    if (core->immediate || !word_count)
        return;
    FOR_ACTIVE_LANES (lane, mask) {
        uint64_t address = span->address + span->offsets.u32[lane];
        store_buffer_open(&core->stores, span->allocation, address, false)->journalled_words |=
            line_words(address, bytes);
    }
}

/* ---- The ops */

uint32_t span_read(const Core *core, const Span *span, uint32_t bytes, Row *words)
{
    gather(words, span, bytes);
    return may_be_buffered(core, span) ? search_buffer(core, span, bytes, words) : 0;
}

void span_update(Lanes *lanes, const Span *span, const Row *const *operands, uint32_t count)
{
    defer(lanes, span, span->mask, lanes->warp->core->op->access_bytes, apply_atomic, operands, count);
}

static G_GNUC_NO_INLINE void load_span(const Op *op, Lanes *lanes, const Span *span)
{
    Row words[MAX_ACCESS_WORDS];
    uint32_t journalled = span_read(lanes->warp->core, span, op->access_bytes, words);
    if (journalled)
        defer(lanes, span, journalled, op->access_bytes, apply_load, NULL, 0);
    extend_signs(op, words);
    for (uint32_t i = 0; i < op->dst_count; i++)
        if (op->dst[i].file == FILE_REGISTER)
            row_merge(&lanes->files[FILE_REGISTER][op->dst[i].index], &words[i], span->mask);
}

static G_GNUC_NO_INLINE void load_spans(const Op *op, Lanes *lanes)
{
    SpanWalk walk;
    Span span;
    spans_begin(&walk, lanes, op->src, op->immediate, (Space)op->space, ACCESS_READ, op->access_bytes);
    for (uint32_t unreached = lanes->mask; unreached && spans_next(&walk, &span); unreached &= ~span.mask)
        load_span(op, lanes, &span);
}

static G_GNUC_NO_INLINE void load_any(const Op *op, Lanes *lanes)
{
    Span span;
    if (G_UNLIKELY(op->flags & FLAG_MULTIMEM))
        multimem_load(op, lanes);
    else if (find_one_span(op, lanes, (AccessForm){ op->space, ACCESS_READ, op->access_bytes, lanes->mask }, &span))
        load_span(op, lanes, &span);
    else
        load_spans(op, lanes);
}

/* The commonest loads: so many whole words for every lane, each into a register. */
SPECIALISED void load_words(const Op *op, Lanes *lanes, Space space, uint32_t count)
{
    Span span;
    Row words[MAX_ACCESS_WORDS];
    if (!find_one_span(op, lanes, (AccessForm){ space, ACCESS_READ, count * sizeof(uint32_t), ALL_LANES }, &span)) {
        load_spans(op, lanes);
    } else if (may_be_buffered(lanes->warp->core, &span)) {
        Span copy = span; /* so that the other branch can keep the span in the host's registers */
        load_span(op, lanes, &copy);
    } else {
        gather(words, &span, count * sizeof(uint32_t));
        for (uint32_t i = 0; i < count; i++)
            if (op->dst[i].file == FILE_REGISTER)
                row_merge(&lanes->files[FILE_REGISTER][op->dst[i].index], &words[i], ALL_LANES);
    }
}

static G_GNUC_NO_INLINE void load_shared_word(const Op *op, Lanes *lanes)
{
    load_words(op, lanes, SPACE_SHARED, 1);
}

static G_GNUC_NO_INLINE void load_shared_quad(const Op *op, Lanes *lanes)
{
    load_words(op, lanes, SPACE_SHARED, 4);
}

static G_GNUC_NO_INLINE void load_global_word(const Op *op, Lanes *lanes)
{
    load_words(op, lanes, SPACE_GLOBAL, 1);
}

EXEC(load)
{
    bool is_whole = lanes->mask == ALL_LANES && op->access_bytes == op->dst_count * sizeof(uint32_t);
    if (is_whole && op->space == SPACE_SHARED && op->dst_count == 1)
        load_shared_word(op, lanes);
    else if (is_whole && op->space == SPACE_SHARED && op->dst_count == 4)
        load_shared_quad(op, lanes);
    else if (is_whole && op->space == SPACE_GLOBAL && op->dst_count == 1 && !(op->flags & FLAG_MULTIMEM))
        load_global_word(op, lanes);
    else
        load_any(op, lanes);
}

EXEC(load_constant)
{
    EXEC_SYMBOL(exec_load)(op, lanes);
}

static void buffer_span(Core *core, const Span *span, const Row *const *words, uint32_t bytes)
{
    if (span->contiguous) {
        uint8_t packed[MAX_ACCESS_WORDS * sizeof(Row)];
        Span staging = *span;
        staging.base = packed;
        scatter(&staging, words, bytes);
        store_buffer_write(&core->stores, span->allocation, span->address, packed, WARP_SIZE * bytes);
        return;
    }
    BufferedLine *line = NULL;
    FOR_ACTIVE_LANES (lane, span->mask) {
        uint64_t address = span->address + span->offsets.u32[lane];
        uint32_t at = address % BUFFERED_LINE_BYTES, value[MAX_ACCESS_WORDS];
        if (!line || line->address != address - at)
            line = store_buffer_open(&core->stores, span->allocation, address, false);
        pack_lane(value, words, (bytes + 3) / 4, lane);
        copy_value(line->data + at, value, bytes);
        line->written[at / 64] |= ((UINT64_C(1) << bytes) - 1) << (at % 64);
    }
}

void span_write(Lanes *lanes, Span *span, const Row *const *words, uint32_t bytes)
{
    Core *core = lanes->warp->core;
    lanes->warp->stores++;
    core->changes++;
    if (!span->allocation || core->immediate) {
        scatter(span, words, bytes);
        return;
    }
    uint32_t journalled = may_be_buffered(core, span) ? search_buffer(core, span, bytes, NULL) : 0;
    if (journalled) {
        defer(lanes, span, journalled, bytes, apply_store, words, (bytes + 3) / 4);
        span->mask &= ~journalled;
        span->contiguous = false;
    }
    buffer_span(core, span, words, bytes);
}

/* The sources that follow the address; the last fills the rest of the room. Returns how many there are. */
static inline uint32_t read_data(const Op *op, const Lanes *lanes, const Row **words, uint32_t room)
{
    uint32_t first = address_words((Space)op->space);
    for (uint32_t i = 0; i < room; i++)
        words[i] = source_row(lanes, op->src[MIN(first + i, op->src_count - 1U)]);
    return op->src_count - first;
}

EXEC(store)
{
    const Row *words[MAX_ACCESS_WORDS];
    read_data(op, lanes, words, G_N_ELEMENTS(words));
    Span span;
    AccessForm form = { op->space, ACCESS_WRITE, op->access_bytes, lanes->mask };
    if (!(op->flags & FLAG_MULTIMEM) && find_one_span(op, lanes, form, &span)) {
        span_write(lanes, &span, words, op->access_bytes);
        return;
    }
    SpanWalk walk;
    spans_begin(&walk, lanes, op->src, op->immediate, (Space)op->space, ACCESS_WRITE, op->access_bytes);
    while (spans_next(&walk, &span)) {
        if (G_UNLIKELY(op->flags & FLAG_MULTIMEM))
            multimem_write(op, lanes, &span, words, access_words(op));
        else
            span_write(lanes, &span, words, op->access_bytes);
    }
}

EXEC(atomic)
{
    const Row *operands[2 * MAX_ACCESS_WORDS];
    uint32_t count = read_data(op, lanes, operands, G_N_ELEMENTS(operands));
    SpanWalk walk;
    Span span;
    spans_begin(&walk, lanes, op->src, op->immediate, (Space)op->space, ACCESS_ATOMIC, op->access_bytes);
    while (spans_next(&walk, &span)) {
        if (G_UNLIKELY(op->flags & FLAG_MULTIMEM)) {
            multimem_write(op, lanes, &span, operands, count);
        } else if (span.allocation) {
            span_update(lanes, &span, operands, count);
        } else if (span.word_stride != sizeof(uint32_t)) {
            exec_fault(lanes, first_lane(span.mask), "an atomic on local memory");
        } else {
            Row old[MAX_ACCESS_WORDS];
            lanes->warp->core->changes += update_lanes(op, &span, false, operands, old);
            for (uint32_t i = 0; i < op->dst_count; i++)
                if (op->dst[i].file == FILE_REGISTER)
                    row_merge(&lanes->files[FILE_REGISTER][op->dst[i].index], &old[i], span.mask);
        }
    }
}
