#include "sim/sm/occupancy.h"

#include "isa/op.h"
#include "isa/round.h"

Occupancy occupancy_compute(const Config *config, uint32_t warps_per_block, uint32_t registers_per_thread,
                            uint64_t shared_bytes)
{
    const ConfigList *carveouts_kib = &config->shared.carveouts_kib;
    uint64_t block_bytes = round_up(shared_bytes, config->shared.allocation_unit_bytes);
    uint64_t largest_bytes = (uint64_t)carveouts_kib->items[carveouts_kib->count - 1] * 1024;
    /* A warp's registers all lie in its own sub-core. */
    uint32_t warp_registers = (uint32_t)round_up(registers_per_thread, config->registers.allocation_unit) * WARP_SIZE;
    uint32_t warps_by_registers =
        config->registers.per_sm / config->sm.sub_cores / warp_registers * config->sm.sub_cores;

    Occupancy occupancy = { .warp_registers = warp_registers, .block_shared_bytes = (uint32_t)block_bytes };
    occupancy.blocks_by[LIMIT_WARPS] = config->sm.max_warps / warps_per_block;
    occupancy.blocks_by[LIMIT_BLOCKS] = config->sm.max_blocks;
    occupancy.blocks_by[LIMIT_REGISTERS] = warps_by_registers / warps_per_block;
    occupancy.blocks_by[LIMIT_SHARED] = block_bytes ? (uint32_t)(largest_bytes / block_bytes) : config->sm.max_blocks;
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++)
        if (occupancy.blocks_by[limit] < occupancy.blocks_by[occupancy.limiter])
            occupancy.limiter = limit;
    occupancy.blocks_per_sm = occupancy.blocks_by[occupancy.limiter];
    occupancy.warps_per_sm = occupancy.blocks_per_sm * warps_per_block;

    /* The driver gives shared memory enough to cost no occupancy, perhaps with room to spare, and L1 the rest. */
    uint64_t ample_blocks = MIN(occupancy.blocks_per_sm * config->shared.carveout_factor, config->sm.max_blocks);
    uint64_t ample_bytes = MIN(ample_blocks * block_bytes, MIN(config->l1.size_kib * UINT64_C(512), largest_bytes));
    uint32_t choice = 0;
    while ((uint64_t)carveouts_kib->items[choice] * 1024 < MAX(occupancy.blocks_per_sm * block_bytes, ample_bytes))
        choice++;
    occupancy.carveout_bytes = carveouts_kib->items[choice] * 1024;
    return occupancy;
}
