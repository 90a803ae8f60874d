#include "isa/exec/grid.h"

#include "isa/host_cache.h"

/* One of the two builds of the files that include exec.h. */
typedef struct {
    RunLoop *run_burst;
    ExecFunction *functions[OPCODE_COUNT];
} Build;

static const Build portable_build = { run_burst_portable,
                                      {
#define OPCODE(id, name, pipe, traits, function) exec_##function##_portable,
#include "isa/opcodes.def"
#undef OPCODE
                                      } };

#ifdef HAVE_EXEC_AVX2
static const Build avx2_build = { run_burst_avx2,
                                  {
#define OPCODE(id, name, pipe, traits, function) exec_##function##_avx2,
#include "isa/opcodes.def"
#undef OPCODE
                                  } };
#endif

static const Build *choose_build(bool portable G_GNUC_UNUSED)
{
#ifdef HAVE_EXEC_AVX2
    /* Every processor with these has F16C and BMI1 too. */
    if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        return &avx2_build;
#endif
    return &portable_build;
}

static BoundOp bind_op(const Op *op, const Build *build, bool takes_shortcuts)
{
    uint32_t traits = opcode_info[op->opcode].traits;
    /* Barriers, fences and waits are ordered too, but they end the burst themselves and read nothing timed. */
    bool touches_memory = traits & (TRAIT_READS_MEMORY | TRAIT_WRITES_MEMORY);
    bool timed = op->opcode == OP_CLOCK || (touches_memory && ((traits & TRAIT_ORDERED) || (op->flags & FLAG_STRONG)));
    return (BoundOp){ .run = build->functions[op->opcode],
                      .op = op,
                      .checks = (traits & TRAIT_MEMBER_MASK) | (timed ? TRAIT_ORDERED : 0),
                      .guard_flip = op->guard.modifiers ? ALL_LANES : 0,
                      .guard = op->guard.index,
                      .shortcut = takes_shortcuts ? shortcut_for(op) : (Shortcut){ .kind = SHORTCUT_NONE } };
}

static bool only_computes(const Op *op)
{
    const OpcodeInfo *info = &opcode_info[op->opcode];
    return !(info->traits & ~(uint32_t)TRAIT_COMMUTES) && info->pipe <= PIPE_XU;
}

static void bind_code(Grid *grid)
{
    const Program *program = grid->setup.program;
    const Build *build = choose_build(grid->setup.portable);
    BoundOp *code = grid->code = g_aligned_alloc0(program->op_count + 1, sizeof(BoundOp), HOST_LINE_BYTES);
    grid->run_burst = build->run_burst;
    for (uint32_t i = program->op_count; i-- > 0;) {
        code[i] = bind_op(&program->ops[i], build, !grid->setup.portable);
        code[i].stretch_ops = only_computes(&program->ops[i]) ? code[i + 1].stretch_ops + 1 : 0;
    }
    for (uint32_t i = 0; i < program->op_count; i++)
        code[i + 1].ptx_before = code[i].ptx_before + code[i].op->ptx_count + code[i].op->guarded_ptx_count;
}

static uint32_t launch_value(const Grid *grid, LaunchValue value)
{
    const GridSetup *setup = &grid->setup;
    if (value <= LAUNCH_NTID_Z)
        return setup->block[value - LAUNCH_NTID_X];
    if (value <= LAUNCH_NCTAID_Z)
        return setup->grid[value - LAUNCH_NCTAID_X];
    if (value <= LAUNCH_NCLUSTERID_Z)
        return setup->grid[value - LAUNCH_NCLUSTERID_X] / setup->cluster[value - LAUNCH_NCLUSTERID_X];
    if (value <= LAUNCH_CLUSTER_NCTAID_Z)
        return setup->cluster[value - LAUNCH_CLUSTER_NCTAID_X];
    switch ((uint32_t)value) {
    case LAUNCH_CLUSTER_NCTARANK:
        return grid->blocks_per_cluster;
    case LAUNCH_IS_EXPLICIT_CLUSTER:
        return setup->explicit_cluster;
    case LAUNCH_NSMID:
        return setup->sms;
    case LAUNCH_NWARPID:
        return setup->warp_slots_per_sm;
    case LAUNCH_GRIDID:
        return (uint32_t)setup->launch_number;
    case LAUNCH_DYNAMIC_SMEM_SIZE:
        return setup->dynamic_shared_bytes;
    case LAUNCH_TOTAL_SMEM_SIZE: /* both in allocation units of 128 bytes */
        return (grid->shared_end - setup->program->shared_start + 127) & ~127U;
    case LAUNCH_AGGR_SMEM_SIZE:
        return (grid->shared_end + 127) & ~127U;
    case LAUNCH_ENVREG0 + 1: /* where cooperative groups look for the grid's barrier */
        return (uint32_t)(setup->sync_workspace >> 32);
    case LAUNCH_ENVREG0 + 2:
        return (uint32_t)setup->sync_workspace;
    default: /* the other %envreg registers */
        return 0;
    }
}

/* The last word of a space may be incomplete. */
static uint32_t word_at(const uint8_t *space, uint32_t space_bytes, uint32_t offset)
{
    uint32_t word = 0;
    if (offset < space_bytes)
        memcpy(&word, space + offset, MIN(sizeof word, space_bytes - offset));
    return word;
}

static uint32_t constant_value(const Grid *grid, Constant constant)
{
    const GridSetup *setup = &grid->setup;
    switch (constant.kind) {
    case CONSTANT_PARAM:
        return word_at(setup->params, setup->program->param_bytes, constant.value);
    case CONSTANT_BANK:
        return word_at(setup->constant_space, setup->constant_bytes, constant.value);
    case CONSTANT_LAUNCH:
        return launch_value(grid, (LaunchValue)constant.value);
    case CONSTANT_SYMBOL_LOW:
        return (uint32_t)setup->symbols[constant.value];
    case CONSTANT_SYMBOL_HIGH:
        return (uint32_t)(setup->symbols[constant.value] >> 32);
    default:
        return constant.value;
    }
}

uint64_t grid_shared_bytes(const Program *program, uint32_t dynamic_shared_bytes)
{
    if (dynamic_shared_bytes == 0)
        return (uint64_t)program->shared_start + program->static_shared_bytes;
    return (uint64_t)program->dynamic_shared_start + dynamic_shared_bytes;
}

static uint64_t register_set(const Operand *operands, uint32_t count)
{
    uint64_t set = 0;
    for (uint32_t i = 0; i < count; i++)
        set |= operands[i].file == FILE_REGISTER && operands[i].index < 64 ? UINT64_C(1) << operands[i].index : 0;
    return set;
}

/* Up to a barrier or an exit, and to the end of the next stretch of ops at most. */
static uint64_t *list_next_registers(const Program *program)
{
    enum { STRETCH_OPS = 32 };
    uint64_t *sets = g_new(uint64_t, program->op_count), stretch = 0, next_stretch = 0;
    for (uint32_t i = program->op_count; i-- > 0;) {
        const Op *op = &program->ops[i];
        if (op->opcode == OP_BARRIER || (op->opcode == OP_EXIT && op->guard.index == PREDICATE_TRUE))
            stretch = next_stretch = 0;
        stretch |= register_set(op->dst, op->dst_count) | register_set(op->src, op->src_count);
        sets[i] = stretch | next_stretch;
        next_stretch = i % STRETCH_OPS ? next_stretch : stretch;
        stretch = i % STRETCH_OPS ? stretch : 0;
    }
    return sets;
}

Grid *grid_new(const GridSetup *setup)
{
    const Program *program = setup->program;
    Grid *grid = g_new0(Grid, 1);
    grid->setup = *setup;
    grid->blocks = (uint64_t)setup->grid[0] * setup->grid[1] * setup->grid[2];
    grid->threads_per_block = setup->block[0] * setup->block[1] * setup->block[2];
    grid->warps_per_block = (grid->threads_per_block + WARP_SIZE - 1) / WARP_SIZE;
    grid->blocks_per_cluster = setup->cluster[0] * setup->cluster[1] * setup->cluster[2];
    grid->shared_end = (uint32_t)grid_shared_bytes(program, setup->dynamic_shared_bytes);

    bind_code(grid);
    grid->next_registers = list_next_registers(program);

    grid->constants = g_aligned_alloc(program->constant_count + 1, sizeof(Row), sizeof(Row));
    for (uint32_t i = 0; i < program->constant_count; i++)
        row_fill(&grid->constants[i], constant_value(grid, program->constants[i]));
    return grid;
}

void grid_free(Grid *grid)
{
    g_aligned_free(grid->constants);
    g_aligned_free(grid->code);
    g_free(grid->next_registers);
    g_free(grid);
}
