/* The one IR that selection builds and every pass rewrites: functions of basic blocks of machine ops, whose operands
 * are virtual registers. */
#ifndef ISA_LOWER_IR_H
#define ISA_LOWER_IR_H

#include "isa/arithmetic.h"
#include "isa/host_cache.h"
#include "isa/lower/lower.h"
#include "isa/lower/value.h"
#include "isa/round.h"
#include "isa/variants.h"

typedef struct Block Block;
typedef struct Function Function;
typedef struct Instr Instr;
typedef struct Liveness Liveness;

/* Memory that is handed out in pieces, and freed all at once. All zero is empty. */
typedef struct {
    GSList *chunks;
    uint8_t *free_space;
    size_t free_bytes, total_bytes;
} Arena;

/* Ops that exist only during lowering. */
enum {
    IR_PHI = OPCODE_COUNT, /* d <- a value for each predecessor, in their order */
    IR_ENTRY,              /* argument..., return_address <- . The first op of a .func */
    IR_UNDEFINED,          /* d <- . Ends the life of whatever d held */
};

/* In the IR a call is "result... <- argument...", and a return (OP_BRANCH_INDIRECT) is "<- result..., address". */
struct Instr {
    Op op; /* the attributes and the operand counts */
    Value *dst;
    Value *guard; /* lies between `dst` and `src`, so that they can be walked together */
    Value *src;
    Instr *prev, *next;
    Block *block;
    union {
        Function *callee; /* of OP_CALL */
        Block *target;    /* of OP_BRANCH, once the branches are laid out */
    };
    uint32_t ptx_block; /* the basic block that it came from, as ptxas sees the PTX: a guard does not end one */
    uint32_t position;  /* set by number_instrs; a pass may also use it as a mark of its own */
    bool stays;         /* part of a routine that ptxas expands too late to share or hoist any of it */
    bool spills;        /* a load or store of a spilled value, whose address no other kind of access can have */
    bool converged;     /* all of the warp's live lanes are known to run it together */
};

/* Until the branches are laid out, a block's last op is a branch, a return, an exit or a trap. A branch goes to
 * succ[0] in the lanes that pass its guard, and to succ[1], if there is one, in the others. */
struct Block {
    Instr *first, *last;
    Block *succ[2];
    Block **preds;
    uint32_t pred_count, pred_capacity;

    uint32_t ptx_count;         /* PTX instructions that a warp issues on its way through */
    uint32_t edge_ptx_count[2]; /* and on its way to each successor */
    uint32_t source_order;      /* blocks keep to this where the flow of control leaves a choice */
    bool rare;                  /* a slow path */
    bool guarded;               /* the body of guarded PTX instructions */
    bool no_unroll;
    bool divergent_branch; /* the lanes of a warp may disagree on its guard */

    /* Set by analyse_flow. */
    uint32_t index;
    Block *dominator;
    uint32_t dominator_first, dominator_end; /* the blocks that it dominates have a `dominator_first` in this range */
    Block *loop;                             /* the header of the innermost loop that it is in: itself, for a header */
    Block *outer_loop;                       /* of a header */
    uint32_t loop_end;                       /* of a header: the index after the loop's last block */
    uint32_t loop_depth;

    uint32_t address; /* of its first op in the Program */
};

typedef enum { CLASS_REGISTER, CLASS_UNIFORM, CLASS_PREDICATE, CLASS_COUNT } RegisterClass;

typedef struct {
    Instr *def;       /* in SSA form */
    uint32_t uses;    /* set by count_uses */
    uint32_t machine; /* its number within its class, once it is allocated or if it is fixed */
    uint8_t class;    /* RegisterClass */
    bool fixed;       /* by the calling convention */
    bool joins;       /* stands for a phi: it is written at the end of each predecessor, and read at once */
} Variable;

/* What the functions of one kernel share. */
typedef struct {
    const PtxModule *module;
    const LowerOptions *options;
    const PtxFunction *kernel;
    GError *error;
    bool optimise;

    GPtrArray *functions;     /* those that the kernel reaches, callees first, and the kernel last */
    Function **by_number;     /* by PtxFunction.number; NULL if not reached */
    GPtrArray *pointed_to;    /* the PtxFunctions whose address the module takes */
    bool *in_memory;          /* by PtxVariable.number: the kernel reaches it, and it cannot live in registers */
    uint32_t *addresses;      /* by PtxVariable.number: in shared or local memory, or in a recursive function's frame */
    bool uses_stack;          /* then the first argument and result of every call is the stack pointer */
    bool uses_cluster_memory; /* then a generic address in the shared window may be another block's */
    bool uses_reserved_shared; /* as cooperative groups do, for tiles of several warps */
    uint32_t overflow_address; /* in local memory, of the arguments and results that do not fit in registers */
    uint32_t static_shared_bytes, dynamic_shared_start;
    uint64_t local_bytes;
    uint32_t borrowed_registers; /* the most that setmaxnreg gives a thread, or 0 */

    Arena memory; /* of all the IR but its ops */
} Lowering;

struct Function {
    Lowering *lowering;
    const PtxFunction *ptx;
    GPtrArray *blocks; /* the entry first */
    GArray *variables;
    Arena instr_memory;
    Liveness *liveness; /* see liveness_of */
    uint32_t cycle;     /* the same for functions that can call each other */
    bool recursive;
    bool irreducible; /* it has a cycle with more than one way in */
    bool allocated;
    uint32_t frame_bytes, frame_align_bytes; /* on the stack, if it is recursive */
    uint32_t spill_address, spill_bytes;     /* of its spill slots, in local memory */
    uint32_t peak_registers;                 /* live at once, with those of its callees */
    uint32_t used[CLASS_COUNT];              /* machine registers that it and its callees may write */
};

/* A large function is not in the host's cache. Its ops lie roughly in order, so each step fetches ahead. */
enum { FETCH_AHEAD_BYTES = 2048, FETCH_BYTES = 2 * HOST_LINE_BYTES };

static inline Instr *step_forward(const Instr *instr)
{
    host_prefetch((const char *)instr + FETCH_AHEAD_BYTES, FETCH_BYTES);
    return instr->next;
}

static inline Instr *step_back(const Instr *instr)
{
    host_prefetch((const char *)instr - FETCH_AHEAD_BYTES, FETCH_BYTES);
    return instr->prev;
}

static inline Block *step_to_block(Block *const *at, Block *const *end)
{
    enum { FETCH_AHEAD_BLOCKS = 16 };
    if (end - at > FETCH_AHEAD_BLOCKS)
        host_prefetch(at[FETCH_AHEAD_BLOCKS], sizeof(Block));
    return *at;
}

#define FOR_BLOCKS(block, function)                                                                                    \
    for (Block **block##_at = (Block **)(function)->blocks->pdata,                                                     \
               **block##_end = block##_at + (function)->blocks->len, *block;                                           \
         block##_at < block##_end && ((block) = step_to_block(block##_at, block##_end)); block##_at++)
/* The loop's body may remove the op, or insert others beside it; those are not visited. */
#define FOR_INSTRS(instr, block)                                                                                       \
    for (Instr *instr = (block)->first, *instr##_next; (instr) && (instr##_next = step_forward(instr), 1);             \
         (instr) = instr##_next)
#define FOR_PHIS(instr, block)                                                                                         \
    for (Instr *instr = (block)->first, *instr##_next;                                                                 \
         (instr)->op.opcode == IR_PHI && (instr##_next = (instr)->next, 1); (instr) = instr##_next)
/* Pointers to all the operands, to the guard and the sources, and to the results. */
#define FOR_OPERANDS(value, instr)                                                                                     \
    for (Value *value = (instr)->dst; (value) < (instr)->src + (instr)->op.src_count; (value)++)
#define FOR_USES(use, instr) for (Value *use = (instr)->guard; (use) < (instr)->src + (instr)->op.src_count; (use)++)
#define FOR_RESULTS(result, instr)                                                                                     \
    for (Value *result = (instr)->dst; (result) < (instr)->dst + (instr)->op.dst_count; (result)++)

void arena_clear(Arena *arena);
/* Zeroed memory that lasts as long as the lowering. */
void *ir_alloc(Lowering *lowering, size_t bytes);
/* Fails with "FILE:LINE: message", unless it already has. */
void lowering_fail(Lowering *lowering, uint32_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);
uint32_t reserve_local(Lowering *lowering, uint64_t bytes, uint32_t align_bytes);

Function *function_new(Lowering *lowering, const PtxFunction *ptx);
void function_free(Function *function);
Value new_variable(Function *function, RegisterClass class);
/* A new variable of the same class. */
Value similar_variable(Function *function, Value model);

static inline Variable *variable_of(const Function *function, Value value)
{
    return &g_array_index(function->variables, Variable, value.id);
}

/* Whether a value counts against the thread's registers. */
static inline bool takes_register(const Function *function, Value value)
{
    return value.kind == VALUE_REGISTER && variable_of(function, value)->class == CLASS_REGISTER;
}

/* In SSA form, the op that defines a value; NULL for a constant. */
static inline Instr *def_of(const Function *function, Value value)
{
    return is_variable(value) ? variable_of(function, value)->def : NULL;
}

static inline Block *block_at(const Function *function, uint32_t index)
{
    return g_ptr_array_index(function->blocks, index);
}

/* It is added to the function's list, and has no ops yet. */
Block *block_new(Function *function, uint32_t source_order);
/* Ends a block. `otherwise` is NULL if the condition is TRUE_VALUE. */
void end_with_branch(Function *function, Block *block, Value condition, Block *target, Block *otherwise);
void add_pred(Function *function, Block *block, Block *pred);
uint32_t pred_index(const Block *block, const Block *pred);
/* The lowest index among a block's predecessors and itself. */
uint32_t first_pred_index(const Block *block);
/* Also drops that source of each phi. The last predecessor takes its place. */
void remove_pred(Block *block, uint32_t index);

static inline bool dominates(const Block *a, const Block *b)
{
    return a->dominator_first <= b->dominator_first && b->dominator_first < a->dominator_end;
}

static inline bool loop_contains(const Block *header, const Block *block)
{
    return header->index <= block->index && block->index < header->loop_end;
}

/* A guess at how often a block runs, for each run of its function. */
static inline float frequency(const Block *block)
{
    enum { TRIPS_LOG2 = 3, DEEPEST = 8, RARITY = 1000 };
    return (float)(1U << TRIPS_LOG2 * MIN(block->loop_depth, DEEPEST)) / (block->rare ? RARITY : 1);
}

/* Whether a block does nothing but exit. */
bool only_exits(const Block *block);

/* Unguarded and in no block. Where `values` is NULL, the operands are NO_VALUE. */
Instr *instr_new(Function *function, Op op, Values results, Values sources);
Instr *instr_clone(Function *function, const Instr *instr);
/* Gives an op another opcode and sources, and keeps its results, guard and place. */
void instr_rewrite(Function *function, Instr *instr, Op op, Values sources);
Instr *copy_new(Function *function, Value to, Value from);
/* Stands for an instruction in this pipe whose result gpusim does not need. */
Instr *nop_new(Function *function, Pipe pipe);
/* A load or store of one word of local memory. */
Instr *local_load_new(Function *function, Value to, Value base, uint32_t offset_bytes);
Instr *local_store_new(Function *function, Value from, Value base, uint32_t offset_bytes);
/* to <- a + b */
Instr *add_new(Function *function, Value to, Value a, Value b);

void append_instr(Block *block, Instr *instr);
/* An op that has no line takes its neighbour's. Each returns `instr`. */
Instr *insert_before(Instr *place, Instr *instr);
Instr *insert_after(Instr *place, Instr *instr);
void remove_instr(Instr *instr);

static inline uint32_t instr_traits(const Instr *instr)
{
    if (instr->op.opcode >= OPCODE_COUNT)
        return instr->op.opcode == IR_ENTRY ? TRAIT_ORDERED : 0;
    uint32_t traits = opcode_info[instr->op.opcode].traits;
    if (instr->op.opcode == OP_CALL)
        traits |= TRAIT_ORDERED | TRAIT_READS_MEMORY | TRAIT_WRITES_MEMORY;
    return instr->op.flags & FLAG_STRONG ? traits | TRAIT_ORDERED : traits;
}

/* Its results depend on its sources alone, and it does nothing else. */
bool is_pure(const Instr *instr);
/* dst[0] <- src[0], for a register or a predicate. */
bool is_copy(const Instr *instr);

/* Whether an address in one space may be the same byte as one in the other. */
static inline bool spaces_overlap(Space a, Space b)
{
    return a == b || a == SPACE_GENERIC || b == SPACE_GENERIC ||
           (MIN(a, b) == SPACE_SHARED && MAX(a, b) == SPACE_CLUSTER);
}

static inline bool is_guarded(const Instr *instr)
{
    return !same_value(*instr->guard, TRUE_VALUE);
}

/* Whether an op needs the value that one of its operands had before. */
static inline bool is_read(const Instr *instr, const Value *operand)
{
    return operand >= instr->guard || operand->merges;
}

/* Sets Variable.def and Variable.uses. */
void count_uses(Function *function);
void forget_uses(Function *function);
/* Moves the ops of a large function to new memory, in order, so that the host can fetch ahead of each later walk.
 * The old memory is freed, so Variable.def is forgotten. */
void pack_instrs(Function *function);
/* Sets Instr.position, and returns how many ops there are. */
uint32_t number_instrs(Function *function);

void function_print(const Function *function, FILE *file);

#endif
