/* Between rows and a span's bytes, in the fewest instructions of the host that the addresses allow. A value has a row
 * for each of its words. */
#ifndef ISA_EXEC_GATHER_H
#define ISA_EXEC_GATHER_H

#include "isa/exec/address.h"
#include "isa/exec/arith_vector.h"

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

/* These take their offsets from memory, where the host reads them sooner than out of a vector. */
static G_GNUC_NO_INLINE void gather_quads(Row *const *words, const uint8_t *base, const uint32_t *offsets)
{
    Row *const to[4] = { words[0], words[1], words[2], words[3] };
    FOR_PARTS (i) {
        U32x8 rows[4];
        for (uint32_t k = 0; k < 4; k++)
            rows[k] = read_two_quads(base + offsets[i * PART_LANES + k], base + offsets[i * PART_LANES + k + 4]);
        transpose_quads(rows);
        for (uint32_t k = 0; k < 4; k++)
            to[k]->part[i] = rows[k];
    }
}

static G_GNUC_NO_INLINE void gather_word(Row *word, const uint8_t *base, const uint32_t *offsets)
{
    FOR_PARTS (i) {
        U32x8 part;
        FOR_PART_LANES (k) {
            uint32_t value;
            memcpy(&value, base + offsets[i * PART_LANES + k], sizeof value);
            part[k] = value;
        }
        word->part[i] = part;
    }
}

static G_GNUC_NO_INLINE void gather_narrow(Row *word, const uint8_t *base, const uint32_t *offsets, uint32_t bytes)
{
    FOR_LANES (lane)
        unpack_lane(word, base + offsets[lane], bytes, lane);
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

SPECIALISED void gather(Row *const *words, const Span *span, uint32_t bytes)
{
    uint32_t count = bytes / 4;
    Row indices;
    if (count && span->uniform) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t value;
            memcpy(&value, span->base + i * sizeof value, sizeof value);
            row_fill(words[i], value);
        }
    } else if (count == 1 && span->contiguous) {
        if (span->allocation) /* what the next warps are likely to read */
            for (uint32_t line = 0; line < 2; line++)
                __builtin_prefetch(span->base + 2 * sizeof(Row) + line * HOST_LINE_BYTES);
        FOR_PARTS (i)
            memcpy(&words[0]->part[i], span->base + i * sizeof(U32x8), sizeof(U32x8));
    } else if (count && find_nearby_words(span, &indices)) {
        for (uint32_t i = 0; i < count; i++)
            gather_nearby(words[i], span, &indices, i);
    } else {
        Row offsets = span->offsets; /* so that the other branches need no memory */
        if (!count)
            gather_narrow(words[0], span->base, offsets.u32, bytes);
        else if (count == 4 && span->word_stride == sizeof(uint32_t))
            gather_quads(words, span->base, offsets.u32);
        else
            for (size_t i = 0; i < count; i++)
                gather_word(words[i], span->base + i * span->word_stride, offsets.u32);
    }
}

/* Here and below, of several lanes that write one place, the last stays. */
static inline void scatter_quads(const Span *span, const Row *const *words)
{
    uint8_t *base = span->base;
    FOR_PARTS (i) {
        U32x8 rows[4] = { words[0]->part[i], words[1]->part[i], words[2]->part[i], words[3]->part[i] };
        transpose_quads(rows);
        FOR_PART_LANES (k)
            *(U32x4 *)(base + span->offsets.u32[i * PART_LANES + k]) =
                k < 4 ? __builtin_shufflevector(rows[k % 4], rows[k % 4], 0, 1, 2, 3)
                      : __builtin_shufflevector(rows[k % 4], rows[k % 4], 4, 5, 6, 7);
    }
}

static inline void scatter_word(const Span *span, uint8_t *base, const Row *word)
{
    if (span->mask == ALL_LANES) {
#pragma GCC unroll 32
        FOR_LANES (lane)
            memcpy(base + span->offsets.u32[lane], &word->u32[lane], sizeof(uint32_t));
        return;
    }
    FOR_ACTIVE_LANES (lane, span->mask)
        memcpy(base + span->offsets.u32[lane], &word->u32[lane], sizeof(uint32_t));
}

static G_GNUC_NO_INLINE void scatter_lanes(const Span *span, const Row *const *words, uint32_t bytes)
{
    if (bytes < sizeof(uint32_t)) {
        FOR_ACTIVE_LANES (lane, span->mask)
            copy_value(span->base + span->offsets.u32[lane], &words[0]->u32[lane], bytes);
    } else if (bytes == sizeof(U32x4) && span->word_stride == sizeof(uint32_t) && span->mask == ALL_LANES) {
        scatter_quads(span, words);
    } else {
        for (size_t i = 0; i < bytes / 4; i++)
            scatter_word(span, span->base + i * span->word_stride, words[i]);
    }
}

static inline void scatter(const Span *span, const Row *const *words, uint32_t bytes)
{
    if (bytes == sizeof(uint32_t) && span->contiguous)
        memcpy(span->base, words[0], sizeof(Row));
    else
        scatter_lanes(span, words, bytes);
}

#endif
