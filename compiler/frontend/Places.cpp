#include "frontend/Places.h"
#include "frontend/PointerOrigin.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace bailey {
namespace {

// Blocks and OpenMP regions copy what they capture with no expression to mark.
bool isCopiedIntoRegion(const DeclRefExpr *reference, const NamedDecl *owner) {
    const auto *method = dyn_cast_or_null<CXXMethodDecl>(owner);
    return reference->refersToEnclosingVariableOrCapture() && !(method && method->getParent()->isLambda());
}

} // namespace

std::string Places::ownerName() const {
    return context.getLangOpts().CPlusPlus ? current->getQualifiedNameAsString() : current->getNameAsString();
}

std::vector<std::string> Places::symbolsOf(const FunctionDecl *function) {
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(function))
        return symbols.getAllManglings(function);
    return {symbols.getName(function)};
}

std::string Places::ignoreEntryFor(const Expr *object) const {
    const RecordDecl *whole = object ? object->getType()->getAsRecordDecl() : nullptr;
    while (object) {
        object = object->IgnoreParenImpCasts();
        if (const FieldDecl *field = fieldNamedBy(object); field && !fieldName(field).empty())
            return IgnoreList::entryFor("field", fieldName(field));
        if (const auto *variable = variableOf(object); variable && variable->hasGlobalStorage())
            return IgnoreList::entryFor("global", variable->getQualifiedNameAsString());
        const auto *element = dyn_cast<ArraySubscriptExpr>(object);
        object = element ? arrayBehind(element->getBase()) : nullptr;
    }
    // An entry for a class does not reach the members of its bases.
    const auto *cxx = dyn_cast_or_null<CXXRecordDecl>(whole);
    if (whole && !recordName(whole).empty() && !(cxx && cxx->hasDefinition() && cxx->getNumBases()))
        return IgnoreList::entryFor("type", recordName(whole));
    // A wildcard for the brackets of operator[] would relax operator() too.
    const auto *function = dyn_cast<FunctionDecl>(current);
    bool needsSymbol = function && !isa<CXXConstructorDecl, CXXDestructorDecl>(function) &&
                       !function->isDependentContext() &&
                       StringRef(ownerName()).find_first_of("[]*=") != StringRef::npos;
    return IgnoreList::entryFor("fun", needsSymbol ? symbols.getName(function) : ownerName());
}

Site Places::siteOf(SourceLocation location, const Expr *object) const {
    const SourceManager &sources = context.getSourceManager();
    PresumedLoc presumed = sources.getPresumedLoc(sources.getExpansionLoc(location));
    SmallString<128> file(presumed.isValid() ? presumed.getFilename() : "?");
    context.getLangOpts().remapPathPrefix(file);
    return {ownerName(), std::string(file), presumed.isValid() ? presumed.getLine() : 0, ignoreEntryFor(object)};
}

bool Places::isListed(StringRef kind, StringRef name, StringRef category) const {
    // Asked in either case, so that the list knows all that it matches.
    bool isContained = ignored.contains(kind, name, category);
    if (!asked)
        return isContained;
    std::string text = IgnoreList::nameFor(kind, name, category);
    if (!name.empty() && llvm::none_of(*asked, [&](const Name &other) { return other.text == text; }))
        asked->push_back({text});
    return false;
}

Names Places::namesAskedBy(llvm::function_ref<StringRef()> question) {
    Names names;
    llvm::SaveAndRestore collecting(asked, &names);
    return question().empty() ? names : Names();
}

Names Places::namesOfRead(const Expr *object) {
    return namesAskedBy([&] { return reasonToRelaxRead(object); });
}

Names Places::namesOfDestination(const Expr *object) {
    Names names = namesAskedBy([&] { return reasonFromStorage(object); });
    for (Name &name : names)
        name.isOfDestination = true;
    return names;
}

Names Places::namesOfCode(SourceLocation location) {
    return namesAskedBy([&] { return StringRef(isIgnored(location) ? reason::ignoreList : ""); });
}

bool Places::isIgnored(SourceLocation location, StringRef category) {
    return wantsNames() && (isOwnerIgnored(category) || isListed("src", siteOf(location).file, category));
}

bool Places::isOwnerIgnored(StringRef category) {
    if (!wantsNames())
        return false;
    if (ownerNames.empty()) {
        if (const auto *function = dyn_cast<FunctionDecl>(current))
            ownerNames = symbolsOf(function);
        ownerNames.push_back(ownerName());
    }
    return llvm::any_of(ownerNames, [&](StringRef name) { return isListed("fun", name, category); });
}

StringRef Places::reasonToRelaxRead(const Expr *object) {
    if (object->getType().isVolatileQualified())
        return reason::isVolatile;
    StringRef storage = reasonFromStorage(object);
    return storage.empty() && isIgnored(object->getExprLoc()) ? reason::ignoreList : storage;
}

StringRef Places::reasonFromPointer(const Expr *pointer, QualType element) const {
    pointer = pointer->IgnoreParens();
    if (const Expr *array = arrayBehind(pointer))
        return reasonFromStorage(array);
    if (const Expr *object = operandOf(pointer, UO_AddrOf))
        return reasonFromStorage(object);
    if (const auto *sum = dyn_cast<BinaryOperator>(pointer); sum && sum->isAdditiveOp())
        return reasonFromPointer(sum->getLHS()->getType()->isPointerType() ? sum->getLHS() : sum->getRHS(), element);
    const auto *conversion = dyn_cast<CastExpr>(pointer);
    if (!conversion || conversion->getCastKind() == CK_LValueToRValue)
        return {};
    // A struct laid over other memory stays exact: that is how objects are allocated, and how they are forged.
    if (isFunctionPointer(element) && !isFunctionPointer(pointeeOf(conversion->getSubExpr()->getType())))
        return reason::castStorage;
    return reasonFromPointer(conversion->getSubExpr(), element);
}

StringRef Places::reasonFromStorage(const Expr *object) const {
    object = object->IgnoreParens();
    if (const auto *member = dyn_cast<MemberExpr>(object)) {
        const auto *field = dyn_cast<FieldDecl>(member->getMemberDecl());
        if (!field)
            return isListed("global", member->getMemberDecl()->getQualifiedNameAsString()) ? reason::ignoreList : "";
        if (wantsNames() && (isListed("type", recordName(field->getParent())) || isListed("field", fieldName(field))))
            return reason::ignoreList;
        if (hasTrivialAbi(field->getParent()))
            return reason::trivialAbi;
        if (types.isUnionWithData(field->getParent()))
            return reason::inUnion;
        return member->isArrow() ? reasonFromPointer(member->getBase(), {}) : reasonFromStorage(member->getBase());
    }
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(object))
        return reasonFromPointer(element->getBase(), object->getType());
    if (const Expr *pointer = operandOf(object, UO_Deref))
        return reasonFromPointer(pointer, object->getType());
    if (const auto *conversion = dyn_cast<CastExpr>(object)) {
        bool reinterpreted =
            isFunctionPointer(object->getType()) && !isFunctionPointer(conversion->getSubExpr()->getType());
        return reinterpreted ? reason::castStorage : reasonFromStorage(conversion->getSubExpr());
    }
    if (const auto *choice = dyn_cast<ConditionalOperator>(object)) {
        StringRef first = reasonFromStorage(choice->getTrueExpr());
        return first.empty() ? reasonFromStorage(choice->getFalseExpr()) : first;
    }
    if (const auto *reference = dyn_cast<DeclRefExpr>(object)) {
        const auto *variable = dyn_cast<VarDecl>(reference->getDecl());
        if (variable && variable->hasGlobalStorage() && wantsNames() &&
            isListed("global", variable->getQualifiedNameAsString()))
            return reason::ignoreList;
        if (variable && (isCopiedIntoRegion(reference, current) || variable->hasAttr<BlocksAttr>() ||
                         variable->hasAttr<OMPThreadPrivateDeclAttr>() || copiedByRegions.contains(variable)))
            return reason::captured;
    }
    return {};
}

} // namespace bailey
