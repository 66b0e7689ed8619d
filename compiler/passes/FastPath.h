// Builds the inline part of an event: a chain of tests, any of which can give up and go to the runtime.
#pragma once

#include "passes/Events.h"

namespace bailey {

class FastPath : public llvm::IRBuilder<> {
public:
    // The code goes just before `place`.
    explicit FastPath(llvm::Instruction *place);

    void require(llvm::Value *condition);
    // If the condition holds, which it seldom does, the fast path ends with what `emit` adds instead.
    void insteadIf(llvm::Value *condition, llvm::function_ref<void()> emit);
    // Ends the fast path, and moves to the slow one.
    void otherwise();
    // On the slow path: leaves it early, with the fast path's result.
    void unless(llvm::Value *condition);
    // Ends the slow path. Returns whichever result applies, if there are results.
    llvm::Value *join(llvm::Value *fastResult = nullptr, llvm::Value *slowResult = nullptr);

    llvm::Value *asNumber(llvm::Value *value);
    llvm::Value *hidden(llvm::Value *offset);
    llvm::Value *entryIn(uint64_t directory, llvm::Value *address);
    // Half the offset of an address's record, but for the sign, which is required to say that the record exists.
    llvm::Value *wordOf(llvm::Value *address);
    // The offset of an address's record from the GS base.
    llvm::Value *recordOf(llvm::Value *address) { return CreateShl(wordOf(address), 1); }
    llvm::Value *loadWord(llvm::Value *offset);
    llvm::Value *loadByte(llvm::Value *offset);
    llvm::Value *loadElement(uint64_t table, llvm::Value *index);
    llvm::Value *loadCached(uint64_t cache, llvm::Value *block);

    // Calls the runtime unless the code that the first argument points to is known to be hardened.
    void callUnlessHardened(llvm::StringRef name, llvm::ArrayRef<llvm::Value *> arguments);

private:
    llvm::BasicBlock *slow;
    llvm::BasicBlock *done;
};

// In a function that otherwise calls nothing, or only jumps, makes the slow paths need no frame.
void keepLeaf(llvm::Function &function);

} // namespace bailey
