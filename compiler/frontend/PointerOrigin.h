// Follows a pointer back through arithmetic, casts and local variables.
#pragma once

#include <clang/AST/Expr.h>

namespace bailey {

struct PointerOrigin {
    const clang::Expr *root = nullptr; // the first pointer that has another origin; null if there is no pointer
    bool stepsInBytes = false;
    bool stepsInElements = false;
    bool dividesIndex = false; // the number of elements is worked out from a number of bytes

    // What the root points to, or null.
    clang::QualType whole() const;
    bool isParameter() const;
};

const clang::VarDecl *variableOf(const clang::Expr *expression);
// For *p, *p++ and p[i], the p. Null for any other expression.
const clang::Expr *pointerOf(const clang::Expr *object);

PointerOrigin originOfPointer(const clang::Expr *pointer);
// Of the pointer that leads to *p or p[i], perhaps by way of references. The root may be a call that returns one.
PointerOrigin originOfObject(const clang::Expr *object);

// Whether it is `bytes / sizeof(void *)`, however that is written.
bool dividesIntoWords(const clang::Expr *number);

} // namespace bailey
