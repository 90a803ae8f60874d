/* Names, and the blocks within which they hold. */
#include "isa/ptx/parser.h"

enum { MAX_INDEX_DIGITS = 9 };

static bool check_depth(Parser *parser, uint32_t depth)
{
    if (depth >= PTX_MAX_NESTING)
        lexer_fail(&parser->lexer, parser->lexer.token.line, "nested deeper than the limit of %d", PTX_MAX_NESTING);
    return depth < PTX_MAX_NESTING;
}

bool nesting_enter(Parser *parser)
{
    if (!check_depth(parser, parser->bracket_depth))
        return false;
    parser->bracket_depth++;
    return true;
}

void nesting_leave(Parser *parser)
{
    parser->bracket_depth--;
}

void scope_open(Parser *parser)
{
    if (check_depth(parser, parser->depth))
        parser->scopes[++parser->depth] = (Scope){ .first_label_use = parser->label_uses->len };
}

void scope_fail_undeclared(Parser *parser, const Word *name, uint32_t line)
{
    lexer_fail(&parser->lexer, line, "'%s' is not declared", name->text);
}

/* Uses that this block's labels do not satisfy are left to the block around it. */
static void resolve_labels(Parser *parser)
{
    uint32_t kept = parser->scopes[parser->depth].first_label_use;
    for (uint32_t i = kept; i < parser->label_uses->len; i++) {
        LabelUse use = g_array_index(parser->label_uses, LabelUse, i);
        const Binding *binding = use.name->binding;
        bool is_here = binding && binding->kind == BINDING_LABEL && binding->depth == parser->depth;
        if (is_here && use.is_target && binding->label.kind != PTX_OPERAND_LABEL)
            lexer_fail(&parser->lexer, use.line, "a branch target must be a label, and '%s' is not", use.name->text);
        else if (is_here)
            *use.operand = binding->label;
        else if (parser->depth == 1)
            scope_fail_undeclared(parser, use.name, use.line);
        else
            g_array_index(parser->label_uses, LabelUse, kept++) = use;
    }
    g_array_set_size(parser->label_uses, kept);
}

static Binding **innermost(Word *name, BindingKind kind)
{
    return kind == BINDING_RANGE ? &name->range : &name->binding;
}

void scope_close(Parser *parser)
{
    resolve_labels(parser);
    for (Binding *binding = parser->scopes[parser->depth].bindings; binding; binding = binding->next_in_scope)
        *innermost(binding->name, binding->kind) = binding->shadowed;
    parser->depth--;
}

static Binding *bind(Parser *parser, Word *name, Binding model)
{
    Binding *binding = ptx_copy(parser->storage, &model, sizeof model);
    Scope *scope = &parser->scopes[model.depth];
    binding->name = name;
    binding->shadowed = *innermost(name, model.kind);
    binding->next_in_scope = scope->bindings;
    scope->bindings = binding;
    *innermost(name, model.kind) = binding;
    return binding;
}

/* The innermost declaration, such as %r<20>, that covers a name such as %r12. */
static const Binding *find_range(const Parser *parser, const Word *name)
{
    const Binding *best = NULL;
    uint32_t index = 0;
    uint32_t weight = 1;
    for (size_t digits = 1; digits < name->length && digits <= MAX_INDEX_DIGITS; digits++, weight *= 10) {
        char digit = name->text[name->length - digits];
        if (!g_ascii_isdigit(digit))
            break;
        index += weight * (uint32_t)(digit - '0');
        const Word *prefix = ptx_find_word(parser->storage, name->text, name->length - digits);
        const Binding *range = prefix ? prefix->range : NULL;
        while (range && index >= range->range_count)
            range = range->shadowed;
        if (range && (digit != '0' || digits == 1) && (!best || range->depth > best->depth))
            best = range;
    }
    return best;
}

Binding *scope_find(Parser *parser, Word *name)
{
    Binding *binding = name->binding;
    if (binding && binding->depth == parser->depth)
        return binding;
    const Binding *range = find_range(parser, name);
    if (!range || (binding && binding->depth >= range->depth))
        return binding;
    /* A range's members get bindings of their own at first use, so a huge range costs nothing. */
    Binding member = *range;
    member.kind = BINDING_REGISTER;
    return bind(parser, name, member);
}

Binding *scope_declare(Parser *parser, Word *name, BindingKind kind, uint32_t line)
{
    const Binding *earlier = kind == BINDING_RANGE ? name->range : scope_find(parser, name);
    if (earlier && earlier->depth == parser->depth)
        lexer_fail(&parser->lexer, line, "'%s' is already declared on line %u", name->text, earlier->line);
    return bind(parser, name, (Binding){ .kind = kind, .depth = parser->depth, .line = line });
}

uint32_t scope_number_register(Parser *parser, Binding *binding)
{
    if (binding->is_numbered)
        return binding->reg;
    binding->is_numbered = true;
    binding->reg = parser->registers->len;
    PtxRegister reg = { .name = binding->name->text, .type = binding->type };
    for (uint32_t i = 0; i < binding->vector_length; i++)
        g_array_append_val(parser->registers, reg);
    if (parser->registers->len > PTX_MAX_REGISTERS)
        lexer_fail(&parser->lexer, parser->lexer.previous_line, "a function uses more than the limit of %d registers",
                   PTX_MAX_REGISTERS);
    return binding->reg;
}
