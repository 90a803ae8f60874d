/* What the command writes about policies: their list, a warning, and the skeleton of a plug-in. */
#include "sim/cli/plugin.h"
#include "sim/config/policies.h"

#include <stdio.h>

static bool is_in_use(const KnownPolicy *known, const Config *config)
{
    ChosenPolicies chosen = policies_chosen(config);
    for (uint32_t i = 0; i < chosen.count; i++)
        if (chosen.items[i].known == known)
            return true;
    return false;
}

GStrv describe_unused_parameters(char **overrides, const Config *config)
{
    g_autoptr(GStrvBuilder) messages = g_strv_builder_new();
    for (; overrides && *overrides; overrides++) {
        g_autofree char *name = g_strstrip(g_strndup(*overrides, strcspn(*overrides, "=")));
        const KnownPolicy *known = parameter_owner(name);
        if (!known || is_in_use(known, config))
            continue;
        Role role = 0;
        while (role < ROLE_OBSERVER && !policy_can_play(&known->policy, role))
            role++;
        g_autofree char *message =
            g_strdup_printf("%s has no effect on a run that does not use %s; --set %s=%s chooses it", name,
                            known->policy.name, role_info[role].key, known->policy.name);
        g_strv_builder_add(messages, message);
    }
    return g_strv_builder_end(messages);
}

void warn_of_unused_parameters(char **overrides, const Config *config, GPtrArray *warnings)
{
    g_auto(GStrv) messages = describe_unused_parameters(overrides, config);
    for (char **message = messages; *message; message++) {
        fprintf(stderr, "warning: %s\n", *message);
        g_ptr_array_add(warnings, g_strdup(*message));
    }
}

static void print_policy(const KnownPolicy *known)
{
    const Policy *policy = &known->policy;
    printf("  %-12s %s%s%s\n", policy->name, policy->help, known->path ? "; from " : "",
           known->path ? known->path : "");
    for (const PolicyParameter *each = policy->parameters; each < policy->parameters + known->parameter_count; each++) {
        g_autofree char *value = parameter_format(each);
        g_autofree char *setting = g_strdup_printf("%s.%s=%s", policy->name, each->name, value);
        printf("  %-12s   %-28s %s", "", setting, each->help);
        if (each->text)
            printf("\n");
        else
            printf(" (%.16g to %.16g)\n", each->min, each->max);
    }
    for (uint32_t i = 0; i < known->counter_count; i++)
        printf("  %-12s   counts %s\n", "", policy_metric_name(policy, i));
}

void policies_print(void)
{
    printf("Choose with --set KEY=NAME. Under each policy are its parameters, with their defaults.\n");
    for (Role role = 0; role < ROLE_COUNT; role++) {
        bool has_heading = false;
        for (const GSList *item = policies_known(); item && role != ROLE_L2_REPLACEMENT; item = item->next) {
            const KnownPolicy *known = item->data;
            if (!policy_can_play(&known->policy, role))
                continue;
            if (!has_heading)
                printf("\n%s%s%s: the %s\n", role_info[role].key, role == ROLE_L1_REPLACEMENT ? ", " : "",
                       role == ROLE_L1_REPLACEMENT ? role_info[ROLE_L2_REPLACEMENT].key : "", role_info[role].noun);
            has_heading = true;
            print_policy(known);
        }
    }
}

static const char skeleton[] =
    "/* A warp scheduler to start from. Run it with\n"
    " *\n"
    " *     gpusim --plugin NAME.c KERNEL.ptx\n"
    " *\n"
    " * and change its parameter with --set NAME.turn=4. policy.h has the other decisions and events. Keep what you "
    "know\n"
    " * in the states, not in globals: SMs run on several threads at once. */\n"
    "#include \"sim/policy/policy.h\"\n"
    "\n"
    "enum { TURN };     /* parameters */\n"
    "enum { SWITCHES }; /* counters */\n"
    "\n"
    "/* Each sub-core has one, which is zero at first. */\n"
    "typedef struct {\n"
    "    WarpId warp;\n"
    "    uint32_t issued;\n"
    "} Turn;\n"
    "\n"
    "/* Called in each cycle in which a warp of the sub-core is ready. This is round robin. */\n"
    "static WarpId pick(const IssueView *view)\n"
    "{\n"
    "    Turn *turn = view->state;\n"
    "    if (turn->issued >= view->unit->parameters[TURN].value || !issue_can_run(view, turn->warp)) {\n"
    "        *turn = (Turn){ .warp = warp_set_next(view->ready, turn->warp) };\n"
    "        view->unit->counters[SWITCHES]++;\n"
    "    }\n"
    "    turn->issued++;\n"
    "    return turn->warp;\n"
    "}\n"
    "\n"
    "POLICY(.name = \"NAME\", .help = \"round robin, a few instructions at a time\",\n"
    "       .parameters = { [TURN] = { .name = \"turn\", .help = \"instructions\", .value = 1, .min = 1, .max = 1000 } "
    "},\n"
    "       .counters = { [SWITCHES] = { \"switches\", \"Turns that began\" } },\n"
    "       .sub_core_state_bytes = sizeof(Turn),\n"
    "       .pick = pick);\n";

char *plugin_skeleton(const char *name)
{
    GString *text = g_string_new(skeleton);
    g_string_replace(text, "NAME", name, 0);
    return g_string_free(text, FALSE);
}
