#include "frontend/private/Speeds.h"

#include "common/Compat.h"
#include "libc/PrivateTable.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

using namespace clang;

namespace bailey::labels {

void nameSpeedFunction(Decl *declaration, Preprocessor &preprocessor) {
    auto *function = dyn_cast<FunctionDecl>(declaration);
    if (!function || !function->getIdentifier() || !function->getName().ends_with("speed") ||
        !preprocessor.getSourceManager().isInSystemHeader(function->getLocation()))
        return;
    std::string symbol = ("__numeric_" + function->getName()).str();
    const MacroInfo *speed = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo("B9600"));
    if (libcFunction(symbol) && speed && speed->getNumTokens() == 1 &&
        StringRef(preprocessor.getSpelling(speed->getReplacementToken(0))).starts_with("9600"))
        function->addAttr(compat::literalAsmLabel(function->getASTContext(), symbol));
}

} // namespace bailey::labels
