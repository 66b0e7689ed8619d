// Chooses, for each block, where the expected return address is kept while the block runs. Any choice is safe in which
// each write has a copy somewhere, and no call has it in a register. An edge between two places checks one and fills
// the other, so the choice is only about cost.
#pragma once

#include "passes/stack/Writes.h"

#include <llvm/ADT/DenseMap.h>

namespace bailey {

// In a register means a vector register, which a stretch of code with no calls has no reason to spill.
enum class Kept : uint8_t { Nowhere, InRegister, InTable };

// Blocks that never lead to an exit are left out. The plan is empty if no block needs a copy.
using ReturnPlan = llvm::DenseMap<const llvm::BasicBlock *, Kept>;

// An exit is a return, or a call that becomes a jump.
ReturnPlan planReturns(llvm::Function &function, const Writes &writes, llvm::ArrayRef<llvm::Instruction *> exits);

} // namespace bailey
