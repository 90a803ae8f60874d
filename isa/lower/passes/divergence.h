/* Where the lanes of a warp may part, and where they meet again. Shuffles are reordered where the lanes are
 * found to be together, so it may err only the other way. */
#ifndef ISA_LOWER_PASSES_DIVERGENCE_H
#define ISA_LOWER_PASSES_DIVERGENCE_H

#include "isa/lower/ir.h"

/* In SSA form. Sets Block.divergent_branch and FLAG_MERGES_LANES, and returns for each block whether the whole warp
 * runs it together. The caller frees the array. */
bool *find_divergence(Function *function);

#endif
