// The flows of labels through calls: to declared functions, to libc's portals and to builtins.
#include "frontend/Syntax.h"
#include "frontend/private/Inference.h"
#include "libc/PrivateTable.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace bailey::labels {
namespace {

Step passing(const CallExpr *call, unsigned index, Step::Kind kind = Step::Passed) {
    return {kind, call->getArg(index)->getSourceRange(), dyn_cast_or_null<NamedDecl>(call->getCalleeDecl()), index};
}

// Null if the program has its own function of that name.
// glibc's headers choose C23's functions by giving the usual names other symbols.
StringRef symbolOf(const FunctionDecl *function) {
    const auto *label = function->getAttr<AsmLabelAttr>();
    return label && label->getLabel().starts_with("__isoc23_") ? label->getLabel() : function->getName();
}

const LibcFunction *onEitherLabel(const FunctionDecl *function) {
    if (!function->getIdentifier() || function->isStatic() || isTrusted(function) || !function->hasPrototype())
        return nullptr;
    const FunctionDecl *definition = function->getDefinition();
    if (definition && !function->getASTContext().getSourceManager().isInSystemHeader(definition->getLocation()))
        return nullptr;
    const LibcFunction *row = libcFunction(symbolOf(function));
    if (!row || !row->hasPrivatePortal || isAnnotated(function->getType()))
        return nullptr;
    return row->parameters.size() == function->getNumParams() + function->isVariadic() ? row : nullptr;
}

// Whether the builtin becomes inline code, and is not just a name for a library function.
bool isComputedInPlace(const ASTContext &context, unsigned builtin) {
    const Builtin::Context &builtins = context.BuiltinInfo;
    if (builtins.isPredefinedLibFunction(builtin))
        return builtin == Builtin::BIalloca || builtin == Builtin::BIva_start || builtin == Builtin::BIva_end ||
               builtin == Builtin::BIva_copy;
    return !builtins.isLibFunction(builtin) || builtins.isConst(builtin) || builtin == Builtin::BI__builtin_alloca ||
           builtin == Builtin::BI__builtin_alloca_with_align;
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

Labels Inference::call(Stmt *&slot) {
    auto *call = cast<CallExpr>(slot);
    FunctionDecl *callee = call->getDirectCallee();
    if (!callee)
        return indirectCall(call);
    usesErrno |= callee->getIdentifier() && callee->getName() == "__errno_location";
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
    for (unsigned index = 0; index < call->getNumArgs(); ++index) {
        if (index + 1 >= signature.size()) {
            publicArgument(argumentOf(call, index), passing(call, index, Step::PassedAsVariadic));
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

Labels Inference::publicArgument(Stmt *&slot, const Step &step) {
    const auto *argument = cast<Expr>(slot);
    Labels labels = value(slot);
    // A function's own labels are checked when it is called.
    if (argument->getType()->isFunctionPointerType())
        labels.pointee = nullptr;
    flows.copy(labels, reader.of(argument->getType().getCanonicalType(), {}, Fixed::Public), step);
    return labels;
}

Labels Inference::indirectCall(CallExpr *call) {
    const Expr *callee = call->getCallee();
    Labels pointer = value(*call->child_begin());
    influence(Influence::Call, pointer.own, callee);
    ArrayRef<Labels> signature = pointer.pointee ? pointer.pointee->signature : ArrayRef<Labels>();
    if (signature.empty())
        signature = reader.of(callee->getType()->getPointeeType(), callee->getExprLoc()).signature;
    found.indirectCalls.push_back({call, signature});
    return declaredCall(call, signature);
}

// One label says which of the function's two portals is called. The private one reads both regions, and writes only the
// private one.
Labels Inference::libcCall(Stmt *&slot, const LibcFunction &function) {
    auto *call = cast<CallExpr>(slot);
    Label portal = flows.add();
    const Labels *written = flows.keep(Labels{portal});
    SmallVector<Labels> arguments;
    for (unsigned index = 0; index < call->getNumArgs(); ++index) {
        const Expr *expression = call->getArg(index);
        Labels argument = arguments.emplace_back(value(argumentOf(call, index)));
        const Labels *target = argument.isInteger ? nullptr : argument.pointee;
        LibcParameter role = function.parameters[std::min<size_t>(index, function.parameters.size() - 1)];
        Step step = passing(call, index);
        if (role == LibcParameter::More)
            flows.flow(argument.own, Label::Constant, passing(call, index, Step::PassedAsVariadic));
        else
            flows.flow(argument.own, portal, step);
        if (role == LibcParameter::Number && function.result == LibcResult::Block)
            influence(Influence::AllocationSize, argument.own, expression);
        if (!target)
            continue;
        if (role == LibcParameter::Callback && !target->signature.empty()) {
            flows.flow(target->signature.front().own, portal, step, Flow::Function);
            for (const Labels &parameter : target->signature.drop_front())
                flows.alias(written, parameter.pointee, step, Flow::Function);
            continue;
        }
        flows.flow(target->own, portal, step, Flow::Pointer);
        if (role == LibcParameter::Written || role == LibcParameter::End)
            flows.flow(portal, target->own, passing(call, index, Step::Written));
        if (role == LibcParameter::End)
            flows.alias(arguments.front().pointee, target->pointee, passing(call, index, Step::Written));
    }
    if (!isConstant)
        found.libcCalls.push_back({&slot, &function, portal});

    switch (function.result) {
    case LibcResult::First:
        return arguments.front();
    case LibcResult::Inside:
        // strtok(NULL, ...) goes on with the string of an earlier call.
        return {portal, arguments.front().pointee ? arguments.front().pointee : written};
    case LibcResult::Block:
        return {Label::Constant, written};
    default:
        return {portal};
    }
}

Labels Inference::builtinCall(Stmt *&slot, unsigned builtin) {
    auto *call = cast<CallExpr>(slot);
    const Builtin::Context &builtins = context.BuiltinInfo;
    StringRef name = call->getDirectCallee()->getName();
    if (builtins.isUnevaluated(builtin) || builtin == Builtin::BI__builtin_assume)
        return {};
    if (name.contains("va_start") || name.ends_with("va_end") || name.ends_with("va_copy")) {
        for (unsigned index = 0; index < (name.ends_with("va_copy") ? 2 : 1); ++index)
            publicArgument(argumentOf(call, index), {Step::ListsArguments, call->getSourceRange()});
        return {};
    }
    if (name.contains("alloca")) {
        publicArgument(argumentOf(call, 0), {Step::Sizes, call->getArg(0)->getSourceRange()});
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
    return result;
}

// An atomic operation or a builtin: any operand may end up in any memory that it can write, and in its result.
Labels Inference::operationOnMemory(Expr *operation, ArrayRef<Stmt **> operands, bool isAtomic) {
    const auto *call = dyn_cast<CallExpr>(operation);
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
        const auto *atomic = dyn_cast<AtomicExpr>(operation);
        bool isLoaded = atomic && index == 0 && atomic->getOpAsString().contains("load");
        if (!isLoaded && !type->getPointeeType().isConstQualified())
            store({mixed, held}, target, step, operand);
    }
    return {mixed, operation->getType()->isPointerType() ? held : nullptr};
}

} // namespace bailey::labels
