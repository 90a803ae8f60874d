/* Loads, stores and atomics, as a core sees memory: through its store buffer and its journal. */
#include "isa/exec/memory.h"

#include "isa/exec/atomic.h"
#include "isa/exec/gather.h"
#include "isa/exec/one_span.h"

static inline uint32_t access_words(const Op *op)
{
    return (op->access_bytes + 3U) / 4;
}

static void extend_signs(const Op *op, Row *word)
{
    uint32_t unused_bits = 32 - 8U * op->access_bytes;
    if (op->access_bytes < sizeof(uint32_t) && (op->type == TYPE_S8 || op->type == TYPE_S16))
        for (uint32_t i = 0; i < ROW_PARTS; i++)
            word->part[i] = (U32x8)((S32x8)(word->part[i] << unused_bits) >> unused_bits);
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
    gather((Row *const[]){ words, words + 1, words + 2, words + 3 }, span, bytes);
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

/* So many whole words for every lane go straight into their registers. */
SPECIALISED void load_whole_span(const Op *op, Lanes *lanes, const Span *span, uint32_t count)
{
    if (may_be_buffered(lanes->warp->core, span)) {
        Span copy = *span; /* so that the other branch can keep the span in the host's registers */
        load_span(op, lanes, &copy);
        return;
    }
    Row unused, *words[MAX_ACCESS_WORDS];
    for (uint32_t i = 0; i < count; i++)
        words[i] = op->dst[i].file == FILE_REGISTER ? &lanes->files[FILE_REGISTER][op->dst[i].index] : &unused;
    gather(words, span, count * sizeof(uint32_t));
}

SPECIALISED void load_uneven_words(const Op *op, Lanes *lanes, Space space, uint32_t count)
{
    Span span;
    if (find_uneven_span(op, lanes, (AccessForm){ space, ACCESS_READ, count * sizeof(uint32_t), ALL_LANES }, &span))
        load_whole_span(op, lanes, &span, count);
    else
        load_spans(op, lanes);
}

/* False if it has done nothing. */
SPECIALISED bool load_even_words(const Op *op, Lanes *lanes, Space space, uint32_t count)
{
    const AccessForm form = { space, ACCESS_READ, count * sizeof(uint32_t), ALL_LANES };
    Span span;
    if (find_strided_span(op, lanes, form, 0, &span)) {
        load_whole_span(op, lanes, &span, count); /* twice, so that each copy knows its stride */
        return true;
    }
    if (!find_strided_span(op, lanes, form, form.bytes, &span))
        return false;
    load_whole_span(op, lanes, &span, count);
    return true;
}

/* The commonest loads. Each is apart, so that it has only the stack frame that it needs. */
#define LOAD_WORDS(name, space, count)                                                                                 \
    static G_GNUC_NO_INLINE void name##_unevenly(const Op *op, Lanes *lanes)                                           \
    {                                                                                                                  \
        load_uneven_words(op, lanes, space, count);                                                                    \
    }                                                                                                                  \
    static void name(const Op *op, Lanes *lanes)                                                                       \
    {                                                                                                                  \
        if (!load_even_words(op, lanes, space, count))                                                                 \
            name##_unevenly(op, lanes);                                                                                \
    }
LOAD_WORDS(load_shared_word, SPACE_SHARED, 1)
LOAD_WORDS(load_shared_pair, SPACE_SHARED, 2)
LOAD_WORDS(load_shared_quad, SPACE_SHARED, 4)
LOAD_WORDS(load_global_word, SPACE_GLOBAL, 1)
LOAD_WORDS(load_global_pair, SPACE_GLOBAL, 2)
LOAD_WORDS(load_global_quad, SPACE_GLOBAL, 4)

EXEC(load)
{
    static ExecFunction *const by_form[][MAX_ACCESS_WORDS + 1] = {
        [SPACE_SHARED] = { [1] = load_shared_word, [2] = load_shared_pair, [4] = load_shared_quad },
        [SPACE_GLOBAL] = { [1] = load_global_word, [2] = load_global_pair, [4] = load_global_quad },
    };
    if (lanes->mask == ALL_LANES && op->access_bytes == op->dst_count * sizeof(uint32_t) &&
        (op->space == SPACE_SHARED || op->space == SPACE_GLOBAL) && !(op->flags & FLAG_MULTIMEM))
        by_form[op->space][op->dst_count](op, lanes);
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

static G_GNUC_NO_INLINE void write_through_buffer(Lanes *lanes, Span *span, const Row *const *words, uint32_t bytes)
{
    Core *core = lanes->warp->core;
    uint32_t journalled = may_be_buffered(core, span) ? search_buffer(core, span, bytes, NULL) : 0;
    if (journalled) {
        defer(lanes, span, journalled, bytes, apply_store, words, (bytes + 3) / 4);
        span->mask &= ~journalled;
        span->contiguous = false;
    }
    buffer_span(core, span, words, bytes);
}

SPECIALISED void write_span(Lanes *lanes, Span *span, const Row *const *words, uint32_t bytes)
{
    Core *core = lanes->warp->core;
    lanes->warp->stores++;
    core->changes++;
    if (!span->allocation || core->immediate)
        scatter(span, words, bytes);
    else
        write_through_buffer(lanes, span, words, bytes);
}

void span_write(Lanes *lanes, Span *span, const Row *const *words, uint32_t bytes)
{
    write_span(lanes, span, words, bytes);
}

/* The sources that follow the address; the last fills the rest of the room. Returns how many there are. */
static inline uint32_t read_data(const Op *op, const Lanes *lanes, const Row **words, uint32_t room)
{
    uint32_t first = address_words((Space)op->space);
    for (uint32_t i = 0; i < room; i++)
        words[i] = source_row(lanes, op->src[MIN(first + i, op->src_count - 1U)]);
    return op->src_count - first;
}

/* The commonest store: a word from every lane, each just after the one before. False if it has done nothing. */
SPECIALISED bool store_row(const Op *op, Lanes *lanes, Space space)
{
    Span span;
    if (!find_strided_span(op, lanes, (AccessForm){ space, ACCESS_WRITE, sizeof(uint32_t), ALL_LANES },
                           sizeof(uint32_t), &span))
        return false;
    const Row *word = source_row(lanes, op->src[address_words(space)]);
    write_span(lanes, &span, &word, sizeof(uint32_t));
    return true;
}

static G_GNUC_NO_INLINE void store_any(const Op *op, Lanes *lanes)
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

EXEC(store)
{
    bool is_row = lanes->mask == ALL_LANES && op->access_bytes == sizeof(uint32_t) && !(op->flags & FLAG_MULTIMEM);
    if (!(is_row && op->space == SPACE_SHARED && store_row(op, lanes, SPACE_SHARED)) &&
        !(is_row && op->space == SPACE_GLOBAL && store_row(op, lanes, SPACE_GLOBAL)))
        store_any(op, lanes);
}

static void update_span(const Op *op, Lanes *lanes, const Span *span, const Row *const *operands, uint32_t count)
{
    if (G_UNLIKELY(op->flags & FLAG_MULTIMEM)) {
        multimem_write(op, lanes, span, operands, count);
    } else if (span->allocation && !lanes->warp->core->immediate) {
        span_update(lanes, span, operands, count);
    } else if (span->word_stride != sizeof(uint32_t)) {
        exec_fault(lanes, first_lane(span->mask), "an atomic on local memory");
    } else {
        Row old[MAX_ACCESS_WORDS];
        lanes->warp->core->changes += update_lanes(op, span, span->allocation != NULL, operands, old);
        for (uint32_t i = 0; i < op->dst_count; i++)
            if (op->dst[i].file == FILE_REGISTER)
                row_merge(&lanes->files[FILE_REGISTER][op->dst[i].index], &old[i], span->mask);
    }
}

EXEC(atomic)
{
    const Row *operands[2 * MAX_ACCESS_WORDS];
    uint32_t count = read_data(op, lanes, operands, G_N_ELEMENTS(operands));
    Span span;
    AccessForm form = { op->space, ACCESS_ATOMIC, op->access_bytes, lanes->mask };
    if (!(op->flags & FLAG_MULTIMEM) && find_one_span(op, lanes, form, &span)) {
        update_span(op, lanes, &span, operands, count);
        return;
    }
    SpanWalk walk;
    spans_begin(&walk, lanes, op->src, op->immediate, (Space)op->space, ACCESS_ATOMIC, op->access_bytes);
    while (spans_next(&walk, &span))
        update_span(op, lanes, &span, operands, count);
}
