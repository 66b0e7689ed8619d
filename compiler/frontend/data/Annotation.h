// BAILEY_CHECKED: which declarations have it, and which expressions name what it covers.
#pragma once

#include <clang/AST/Expr.h>

namespace bailey {

// For a field, its struct's annotation counts too.
bool isAnnotated(const clang::Decl *declaration);
// False for a file that cannot have checked data, since it never saw <bailey/data.h>.
bool mayHaveAnnotations(const clang::ASTContext &context);

// The annotated variable or field that this lvalue names, or null.
const clang::ValueDecl *annotatedNameOf(const clang::Expr *object);
// Whether the lvalue is annotated, or is written as a part of something that is.
bool isChecked(const clang::Expr *object);
// The same for what a pointer is written as pointing to.
bool pointsToChecked(const clang::Expr *pointer);

// A name for reports.
std::string dataName(const clang::ValueDecl *declaration);

void refuseAnnotation(const clang::ASTContext &context, clang::SourceLocation location, llvm::StringRef reason);

} // namespace bailey
