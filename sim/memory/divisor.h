/* Division by a number of the config, as a multiply and a shift: the host's own takes ten times as long. */
#ifndef SIM_MEMORY_DIVISOR_H
#define SIM_MEMORY_DIVISOR_H

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint32_t value, shift;
    uint64_t reciprocal;
} Divisor;

/* Granlund and Montgomery, "Division by Invariant Integers using Multiplication". */
static inline Divisor divisor_of(uint32_t value)
{
    uint32_t shift = 31 + g_bit_storage(value - 1);
    return (Divisor){ value, shift, ((UINT64_C(1) << shift) + value - 1) / value };
}

/* Exact below 2^31. */
static inline uint32_t divided(uint32_t number, const Divisor *divisor)
{
    return (uint32_t)(number * divisor->reciprocal >> divisor->shift);
}

static inline uint32_t modulo(uint32_t number, const Divisor *divisor)
{
    return number - divided(number, divisor) * divisor->value;
}

#endif
