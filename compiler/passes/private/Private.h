// The passes of -fbailey-private, as the pipeline sees them. docs/internals/private-code.md says what they emit.
#pragma once

#include <llvm/IR/Module.h>

namespace bailey::confine {

// Before the optimiser: puts labels where it cannot lose or mix them. False if the module is not in private mode.
bool takeLabels(llvm::Module &module);
void keepLoopsWhole(const llvm::Module &module);
// After it. False if the module is not in private mode.
bool lower(llvm::Module &module);

} // namespace bailey::confine
