/* What the selectors of arithmetic share. The expansions are those of ptxas 13.0 for sm_90, as nvdisasm shows them. */
#ifndef ISA_LOWER_SELECT_ARITH_H
#define ISA_LOWER_SELECT_ARITH_H

#include "isa/arithmetic.h"
#include "isa/lower/select/select.h"

#define INTEGER_TYPES "u16|u32|u64|s16|s32|s64"
#define BIT_TYPES "b16|b32|b64"
#define HALF_TYPES "f16|f16x2|bf16|bf16x2"
#define FLOAT_TYPES HALF_TYPES "|f32|f64"

#define ZERO immediate(0)
#define ALL_ONES immediate(UINT32_MAX)
#define TOP_BIT 0x80000000U

/* A value of one or two words. What takes a `type` works on as many words as that has. */
static inline Words one_word(Value word)
{
    return (Words){ { word, ZERO } };
}

static inline Words two_words(Value low, Value high)
{
    return (Words){ { low, high } };
}

static inline Words wide_immediate(uint64_t bits)
{
    return two_words(immediate((uint32_t)bits), immediate((uint32_t)(bits >> 32)));
}

static inline bool is_wide(DataType type)
{
    return type_words(type) == 2;
}

static inline Value top_word(DataType type, Words value)
{
    return value.word[is_wide(type)];
}

/* The type of the word that has the sign. */
static inline DataType word_type(DataType type)
{
    return type_is_signed(type) ? TYPE_S32 : TYPE_U32;
}

static inline DataType unsigned_type(DataType type)
{
    return is_wide(type) ? TYPE_U64 : TYPE_U32;
}

/* arith_words.c: integers. */

/* Operand `index`; and the same with a narrow integer extended to its word. */
Words read_source(Builder *b, uint32_t index, DataType type);
Words extended_source(Builder *b, uint32_t index, DataType type);
Value word_source(Builder *b, uint32_t index);
/* To operand 0. */
void set_result(Builder *b, DataType type, Words value);
void set_word_result(Builder *b, Value value);
uint16_t take_flag(Builder *b, const char *modifier, uint16_t flag);

/* Any op whose result has the op's `type`. */
Words compute_words(Builder *b, Op op, Values sources);
/* A whole instruction that is one op on `count` 32-bit sources, up to three. */
void compute_from_words(Builder *b, Op op, uint32_t count);
/* The op's result where `condition` holds, and else `old`: one predicated instruction. */
Value compute_if(Builder *b, Value condition, Value old, Op op, Values sources);

Value extend_word(Builder *b, DataType type, Value word);
Value sign_word(Builder *b, Value word);
Value sum_word(Builder *b, Value x, Value y);
/* `table` is in LUT_A, LUT_B and LUT_C. */
Words logic_words(Builder *b, DataType type, uint32_t table, Words x, Words y, Words z);
Value logic_word(Builder *b, uint32_t table, Value x, Value y, Value z);
Words choose_words(Builder *b, DataType type, Value condition, Words yes, Words no);
Value choose_word(Builder *b, Value condition, Value yes, Value no);

/* x + y + carry_in, or x + ~y + carry_in. The carry out may be NO_VALUE. */
Words add_carrying(Builder *b, DataType type, Words x, Words y, bool subtracts, Value carry_in, Value carry_out);
Words add_words(Builder *b, DataType type, Words x, Words y);
Words subtract_words(Builder *b, DataType type, Words x, Words y);
Words negate_if(Builder *b, DataType type, Value condition, Words x);
Words magnitude_of(Builder *b, DataType type, Words x);
Words multiply_wide(Builder *b, DataType type, Value x, Value y, Words addend);
Words multiply_low(Builder *b, DataType type, Words x, Words y, Words addend);
Words multiply_high(Builder *b, DataType type, Words x, Words y, Words addend);
Words shift_left_words(Builder *b, DataType type, Words x, Value amount);
Words shift_right_words(Builder *b, DataType type, Words x, Value amount);

/* arith_compare.c */

/* Integers or floats of `op.type`, by `op.variant`; combined with `other`. */
Value compare_combined(Builder *b, Op op, Words x, Words y, Value other);
Value compare_values(Builder *b, DataType type, uint32_t comparison, Words x, Words y);
Value compare_word(Builder *b, DataType type, uint32_t comparison, Value x, Value y);
Value is_negative(Builder *b, DataType type, Words x);
/* Takes one of eq to nan. */
uint32_t take_comparison(Builder *b, DataType type);

/* arith_float.c */

DataType require_float_type(Builder *b, const char *list);
bool is_half(DataType type);
/* With its sign flipped, as a source modifier. */
Words negated_float(DataType type, Words x);
/* x * y or x * y + z in `op.type`, with the op's rounding and flags. */
Words float_multiply(Builder *b, Op op, Words x, Words y);
Words float_fused(Builder *b, Op op, Words x, Words y, Words z);
/* x through the adder, which applies its modifiers and the op's flags. */
Words float_pass(Builder *b, Op op, Words x);
Words double_extremum(Builder *b, Extremum which, Words x, Words y);

/* The float forms of instructions that have integer ones too. */
SELECT(float_add);
SELECT(float_mul);
SELECT(float_abs);
SELECT(float_min);
SELECT(float_div);

/* arith_approximate.c */

Value special_function(Builder *b, Transcendental function, Value x);
/* Once .approx or .full is taken. */
void approximate_divide(Builder *b, bool full_range);
SELECT(approximate_rcp);
SELECT(approximate_sqrt);

/* arith_divide.c */

Words double_rsqrt(Builder *b, Words x);

#endif
