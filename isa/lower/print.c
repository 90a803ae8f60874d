/* The IR and finished programs as text. */
#include "isa/lower/ir.h"

static const char *const space_names[] = {
    [SPACE_GENERIC] = "generic", [SPACE_GLOBAL] = "global",  [SPACE_SHARED] = "shared", [SPACE_CLUSTER] = "cluster",
    [SPACE_LOCAL] = "local",     [SPACE_CONSTANT] = "const", [SPACE_PARAM] = "param",
};

/* One op. Every op of every launch is put into words, and a GString and printf would be most of that work. */
enum { MAX_OTHER_BYTES = 256 /* its name, suffixes and immediate */, MAX_OPERANDS = 2 * UINT8_MAX + 1 };
typedef struct {
    char *end;
    char chars[MAX_OTHER_BYTES + MAX_OPERANDS * sizeof " <- ~-|high(var4294967295)|.h0h0"];
} Text;

static void append_char(Text *text, char character)
{
    *text->end++ = character;
}

static void append_text(Text *text, const char *more)
{
    char *end = text->end;
    while (*more)
        *end++ = *more++;
    text->end = end;
}

static inline void append_number(Text *text, const char *prefix, uint32_t number, uint32_t base)
{
    char digits[sizeof "4294967295"] = "", *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    append_text(text, prefix);
    append_text(text, first);
}

static void append_constant(Text *text, Constant constant)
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
static void append_operand(Text *text, uint32_t modifiers, const char *letter, Constant constant)
{
    if (modifiers & OPERAND_NOT)
        append_char(text, letter && letter[0] == 'p' ? '!' : '~');
    if (modifiers & OPERAND_NEG)
        append_char(text, '-');
    if (modifiers & OPERAND_ABS)
        append_char(text, '|');
    if (!letter)
        append_constant(text, constant);
    else if (strcmp(letter, "pt") == 0 || letter[0] == '_')
        append_text(text, letter);
    else
        append_number(text, letter, constant.value, 10);
    if (modifiers & OPERAND_ABS)
        append_char(text, '|');
    if (modifiers & (OPERAND_LOW_CROSSES | OPERAND_HIGH_CROSSES)) {
        append_number(text, ".h", half_read(modifiers, 0), 10);
        append_number(text, "h", half_read(modifiers, 1), 10);
    }
}

static void append_name(Text *text, const Op *op)
{
    static const char *const lowering_names[] = { "phi", "entry", "undefined" };
    if (op->opcode >= OPCODE_COUNT) {
        append_text(text, lowering_names[op->opcode - OPCODE_COUNT]);
        return;
    }
    if (op->pipe == PIPE_UNIFORM)
        append_char(text, 'u');
    append_text(text, opcode_info[op->opcode].name);
    if (op->access_bytes) {
        append_char(text, '.');
        append_text(text, space_names[op->space]);
    }
    if (op->access_bytes && op->access_bytes != 4)
        append_number(text, ".", op->access_bytes * 8U, 10);
    if (op->variant)
        append_number(text, ".0x", op->variant, 16);
}

static const char *separator(uint32_t index, uint32_t result_count)
{
    return index == result_count ? " <- " : index ? ", " : " ";
}

static void append_immediate(Text *text, const Op *op)
{
    uint32_t bits = (uint32_t)op->immediate;
    if (op->opcode == OP_BRANCH || op->opcode == OP_CALL) {
        append_number(text, " to ", bits, 10);
    } else if (bits) {
        append_number(text, op->immediate < 0 ? " (-" : " (+", op->immediate < 0 ? -bits : bits, 10);
        append_char(text, ')');
    }
}

static void append_machine_operand(Text *text, const Program *program, Operand operand)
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

static void append_op(Text *text, const Program *program, const Op *op)
{
    if (op->guard.index != PREDICATE_TRUE || op->guard.modifiers) {
        append_char(text, '@');
        append_machine_operand(text, program, op->guard);
        append_char(text, ' ');
    }
    append_name(text, op);
    for (uint32_t i = 0; i < (uint32_t)op->dst_count + op->src_count; i++) {
        append_text(text, separator(i, op->dst_count));
        append_machine_operand(text, program, i < op->dst_count ? op->dst[i] : op->src[i - op->dst_count]);
    }
    append_immediate(text, op);
}

char *program_format_op(const Program *program, uint32_t index)
{
    Text text;
    text.end = text.chars;
    append_op(&text, program, &program->ops[index]);
    return g_strndup(text.chars, (size_t)(text.end - text.chars));
}

static void append_value(Text *text, const Function *function, Value value)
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

static void append_instr_text(Text *text, const Function *function, const Instr *instr)
{
    if (is_guarded(instr)) {
        append_char(text, '@');
        append_value(text, function, *instr->guard);
        append_char(text, ' ');
    }
    append_name(text, &instr->op);
    for (uint32_t i = 0; i < (uint32_t)instr->op.dst_count + instr->op.src_count; i++) {
        append_text(text, separator(i, instr->op.dst_count));
        append_value(text, function, i < instr->op.dst_count ? instr->dst[i] : instr->src[i - instr->op.dst_count]);
    }
    if (instr->op.opcode == OP_BRANCH) {
        append_number(text, " to b", (instr->target ? instr->target : instr->block->succ[0])->index, 10);
        if (!instr->target && instr->block->succ[1])
            append_number(text, " else b", instr->block->succ[1]->index, 10);
    } else if (instr->op.opcode != OP_CALL) {
        append_immediate(text, &instr->op);
    }
}

static void append_line(GString *listing, const Function *function, const Instr *instr)
{
    Text text;
    text.end = text.chars;
    append_instr_text(&text, function, instr);
    g_string_append_printf(listing, "%8u  %.*s", instr->op.line, (int)(text.end - text.chars), text.chars);
    if (instr->op.opcode == OP_CALL)
        g_string_append_printf(listing, " to %s", instr->callee->ptx->name);
    g_string_append_c(listing, '\n');
}

void function_print(const Function *function, FILE *file)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    g_string_append_printf(listing, "%s:\n", function->ptx->name);
    FOR_BLOCKS (block, function) {
        g_string_append_printf(listing, "  b%u:", block->index);
        for (uint32_t i = 0; i < block->pred_count; i++)
            g_string_append_printf(listing, "%s b%u", i ? "," : " from", block->preds[i]->index);
        g_string_append_c(listing, '\n');
        FOR_INSTRS (instr, block)
            append_line(listing, function, instr);
    }
    (void)fputs(listing->str, file);
}
