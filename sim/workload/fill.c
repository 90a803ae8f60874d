/* A buffer's first contents. They count in every run's time, so they are made a batch at a time, by loops of a fixed
 * length that the compiler vectorises. */
#include "sim/workload/workload.h"

#include "isa/vectorised.h"
#include "sim/device/workers.h"

enum { BATCH = 256 };

#define FOR_BATCH(i) for (int32_t i = 0; (i) < BATCH; (i)++)

typedef union {
    uint8_t u8[BATCH];
    uint16_t u16[BATCH];
    uint32_t u32[BATCH];
    uint64_t u64[BATCH];
    float f32[BATCH];
    double f64[BATCH];
} Batch;

/* The random numbers are SplitMix64's (Steele, Lea and Flood, 2014), taken by index. */
#define RANDOM_STEP UINT64_C(0x9E3779B97F4A7C15)

static inline uint64_t random_state(const Fill *fill, uint64_t index)
{
    return (((uint64_t)fill->seed << 32) + index + 1) * RANDOM_STEP;
}

/* All but the last step, which changes none of the top 31 bits. */
static inline uint64_t random_high_bits(uint64_t z)
{
    z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    return (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
}

VECTORISED static void make_integers(const Fill *fill, uint64_t index, uint64_t *restrict values)
{
    const uint64_t first = fill->first, step = fill->step;
    if (fill->kind != FILL_RANDOM) {
        uint64_t value = first + step * index;
        FOR_BATCH (i) {
            values[i] = value;
            value += step;
        }
        return;
    }
    uint64_t state = random_state(fill, index);
    FOR_BATCH (i) {
        uint64_t z = random_high_bits(state);
        values[i] = z ^ (z >> 31);
        state += RANDOM_STEP;
    }
    if ((step & (step - 1)) == 0) {
        FOR_BATCH (i)
            values[i] = first + (values[i] & (step - 1));
        return;
    }
    /* Barrett's reduction: this quotient is the true one, or one less. */
    const uint64_t reciprocal = UINT64_MAX / step;
    FOR_BATCH (i) {
        uint64_t rest = values[i] - (uint64_t)(((unsigned __int128)values[i] * reciprocal) >> 64) * step;
        values[i] = first + (rest >= step ? rest - step : rest);
    }
}

VECTORISED static void make_reals(const Fill *fill, uint64_t index, double *restrict values)
{
    const double first = fill->first_real, step = fill->step_real;
    if (fill->kind == FILL_IOTA) {
        FOR_BATCH (i)
            values[i] = first + step * ((double)index + i);
        return;
    }
    uint64_t state = random_state(fill, index);
    FOR_BATCH (i) {
        values[i] = first + step * ((int32_t)(random_high_bits(state) >> 40) * 0x1p-24);
        state += RANDOM_STEP;
    }
}

VECTORISED static void narrow_integers(uint32_t bytes, const uint64_t *restrict values, Batch *restrict batch)
{
    if (bytes == 1)
        FOR_BATCH (i)
            batch->u8[i] = (uint8_t)values[i];
    else if (bytes == 2)
        FOR_BATCH (i)
            batch->u16[i] = (uint16_t)values[i];
    else
        FOR_BATCH (i)
            batch->u32[i] = (uint32_t)values[i];
}

VECTORISED static void narrow_reals(ElementKind kind, const double *restrict values, Batch *restrict batch)
{
    if (kind == ELEMENT_F16)
        FOR_BATCH (i)
            batch->u16[i] = element_round_to_f16((float)values[i]);
    else if (kind == ELEMENT_BF16)
        FOR_BATCH (i)
            batch->u16[i] = element_round_to_bf16((float)values[i]);
    else
        FOR_BATCH (i)
            batch->f32[i] = (float)values[i];
}

typedef struct {
    const BufferSpec *buffer;
    uint8_t *memory;
    uint64_t share_elements; /* whole batches */
} Generation;

static void generate_share(void *data, uint32_t share, uint32_t thread G_GNUC_UNUSED)
{
    const Generation *generation = data;
    const BufferSpec *buffer = generation->buffer;
    uint64_t first = share * generation->share_elements, end = MIN(first + generation->share_elements, buffer->count);
    const ElementType *type = buffer->type;
    bool is_real = element_is_float(type) && buffer->fill.kind != FILL_VALUE, is_wide = type->bytes == 8;
    _Alignas(32) Batch wide, narrow;
    for (uint64_t index = first; index < end; index += BATCH) {
        if (is_real)
            make_reals(&buffer->fill, index, wide.f64);
        else
            make_integers(&buffer->fill, index, wide.u64);
        if (!is_wide && is_real)
            narrow_reals(type->kind, wide.f64, &narrow);
        else if (!is_wide)
            narrow_integers(type->bytes, wide.u64, &narrow);
        memcpy(generation->memory + index * type->bytes, is_wide ? &wide : &narrow,
               MIN(end - index, BATCH) * type->bytes);
    }
}

static void generate(const BufferSpec *buffer, void *memory, uint32_t threads)
{
    enum { BYTES_WORTH_A_THREAD = 2 << 20 };
    threads = (uint32_t)CLAMP(buffer->bytes / BYTES_WORTH_A_THREAD, 1, threads);
    Generation generation = { buffer, memory, (buffer->count / threads / BATCH + 1) * BATCH };
    Workers *workers = workers_new(threads, 1);
    workers_run(workers, generate_share, &generation);
    workers_free(workers);
}

void buffer_spec_fill(const BufferSpec *buffer, void *memory, uint32_t threads)
{
    if (buffer->fill.kind == FILL_ZERO)
        memset(memory, 0, buffer->bytes);
    else if (buffer->fill.kind == FILL_FILE)
        memcpy(memory, g_bytes_get_data(buffer->fill.data, NULL), buffer->bytes);
    else if (buffer->fill.kind != FILL_KEEP)
        generate(buffer, memory, threads);
}
