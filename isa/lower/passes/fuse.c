/* Makes one machine op of several where the hardware has one that does it all. The rules are in the files beside this.
 */
#include "isa/lower/passes/match.h"
#include "isa/lower/passes/passes.h"

void fuse(Function *function)
{
    number_instrs(function);
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (is_dead(function, instr))
                continue;
            fuse_logic(function, instr);
            fuse_sum(function, instr);
            fuse_halves(function, instr);
        }
    }
    simplify(function);
}
