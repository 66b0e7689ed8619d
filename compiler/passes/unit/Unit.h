// What concerns a whole translation unit: the tables and function prefixes that describe it to the runtime, and the
// instructions that it must not use as they are.
#pragma once

#include "passes/Events.h"

#include <llvm/IR/Module.h>

namespace bailey {

// A fact is a string that the runtime collects from all units of the program: see runtime/abi/hardened.h.
// Returns false if this unit has stated it already.
bool stateFact(llvm::Module &module, llvm::StringRef fact);
void stateFacts(llvm::Module &module, const Marker &wordFilled);

// The functions, aliases and ifuncs whose address the program takes.
using AddressTaken = llvm::SmallPtrSet<const llvm::GlobalValue *, 32>;
AddressTaken findAddressTaken(const llvm::Module &module);
void separateInlineFunctions(llvm::Module &module);
void emitUnit(llvm::Module &module, const AddressTaken &addressTaken);
void addPrefixes(llvm::Module &module, const AddressTaken &addressTaken, Descriptions &descriptions);

void refuseGsBaseChanges(llvm::Module &module);
// Under smap the AC flag opens what is isolated, and popf takes it from the stack. This clears it there first.
void maskAccessFlag(llvm::Module &module);

} // namespace bailey
