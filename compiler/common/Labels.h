// How the front end of -fbailey-private hands labels to the passes, which run in the same process.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace bailey::labels {

// void *(void *): wraps the address of each private lvalue that is read or written. It covers what is reached from its
// result by member access and indexing within the same expression. A named private variable needs none.
constexpr llvm::StringLiteral privatePlaceMarker = "__bailey_mark_private_place";
// void *(void *): wraps a cast that makes a pointer to private data a pointer to public data. Without it,
// *(char *)secret would look like an access to the private variable.
constexpr llvm::StringLiteral publicPlaceMarker = "__bailey_mark_public_place";
// void *(void *): wraps the address of a private compound literal or temporary, and the result of a private alloca().
// Also that of each private automatic local, since Clang drops the annotation when a jump skips the declaration.
constexpr llvm::StringLiteral privateObjectMarker = "__bailey_mark_private_object";
// void *(void *, unsigned long index): wraps the callee of an indirect call with any private label. The index is into
// Unit::calls.
constexpr llvm::StringLiteral calleeMarker = "__bailey_mark_callee";
// As __attribute__((annotate)) on each private local, parameter and static local. The passes themselves work out the
// labels of Clang's temporaries, from what is stored in them.
constexpr llvm::StringLiteral privateAnnotation = "bailey.private";

// The front end redirects a libc call that involves private data to this prefix plus the function's name. The passes
// give every other libc function the public prefix, after optimisation.
constexpr llvm::StringLiteral privateLibcPrefix = "__bailey_private_";
constexpr llvm::StringLiteral publicLibcPrefix = "__bailey_public_";
// For a function in BAILEY_RELEASE_TO it uses this prefix, and declares the result trusted.
constexpr llvm::StringLiteral releasedLibcPrefix = "__bailey_released_";

struct Signature;

// A parameter or a result.
struct Passed {
    enum class Target : uint8_t { None, Public, Private, Function, Incomplete };

    bool isPrivate = false; // the value itself
    uint64_t bytes = 0;     // its size in C, which tells how many arguments it becomes in the IR

    // The rest matters only to a portal.
    bool isFloat = false;
    Target target = Target::None; // what a pointer leads to; Incomplete is for a public struct with no definition
    bool isTargetConst = false;
    bool receivesHandle = false;         // its target is a writable pointer to an incomplete struct
    uint64_t targetBytes = 0;            // 1 for void
    int count = -1;                      // the parameter that holds the number of elements, if any
    std::string targetName;              // of an incomplete struct
    std::shared_ptr<Signature> callback; // for Target::Function
};

struct Signature {
    Passed result;
    std::vector<Passed> parameters; // a private variable argument is passed as its public address
};

struct Declared {
    // Every label in the type, at every depth, in words that a person can read. Files must agree on it, so it must not
    // depend on typedefs or names. It is empty if all is public.
    std::string labels;
    bool isPrivate = false; // a variable's own region
    bool isTrusted = false;
    std::string prototype; // of a trusted function, as C
    Signature signature;
};

struct Unit {
    bool isLabelled = false; // the front end ran in private mode
    // Functions and file-scope variables, defined or not, by their names in the IR. One that is absent is all public.
    llvm::StringMap<Declared> declared;
    std::vector<Signature> calls;
};

inline Unit unit;

} // namespace bailey::labels
