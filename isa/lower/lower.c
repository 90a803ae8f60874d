/* The order of the passes. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/passes.h"
#include "isa/lower/reach.h"
#include "isa/lower/select/builder.h"

typedef struct {
    const char *name;
    void (*run)(Function *function);
    bool optimises; /* so it can be left out */
} Pass;

static const Pass passes[] = {
    { "select", select_function, false },
    { "flow", clean_flow, false },
    { "ssa", enter_ssa, false },
    { "contract", contract_multiply_add, false },
    { "simplify", simplify, true },
    { "offsets", fold_offsets, true },
    { "fuse", fuse, true },
    { "arrays", keep_arrays_in_registers, true },
    { "hoist", hoist_invariants, true },
    { "unroll", unroll_loops, true },
    { "widen", widen_accesses, true },
    { "uniform", find_uniform_values, true },
    { "operands", place_operands, true },
    { "neighbours", gather_wide_operands, true },
    { "selects", predicate_selects, true },
    { "coalesce", leave_ssa, false },
    { "predicate", predicate_branches, true },
    { "schedule", schedule, true },
    { "converge", add_convergence_barriers, true },
    { "calls", bind_calls, false },
    { "spill", spill, false },
    { "allocate", allocate_registers, false },
    { "balance", balance_pipes, true },
    { "barriers", defer_barriers, true },
    { "branches", lay_out_branches, false },
};

const char **lower_pass_names(void)
{
    const char **names = g_new0(const char *, G_N_ELEMENTS(passes) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        names[i] = passes[i].name;
    return names;
}

/* Each pass sees the callees before their callers. */
static void run_pass(Lowering *lowering, const Pass *pass)
{
    const LowerOptions *options = lowering->options;
    for (uint32_t i = 0; i < lowering->functions->len && !lowering->error; i++) {
        Function *function = g_ptr_array_index(lowering->functions, i);
        if (lowering->optimise || !pass->optimises)
            pass->run(function);
        if (!lowering->error && g_strcmp0(options->dump_after, pass->name) == 0)
            function_print(function, options->dump);
    }
}

Program *lower_kernel(const PtxModule *module, const PtxFunction *kernel, const LowerOptions *options, GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func((GDestroyNotify)function_free);
    Lowering lowering = { .module = module,
                          .options = options,
                          .kernel = kernel,
                          .optimise = options->optimise && !module->is_debug,
                          .functions = functions };
    find_reached(&lowering);
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        run_pass(&lowering, &passes[i]);
    for (uint32_t i = 0; i < functions->len; i++) /* which a pass that failed may have left */
        forget_liveness(g_ptr_array_index(functions, i));
    Program *program = lowering.error ? NULL : link_program(&lowering);
    g_clear_pointer(&lowering.pointed_to, g_ptr_array_unref);
    arena_clear(&lowering.memory);
    if (lowering.error)
        g_propagate_error(error, lowering.error);
    return program;
}
