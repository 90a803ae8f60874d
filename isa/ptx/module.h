/* A PTX module, parsed and checked: every name is resolved, and nothing refers to the text any more.
 *
 * The parser knows PTX's grammar but not its instructions: an opcode and its modifiers are plain words, which lowering
 * interprets. Everything here belongs to the module, is read-only, and lives until ptx_module_free. */
#ifndef ISA_PTX_MODULE_H
#define ISA_PTX_MODULE_H

#include "isa/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Input past one of these is refused. */
enum {
    PTX_MAX_FILE_BYTES = 256 << 20,
    PTX_MAX_NESTING = 200,            /* of blocks, brackets and expressions */
    PTX_MAX_REGISTERS = 1 << 22,      /* that one function uses */
    PTX_MAX_VARIABLES = 1 << 20,      /* in the module, parameters included */
    PTX_MAX_VARIABLE_RANGE = 1024,    /* the N of name<N>, outside .reg space */
    PTX_MAX_MODIFIERS = 32,           /* on one instruction */
    PTX_MAX_NAME_BYTES = 1 << 16,     /* of any one token */
    PTX_MAX_PARAM_BYTES = 32764,      /* of a kernel, as in CUDA 12.1 and later */
    PTX_MAX_CONST_BYTES = 64 << 10,   /* of the module's .const space, as on the hardware */
    PTX_MAX_PRIVATE_BYTES = 16 << 20, /* of one .shared, .local or .param variable */
    PTX_MAX_DATA_BYTES = 256 << 20,   /* of all initialisers together */
};
#define PTX_MAX_GLOBAL_BYTES (UINT64_C(1) << 36) /* of one .global variable */

typedef enum {
    PTX_KIND_BITS,     /* .b8 to .b128 */
    PTX_KIND_UNSIGNED, /* .u8 to .u64 */
    PTX_KIND_SIGNED,   /* .s8 to .s64 */
    PTX_KIND_FLOAT,    /* .f16, .f16x2, .bf16, .bf16x2, .f32, .f64 */
    PTX_KIND_PREDICATE,
    PTX_KIND_OPAQUE, /* .texref, .samplerref, .surfref */
} PtxTypeKind;

/* The type in a declaration. */
typedef struct {
    const char *name; /* without the dot, as "f32" */
    PtxTypeKind kind;
    uint32_t bytes; /* 0 for a predicate */
} PtxType;

typedef enum {
    PTX_SPACE_GENERIC,
    PTX_SPACE_REG,
    PTX_SPACE_PARAM,
    PTX_SPACE_LOCAL,
    PTX_SPACE_SHARED,
    PTX_SPACE_CONST,
    PTX_SPACE_GLOBAL,
} PtxSpace;

typedef enum { PTX_LINK_INTERNAL, PTX_LINK_VISIBLE, PTX_LINK_WEAK, PTX_LINK_COMMON, PTX_LINK_EXTERN } PtxLinkage;

typedef struct PtxVariable PtxVariable;
typedef struct PtxFunction PtxFunction;
typedef struct PtxOperand PtxOperand;

/* Part of an initialiser that is an address: write `bytes` bytes of (address + addend) >> (8 * first_byte). */
typedef struct {
    uint64_t offset_bytes;       /* into the variable that is initialised */
    uint32_t bytes;              /* 4 or 8, or 1 under a mask such as 0xFF00(x) */
    uint32_t first_byte;         /* which byte the mask picks; otherwise 0 */
    const PtxVariable *variable; /* one of these two is NULL */
    const PtxFunction *function;
    int64_t addend;
    bool generic; /* generic(x); otherwise the address is in the variable's own space */
} PtxRelocation;

typedef enum {
    PTX_ROLE_VARIABLE, /* declared by a statement; in .param space, that is an argument or result of a call */
    PTX_ROLE_PARAM,    /* in its function's list of parameters */
    PTX_ROLE_RETURN,   /* in its function's list of results */
} PtxRole;

struct PtxVariable {
    const char *name;
    uint32_t number; /* its index in PtxModule.variables */
    uint32_t line;
    PtxSpace space; /* PTX_SPACE_REG only for a .func's parameter or result */
    PtxLinkage linkage;
    PtxRole role;
    const PtxFunction *function; /* that declares it, or NULL at module scope */

    PtxType type;           /* of an element */
    uint32_t vector_length; /* 1 for a scalar */
    bool is_array;
    bool is_managed;
    uint64_t size_bytes; /* 0 for an array of no stated size, such as .extern .shared x[] */
    uint32_t align_bytes;
    uint32_t offset_bytes; /* .const: in the module's .const space. A .param parameter or result: in its list */
    uint32_t reg;          /* PTX_SPACE_REG: its register, or the first of vector_length */

    bool is_pointer; /* a parameter with .ptr */
    PtxSpace pointee_space;
    uint32_t pointee_align_bytes;

    const uint8_t *data; /* the initialiser, or NULL; what lies past data_bytes is zero */
    uint64_t data_bytes;
    const PtxRelocation *relocations;
    uint32_t relocation_count;
};

/* A scalar register. Only those that are used get a number, and a vector register is one of these per element. */
typedef struct {
    const char *name;
    PtxType type;
} PtxRegister;

/* What a label before .callprototype names. */
typedef struct {
    const PtxVariable *const *returns;
    uint32_t return_count;
    const PtxVariable *const *params;
    uint32_t param_count;
} PtxPrototype;

typedef enum {
    PTX_OPERAND_REGISTER,  /* `reg`; `name` is a video selector such as "b0" or "h10", or NULL */
    PTX_OPERAND_SPECIAL,   /* `name` without the %, as "tid.x", "laneid" or "envreg3" */
    PTX_OPERAND_INTEGER,   /* `value`; WARP_SZ is 32 */
    PTX_OPERAND_F32,       /* `value` holds the bits of a 0f literal */
    PTX_OPERAND_F64,       /* `value` holds the bits of a 0d or decimal literal, to be rounded to the type in use */
    PTX_OPERAND_VARIABLE,  /* the address of `variable`, plus `value` */
    PTX_OPERAND_FUNCTION,  /* `function`, which may be an entry; an .alias is already followed */
    PTX_OPERAND_LABEL,     /* `label` */
    PTX_OPERAND_SINK,      /* _ */
    PTX_OPERAND_ADDRESS,   /* [elements[0] + value]; see below */
    PTX_OPERAND_VECTOR,    /* {elements}, which is also what a whole vector register turns into */
    PTX_OPERAND_PAIR,      /* elements[0]|elements[1] */
    PTX_OPERAND_LIST,      /* (elements): a call's results or arguments */
    PTX_OPERAND_TARGETS,   /* the label of .branchtargets or .calltargets: `elements` are labels or functions */
    PTX_OPERAND_PROTOTYPE, /* the label of .callprototype: `prototype` */
} PtxOperandKind;

/* In an address, elements[0] is the base: a register, or a variable or integer whose own `value` is 0, since the whole
 * offset is in the address's `value`. Any further elements follow commas, as in [map, {x, y}] or [tex, sampler, {x}].
 * A register with an offset outside brackets, as in `mov.u32 r, s+4`, has it in `value`, which is otherwise 0. */
struct PtxOperand {
    PtxOperandKind kind;
    bool negated; /* !p, or -r */
    uint32_t element_count;
    const PtxOperand *elements;
    int64_t value;
    const char *name;
    union {
        uint32_t reg;   /* into PtxFunction.registers */
        uint32_t label; /* into PtxFunction.labels */
        const PtxVariable *variable;
        const PtxFunction *function;
        const PtxPrototype *prototype;
    };
};

/* Where an instruction came from, by the .loc before it. All zero if there is none. */
typedef struct {
    uint32_t file; /* for ptx_source_path */
    uint32_t line;
    uint32_t column;
} PtxSource;

typedef struct {
    const char *opcode; /* up to the first dot: "ld", or "cp" for cp.async */
    const char *const
        *modifiers; /* the rest, in order and without dots: "global", "L2::128B", "v4", "f32"; then NULL */
    uint32_t modifier_count;
    const char *mnemonic; /* all of it, as "ld.global.v4.f32". Equal mnemonics in a module are one pointer */

    const PtxOperand *guard; /* a predicate register, or NULL */
    const PtxOperand *operands;
    uint32_t operand_count;

    uint32_t line; /* in the PTX text, from 1 */
    PtxSource source;
} PtxInstruction;

typedef struct {
    const char *name;
    uint32_t position; /* of the instruction that follows; instruction_count at the very end */
    uint32_t line;
} PtxLabel;

typedef struct {
    const char *text;    /* as "nounroll" */
    uint32_t position;   /* of the instruction that follows */
    bool whole_function; /* it stood before the body, or at module scope */
} PtxPragma;

/* Performance directives. Zero means absent; in a triple that is present, unstated dimensions are 1. */
typedef struct {
    uint32_t maxntid[3];
    uint32_t reqntid[3];
    uint32_t reqnctapercluster[3];
    uint32_t maxnreg;
    uint32_t minnctapersm;
    uint32_t maxclusterrank;
    bool explicitcluster;
    bool blocksareclusters;
    bool noreturn;
    bool noinline; /* .pragma "noinline" or .noinline; nvcc leaves no such mark on a __noinline__ function */
} PtxDirectives;

struct PtxFunction {
    const char *name;
    uint32_t number; /* its index in PtxModule.functions */
    uint32_t line;
    bool is_entry;
    bool is_defined; /* false: only declared, like vprintf */
    PtxLinkage linkage;
    PtxDirectives directives;

    const PtxVariable *const *params;
    uint32_t param_count;
    uint32_t param_bytes;
    const PtxVariable *const *returns;
    uint32_t return_count;
    uint32_t return_bytes;

    const PtxVariable *const *variables; /* declared anywhere in the body, in any space but .reg */
    uint32_t variable_count;
    const PtxRegister *registers;
    uint32_t register_count;
    const PtxInstruction *instructions;
    uint32_t instruction_count;
    const PtxLabel *labels;
    uint32_t label_count;
    const PtxPragma *pragmas;
    uint32_t pragma_count;
};

typedef struct {
    uint32_t number;
    const char *path;
} PtxSourceFile;

typedef struct PtxStorage PtxStorage;

typedef struct {
    const char *path;
    const char *text; /* without a byte-order mark; ends with a NUL */
    size_t text_bytes;

    uint32_t version;            /* .version 8.7 is 87 */
    const char *target;          /* as "sm_90a" */
    uint32_t compute_capability; /* of the target, as 90 */
    bool is_debug;               /* the target has `debug`, as from nvcc -G */

    const PtxSourceFile *files;
    uint32_t file_count;
    const PtxVariable *const *variables; /* all of them: those of functions, and parameters, too */
    uint32_t variable_count;
    const PtxFunction *const *functions;
    uint32_t function_count;
    uint32_t const_bytes; /* of the .const space */

    PtxStorage *storage;
} PtxModule;

#pragma GCC visibility push(default)

/* Errors are GPUSIM_ERROR_INPUT, as "PATH:LINE: message". */
PtxModule *ptx_parse_file(const char *path, GError **error);
/* The text is copied. `path` is only for messages. A negative length means up to the NUL. */
PtxModule *ptx_parse_text(const char *path, const char *text, gssize length, GError **error);
void ptx_module_free(PtxModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxModule, ptx_module_free)

/* Each gives NULL if there is none. Variables are found at module scope only. */
const PtxFunction *ptx_find_function(const PtxModule *module, const char *name);
const PtxVariable *ptx_find_variable(const PtxModule *module, const char *name);
const char *ptx_source_path(const PtxModule *module, uint32_t file);
/* A defined .entry, or an error that lists those there are. */
const PtxFunction *ptx_find_kernel(const PtxModule *module, const char *name, GError **error);

#pragma GCC visibility pop

#endif
