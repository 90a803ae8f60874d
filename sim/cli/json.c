#include "sim/host/json.h"
#include "sim/cli/outcome.h"
#include "sim/host/files.h"
#include "sim/stats/metrics.h"

static json_t *text_value(const char *text)
{
    return text ? json_from_text(text) : json_null();
}

static json_t *shape_value(const uint32_t shape[3])
{
    return json_pack("[III]", (json_int_t)shape[0], (json_int_t)shape[1], (json_int_t)shape[2]);
}

static json_t *launch_value(const Config *config, const LaunchReport *launch)
{
    const LaunchResult *result = &launch->result;
    json_t *object = json_object(), *values = json_object();
    json_object_set_new(object, "kernel", text_value(launch->kernel->name));
    json_object_set_new(object, "number", json_integer((json_int_t)launch->number));
    json_object_set_new(object, "label", text_value(launch->label));
    json_object_set_new(object, "status", text_value(launch_status_name(result->status)));
    json_object_set_new(object, "grid", shape_value(launch->grid));
    json_object_set_new(object, "block", shape_value(launch->block));
    json_object_set_new(object, "device", json_integer(launch->span.gpu));
    json_object_set_new(object, "stream", json_integer(launch->span.stream));
    json_object_set_new(object, "start_ns", json_from_number((double)launch->span.start / PICOSECONDS_PER_NANOSECOND));
    json_object_set_new(object, "end_ns", json_from_number((double)launch->span.end / PICOSECONDS_PER_NANOSECOND));
    json_object_set_new(object, "cycles", result->timed ? json_integer((json_int_t)result->cycles) : json_null());
    json_object_set_new(object, "estimate", text_value(estimation_name(result->estimation)));
    json_object_set_new(object, "timed_blocks", json_integer((json_int_t)result->timed_blocks));
    json_object_set_new(object, "warp_instructions", json_integer((json_int_t)result->counters.warp_instructions));
    json_object_set_new(object, "registers_per_thread", json_integer(result->registers_per_thread));
    json_object_set_new(object, "occupancy_limiter", text_value(occupancy_limit_name(result->occupancy.limiter)));
    json_object_set_new(object, "metrics", values);

    g_autoptr(GArray) metrics = metrics_collect(config, launch);
    for (guint i = 0; i < metrics->len; i++) {
        const Metric *metric = &g_array_index(metrics, Metric, i);
        json_object_set_new(values, metric->name, json_from_number(metric->value));
    }
    return object;
}

static json_t *copy_value(const CopyReport *copy)
{
    return json_pack("{sssIsIsIsoso}", "kind", copy_kind_name(copy->kind), "bytes", (json_int_t)copy->bytes, "device",
                     (json_int_t)copy->span.gpu, "stream", (json_int_t)copy->span.stream, "start_ns",
                     json_from_number((double)copy->span.start / PICOSECONDS_PER_NANOSECOND), "end_ns",
                     json_from_number((double)copy->span.end / PICOSECONDS_PER_NANOSECOND));
}

static json_t *link_value(const LinkLoad *load)
{
    const LinkTraffic *link = &load->link;
    if (!link->total.of[LINK_PACKETS])
        return json_null();
    return json_pack("{sssssisssisIsIsfsf}", "kind", link_is_pcie(link) ? "pcie" : "nvlink", "from",
                     node_name(link->from).text, "from_port", (int)link->from_port, "to", node_name(link->to).text,
                     "to_port", (int)link->to_port, "packets", (json_int_t)link->total.of[LINK_PACKETS],
                     "payload_bytes", (json_int_t)link->total.of[LINK_PAYLOAD_BYTES], "utilisation", load->utilisation,
                     "stalled", load->stalled_share);
}

static json_t *run_value(const RunOutcome *outcome)
{
    json_t *object = json_object(), *warnings = json_array(), *buffers = json_array();
    json_object_set_new(object, "status", text_value(outcome->status));
    if (outcome->message)
        json_object_set_new(object, "error", text_value(outcome->message));
    json_object_set_new(object, "warnings", warnings);
    json_object_set_new(object, "version", text_value(PACKAGE_VERSION));
    json_object_set_new(object, "gpu", text_value(outcome->config ? outcome->config->gpu.name : NULL));
    json_object_set_new(object, "guessed_launch", text_value(outcome->guess));
    json_object_set_new(object, "buffers", buffers);
    json_object_set_new(object, "busiest_link", link_value(&outcome->busiest));

    for (guint i = 0; i < outcome->warnings->len; i++)
        json_array_append_new(warnings, text_value(outcome->warnings->pdata[i]));
    for (guint i = 0; i < outcome->buffers->len; i++) {
        const BufferPlace *buffer = &g_array_index(outcome->buffers, BufferPlace, i);
        json_array_append_new(buffers, json_pack("{sosIsI}", "name", text_value(buffer->name), "address",
                                                 (json_int_t)buffer->address, "bytes", (json_int_t)buffer->bytes));
    }
    return object;
}

static void print_value(json_t *value, size_t flags, FILE *stream)
{
    json_dumpf(value, stream, flags | JSON_REAL_PRECISION(10));
    json_decref(value);
}

/* Launch by launch, because there may be a million. */
void json_print(const RunOutcome *outcome, FILE *stream)
{
    fputc('{', stream);
    print_value(run_value(outcome), JSON_EMBED, stream);
    fputs(",\n \"launches\": [", stream);
    LaunchReport launch;
    for (uint64_t i = 0; spool_read(outcome->launches, i, &launch); i++) {
        fputs(i ? ",\n  " : "\n  ", stream);
        print_value(launch_value(outcome->config, &launch), 0, stream);
    }
    fputs("],\n \"copies\": [", stream);
    for (guint i = 0; outcome->copies && i < outcome->copies->len; i++) {
        fputs(i ? ",\n  " : "\n  ", stream);
        print_value(copy_value(&g_array_index(outcome->copies, CopyReport, i)), 0, stream);
    }
    fputs("]}\n", stream);
}

bool write_json_file(const RunOutcome *outcome, const char *path, GError **error)
{
    FILE *stream = output_open(path, error);
    if (stream)
        json_print(outcome, stream);
    return stream && output_close(stream, path, error);
}
