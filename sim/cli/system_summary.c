/* The summary's lines on what happened between the GPUs and the host. */
#include "sim/cli/outcome.h"
#include "sim/cli/words.h"

static Words port_words(Node node, uint32_t port, bool is_pcie)
{
    return is_pcie ? words("%s", node_name(node).text) : words("%s port %u", node_name(node).text, port);
}

void busiest_link_print(const LinkLoad *load, FILE *stream)
{
    const LinkTraffic *link = &load->link;
    if (!link->total.of[LINK_PACKETS])
        return;
    bool is_pcie = link_is_pcie(link);
    fprintf(stream, "The busiest link is %s from %s to %s: %.0f%% busy, %.0f%% stalled, %s of data.\n",
            is_pcie ? "PCIe" : "NVLink", port_words(link->from, link->from_port, is_pcie).text,
            port_words(link->to, link->to_port, is_pcie).text, 100 * load->utilisation, 100 * load->stalled_share,
            size(link->total.of[LINK_PAYLOAD_BYTES]).text);
}

static void print_copies(const GArray *copies, CopyKind kind, FILE *stream)
{
    uint64_t count = 0, bytes = 0;
    Picoseconds time = 0;
    for (guint i = 0; i < copies->len; i++) {
        const CopyReport *copy = &g_array_index(copies, CopyReport, i);
        if (copy->kind != kind)
            continue;
        count++;
        bytes += copy->bytes;
        time += copy->span.end - copy->span.start;
    }
    if (count)
        fprintf(stream, "%s %s cop%s moved %s, at %.1f GB/s a copy.\n", grouped(count).text, copy_kind_name(kind),
                count == 1 ? "y" : "ies", size(bytes).text,
                (double)bytes * PICOSECONDS_PER_NANOSECOND / (double)MAX(time, 1));
}

void system_summary_print(const RunOutcome *outcome, FILE *stream)
{
    Picoseconds end = 0;
    bool is_plain = !outcome->copies->len && !outcome->busiest.link.total.of[LINK_PACKETS];
    LaunchReport launch;
    for (uint64_t i = 0; spool_read(outcome->launches, i, &launch); i++) {
        if (!launch.result.timed)
            return;
        is_plain &= launch.span.stream == 1;
        end = MAX(end, launch.span.end);
    }
    for (guint i = 0; i < outcome->copies->len; i++)
        end = MAX(end, g_array_index(outcome->copies, CopyReport, i).span.end);
    if (is_plain)
        return;
    fprintf(stream, "All streams were done after %s.\n", duration((double)end / PICOSECONDS_PER_NANOSECOND).text);
    for (CopyKind kind = 0; kind <= COPY_FILL; kind++)
        print_copies(outcome->copies, kind, stream);
    busiest_link_print(&outcome->busiest, stream);
}
