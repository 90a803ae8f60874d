/* The calling convention. Arguments and then the return address go in the registers from 0 up, and so do results. A
 * caller keeps its own values in registers that the callee does not use, as ptxas does within a module; only round a
 * recursive call does it save them on the stack. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/passes.h"
#include "isa/lower/reach.h"

static void save_variable(Function *function, Instr *call, Value variable, Value after, uint32_t offset_bytes)
{
    Value word = variable;
    if (is_predicate(variable)) {
        word = new_variable(function, CLASS_REGISTER);
        insert_before(call, instr_new(function, (Op){ .opcode = OP_SEL }, VALUES(word),
                                      VALUES(immediate(1), immediate(0), variable)));
        insert_after(call, instr_new(function, (Op){ .opcode = OP_ISETP, .type = TYPE_U32, .variant = COMPARE_NE },
                                     VALUES(variable), VALUES(word, immediate(0), TRUE_VALUE)));
    }
    insert_before(call, local_store_new(function, word, call->src[0], offset_bytes));
    insert_after(call, local_load_new(function, word, after, offset_bytes));
}

static bool is_result(const Instr *instr, uint32_t id)
{
    FOR_RESULTS (result, instr) {
        if (is_variable(*result) && result->id == id)
            return true;
    }
    return false;
}

/* The callee hands back the stack pointer that it was given, which is all that is needed to find the rest. */
static void save_round_call(Function *function, Instr *call, const GArray *live)
{
    uint32_t bytes = (uint32_t)round_up(live->len * UINT64_C(4), STACK_ALIGN_BYTES);
    Value before = new_variable(function, CLASS_REGISTER);
    Value after = new_variable(function, CLASS_REGISTER);
    insert_before(call, add_new(function, before, call->src[0], immediate(-bytes)));
    if (is_variable(call->dst[0]))
        insert_after(call, add_new(function, call->dst[0], after, immediate(bytes)));
    call->src[0] = before;
    call->dst[0] = after;
    for (uint32_t i = 0; i < live->len; i++)
        save_variable(function, call, g_array_index(live, Value, i), after, 4 * i);
}

/* Lists, for each of the calls, the variables that are live across it. */
static void find_live_across(const Function *function, const Range *ranges, const GPtrArray *calls, const Range *times,
                             GArray **live)
{
    for (uint32_t id = 0; id < function->variables->len; id++) {
        bool is_condition = g_array_index(function->variables, Variable, id).class == CLASS_PREDICATE;
        Value variable = { .id = id, .kind = is_condition ? VALUE_PREDICATE : VALUE_REGISTER };
        for (uint32_t i = 0; i < ranges[id].count; i++) {
            Segment segment = ranges[id].segments[i];
            for (uint32_t k = range_search(times, segment.start);
                 k < times->count && times->segments[k].end <= segment.end; k++) {
                if (!is_result(g_ptr_array_index(calls, k), id))
                    g_array_append_val(live[k], variable);
            }
        }
    }
}

static void save_round_recursion(Function *function)
{
    g_autofree Range *ranges = find_ranges(function);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    Range times = { 0 };
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (instr->op.opcode != OP_CALL || instr->callee->cycle != function->cycle)
                continue;
            g_ptr_array_add(calls, instr);
            range_add(function->lowering, &times,
                      &(Range){ &(Segment){ 2 * instr->position + 1, 2 * instr->position + 2, 0 }, 1, 1 });
        }
    }
    g_autofree GArray **live = g_new0(GArray *, calls->len + 1);
    for (uint32_t i = 0; i < calls->len; i++)
        live[i] = g_array_new(false, false, sizeof(Value));
    find_live_across(function, ranges, calls, &times, live);
    for (uint32_t i = 0; i < calls->len; i++) {
        save_round_call(function, g_ptr_array_index(calls, i), live[i]);
        g_array_unref(live[i]);
    }
    forget_liveness(function);
}

static Value fixed_register(Function *function, uint32_t number)
{
    Value value = new_variable(function, CLASS_REGISTER);
    variable_of(function, value)->fixed = true;
    variable_of(function, value)->machine = number;
    return value;
}

/* Each operand goes through a copy, which allocation removes if it can give both sides the same register. */
static void bind_operands(Function *function, Instr *instr)
{
    forget_liveness(function);
    for (uint32_t i = 0; i < instr->op.src_count; i++) {
        Value fixed = fixed_register(function, i);
        insert_before(instr, copy_new(function, fixed, instr->src[i]));
        instr->src[i] = fixed;
    }
    for (uint32_t i = 0; i < instr->op.dst_count; i++) {
        if (!is_variable(instr->dst[i]))
            continue;
        Value fixed = fixed_register(function, i);
        insert_after(instr, copy_new(function, instr->dst[i], fixed));
        instr->dst[i] = fixed;
    }
}

void bind_calls(Function *function)
{
    if (function->recursive)
        save_round_recursion(function);
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (instr->op.opcode == OP_CALL || instr->op.opcode == IR_ENTRY || instr->op.opcode == OP_BRANCH_INDIRECT)
                bind_operands(function, instr);
        }
    }
}
