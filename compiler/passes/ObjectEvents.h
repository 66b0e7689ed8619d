// Events for whole objects. A small object gets one for each slot, which the optimiser can see through, and a large
// one gets a call to the runtime.
#pragma once

#include "passes/Events.h"

namespace bailey {

class ObjectEvents {
public:
    explicit ObjectEvents(Descriptions &descriptions) : descriptions(descriptions) {}

    // Trusts the bytes that the object holds now.
    void define(llvm::Instruction *before, llvm::Value *object, const Layout &layout);
    void forget(llvm::Instruction *before, llvm::Value *object, const Layout &layout);
    // For a copy of the bytes that happens from `before` up to `after`.
    void copy(llvm::Instruction *before, llvm::Instruction *after, llvm::Value *destination, llvm::Value *source,
              const Marker &marker);
    // Returns a private copy whose slots have been checked, and hold traps where they failed.
    llvm::Value *verifiedCopy(llvm::Instruction *before, llvm::Value *source, const Marker &marker);

private:
    // `source` is null if the copy came from a relaxed place.
    void verify(llvm::IRBuilderBase &builder, llvm::Value *copy, llvm::Value *source, const Marker &marker);
    void verifySlot(llvm::IRBuilderBase &builder, llvm::Value *copy, llvm::Value *source, Slot slot, llvm::Value *site);

    Descriptions &descriptions;
};

} // namespace bailey
