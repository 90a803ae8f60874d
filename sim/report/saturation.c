#include "sim/report/saturation.h"

#include "sim/report/hierarchy.h"
#include "sim/report/waste.h"

#include <math.h>

/* ---- The memory system */

static double wavefronts_of(const ProfiledOp *op, uint32_t which G_GNUC_UNUSED)
{
    return (double)op->counters.wavefronts;
}

static double sectors_of(const ProfiledOp *op, uint32_t opcode)
{
    return op->opcode == opcode ? (double)op->counters.sectors : 0;
}

static double issues_on_pipe(const ProfiledOp *op, uint32_t pipe)
{
    return opcode_info[op->opcode].pipe == pipe ? (double)op->counters.executed : 0;
}

/* A bulk copy has no sectors of its own. */
static double global_traffic_of(const ProfiledOp *op, uint32_t with_bulk_copies)
{
    bool is_bulk = op->opcode == OP_COPY_BULK || op->opcode == OP_COPY_TENSOR;
    return (double)(!with_bulk_copies ? op->counters.sectors : is_bulk ? op->counters.executed : 0);
}

static const ProfiledOp *heaviest_access(const Profile *profile)
{
    double bulk_sectors = profile_metric(profile, "gpusim__bulk_bytes.sum") / SECTOR_BYTES;
    return score_worst(profile, global_traffic_of, bulk_sectors > (double)profile->total.sectors);
}

static void explain_l1(const Profile *profile, Finding *finding)
{
    double cycles = profile_metric(profile, "l1tex__data_pipe_lsu_wavefronts.sum");
    double shared_share = share_of((double)profile->total.wavefronts, cycles);
    if (share_of((double)profile->total.conflicts, cycles) >= NOTABLE_SHARE) {
        waste_blame(profile, &waste_conflicts, finding);
    } else if (shared_share >= MAIN_SHARE) {
        finding->cause = CAUSE_SHARED_BANDWIDTH;
        finding->op = score_worst(profile, wavefronts_of, 0);
        finding_add(finding, "%.0f%% of its cycles serve shared memory", 100 * MIN(shared_share, 1));
    } else if (waste_local_memory.share(profile) >= MAIN_SHARE) {
        waste_blame(profile, &waste_local_memory, finding);
    } else if (waste_uncoalesced.share(profile) >= MAIN_SHARE) {
        waste_blame(profile, &waste_uncoalesced, finding);
    } else {
        finding->cause = CAUSE_L1_BANDWIDTH;
        finding->op = heaviest_access(profile);
        finding_add(finding, "%.0f%% of its cycles serve global memory and shuffles", 100 * (1 - shared_share));
    }
}

/* Unused parts of sectors matter to a unit only if they reach it: the caches above it may have found a use for them. */
static bool explain_by_waste(const Profile *profile, double moved_bytes, Finding *finding)
{
    if (waste_local_sectors(profile, true) * SECTOR_BYTES >= MAIN_SHARE * moved_bytes &&
        waste_local_memory.share(profile) >= NOTABLE_SHARE)
        waste_blame(profile, &waste_local_memory, finding);
    else if (waste_used_bytes(profile) <= MAIN_SHARE * moved_bytes && waste_uncoalesced.share(profile) >= MAIN_SHARE)
        waste_blame(profile, &waste_uncoalesced, finding);
    else
        return false;
    return true;
}

static void explain_l2(const Profile *profile, Unit unit, Finding *finding)
{
    double bytes = profile_metric(profile, "l1tex__m_xbar2l1tex_read_bytes.sum") +
                   profile_metric(profile, "l1tex__m_l1tex2xbar_write_bytes.sum");
    double atomic_sectors = score_total(profile, sectors_of, OP_ATOMIC);
    double plain_sectors = profile_metric(profile, "lts__t_sectors_srcunit_tex_op_read.sum") +
                           profile_metric(profile, "lts__t_sectors_srcunit_tex_op_write.sum");
    double atomic_share = share_of(atomic_sectors, atomic_sectors + plain_sectors);
    double mean = fmax(profile_utilisation(profile, UNIT_L2), profile_utilisation(profile, UNIT_L2_INPUT));
    bool is_hot_spot = unit == UNIT_L2_BUSIEST && mean < MAIN_SHARE * profile_utilisation(profile, unit);
    if (is_hot_spot)
        finding_add(finding, "the mean slice is at %.0f%%", 100 * mean);

    /* The atomics of a hot spot may be few beside the loads, which all the slices share. */
    double hot_atomics = profile_utilisation(profile, UNIT_L2_ATOMICS) * profile->config.dram.channels *
                         profile->config.l2.slices_per_channel;
    if (atomic_sectors > 0 && (atomic_share >= MAIN_SHARE || unit == UNIT_L2_ATOMICS ||
                               (is_hot_spot && hot_atomics >= MAIN_SHARE * profile_utilisation(profile, unit)))) {
        finding->cause = CAUSE_ATOMICS;
        finding->op = score_worst(profile, sectors_of, OP_ATOMIC);
        finding_add(finding, "%.0f%% of the sectors that reach L2 are atomics", 100 * atomic_share);
    } else if (is_hot_spot || !explain_by_waste(profile, bytes, finding)) {
        finding->cause = is_hot_spot ? CAUSE_L2_HOT_SPOT : CAUSE_L2_BANDWIDTH;
        finding->op = heaviest_access(profile);
        finding_add(finding, "%.0f%% of the global loads hit L1",
                    profile_metric(profile, "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct"));
    }
}

static void explain_dram(const Profile *profile, Finding *finding)
{
    double bytes = profile_metric(profile, "dram__bytes_read.sum") + profile_metric(profile, "dram__bytes_write.sum");
    if (explain_by_waste(profile, bytes, finding))
        return;
    finding->cause = CAUSE_DRAM_BANDWIDTH;
    finding->op = heaviest_access(profile);
    finding_add(finding, "it moves %.3g MB for the %.3g MB that the threads ask for", bytes / 1e6,
                waste_used_bytes(profile) / 1e6);
}

static double level_bytes(const Hierarchy *hierarchy, Level level)
{
    return hierarchy->levels[level].read_bytes + hierarchy->levels[level].write_bytes;
}

/* Links are so much slower than L2 that a small part of the bytes takes most of the time. A GPU that is wired straight
 * to its peers has only some of its links for each, so they need not look saturated. */
bool saturation_explain_links(const Profile *profile, double least_share, Finding *finding)
{
    g_auto(Hierarchy) hierarchy = hierarchy_of(profile);
    bool is_host = profile_utilisation(profile, UNIT_PCIE) > profile_utilisation(profile, UNIT_NVLINK);
    double bytes = level_bytes(&hierarchy, is_host ? LEVEL_PCIE : LEVEL_NVLINK);
    double share = share_of(bytes, bytes + level_bytes(&hierarchy, LEVEL_L2));
    if (share < least_share)
        return false;
    finding->cause = is_host ? CAUSE_HOST_MEMORY : CAUSE_PEER_MEMORY;
    finding_add(finding, "%.0f%% of the bytes that pass L1 are in %s", 100 * share,
                is_host ? "the host" : "another GPU");
    return true;
}

/* ---- The pipes */

typedef struct {
    Unit unit;
    Pipe pipe;
    Cause cause;
    const char *instructions;
} PipeRule;

static const PipeRule pipe_rules[] = {
    { UNIT_FMA, PIPE_FMA, CAUSE_F32_ARITHMETIC, "FP32 arithmetic" },
    { UNIT_ALU, PIPE_ALU, CAUSE_INTEGER_ARITHMETIC, "for the ALU" },
    { UNIT_IMAD, PIPE_IMAD, CAUSE_INTEGER_ARITHMETIC, "integer multiplies" },
    { UNIT_HALF, PIPE_HALF, CAUSE_F16_ARITHMETIC, "FP16 arithmetic" },
    { UNIT_FP64, PIPE_FP64, CAUSE_F64_ARITHMETIC, "FP64 arithmetic" },
    { UNIT_XU, PIPE_XU, CAUSE_TRANSCENDENTALS, "for the XU" },
    { UNIT_TENSOR, PIPE_TENSOR, CAUSE_TENSOR_CORES, "matrix products" },
    { UNIT_CONSTANT, PIPE_CONSTANT, CAUSE_CONSTANT_CACHE, "constant loads" },
};

static double pipe_share(const Profile *profile, const PipeRule *rule)
{
    return share_of(score_total(profile, issues_on_pipe, rule->pipe), (double)profile->total.executed);
}

/* The issue slots are put down to the pipe that takes most of them, if it takes more than all the others. */
void saturation_explain_pipe(const Profile *profile, Unit unit, Finding *finding)
{
    const PipeRule *found = NULL, *commonest = pipe_rules;
    for (const PipeRule *rule = pipe_rules; rule < pipe_rules + G_N_ELEMENTS(pipe_rules); rule++) {
        found = rule->unit == unit ? rule : found;
        commonest = pipe_share(profile, rule) > pipe_share(profile, commonest) ? rule : commonest;
    }
    const PipeRule *rule = found ? found : commonest;
    if (waste_divergence.share(profile) >= MAIN_SHARE) {
        waste_blame(profile, &waste_divergence, finding);
        return;
    }
    bool is_to_blame = found || pipe_share(profile, rule) >= MAIN_SHARE;
    finding->cause = is_to_blame ? rule->cause : CAUSE_ISSUE;
    finding->op = is_to_blame ? score_worst(profile, issues_on_pipe, rule->pipe)
                              : score_worst(profile, score_stall, STALL_SELECTED);
    finding_add(finding, "%.0f%% of the instructions are %s", 100 * pipe_share(profile, rule), rule->instructions);
}

void saturation_explain(const Profile *profile, Unit unit, Finding *finding)
{
    finding_add(finding, "%s runs at %.0f%% of its peak", unit_names[unit].subject,
                100 * profile_utilisation(profile, unit));
    if (unit == UNIT_L1)
        explain_l1(profile, finding);
    else if (unit == UNIT_DRAM)
        explain_dram(profile, finding);
    else if ((unit == UNIT_NVLINK || unit == UNIT_PCIE) && saturation_explain_links(profile, 0, finding))
        finding->op = heaviest_access(profile);
    else if (unit >= UNIT_REQUESTS)
        explain_l2(profile, unit, finding);
    else
        saturation_explain_pipe(profile, unit, finding);
}
