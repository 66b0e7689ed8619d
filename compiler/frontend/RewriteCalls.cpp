// Calls and constructions: arguments that cross by value, and typed pointers that may reach foreign code.
#include "common/Compat.h"
#include "frontend/Rewriter.h"

using namespace clang;

namespace bailey {
namespace {

// The passes drop the question for a function that turns out to be defined later in the file.
bool isDefinedElsewhere(const FunctionDecl *function) {
    return !function->isDefined() && !function->isInlined() && !function->isTemplateInstantiation() &&
           !function->getBuiltinID() && function->isExternallyVisible() && !function->isDefaulted();
}

} // namespace

bool Rewriter::mayBeForeign(const CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (!callee)
        return !isa<CXXPseudoDestructorExpr>(call->getCallee()->IgnoreParens());
    const auto *method = dyn_cast<CXXMethodDecl>(callee);
    return (method && method->isVirtual()) || isDefinedElsewhere(callee);
}

Expr *Rewriter::lent(Expr *argument, Mark mark) {
    bool isObject = argument->isGLValue();
    QualType target = isObject ? argument->getType() : pointeeOf(argument->getType());
    if (target.isNull() || (target.isConstQualified() && mark == Mark::Lend) ||
        argument->getObjectKind() != OK_Ordinary)
        return argument;
    Layout layout = isObject ? types.layoutOf(target) : layoutBehind(argument);
    if (layout.callable().empty() ||
        argument->IgnoreParenCasts()->isNullPointerConstant(context, Expr::NPC_NeverValueDependent))
        return argument;
    Marker marker = markerAt(mark, argument, layout.lendable());
    return isObject ? build.aroundObject(argument, marker) : build.aroundValue(argument, marker);
}

Expr *Rewriter::rewrittenArgument(Expr *argument, bool lend) {
    bool isSlotReference = argument->isGLValue() && isFunctionPointer(argument->getType());
    StringRef relaxation = isSlotReference ? places.reasonFromStorage(argument) : "";
    argument = rewritten(argument, Use::Send);
    if (!relaxation.empty())
        return relaxedObject(argument, relaxation);
    if (!lend)
        return argument;
    if (argument->isGLValue() && types.erasesType(argument->getType()))
        argument = build.aroundObject(argument, {Mark::ShowsCaller});
    return lent(argument, Mark::Lend);
}

// Such an object has no expression of its own to wrap, so the passes are told which calls make it.
void Rewriter::lendMadeObject(Mark mark, QualType type, std::string symbol, SourceLocation location) {
    Layout layout = types.layoutOf(type);
    if (layout.callable().empty())
        return;
    Marker marker{mark, layout.lendable(), places.siteOf(location), {}, std::move(symbol)};
    if (isa<VarDecl>(places.owner()))
        build.annotate(places.owner(), marker);
    else
        prologue.push_back(build.alone(marker, location));
}

void Rewriter::lendConstructedObject(const CXXConstructorDecl *constructor, SourceLocation location) {
    QualType type = compat::typeOf(context, constructor->getParent());
    if (isDefinedElsewhere(constructor) && !types.layoutOf(type).callable().empty())
        for (std::string &symbol : places.symbolsOf(constructor))
            lendMadeObject(Mark::LendConstructed, type, std::move(symbol), location);
}

void Rewriter::rewriteCall(CallExpr *call) {
    if (rewriteLibraryCall(call))
        return;
    const FunctionDecl *callee = call->getDirectCallee();
    bool lend = mayBeForeign(call);
    rewrite(*call->child_begin(), Use::Call);

    if (isTrivialAssignment(callee)) {
        unsigned last = call->getNumArgs() - 1;
        StringRef relaxation = places.reasonToRelaxRead(call->getArg(last));
        const auto *method = dyn_cast<CXXMemberCallExpr>(call);
        bool isChecked =
            !places.reasonToRelaxRead(method ? method->getImplicitObjectArgument() : call->getArg(0)).empty();
        for (unsigned index = 0; index <= last; index++)
            call->setArg(index, rewritten(call->getArg(index), Use::Other));
        Expr *source = call->getArg(last);
        if (isChecked && !types.layoutOf(source->getType()).verifiable().empty())
            call->setArg(last, copyOfTrusted(markSource(source, Mark::Send, relaxation)));
        else
            call->setArg(last, markSource(source, Mark::CopySource, relaxation));
        return;
    }
    for (unsigned index = 0; index < call->getNumArgs(); index++)
        call->setArg(index, rewrittenArgument(call->getArg(index), lend));

    auto *member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParens());
    if (lend && member && isa<CXXMemberCallExpr>(call))
        member->setBase(lent(member->getBase(), Mark::Lend));
    if (lend && call->isPRValue() && types.isBuiltInPlace(call->getType()))
        lendMadeObject(Mark::LendReturned, call->getType(), call->getType()->getAsRecordDecl()->getName().str(),
                       call->getExprLoc());
}

void Rewriter::rewriteConstruction(CXXConstructExpr *construction) {
    const CXXConstructorDecl *constructor = construction->getConstructor();
    for (unsigned index = 0; index < construction->getNumArgs(); index++)
        construction->setArg(index, rewrittenArgument(construction->getArg(index), isDefinedElsewhere(constructor)));
    lendConstructedObject(constructor, construction->getExprLoc());
}

// An atomic operation and its record cannot change together, so each slot that it can write is relaxed.
void Rewriter::rewriteAtomic(Stmt *operation) {
    for (Stmt *&child : operation->children()) {
        rewrite(child);
        auto *operand = cast<Expr>(child);
        QualType target = pointeeOf(operand->getType());
        if (!target.isNull() && !target.isConstQualified())
            child = relaxedPointer(operand, types.layoutOf(target), reason::atomic);
    }
}

} // namespace bailey
