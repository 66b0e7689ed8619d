// Emits the events of checked data.
#pragma once

#include "passes/data/Data.h"

namespace bailey {

// On a load that feeds an event, and is not the program's.
constexpr llvm::StringLiteral ownLoad = "bailey.own";

class DataBuilder : public llvm::IRBuilder<> {
public:
    DataBuilder(llvm::Instruction *before, Descriptions &descriptions);

    // An event on a range. An empty layout stands for every byte.
    void onRange(Event event, llvm::Value *start, llvm::Value *size, const Layout &layout = {}, const Site &site = {});
    // The same for memory that is sure to exist. A small object gets inline events for each word, where those do.
    void onObject(Event event, llvm::Value *start, uint64_t size, const Layout &layout = {}, const Site &site = {});

    // Whether a load or store of this type can have inline events.
    bool isValue(llvm::Type *type) const;
    // `bits` has the bits that count, and the width of the access. Returns the value to go on with.
    llvm::Value *checkValue(llvm::Value *slot, llvm::Value *value, const llvm::APInt &bits, const Site &site);
    void setValue(Event event, llvm::Value *slot, llvm::Value *value, const llvm::APInt &bits);

private:
    llvm::Value *asInteger(llvm::Value *value, unsigned width);
    llvm::Value *pieceAddress(llvm::Value *slot, unsigned offset);

    Descriptions &descriptions;
};

// Gives a call that may throw a landing pad, which replaces the call by another.
llvm::CallBase &withCleanUp(llvm::CallBase &call);
// Where a check goes that must run before a call: a copy has already sent the event that moves records.
llvm::Instruction *placeBefore(llvm::Instruction &call);
// Where code goes that must run once an instruction is done.
llvm::Instruction *placeAfter(llvm::Instruction &instruction);
// Entrusts a range for the length of a call or a store, whether it returns or reaches a landing pad.
void entrustDuring(llvm::Instruction &call, llvm::Value *start, llvm::Value *size, const Layout &layout,
                   const Site &site, Descriptions &descriptions);
// A marker's result has lost what Clang knew of the place: that it is packed, or a member of a union.
void forgetAssumptions(llvm::Value *pointer);

} // namespace bailey
