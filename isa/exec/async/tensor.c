/* Bulk copies of one box of a tensor, row by row. PTX ISA, "Tensors". */
#include "isa/exec/async/async.h"

#include "isa/tensor_map.h"

enum {
    BOX_ALIGN_BYTES = 128,
    MAX_ROW_BYTES = TENSOR_MAX_BOX * sizeof(uint64_t),
    OUT_OF_BOUNDS_NAN = 0x7ff7, /* in each 16 bits, whatever the type (measured on an H100) */
};

typedef struct {
    Bulk *bulk;
    TensorMap map;
    int64_t corner[TENSOR_MAX_RANK];
    uint32_t counts[TENSOR_MAX_RANK]; /* of rows, in each dimension but the first */
    uint32_t row_bytes, pitch_bytes;
    uint64_t rows;
    uint32_t first_byte, end_byte; /* the part of a row that is inside the tensor */
} Box;

static bool read_map(Bulk *bulk, TensorMap *map)
{
    Lanes *lanes = bulk->lanes;
    uint32_t low = lane_source(lanes, bulk->op, BULK_FAR_LOW, bulk->lane);
    uint32_t high = lane_source(lanes, bulk->op, BULK_FAR_HIGH, bulk->lane);
    Space space = window_space(high);
    if (space == SPACE_GLOBAL)
        return bulk_read(bulk, (Extent){ (uint64_t)high << 32 | low, sizeof *map }, map, false);
    Region region = warp_region(lanes->warp, space);
    if ((space != SPACE_PARAM && space != SPACE_CONSTANT) || (uint64_t)low + sizeof *map > region.end) {
        exec_fault(lanes, bulk->lane,
                   "a tensor map must be in global or constant memory, or be a __grid_constant__ parameter");
        return false;
    }
    memcpy(map, region.base + low, sizeof *map);
    return true;
}

/* A kernel can overwrite a map, so nothing in it is trusted that could take a copy outside the host's memory. */
static bool is_sound(const TensorMap *map)
{
    bool sound = map->mark == TENSOR_MAP_MARK && map->rank >= 1 && map->rank <= TENSOR_MAX_RANK &&
                 map->strides_bytes[0] >= 1 && map->strides_bytes[0] <= sizeof(uint64_t) && tensor_row_is_valid(map) &&
                 (map->swizzle_bytes & (map->swizzle_bytes - 1)) == 0;
    for (uint32_t i = 0; sound && i < map->rank; i++)
        sound =
            map->box[i] >= 1 && map->box[i] <= TENSOR_MAX_BOX && map->steps[i] && map->sizes[i] <= UINT64_C(1) << 32;
    return sound;
}

/* PTX ISA, cp.reduce.async.bulk.tensor. */
static bool can_reduce(AtomicKind kind, DataType type)
{
    bool is_integer = type >= TYPE_U32 && type <= TYPE_S64, is_half = type == TYPE_F16 || type == TYPE_BF16;
    if (kind == ATOMIC_ADD)
        return (is_integer && type != TYPE_S64) || is_half || type == TYPE_F32 || type == TYPE_F64;
    if (kind == ATOMIC_INC || kind == ATOMIC_DEC)
        return type == TYPE_U32;
    return is_integer || (is_half && kind <= ATOMIC_MAX);
}

/* The hardware takes a misaligned or negative corner for an illegal instruction (measured on an H100). */
static const char *find_flaw(const Box *box)
{
    const Op *op = box->bulk->op;
    if (!is_sound(&box->map))
        return "there is no tensor map at that address; declare one with [tensormap NAME] in the launch file";
    if (box->map.rank != op->src_count - BULK_SIZE_OR_CORNER)
        return "the tensor map has another number of dimensions than the instruction";
    if (box->corner[0] * (int64_t)box->map.strides_bytes[0] % BULK_UNIT_BYTES)
        return "a box must start at a multiple of 16 bytes in the tensor's first dimension";
    for (uint32_t i = 0; op->variant == ROUTE_STORE && i < box->map.rank; i++)
        if (box->corner[i] < 0)
            return "a box that is stored cannot start at a negative coordinate";
    if (op->variant == ROUTE_STORE && box->map.type == TYPE_TF32)
        return "gpusim does not support storing through a tensor map of tf32";
    if ((op->flags & FLAG_REDUCES) && !can_reduce((AtomicKind)op->immediate, (DataType)box->map.type))
        return "this reduction does not exist for the tensor map's type";
    return NULL;
}

static void measure(Box *box)
{
    const TensorMap *map = &box->map;
    int64_t element_bytes = (int64_t)map->strides_bytes[0], width = map->box[0];
    box->row_bytes = (uint32_t)(width * element_bytes);
    box->pitch_bytes = MAX(box->row_bytes, map->swizzle_bytes); /* a shorter row leaves a gap */
    box->first_byte = (uint32_t)(CLAMP(-box->corner[0], 0, width) * element_bytes);
    box->end_byte = (uint32_t)(CLAMP((int64_t)map->sizes[0] - box->corner[0], 0, width) * element_bytes);
    /* A store writes whole units, even past the end of a row (measured on an H100). */
    if (box->bulk->op->variant == ROUTE_STORE)
        box->end_byte = (box->end_byte + BULK_UNIT_BYTES - 1) / BULK_UNIT_BYTES * BULK_UNIT_BYTES;
    box->rows = 1;
    for (uint32_t i = 1; i < map->rank; i++) {
        box->counts[i] = (map->box[i] + map->steps[i] - 1U) / map->steps[i];
        box->rows *= box->counts[i];
    }
}

/* The part of a row that is inside the tensor, which may have no bytes. */
static Extent row_extent(const Box *box, uint32_t row)
{
    const TensorMap *map = &box->map;
    Extent extent = { map->address + (uint64_t)box->corner[0] * map->strides_bytes[0] + box->first_byte,
                      MAX(box->end_byte, box->first_byte) - box->first_byte };
    for (uint32_t i = 1; i < map->rank; i++) {
        uint64_t coordinate = (uint64_t)(box->corner[i] + (int64_t)(row % box->counts[i]) * map->steps[i]);
        row /= box->counts[i];
        extent.address += coordinate * map->strides_bytes[i];
        if (coordinate >= map->sizes[i])
            extent.bytes = 0;
    }
    return extent;
}

/* A swizzle spreads a column over the banks: the number of a 128-byte line picks the order of the units within it. */
static uint32_t unit_address(const Box *box, uint32_t row, uint32_t byte)
{
    uint32_t address = box->bulk->offset + row * box->pitch_bytes + byte;
    uint32_t units = MAX(box->map.swizzle_bytes / BULK_UNIT_BYTES, 1);
    return address ^ (address / BOX_ALIGN_BYTES & (units - 1)) * BULK_UNIT_BYTES;
}

/* To nearest even, and infinities and NaNs stay as they are. That is not measured here: it is what Triton's tests
 * expect of the hardware (triton-lang/triton, pull request 11751). */
static void round_to_tf32(uint8_t *elements, uint32_t bytes)
{
    enum { DROPPED_BITS = 13, DROPPED_MASK = (1 << DROPPED_BITS) - 1, EXPONENT_MASK = 0x7f800000 };
    for (uint32_t bits, at = 0; at + sizeof bits <= bytes; at += sizeof bits) {
        memcpy(&bits, elements + at, sizeof bits);
        if ((bits & EXPONENT_MASK) != EXPONENT_MASK)
            bits = (bits + DROPPED_MASK / 2 + (bits >> DROPPED_BITS & 1)) & ~(uint32_t)DROPPED_MASK;
        memcpy(elements + at, &bits, sizeof bits);
    }
}

static bool load_row(const Box *box, uint32_t row, uint16_t *staged)
{
    Bulk *bulk = box->bulk;
    Extent extent = row_extent(box, row);
    for (uint32_t i = 0; extent.bytes < box->row_bytes && i < box->row_bytes / sizeof *staged; i++)
        staged[i] = box->map.fills_nan ? OUT_OF_BOUNDS_NAN : 0;
    if (extent.bytes && !bulk_read(bulk, extent, (uint8_t *)staged + box->first_byte, true))
        return false;
    if (box->map.type == TYPE_TF32)
        round_to_tf32((uint8_t *)staged + box->first_byte, extent.bytes);
    for (uint32_t i = 0; i < bulk->memory_count; i++)
        for (uint32_t byte = 0; byte < box->row_bytes; byte += BULK_UNIT_BYTES)
            memcpy(bulk->memories[i] + unit_address(box, row, byte), (uint8_t *)staged + byte, BULK_UNIT_BYTES);
    return true;
}

static bool store_row(const Box *box, uint32_t row, uint8_t *staged)
{
    Bulk *bulk = box->bulk;
    Extent extent = row_extent(box, row);
    for (uint32_t byte = 0; byte < box->row_bytes; byte += BULK_UNIT_BYTES)
        memcpy(staged + byte, bulk->memories[0] + unit_address(box, row, byte), BULK_UNIT_BYTES);
    return !extent.bytes || bulk_write(bulk, extent, staged + box->first_byte);
}

void bulk_copy_box(Bulk *bulk)
{
    Box box = { .bulk = bulk };
    if (!read_map(bulk, &box.map))
        return;
    for (uint32_t i = BULK_SIZE_OR_CORNER; i < bulk->op->src_count; i++)
        box.corner[i - BULK_SIZE_OR_CORNER] = (int32_t)lane_source(bulk->lanes, bulk->op, i, bulk->lane);
    const char *flaw = find_flaw(&box);
    if (!flaw) {
        measure(&box);
        flaw = box.rows * box.pitch_bytes > CLUSTER_OFFSET_MASK ? "the box is larger than any shared memory" : NULL;
    }
    if (flaw) {
        exec_fault(bulk->lanes, bulk->lane, "%s", flaw);
        return;
    }
    bulk->reduction.type = box.map.type;
    uint32_t rows = (uint32_t)box.rows;
    if (!bulk_begin(bulk, rows * box.row_bytes, rows * box.pitch_bytes, BOX_ALIGN_BYTES))
        return;
    uint16_t staged[MAX_ROW_BYTES / sizeof(uint16_t)];
    for (uint32_t row = 0; row < rows; row++) {
        if (bulk->op->variant == ROUTE_PREFETCH)
            bulk_prefetch(bulk, row_extent(&box, row));
        else if (bulk->op->variant == ROUTE_LOAD ? !load_row(&box, row, staged)
                                                 : !store_row(&box, row, (uint8_t *)staged))
            return;
    }
    job_add(bulk->lanes->warp, bulk->job);
}
