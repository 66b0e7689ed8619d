#include "frontend/MarkerBuilder.h"

#include "common/Compat.h"

using namespace clang;

namespace bailey {

Expr *MarkerBuilder::remember(Expr *expression) {
    madeNodes.insert(expression);
    return expression;
}

Expr *MarkerBuilder::cast(Expr *operand, QualType type, CastKind kind) {
    return ImplicitCastExpr::Create(context, type, kind, operand, nullptr, VK_PRValue, FPOptionsOverride());
}

Expr *MarkerBuilder::stringPointer(StringRef text, SourceLocation location) {
    QualType character = context.CharTy.withConst();
    QualType array = context.getConstantArrayType(character, llvm::APInt(32, text.size() + 1), nullptr,
                                                  ArraySizeModifier::Normal, 0);
    Expr *literal = clang::StringLiteral::Create(context, text, StringLiteralKind::Ordinary, false, array, location);
    return cast(literal, context.getPointerType(character), CK_ArrayToPointerDecay);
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
        FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {}, &context.Idents.get("__bailey_mark"),
                             signature, context.getTrivialTypeSourceInfo(signature), SC_None, false, isCxx, true,
                             isCxx ? ConstexprSpecKind::Constexpr : ConstexprSpecKind::Unspecified);
    SmallVector<ParmVarDecl *, 2> parameters;
    for (QualType parameterType : parameterTypes) {
        parameters.push_back(ParmVarDecl::Create(context, function, {}, {}, nullptr, parameterType,
                                                 context.getTrivialTypeSourceInfo(parameterType), SC_None, nullptr));
        parameters.back()->setScopeInfo(0, parameters.size() - 1);
    }
    function->setParams(parameters);
    function->setImplicit();
    std::string width = type->isPointerType() ? "pointer" : std::to_string(context.getTypeSize(type));
    function->addAttr(compat::literalAsmLabel(context, (markerFunctionPrefix + width).str()));
    function->addAttr(NoThrowAttr::CreateImplicit(context));
    function->addAttr(NoDebugAttr::CreateImplicit(context));
    if (isCxx) {
        Stmt *result = ReturnStmt::Create(context, {}, valueOf(referenceTo(parameters.front())), nullptr);
        function->setBody(CompoundStmt::Create(context, result, FPOptionsOverride(), {}, {}));
    }
    return function;
}

Expr *MarkerBuilder::aroundValue(Expr *value, const Marker &marker) {
    FunctionDecl *function = identityFunction(value->getType().getCanonicalType().getUnqualifiedType());
    SourceLocation location = value->getExprLoc();
    ExprValueKind kind = context.getLangOpts().CPlusPlus ? VK_LValue : VK_PRValue;
    Expr *name = DeclRefExpr::Create(context, {}, {}, function, false, location, function->getType(), kind);
    Expr *callee = cast(name, context.getPointerType(function->getType()), CK_FunctionToPointerDecay);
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
    return remember(cast(object, object->getType().getUnqualifiedType(), CK_LValueToRValue));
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
