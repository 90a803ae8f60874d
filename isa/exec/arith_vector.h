/* Eight lanes at a time: what the arithmetic ops need beyond C's vector operators. Each intrinsic stands
 * beside the portable code that gives the same bits. A comparison gives a "truth": all ones or all zeros in each lane.
 */
#ifndef ISA_EXEC_ARITH_VECTOR_H
#define ISA_EXEC_ARITH_VECTOR_H

#include "isa/arithmetic.h"
#include "isa/exec/exec.h"
#include "isa/exec/small_float.h"

/* For a body that several ops share, each with constant arguments that make most of it vanish. */
#define SPECIALISED static inline __attribute__((always_inline))

#define FOR_PARTS(i) for (uint32_t i = 0; (i) < ROW_PARTS; (i)++)
#define FOR_PART_LANES(k) for (uint32_t k = 0; (k) < PART_LANES; (k)++)

#define SIGN_BIT 0x80000000U
#define F32_NAN 0x7fffffffU
#define F32_INFINITY 0x7f800000U
#define F32_LEAST_NORMAL 0x00800000U
#define F32_ONE 0x3f800000U

typedef double F64x4 __attribute__((vector_size(32)));

static inline U32x8 splat(uint32_t word)
{
    return (U32x8){ word, word, word, word, word, word, word, word };
}

static inline U32x8 truth_of(bool condition)
{
    return splat(0U - condition);
}

static inline U32x8 sign_of(U32x8 words)
{
    return (U32x8)((S32x8)words >> 31);
}

static inline U32x8 choose(U32x8 truth, U32x8 yes, U32x8 no)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)truth);
#else
    return (yes & truth) | (no & ~truth);
#endif
}

/* The sign bits of one part, in their place in a predicate. */
static inline uint32_t to_predicate(U32x8 truth, uint32_t part)
{
#ifdef EXEC_AVX2
    uint32_t bits = (uint32_t)_mm256_movemask_ps((__m256)truth);
#else
    uint32_t bits = 0;
    FOR_PART_LANES (k)
        bits |= truth[k] >> 31 << k;
#endif
    return bits << (part * PART_LANES);
}

/* The truths of all the parts, as a predicate. */
static inline uint32_t row_to_predicate(const Row *truths)
{
#ifdef EXEC_AVX2
    __m256i low = _mm256_packs_epi32((__m256i)truths->part[0], (__m256i)truths->part[1]);
    __m256i high = _mm256_packs_epi32((__m256i)truths->part[2], (__m256i)truths->part[3]);
    const U32x8 in_order = { 0, 4, 1, 5, 2, 6, 3, 7 };
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), (__m256i)in_order));
#else
    uint32_t bits = 0;
    FOR_PARTS (i)
        bits |= to_predicate(truths->part[i], i);
    return bits;
#endif
}

static inline bool is_zero(U32x8 words)
{
#ifdef EXEC_AVX2
    return _mm256_testz_si256((__m256i)words, (__m256i)words);
#else
    uint32_t bits = 0;
    FOR_PART_LANES (k)
        bits |= words[k];
    return !bits;
#endif
}

static inline U32x8 greater_of(U32x8 a, U32x8 b)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_max_epu32((__m256i)a, (__m256i)b);
#else
    return choose((U32x8)(a > b), a, b);
#endif
}

static inline U32x8 lesser_of(U32x8 a, U32x8 b)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_min_epu32((__m256i)a, (__m256i)b);
#else
    return choose((U32x8)(a < b), a, b);
#endif
}

/* For each lane, the word that its index names. All the indices are below PART_LANES. */
static inline U32x8 pick_words(U32x8 words, U32x8 indices)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_permutevar8x32_epi32((__m256i)words, (__m256i)indices);
#else
    FOR_PART_LANES (k)
        indices[k] = words[indices[k]];
    return indices;
#endif
}

typedef uint32_t U32x4 __attribute__((vector_size(16), aligned(4), may_alias));

/* In each half of the vectors, four values of four words become four words of four values, or the other way round. */
static inline void transpose_quads(U32x8 rows[4])
{
    U32x8 a = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
    U32x8 b = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
    U32x8 c = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
    U32x8 d = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
    rows[0] = __builtin_shufflevector(a, c, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[1] = __builtin_shufflevector(a, c, 2, 3, 10, 11, 6, 7, 14, 15);
    rows[2] = __builtin_shufflevector(b, d, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[3] = __builtin_shufflevector(b, d, 2, 3, 10, 11, 6, 7, 14, 15);
}

static inline U32x8 read_two_quads(const void *lower, const void *upper)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_loadu2_m128i((const __m128i *)upper, (const __m128i *)lower);
#else
    return __builtin_shufflevector(*(const U32x4 *)lower, *(const U32x4 *)upper, 0, 1, 2, 3, 4, 5, 6, 7);
#endif
}

static inline U32x8 from_predicate(uint32_t predicate, uint32_t part)
{
    const U32x8 bits = (U32x8){ 1, 2, 4, 8, 16, 32, 64, 128 } << (part * PART_LANES);
    return (U32x8)((splat(predicate) & bits) == bits);
}

/* These three take any amount. */
static inline U32x8 shift_left(U32x8 words, U32x8 amount)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_sllv_epi32((__m256i)words, (__m256i)amount);
#else
    return (words << (amount & 31)) & (U32x8)(amount < 32);
#endif
}

static inline U32x8 shift_right(U32x8 words, U32x8 amount)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_srlv_epi32((__m256i)words, (__m256i)amount);
#else
    return (words >> (amount & 31)) & (U32x8)(amount < 32);
#endif
}

static inline U32x8 shift_right_signed(U32x8 words, U32x8 amount)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_srav_epi32((__m256i)words, (__m256i)amount);
#else
    return (U32x8)((S32x8)words >> (S32x8)choose((U32x8)(amount < 32), amount, splat(31)));
#endif
}

/* One of the bytes or halves of each word, or the whole of it, extended. */
static inline U32x8 element_of(U32x8 words, uint32_t index, uint32_t bits, bool is_signed)
{
    U32x8 top = words << (32 - bits * (index + 1));
    return is_signed ? (U32x8)((S32x8)top >> (32 - bits)) : top >> (32 - bits);
}

/* Eight 64-bit values. */
typedef struct {
    U32x8 low, high;
} Wide;

static inline Wide multiply_wide(U32x8 a, U32x8 b, bool is_signed)
{
    Wide product;
#ifdef EXEC_AVX2
    __m256i a_odd = _mm256_srli_epi64((__m256i)a, 32), b_odd = _mm256_srli_epi64((__m256i)b, 32);
    __m256i even = is_signed ? _mm256_mul_epi32((__m256i)a, (__m256i)b) : _mm256_mul_epu32((__m256i)a, (__m256i)b);
    __m256i odd = is_signed ? _mm256_mul_epi32(a_odd, b_odd) : _mm256_mul_epu32(a_odd, b_odd);
    product.low = (U32x8)_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xaa);
    product.high = (U32x8)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
#else
    product.low = product.high = a * b;
    FOR_PART_LANES (k) {
        uint64_t whole = is_signed ? (uint64_t)((int64_t)(int32_t)a[k] * (int32_t)b[k]) : (uint64_t)a[k] * b[k];
        product.high[k] = (uint32_t)(whole >> 32);
    }
#endif
    return product;
}

/* For each half of a word, the upper 16 bits of the unsigned product. */
static inline U32x8 multiply_halves_high(U32x8 a, U32x8 b)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
#else
    return (a & 0xffff) * (b & 0xffff) >> 16 | ((a >> 16) * (b >> 16) & 0xffff0000);
#endif
}

static inline F32x8 fused_f32(F32x8 a, F32x8 b, F32x8 c)
{
#ifdef EXEC_AVX2
    return _mm256_fmadd_ps(a, b, c);
#else
    FOR_PART_LANES (k)
        c[k] = fmaf(a[k], b[k], c[k]);
    return c;
#endif
}

static inline F64x4 fused_f64(F64x4 a, F64x4 b, F64x4 c)
{
#ifdef EXEC_AVX2
    return _mm256_fmadd_pd(a, b, c);
#else
    for (uint32_t k = 0; k < 4; k++)
        c[k] = fma(a[k], b[k], c[k]);
    return c;
#endif
}

/* Four of the lanes as doubles: the lower four for a `side` of 0, and else the upper. */
static inline F64x4 words_to_f64(S32x8 words, uint32_t side)
{
#ifdef EXEC_AVX2
    return _mm256_cvtepi32_pd(side ? _mm256_extracti128_si256((__m256i)words, 1)
                                   : _mm256_castsi256_si128((__m256i)words));
#else
    return (F64x4){ words[4 * side], words[4 * side + 1], words[4 * side + 2], words[4 * side + 3] };
#endif
}

static inline F64x4 f32_to_f64(F32x8 a, uint32_t side)
{
#ifdef EXEC_AVX2
    return _mm256_cvtps_pd(side ? _mm256_extractf128_ps(a, 1) : _mm256_castps256_ps128(a));
#else
    return (F64x4){ a[4 * side], a[4 * side + 1], a[4 * side + 2], a[4 * side + 3] };
#endif
}

/* Both sides, to nearest. */
static inline F32x8 f64_to_f32(const F64x4 sides[2])
{
    typedef float F32x4 __attribute__((vector_size(16)));
    F32x4 lower = __builtin_convertvector(sides[0], F32x4), upper = __builtin_convertvector(sides[1], F32x4);
    return __builtin_shufflevector(lower, upper, 0, 1, 2, 3, 4, 5, 6, 7);
}

/* To a whole number. */
static inline F32x8 round_f32(F32x8 a, Rounding rounding)
{
#ifdef EXEC_AVX2
    switch (rounding) {
    case ROUND_ZERO:
        return _mm256_round_ps(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
    case ROUND_DOWN:
        return _mm256_round_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    case ROUND_UP:
        return _mm256_round_ps(a, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
    default:
        return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    }
#else
    FOR_PART_LANES (k)
        a[k] = (float)round_whole(a[k], rounding);
    return a;
#endif
}

/* The low half of each word. A NaN's payload is arbitrary, here and in the next. */
static inline F32x8 widen_f16(U32x8 halves)
{
#ifdef EXEC_AVX2
    __m256i low = (__m256i)(halves & 0xffff);
    return _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
#else
    F32x8 result = { 0 };
    FOR_PART_LANES (k)
        result[k] = (float)float_decode(TYPE_F16, halves[k]);
    return result;
#endif
}

/* To nearest even. */
static inline U32x8 narrow_f16(F32x8 a)
{
#ifdef EXEC_AVX2
    return (U32x8)_mm256_cvtepu16_epi32(_mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
#else
    U32x8 result = { 0 };
    FOR_PART_LANES (k)
        result[k] = (uint32_t)float_encode(TYPE_F16, a[k], ROUND_NEAREST_EVEN);
    return result;
#endif
}

static inline U32x8 is_nan_f32(F32x8 a)
{
    return (U32x8)(a != a); /* NOLINT(misc-redundant-expression) */
}

static inline bool row_has_nan(const Row *row)
{
#ifdef EXEC_AVX2 /* one comparison finds a NaN in either of two vectors */
    const __m256 *parts = (const __m256 *)row->part;
    return _mm256_movemask_ps(
        _mm256_or_ps(_mm256_cmp_ps(parts[0], parts[1], _CMP_UNORD_Q), _mm256_cmp_ps(parts[2], parts[3], _CMP_UNORD_Q)));
#else
    U32x8 found = splat(0);
    FOR_PARTS (i)
        found |= is_nan_f32((F32x8)row->part[i]);
    return !is_zero(found);
#endif
}

/* The GPU makes one NaN, whatever NaN went in. */
static inline U32x8 result_f32(F32x8 a)
{
    return choose(is_nan_f32(a), splat(F32_NAN), (U32x8)a);
}

static inline U32x8 flush_f32(U32x8 bits)
{
    return choose((U32x8)((bits & F32_INFINITY) == 0), bits & SIGN_BIT, bits);
}

/* Into [0, 1]; a NaN and -0 become +0. */
static inline F32x8 saturate_f32(F32x8 a)
{
    return (F32x8)choose((U32x8)(a >= 1.0F), splat(F32_ONE), (U32x8)a & (U32x8)(a > 0.0F));
}

/* A source's ABS and NEG, for floats whose sign bits are `signs`. */
static inline U32x8 with_sign_modifiers(U32x8 bits, Operand operand, uint32_t signs)
{
    uint32_t cleared = operand.modifiers & OPERAND_ABS ? signs : 0;
    uint32_t flipped = operand.modifiers & OPERAND_NEG ? signs : 0;
    return (bits & ~cleared) ^ flipped;
}

/* An f32 source with its modifiers. */
static inline F32x8 source_f32(const Lanes *lanes, Operand operand, uint32_t part, bool flush)
{
    U32x8 bits = with_sign_modifiers(source_row(lanes, operand)->part[part], operand, SIGN_BIT);
    return (F32x8)(flush ? flush_f32(bits) : bits);
}

/* The one or two words of a lane's value, from `operands` on. */
static inline uint64_t lane_value(const Lanes *lanes, const Operand *operands, uint32_t words, uint32_t lane)
{
    uint64_t low = source_row(lanes, operands[0])->u32[lane];
    return words == 1 ? low : low | (uint64_t)source_row(lanes, operands[1])->u32[lane] << 32;
}

/* For the rare ops that work a lane at a time: sets each of the op's one or two results. */
static inline void set_lane_value(const Op *op, Lanes *lanes, uint32_t lane, uint64_t value)
{
    for (uint32_t i = 0; i < op->dst_count; i++, value >>= 32) {
        if (op->dst[i].file == FILE_REGISTER)
            lanes->files[FILE_REGISTER][op->dst[i].index].u32[lane] = (uint32_t)value;
    }
}

/* The lanes in which a comparison came out each way. In the others it was unordered. */
typedef struct {
    uint32_t less, equal, greater;
} Outcomes;

static inline uint32_t lanes_if(uint32_t condition)
{
    return 0U - (condition != 0);
}

static inline uint32_t comparison_holds(const Op *op, Outcomes outcomes)
{
    uint32_t unordered = ~(outcomes.less | outcomes.equal | outcomes.greater);
    return (outcomes.less & lanes_if(op->variant & COMPARE_LT)) |
           (outcomes.equal & lanes_if(op->variant & COMPARE_EQ)) |
           (outcomes.greater & lanes_if(op->variant & COMPARE_GT)) |
           (unordered & lanes_if(op->variant & COMPARE_UNORDERED));
}

static inline uint32_t combine_predicates(const Op *op, uint32_t holds, uint32_t other)
{
    Combine combine = op->variant >> COMBINE_SHIFT;
    if (G_LIKELY(combine == COMBINE_AND))
        return holds & other;
    return combine == COMBINE_XOR ? holds ^ other : holds | other;
}

static inline void compare_f32(Outcomes *outcomes, F32x8 a, F32x8 b, uint32_t part)
{
    outcomes->less |= to_predicate((U32x8)(a < b), part);
    outcomes->equal |= to_predicate((U32x8)(a == b), part);
    outcomes->greater |= to_predicate((U32x8)(a > b), part);
}

#endif
