// Which accesses -fbailey-guard checks in a unit, and how the front end tells the passes. The two may run in different
// processes, and the unit may have no function to carry an attribute, so the request is a comment in its assembly.
#pragma once

#include "abi/hardened.h"

#include <llvm/IR/Module.h>

namespace bailey::guard {

// The values are the BAILEY_GUARD_ bits of the accesses that are checked.
enum class Mode : uint8_t { None = 0, Stores = BAILEY_GUARD_WRITE, All = BAILEY_GUARD_WRITE | BAILEY_GUARD_READ };
enum class Direction : uint8_t { Write = BAILEY_GUARD_WRITE, Read = BAILEY_GUARD_READ };

inline bool checks(Mode mode, Direction direction) {
    return static_cast<unsigned>(mode) & static_cast<unsigned>(direction);
}

// A request's first line is "<prefix>MODE". Each other is "<prefix>FUNCTION WORDS", for a function of libc.
constexpr llvm::StringLiteral requestPrefix = "# bailey.guard ";
// Holds those words on the function's declaration. libc/Table.h says what they mean.
constexpr llvm::StringLiteral prototypeAttribute = "bailey-prototype";

// Moves the request from the module's assembly to its metadata and attributes.
void takeRequest(llvm::Module &module);
Mode modeOf(const llvm::Module &module);
llvm::StringRef nameOf(Mode mode);
// Keeps the linker from taking another mode's copy of a function for this unit's.
llvm::StringRef symbolSuffix(Mode mode);

} // namespace bailey::guard
