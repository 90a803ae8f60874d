#include "isa/lower/passes/match.h"
#include "isa/lower/passes/passes.h"
#include "isa/matrix.h"

enum { RELEASE_DEPTH = 4 };

Instr *made_by(const Function *function, Value value, Opcode opcode)
{
    Instr *def = def_of(function, value);
    return def && def->op.opcode == opcode && same_value(def->dst[0], value) ? def : NULL;
}

Instr *made_only_for(const Function *function, Value value, Opcode opcode)
{
    Instr *def = made_by(function, value, opcode);
    return def && variable_of(function, value)->uses == 1 && (def->op.dst_count == 1 || !is_variable(def->dst[1]))
               ? def
               : NULL;
}

uint32_t factor_words(const Op *product)
{
    return (uint32_t)(product->src_count - product->dst_count) - (product->flags & FLAG_SPARSE ? 1U : 0U);
}

bool is_dead(const Function *function, const Instr *instr)
{
    FOR_RESULTS (result, instr) {
        if (is_variable(*result) && variable_of(function, *result)->uses)
            return false;
    }
    return is_pure(instr);
}

/* Past the depth, a count stays too high until dead code is removed, which only forgoes a fusion. */
static void release(Function *function, Value value, uint32_t depth)
{
    if (!is_variable(value) || --variable_of(function, value)->uses)
        return;
    const Instr *def = def_of(function, value);
    if (depth && is_dead(function, def)) {
        FOR_USES (use, def)
            release(function, *use, depth - 1);
    }
}

static void retain(Function *function, Value value)
{
    if (is_variable(value))
        variable_of(function, value)->uses++;
}

void replace_op(Function *function, Instr *instr, Op op, Values sources)
{
    Values old = { instr->src, instr->op.src_count };
    instr_rewrite(function, instr, op, sources);
    for (uint32_t i = 0; i < sources.count; i++)
        retain(function, sources.values[i]);
    for (uint32_t i = 0; i < old.count; i++)
        release(function, old.values[i], RELEASE_DEPTH);
}

void replace_results(Function *function, Instr *instr, Values results)
{
    const Instr *model = instr_new(function, instr->op, results, (Values){ instr->src, instr->op.src_count });
    *model->guard = *instr->guard;
    instr->op.dst_count = model->op.dst_count;
    instr->dst = model->dst;
    instr->guard = model->guard;
    instr->src = model->src;
    FOR_RESULTS (result, instr) {
        if (is_variable(*result))
            variable_of(function, *result)->def = instr;
    }
}

void replace_source(Function *function, Value *source, Value by)
{
    Value old = *source;
    *source = by;
    retain(function, by);
    release(function, old, RELEASE_DEPTH);
}

bool match_wide_sum(const Function *function, Instr *high, WideSum *sum)
{
    if (!high || high->op.opcode != OP_IADD_X || is_variable(high->dst[1]))
        return false;
    Instr *low = def_of(function, high->src[2]);
    if (!low || low->op.opcode != OP_IADD_X || high->src[2].modifiers || !same_value(low->src[2], FALSE_VALUE))
        return false;
    *sum = (WideSum){ low, high, { low->src[0], high->src[0] }, { low->src[1], high->src[1] } };
    return !(sum->a[0].modifiers | sum->a[1].modifiers | sum->b[0].modifiers | sum->b[1].modifiers);
}

bool match_wide_offset(const Function *function, const Value *words, WideSum *sum, int64_t *offset)
{
    if (!match_wide_sum(function, made_by(function, words[1], OP_IADD_X), sum) ||
        !same_value(sum->low->dst[0], words[0]) || !is_immediate(sum->b[0]) || !is_immediate(sum->b[1]))
        return false;
    *offset = (int64_t)((uint64_t)sum->b[1].id << 32 | sum->b[0].id);
    return true;
}
