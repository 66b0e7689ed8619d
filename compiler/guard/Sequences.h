// The two halves of a check. Both use assembly, to keep the back end from improving them.
#pragma once

#include "guard/Accesses.h"

namespace bailey::guard {

llvm::Value *isUnflagged(llvm::IRBuilderBase &builder, llvm::Value *address, Direction direction, Certainty certainty);
// Calls the runtime, which returns only if the thread may make the access.
void askToJudge(llvm::IRBuilderBase &builder, Direction direction, llvm::Value *address, llvm::Value *size,
                llvm::Constant *site);

} // namespace bailey::guard
