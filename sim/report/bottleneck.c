#include "sim/report/bottleneck.h"

#include "sim/report/saturation.h"
#include "sim/report/waste.h"
#include "sim/stats/report.h"

#include <math.h>
#include <string.h>

/* Below this, no unit is taken to be the limit. It is a choice: the busiest unit's share is never quite whole, since a
 * launch ramps up and tails off. */
static const double saturated_share = 0.6;

/* ---- No unit is saturated */

static Cause cause_of_stall(Stall stall)
{
    switch (stall) {
    case STALL_LONG_SCOREBOARD:
        return CAUSE_MEMORY_LATENCY;
    case STALL_SHORT_SCOREBOARD:
        return CAUSE_SHORT_LATENCY;
    case STALL_WAIT:
        return CAUSE_ARITHMETIC_LATENCY;
    case STALL_LG_THROTTLE:
    case STALL_MIO_THROTTLE:
    case STALL_DRAIN:
        return CAUSE_QUEUES;
    case STALL_BARRIER:
        return CAUSE_BARRIERS;
    case STALL_MEMBAR:
        return CAUSE_FENCES;
    case STALL_SLEEPING:
    case STALL_GMMA:
        return CAUSE_ASYNCHRONOUS_WORK;
    default:
        return CAUSE_OTHER_STALL;
    }
}

static double stall_share(const Profile *profile, Stall stall)
{
    return share_of((double)profile->total.stall_cycles[stall], (double)profile->warp_cycles);
}

/* An op's text is "NAME RESULTS <- SOURCES". */
static bool feeds(const ProfiledOp *load, const ProfiledOp *user)
{
    const char *arrow = strstr(load->text, " <- "), *operands = strstr(user->text, " <- ");
    if (!arrow || !operands)
        return false;
    g_autofree char *head = g_strndup(load->text, (size_t)(arrow - load->text));
    g_auto(GStrv) results = g_strsplit_set(head, " ,", -1);
    g_auto(GStrv) sources = g_strsplit_set(operands, " ,-|~", -1);
    for (char **result = results; *result; result++)
        if (**result == 'r' && g_strv_contains((const char *const *)sources, *result))
            return true;
    return false;
}

/* A wait is charged to the op that uses the result. The load is the nearest before it, if need be round a loop. */
static const ProfiledOp *awaited_load(const Profile *profile, const ProfiledOp *user)
{
    uint32_t place = (uint32_t)(user - profile->ops);
    for (uint32_t back = 1; back <= profile->op_count; back++) {
        const ProfiledOp *op = &profile->ops[(place + profile->op_count - back) % profile->op_count];
        if (op->counters.sectors && feeds(op, user))
            return op;
    }
    return user;
}

static void add_occupancy(const Profile *profile, Finding *finding)
{
    double achieved = profile_metric(profile, "sm__warps_active.avg.pct_of_peak_sustained_active") / 100;
    double possible = profile_metric(profile, "sm__maximum_warps_per_active_cycle_pct") / 100;
    if (achieved >= MAIN_SHARE)
        return;
    const char *limiter = json_text_at(profile->launch, "occupancy_limiter");
    bool is_small = profile_metric(profile, "launch__waves_per_multiprocessor") < 1;
    g_autofree char *reason = is_small                 ? g_strdup(" (the grid is too small to fill it)")
                              : possible <= MAIN_SHARE ? g_strdup_printf(" (limited by %s)", limiter ? limiter : "?")
                                                       : g_strdup("");
    finding_add(finding, "an SM holds only %.1f warps of %u%s", achieved * profile->config.sm.max_warps,
                profile->config.sm.max_warps, reason);
}

static void explain_latency(const Profile *profile, Unit busiest, Finding *finding)
{
    Stall worst = STALL_WAIT;
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        if (stall != STALL_SELECTED && stall != STALL_NOT_SELECTED &&
            stall_share(profile, stall) > stall_share(profile, worst))
            worst = stall;
    finding->cause = cause_of_stall(worst);
    finding->op = score_worst(profile, score_stall, worst);
    if (worst == STALL_LONG_SCOREBOARD)
        finding->op = awaited_load(profile, finding->op);
    finding_add(finding, "no unit runs above %.0f%% of its peak", ceil(100 * profile_utilisation(profile, busiest)));
    finding_add(finding, "warps spend %.0f%% of their time in %s", 100 * stall_share(profile, worst),
                stall_name(worst));
    bool waits_for_memory = finding->cause == CAUSE_MEMORY_LATENCY || finding->cause == CAUSE_QUEUES;
    if (!waits_for_memory || !saturation_explain_links(profile, NOTABLE_SHARE, finding))
        add_occupancy(profile, finding);
}

static void explain_idle_sms(const Profile *profile, double active_share, Finding *finding)
{
    double blocks = profile_metric(profile, "launch__grid_size");
    finding->cause = blocks <= MAIN_SHARE * profile->config.gpu.sms ? CAUSE_FEW_BLOCKS : CAUSE_IMBALANCE;
    finding_add(finding, "the SMs are empty %.0f%% of the time", 100 * (1 - active_share));
    finding_add(finding, "the grid has %.0f block%s for %u SMs", blocks, blocks == 1 ? "" : "s",
                profile->config.gpu.sms);
}

static double written_sectors_of(const ProfiledOp *op, uint32_t which G_GNUC_UNUSED)
{
    return op->opcode == OP_STORE || op->opcode == OP_ATOMIC ? (double)op->counters.sectors : 0;
}

/* A warp need not wait for its writes, but the launch does. */
static void explain_late_writes(const Profile *profile, double longest_share, Finding *finding)
{
    finding->cause = CAUSE_LATE_WRITES;
    finding->op = score_worst(profile, written_sectors_of, 0);
    finding_add(finding, "no SM has a warp for more than %.0f%% of the time", ceil(100 * longest_share));
    saturation_explain_links(profile, NOTABLE_SHARE, finding);
}

/* ---- The order of the rules */

static Unit busiest_unit(const Profile *profile, Unit end)
{
    Unit busiest = 0;
    for (Unit unit = 0; unit < end; unit++)
        if (profile_utilisation(profile, unit) > profile_utilisation(profile, busiest))
            busiest = unit;
    return busiest;
}

static Finding *add_finding(GPtrArray *findings)
{
    Finding *finding = finding_new();
    g_ptr_array_add(findings, finding);
    return finding;
}

static void find_limiter(const Profile *profile, GPtrArray *findings)
{
    Unit busiest = busiest_unit(profile, UNIT_COUNT);
    if (profile_utilisation(profile, busiest) >= saturated_share) {
        saturation_explain(profile, busiest, add_finding(findings));
        return;
    }
    double active_share = profile_metric(profile, "sm__cycles_active.avg") / profile->running_cycles;
    double longest_share = profile_metric(profile, "sm__cycles_active.max") / profile->running_cycles;
    if (longest_share < MAIN_SHARE && score_total(profile, written_sectors_of, 0) > 0)
        explain_late_writes(profile, longest_share, add_finding(findings));
    if (active_share < MAIN_SHARE * longest_share)
        explain_idle_sms(profile, active_share, add_finding(findings));

    /* Warps that mostly could issue are not waiting for anything but the SM itself. */
    double ready_share = stall_share(profile, STALL_SELECTED) + stall_share(profile, STALL_NOT_SELECTED) +
                         stall_share(profile, STALL_MATH_PIPE_THROTTLE) + stall_share(profile, STALL_DISPATCH_STALL);
    if (ready_share < MAIN_SHARE) {
        explain_latency(profile, busiest, add_finding(findings));
        return;
    }
    Finding *finding = add_finding(findings);
    finding_add(finding, "warps have their operands %.0f%% of the time", 100 * ready_share);
    saturation_explain_pipe(profile, busiest_unit(profile, UNIT_L1), finding);
}

static bool has_cause(const GPtrArray *findings, Cause cause)
{
    for (guint i = 0; i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->cause == cause)
            return true;
    return false;
}

GPtrArray *bottleneck_find(const Profile *profile)
{
    static const Waste *const wastes[] = { &waste_conflicts, &waste_uncoalesced, &waste_local_memory,
                                           &waste_divergence };
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    const char *status = json_text_at(profile->launch, "status");
    if (!profile->is_timed || !status ||
        !g_strv_contains((const char *[]){ "ok", "truncated", "interrupted", NULL }, status))
        return findings;
    double overhead_share = 1 - profile->running_cycles / profile->cycles;
    if (overhead_share >= MAIN_SHARE) {
        Finding *finding = add_finding(findings);
        finding->cause = CAUSE_LAUNCH_OVERHEAD;
        finding_add(finding, "it takes %.0f%% of the cycles", 100 * overhead_share);
    }
    find_limiter(profile, findings);
    for (size_t i = 0; i < G_N_ELEMENTS(wastes); i++)
        if (wastes[i]->share(profile) >= NOTABLE_SHARE && !has_cause(findings, wastes[i]->cause))
            waste_blame(profile, wastes[i], add_finding(findings));
    return findings;
}
