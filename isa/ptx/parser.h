/* What the files of the parser share. It descends recursively, and resolves names as it goes. */
#ifndef ISA_PTX_PARSER_H
#define ISA_PTX_PARSER_H

#include "isa/ptx/lexer.h"

typedef enum { BINDING_REGISTER, BINDING_RANGE, BINDING_VARIABLE, BINDING_FUNCTION, BINDING_LABEL } BindingKind;

/* What a name means within one block. */
struct Binding {
    BindingKind kind;
    Word *name;
    uint32_t depth; /* 0 is module scope */
    uint32_t line;
    Binding *shadowed;
    Binding *next_in_scope;
    union {
        struct {
            PtxType type;
            uint32_t vector_length;
            uint32_t range_count; /* the N of name<N> */
            bool is_numbered;     /* it has been used, and `reg` is its first register */
            uint32_t reg;
        };
        PtxVariable *variable;
        PtxFunction *function;
        PtxOperand label; /* what an operand that names it becomes */
    };
};

typedef struct {
    Binding *bindings;
    uint32_t first_label_use;
} Scope;

/* An operand that waits for its label, which may come later in its block or in one around it. */
typedef struct {
    PtxOperand *operand;
    Word *name;
    uint32_t line;
    bool is_target; /* in a .branchtargets, which cannot name another list or a prototype */
} LabelUse;

typedef struct {
    Lexer lexer;
    PtxModule *module;
    PtxStorage *storage;

    Scope scopes[PTX_MAX_NESTING + 1];
    uint32_t depth;
    uint32_t bracket_depth;
    GArray *label_uses;       /* LabelUse */
    GPtrArray *function_uses; /* const PtxFunction **, which an .alias redirects */
    GHashTable *aliases;      /* from function to function */

    /* The module so far. */
    GArray *files;          /* PtxSourceFile */
    GArray *variables;      /* PtxVariable * */
    GArray *functions;      /* PtxFunction * */
    GArray *module_pragmas; /* PtxPragma */
    uint64_t data_bytes;

    /* The function so far. */
    PtxFunction *function;
    GArray *locals;       /* PtxVariable * */
    GArray *registers;    /* PtxRegister */
    GArray *instructions; /* PtxInstruction */
    GArray *labels;       /* PtxLabel */
    GArray *pragmas;      /* PtxPragma */
    PtxSource source;

    /* Scratch. */
    GArray *operands; /* PtxOperand: a stack of the lists that are open */
    GString *spelling;
} Parser;

enum { MAX_DIMENSIONS = 16 };

/* An array's dimensions, outermost first, and then its vector length. Only the first may be 0, for unstated. */
typedef struct {
    uint64_t counts[MAX_DIMENSIONS + 1];
    uint32_t rank;
} Shape;

/* parser.c */
bool parse_module(PtxModule *module, GError **error);

/* scope.c */
void scope_open(Parser *parser);
void scope_close(Parser *parser);
/* Declares a name in the current scope. A duplicate is a failure, but still gets its binding. */
Binding *scope_declare(Parser *parser, Word *name, BindingKind kind, uint32_t line);
Binding *scope_find(Parser *parser, Word *name); /* or NULL */
uint32_t scope_number_register(Parser *parser, Binding *binding);
void scope_fail_undeclared(Parser *parser, const Word *name, uint32_t line);
/* Bounds the recursion on brackets. Call nesting_leave only if this gave true. */
bool nesting_enter(Parser *parser);
void nesting_leave(Parser *parser);

/* expression.c */
Number parse_expression(Parser *parser);
int64_t parse_integer(Parser *parser);
uint64_t parse_bounded(Parser *parser, const char *what, uint64_t least, uint64_t most);
int64_t parse_offset(Parser *parser); /* "+ 4", "- 4" or nothing */
bool at_symbol(const Parser *parser); /* a name, other than a predefined constant's */

/* variable.c */
bool parse_declaration(Parser *parser, PtxLinkage linkage); /* false if no state space is next */
const PtxVariable *const *parse_parameters(Parser *parser, PtxRole role, uint32_t *count, uint32_t *bytes);
bool parse_attributes(Parser *parser); /* true if they include .managed */

/* initialiser.c: gives the outermost dimension, as far as it is initialised */
uint64_t parse_initialiser(Parser *parser, PtxVariable *variable, const Shape *shape);

/* function.c */
void parse_function(Parser *parser, PtxLinkage linkage, bool is_entry);
void parse_pragma(Parser *parser, GArray *pragmas, bool whole_function);

/* instruction.c */
void parse_instruction(Parser *parser, const PtxOperand *guard, const Word *opcode, uint32_t line);
const PtxOperand *parse_guard(Parser *parser);
PtxOperand parse_targets(Parser *parser, PtxOperandKind kind);

/* special.c: 0 if the name is no special register, 4 for a vector such as %tid, otherwise 1 */
uint32_t special_register_length(const char *name);

/* debug.c */
bool parse_debug_directive(Parser *parser); /* false if none is next */

#endif
