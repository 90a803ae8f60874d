/* From a handle to its object. */
#include "isa/exec/texture/unit.h"

#include <inttypes.h>

static uint64_t lane_handle(const Lanes *lanes, const Op *op, uint32_t lane)
{
    return (uint64_t)source_row(lanes, op->src[1])->u32[lane] << 32 | source_row(lanes, op->src[0])->u32[lane];
}

/* A kernel can write to an object, as to any memory. */
static bool is_sound(const Texture *texture)
{
    TexelFormat format = texture->image.format;
    bool has_format = format.kind <= CHANNEL_FLOAT && format.channel_bytes > (format.kind == CHANNEL_FLOAT) &&
                      format.channel_bytes <= 4 && format.channels <= TEXTURE_CHANNELS &&
                      __builtin_popcount(texel_bytes(format)) == 1;
    const uint32_t *size = texture->image.size;
    bool has_size = MAX(size[0], MAX(size[1], size[2])) <=
                    (texture->shape == SHAPE_1D ? TEXTURE_MAX_LINEAR_TEXELS : TEXTURE_MAX_TEXELS);
    return has_format && has_size && texture->shape <= SHAPE_CUBE && texture->layers && texture->image.levels &&
           texture->image.levels <= TEXTURE_MAX_LEVELS;
}

static bool read_object(const GlobalMemory *memory, const Op *op, uint64_t handle, Texture *texture)
{
    const Allocation *allocation = global_memory_find(memory, handle, sizeof *texture);
    if (!allocation)
        return false;
    memcpy(texture, allocation_at(allocation, handle), sizeof *texture);
    bool is_texture = texture->mark == TEXTURE_MARK, is_surface = texture->mark == SURFACE_MARK;
    return is_sound(texture) && (op->opcode == OP_TEXTURE_QUERY ? is_texture || is_surface
                                 : op->opcode == OP_TEXTURE     ? is_texture
                                                                : is_surface);
}

bool bind_next(Lanes *lanes, const Op *op, uint32_t *rest, Bound *bound)
{
    if (!*rest)
        return false;
    uint32_t first = first_lane(*rest);
    uint64_t handle = lane_handle(lanes, op, first);
    bound->mask = 0;
    FOR_LANES (lane)
        bound->mask |= (uint32_t)(lane_handle(lanes, op, lane) == handle) << lane;
    bound->mask &= *rest;
    *rest &= ~bound->mask;
    bound->texture = (Texture){ 0 };
    if (!handle)
        return true;

    const GlobalMemory *memory = lanes->warp->grid->setup.memory;
    if (!read_object(memory, op, handle, &bound->texture)) {
        const char *kind = op->opcode == OP_TEXTURE         ? "texture"
                           : op->opcode == OP_TEXTURE_QUERY ? "texture or surface"
                                                            : "surface";
        warp_fault(lanes, FAULT_ADDRESS, first, "0x%" PRIx64 " is no %s object", handle, kind);
        return false;
    }
    const Image *image = &bound->texture.image;
    bound->allocation = global_memory_nearest(memory, image->address);
    for (uint32_t i = 0; i < image->levels; i++) {
        bound->levels[i] = image_level(image, i);
        bound->levels[i].address += bound->texture.first_layer * bound->levels[i].slice_bytes;
    }
    return true;
}

/* The number of layers takes the place of the first size that the object lacks. */
uint32_t texture_query(const Bound *bound, TextureQuery query, uint32_t level)
{
    const Texture *texture = &bound->texture;
    if (level >= texture->image.levels)
        return 0;
    if (query == QUERY_IS_SIGNED)
        return texture->image.format.kind == CHANNEL_SIGNED;
    bool is_cube = texture->shape == SHAPE_CUBE;
    uint32_t axis = query, axes = is_cube ? 2 : shape_coordinates((TextureShape)texture->shape);
    if (axis < axes)
        return bound->levels[level].size[axis];
    return axis == axes && texture->is_layered ? texture->layers / (is_cube ? CUBE_FACES : 1) : 0;
}
