#include "sim/memory/partition_state.h"

Partition *partition_new(const Config *config, uint32_t number, Roster *roster)
{
    Partition *partition = g_new0(Partition, 1);
    partition->config = config;
    partition->map = address_map(config);
    partition->gpcs = g_new(uint8_t, config->gpu.sms);
    for (uint32_t sm = 0; sm < config->gpu.sms; sm++)
        partition->gpcs[sm] = (uint8_t)gpc_of_sm(config, sm);
    partition->half_slices = config->l2.slices_per_channel / config->l2.halves;
    partition->slices = g_new0(Slice, config->l2.slices_per_channel);
    uint64_t lines = (uint64_t)config->l2.size_kib * 1024 / LINE_BYTES / config->dram.channels;
    for (uint32_t i = 0; i < config->l2.slices_per_channel; i++) {
        Slice *slice = &partition->slices[i];
        slice->tags = cache_new(lines / config->l2.slices_per_channel, config->l2.ways);
        slice->hooks = slice_hooks_new(roster, number * config->l2.slices_per_channel + i, slice->tags);
    }
    partition->fetch_sectors = config->dram.fetch_bytes / SECTOR_BYTES;
    for (uint32_t i = 0; i <= MAX_ACCOUNTS; i++)
        partition_set_account(partition, i, NULL);
    partition->dram = dram_new(config, number, partition->accounts, room_take_fill, &partition->room);
    return partition;
}

void partition_free(Partition *partition)
{
    for (uint32_t i = 0; i < partition->config->l2.slices_per_channel; i++) {
        g_clear_pointer(&partition->slices[i].hooks, slice_hooks_free);
        cache_free(partition->slices[i].tags);
    }
    dram_free(partition->dram);
    g_free(partition->slices);
    g_free(partition->gpcs);
    room_destroy(&partition->room);
    g_free(partition);
}

void partition_add_to_census(const Partition *partition, L2Census *census)
{
    for (uint32_t i = 0; i < partition->config->l2.slices_per_channel; i++) {
        const Cache *cache = partition->slices[i].tags;
        census->lines += (uint64_t)cache->sets * cache->ways;
        for (size_t group = 0; group < (size_t)cache->sets * cache->groups; group++) {
            for (uint32_t way = 0; way < CACHE_GROUP_WAYS; way++) {
                census->used_lines += cache->storage[group].tags[way] != 0;
                census->dirty_sectors += sector_count(line_dirty(&cache->storage[group].lines[way]));
            }
        }
    }
}

uint64_t partition_queued_sectors(const Partition *partition, bool are_writes)
{
    return dram_queued_sectors(partition->dram, are_writes);
}

void partition_attach(Partition *partition, Outbox responses)
{
    partition->room.responses = responses;
}

void partition_set_clock(Partition *partition, uint32_t sm_clock_mhz)
{
    const Config *config = partition->config;
    double l2_cycle = (double)sm_clock_mhz / config->l2.clock_mhz;
    partition->l2_cycle_ticks = ticks_from_cycles(l2_cycle);
    partition->read_ticks = ticks_from_cycles(l2_cycle * SECTOR_BYTES / config->l2.slice_bytes_per_l2_cycle);
    partition->input_flit_ticks = ticks_from_cycles(l2_cycle * SECTOR_BYTES / config->l2.input_bytes_per_l2_cycle);
    partition->fabric_flit_ticks = ticks_from_cycles(l2_cycle * SECTOR_BYTES / config->l2.fabric_bytes_per_l2_cycle);
    partition->atomic_ticks = ticks_from_cycles(l2_cycle * config->l2.atomic_l2_cycles);
    partition->partial_atomic_ticks = ticks_from_cycles(l2_cycle * config->l2.partial_atomic_l2_cycles);
    partition->chained_ticks = ticks_from_cycles(l2_cycle * config->l2.chained_float_l2_cycles);
    dram_set_clock(partition->dram, config, sm_clock_mhz);
}

void partition_set_account(Partition *partition, uint32_t number, Account *account)
{
    partition->accounts[number] = account ? account : &partition->unread;
    /* Launches that overlap load a slice together, so its time is counted from the start of the latest. */
    for (uint32_t i = 0; account && i < partition->config->l2.slices_per_channel; i++)
        partition->slices[i].lookups.busy = partition->slices[i].input.busy = partition->slices[i].atomics.busy = 0;
}
