#include "isa/lower/reach.h"

enum { MAX_CALL_DEPTH = 1000, DYNAMIC_SHARED_ALIGN_BYTES = 16, MAX_SHARED_BYTES = 1 << 23 };

uint32_t variable_words(const PtxVariable *variable)
{
    if (variable->space == PTX_SPACE_REG)
        return variable->vector_length * MAX(1, variable->type.bytes / 4);
    return (uint32_t)((variable->size_bytes + 3) / 4);
}

uint32_t list_words(const PtxVariable *const *variables, uint32_t count)
{
    uint64_t words = 0;
    for (uint32_t i = 0; i < count; i++)
        words += variable_words(variables[i]);
    return (uint32_t)MIN(words, INT32_MAX);
}

/* Is called on each operand that names a variable or function, with the operand that it is an element of, if any. */
typedef void AddressVisitor(const PtxInstruction *instruction, const PtxOperand *operand, const PtxOperand *parent,
                            void *context);

static void visit_operand(const PtxInstruction *instruction, const PtxOperand *operand, const PtxOperand *parent,
                          AddressVisitor *visit, void *context)
{
    if (operand->kind == PTX_OPERAND_VARIABLE || operand->kind == PTX_OPERAND_FUNCTION)
        visit(instruction, operand, parent, context);
    if (operand->kind == PTX_OPERAND_TARGETS)
        return;
    for (uint32_t i = 0; i < operand->element_count; i++)
        visit_operand(instruction, &operand->elements[i], operand, visit, context);
}

static void visit_addresses(const PtxFunction *function, AddressVisitor *visit, void *context)
{
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        for (uint32_t k = 0; k < instruction->operand_count; k++)
            visit_operand(instruction, &instruction->operands[k], NULL, visit, context);
    }
}

bool decode_call(const PtxInstruction *instruction, PtxCall *call)
{
    static const PtxOperand empty = { .kind = PTX_OPERAND_LIST };
    const PtxOperand *next = instruction->operands;
    uint32_t left = instruction->operand_count;
    *call = (PtxCall){ .results = &empty, .arguments = &empty };
    if (left && next->kind == PTX_OPERAND_LIST) {
        call->results = next++;
        left--;
    }
    if (!left--)
        return false;
    call->callee = next++;
    if (left && next->kind == PTX_OPERAND_LIST) {
        call->arguments = next++;
        left--;
    }
    if (call->callee->kind == PTX_OPERAND_FUNCTION)
        return left == 0;
    call->targets = next;
    return left == 1 && call->callee->kind == PTX_OPERAND_REGISTER &&
           (next->kind == PTX_OPERAND_TARGETS || next->kind == PTX_OPERAND_PROTOTYPE ||
            next->kind == PTX_OPERAND_VARIABLE);
}

static bool same_shape(const PtxVariable *const *a, uint32_t a_count, const PtxVariable *const *b, uint32_t b_count)
{
    for (uint32_t i = 0; i < a_count && i < b_count; i++) {
        if (variable_words(a[i]) != variable_words(b[i]))
            return false;
    }
    return a_count == b_count;
}

static void add_candidate(GPtrArray *candidates, const PtxFunction *function)
{
    if (function && !function->is_entry && !g_ptr_array_find(candidates, function, NULL))
        g_ptr_array_add(candidates, (void *)function);
}

GPtrArray *call_candidates(const Lowering *lowering, const PtxCall *call)
{
    GPtrArray *candidates = g_ptr_array_new();
    const PtxOperand *targets = call->targets;
    if (!targets) {
        add_candidate(candidates, call->callee->function);
    } else if (targets->kind == PTX_OPERAND_TARGETS) {
        for (uint32_t i = 0; i < targets->element_count; i++) {
            if (targets->elements[i].kind == PTX_OPERAND_FUNCTION)
                add_candidate(candidates, targets->elements[i].function);
        }
    } else if (targets->kind == PTX_OPERAND_VARIABLE) {
        for (uint32_t i = 0; i < targets->variable->relocation_count; i++)
            add_candidate(candidates, targets->variable->relocations[i].function);
    } else {
        const PtxPrototype *shape = targets->prototype;
        for (uint32_t i = 0; i < lowering->pointed_to->len; i++) {
            const PtxFunction *function = g_ptr_array_index(lowering->pointed_to, i);
            if (function->is_defined &&
                same_shape(function->params, function->param_count, shape->params, shape->param_count) &&
                same_shape(function->returns, function->return_count, shape->returns, shape->return_count))
                add_candidate(candidates, function);
        }
    }
    return candidates;
}

static void note_function_address(const PtxInstruction *instruction, const PtxOperand *operand,
                                  const PtxOperand *parent, void *context)
{
    bool *taken = context;
    if (operand->kind == PTX_OPERAND_FUNCTION && (parent || strcmp(instruction->opcode, "call") != 0))
        taken[operand->function->number] = true;
}

/* Any kernel may have stored a pointer that this one calls, so the whole module is searched. */
static void find_pointed_to(Lowering *lowering)
{
    const PtxModule *module = lowering->module;
    g_autofree bool *taken = g_new0(bool, module->function_count);
    for (uint32_t i = 0; i < module->function_count; i++)
        visit_addresses(module->functions[i], note_function_address, taken);
    for (uint32_t i = 0; i < module->variable_count; i++) {
        for (uint32_t k = 0; k < module->variables[i]->relocation_count; k++) {
            const PtxFunction *function = module->variables[i]->relocations[k].function;
            if (function)
                taken[function->number] = true;
        }
    }
    lowering->pointed_to = g_ptr_array_new();
    for (uint32_t i = 0; i < module->function_count; i++) {
        if (taken[i])
            g_ptr_array_add(lowering->pointed_to, (void *)module->functions[i]);
    }
}

/* Tarjan's search for strongly connected components, which finishes callees before their callers. */
typedef struct {
    Lowering *lowering;
    GPtrArray *open; /* functions whose component is not yet complete */
    uint32_t *place; /* by PtxFunction.number: in `open`, plus one; 0 if it is not there */
    uint32_t depth;
} Search;

static uint32_t search_function(Search *search, const PtxFunction *ptx);

/* Returns the lowest place in `open` that the call leads back to. */
static uint32_t search_call(Search *search, const PtxInstruction *instruction)
{
    Lowering *lowering = search->lowering;
    uint32_t lowest = UINT32_MAX;
    PtxCall call;
    if (!decode_call(instruction, &call))
        return lowest;
    if (call.targets && !lowering->pointed_to)
        find_pointed_to(lowering);
    g_autoptr(GPtrArray) candidates = call_candidates(lowering, &call);
    for (uint32_t i = 0; i < candidates->len; i++) {
        const PtxFunction *callee = g_ptr_array_index(candidates, i);
        uint32_t place = search->place[callee->number];
        if (!lowering->by_number[callee->number] && callee->is_defined) {
            if (search->depth < MAX_CALL_DEPTH)
                place = search_function(search, callee);
            else
                lowering_fail(lowering, instruction->line, "calls nest more than %d deep", MAX_CALL_DEPTH);
        }
        if (place)
            lowest = MIN(lowest, place);
    }
    return lowest;
}

static void note_instruction(Lowering *lowering, const PtxInstruction *instruction)
{
    const char *opcode = instruction->opcode;
    if (strcmp(opcode, "alloca") == 0 || strncmp(opcode, "stack", strlen("stack")) == 0)
        lowering->uses_stack = true;
    if (strcmp(opcode, "mapa") == 0)
        lowering->uses_cluster_memory = true;
}

static uint32_t search_function(Search *search, const PtxFunction *ptx)
{
    Lowering *lowering = search->lowering;
    lowering->by_number[ptx->number] = function_new(lowering, ptx);
    g_ptr_array_add(search->open, lowering->by_number[ptx->number]);
    uint32_t place = search->place[ptx->number] = search->open->len;
    uint32_t lowest = UINT32_MAX;
    search->depth++;
    for (uint32_t i = 0; i < ptx->instruction_count; i++) {
        note_instruction(lowering, &ptx->instructions[i]);
        if (strcmp(ptx->instructions[i].opcode, "call") == 0) {
            uint32_t reached = search_call(search, &ptx->instructions[i]);
            lowest = MIN(lowest, reached);
        }
    }
    search->depth--;
    while (lowest >= place && search->open->len >= place) {
        Function *member = g_ptr_array_steal_index(search->open, search->open->len - 1);
        member->cycle = ptx->number;
        member->recursive = lowest == place;
        lowering->uses_stack |= member->recursive;
        search->place[member->ptx->number] = 0;
        g_ptr_array_add(lowering->functions, member);
    }
    return lowest;
}

/* The variables that are Lowering.in_memory. A large module has far more than one kernel reaches. */
typedef struct {
    bool *is_listed; /* by PtxVariable.number */
    GPtrArray *list;
} InMemory;

static void note_variable(const PtxInstruction *instruction G_GNUC_UNUSED, const PtxOperand *operand,
                          const PtxOperand *parent, void *context)
{
    InMemory *in_memory = context;
    if (operand->kind != PTX_OPERAND_VARIABLE)
        return;
    /* A function's parameter stays in registers unless its address is taken. */
    bool direct = parent && (parent->kind == PTX_OPERAND_ADDRESS || parent->kind == PTX_OPERAND_LIST);
    if ((operand->variable->space == PTX_SPACE_PARAM && direct) || in_memory->is_listed[operand->variable->number])
        return;
    in_memory->is_listed[operand->variable->number] = true;
    g_ptr_array_add(in_memory->list, (void *)operand->variable);
}

static gint compare_numbers(gconstpointer a, gconstpointer b)
{
    return (*(const PtxVariable *const *)a)->number < (*(const PtxVariable *const *)b)->number ? -1 : 1;
}

static void lay_out_shared(Lowering *lowering, const GPtrArray *in_memory)
{
    uint64_t end = lowering->options->reserved_shared_bytes;
    uint32_t dynamic_align_bytes = 1;
    for (uint32_t i = 0; i < in_memory->len; i++) {
        const PtxVariable *variable = g_ptr_array_index(in_memory, i);
        if (variable->space != PTX_SPACE_SHARED)
            continue;
        if (variable->size_bytes == 0) {
            dynamic_align_bytes = MAX(MAX(dynamic_align_bytes, DYNAMIC_SHARED_ALIGN_BYTES), variable->align_bytes);
            continue;
        }
        end = round_up(end, variable->align_bytes);
        lowering->addresses[variable->number] = (uint32_t)end;
        end += variable->size_bytes;
    }
    lowering->static_shared_bytes = (uint32_t)(end - lowering->options->reserved_shared_bytes);
    end = round_up(end, dynamic_align_bytes);
    if (end > MAX_SHARED_BYTES)
        lowering_fail(lowering, lowering->kernel->line, "%s declares more than %d bytes of shared memory",
                      lowering->kernel->name, MAX_SHARED_BYTES);
    lowering->dynamic_shared_start = (uint32_t)end;
    for (uint32_t i = 0; i < in_memory->len; i++) {
        const PtxVariable *variable = g_ptr_array_index(in_memory, i);
        if (variable->space == PTX_SPACE_SHARED && variable->size_bytes == 0)
            lowering->addresses[variable->number] = (uint32_t)end;
    }
}

static void lay_out_local_variable(Lowering *lowering, const PtxVariable *variable)
{
    Function *owner = variable->function ? lowering->by_number[variable->function->number] : NULL;
    uint64_t bytes = round_up(variable->size_bytes, variable->space == PTX_SPACE_PARAM ? 4 : 1);
    uint32_t align_bytes = MAX(variable->align_bytes, 4);
    if (!owner || !owner->recursive) {
        lowering->addresses[variable->number] = reserve_local(lowering, bytes, align_bytes);
        return;
    }
    uint64_t offset = round_up(owner->frame_bytes, align_bytes);
    lowering->addresses[variable->number] = (uint32_t)offset;
    owner->frame_bytes = (uint32_t)MIN(offset + bytes, INT32_MAX);
    owner->frame_align_bytes = MAX(MAX(owner->frame_align_bytes, STACK_ALIGN_BYTES), align_bytes);
}

/* The stack comes first and grows down, so that an overflow leaves local memory. */
static void lay_out_local(Lowering *lowering, const GPtrArray *in_memory)
{
    if (lowering->uses_stack)
        reserve_local(lowering, round_up(lowering->options->stack_bytes, STACK_ALIGN_BYTES), 1);
    uint32_t overflow_words = 0;
    for (uint32_t i = 0; i + 1 < lowering->functions->len; i++) {
        const PtxFunction *ptx = ((Function *)g_ptr_array_index(lowering->functions, i))->ptx;
        uint32_t words = MAX(list_words(ptx->params, ptx->param_count), list_words(ptx->returns, ptx->return_count));
        overflow_words = MAX(overflow_words, MAX(words, CALL_REGISTER_WORDS) - CALL_REGISTER_WORDS);
    }
    lowering->overflow_address = reserve_local(lowering, overflow_words * UINT64_C(4), 4);
    for (uint32_t i = 0; i < in_memory->len; i++) {
        const PtxVariable *variable = g_ptr_array_index(in_memory, i);
        bool is_kernel_param = variable->role == PTX_ROLE_PARAM && variable->function == lowering->kernel;
        if (variable->space == PTX_SPACE_LOCAL || (variable->space == PTX_SPACE_PARAM && !is_kernel_param))
            lay_out_local_variable(lowering, variable);
    }
}

void find_reached(Lowering *lowering)
{
    const PtxModule *module = lowering->module;
    g_autofree uint32_t *place = g_new0(uint32_t, module->function_count);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    lowering->by_number = ir_alloc(lowering, module->function_count * sizeof(Function *));
    search_function(&(Search){ lowering, open, place, 0 }, lowering->kernel);

    lowering->in_memory = ir_alloc(lowering, module->variable_count * sizeof(bool));
    lowering->addresses = ir_alloc(lowering, module->variable_count * sizeof(uint32_t));
    g_autoptr(GPtrArray) in_memory = g_ptr_array_new();
    for (uint32_t i = 0; i < lowering->functions->len; i++)
        visit_addresses(((Function *)g_ptr_array_index(lowering->functions, i))->ptx, note_variable,
                        &(InMemory){ lowering->in_memory, in_memory });
    g_ptr_array_sort(in_memory, compare_numbers);
    lay_out_shared(lowering, in_memory);
    lay_out_local(lowering, in_memory);
}
