// Turns the markers and annotations of checked data into events.
#pragma once

#include "passes/Events.h"

#include <llvm/IR/Module.h>

namespace bailey {

using MarkerCalls = std::vector<std::pair<llvm::CallInst *, Marker>>;
using DataGlobals = std::vector<std::pair<llvm::GlobalVariable *, Marker>>;

// Objects.cpp. The function's markers for slots must be gone by then.
void dataMarkersToEvents(MarkerCalls markers, Descriptions &descriptions);
// The calls of bailey_data_define and bailey_data_forget, which need no marker.
void replaceDataCalls(llvm::Module &module, Descriptions &descriptions);

// Accesses.cpp: the markers that addresses are followed from.
void instrumentAccesses(const MarkerCalls &places, Descriptions &descriptions);
// An error that names the remedy. `fate` says what becomes of a writable pointer.
void refusePointer(llvm::Instruction &place, const Site &site, const llvm::Twine &fate);

// Scattering.cpp
void coverScattered(llvm::CallInst *call, const Marker &marker, Descriptions &descriptions);

// Variables.cpp
void localDataToEvents(llvm::CallInst *annotation, const Marker &marker, Descriptions &descriptions);
void globalDataToEvents(llvm::Module &module, const DataGlobals &globals, Descriptions &descriptions);

// DataBuilder.cpp
bool hasCheckedData(const llvm::Module &module);

} // namespace bailey
