/* A machine op: what lowering produces, a warp executes and the timing model times.
 *
 * As on the hardware, every register is 32 bits wide. A 64-bit value is two operands, low word first, and a vector is
 * one operand per word. A value narrower than 32 bits sits in the low bits of its register. */
#ifndef ISA_OP_H
#define ISA_OP_H

#include <stdbool.h>
#include <stdint.h>

enum { WARP_SIZE = 32 };
#define ALL_LANES UINT32_MAX

/* The unit that executes an op. How long it takes there is the config's business. An op of a pipe up to PIPE_XU that
 * has no trait but TRAIT_COMMUTES only computes: it touches nothing but its operands, and cannot fault. */
typedef enum {
    PIPE_ALU,      /* integer add, logic, shifts, compares, selects, min and max, moves, votes */
    PIPE_FMA,      /* f32 add, multiply and multiply-add */
    PIPE_IMAD,     /* integer multiply-add and dot products */
    PIPE_HALF,     /* f16 and bf16 arithmetic */
    PIPE_FP64,     /* f64 arithmetic and compares */
    PIPE_XU,       /* transcendentals, conversions, bit counts */
    PIPE_UNIFORM,  /* the scalar datapath, for ops whose value is the same in every lane */
    PIPE_TENSOR,   /* matrix multiply-add */
    PIPE_BRANCH,   /* control flow, barriers and waits */
    PIPE_SPECIAL,  /* reads of special registers */
    PIPE_CONSTANT, /* loads through the constant cache */
    PIPE_LSU,      /* loads, stores, atomics and shuffles */
    PIPE_COUNT
} Pipe;

/* What passes and the executor need to know of an opcode. */
enum {
    TRAIT_READS_MEMORY = 1 << 0,
    TRAIT_WRITES_MEMORY = 1 << 1,
    TRAIT_CONTROL = 1 << 2,     /* ends a basic block */
    TRAIT_ORDERED = 1 << 3,     /* synchronises or observes time: never removed, and no memory op moves across it */
    TRAIT_COLLECTIVE = 1 << 4,  /* reads other lanes or the active mask: stays in its block, and is never predicated */
    TRAIT_MEMBER_MASK = 1 << 5, /* the last source names the lanes that must arrive before it executes */
    TRAIT_COMMUTES = 1 << 6,    /* the first two sources may be swapped */
};

typedef enum {
#define OPCODE(id, name, pipe, traits, function) OP_##id,
#include "isa/opcodes.def"
#undef OPCODE
    OPCODE_COUNT
} Opcode;

typedef struct {
    const char *name;
    Pipe pipe;
    uint32_t traits;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

typedef enum { FILE_REGISTER, FILE_CONSTANT, FILE_PREDICATE, FILE_NONE } OperandFile;

/* Source modifiers. Each opcode's row says which it honours; on an f64 they are set on the high word. */
enum { OPERAND_NEG = 1 << 0, OPERAND_ABS = 1 << 1, OPERAND_NOT = 1 << 2 };

/* Half-precision arithmetic can also take, for the low or the high half of its result, a source's other half. */
enum { OPERAND_LOW_CROSSES = 1 << 3, OPERAND_HIGH_CROSSES = 1 << 4 };

static inline uint32_t half_read(uint32_t modifiers, uint32_t result_half)
{
    return result_half ^ !!(modifiers & OPERAND_LOW_CROSSES << result_half);
}

/* Predicate 0 is true in every lane and is never written. An unused result has FILE_NONE. */
enum { PREDICATE_TRUE = 0 };

typedef struct {
    uint16_t index;    /* into the warp's registers or predicates, or Program.constants */
    uint8_t file;      /* OperandFile */
    uint8_t modifiers; /* OPERAND_* */
} Operand;

typedef enum {
    TYPE_NONE,
    TYPE_U8,
    TYPE_S8,
    TYPE_U16,
    TYPE_S16,
    TYPE_U32,
    TYPE_S32,
    TYPE_U64,
    TYPE_S64,
    TYPE_B128,
    TYPE_U16X2,
    TYPE_S16X2,
    TYPE_F16,
    TYPE_F16X2,
    TYPE_BF16,
    TYPE_BF16X2,
    TYPE_TF32,
    TYPE_F32,
    TYPE_F64,
    TYPE_E4M3,
    TYPE_E5M2,
    TYPE_U4,
    TYPE_S4,
    TYPE_B1,
} DataType;

typedef enum { ROUND_NEAREST_EVEN, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_NEAREST_AWAY } Rounding;

typedef enum {
    SPACE_GENERIC, /* two address words; the address tells the space */
    SPACE_GLOBAL,  /* two address words */
    SPACE_SHARED,  /* one address word, like the rest */
    SPACE_CLUSTER, /* shared::cluster */
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PARAM, /* the kernel's parameters */
} Space;

typedef enum { SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_GPU, SCOPE_SYSTEM } Scope;

typedef enum {
    ATOMIC_ADD,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_EXCH,
    ATOMIC_CAS,
} AtomicKind;

/* Op.flags. Bits from FLAG_FAMILY up mean what the opcode's family says. */
enum {
    FLAG_STRONG = 1 << 0,    /* a volatile, relaxed, acquire, release or .cv access: treated as TRAIT_ORDERED */
    FLAG_BYPASS_L1 = 1 << 1, /* .cg, .cv, or strong beyond the block */
    FLAG_READ_ONLY = 1 << 2, /* .nc */
    FLAG_FTZ = 1 << 3,
    FLAG_SATURATE = 1 << 4,
    FLAG_MERGES_LANES = 1 << 5, /* an atomic whose lanes on one word take one pass */
    FLAG_MULTIMEM = 1 << 6,     /* a load, store or atomic on every copy of a multicast address */
    FLAG_FAMILY = 1 << 7,
};

typedef struct Op {
    const Operand *dst, *src;
    uint8_t dst_count, src_count;
    uint16_t opcode; /* Opcode */
    Operand guard;   /* a predicate, perhaps with OPERAND_NOT */

    uint8_t type, from_type; /* DataType of the result, and of the sources where that differs */
    uint8_t rounding;        /* Rounding */
    uint8_t space;           /* Space of a memory op */
    uint16_t flags;          /* FLAG_* */
    uint16_t variant;        /* the opcode's own selector: a comparison, a truth table, an AtomicKind, a Scope */
    int32_t immediate;       /* added to a memory op's address; a branch's target; else the opcode's own */
    uint8_t access_bytes;    /* what one lane of a memory op moves: 1, 2, 4, 8 or 16 */

    uint8_t pipe;   /* Pipe: the opcode's, unless lowering chose another */
    uint8_t passes; /* times through the pipe: 1, or 2 for a 64-bit result from a 32-bit pipe */
    uint8_t weight; /* dependent machine instructions that it stands for: 1, unless it is a rare routine kept whole */

    uint16_t ptx_count;        /* PTX instructions that it stands for */
    int16_t guarded_ptx_count; /* added if some lane passes the guard; negative if the other way stands for more */
    uint32_t line;             /* in the PTX file */
} Op;

#endif
