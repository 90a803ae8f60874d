/* An instruction's way through L1 when policies watch it: line by line, with bypass before and prefetch after. */
#include "sim/sm/hooks.h"

/* What the lines of one instruction have in common. */
typedef struct {
    Sm *sm;
    WarpSlot *slot;
    L1Access *access;
    uint32_t pc;
} Errand;

static CacheVisit visit_for(const Errand *errand, LineAccess line)
{
    const L1Access *access = errand->access;
    return (CacheVisit){ .shown = { .address = line_address(line.line),
                                    .warp = hooks_show_warp(errand->sm, errand->slot, access->cycle),
                                    .pc = errand->pc,
                                    .sectors = touched_sectors(line.words),
                                    .is_write = access->kind == PACKET_WRITE },
                         .line = line.line,
                         .index = line.line,
                         .cycle = access->cycle,
                         .counters = &access->account->counters };
}

static bool is_global(const CacheVisit *visit)
{
    return visit->shown.address < FIRST_GLOBAL_ADDRESS + ((uint64_t)ADDRESS_SPAN_GIB << 30);
}

/* It counts as one of the warp's memory instructions, so that no launch ends, and L1 is not resized, under it. It is
 * dropped if the line is here, is in no allocation, or would have to wait for room. */
static void prefetch_line(const Errand *errand, Unit *unit, uint64_t address)
{
    Sm *sm = errand->sm;
    LineAccess line = { .line = (Line)(address / LINE_BYTES) & LINE_MASK };
    const CacheLine *present = cache_find(l1_tags(sm->l1), line.line, line.line);
    line.words = ~words_of_sectors(present ? present->valid : 0);
    if (!line.words || !l1_has_room(sm->l1, PACKET_READ) || !policy_buffer(&unit->shown, address))
        return;
    CacheVisit visit = visit_for(errand, line);
    visit.shown.is_prefetch = true;
    cache_hooks_claim(sm->hooks->cache, &visit);
    L1Access access = { .cycle = visit.cycle,
                        .account = errand->access->account,
                        .token = PREFETCH_TOKEN | visit.shown.warp->slot,
                        .kind = PACKET_READ,
                        .account_number = errand->access->account_number };
    l1_access(sm->l1, &access, &line, 1);
    errand->slot->open_instructions += access.awaited;
    visit.counters->l1_prefetched_sectors += sector_count(visit.shown.sectors);
}

void hooks_prefetch_done(Sm *sm, uint32_t slot_number, uint64_t cycle)
{
    sm->warps[slot_number].open_instructions--;
    slot_memory_done(sm, &sm->warps[slot_number], cycle);
}

static void prefetch_after(const Errand *errand, Unit *unit, CacheVisit *visit)
{
    uint64_t addresses[POLICY_MAX_PREFETCHES] = { 0 };
    visit->shown.line_state = cache_hooks_line_state(errand->sm->hooks->cache, unit, visit);
    uint32_t count = unit->policy->prefetch(unit_enter(unit, visit->cycle, visit->counters), &visit->shown, addresses);
    if (count > POLICY_MAX_PREFETCHES) {
        unit_fail(unit, "it asked for %u prefetches at once, and %d is the most", count, POLICY_MAX_PREFETCHES);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        prefetch_line(errand, unit, addresses[i]);
}

static void access_line(const Errand *errand, const LineAccess *line)
{
    SmHooks *hooks = errand->sm->hooks;
    L1Access *access = errand->access;
    Unit *bypasser = hooks->units.by_role[ROLE_L1_BYPASS], *prefetcher = hooks->units.by_role[ROLE_L1_PREFETCHER];
    CacheVisit visit = visit_for(errand, *line);
    bool always_bypasses = access->bypass;
    if (!always_bypasses && bypasser && is_global(&visit) &&
        bypasser->policy->bypass(unit_enter(bypasser, visit.cycle, visit.counters), &visit.shown)) {
        access->bypass = true;
        visit.counters->l1_bypassed_sectors += sector_count(visit.shown.sectors);
    }
    if (access->bypass)
        cache_hooks_pass(hooks->cache, &visit);
    else
        cache_hooks_claim(hooks->cache, &visit);
    l1_access(errand->sm->l1, access, line, 1);
    if (prefetcher && !access->bypass && access->kind == PACKET_READ && is_global(&visit))
        prefetch_after(errand, prefetcher, &visit);
    access->bypass = always_bypasses;
}

uint32_t hooks_l1_access(WarpSlot *slot, const TimedOp *timed, L1Access *access, const LineAccess *lines,
                         uint32_t count)
{
    Sm *sm = slot->tenant->sm;
    if (!sm->hooks->cache || (access->kind != PACKET_READ && access->kind != PACKET_WRITE))
        return l1_access(sm->l1, access, lines, count);
    Errand errand = { sm, slot, access, (uint32_t)(timed - slot->tenant->ops) };
    uint32_t taken = 0;
    for (; taken < count && l1_has_room(sm->l1, access->kind); taken++)
        access_line(&errand, &lines[taken]);
    hooks_take_wakes(sm, access->cycle);
    return taken;
}

void hooks_l1_receive(Sm *sm, const Packet *responses, uint32_t count, uint64_t now_cycle)
{
    sm->hooks->now_cycle = now_cycle;
    for (const Packet *packet = responses; sm->hooks->cache && packet < responses + count; packet++) {
        FOR_TENANTS (tenant, sm) {
            if (packet->kind != PACKET_READ || packet->account != tenant->launch->account)
                continue;
            cache_hooks_fill(sm->hooks->cache, &(CacheVisit){ .line = packet->line,
                                                              .index = packet->line,
                                                              .cycle = packet->cycle,
                                                              .counters = &tenant->account.counters });
            hooks_take_wakes(sm, packet->cycle);
        }
    }
}

void hooks_l1_emptied(Sm *sm)
{
    if (sm->hooks->cache)
        cache_hooks_reset(sm->hooks->cache, l1_tags(sm->l1));
}
