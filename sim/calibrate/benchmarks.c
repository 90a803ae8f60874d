#include "sim/calibrate/benchmarks.h"

#include <stddef.h>
#include <string.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* A page of DRAM and a line: each step is in another row, and the steps visit every slice. */
enum { SCATTER_BYTES = 4224 };

/* Small enough for any L2; large enough that two SMs seldom want one line at the same time. */
enum { L2_SPAN_BYTES = 2 * MIB };

// clang-format off
/* One block. The arguments after its warps are its Pattern: rounds, group, stride, span, random. */
#define BLOCK(kind, name, count, ...) \
    .figure = FIGURE_##kind, .kernel = #name, .warps = (count), .pattern = PATTERN(__VA_ARGS__, 0, 0, 0, 0, 0)
#define PATTERN(rounds, group, stride, span, random, ...) { rounds, group, stride, span, random, 0 }
#define GRID(blocks, ...) BLOCK(__VA_ARGS__), .blocks_per_sm = (blocks)

#define CHAIN(kernel) BLOCK(LATENCY, kernel, 1, 4)
#define RATE(kernel) BLOCK(INTERVAL, kernel, 8, 8)
#define LANES(kernel, group, stride) BLOCK(INTERVAL, kernel, 16, 16, group, stride)
#define ONE_SM_L2(kernel, ...) BLOCK(BANDWIDTH, kernel, 32, __VA_ARGS__), .warm_up = "read16"
#define ALL_L2(kernel, ...) GRID(1, BANDWIDTH, kernel, 32, __VA_ARGS__), .warm_up = #kernel
#define ALL_DRAM(kernel, ...) GRID(1, BANDWIDTH, kernel, 32, __VA_ARGS__)

const Benchmark benchmarks[] = {
    { "clock", "sm.clock_mhz", "%clock against %globaltimer", BLOCK(CLOCK, plain_clock, 1, 2000) },
    { "tensor_clock", "sm.tensor_clock_percent", "the clock while all SMs run wmma", GRID(1, CLOCK, tensor_clock, 1, 1000) },

    { "alu_latency", "pipes.alu_latency_cycles", "a chain of shifts", CHAIN(alu_chain) },
    { "alu_rate", "pipes.alu_interval_cycles", "independent shifts", RATE(alu_rate) },
    { "fma_latency", "pipes.fma_latency_cycles", "a chain of fma.f32", CHAIN(fma_chain) },
    { "imad_latency", "pipes.imad_latency_cycles", "a chain of mad.lo", CHAIN(imad_chain) },
    { "imad_rate", "pipes.fma_interval_cycles", "independent mad.lo", RATE(imad_rate) },
    { "fma_rate", "pipes.fma_units", "independent fma.f32", RATE(fma_rate) },
    { "imad_high_latency", NULL, "a chain of mul.hi", CHAIN(imad_high_chain) },
    { "imad_high_rate", NULL, "independent mul.hi", RATE(imad_high_rate) },
    { "crossing_latency", "pipes.bypass_cycles", "a chain of shifts and fma.f32 in turn", CHAIN(crossing_chain) },
    { "half_latency", "pipes.half_latency_cycles", "a chain of fma.f16x2", CHAIN(half_chain) },
    { "half_rate", "pipes.half_interval_cycles", "independent fma.f16x2", RATE(half_rate) },
    { "fp64_rate", "pipes.fp64_interval_cycles", "independent fma.f64", RATE(fp64_rate) },
    { "fp64_latency", "pipes.fp64_latency_cycles", "a chain of fma.f64", CHAIN(fp64_chain) },
    { "xu_latency", "pipes.xu_latency_cycles", "a chain of ex2", CHAIN(xu_chain) },
    { "xu_rate", "pipes.xu_interval_cycles", "independent ex2", RATE(xu_rate) },
    { "to_integer_latency", NULL, "a chain of cvt.s32.f32", CHAIN(to_integer_chain) },
    { "to_integer_rate", NULL, "independent cvt.s32.f32", RATE(to_integer_rate) },
    { "to_float_latency", NULL, "a chain of cvt.f32.s32", CHAIN(to_float_chain) },
    { "to_float_rate", NULL, "independent cvt.f32.s32", RATE(to_float_rate) },
    { "special_rate", NULL, "reads of %warpid", BLOCK(INTERVAL, special_rate, 32, 16) },
    { "register_banks", NULL, "fma.f32 of three fresh registers", RATE(fresh_operands) },
    { "long_loop", "sm.fetch_cycles", "a loop of 48 KiB of code", BLOCK(LATENCY, long_code, 1, 4) },
    { "priority", NULL, "the oldest and youngest of 32 busy warps", BLOCK(PRIORITY, alu_rate, 32, 8) },

    { "shuffle_latency", "lsu.shuffle_latency_cycles", "a chain of shuffles", CHAIN(shuffle_chain) },
    { "shuffle_rate", NULL, "independent shuffles", RATE(shuffle_rate) },
    { "shared_latency", "shared.latency_cycles", "a pointer chase", BLOCK(LATENCY, shared_chase, 1, 4, 1, 4) },
    { "shared_conflict_latency", "lsu.pass_cycles", "a chase with 8 lanes to a bank", BLOCK(LATENCY, shared_chase, 1, 4, 1, 32) },
    { "shared_warp_rate", "lsu.shared_interval_cycles", "one warp's stores", BLOCK(LATENCY, shared_store4, 1, 16, 1, 4) },
    { "shared_rate", NULL, "4-byte loads", LANES(shared_load4, 1, 4) },
    { "shared_conflict_rate", NULL, "4-byte loads, 8 lanes to a bank", LANES(shared_load4, 1, 32) },
    { "shared_8_rate", NULL, "8-byte loads", LANES(shared_load8, 1, 8) },
    { "shared_8_paired_rate", NULL, "8-byte loads, two lanes to an address", LANES(shared_load8, 2, 8) },
    { "shared_16_rate", NULL, "16-byte loads", LANES(shared_load16, 1, 16) },
    { "shared_16_broadcast_rate", NULL, "16-byte loads of one address", LANES(shared_load16, 32, 16) },
    { "shared_atomic_rate", "shared.atomic_cycles", "adds to one word", LANES(shared_add, 32, 4) },
    { "shared_float_atomic", "shared.swap_loop_cycles", "one warp's f32 adds, four lanes to a word", BLOCK(LATENCY, shared_add_float, 1, 1, 4, 4) },
    { "shared_count_rate", NULL, "adds of 1, four lanes to a word", LANES(shared_count, 4, 4) },

    { "guard_latency", "sm.guard_latency_cycles", "a chain of compares and guarded multiplies", CHAIN(guard_chain) },
    { "untaken_branch", "sm.branch_cycles", "a chain of compares and exits not taken", CHAIN(untaken_branches) },
    { "taken_branch", "sm.taken_branch_cycles", "a loop of one instruction", BLOCK(LATENCY, short_loop, 1, 256) },
    { "barrier_1", "sm.barrier_cycles", "barriers of one warp", CHAIN(barriers) },
    { "barrier_32", "sm.barrier_warp_cycles", "barriers of 32 warps", BLOCK(LATENCY, barriers, 32, 4) },
    { "barrier_8", NULL, "barriers of 8 warps", BLOCK(LATENCY, barriers, 8, 4) },
    { "block_fence", "sm.block_fence_cycles", "membar.cta", CHAIN(block_fences) },

    { "constant_latency", "constant.hit_latency_cycles", "a chase round 1 KiB", BLOCK(LATENCY, constant_chase, 1, 16, 1, 64, KIB) },
    { "constant_miss_latency", "constant.miss_latency_cycles", "a chase round 8 KiB", BLOCK(LATENCY, constant_chase, 1, 16, 1, 64, 8 * KIB) },
    { "constant_warp_rate", NULL, "one warp's loads of 32 addresses", BLOCK(LATENCY, constant_load, 1, 16, 1, 4) },
    { "constant_rate", "constant.interval_cycles", "16 warps' loads of 4 addresses", LANES(constant_load, 8, 4) },

    { "l1_latency", "l1.hit_latency_cycles", "a pointer chase round 8 KiB", BLOCK(LATENCY, l1_chase, 1, 16, 1, 128, 8 * KIB) },
    { "l1_rate", NULL, "4-byte loads that hit", LANES(l1_load4, 1, 4) },
    { "l1_tag_rate", NULL, "loads of 32 lines, in 32 banks", LANES(l1_load4, 1, 132) },
    { "l1_stride_12_rate", NULL, "4-byte loads, 12 bytes apart", LANES(l1_load4, 1, 12) },
    { "l1_stride_128_rate", NULL, "4-byte loads, a line apart", LANES(l1_load4, 1, 128) },
    { "l1_16_rate", NULL, "16-byte loads", LANES(l1_load16, 1, 16) },
    { "l1_16_broadcast_rate", NULL, "16-byte loads of one address", LANES(l1_load16, 32, 16) },

    { "l2_latency", "l2.hit_latency_cycles", "a pointer chase past L1", BLOCK(LATENCY, l2_chase, 1, 16, 1, SCATTER_BYTES, 256 * SCATTER_BYTES) },
    { "l2_home_latency", "l2.far_latency_cycles", "loads of lines that are only in their home half", BLOCK(LATENCY, walk_homes, 1, 1024, 1, SCATTER_BYTES) },
    { "atomic_latency", NULL, "a chain of atomics", BLOCK(LATENCY, walk_atomic, 1, 512, 1, SCATTER_BYTES), .warm_up = "walk" },
    { "l1_capacity", "l1.size_kib", "what L1 holds beside the most shared memory", BLOCK(SIZE, l1_capacity, 1, 1, 1, 128, 128 * KIB), .takes_all_shared = true },
    { "load_after_store", NULL, "loads of what the SM has just stored", BLOCK(LATENCY, chase_after_stores, 1, 16, 1, 128, 32 * KIB) },
    { "gpu_fence", "sm.gpu_fence_cycles", "membar.gl", CHAIN(gpu_fences) },

    { "sm_read", "crossbar.response_bytes_per_cycle", "one SM reads L2", ONE_SM_L2(read16, 16, 32, 512, MIB) },
    { "sm_write", "crossbar.request_bytes_per_cycle", "one SM writes L2", ONE_SM_L2(write16, 16, 32, 512, MIB) },
    { "sm_scattered_read", NULL, "one SM reads random words of L2", ONE_SM_L2(read4, 4, 1, 32, MIB / 2, 1) },
    { "sm_scattered_write", NULL, "one SM writes random words of L2", ONE_SM_L2(write4, 4, 1, 32, MIB / 2, 1) },
    { "l2_sector_read", "l2.clock_mhz", "all SMs read random sectors, one a cycle from each slice", ALL_L2(read4, 4, 8, 32, L2_SPAN_BYTES, 1) },
    { "l2_read", "l2.slice_bytes_per_l2_cycle", "all SMs read L2", ALL_L2(read16, 3, 32, 512, L2_SPAN_BYTES, 1) },
    { "l2_common_read", NULL, "all SMs read the same lines", ALL_L2(read16_together, 4, 32, 512, MIB) },
    { "l2_write", NULL, "all SMs write L2", ALL_L2(write16, 2, 32, 512, L2_SPAN_BYTES, 1) },
    { "l2_sector_write", NULL, "all SMs write random sectors", ALL_L2(write4, 4, 8, 32, L2_SPAN_BYTES, 1) },
    { "l2_partial_write", "l2.input_bytes_per_l2_cycle", "all SMs write random words", ALL_L2(write4, 1, 1, 32, L2_SPAN_BYTES, 1) },
    { "atomic_sector", "l2.atomic_l2_cycles", "reductions of one sector", GRID(1, BANDWIDTH, reduce4, 8, 2, 8, 32, 32) },
    { "atomic_word", "l2.partial_atomic_l2_cycles", "atomics on one word", GRID(1, BANDWIDTH, atomic4, 2, 1, 1, 4, 4) },
    { "atomic_float_sector", "l2.chained_float_l2_cycles", "f32 reductions of one sector", GRID(1, BANDWIDTH, reduce_float4, 8, 2, 8, 32, 32) },
    { "atomic_lines", "l2.fabric_bytes_per_l2_cycle", "atomics on random lines", ALL_L2(atomic4, 4, 32, 128, L2_SPAN_BYTES, 1) },
    { "atomic_scattered", NULL, "atomics on random words", ALL_L2(atomic4, 1, 1, 4, L2_SPAN_BYTES, 1) },

    { "dram_latency", "dram.latency_ns", "dependent loads that miss L2", BLOCK(LATENCY, walk, 1, 1024, 1, SCATTER_BYTES) },
    { "dram_row_latency", NULL, "the same, of consecutive lines", BLOCK(LATENCY, walk, 1, 1024, 1, 128) },
    { "dram_page_latency", NULL, "the same, each in another page of 2 MiB", BLOCK(LATENCY, walk, 1, 448, 1, 2 * MIB + SCATTER_BYTES) },
    { "dram_next_sector", NULL, "a miss, then the next sector", BLOCK(LATENCY, walk_pairs, 1, 256, 1, SCATTER_BYTES, 32) },
    { "dram_next_half_line", NULL, "a miss, then the line's other half", BLOCK(LATENCY, walk_pairs, 1, 256, 1, SCATTER_BYTES, 64) },
    { "sm_misses", "l1.max_misses", "one SM reads random words of DRAM", BLOCK(BANDWIDTH, read4, 32, 4, 1, 32, 512 * MIB, 1) },
    { "dram_random_read", "dram.trrd_ns", "all SMs read random pieces of 64 bytes", ALL_DRAM(read16, 1, 4, 64, 1024 * MIB, 1) },
    { "dram_read", "dram.refresh_percent", "all SMs read DRAM", ALL_DRAM(read16, 8, 32, 512, 512 * MIB) },
    { "dram_light_read", NULL, "the same with 4 warps an SM: latency under load", GRID(1, BANDWIDTH, read16, 4, 16, 32, 512, 512 * MIB) },
    { "dram_copy", "dram.turnaround_ns", "all SMs copy", ALL_DRAM(copy16, 6, 32, 512, 512 * MIB) },
    { "dram_write", NULL, "all SMs write DRAM", ALL_DRAM(write16, 8, 32, 512, 512 * MIB) },

    { "warp_launch", NULL, "the starts of a block's 32 warps", GRID(4, STAGGER, linger, 32, 32), .takes_all_shared = true },
    { "block_turnaround", "gpu.block_launch_cycles", "a block's end to the next one's start", GRID(4, TURNAROUND, linger, 8, 64), .takes_all_shared = true },
    { "small_block_turnaround", NULL, "the same for one warp", GRID(4, TURNAROUND, linger, 1, 64), .takes_all_shared = true },
    { "large_block_turnaround", NULL, "the same for 32 warps", GRID(4, TURNAROUND, linger, 32, 32), .takes_all_shared = true },
    { "empty_launch", "gpu.launch_overhead_cycles", "an empty kernel, profiled", BLOCK(PROFILED, empty, 1, 1) },
    { "cold_load", NULL, "one load, profiled", BLOCK(PROFILED, walk, 1, 1) },
    { "cold_regions", "l1.translation_cycles", "24 loads 32 MiB apart, profiled", BLOCK(PROFILED, walk, 1, 24, 1, 32 * MIB + SCATTER_BYTES) },
    { "block_rate", "gpu.block_interval_cycles", "128 empty blocks an SM, profiled", GRID(128, PROFILED, empty, 2, 1) },
    { "cold_constants", "constant.cold_latency_cycles", "a chase round 8 KiB of constants, profiled", BLOCK(PROFILED, constant_chase, 1, 4, 1, 64, 8 * KIB) },
    { "cold_code", NULL, "48 KiB of code run once, profiled", BLOCK(PROFILED, long_code, 1, 1) },
    { 0 },
};
// clang-format on

const Benchmark *benchmark_find(const char *name)
{
    for (const Benchmark *benchmark = benchmarks; benchmark->name; benchmark++)
        if (strcmp(benchmark->name, name) == 0)
            return benchmark;
    return NULL;
}
