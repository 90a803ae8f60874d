/* Orders the ops of each block. First each value is computed as late as is useful, which shows how few registers the
 * function can do with. That is rounded up to the most that allow the same number of warps on an SM, as ptxas does,
 * and the registers to spare are spent on starting loads and long chains early. */
#include "isa/lower/passes/node_set.h"
#include "isa/lower/passes/passes.h"

enum { LOOKAHEAD_OPS = 256, ISSUE_CYCLES = 2 };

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
