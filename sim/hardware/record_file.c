#include "sim/hardware/record_file.h"

#include "isa/byte_order_mark.h"
#include "sim/config/input.h"
#include "sim/hardware/output.h"
#include "sim/host/files.h"

#include <math.h>

enum { MAX_RECORD_BYTES = 64 << 20, SHA256_DIGITS = 64 };

static const char *const totalled_keys[] = {
    "cycles", "cycles_min", "cycles_max", "event_ns", "event_ns_min", "event_ns_max", NULL,
};

double launches_total(const json_t *launches, const char *key)
{
    double total = 0;
    for (size_t i = 0; i < json_array_size(launches); i++)
        total += json_number_at(json_array_get(launches, i), key);
    return total;
}

double launches_metric(const json_t *launches, const char *name)
{
    double total = 0;
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *value = json_object_get(json_object_get(json_array_get(launches, i), "metrics"), name);
        total += json_is_number(value) ? json_number_value(value) : NAN;
    }
    bool adds_up = g_str_has_suffix(name, ".sum") || g_str_has_suffix(name, ".max") || g_str_has_suffix(name, ".avg");
    return adds_up ? total : total / (double)json_array_size(launches);
}

static bool check_output(const char *path, const char *name, const json_t *output, GError **error)
{
    const char *sha256 = json_text_at(output, "sha256");
    if (!json_text_at(output, "type") || !sha256 || strlen(sha256) != SHA256_DIGITS ||
        json_array_size(json_object_get(output, "samples")) != OUTPUT_SAMPLES || !json_object_get(output, "abs_sum"))
        return input_error(error, path, "the output '%s' needs a type, a sha256, %d samples and an abs_sum", name,
                           OUTPUT_SAMPLES);
    return true;
}

static bool check_lists(const char *path, const json_t *record, GError **error)
{
    const json_t *unchanged = json_object_get(record, "unchanged");
    const json_t *launches = json_object_get(record, "launches");
    if ((unchanged && !json_is_array(unchanged)) || (launches && !json_is_array(launches)))
        return input_error(error, path, "\"unchanged\" and \"launches\" must be lists");
    for (size_t i = 0; i < json_array_size(unchanged); i++)
        if (!json_is_string(json_array_get(unchanged, i)))
            return input_error(error, path, "\"unchanged\" must list names of buffers");
    bool has_cycles = json_object_get(json_array_get(launches, 0), "cycles") != NULL;
    for (size_t i = 0; has_cycles && i < json_array_size(launches); i++)
        if (json_number_at(json_array_get(launches, i), "cycles") < 1)
            return input_error(error, path, "\"cycles\" must be a positive number");
    return true;
}

static bool check_record(const char *path, json_t *record, GError **error)
{
    double format = json_object_get(record, "format") ? json_number_at(record, "format") : 1;
    if (format < 1 || format > RECORD_FORMAT)
        return input_error(error, path, "has format %g, but this gpusim reads formats 1 to %d", format, RECORD_FORMAT);
    json_t *outputs = json_object_get(record, "outputs");
    if (!json_text_at(record, "device") || !json_is_object(outputs))
        return input_error(error, path, "not a hardware record: it needs a \"device\" and \"outputs\"");
    const char *name;
    json_t *output;
    json_object_foreach (outputs, name, output)
        if (!check_output(path, name, output, error))
            return false;
    return check_lists(path, record, error);
}

static json_t *parse_json(const char *path, GBytes *bytes, GError **error)
{
    gsize length;
    const char *text = g_bytes_get_data(bytes, &length);
    if (length == 0 || length > MAX_RECORD_BYTES) {
        input_set_error(error, path, "a record must have from 1 byte to %d MiB", MAX_RECORD_BYTES >> 20);
        return NULL;
    }
    size_t start = byte_order_mark_bytes(text, length);
    json_error_t problem;
    /* A u64 sample may be past what Jansson's integers hold. */
    json_t *record =
        json_loadb(text + start, length - start, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &problem);
    if (!record)
        g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT, "%s:%d: %s", path, problem.line, problem.text);
    return record;
}

json_t *record_parse(const char *path, GBytes *bytes, GError **error)
{
    g_autoptr(json_t) record = parse_json(path, bytes, error);
    if (!record)
        return NULL;
    if (json_object_get(record, "cycles") && !json_object_get(record, "launches"))
        json_object_set_new(record, "launches", json_pack("[o]", json_copy(record)));
    return check_record(path, record, error) ? g_steal_pointer(&record) : NULL;
}

json_t *record_file_read(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = input_map_file(path, NULL, error);
    return bytes ? record_parse(path, bytes, error) : NULL;
}

bool record_file_write(const char *path, json_t *record, GError **error)
{
    g_autoptr(json_t) file = json_pack("{s:i}", "format", RECORD_FORMAT);
    json_object_update(file, record);
    json_object_del(file, "launches");
    json_t *launches = json_object_get(record, "launches");
    json_t *first = json_array_get(launches, 0);
    if (json_array_size(launches) == 1) {
        json_object_update(file, first);
    } else if (first) {
        for (const char *const *key = totalled_keys; *key; key++)
            if (json_object_get(first, *key))
                json_object_set_new(file, *key, json_from_number(launches_total(launches, *key)));
        json_object_set(file, "launches", launches);
    }
    g_autofree char *text = json_format(file);
    return save_file(path, text, -1, error);
}
