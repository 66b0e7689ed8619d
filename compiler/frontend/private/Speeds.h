#pragma once

#include <clang/AST/DeclBase.h>
#include <clang/Lex/Preprocessor.h>

namespace bailey::labels {

// glibc 2.42 changed a terminal's speeds from codes to numbers, under the same names. Only the symbols' versions
// differ, which a portal does not see. So where the headers have numbers, this renames cfsetispeed and its kin.
void nameSpeedFunction(clang::Decl *declaration, clang::Preprocessor &preprocessor);

} // namespace bailey::labels
