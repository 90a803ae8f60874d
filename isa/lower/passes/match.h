/* Recognising and rewriting groups of ops, in SSA form with the uses counted. */
#ifndef ISA_LOWER_PASSES_MATCH_H
#define ISA_LOWER_PASSES_MATCH_H

#include "isa/lower/ir.h"

/* The op whose first result an unmodified value is, if it has this opcode. */
Instr *made_by(const Function *function, Value value, Opcode opcode);
/* The same, if the value has no other use, and the op no other result. */
Instr *made_only_for(const Function *function, Value value, Opcode opcode);

/* instr_rewrite, which also keeps the counts of uses. */
void replace_op(Function *function, Instr *instr, Op op, Values sources);
/* Gives an op other results, which it then defines. */
void replace_results(Function *function, Instr *instr, Values results);
void replace_source(Function *function, Value *source, Value by);
bool is_dead(const Function *function, const Instr *instr);

/* How many of the sources of an OP_MMA are A and B, which come first. */
uint32_t factor_words(const Op *product);

/* Two ops that add 64-bit values: a + b. */
typedef struct {
    Instr *low, *high;
    Value a[2], b[2];
} WideSum;

/* Whether an op is the high half of one, with no modifier and no carry in or out. */
bool match_wide_sum(const Function *function, Instr *high, WideSum *sum);
/* Whether two words are the result of one whose `b` is an immediate. */
bool match_wide_offset(const Function *function, const Value *words, WideSum *sum, int64_t *offset);

/* Each tries its rules on one op. */
void fuse_sum(Function *function, Instr *instr);
void fuse_halves(Function *function, Instr *instr);
void fuse_logic(Function *function, Instr *instr);

#endif
