#pragma once

#include <llvm/IR/Module.h>

namespace bailey {

// Under smap the AC flag opens what is isolated, and popf takes it from the stack. This clears it there first.
void maskAccessFlag(llvm::Module &module);

} // namespace bailey
