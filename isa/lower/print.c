/* The IR and finished programs as text. */
#include "isa/lower/ir.h"

static const char *const space_names[] = {
    [SPACE_GENERIC] = "generic", [SPACE_GLOBAL] = "global",  [SPACE_SHARED] = "shared", [SPACE_CLUSTER] = "cluster",
    [SPACE_LOCAL] = "local",     [SPACE_CONSTANT] = "const", [SPACE_PARAM] = "param",
};

/* Every op of every launch is put into words, and GLib's calls and printf would be most of that work. */
static void append_text(GString *text, const char *more)
{
    while (*more)
        g_string_append_c(text, *more++);
}

static inline void append_number(GString *text, const char *prefix, uint32_t number, uint32_t base)
{
    char digits[sizeof "4294967295"] = "", *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    append_text(text, prefix);
    append_text(text, first);
}

static void append_constant(GString *text, Constant constant)
{
    static const char *const around[][2] = {
        [CONSTANT_IMMEDIATE] = { "0x", "" },        [CONSTANT_PARAM] = { "param[", "]" },
        [CONSTANT_BANK] = { "const[", "]" },        [CONSTANT_LAUNCH] = { "launch[", "]" },
        [CONSTANT_SYMBOL_LOW] = { "low(var", ")" }, [CONSTANT_SYMBOL_HIGH] = { "high(var", ")" },
    };
    if (constant.kind == CONSTANT_IMMEDIATE)
        append_number(text, around[constant.kind][0], constant.value, 16);
    else
        append_number(text, around[constant.kind][0], constant.value, 10);
    append_text(text, around[constant.kind][1]);
}

/* An operand is a letter and a number, or with no letter a constant. */
static void append_operand(GString *text, uint32_t modifiers, const char *letter, Constant constant)
{
    if (modifiers & OPERAND_NOT)
        g_string_append_c(text, letter && letter[0] == 'p' ? '!' : '~');
    if (modifiers & OPERAND_NEG)
        g_string_append_c(text, '-');
    if (modifiers & OPERAND_ABS)
        g_string_append_c(text, '|');
    if (!letter)
        append_constant(text, constant);
    else if (strcmp(letter, "pt") == 0 || letter[0] == '_')
        append_text(text, letter);
    else
        append_number(text, letter, constant.value, 10);
    if (modifiers & OPERAND_ABS)
        g_string_append_c(text, '|');
    if (modifiers & (OPERAND_LOW_CROSSES | OPERAND_HIGH_CROSSES))
        g_string_append_printf(text, ".h%uh%u", half_read(modifiers, 0), half_read(modifiers, 1));
}

static void append_name(GString *text, const Op *op)
{
    static const char *const lowering_names[] = { "phi", "entry", "undefined" };
    if (op->opcode >= OPCODE_COUNT) {
        append_text(text, lowering_names[op->opcode - OPCODE_COUNT]);
        return;
    }
    if (op->pipe == PIPE_UNIFORM)
        g_string_append_c(text, 'u');
    append_text(text, opcode_info[op->opcode].name);
    if (op->access_bytes)
        append_text(g_string_append_c(text, '.'), space_names[op->space]);
    if (op->access_bytes && op->access_bytes != 4)
        append_number(text, ".", op->access_bytes * 8U, 10);
    if (op->variant)
        append_number(text, ".0x", op->variant, 16);
}

static const char *separator(uint32_t index, uint32_t result_count)
{
    return index == result_count ? " <- " : index ? ", " : " ";
}

static void append_immediate(GString *text, const Op *op)
{
    uint32_t bits = (uint32_t)op->immediate;
    if (op->opcode == OP_BRANCH || op->opcode == OP_CALL) {
        append_number(text, " to ", bits, 10);
    } else if (bits) {
        append_number(text, op->immediate < 0 ? " (-" : " (+", op->immediate < 0 ? -bits : bits, 10);
        g_string_append_c(text, ')');
    }
}

static void append_machine_operand(GString *text, const Program *program, Operand operand)
{
    Constant number = { .value = operand.index };
    const char *letter = "_";
    if (operand.file == FILE_CONSTANT) {
        letter = NULL;
        number = program->constants[operand.index];
    } else if (operand.file == FILE_PREDICATE) {
        letter = operand.index == PREDICATE_TRUE ? "pt" : "p";
    } else if (operand.file == FILE_REGISTER) {
        letter = operand.index < program->first_uniform ? "r" : "ur";
        number.value -= operand.index < program->first_uniform ? 0 : program->first_uniform;
    }
    append_operand(text, operand.modifiers, letter, number);
}

char *program_format_op(const Program *program, uint32_t index)
{
    const Op *op = &program->ops[index];
    g_autoptr(GString) text = g_string_new(NULL);
    if (op->guard.index != PREDICATE_TRUE || op->guard.modifiers) {
        g_string_append_c(text, '@');
        append_machine_operand(text, program, op->guard);
        g_string_append_c(text, ' ');
    }
    append_name(text, op);
    for (uint32_t i = 0; i < (uint32_t)op->dst_count + op->src_count; i++) {
        append_text(text, separator(i, op->dst_count));
        append_machine_operand(text, program, i < op->dst_count ? op->dst[i] : op->src[i - op->dst_count]);
    }
    append_immediate(text, op);
    return g_memdup2(text->str, text->len + 1); /* without the string's spare room, since every op's text is kept */
}

static void append_value(GString *text, const Function *function, Value value)
{
    static const char *const letters[CLASS_COUNT] = { "r", "ur", "p" };
    Constant number = { (ConstantKind)value.constant, value.id };
    const char *letter = value.kind == VALUE_CONSTANT ? NULL : value.kind == VALUE_TRUE ? "pt" : "_";
    if (is_variable(value)) {
        const Variable *variable = variable_of(function, value);
        letter = letters[variable->class];
        number.value = function->allocated ? variable->machine : value.id;
    }
    append_operand(text, value.modifiers, letter, number);
}

static void append_instr_text(GString *text, const Function *function, const Instr *instr)
{
    g_string_append_printf(text, "%8u  ", instr->op.line);
    if (is_guarded(instr)) {
        g_string_append_c(text, '@');
        append_value(text, function, *instr->guard);
        g_string_append_c(text, ' ');
    }
    append_name(text, &instr->op);
    for (uint32_t i = 0; i < (uint32_t)instr->op.dst_count + instr->op.src_count; i++) {
        append_text(text, separator(i, instr->op.dst_count));
        append_value(text, function, i < instr->op.dst_count ? instr->dst[i] : instr->src[i - instr->op.dst_count]);
    }
    if (instr->op.opcode == OP_CALL) {
        g_string_append_printf(text, " to %s", instr->callee->ptx->name);
    } else if (instr->op.opcode == OP_BRANCH) {
        g_string_append_printf(text, " to b%u", (instr->target ? instr->target : instr->block->succ[0])->index);
        if (!instr->target && instr->block->succ[1])
            g_string_append_printf(text, " else b%u", instr->block->succ[1]->index);
    } else {
        append_immediate(text, &instr->op);
    }
    g_string_append_c(text, '\n');
}

void function_print(const Function *function, FILE *file)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "%s:\n", function->ptx->name);
    FOR_BLOCKS (block, function) {
        g_string_append_printf(text, "  b%u:", block->index);
        for (uint32_t i = 0; i < block->pred_count; i++)
            g_string_append_printf(text, "%s b%u", i ? "," : " from", block->preds[i]->index);
        g_string_append_c(text, '\n');
        FOR_INSTRS (instr, block)
            append_instr_text(text, function, instr);
    }
    (void)fputs(text->str, file);
}
