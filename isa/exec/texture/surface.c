/* A surface op finds each lane's address, and is then an ordinary load, store or atomic on global memory. */
#include "isa/exec/texture/unit.h"

enum { ADDRESS_ROWS = 2, SIZES = 5 /* of 1 to 16 bytes */ };

typedef struct {
    Lanes *lanes;
    const Op *op;
    const Operand *data; /* the op's last sources */
    uint32_t data_words;
    Row rows[ADDRESS_ROWS + MAX_ACCESS_WORDS]; /* the sources of the op on global memory */
    Row cached_low, cached_high;
    uint32_t masks[SIZES]; /* the lanes inside their surfaces, by the logarithm of their bytes */
} Transfer;

/* x is in bytes. An access must lie wholly in its row. False if it is outside and is not clamped. */
static bool find_place(const Transfer *transfer, const Bound *bound, uint32_t lane, uint32_t bytes, int64_t *place)
{
    const Op *op = transfer->op;
    const Image *image = &bound->texture.image;
    uint32_t axes = shape_coordinates((TextureShape)op->immediate);
    for (uint32_t i = 0; i < TEXTURE_AXES; i++)
        place[i] = i < axes ? source_row(transfer->lanes, op->src[2 + i])->s32[lane] : 0;
    if (op->flags & FLAG_LAYERED)
        place[2] = (uint16_t)source_row(transfer->lanes, op->src[2 + axes])->u32[lane];
    place[0] *= op->flags & FLAG_FORMATTED ? bytes : 1;
    if (place[0] % bytes) {
        warp_fault(transfer->lanes, FAULT_MISALIGNED, lane,
                   "surface access of %u bytes at byte %d of a row is misaligned", bytes, (int)place[0]);
        return false;
    }
    const int64_t last[] = { ((int64_t)image->size[0] * texel_bytes(image->format) / bytes - 1) * bytes,
                             (int64_t)image->size[1] - 1, (int64_t)image->size[2] * image->layers - 1 };
    bool is_inside = true;
    for (uint32_t i = 0; i < TEXTURE_AXES; i++)
        is_inside &= place[i] >= 0 && place[i] <= last[i];
    if (!is_inside && (op->flags & FLAG_TRAPS))
        warp_fault(
            transfer->lanes, FAULT_ADDRESS, lane,
            "surface access of %u bytes at byte %d, row %d, slice %d is outside its %u bytes, %u rows and %u slices",
            bytes, (int)place[0], (int)place[1], (int)place[2], image->size[0] * texel_bytes(image->format),
            image->size[1], image->size[2] * image->layers);
    for (uint32_t i = 0; i < TEXTURE_AXES; i++)
        place[i] = CLAMP(place[i], 0, last[i]);
    return is_inside || ((op->flags & FLAG_CLAMPS) && last[0] >= 0);
}

/* Channels that the op does not give are zero. */
static void encode_texel(Transfer *transfer, const Texture *texture, uint32_t lane)
{
    TexelFormat format = texture->image.format;
    uint32_t words[MAX_ACCESS_WORDS] = { 0 };
    for (uint32_t c = 0; c < MIN(format.channels, transfer->data_words); c++) {
        uint32_t value = source_row(transfer->lanes, transfer->data[c])->u32[lane], at = c * format.channel_bytes;
        words[at / 4] |= channel_encode(channel_reading(texture, c), format.channel_bytes, value) << 8 * (at % 4);
    }
    for (uint32_t i = 0; i < MAX_ACCESS_WORDS; i++)
        transfer->rows[ADDRESS_ROWS + i].u32[lane] = words[i];
}

static void locate_lanes(Transfer *transfer, const Bound *bound)
{
    const Op *op = transfer->op;
    const Texture *texture = &bound->texture;
    if (texture->shape != op->immediate && (texture->shape != SHAPE_3D || op->immediate != SHAPE_2D)) {
        exec_fault(transfer->lanes, first_lane(bound->mask), "a %dD access to a %dD surface", op->immediate + 1,
                   texture->shape + 1);
        return;
    }
    bool converts = op->opcode == OP_SURFACE_STORE && (op->flags & FLAG_FORMATTED);
    uint32_t bytes = converts ? texel_bytes(texture->image.format) : op->access_bytes;
    FOR_ACTIVE_LANES (lane, bound->mask) {
        int64_t at[TEXTURE_AXES];
        if (!find_place(transfer, bound, lane, bytes, at))
            continue;
        TexelPlace place = texel_place(bound->levels, (uint64_t)at[0], (uint32_t)at[1], (uint32_t)at[2]);
        transfer->rows[0].u32[lane] = (uint32_t)place.address;
        transfer->rows[1].u32[lane] = (uint32_t)(place.address >> 32);
        transfer->cached_low.u32[lane] = (uint32_t)place.cached_address;
        transfer->cached_high.u32[lane] = (uint32_t)(place.cached_address >> 32);
        transfer->masks[__builtin_ctz(bytes)] |= 1U << lane;
        if (converts)
            encode_texel(transfer, texture, lane);
    }
}

/* The op on global memory finds its sources where it would find constants. */
static void access_memory(Transfer *transfer, uint32_t mask, uint32_t bytes, ExecFunction *access)
{
    Operand sources[G_N_ELEMENTS(transfer->rows)];
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        sources[i] = (Operand){ (uint16_t)i, FILE_CONSTANT, 0 };
    Op global = *transfer->op;
    global.src = sources;
    global.src_count = (uint8_t)(ADDRESS_ROWS + (transfer->data_words ? (bytes + 3) / 4 : 0));
    global.immediate = 0;
    global.access_bytes = (uint8_t)bytes;
    Lanes lanes = *transfer->lanes;
    lanes.files[FILE_CONSTANT] = transfer->rows;
    lanes.mask = mask;
    access(&global, &lanes);

    Burst *burst = lanes.warp->core->burst;
    Access *noted = &burst->accesses[burst->access_count - 1];
    FOR_LANES (lane) {
        uint32_t from = mask >> lane & 1 ? lane : first_lane(mask);
        noted->low.u32[lane] = transfer->cached_low.u32[from];
        noted->high.u32[lane] = transfer->cached_high.u32[from];
    }
    noted->contiguous = noted->uniform = false;
    noted->texture_pairs = WARP_SIZE / 4 * (bytes > 8 ? 2 : 1);
}

void surface_access(Lanes *lanes, const Op *op, ExecFunction *access)
{
    uint32_t data_words = op->opcode == OP_SURFACE_LOAD ? 0 : (op->access_bytes + 3U) / 4;
    Transfer transfer = { lanes, op, op->src + op->src_count - data_words, data_words, .masks = { 0 } };
    for (uint32_t i = 0; i < data_words; i++)
        transfer.rows[ADDRESS_ROWS + i] = *source_row(lanes, transfer.data[i]);
    Bound bound;
    for (uint32_t rest = lanes->mask; bind_next(lanes, op, &rest, &bound);)
        if (bound.texture.mark)
            locate_lanes(&transfer, &bound);
    if (lanes->warp->request == WARP_STUCK)
        return;
    for (uint32_t i = 0; i < op->dst_count; i++)
        write_row(lanes, op->dst[i], &(Row){ 0 });
    for (uint32_t size = 0; size < SIZES; size++)
        if (transfer.masks[size])
            access_memory(&transfer, transfer.masks[size], 1U << size, access);
}
