#pragma once

#include <clang/AST/Expr.h>

namespace bailey::labels {

// An error if a constant argument asks libc for what its portal would refuse at run time.
void checkRequest(const clang::CallExpr *call, const clang::FunctionDecl *callee);

} // namespace bailey::labels
