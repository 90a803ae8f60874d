/* [check] sections. */
#include "sim/workload/reader.h"

#include <inttypes.h>
#include <math.h>

static bool read_sha256(CheckSpec *check, const IniEntry *entry, GError **error)
{
    enum { DIGITS = 64 };
    check->sha256 = g_ascii_strdown(entry->value, -1);
    if (strspn(check->sha256, "0123456789abcdef") != DIGITS || check->sha256[DIGITS])
        return input_error(error, entry->where, "sha256 must be %d hex digits", DIGITS);
    return true;
}

static bool read_expected(CheckSpec *check, const IniFile *file, const IniEntry *entry, const BufferSpec *buffer,
                          GError **error)
{
    check->expected = array_file_read(file, entry->value, buffer->type, entry->where, error);
    if (check->expected && g_bytes_get_size(check->expected) != buffer->bytes)
        return input_error(error, entry->where, "the file holds %zu elements, but buffer '%s' has %" PRIu64,
                           g_bytes_get_size(check->expected) / buffer->type->bytes, buffer->name, buffer->count);
    return check->expected != NULL;
}

static bool read_formula(CheckSpec *check, const IniFile *file, const IniSection *section, const BufferSpec *buffer,
                         GError **error)
{
    BufferSpec model = { .name = buffer->name, .type = buffer->type };
    bool read = buffer_spec_read_fill(&model, file, section, "expect", error);
    bool is_formula = !model.fill.data && !model.fill.map_names;
    g_clear_pointer(&model.fill.data, g_bytes_unref);
    g_clear_pointer(&model.fill.map_names, g_strfreev);
    check->formula = model.fill;
    return read && (is_formula || input_error(error, ini_section_find(section, "expect")->where,
                                              "expect takes zero, value, iota or random; a file goes in 'file'"));
}

bool check_spec_read(CheckSpec *check, const IniFile *file, const IniSection *section, const Workload *workload,
                     GError **error)
{
    *check = (CheckSpec){ .where = g_strdup(section->where) };
    const IniEntry *sha256 = ini_section_find(section, "sha256"), *expected = ini_section_find(section, "file");
    const IniEntry *tolerance = ini_section_find(section, "tolerance"), *formula = ini_section_find(section, "expect");
    if (!workload_find_data(workload, section->name, section->where, &check->buffer, error))
        return false;
    if (!sha256 && !expected && !formula)
        return input_error(error, section->where, "a check needs 'sha256' or 'file' or 'expect'");
    if (expected && formula)
        return input_error(error, formula->where, "a check takes 'file' or 'expect', not both");
    if (tolerance && !expected && !formula)
        return input_error(error, tolerance->where, "a tolerance needs a 'file' of expected values, or 'expect'");
    if (tolerance &&
        !(input_parse_real(tolerance->value, &check->tolerance) && check->tolerance >= 0 && isfinite(check->tolerance)))
        return input_error(error, tolerance->where, "tolerance is '%s'; it must be a number from 0 up, such as 1e-5",
                           tolerance->value);
    return (!sha256 || read_sha256(check, sha256, error)) &&
           read_formula(check, file, section, &workload->buffers[check->buffer], error) &&
           (!expected || read_expected(check, file, expected, &workload->buffers[check->buffer], error));
}

static bool is_close(const ElementType *type, const void *found, const void *expected, uint64_t i, double tolerance)
{
    if (element_bits(type, found, i) == element_bits(type, expected, i))
        return true;
    if (!element_is_float(type) && tolerance == 0) /* different 64-bit integers can be one double */
        return false;
    double a = element_value(type, found, i), b = element_value(type, expected, i);
    if (!isfinite(a) || !isfinite(b))
        return isnan(a) && isnan(b);
    return fabs(a - b) <= tolerance * fmax(1, fabs(b));
}

static bool verify_elements(const CheckSpec *check, const BufferSpec *buffer, const void *memory, const void *expected,
                            GError **error)
{
    if (memcmp(memory, expected, buffer->bytes) == 0)
        return true;
    uint64_t wrong = 0, first = 0;
    for (uint64_t i = 0; i < buffer->count; i++)
        if (!is_close(buffer->type, memory, expected, i, check->tolerance) && wrong++ == 0)
            first = i;
    if (!wrong)
        return true;
    int digits = buffer->type->bytes == 8 ? 17 : 10;
    g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT,
                "%s: check failed: %s[%" PRIu64 "] is %.*g, not %.*g; %" PRIu64 " of %" PRIu64
                " elements are outside the tolerance of %g",
                check->where, buffer->name, first, digits, element_value(buffer->type, memory, first), digits,
                element_value(buffer->type, expected, first), wrong, buffer->count, check->tolerance);
    return false;
}

static bool verify_formula(const CheckSpec *check, const BufferSpec *buffer, const void *memory, GError **error)
{
    BufferSpec model = *buffer;
    model.fill = check->formula;
    g_autofree void *expected = g_try_malloc(buffer->bytes);
    if (!expected)
        return input_error(error, check->where, "the host has no room for the expected elements");
    buffer_spec_fill(&model, expected, 1);
    return verify_elements(check, buffer, memory, expected, error);
}

bool check_spec_verify(const Workload *workload, const CheckSpec *check, const void *memory, GError **error)
{
    const BufferSpec *buffer = &workload->buffers[check->buffer];
    if (check->expected && !verify_elements(check, buffer, memory, g_bytes_get_data(check->expected, NULL), error))
        return false;
    if (check->formula.kind != FILL_KEEP && !verify_formula(check, buffer, memory, error))
        return false;
    if (!check->sha256)
        return true;
    g_autofree char *found = g_compute_checksum_for_data(G_CHECKSUM_SHA256, memory, buffer->bytes);
    if (g_str_equal(found, check->sha256))
        return true;
    g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT, "%s: check failed: the SHA-256 of '%s' is %s, not %s",
                check->where, buffer->name, found, check->sha256);
    return false;
}
