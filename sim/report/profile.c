#include "sim/report/profile.h"

#include "sim/config/keys.h"
#include "sim/format/config_json.h"
#include "sim/stats/metrics.h"
#include "sim/workload/names.h"

const UnitName unit_names[UNIT_COUNT] = {
#define UNIT(id, metric, title, subject, work, work_per_cycle) { metric UNIT_METRIC_SUFFIX, title, subject },
#include "sim/stats/units.def"
#undef UNIT
};

static const char ops_query[] = "SELECT text, ptx, source_file, ptx_line, source_line, opcode, access_bytes, "
                                "ifnull(target, -1), warp_cycles, executed, thread_executed, divergent, sectors, "
                                "wavefronts, conflicts"
#define STALL(id, name, help) ", stall_" #name
#include "sim/stats/stalls.def"
#undef STALL
                                " FROM instructions WHERE launch_id = ? ORDER BY op";

json_t *profile_read_settings(Sql *sql, int64_t run_id)
{
    rows_start(sql, "SELECT config FROM runs WHERE run_id = ?", run_id);
    g_autoptr(json_t) run = rows_first(sql);
    return config_text_to_json(json_text_at(run, "config"));
}

/* Another version of gpusim may have written other keys. Those that it did not write stay 0. */
static void read_config(Sql *sql, Profile *profile)
{
    g_autoptr(json_t) settings = profile_read_settings(sql, profile->run_id);
    for (const ConfigKey *key = config_keys; key < config_keys + config_key_count; key++) {
        const char *value = json_text_at(settings, key->name);
        if (value)
            config_key_set(&profile->config, key, value, "config", NULL);
    }
}

static const char *keep_text(Sql *sql, int column, Profile *profile, const char *absent)
{
    const char *text = sql_column_text(sql, column);
    return text ? g_string_chunk_insert_const(profile->texts, text) : absent;
}

static Opcode opcode_named(const char *name)
{
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++)
        if (g_strcmp0(opcode_info[opcode].name, name) == 0)
            return opcode;
    return OP_NOP;
}

static ProfiledOp read_op(Sql *sql, Profile *profile)
{
    ProfiledOp op = { 0 };
    int column = 0;
    op.text = keep_text(sql, column++, profile, "");
    op.ptx = keep_text(sql, column++, profile, "");
    op.source_file = keep_text(sql, column++, profile, NULL);
    op.ptx_line = (uint32_t)sql_column_integer(sql, column++);
    op.source_line = (uint32_t)sql_column_integer(sql, column++);
    op.opcode = opcode_named(sql_column_text(sql, column++));
    op.access_bytes = (uint32_t)sql_column_integer(sql, column++);
    op.target = sql_column_integer(sql, column++);
    OpCounters *counts = &op.counters;
    uint64_t *const totals[] = { &op.warp_cycles,  &counts->executed,   &counts->thread_executed, &counts->divergent,
                                 &counts->sectors, &counts->wavefronts, &counts->conflicts };
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        *totals[i] = (uint64_t)sql_column_integer(sql, column++);
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        counts->stall_cycles[stall] = (uint64_t)sql_column_integer(sql, column++);
    return op;
}

static void read_ops(Sql *sql, Profile *profile)
{
    GArray *ops = g_array_new(FALSE, FALSE, sizeof(ProfiledOp));
    rows_start(sql, ops_query, profile->launch_id);
    while (sql_next_row(sql)) {
        ProfiledOp op = read_op(sql, profile);
        op_counters_add(&profile->total, &op.counters);
        profile->warp_cycles += op.warp_cycles;
        g_array_append_val(ops, op);
    }
    profile->op_count = ops->len;
    profile->ops = (ProfiledOp *)(void *)g_array_free(ops, FALSE);
}

Profile *profile_read(Sql *sql, int64_t launch_id)
{
    Profile *profile = g_new0(Profile, 1);
    profile->launch_id = launch_id;
    profile->texts = g_string_chunk_new(1 << 16);
    rows_start(sql, "SELECT * FROM launches WHERE launch_id = ?", launch_id);
    profile->launch = rows_first(sql);
    const char *kernel = json_text_at(profile->launch, "kernel");
    profile->name = readable_name(kernel ? kernel : "");
    profile->run_id = (int64_t)json_number_at(profile->launch, "run_id");
    rows_start(sql, "SELECT name, value FROM metrics WHERE launch_id = ?", launch_id);
    profile->metrics = rows_as_map(sql);
    read_config(sql, profile);
    read_ops(sql, profile);

    profile->cycles = json_number_at(profile->launch, "cycles");
    profile->running_cycles = MAX(profile->cycles - profile->config.gpu.launch_overhead_cycles, 1);
    profile->is_timed = profile->cycles > 0 && profile->warp_cycles > 0;
    profile->is_estimate = json_text_at(profile->launch, "estimate") != NULL;
    return profile;
}

void profile_free(Profile *profile)
{
    g_string_chunk_free(profile->texts);
    json_decref(profile->launch);
    json_decref(profile->metrics);
    g_free(profile->name);
    g_free(profile->ops);
    g_free(profile);
}

double profile_metric(const Profile *profile, const char *name)
{
    return json_number_at(profile->metrics, name);
}

/* Write-backs that DRAM has yet to make when a launch ends are counted, so a unit can seem more than busy. */
double profile_utilisation(const Profile *profile, Unit unit)
{
    return MIN(profile_metric(profile, unit_names[unit].metric) / 100 * profile->cycles / profile->running_cycles, 1);
}

char *profiled_op_place(const ProfiledOp *op)
{
    if (!op->source_file)
        return g_strdup_printf("PTX line %u", op->ptx_line);
    g_autofree char *name = g_path_get_basename(op->source_file);
    return g_strdup_printf("%s:%u", name, op->source_line);
}
