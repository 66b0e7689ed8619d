// Code that runs inside a domain. Its loans are exact to the byte and its globals are read-only, so it can merge no
// checks and skip few, and it must ask before most calls. To keep that cost from all other code, a function gets a
// copy for domains, and starts with a detour that jumps there. One that cannot be copied is shared: it has both kinds
// of check, and makes the second kind only in a domain.
#pragma once

#include "passes/guard/Accesses.h"

namespace bailey::guard {

// Before any checks are added.
void makeDomainCopies(llvm::Module &module);
void markAsShared(llvm::Function &function);
// A copy or a shared function.
bool mayRunInDomain(const llvm::Function &function);

bool reachesGuardedCode(const llvm::CallBase &call);
// The calls that the runtime must agree to in a domain.
llvm::SmallVector<llvm::CallBase *> doubtfulCalls(llvm::ArrayRef<llvm::Instruction *> instructions);
void confine(llvm::ArrayRef<Access> accesses, llvm::ArrayRef<llvm::CallBase *> calls, Descriptions &descriptions);
// After the function's other checks. It does nothing for one that needs no detour.
void addDetour(llvm::Function &function);

} // namespace bailey::guard
