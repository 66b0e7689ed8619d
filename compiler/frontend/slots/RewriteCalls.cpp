// Calls and constructions: arguments that cross by value, and typed pointers that may reach foreign code.
#include "common/Compat.h"
#include "frontend/slots/Rewriter.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace bailey {
namespace {

// A function that is defined later in the file passes this test too. The passes then drop its offers.
bool isDefinedElsewhere(const FunctionDecl *function) {
    return !function->isDefined() && !function->isInlined() && !function->isTemplateInstantiation() &&
           !function->getBuiltinID() && function->isExternallyVisible() && !function->isDefaulted();
}

// Whether a pointer of this type may lead to memcpy, realloc, qsort, longjmp or one of their kin.
bool fitsLibcFunction(const ASTContext &context, const CallExpr *call) {
    auto isSize = [&](unsigned index) { return isWord(context, call->getArg(index)->getType()); };
    unsigned count = call->getNumArgs();
    if (call->getDirectCallee() || !isFunctionPointer(call->getCallee()->getType()) || count < 2)
        return false;
    QualType first = pointeeOf(call->getArg(0)->getType());
    if (first.isNull() || !first->isVoidType())
        return !first.isNull() && count == 2 && isJumpBuffer(first->getAsRecordDecl());
    if (count > 3)
        return count <= 5 && isSize(1) && isSize(2) && isFunctionPointer(call->getArg(3)->getType());
    bool isBcopy = call->getType()->isVoidType() && count == 3 && call->getArg(1)->getType()->isVoidPointerType();
    return isSize(count - 1) && (call->getType()->isVoidPointerType() || isBcopy);
}

} // namespace

bool Rewriter::isPrinted(const CallExpr *call, unsigned index) {
    const FunctionDecl *callee = call->getDirectCallee();
    const auto *format = callee ? callee->getAttr<FormatAttr>() : nullptr;
    return format && format->getType()->getName().contains("printf") && index >= callee->getNumParams() &&
           isFunctionPointer(call->getArg(index)->IgnoreParenCasts()->getType());
}

bool Rewriter::mayBeForeign(const CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (!callee)
        return !isa<CXXPseudoDestructorExpr>(call->getCallee()->IgnoreParens());
    const auto *method = dyn_cast<CXXMethodDecl>(callee);
    return (method && method->isVirtual()) || isDefinedElsewhere(callee);
}

Expr *Rewriter::offered(Expr *argument, Mark mark) {
    QualType target = targetOf(argument);
    if (target.isNull() || (target.isConstQualified() && mark == Mark::Offer) ||
        argument->getObjectKind() != OK_Ordinary)
        return argument;
    Layout layout = argument->isGLValue() ? types.layoutOf(target) : layoutBehind(argument);
    if (layout.callable().empty() ||
        argument->IgnoreParenCasts()->isNullPointerConstant(context, Expr::NPC_NeverValueDependent))
        return argument;
    return build.around(argument, markerAt(mark, argument, layout.offerable()));
}

// For the objects that `offered` leaves alone: the callee can still copy their callbacks.
Expr *Rewriter::shown(Expr *argument) {
    QualType target = argument->isGLValue() ? argument->getType() : writtenPointee(argument);
    Layout layout = types.layoutOf(target).only({BAILEY_SLOT_FUNCTION});
    if (layout.empty() || argument->getObjectKind() != OK_Ordinary || build.made(argument))
        return argument;
    return build.around(argument, {Mark::Show, layout});
}

Expr *Rewriter::rewrittenArgument(Expr *argument, bool offer, unsigned number) {
    llvm::SaveAndRestore current(argumentNumber, number);
    // A builtin may need a constant.
    if (!number && argument->isPRValue() && isFunctionPointer(argument->getType()) && argument->isEvaluatable(context))
        return argument;
    bool isSlotReference = argument->isGLValue() && isFunctionPointer(argument->getType());
    StringRef relaxation = isSlotReference ? places.reasonFromStorage(argument) : "";
    argument = rewritten(argument, Use::Send);
    if (argument->isGLValue() && !build.made(argument))
        argument = relaxedIfByOffset(argument);
    if (!relaxation.empty())
        return relaxedObject(argument, relaxation);
    if (!offer)
        return argument;
    if (argument->isGLValue() && types.erasesType(argument->getType()))
        argument = build.aroundObject(argument, {Mark::ShowsCaller});
    return shown(offered(argument, Mark::Offer));
}

// An object that a call builds in place has no expression to wrap, so the passes are told which calls make it.
void Rewriter::offerMadeObject(Mark mark, QualType type, std::string symbol, SourceLocation location) {
    Layout layout = types.layoutOf(type);
    if (layout.callable().empty())
        return;
    noteForOwner({mark, layout.offerable(), places.siteOf(location), {}, std::move(symbol)}, location);
}

void Rewriter::noteForOwner(const Marker &marker, SourceLocation location) {
    if (isa<VarDecl>(places.owner()))
        build.annotate(places.owner(), marker);
    else
        prologue.push_back(build.alone(marker, location));
}

void Rewriter::offerConstructedObject(const CXXConstructorDecl *constructor, SourceLocation location) {
    QualType type = compat::typeOf(context, constructor->getParent());
    if (isDefinedElsewhere(constructor) && !types.layoutOf(type).callable().empty())
        for (std::string &symbol : places.symbolsOf(constructor))
            offerMadeObject(Mark::OfferConstructed, type, std::move(symbol), location);
}

void Rewriter::rewriteCall(CallExpr *call) {
    if (rewriteLibraryCall(call))
        return;
    const FunctionDecl *callee = call->getDirectCallee();
    bool offer = mayBeForeign(call);
    rewrite(*call->child_begin(), Use::Call);
    if (fitsLibcFunction(context, call))
        call->setCallee(build.aroundValue(call->getCallee(), {Mark::LibcCallee}));
    markVectorCopy(call);

    if (isTrivialAssignment(callee)) {
        unsigned last = call->getNumArgs() - 1;
        StringRef relaxation = places.reasonToRelaxRead(call->getArg(last));
        const auto *method = dyn_cast<CXXMemberCallExpr>(call);
        const Expr *object = method ? method->getImplicitObjectArgument() : call->getArg(0);
        Use use = places.reasonToRelaxRead(object).empty() ? Use::Assign : Use::StoreRelaxed;
        bool copiesSlots = !types.layoutOf(call->getArg(last)->getType()).callable().empty();
        Names names = copiesSlots ? places.namesOfRead(call->getArg(last)) : Names();
        llvm::SaveAndRestore assigning(destinationNames, copiesSlots ? places.namesOfDestination(object) : Names());
        markUntypedCopy(object, argumentOf(call, last));
        for (unsigned index = 0; index <= last; index++)
            call->setArg(index, rewritten(call->getArg(index), Use::Other));
        llvm::SaveAndRestore reading(readNames, std::move(names));
        call->setArg(last, markCopy(call->getArg(last), use, relaxation));
        return;
    }
    // An operator's first argument may be its object, which is no parameter.
    const auto *operation = isa<CXXOperatorCallExpr>(call) ? dyn_cast_or_null<CXXMethodDecl>(callee) : nullptr;
    unsigned first = operation && !operation->isExplicitObjectMemberFunction() ? 0 : 1;
    for (unsigned index = 0; index < call->getNumArgs(); index++) {
        Expr *argument = call->getArg(index);
        unsigned number = call->getBuiltinCallee() ? 0 : first + index;
        call->setArg(index, isPrinted(call, index) ? rewritten(argument, Use::Print)
                                                   : rewrittenArgument(argument, offer, number));
    }

    auto *member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParens());
    if (offer && member && isa<CXXMemberCallExpr>(call))
        member->setBase(offered(member->getBase(), Mark::Offer));
    if (offer && call->isPRValue() && types.isReturnedInMemory(call->getType()))
        offerMadeObject(Mark::OfferReturned, call->getType(), call->getType()->getAsRecordDecl()->getName().str(),
                        call->getExprLoc());
}

void Rewriter::rewriteConstruction(CXXConstructExpr *construction) {
    const CXXConstructorDecl *constructor = construction->getConstructor();
    for (unsigned index = 0; index < construction->getNumArgs(); index++)
        construction->setArg(
            index, rewrittenArgument(construction->getArg(index), isDefinedElsewhere(constructor), index + 1));
    offerConstructedObject(constructor, construction->getExprLoc());
}

// An atomic operation and its record cannot change together, so each slot that it can reach is relaxed.
void Rewriter::rewriteAtomic(Stmt *operation) {
    for (Stmt *&child : operation->children()) {
        rewrite(child);
        auto *operand = cast<Expr>(child);
        QualType target = pointeeOf(operand->getType());
        if (!target.isNull())
            child = relaxedIfByOffset(relaxedPointer(operand, types.layoutOf(target), reason::atomic));
    }
}

} // namespace bailey
