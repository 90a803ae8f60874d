/* Walks a PTX function, hands each instruction to its selector, and collects the ops into blocks. */
#include "isa/lower/select/builder.h"

static const InstructionRow instruction_table[] = {
#define INSTRUCTION(name, selector, minimum_sm, summary) { name, select_##selector, minimum_sm },
#include "isa/lower/select/instructions.def"
#undef INSTRUCTION
};

const PtxInstruction *current_instruction(const Builder *b)
{
    return b->instruction;
}

bool instruction_is(const Builder *b, const char *name)
{
    return strcmp(b->row->name, name) == 0;
}

uint32_t compute_capability(const Builder *b)
{
    return b->lowering->options->compute_capability;
}

void refuse(Builder *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    lowering_fail(b->lowering, b->line, "%s: %s", b->instruction ? b->instruction->mnemonic : b->function->ptx->name,
                  message);
}

bool refused(const Builder *b)
{
    return b->lowering->error != NULL;
}

void require_sm(Builder *b, uint32_t minimum)
{
    if (compute_capability(b) < minimum)
        refuse(b, "needs sm_%u, and this GPU is sm_%u", minimum, compute_capability(b));
}

Value new_register(Builder *b)
{
    return new_variable(b->function, CLASS_REGISTER);
}

Value new_predicate(Builder *b)
{
    return new_variable(b->function, CLASS_PREDICATE);
}

Value carry_flag(Builder *b)
{
    return b->carry;
}

static void append(Builder *b, Instr *instr)
{
    instr->op.line = b->line;
    instr->ptx_block = b->ptx_block;
    append_instr(b->block, instr);
}

void emit(Builder *b, Op op, Values results, Values sources)
{
    append(b, instr_new(b->function, op, results, sources));
}

Value compute(Builder *b, Op op, Values sources)
{
    Value result = new_register(b);
    emit(b, op, VALUES(result), sources);
    return result;
}

Value compute_predicate(Builder *b, Op op, Values sources)
{
    Value result = new_predicate(b);
    emit(b, op, VALUES(result), sources);
    return result;
}

void emit_move(Builder *b, Value to, Value from)
{
    append(b, copy_new(b->function, to, from));
}

Value add_word(Builder *b, Value a, uint32_t addend)
{
    if (is_immediate(a))
        return immediate(a.id + addend);
    return addend ? compute(b, (Op){ .opcode = OP_IADD3 }, VALUES(a, immediate(addend), immediate(0))) : a;
}

void emit_access(Builder *b, Op op, Values results, Address address, Values sources)
{
    op.space = (uint8_t)address.space;
    op.immediate = address.offset;
    Instr *instr = instr_new(b->function, op, results, (Values){ NULL, address.word_count + sources.count });
    for (uint32_t i = 0; i < instr->op.src_count; i++)
        instr->src[i] = i < address.word_count ? address.word[i] : sources.values[i - address.word_count];
    append(b, instr);
}

Label new_label(Builder *b)
{
    return block_new(b->function, 0);
}

static void start_block(Builder *b, Block *block)
{
    block->source_order = b->blocks_placed++;
    b->block = block;
}

static void end_block(Builder *b, Value condition, Block *target, Block *otherwise)
{
    end_with_branch(b->function, b->block, condition, target, otherwise);
    b->block->last->op.line = b->line;
}

void place_label(Builder *b, Label label)
{
    end_block(b, TRUE_VALUE, label, NULL);
    start_block(b, label);
}

void emit_branch(Builder *b, Value condition, Label target)
{
    Block *next = new_label(b);
    end_block(b, condition, target, same_value(condition, TRUE_VALUE) ? NULL : next);
    start_block(b, next);
}

void emit_end(Builder *b, Op op, Values sources)
{
    emit(b, op, NO_VALUES, sources);
    start_block(b, new_label(b));
}

void mark_rare(Builder *b)
{
    b->block->rare = true;
    for (Instr *instr = b->block->preds[0]->last; instr && instr->op.line == b->line; instr = instr->prev)
        instr->stays = true;
}

static const InstructionRow *find_row(Builder *b, const char *mnemonic)
{
    const InstructionRow *best = g_hash_table_lookup(b->rows, mnemonic);
    if (best)
        return best;
    for (size_t i = 0; i < G_N_ELEMENTS(instruction_table); i++) {
        const InstructionRow *row = &instruction_table[i];
        if (row->name[0] != mnemonic[0])
            continue;
        size_t length = strlen(row->name);
        if (strncmp(mnemonic, row->name, length) == 0 && (mnemonic[length] == '.' || mnemonic[length] == '\0') &&
            (!best || length > strlen(best->name)))
            best = row;
    }
    g_hash_table_insert(b->rows, (void *)mnemonic, (void *)best);
    return best;
}

static void run_selector(Builder *b)
{
    b->row = find_row(b, b->instruction->mnemonic);
    if (!b->row) {
        refuse(b, "unknown or unsupported instruction");
        return;
    }
    b->taken = 0;
    for (const char *dot = strchr(b->row->name, '.'); dot; dot = strchr(dot + 1, '.'))
        b->taken = b->taken << 1 | 1;
    require_sm(b, b->row->minimum_sm);
    b->row->select(b);
    for (uint32_t i = 0; i < b->instruction->modifier_count; i++) {
        if (!(b->taken >> i & 1))
            refuse(b, "the modifier .%s is unknown or does not belong here", b->instruction->modifiers[i]);
    }
}

static void close_guard(Builder *b)
{
    if (b->guard)
        place_label(b, b->after_guard);
    b->guard = NULL;
}

static void change_guard(Builder *b, const PtxOperand *guard)
{
    if (guard && b->guard && !b->guard_changed && guard->reg == b->guard->reg && guard->negated == b->guard->negated)
        return;
    close_guard(b);
    if (!guard)
        return;
    b->guard = guard;
    b->guard_changed = false;
    b->before_guard = b->block;
    b->after_guard = new_label(b);
    emit_branch(b, inverted(read_predicate(b, guard)), b->after_guard);
    b->block->guarded = true;
}

static bool transfers_control(const PtxInstruction *instruction)
{
    static const char *const opcodes[] = { "bra", "brx", "call", "ret", "exit", "trap", NULL };
    return g_strv_contains(opcodes, instruction->opcode);
}

static void select_instruction(Builder *b, const PtxInstruction *instruction)
{
    b->instruction = instruction;
    b->line = instruction->line;
    change_guard(b, instruction->guard);
    (b->guard ? b->before_guard : b->block)->ptx_count++;
    run_selector(b);
    if (transfers_control(instruction)) {
        close_guard(b);
        b->ptx_block++;
    }
}

/* Only a label that something may branch to starts a block. */
static void create_labels(Builder *b, const PtxOperand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == PTX_OPERAND_TARGETS)
            create_labels(b, operands[i].elements, operands[i].element_count);
        if (operands[i].kind != PTX_OPERAND_LABEL)
            continue;
        Label *label = &b->labels[b->function->ptx->labels[operands[i].label].position];
        if (!*label)
            *label = new_label(b);
    }
}

static void honour_pragmas(Builder *b)
{
    const PtxFunction *ptx = b->function->ptx;
    for (uint32_t i = 0; i < ptx->pragma_count; i++) {
        if (strcmp(ptx->pragmas[i].text, "nounroll") != 0)
            continue;
        if (ptx->pragmas[i].whole_function) {
            FOR_BLOCKS (block, b->function)
                block->no_unroll = true;
            return;
        }
        uint32_t position = ptx->pragmas[i].position;
        while (position && !b->labels[position])
            position--;
        if (b->labels[position])
            b->labels[position]->no_unroll = true;
    }
}

void select_function(Function *function)
{
    const PtxFunction *ptx = function->ptx;
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) param_words = g_hash_table_new(NULL, NULL);
    g_autofree Label *labels = g_new0(Label, ptx->instruction_count + 1);
    g_autofree Value *registers = g_new0(Value, ptx->register_count + 1);
    g_autofree KnownNumber *numbers = g_new0(KnownNumber, ptx->register_count + 1);
    Builder b = { .lowering = function->lowering,
                  .function = function,
                  .line = ptx->line,
                  .rows = rows,
                  .labels = labels,
                  .registers = registers,
                  .numbers = numbers,
                  .param_words = param_words };
    start_block(&b, new_label(&b));
    b.carry = new_predicate(&b);
    for (uint32_t i = 0; i < ptx->instruction_count; i++)
        create_labels(&b, ptx->instructions[i].operands, ptx->instructions[i].operand_count);

    begin_function(&b);
    for (uint32_t i = 0; i <= ptx->instruction_count && !refused(&b); i++) {
        if (labels[i]) {
            close_guard(&b);
            place_label(&b, labels[i]);
            b.ptx_block++;
        }
        if (i < ptx->instruction_count)
            select_instruction(&b, &ptx->instructions[i]);
    }
    close_guard(&b);
    b.instruction = NULL;
    emit_return(&b);
    /* Nothing reaches the block that follows a return. */
    g_ptr_array_remove_index(function->blocks, b.block->index);
    honour_pragmas(&b);
}
