#include "frontend/MarkerBuilder.h"

#include "common/Compat.h"

#include <clang/AST/ExprCXX.h>

using namespace clang;

namespace bailey {

constexpr llvm::StringLiteral identityName = "__bailey_mark";

const Expr *markedValueOf(const Expr *expression) {
    const auto *call = dyn_cast<CallExpr>(expression);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    return callee && callee->getIdentifier() && callee->getName() == identityName ? call->getArg(0) : nullptr;
}

void completeDeclaration(FunctionDecl *function) {
    ASTContext &context = function->getASTContext();
    SmallVector<ParmVarDecl *> parameters;
    for (QualType type : function->getType()->castAs<FunctionProtoType>()->param_types()) {
        parameters.push_back(ParmVarDecl::Create(context, function, {}, {}, nullptr, type,
                                                 context.getTrivialTypeSourceInfo(type), SC_None, nullptr));
        parameters.back()->setScopeInfo(0, parameters.size() - 1);
    }
    function->setParams(parameters);
    function->setImplicit();
    function->addAttr(NoThrowAttr::CreateImplicit(context));
    function->addAttr(NoDebugAttr::CreateImplicit(context));
}

Expr *MarkerBuilder::remember(Expr *expression) {
    madeNodes.insert(expression);
    return expression;
}

Expr *implicitCast(const ASTContext &context, Expr *operand, QualType type, CastKind kind) {
    return ImplicitCastExpr::Create(context, type, kind, operand, nullptr, VK_PRValue, FPOptionsOverride());
}

Expr *MarkerBuilder::stringPointer(StringRef text, SourceLocation location) {
    QualType character = context.CharTy.withConst();
    QualType array = context.getConstantArrayType(character, llvm::APInt(32, text.size() + 1), nullptr,
                                                  ArraySizeModifier::Normal, 0);
    Expr *literal = clang::StringLiteral::Create(context, text, StringLiteralKind::Ordinary, false, array, location);
    return implicitCast(context, literal, context.getPointerType(character), CK_ArrayToPointerDecay);
}

// One function for each type, because constant evaluation allows no casts. In C++ it is constexpr and has a body, so
// that constexpr code still evaluates. It is never given to the code generator, which therefore only declares it.
FunctionDecl *MarkerBuilder::identityFunction(QualType type) {
    FunctionDecl *&function = identityFunctions[type];
    if (function)
        return function;
    bool isCxx = context.getLangOpts().CPlusPlus;
    QualType parameterTypes[] = {type, context.getPointerType(context.CharTy.withConst())};
    QualType signature = context.getFunctionType(type, parameterTypes, FunctionProtoType::ExtProtoInfo());
    function =
        FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {}, &context.Idents.get(identityName),
                             signature, context.getTrivialTypeSourceInfo(signature), SC_None, false, isCxx, true,
                             isCxx ? ConstexprSpecKind::Constexpr : ConstexprSpecKind::Unspecified);
    completeDeclaration(function);
    std::string width = type->isPointerType() ? "pointer" : std::to_string(context.getTypeSize(type));
    function->addAttr(compat::literalAsmLabel(context, (markerFunctionPrefix + width).str()));
    if (isCxx) {
        Stmt *result = ReturnStmt::Create(context, {}, valueOf(referenceTo(function->getParamDecl(0))), nullptr);
        function->setBody(CompoundStmt::Create(context, result, FPOptionsOverride(), {}, {}));
    }
    return function;
}

Expr *MarkerBuilder::aroundValue(Expr *value, const Marker &marker) {
    FunctionDecl *function = identityFunction(value->getType().getCanonicalType().getUnqualifiedType());
    SourceLocation location = value->getExprLoc();
    ExprValueKind kind = context.getLangOpts().CPlusPlus ? VK_LValue : VK_PRValue;
    Expr *name = DeclRefExpr::Create(context, {}, {}, function, false, location, function->getType(), kind);
    Expr *callee = implicitCast(context, name, context.getPointerType(function->getType()), CK_FunctionToPointerDecay);
    return remember(CallExpr::Create(context, callee, {value, stringPointer(marker.encode(), location)},
                                     value->getType(), VK_PRValue, location, FPOptionsOverride()));
}

Expr *MarkerBuilder::addressOf(Expr *object) {
    return UnaryOperator::Create(context, object, UO_AddrOf, context.getPointerType(object->getType()), VK_PRValue,
                                 OK_Ordinary, object->getExprLoc(), false, FPOptionsOverride());
}

Expr *MarkerBuilder::aroundObject(Expr *object, const Marker &marker) {
    return remember(UnaryOperator::Create(context, aroundValue(addressOf(object), marker), UO_Deref, object->getType(),
                                          object->getValueKind(), OK_Ordinary, object->getExprLoc(), false,
                                          FPOptionsOverride()));
}

Expr *MarkerBuilder::alone(const Marker &marker, SourceLocation location) {
    Expr *zero =
        IntegerLiteral::Create(context, llvm::APInt(context.getIntWidth(context.IntTy), 0), context.IntTy, location);
    return aroundValue(zero, marker);
}

Expr *MarkerBuilder::referenceTo(VarDecl *variable) {
    return DeclRefExpr::Create(context, {}, {}, variable, false, variable->getLocation(),
                               variable->getType().getNonReferenceType(), VK_LValue);
}

// A compound literal needs no clean-up, so unlike a C++ temporary it can stand anywhere in an expression.
Expr *MarkerBuilder::inTemporary(Expr *value) {
    QualType type = value->getType().getUnqualifiedType();
    return remember(new (context) CompoundLiteralExpr(value->getExprLoc(), context.getTrivialTypeSourceInfo(type), type,
                                                      VK_LValue, value, false));
}

Expr *MarkerBuilder::valueOf(Expr *object) {
    return remember(implicitCast(context, object, object->getType().getUnqualifiedType(), CK_LValueToRValue));
}

void MarkerBuilder::annotate(Decl *declaration, const Marker &marker) {
    declaration->addAttr(AnnotateAttr::CreateImplicit(context, marker.encode(), nullptr, 0));
}

CompoundStmt *MarkerBuilder::prepend(ArrayRef<Stmt *> statements, CompoundStmt *block) {
    SmallVector<Stmt *> all(statements);
    all.append(block->body_begin(), block->body_end());
    FPOptionsOverride options = block->hasStoredFPFeatures() ? block->getStoredFPFeatures() : FPOptionsOverride();
    return CompoundStmt::Create(context, all, options, block->getLBracLoc(), block->getRBracLoc());
}

void MarkerBuilder::prepend(ArrayRef<Stmt *> statements, FunctionDecl *function) {
    if (statements.empty())
        return;
    if (auto *body = dyn_cast<CompoundStmt>(function->getBody())) {
        function->setBody(prepend(statements, body));
        return;
    }
    // A function try block or a coroutine: the written block comes first.
    Stmt *&first = *function->getBody()->child_begin();
    first = prepend(statements, cast<CompoundStmt>(first));
}

CompoundStmt *MarkerBuilder::block(ArrayRef<Stmt *> statements) {
    return CompoundStmt::Create(context, statements, FPOptionsOverride(), statements.back()->getBeginLoc(),
                                statements.back()->getEndLoc());
}

Expr *MarkerBuilder::comma(Expr *first, Expr *second) {
    return BinaryOperator::Create(context, first, second, BO_Comma, second->getType(), second->getValueKind(),
                                  second->getObjectKind(), second->getExprLoc(), FPOptionsOverride());
}

CXXCtorInitializer *MarkerBuilder::withValue(CXXCtorInitializer *initialiser, Expr *value) {
    if (value == initialiser->getInit())
        return initialiser;
    SourceLocation left = initialiser->getLParenLoc();
    SourceLocation right = initialiser->getRParenLoc();
    SourceLocation name = initialiser->getMemberLocation();
    if (initialiser->isMemberInitializer())
        return new (context) CXXCtorInitializer(context, initialiser->getMember(), name, left, value, right);
    if (initialiser->isIndirectMemberInitializer())
        return new (context) CXXCtorInitializer(context, initialiser->getIndirectMember(), name, left, value, right);
    if (initialiser->isBaseInitializer())
        return new (context) CXXCtorInitializer(context, initialiser->getTypeSourceInfo(), initialiser->isBaseVirtual(),
                                                left, value, right, {});
    return initialiser;
}

Expr *MarkerBuilder::withDefault(Expr *wrapper, llvm::function_ref<Expr *(Expr *)> rewrite) {
    auto *argument = dyn_cast<CXXDefaultArgExpr>(wrapper);
    auto *member = dyn_cast<CXXDefaultInitExpr>(wrapper);
    Expr *shared = argument ? argument->getExpr() : member->getExpr();
    Expr *value = rewrittenDefaults.lookup(shared);
    if (!value) {
        value = rewrite(shared);
        rewrittenDefaults[shared] = value;
        rewrittenDefaults[value] = value;
    }
    if (value == shared)
        return wrapper;
    if (argument)
        return CXXDefaultArgExpr::Create(context, argument->getUsedLocation(), argument->getParam(), value,
                                         argument->getUsedContext());
    return CXXDefaultInitExpr::Create(context, member->getUsedLocation(), member->getField(), member->getUsedContext(),
                                      value);
}

Stmt *&MarkerBuilder::inside(Stmt *&expression) const {
    if (isa<ParenExpr>(expression))
        return inside(*expression->child_begin());
    if (made(expression) && isa<CallExpr>(expression))
        return inside(*std::next(expression->child_begin()));
    if (!made(expression) || !isa<UnaryOperator>(expression))
        return expression;
    Stmt *address = inside(*expression->child_begin());
    return inside(*address->child_begin());
}

const Expr *MarkerBuilder::inside(const Expr *expression) const {
    Stmt *statement = const_cast<Expr *>(expression);
    return cast<Expr>(inside(statement));
}

VarDecl *MarkerBuilder::variableFor(Expr *initialiser, DeclContext *owner) {
    SourceLocation location = initialiser->getExprLoc();
    QualType type = initialiser->getType();
    auto *variable = VarDecl::Create(context, owner, location, location, &context.Idents.get("__bailey_defined"), type,
                                     context.getTrivialTypeSourceInfo(type), SC_None);
    variable->setImplicit();
    variable->setInit(initialiser);
    variable->addAttr(NoDebugAttr::CreateImplicit(context));
    return variable;
}

} // namespace bailey
