/* Orders the ops of each block. First each value is computed as late as is useful, which shows how few registers the
 * function can do with. That is rounded up to the most that allow the same number of warps on an SM, as ptxas does,
 * and the registers to spare are spent on starting loads and long chains early. */
#include "isa/lower/passes/match.h"
#include "isa/lower/passes/node_set.h"
#include "isa/lower/passes/passes.h"

enum { LOOKAHEAD_OPS = 256, ISSUE_CYCLES = 2, FEW_REGISTERS = 20 };

typedef struct {
    const Window *window;
    bool placed[MAX_WINDOW_OPS];
    uint32_t *order;
    uint32_t count;
} Sinking;

static void place_with_needs(Sinking *sinking, uint32_t index)
{
    const Node *node = &sinking->window->nodes[index];
    if (sinking->placed[index])
        return;
    sinking->placed[index] = true;
    for (uint32_t i = node->first_dependence; i < node->dependence_end; i++)
        place_with_needs(sinking, dependence_at(sinking->window, i).from);
    sinking->order[sinking->count++] = index;
}

/* Whether putting an op off keeps no more registers alive than it saves. */
static bool can_wait(const Window *window, const Node *node)
{
    uint32_t held = 0;
    for (uint32_t i = node->first_read; i < node->read_end; i++)
        held += !read_lifetime(window, i)->outlives;
    return node->births && held <= node->births &&
           (is_pure(node->instr) || instr_traits(node->instr) == TRAIT_READS_MEMORY);
}

/* How many more registers are live after an op than before it, if it is placed next. */
static int32_t growth(const Window *window, const Node *node)
{
    int32_t change = (int32_t)node->births;
    for (uint32_t i = node->first_read; i < node->read_end; i++)
        change -= read_lifetime(window, i)->reads == 1 && !read_lifetime(window, i)->outlives;
    return change;
}

static void count_reads_done(const Window *window, const Node *node)
{
    for (uint32_t i = node->first_read; i < node->read_end; i++)
        read_lifetime(window, i)->reads--;
}

/* Once every op's reads have been counted as done. */
static void restore_reads(const Window *window)
{
    for (uint32_t i = 0; i < window->reads.count; i++)
        read_lifetime(window, i)->reads++;
}

static int32_t peak_registers(const Window *window, const uint32_t *order)
{
    int32_t live = (int32_t)window->registers_at_start, peak = 0;
    for (uint32_t i = 0; i < window->count; i++) {
        live += growth(window, &window->nodes[order[i]]);
        count_reads_done(window, &window->nodes[order[i]]);
        peak = MAX(peak, live);
    }
    restore_reads(window);
    return peak;
}

/* Places the ops that are left. */
static void finish_sinking(Sinking *sinking)
{
    const Window *window = sinking->window;
    for (uint32_t i = 0; i < window->count; i++) {
        if (!can_wait(window, &window->nodes[i]))
            place_with_needs(sinking, i);
    }
    for (uint32_t i = 0; i < window->count; i++)
        place_with_needs(sinking, i);
}

static Value last_factor(const Instr *product)
{
    return product->src[factor_words(&product->op) - 1];
}

/* The products of one step that share their B go together, as ptxas has them for the operand reuse cache. */
static void place_products_sharing(Sinking *sinking, const uint32_t *steps, uint32_t first)
{
    const Node *nodes = sinking->window->nodes;
    for (uint32_t i = first; i < sinking->window->count; i++) {
        if (steps[i] == steps[first] && nodes[i].instr->op.opcode == OP_MMA &&
            same_value(last_factor(nodes[i].instr), last_factor(nodes[first].instr)))
            place_with_needs(sinking, i);
    }
}

/* Gives every accumulator one Tensor Core product before any has its next, so that only one step's factors are alive
 * at a time. */
static void place_products_by_step(Sinking *sinking)
{
    const Window *window = sinking->window;
    uint32_t steps[MAX_WINDOW_OPS] = { 0 }, last_step = 0; /* the products in the longest chain that ends at each op */
    for (uint32_t index = 0; index < window->count; index++) {
        const Node *node = &window->nodes[index];
        for (uint32_t i = node->first_dependence; i < node->dependence_end; i++)
            steps[index] = MAX(steps[index], steps[dependence_at(window, i).from]);
        steps[index] += node->instr->op.opcode == OP_MMA;
        last_step = MAX(last_step, steps[index]);
    }
    for (uint32_t step = 1; step <= last_step; step++) {
        for (uint32_t i = 0; i < window->count; i++) {
            if (steps[i] == step && window->nodes[i].instr->op.opcode == OP_MMA)
                place_products_sharing(sinking, steps, i);
        }
    }
}

/* The ops that could be placed next, and who waits for whom. */
typedef struct {
    uint32_t first_waiter[MAX_WINDOW_OPS + 2];
    uint32_t *waiters;
    uint32_t waiting_for[MAX_WINDOW_OPS];
    uint32_t ready[MAX_WINDOW_OPS], ready_count;
} Frontier;

static void start_frontier(const Window *window, Frontier *frontier)
{
    memset(frontier->first_waiter, 0, (window->count + 2) * sizeof(uint32_t));
    frontier->ready_count = 0;
    for (uint32_t i = 0; i < window->dependences.count; i++)
        frontier->first_waiter[dependence_at(window, i).from + 2]++;
    for (uint32_t index = 0; index < window->count; index++)
        frontier->first_waiter[index + 2] += frontier->first_waiter[index + 1];
    for (uint32_t index = 0; index < window->count; index++) {
        const Node *node = &window->nodes[index];
        frontier->waiting_for[index] = node->dependence_end - node->first_dependence;
        for (uint32_t i = node->first_dependence; i < node->dependence_end; i++)
            frontier->waiters[frontier->first_waiter[dependence_at(window, i).from + 1]++] = index;
    }
}

static void place_on_frontier(Sinking *sinking, Frontier *frontier, uint32_t index)
{
    sinking->placed[index] = true;
    sinking->order[sinking->count++] = index;
    count_reads_done(sinking->window, &sinking->window->nodes[index]);
    for (uint32_t i = frontier->first_waiter[index]; i < frontier->first_waiter[index + 1]; i++) {
        if (!--frontier->waiting_for[frontier->waiters[i]])
            frontier->ready[frontier->ready_count++] = frontier->waiters[i];
    }
}

/* Keeps to an order, but for each op that ends as many lives as it starts: that goes as soon as it can. */
static void free_registers_early(const Window *window, const uint32_t *order, uint32_t *new_order)
{
    g_autofree uint32_t *waiters = g_new(uint32_t, window->dependences.count + 1);
    Frontier frontier;
    frontier.waiters = waiters;
    start_frontier(window, &frontier);
    Sinking sinking = { .window = window };
    sinking.order = new_order;
    for (uint32_t next = 0; next < window->count; next++) {
        if (sinking.placed[order[next]])
            continue;
        place_on_frontier(&sinking, &frontier, order[next]);
        for (uint32_t i = 0; i < frontier.ready_count;) {
            uint32_t index = frontier.ready[i];
            if (!sinking.placed[index] && growth(window, &window->nodes[index]) > 0) {
                i++;
                continue;
            }
            frontier.ready[i] = frontier.ready[--frontier.ready_count];
            if (!sinking.placed[index])
                place_on_frontier(&sinking, &frontier, index);
        }
    }
    restore_reads(window);
}

/* Takes the other order if it needs fewer registers. */
static void prefer_lower_peak(const Window *window, uint32_t *order, int32_t *peak, const uint32_t *other)
{
    int32_t other_peak = peak_registers(window, other);
    if (other_peak < *peak) {
        memcpy(order, other, window->count * sizeof *order);
        *peak = other_peak;
    }
}

static void sink_values(Window *window, uint32_t *order, void *context)
{
    uint32_t other[MAX_WINDOW_OPS];
    Sinking as_written = { .window = window }, by_step = { .window = window, .order = other };
    as_written.order = order;
    finish_sinking(&as_written);
    int32_t needed = peak_registers(window, order), *peak = context;
    place_products_by_step(&by_step);
    if (by_step.count) {
        finish_sinking(&by_step);
        prefer_lower_peak(window, order, &needed, other);
    } else if (needed > FEW_REGISTERS) {
        free_registers_early(window, order, other);
        prefer_lower_peak(window, order, &needed, other);
    }
    *peak = MAX(*peak, needed);
}

typedef struct {
    uint32_t height_cycles; /* of the longest chain that it starts */
    uint32_t issue_cycle;   /* once it is placed */
    uint32_t ready_cycle;   /* as far as `waits_for` */
    uint32_t waits_for;     /* the first of its dependences that may not be placed yet */
    uint32_t first_waiter;  /* an op, plus one, that waits for this one */
    uint32_t next_waiter;   /* another, plus one, that waits for the same op as this one */
    bool placed;
    bool may_free;      /* it may end as many lives as it starts */
    bool follows_load;  /* it depends on one that may miss */
    bool is_early_load; /* it is such a load, and follows none */
    bool leads_to_load; /* it is an early load, or one depends on it */
} Slot;

/* The ops of a window, as they are placed one by one. */
typedef struct {
    const Window *window;
    Slot slots[MAX_WINDOW_OPS];
    int32_t registers[MAX_WINDOW_OPS];           /* live after each op, if all those left keep their order */
    uint32_t tallest_cycles[MAX_WINDOW_OPS + 1]; /* the greatest height of those left, from each op on */
    NodeSet ready;                               /* not placed, but all that they depend on is */
    NodeSet ready_to_free;                       /* those of them that `may_free` */
    uint32_t oldest;                             /* the first that is not placed */
    uint32_t now_cycle;
    int32_t live;
} Queue;

/* Returns the registers that the early loads need. */
static int32_t mark_loads(const Window *window, Slot *slots)
{
    int32_t registers = 0;
    for (uint32_t index = 0; index < window->count; index++) {
        const Node *node = &window->nodes[index];
        for (uint32_t i = node->first_dependence; i < node->dependence_end; i++) {
            const Slot *from = &slots[dependence_at(window, i).from];
            slots[index].follows_load |= from->follows_load || from->is_early_load;
        }
        slots[index].is_early_load = !slots[index].follows_load && node->births && may_miss(node->instr);
        registers += slots[index].is_early_load ? (int32_t)node->births : 0;
    }
    for (uint32_t index = window->count; index--;) {
        slots[index].leads_to_load |= slots[index].is_early_load;
        for (uint32_t i = window->nodes[index].first_dependence; i < window->nodes[index].dependence_end; i++)
            slots[dependence_at(window, i).from].leads_to_load |= slots[index].leads_to_load;
    }
    return registers;
}

static void measure(Queue *queue)
{
    const Window *window = queue->window;
    Slot *slots = queue->slots;
    int32_t live = (int32_t)window->registers_at_start;
    for (uint32_t index = 0; index < window->count; index++) {
        const Node *node = &window->nodes[index];
        uint32_t mortal = 0;
        live += (int32_t)node->births;
        for (uint32_t i = node->first_read; i < node->read_end; i++) {
            const Lifetime *lifetime = read_lifetime(window, i);
            mortal += !lifetime->outlives;
            live -= !lifetime->outlives && lifetime->last == index;
        }
        queue->registers[index] = live;
        slots[index] = (Slot){ .height_cycles = node->instr->op.dst_count ? node->latency_cycles : 0,
                               .waits_for = node->first_dependence,
                               .may_free = node->births <= mortal };
    }
    queue->tallest_cycles[window->count] = 0;
    for (uint32_t index = window->count; index--;) {
        queue->tallest_cycles[index] = MAX(queue->tallest_cycles[index + 1], slots[index].height_cycles);
        for (uint32_t i = window->nodes[index].first_dependence; i < window->nodes[index].dependence_end; i++) {
            Dependence dependence = dependence_at(window, i);
            uint32_t *height = &slots[dependence.from].height_cycles;
            *height = MAX(*height, slots[index].height_cycles + dependence.latency_cycles);
        }
    }
}

/* Makes an op a waiter of the first of its dependences that is not placed, or ready if there is none. */
static void wait_or_get_ready(Queue *queue, uint32_t index)
{
    Slot *slot = &queue->slots[index];
    for (; slot->waits_for < queue->window->nodes[index].dependence_end; slot->waits_for++) {
        Dependence dependence = dependence_at(queue->window, slot->waits_for);
        Slot *from = &queue->slots[dependence.from];
        if (!from->placed) {
            slot->next_waiter = from->first_waiter;
            from->first_waiter = index + 1;
            return;
        }
        slot->ready_cycle = MAX(slot->ready_cycle, from->issue_cycle + dependence.latency_cycles);
    }
    node_set_add(&queue->ready, index);
    if (slot->may_free)
        node_set_add(&queue->ready_to_free, index);
}

typedef struct {
    int32_t registers;
    bool has_spilled;
    int32_t promised; /* to the early loads that are not placed yet: other ops cannot jump the queue with these */
} Target;

/* In code that spills, ptxas leaves a load from shared memory next to its use, whatever is free. */
static int32_t spare_registers(const Target *target, const Instr *instr, int32_t live)
{
    return target->has_spilled && instr->op.space == SPACE_SHARED ? 0 : MAX(target->registers - live, 0);
}

/* Of two ready ops, whether one can issue sooner, or as soon and has more after it. */
static bool is_more_urgent(const Queue *queue, uint32_t index, uint32_t other)
{
    const Slot *a = &queue->slots[index], *b = &queue->slots[other];
    uint32_t start = MAX(a->ready_cycle, queue->now_cycle), other_start = MAX(b->ready_cycle, queue->now_cycle);
    return start < other_start || (start == other_start && a->height_cycles > b->height_cycles);
}

/* Whether no op from `first` on can be more urgent than this one. */
static bool is_unbeaten(const Queue *queue, uint32_t index, uint32_t first)
{
    const Slot *slot = &queue->slots[index];
    return slot->ready_cycle <= queue->now_cycle && slot->height_cycles >= queue->tallest_cycles[first];
}

/* The most urgent op. One may jump the queue only if there are registers for its results all the way back to where it
 * stood, so beyond a place where all are taken, only those that need none are looked at. */
static uint32_t pick(const Queue *queue, const Target *target)
{
    const Window *window = queue->window;
    const NodeSet *candidates = &queue->ready;
    uint32_t best = queue->oldest, end = MIN(window->count, queue->oldest + LOOKAHEAD_OPS);
    uint32_t passed = queue->oldest;
    int32_t most_live = queue->live; /* before `passed` */
    for (uint32_t i = node_set_next(candidates, best + 1, end); i < end; i = node_set_next(candidates, i + 1, end)) {
        if (is_unbeaten(queue, best, i))
            break;
        if (!is_more_urgent(queue, i, best))
            continue;
        int32_t needed = growth(window, &window->nodes[i]);
        for (; needed > 0 && passed < i && most_live < target->registers; passed++)
            most_live = MAX(most_live, queue->registers[passed]);
        int32_t taken = most_live + (queue->slots[i].leads_to_load ? 0 : target->promised);
        if (needed <= 0 || needed <= spare_registers(target, window->nodes[i].instr, taken))
            best = i;
        if (most_live >= target->registers)
            candidates = &queue->ready_to_free;
    }
    return best;
}

static void account_for_jump(Queue *queue, uint32_t index)
{
    const Node *node = &queue->window->nodes[index];
    int32_t change = (int32_t)node->births;
    for (uint32_t read = node->first_read; read < node->read_end; read++) {
        const Lifetime *lifetime = read_lifetime(queue->window, read);
        if (lifetime->reads != 1 || lifetime->outlives)
            continue;
        change--;
        for (uint32_t i = index; i < lifetime->last; i++)
            queue->registers[i]--;
    }
    for (uint32_t i = queue->oldest; change && i < index; i++)
        queue->registers[i] += change;
    queue->live += change;
    queue->registers[index] = INT32_MIN / 2; /* so that it is never the most */
    count_reads_done(queue->window, node);
}

static void lower_tallest(Queue *queue, uint32_t placed)
{
    for (uint32_t i = placed + 1; i-- > queue->oldest;) {
        uint32_t height_cycles = queue->slots[i].placed ? 0 : queue->slots[i].height_cycles;
        uint32_t tallest_cycles = MAX(height_cycles, queue->tallest_cycles[i + 1]);
        if (queue->tallest_cycles[i] == tallest_cycles)
            return;
        queue->tallest_cycles[i] = tallest_cycles;
    }
}

static void issue(Queue *queue, uint32_t index)
{
    Slot *slot = &queue->slots[index];
    slot->placed = true;
    slot->issue_cycle = MAX(queue->now_cycle, slot->ready_cycle);
    queue->now_cycle = slot->issue_cycle + ISSUE_CYCLES;
    lower_tallest(queue, index);
    node_set_remove(&queue->ready, index);
    node_set_remove(&queue->ready_to_free, index);
    for (uint32_t waiter = slot->first_waiter, next; waiter; waiter = next) {
        next = queue->slots[waiter - 1].next_waiter;
        wait_or_get_ready(queue, waiter - 1);
    }
    while (queue->oldest < queue->window->count && queue->slots[queue->oldest].placed)
        queue->oldest++;
}

static void hide_latency(Window *window, uint32_t *order, void *context)
{
    Target *target = context;
    Queue queue; /* its arrays are too long to clear for each window */
    queue.window = window;
    queue.ready = queue.ready_to_free = (NodeSet){ 0 };
    queue.oldest = queue.now_cycle = 0;
    queue.live = (int32_t)window->registers_at_start;
    measure(&queue);
    target->promised = target->has_spilled ? 0 : mark_loads(window, queue.slots);
    for (uint32_t index = 0; index < window->count; index++)
        wait_or_get_ready(&queue, index);
    for (uint32_t count = 0; count < window->count; count++) {
        uint32_t index = order[count] = pick(&queue, target);
        target->promised -= queue.slots[index].is_early_load ? (int32_t)window->nodes[index].births : 0;
        account_for_jump(&queue, index);
        issue(&queue, index);
    }
}

void schedule_reloads(Function *function, uint32_t registers)
{
    const Liveness *live = liveness_of(function);
    reorder_windows(function, live, hide_latency, &(Target){ (int32_t)registers, true, 0 });
}

void schedule(Function *function)
{
    int32_t peak = 0;
    const Liveness *live = liveness_of(function);
    reorder_windows(function, live, sink_values, &peak);
    reorder_windows(function, live, hide_latency,
                    &(Target){ (int32_t)register_target(function, (uint32_t)peak), false, 0 });
}
