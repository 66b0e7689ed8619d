#include "frontend/GuardRequest.h"

#include "frontend/Syntax.h"
#include "libc/Table.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>

using namespace clang;

namespace bailey::guard {
namespace {

// Socket addresses are passed as a union of pointers.
QualType asPassed(QualType type) {
    const RecordDecl *record = type->getAsRecordDecl();
    bool isTransparent = record && record->hasAttr<TransparentUnionAttr>() && !record->field_empty();
    return isTransparent ? record->field_begin()->getType() : type;
}

std::string wordsOf(const FunctionDecl &function) {
    const ASTContext &context = function.getASTContext();
    std::string words;
    for (unsigned index = 0; index < function.getNumParams(); index++) {
        QualType type = asPassed(function.getParamDecl(index)->getType());
        if (!type->isPointerType() && !type->isReferenceType())
            continue;
        QualType target = type->getPointeeType();
        bool hasCount =
            index + 1 < function.getNumParams() &&
            context.hasSameUnqualifiedType(function.getParamDecl(index + 1)->getType(), context.getSizeType());
        // An array's own type has its length, as for pipe().
        QualType whole = function.getParamDecl(index)->getOriginalType();
        whole = whole->isConstantArrayType() ? whole : target;
        uint64_t bytes = whole->isObjectType() && !whole->isIncompleteType() && whole->isConstantSizeType()
                             ? context.getTypeSizeInChars(whole).getQuantity()
                             : 0;
        words += prototypeWord(target->isFunctionType(), target.isConstant(context), hasCount, bytes) + ",";
    }
    return words;
}

std::string lineFor(const FunctionDecl &function) {
    const auto *label = function.getAttr<AsmLabelAttr>();
    if (!function.isReferenced() || !function.getIdentifier() || !function.hasPrototype() ||
        (!label && !function.isExternC()))
        return "";
    StringRef name = LibcName(label ? label->getLabel() : function.getName()).symbol;
    return isLibcName(name) ? (requestPrefix + name + " " + wordsOf(function) + "\n").str() : "";
}

void describeFunctionsIn(const DeclContext &scope, std::string &text) {
    for (const Decl *declaration : scope.decls()) {
        if (isa<LinkageSpecDecl, NamespaceDecl>(declaration))
            describeFunctionsIn(*cast<DeclContext>(declaration), text);
        else if (const auto *function = dyn_cast<FunctionDecl>(declaration))
            text += lineFor(*function->getMostRecentDecl());
    }
}

} // namespace

Decl *makeRequest(ASTContext &context, Mode mode) {
    std::string text = (requestPrefix + nameOf(mode) + "\n").str();
    describeFunctionsIn(*context.getTranslationUnitDecl(), text);
    return fileScopeAssembly(context, text);
}

} // namespace bailey::guard
