// Events for whole objects. A small object gets one for each slot, which the optimiser can see through, and a large
// one gets a call to the runtime.
#pragma once

#include "passes/Events.h"

namespace bailey {

class ObjectEvents {
public:
    explicit ObjectEvents(Descriptions &descriptions) : descriptions(descriptions) {}

    // For an object that has been sent. Where no doubt comes with them, its bytes are trusted.
    void receive(llvm::Instruction *before, llvm::Value *object, const Layout &layout, unsigned argument = 0);
    void forget(llvm::Instruction *before, llvm::Value *object, const Layout &layout);
    // For a copy of the bytes that happens from `before` up to `after`.
    void copy(llvm::Instruction *before, llvm::Instruction *after, llvm::Value *destination, llvm::Value *source,
              const Marker &marker);
    // Checks an object and sends its vouchers. Returns the copy of it that must go in its place. `receiver` is the call
    // that it is an argument of, if that is known.
    llvm::Value *send(llvm::Instruction *before, llvm::Value *source, const Marker &marker,
                      llvm::CallBase *receiver = nullptr);
    // For an object that is about to be copied to a relaxed place.
    void part(llvm::Instruction *before, llvm::Value *source, const Marker &marker);

private:
    // `source` is null if the copy came from a relaxed place.
    void sendCopy(llvm::IRBuilderBase &builder, llvm::Value *copy, llvm::Value *source, const Marker &marker,
                  llvm::CallBase *receiver);

    Descriptions &descriptions;
};

} // namespace bailey
