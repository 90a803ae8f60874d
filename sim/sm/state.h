/* An SM, its sub-cores and its warps, as the files of sim/sm see them. */
#ifndef SIM_SM_STATE_H
#define SIM_SM_STATE_H

#include "isa/async.h"
#include "isa/exec/async/jobs.h"
#include "isa/host_cache.h"
#include "sim/memory/constant_cache.h"
#include "sim/memory/l1.h"
#include "sim/memory/pool.h"
#include "sim/memory/shared_banks.h"
#include "sim/sm/board.h"
#include "sim/sm/copy_groups.h"
#include "sim/sm/room.h"
#include "sim/sm/sm.h"

#define FOR_BITS(bit, mask) FOR_ACTIVE_LANES (bit, mask)
#define FOR_SLOTS(slot, sm) for (WarpSlot *slot = (sm)->warps; (slot) < (sm)->warps + (sm)->used_slots; (slot)++)
#define FOR_TENANTS(tenant, sm) for (Tenant *tenant = (sm)->tenants; (tenant); (tenant) = (tenant)->next)

enum { BANK_MEMOS = 256 };

static inline uint64_t scoreboard_entry(uint64_t cycle, Stall stall)
{
    return cycle << STALL_BITS | stall;
}

static inline uint8_t scoreboard_stall(uint64_t entry)
{
    return entry & ((1U << STALL_BITS) - 1);
}

/* What timing needs of an Access, made while the addresses are still in the host's cache. Its lines follow it. */
typedef struct {
    uint8_t space, kind;
    uint8_t line_count;
    bool more;       /* the step has another after this */
    uint16_t cycles; /* in the load/store unit: the wavefronts of a shared access */
    uint8_t
        conflicts; /* or the sectors of a fetch from a texture, with those that several quads need counted for each */
    union {
        uint8_t swap_rounds; /* of an atomic on shared memory that is a compare-and-swap loop */
        bool is_ragged;      /* of a global or local store: see coalesce_is_ragged() */
    };
} Digest;

typedef union {
    Digest digest;
    LineAccess line;
} DigestWord;

typedef enum {
    SLOT_EMPTY,
    SLOT_RUNS, /* it has a next step */
    SLOT_AT_BARRIER,
    SLOT_AWAITS_WINDOW, /* the result of an atomic is computed when the window ends */
    SLOT_AT_FENCE,
    SLOT_AWAITS_COPIES,
    SLOT_SUSPENDED, /* on an mbarrier, at the cluster barrier, or behind the copy engine's queue */
    SLOT_DRAINS,    /* has exited, and waits for its memory instructions */
    SLOT_STUCK,
} SlotState;

typedef struct SubCore SubCore;
typedef struct BlockSlot BlockSlot;
typedef struct Async Async;
typedef struct SmHooks SmHooks;

/* What each issue needs comes first, in one cache line of the host. */
typedef struct {
    _Alignas(64) const Step *next; /* in the burst */
    const Step *end;
    const TimedOp *timed; /* of the next step */
    uint64_t *scoreboard;
    uint64_t charged_cycle, hold_cycle; /* see stalls.h */
    uint64_t operands;                  /* the latest of the next op's scoreboard entries */
    uint32_t last_op;
    uint16_t charged_offers;
    uint8_t hold_stall;
    uint8_t id; /* in its sub-core */

    Tenant *tenant;
    SubCore *sub_core;
    const DigestWord *next_digest;
    Warp *warp;
    BlockSlot *block;
    void *burst;   /* its steps, and then their digests */
    uint8_t state; /* SlotState */
    uint32_t burst_capacity_bytes;
    uint32_t open_instructions; /* memory instructions that are queued, or that have a result to come */
    uint32_t open_writes;       /* that L2 has not acknowledged */
    uint64_t memory_cycle;      /* when the last of either was done */
    uint64_t drain_cycle;       /* when its last memory instruction leaves the load/store unit */
    Line local_line;
    CopyGroups *groups;     /* by GroupKind; NULL until it makes an asynchronous copy */
    uint64_t timeout_cycle; /* of its wait on an mbarrier */
    /* For a trace: since its last issue, and the cycles of STALL_NOT_SELECTED that it has been charged since. */
    uint64_t waiting_since;
    uint32_t passed_over_cycles;
} WarpSlot;

struct BlockSlot {
    Block *block;
    WarpSlot *warps;
    uint32_t live_warps;
    uint64_t number;
    Tenant *tenant;
    BlockSlot *peers[MAX_CLUSTER_BLOCKS]; /* the blocks of its cluster, by rank */
};

/* The cycles at which a sub-core's last few instructions of one kind leave the queue of the load/store unit. */
typedef struct {
    uint32_t depth, oldest;
    uint64_t interval_cycle;
    uint64_t *leave_cycles; /* a ring */
} LsuQueue;

typedef struct {
    uint64_t free_cycle;
    uint32_t oldest;
    uint64_t done_cycles[WGMMA_GROUPS]; /* of its last few wgmma */
} TensorCore;

struct SubCore {
    _Alignas(HOST_LINE_BYTES) Board board;
    uint32_t number;
    WarpSet spinning, draining;
    WarpSet watched;         /* by a policy's hooks or by a trace, which plain issues leave out */
    uint64_t dispatch_cycle; /* before which the register banks hold all issue up */
    RegisterBanks banks;
    uint64_t lsu_bus_cycle;     /* when its path to and from the load/store unit is free */
    uint64_t second_fma_cycle;  /* when the f32 unit that does no integer work is free */
    Soon port_soon[PORT_COUNT]; /* port_free, as the board has it */
    uintptr_t next_in_line;     /* the warp that issued last, and the op after that one: it can use the reuse cache */
    uint64_t port_free[PORT_COUNT];
    WarpSlot *warps[SUB_CORE_MAX_WARPS];
    IssueView view;
    LsuQueue queues[2]; /* for PIPE_LSU and PORT_GLOBAL */
    TensorCore tensor;
};

struct Workbench {
    Burst burst;
    Step steps[BURST_STEPS];
    BankMemo bank_memos[BANK_MEMOS]; /* by op */
    DigestWord
        digests[BURST_ACCESSES * 4 * (1 + WARP_SIZE) + 1]; /* a wide local access has one for each of its words */
    uint32_t thread;
};

typedef struct {
    Berth berth;
    uint64_t block_number;
    uint32_t carveout_bytes;
} BlockStart;

typedef struct {
    uint64_t turn; /* among the lines that the SM has fetched, from 1 */
    uint64_t ready_cycle;
} CodeLine;

struct Tenant {
    const TimedOp *ops;
    OpCounters *op_counters;
    GArray *trace;            /* of TracedIssue; NULL unless this SM is traced */
    TracedIssue *next_issues; /* by warp slot: the wait so far */
    uint32_t fetched_ops;     /* those before this one need no look in the instruction cache */
    uint32_t scoreboard_bytes;
    const TimedLaunch *launch;
    Sm *sm;
    Tenant *next;
    Core *core;
    ConstantCache *constants; /* each launch has its own banks of constants */
    uint32_t resident_warps;
    uint32_t in_flight;      /* memory instructions and bulk copies that await an answer */
    uint64_t resident_since; /* up to which the warps have been counted */
    uint64_t idle_cycle, stall_sample_cycle;
    Account account;

    Series stall_series;
    uint64_t sampled_stalls[STALL_COUNT];
    BlockSlot **blocks; /* by their first warp slot; NULL until that is used */
    CodeLine *code_lines;
    bool has_begun;
    PolicyLaunch shown; /* to the hooks, from its first block */
};

struct Sm {
    const Config *config;
    WarpId (*pick)(const IssueView *view);
    SmHooks *hooks; /* see hooks.h */
    SubCore *sub_cores;
    uint32_t sub_core_count;
    uint64_t base_cycle;               /* of the boards */
    int32_t next_issue[MAX_SUB_CORES]; /* board_first_ready() of each */
    Workbench *workbench;              /* during a window */
    const News *news;
    Tenant *tenants;

    /* The load/store unit. */
    uint64_t lsu_free_cycle;
    L1 *l1;
    uint64_t *queue_cycles; /* the rings of all the LsuQueues */
    Pool tickets;
    Pool answers;                        /* that came as this window began, in their order */
    GArray *returns;                     /* tickets of loads whose data has come, and has yet to pass the banks */
    GArray *backlog;                     /* instructions for which L1 had no room */
    uint32_t returns_done, backlog_done; /* of the first items of those two */

    Async *async; /* NULL unless a launch has clusters, mbarriers or bulk copies */

    uint32_t number;
    WarpSlot *warps;
    uint32_t used_slots;     /* those after them have never had a warp */
    uint32_t window_waiters; /* warps that SLOT_AWAITS_WINDOW or SLOT_AT_FENCE */
    uint32_t resident_warps;
    uint64_t barrier_free_cycle; /* when it has counted all the arrivals so far */
    uint64_t fetched_lines;
    Ticks fetch_free;
    uint64_t launch_cycle; /* when the last warp to start had its first instruction */
    GArray *starts;        /* of BlockStart, by their cycles */
};

static inline Soon soon(const Sm *sm, uint64_t cycle)
{
    return soon_from(cycle, sm->base_cycle);
}

static inline void set_first_results(WarpSlot *slot, const TimedOp *timed, uint64_t cycle, Stall stall)
{
    slot->scoreboard[timed->results[0]] = slot->scoreboard[timed->results[1]] = scoreboard_entry(cycle, stall);
}

static inline void set_results(WarpSlot *slot, const TimedOp *timed, uint64_t cycle, Stall stall)
{
    set_first_results(slot, timed, cycle, stall);
    for (uint32_t i = INLINE_RESULTS; G_UNLIKELY(i < timed->result_count); i++)
        slot->scoreboard[timed->places[i]] = scoreboard_entry(cycle, stall);
}

static inline void hold(WarpSlot *slot, uint64_t cycle, Stall stall)
{
    slot->hold_cycle = cycle;
    slot->hold_stall = (uint8_t)stall;
}

/* issue.c. Runs the sub-cores from `start_cycle` up to `end_cycle`. */
void issue_run(Sm *sm, uint64_t start_cycle, uint64_t end_cycle);
/* Moves the base of the boards up to this cycle. */
void issue_rebase(Sm *sm, uint64_t cycle);
/* Puts the warp on its board, for when its hold and its operands allow. Its time awake must have been charged. */
void issue_enter(Sm *sm, WarpSlot *slot);
/* Does so after a look at the scoreboard for its next step. */
void issue_await_operands(Sm *sm, WarpSlot *slot);
/* The port is free at that cycle, which may be sooner than was foreseen. */
void issue_release_port(Sm *sm, SubCore *sub_core, uint32_t port, uint64_t free_cycle);

/* warp_slot.c. The warp has issued all its steps: gets the next burst, or finds what it must wait for. */
void slot_refill(Sm *sm, WarpSlot *slot, uint64_t now_cycle);
/* Until something gives it a hold_cycle, and refills it. */
void slot_block(Sm *sm, WarpSlot *slot, SlotState state, Stall stall);
/* At the start of a window. */
void slot_resume(Sm *sm, WarpSlot *slot, uint64_t now_cycle);
/* One of its memory instructions is done. */
void slot_memory_done(Sm *sm, WarpSlot *slot, uint64_t now_cycle);

/* warm.c */
void warm_sub_cores(const Sm *sm);
/* Those that will be ready before this cycle; and those of a block that a barrier has let go. */
void warm_warps(const Sm *sm, uint64_t end_cycle);
void warm_released(const BlockSlot *block, uint32_t warps);
void warm_l1_sets(const Sm *sm, const DigestWord *next);

static inline void warm_slot(const WarpSlot *slot)
{
    host_touch(&slot->next, 1);
    host_touch(&slot->tenant, 1);
}

/* tenant.c. Counts its resident warps up to this cycle. */
void tenant_count_residents(Tenant *tenant, uint64_t cycle);
/* Charges each of its warps up to this cycle, and logs what has been charged since the last time. */
void tenant_sample_stalls(Tenant *tenant, uint64_t cycle);

/* fetch.c. When the SM has the line of that op. */
uint64_t fetch_op(Tenant *tenant, uint32_t op, uint64_t now_cycle);

/* trace.c */
void trace_init(Tenant *tenant);
/* Notes the warp's wait up to now, before a stall of the dispatch hides its reason. */
void trace_wait(WarpSlot *slot, uint64_t now_cycle);
/* The warp is about to issue its next step; and that step has the next digests. */
void trace_issue(WarpSlot *slot, uint64_t now_cycle);
void trace_accesses(const WarpSlot *slot, uint64_t now_cycle);
void trace_flush(Tenant *tenant);

/* blocks.c */
void blocks_start(Sm *sm, const BlockStart *start);
void blocks_free(Tenant *tenant);
/* The warp has drained. */
void blocks_retire_warp(Sm *sm, WarpSlot *slot, uint64_t now_cycle);

/* digest.c. Gives the warp so many steps of the workbench's burst, with the digests of its accesses. */
void digest_burst(Sm *sm, WarpSlot *slot, uint32_t step_count);

/* async.c */
void async_admit(Sm *sm, const Grid *grid);
/* The tenant has been taken off the list. */
void async_dismiss(Sm *sm, const Tenant *tenant);
/* The warp is WARP_ASYNC. False if it is now blocked. */
bool async_serve(Sm *sm, WarpSlot *slot, uint64_t now_cycle);
/* Takes the jobs that the warp has listed. True if any is the copy engine's. */
bool async_start_jobs(Sm *sm, WarpSlot *slot, uint64_t now_cycle);
/* Sees to what is due, and returns the cycle at which to call it again. */
uint64_t async_run(Sm *sm, uint64_t now_cycle);
/* A cp.async enters the load/store unit, and has all its data. */
CopyPlaces async_start_copy(WarpSlot *slot);
void async_end_copy(Sm *sm, WarpSlot *slot, CopyPlaces places, uint64_t done_cycle, uint64_t now_cycle);
/* When an access that leaves for another block's shared memory at this cycle is back. */
uint64_t async_reach_peer(Tenant *tenant, uint32_t wavefronts, uint64_t cycle);

/* copy_engine.c. L1 has an answer with this bit in its token. */
enum { ENGINE_TOKEN = 1 << 30 };
void engine_take_answer(Sm *sm, uint32_t number, uint64_t cycle);

/* tensor.c. An op with a TensorCost that some lane executes. Returns the cycle at which its port is free. */
uint64_t tensor_issue(Sm *sm, WarpSlot *slot, const TimedOp *timed, uint64_t now_cycle);
/* The latest scoreboard entry that a wgmma must wait for. */
uint64_t tensor_wgmma_operands(const WarpSlot *slot, const TimedOp *timed);

/* lsu.c */
static inline uint32_t lsu_queue_places(const Config *config)
{
    return config->sm.sub_cores * (config->lsu.queue_depth + config->lsu.global_queue_depth);
}

void lsu_init(Sm *sm, Home gpu, const Home *page_homes);
void lsu_destroy(Sm *sm);
void lsu_empty_l1(Sm *sm);
/* An op on PIPE_LSU or PIPE_CONSTANT. With `accesses`, it has the warp's next digests. Returns when its port is free.
 */
uint64_t lsu_issue(Sm *sm, WarpSlot *slot, const TimedOp *timed, bool accesses, uint64_t now_cycle);
/* When the data of a load that missed is next due at the banks, or NEVER; and passing all that is due. */
uint64_t lsu_next_return(const Sm *sm);
void lsu_pass_returns(Sm *sm, uint64_t now_cycle);
void lsu_receive(Sm *sm, const Packet *responses, uint32_t count, uint64_t now_cycle);

#endif
