// The code of a check: the look in the guard table, and the call to the runtime. Both use assembly, which the back end
// cannot merge or move.
#pragma once

#include "passes/guard/Accesses.h"

namespace bailey::guard {

llvm::Value *isUnflagged(llvm::IRBuilderBase &builder, llvm::Value *address, Direction direction, Certainty certainty);
// For code that may run in a domain. The other three may be used only once haveNoDomains is false.
llvm::Value *haveNoDomains(llvm::IRBuilderBase &builder);
llvm::Value *currentArena(llvm::IRBuilderBase &builder);
llvm::Value *isInOwnArena(llvm::IRBuilderBase &builder, llvm::Value *address);
llvm::Value *isReadableInDomain(llvm::IRBuilderBase &builder, llvm::Value *address);

// Calls the runtime, which returns only if the thread may make the access.
void askToJudge(llvm::IRBuilderBase &builder, Direction direction, llvm::Value *address, llvm::Value *size,
                llvm::Constant *site);

} // namespace bailey::guard
