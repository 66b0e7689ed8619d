// Small things that several passes need.
#pragma once

#include "common/Marker.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace bailey {

// Of x86-64 and its calling convention.
constexpr unsigned addressBits = 64;
constexpr unsigned integerRegisters = 6;
constexpr uint64_t stackAlignment = 16;
constexpr uint64_t vaListBytes = 24;

// The driver puts this on every function that Clang generates. Its value is the return mode.
constexpr llvm::StringLiteral returnsAttribute = "bailey-returns";
// An encoded Marker, on a parameter or a variable, that the first pass leaves for the last.
constexpr llvm::StringLiteral layoutNote = "bailey.layout";

// Nothing unless the value is a marker call.
std::optional<Marker> markerOf(const llvm::Value *value);

// Leaves the marked value in the marker's place.
void removeMarker(llvm::CallBase &marker);
// The value is null for an instruction with no result.
void replaceAndErase(llvm::Instruction &instruction, llvm::Value *value);

bool isCallTo(const llvm::Value *value, llvm::StringRef name);
// Whether the value is what a call calls, and not one of its arguments.
bool isCalled(const llvm::Use &use);
// The direct calls of a function, which may be null.
llvm::SmallVector<llvm::CallBase *> callsTo(llvm::Function *function);

// The stores of a value to ordinary memory.
llvm::SmallVector<llvm::StoreInst *, 2> storesOf(llvm::Value *value);

// Whether the function is optimised, and its flags leave it the SSE registers.
bool mayUseVectorRegisters(const llvm::Function &function);
bool hasExactReturns(const llvm::Function &function);

inline llvm::StringRef symbolOf(const llvm::GlobalValue &global) {
    return llvm::GlobalValue::dropLLVMManglingEscape(global.getName());
}
// The function's name as people write it, with `inPlaceOfArguments` for each list of template arguments.
std::string readableName(const llvm::Function &function, llvm::StringRef inPlaceOfArguments = "");
// A site for a place that the front end did not mark. It has a line only under -g.
Site siteOf(const llvm::Instruction &instruction);
Site siteOf(const llvm::Function &function);

// The function's instructions of one class, in a list that stays valid while code is added.
template <typename Kind> llvm::SmallVector<Kind *> instructionsOf(llvm::Function &function) {
    llvm::SmallVector<Kind *> found;
    for (llvm::Instruction &instruction : instructions(function))
        if (auto *match = llvm::dyn_cast<Kind>(&instruction))
            found.push_back(match);
    return found;
}
// Where code goes that must run as the function leaves: each return, or the call that must come just before it.
llvm::SmallVector<llvm::Instruction *> exitsOf(llvm::Function &function);
// Where the life of a local or a parameter ends.
llvm::SmallVector<llvm::Instruction *> endsOfLife(llvm::Value *object, llvm::Function &function);
// Gathers the fixed locals at the top, where they stay fixed when the entry block is split, and returns what follows.
llvm::Instruction *afterAllocas(llvm::Function &function);
// For code that reads its return address: inlined at link time, it would read its new caller's.
void keepOwnFrame(llvm::Function &function);
// Where code goes that must run once the call has returned.
llvm::Instruction *afterCall(llvm::CallBase &call);

// Adds a cold block that runs if the condition holds, and returns where its code goes.
llvm::Instruction *ifRarely(llvm::Value *condition, llvm::Instruction *before);
llvm::AllocaInst *newLocal(llvm::Function &function, uint64_t bytes, llvm::Align alignment);
llvm::GlobalVariable *newConstant(llvm::Module &module, llvm::Constant *contents, const llvm::Twine &name,
                                  llvm::Align alignment);

llvm::FunctionType *typeFor(llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);
// Without effects, the optimiser may move, share or drop it.
llvm::CallInst *emitAssembly(llvm::IRBuilderBase &builder, llvm::Type *result, const llvm::Twine &text,
                             const llvm::Twine &constraints, llvm::ArrayRef<llvm::Value *> inputs,
                             bool hasEffects = false);
llvm::Value *offsetBy(llvm::IRBuilderBase &builder, llvm::Value *pointer, uint64_t offset);
// The 32-bit distance between two symbols, which the linker works out.
llvm::Constant *distanceBetween(llvm::Constant *from, llvm::Constant *to);
// Removes a named list of strings from the module, and returns them in order, each once.
llvm::SmallVector<llvm::StringRef> takeList(llvm::Module &module, llvm::StringRef name);

bool isVtable(const llvm::GlobalValue &global);
// The offsets in a constant that hold a function or point into a vtable.
llvm::SmallVector<uint64_t> codePointersIn(const llvm::Constant &constant, const llvm::DataLayout &layout);

} // namespace bailey
