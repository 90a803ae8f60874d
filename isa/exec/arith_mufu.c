/* The special function unit, bit for bit as on a GH100. */
#include "isa/exec/arith_mufu.h"
#include "isa/exec/arith_half.h"

enum { OFFSET_BITS = 17, F32_FRACTION_BITS = 23, F32_FRACTION_MASK = 0x7fffff, F32_BIAS = 127 };

/* t * t / 2^19, from a squarer that leaves out the partial products below that weight. It has all those among t's top
 * eight bits. Each of the top seven also takes the part of the lower bits that reaches the weight, which is a product
 * cut off; a word's two halves work on two of those at once. */
static inline S32x8 truncated_square(U32x8 t)
{
    U32x8 top = t >> 1, both = top | top << 16, lower = both & 0x00fe00fe;
    U32x8 sums = multiply_halves_high(top & 0xff00, top & 0xff00) >> 1;
    for (uint32_t bit = 9; bit < 16; bit += 2)
        sums += multiply_halves_high(lower, both & (0x00020001U << bit));
    return (S32x8)((sums & 0xffff) + (sums >> 16));
}

/* What the formula of arith_mufu.h is made of. */
typedef struct {
    S32x8 constant, linear, quadratic, t, square;
} Terms;

static inline void look_up(const Segment *table, const uint32_t *positions, Terms *terms)
{
    U32x8 rows[4];
    for (uint32_t k = 0; k < 4; k++)
        rows[k] = read_two_quads(&table[positions[k] >> OFFSET_BITS], &table[positions[k + 4] >> OFFSET_BITS]);
    transpose_quads(rows);
    terms->constant = (S32x8)rows[0];
    terms->linear = (S32x8)rows[1];
    terms->quadratic = (S32x8)rows[2];
}

/* Only lg2 has a `whole` part to add, and `dropped` low bits. */
SPECIALISED U32x8 add_terms(const Terms *c, uint32_t bias, S32x8 whole, uint32_t dropped)
{
    typedef uint64_t U64x4 __attribute__((vector_size(32)));
    U32x8 low_bits = ((U32x8)c->linear * (U32x8)c->t + (U32x8)c->quadratic * (U32x8)c->square + bias) & dropped;
    /* A negative sum is negated as a ones' complement, which is one unit short. */
    S32x8 adjustment = (S32x8)((sign_of((U32x8)whole) & (dropped + 1)) - low_bits);
    F64x4 sums[2]; /* exact */
    for (uint32_t side = 0; side < 2; side++) {
        F64x4 sum = words_to_f64(c->constant, side) * 0x1p14 + bias +
                    (words_to_f64(c->linear, side) * words_to_f64(c->t, side) +
                     words_to_f64(c->quadratic, side) * words_to_f64(c->square, side));
        if (dropped)
            sum += words_to_f64(whole, side) * 0x1p40 + words_to_f64(adjustment, side);
        sums[side] = (F64x4)((U64x4)sum & (UINT64_MAX << (52 - F32_FRACTION_BITS)));
    }
    return (U32x8)(f64_to_f32(sums) * 0x1p-40F);
}

/* The same for a function whose values are all above 1/8, so that the low 14 bits of the sum are cut off anyway. */
static inline U32x8 add_large_terms(const Terms *c, int32_t bias)
{
    S32x8 rest = c->linear * (c->t & 0xff) + c->quadratic * c->square + bias;
    S32x8 sum = c->constant + ((c->linear * (c->t >> 8) + (rest >> 8)) >> 6);
    /* Without the bit just below the last that an f32 keeps, rounding to nearest cuts off. */
    return (U32x8)(__builtin_convertvector(sum & ~(sum >> 24), F32x8) * 0x1p-26F);
}

/* An f32, or the high word of an f64. */
typedef struct {
    uint32_t fraction_bits;
    int32_t bias;
} Layout;

static const Layout single = { F32_FRACTION_BITS, F32_BIAS }, high_word = { 20, 1023 };

static inline uint32_t infinity_of(Layout layout)
{
    return (uint32_t)(2 * layout.bias + 1) << layout.fraction_bits;
}

typedef struct {
    U32x8 sign, fraction; /* the fraction has 23 bits */
    S32x8 exponent;
    U32x8 is_zero, is_infinite, is_nan; /* a subnormal counts as zero */
} Argument;

static inline Argument take_apart(U32x8 bits, Layout layout)
{
    S32x8 size = (S32x8)(bits & ~SIGN_BIT), exponent = (size >> layout.fraction_bits) - layout.bias;
    int32_t infinity = (int32_t)infinity_of(layout);
    return (Argument){ .sign = bits & SIGN_BIT,
                       .fraction = bits << (32 - layout.fraction_bits) >> (32 - F32_FRACTION_BITS),
                       .exponent = exponent,
                       .is_zero = (U32x8)(exponent == -layout.bias),
                       .is_infinite = (U32x8)(size == infinity),
                       .is_nan = (U32x8)(size > infinity) };
}

/* A positive f32 times 2^power. What would be subnormal is zero. */
static inline U32x8 scaled(U32x8 value, S32x8 power, Layout layout)
{
    S32x8 exponent = (S32x8)(value >> F32_FRACTION_BITS) + power + (layout.bias - F32_BIAS);
    U32x8 fraction = value << (32 - F32_FRACTION_BITS) >> (32 - layout.fraction_bits);
    U32x8 bits = ((U32x8)exponent << layout.fraction_bits | fraction) & (U32x8)(exponent > 0);
    return choose((U32x8)(exponent > 2 * layout.bias), splat(infinity_of(layout)), bits);
}

static inline U32x8 or_nan(U32x8 bits, U32x8 is_nan)
{
    return choose(is_nan, splat(F32_NAN), bits);
}

/* The result for a function that is defined from zero up, and at infinity gives `at_infinity`. */
static inline U32x8 of_positive(Argument x, U32x8 value, U32x8 at_zero, uint32_t at_infinity)
{
    value = or_nan(choose(x.is_infinite, splat(at_infinity), value), x.is_nan | sign_of(x.sign));
    return choose(x.is_zero, at_zero, value);
}

/* ---- From an argument to its position: the segment's number, and then t */

/* The place in [1, 4). */
static inline U32x8 root_position(Argument x)
{
    return ((U32x8)x.exponent & 1) << F32_FRACTION_BITS | x.fraction;
}

/* A power becomes fixed point. If it is negative, a fraction that is not zero is complemented. */
static inline U32x8 fixed_power(U32x8 bits)
{
    F32x8 size = (F32x8)flush_f32(bits & ~SIGN_BIT);
    size = (F32x8)choose((U32x8)(size < 255.0F), (U32x8)size, (U32x8)((F32x8){ 0 } + 255.0F));
    U32x8 fixed = (U32x8) __builtin_convertvector(size * 0x1p23F, S32x8);
    return choose(sign_of(bits), ~fixed - (U32x8)((fixed & F32_FRACTION_MASK) == 0), fixed);
}

/* An angle becomes fixed point, with 23 bits to a quarter turn. */
static inline U32x8 fixed_angle(U32x8 bits, bool is_cosine)
{
    F32x8 size = (F32x8)flush_f32(bits & ~SIGN_BIT), turn = size - round_f32(size, ROUND_ZERO);
    U32x8 angle = (U32x8) __builtin_convertvector((F32x8)((U32x8)turn & ~is_nan_f32(turn)) * 0x1p25F, S32x8);
    return angle + (is_cosine ? 1U << F32_FRACTION_BITS : 0);
}

enum { TANH_LEAST_EXPONENT = -8, TANH_BINADES = 11 };

static inline U32x8 tanh_position(Argument x)
{
    static const uint8_t segment_bits[TANH_BINADES] = { 0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3 };
    static const uint8_t first_segment[TANH_BINADES] = { 0, 1, 2, 3, 5, 7, 11, 15, 19, 27, 43 };
    U32x8 position = splat(0);
    FOR_PART_LANES (k) {
        int32_t row = CLAMP(x.exponent[k] - TANH_LEAST_EXPONENT, 0, TANH_BINADES - 1);
        position[k] = ((uint32_t)first_segment[row] << OFFSET_BITS) +
                      (x.fraction[k] >> (F32_FRACTION_BITS - OFFSET_BITS - segment_bits[row]));
    }
    return position;
}

static inline Layout layout_of(Transcendental function)
{
    return function == MUFU_RCP64H || function == MUFU_RSQ64H ? high_word : single;
}

SPECIALISED U32x8 position_of(Transcendental function, U32x8 bits)
{
    Argument x = take_apart(bits, layout_of(function));
    switch (function) {
    case MUFU_RCP:
    case MUFU_RCP64H:
        return x.fraction << 1;
    case MUFU_EX2:
        return fixed_power(bits) & F32_FRACTION_MASK;
    case MUFU_LG2:
        return x.fraction;
    case MUFU_SIN:
    case MUFU_COS:
        bits = fixed_angle(bits, function == MUFU_COS);
        return (bits ^ sign_of(bits << 8)) & F32_FRACTION_MASK;
    case MUFU_TANH:
        return tanh_position(x);
    default:
        return root_position(x);
    }
}

/* ---- From the position to the function's value within its table */

static const Segment *const tables[] = {
    [MUFU_RCP] = mufu_rcp_segments,    [MUFU_RCP64H] = mufu_rcp_segments, [MUFU_RSQ] = mufu_rsq_segments,
    [MUFU_RSQ64H] = mufu_rsq_segments, [MUFU_SQRT] = mufu_sqrt_segments,  [MUFU_EX2] = mufu_ex2_segments,
    [MUFU_LG2] = mufu_lg2_segments,    [MUFU_SIN] = mufu_sin_segments,    [MUFU_COS] = mufu_sin_segments,
    [MUFU_TANH] = mufu_tanh_segments,
};

SPECIALISED U32x8 interpolate(Transcendental function, U32x8 bits, U32x8 position, const Terms *terms)
{
    switch (function) {
    case MUFU_RCP:
    case MUFU_RCP64H:
        return add_large_terms(terms, BIAS_RCP);
    case MUFU_RSQ:
    case MUFU_RSQ64H:
        return choose((U32x8)(position == 0), splat(F32_ONE), add_large_terms(terms, BIAS_ROOTS));
    case MUFU_SQRT:
        return add_large_terms(terms, BIAS_ROOTS);
    case MUFU_EX2:
        return add_large_terms(terms, BIAS_EX2);
    case MUFU_LG2:
        return add_terms(terms, BIAS_LG2, take_apart(bits, single).exponent, 0xf);
    default:
        return add_terms(terms, 0, (S32x8){ 0 }, 0);
    }
}

/* ---- From that value to the result */

SPECIALISED U32x8 result_of(Transcendental function, U32x8 bits, U32x8 value)
{
    Layout layout = layout_of(function);
    Argument x = take_apart(bits, layout);
    switch (function) {
    case MUFU_RCP:
    case MUFU_RCP64H:
        value = choose(x.is_zero, splat(infinity_of(layout)), scaled(value, -x.exponent, layout));
        return or_nan(value | x.sign, x.is_nan);
    case MUFU_SQRT:
        return of_positive(x, scaled(value, x.exponent >> 1, single), x.sign, F32_INFINITY);
    case MUFU_EX2: /* the table has half the power */
        return or_nan(scaled(value, ((S32x8)fixed_power(bits) >> F32_FRACTION_BITS) + 1, single), x.is_nan);
    case MUFU_LG2:
        return of_positive(x, value & (U32x8)(bits != F32_ONE), splat(SIGN_BIT | F32_INFINITY), F32_INFINITY);
    case MUFU_SIN:
        return or_nan(value | ((fixed_angle(bits, false) << 7 ^ bits) & SIGN_BIT), x.is_nan | x.is_infinite);
    case MUFU_COS:
        return or_nan(value | (fixed_angle(bits, true) << 7 & SIGN_BIT), x.is_nan | x.is_infinite);
    case MUFU_TANH: /* below its table the result is the argument, and above it 1 */
        value = choose((U32x8)(x.exponent < TANH_LEAST_EXPONENT + TANH_BINADES), value, splat(F32_ONE));
        return or_nan(choose((U32x8)(x.exponent < TANH_LEAST_EXPONENT), bits, value | x.sign), x.is_nan);
    default:
        return of_positive(x, scaled(value, -(x.exponent >> 1), layout), x.sign | infinity_of(layout), 0);
    }
}

/* Whether it is a reciprocal or a root, of f32 values from 2^-126 up to 2^126 at which it is defined. */
SPECIALISED bool is_ordinary(Transcendental function, const Row *x)
{
    const uint32_t span = (252U << F32_FRACTION_BITS) - 1, kept = function == MUFU_RCP ? ~SIGN_BIT : UINT32_MAX;
    U32x8 furthest = splat(span);
    FOR_PARTS (i)
        furthest = greater_of(furthest, (x->part[i] & kept) - F32_LEAST_NORMAL);
    return (function == MUFU_RCP || function == MUFU_RSQ || function == MUFU_SQRT) && is_zero(furthest ^ span);
}

/* Then the result is a normal number too, and only its exponent is left to set. */
SPECIALISED U32x8 ordinary_result_of(Transcendental function, U32x8 bits, U32x8 value)
{
    Argument x = take_apart(bits, single);
    if (function == MUFU_RCP)
        return (value - ((U32x8)x.exponent << F32_FRACTION_BITS)) | x.sign;
    U32x8 half_power = (U32x8)(x.exponent >> 1) << F32_FRACTION_BITS;
    return function == MUFU_RSQ ? value - half_power : value + half_power;
}

/* ---- The op */

/* Of the first so many parts. Each stage has a loop of its own, so that the host overlaps them. */
SPECIALISED void evaluate(Transcendental function, const Row *x, uint32_t parts, Row *d)
{
    Row positions;
    Terms terms[ROW_PARTS];
    for (uint32_t i = 0; i < parts; i++)
        positions.part[i] = position_of(function, x->part[i]);
    for (uint32_t i = 0; i < parts; i++) {
        terms[i].t = (S32x8)(positions.part[i] & ((1U << OFFSET_BITS) - 1));
        terms[i].square = truncated_square((U32x8)terms[i].t);
    }
    for (uint32_t i = 0; i < parts; i++)
        look_up(tables[function], &positions.u32[i * PART_LANES], &terms[i]);
    for (uint32_t i = 0; i < parts; i++)
        d->part[i] = interpolate(function, x->part[i], positions.part[i], &terms[i]);
    if (is_ordinary(function, x))
        for (uint32_t i = 0; i < parts; i++)
            d->part[i] = ordinary_result_of(function, x->part[i], d->part[i]);
    else
        for (uint32_t i = 0; i < parts; i++)
            d->part[i] = result_of(function, x->part[i], d->part[i]);
}

static inline void evaluate_any(Transcendental function, const Row *x, uint32_t parts, Row *d)
{
#define EVALUATE(known)                                                                                                \
    case known:                                                                                                        \
        evaluate(known, x, parts, d);                                                                                  \
        break
    switch (function) {
        EVALUATE(MUFU_RCP);
        EVALUATE(MUFU_RSQ);
        EVALUATE(MUFU_SQRT);
        EVALUATE(MUFU_EX2);
        EVALUATE(MUFU_LG2);
        EVALUATE(MUFU_SIN);
        EVALUATE(MUFU_COS);
        EVALUATE(MUFU_TANH);
        EVALUATE(MUFU_RCP64H);
        EVALUATE(MUFU_RSQ64H);
    }
#undef EVALUATE
}

/* Towards zero, but an overflow gives infinity. */
static inline U32x8 cut_to_half(DataType type, U32x8 bits)
{
    U32x8 nearest = narrow_half(type, (F32x8)bits);
    F32x8 size = (F32x8)(bits & ~SIGN_BIT), rounded = widen_half(type, nearest & HALF_NAN);
    return nearest + ((U32x8)(rounded > size) & (U32x8)(size < (is_bfloat(type) ? INFINITY : 0x1p16F)));
}

/* A divisor is often the same in every lane. */
static inline bool parts_repeat(const Row *row)
{
    U32x8 differences = splat(0);
    FOR_PARTS (i)
        differences |= row->part[i] ^ row->part[0];
    return to_predicate((U32x8)(differences == 0), 0) == (1U << PART_LANES) - 1;
}

EXEC(mufu)
{
    bool is_half = op->type == TYPE_F16 || op->type == TYPE_BF16;
    Row x, d = { 0 };
    FOR_PARTS (i)
        x.part[i] = (U32x8)source_f32(lanes, op->src[0], i, false);
    if (is_half)
        FOR_PARTS (i)
            x.part[i] = (U32x8)widen_half(op->type, x.part[i] >> (16 * op->immediate));
    bool repeats = parts_repeat(&x);
    evaluate_any(op->variant, &x, repeats ? 1 : ROW_PARTS, &d);
    if (repeats)
        FOR_PARTS (i)
            d.part[i] = d.part[0];
    if (is_half)
        FOR_PARTS (i)
            d.part[i] = cut_to_half(op->type, d.part[i]);
    write_row(lanes, op->dst[0], &d);
}
