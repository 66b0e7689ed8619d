// The flows of labels through calls: to declared functions and to builtins.
#include "frontend/Syntax.h"
#include "frontend/private/Inference.h"
#include "frontend/private/RefusedRequests.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

using namespace clang;

namespace bailey::labels {
namespace {

// Whether the builtin becomes inline code, and is not just a name for a library function.
bool isComputedInPlace(const ASTContext &context, unsigned builtin) {
    const Builtin::Context &builtins = context.BuiltinInfo;
    if (builtins.isPredefinedLibFunction(builtin))
        return builtin == Builtin::BIalloca || builtin == Builtin::BIva_start || builtin == Builtin::BIva_end ||
               builtin == Builtin::BIva_copy;
    return !builtins.isLibFunction(builtin) || builtins.isConst(builtin) || builtin == Builtin::BI__builtin_alloca ||
           builtin == Builtin::BI__builtin_alloca_with_align || builtin == Builtin::BI__builtin_va_end ||
           builtin == Builtin::BI__builtin_va_copy;
}

// Whether an atomic builtin is built from a compare-and-swap and a branch. The processor can only add to a value that
// it also returns.
bool comparesInCode(StringRef name, QualType held) {
    return name.contains("compare_exchange") ||
           (name.contains("fetch") && (held->isFloatingType() || !(name.contains("add") || name.contains("sub"))));
}

bool isFormula(const FunctionDecl *function, unsigned depth = 0);

bool isStraightArithmetic(const Stmt *statement, unsigned depth) {
    if (const auto *call = dyn_cast<CallExpr>(statement)) {
        const FunctionDecl *callee = call->getDirectCallee();
        bool isPure =
            callee && (callee->getBuiltinID() ? isComputedInPlace(callee->getASTContext(), callee->getBuiltinID())
                                              : callee->hasAttr<AlwaysInlineAttr>() && isFormula(callee, depth + 1));
        return isPure &&
               llvm::all_of(call->arguments(), [=](const Expr *part) { return isStraightArithmetic(part, depth); });
    }
    if (const auto *expression = dyn_cast<Expr>(statement)) {
        const auto *name = dyn_cast<DeclRefExpr>(expression);
        const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
        const auto *operation = dyn_cast<BinaryOperator>(expression);
        // A struct may be put on a data stack, which has one label.
        if (expression->getType()->isPointerType() || expression->getType()->isRecordType() ||
            isa<AbstractConditionalOperator>(expression) || (variable && !variable->hasLocalStorage()) ||
            (operation && operation->isLogicalOp()))
            return false;
    } else if (!isa<CompoundStmt, ReturnStmt, DeclStmt, NullStmt>(statement)) {
        return false;
    }
    return llvm::all_of(statement->children(),
                        [=](const Stmt *part) { return !part || isStraightArithmetic(part, depth); });
}

// A function such as bswap_32, a rotation or a vector intrinsic. Once inlined, it works on either label.
bool isFormula(const FunctionDecl *function, unsigned depth) {
    constexpr unsigned deepest = 8;
    const FunctionDecl *definition = function->getDefinition();
    return definition && definition->getBody() && depth < deepest && !function->isExternallyVisible() &&
           !definition->isVariadic() && !isAnnotated(definition->getType()) && !definition->hasAttr<NoInlineAttr>() &&
           !definition->hasAttr<UsedAttr>() &&
           (!definition->hasAttr<TargetAttr>() || definition->hasAttr<AlwaysInlineAttr>()) &&
           isStraightArithmetic(definition->getBody(), depth);
}

} // namespace

Step Inference::passing(const CallExpr *call, unsigned index, Step::Kind kind) {
    return {kind, call->getArg(index)->getSourceRange(), dyn_cast_or_null<NamedDecl>(call->getCalleeDecl()), index};
}

Labels Inference::call(Stmt *&slot) {
    auto *call = cast<CallExpr>(slot);
    FunctionDecl *callee = call->getDirectCallee();
    if (!callee)
        return indirectCall(call);
    usesErrno |=
        callee->getIdentifier() && llvm::is_contained({"__errno_location", "perror", "warn", "err"}, callee->getName());
    checkRequest(call, callee);
    if (const LibcFunction *function = onEitherLabel(callee))
        return libcCall(slot, *function);
    if (unsigned builtin = callee->getBuiltinID(); builtin && isComputedInPlace(context, builtin))
        return builtinCall(slot, builtin);
    if (isFormula(callee)) {
        Label label = Label::Constant;
        for (unsigned index = 0; index < call->getNumArgs(); ++index)
            label = flows.join(label, value(argumentOf(call, index)).own);
        found.formulas.emplace_back(callee->getDefinition(), label);
        return {label};
    }
    return declaredCall(call, reader.of(callee).signature);
}

Labels Inference::declaredCall(CallExpr *call, ArrayRef<Labels> signature) {
    const FunctionDecl *callee = call->getDirectCallee();
    QualType calleeType = call->getCallee()->getType()->getPointeeType();
    const auto *prototype = calleeType.isNull() ? nullptr : calleeType->getAs<FunctionProtoType>();
    bool followsParameter = prototype && prototype->isVariadic() && signature.size() > 1;
    for (unsigned index = 0; index < call->getNumArgs(); ++index) {
        if (index + 1 >= signature.size()) {
            passVariableArgument(argumentOf(call, index), followsParameter ? signature.back().own : Label::Constant,
                                 passing(call, index, Step::PassedAsVariadic));
            continue;
        }
        QualType target = call->getArg(index)->getType()->getPointeeType();
        Labels argument = value(argumentOf(call, index));
        const Labels &parameter = signature[index + 1];
        // Trusted code can read public data where it expects private data.
        if (callee && !target.isNull() && target.isConstQualified() && !target->isPointerType() && parameter.pointee &&
            flows.originOf(parameter.pointee->own).fixed == Fixed::Private && isTrusted(callee))
            argument.pointee = nullptr;
        flows.copy(argument, parameter, passing(call, index));
    }
    return signature.front();
}

Labels Inference::indirectCall(CallExpr *call) {
    const Expr *callee = call->getCallee();
    Labels pointer = value(*call->child_begin());
    influence(Influence::Call, pointer.own, callee);
    ArrayRef<Labels> signature = pointer.pointee ? pointer.pointee->signature : ArrayRef<Labels>();
    if (signature.empty()) {
        signature = reader.of(callee->getType()->getPointeeType(), callee->getExprLoc()).signature;
        preferPrivateIfAll({.signature = signature}, nullptr, callee->getExprLoc());
    }
    found.indirectCalls.push_back({call, signature});
    return declaredCall(call, signature);
}

Labels Inference::builtinCall(Stmt *&slot, unsigned builtin) {
    auto *call = cast<CallExpr>(slot);
    const Builtin::Context &builtins = context.BuiltinInfo;
    StringRef name = call->getDirectCallee()->getName();
    if (builtins.isUnevaluated(builtin) || builtin == Builtin::BI__builtin_assume)
        return {};
    if (name.contains("va_start") || name.ends_with("va_end") || name.ends_with("va_copy")) {
        if (name.ends_with("va_end"))
            argumentsInList(argumentOf(call, 0), {Step::ListsArguments, call->getSourceRange()});
        else
            startOrCopyList(call, name.ends_with("va_copy"));
        return {};
    }
    if (name.contains("alloca")) {
        flows.flow(value(argumentOf(call, 0)).own, Label::Constant, {Step::Sizes, call->getArg(0)->getSourceRange()});
        Label label = flows.add();
        remember(found.stackObjects, &slot, label);
        return {Label::Constant, flows.keep(Labels{label})};
    }

    SmallVector<Stmt **> operands;
    for (unsigned index = 0; index < call->getNumArgs(); ++index)
        operands.push_back(&argumentOf(call, index));
    bool isAtomic = name.starts_with("__sync_");
    bool onlyComputes = builtins.isConst(builtin) || (!isAtomic && call->getType()->isPointerType());
    if (!onlyComputes)
        return operationOnMemory(call, operands, isAtomic);
    Labels result;
    for (Stmt **operand : llvm::reverse(operands)) {
        Labels labels = value(*operand);
        result = {flows.join(result.own, labels.own), call->getType()->isPointerType() ? labels.pointee : nullptr};
    }
    if (builtin == Builtin::BI__builtin_fpclassify)
        influence(Influence::Branch, result.own, call);
    return result;
}

// An atomic operation or a builtin: any operand may end up in any memory that it can write, and in its result.
Labels Inference::operationOnMemory(Expr *operation, ArrayRef<Stmt **> operands, bool isAtomic) {
    const auto *call = dyn_cast<CallExpr>(operation);
    const auto *atomic = dyn_cast<AtomicExpr>(operation);
    Step step = {Step::Written, operation->getSourceRange(), call ? call->getDirectCallee() : nullptr};
    Label mixed = flows.add();
    // The pointer that an atomic operation is on, if it is on one.
    const Labels *held = nullptr;
    QualType heldType;
    for (auto [index, slot] : llvm::enumerate(operands)) {
        const auto *operand = cast<Expr>(*slot);
        QualType type = operand->getType();
        Labels labels = value(*slot);
        flows.flow(labels.own, mixed);
        if (!type->isPointerType())
            continue;
        if (isAtomic && index > 0 && context.hasSameUnqualifiedType(type, heldType)) {
            flows.alias(labels.pointee, held, step);
            continue;
        }
        Place target = behind(*slot, labels);
        flows.flow(load(target).own, mixed);
        if (isAtomic && index == 0) {
            held = target.labels.isInteger ? nullptr : target.labels.pointee;
            heldType = type->getPointeeType().getAtomicUnqualifiedType();
        }
        bool isLoaded = atomic && index == 0 && atomic->getOpAsString().contains("load");
        if (!isLoaded && !type->getPointeeType().isConstQualified())
            store({mixed, held}, target, step, operand);
    }
    if (isAtomic && comparesInCode(atomic ? atomic->getOpAsString() : call->getDirectCallee()->getName(), heldType))
        influence(Influence::Retry, mixed, operation);
    return {mixed, operation->getType()->isPointerType() ? held : nullptr};
}

} // namespace bailey::labels
