/* The first order of a window's ops, in which each value is computed as late as is useful: see schedule.c. */
#include "isa/lower/passes/match.h"
#include "isa/lower/passes/passes.h"
#include "isa/lower/passes/window.h"

enum { FEW_REGISTERS = 20 };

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

void sink_values(Window *window, uint32_t *order, void *context)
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
