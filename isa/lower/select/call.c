/* Calls, parameters and the stack. Like ptxas, gpusim inlines nothing: nvcc has already done what was wanted. */
#include "isa/lower/reach.h"
#include "isa/lower/select/builder.h"

enum { MAX_PASSED_WORDS = 1 << 14 };

static const struct {
    const char *name;
    uint32_t argument_words, result_words;
} system_calls[] = {
    [SYSTEM_VPRINTF] = { "vprintf", 4, 1 },
    [SYSTEM_ASSERT_FAIL] = { "__assertfail", 9, 0 },
    [SYSTEM_MALLOC] = { "malloc", 2, 2 },
    [SYSTEM_FREE] = { "free", 2, 0 },
};

static Value load_local(Builder *b, Value base, uint32_t offset_bytes)
{
    Value word = new_register(b);
    Op op = { .opcode = OP_LOAD, .type = TYPE_U32, .access_bytes = 4 };
    emit_access(b, op, VALUES(word), (Address){ SPACE_LOCAL, { base }, 1, (int32_t)offset_bytes }, NO_VALUES);
    return word;
}

static void store_local(Builder *b, Value base, uint32_t offset_bytes, Value word)
{
    Op op = { .opcode = OP_STORE, .type = TYPE_U32, .access_bytes = 4 };
    emit_access(b, op, NO_VALUES, (Address){ SPACE_LOCAL, { base }, 1, (int32_t)offset_bytes }, VALUES(word));
}

static bool is_kernel_param(const PtxVariable *variable)
{
    return variable->role == PTX_ROLE_PARAM && variable->function->is_entry;
}

const PtxVariable *param_in_registers(const Builder *b, const PtxOperand *address)
{
    if (address->kind != PTX_OPERAND_ADDRESS || address->elements[0].kind != PTX_OPERAND_VARIABLE)
        return NULL;
    const PtxVariable *variable = address->elements[0].variable;
    bool in_memory =
        variable->space != PTX_SPACE_PARAM || is_kernel_param(variable) || b->lowering->in_memory[variable->number];
    return in_memory ? NULL : variable;
}

static Value param_register(Builder *b, const PtxVariable *variable, uint32_t index)
{
    if (variable->space == PTX_SPACE_REG) {
        uint32_t words = variable_words(variable) / variable->vector_length;
        return register_words(b, variable->reg + index / words).word[index % words];
    }
    Value *first = g_hash_table_lookup(b->param_words, variable);
    if (!first) {
        first = ir_alloc(b->lowering, sizeof *first);
        *first = new_register(b);
        if (variable_words(variable) > MAX_PASSED_WORDS)
            refuse(b, "%s is larger than %d bytes", variable->name, MAX_PASSED_WORDS * 4);
        for (uint32_t i = 1; i < variable_words(variable) && !refused(b); i++)
            new_register(b);
        g_hash_table_insert(b->param_words, (void *)variable, first);
    }
    return (Value){ .id = first->id + index, .kind = VALUE_REGISTER };
}

static Value predicate_as_word(Builder *b, Value value)
{
    return is_predicate(value) ? compute(b, (Op){ .opcode = OP_SEL }, VALUES(immediate(1), immediate(0), value))
                               : value;
}

static void move_word(Builder *b, Value to, Value word)
{
    if (is_predicate(to))
        emit(b, (Op){ .opcode = OP_ISETP, .type = TYPE_U32, .variant = COMPARE_NE }, VALUES(to),
             VALUES(word, immediate(0), TRUE_VALUE));
    else
        emit_move(b, to, word);
}

Value read_param_word(Builder *b, const PtxVariable *variable, uint32_t index)
{
    if (is_kernel_param(variable))
        return constant_value(CONSTANT_PARAM, variable->offset_bytes + 4 * index);
    if (b->lowering->in_memory[variable->number])
        return load_local(b, variable_address(b, variable).word[0], 4 * index);
    return predicate_as_word(b, param_register(b, variable, index));
}

void write_param_word(Builder *b, const PtxVariable *variable, uint32_t index, Value value)
{
    if (b->lowering->in_memory[variable->number])
        store_local(b, variable_address(b, variable).word[0], 4 * index, value);
    else
        move_word(b, param_register(b, variable, index), value);
}

/* The words that cross a call in one direction: the stack pointer, if there is one, and the first of the arguments or
 * results are in registers, and the rest in local memory. */
typedef struct {
    Value registers[1 + CALL_REGISTER_WORDS + 1];
    uint32_t register_count;
    uint32_t first; /* the register of word 0 */
    uint32_t words; /* sent or received so far */
} Passage;

static Passage start_sending(Builder *b, Value stack_pointer)
{
    uint32_t first = b->lowering->uses_stack;
    return (Passage){ .registers = { stack_pointer }, .register_count = first, .first = first };
}

static Passage start_receiving(Builder *b, uint32_t words)
{
    uint32_t first = b->lowering->uses_stack;
    Passage passage = { .register_count = first + MIN(words, CALL_REGISTER_WORDS), .first = first };
    for (uint32_t i = 0; i < passage.register_count; i++)
        passage.registers[i] = i < first ? b->stack_pointer : new_register(b);
    return passage;
}

static void send_word(Builder *b, Passage *passage, Value word)
{
    if (passage->words < CALL_REGISTER_WORDS)
        passage->registers[passage->register_count++] = word;
    else
        store_local(b, immediate(b->lowering->overflow_address), 4 * (passage->words - CALL_REGISTER_WORDS), word);
    passage->words++;
}

static Value receive_word(Builder *b, Passage *passage)
{
    uint32_t index = passage->words++;
    if (index < CALL_REGISTER_WORDS)
        return passage->registers[passage->first + index];
    return load_local(b, immediate(b->lowering->overflow_address), 4 * (index - CALL_REGISTER_WORDS));
}

static Values passage_registers(const Passage *passage)
{
    return (Values){ passage->registers, passage->register_count };
}

static void send_variable(Builder *b, Passage *passage, const PtxVariable *variable)
{
    for (uint32_t i = 0; i < variable_words(variable) && !refused(b); i++)
        send_word(b, passage, read_param_word(b, variable, i));
}

static void receive_variable(Builder *b, Passage *passage, const PtxVariable *variable)
{
    for (uint32_t i = 0; i < variable_words(variable) && !refused(b); i++)
        write_param_word(b, variable, i, receive_word(b, passage));
}

static void grow_stack(Builder *b, Value bytes, uint32_t align_bytes)
{
    Value lower = compute(b, (Op){ .opcode = OP_IADD3 }, VALUES(b->stack_pointer, negated(bytes), immediate(0)));
    emit(b, (Op){ .opcode = OP_LOP3, .variant = LUT_A & LUT_B }, VALUES(b->stack_pointer),
         VALUES(lower, immediate(-MAX(align_bytes, STACK_ALIGN_BYTES)), immediate(0)));
}

void begin_function(Builder *b)
{
    const PtxFunction *ptx = b->function->ptx;
    b->stack_pointer = new_register(b);
    if (ptx->is_entry) {
        emit_move(b, b->stack_pointer,
                  immediate((uint32_t)round_up(b->lowering->options->stack_bytes, STACK_ALIGN_BYTES)));
        return;
    }
    Passage passage = start_receiving(b, list_words(ptx->params, ptx->param_count));
    b->return_address = passage.registers[passage.register_count++] = new_register(b);
    emit(b, (Op){ .opcode = IR_ENTRY }, passage_registers(&passage), NO_VALUES);
    b->entry_stack_pointer = compute(b, (Op){ .opcode = OP_MOV }, VALUES(b->stack_pointer));
    if (b->function->frame_bytes)
        grow_stack(b, immediate(b->function->frame_bytes), b->function->frame_align_bytes);
    b->frame = compute(b, (Op){ .opcode = OP_MOV }, VALUES(b->stack_pointer));
    for (uint32_t i = 0; i < ptx->param_count; i++)
        receive_variable(b, &passage, ptx->params[i]);
}

void emit_return(Builder *b)
{
    const PtxFunction *ptx = b->function->ptx;
    if (ptx->is_entry) {
        emit_end(b, (Op){ .opcode = OP_EXIT }, NO_VALUES);
        return;
    }
    Passage passage = start_sending(b, b->entry_stack_pointer);
    for (uint32_t i = 0; i < ptx->return_count; i++)
        send_variable(b, &passage, ptx->returns[i]);
    passage.registers[passage.register_count++] = b->return_address;
    emit_end(b, (Op){ .opcode = OP_BRANCH_INDIRECT }, passage_registers(&passage));
}

SELECT(ret)
{
    take_modifier(b, "uni");
    expect_operands(b, 0, 0);
    emit_return(b);
}

/* Whether an argument or result of a call is a .param variable; if so it must be as large as the callee's. */
static bool is_param_operand(Builder *b, const PtxOperand *actual, const PtxVariable *formal)
{
    if (actual->kind != PTX_OPERAND_VARIABLE || actual->variable->space != PTX_SPACE_PARAM)
        return false;
    if (variable_words(actual->variable) != variable_words(formal))
        refuse(b, "%s has %" G_GUINT64_FORMAT " bytes, where the function has %u", actual->variable->name,
               actual->variable->size_bytes, 4 * variable_words(formal));
    return true;
}

static DataType element_type(Builder *b, const PtxVariable *formal)
{
    if (formal->is_array)
        refuse(b, "the array %s must be passed in a .param variable", formal->name);
    switch (formal->type.bytes) {
    case 16:
        return TYPE_B128;
    case 8:
        return formal->type.kind == PTX_KIND_FLOAT ? TYPE_F64 : TYPE_U64;
    case 4:
        return formal->type.kind == PTX_KIND_FLOAT ? TYPE_F32 : TYPE_U32;
    default:
        return TYPE_U8;
    }
}

static void send_operand(Builder *b, Passage *passage, const PtxOperand *actual, const PtxVariable *formal)
{
    if (is_param_operand(b, actual, formal)) {
        send_variable(b, passage, actual->variable);
    } else if (formal->type.kind == PTX_KIND_PREDICATE) {
        send_word(b, passage, predicate_as_word(b, read_predicate(b, actual)));
    } else {
        DataType type = element_type(b, formal);
        for (uint32_t i = 0; i < formal->vector_length; i++) {
            Words value = read_words(b, element(b, actual, i, formal->vector_length), type);
            for (uint32_t k = 0; k < type_words(type); k++)
                send_word(b, passage, value.word[k]);
        }
    }
}

static void receive_operand(Builder *b, Passage *passage, const PtxOperand *actual, const PtxVariable *formal)
{
    if (is_param_operand(b, actual, formal)) {
        receive_variable(b, passage, actual->variable);
    } else if (formal->type.kind == PTX_KIND_PREDICATE) {
        Value condition = new_predicate(b);
        move_word(b, condition, receive_word(b, passage));
        write_condition(b, actual, condition);
    } else {
        DataType type = element_type(b, formal);
        for (uint32_t i = 0; i < formal->vector_length; i++) {
            Words value = { 0 };
            for (uint32_t k = 0; k < type_words(type); k++)
                value.word[k] = receive_word(b, passage);
            write_words(b, element(b, actual, i, formal->vector_length), type, value);
        }
    }
}

static void emit_system_call(Builder *b, const PtxFunction *callee, const Passage *arguments, const Passage *results)
{
    Values in = { arguments->registers + arguments->first, arguments->register_count - arguments->first };
    Values out = { results->registers + results->first, results->register_count - results->first };
    for (size_t i = 0; i < G_N_ELEMENTS(system_calls); i++) {
        if (strcmp(system_calls[i].name, callee->name) != 0)
            continue;
        if (in.count != system_calls[i].argument_words || out.count != system_calls[i].result_words)
            refuse(b, "%s is declared with the wrong parameters", callee->name);
        emit(b, (Op){ .opcode = OP_SYSTEM_CALL, .variant = (uint16_t)i }, out, in);
        return;
    }
    if (g_str_has_prefix(callee->name, "__cudaCDP") || g_str_has_prefix(callee->name, "cudaLaunchDevice") ||
        g_str_has_prefix(callee->name, "cudaGetParameterBuffer"))
        refuse(b,
               "%s is for launches from a kernel (dynamic parallelism), which gpusim does not support; launch from the "
               "host",
               callee->name);
    refuse(b, "%s is not defined in this module; the only library functions are vprintf, __assertfail, malloc and free",
           callee->name);
}

static void emit_call(Builder *b, const PtxCall *call, const PtxFunction *callee)
{
    if (call->arguments->element_count != callee->param_count || call->results->element_count != callee->return_count) {
        refuse(b, "%s has %u parameters and %u results, not %u and %u", callee->name, callee->param_count,
               callee->return_count, call->arguments->element_count, call->results->element_count);
        return;
    }
    Passage arguments = start_sending(b, b->stack_pointer);
    for (uint32_t i = 0; i < callee->param_count; i++)
        send_operand(b, &arguments, &call->arguments->elements[i], callee->params[i]);
    Passage results = start_receiving(b, list_words(callee->returns, callee->return_count));
    if (callee->is_defined) {
        emit(b, (Op){ .opcode = OP_CALL }, passage_registers(&results), passage_registers(&arguments));
        b->block->last->callee = b->lowering->by_number[callee->number];
    } else {
        emit_system_call(b, callee, &arguments, &results);
    }
    for (uint32_t i = 0; i < callee->return_count && !refused(b); i++)
        receive_operand(b, &results, &call->results->elements[i], callee->returns[i]);
}

/* A pointer to a function is its number plus one, which is compared with each that it may be. */
static void emit_indirect_call(Builder *b, const PtxCall *call)
{
    Value pointer = read_word(b, call->callee, TYPE_U32);
    Op differs = { .opcode = OP_ISETP, .type = TYPE_U32, .variant = COMPARE_NE };
    Label done = new_label(b);
    g_autoptr(GPtrArray) candidates = call_candidates(b->lowering, call);
    for (uint32_t i = 0; i < candidates->len; i++) {
        const PtxFunction *callee = g_ptr_array_index(candidates, i);
        Label next = new_label(b);
        emit_branch(b, compute_predicate(b, differs, VALUES(pointer, immediate(callee->number + 1), TRUE_VALUE)), next);
        emit_call(b, call, callee);
        emit_branch(b, TRUE_VALUE, done);
        place_label(b, next);
    }
    emit_end(b, (Op){ .opcode = OP_TRAP, .variant = TRAP_BAD_TARGET }, NO_VALUES);
    place_label(b, done);
}

SELECT(call)
{
    take_modifier(b, "uni");
    PtxCall call;
    if (!decode_call(b->instruction, &call))
        refuse(b, "expected (results), function, (arguments), and for a pointer also a prototype or a list of targets");
    else if (call.targets)
        emit_indirect_call(b, &call);
    else if (call.callee->function->is_entry)
        refuse(b, "%s is a kernel, and cannot be called", call.callee->function->name);
    else
        emit_call(b, &call, call.callee->function);
}

SELECT(alloca)
{
    enum { MAX_ALIGN_BYTES = 1 << 23 };
    DataType type = require_type(b, "u32|u64");
    expect_operands(b, 2, 3);
    uint32_t align_bytes = operand_count(b) == 3 ? (uint32_t)read_literal(b, operand(b, 2), 1, MAX_ALIGN_BYTES) : 1;
    if (align_bytes & (align_bytes - 1))
        refuse(b, "the alignment must be a power of two");
    grow_stack(b, read_word(b, operand(b, 1), type), align_bytes);
    write_word(b, operand(b, 0), type, b->stack_pointer);
}

SELECT(stacksave)
{
    expect_operands(b, 1, 1);
    write_word(b, operand(b, 0), require_type(b, "u32|u64"), b->stack_pointer);
}

SELECT(stackrestore)
{
    expect_operands(b, 1, 1);
    emit_move(b, b->stack_pointer, read_word(b, operand(b, 0), require_type(b, "u32|u64")));
}
