/* When each variable is live, with the blocks laid end to end. */
#include "isa/lower/passes/liveness.h"

static void insert_segment(Lowering *lowering, Range *range, uint32_t place, Segment segment)
{
    if (!range->segments || range->count == range->capacity) {
        range->capacity = MAX(1, 2 * range->capacity);
        Segment *segments = ir_alloc(lowering, range->capacity * sizeof(Segment));
        if (range->segments)
            memcpy(segments, range->segments, range->count * sizeof(Segment));
        range->segments = segments;
    }
    memmove(range->segments + place + 1, range->segments + place, (range->count++ - place) * sizeof(Segment));
    range->segments[place] = segment;
}

static void begin_segment(Lowering *lowering, Range *range, uint32_t time, uint32_t holds)
{
    Segment *last = range->count ? &range->segments[range->count - 1] : NULL;
    if (last && last->end >= time && last->holds == holds)
        last->end = time + 1;
    else
        insert_segment(lowering, range, range->count, (Segment){ time, time + 1, holds });
}

/* A variable that nothing has written is live only at this moment. */
static void extend_segment(Lowering *lowering, Range *range, uint32_t entry_time, uint32_t time, uint32_t id)
{
    if (range->count && range->segments[range->count - 1].end > entry_time)
        range->segments[range->count - 1].end = time + 1;
    else
        begin_segment(lowering, range, time, id);
}

/* How far a variable's runs have been turned into segments. */
typedef struct {
    uint32_t runs_done, point;
} Progress;

typedef struct {
    Function *function;
    const Liveness *live;
    Range *ranges;
    Progress *progress;
    uint32_t *times; /* by point, as far as the ops have been numbered */
} Tracer;

uint32_t time_of(const Function *function, uint32_t point)
{
    const Block *block = block_at(function, point / 2);
    return point % 2 ? 2 * block->last->position + 1 : 2 * block->first->position;
}

/* Adds what a variable's runs hold before the point `end`. */
static void catch_up(const Tracer *tracer, uint32_t id, uint32_t end)
{
    Function *function = tracer->function;
    const uint32_t *times = tracer->times;
    Progress *progress = &tracer->progress[id];
    Range *range = &tracer->ranges[id];
    for (uint32_t i = tracer->live->first_run[id] + progress->runs_done; i < tracer->live->first_run[id + 1]; i++) {
        Run run = { MAX(tracer->live->runs[i].first, progress->point), MIN(tracer->live->runs[i].end, end) };
        if (run.first < run.end && run.first % 2) {
            extend_segment(function->lowering, range, times[run.first - 1], times[run.first], id);
            run.first++;
        }
        if (run.first < run.end) {
            begin_segment(function->lowering, range, times[run.first], id);
            range->segments[range->count - 1].end = times[run.end - 1] + 1;
        }
        if (tracer->live->runs[i].end > end)
            break;
        progress->runs_done++;
    }
    progress->point = end;
}

static void add_instr(const Tracer *tracer, const Instr *instr)
{
    const Function *function = tracer->function;
    Lowering *lowering = function->lowering;
    Range *ranges = tracer->ranges;
    uint32_t entry_time = tracer->times[entry_point(instr->block)];
    FOR_OPERANDS (value, instr) {
        if (is_variable(*value))
            catch_up(tracer, value->id, exit_point(instr->block));
    }
    FOR_USES (use, instr) {
        if (is_variable(*use))
            extend_segment(lowering, &ranges[use->id], entry_time, 2 * instr->position, use->id);
    }
    FOR_RESULTS (result, instr) {
        if (!is_variable(*result))
            continue;
        bool shares = variable_of(function, *result)->joins && is_copy(instr) && is_variable(instr->src[0]) &&
                      !instr->src[0].modifiers;
        if (result->merges)
            extend_segment(lowering, &ranges[result->id], entry_time, 2 * instr->position + 1, result->id);
        else
            begin_segment(lowering, &ranges[result->id], 2 * instr->position + 1,
                          shares ? instr->src[0].id : result->id);
    }
}

Range *find_ranges(Function *function)
{
    const Liveness *live = liveness_of(function);
    g_autofree Progress *progress = g_new0(Progress, function->variables->len + 1);
    g_autofree uint32_t *times = g_new0(uint32_t, 2 * (size_t)function->blocks->len);
    Tracer tracer = { function, live, g_new0(Range, function->variables->len + 1), progress, times };
    uint32_t position = 0;
    FOR_BLOCKS (block, function) {
        times[entry_point(block)] = 2 * position;
        FOR_INSTRS (instr, block) {
            instr->position = position++;
            add_instr(&tracer, instr);
        }
        times[exit_point(block)] = time_of(function, exit_point(block));
    }
    for (uint32_t id = 0; id < function->variables->len; id++)
        catch_up(&tracer, id, UINT32_MAX);
    return tracer.ranges;
}

/* In strides that double, since the answer is mostly close to `low`, before which it cannot be. */
static uint32_t search_from(const Range *range, uint32_t low, uint32_t time)
{
    if (!range->count || range->segments[range->count - 1].end <= time)
        return range->count;
    uint32_t high = low;
    for (uint32_t stride = 1; range->segments[high].end <= time; stride *= 2) {
        low = high + 1;
        high = MIN(high + stride, range->count - 1);
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        bool is_later = range->segments[middle].end <= time;
        low = is_later ? middle + 1 : low;
        high = is_later ? high : middle;
    }
    return low;
}

uint32_t range_search(const Range *range, uint32_t time)
{
    return search_from(range, 0, time);
}

bool ranges_conflict(const Range *range, const Range *other)
{
    for (uint32_t i = 0, first = 0; i < other->count; i++) {
        Segment segment = other->segments[i];
        first = search_from(range, first, segment.start);
        for (uint32_t k = first; k < range->count && range->segments[k].start < segment.end; k++) {
            if (range->segments[k].holds != segment.holds)
                return true;
        }
    }
    return false;
}

void range_add(Lowering *lowering, Range *range, const Range *other)
{
    for (uint32_t i = 0, first = 0; i < other->count; i++) {
        Segment segment = other->segments[i];
        first = search_from(range, first, segment.start);
        uint32_t end = first;
        for (; end < range->count && range->segments[end].start < segment.end; end++) {
            segment.start = MIN(segment.start, range->segments[end].start);
            segment.end = MAX(segment.end, range->segments[end].end);
        }
        if (end == first) {
            insert_segment(lowering, range, first, segment);
            continue;
        }
        range->segments[first] = segment;
        memmove(range->segments + first + 1, range->segments + end, (range->count - end) * sizeof(Segment));
        range->count -= end - first - 1;
    }
}
