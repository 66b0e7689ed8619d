#pragma once

#include "common/GuardMode.h"

#include <clang/AST/ASTContext.h>

namespace bailey::guard {

// The file-scope assembly that tells the passes that the unit is guarded, and what its libc prototypes say.
clang::Decl *makeRequest(clang::ASTContext &context, Mode mode);

} // namespace bailey::guard
