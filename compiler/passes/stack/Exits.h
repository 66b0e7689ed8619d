#pragma once

#include <llvm/IR/Function.h>

namespace bailey {

// Where a function's return address is last in its hands: each return, or the call before it that becomes a jump.
llvm::SmallVector<llvm::Instruction *> returnsAndJumpsOf(llvm::Function &function);

} // namespace bailey
