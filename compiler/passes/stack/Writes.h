// Which instructions could change their function's return address. Where there is none, it needs no record.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>

namespace bailey {

using HarmlessFunctions = llvm::SmallPtrSet<const llvm::Function *, 32>;
using Writes = llvm::SmallPtrSet<const llvm::Instruction *, 32>;

// Those that write only their own locals and named variables, at fixed places, and call only others like them.
HarmlessFunctions findHarmlessFunctions(const llvm::Module &module);
Writes writesThatMayReachReturn(const llvm::Function &function, const HarmlessFunctions &harmless);

} // namespace bailey
