/* Reads a [tensormap] section. The rules are those of cuTensorMapEncodeTiled, in the CUDA Driver API reference. */
#include "sim/workload/reader.h"

#include <inttypes.h>

/* Without the key, the values are left as they are. */
static bool read_list(const IniSection *section, const char *key, uint32_t count, uint64_t min, uint64_t max,
                      uint64_t *values, GError **error)
{
    const IniEntry *entry = ini_section_find(section, key);
    if (!entry)
        return true;
    g_auto(GStrv) items = entry_read_numbers(entry, count, error);
    if (!items)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!input_read_count(items[i], key, min, max, entry->where, &values[i], error))
            return false;
    return true;
}

/* The hardware knows no signed type of fewer than 32 bits. */
static DataType data_type(const ElementType *type)
{
    static const DataType floats[] = {
        [ELEMENT_F16] = TYPE_F16, [ELEMENT_BF16] = TYPE_BF16, [ELEMENT_F32] = TYPE_F32, [ELEMENT_F64] = TYPE_F64
    };
    if (element_is_float(type))
        return floats[type->kind];
    if (type->bytes < sizeof(uint32_t))
        return type->bytes == 1 ? TYPE_U8 : TYPE_U16;
    if (type->kind == ELEMENT_SIGNED)
        return type->bytes == sizeof(uint32_t) ? TYPE_S32 : TYPE_S64;
    return type->bytes == sizeof(uint32_t) ? TYPE_U32 : TYPE_U64;
}

static bool read_elements(TensorMapSpec *spec, const IniSection *section, const Workload *workload, GError **error)
{
    const IniEntry *buffer = ini_section_find(section, "buffer"), *stated = ini_section_find(section, "type");
    TensorMap *map = &spec->map;
    if (!workload_read_pointer(workload, buffer->value, buffer->where, &spec->buffer, &map->address, error))
        return false;
    if (map->address % BULK_UNIT_BYTES)
        return input_error(error, buffer->where, "a tensor starts at a multiple of %d bytes", BULK_UNIT_BYTES);
    bool is_tf32 = stated && g_ascii_strcasecmp(stated->value, "tf32") == 0;
    const ElementType *type = stated ? element_type_find(is_tf32 ? "f32" : stated->value, stated->where, error)
                                     : workload->buffers[spec->buffer].type;
    uint32_t fills_nan = 0;
    if (!type || !section_read_choice(section, "outside", (const char *[]){ "zero", "nan", NULL }, &fills_nan, error))
        return false;
    map->type = (uint8_t)(is_tf32 ? TYPE_TF32 : data_type(type));
    map->strides_bytes[0] = type->bytes;
    map->fills_nan = (uint8_t)fills_nan;
    return !fills_nan || element_is_float(type) ||
           input_error(error, section_where(section, "outside"), "%s has no NaN", type->name);
}

static bool read_shape(TensorMap *map, const IniSection *section, GError **error)
{
    const IniEntry *size = ini_section_find(section, "size");
    g_auto(GStrv) sizes = input_split_list(size->value);
    uint32_t rank = g_strv_length(sizes);
    if (rank < 1 || rank > TENSOR_MAX_RANK)
        return input_error(error, size->where, "size takes one to %d sizes, separated by commas", TENSOR_MAX_RANK);
    map->rank = (uint8_t)rank;
    if (!read_list(section, "size", rank, 1, TENSOR_MAX_SIZE, map->sizes, error))
        return false;
    for (uint32_t i = 1; i < rank; i++)
        map->strides_bytes[i] = (uint64_t)MIN((WideInt)map->strides_bytes[i - 1] * map->sizes[i - 1], UINT64_MAX);
    if (!read_list(section, "stride", rank - 1, 0, TENSOR_MAX_STRIDE_BYTES, map->strides_bytes + 1, error))
        return false;
    for (uint32_t i = 1; i < rank; i++)
        if (!tensor_stride_is_valid(map->strides_bytes[i]))
            return input_error(error, section_where(section, "stride"),
                               "dimension %u has a stride of %" PRIu64 " bytes; it must be a multiple of %d below 2^40",
                               i, map->strides_bytes[i], BULK_UNIT_BYTES);
    return true;
}

static bool read_box(TensorMap *map, const IniSection *section, GError **error)
{
    uint64_t box[TENSOR_MAX_RANK] = { 0 }, steps[TENSOR_MAX_RANK] = { 1, 1, 1, 1, 1 };
    uint32_t swizzle = 0;
    if (!read_list(section, "box", map->rank, 1, TENSOR_MAX_BOX, box, error) ||
        !read_list(section, "step", map->rank, 1, TENSOR_MAX_STEP, steps, error) ||
        !section_read_choice(section, "swizzle", (const char *[]){ "none", "32", "64", "128", NULL }, &swizzle, error))
        return false;
    for (uint32_t i = 0; i < map->rank; i++) {
        map->box[i] = (uint16_t)box[i];
        map->steps[i] = (uint8_t)steps[i];
    }
    map->swizzle_bytes = tensor_swizzle_bytes(swizzle);
    if (!tensor_row_is_valid(map))
        return input_error(error, section_where(section, "box"),
                           "a row of the box has %" PRIu64
                           " bytes; it must be a multiple of %d, and fit in the swizzle",
                           box[0] * map->strides_bytes[0], BULK_UNIT_BYTES);
    return steps[0] == 1 || input_error(error, section_where(section, "step"), "the first dimension's step must be 1");
}

bool tensor_map_spec_read(TensorMapSpec *spec, const IniSection *section, const Workload *workload, GError **error)
{
    static const char *const needed[] = { "buffer", "size", "box" };
    *spec = (TensorMapSpec){ g_strdup(section->name), g_strdup(section->where), .map.mark = TENSOR_MAP_MARK };
    if (!workload_is_buffer_name(spec->name) || g_hash_table_contains(workload->buffers_by_name, spec->name))
        return input_error(error, section->where, "a tensor map needs a name such as a buffer has, but of its own");
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!ini_section_find(section, needed[i]))
            return input_error(error, section->where, "tensor map '%s' needs a %s", spec->name, needed[i]);
    return read_elements(spec, section, workload, error) && read_shape(&spec->map, section, error) &&
           read_box(&spec->map, section, error);
}

bool workload_find_map(const Workload *workload, const char *name, uint32_t *index)
{
    const TensorMapSpec *spec = g_hash_table_lookup(workload->maps_by_name, name);
    *index = spec ? (uint32_t)(spec - workload->maps) : 0;
    return spec != NULL;
}

bool buffer_spec_check_maps(const BufferSpec *buffer, const Workload *workload, GError **error)
{
    uint32_t index;
    for (char **name = buffer->fill.map_names; name && *name; name++)
        if (!workload_find_map(workload, *name, &index))
            return input_error(error, buffer->where, "no tensor map '%s'; declare it with [tensormap %s]", *name,
                               *name);
    return true;
}

void buffer_spec_place_maps(const BufferSpec *buffer, const Workload *workload, const TensorMap *maps, void *memory)
{
    uint32_t index;
    for (size_t i = 0; buffer->fill.map_names && buffer->fill.map_names[i]; i++)
        if (workload_find_map(workload, buffer->fill.map_names[i], &index))
            memcpy((uint8_t *)memory + i * TENSOR_MAP_BYTES, &maps[index], TENSOR_MAP_BYTES);
}
