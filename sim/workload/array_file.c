/* Arrays in files: raw little-endian elements, or NumPy's .npy (its format is in numpy.lib.format). */
#include "sim/host/files.h"
#include "sim/workload/reader.h"

#include <inttypes.h>
#include <stdio.h>

#define NPY_MAGIC "\x93NUMPY"
enum { NPY_MAGIC_BYTES = 6, NPY_LENGTH_OFFSET = 8, NPY_ALIGN_BYTES = 64 };

static bool is_npy_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && g_ascii_strcasecmp(extension, ".npy") == 0;
}

/* The header is a Python dict. This gives what the pattern's group matches in it, or "". */
static char *npy_field(const char *header, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup("");
}

static bool npy_check_header(const char *header, const ElementType *type, size_t data_bytes, const char *where,
                             GError **error)
{
    g_autofree char *descr = npy_field(header, "descr['\"]\\s*:\\s*['\"]([^'\"]+)");
    g_autofree char *order = npy_field(header, "fortran_order['\"]\\s*:\\s*(\\w+)");
    g_autofree char *shape = npy_field(header, "shape['\"]\\s*:\\s*\\(([^)]*)");

    const char *twin = type->kind == ELEMENT_BF16 ? "V2" : g_str_equal(type->name, "u8") ? "b1" : type->npy;
    if (!*descr || !strchr("<|=", *descr) || !(g_str_equal(descr + 1, type->npy) || g_str_equal(descr + 1, twin)))
        return input_error(error, where, "its dtype is '%s', but %s needs '<%s'; convert it with astype()", descr,
                           type->name, type->npy);
    if (!g_str_equal(order, "False"))
        return input_error(error, where, "it is not in C order; convert it with numpy.ascontiguousarray()");

    g_auto(GStrv) sizes = input_split_list(shape);
    double bytes = type->bytes; /* exact for any size that a file can have */
    for (char **text = sizes; *text; text++) {
        uint64_t size = 1;
        if (**text && !input_read_count(*text, "its shape", 0, UINT64_MAX, where, &size, error))
            return false;
        bytes *= (double)size;
    }
    if (bytes != (double)data_bytes)
        return input_error(error, where, "its shape is (%s), but it holds %zu bytes", shape, data_bytes);
    return true;
}

static GBytes *npy_elements(GBytes *contents, const ElementType *type, const char *where, GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(contents, &size);
    uint32_t header_bytes = 0;
    size_t header_start = NPY_LENGTH_OFFSET + sizeof header_bytes;
    bool is_npy = size >= header_start && memcmp(data, NPY_MAGIC, NPY_MAGIC_BYTES) == 0;
    if (is_npy) {
        header_start -= data[NPY_MAGIC_BYTES] == 1 ? 2 : 0; /* version 1 has a 16-bit length */
        memcpy(&header_bytes, data + NPY_LENGTH_OFFSET, header_start - NPY_LENGTH_OFFSET);
    }
    size_t start = header_start + header_bytes;
    if (!is_npy || start > size) {
        input_set_error(error, where, "it is not a whole .npy file");
        return NULL;
    }
    g_autofree char *header = g_strndup(data + header_start, header_bytes);
    if (!npy_check_header(header, type, size - start, where, error))
        return NULL;
    return g_bytes_new_from_bytes(contents, start, size - start);
}

GBytes *array_file_elements(GBytes *contents, bool is_npy, const ElementType *type, const char *where, GError **error)
{
    g_autoptr(GBytes) elements = is_npy ? npy_elements(contents, type, where, error) : g_bytes_ref(contents);
    if (!elements)
        return NULL;
    size_t bytes = g_bytes_get_size(elements);
    if (bytes > 0 && bytes % type->bytes == 0)
        return g_steal_pointer(&elements);
    input_set_error(error, where, "it holds %zu bytes, which is not one or more whole %s elements", bytes, type->name);
    return NULL;
}

GBytes *array_file_read(const IniFile *file, const char *path, const ElementType *type, const char *where,
                        GError **error)
{
    g_autofree char *typed = input_unquote(path);
    g_autofree char *found = input_path_beside(file->path, typed);
    g_autofree char *place = g_strconcat(where, ": ", found, NULL);
    g_autoptr(GBytes) contents = input_map_file(found, where, error);
    return contents ? array_file_elements(contents, is_npy_path(found), type, place, error) : NULL;
}

static void npy_write_header(FILE *stream, const BufferSpec *buffer)
{
    enum { HEADER_BYTES = 2 * NPY_ALIGN_BYTES - NPY_LENGTH_OFFSET - 2 };
    g_autofree char *dict = g_strdup_printf("{'descr': '%c%s', 'fortran_order': False, 'shape': (%" PRIu64 ",), }",
                                            buffer->type->bytes == 1 ? '|' : '<', buffer->type->npy, buffer->count);
    fprintf(stream, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1, dict);
}

bool buffer_spec_save(const BufferSpec *buffer, const void *memory, const char *path, GError **error)
{
    FILE *stream = output_open(path, error);
    if (!stream)
        return false;
    if (is_npy_path(path))
        npy_write_header(stream, buffer);
    fwrite(memory, 1, buffer->bytes, stream);
    return output_close(stream, path, error);
}
