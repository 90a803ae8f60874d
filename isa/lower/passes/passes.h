/* The passes, in the order of isa/lower/lower.c. Each takes one function, and leaves its flow analysed.
 * From predicate_branches to allocate_registers, one that changes the liveness must also call forget_liveness. */
#ifndef ISA_LOWER_PASSES_PASSES_H
#define ISA_LOWER_PASSES_PASSES_H

#include "isa/lower/ir.h"

void clean_flow(Function *function);
void enter_ssa(Function *function);

/* These need SSA form. */
void contract_multiply_add(Function *function);
void simplify(Function *function);
void fold_offsets(Function *function);
void fuse(Function *function);
void keep_arrays_in_registers(Function *function);
void hoist_invariants(Function *function);
void unroll_loops(Function *function); /* needs preheaders */
void widen_accesses(Function *function);
void find_uniform_values(Function *function);
void place_operands(Function *function);
void gather_wide_operands(Function *function);
void predicate_selects(Function *function); /* only leave_ssa may follow */
void leave_ssa(Function *function);

/* These need the function out of SSA form, and its callees finished. */
void predicate_branches(Function *function);
void schedule(Function *function);
void add_convergence_barriers(Function *function);
void bind_calls(Function *function);
void spill(Function *function);
void allocate_registers(Function *function);
void balance_pipes(Function *function);
void defer_barriers(Function *function);
void lay_out_branches(Function *function);

/* What passes share. */

/* Drops the blocks that nothing reaches, orders the rest as a Program needs them, and finds dominators and loops. */
void analyse_flow(Function *function);
/* The first step of that. */
void drop_unreachable(Function *function);
/* Makes the `side` successor of a block another one, which has no phis. */
void redirect_edge(Function *function, Block *block, uint32_t side, Block *to);
/* The one block outside a loop that leads to its header, or NULL. */
Block *loop_entrance(const Block *header);
/* Makes each such block one that leads nowhere else. */
void add_preheaders(Function *function);
/* In SSA form; leaves the uses counted. */
void remove_dead_code(Function *function);
/* Turns each phi into copies through a variable that `joins`. */
void replace_phis(Function *function);
/* After spilling: starts reloads and long chains as early as this many registers allow. */
void schedule_reloads(Function *function, uint32_t registers);
/* How many registers the kernel's directives leave for its variables. */
uint32_t register_budget(const Lowering *lowering);
/* How many ptxas would allow itself, for a function that cannot do with fewer than `needed`. */
uint32_t register_target(const Function *function, uint32_t needed);
/* What ptxas would report for a kernel whose variables take this many registers at once. */
uint32_t reported_registers(const Lowering *lowering, uint32_t peak);

/* Puts the finished functions together. */
Program *link_program(Lowering *lowering);

#endif
