#include "sim/memory/coalescer.h"

#include "isa/vectorised.h"

/* Collects lines without repeats. `seen` has a bit for a hash of each, so that a new line seldom needs a search. */
typedef struct {
    LineAccess *lines;
    uint32_t count;
    uint64_t seen[4];
} LineSet;

static inline uint32_t find_or_add(LineSet *set, Line line)
{
    uint32_t hash = line * 0x9E3779B9U >> 24;
    uint64_t bit = UINT64_C(1) << (hash % 64);
    if (set->seen[hash / 64] & bit)
        for (uint32_t i = set->count; i-- > 0;)
            if (set->lines[i].line == line)
                return i;
    set->seen[hash / 64] |= bit;
    set->lines[set->count] = (LineAccess){ .line = line };
    return set->count++;
}

static inline Line line_of(const Access *access, uint32_t lane)
{
    return (access->high.u32[lane] << 25 | access->low.u32[lane] / LINE_BYTES) & LINE_MASK;
}

static inline WordMask words_of(const Access *access, uint32_t lane)
{
    return ((1U << ((access->bytes + 3) / 4)) - 1) << (access->low.u32[lane] / 4 % LINE_WORDS);
}

static inline bool has_one_low_word(const Access *access)
{
    uint32_t differences = 0;
    FOR_LANES (lane)
        differences |= access->low.u32[lane] ^ access->low.u32[0];
    return !differences;
}

static uint32_t coalesce_contiguous(const Access *access, LineAccess *lines)
{
    int32_t first = (int32_t)(access->low.u32[0] % LINE_BYTES / 4);
    int32_t end = (int32_t)(access->low.u32[0] % LINE_BYTES + WARP_SIZE * access->bytes + 3) / 4;
    uint32_t count = 0;
    for (; end > 0; first = 0, end -= LINE_WORDS, count++) {
        lines[count].line = (line_of(access, 0) + count) & LINE_MASK;
        lines[count].words = (WordMask)((UINT64_C(1) << MIN(end, LINE_WORDS)) - (UINT64_C(1) << first));
    }
    return count;
}

VECTORISED uint32_t coalesce_global(const Access *access, LineAccess *lines)
{
    enum { FEW_RUNS = 6 };
    if (access->contiguous)
        return coalesce_contiguous(access, lines);
    if (access->uniform) {
        lines[0] = (LineAccess){ .line = line_of(access, 0), .words = words_of(access, 0) };
        return 1;
    }
    Line padded[1 + WARP_SIZE], *line_numbers = padded + 1;
    Row lane_words;
    padded[0] = UINT32_MAX;
    FOR_LANES (lane) {
        line_numbers[lane] = line_of(access, lane);
        lane_words.u32[lane] = words_of(access, lane);
    }
    /* Neighbouring lanes mostly share a line, so go by runs of them. */
    uint32_t starts = 0;
    FOR_LANES (lane)
        starts |= (uint32_t)(line_numbers[lane] != padded[lane]) << lane;
    LineSet set = { .lines = lines };
    if (__builtin_popcount(starts) > FEW_RUNS) {
        FOR_LANES (lane)
            lines[find_or_add(&set, line_numbers[lane])].words |= lane_words.u32[lane];
        return set.count;
    }
    FOR_ACTIVE_LANES (start, starts) {
        WordMask words = 0;
        FOR_LANES (lane)
            words |= lane_words.u32[lane] & -(uint32_t)(line_numbers[lane] == line_numbers[start]);
        lines[find_or_add(&set, line_numbers[start])].words = words;
    }
    return set.count;
}

VECTORISED uint32_t coalesce_local(const Access *access, uint32_t word, Line first_line, LineAccess *lines)
{
    if (has_one_low_word(access)) {
        lines[0] =
            (LineAccess){ .line = (first_line + access->low.u32[0] / 4 + word) & LINE_MASK, .words = access->mask };
        return 1;
    }
    LineSet set = { .lines = lines };
    FOR_ACTIVE_LANES (lane, access->mask)
        lines[find_or_add(&set, (first_line + access->low.u32[lane] / 4 + word) & LINE_MASK)].words |= 1U << lane;
    return set.count;
}

uint32_t coalesce_split_conflicts(const Access *access, LineAccess *lines, uint32_t count)
{
    uint8_t next[WARP_SIZE] = { 0 }; /* the same line's next request, or 0 */
    uint32_t first = 0, line_count = count;
    for (uint32_t i = 0; i < count; i++)
        lines[i].words = 0;
    FOR_ACTIVE_LANES (lane, access->mask) {
        /* The lines are in the order of their first lanes, so the search is nearly always short. */
        while (lines[first].line != line_of(access, lane))
            first = first + 1 < line_count ? first + 1 : 0;
        uint32_t index = first;
        for (; lines[index].words & words_of(access, lane); index = next[index]) {
            if (!next[index]) {
                next[index] = (uint8_t)count;
                lines[count++] = (LineAccess){ .line = lines[first].line };
            }
        }
        lines[index].words |= words_of(access, lane);
    }
    return count;
}

bool coalesce_is_ragged(const Access *access, const LineAccess *lines, uint32_t count)
{
    int words = 0;
    for (uint32_t i = 0; i < count; i++)
        words += __builtin_popcount(lines[i].words);
    return __builtin_popcount(access->mask) * access->bytes < words * (int)sizeof(uint32_t);
}
