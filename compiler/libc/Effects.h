// The libc functions and builtins whose effect on records is known.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace clang {
class CallExpr;
}

namespace bailey {

enum class Effect : uint8_t { Unknown, Copy, Fill, SetJump, LongJump, Atomic, Input, Output, KeepsRecords };

constexpr llvm::StringLiteral libcCopiers[] = {"memcpy", "memmove", "mempcpy", "bcopy"};
constexpr llvm::StringLiteral libcSetJumps[] = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"};
constexpr llvm::StringLiteral libcLongJumps[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};

struct LibraryFunction {
    Effect effect = Effect::Unknown;
    // For those that move bytes: which argument is written, which is read, and a bit for each factor of the size.
    int destination = -1;
    int source = -1;
    unsigned sizeArguments = 0;
};

LibraryFunction libraryFunctionOf(const clang::CallExpr *call);

} // namespace bailey
