// The steps of Bailey's three passes. Pipeline.cpp says when each runs.
#pragma once

#include "passes/Canaries.h"
#include "passes/Events.h"
#include "passes/Summary.h"

#include <llvm/IR/PassManager.h>

namespace bailey {

// First, on the IR as Clang wrote it.
// The first two add to `constructions` the markers that are for the third.
void markersToEvents(llvm::Module &module, Descriptions &descriptions, std::vector<Marker> &constructions);
void annotationsToEvents(llvm::Module &module, Descriptions &descriptions, std::vector<Marker> &constructions);
void offerConstructedObjects(llvm::Module &module, llvm::ArrayRef<Marker> markers, Descriptions &descriptions);
bool mayBeForeign(const llvm::CallBase &call);
void offer(llvm::Instruction *before, llvm::CallBase &call, llvm::Value *object, const Marker &marker,
           Descriptions &descriptions);
void addUnmarkedEvents(llvm::Function &function, Descriptions &descriptions);
// Makes the stored word its slot's record, if it passes the entry check and is either `isPointer` or a function.
void adoptStore(llvm::StoreInst &store, bool isPointer);
// Facts are for the whole program: see runtime/abi/hardened.h.
void stateFact(llvm::Module &module, llvm::StringRef fact);
void stateFacts(llvm::Module &module, const Marker &wordFilled);
void refuseGsBaseChanges(llvm::Module &module);

// Between the optimiser's own passes. Each returns whether it changed anything.
bool promoteLocalRecords(llvm::Function &function);
bool foldEvents(llvm::Function &function);
bool hoistCopies(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

// Last.
void wrapLibcCalls(llvm::Module &module);
void wrapCopies(llvm::Module &module);
void checkForeignCallers(llvm::Function &function, bool addressTaken, Descriptions &descriptions);
bool splitStack(llvm::Function &function, Descriptions &descriptions);
bool checkReturns(llvm::Function &function, const std::optional<Canary> &canary, Descriptions &descriptions);
void lowerEvents(llvm::Function &function, Counts &counts);

// The functions, aliases and ifuncs whose address the program takes.
using AddressTaken = llvm::SmallPtrSet<const llvm::GlobalValue *, 32>;
AddressTaken findAddressTaken(const llvm::Module &module);
void separateInlineFunctions(llvm::Module &module);
void emitUnit(llvm::Module &module, const AddressTaken &addressTaken);
void addPrefix(llvm::Function &function, bool addressTaken, Descriptions &descriptions);

// On a function whose vtable checks an ignore list relaxes.
constexpr llvm::StringLiteral ignoredAttribute = "bailey-ignored";
// On a function that one names, whose writes are adopted.
constexpr llvm::StringLiteral trustedWriterAttribute = "bailey-trusted-writer";
// On a function that one names in the category `return`.
constexpr llvm::StringLiteral uncheckedReturnAttribute = "bailey-unchecked-return";

} // namespace bailey
