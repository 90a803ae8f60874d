/* Most ops that a warp executes are a few kinds of plain arithmetic, with no guard, in all 32 lanes. Such an op is a
 * dozen vector instructions of the host, and finding out that it is one would take more than that. So this is found
 * out once for a launch, and the run loop does the op in place, with no call. The bits are those of its EXEC function.
 */
#ifndef ISA_EXEC_SHORTCUT_H
#define ISA_EXEC_SHORTCUT_H

#include "isa/op.h"

typedef enum {
    SHORTCUT_NONE,
    SHORTCUT_MOV,
    SHORTCUT_ADD,      /* a + b + c, of integers, like those that follow */
    SHORTCUT_SUBTRACT, /* a + b - c */
    SHORTCUT_IMAD,     /* a * b + c */
    SHORTCUT_AND,
    SHORTCUT_OR,
    SHORTCUT_XOR,
    SHORTCUT_SHL,
    SHORTCUT_SHR,
    SHORTCUT_SHR_SIGNED,
    SHORTCUT_FADD, /* all from here on are of f32 */
    SHORTCUT_FSUBTRACT,
    SHORTCUT_FMUL,
    SHORTCUT_FFMA,          /* a * b + c */
    SHORTCUT_FFMA_SUBTRACT, /* a * b - c */
    SHORTCUT_FFMA_NEGATED,  /* c - a * b */
} ShortcutKind;

typedef struct {
    uint32_t kind;       /* ShortcutKind */
    uint32_t result;     /* in bytes from the first register */
    uint32_t offsets[3]; /* of a, b and c, in bytes from the start of their files */
    uint8_t files[3];
} Shortcut;

Shortcut shortcut_for(const Op *op);

#endif
