// Marks values that hold code: function pointers, member pointers and the aggregates around them.
#include "frontend/slots/Rewriter.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace bailey {
namespace {

bool isAssignment(const Expr *value) {
    const auto *operation = dyn_cast<BinaryOperator>(value);
    return operation && operation->getOpcode() == BO_Assign;
}

std::optional<Mark> consumerFor(Use use) {
    switch (use) {
    case Use::Store:
        return Mark::Store;
    case Use::Assign:
        return Mark::Assign;
    case Use::StoreRelaxed:
        return Mark::StoreRelaxed;
    case Use::Send:
        return Mark::Argument;
    case Use::Return:
        return Mark::Result;
    case Use::Convert:
        return Mark::AsData;
    default:
        return std::nullopt;
    }
}

bool stores(Use use) {
    return use == Use::Store || use == Use::Assign || use == Use::StoreRelaxed;
}

// A reference to a function is bound and read with no expression to mark. Parameters and locals stay in the frame.
bool isStoredReference(const Expr *function) {
    function = function->IgnoreParens();
    if (const auto *member = dyn_cast<MemberExpr>(function))
        return member->getMemberDecl()->getType()->isReferenceType();
    const auto *name = dyn_cast<DeclRefExpr>(function);
    const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    return variable && (variable->hasGlobalStorage() || name->refersToEnclosingVariableOrCapture());
}

// &((union any *)object)->kind converts a pointer, and says nothing about how the object is stored.
bool isConversionThroughUnion(const Expr *object) {
    const auto *member = dyn_cast<MemberExpr>(object->IgnoreParens());
    if (!member || !object->getType()->isRecordType())
        return false;
    if (!member->isArrow())
        return isConversionThroughUnion(member->getBase());
    return member->getBase()->getType()->getPointeeType()->isUnionType() &&
           isa<ExplicitCastExpr>(member->getBase()->IgnoreParens());
}

bool isSyncBuiltin(const Expr *value) {
    const auto *call = dyn_cast<CallExpr>(value);
    return call && call->getBuiltinCallee() && call->getDirectCallee()->getName().starts_with("__sync_");
}

} // namespace

Marker Rewriter::markerAt(Mark mark, const Expr *expression, Layout layout, StringRef relaxation) {
    Marker marker{mark, std::move(layout), places.siteOf(expression->getExprLoc(), expression), relaxation.str()};
    marker.argument = argumentNumber;
    return marker;
}

// Empty for a value that is exact, or that comes from no memory at all.
StringRef Rewriter::reasonToRelaxValue(const Expr *value) {
    QualType type = value->getType();
    if (!value->isPRValue() || type.isNull())
        return {};
    if (const Expr *object = operandOf(value, UO_AddrOf))
        return layoutBehind(value).callable().empty() || isConversionThroughUnion(object)
                   ? ""
                   : places.reasonFromStorage(object);
    const auto *conversion = dyn_cast<CastExpr>(value);
    if (conversion && conversion->getCastKind() == CK_FunctionToPointerDecay)
        return isStoredReference(conversion->getSubExpr()) ? reason::reference : "";
    if (conversion && conversion->getCastKind() == CK_ArrayToPointerDecay)
        return layoutBehind(value).callable().empty() ? "" : places.reasonFromStorage(conversion->getSubExpr());
    if (!isFunctionPointer(type) && !isMemberFunctionPointer(type) && !type->isRecordType())
        return {};

    if (isa<AtomicExpr>(value) || isSyncBuiltin(value))
        return reason::atomic;
    if (isTrivialCopy(value))
        return places.reasonToRelaxRead(cast<CXXConstructExpr>(value)->getArg(0));
    if (const auto *arithmetic = dyn_cast<BinaryOperator>(value); arithmetic && arithmetic->isAdditiveOp())
        return reason::fromData;
    switch (conversion ? conversion->getCastKind() : CK_NoOp) {
    case CK_LValueToRValue:
        return places.reasonToRelaxRead(conversion->getSubExpr());
    case CK_AtomicToNonAtomic:
        return reason::atomic;
    case CK_BitCast:
    case CK_IntegralToPointer:
        if (conversion->getSubExpr()->isEvaluatable(context))
            return {};
        [[fallthrough]];
    case CK_LValueToRValueBitCast:
        return isFunctionPointer(conversion->getSubExpr()->getType()) && isFunctionPointer(type) &&
                       conversion->getCastKind() == CK_BitCast
                   ? ""
                   : reason::fromData;
    default:
        return {};
    }
}

Names Rewriter::namesOfValue(const Expr *value) {
    if (!value->isPRValue() || value->getType().isNull())
        return {};
    const Expr *object = isTrivialCopy(value) ? cast<CXXConstructExpr>(value)->getArg(0) : loadedBy(value);
    return object && !types.layoutOf(value->getType()).callable().empty() ? places.namesOfRead(object) : Names();
}

Expr *Rewriter::markValue(Expr *expression, Use use, StringRef relaxation) {
    QualType type = expression->getType();
    if (type.isNull() || isa<ImplicitValueInitExpr, NoInitExpr>(expression))
        return expression;
    if (const auto *call = dyn_cast<CallExpr>(expression); call && mayBeForeign(call) && !isFunctionPointer(type))
        expression = offered(expression, Mark::OfferResult);

    if (!expression->isPRValue())
        return markThreadLocal(markReferenceCast(expression));
    if (isFunctionPointer(type))
        return markFunctionPointer(expression, use, relaxation);
    if (isMemberFunctionPointer(type))
        return markMemberPointer(expression, use, relaxation);
    if (type->isRecordType())
        return markAggregate(expression, use, relaxation);
    if (type->isPointerType())
        return markPointer(expression, use, relaxation);
    return expression;
}

Expr *Rewriter::markFunctionPointer(Expr *value, Use use, StringRef relaxation) {
    if (use == Use::Print)
        return value;
    const Expr *loaded = loadedBy(value);
    if (loaded && loaded->getType().hasAddressSpace())
        relaxation = reason::castStorage;
    // Assembly finds a register variable by its name, which a marker would hide.
    const auto *name = dyn_cast_or_null<DeclRefExpr>(loaded);
    if (name && name->getDecl()->hasAttr<AsmLabelAttr>() &&
        cast<VarDecl>(name->getDecl())->getStorageClass() == SC_Register)
        loaded = nullptr;
    Marker marker = markerAt(use == Use::Call ? Mark::LoadForCall : Mark::LoadForPass, value, {}, relaxation);
    if (loaded || !relaxation.empty()) {
        marker.site.names = readNames;
        value = build.aroundValue(value, marker);
    } else if (isa<CallExpr>(value) && use == Use::Return) {
        // The result's doubt is left for our own caller to receive, so the call can be a tail call.
        return value;
    } else if (isa<CallExpr, VAArgExpr, StmtExpr, ExprWithCleanups>(value)) {
        value = build.aroundValue(value, {Mark::Arrival, {}, marker.site});
    }
    std::optional<Mark> consumer = consumerFor(use);
    if (!consumer)
        return value;
    marker.mark = *consumer;
    marker.reason.clear();
    return build.aroundValue(value, marker);
}

// A member pointer has two words, so its voucher is sent when it is read, and received where it is stored or called.
Expr *Rewriter::markMemberPointer(Expr *value, Use use, StringRef relaxation) {
    Site site = places.siteOf(value->getExprLoc(), value);
    bool isCalled = use == Use::Call && !value->isEvaluatable(context);
    if (auto *load = dyn_cast<CastExpr>(value); loadedBy(load) && use != Use::Inspect)
        load->setSubExpr(markSource(load->getSubExpr(), use == Use::Return ? Mark::SendBack : Mark::Send, relaxation));
    if (!stores(use) && !isCalled)
        return value;
    Marker marker{
        isCalled ? Mark::CallMember : Mark::StoreMember, {}, isCalled || use == Use::StoreRelaxed ? site : Site()};
    return build.valueOf(build.aroundObject(build.inTemporary(value), marker));
}

Expr *Rewriter::markSource(Expr *object, Mark mark, StringRef relaxation) {
    Layout layout = types.layoutOf(object->getType());
    // A constant that is not really used may have no storage.
    const auto *name = dyn_cast<DeclRefExpr>(object->IgnoreParens());
    bool isFolded = name && name->isNonOdrUse() && !object->getType()->isRecordType();
    if (layout.empty() || isFolded)
        return object;
    Marker marker = markerAt(mark, object, layout, relaxation);
    marker.site.names = readNames;
    llvm::append_range(marker.site.names, types.memberNamesOf(object->getType()));
    return build.aroundObject(object, marker);
}

// For an object that is about to be copied for this use.
Expr *Rewriter::markCopy(Expr *object, Use use, StringRef relaxation) {
    if (SlotTypes::travelsAsBytes(object->getType()) && (use == Use::Send || use == Use::Return))
        return markSource(object, use == Use::Send ? Mark::Send : Mark::SendBack, relaxation);
    if (use == Use::StoreRelaxed && !types.layoutOf(object->getType()).callable().empty())
        object = markSource(object, Mark::Part, relaxation);
    Names names = readNames;
    if (use == Use::Assign)
        llvm::append_range(names, destinationNames);
    llvm::SaveAndRestore copying(readNames, std::move(names));
    return markSource(object, Mark::CopySource, relaxation);
}

// Clang may take the value of an assignment from either side, with no expression to mark, so it arrives as a result
// does.
Expr *Rewriter::sentAgain(Expr *value) {
    if (types.layoutOf(value->getType()).verifiable().empty())
        return value;
    return build.valueOf(markCopy(markSource(build.inTemporary(value), Mark::SendInPlace, {}), Use::Store, {}));
}

Expr *Rewriter::markAggregate(Expr *value, Use use, StringRef relaxation) {
    Layout layout = types.layoutOf(value->getType());
    if (layout.empty())
        return value;
    if (Stmt **object = copiedObjectOf(value)) {
        *object = markCopy(cast<Expr>(*object), use, relaxation);
        return value;
    }
    if (!SlotTypes::travelsAsBytes(value->getType()) || layout.recorded().empty())
        return value;

    bool isCall = isa<CallExpr>(value);
    bool isBuiltInPlace = isCall && types.isReturnedInMemory(value->getType());
    bool wasSent =
        relaxation.empty() && !isBuiltInPlace && (isa<CallExpr, VAArgExpr, ConstantExpr>(value) || isAssignment(value));
    // A result that is returned at once leaves its doubts to our own caller, so its call can be a tail call.
    if (wasSent && ((isCall && use == Use::Return) || (!isCall && use == Use::Inspect)))
        return value;
    // Where C assigns such a result, Clang would copy it from a temporary of its own.
    bool isCopied = isBuiltInPlace && !context.getLangOpts().CPlusPlus && use != Use::Store && use != Use::Inspect;
    bool isChecked = use == Use::Send || use == Use::Return || (use == Use::StoreRelaxed && !isa<InitListExpr>(value));
    if (!wasSent && !isCopied && !isChecked && relaxation.empty())
        return value;
    Expr *object = build.inTemporary(value);
    if (wasSent)
        object = build.aroundObject(object, {Mark::Receive, layout});
    return build.valueOf(use == Use::Inspect ? object : markCopy(object, use, relaxation));
}

Expr *Rewriter::markThreadLocal(Expr *object) {
    const auto *variable = dyn_cast_or_null<VarDecl>(declarationNamedBy(object));
    if (!variable || variable->getTLSKind() == VarDecl::TLS_None || variable->getType()->isReferenceType())
        return object;
    Layout layout = types.layoutOf(variable->getType())
                        .only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER, BAILEY_SLOT_VTABLE});
    bool startsZeroed =
        !context.getLangOpts().CPlusPlus && variable->getDefinition() && !variable->getDefinition()->hasInit();
    return layout.empty() || startsZeroed ? object : build.aroundObject(object, {Mark::ThreadLocal, layout});
}

Expr *Rewriter::relaxedObject(Expr *object, StringRef relaxation) {
    Layout layout = types.layoutOf(object->getType()).callable();
    if (layout.empty() || !object->isGLValue())
        return object;
    return build.aroundObject(object, markerAt(Mark::Relax, object, layout, relaxation));
}

} // namespace bailey
