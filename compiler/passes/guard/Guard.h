// -fbailey-guard: accesses are checked in software against the thread's rights.
// docs/reference/guard.md has the reasoning.
#pragma once

#include "common/GuardMode.h"
#include "passes/Events.h"

namespace bailey::guard {

// In the first pass, after takeRequest. They do nothing for a unit that is not guarded.
void warnOfAssembly(llvm::Module &module);
void redirectLibcAddresses(llvm::Module &module);

// In the last pass, before Bailey adds accesses of its own. The second returns the number of checks.
void defineLibcThunks(llvm::Module &module, Descriptions &descriptions);
unsigned addChecks(llvm::Module &module, Descriptions &descriptions);

// True for a thunk whose libc function may write the slots of an object. It must look foreign, so that they are
// offered.
bool passesForForeign(const llvm::Function &function);

// The last pass gives most functions a copy that runs inside domains. Reports name the original.
bool isDomainCopy(const llvm::Function &function);
const llvm::Function &originalOf(const llvm::Function &function);

} // namespace bailey::guard
