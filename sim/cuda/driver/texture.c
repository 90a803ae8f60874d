/* Texture and surface objects. The error codes are those of an H200's driver. */
#include "sim/cuda/driver/array.h"

typedef struct {
    Object object;
    uint64_t handle;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    CUDA_RESOURCE_VIEW_DESC view;
} TextureObject;

/* The texels that a resource names. */
typedef struct {
    Image image;
    uint32_t dimensions;
    unsigned array_flags;
    bool is_normalised; /* by its format */
} Source;

static Source source_of_array(CUarray array, uint32_t levels, bool is_mipmapped)
{
    const CUDA_ARRAY3D_DESCRIPTOR *shape = &array->descriptor;
    Source source = { array_image(array, levels), array_dimensions(shape), shape->Flags,
                      format_is_normalised(find_driver_format(shape->Format, shape->NumChannels)) };
    source.image.is_mipmapped = is_mipmapped;
    return source;
}

/* What cuDeviceGetTexture1DLinearMaxWidth gives on the hardware, which is more than the device's attribute says. */
/* Nothing checks that the memory exists: a fetch does. */
static CUresult source_of_memory(const CUDA_RESOURCE_DESC *resource, CUdevice device, Source *source)
{
    /* Both kinds start with the address and the format. */
    const FormatRow *row = find_driver_format(resource->res.linear.format, resource->res.linear.numChannels);
    CUdeviceptr address = resource->res.linear.devPtr;
    VALID(row && !format_is_normalised(row));
    VALID(address && address % (uint32_t)device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, device) == 0);
    MemoryInfo unused;
    memory_find(address, &unused, &source->image.address);
    source->image.format = format_texel(row, resource->res.linear.numChannels);
    source->image.size[1] = source->image.size[2] = source->image.layers = source->image.levels = 1;
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        size_t width = resource->res.linear.sizeInBytes / texel_bytes(source->image.format);
        VALID(width <= TEXTURE_MAX_LINEAR_TEXELS);
        source->dimensions = 1;
        source->image.size[0] = (uint32_t)width;
        return CUDA_SUCCESS;
    }
    size_t width = resource->res.pitch2D.width, height = resource->res.pitch2D.height,
           pitch_bytes = resource->res.pitch2D.pitchInBytes;
    VALID(FITS(width, TEXTURE2D_LINEAR_WIDTH) && FITS(height, TEXTURE2D_LINEAR_HEIGHT) &&
          FITS(pitch_bytes, TEXTURE2D_LINEAR_PITCH));
    VALID(pitch_bytes % (uint32_t)device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, device) == 0);
    source->dimensions = 2;
    source->image.size[0] = (uint32_t)width;
    source->image.size[1] = (uint32_t)height;
    source->image.pitch_bytes = (uint32_t)pitch_bytes;
    return CUDA_SUCCESS;
}

static CUresult find_source(const CUDA_RESOURCE_DESC *resource, CUdevice device, Source *source)
{
    *source = (Source){ 0 };
    CUmipmappedArray mipmap = resource->res.mipmap.hMipmappedArray;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_ARRAY:
        VALID(object_is(resource->res.array.hArray, OBJECT_ARRAY));
        *source = source_of_array(resource->res.array.hArray, 1, false);
        return CUDA_SUCCESS;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        VALID(object_is(mipmap, OBJECT_MIPMAP));
        *source = source_of_array(mipmap->levels[0], mipmap->level_count, true);
        return CUDA_SUCCESS;
    case CU_RESOURCE_TYPE_LINEAR:
    case CU_RESOURCE_TYPE_PITCH2D:
        return source_of_memory(resource, device, source);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

static Texture texture_of_source(const Source *source, const Sampler *sampler)
{
    return texture_of_image(&source->image, source->dimensions, source->array_flags & CUDA_ARRAY3D_LAYERED,
                            source->array_flags & CUDA_ARRAY3D_CUBEMAP, sampler);
}

static CUresult make_sampler(const CUDA_TEXTURE_DESC *sampling, const Source *source, Sampler *sampler)
{
    const unsigned flags = sampling->flags, known_flags = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES |
                                                          CU_TRSF_SRGB | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION |
                                                          CU_TRSF_SEAMLESS_CUBEMAP;
    VALID(!(flags & ~known_flags) && sampling->filterMode <= CU_TR_FILTER_MODE_LINEAR &&
          sampling->mipmapFilterMode <= CU_TR_FILTER_MODE_LINEAR);
    VALID(!(flags & CU_TRSF_SEAMLESS_CUBEMAP) || (source->array_flags & CUDA_ARRAY3D_CUBEMAP));
    *sampler = (Sampler){ .normalises_coordinates = (flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
                          .reads_normalised = source->is_normalised || !(flags & CU_TRSF_READ_AS_INTEGER),
                          .is_srgb = (flags & CU_TRSF_SRGB) != 0,
                          .filters = (uint8_t)sampling->filterMode,
                          .filters_levels = (uint8_t)sampling->mipmapFilterMode,
                          .is_seamless = (flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0,
                          .is_anisotropic = sampling->maxAnisotropy > 1,
                          .level_bias = sampling->mipmapLevelBias,
                          .least_level = sampling->minMipmapLevelClamp,
                          .greatest_level = sampling->maxMipmapLevelClamp };
    memcpy(sampler->border, sampling->borderColor, sizeof sampler->border);
    for (uint32_t axis = 0; axis < TEXTURE_AXES; axis++) {
        VALID(sampling->addressMode[axis] <= CU_TR_ADDRESS_MODE_BORDER);
        sampler->address_modes[axis] = (uint8_t)sampling->addressMode[axis];
    }
    return CUDA_SUCCESS;
}

/* A view shows some of an array's levels and layers, in another format of the same size. It may name layers that the
 * array lacks: those are left out. */
static CUresult apply_view(const CUDA_RESOURCE_VIEW_DESC *view, Texture *texture)
{
    Image *image = &texture->image;
    TexelFormat format;
    VALID(find_view_format(view->format, &format) && texel_bytes(format) == texel_bytes(image->format));
    VALID(view->width == image->size[0] && MAX(view->height, 1) == image->size[1] &&
          MAX(view->depth, 1) == (size_t)image->size[2] * image->layers);
    VALID(view->firstMipmapLevel <= view->lastMipmapLevel && view->lastMipmapLevel < image->levels);
    VALID(view->firstLayer <= view->lastLayer);
    *image = image_from_level(image, view->firstMipmapLevel);
    image->levels = (uint8_t)(view->lastMipmapLevel - view->firstMipmapLevel + 1);
    image->format = format;
    if (!texture->is_layered)
        return CUDA_SUCCESS;
    if (texture->shape == SHAPE_CUBE)
        gpusim_cuda_refuse("a resource view of a layered cubemap");
    VALID(view->firstLayer < image->layers);
    texture->first_layer = view->firstLayer;
    texture->layers = MIN(view->lastLayer, image->layers - 1) - view->firstLayer + 1;
    return CUDA_SUCCESS;
}

/* ---- Objects */

/* A queued kernel may still use the handle, so its few bytes of the GPU's memory stay until the context ends. */
static void forget_handle(void *object)
{
    g_hash_table_remove(driver.textures, as_pointer(((TextureObject *)object)->handle));
}

/* NULL if there is no room. */
static TextureObject *publish(const Texture *texture, ObjectKind kind, CUcontext context,
                              const CUDA_RESOURCE_DESC *resource)
{
    const Buffer *buffer =
        buffer_new(context, MEMORY_DEVICE, kind == OBJECT_TEXTURE ? "texture" : "surface", sizeof *texture, NULL);
    if (!buffer)
        return NULL;
    memcpy(gpu_memory(system_gpu(driver.system, 0), buffer->address, sizeof *texture), texture, sizeof *texture);
    TextureObject *object = object_new(sizeof *object, kind, context, forget_handle);
    object->handle = buffer->address;
    object->resource = *resource;
    if (!driver.textures)
        driver.textures = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(driver.textures, as_pointer(object->handle), object);
    return object;
}

static TextureObject *find_object(uint64_t handle, ObjectKind kind)
{
    TextureObject *object = driver.textures ? g_hash_table_lookup(driver.textures, as_pointer(handle)) : NULL;
    return object && object->object.kind == kind ? object : NULL;
}

CUresult cuTexObjectCreate(CUtexObject *pTexObject, const CUDA_RESOURCE_DESC *pResDesc,
                           const CUDA_TEXTURE_DESC *pTexDesc, const CUDA_RESOURCE_VIEW_DESC *pResViewDesc)
{
    ENTER(NEEDS_WORKING_CONTEXT);
    VALID(pTexObject && pResDesc && pTexDesc);
    Source source;
    Sampler sampler;
    TRY(find_source(pResDesc, call.context->device, &source));
    TRY(make_sampler(pTexDesc, &source, &sampler));
    Texture texture = texture_of_source(&source, &sampler);
    texture.is_plain &= !(source.array_flags & CUDA_ARRAY3D_TEXTURE_GATHER);
    if (pResViewDesc && source.image.is_array)
        TRY(apply_view(pResViewDesc, &texture));
    TextureObject *object = publish(&texture, OBJECT_TEXTURE, call.context, pResDesc);
    REQUIRE(object, CUDA_ERROR_OUT_OF_MEMORY);
    object->sampling = *pTexDesc;
    if (pResViewDesc)
        object->view = *pResViewDesc;
    *pTexObject = object->handle;
    return CUDA_SUCCESS;
}

CUresult cuSurfObjectCreate(CUsurfObject *pSurfObject, const CUDA_RESOURCE_DESC *pResDesc)
{
    ENTER(NEEDS_WORKING_CONTEXT);
    VALID(pSurfObject && pResDesc && pResDesc->resType == CU_RESOURCE_TYPE_ARRAY);
    Source source;
    TRY(find_source(pResDesc, call.context->device, &source));
    Texture surface = texture_of_source(&source, NULL);
    surface.sampler.reads_normalised = source.is_normalised;
    const TextureObject *object = publish(&surface, OBJECT_SURFACE, call.context, pResDesc);
    REQUIRE(object, CUDA_ERROR_OUT_OF_MEMORY);
    *pSurfObject = object->handle;
    return CUDA_SUCCESS;
}

/* A handle that is none is no error. */
static CUresult destroy(uint64_t handle, ObjectKind kind)
{
    ENTER(NEEDS_WORKING_CONTEXT);
    TextureObject *object = find_object(handle, kind);
    if (object)
        object_destroy(object);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject texObject)
{
    return destroy(texObject, OBJECT_TEXTURE);
}

CUresult cuSurfObjectDestroy(CUsurfObject surfObject)
{
    return destroy(surfObject, OBJECT_SURFACE);
}

/* ---- Queries */

#define GIVE_FIELD(result, handle, kind, field)                                                                        \
    ENTER(NEEDS_WORKING_CONTEXT);                                                                                      \
    const TextureObject *object = find_object(handle, kind);                                                           \
    VALID((result) && object);                                                                                         \
    *(result) = object->field;                                                                                         \
    return CUDA_SUCCESS

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC *pResDesc, CUtexObject texObject)
{
    GIVE_FIELD(pResDesc, texObject, OBJECT_TEXTURE, resource);
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC *pTexDesc, CUtexObject texObject)
{
    GIVE_FIELD(pTexDesc, texObject, OBJECT_TEXTURE, sampling);
}

CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC *pResViewDesc, CUtexObject texObject)
{
    GIVE_FIELD(pResViewDesc, texObject, OBJECT_TEXTURE, view);
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC *pResDesc, CUsurfObject surfObject)
{
    GIVE_FIELD(pResDesc, surfObject, OBJECT_SURFACE, resource);
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *maxWidthInElements, CUarray_format format, unsigned numChannels,
                                            CUdevice dev)
{
    TRY(cuDeviceGet(&dev, dev));
    VALID(maxWidthInElements && find_driver_format(format, numChannels));
    *maxWidthInElements = TEXTURE_MAX_LINEAR_TEXELS;
    return CUDA_SUCCESS;
}
