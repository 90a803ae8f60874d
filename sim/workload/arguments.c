/* Reads `args` into a kernel's parameters. */
#include "sim/workload/reader.h"

#include <inttypes.h>

enum { POINTER_BYTES = 8, MAX_STRUCT_DEPTH = 32 };

/* An argument, or a member of one, laid out from offset 0. */
typedef struct {
    GByteArray *bytes;
    GArray *pointers; /* of PointerArgument */
    uint32_t align_bytes;
} Value;

static Value value_new(void)
{
    return (Value){ g_byte_array_new(), g_array_new(FALSE, FALSE, sizeof(PointerArgument)), 1 };
}

static void value_clear(Value *value)
{
    g_byte_array_unref(value->bytes);
    g_array_unref(value->pointers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Value, value_clear)

static void pad(Value *value, uint32_t align_bytes)
{
    const uint8_t zero = 0;
    while (value->bytes->len % align_bytes)
        g_byte_array_append(value->bytes, &zero, 1);
    value->align_bytes = MAX(value->align_bytes, align_bytes);
}

static void set_scalar(Value *value, uint64_t bits, uint32_t bytes)
{
    g_byte_array_append(value->bytes, (const uint8_t *)&bits, bytes);
    value->align_bytes = bytes;
}

static void copy_pointers(GArray *to, const Value *from, uint32_t offset_bytes)
{
    for (guint i = 0; i < from->pointers->len; i++) {
        PointerArgument pointer = g_array_index(from->pointers, PointerArgument, i);
        pointer.offset_bytes += offset_bytes;
        g_array_append_val(to, pointer);
    }
}

GStrv workload_split_arguments(const char *text)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    int depth = 0;
    bool is_empty = !text[strspn(text, " \t")];
    for (const char *start = text, *c = text; !is_empty; c++) {
        depth += (*c == '{') - (*c == '}');
        if (*c && (*c != ',' || depth != 0))
            continue;
        g_autofree char *part = g_strndup(start, (size_t)(c - start));
        g_strv_builder_add(parts, g_strstrip(part));
        start = c + 1;
        is_empty = !*c;
    }
    return g_strv_builder_end(parts);
}

typedef struct {
    const Workload *workload;
    const char *where; /* names the argument too */
    GError **error;
} Reader;

static bool read_number(const Reader *reader, const char *text, const ElementType *type, Value *value)
{
    uint64_t bits = 0;
    if (!element_read_bits(type, text, true, reader->where, &bits, reader->error))
        return false;
    set_scalar(value, bits, type->bytes);
    return true;
}

bool workload_read_pointer(const Workload *workload, const char *text, const char *where, uint32_t *buffer,
                           uint64_t *offset_bytes, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*text ? text : " ", "+", 2);
    *offset_bytes = 0;
    return workload_find_buffer(workload, g_strstrip(parts[0]), where, buffer, error) &&
           (!parts[1] || input_read_count(g_strstrip(parts[1]), "the offset in bytes", 0,
                                          workload->buffers[*buffer].bytes, where, offset_bytes, error));
}

static bool read_pointer(const Reader *reader, const char *text, Value *value)
{
    PointerArgument pointer = { 0 };
    uint64_t offset_bytes = 0;
    if (!workload_read_pointer(reader->workload, text, reader->where, &pointer.buffer, &offset_bytes, reader->error))
        return false;
    g_array_append_val(value->pointers, pointer);
    set_scalar(value, offset_bytes, POINTER_BYTES);
    return true;
}

static void set_map(const Reader *reader, uint32_t index, Value *value)
{
    const TensorMapSpec *spec = &reader->workload->maps[index];
    PointerArgument pointer = { .buffer = spec->buffer, .map = index + 1 };
    g_array_append_val(value->pointers, pointer);
    g_byte_array_append(value->bytes, (const uint8_t *)&spec->map, TENSOR_MAP_BYTES);
    value->align_bytes = TENSOR_MAP_ALIGN_BYTES;
}

static bool read_value(const Reader *reader, const char *text, const ElementType *type, uint32_t depth, Value *value);

static bool read_struct(const Reader *reader, const char *text, uint32_t depth, Value *value)
{
    if (!g_str_has_suffix(text, "}"))
        return input_error(reader->error, reader->where, "a struct must end with '}'");
    if (depth == MAX_STRUCT_DEPTH)
        return input_error(reader->error, reader->where, "structs nest at most %d deep", MAX_STRUCT_DEPTH);
    g_autofree char *inside = g_strndup(text + 1, strlen(text) - 2);
    g_auto(GStrv) members = workload_split_arguments(inside);
    if (!members[0])
        set_scalar(value, 0, 1); /* as C++ lays out an empty struct */
    for (char **member_text = members; *member_text; member_text++) {
        g_auto(Value) member = value_new();
        if (!read_value(reader, *member_text, NULL, depth + 1, &member))
            return false;
        pad(value, member.align_bytes);
        copy_pointers(value->pointers, &member, value->bytes->len);
        g_byte_array_append(value->bytes, member.bytes->data, member.bytes->len);
    }
    pad(value, value->align_bytes);
    return true;
}

/* `type` is what a plain number is read as, or NULL where nothing tells. */
static bool read_value(const Reader *reader, const char *text, const ElementType *type, uint32_t depth, Value *value)
{
    if (!*text)
        return input_error(reader->error, reader->where, "a value is missing beside a comma");
    if (*text == '{')
        return read_struct(reader, text, depth, value);
    uint32_t map = 0;
    if (workload_find_map(reader->workload, text, &map)) {
        set_map(reader, map, value);
        return true;
    }

    g_auto(GStrv) words = g_strsplit_set(text, " \t", 2);
    const ElementType *stated = words[1] ? element_type_find(words[0], NULL, NULL) : NULL;
    if (stated && !strchr(g_strstrip(words[1]), ' '))
        return read_number(reader, words[1], stated, value);

    double real = 0;
    bool is_buffer = g_hash_table_contains(reader->workload->buffers_by_name, text);
    if (is_buffer || (!input_parse_real(text, &real) && (g_ascii_isalpha(*text) || *text == '_')))
        return read_pointer(reader, text, value);
    if (!type)
        return input_error(reader->error, reader->where,
                           "this is a struct, so a number needs its type, as in {s32 5, f32 1.5}; '%s' has none", text);
    return read_number(reader, text, type, value);
}

const ElementType *workload_param_type(const PtxVariable *param)
{
    if (param->is_array || param->vector_length > 1)
        return NULL;
    g_autofree char *name = g_strdup(param->type.name);
    if (param->type.kind == PTX_KIND_BITS)
        *name = 'u';
    return element_type_find(name, NULL, NULL);
}

static bool read_argument(const Reader *reader, const char *text, const PtxVariable *param, LaunchSpec *launch)
{
    g_auto(Value) value = value_new();
    const ElementType *type = workload_param_type(param);
    if (!read_value(reader, text, type, 0, &value))
        return false;
    if (value.pointers->len && type && (element_is_float(type) || type->bytes != POINTER_BYTES))
        return input_error(reader->error, reader->where, "'%s' is a buffer, but the parameter is .%s", text,
                           param->type.name);
    if (*text == '{' && param->align_bytes <= param->size_bytes)
        pad(&value, MAX(param->align_bytes, 1));
    if (value.bytes->len != param->size_bytes)
        return input_error(reader->error, reader->where, "'%s' has %u bytes, but the parameter has %" PRIu64, text,
                           value.bytes->len, param->size_bytes);
    memcpy(launch->params + param->offset_bytes, value.bytes->data, value.bytes->len);
    copy_pointers(launch->pointers, &value, param->offset_bytes);
    return true;
}

static char *describe_params(const PtxFunction *kernel)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        const PtxVariable *param = kernel->params[i];
        g_string_append(text, i ? ", " : "");
        if (workload_param_type(param))
            g_string_append(text, param->type.name);
        else
            g_string_append_printf(text, "{%" PRIu64 " bytes}", param->size_bytes);
    }
    return g_string_free(text, FALSE);
}

bool launch_spec_read_arguments(LaunchSpec *launch, const Workload *workload, const char *text, const char *where,
                                GError **error)
{
    const PtxFunction *kernel = launch->kernel;
    launch->params = g_malloc0(MAX(kernel->param_bytes, 1));
    launch->pointers = g_array_new(FALSE, FALSE, sizeof(PointerArgument));

    g_auto(GStrv) arguments = workload_split_arguments(text);
    if (g_strv_length(arguments) != kernel->param_count) {
        if (g_strv_contains((const char *const *)arguments, ""))
            return input_error(error, where, "an argument is empty: there is a comma too many");
        g_autofree char *params = describe_params(kernel);
        return input_error(error, where, "%s(%s) takes %u argument%s, but has %u", kernel->name, params,
                           kernel->param_count, kernel->param_count == 1 ? "" : "s", g_strv_length(arguments));
    }
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        g_autofree char *place = g_strdup_printf("%s: argument %u", where, i + 1);
        if (!read_argument(&(Reader){ workload, place, error }, arguments[i], kernel->params[i], launch))
            return false;
    }
    return true;
}

uint8_t *launch_spec_params(const LaunchSpec *launch, const uint64_t *addresses, const TensorMap *maps)
{
    uint8_t *params = g_memdup2(launch->params, MAX(launch->kernel->param_bytes, 1));
    for (guint i = 0; i < launch->pointers->len; i++) {
        PointerArgument pointer = g_array_index(launch->pointers, PointerArgument, i);
        if (pointer.map) {
            memcpy(params + pointer.offset_bytes, &maps[pointer.map - 1], TENSOR_MAP_BYTES);
            continue;
        }
        uint64_t address = 0;
        memcpy(&address, params + pointer.offset_bytes, sizeof address);
        address += addresses[pointer.buffer];
        memcpy(params + pointer.offset_bytes, &address, sizeof address);
    }
    return params;
}
