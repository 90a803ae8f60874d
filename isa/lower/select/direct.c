/* The selectors of the rows in isa/opcodes/direct.def. */
#include "isa/lower/select/arith.h"

#define DIRECT(id, name, function, types, sources, pipe, instructions, ...)                                            \
    SELECT(function)                                                                                                   \
    {                                                                                                                  \
        compute_from_words(b, (Op){ .opcode = OP_##id, .type = require_type(b, types), .weight = (instructions) },     \
                           sources);                                                                                   \
    }
#include "isa/opcodes/direct.def"
