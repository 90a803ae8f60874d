#include "sim/format/table.h"
#include "sim/report/dot.h"
#include "sim/report/flow.h"

#include <math.h>
#include <string.h>

/* Graphviz takes minutes over many more blocks, and nobody could read the result. */
enum { MAX_BLOCKS = 200, MAX_QUOTED_CHARACTERS = 44 };
#define NEXT_ROW "</td></tr><tr><td>"
static const char divergent_colour[] = "#0072b2";

typedef struct {
    GString *dot;
    const Profile *profile;
    Flow flow;
    double hottest, total;
    double least_heat; /* of a block that is drawn */
    uint64_t most_threads;
} Drawing;

/* A functional run has no cycles. */
static double heat_of_op(const Drawing *drawing, const ProfiledOp *op)
{
    return (double)(drawing->profile->is_timed ? op->warp_cycles : op->counters.executed);
}

static double heat_of(const Drawing *drawing, uint32_t number)
{
    const FlowBlock *block = &g_array_index(drawing->flow.blocks, FlowBlock, number);
    double heat = 0;
    for (const ProfiledOp *op = block->first; op <= block->last; op++)
        heat += heat_of_op(drawing, op);
    return heat;
}

static int compare_falling(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

static void measure(Drawing *drawing)
{
    g_autoptr(GArray) heats = g_array_new(FALSE, FALSE, sizeof(double));
    for (uint32_t i = 0; i < drawing->flow.blocks->len; i++) {
        double heat = heat_of(drawing, i);
        g_array_append_val(heats, heat);
        drawing->total += heat;
        drawing->hottest = fmax(drawing->hottest, heat);
        drawing->most_threads = MAX(drawing->most_threads, g_array_index(drawing->flow.blocks, FlowBlock, i).threads);
    }
    g_array_sort(heats, compare_falling);
    drawing->least_heat = 1 + (heats->len > MAX_BLOCKS ? g_array_index(heats, double, MAX_BLOCKS) : 0);
}

static bool is_drawn(const Drawing *drawing, uint32_t block)
{
    return heat_of(drawing, block) >= drawing->least_heat;
}

/* The op at which warps spent longest stands for its block. */
static void append_hottest_op(const Drawing *drawing, const FlowBlock *block)
{
    const ProfiledOp *hottest = block->first;
    for (const ProfiledOp *op = block->first; op <= block->last; op++)
        hottest = heat_of_op(drawing, op) > heat_of_op(drawing, hottest) ? op : hottest;
    g_autofree char *place = profiled_op_place(hottest);
    g_autofree char *line = format_one_line(hottest->ptx);
    g_autofree char *name = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MAX_QUOTED_CHARACTERS));
    g_string_append(drawing->dot, NEXT_ROW "hottest: ");
    dot_append_text(drawing->dot, place);
    g_string_append(drawing->dot, NEXT_ROW "<font face=\"Courier\" point-size=\"9\"> ");
    dot_append_text(drawing->dot, name);
    g_string_append_printf(drawing->dot, "%s</font>", strlen(name) < strlen(line) ? "..." : "");
}

static void append_block(const Drawing *drawing, uint32_t number)
{
    const FlowBlock *block = &g_array_index(drawing->flow.blocks, FlowBlock, number);
    double heat = heat_of(drawing, number), warps = (double)block->warps;
    double splits = share_of((double)block->last->counters.divergent, (double)block->last->counters.executed);
    Heat colours = dot_heat(share_of(heat, drawing->hottest));
    g_autofree char *times = format_number(warps);
    g_string_append_printf(
        drawing->dot,
        "block%u [fillcolor=\"%s\", fontcolor=%s, color=\"%s\", penwidth=%d, "
        "label=<<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\"><tr><td><b>ops %td to %td: %.1f%%</b>" NEXT_ROW
        "run %s times, by %.3g lanes",
        number, colours.fill, colours.ink, splits > 0 ? divergent_colour : "#555555", splits > 0 ? 3 : 1,
        block->first - drawing->profile->ops, block->last - drawing->profile->ops, 100 * share_of(heat, drawing->total),
        times, share_of((double)block->threads, warps));
    append_hottest_op(drawing, block);
    if (splits > 0)
        g_string_append_printf(drawing->dot, NEXT_ROW "<b>its branch splits %.3g%% of the warps</b>", 100 * splits);
    if (block->last->opcode == OP_BRANCH_INDIRECT)
        g_string_append(drawing->dot, NEXT_ROW "<i>returns, or jumps through a table</i>");
    g_string_append(drawing->dot, "</td></tr></table>>];\n");
}

static void append_edge(const Drawing *drawing, const FlowEdge *edge)
{
    const FlowBlock *from = &g_array_index(drawing->flow.blocks, FlowBlock, edge->from);
    GString *dot = drawing->dot;
    if (!is_drawn(drawing, edge->from) || !is_drawn(drawing, edge->to) || edge->threads == 0)
        return;
    if (edge->kind == EDGE_EXIT)
        g_string_append_printf(dot, "exit%u [label=exit, shape=plain, style=solid];\nblock%u -> exit%u [", edge->from,
                               edge->from, edge->from);
    else
        g_string_append_printf(dot, "block%u -> block%u [", edge->from, edge->to);

    double share = share_of(edge->threads, (double)from->threads);
    if (edge->kind == EDGE_CALL)
        g_string_append(dot, "style=dashed, label=\" call\", ");
    else if (share < 1)
        g_string_append_printf(dot, "label=\" %.3g%% of threads \", ", 100 * share);
    if (from->last->counters.divergent && edge->kind != EDGE_CALL)
        g_string_append_printf(dot, "color=\"%s\", ", divergent_colour);
    double weight = isnan(edge->threads) ? 0 : share_of(edge->threads, (double)drawing->most_threads);
    g_string_append_printf(dot, "penwidth=%.1f];\n", 1 + 2.5 * weight);
}

char *dot_control_flow(const Profile *profile)
{
    Drawing drawing = { .profile = profile, .flow = flow_of(profile) };
    measure(&drawing);
    g_autofree char *title =
        g_strdup_printf("Control flow of %s%s%s", profile->name, profile->is_estimate ? " (estimated)" : "",
                        drawing.least_heat > 1 ? ": its hottest blocks" : "");
    drawing.dot = dot_begin(title, profile->is_timed ? "share of the warps' time" : "share of the instructions",
                            share_of(drawing.hottest, drawing.total));
    g_string_append(drawing.dot, "ranksep=0.3;\n");
    for (uint32_t i = 0; i < drawing.flow.blocks->len; i++)
        if (is_drawn(&drawing, i))
            append_block(&drawing, i);
    for (guint i = 0; i < drawing.flow.edges->len; i++)
        append_edge(&drawing, &g_array_index(drawing.flow.edges, FlowEdge, i));
    flow_clear(&drawing.flow);
    return dot_end(drawing.dot);
}
