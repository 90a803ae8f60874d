/* An SM's blocks, from their start to their end. */
#include "sim/sm/hooks.h"
#include "sim/sm/stalls.h"

/* Local memory lies above all allocations, each warp slot's in lines of its own. */
enum { FIRST_LOCAL_LINE = ADDRESS_SPAN_GIB * ((1 << 30) / LINE_BYTES) };

static BlockSlot *block_slot_new(Tenant *tenant, uint32_t first_warp)
{
    BlockSlot *block = g_new0(BlockSlot, 1);
    block->block = block_create(tenant->launch->grid, tenant->core, first_warp);
    block->warps = &tenant->sm->warps[first_warp];
    block->tenant = tenant;
    block->peers[0] = block;
    return block;
}

void blocks_free(Tenant *tenant)
{
    FOR_SLOTS (slot, tenant->sm)
        if (slot->tenant == tenant)
            slot->block = NULL;
    for (uint32_t i = 0; i < tenant->sm->config->sm.max_warps; i++) {
        if (tenant->blocks[i])
            block_free(tenant->blocks[i]->block);
        g_free(tenant->blocks[i]);
    }
    g_free(tenant->blocks);
}

static BlockSlot *fill_berth(const Berth *berth, uint64_t block_number)
{
    BlockSlot **block = &berth->tenant->blocks[berth->first_warp];
    if (!*block)
        *block = block_slot_new(berth->tenant, berth->first_warp);
    (*block)->number = block_number;
    block_start((*block)->block, block_number);
    return *block;
}

/* This is done ahead of their starts, since one block may touch another whose SM has yet to run that window. */
void berths_form_cluster(const Berth *berths, uint64_t first_block)
{
    uint32_t count = berths[0].tenant->launch->grid->blocks_per_cluster;
    BlockSlot *slots[MAX_CLUSTER_BLOCKS] = { NULL };
    Block *blocks[MAX_CLUSTER_BLOCKS] = { NULL };
    for (uint32_t rank = 0; rank < count; rank++) {
        slots[rank] = fill_berth(&berths[rank], first_block + rank);
        blocks[rank] = slots[rank]->block;
    }
    for (uint32_t rank = 0; rank < count; rank++)
        memcpy(slots[rank]->peers, slots, sizeof slots);
    blocks_form_cluster(blocks);
}

void berth_assign_block(const Berth *berth, uint64_t block_number, uint32_t carveout_bytes)
{
    GArray *starts = berth->tenant->sm->starts;
    BlockStart start = { *berth, block_number, carveout_bytes };
    uint32_t place = starts->len;
    while (place > 0 && g_array_index(starts, BlockStart, place - 1).berth.cycle > berth->cycle)
        place--;
    g_array_insert_val(starts, place, start);
}

/* The slot last held a warp of another block's place, or none. */
static void furnish_slot(Sm *sm, BlockSlot *block, uint32_t index)
{
    const Config *config = sm->config;
    const TimedLaunch *launch = block->tenant->launch;
    uint32_t first = (uint32_t)(block->warps - sm->warps), sub_cores = config->sm.sub_cores;
    uint32_t local_lines = (launch->grid->setup.program->local_bytes + 3) / 4;
    WarpSlot *slot = &block->warps[index];
    slot->warp = block_warp(block->block, index);
    slot->block = block;
    slot->tenant = block->tenant;
    g_aligned_free(slot->scoreboard);
    slot->scoreboard = g_aligned_alloc(1, block->tenant->scoreboard_bytes, HOST_LINE_BYTES);
    slot->local_line = FIRST_LOCAL_LINE + (sm->number * config->sm.max_warps + first + index) * local_lines;
    WarpSet *watched = &slot->sub_core->watched;
    *watched = (*watched & ~(1U << slot->id)) | (WarpSet)(sm->hooks || block->tenant->trace) << slot->id;
    uint16_t *mates = &slot->sub_core->view.block_mates[slot->id];
    *mates = 0;
    for (uint32_t mate = index % sub_cores; mate < launch->grid->warps_per_block; mate += sub_cores)
        *mates |= warp_bits[(first + mate) / sub_cores];
    sm->used_slots = MAX(sm->used_slots, first + index + 1);
}

static void make_youngest(IssueView *view, WarpId id)
{
    int16_t before = view->start_order[id];
    FOR_WARPS (warp)
        view->start_order[warp] = (int16_t)(view->start_order[warp] - (view->start_order[warp] > before));
    view->start_order[id] = SUB_CORE_MAX_WARPS - 1;
}

static void start_warp(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    const TimedLaunch *launch = slot->tenant->launch;
    memset(slot->scoreboard, 0, slot->tenant->scoreboard_bytes);
    make_youngest(&slot->sub_core->view, slot->id);
    slot->last_op = launch->grid->setup.program->entry;
    slot->charged_cycle = slot->waiting_since = now_cycle;
    slot->passed_over_cycles = 0;
    sm->launch_cycle += sm->config->sm.warp_launch_cycles;
    hold(slot, sm->launch_cycle, STALL_NO_INSTRUCTION);
    slot_refill(sm, slot, now_cycle);
}

/* A launch must see what was written before it, so its first block here empties L1. */
static void welcome(Sm *sm, Tenant *tenant)
{
    lsu_empty_l1(sm);
    l1_forget_translations(sm->l1);
    sm->launch_cycle = MAX(sm->launch_cycle, tenant->launch->source.start_cycle + sm->config->gpu.startup_cycles);
}

void blocks_start(Sm *sm, const BlockStart *start)
{
    Tenant *tenant = start->berth.tenant;
    const Grid *grid = tenant->launch->grid;
    uint64_t cycle = start->berth.cycle;
    if (l1_set_carveout(sm->l1, start->carveout_bytes))
        lsu_empty_l1(sm);
    if (!tenant->has_begun)
        welcome(sm, tenant);
    tenant->has_begun = true;
    for (uint32_t i = 0; i < grid->warps_per_block; i++)
        warm_slot(&sm->warps[start->berth.first_warp + i]);
    BlockSlot *block = grid->blocks_per_cluster == 1 ? fill_berth(&start->berth, start->block_number)
                                                     : tenant->blocks[start->berth.first_warp];
    block->live_warps = grid->warps_per_block;
    tenant_count_residents(tenant, cycle);
    if (!tenant->resident_warps)
        tenant->stall_sample_cycle = series_next_boundary(&tenant->stall_series, cycle);
    tenant->resident_warps += grid->warps_per_block;
    sm->resident_warps += grid->warps_per_block;
    sm->launch_cycle = MAX(sm->launch_cycle + sm->config->sm.block_setup_cycles, cycle);
    for (uint32_t i = 0; i < grid->warps_per_block; i++)
        if (block->warps[i].block != block)
            furnish_slot(sm, block, i);
    if (G_UNLIKELY(sm->hooks))
        hooks_block_starts(sm, block, cycle);
    for (uint32_t i = 0; i < grid->warps_per_block; i++)
        start_warp(sm, &block->warps[i], cycle);
}

void blocks_retire_warp(Sm *sm, WarpSlot *slot, uint64_t now_cycle)
{
    Tenant *tenant = slot->tenant;
    stalls_charge_until(slot, now_cycle);
    slot->state = SLOT_EMPTY;
    slot->hold_cycle = NEVER;
    slot->sub_core->draining &= ~(1U << slot->id);
    issue_enter(sm, slot);
    if (G_UNLIKELY(sm->hooks))
        hooks_warp_ends(sm, slot, now_cycle);
    if (slot->sub_core->view.last_issued == slot->id)
        slot->sub_core->view.last_issued = NO_WARP;
    tenant_count_residents(tenant, now_cycle);
    tenant->idle_cycle = MAX(tenant->idle_cycle, now_cycle);
    sm->resident_warps--;
    if (--tenant->resident_warps == 0)
        tenant_sample_stalls(tenant, now_cycle);
    if (--slot->block->live_warps == 0) {
        Berth vacancy = { now_cycle, tenant, (uint16_t)sm->number, (uint16_t)(slot->block->warps - sm->warps),
                          tenant->launch->account };
        g_array_append_val(sm->news->vacancies, vacancy);
    }
}

void tenant_list_blocks(const Tenant *tenant, GPtrArray *blocks)
{
    for (uint32_t i = 0; i < tenant->sm->used_slots; i++)
        if (tenant->blocks[i] && tenant->blocks[i]->live_warps)
            g_ptr_array_add(blocks, tenant->blocks[i]->block);
}
