// What a call's arguments, as they are written, say about the size of the memory that it works on.
#pragma once

#include <clang/AST/Expr.h>

namespace bailey {

// What the pointer points to, or the elements if that is an array of variable length.
clang::QualType elementOf(const clang::ASTContext &context, const clang::Expr *pointer);
// Whether the size is written as that of one or more objects of the type.
bool countsObjects(const clang::ASTContext &context, const clang::Expr *size, clang::QualType type);
bool usesOffsetOf(const clang::Stmt *size);

// Each set of arguments has a bit for each.
bool anyCountsObjects(const clang::ASTContext &context, const clang::CallExpr *call, unsigned arguments,
                      clang::QualType type);
unsigned integerArguments(const clang::CallExpr *call);
// The first that counts objects, or 0.
unsigned countingArgument(const clang::ASTContext &context, const clang::CallExpr *call, clang::QualType type);
// Whether each argument takes exactly one place in the call that the passes see.
bool hasPlainArguments(const clang::CallExpr *call);

} // namespace bailey
