// Code that runs inside a domain. Memory is lent to a domain to the byte, and globals are read-only, so such code can
// merge no checks and skip few, and must ask the runtime before most calls. To keep that cost from all other code, a
// function gets a copy for domains, and starts with a detour: a jump to the copy, taken in a domain. A function that
// cannot be copied is shared: it has both kinds of check, and makes the domain's kind only in a domain.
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
llvm::SmallVector<llvm::CallBase *> callsToJudge(llvm::ArrayRef<llvm::Instruction *> instructions);
void addDomainChecks(llvm::ArrayRef<Access> accesses, llvm::ArrayRef<llvm::CallBase *> calls,
                     Descriptions &descriptions);
// After the function's other checks. It does nothing for one that needs no detour.
void addDetour(llvm::Function &function);

} // namespace bailey::guard
