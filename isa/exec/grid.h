/* A program bound to one launch: its shape, its parameters and its module's variables. Read-only once it is made. */
#ifndef ISA_EXEC_GRID_H
#define ISA_EXEC_GRID_H

#include "isa/exec/exec.h"
#include "isa/exec/global_memory.h"
#include "isa/exec/heap.h"
#include "isa/exec/shortcut.h"
#include "isa/program.h"

typedef struct {
    const Program *program;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* 1, 1, 1 where there are no clusters */
    bool explicit_cluster;
    uint32_t dynamic_shared_bytes;
    uint64_t launch_number;

    const uint8_t *params; /* Program.param_bytes of them */
    const uint8_t *constant_space;
    uint32_t constant_bytes;
    const uint64_t *symbols; /* the address of each of the module's variables, by its number */
    const GlobalMemory *memory;
    uint64_t open_gpus;      /* a bit for each whose memory it may touch */
    Heap *heap;              /* NULL unless it calls malloc or free */
    uint64_t sync_workspace; /* of a cooperative launch, else 0 */

    uint32_t sms, warp_slots_per_sm, clock_mhz;
    TensorNumerics numerics;
    bool portable; /* the plainest way: no AVX2, and no shortcuts */
    bool warn_bounds;
} GridSetup;

/* An op, with all that the run loop needs of it in one place. */
typedef struct {
    ExecFunction *run;
    const Op *op;
    uint32_t checks;      /* which of TRAIT_MEMBER_MASK and TRAIT_ORDERED the run loop must see to */
    uint32_t guard_flip;  /* ALL_LANES if the guard is negated */
    int32_t ptx_before;   /* PTX instructions that all earlier ops stand for, if some lane passes each guard */
    uint32_t stretch_ops; /* how many from this one on only compute */
    uint16_t guard;
    Shortcut shortcut;
} BoundOp;

/* run_loop.c. Adds steps to the burst that the warp's core has begun. */
typedef void RunLoop(Warp *warp);
RunLoop run_burst_portable, run_burst_avx2;

typedef struct {
    GridSetup setup;
    BoundOp *code; /* with one more at the end, for its `ptx_before` */
    RunLoop *run_burst;
    uint64_t
        *next_registers; /* by op: those of the first 64 that it and the ops after it touch, for the host to fetch */
    Row *constants;      /* Program.constants, each in every lane */
    uint64_t blocks;
    uint32_t threads_per_block, warps_per_block, blocks_per_cluster;
    uint32_t shared_end; /* a block's shared addresses run from Program.lowest_shared to here */
} Grid;

Grid *grid_new(const GridSetup *setup);
void grid_free(Grid *grid);

/* The shared memory that a block needs, the system's part included. */
uint64_t grid_shared_bytes(const Program *program, uint32_t dynamic_shared_bytes);

#endif
