/* The words of a wide operand are in neighbouring registers. gpusim's need not be, but it adds the moves that ptxas
 * does where a word cannot be there already: it is a zero, it has another place in the operand that made it, or that
 * operand is still wanted. In SSA form, with the uses counted. */
#include "isa/lower/passes/operands.h"
#include "isa/lower/passes/passes.h"

/* The first wide operand that a variable is part of. */
typedef struct {
    const Value *words; /* NULL if there is none */
    uint32_t count, index;
    uint32_t uses_seen;
} Place;

typedef struct {
    Function *function;
    Place *places; /* by variable */
    uint32_t variable_count;
} Placer;

static Place *place_of(const Placer *placer, Value word)
{
    return takes_register(placer->function, word) && word.id < placer->variable_count ? &placer->places[word.id] : NULL;
}

static bool same_word(Value a, Value b)
{
    return same_value(unmodified(a), unmodified(b));
}

static bool is_spent(const Placer *placer, Value word)
{
    const Place *place = place_of(placer, word);
    return !place || place->uses_seen >= variable_of(placer->function, word)->uses;
}

/* Whether the operand can lie over the earlier one that has its word `index`: the rest is the same, or spent. */
static bool can_overlay(const Placer *placer, const Value *words, uint32_t count, uint32_t index)
{
    const Place *place = place_of(placer, words[index]);
    if (place->index % count != index)
        return false;
    uint32_t start = place->index - index;
    for (uint32_t i = 0; i < count && start + i < place->count; i++) {
        if (!same_word(place->words[start + i], words[i]) && !is_spent(placer, place->words[start + i]))
            return false;
    }
    return true;
}

/* As an add, since a plain copy would be coalesced. */
static void move_word(Function *function, Instr *user, Value *word)
{
    Value moved = new_variable(function, CLASS_REGISTER), from = unmodified(*word);
    insert_before(user,
                  is_variable(from) ? add_new(function, moved, from, immediate(0)) : copy_new(function, moved, from));
    moved.modifiers = word->modifiers;
    *word = moved;
}

static void gather(Placer *placer, Instr *user, Value *words, uint32_t count)
{
    bool has_register = false;
    for (uint32_t i = 0; i < count; i++)
        has_register |= takes_register(placer->function, words[i]);
    const Value *overlaid = NULL;
    for (uint32_t i = 0; i < count && has_register; i++) {
        Place *place = place_of(placer, words[i]);
        if (place && !place->words)
            *place = (Place){ words, count, i, place->uses_seen };
        else if (place && (!overlaid || overlaid == place->words) && can_overlay(placer, words, count, i))
            overlaid = place->words;
        else if (words[i].kind != VALUE_NONE)
            move_word(placer->function, user, &words[i]);
    }
}

/* The data of a store is one operand. */
static uint32_t operand_words(const Instr *instr, uint32_t index)
{
    bool is_data = instr->op.opcode == OP_STORE && index == (instr->op.space <= SPACE_GLOBAL ? 2U : 1U);
    return is_data ? instr->op.src_count - index : source_words(instr, index);
}

static void visit_instr(Placer *placer, Instr *instr)
{
    FOR_USES (use, instr) {
        Place *place = place_of(placer, *use);
        if (place)
            place->uses_seen++;
    }
    if (instr->op.opcode == IR_PHI || instr->op.opcode == OP_CALL || instr->op.opcode == IR_ENTRY)
        return;
    for (uint32_t i = 0; i < instr->op.src_count; i += operand_words(instr, i)) {
        if (operand_words(instr, i) > 1)
            gather(placer, instr, &instr->src[i], operand_words(instr, i));
    }
    bool is_wide = instr->op.dst_count > 1 && instr->dst[1].kind == VALUE_REGISTER;
    for (uint32_t i = 0; is_wide && i < instr->op.dst_count; i++) {
        Place *place = place_of(placer, instr->dst[i]);
        if (place)
            *place = (Place){ instr->dst, instr->op.dst_count, i, place->uses_seen };
    }
}

void gather_wide_operands(Function *function)
{
    g_autofree Place *places = g_new0(Place, function->variables->len + 1);
    Placer placer = { function, places, function->variables->len };
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block)
            visit_instr(&placer, instr);
    }
    count_uses(function);
}
