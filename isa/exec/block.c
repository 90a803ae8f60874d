/* A block's storage, and the state in which its warps start. */
#include "isa/exec/state.h"

/* Room past the end of shared and local memory, for a wide read of the last bytes. */
enum { SLACK_BYTES = 16 };

Block *block_create(const Grid *grid, Core *core, uint32_t first_slot)
{
    uint32_t local_bytes = grid->setup.program->local_bytes;
    Block *block = g_new0(Block, 1);
    block->grid = grid;
    block->shared = g_aligned_alloc(grid->shared_end + SLACK_BYTES, 1, 64);
    block->warps = g_aligned_alloc0(grid->warps_per_block, sizeof(Warp), _Alignof(Warp));
    for (uint32_t i = 0; i < grid->warps_per_block; i++) {
        Warp *warp = &block->warps[i];
        warp->lanes.warp = warp;
        warp->lanes.files[FILE_CONSTANT] = grid->constants;
        warp->index = i;
        warp->slot = first_slot + i;
        warp->core = core;
        warp->block = block;
        warp->grid = grid;
        warp->local = local_bytes ? g_malloc0_n(local_bytes + SLACK_BYTES, WARP_SIZE) : NULL;
    }
    return block;
}

void block_free(Block *block)
{
    for (uint32_t i = 0; i < block->grid->warps_per_block; i++) {
        g_aligned_free(block->warps[i].lanes.files[FILE_REGISTER]);
        g_free(block->warps[i].local);
    }
    g_aligned_free(block->warps);
    g_aligned_free(block->shared);
    g_free(block);
}

/* Blocks are numbered cluster by cluster, with x running fastest both among the clusters and within one. */
static void place_in_grid(Block *block, uint64_t number)
{
    const GridSetup *setup = &block->grid->setup;
    uint64_t cluster = number / block->grid->blocks_per_cluster;
    uint32_t rank = block->rank = (uint32_t)(number % block->grid->blocks_per_cluster);
    block->cluster = (Cluster){ .number = cluster, .uses_barrier = block->grid->blocks_per_cluster > 1 };
    block->cluster.peers[rank] = block;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t size = setup->cluster[axis], clusters = setup->grid[axis] / size;
        block->id[axis] = (uint32_t)(cluster % clusters) * size + rank % size;
        cluster /= clusters;
        rank /= size;
    }
}

static void start_warp(Warp *warp)
{
    uint32_t threads = warp->grid->threads_per_block - warp->index * WARP_SIZE;
    warp->alive = warp->active = threads >= WARP_SIZE ? ALL_LANES : (1U << threads) - 1;
    warp->pc = warp->grid->setup.program->entry;
    warp->limit = UINT32_MAX;
    warp->request = WARP_RUNS;
    warp->path_count = 0;
    warp->arrived = false;
    warp->wait.op = NULL;
    warp->cluster_arrivals = 0;
    warp->spin = (Spin){ .wait = 64 };
    g_clear_pointer(&warp->lanes.files[FILE_REGISTER], g_aligned_free);
}

void block_start(Block *block, uint64_t number)
{
    const Grid *grid = block->grid;
    uint32_t lowest_shared = grid->setup.program->lowest_shared;
    for (Warp *warp = block->warps; warp < block->warps + grid->warps_per_block; warp++) {
        host_touch(warp, WARP_HOT_BYTES);
        host_touch(&warp->spin, offsetof(Warp, local) - offsetof(Warp, spin));
    }
    place_in_grid(block, number);
    block->live_warps = grid->warps_per_block;
    FOR_ACTIVE_LANES (barrier, block->open_barriers)
        block->barriers[barrier] = (Barrier){ 0 };
    block->open_barriers = 0;
    memset(block->shared + lowest_shared, 0, grid->shared_end - lowest_shared);
    for (uint32_t i = 0; i < grid->warps_per_block; i++)
        start_warp(&block->warps[i]);
    block->warps[0].core->changes++;
}

Warp *block_warp(Block *block, uint32_t index)
{
    return &block->warps[index];
}

uint8_t *exec_shared_memory(const Lanes *lanes, uint32_t *first, uint32_t *end)
{
    *first = lanes->warp->grid->setup.program->lowest_shared;
    *end = lanes->warp->grid->shared_end;
    return lanes->warp->block->shared;
}

uint32_t exec_warp_in_block(const Lanes *lanes)
{
    return lanes->warp->index;
}

const TensorNumerics *exec_tensor_numerics(const Lanes *lanes)
{
    return &lanes->warp->grid->setup.numerics;
}
