/* Accesses that are out of bounds or misaligned, and how they are reported. */
#include "isa/exec/address.h"

#include <inttypes.h>

static const char *const space_names[] = {
    [SPACE_GLOBAL] = "global", [SPACE_SHARED] = "shared",     [SPACE_CLUSTER] = "cluster shared",
    [SPACE_LOCAL] = "local",   [SPACE_CONSTANT] = "constant", [SPACE_PARAM] = "parameter",
};

static const char *const kind_names[] = {
    [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ATOMIC] = "atomic", [ACCESS_PREFETCH] = "prefetch"
};

static char *describe_access(Space space, AccessKind kind, uint64_t address, uint32_t bytes)
{
    return g_strdup_printf("%s %s of %u bytes at address 0x%" PRIx64, space_names[space], kind_names[kind], bytes,
                           address);
}

/* The hardware checks pages, not allocations, so a slight overrun goes unnoticed there. */
static bool report(Lanes *lanes, uint32_t lane, uint64_t distance_bytes, const char *what)
{
    Warp *warp = lanes->warp;
    Core *core = warp->core;
    if (!warp->grid->setup.warn_bounds || distance_bytes > ALLOCATION_MARGIN_BYTES) {
        warp_fault(lanes, FAULT_ADDRESS, lane, "%s", what);
        return false;
    }
    if (!core->warning.message)
        core->warning = (Report){ describe_thread(warp, core->op, lane, what), core->now_cycle, 0, FAULT_ADDRESS };
    return true;
}

/* A long copy may start just before an allocation, and end far behind it. */
static bool margins_hold(const Allocation *allocation, uint64_t address, uint32_t bytes)
{
    Allocation widened = { .address = allocation->address - ALLOCATION_MARGIN_BYTES,
                           .bytes = allocation->bytes + UINT64_C(2) * ALLOCATION_MARGIN_BYTES };
    return allocation->kind != MEMORY_REGISTERED && allocation_holds(&widened, address, bytes);
}

const Allocation *bounds_find_global(Lanes *lanes, uint32_t lane, AccessKind kind, uint64_t address, uint32_t bytes)
{
    const GridSetup *setup = &lanes->warp->grid->setup;
    const Allocation *nearest = global_memory_nearest(setup->memory, address);
    bool is_inside = nearest && allocation_holds(nearest, address, bytes);
    bool is_open = nearest && allocation_is_open(nearest, setup->open_gpus);
    if (is_inside && is_open && op_may_touch(lanes->warp->core->op, nearest))
        return nearest;

    g_autofree char *access = describe_access(SPACE_GLOBAL, kind, address, bytes);
    if (is_inside && is_open) {
        warp_fault(lanes, FAULT_ADDRESS, lane, "%s is in the multicast '%s', which only multimem can touch", access,
                   nearest->name);
        return NULL;
    }
    if (is_inside) {
        warp_fault(lanes, FAULT_ADDRESS, lane, "%s is in '%s' on GPU %u, to which this GPU has no peer access", access,
                   nearest->name, nearest->home);
        return NULL;
    }
    g_autofree char *what = NULL;
    uint64_t distance = UINT64_MAX;
    if (nearest && address < nearest->address)
        distance = nearest->address - address;
    else if (nearest && address <= UINT64_MAX - bytes)
        distance = address + bytes - (nearest->address + nearest->bytes);
    if (distance > UINT32_MAX)
        what = g_strdup_printf("%s is outside every allocation", access);
    else
        what = g_strdup_printf("%s %s %" PRIu64 " bytes %s '%s' (%" PRIu64 " bytes at 0x%" PRIx64 ")", access,
                               address < nearest->address ? "starts" : "ends", distance,
                               address < nearest->address ? "before" : "past the end of", nearest->name, nearest->bytes,
                               nearest->address);
    Report *fault = &lanes->warp->core->fault;
    bool is_first = !fault->message;
    if (report(lanes, lane, is_open && margins_hold(nearest, address, bytes) ? distance : UINT64_MAX, what))
        return nearest;
    if (is_first)
        fault->address = address;
    return NULL;
}

bool bounds_excuse(Lanes *lanes, uint32_t lane, const Access *access, uint32_t first, uint32_t end)
{
    uint32_t address = access->low.u32[lane];
    g_autofree char *what = describe_access((Space)access->space, (AccessKind)access->kind, address, access->bytes);
    g_autofree char *why =
        g_strdup_printf("%s is outside the %u bytes of %s memory from 0x%x%s", what, end - first,
                        space_names[access->space], first, access->space == SPACE_LOCAL ? " (a stack overflow?)" : "");
    /* An address just below 0 has wrapped. */
    return report(lanes, lane, MIN(first - address, address + access->bytes - end), why);
}

void bounds_misaligned(Lanes *lanes, const Access *access)
{
    FOR_ACTIVE_LANES (lane, access->mask) {
        uint64_t address = access->low.u32[lane];
        if (address % access->bytes == 0)
            continue;
        if (access->space == SPACE_GLOBAL)
            address |= (uint64_t)access->high.u32[lane] << 32;
        g_autofree char *what = describe_access((Space)access->space, (AccessKind)access->kind, address, access->bytes);
        warp_fault(lanes, FAULT_MISALIGNED, lane, "%s is misaligned", what);
        return;
    }
}

bool bounds_read_byte(const Warp *warp, uint32_t lane, uint64_t address, uint8_t *byte)
{
    Space space = window_space((uint32_t)(address >> 32));
    if (space == SPACE_GLOBAL) {
        const Allocation *allocation = global_memory_find(warp->grid->setup.memory, address, 1);
        if (!allocation)
            return false;
        const BufferedLine *line = store_buffer_find(&warp->core->stores, address);
        *byte = line ? line->data[address % BUFFERED_LINE_BYTES] : *allocation_at(allocation, address);
        return true;
    }
    Region region = warp_region(warp, space);
    uint32_t offset = (uint32_t)address;
    if (offset < region.first || offset >= region.end)
        return false;
    *byte = region.base[space == SPACE_LOCAL ? local_offset(offset, lane) : offset];
    return true;
}
