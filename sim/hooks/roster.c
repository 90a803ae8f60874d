#include "sim/hooks/roster.h"

#include <inttypes.h>
#include <pthread.h>

struct Roster {
    const Config *config;
    const GlobalMemory *memory;
    ChosenPolicies chosen;
    PolicyParameter parameters[MAX_CHOSEN_POLICIES][POLICY_MAX_PARAMETERS];

    pthread_mutex_t failure_lock;
    char *failure;
    uint64_t failure_cycle, failure_unit;
};

static const struct {
    const char *name;
    uint32_t roles;
} sites[] = {
    [SITE_SM] = { "SM", ~(1U << ROLE_L2_REPLACEMENT) },
    [SITE_L2] = { "L2 slice", 1U << ROLE_L2_REPLACEMENT },
    [SITE_DISPATCHER] = { NULL, 1U << ROLE_PLACEMENT },
};

Roster *roster_new(const Config *config, const GlobalMemory *memory)
{
    Roster *roster = g_new0(Roster, 1);
    roster->config = config;
    roster->memory = memory;
    roster->chosen = policies_chosen(config);
    for (uint32_t i = 0; i < roster->chosen.count; i++) {
        const KnownPolicy *known = roster->chosen.items[i].known;
        for (uint32_t index = 0; index < known->parameter_count; index++)
            roster->parameters[i][index] = parameter_get(config, &known->policy, index);
    }
    pthread_mutex_init(&roster->failure_lock, NULL);
    return roster;
}

void roster_free(Roster *roster)
{
    pthread_mutex_destroy(&roster->failure_lock);
    g_free(roster->failure);
    g_free(roster);
}

const KnownPolicy *roster_player(const Roster *roster, Role role)
{
    for (uint32_t i = 0; i < roster->chosen.count; i++)
        if (roster->chosen.items[i].roles >> role & 1)
            return roster->chosen.items[i].known;
    return NULL;
}

const char *roster_failure(const Roster *roster)
{
    return roster->failure;
}

static const PolicyWarp *look_at_no_warp(PolicyUnit *unit G_GNUC_UNUSED, uint32_t slot G_GNUC_UNUSED)
{
    return NULL;
}

static const PolicyBuffer *look_at_buffer(PolicyUnit *shown, uint64_t address)
{
    Unit *unit = (Unit *)shown;
    const Allocation *allocation = global_memory_find(unit->roster->memory, address, 1);
    if (!allocation)
        return NULL;
    unit->buffer = (PolicyBuffer){ allocation->name ? allocation->name : "", allocation->address, allocation->bytes };
    return &unit->buffer;
}

void units_init(Units *units, Roster *roster, Site site, uint32_t number, void *owner)
{
    *units = (Units){ .items = g_new(Unit, roster->chosen.count) };
    for (uint32_t i = 0; i < roster->chosen.count; i++) {
        const ChosenPolicy *chosen = &roster->chosen.items[i];
        uint32_t roles = chosen->roles & sites[site].roles;
        if (!roles)
            continue;
        Unit *unit = &units->items[units->count++];
        *unit = (Unit){ .shown = { .state = g_malloc0(chosen->known->policy.state_bytes),
                                   .parameters = roster->parameters[i],
                                   .number = number,
                                   .sms = roster->config->gpu.sms,
                                   .sub_cores = roster->config->sm.sub_cores,
                                   .look_at_warp = look_at_no_warp,
                                   .look_at_buffer = look_at_buffer },
                        .policy = &chosen->known->policy,
                        .chosen = chosen,
                        .roster = roster,
                        .owner = owner,
                        .site = site };
        for (Role role = 0; role < ROLE_COUNT; role++)
            if (roles >> role & 1)
                units->by_role[role] = unit;
    }
}

void units_destroy(Units *units)
{
    FOR_UNITS (unit, units) {
        g_free(unit->shown.state);
        g_free(unit->shown.warp_states);
    }
    g_free(units->items);
}

void unit_fail(const Unit *unit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *wrong = g_strdup_vprintf(format, arguments), *title = policy_title(unit->chosen->known);
    va_end(arguments);
    const char *site = sites[unit->site].name;
    g_autofree char *place = site ? g_strdup_printf(" on %s %u", site, unit->shown.number) : g_strdup("");

    Roster *roster = unit->roster;
    uint64_t cycle = unit->shown.cycle, order = (uint64_t)unit->site << 32 | unit->shown.number;
    pthread_mutex_lock(&roster->failure_lock);
    if (!roster->failure || cycle < roster->failure_cycle ||
        (cycle == roster->failure_cycle && order < roster->failure_unit)) {
        g_free(roster->failure);
        roster->failure = g_strdup_printf("%s%s, in cycle %" PRIu64 ": %s", title, place, cycle, wrong);
        roster->failure_cycle = cycle;
        roster->failure_unit = order;
    }
    pthread_mutex_unlock(&roster->failure_lock);
}

PolicyLaunch launch_shown(const Grid *grid, uint32_t blocks_per_sm)
{
    const GridSetup *setup = &grid->setup;
    return (PolicyLaunch){ .kernel = setup->program->name,
                           .number = setup->launch_number,
                           .blocks = grid->blocks,
                           .grid = { setup->grid[0], setup->grid[1], setup->grid[2] },
                           .block = { setup->block[0], setup->block[1], setup->block[2] },
                           .warps_per_block = grid->warps_per_block,
                           .blocks_per_sm = blocks_per_sm };
}
