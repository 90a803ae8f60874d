#include "sim/device/picks.h"

#include "sim/memory/address_map.h"

#include <glib.h>
#include <stdbool.h>

enum { ROUND_STEP = 37 }; /* within a stride: a prime over the longest, so that no cluster is picked twice */
_Static_assert((int)ROUND_STEP > (int)LONGEST_STRIDE, "the step must share no factor with a stride");

/* The last stride may be shorter, and so be used up sooner. */
static uint64_t add_round(Picks *picks)
{
    uint64_t added = (picks->clusters - picks->round + picks->stride - 1) / picks->stride;
    picks->round_start = picks->count;
    picks->count += added;
    return added;
}

Picks picks_start(uint64_t clusters, uint32_t stride)
{
    Picks picks = { .clusters = clusters, .stride = stride };
    if (stride)
        add_round(&picks);
    return picks;
}

/* The place within a stride is hashed, so that the picks keep to no column. */
uint64_t picks_cluster(const Picks *picks, uint64_t number)
{
    uint64_t index = number - picks->round_start, first = index * picks->stride;
    uint64_t place = mix_bits((uint32_t)index) + (uint64_t)picks->round * ROUND_STEP;
    return first + place % MIN(picks->stride, picks->clusters - first);
}

/* By the standard error of the mean. The variance is taken from the changes between neighbours, since a smooth trend
 * across the grid does a pick from each stride no harm. */
static bool is_in_doubt(const Picks *picks)
{
    const double tolerance = 0.02;
    double count = (double)picks->count, error = tolerance * picks->work / count;
    double variance = picks->squared_changes / (2 * count);
    return variance / count * (1 - count / (double)picks->clusters) > error * error;
}

uint64_t picks_note_end(Picks *picks, uint64_t work)
{
    double change = (double)work - picks->last_work;
    if (picks->done++ > picks->round_start)
        picks->squared_changes += change * change;
    picks->last_work = (double)work;
    picks->work += (double)work;
    if (picks->done < picks->count || !is_in_doubt(picks))
        return 0;
    picks->round++;
    return add_round(picks);
}
