/* From finished functions to a Program. */
#include "isa/lower/passes/passes.h"

enum {
    MAX_LOCAL_BYTES = 512 << 10, /* per thread. CUDA C++ Programming Guide, "Technical Specifications" */
    PTX_COUNT_PER_OP = 1 << 14,  /* of its block's, which leaves room for those of a branch's edges */
};

typedef struct {
    Lowering *lowering;
    const Function *function;
    Program *program;
    Operand *next_operand;
    GArray *constants;
    GHashTable *constant_numbers[CONSTANT_SYMBOL_HIGH + 1]; /* plus one, by kind and value */
    uint32_t latest_number; /* likewise. The same one is often wanted again, such as the base of the spill slots */
} Linker;

void program_free(Program *program)
{
    if (!program)
        return;
    g_free(program->name);
    g_free(program->path);
    g_free(program->ops);
    g_free(program->operands);
    g_free(program->constants);
    g_free(program);
}

static uint16_t constant_index(Linker *linker, Value value)
{
    if (linker->latest_number) {
        Constant latest = g_array_index(linker->constants, Constant, linker->latest_number - 1);
        if (latest.kind == value.constant && latest.value == value.id)
            return (uint16_t)(linker->latest_number - 1);
    }
    GHashTable *numbers = linker->constant_numbers[value.constant];
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GUINT_TO_POINTER(value.id)));
    if (!number) {
        Constant constant = { (ConstantKind)value.constant, value.id };
        number = g_array_append_val(linker->constants, constant)->len;
        g_hash_table_insert(numbers, GUINT_TO_POINTER(value.id), GUINT_TO_POINTER(number));
    }
    linker->latest_number = number;
    return (uint16_t)(number - 1);
}

static Operand machine_operand(Linker *linker, Value value)
{
    if (value.kind == VALUE_NONE)
        return (Operand){ .file = FILE_NONE };
    if (value.kind == VALUE_TRUE)
        return (Operand){ PREDICATE_TRUE, FILE_PREDICATE, value.modifiers };
    if (value.kind == VALUE_CONSTANT)
        return (Operand){ constant_index(linker, value), FILE_CONSTANT, value.modifiers };
    const Variable *variable = variable_of(linker->function, value);
    if (variable->class == CLASS_PREDICATE)
        return (Operand){ (uint16_t)(PREDICATE_TRUE + 1 + variable->machine), FILE_PREDICATE, value.modifiers };
    uint32_t first = variable->class == CLASS_UNIFORM ? linker->program->first_uniform : 0;
    return (Operand){ (uint16_t)(first + variable->machine), FILE_REGISTER, value.modifiers };
}

static const Operand *machine_operands(Linker *linker, const Value *values, uint32_t count)
{
    const Operand *first = linker->next_operand;
    for (uint32_t i = 0; i < count; i++)
        *linker->next_operand++ = machine_operand(linker, values[i]);
    return first;
}

static Op machine_op(Linker *linker, const Instr *instr)
{
    Op op = instr->op;
    const Value *sources = instr->src;
    if (op.opcode == OP_BRANCH_INDIRECT) {
        sources += op.src_count - 1;
        op.src_count = 1;
    } else if (op.opcode == OP_BRANCH) {
        op.immediate = (int32_t)instr->target->address;
    } else if (op.opcode == OP_CALL) {
        op.immediate = (int32_t)block_at(instr->callee, 0)->address;
        op.src_count = op.dst_count = 0;
    }
    op.guard = machine_operand(linker, *instr->guard);
    op.dst = machine_operands(linker, instr->dst, op.dst_count);
    if (op.opcode == OP_CALL) {
        op.dst_count = 1;
        *linker->next_operand++ = (Operand){ instr->op.src_count, FILE_REGISTER, 0 };
    }
    op.src = machine_operands(linker, sources, op.src_count);
    return op;
}

/* Every warp that enters a block issues its ops up to the first branch, so those share its PTX instructions. */
static void spread_ptx_count(Function *function, Block *block)
{
    uint32_t sharers = 0;
    for (const Instr *instr = block->first; instr; instr = step_forward(instr)) {
        sharers++;
        if (instr_traits(instr) & TRAIT_CONTROL)
            break;
    }
    for (; block->first && sharers * (uint64_t)PTX_COUNT_PER_OP < block->ptx_count; sharers++)
        insert_before(block->first, nop_new(function, PIPE_BRANCH));
    uint32_t left = block->ptx_count;
    for (Instr *instr = block->first; sharers; instr = instr->next, sharers--) {
        instr->op.ptx_count = (uint16_t)(instr->op.ptx_count + left / sharers);
        left -= left / sharers;
    }
}

/* Gives each block its address, and returns how many operands there are at most. */
static size_t place_function(Function *function, Program *program)
{
    size_t operands = 0;
    FOR_BLOCKS (block, function) {
        spread_ptx_count(function, block);
        block->address = program->op_count;
        FOR_INSTRS (instr, block) {
            program->op_count++;
            operands += (size_t)instr->op.dst_count + instr->op.src_count + 1;
        }
    }
    return operands;
}

static void link_ops(Lowering *lowering, Program *program)
{
    const GPtrArray *functions = lowering->functions;
    size_t operands = 0;
    for (uint32_t i = 0; i < functions->len; i++)
        operands += place_function(g_ptr_array_index(functions, i), program);
    program->ops = g_new(Op, program->op_count);
    program->operands = g_new0(Operand, operands);

    Linker linker = { lowering, NULL, program, program->operands, g_array_new(false, false, sizeof(Constant)),
                      { NULL }, 0 };
    for (size_t kind = 0; kind < G_N_ELEMENTS(linker.constant_numbers); kind++)
        linker.constant_numbers[kind] = g_hash_table_new(NULL, NULL);
    Op *op = program->ops;
    for (uint32_t i = 0; i < functions->len; i++) {
        linker.function = g_ptr_array_index(functions, i);
        FOR_BLOCKS (block, linker.function) {
            FOR_INSTRS (instr, block)
                *op++ = machine_op(&linker, instr);
        }
    }
    for (size_t kind = 0; kind < G_N_ELEMENTS(linker.constant_numbers); kind++)
        g_hash_table_unref(linker.constant_numbers[kind]);
    program->constant_count = linker.constants->len;
    program->constants = (Constant *)(void *)g_array_free(linker.constants, false);
}

static void check_limit(Lowering *lowering, uint64_t count, uint32_t limit, const char *what)
{
    if (count > limit)
        lowering_fail(lowering, lowering->kernel->line, "%s needs %" G_GUINT64_FORMAT " %s, and the limit is %u",
                      lowering->kernel->name, count, what, limit);
}

Program *link_program(Lowering *lowering)
{
    const Function *kernel = lowering->by_number[lowering->kernel->number];
    Program *program = g_new0(Program, 1);
    program->name = g_strdup(lowering->kernel->name);
    program->path = g_strdup(lowering->module->path);
    program->first_uniform = kernel->used[CLASS_REGISTER];
    program->register_count = program->first_uniform + kernel->used[CLASS_UNIFORM];
    program->predicate_count = 1 + kernel->used[CLASS_PREDICATE];
    program->registers_per_thread = reported_registers(lowering, kernel->peak_registers);
    program->param_bytes = lowering->kernel->param_bytes;
    program->shared_start = lowering->options->reserved_shared_bytes;
    program->lowest_shared = lowering->uses_reserved_shared ? 0 : program->shared_start;
    program->static_shared_bytes = lowering->static_shared_bytes;
    program->dynamic_shared_start = lowering->dynamic_shared_start;
    program->local_bytes = (uint32_t)round_up(lowering->local_bytes, 4);
    link_ops(lowering, program);
    program->entry = block_at(kernel, 0)->address;

    check_limit(lowering, lowering->local_bytes, MAX_LOCAL_BYTES, "bytes of local memory for each thread");
    check_limit(lowering, program->constant_count, UINT16_MAX, "different constants");
    check_limit(lowering, MAX(program->register_count, program->predicate_count), UINT16_MAX, "registers at once");
    if (lowering->error)
        g_clear_pointer(&program, program_free);
    return program;
}
