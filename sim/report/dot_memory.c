#include "sim/report/dot.h"
#include "sim/report/hierarchy.h"

#include <math.h>

static void append_level(GString *dot, Level level, const LevelTraffic *traffic)
{
    bool has_peak = !isnan(traffic->utilisation);
    Heat heat = dot_heat(has_peak ? traffic->utilisation : 0);
    g_string_append_printf(dot, "level%d [fillcolor=\"%s\", fontcolor=%s, label=<<b>%s</b>", (int)level,
                           has_peak ? heat.fill : "white", heat.ink, traffic->name);
    if (has_peak)
        g_string_append_printf(dot, "<br/>%.0f%% of peak", 100 * traffic->utilisation);
    if (traffic->note)
        g_string_append_printf(dot, "<br/>%s", traffic->note);
    g_string_append(dot, ">];\n");
}

/* Both edges point away from the threads, so that the levels stay in order; the arrowhead tells the direction. */
static void append_flow(GString *dot, Level level, Level upper, bool is_read, double bytes, double most_bytes)
{
    g_autofree char *size = dot_bytes(bytes);
    if (bytes > 0)
        g_string_append_printf(dot,
                               "level%d -> level%d [dir=%s, penwidth=%.1f, "
                               "label=<<table border=\"0\" cellpadding=\"3\"><tr><td>%s %s</td></tr></table>>];\n",
                               (int)upper, (int)level, is_read ? "back" : "forward", 1 + 4 * bytes / most_bytes, size,
                               is_read ? "read" : "written");
}

char *dot_memory(const Profile *profile)
{
    g_auto(Hierarchy) hierarchy = hierarchy_of(profile);
    double most_bytes = 1;
    for (Level level = 0; level < LEVEL_COUNT; level++)
        most_bytes = fmax(most_bytes, fmax(hierarchy.levels[level].read_bytes, hierarchy.levels[level].write_bytes));

    g_autofree char *title =
        g_strdup_printf("Memory traffic of %s%s", profile->name, profile->is_estimate ? " (estimated)" : "");
    GString *dot = dot_begin(title, "utilisation", 1);
    g_string_append(dot, "rankdir=LR; nodesep=0.4; node [width=1.3, height=0.9]; edge [arrowsize=0.6];\n");
    for (Level level = 0; level < LEVEL_COUNT; level++) {
        const LevelTraffic *traffic = &hierarchy.levels[level];
        bool is_used = traffic->read_bytes + traffic->write_bytes > 0;
        if (!hierarchy_has_level(&hierarchy, level))
            continue;
        append_level(dot, level, traffic);
        append_flow(dot, level, traffic->upper, true, traffic->read_bytes, most_bytes);
        append_flow(dot, level, traffic->upper, false, traffic->write_bytes, most_bytes);
        if (!is_used && level != LEVEL_THREADS)
            g_string_append_printf(dot, "level%d -> level%d [dir=none, style=dotted];\n", (int)traffic->upper,
                                   (int)level);
    }
    return dot_end(dot);
}
