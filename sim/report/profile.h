/* One launch, as the database has it. Every picture of a launch, and every rule, starts from this. */
#ifndef SIM_REPORT_PROFILE_H
#define SIM_REPORT_PROFILE_H

#include "sim/config/config.h"
#include "sim/report/rows.h"
#include "sim/stats/counters.h"

typedef enum {
#define UNIT(id, metric, title, subject, work, work_per_cycle) UNIT_##id,
#include "sim/stats/units.def"
#undef UNIT
    UNIT_COUNT
} Unit;

typedef struct {
    const char *metric, *title, *subject;
} UnitName;

extern const UnitName unit_names[UNIT_COUNT];

typedef struct {
    const char *text, *ptx;
    const char *source_file; /* NULL without line information */
    uint32_t ptx_line, source_line;
    Opcode opcode;
    uint32_t access_bytes;
    int64_t target; /* of a branch or a call: an op, or -1 */
    uint64_t warp_cycles;
    OpCounters counters;
} ProfiledOp;

typedef struct {
    int64_t launch_id, run_id;
    char *name;      /* the kernel's, as C++ has it */
    json_t *launch;  /* its row of `launches` */
    json_t *metrics; /* by name */
    Config config;
    bool is_timed, is_estimate;
    double cycles, running_cycles; /* with the launch overhead, and without */
    ProfiledOp *ops;
    uint32_t op_count;
    OpCounters total;
    uint64_t warp_cycles;
    GStringChunk *texts;
} Profile;

/* The launch must exist. */
Profile *profile_read(Sql *sql, int64_t launch_id);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* 0 if the launch does not have it. */
double profile_metric(const Profile *profile, const char *name);

/* From 0 to 1, over the cycles without the launch overhead. */
double profile_utilisation(const Profile *profile, Unit unit);

/* As "kernel.cu:12", or without line information as "PTX line 40". The caller frees it. */
char *profiled_op_place(const ProfiledOp *op);

/* A run's config as {"section.key": "value"}. The caller owns it. */
json_t *profile_read_settings(Sql *sql, int64_t run_id);

/* 0 where `whole` is. */
static inline double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

#endif
