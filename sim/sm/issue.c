/* A sub-core's cycle: let the scheduler pick a ready warp, and issue its instruction. A warp that waits costs nothing
 * here, and a cycle in which no warp is ready is skipped.
 *
 * Nearly all issues are plain: they need none of the rare things below. issue_step() is compiled twice, and its plain
 * copy leaves out the tests for those. */
#include "isa/vectorised.h"
#include "sim/sm/hooks.h"
#include "sim/sm/stalls.h"

enum { STEPS_AHEAD = 16 }; /* that the host is asked to fetch */
enum { RARE_STEP_FLAGS = STEP_UNEXECUTED | STEP_SPINNING | STEP_DIVERGED };

/* ---- Onto the board */

static inline void note_first_ready(Sm *sm, const SubCore *sub_core)
{
    sm->next_issue[sub_core->number] = board_first_ready(&sub_core->board);
}

static inline void enter_board(const Sm *sm, WarpSlot *slot)
{
    SubCore *sub_core = slot->sub_core;
    uint32_t port = slot->state == SLOT_RUNS ? slot->timed->port : PORT_NONE;
    uint64_t wake_cycle = MAX(MAX(slot->hold_cycle, slot->operands >> STALL_BITS), slot->charged_cycle);
    board_enter(&sub_core->board, slot->id, soon(sm, wake_cycle), (int16_t)port, sub_core->port_soon[port]);
}

VECTORISED void issue_enter(Sm *sm, WarpSlot *slot)
{
    enter_board(sm, slot);
    note_first_ready(sm, slot->sub_core);
}

static G_GNUC_NO_INLINE uint64_t latest_of_many_operands(const WarpSlot *slot, const TimedOp *timed, uint64_t latest)
{
    if (timed->stall == STALL_GMMA)
        return tensor_wgmma_operands(slot, timed);
    for (uint32_t i = INLINE_OPERANDS; i < timed->place_count; i++)
        latest = MAX(latest, slot->scoreboard[timed->places[i]]);
    return latest;
}

static inline uint64_t latest_operand(const WarpSlot *slot, const TimedOp *timed)
{
    const uint64_t *scoreboard = slot->scoreboard;
    uint64_t latest = scoreboard[timed->guard] + timed->guard_delay;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < INLINE_OPERANDS; i++)
        latest = MAX(latest, scoreboard[timed->awaited[i]]);
    return G_UNLIKELY(timed->has_many_operands) ? latest_of_many_operands(slot, timed, latest) : latest;
}

VECTORISED void issue_await_operands(Sm *sm, WarpSlot *slot)
{
    SubCore *sub_core = slot->sub_core;
    slot->operands = latest_operand(slot, slot->timed);
    WarpSet is_known = slot->operands < scoreboard_entry(NEVER, 0);
    sub_core->view.short_wait = (sub_core->view.short_wait & ~(1U << slot->id)) | is_known << slot->id;
    if (is_known || sub_core->board.wake[slot->id] != DISTANT)
        issue_enter(sm, slot);
}

/* The same for a warp that has just issued, and is held until `hold_cycle`. Its `short_wait` is left as it was. */
static inline void await_next_step(const Sm *sm, SubCore *sub_core, WarpSlot *slot)
{
    const TimedOp *timed = slot->timed;
    slot->operands = latest_operand(slot, timed);
    uint64_t wake_cycle = MAX(slot->hold_cycle, slot->operands >> STALL_BITS);
    board_enter(&sub_core->board, slot->id, (Soon)MIN(wake_cycle - sm->base_cycle, DISTANT), timed->port,
                sub_core->port_soon[timed->port]);
}

/* ---- Ports */

/* `free_cycle` is not before the boards' base. */
static inline Soon set_port_free(const Sm *sm, SubCore *sub_core, uint32_t port, uint64_t free_cycle)
{
    sub_core->port_free[port] = free_cycle;
    return sub_core->port_soon[port] = (Soon)MIN(free_cycle - sm->base_cycle, DISTANT);
}

static inline void occupy(const Sm *sm, SubCore *sub_core, uint32_t port, uint64_t free_cycle)
{
    board_occupy(&sub_core->board, (int16_t)port, set_port_free(sm, sub_core, port, free_cycle));
}

void issue_release_port(Sm *sm, SubCore *sub_core, uint32_t port, uint64_t free_cycle)
{
    board_release(&sub_core->board, (int16_t)port, set_port_free(sm, sub_core, port, MAX(free_cycle, sm->base_cycle)));
    note_first_ready(sm, sub_core);
}

/* With two f32 units, PIPE_IMAD is the first. PIPE_FMA is free when either is, and takes the second where it can. */
static inline void occupy_fma_unit(const Sm *sm, SubCore *sub_core, const TimedOp *timed, uint64_t now_cycle)
{
    uint64_t first = sub_core->port_free[PIPE_IMAD], second = sub_core->second_fma_cycle;
    bool takes_second = (timed->port == PIPE_FMA) & (second <= now_cycle);
    first = takes_second ? first : now_cycle + timed->interval_cycles;
    second = sub_core->second_fma_cycle = takes_second ? now_cycle + timed->interval_cycles : second;
    occupy(sm, sub_core, PIPE_IMAD, MAX(first, now_cycle));
    occupy(sm, sub_core, PIPE_FMA, MAX(MIN(first, second), now_cycle));
}

static inline void borrow_second_unit(const Sm *sm, SubCore *sub_core, const TimedOp *timed, uint64_t now_cycle)
{
    if (!timed->second_unit_cycles)
        return;
    sub_core->second_fma_cycle = MAX(sub_core->second_fma_cycle, now_cycle) + timed->second_unit_cycles;
    occupy(sm, sub_core, PIPE_FMA, MAX(MIN(sub_core->port_free[PIPE_IMAD], sub_core->second_fma_cycle), now_cycle));
}

/* ---- One issue */

/* What is looked up once for it. */
typedef struct {
    SubCore *sub_core;
    WarpSlot *slot;
    const TimedOp *timed;
    OpCounters *counters;
    uint64_t cycle;
    bool is_plain;
} Issue;

/* The register banks hold all issue up until `dispatch_cycle`. */
VECTORISED G_GNUC_NO_INLINE static void stall_dispatch(Sm *sm, SubCore *sub_core, uint64_t now_cycle)
{
    FOR_BITS (id, board_ready(&sub_core->board, soon(sm, now_cycle + 1)) & ~sub_core->draining) {
        WarpSlot *slot = sub_core->warps[id];
        stalls_charge_until(slot, now_cycle + 1);
        if (G_UNLIKELY(slot->tenant->trace))
            trace_wait(slot, now_cycle + 1);
        hold(slot, sub_core->dispatch_cycle, STALL_DISPATCH_STALL);
        enter_board(sm, slot);
    }
}

static inline uint32_t execute_late(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    warp_execute_step(slot->warp, &sm->workbench->burst, now_cycle);
    digest_burst(sm, slot, 1);
    return slot->next->flags;
}

/* Names a warp of the sub-core and an op together. */
static inline uintptr_t place_in_line(const WarpSlot *slot, const TimedOp *timed)
{
    _Static_assert(sizeof(TimedOp) >= SUB_CORE_MAX_WARPS, "a warp's id must not reach the next op");
    return (uintptr_t)timed + slot->id;
}

static inline void use_pipe(Sm *sm, const Issue *issue)
{
    SubCore *sub_core = issue->sub_core;
    const TimedOp *timed = issue->timed;
    size_t follows = sub_core->next_in_line == place_in_line(issue->slot, timed);
    issue->counters->followed += follows;
    uint32_t lost_cycles = register_banks_read(&sub_core->banks, timed->bank_reads[follows], issue->cycle);
    if (G_UNLIKELY(lost_cycles | timed->lost_issue_cycles)) {
        sub_core->dispatch_cycle = issue->cycle + 1 + lost_cycles + timed->lost_issue_cycles;
        issue->slot->tenant->account.counters.register_conflict_cycles += lost_cycles;
    }
    if (timed->takes_either_unit)
        occupy_fma_unit(sm, sub_core, timed, issue->cycle);
    else
        occupy(sm, sub_core, timed->port, issue->cycle + timed->interval_cycles);
    if (issue->is_plain)
        set_first_results(issue->slot, timed, issue->cycle + timed->latency_cycles, (Stall)timed->stall);
    else
        set_results(issue->slot, timed, issue->cycle + timed->latency_cycles, (Stall)timed->stall);
}

static inline void use_unit(Sm *sm, const Issue *issue, uint32_t flags)
{
    const TimedOp *timed = issue->timed;
    if (timed->port >= PIPE_CONSTANT) {
        occupy(sm, issue->sub_core, timed->port,
               lsu_issue(sm, issue->slot, timed, flags & STEP_ACCESSES, issue->cycle));
        borrow_second_unit(sm, issue->sub_core, timed, issue->cycle);
    } else if (!issue->is_plain && timed->tensor && !(flags & STEP_SKIPPED)) {
        occupy(sm, issue->sub_core, timed->port, tensor_issue(sm, issue->slot, timed, issue->cycle));
    } else {
        use_pipe(sm, issue);
        if (!issue->is_plain)
            borrow_second_unit(sm, issue->sub_core, timed, issue->cycle);
    }
}

/* Only what a full warp would have more: see timed_op_settle() and add_up_ops(). */
static inline void count_lanes(const Issue *issue, uint32_t mask)
{
    uint32_t lanes = (uint32_t)__builtin_popcount(mask);
    issue->counters->thread_executed -= WARP_SIZE - lanes;
    issue->slot->tenant->account.counters.issued_by_lanes[(lanes - 1) / LANES_PER_BIN] += issue->timed->weight;
}

static inline void hold_longer(WarpSlot *slot, uint64_t cycle, Stall stall)
{
    if (cycle > slot->hold_cycle)
        hold(slot, cycle, stall);
}

static inline void see_to_rarities(const Issue *issue, uint32_t flags)
{
    WarpSlot *slot = issue->slot;
    Tenant *tenant = slot->tenant;
    const TimedOp *timed = issue->timed;
    SubCore *sub_core = issue->sub_core;
    if (timed->constant_address)
        hold_longer(slot, constant_cache_operand(tenant->constants, timed->constant_address - 1, issue->cycle),
                    STALL_IMC_MISS);
    if (timed->awaits_parameters)
        hold_longer(slot, constant_cache_parameters(tenant->constants, issue->cycle), STALL_IMC_MISS);
    if (timed->index >= tenant->fetched_ops)
        hold_longer(slot, fetch_op(tenant, timed->index, issue->cycle), STALL_NO_INSTRUCTION);
    sub_core->spinning = (sub_core->spinning & ~(1U << slot->id)) | (WarpSet) !!(flags & STEP_SPINNING) << slot->id;
}

static inline void move_on(Sm *sm, const Issue *issue)
{
    WarpSlot *slot = issue->slot;
    issue->sub_core->view.last_issued = slot->id;
    issue->sub_core->next_in_line = place_in_line(slot, issue->timed + 1);
    slot->last_op = issue->timed->index;
    __builtin_prefetch(slot->next + STEPS_AHEAD);
    if (G_UNLIKELY(++slot->next == slot->end)) {
        slot_refill(sm, slot, issue->cycle);
        return;
    }
    slot->timed = &slot->tenant->ops[slot->next->op];
    if (issue->is_plain)
        await_next_step(sm, issue->sub_core, slot);
    else
        issue_await_operands(sm, slot);
}

static inline void issue_step(Sm *sm, SubCore *sub_core, WarpSlot *slot, uint64_t now_cycle, bool is_plain)
{
    Tenant *tenant = slot->tenant;
    const TimedOp *timed = slot->timed;
    const Issue issue = { sub_core, slot, timed, &tenant->op_counters[timed->index], now_cycle, is_plain };
    if (!is_plain && tenant->trace)
        trace_issue(slot, now_cycle);
    stalls_charge_issue(sub_core, slot, issue.counters, now_cycle);
    series_add(&tenant->account.series, SAMPLE_ISSUED, now_cycle, timed->weight);
    uint32_t flags = slot->next->flags;
    if (G_UNLIKELY(slot->next->mask != ALL_LANES))
        count_lanes(&issue, slot->next->mask);
    if (!is_plain && (flags & STEP_UNEXECUTED))
        flags = execute_late(sm, slot, now_cycle);
    static const uint8_t hold_stalls[2] = { STALL_WAIT, STALL_BRANCH_RESOLVING };
    size_t jumped = flags / STEP_JUMPED % 2;
    hold(slot, now_cycle + timed->hold_cycles[jumped], hold_stalls[jumped]);
    if (!is_plain && (flags & STEP_DIVERGED)) {
        issue.counters->divergent++;
        slot->hold_cycle += sm->config->sm.diverge_cycles;
    }
    use_unit(sm, &issue, flags);
    if (!is_plain)
        see_to_rarities(&issue, flags);
    move_on(sm, &issue);
    if (G_UNLIKELY(sub_core->dispatch_cycle > now_cycle + 1))
        stall_dispatch(sm, sub_core, now_cycle);
}

VECTORISED G_GNUC_NO_INLINE static void issue_any_step(Sm *sm, SubCore *sub_core, WarpSlot *slot, uint64_t now_cycle)
{
    issue_step(sm, sub_core, slot, now_cycle, false);
}

/* ---- One cycle */

static G_GNUC_NO_INLINE void step_with_care(Sm *sm, SubCore *sub_core, Soon now)
{
    uint64_t now_cycle = sm->base_cycle + (uint16_t)now;
    WarpSet ready = board_ready(&sub_core->board, now), drained = ready & sub_core->draining;
    FOR_BITS (id, drained)
        blocks_retire_warp(sm, sub_core->warps[id], now_cycle);
    ready &= ~drained;
    WarpId id = NO_WARP;
    if (ready && now_cycle >= sub_core->dispatch_cycle) {
        /* A warp that spins goes last under any policy, so that it cannot starve the one that it waits for. */
        WarpSet working = ready & ~sub_core->spinning;
        sub_core->view.ready = working ? working : ready;
        sub_core->view.short_wait &= ~sub_core->spinning;
        id = sm->hooks ? hooks_pick(sm, sub_core, now_cycle) : sm->pick(&sub_core->view);
    }
    board_count_offers(&sub_core->board, now);
    if (id != NO_WARP)
        issue_any_step(sm, sub_core, sub_core->warps[id], now_cycle);
}

static inline void step_sub_core(Sm *sm, SubCore *sub_core, Soon now)
{
    uint64_t now_cycle = sm->base_cycle + (uint16_t)now;
    WarpSet ready = board_ready(&sub_core->board, now);
    if (G_UNLIKELY(!ready || (ready & (sub_core->draining | sub_core->spinning | sub_core->watched)) ||
                   now_cycle < sub_core->dispatch_cycle)) {
        step_with_care(sm, sub_core, now);
        return;
    }
    board_count_offers(&sub_core->board, now);
    sub_core->view.ready = ready;
    WarpSlot *slot = sub_core->warps[sm->pick(&sub_core->view)];
    if (G_LIKELY(slot->timed->plain_index < slot->tenant->fetched_ops && !(slot->next->flags & RARE_STEP_FLAGS)))
        issue_step(sm, sub_core, slot, now_cycle, true);
    else
        issue_any_step(sm, sub_core, slot, now_cycle);
}

/* Written out for four sub-cores, because a wide read just after a narrow write stalls the host. Those that the SM
 * lacks are never due. */
static inline uint32_t advance_to_due(const Sm *sm, int32_t *now)
{
    const int32_t *next = sm->next_issue;
    int32_t first = MIN(MIN(next[0], next[1]), MIN(next[2], next[3]));
    for (uint32_t i = 4; G_UNLIKELY(i < sm->sub_core_count); i++)
        first = MIN(first, next[i]);
    *now = MAX(*now, first);
    uint32_t due = (next[0] <= *now) + 2U * (next[1] <= *now) + 4U * (next[2] <= *now) + 8U * (next[3] <= *now);
    for (uint32_t i = 4; G_UNLIKELY(i < sm->sub_core_count); i++)
        due |= (uint32_t)(next[i] <= *now) << i;
    return due;
}

VECTORISED void issue_run(Sm *sm, uint64_t start_cycle, uint64_t end_cycle)
{
    for (int32_t now = soon(sm, start_cycle), end = soon(sm, end_cycle);; now++) {
        uint32_t due = advance_to_due(sm, &now);
        if (now >= end)
            return;
        FOR_BITS (index, due) {
            step_sub_core(sm, &sm->sub_cores[index], (Soon)now);
            note_first_ready(sm, &sm->sub_cores[index]);
        }
    }
}

void issue_rebase(Sm *sm, uint64_t cycle)
{
    FOR_SLOTS (slot, sm)
        if (slot->state != SLOT_EMPTY)
            stalls_charge_until(slot, cycle);
    sm->base_cycle = cycle;
    for (SubCore *sub_core = sm->sub_cores; sub_core < sm->sub_cores + sm->sub_core_count; sub_core++)
        for (uint32_t port = 0; port < PORT_COUNT; port++)
            sub_core->port_soon[port] = soon(sm, sub_core->port_free[port]);
    FOR_SLOTS (slot, sm)
        if (slot->state != SLOT_EMPTY)
            issue_enter(sm, slot);
}
