#include "sim/sm/decode.h"

#include "isa/texture.h"
#include "isa/variants.h"
#include "sim/memory/units.h"

PipeTiming pipe_timing(const Config *c, Pipe pipe)
{
    const PipeTiming timings[PIPE_COUNT] = {
        [PIPE_ALU] = { c->pipes.alu_latency_cycles, c->pipes.alu_interval_cycles, STALL_WAIT },
        [PIPE_FMA] = { c->pipes.fma_latency_cycles, c->pipes.fma_interval_cycles, STALL_WAIT },
        [PIPE_IMAD] = { c->pipes.imad_latency_cycles, c->pipes.fma_interval_cycles, STALL_WAIT },
        [PIPE_HALF] = { c->pipes.half_latency_cycles, c->pipes.half_interval_cycles, STALL_WAIT },
        [PIPE_FP64] = { c->pipes.fp64_latency_cycles, c->pipes.fp64_interval_cycles, STALL_WAIT },
        [PIPE_XU] = { c->pipes.xu_latency_cycles, c->pipes.xu_interval_cycles, STALL_SHORT_SCOREBOARD },
        [PIPE_UNIFORM] = { c->pipes.uniform_latency_cycles, c->pipes.uniform_interval_cycles, STALL_WAIT },
        [PIPE_TENSOR] = { tensor_usual_latency_cycles(c), c->tensor.mma_interval_cycles, STALL_WAIT },
        [PIPE_BRANCH] = { c->sm.branch_cycles, c->pipes.branch_interval_cycles, STALL_WAIT },
        [PIPE_SPECIAL] = { c->pipes.special_latency_cycles, c->pipes.special_interval_cycles, STALL_SHORT_SCOREBOARD },
        [PIPE_CONSTANT] = { c->constant.hit_latency_cycles, c->constant.interval_cycles, STALL_SHORT_SCOREBOARD },
        [PIPE_LSU] = { c->shared.latency_cycles, c->lsu.shared_interval_cycles, STALL_SHORT_SCOREBOARD },
    };
    return timings[pipe];
}

/* The predicates come first, so that PREDICATE_TRUE is place 0. */
static uint16_t place_of(const Program *program, Operand operand)
{
    if (operand.file == FILE_PREDICATE)
        return operand.index;
    return operand.file == FILE_REGISTER ? (uint16_t)(program->predicate_count + operand.index) : 0;
}

static void add_places(const Program *program, const Operand *operands, uint32_t count, TimedOp *timed)
{
    for (uint32_t i = 0; i < count; i++) {
        uint16_t place = place_of(program, operands[i]);
        bool is_new = place != 0;
        for (uint32_t j = 0; j < timed->place_count; j++)
            is_new &= timed->places[j] != place;
        if (is_new)
            timed->places[timed->place_count++] = place;
    }
}

/* A vote and a barrier read their predicate as early as other ops read their guard. */
static Operand early_predicate(const Op *op)
{
    if (op->opcode == OP_VOTE)
        return op->src[0];
    return op->opcode == OP_BARRIER && op->dst_count ? op->src[op->src_count - 1] : op->guard;
}

static void decode_operands(const Program *program, const Op *op, TimedOp *timed)
{
    timed->places = g_new0(uint16_t, (size_t)op->dst_count + op->src_count + INLINE_OPERANDS);
    add_places(program, op->dst, op->dst_count, timed);
    timed->result_count = timed->place_count;
    add_places(program, op->src, op->src_count, timed);
    memcpy(timed->awaited, timed->places, sizeof timed->awaited);
    for (uint32_t i = 0; i < INLINE_RESULTS; i++)
        timed->results[i] =
            i < timed->result_count ? timed->places[i] : (uint16_t)(program->predicate_count + program->register_count);
    timed->guard = place_of(program, early_predicate(op));
}

static bool is_among(Operand operand, const Operand *others, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (others[i].file == operand.file && others[i].index == operand.index)
            return true;
    return false;
}

/* Only pipes of fixed latency read their operands as they issue; the others take spare cycles of the banks. */
static bool reads_at_issue(const Op *op)
{
    return op->pipe <= PIPE_FP64;
}

/* The reuse cache holds what the last instruction read in the same operand position (Huerta et al.). */
static bool is_reused(const Config *config, const Op *op, const Op *before, uint32_t index)
{
    if (!before || !reads_at_issue(before) || index >= before->src_count)
        return false;
    uint32_t position = op->pipe == PIPE_FP64 ? index / 2 : index;
    return position < config->registers.reuse_slots && is_among(op->src[index], &before->src[index], 1) &&
           !is_among(op->src[index], before->dst, before->dst_count);
}

static void decode_bank_reads(const Config *config, const Program *program, const Op *op, TimedOp *timed)
{
    for (uint32_t i = 0; reads_at_issue(op) && i < op->src_count; i++) {
        Operand source = op->src[i];
        if (source.file != FILE_REGISTER || source.index >= program->first_uniform || is_among(source, op->src, i))
            continue;
        uint32_t cases = is_reused(config, op, op > program->ops ? op - 1 : NULL, i) ? 1 : 2;
        for (uint32_t follows = 0; follows < cases; follows++) {
            timed->bank_reads[follows] += UINT64_C(1) << (8 * (source.index % config->registers.banks));
            timed->reads[follows]++;
        }
    }
}

static bool multiplies(const Op *op)
{
    return op->pipe == PIPE_FMA || op->pipe == PIPE_IMAD;
}

/* From ptxas's stall counts for sm_90: 4 cycles within a pipe, 5 to its neighbours, and 6 to the others. */
static uint32_t bypasses_between(const Op *op, const Op *user)
{
    if (user->pipe == op->pipe || (multiplies(op) && multiplies(user)))
        return 0;
    if (user->pipe == PIPE_XU || user->pipe == PIPE_CONSTANT || (user->pipe == PIPE_FP64 && op->pipe != PIPE_FP64))
        return 2;
    return op->pipe != PIPE_FP64 && (user->pipe == PIPE_LSU || reads_at_issue(user));
}

/* On the way to the first op that uses the result. */
static uint32_t count_bypasses(const Program *program, const Op *op, uint32_t within_ops)
{
    if (!op->dst_count || !reads_at_issue(op))
        return 0;
    for (const Op *user = op + 1; user < program->ops + program->op_count && user <= op + within_ops; user++)
        for (uint32_t i = 0; i < op->dst_count; i++)
            if (is_among(op->dst[i], user->src, user->src_count))
                return bypasses_between(op, user);
    return 0;
}

/* Where half precision has twice the rate of an f32 unit, the Tensor Cores give half of that, and take longer. They
 * take only whole pairs. */
static PipeTiming op_timing(const Config *config, const Op *op)
{
    PipeTiming timing = pipe_timing(config, (Pipe)op->pipe);
    bool is_pair = op->type == TYPE_F16X2 || op->type == TYPE_BF16X2;
    if (op->pipe == PIPE_HALF && !is_pair && timing.interval_cycles < config->pipes.fma_interval_cycles)
        timing = pipe_timing(config, PIPE_FMA);
    if (op->opcode == OP_REDUCE)
        timing.latency_cycles = config->pipes.reduce_latency_cycles;
    return timing;
}

/* Results that come late, from the XU or from memory, return by the path of the second f32 unit. */
static void decode_result_path(const Config *config, const Op *op, TimedOp *timed)
{
    if (op->pipe == PIPE_IMAD && op->passes > 1)
        timed->lost_issue_cycles = (uint8_t)config->pipes.wide_multiply_stall_cycles;
    if (config->pipes.fma_units == 1)
        return;
    if (op->pipe == PIPE_XU)
        timed->second_unit_cycles = timed->interval_cycles;
    else if (op->pipe == PIPE_LSU)
        timed->second_unit_cycles = op->dst_count * config->pipes.load_result_cycles;
}

static Stall port_stall(uint32_t port)
{
    switch (port) {
    case PIPE_XU:
    case PIPE_SPECIAL:
    case PIPE_CONSTANT:
    case PIPE_LSU:
        return STALL_MIO_THROTTLE;
    case PORT_GLOBAL:
        return STALL_LG_THROTTLE;
    case PIPE_BRANCH:
        return STALL_BRANCH_RESOLVING;
    default:
        return STALL_MATH_PIPE_THROTTLE;
    }
}

static uint32_t wgmma_groups_place(const Program *program)
{
    return program->predicate_count + program->register_count + 1;
}

static bool uses_wgmma_groups(const Op *op)
{
    return op->opcode == OP_WGMMA || op->opcode == OP_WGMMA_COMMIT || op->opcode == OP_WGMMA_WAIT;
}

/* No queue holds as many wgmma as there are places for groups, so any older group has finished. */
static void decode_tensor_op(const Config *config, const Program *program, const Op *op, TimedOp *timed)
{
    if (op->pipe == PIPE_TENSOR) {
        timed->tensor = g_new(TensorCost, 1);
        *timed->tensor = tensor_cost(config, op);
        timed->stall = op->opcode == OP_WGMMA ? STALL_GMMA : STALL_WAIT;
    } else if (op->opcode == OP_WGMMA_COMMIT) {
        timed->tensor = g_new0(TensorCost, 1);
        timed->hold_cycles[false] = 1;
    } else if (op->opcode == OP_WGMMA_WAIT) {
        timed->awaited[0] = (uint16_t)(wgmma_groups_place(program) + MIN(op->immediate, WGMMA_GROUPS - 1));
    }
}

static bool converges(const Op *op)
{
    return op->opcode == OP_NOP && op->variant == NOP_CONVERGES;
}

/* ptxas knows when a pipe of fixed latency is free again, and makes the warp wait that long itself. Before a
 * convergence barrier, it waits for the result. */
static uint32_t hold_cycles(const Config *config, const Program *program, const Op *op, const TimedOp *timed)
{
    uint32_t call_cycles = config->sm.taken_branch_cycles;
    uint32_t return_cycles = config->sm.taken_branch_cycles + config->sm.indirect_branch_cycles;
    if (op->opcode == OP_NOP && op->variant != NOP_PLAIN)
        return converges(op) ? config->sm.converge_cycles : op->variant == NOP_CALLS ? call_cycles : return_cycles;
    if (op->opcode == OP_BRANCH_INDIRECT)
        return return_cycles;
    if (op->opcode == OP_ROUTINE)
        return call_cycles + timed->latency_cycles + return_cycles;
    if (op->pipe == PIPE_BRANCH && op->opcode != OP_NOP)
        return config->sm.branch_cycles;
    if (!reads_at_issue(op) || op + 1 == program->ops + program->op_count)
        return op->weight;
    if (converges(op + 1))
        return timed->latency_cycles;
    return MAX(op->weight, op[1].pipe == op->pipe && !timed->takes_either_unit ? timed->interval_cycles : 0);
}

static bool is_plain(const TimedOp *timed)
{
    bool is_plain_pipe = !timed->tensor && !timed->second_unit_cycles && timed->result_count <= INLINE_RESULTS;
    return !timed->constant_address && (timed->port >= PIPE_CONSTANT || is_plain_pipe);
}

static void decode_op(const Config *config, const Program *program, const Op *op, TimedOp *timed)
{
    timed->is_uniform = op->opcode == OP_LOAD_CONSTANT && op->dst[0].file == FILE_REGISTER &&
                        op->dst[0].index >= program->first_uniform;
    PipeTiming timing = timed->is_uniform ? pipe_timing(config, PIPE_UNIFORM) : op_timing(config, op);
    timed->op = op;
    timed->port = op->pipe;
    timed->stall = (uint8_t)timing.stall;
    timed->weight = op->weight;
    timed->guard_delay =
        early_predicate(op).index == PREDICATE_TRUE ? 0 : config->sm.guard_latency_cycles << STALL_BITS;
    timed->interval_cycles = timing.interval_cycles * op->passes * op->weight;
    timed->latency_cycles = (timing.latency_cycles + op->passes - 1) * op->weight;

    bool touches_memory = opcode_info[op->opcode].traits & (TRAIT_READS_MEMORY | TRAIT_WRITES_MEMORY);
    if (op->pipe == PIPE_LSU && !touches_memory) {
        timed->latency_cycles = config->lsu.shuffle_latency_cycles;
    } else if (op->pipe == PIPE_LSU && op->space != SPACE_SHARED && op->space != SPACE_CLUSTER) {
        timed->port = PORT_GLOBAL;
        timed->interval_cycles = config->lsu.global_interval_cycles;
    }
    if (uses_texture_unit(op)) {
        bool samples = op->opcode == OP_TEXTURE && op->variant >= FETCH_SAMPLE;
        timed->texture_cycles =
            (uint16_t)(samples ? config->texture.sample_latency_cycles : config->texture.latency_cycles);
        timed->latency_cycles = config->l1.hit_latency_cycles + timed->texture_cycles;
    }
    /* A thread's own number comes through the load/store unit, behind whatever waits there. */
    if (op->opcode == OP_SPECIAL && op->variant <= SPECIAL_TID_Z)
        timed->port = PIPE_LSU;
    if (op->pipe == PIPE_FMA || op->pipe == PIPE_IMAD) {
        timed->takes_either_unit = config->pipes.fma_units > 1;
        timed->port = timed->takes_either_unit ? op->pipe : PIPE_FMA;
    }
    timed->latency_cycles += count_bypasses(program, op, timing.latency_cycles) * config->pipes.bypass_cycles;
    timed->hold_cycles[false] = hold_cycles(config, program, op, timed);
    timed->hold_cycles[true] = MAX(config->sm.taken_branch_cycles, timed->hold_cycles[false]);
    for (uint32_t i = 0; i < op->src_count; i++)
        if (op->src[i].file == FILE_CONSTANT && program->constants[op->src[i].index].kind == CONSTANT_BANK)
            timed->constant_address = program->constants[op->src[i].index].value + 1;
    if (op->opcode == OP_IMAD_HI) /* the second pass needs the carry of the first */
        timed->latency_cycles += timing.latency_cycles;
    decode_result_path(config, op, timed);
    timed->port_stall = (uint8_t)port_stall(timed->port);
    decode_operands(program, op, timed);
    decode_bank_reads(config, program, op, timed);
    decode_tensor_op(config, program, op, timed);
    timed->has_many_operands = timed->place_count > INLINE_OPERANDS || timed->stall == STALL_GMMA;
    timed->index = (uint32_t)(op - program->ops);
    timed->plain_index = is_plain(timed) ? timed->index : UINT32_MAX;
}

static bool reads_parameters(const Program *program, const Op *op)
{
    for (uint32_t i = 0; i < op->src_count; i++)
        if (op->src[i].file == FILE_CONSTANT && program->constants[op->src[i].index].kind == CONSTANT_PARAM)
            return true;
    return false;
}

/* Only the kernel's first op to read a parameter waits for them, so that the others can be plain. */
static void mark_first_parameter(const Program *program, TimedOp *ops)
{
    uint32_t index = program->entry;
    while (index < program->op_count && !reads_parameters(program, &program->ops[index]))
        index++;
    if (index < program->op_count) {
        ops[index].awaits_parameters = true;
        ops[index].plain_index = UINT32_MAX;
    }
}

TimedProgram *timed_program_new(const Config *config, const Program *program)
{
    TimedProgram *timed = g_new(TimedProgram, 1);
    timed->op_count = program->op_count;
    timed->ops = g_new0(TimedOp, program->op_count);
    timed->wgmma_groups_place = wgmma_groups_place(program);
    timed->scoreboard_places = timed->wgmma_groups_place;
    uint64_t code_bytes = 0;
    for (uint32_t i = 0; i < program->op_count; i++) {
        decode_op(config, program, &program->ops[i], &timed->ops[i]);
        if (uses_wgmma_groups(&program->ops[i]))
            timed->scoreboard_places = timed->wgmma_groups_place + WGMMA_GROUPS + 1;
        timed->ops[i].code_line = (uint32_t)(code_bytes / LINE_BYTES);
        code_bytes += (uint64_t)program->ops[i].weight * INSTRUCTION_BYTES;
    }
    mark_first_parameter(program, timed->ops);
    timed->code_lines = (uint32_t)(code_bytes / LINE_BYTES + 1);
    return timed;
}

void timed_op_settle(const TimedOp *timed, OpCounters *counters, Counters *total)
{
    uint64_t reused = counters->followed * (uint64_t)(timed->reads[false] - timed->reads[true]);
    counters->stall_cycles[STALL_SELECTED] = counters->executed;
    counters->thread_executed += counters->executed * WARP_SIZE;
    total->register_reads += counters->executed * timed->reads[false] - reused;
    total->register_reuse_hits += reused;
}

void timed_program_free(TimedProgram *timed)
{
    for (uint32_t i = 0; i < timed->op_count; i++) {
        g_free(timed->ops[i].places);
        g_free(timed->ops[i].tensor);
    }
    g_free(timed->ops);
    g_free(timed);
}
