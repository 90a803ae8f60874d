/* Texture and surface objects. To a kernel one is an opaque handle of 64 bits. Here that is the address in global
 * memory of a Texture. */
#ifndef ISA_TEXTURE_H
#define ISA_TEXTURE_H

#include "isa/op.h"

enum {
    TEXTURE_MARK = 0x72747854, /* "Txtr" */
    SURFACE_MARK = 0x66727553, /* "Surf" */
    TEXTURE_CHANNELS = 4,
    TEXTURE_AXES = 3,
    TEXTURE_MAX_LEVELS = 16,
    TEXTURE_MAX_TEXELS = 1 << 17,        /* along any axis */
    TEXTURE_MAX_LINEAR_TEXELS = 1 << 30, /* of one dimension in linear memory */
    CUBE_FACES = 6,
};

/* As the texture unit sees it. A texture of a 1D array is 2D, with one row, unless it is layered. */
typedef enum { SHAPE_1D, SHAPE_2D, SHAPE_3D, SHAPE_CUBE } TextureShape;

static inline uint32_t shape_coordinates(TextureShape shape)
{
    return shape == SHAPE_CUBE ? TEXTURE_AXES : (uint32_t)shape + 1;
}

typedef enum { CHANNEL_UNSIGNED, CHANNEL_SIGNED, CHANNEL_FLOAT } ChannelKind;

typedef struct {
    uint8_t kind;          /* ChannelKind */
    uint8_t channel_bytes; /* 1, 2 or 4 */
    uint8_t channels;      /* 1, 2 or 4 */
} TexelFormat;

static inline uint32_t texel_bytes(TexelFormat format)
{
    return (uint32_t)format.channel_bytes * format.channels;
}

/* Where the texels are: level after level, each in slices of rows. A slice is a plane of a 3D image, a layer or a face.
 */
typedef struct {
    uint64_t address;
    uint32_t size[TEXTURE_AXES]; /* of the first level, in texels; 1 along an axis that it lacks */
    uint32_t layers;             /* 1 if it has none; each face counts */
    uint32_t pitch_bytes;        /* of memory that is no array; an array's rows are padded to whole tiles */
    TexelFormat format;
    uint8_t levels;
    uint8_t is_array, is_mipmapped;
} Image;

/* In CUDA's order. */
typedef enum { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER } AddressMode;

/* What cudaTextureDesc says. */
typedef struct {
    uint8_t address_modes[TEXTURE_AXES];
    uint8_t normalises_coordinates;
    uint8_t reads_normalised; /* integers of 8 or 16 bits become fractions */
    uint8_t is_srgb;
    uint8_t filters, filters_levels; /* linearly */
    uint8_t is_seamless, is_anisotropic;
    float level_bias, least_level, greatest_level;
    uint32_t border[TEXTURE_CHANNELS]; /* floats, unless the texture gives integers */
} Sampler;

typedef struct {
    uint32_t mark;
    uint8_t shape; /* TextureShape */
    uint8_t is_layered;
    uint8_t is_plain; /* 2D, and made without levels, layers or the flag for gathering: only such can be very large */
    uint32_t first_layer, layers; /* the part of the image that it shows */
    Image image;
    Sampler sampler; /* zero for a surface */
} Texture;

/* One level of an image. */
typedef struct {
    uint64_t address, pitch_bytes, slice_bytes;
    uint32_t size[TEXTURE_AXES];
    bool is_tiled;
} ImageLevel;

ImageLevel image_level(const Image *image, uint32_t level);
uint64_t image_bytes(const Image *image);

/* The image without its first levels. */
Image image_from_level(const Image *image, uint32_t level);

/* A whole image as an object. `dimensions` is 1 to 3, and counts no layers. Without a sampler it is a surface. */
Texture texture_of_image(const Image *image, uint32_t dimensions, bool is_layered, bool is_cube,
                         const Sampler *sampler);

/* ---- The ops */

static inline bool uses_texture_unit(const Op *op)
{
    return op->opcode >= OP_TEXTURE && op->opcode <= OP_SURFACE_REDUCE;
}

/* Op.variant of OP_TEXTURE, and what its last sources are. */
typedef enum {
    FETCH_TEXEL,          /* none; the coordinates are integers */
    FETCH_TEXEL_OF_LEVEL, /* the level, an integer like the coordinates */
    FETCH_SAMPLE,         /* the level of detail */
    FETCH_GRADIENTS,      /* the coordinates' steps along x, and then along y */
    FETCH_GATHER,         /* the channel, an integer */
} FetchKind;

typedef enum { QUERY_WIDTH, QUERY_HEIGHT, QUERY_DEPTH, QUERY_IS_SIGNED } TextureQuery;

enum {
    FLAG_LAYERED = FLAG_FAMILY,
    FLAG_OFFSETS = FLAG_FAMILY << 1,
    FLAG_FORMATTED = FLAG_FAMILY << 2, /* it counts texels, and a store converts its channels */
    FLAG_CLAMPS = FLAG_FAMILY << 3,    /* without this or the next, what lies outside a surface is zero */
    FLAG_TRAPS = FLAG_FAMILY << 4,
};

/* An array is in tiles. A sector of 32 bytes is 16 bytes of 2 rows, and a line is 32 bytes of 4 rows (counted with
 * Nsight Compute on an H200). Four lines are taken to make a tile. */
enum { TILE_ROW_BYTES = 64, TILE_ROWS = 8 };

/* Here an array's bytes are kept row by row, and only the caches see tiles. This is where they see a byte of a slice.
 */
static inline uint64_t tiled_offset(uint64_t pitch_bytes, uint32_t x_bytes, uint32_t y)
{
    uint32_t in_tile = (x_bytes & 32) << 3 | (y & 6) << 5 | (x_bytes & 16) << 1 | (y & 1) << 4 | (x_bytes & 15);
    return (y - y % TILE_ROWS) * pitch_bytes + (uint64_t)(x_bytes - x_bytes % TILE_ROW_BYTES) * TILE_ROWS + in_tile;
}

#endif
