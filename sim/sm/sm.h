/* A streaming multiprocessor. Blocks of several launches may share it, and each of those launches is a tenant. */
#ifndef SIM_SM_SM_H
#define SIM_SM_SM_H

#include "isa/stream.h"
#include "sim/hooks/roster.h"
#include "sim/memory/hub.h"
#include "sim/sm/decode.h"
#include "sim/stats/account.h"
#include "sim/stats/result.h"
#include "sim/stats/trace.h"

typedef struct Sm Sm;
typedef struct Tenant Tenant;

/* What a launch's tenants have in common. */
typedef struct {
    const Grid *grid;
    const TimedProgram *program;
    const Occupancy *occupancy;
    const Tracing *tracing;
    OpCounters **op_counters; /* for each host thread */
    SeriesSource source;
    uint8_t account;
} TimedLaunch;

/* A block's place in an SM, and the cycle from which it is taken, or free. */
typedef struct {
    uint64_t cycle;
    Tenant *tenant;
    uint16_t sm, first_warp;
    uint8_t account;
} Berth;

/* What the SMs of one share of a window leave to be resolved after a window, in the order of the SMs. */
typedef struct {
    GArray *vacancies; /* of Berth: blocks that have ended */
    GPtrArray *cores;  /* that have news */
} News;

/* What a host thread needs to run any SM. */
typedef struct Workbench Workbench;

Workbench *workbench_new(uint32_t thread);
void workbench_free(Workbench *workbench);

/* ---- sm.c */

Sm *sm_new(const Config *config, uint32_t number, Home gpu, const Home *page_homes, Roster *roster);
/* With its tenants. */
void sm_free(Sm *sm);

/* Before its first window, and whenever it goes to another share. */
void sm_attach(Sm *sm, Outbox requests, const News *news);

/* Has the host fetch an SM that will run next. */
void sm_expect(const Sm *sm);

/* One window, with the responses that arrive in it. All the other functions are for between windows. */
void sm_run(Sm *sm, Workbench *workbench, const Packet *responses, uint32_t count, uint64_t start_cycle,
            uint64_t end_cycle);

/* Whether a copy or a signal is on its way, which may wake a warp. */
bool sm_expects_signal(const Sm *sm);

/* ---- hooks.c */

/* What the config's throttler says, and its placer's state here. The config must have one. */
uint32_t sm_limit_blocks(Sm *sm, const PolicyLaunch *launch, uint64_t cycle, Counters *counters);
const void *sm_placer_state(const Sm *sm);

/* If the warp is here, and the scheduler has declined it since it last issued: from which cycle on nothing was left of
 * the time that the scheduler first named. Else NEVER. */
uint64_t sm_withheld_cycle(const Sm *sm, const Warp *warp);

/* ---- tenant.c */

Tenant *tenant_new(Sm *sm, const TimedLaunch *launch);
/* It must be idle. */
void tenant_free(Tenant *tenant);

Core *tenant_core(const Tenant *tenant);
const Counters *tenant_counters(const Tenant *tenant);

/* Once its blocks have ended: whether nothing of it is in flight. `cycle` is raised to when that began. */
bool tenant_is_idle(const Tenant *tenant, uint64_t *cycle);

/* Hands on its samples and its trace. With `last`, the launch is over, even if warps remain. */
void tenant_flush(Tenant *tenant, uint64_t cycle, bool last);

/* ---- blocks.c */

/* A block is to start in free warp slots. The SM's carve-out may change only while it has no other. */
void berth_assign_block(const Berth *berth, uint64_t block_number, uint32_t carveout_bytes);

/* The blocks from this number on, which are about to be assigned to these berths, are one cluster. */
void berths_form_cluster(const Berth *berths, uint64_t first_block);

/* Appends each Block that has started and not ended. */
void tenant_list_blocks(const Tenant *tenant, GPtrArray *blocks);

#endif
