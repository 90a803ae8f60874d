#include "sim/report/dot.h"

#include <inttypes.h>
#include <math.h>

/* The links between two nodes make one edge, with the load of the busiest in either direction. */
static const char edges_query[] =
    "SELECT min(from_node, to_node) AS a, max(from_node, to_node) AS b, kind, count(*) / 2 AS links,"
    " max(utilisation) AS load, sum(payload_bytes) AS bytes FROM links WHERE run_id = ? GROUP BY 1, 2, 3 ORDER BY load";

static const char nodes_query[] =
    "SELECT node, kind, number, (SELECT total(payload_bytes) FROM links WHERE links.run_id = nodes.run_id"
    " AND from_node = node) AS sent FROM nodes WHERE run_id = ? ORDER BY kind, number";

typedef struct {
    GString *dot;
    json_t *nodes;
    double gpus, switches;
} Drawing;

static double count_nodes(const json_t *nodes, const char *kind)
{
    double count = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++)
        count += g_str_equal(json_text_at(json_array_get(nodes, i), "kind"), kind);
    return count;
}

static size_t node_index(const json_t *nodes, const char *name)
{
    size_t index = 0;
    while (index < json_array_size(nodes) && !g_str_equal(json_text_at(json_array_get(nodes, index), "node"), name))
        index++;
    return index;
}

static bool has_rows(const Drawing *drawing)
{
    return drawing->switches > 0 || drawing->gpus <= 2;
}

/* In inches. With switches there are rows: the switches, the GPUs and the host. Without, the GPUs make a ring. */
static void append_place(const Drawing *drawing, const char *kind, double number)
{
    bool is_gpu = g_str_equal(kind, "gpu"), is_switch = g_str_equal(kind, "switch");
    double radius = fmax(0.27 * drawing->gpus, 1.5), x = radius + 1.8, y = 0;
    if (has_rows(drawing)) {
        double width = 1.25 * fmax(fmax(drawing->gpus, drawing->switches), 4);
        x = width * (is_gpu || is_switch ? (number + 0.5) / (is_gpu ? drawing->gpus : drawing->switches) : 0.5);
        y = is_switch ? fmax(width / 4, 1.8) : is_gpu ? 0 : -fmax(width / 8, 1.3);
    } else if (is_gpu) {
        x = radius * sin(2 * G_PI * (number + 0.5) / drawing->gpus);
        y = radius * cos(2 * G_PI * (number + 0.5) / drawing->gpus);
    }
    g_string_append_printf(drawing->dot, "pos=\"%.2f,%.2f!\"", x, y);
}

static void append_node(const Drawing *drawing, size_t index)
{
    const json_t *node = json_array_get(drawing->nodes, index);
    const char *kind = json_text_at(node, "kind");
    g_autofree char *sent = dot_bytes(json_number_at(node, "sent"));
    g_string_append_printf(drawing->dot, "node%zu [fillcolor=\"%s\", label=<<b>", index,
                           g_str_equal(kind, "gpu") ? "#dcebf5" : "#eeeeee");
    dot_append_text(drawing->dot, json_text_at(node, "node"));
    g_string_append_printf(drawing->dot, "</b><br/><font point-size=\"9\">sent %s</font>>, ", sent);
    append_place(drawing, kind, json_number_at(node, "number"));
    g_string_append(drawing->dot, "];\n");
}

/* By the order of their names, a GPU is at the edge's tail. */
static void append_edge(const Drawing *drawing, const json_t *edge, double highest)
{
    bool is_pcie = g_str_equal(json_text_at(edge, "kind"), "pcie"), is_used = json_number_at(edge, "bytes") > 0;
    double load = json_number_at(edge, "load"), links = json_number_at(edge, "links");
    const char *tail = json_text_at(edge, "a"), *head = json_text_at(edge, "b");
    g_autofree char *bytes = dot_bytes(json_number_at(edge, "bytes"));
    Heat heat = dot_heat(share_of(load, highest));
    g_string_append_printf(drawing->dot, "node%zu -> node%zu [color=\"%s\", penwidth=%.1f, style=%s, ",
                           node_index(drawing->nodes, tail), node_index(drawing->nodes, head),
                           is_used ? heat.fill : "#c8c8c8", is_used ? 1.2 + 0.5 * sqrt(links) : 0.8,
                           is_pcie ? "dashed" : "solid");
    if (has_rows(drawing) && !g_str_has_prefix(head, "gpu"))
        g_string_append(drawing->dot, is_pcie ? "tailport=s, headport=n, " : "tailport=n, headport=s, ");
    g_string_append_printf(drawing->dot, "tooltip=\"%.0f x %s: %s, %.0f%% busy\"];\n", links,
                           is_pcie ? "PCIe" : "NVLink", bytes, 100 * load);
}

char *dot_system(Sql *sql, int64_t run_id)
{
    rows_start(sql, nodes_query, run_id);
    g_autoptr(json_t) nodes = rows_as_objects(sql);
    rows_start(sql, edges_query, run_id);
    g_autoptr(json_t) edges = rows_as_objects(sql);
    if (!json_array_size(nodes))
        return NULL;
    double highest = json_number_at(json_array_get(edges, json_array_size(edges) - 1), "load");

    rows_start(sql, "SELECT count(estimate) FROM launches WHERE run_id = ?", run_id);
    g_autofree char *title = g_strdup_printf("NVLink (solid) and PCIe (dashed) in run %" PRId64 "%s; grey is unused",
                                             run_id, sql_only_integer(sql) ? " (estimated)" : "");
    Drawing drawing = { dot_begin(title, "share of the run that a link was busy", highest > 0 ? highest : 1), nodes,
                        count_nodes(nodes, "gpu"), count_nodes(nodes, "switch") };
    g_string_append(drawing.dot, "layout=neato; outputorder=edgesfirst; edge [dir=none];\n");
    /* In a ring, a straight edge to the host would pass behind other GPUs, and seem to end there. */
    if (!has_rows(&drawing))
        g_string_append(drawing.dot, "splines=true; esep=\"+12\"; sep=\"+16\";\n");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        append_node(&drawing, i);
    for (size_t i = 0; i < json_array_size(edges); i++)
        append_edge(&drawing, json_array_get(edges, i), highest);
    return dot_end(drawing.dot);
}
