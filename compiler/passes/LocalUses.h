// Whether a local stays to itself: its address goes nowhere, and every access is provably inside it.
#pragma once

#include "passes/Events.h"

namespace bailey {

struct EventUse {
    llvm::CallInst *call;
    unsigned operand;
    std::optional<uint64_t> offset; // unless it varies
};

// The events on an object that stays to itself, or nothing if it does not.
std::optional<llvm::SmallVector<EventUse>> eventsIfContained(llvm::Value *object, uint64_t size,
                                                             const llvm::DataLayout &layout);

// The size of a local with a fixed place in the frame.
std::optional<uint64_t> fixedSizeOf(const llvm::AllocaInst &local);

} // namespace bailey
