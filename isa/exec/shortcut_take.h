/* The arithmetic of each shortcut: see shortcut.h. */
#ifndef ISA_EXEC_SHORTCUT_TAKE_H
#define ISA_EXEC_SHORTCUT_TAKE_H

#include "isa/exec/arith_vector.h"
#include "isa/exec/shortcut.h"

SPECIALISED U32x8 shortcut_source(const Shortcut *shortcut, const Lanes *lanes, uint32_t source, uint32_t part)
{
    const char *file = (const char *)lanes->files[shortcut->files[source]];
    return ((const Row *)(file + shortcut->offsets[source]))->part[part];
}

/* Reads only the sources that the kind has. */
SPECIALISED U32x8 shortcut_part(ShortcutKind kind, const Shortcut *shortcut, const Lanes *lanes, uint32_t part)
{
#define A shortcut_source(shortcut, lanes, 0, part)
#define B shortcut_source(shortcut, lanes, 1, part)
#define C shortcut_source(shortcut, lanes, 2, part)
    switch (kind) {
    case SHORTCUT_ADD:
        return A + B + C;
    case SHORTCUT_SUBTRACT:
        return A + B - C;
    case SHORTCUT_IMAD:
        return A * B + C;
    case SHORTCUT_AND:
        return A & B;
    case SHORTCUT_OR:
        return A | B;
    case SHORTCUT_XOR:
        return A ^ B;
    case SHORTCUT_SHL:
        return shift_left(A, B);
    case SHORTCUT_SHR:
        return shift_right(A, B);
    case SHORTCUT_SHR_SIGNED:
        return shift_right_signed(A, B);
    case SHORTCUT_FADD:
        return (U32x8)((F32x8)A + (F32x8)B);
    case SHORTCUT_FSUBTRACT:
        return (U32x8)((F32x8)A - (F32x8)B);
    case SHORTCUT_FMUL:
        return (U32x8)((F32x8)A * (F32x8)B);
    case SHORTCUT_FFMA:
        return (U32x8)fused_f32((F32x8)A, (F32x8)B, (F32x8)C);
    case SHORTCUT_FFMA_SUBTRACT:
        return (U32x8)fused_f32((F32x8)A, (F32x8)B, -(F32x8)C);
    case SHORTCUT_FFMA_NEGATED:
        return (U32x8)fused_f32(-(F32x8)A, (F32x8)B, (F32x8)C);
    default:
        return A;
    }
#undef A
#undef B
#undef C
}

/* A NaN is left to the op's own function, which makes the GPU's NaN of it. */
SPECIALISED bool shortcut_row(ShortcutKind kind, const Shortcut *shortcut, const Lanes *lanes, Row *registers)
{
    Row d, *result = (Row *)((char *)registers + shortcut->result);
    FOR_PARTS (i)
        d.part[i] = shortcut_part(kind, shortcut, lanes, i);
    if (kind >= SHORTCUT_FADD && G_UNLIKELY(row_has_nan(&d)))
        return false;
    FOR_PARTS (i)
        result->part[i] = d.part[i];
    return true;
}

/* False if it has done nothing. */
SPECIALISED bool shortcut_take(const Shortcut *shortcut, const Lanes *lanes, Row *registers)
{
#define TAKE(kind)                                                                                                     \
    case kind:                                                                                                         \
        return shortcut_row(kind, shortcut, lanes, registers)
    switch ((ShortcutKind)shortcut->kind) {
        TAKE(SHORTCUT_MOV);
        TAKE(SHORTCUT_ADD);
        TAKE(SHORTCUT_SUBTRACT);
        TAKE(SHORTCUT_IMAD);
        TAKE(SHORTCUT_AND);
        TAKE(SHORTCUT_OR);
        TAKE(SHORTCUT_XOR);
        TAKE(SHORTCUT_SHL);
        TAKE(SHORTCUT_SHR);
        TAKE(SHORTCUT_SHR_SIGNED);
        TAKE(SHORTCUT_FADD);
        TAKE(SHORTCUT_FSUBTRACT);
        TAKE(SHORTCUT_FMUL);
        TAKE(SHORTCUT_FFMA);
        TAKE(SHORTCUT_FFMA_SUBTRACT);
        TAKE(SHORTCUT_FFMA_NEGATED);
    case SHORTCUT_NONE:
        return false;
    }
#undef TAKE
    __builtin_unreachable();
}

#endif
