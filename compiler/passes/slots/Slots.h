// The steps that protect slots. plugin/Pipeline.cpp says when each runs.
#pragma once

#include "passes/Events.h"
#include "passes/Summary.h"

#include <llvm/IR/PassManager.h>

namespace bailey {

// In the first pass, on the IR as Clang wrote it.
// `constructions` gathers the markers that offerConstructedObjects needs.
void markersToEvents(llvm::Module &module, Descriptions &descriptions, std::vector<Marker> &constructions);
void annotationsToEvents(llvm::Module &module, Descriptions &descriptions, std::vector<Marker> &constructions);
void offerConstructedObjects(llvm::Module &module, llvm::ArrayRef<Marker> markers, Descriptions &descriptions);
bool mayBeForeign(const llvm::CallBase &call);
void offer(llvm::Instruction *before, llvm::CallBase &call, llvm::Value *object, const Marker &marker,
           Descriptions &descriptions);
void addUnmarkedEvents(llvm::Function &function, Descriptions &descriptions);
// Makes the stored word its slot's record, if it passes the entry check and is either `isPointer` or a function.
void adoptStore(llvm::StoreInst &store, bool isPointer);

// Between the optimiser's own passes. Each returns whether it changed anything.
bool promoteLocalRecords(llvm::Function &function);
bool foldEvents(llvm::Function &function);
// Drops each check that another of the same slot and the same loaded value comes before on every path.
bool mergeChecks(llvm::Function &function);
bool hoistCopies(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

// In the last pass.
void wrapLibcCalls(llvm::Module &module);
void wrapCopies(llvm::Module &module);
// Before events are lowered: leaves a copy's event to the runtime call that will make the copy.
void joinCarriesToCopies(llvm::Function &function);
void checkForeignCallers(llvm::Function &function, bool addressTaken, Descriptions &descriptions);
void lowerEvents(llvm::Function &function, Counts &counts);

// On a function whose vtable checks an ignore list relaxes.
constexpr llvm::StringLiteral ignoredAttribute = "bailey-ignored";
// On a function that an ignore list names, whose writes are adopted as records.
constexpr llvm::StringLiteral trustedWriterAttribute = "bailey-trusted-writer";

} // namespace bailey
