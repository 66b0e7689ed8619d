// Local objects that a call has given an address of checked data to keep: spans, iterators, strtol's end pointer.
#pragma once

#include <llvm/IR/Instructions.h>

namespace bailey {

bool calleeStartsWith(const llvm::CallBase &call, std::initializer_list<llvm::StringRef> prefixes);

// The local that the address is in, if that is small and has pointers.
llvm::AllocaInst *viewAt(llvm::Value *address);
// The offsets of its pointers.
llvm::SmallVector<uint64_t> pointersIn(const llvm::AllocaInst &view);
// Whatever uses an address in the local, directly or through a local reference or closure.
llvm::SmallVector<llvm::Use *> usesOfView(llvm::AllocaInst &view);
// The stores of a call's result, whole or in parts.
llvm::SmallVector<llvm::StoreInst *> storesOfResult(llvm::CallBase &call);

// Whether the callee is known to keep its argument where writes cannot be followed.
bool keepsOutOfSight(llvm::CallBase &call);

} // namespace bailey
