/* How many registers a kernel may have, would like, and is said to have. */
#include "isa/lower/passes/passes.h"

enum {
    /* ptxas counts the stack pointer, R1, and two registers that no instruction names. */
    RESERVED_REGISTERS = 3,
    /* Roughly what it loses to keeping wide operands aligned, which gpusim need not do; fitted to its code. */
    ALIGNMENT_REGISTERS = 4,
    LEAST_REPORTED = 16, /* Nsight Compute's launch__registers_per_thread is never less */
    LEAST_LIMIT = 24,    /* ptxas raises a lower limit to this */
    REGISTER_GRANULE = 8,
    SUB_CORES = 4,
};

static uint64_t triple_product(const uint32_t sizes[3])
{
    return MIN((uint64_t)sizes[0] * sizes[1], UINT32_MAX) * sizes[2];
}

/* What lets the promised blocks fit on an SM. */
static uint32_t launch_limit(const Lowering *lowering)
{
    const PtxDirectives *directives = &lowering->kernel->directives;
    uint64_t limit = lowering->options->max_registers;
    uint64_t threads = MIN(MAX(triple_product(directives->maxntid), triple_product(directives->reqntid)), UINT16_MAX);
    if (threads) {
        uint64_t warps = round_up(threads, WARP_SIZE) / WARP_SIZE * MAX(directives->minnctapersm, 1);
        uint64_t each = lowering->options->registers_per_sm / (round_up(warps, SUB_CORES) * WARP_SIZE);
        limit = MIN(limit, MAX(each / REGISTER_GRANULE * REGISTER_GRANULE, LEAST_LIMIT));
    }
    if (directives->maxnreg)
        limit = MIN(limit, MAX(directives->maxnreg, LEAST_LIMIT));
    return (uint32_t)limit;
}

uint32_t register_budget(const Lowering *lowering)
{
    return MAX(MAX(launch_limit(lowering), lowering->borrowed_registers), LEAST_REPORTED) - RESERVED_REGISTERS;
}

/* The most registers that let as many warps run as this many do. */
static uint32_t occupancy_step(uint32_t registers)
{
    /* For 16, 12, 10, 9, 8, 7, 6, 5, 4 and 3 warps on a sub-core. */
    static const uint32_t steps[] = { 32, 40, 48, 56, 64, 72, 80, 96, 128, 168 };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (registers <= steps[i])
            return steps[i];
    }
    return UINT16_MAX;
}

static bool has_products(const Function *function)
{
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (instr->op.opcode == OP_MMA)
                return true;
        }
    }
    return false;
}

uint32_t register_target(const Function *function, uint32_t needed)
{
    const Lowering *lowering = function->lowering;
    /* A kernel that promises how many blocks will run has nothing to gain from using fewer. */
    if (lowering->kernel->directives.minnctapersm)
        return register_budget(lowering);
    /* Single values can fill the gaps between wide operands, but all of a Tensor Core's operands are wide. */
    uint32_t unusable = RESERVED_REGISTERS + (has_products(function) ? ALIGNMENT_REGISTERS : 0);
    return MIN(occupancy_step(needed + RESERVED_REGISTERS + ALIGNMENT_REGISTERS) - unusable, register_budget(lowering));
}

uint32_t reported_registers(const Lowering *lowering, uint32_t peak)
{
    uint32_t least = peak + RESERVED_REGISTERS;
    uint32_t wanted = CLAMP(least + ALIGNMENT_REGISTERS, LEAST_REPORTED, occupancy_step(least));
    return lowering->borrowed_registers ? launch_limit(lowering) : MIN(wanted, launch_limit(lowering));
}
