// The flows of labels through libc. One label says which of a function's portals is called: the public one, or one that
// reads both regions and writes only the private one.
#include "frontend/Syntax.h"
#include "frontend/private/Inference.h"
#include "libc/PrivateTable.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace bailey::labels {
namespace {

// glibc's headers choose C23's functions by giving the usual names other symbols.
StringRef symbolOf(const FunctionDecl *function) {
    const auto *label = function->getAttr<AsmLabelAttr>();
    return label && label->getLabel().starts_with("__isoc23_") ? label->getLabel() : function->getName();
}

LibcParameter roleOf(const LibcFunction &function, size_t index) {
    return function.parameters[std::min(index, function.parameters.size() - 1)];
}

// Whether a released function reads the argument's target by itself, and so in the public region.
bool isFollowedAsPublic(LibcParameter role, QualType type) {
    QualType target = type->getPointeeType();
    if (target.isNull())
        return false;
    return role == LibcParameter::More || (role == LibcParameter::Number && !target->isVoidType()) ||
           (role == LibcParameter::Read && target->isPointerType());
}

} // namespace

const LibcFunction *rowOf(const FunctionDecl *function) {
    if (!function->getIdentifier() || function->isStatic() || isTrusted(function) || !function->hasPrototype())
        return nullptr;
    const FunctionDecl *definition = function->getDefinition();
    if (definition && !function->getASTContext().getSourceManager().isInSystemHeader(definition->getLocation()))
        return nullptr;
    const LibcFunction *row = libcFunction(symbolOf(function));
    if (!row || isAnnotated(function->getType()))
        return nullptr;
    return row->parameters.size() == function->getNumParams() + function->isVariadic() ? row : nullptr;
}

const LibcFunction *onEitherLabel(const FunctionDecl *function) {
    const LibcFunction *row = rowOf(function);
    return row && (row->hasPrivatePortal || (row->canBeReleasedTo && isReleasedTo(function))) ? row : nullptr;
}

void validateRelease(const DeclRefExpr *name) {
    const auto *function = cast<FunctionDecl>(name->getDecl());
    const LibcFunction *row = rowOf(function);
    if (row && row->hasPrivatePortal)
        error(function->getASTContext(), name->getLocation(), quoted(function) + " takes private data already");
    else if (!row || !row->canBeReleasedTo)
        error(function->getASTContext(), name->getLocation(),
              "private data cannot be released to " + quoted(function) + "; call it from a BAILEY_TRUSTED function");
}

Labels Inference::libcCall(Stmt *&slot, const LibcFunction &function) {
    auto *call = cast<CallExpr>(slot);
    Label portal = flows.add();
    SmallVector<Labels> arguments;
    for (unsigned index = 0; index < call->getNumArgs(); ++index) {
        arguments.push_back(value(argumentOf(call, index)));
        libcArgument(call, function, arguments, portal);
    }
    // A released function gets its one variable argument in a register.
    if (!function.hasPrivatePortal && call->getNumArgs() >= function.parameters.size() &&
        call->getDirectCallee()->isVariadic()) {
        QualType last = call->getArg(call->getNumArgs() - 1)->getType();
        if (call->getNumArgs() > function.parameters.size() || !(last->isIntegerType() || last->isPointerType()))
            flows.flow(portal, Label::Constant, passing(call, call->getNumArgs() - 1));
    }
    if (function.privateErrno == LibcErrno::TellsOfText)
        influence(Influence::Failure, portal, call);
    std::optional<Label> original;
    if (function.result == LibcResult::Block && function.parameters.front() == LibcParameter::Read) {
        const Labels &text = arguments.front();
        original = text.pointee ? flows.join(text.own, text.pointee->own) : text.own;
        influence(Influence::AllocationSize, *original, call->getArg(0));
    }
    if (!isConstant)
        found.libcCalls.push_back({&slot, &function, portal, original});
    return libcResult(call, function, arguments, portal);
}

// For the last of `arguments`.
void Inference::libcArgument(CallExpr *call, const LibcFunction &function, ArrayRef<Labels> arguments, Label portal) {
    unsigned index = arguments.size() - 1;
    const Expr *expression = call->getArg(index);
    const Labels &argument = arguments.back();
    const Labels *target = argument.isInteger ? nullptr : argument.pointee;
    LibcParameter role = roleOf(function, index);
    Step step = passing(call, index);
    if (role == LibcParameter::More && function.hasPrivatePortal)
        flows.flow(argument.own, Label::Constant, passing(call, index, Step::PassedAsVariadic));
    else
        flows.flow(argument.own, portal, step);
    if (role == LibcParameter::Number && function.result == LibcResult::Block)
        influence(Influence::AllocationSize, argument.own, expression);
    if (function.privateErrno == LibcErrno::TellsOfArguments)
        influence(Influence::Failure, argument.own, expression);
    if (role == LibcParameter::Callback && function.hasPrivatePortal)
        influence(Influence::Sorting, portal, call);
    if (!target)
        return;
    if (role == LibcParameter::Callback && !function.hasPrivatePortal) {
        flows.alias(target, reader.of(call->getDirectCallee()).signature[index + 1].pointee, step);
        return;
    }
    if (role == LibcParameter::Callback && !target->signature.empty()) {
        flows.flow(target->signature.front().own, portal, step, Flow::Function);
        for (const Labels &parameter : target->signature.drop_front())
            flows.alias(flows.keep(Labels{portal}), parameter.pointee, step, Flow::Function);
        return;
    }
    flows.flow(target->own, portal, step, Flow::Pointer);
    if (role == LibcParameter::Written || role == LibcParameter::End)
        flows.flow(portal, target->own, passing(call, index, Step::Written));
    if (role == LibcParameter::End)
        flows.alias(arguments.front().pointee, target->pointee, passing(call, index, Step::Written));
    else if (role == LibcParameter::List)
        keepPublic(target, step);
    else if (!function.hasPrivatePortal)
        keepPublic(isFollowedAsPublic(role, expression->getType()) ? target : target->pointee, step);
}

Labels Inference::libcResult(const CallExpr *call, const LibcFunction &function, ArrayRef<Labels> arguments,
                             Label portal) {
    const Labels *written = flows.keep(Labels{portal});
    switch (function.result) {
    case LibcResult::First:
        return arguments.front();
    case LibcResult::Inside:
        // strtok(NULL, ...) goes on with the string of an earlier call.
        return {portal, arguments.front().pointee ? arguments.front().pointee : written};
    case LibcResult::Told:
        return {Label::Constant};
    case LibcResult::Block:
        return {Label::Constant, written};
    case LibcResult::Mapping:
        return {portal, written};
    case LibcResult::Other:
        break;
    }
    if (!call->getType()->isPointerType())
        return {portal};
    // localtime_r, fgets and their kin return the buffer that they fill.
    for (auto [index, argument] : llvm::enumerate(arguments))
        if (roleOf(function, index) == LibcParameter::Written && argument.pointee &&
            context.hasSameUnqualifiedType(call->getArg(index)->getType()->getPointeeType(),
                                           call->getType()->getPointeeType()))
            return {portal, argument.pointee};
    return {portal, reader.of(call->getDirectCallee()).signature.front().pointee};
}

void Inference::keepPublic(const Labels *labels, const Step &step) {
    for (; labels; labels = labels->isInteger ? nullptr : labels->pointee)
        flows.flow(labels->own, Label::Constant, step, Flow::Pointer);
}

} // namespace bailey::labels
