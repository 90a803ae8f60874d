#include "isa/lower/ir.h"

enum { LEAST_CHUNK_BYTES = 4 << 10, MOST_CHUNK_BYTES = 256 << 10 };

static void *arena_alloc(Arena *arena, size_t bytes)
{
    bytes = round_up(bytes, sizeof(void *));
    if (bytes > arena->free_bytes || !arena->free_space) {
        size_t chunk_bytes = CLAMP(arena->total_bytes, LEAST_CHUNK_BYTES, MOST_CHUNK_BYTES);
        arena->free_bytes = MAX(bytes, chunk_bytes);
        arena->total_bytes += arena->free_bytes;
        arena->free_space = g_malloc0(arena->free_bytes);
        arena->chunks = g_slist_prepend(arena->chunks, arena->free_space);
    }
    void *memory = arena->free_space;
    arena->free_space += bytes;
    arena->free_bytes -= bytes;
    return memory;
}

void arena_clear(Arena *arena)
{
    g_slist_free_full(arena->chunks, g_free);
    *arena = (Arena){ 0 };
}

void *ir_alloc(Lowering *lowering, size_t bytes)
{
    return arena_alloc(&lowering->memory, bytes);
}

void lowering_fail(Lowering *lowering, uint32_t line, const char *format, ...)
{
    if (lowering->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(&lowering->error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT, "%s:%u: %s", lowering->module->path, line, message);
}

uint32_t reserve_local(Lowering *lowering, uint64_t bytes, uint32_t align_bytes)
{
    uint64_t address = round_up(lowering->local_bytes, align_bytes);
    lowering->local_bytes = address + bytes;
    return (uint32_t)address;
}

Function *function_new(Lowering *lowering, const PtxFunction *ptx)
{
    Function *function = g_new0(Function, 1);
    function->lowering = lowering;
    function->ptx = ptx;
    function->blocks = g_ptr_array_new();
    function->variables = g_array_new(false, false, sizeof(Variable));
    return function;
}

void function_free(Function *function)
{
    g_ptr_array_unref(function->blocks);
    g_array_unref(function->variables);
    arena_clear(&function->instr_memory);
    g_free(function);
}

Value new_variable(Function *function, RegisterClass class)
{
    Variable variable = { .class = (uint8_t) class };
    g_array_append_val(function->variables, variable);
    return (Value){ .id = function->variables->len - 1,
                    .kind = class == CLASS_PREDICATE ? VALUE_PREDICATE : VALUE_REGISTER };
}

Value similar_variable(Function *function, Value model)
{
    return new_variable(function, (RegisterClass)variable_of(function, model)->class);
}

Block *block_new(Function *function, uint32_t source_order)
{
    Block *block = ir_alloc(function->lowering, sizeof *block);
    block->source_order = source_order;
    block->index = function->blocks->len;
    g_ptr_array_add(function->blocks, block);
    return block;
}

void end_with_branch(Function *function, Block *block, Value condition, Block *target, Block *otherwise)
{
    Instr *branch = instr_new(function, (Op){ .opcode = OP_BRANCH }, NO_VALUES, NO_VALUES);
    *branch->guard = condition;
    branch->op.line = block->last ? block->last->op.line : 0;
    append_instr(block, branch);
    block->succ[0] = target;
    block->succ[1] = otherwise;
    add_pred(function, target, block);
    if (otherwise)
        add_pred(function, otherwise, block);
}

void add_pred(Function *function, Block *block, Block *pred)
{
    if (block->pred_count == block->pred_capacity) {
        block->pred_capacity = MAX(2, 2 * block->pred_capacity);
        Block **preds = ir_alloc(function->lowering, block->pred_capacity * sizeof(Block *));
        for (uint32_t i = 0; i < block->pred_count; i++)
            preds[i] = block->preds[i];
        block->preds = preds;
    }
    block->preds[block->pred_count++] = pred;
}

uint32_t pred_index(const Block *block, const Block *pred)
{
    uint32_t index = 0;
    while (block->preds[index] != pred)
        index++;
    return index;
}

uint32_t first_pred_index(const Block *block)
{
    uint32_t first = block->index;
    for (uint32_t i = 0; i < block->pred_count; i++)
        first = MIN(first, block->preds[i]->index);
    return first;
}

void remove_pred(Block *block, uint32_t index)
{
    block->preds[index] = block->preds[--block->pred_count];
    FOR_PHIS (phi, block)
        phi->src[index] = phi->src[--phi->op.src_count];
}

bool only_exits(const Block *block)
{
    return block->first->op.opcode == OP_EXIT;
}

static void copy_values(Value *to, Values from)
{
    for (uint32_t i = 0; from.values && i < from.count; i++)
        to[i] = from.values[i];
}

static void set_op(Function *function, Instr *instr, Op op, Values results, Values sources)
{
    g_assert(results.count <= UINT8_MAX && sources.count <= UINT8_MAX);
    instr->op = op;
    instr->op.dst_count = (uint8_t)results.count;
    instr->op.src_count = (uint8_t)sources.count;
    if (op.pipe == PIPE_ALU && op.opcode < OPCODE_COUNT)
        instr->op.pipe = (uint8_t)opcode_info[op.opcode].pipe;
    instr->op.passes = MAX(op.passes, 1);
    instr->op.weight = MAX(op.weight, 1);
    instr->dst = arena_alloc(&function->instr_memory, (results.count + 1 + sources.count) * sizeof(Value));
    instr->guard = instr->dst + results.count;
    instr->src = instr->guard + 1;
    copy_values(instr->dst, results);
    copy_values(instr->src, sources);
}

Instr *instr_new(Function *function, Op op, Values results, Values sources)
{
    Instr *instr = arena_alloc(&function->instr_memory, sizeof *instr);
    set_op(function, instr, op, results, sources);
    *instr->guard = TRUE_VALUE;
    return instr;
}

Instr *instr_clone(Function *function, const Instr *instr)
{
    Instr *clone = instr_new(function, instr->op, (Values){ instr->dst, instr->op.dst_count },
                             (Values){ instr->src, instr->op.src_count });
    *clone->guard = *instr->guard;
    clone->op.pipe = instr->op.pipe;
    clone->callee = instr->callee;
    clone->ptx_block = instr->ptx_block;
    clone->stays = instr->stays;
    return clone;
}

void instr_rewrite(Function *function, Instr *instr, Op op, Values sources)
{
    Value guard = *instr->guard;
    op.line = instr->op.line;
    set_op(function, instr, op, (Values){ instr->dst, instr->op.dst_count }, sources);
    *instr->guard = guard;
}

Instr *copy_new(Function *function, Value to, Value from)
{
    if (to.kind == VALUE_PREDICATE)
        return instr_new(function, (Op){ .opcode = OP_PLOP3, .variant = LUT_A }, VALUES(to),
                         VALUES(from, TRUE_VALUE, TRUE_VALUE));
    Op op = { .opcode = OP_MOV, .pipe = variable_of(function, to)->class == CLASS_UNIFORM ? PIPE_UNIFORM : PIPE_ALU };
    return instr_new(function, op, VALUES(to), VALUES(from));
}

Instr *nop_new(Function *function, Pipe pipe)
{
    Instr *nop = instr_new(function, (Op){ .opcode = OP_NOP }, NO_VALUES, NO_VALUES);
    nop->op.pipe = (uint8_t)pipe;
    return nop;
}

static Op local_word_op(Opcode opcode, uint32_t offset_bytes)
{
    return (Op){ .opcode = (uint16_t)opcode,
                 .type = TYPE_U32,
                 .space = SPACE_LOCAL,
                 .immediate = (int32_t)offset_bytes,
                 .access_bytes = 4 };
}

Instr *local_load_new(Function *function, Value to, Value base, uint32_t offset_bytes)
{
    return instr_new(function, local_word_op(OP_LOAD, offset_bytes), VALUES(to), VALUES(base));
}

Instr *local_store_new(Function *function, Value from, Value base, uint32_t offset_bytes)
{
    return instr_new(function, local_word_op(OP_STORE, offset_bytes), NO_VALUES, VALUES(base, from));
}

Instr *add_new(Function *function, Value to, Value a, Value b)
{
    return instr_new(function, (Op){ .opcode = OP_IADD3 }, VALUES(to), VALUES(a, b, immediate(0)));
}

static void link_instr(Block *block, Instr *prev, Instr *instr, Instr *next)
{
    instr->block = block;
    instr->prev = prev;
    instr->next = next;
    *(prev ? &prev->next : &block->first) = instr;
    *(next ? &next->prev : &block->last) = instr;
}

void append_instr(Block *block, Instr *instr)
{
    link_instr(block, block->last, instr, NULL);
}

static Instr *inherit_place(const Instr *place, Instr *instr)
{
    if (!instr->op.line) {
        instr->op.line = place->op.line;
        instr->ptx_block = place->ptx_block;
    }
    return instr;
}

Instr *insert_before(Instr *place, Instr *instr)
{
    link_instr(place->block, place->prev, instr, place);
    return inherit_place(place, instr);
}

Instr *insert_after(Instr *place, Instr *instr)
{
    link_instr(place->block, place, instr, place->next);
    return inherit_place(place, instr);
}

void remove_instr(Instr *instr)
{
    *(instr->prev ? &instr->prev->next : &instr->block->first) = instr->next;
    *(instr->next ? &instr->next->prev : &instr->block->last) = instr->prev;
}

bool is_pure(const Instr *instr)
{
    return !(instr_traits(instr) & ~(uint32_t)TRAIT_COMMUTES) && instr->op.dst_count && instr->op.opcode != IR_PHI;
}

bool is_copy(const Instr *instr)
{
    return instr->op.opcode == OP_MOV || (instr->op.opcode == OP_PLOP3 && instr->op.variant == LUT_A);
}

void forget_uses(Function *function)
{
    for (uint32_t id = 0; id < function->variables->len; id++) {
        Variable *variable = &g_array_index(function->variables, Variable, id);
        variable->def = NULL;
        variable->uses = 0;
    }
}

void count_uses(Function *function)
{
    forget_uses(function);
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            FOR_USES (use, instr) {
                if (is_variable(*use))
                    variable_of(function, *use)->uses++;
            }
            FOR_RESULTS (result, instr) {
                if (is_variable(*result))
                    variable_of(function, *result)->def = instr;
            }
        }
    }
}

uint32_t number_instrs(Function *function)
{
    uint32_t count = 0;
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block)
            instr->position = count++;
    }
    return count;
}

static void move_to_new_memory(Function *function, const Instr *instr)
{
    size_t operand_bytes = (instr->op.dst_count + 1U + instr->op.src_count) * sizeof(Value);
    Instr *moved = arena_alloc(&function->instr_memory, sizeof *moved + operand_bytes);
    *moved = *instr;
    moved->dst = (Value *)(moved + 1);
    moved->guard = moved->dst + instr->op.dst_count;
    moved->src = moved->guard + 1;
    copy_values(moved->dst, (Values){ instr->dst, instr->op.dst_count });
    copy_values(moved->guard, (Values){ instr->guard, 1U + instr->op.src_count });
    *(moved->prev ? &moved->prev->next : &moved->block->first) = moved;
    *(moved->next ? &moved->next->prev : &moved->block->last) = moved;
}

void pack_instrs(Function *function)
{
    enum { CACHED_BYTES = 512 << 10 };
    forget_uses(function);
    if (function->instr_memory.total_bytes <= CACHED_BYTES)
        return;
    Arena old_memory = function->instr_memory;
    function->instr_memory = (Arena){ 0 };
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block)
            move_to_new_memory(function, instr);
    }
    arena_clear(&old_memory);
}
