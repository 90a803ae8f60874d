/* The record of each issue, for the SMs and cycles that are traced. */
#include "sim/sm/stalls.h"

void trace_init(Tenant *tenant)
{
    const Tracing *tracing = tenant->launch->tracing;
    bool is_chosen = is_chosen_sm(tracing->sms, tracing->sm_count, tenant->sm->number);
    uint64_t launch = tenant->launch->source.number;
    is_chosen &= launch >= tracing->first_launch && (!tracing->end_launch || launch < tracing->end_launch);
    if (is_chosen && tracing->end_cycle && tracing->write) {
        tenant->trace = g_array_new(false, false, sizeof(TracedIssue));
        tenant->next_issues = g_new0(TracedIssue, tenant->sm->config->sm.max_warps);
    }
}

static TracedIssue *next_issue_of(const WarpSlot *slot)
{
    return &slot->tenant->next_issues[slot - slot->tenant->sm->warps];
}

/* If it `issues`, it has been offered in this cycle too. */
static void note_wait(WarpSlot *slot, uint64_t now_cycle, bool issues)
{
    TracedIssue *issue = next_issue_of(slot);
    uint64_t released_cycle = CLAMP(slot->hold_cycle, slot->waiting_since, now_cycle);
    uint64_t awake_cycle = CLAMP(slot->operands >> STALL_BITS, released_cycle, now_cycle);
    uint32_t ready_cycles = (uint32_t)(now_cycle - awake_cycle);
    uint32_t passed_over_cycles = slot->passed_over_cycles + uncharged_offers(slot->sub_core, slot) - issues;
    if (slot->hold_stall == STALL_DISPATCH_STALL) {
        issue->dispatch_cycles += (uint32_t)(released_cycle - slot->waiting_since);
    } else {
        issue->held_cycles = (uint32_t)(released_cycle - slot->waiting_since);
        issue->held_stall = slot->hold_stall;
    }
    issue->operand_cycles += (uint32_t)(awake_cycle - released_cycle);
    issue->ready_cycles += ready_cycles;
    issue->throttled_cycles += ready_cycles - MIN(passed_over_cycles, ready_cycles);
    issue->operand_stall = scoreboard_stall(slot->operands);
    issue->throttle_stall = slot->timed->port_stall;
    slot->waiting_since = now_cycle;
    slot->passed_over_cycles = 0;
}

void trace_wait(WarpSlot *slot, uint64_t now_cycle)
{
    note_wait(slot, now_cycle, false);
}

static void describe_accesses(const DigestWord *word, TracedIssue *issue)
{
    for (bool more = true; more; word += 1 + word->digest.line_count) {
        Digest digest = word->digest;
        more = digest.more;
        if (digest.space == SPACE_SHARED || digest.space == SPACE_CLUSTER)
            issue->wavefronts += digest.cycles;
        if (digest.space != SPACE_GLOBAL && digest.space != SPACE_LOCAL)
            continue;
        if (digest.space == SPACE_GLOBAL && !issue->requests)
            issue->address = (uint64_t)word[1].line.line * LINE_BYTES;
        issue->requests = (uint8_t)MIN(issue->requests + digest.line_count, UINT8_MAX);
        for (uint32_t i = 1; i <= digest.line_count; i++)
            issue->sectors += (uint16_t)count_touched_sectors(word[i].line.words);
    }
}

void trace_issue(WarpSlot *slot, uint64_t now_cycle)
{
    Tenant *tenant = slot->tenant;
    const Tracing *tracing = tenant->launch->tracing;
    note_wait(slot, now_cycle, true);
    TracedIssue issue = *next_issue_of(slot);
    *next_issue_of(slot) = (TracedIssue){ 0 };
    slot->waiting_since = now_cycle + 1;
    issue.cycle = now_cycle - tenant->launch->source.start_cycle;
    if (issue.cycle < tracing->first_cycle || issue.cycle >= tracing->end_cycle)
        return;
    issue.block = slot->block->number;
    issue.op = slot->next->op;
    issue.mask = slot->next->mask;
    issue.sub_core = (uint8_t)slot->sub_core->number;
    issue.sm = (uint16_t)tenant->sm->number;
    issue.slot = (uint16_t)(slot - tenant->sm->warps);
    issue.warp = (uint8_t)(slot - slot->block->warps);
    g_array_append_val(tenant->trace, issue);
}

void trace_accesses(const WarpSlot *slot, uint64_t now_cycle)
{
    GArray *trace = slot->tenant->trace;
    TracedIssue *last = trace->len ? &g_array_index(trace, TracedIssue, trace->len - 1) : NULL;
    if (last && last->cycle == now_cycle - slot->tenant->launch->source.start_cycle)
        describe_accesses(slot->next_digest, last);
}

void trace_flush(Tenant *tenant)
{
    const TimedLaunch *launch = tenant->launch;
    GArray *trace = tenant->trace;
    if (!trace || !trace->len)
        return;
    launch->tracing->write(launch->tracing->user, launch->source.number, &g_array_index(trace, TracedIssue, 0),
                           trace->len);
    trace->len = 0;
}
