/* Combinations of keys that no machine could have. */
#include "sim/config/policies.h"

/* Real clocks are within 10 times of each other. Far beyond that, a few accesses take more cycles than can be
 * simulated.
 */
#define MAX_CLOCK_RATIO 32
#define CLOCKS_TOO_FAR "one clock is more than " G_STRINGIFY(MAX_CLOCK_RATIO) " times the other"

static bool keeps_pace(uint32_t mhz, uint32_t other_mhz)
{
    return MAX(mhz, other_mhz) <= MAX_CLOCK_RATIO * MIN(mhz, other_mhz);
}

static bool is_power_of_two(uint32_t value)
{
    return (value & (value - 1)) == 0;
}

static bool rises(const ConfigList *list)
{
    for (uint32_t i = 1; i < list->count; i++)
        if (list->items[i] <= list->items[i - 1])
            return false;
    return list->count > 0;
}

/* On an NVLink: one packet, or those of a line, and a mask of bytes. */
static uint32_t largest_message_bytes(const Config *c)
{
    uint32_t packets = (c->l1.line_bytes + c->nvlink.payload_bytes - 1) / c->nvlink.payload_bytes;
    return packets * (c->nvlink.payload_bytes + (1 + c->nvlink.address_flits) * c->nvlink.flit_bytes) +
           c->nvlink.flit_bytes;
}

bool config_find_conflict(const Config *c, ConfigConflict *conflict)
{
    const ConfigList *carveouts = &c->shared.carveouts_kib;
    uint32_t largest_carveout_kib = carveouts->count ? carveouts->items[carveouts->count - 1] : 0;
    uint32_t slices = c->dram.channels * c->l2.slices_per_channel;
    const struct {
        bool holds;
        ConfigConflict otherwise;
    } rules[] = {
        { c->gpu.gpcs <= c->gpu.sms, { { "gpu.gpcs", "gpu.sms" }, "there are more GPCs than SMs" } },
        { c->sm.max_warps % c->sm.sub_cores == 0 && c->sm.max_warps / c->sm.sub_cores <= SUB_CORE_MAX_WARPS,
          { { "sm.max_warps", "sm.sub_cores" }, "each sub-core must have the same number of warps, 16 at most" } },
        { keeps_pace(c->sm.clock_mhz, c->l2.clock_mhz), { { "sm.clock_mhz", "l2.clock_mhz" }, CLOCKS_TOO_FAR } },
        { keeps_pace(c->sm.clock_mhz, c->dram.clock_mhz), { { "sm.clock_mhz", "dram.clock_mhz" }, CLOCKS_TOO_FAR } },
        { c->dram.banks % c->dram.pseudo_channels == 0,
          { { "dram.banks", "dram.pseudo_channels" }, "each pseudo-channel must have the same number of banks" } },
        { rises(carveouts), { { "shared.carveouts_kib" }, "the sizes must rise, and there must be one" } },
        { (uint64_t)largest_carveout_kib * 1024 >= c->shared.reserved_bytes,
          { { "shared.carveouts_kib", "shared.reserved_bytes" }, "the system's part does not fit in shared memory" } },
        { c->l1.size_kib * 1024 >= (largest_carveout_kib + c->l1.reserved_kib) * 1024 + c->l1.ways * c->l1.line_bytes,
          { { "l1.size_kib", "shared.carveouts_kib", "l1.reserved_kib", "l1.ways" },
            "the largest carve-out leaves L1 less than a set" } },
        { c->shared.reserved_bytes % 16 == 0, { { "shared.reserved_bytes" }, "it must be a multiple of 16" } },
        { is_power_of_two(c->shared.banks), { { "shared.banks" }, "it must be a power of two" } },
        { is_power_of_two(c->tensor.block_f16), { { "tensor.block_f16" }, "it must be a power of two" } },
        { is_power_of_two(c->tensor.block_tf32), { { "tensor.block_tf32" }, "it must be a power of two" } },
        { is_power_of_two(c->tensor.block_fp8), { { "tensor.block_fp8" }, "it must be a power of two" } },
        { c->constant.size_bytes >= c->constant.ways * c->constant.line_bytes,
          { { "constant.size_bytes", "constant.ways", "constant.line_bytes" }, "the cache is smaller than a set" } },
        { c->constant.miss_latency_cycles >= c->constant.hit_latency_cycles,
          { { "constant.miss_latency_cycles", "constant.hit_latency_cycles" }, "a miss is faster than a hit" } },
        { c->l2.hit_latency_cycles >= c->l1.hit_latency_cycles + 8,
          { { "l2.hit_latency_cycles", "l1.hit_latency_cycles" }, "L2 must be at least 8 cycles further than L1" } },
        { c->l2.slices_per_channel % c->l2.halves == 0,
          { { "l2.slices_per_channel", "l2.halves" }, "each half needs the same number of slices" } },
        { (uint64_t)c->l2.size_kib * 1024 >= (uint64_t)slices * c->l2.ways * c->l1.line_bytes,
          { { "l2.size_kib", "l2.ways", "l2.slices_per_channel", "dram.channels" }, "a slice is smaller than a set" } },
        { c->dram.refresh_ns < c->dram.refresh_interval_ns,
          { { "dram.refresh_ns", "dram.refresh_interval_ns" }, "a bank would never be open" } },
        { is_power_of_two(c->dram.interleave_bytes), { { "dram.interleave_bytes" }, "it must be a power of two" } },
        { is_power_of_two(c->dram.fetch_bytes), { { "dram.fetch_bytes" }, "it must be 32, 64 or 128" } },
        { c->dram.row_bytes % c->l1.line_bytes == 0, { { "dram.row_bytes" }, "a row must hold whole lines" } },
        { c->nvlink.payload_bytes % c->nvlink.flit_bytes == 0,
          { { "nvlink.payload_bytes", "nvlink.flit_bytes" }, "the largest packet must hold whole flits" } },
        { c->nvlink.buffer_bytes >= largest_message_bytes(c),
          { { "nvlink.buffer_bytes", "nvlink.payload_bytes", "nvlink.flit_bytes", "nvlink.address_flits" },
            "the queue cannot hold a packet, or a line, with its headers" } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!rules[i].holds) {
            *conflict = rules[i].otherwise;
            return true;
        }
    }
    return policies_find_conflict(c, conflict);
}
