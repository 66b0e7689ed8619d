#include "frontend/data/CallSizes.h"

#include "frontend/PointerOrigin.h"
#include "frontend/SlotTypes.h"
#include "frontend/Syntax.h"

#include <clang/AST/ASTContext.h>

using namespace clang;

namespace bailey {
namespace {

constexpr unsigned mostArguments = 8;

bool isOnlyRead(const Stmt *statement, const VarDecl *variable) {
    if (!statement || isa_and_nonnull<DeclRefExpr>(loadedBy(statement)))
        return true;
    if (const auto *name = dyn_cast<DeclRefExpr>(statement))
        return name->getDecl() != variable;
    return llvm::all_of(statement->children(), [&](const Stmt *child) { return isOnlyRead(child, variable); });
}

} // namespace

QualType elementOf(const ASTContext &context, const Expr *pointer) {
    QualType type = pointeeOf(pointer->getType());
    return !type.isNull() && type->isVariableArrayType() ? context.getBaseElementType(type) : type;
}

// `size_t bytes = count * sizeof *p` says as much as the product would in the call itself.
bool countsObjects(const ASTContext &context, const Expr *size, QualType type) {
    const VarDecl *variable = variableOf(size->IgnoreParenCasts());
    const auto *function = variable ? dyn_cast<FunctionDecl>(variable->getDeclContext()) : nullptr;
    if (function && !isa<ParmVarDecl>(variable) && variable->hasInit() && isOnlyRead(function->getBody(), variable))
        size = variable->getInit();
    return isMultipleOfSize(context, size, type);
}

bool usesOffsetOf(const Stmt *size) {
    return size && (isa<OffsetOfExpr>(size) || llvm::any_of(size->children(), usesOffsetOf));
}

bool anyCountsObjects(const ASTContext &context, const CallExpr *call, unsigned arguments, QualType type) {
    for (unsigned index = 0; index < call->getNumArgs(); index++)
        if (((arguments >> index) & 1) && countsObjects(context, call->getArg(index), type))
            return true;
    return false;
}

unsigned integerArguments(const CallExpr *call) {
    unsigned integers = 0;
    for (unsigned index = 0; index < std::min(call->getNumArgs(), mostArguments); index++)
        integers |= unsigned(call->getArg(index)->getType()->isIntegerType() && call->getArg(index)->isPRValue())
                    << index;
    return integers;
}

unsigned countingArgument(const ASTContext &context, const CallExpr *call, QualType type) {
    for (unsigned bit = 1; bit < 1U << mostArguments; bit <<= 1)
        if (anyCountsObjects(context, call, integerArguments(call) & bit, type))
            return bit;
    return 0;
}

bool hasPlainArguments(const CallExpr *call) {
    return llvm::all_of(call->arguments(), [](const Expr *argument) {
        return argument->getType()->isIntegerType() || argument->getType()->isPointerType() || argument->isGLValue();
    });
}

} // namespace bailey
