#include "sim/host/json.h"

#include <math.h>
#include <stdlib.h>

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double json_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

json_t *json_from_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *json_from_number(double value)
{
    if (!isfinite(value))
        return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    bool is_whole = value == trunc(value) && fabs(value) < 0x1p63 && !(value == 0 && signbit(value));
    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

double json_to_number(const json_t *value)
{
    return json_is_string(value) ? g_ascii_strtod(json_string_value(value), NULL) : json_number_value(value);
}

json_t *json_from_path(const char *path)
{
    g_autofree char *escaped = path ? g_strescape(path, NULL) : NULL;
    return json_string(escaped);
}

char *json_to_path(const json_t *value)
{
    return json_is_string(value) ? g_strcompress(json_string_value(value)) : NULL;
}

json_t *json_from_error(const char *message)
{
    return json_pack("{s:o}", "error", json_from_text(message));
}

static void append_plain(GString *text, const json_t *value)
{
    for (int digits = 15;; digits++) {
        char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
        bool is_exact = !json_is_real(value) || digits == 17 || g_ascii_strtod(dumped, NULL) == json_real_value(value);
        if (is_exact)
            g_string_append(text, dumped);
        free(dumped);
        if (is_exact)
            return;
    }
}

static void append_value(GString *text, json_t *value, int indent);

static void append_object(GString *text, json_t *object, int indent)
{
    const char *separator = "{";
    const char *key;
    json_t *member;
    json_object_foreach (object, key, member) {
        g_autoptr(json_t) name = json_string(key);
        g_string_append_printf(text, "%s\n%*s", separator, indent + 1, "");
        append_plain(text, name);
        g_string_append(text, ": ");
        append_value(text, member, indent + 1);
        separator = ",";
    }
    g_string_append_printf(text, "\n%*s}", indent, "");
}

static void append_value(GString *text, json_t *value, int indent)
{
    if (json_object_size(value) > 0) {
        append_object(text, value, indent);
    } else if (json_array_size(value) > 0) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(text, i == 0 ? "[" : ", ");
            append_value(text, json_array_get(value, i), indent);
        }
        g_string_append_c(text, ']');
    } else {
        append_plain(text, value);
    }
}

char *json_format(json_t *value)
{
    GString *text = g_string_new(NULL);
    append_value(text, value, 0);
    return g_string_free(g_string_append_c(text, '\n'), false);
}
