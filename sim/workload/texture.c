/* Reads a [texture] or a [surface] section. Each is a small buffer that holds the object, so its address is the handle.
 */
#include "sim/workload/reader.h"

#include <inttypes.h>

/* The most that CUDA allows along an axis: of linear memory, of an array, and of one with levels or layers. */
enum { MAX_MIPMAPPED_TEXELS = 1 << 15, MAX_LAYERS = 2048 };

static bool read_flag(const IniSection *section, const char *key, const char *off, const char *on, uint8_t *flag,
                      GError **error)
{
    uint32_t choice = 0;
    bool read = section_read_choice(section, key, (const char *[]){ off, on, NULL }, &choice, error);
    *flag = (uint8_t)choice;
    return read;
}

static bool read_format(TexelFormat *format, const IniSection *section, const BufferSpec *texels, GError **error)
{
    const IniEntry *stated = ini_section_find(section, "type");
    const ElementType *type = stated ? element_type_find(stated->value, stated->where, error) : texels->type;
    uint32_t shift = 0;
    if (!type || !section_read_choice(section, "channels", (const char *[]){ "1", "2", "4", NULL }, &shift, error))
        return false;
    ChannelKind kind = element_is_float(type)         ? CHANNEL_FLOAT
                       : type->kind == ELEMENT_SIGNED ? CHANNEL_SIGNED
                                                      : CHANNEL_UNSIGNED;
    *format = (TexelFormat){ (uint8_t)kind, (uint8_t)type->bytes, (uint8_t)(1 << shift) };
    return (type->bytes <= sizeof(uint32_t) && type->kind != ELEMENT_BF16) ||
           input_error(error, section_where(section, "type"),
                       "a channel cannot be %s: it is f16, f32 or an integer of up to 32 bits", type->name);
}

/* A Texture so far has only its format, and the offset of its texels. */
static bool read_shape(Texture *texture, const IniSection *section, const Sampler *sampler, GError **error)
{
    Image image = texture->image;
    const IniEntry *size = ini_section_find(section, "size");
    uint8_t is_linear = 0, is_cube = 0;
    uint32_t levels = 0;
    if (!workload_read_shape(size->value, "size", size->where, image.size, error) ||
        !read_flag(section, "layout", "array", "linear", &is_linear, error) ||
        !read_flag(section, "cube", "no", "yes", &is_cube, error) ||
        !section_read_count(section, "layers", 1, MAX_LAYERS, &image.layers, error) ||
        !section_read_count(section, "levels", 1, g_bit_storage(image.size[0] | image.size[1] | image.size[2]), &levels,
                            error))
        return false;
    g_auto(GStrv) sizes = input_split_list(size->value);
    uint32_t dimensions = g_strv_length(sizes), longest = MAX(MAX(image.size[0], image.size[1]), image.size[2]);
    bool is_layered = ini_section_find(section, "layers");
    image.is_array = !is_linear;
    image.is_mipmapped = ini_section_find(section, "levels") != NULL;
    if (is_linear && (!sampler || dimensions > 2 || is_layered || is_cube || image.is_mipmapped))
        return input_error(error, section_where(section, "layout"),
                           "only a texture of one or two dimensions, without layers, faces or levels, can be linear");
    if ((is_layered && dimensions > 2) || (is_cube && (dimensions != 2 || image.size[0] != image.size[1])))
        return input_error(error, size->where, "%s",
                           is_cube ? "a cubemap's faces are square" : "a layer has one or two dimensions");
    uint32_t most = is_linear && dimensions == 1                                    ? TEXTURE_MAX_LINEAR_TEXELS
                    : dimensions > 2 || is_layered || is_cube || image.is_mipmapped ? MAX_MIPMAPPED_TEXELS
                                                                                    : TEXTURE_MAX_TEXELS;
    if (longest > most)
        return input_error(error, size->where, "this kind of %s has at most %u texels along an axis", section->kind,
                           most);
    image.layers *= is_cube ? CUBE_FACES : 1;
    image.levels = (uint8_t)levels;
    uint32_t row_bytes = dimensions > 1 ? image.size[0] * texel_bytes(image.format) : 0;
    if (!section_read_count(section, "pitch", row_bytes, INT32_MAX, &image.pitch_bytes, error))
        return false;
    if (ini_section_find(section, "pitch") && (!is_linear || dimensions != 2))
        return input_error(error, section_where(section, "pitch"),
                           "only a linear layout of two dimensions has a pitch");
    *texture = texture_of_image(&image, dimensions, is_layered, is_cube, sampler);
    return true;
}

/* Exactly `count` elements. Without the key, the values are left as they are. */
static bool read_words(const IniSection *section, const char *key, const char *type, uint32_t count, void *words,
                       GError **error)
{
    const IniEntry *entry = ini_section_find(section, key);
    if (!entry)
        return true;
    g_auto(GStrv) items = entry_read_numbers(entry, count, error);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (!element_read_bits(element_type_find(type, NULL, NULL), items[i], true, entry->where, &bits, error))
            return false;
        memcpy((uint32_t *)words + i, &bits, sizeof(uint32_t));
    }
    return true;
}

/* One mode serves for all the axes that follow it. */
static bool read_address_modes(Sampler *sampler, const IniSection *section, GError **error)
{
    static const char *const names[] = {
        [ADDRESS_WRAP] = "wrap", [ADDRESS_CLAMP] = "clamp", [ADDRESS_MIRROR] = "mirror", [ADDRESS_BORDER] = "border"
    };
    const IniEntry *entry = ini_section_find(section, "address");
    g_auto(GStrv) modes = input_split_list(entry ? entry->value : "clamp");
    uint32_t count = g_strv_length(modes);
    for (uint32_t axis = 0; axis < TEXTURE_AXES; axis++) {
        uint8_t *mode = &sampler->address_modes[axis];
        while (count && *mode < G_N_ELEMENTS(names) &&
               g_ascii_strcasecmp(modes[MIN(axis, count - 1)], names[*mode]) != 0)
            ++*mode;
        if (!count || count > TEXTURE_AXES || *mode == G_N_ELEMENTS(names))
            return input_error(error, section_where(section, "address"),
                               "address takes one to three of wrap, clamp, mirror and border");
    }
    return true;
}

static bool read_sampler(Sampler *sampler, const IniSection *section, TexelFormat format, GError **error)
{
    uint32_t reading = 0;
    float range[] = { 0, TEXTURE_MAX_LEVELS };
    if (!section_read_choice(section, "read", (const char *[]){ "element", "normalized", "srgb", NULL }, &reading,
                             error))
        return false;
    bool gives_floats = format.kind == CHANNEL_FLOAT || reading;
    if (!read_address_modes(sampler, section, error) ||
        !read_flag(section, "coordinates", "texels", "normalized", &sampler->normalises_coordinates, error) ||
        !read_flag(section, "filter", "point", "linear", &sampler->filters, error) ||
        !read_flag(section, "level_filter", "point", "linear", &sampler->filters_levels, error) ||
        !read_flag(section, "seamless", "no", "yes", &sampler->is_seamless, error) ||
        !read_words(section, "border", gives_floats ? "f32" : "s32", TEXTURE_CHANNELS, sampler->border, error) ||
        !read_words(section, "level_bias", "f32", 1, &sampler->level_bias, error) ||
        !read_words(section, "level_range", "f32", 2, range, error))
        return false;
    sampler->reads_normalised = reading > 0;
    sampler->is_srgb = reading > 1;
    sampler->least_level = range[0];
    sampler->greatest_level = range[1];
    if (reading && (format.kind == CHANNEL_FLOAT || format.channel_bytes > 2 ||
                    (sampler->is_srgb && (format.kind != CHANNEL_UNSIGNED || format.channel_bytes > 1))))
        return input_error(error, section_where(section, "read"),
                           "only integers of 8 or 16 bits can be normalized, and only u8 can be srgb");
    return gives_floats || !(sampler->filters || sampler->filters_levels) ||
           input_error(error, section->where, "integers cannot be filtered; add read = normalized");
}

bool texture_spec_read(BufferSpec *object, const IniSection *section, const Workload *workload, GError **error)
{
    *object = (BufferSpec){
        g_strdup(section->name), g_strdup(section->where), element_type_find("u8", NULL, NULL), sizeof(Texture),
        sizeof(Texture),         .fill.kind = FILL_ZERO,   .texture = g_new0(Texture, 1)
    };
    const IniEntry *buffer = ini_section_find(section, "buffer");
    if (!workload_is_buffer_name(section->name) || !buffer || !ini_section_find(section, "size"))
        return input_error(error, section->where, "a %s needs a name such as a buffer has, a buffer and a size",
                           section->kind);
    Image *image = &object->texture->image;
    Sampler sampler = { 0 };
    bool is_texture = g_str_equal(section->kind, "texture");
    if (!workload_read_pointer(workload, buffer->value, buffer->where, &object->texels, &image->address, error))
        return false;
    const BufferSpec *texels = &workload->buffers[object->texels];
    if (texels->texture || texels->copies || image->address % TILE_ROW_BYTES)
        return input_error(error, buffer->where, "texels start in a [buffer], at a multiple of %d bytes",
                           TILE_ROW_BYTES);
    object->device = texels->device;
    if (!read_format(&image->format, section, texels, error) ||
        (is_texture && !read_sampler(&sampler, section, image->format, error)) ||
        !read_shape(object->texture, section, is_texture ? &sampler : NULL, error))
        return false;
    uint64_t bytes = MAX(image_bytes(image), (uint64_t)image->size[0] * texel_bytes(image->format));
    return bytes <= texels->bytes - image->address ||
           input_error(error, buffer->where, "the %s needs %" PRIu64 " bytes, and '%s' has %" PRIu64 "%s",
                       section->kind, bytes, buffer->value, texels->bytes - image->address,
                       image->is_array ? "; an array's rows are padded to 64 bytes, and its slices to 8 rows" : "");
}

void texture_spec_place(const BufferSpec *object, const uint64_t *addresses, void *memory)
{
    Texture texture = *object->texture;
    texture.image.address += addresses[object->texels];
    memcpy(memory, &texture, sizeof texture);
}
