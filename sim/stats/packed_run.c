#include "sim/stats/packed_run.h"

#include <string.h>

enum { SLOT_BITS = 9, SLOT_COUNT = 1 << SLOT_BITS };

/* The distinct rows, as a hash table with linear probing. */
typedef struct {
    uint32_t column_count, count;
    const uint32_t *rows[PACKED_MAX_DISTINCT];
    uint8_t slots[SLOT_COUNT]; /* a pick, or 0 */
} Dictionary;

static bool are_equal(const uint32_t *a, const uint32_t *b, uint32_t count)
{
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++)
        differences |= a[i] ^ b[i];
    return !differences;
}

/* The row's pick, or 0 if it is new and there is no room. */
static uint8_t pick_row(Dictionary *dictionary, const uint32_t *row)
{
    uint32_t hash = 0;
    for (uint32_t column = 0; column < dictionary->column_count; column++)
        hash = hash * 33 + row[column];
    uint32_t slot = (hash * 0x9E3779B9U) >> (32 - SLOT_BITS);
    for (uint8_t pick; (pick = dictionary->slots[slot]); slot = (slot + 1) % SLOT_COUNT)
        if (are_equal(dictionary->rows[pick - 1], row, dictionary->column_count))
            return pick;
    if (dictionary->count == PACKED_MAX_DISTINCT)
        return 0;
    dictionary->rows[dictionary->count++] = row;
    return dictionary->slots[slot] = (uint8_t)dictionary->count;
}

static uint8_t column_digits(const Dictionary *dictionary, uint32_t column)
{
    uint32_t largest = 0;
    for (uint32_t i = 0; i < dictionary->count; i++)
        largest = MAX(largest, dictionary->rows[i][column]);
    uint8_t digits = 0;
    for (; largest; largest /= 10)
        digits++;
    return digits;
}

static char *write_column(char *text, const Dictionary *dictionary, uint32_t column, uint32_t digits)
{
    for (uint32_t i = 0; i < dictionary->count; i++, text += digits)
        for (uint32_t digit = digits, value = dictionary->rows[i][column]; digit > 0; digit--, value /= 10)
            text[digit - 1] = (char)('0' + value % 10);
    return text;
}

static void take_picks(SampleRun *run, Dictionary *dictionary, PackedRun *header, uint8_t *picks)
{
    uint32_t taken = 0, samples = 0;
    for (; taken < run->row_count && samples < PACKED_STEPS; samples += run->repeats[taken++]) {
        uint8_t pick = pick_row(dictionary, run->values + (size_t)taken * run->column_count);
        if (!pick)
            break;
        picks[samples] = pick;
        if (run->repeats[taken] > 1)
            memset(picks + samples, pick, MIN(run->repeats[taken], PACKED_STEPS - samples));
    }
    header->sample_count = samples;
    header->data_bytes = header->pick_count = samples - run->repeats[taken - 1] + 1;
    header->distinct_count = dictionary->count;
    run->first_cycle += (uint64_t)samples * run->interval_cycles;
    run->values += (size_t)taken * run->column_count;
    run->repeats += taken;
    run->row_count -= taken;
}

PackedRun *packed_run_take(SampleRun *run)
{
    G_STATIC_ASSERT(PACKED_STEPS + SAMPLE_MAX_REPEATS <= PACKED_STEPS * PACKED_STEPS);
    g_assert(run->row_count && run->column_count <= PACKED_MAX_COLUMNS);
    Dictionary dictionary = { .column_count = run->column_count };
    uint8_t picks[PACKED_STEPS];
    PackedRun header = { .kind = run->kind,
                         .unit = run->unit,
                         .unit_count = 1,
                         .first_cycle = run->first_cycle,
                         .interval_cycles = run->interval_cycles,
                         .column_count = run->column_count };
    take_picks(run, &dictionary, &header, picks);
    for (uint32_t column = 0; column < run->column_count; column++) {
        header.digits[column] = column_digits(&dictionary, column);
        header.data_bytes += header.digits[column] * dictionary.count;
    }

    PackedRun *packed = g_malloc(sizeof header + header.data_bytes);
    *packed = header;
    char *text = mempcpy(packed->data, picks, header.pick_count);
    for (uint32_t column = 0; column < run->column_count; column++)
        text = write_column(text, &dictionary, column, header.digits[column]);
    return packed;
}

bool packed_run_absorb(PackedRun *run, const PackedRun *next)
{
    bool is_same = run->unit + run->unit_count == next->unit && run->unit_count < PACKED_STEPS &&
                   run->first_cycle == next->first_cycle && run->sample_count == next->sample_count &&
                   run->pick_count == next->pick_count && run->data_bytes == next->data_bytes &&
                   memcmp(run->digits, next->digits, sizeof run->digits) == 0 &&
                   memcmp(run->data, next->data, run->data_bytes) == 0;
    run->unit_count += is_same;
    return is_same;
}
