/* The shape of these rules comes from microbenchmarks on an H100, whose figures are in docs/tensor-cores.md. */
#include "sim/sm/tensor_cost.h"

#include "isa/matrix.h"
#include "isa/round.h"

#include <math.h>

/* Of the elements that A holds: a sparse product skips its zeros. */
static uint32_t multiply_adds(const Op *op)
{
    const MatrixShape shape = matrix_shape(op);
    return shape.rows * shape.tiles * TILE_LINES * (shape.words * 32U / matrix_element_bits(op->from_type));
}

static uint32_t macs_per_cycle(const Config *config, DataType type)
{
    switch (matrix_element_bits(type)) {
    case 1:
        return config->tensor.b1_macs_per_cycle;
    case 4:
        return config->tensor.int4_macs_per_cycle;
    case 8:
        return type == TYPE_S8 || type == TYPE_U8 ? config->tensor.int8_macs_per_cycle
                                                  : config->tensor.fp8_macs_per_cycle;
    case 16:
        return config->tensor.f16_macs_per_cycle;
    case 32:
        return config->tensor.tf32_macs_per_cycle;
    default:
        return config->tensor.f64_macs_per_cycle;
    }
}

static uint32_t mma_latency_cycles(const Config *config, double a_registers)
{
    return config->tensor.mma_latency_cycles + (uint32_t)ceil(a_registers * config->tensor.mma_tile_latency_cycles);
}

uint32_t tensor_usual_latency_cycles(const Config *config)
{
    return mma_latency_cycles(config, 4);
}

static void time_mma(const Config *config, const Op *op, TensorCost *cost)
{
    const MatrixShape shape = matrix_shape(op);
    if (op->from_type == TYPE_F64) {
        cost->unit_cycles = MAX(cost->work_cycles, config->tensor.f64_interval_cycles);
        cost->latency_cycles = cost->work_cycles + config->tensor.f64_latency_cycles;
    } else {
        uint32_t gap_cycles =
            config->tensor.mma_gap_cycles + (op->flags & FLAG_SPARSE ? config->tensor.sparse_gap_cycles : 0);
        cost->unit_cycles = MAX(cost->work_cycles + gap_cycles, config->tensor.mma_interval_cycles);
        cost->latency_cycles = mma_latency_cycles(config, (double)shape.rows * shape.words / WARP_SIZE);
    }
    cost->latency_cycles = MAX(cost->latency_cycles, cost->work_cycles);
    cost->issue_cycles = cost->unit_cycles;
    cost->register_cycles = divide_up(op->src_count, config->tensor.register_words_per_cycle);
}

/* The four warps run in step. Each reads its own rows of A, and one read of B serves them all. */
static void time_wgmma(const Config *config, const Op *op, TensorCost *cost)
{
    const MatrixShape shape = matrix_shape(op);
    const bool sparse = op->flags & FLAG_SPARSE, a_in_shared = op->flags & FLAG_A_IN_SHARED;
    const uint32_t a_words = a_in_shared ? WARPGROUP_WARPS * shape.rows * shape.words : 0;
    const uint32_t b_words = shape.tiles * TILE_LINES * shape.words * (sparse ? 2U : 1U);
    const uint32_t group_wavefronts = divide_up(a_words + b_words, config->shared.banks);
    cost->wavefronts = divide_up(group_wavefronts, WARPGROUP_WARPS);
    cost->issue_cycles = config->tensor.wgmma_issue_cycles;
    cost->unit_cycles = sparse ? config->tensor.sparse_wgmma_interval_cycles : config->tensor.wgmma_interval_cycles;
    cost->unit_cycles = MAX(cost->unit_cycles, MAX(cost->work_cycles, group_wavefronts));
    cost->latency_cycles = cost->work_cycles + config->tensor.wgmma_latency_cycles +
                           (uint32_t)(op->dst_count * config->tensor.wgmma_result_cycles) +
                           (sparse ? config->tensor.wgmma_sparse_cycles : 0) +
                           (a_in_shared ? config->tensor.wgmma_shared_a_cycles : 0);
}

TensorCost tensor_cost(const Config *config, const Op *op)
{
    TensorCost cost = { .work_cycles = divide_up(multiply_adds(op), macs_per_cycle(config, op->from_type)) };
    if (op->opcode == OP_WGMMA)
        time_wgmma(config, op, &cost);
    else
        time_mma(config, op, &cost);
    return cost;
}

void tensor_count_operations(const Op *op, uint64_t issued, Counters *counters)
{
    uint64_t *const by_type[] = {
        [TYPE_F16] = &counters->tensor_f16_ops,   [TYPE_BF16] = &counters->tensor_bf16_ops,
        [TYPE_TF32] = &counters->tensor_tf32_ops, [TYPE_F64] = &counters->tensor_f64_ops,
        [TYPE_E4M3] = &counters->tensor_fp8_ops,  [TYPE_E5M2] = &counters->tensor_fp8_ops,
        [TYPE_S8] = &counters->tensor_int8_ops,   [TYPE_U8] = &counters->tensor_int8_ops,
        [TYPE_S4] = &counters->tensor_int4_ops,   [TYPE_U4] = &counters->tensor_int4_ops,
        [TYPE_B1] = &counters->tensor_b1_ops,
    };
    *by_type[op->from_type] += issued * multiply_adds(op) * (op->flags & FLAG_SPARSE ? 4 : 2);
}
