// -fbailey-guard: accesses are checked in software against the thread's rights. docs/guard.md has the reasoning.
#pragma once

#include "passes/Events.h"

namespace bailey::guard {

// The values are the BAILEY_GUARD_ bits of the accesses that are checked.
enum class Mode : uint8_t { None = 0, Stores = BAILEY_GUARD_WRITE, All = BAILEY_GUARD_WRITE | BAILEY_GUARD_READ };
enum class Direction : uint8_t { Write = BAILEY_GUARD_WRITE, Read = BAILEY_GUARD_READ };

inline bool checks(Mode mode, Direction direction) {
    return static_cast<unsigned>(mode) & static_cast<unsigned>(direction);
}

// In the first pass, in this order. The others do nothing for a unit that is not guarded.
void takeRequest(llvm::Module &module);
void warnOfAssembly(llvm::Module &module);
void redirectLibcAddresses(llvm::Module &module);

// In the last pass, before Bailey adds accesses of its own. The second returns the number of checks.
void defineLibcThunks(llvm::Module &module, Descriptions &descriptions);
unsigned addChecks(llvm::Module &module, Descriptions &descriptions);

// A thunk must not be marked as hardened if libc, behind it, may write the slots of an object that it is offered.
bool passesForForeign(const llvm::Function &function);

// The last pass gives most functions a copy that runs inside domains. Reports name the original.
bool isDomainCopy(const llvm::Function &function);
const llvm::Function &originalOf(const llvm::Function &function);

Mode modeOf(const llvm::Module &module);
llvm::StringRef nameOf(Mode mode);
// Keeps the linker from taking another mode's copy of a function for this unit's.
llvm::StringRef symbolSuffix(Mode mode);

} // namespace bailey::guard
