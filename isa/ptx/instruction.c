/* Instructions and their operands. PTX ISA, "Instruction Operands". */
#include "isa/ptx/parser.h"

#include <string.h>

static void push(Parser *parser, PtxOperand operand)
{
    g_array_append_val(parser->operands, operand);
}

/* Moves the operands from `first` on to their final place, and notes those that are still to be filled in. */
static const PtxOperand *take_operands(Parser *parser, uint32_t first, uint32_t *count)
{
    PtxOperand *operands = ptx_take_elements(parser->storage, parser->operands, first, count);
    for (uint32_t i = 0; i < *count; i++) {
        PtxOperand *operand = &operands[i];
        if (operand->kind == PTX_OPERAND_FUNCTION) {
            g_ptr_array_add(parser->function_uses, &operand->function);
        } else if (operand->kind == PTX_OPERAND_LABEL) {
            Word *name = ptx_intern(parser->storage, operand->name, strlen(operand->name));
            LabelUse use = { operand, name, (uint32_t)operand->value, false };
            g_array_append_val(parser->label_uses, use);
        }
    }
    return operands;
}

static PtxOperand group(Parser *parser, PtxOperandKind kind, uint32_t first)
{
    PtxOperand operand = { .kind = kind };
    operand.elements = take_operands(parser, first, &operand.element_count);
    return operand;
}

/* Until its block closes, a label operand holds its name and the line of its use. */
static PtxOperand label_operand(const Parser *parser, const Word *name)
{
    return (PtxOperand){ .kind = PTX_OPERAND_LABEL, .name = name->text, .value = parser->lexer.previous_line };
}

static uint32_t parse_component(Parser *parser, const Word *name, uint32_t length)
{
    static const char letters[] = "xyzwrgba";
    const Word *suffix = lexer_expect_word(&parser->lexer, TOKEN_DIRECTIVE, "a component");
    const char *letter = suffix->length == 1 ? strchr(letters, suffix->text[0]) : NULL;
    uint32_t component = letter ? (uint32_t)(letter - letters) % 4 : length;
    if (component < length)
        return component;
    lexer_fail(&parser->lexer, parser->lexer.previous_line, "'%s' has no component .%s", name->text, suffix->text);
    return 0;
}

/* The bytes or half-words that a video instruction picks, as in .b0, .h10 or .b3210. */
static const char *parse_selector(Parser *parser, const Word *name)
{
    const Word *suffix = lexer_expect_word(&parser->lexer, TOKEN_DIRECTIVE, "a selector");
    const char *text = suffix->text;
    if (suffix->length < 2 || !strchr("bh", text[0]) || strspn(text + 1, "01234567") != suffix->length - 1)
        lexer_fail(&parser->lexer, parser->lexer.previous_line,
                   "'%s' is not a vector, and .%s is no selector such as .b0", name->text, text);
    return text;
}

static PtxOperand register_operand(Parser *parser, Binding *binding)
{
    PtxOperand operand = { .kind = PTX_OPERAND_REGISTER, .reg = scope_number_register(parser, binding) };
    bool has_suffix = parser->lexer.token.kind == TOKEN_DIRECTIVE;
    if (binding->vector_length == 1) {
        operand.name = has_suffix ? parse_selector(parser, binding->name) : NULL;
        return operand;
    }
    if (has_suffix) {
        operand.reg += parse_component(parser, binding->name, binding->vector_length);
        return operand;
    }
    uint32_t first = parser->operands->len;
    for (uint32_t i = 0; i < binding->vector_length; i++, operand.reg++)
        push(parser, operand);
    return group(parser, PTX_OPERAND_VECTOR, first);
}

static PtxOperand special_component(Parser *parser, const Word *name, uint32_t component)
{
    GString *spelling = g_string_assign(parser->spelling, name->text + 1);
    g_string_append_c(spelling, '.');
    g_string_append_c(spelling, "xyzw"[component]);
    const Word *word = ptx_intern(parser->storage, spelling->str, spelling->len);
    return (PtxOperand){ .kind = PTX_OPERAND_SPECIAL, .name = word->text };
}

static PtxOperand special_operand(Parser *parser, const Word *name, uint32_t length)
{
    if (length == 1)
        return (PtxOperand){ .kind = PTX_OPERAND_SPECIAL, .name = name->text + 1 };
    if (parser->lexer.token.kind == TOKEN_DIRECTIVE)
        return special_component(parser, name, parse_component(parser, name, length));
    uint32_t first = parser->operands->len;
    for (uint32_t i = 0; i < length; i++)
        push(parser, special_component(parser, name, i));
    return group(parser, PTX_OPERAND_VECTOR, first);
}

static PtxOperand parse_name(Parser *parser)
{
    Word *name = lexer_expect_word(&parser->lexer, TOKEN_NAME, "a name");
    Binding *binding = scope_find(parser, name);
    if (!binding) {
        uint32_t length = special_register_length(name->text);
        if (length > 0)
            return special_operand(parser, name, length);
        return strcmp(name->text, "_") == 0 ? (PtxOperand){ .kind = PTX_OPERAND_SINK } : label_operand(parser, name);
    }
    switch (binding->kind) {
    case BINDING_REGISTER:
        return register_operand(parser, binding);
    case BINDING_VARIABLE:
        return (PtxOperand){ .kind = PTX_OPERAND_VARIABLE, .variable = binding->variable };
    case BINDING_FUNCTION:
        return (PtxOperand){ .kind = PTX_OPERAND_FUNCTION, .function = binding->function };
    default:
        return label_operand(parser, name);
    }
}

/* Fails for an operand that is out of place. A label that is out of place is most likely a misspelt register. */
static void reject(Parser *parser, const PtxOperand *operand, const char *message)
{
    uint32_t line = parser->lexer.previous_line;
    if (operand->kind == PTX_OPERAND_LABEL) {
        const Word *name = ptx_intern(parser->storage, operand->name, strlen(operand->name));
        if (!name->binding)
            scope_fail_undeclared(parser, name, line);
    }
    lexer_fail(&parser->lexer, line, "%s", message);
}

static bool is_predicate(const Parser *parser, const PtxOperand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER &&
           g_array_index(parser->registers, PtxRegister, operand->reg).type.kind == PTX_KIND_PREDICATE;
}

static bool has_address(const PtxOperand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER || operand->kind == PTX_OPERAND_VARIABLE;
}

/* array[N] is the address of element N. It stands for the element itself, but in the instructions that take addresses.
 */
static PtxOperand parse_indexed(Parser *parser, PtxOperand array, const Word *opcode)
{
    uint64_t element_bytes = (uint64_t)array.variable->type.bytes * array.variable->vector_length;
    if (at_symbol(parser))
        reject(parser, &array, "an array index that is not a constant is not supported; compute the address");
    int64_t offset = (int64_t)((uint64_t)parse_integer(parser) * element_bytes);
    lexer_expect(&parser->lexer, ']');
    if (strcmp(opcode->text, "mov") != 0 && strcmp(opcode->text, "cvta") != 0) {
        push(parser, array);
        array = group(parser, PTX_OPERAND_ADDRESS, parser->operands->len - 1);
    }
    array.value = offset;
    return array;
}

static PtxOperand parse_symbolic(Parser *parser, const Word *opcode)
{
    Lexer *lexer = &parser->lexer;
    PtxOperand operand = parse_name(parser);
    if (operand.kind == PTX_OPERAND_VARIABLE && lexer_accept(lexer, '['))
        return parse_indexed(parser, operand, opcode);
    if (has_address(&operand))
        operand.value = parse_offset(parser);
    else if (lexer->token.kind == '+' || lexer->token.kind == '[' || lexer->token.kind == TOKEN_DIRECTIVE)
        reject(parser, &operand, "only a register or a variable can have an offset or a suffix");
    return operand;
}

static PtxOperand parse_immediate(Parser *parser)
{
    static const PtxOperandKind kinds[] = {
        [NUMBER_SIGNED] = PTX_OPERAND_INTEGER,
        [NUMBER_UNSIGNED] = PTX_OPERAND_INTEGER,
        [NUMBER_F32] = PTX_OPERAND_F32,
        [NUMBER_F64] = PTX_OPERAND_F64,
    };
    Number number = parse_expression(parser);
    return (PtxOperand){ .kind = kinds[number.kind], .value = (int64_t)number.bits };
}

/* !p and -r, or else a constant that starts with that sign. */
static PtxOperand parse_signed(Parser *parser)
{
    Lexer *lexer = &parser->lexer;
    Lexer at_sign = *lexer;
    lexer_advance(lexer);
    if (!at_symbol(parser)) {
        if (!lexer->error)
            *lexer = at_sign;
        return parse_immediate(parser);
    }
    PtxOperand operand = parse_name(parser);
    operand.negated = true;
    if (operand.kind != PTX_OPERAND_REGISTER || is_predicate(parser, &operand) != (at_sign.token.kind == '!'))
        reject(parser, &operand, "'!' goes before a predicate register, and '-' before any other register");
    return operand;
}

static PtxOperand parse_operand(Parser *parser, const Word *opcode);

/* From the opening bracket. */
static PtxOperand parse_list(Parser *parser, const Word *opcode, PtxOperandKind kind, char closing)
{
    Lexer *lexer = &parser->lexer;
    uint32_t first = parser->operands->len;
    lexer_advance(lexer);
    if (nesting_enter(parser)) {
        if (kind != PTX_OPERAND_LIST || lexer->token.kind != closing) {
            do
                push(parser, parse_operand(parser, opcode));
            while (lexer_accept(lexer, ','));
        }
        nesting_leave(parser);
    }
    lexer_expect(lexer, closing);
    return group(parser, kind, first);
}

static PtxOperand parse_address(Parser *parser, const Word *opcode)
{
    PtxOperand address = parse_list(parser, opcode, PTX_OPERAND_ADDRESS, ']');
    if (address.element_count == 0)
        return address;
    PtxOperand *base = (PtxOperand *)address.elements;
    if ((!has_address(base) && base->kind != PTX_OPERAND_INTEGER) || base->negated || is_predicate(parser, base))
        reject(parser, base, "an address starts with a register, a variable or an integer");
    address.value = base->value;
    base->value = 0;
    lexer_accept_directive(&parser->lexer, "unified"); /* says that every device sees this address, as ours all do */
    return address;
}

static PtxOperand parse_single(Parser *parser, const Word *opcode)
{
    switch (parser->lexer.token.kind) {
    case '[':
        return parse_address(parser, opcode);
    case '{':
        return parse_list(parser, opcode, PTX_OPERAND_VECTOR, '}');
    case '!':
    case '-':
        return parse_signed(parser);
    case '(':
        return strcmp(opcode->text, "call") == 0 ? parse_list(parser, opcode, PTX_OPERAND_LIST, ')')
                                                 : parse_immediate(parser);
    default:
        return at_symbol(parser) ? parse_symbolic(parser, opcode) : parse_immediate(parser);
    }
}

static PtxOperand parse_operand(Parser *parser, const Word *opcode)
{
    PtxOperand operand = parse_single(parser, opcode);
    if (!lexer_accept(&parser->lexer, '|'))
        return operand;
    uint32_t first = parser->operands->len;
    push(parser, operand);
    push(parser, parse_name(parser));
    return group(parser, PTX_OPERAND_PAIR, first);
}

/* After the '@'. */
const PtxOperand *parse_guard(Parser *parser)
{
    bool negated = lexer_accept(&parser->lexer, '!');
    PtxOperand guard = parse_name(parser);
    guard.negated = negated;
    if (!is_predicate(parser, &guard))
        reject(parser, &guard, "a guard must be a predicate register");
    return ptx_copy(parser->storage, &guard, sizeof guard);
}

/* Instructions with the same mnemonic share one list of modifiers. */
static void parse_modifiers(Parser *parser, const Word *opcode, PtxInstruction *instruction)
{
    Lexer *lexer = &parser->lexer;
    const char *modifiers[PTX_MAX_MODIFIERS + 1];
    uint32_t count = 0;
    GString *spelling = g_string_truncate(parser->spelling, 0);
    g_string_append_len(spelling, opcode->text, (gssize)opcode->length);
    for (; lexer->token.kind == TOKEN_DIRECTIVE; lexer_advance(lexer)) {
        if (count == PTX_MAX_MODIFIERS) {
            lexer_fail(lexer, instruction->line, "'%s' has more than the limit of %d modifiers", opcode->text,
                       PTX_MAX_MODIFIERS);
            break;
        }
        modifiers[count++] = lexer->token.word->text;
        g_string_append_len(spelling, lexer->token.start, (gssize)lexer->token.length);
    }
    modifiers[count] = NULL;
    Word *mnemonic = ptx_intern(parser->storage, spelling->str, spelling->len);
    if (!mnemonic->modifiers)
        mnemonic->modifiers = ptx_copy(parser->storage, modifiers, (count + 1) * sizeof *modifiers);
    instruction->mnemonic = mnemonic->text;
    instruction->modifiers = mnemonic->modifiers;
    instruction->modifier_count = count;
}

/* After the opcode. */
void parse_instruction(Parser *parser, const PtxOperand *guard, const Word *opcode, uint32_t line)
{
    PtxInstruction instruction = { .opcode = opcode->text, .guard = guard, .line = line, .source = parser->source };
    parse_modifiers(parser, opcode, &instruction);
    if (parser->lexer.token.kind != ';' && parser->lexer.token.kind != '}') {
        do
            push(parser, parse_operand(parser, opcode));
        while (lexer_accept(&parser->lexer, ','));
    }
    lexer_expect(&parser->lexer, ';');
    instruction.operands = take_operands(parser, 0, &instruction.operand_count);
    g_array_append_val(parser->instructions, instruction);
}

/* After the '<' of name<N>, which stands for the labels name0 to name(N-1). */
static void push_label_range(Parser *parser, const char *prefix)
{
    uint64_t count = parse_bounded(parser, "the count in name<N>", 1, PTX_MAX_VARIABLE_RANGE);
    lexer_expect(&parser->lexer, '>');
    for (uint32_t i = 0; i < count; i++) {
        g_string_printf(parser->spelling, "%s%u", prefix, i);
        push(parser, label_operand(parser, ptx_intern(parser->storage, parser->spelling->str, parser->spelling->len)));
    }
}

/* After .branchtargets or .calltargets, whose elements are of this kind. */
PtxOperand parse_targets(Parser *parser, PtxOperandKind kind)
{
    do {
        PtxOperand target = parse_name(parser);
        if (target.kind != kind)
            reject(parser, &target, "a branch target must be a label, and a call target a function");
        else if (kind == PTX_OPERAND_LABEL && lexer_accept(&parser->lexer, '<'))
            push_label_range(parser, target.name);
        else
            push(parser, target);
    } while (lexer_accept(&parser->lexer, ','));
    lexer_expect(&parser->lexer, ';');
    uint32_t first_use = parser->label_uses->len;
    PtxOperand targets = group(parser, PTX_OPERAND_TARGETS, 0);
    for (uint32_t i = first_use; i < parser->label_uses->len; i++)
        g_array_index(parser->label_uses, LabelUse, i).is_target = true;
    return targets;
}
