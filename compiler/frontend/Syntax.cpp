#include "frontend/Syntax.h"

#include "frontend/SlotTypes.h"

#include <clang/AST/ExprConcepts.h>

using namespace clang;

namespace bailey {

void forEachNode(const Stmt *statement, llvm::function_ref<void(const Stmt *)> visit, Templates templates) {
    SmallVector<const Stmt *> pending{statement};
    while (!pending.empty()) {
        const Stmt *next = pending.pop_back_val();
        if (!next)
            continue;
        visit(next);
        size_t first = pending.size();
        const auto *lambda = dyn_cast<LambdaExpr>(next);
        if (lambda && lambda->isGenericLambda() && templates == Templates::Skipped)
            append_range(pending, lambda->capture_inits());
        else
            append_range(pending, next->children());
        if (const auto *region = dyn_cast<CapturedStmt>(next))
            pending.push_back(region->getCapturedStmt());
        std::reverse(pending.begin() + static_cast<ptrdiff_t>(first), pending.end());
    }
}

bool isLeftAlone(const Stmt *statement) {
    if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(statement))
        return !size->getTypeOfArgument()->isVariableArrayType();
    if (const auto *type = dyn_cast<CXXTypeidExpr>(statement))
        return !type->isPotentiallyEvaluated();
    if (const auto *call = dyn_cast<CallExpr>(statement))
        return call->getBuiltinCallee() && call->isUnevaluatedBuiltinCall(call->getDirectCallee()->getASTContext());
    return isa<ConstantExpr, CXXNoexceptExpr, OffsetOfExpr, RequiresExpr, SubstNonTypeTemplateParmExpr>(statement);
}

bool isSoleDeclaration(const Stmt *child, const Stmt *parent) {
    if (!isa_and_nonnull<DeclStmt>(child))
        return false;
    if (const auto *loop = dyn_cast<ForStmt>(parent))
        return child != loop->getInit();
    if (const auto *branch = dyn_cast<IfStmt>(parent))
        return child != branch->getInit();
    if (const auto *choice = dyn_cast<SwitchStmt>(parent))
        return child != choice->getInit();
    return !isa<CompoundStmt, LabelStmt, SwitchCase, AttributedStmt>(parent);
}

const Expr *operandOf(const Stmt *statement, CastKind kind) {
    const auto *conversion = dyn_cast_or_null<CastExpr>(statement);
    return conversion && conversion->getCastKind() == kind ? conversion->getSubExpr() : nullptr;
}

const Expr *operandOf(const Stmt *statement, UnaryOperatorKind kind) {
    const auto *operation = dyn_cast_or_null<UnaryOperator>(statement);
    return operation && operation->getOpcode() == kind ? operation->getSubExpr() : nullptr;
}

const Expr *loadedBy(const Stmt *statement) {
    const Expr *object = operandOf(statement, CK_LValueToRValue);
    return object ? object->IgnoreParens() : nullptr;
}

const ValueDecl *declarationNamedBy(const Stmt *statement) {
    if (const auto *name = dyn_cast_or_null<DeclRefExpr>(statement))
        return name->getDecl();
    const auto *member = dyn_cast_or_null<MemberExpr>(statement);
    return member ? member->getMemberDecl() : nullptr;
}

bool isTrivialCopy(const Expr *value) {
    const auto *construction = dyn_cast<CXXConstructExpr>(value);
    return construction && construction->getConstructor()->isCopyOrMoveConstructor() &&
           construction->getConstructor()->isTrivial();
}

bool isTrivialAssignment(const FunctionDecl *function) {
    const auto *method = dyn_cast_or_null<CXXMethodDecl>(function);
    return method && method->isTrivial() && (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator());
}

Stmt **copiedObjectOf(Expr *value) {
    const auto *construction = isTrivialCopy(value) ? cast<CXXConstructExpr>(value) : nullptr;
    bool isElided = construction && construction->isElidable() &&
                    construction->getConstructor()->getASTContext().getLangOpts().ElideConstructors;
    bool copies = loadedBy(value) || (construction && !isElided);
    return copies ? &*value->child_begin() : nullptr;
}

Stmt *&argumentOf(CallExpr *call, unsigned index) {
    return *std::next(call->child_begin(), 1 + index);
}

const FieldDecl *fieldNamedBy(const Stmt *statement) {
    const auto *member = dyn_cast_or_null<MemberExpr>(statement);
    return member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
}

const Expr *arrayBehind(const Expr *pointer) {
    return operandOf(pointer->IgnoreParens(), CK_ArrayToPointerDecay);
}

QualType writtenPointee(const Expr *pointer) {
    for (;;) {
        pointer = pointer->IgnoreParens();
        const auto *conversion = dyn_cast<CastExpr>(pointer);
        if (!conversion || !pointer->getType()->isVoidPointerType() ||
            !conversion->getSubExpr()->getType()->isPointerType() || conversion->getCastKind() == CK_LValueToRValue)
            return pointeeOf(pointer->getType());
        pointer = conversion->getSubExpr();
    }
}

bool isMultipleOfSize(const ASTContext &context, const Expr *size, QualType type) {
    size = size->IgnoreParenCasts();
    if (const auto *product = dyn_cast<BinaryOperator>(size); product && product->getOpcode() == BO_Mul)
        return isMultipleOfSize(context, product->getLHS(), type) || isMultipleOfSize(context, product->getRHS(), type);
    const auto *measure = dyn_cast<UnaryExprOrTypeTraitExpr>(size);
    return measure && measure->getKind() == UETT_SizeOf &&
           context.hasSameUnqualifiedType(context.getBaseElementType(measure->getTypeOfArgument()),
                                          context.getBaseElementType(type));
}

Decl *fileScopeAssembly(ASTContext &context, StringRef text) {
    QualType type = context.getStringLiteralArrayType(context.CharTy, text.size());
    auto *literal = StringLiteral::Create(context, text, StringLiteralKind::Ordinary, false, type, SourceLocation());
    return FileScopeAsmDecl::Create(context, context.getTranslationUnitDecl(), literal, {}, {});
}

} // namespace bailey
