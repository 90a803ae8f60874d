/* Warps, blocks and cores, as the files of isa/exec see them. */
#ifndef ISA_EXEC_STATE_H
#define ISA_EXEC_STATE_H

#include "isa/exec/async/jobs.h"
#include "isa/exec/store_buffer.h"
#include "isa/host_cache.h"
#include "isa/variants.h"

enum { BARRIERS_PER_BLOCK = 16, MAX_WARPGROUPS = 8, MAX_PENDING_REGISTERS = 32, MAX_ACCESS_WORDS = 4 };

typedef enum {
    PATH_READY,
    PATH_YIELDED,    /* it spins: it runs when no other can, or once another may have given it what it waits for */
    PATH_AT_BARRIER, /* the op before `pc` */
    PATH_AT_MEMBERS, /* the op at `pc` names lanes that have not arrived */
} PathState;

/* Lanes of a warp that are at the same op. */
typedef struct {
    uint32_t pc, mask;
    PathState state;
} Path;

/* Looks for a loop that repeats with nothing changed, by comparing the warp's state one iteration apart. */
typedef struct {
    uint32_t wait;         /* backward branches until the next look */
    uint32_t polled_loops; /* iterations that read another thread's memory, since the path last yielded */
    bool polled;           /* this iteration has */
    bool slept;            /* this iteration has backed off with nanosleep */
    bool watching;         /* the next four fields hold the state at a backward branch */
    uint32_t pc;
    uint64_t hash, stores, epoch;
    uint32_t lanes; /* that were seen to spin in `lanes_epoch`, on the PTX line `line` */
    uint64_t lanes_epoch;
    uint32_t line;
} Spin;

/* An mbarrier's test that failed, or a cluster barrier that has yet to complete. */
typedef struct {
    const Op *op; /* NULL if there is none */
    uint32_t lanes, address;
    uint64_t since_cycle, stores; /* when it first failed, and the warp's stores then */
    uint64_t overdue_epoch;       /* in which it last failed after a very long time, else 0 */
} Wait;

/* What every burst needs comes first, up to the first of the paths: see WARP_HOT_BYTES. */
struct Warp {
    _Alignas(HOST_LINE_BYTES) Lanes lanes;
    uint32_t pc, active; /* the running path; no lanes if all wait */
    uint32_t limit;      /* the run loop looks up from its work when pc reaches this */
    uint32_t alive;      /* lanes that have not exited */
    WarpState request;   /* what to report once the burst has been issued */
    uint32_t pending_count, path_count;
    bool arrived; /* at a barrier that has yet to release it */
    bool has_run; /* since warp_is_stuck() last asked */
    uint32_t index, slot;
    Core *core;
    Block *block;
    const Grid *grid;
    uint64_t stores;
    uint32_t argument;     /* of the request */
    Path paths[WARP_SIZE]; /* all but the running one */

    Spin spin;
    Wait wait;
    uint32_t cluster_arrivals;
    uint8_t *local;                          /* word by word, each in a Row, as on the hardware */
    uint16_t pending[MAX_PENDING_REGISTERS]; /* registers that the journal has yet to write */
};
_Static_assert(offsetof(Warp, paths[1]) <= WARP_HOT_BYTES, "the hot part of a warp has grown");

typedef struct {
    uint32_t arrived_threads, expected_threads; /* 0 expects every warp that has not exited */
    uint32_t waiting_warps;
    uint32_t true_threads, voting_threads; /* for bar.red */
} Barrier;

/* What a block knows of its cluster. */
typedef struct {
    uint64_t number;
    Block *peers[MAX_CLUSTER_BLOCKS];
    uint32_t arrivals[MAX_CLUSTER_BLOCKS]; /* of each at the cluster barrier, as far as this block has heard */
    uint32_t reported_arrivals;            /* its own */
    bool uses_barrier;
} Cluster;

struct Block {
    const Grid *grid;
    uint8_t *shared;
    uint32_t id[3];
    uint32_t rank; /* in its cluster */
    uint32_t live_warps;
    uint32_t open_barriers;                                /* a bit for each at which some warp has arrived */
    Barrier barriers[BARRIERS_PER_BLOCK + MAX_WARPGROUPS]; /* the latter for wgmma.commit_group */
    Warp *warps;
    uint32_t suspended_warps, woken_warps;
    Cluster cluster;
};

/* An op on global memory that takes effect when the cores are synchronised. */
typedef struct Deferred Deferred;
struct Deferred {
    Row offsets; /* of each lane's bytes from `base` */
    Row data[2 * MAX_ACCESS_WORDS];
    uint8_t *base;
    uint32_t bytes;
    void (*apply)(Deferred *deferred);
    uint64_t cycle;
    Warp *warp;
    const Op *op;
    uint32_t mask;
    char *text; /* to print, or NULL */
};

struct Core {
    /* The burst in progress. */
    Burst *burst;
    const Op *op;
    uint64_t now_cycle;
    bool burst_ends;

    uint32_t sm;
    bool immediate;
    uint64_t ptx_instructions, changes, epoch;
    const Allocation *recent[64]; /* by op: where it last found its addresses */
    StoreBuffer stores;
    Deferred *journal;
    uint32_t journal_count, journal_capacity;
    GPtrArray *spare_registers; /* of exited warps; the last is still in the host's cache */
    GArray *jobs, *extents;     /* that the timing model has yet to take */
    Report fault, warning;
};

static inline Step *running_step(const Warp *warp)
{
    return &warp->core->burst->steps[warp->core->burst->step_count];
}

/* The burst ends with the running op. */
static inline void end_burst(Warp *warp)
{
    warp->core->burst_ends = true;
    warp->limit = 0;
}

/* And when it has been issued, the timing model is told this. */
static inline void end_burst_with(Warp *warp, WarpState request, uint32_t argument)
{
    warp->request = request;
    warp->argument = argument;
    end_burst(warp);
}

static inline uint32_t first_lane(uint32_t mask)
{
    return (uint32_t)__builtin_ctz(mask);
}

static inline uint32_t guard_lanes(const Warp *warp, const Op *op, uint32_t mask)
{
    return mask & source_predicate(&warp->lanes, op->guard);
}

static inline bool warp_awaits_register(const Warp *warp, uint32_t index)
{
    for (uint32_t i = 0; i < warp->pending_count; i++)
        if (warp->pending[i] == index)
            return true;
    return false;
}

static inline bool warp_awaits_cluster(const Warp *warp)
{
    return warp->wait.op && warp->wait.op->opcode == OP_CLUSTER_WAIT;
}

/* cuda::barrier reads the clock as it waits, to choose how long to sleep, so its loop never repeats exactly. */
static inline bool warp_is_overdue(const Warp *warp)
{
    return warp->wait.op && warp->wait.overdue_epoch;
}

/* paths.c. Sets lanes of the running path aside; paths_schedule() then chooses what runs. */
void paths_park(Warp *warp, uint32_t mask, uint32_t pc, PathState state);
void paths_schedule(Warp *warp);
void paths_wake(Warp *warp, PathState state);

/* members.c. False if the running op cannot execute as it stands, because of lanes that its member mask names. */
bool members_gather(Warp *warp, const Op *op);

/* spin.c. At a backward branch, once spin.wait has run out; true if the lanes that take it should yield. */
bool spin_check(Warp *warp, const Op *op, uint32_t lanes);

/* barrier.c. Every path of the warp waits, or has exited. */
WarpState barrier_settle(Warp *warp, Burst *burst);
void barrier_describe(const Warp *warp, const Path *path, GString *text);

/* core.c. The caller fills in the addresses and data of the entry, and submits it. */
Deferred *journal_open(Lanes *lanes, const Op *op, uint32_t mask, void (*apply)(Deferred *));
void journal_submit(Deferred *deferred);
/* Writes one result of a deferred op, in its lanes. */
void journal_result(const Deferred *deferred, uint32_t index, const Row *value);
Row *core_take_registers(Core *core, const Program *program);

/* async/cluster.c. The warp has arrived at the cluster barrier, or exited. */
void cluster_report_arrivals(Warp *warp);
void wait_describe(const Warp *warp, GString *text);

/* fault.c. As exec_fault(), for the other kinds. */
void warp_fault(Lanes *lanes, FaultKind kind, uint32_t lane, const char *format, ...) G_GNUC_PRINTF(4, 5);
void thread_id(const Warp *warp, uint32_t lane, uint32_t id[3]);
char *describe_thread(const Warp *warp, const Op *op, uint32_t lane, const char *what);

#endif
