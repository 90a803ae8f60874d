#include "sim/report/hierarchy.h"

#include <math.h>

static double lane_bytes(const ProfiledOp *op)
{
    return (double)op->counters.thread_executed * op->access_bytes;
}

double hierarchy_used_bytes(const ProfiledOp *op)
{
    return fmin(lane_bytes(op), (double)op->counters.sectors * SECTOR_BYTES);
}

/* A matrix op names no bytes for a lane, and takes whole wavefronts. */
static double shared_bytes(const Profile *profile, const ProfiledOp *op)
{
    double most = (double)(op->counters.wavefronts - op->counters.conflicts) * profile->config.shared.banks * 4;
    return op->access_bytes ? fmin(lane_bytes(op), most) : most;
}

static void add_accesses(const Profile *profile, LevelTraffic *l1, LevelTraffic *shared)
{
    for (const ProfiledOp *op = profile->ops; op < profile->ops + profile->op_count; op++) {
        bool stores = op->opcode == OP_STORE || op->opcode == OP_STORE_MATRIX || op->opcode == OP_ATOMIC;
        *(stores ? &l1->write_bytes : &l1->read_bytes) += hierarchy_used_bytes(op);
        if (op->opcode == OP_COPY_ASYNC)
            shared->write_bytes += hierarchy_used_bytes(op);
        else
            *(stores ? &shared->write_bytes : &shared->read_bytes) += shared_bytes(profile, op);
    }
}

static char *percent_note(const Profile *profile, const char *metric, const char *what)
{
    return json_object_get(profile->metrics, metric)
               ? g_strdup_printf("%.0f%% %s", profile_metric(profile, metric), what)
               : NULL;
}

static char *conflict_note(const OpCounters *total)
{
    double conflicts = share_of((double)total->conflicts, (double)total->wavefronts);
    return total->wavefronts ? g_strdup_printf("%.0f%% conflicts", 100 * conflicts) : NULL;
}

static double l2_utilisation(const Profile *profile)
{
    double ports = fmax(profile_utilisation(profile, UNIT_L2_INPUT), profile_utilisation(profile, UNIT_L2_ATOMICS));
    return fmax(profile_utilisation(profile, UNIT_L2), ports);
}

Hierarchy hierarchy_of(const Profile *profile)
{
    Hierarchy hierarchy = { {
        [LEVEL_THREADS] = { "Threads", .utilisation = NAN },
        [LEVEL_SHARED] = { "Shared memory", conflict_note(&profile->total), LEVEL_THREADS,
                           .utilisation = share_of((double)profile->total.wavefronts,
                                                   profile->config.gpu.sms * profile->running_cycles) },
        [LEVEL_L1] = { "L1", percent_note(profile, "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct", "hits"),
                       .upper = LEVEL_THREADS },
        [LEVEL_L2] = { "L2", percent_note(profile, "lts__t_sector_srcunit_tex_op_read_hit_rate.pct", "hits"), LEVEL_L1,
                       profile_metric(profile, "l1tex__m_xbar2l1tex_read_bytes.sum"),
                       profile_metric(profile, "l1tex__m_l1tex2xbar_write_bytes.sum"), l2_utilisation(profile) },
        [LEVEL_DRAM] = { "DRAM", percent_note(profile, "gpusim__dram_row_hit_rate.pct", "row hits"), LEVEL_L2,
                         profile_metric(profile, "dram__bytes_read.sum"),
                         profile_metric(profile, "dram__bytes_write.sum"), profile_utilisation(profile, UNIT_DRAM) },
        [LEVEL_NVLINK] = { "NVLink", NULL, LEVEL_L1, profile_metric(profile, "gpusim__peer_bytes_read.sum"),
                           profile_metric(profile, "gpusim__peer_bytes_write.sum"),
                           profile_utilisation(profile, UNIT_NVLINK) },
        [LEVEL_PCIE] = { "PCIe", NULL, LEVEL_L1, profile_metric(profile, "gpusim__host_bytes_read.sum"),
                         profile_metric(profile, "gpusim__host_bytes_write.sum"),
                         profile_utilisation(profile, UNIT_PCIE) },
    } };
    LevelTraffic *l1 = &hierarchy.levels[LEVEL_L1], *shared = &hierarchy.levels[LEVEL_SHARED];
    add_accesses(profile, l1, shared);
    l1->utilisation = fmax(profile_utilisation(profile, UNIT_L1) - shared->utilisation, 0); /* they take turns */
    for (Level remote = LEVEL_NVLINK; remote <= LEVEL_PCIE; remote++) { /* the crossbar carries these too */
        hierarchy.levels[LEVEL_L2].read_bytes -= hierarchy.levels[remote].read_bytes;
        hierarchy.levels[LEVEL_L2].write_bytes -= hierarchy.levels[remote].write_bytes;
    }
    return hierarchy;
}

void hierarchy_clear(Hierarchy *hierarchy)
{
    for (Level level = 0; level < LEVEL_COUNT; level++)
        g_free(hierarchy->levels[level].note);
}

bool hierarchy_has_level(const Hierarchy *hierarchy, Level level)
{
    bool is_optional = level == LEVEL_SHARED || level == LEVEL_NVLINK || level == LEVEL_PCIE;
    return !is_optional || hierarchy->levels[level].read_bytes + hierarchy->levels[level].write_bytes > 0;
}
