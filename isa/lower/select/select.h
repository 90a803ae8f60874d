/* What a selector is given: a function that turns one PTX instruction into machine ops.
 *
 *     SELECT(brev)
 *     {
 *         require_modifier(b, "b32");
 *         expect_operands(b, 2, 2);
 *         Value a = read_word(b, operand(b, 1), TYPE_U32);
 *         write_word(b, operand(b, 0), TYPE_U32, compute(b, (Op){ .opcode = OP_BREV }, VALUES(a)));
 *     }
 *
 * A selector takes the modifiers that it knows, and any that is left over is refused. It reads its sources, computes
 * into new registers, and then writes its results; that copy costs nothing. It never sees the instruction's guard.
 * It need not check for errors: the first refusal sticks, and after it every call here returns something harmless.
 *
 * Any source of an op may be a constant: a later pass adds the moves that the hardware would need. A register may be
 * written more than once. An op's result may be given the same machine register as one of its sources. The bits of a
 * register above a value narrower than 32 bits are arbitrary. */
#ifndef ISA_LOWER_SELECT_SELECT_H
#define ISA_LOWER_SELECT_SELECT_H

#include "isa/lower/value.h"
#include "isa/ptx/module.h"
#include "isa/variants.h"

typedef struct Builder Builder;

#define SELECT(name) void select_##name(Builder *b)
#define INSTRUCTION(name, selector, minimum_sm, summary) SELECT(selector);
#include "isa/lower/select/instructions.def"
#undef INSTRUCTION

/* The instruction */

const PtxInstruction *current_instruction(const Builder *b);
/* Whether the instruction's row in the table has this name; for a selector that serves several rows. */
bool instruction_is(const Builder *b, const char *name);
/* Of the simulated chip, as 90. */
uint32_t compute_capability(const Builder *b);

/* Fails with "FILE:LINE: MNEMONIC: message". */
void refuse(Builder *b, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool refused(const Builder *b);
/* Refuses this form of the instruction on an older chip. */
void require_sm(Builder *b, uint32_t minimum);

/* Modifiers. Each call takes the first that matches and has not yet been taken. A list is "lo|hi|wide". */

bool has_modifier(const Builder *b, const char *list); /* takes nothing */
bool take_modifier(Builder *b, const char *list);
/* The place in the list, from 0, or `absent`. */
int take_choice(Builder *b, const char *list, int absent);
/* The same, but refuses if there is none, and then gives 0. */
int require_modifier(Builder *b, const char *list);
/* A whole modifier such as "m16n8k8", by how it starts; or NULL. */
const char *take_prefixed(Builder *b, const char *prefix);
/* One of the listed types, as "b32|u32|f32"; .bN is TYPE_UN. Refuses if there is none, and then gives TYPE_U32. */
DataType require_type(Builder *b, const char *list);
/* SPACE_GENERIC if there is none. */
Space take_space(Builder *b);
/* SCOPE_GPU if there is none. */
Scope take_scope(Builder *b);

uint32_t type_bits(DataType type);
uint32_t type_words(DataType type); /* 1, 2 or 4 */
bool type_is_signed(DataType type);
bool type_is_float(DataType type);

/* Operands */

/* One PTX value, low word first. */
typedef struct {
    Value word[4];
} Words;

uint32_t operand_count(const Builder *b);
void expect_operands(Builder *b, uint32_t least, uint32_t most);
const PtxOperand *operand(Builder *b, uint32_t index);
/* Of a {vector}, which must have `count` elements. With a count of 1 the braces are optional. */
const PtxOperand *element(Builder *b, const PtxOperand *vector, uint32_t index, uint32_t count);
/* The halves of d|p. If it is no pair, the first is the operand itself and the second is the sink, _. */
const PtxOperand *pair_first(const PtxOperand *pair);
const PtxOperand *pair_second(const PtxOperand *pair);

/* A register at least as wide as the type, a literal converted to it, a special register, or an address. */
Words read_words(Builder *b, const PtxOperand *source, DataType type);
Value read_word(Builder *b, const PtxOperand *source, DataType type);
/* p, !p or a literal. The value may have OPERAND_NOT. */
Value read_predicate(Builder *b, const PtxOperand *source);
/* An operand that must be an integer literal in this range. */
int64_t read_literal(Builder *b, const PtxOperand *source, int64_t least, int64_t most);

/* To a register at least as wide as the type, or to the sink. A 64-bit register gets one word extended as the type
 * says. A word may be a constant, but has no modifier; a predicate may have OPERAND_NOT. */
void write_words(Builder *b, const PtxOperand *result, DataType type, Words value);
void write_word(Builder *b, const PtxOperand *result, DataType type, Value value);
void write_condition(Builder *b, const PtxOperand *result, Value predicate);

/* [base + offset]. The words are a memory op's first sources, and the offset is its `immediate`. */
typedef struct {
    Space space;
    Value word[2];
    uint32_t word_count;
    int32_t offset;
} Address;

Address read_address(Builder *b, const PtxOperand *address, Space space);

/* Ops */

Value new_register(Builder *b);
Value new_predicate(Builder *b);
/* The predicate that carries CC.CF from one PTX instruction to the next. */
Value carry_flag(Builder *b);

/* Appends an op with the attributes of `op`. Its operands, guard, line and counts are filled in, and so are `pipe`,
 * `passes` and `weight` where they are 0. A result may be NO_VALUE. */
void emit(Builder *b, Op op, Values results, Values sources);
/* The same, into one new register or predicate. */
Value compute(Builder *b, Op op, Values sources);
Value compute_predicate(Builder *b, Op op, Values sources);
/* A register or a predicate. */
void emit_move(Builder *b, Value to, Value from);
/* A memory op: its space and offset are the address's, whose words go before `sources`. */
void emit_access(Builder *b, Op op, Values results, Address address, Values sources);

/* Branches within one instruction's expansion. Every label must be placed once. */

typedef struct Block *Label;

Label new_label(Builder *b);
void place_label(Builder *b, Label label);
/* The condition is a predicate, or TRUE_VALUE. */
void emit_branch(Builder *b, Value condition, Label target);
/* Follows a branch. The ops from here to the next label are a slow path: the hardware branches round them, and they are
 * never predicated. */
void mark_rare(Builder *b);

#endif
