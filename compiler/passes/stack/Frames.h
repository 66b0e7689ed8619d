// The locals that an overflow can run out of, which both return modes keep away from spills and saved registers.
#pragma once

#include <llvm/IR/Instructions.h>

namespace bailey {

struct ExposedLocals {
    llvm::SmallVector<llvm::AllocaInst *> fixed;
    llvm::SmallVector<llvm::AllocaInst *> variable;
    uint64_t frameBytes = 0; // of all fixed locals, exposed or not
};

// A parameter that is passed in memory lies among its caller's spills, so one that is exposed is first made a local.
ExposedLocals findExposedLocals(llvm::Function &function);

// Replaces the locals by one block, which ends with a spare word. Arrays come last, and locals that are never alive
// together share a place.
llvm::AllocaInst *mergeLocals(llvm::Function &function, llvm::ArrayRef<llvm::AllocaInst *> locals);

// Moves a struct that was passed in memory out of the caller's frame.
void copyParameter(llvm::Argument &parameter);

} // namespace bailey
