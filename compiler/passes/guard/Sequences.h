// The two halves of a check. Both use assembly, to keep the back end from improving them.
#pragma once

#include "passes/guard/Accesses.h"

namespace bailey::guard {

llvm::Value *isUnflagged(llvm::IRBuilderBase &builder, llvm::Value *address, Direction direction, Certainty certainty);
// For code that may run in a domain. The first looks at no thread-local storage, and must hold before the others.
llvm::Value *haveNoDomains(llvm::IRBuilderBase &builder);
llvm::Value *currentArena(llvm::IRBuilderBase &builder);
llvm::Value *isInOwnArena(llvm::IRBuilderBase &builder, llvm::Value *address);
llvm::Value *isReadableInDomain(llvm::IRBuilderBase &builder, llvm::Value *address);

// Calls the runtime, which returns only if the thread may make the access.
void askToJudge(llvm::IRBuilderBase &builder, Direction direction, llvm::Value *address, llvm::Value *size,
                llvm::Constant *site);

} // namespace bailey::guard
