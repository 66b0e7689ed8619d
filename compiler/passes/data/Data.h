// Turns the markers and annotations of checked data into events.
#pragma once

#include "passes/Events.h"

#include <llvm/IR/Module.h>

namespace bailey {

using MarkerCalls = std::vector<std::pair<llvm::CallInst *, Marker>>;
using DataGlobals = std::vector<std::pair<llvm::GlobalVariable *, Marker>>;

// The checked data that an address was taken from, known at run time. The size is zero if there is none.
struct Extent {
    llvm::Value *start;
    llvm::Value *size;
};

// Objects.cpp. The function's markers for slots must be gone by then.
void dataMarkersToEvents(MarkerCalls markers, Descriptions &descriptions);
// The calls of bailey_data_define and bailey_data_forget, which need no marker.
void replaceDataCalls(llvm::Module &module, Descriptions &descriptions);

// The product of the arguments that have a bit in the set, up to the limit. With none, the limit.
llvm::Value *sizeFromArguments(llvm::IRBuilderBase &builder, const llvm::CallBase &call, unsigned arguments,
                               uint64_t limit);
// The call that the program wrote, with other markers perhaps in between.
llvm::CallBase *receiverOf(llvm::Value *pointer);

// BytePointers.cpp: takes its own markers off the list.
void coverBytePointers(MarkerCalls &markers, Descriptions &descriptions);

// Accesses.cpp: the markers that addresses are followed from.
void instrumentAccesses(const MarkerCalls &places, Descriptions &descriptions);

// KeptPointers.cpp
struct Fate;
// An error that names the remedy. `fate` says what becomes of a writable pointer.
void refusePointer(llvm::Instruction &place, const Site &site, const llvm::Twine &fate);
// Entrusts the data to each writer of a pointer that is kept from `place` on, or refuses the pointer.
void coverKept(llvm::Instruction &place, const Fate &fate, Extent extent, const Marker &marker,
               Descriptions &descriptions);
void coverScattered(llvm::CallInst *call, const Marker &marker, Descriptions &descriptions);
void coverBytes(llvm::CallInst *call, const Marker &marker, Descriptions &descriptions);

// Scanning.cpp
bool isScannedInto(const llvm::Use &argument);
// `room` is how many bytes of checked data lie at the argument. A call's arguments must come last to first.
void scanIntoCopy(llvm::Use &argument, llvm::Value *room, const Site &site, Descriptions &descriptions);

// Variables.cpp
void localDataToEvents(llvm::CallInst *annotation, const Marker &marker, Descriptions &descriptions);
void globalDataToEvents(llvm::Module &module, const DataGlobals &globals, Descriptions &descriptions);

// DataBuilder.cpp
bool hasCheckedData(const llvm::Module &module);

} // namespace bailey
