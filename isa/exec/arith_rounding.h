/* Roundings that the host does not do by default, for f32 vectors: round to nearest, see on which side of that the
 * exact result lies, and step to the neighbour if need be. */
#ifndef ISA_EXEC_ARITH_ROUNDING_H
#define ISA_EXEC_ARITH_ROUNDING_H

#include "isa/exec/arith_vector.h"

typedef struct {
    U32x8 bits;           /* of an f32 next to the exact result */
    U32x8 short_of, past; /* truths: its magnitude is less, or more, than the exact one */
} Nearest;

/* `error` is exact - value, or anything of that sign. If it is a NaN the value was not finite, and is exact. */
static inline Nearest nearest_with_error(F32x8 value, F32x8 error)
{
    F32x8 outward = (F32x8)((U32x8)error ^ ((U32x8)value & SIGN_BIT));
    return (Nearest){ (U32x8)value, (U32x8)(outward > 0.0F), (U32x8)(outward < 0.0F) };
}

/* a * b + c. A double holds the product exactly, and Knuth's two-sum gives what the addition lost. */
static inline Nearest nearest_fused(F32x8 a, F32x8 b, F32x8 c)
{
    F32x8 value = fused_f32(a, b, c);
    F64x4 error[2];
    for (uint32_t side = 0; side < 2; side++) {
        F64x4 product = f32_to_f64(a, side) * f32_to_f64(b, side), addend = f32_to_f64(c, side);
        F64x4 sum = product + addend, share = sum - product;
        F64x4 lost = (product - (sum - share)) + (addend - share);
        /* The least error there can be is 2^-298, which must not vanish as an f32. */
        error[side] = ((sum - f32_to_f64(value, side)) + lost) * 0x1p200;
    }
    return nearest_with_error(value, f64_to_f32(error));
}

/* For ROUND_ZERO, ROUND_DOWN and ROUND_UP. A truth is -1, and so subtracting it steps outward. */
static inline F32x8 round_directed(Nearest nearest, Rounding rounding)
{
    U32x8 outward = (sign_of(nearest.bits) ^ truth_of(rounding == ROUND_UP)) & truth_of(rounding != ROUND_ZERO);
    return (F32x8)(nearest.bits - (nearest.short_of & outward) + (nearest.past & ~outward));
}

/* Switches the host's own rounding, or returns false in the portable build, which cannot. The compiler knows nothing of
 * rounding modes, so the empty statements hold the reads of the sources, and the results, between these two. */
static inline bool host_rounding_begin(Rounding rounding G_GNUC_UNUSED, uint32_t *mode_before G_GNUC_UNUSED)
{
#ifdef EXEC_AVX2
    *mode_before = _mm_getcsr();
    _mm_setcsr(*mode_before | (rounding == ROUND_ZERO   ? _MM_ROUND_TOWARD_ZERO
                               : rounding == ROUND_DOWN ? _MM_ROUND_DOWN
                                                        : _MM_ROUND_UP));
    __asm__ volatile("" ::: "memory");
    return true;
#else
    return false;
#endif
}

static inline void host_rounding_end(uint32_t mode_before G_GNUC_UNUSED, Row *results G_GNUC_UNUSED)
{
#ifdef EXEC_AVX2
    __asm__ volatile("" : "+m"(*results));
    _mm_setcsr(mode_before);
    __asm__ volatile("" ::: "memory");
#endif
}

/* An inexact result goes to the odd neighbour, which can then be rounded to a narrower format as if it were exact. */
static inline F32x8 round_to_odd(Nearest nearest)
{
    return (F32x8)((nearest.bits + nearest.past) | ((nearest.short_of | nearest.past) & 1));
}

/* FMNMX and HMNMX2, on values widened to f32. */
static inline F32x8 float_extrema(const Op *op, F32x8 a, F32x8 b)
{
    U32x8 kept = splat(op->flags & FLAG_XOR_SIGN ? ~SIGN_BIT : UINT32_MAX);
    U32x8 x = (U32x8)a & kept, y = (U32x8)b & kept, a_is_nan = is_nan_f32(a), b_is_nan = is_nan_f32(b);
    /* As integers in this form, floats keep their order, and -0 is less than +0. */
    U32x8 x_is_less = (U32x8)((S32x8)(x ^ sign_of(x) >> 1) < (S32x8)(y ^ sign_of(y) >> 1));
    U32x8 takes_x = ((x_is_less ^ truth_of(op->variant == EXTREMUM_MAX)) & ~a_is_nan) | b_is_nan;
    U32x8 chosen = choose(takes_x, x, y) | (((U32x8)a ^ (U32x8)b) & ~kept);
    return (F32x8)(chosen | ((a_is_nan | b_is_nan) & truth_of(op->flags & FLAG_KEEP_NAN)));
}

#endif
