// Lays out sites as runtime/abi/hardened.h describes them, and gives names to those that the front end did not mark.
#pragma once

#include "passes/Events.h"

namespace bailey {

// Takes the front end's notes out of the module's assembly.
void takeUnitNotes(llvm::Module &module);
// What relaxes the function's vtable checks or, with the category "return", the check of its return address.
Names namesOf(const llvm::Function &function, llvm::StringRef category = "");
void dropNames(llvm::Function &function);

// Lets one check stand for a later one too, so that only a list that names both relaxes it. False if it cannot.
bool mergeSites(llvm::CallInst &kept, const llvm::CallInst &dropped);

void removeUnusedDescriptions(llvm::Module &module);

} // namespace bailey
