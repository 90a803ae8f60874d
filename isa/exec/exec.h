/* What a function that executes an op is given. Each file that defines EXEC functions is compiled twice, portable and
 * for AVX2 + FMA + F16C, so everything else in it is static, or named with EXEC_SYMBOL. */
#ifndef ISA_EXEC_EXEC_H
#define ISA_EXEC_EXEC_H

#include "isa/op.h"

#include <glib.h>
#include <string.h>
#ifdef EXEC_AVX2
#include <immintrin.h>
#endif

/* One register: a word for each lane. Write hot ops on `part`, which is one host vector. */
enum { PART_LANES = 8, ROW_PARTS = WARP_SIZE / PART_LANES };
typedef uint32_t U32x8 __attribute__((vector_size(32)));
typedef int32_t S32x8 __attribute__((vector_size(32)));
typedef float F32x8 __attribute__((vector_size(32)));
typedef union {
    _Alignas(32) uint32_t u32[WARP_SIZE];
    int32_t s32[WARP_SIZE];
    float f32[WARP_SIZE];
    U32x8 part[ROW_PARTS];
} Row;

/* How a Tensor Core adds: it sums `block` products at a time, each cut to `fraction_bits` below the largest. */
typedef struct {
    uint32_t block_f16, block_tf32, block_fp8;
    uint32_t fraction_bits, fraction_bits_fp8;
} TensorNumerics;

typedef struct Warp Warp;

typedef struct {
    Row *files[2];        /* indexed by FILE_REGISTER and FILE_CONSTANT */
    uint32_t *predicates; /* a bit for each lane */
    uint32_t mask;        /* the lanes that execute this op, never none; the others keep their registers */
    Warp *warp;
} Lanes;

typedef void ExecFunction(const Op *op, Lanes *lanes);

#ifdef EXEC_AVX2
#define EXEC_SYMBOL(name) name##_avx2
#else
#define EXEC_SYMBOL(name) name##_portable
#endif
#define EXEC(function) void EXEC_SYMBOL(exec_##function)(const Op *op G_GNUC_UNUSED, Lanes *lanes G_GNUC_UNUSED)

#define OPCODE(id, name, pipe, traits, function) ExecFunction exec_##function##_portable, exec_##function##_avx2;
#include "isa/opcodes.def"
#undef OPCODE

#define FOR_LANES(lane) for (uint32_t lane = 0; (lane) < WARP_SIZE; (lane)++)
#define FOR_ACTIVE_LANES(lane, mask)                                                                                   \
    for (uint32_t lane##_rest = (mask), lane = 0; lane##_rest && ((lane) = (uint32_t)__builtin_ctz(lane##_rest), 1);   \
         lane##_rest &= lane##_rest - 1)

/* A register or constant source, without its modifiers. It may be the row that a result goes to. */
static inline const Row *source_row(const Lanes *lanes, Operand operand)
{
    return &lanes->files[operand.file][operand.index];
}

static inline uint32_t source_predicate(const Lanes *lanes, Operand operand)
{
    return lanes->predicates[operand.index] ^ (operand.modifiers & OPERAND_NOT ? ALL_LANES : 0);
}

static inline void row_fill(Row *row, uint32_t value)
{
    for (uint32_t i = 0; i < ROW_PARTS; i++)
        row->part[i] = (U32x8){ 0 } + value;
}

/* Copies the lanes in `mask`. */
static inline void row_merge(Row *to, const Row *from, uint32_t mask)
{
    if (G_LIKELY(mask == ALL_LANES)) {
        for (uint32_t i = 0; i < ROW_PARTS; i++)
            to->part[i] = from->part[i];
        return;
    }
    const U32x8 to_sign = { 31, 30, 29, 28, 27, 26, 25, 24 };
    for (uint32_t i = 0; i < ROW_PARTS; i++) {
        U32x8 signs = ((U32x8){ 0 } + mask) << (to_sign - i * PART_LANES);
#ifdef EXEC_AVX2
        to->part[i] = (U32x8)_mm256_blendv_ps((__m256)to->part[i], (__m256)from->part[i], (__m256)signs);
#else
        U32x8 taken = (U32x8)((S32x8)signs >> 31);
        to->part[i] = (from->part[i] & taken) | (to->part[i] & ~taken);
#endif
    }
}

static inline void write_row(Lanes *lanes, Operand operand, const Row *value)
{
    if (operand.file == FILE_REGISTER)
        row_merge(&lanes->files[FILE_REGISTER][operand.index], value, lanes->mask);
}

static inline void write_predicate(Lanes *lanes, Operand operand, uint32_t value)
{
    if (operand.file == FILE_PREDICATE)
        lanes->predicates[operand.index] = (lanes->predicates[operand.index] & ~lanes->mask) | (value & lanes->mask);
}

/* Stops the kernel, naming the running op's line, the block and this lane's thread. */
void exec_fault(Lanes *lanes, uint32_t lane, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Checks that `bytes` at each address of the lanes in `mask` are aligned and in the block's shared memory, and tells
 * the timing model of the access. Returns the memory at shared address 0, or NULL after a fault. */
#define exec_access_shared EXEC_SYMBOL(exec_access_shared)
uint8_t *exec_access_shared(Lanes *lanes, const Row *addresses, uint32_t mask, uint32_t bytes);

/* The memory at shared address 0, and the range of addresses that the block owns. */
uint8_t *exec_shared_memory(const Lanes *lanes, uint32_t *first, uint32_t *end);

uint32_t exec_warp_in_block(const Lanes *lanes);
const TensorNumerics *exec_tensor_numerics(const Lanes *lanes);

#endif
