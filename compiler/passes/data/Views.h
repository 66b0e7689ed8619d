// Local objects that a call has given an address of checked data to keep: spans, iterators, strtol's end pointer.
#pragma once

#include "passes/data/Keeping.h"

namespace bailey {

bool calleeStartsWith(const llvm::CallBase &call, std::initializer_list<llvm::StringRef> prefixes);

// The local that the address is in, if that is small and has pointers.
llvm::AllocaInst *viewAt(llvm::Value *address);
// The offsets of its pointers.
llvm::SmallVector<uint64_t> pointersIn(const llvm::AllocaInst &view);
// Whatever uses an address in the local, directly or through a local reference, a closure or an accessor's result.
llvm::SmallVector<llvm::Use *> usesOfView(llvm::AllocaInst &view, Keeping &keeping);
// The stores of a call's result, whole or in parts.
llvm::SmallVector<llvm::StoreInst *> storesOfResult(llvm::CallBase &call);

// Whether the address is the same each time that its function works it out in one call.
bool isFixedAddress(llvm::Value *address);

} // namespace bailey
