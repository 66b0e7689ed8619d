// Marks values that hold code: function pointers, member pointers and the aggregates around them.
#include "frontend/Rewriter.h"

using namespace clang;

namespace bailey {
namespace {

CastExpr *asLoad(Expr *value) {
    auto *conversion = dyn_cast<CastExpr>(value);
    return conversion && conversion->getCastKind() == CK_LValueToRValue ? conversion : nullptr;
}

// The value was checked on its way here, and comes with no records.
bool arrivesAsBytes(const Expr *value) {
    const auto *operation = dyn_cast<BinaryOperator>(value);
    return isa<CallExpr, VAArgExpr, ConstantExpr, AtomicExpr, MemberExpr>(value) ||
           (operation && operation->getOpcode() == BO_Assign);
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
    return {mark, std::move(layout), places.siteOf(expression->getExprLoc(), expression), relaxation.str()};
}

// Empty for a value that is exact, or that comes from no memory at all.
StringRef Rewriter::reasonToRelaxValue(const Expr *value) {
    QualType type = value->getType();
    if (!value->isPRValue() || type.isNull())
        return {};
    if (const auto *address = dyn_cast<UnaryOperator>(value); address && address->getOpcode() == UO_AddrOf)
        return layoutBehind(value).callable().empty() || isConversionThroughUnion(address->getSubExpr())
                   ? ""
                   : places.reasonFromStorage(address->getSubExpr());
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

Expr *Rewriter::markValue(Expr *expression, Use use, StringRef relaxation) {
    QualType type = expression->getType();
    if (type.isNull() || isa<ImplicitValueInitExpr, NoInitExpr>(expression))
        return expression;
    if (const auto *call = dyn_cast<CallExpr>(expression); call && mayBeForeign(call) && !isFunctionPointer(type))
        expression = lent(expression, Mark::LendResult);

    if (!expression->isPRValue())
        return markThreadLocal(expression);
    if (use == Use::StoreChecked && !type->isRecordType())
        use = Use::Store;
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
    CastExpr *load = asLoad(value);
    if (load && load->getSubExpr()->getType().hasAddressSpace())
        relaxation = reason::castStorage;
    // Assembly finds a register variable by its name, which a marker would hide.
    const auto *name = load ? dyn_cast<DeclRefExpr>(load->getSubExpr()->IgnoreParens()) : nullptr;
    if (name && name->getDecl()->hasAttr<AsmLabelAttr>() &&
        cast<VarDecl>(name->getDecl())->getStorageClass() == SC_Register)
        load = nullptr;
    if (load || !relaxation.empty())
        value = build.aroundValue(
            value, markerAt(use == Use::Call ? Mark::LoadForCall : Mark::LoadForPass, value, {}, relaxation));
    return use == Use::Store ? build.aroundValue(value, {Mark::Store}) : value;
}

Expr *Rewriter::markMemberPointer(Expr *value, Use use, StringRef relaxation) {
    if (CastExpr *load = asLoad(value))
        load->setSubExpr(markSource(load->getSubExpr(), Mark::Send, relaxation));
    if (use != Use::Store)
        return value;
    return build.valueOf(build.aroundObject(build.inTemporary(value), {Mark::StoreMember}));
}

Expr *Rewriter::markSource(Expr *object, Mark mark, StringRef relaxation) {
    Layout layout = types.layoutOf(object->getType());
    // A constant that is not really used may have no storage.
    const auto *name = dyn_cast<DeclRefExpr>(object->IgnoreParens());
    bool isFolded = name && name->isNonOdrUse() && !object->getType()->isRecordType();
    if (layout.empty() || isFolded)
        return object;
    return build.aroundObject(object, markerAt(mark, object, layout, relaxation));
}

Expr *Rewriter::copyOfTrusted(Expr *object) {
    return markSource(build.aroundObject(object, {Mark::Receive, types.layoutOf(object->getType())}), Mark::CopySource,
                      {});
}

Expr *Rewriter::markAggregate(Expr *value, Use use, StringRef relaxation) {
    Layout layout = types.layoutOf(value->getType());
    if (layout.empty())
        return value;
    bool asBytes = SlotTypes::travelsAsBytes(value->getType());
    if (use == Use::StoreChecked && asBytes && !layout.verifiable().empty())
        return build.valueOf(copyOfTrusted(build.inTemporary(markAggregate(value, Use::Send, relaxation))));
    bool sending = use == Use::Send && asBytes;
    Mark copy = sending ? Mark::Send : Mark::CopySource;

    if (CastExpr *load = asLoad(value)) {
        load->setSubExpr(markSource(load->getSubExpr(), copy, relaxation));
        return value;
    }
    if (auto *construction = dyn_cast<CXXConstructExpr>(value);
        isTrivialCopy(value) && !(construction->isElidable() && context.getLangOpts().ElideConstructors)) {
        construction->setArg(0, markSource(construction->getArg(0), copy, relaxation));
        return value;
    }
    if (!asBytes || layout.recorded().empty())
        return value;

    if (!relaxation.empty())
        return build.valueOf(markSource(build.inTemporary(value), copy, relaxation));
    if (arrivesAsBytes(value) && !(isa<CallExpr>(value) && types.isBuiltInPlace(value->getType()))) {
        if (sending || use == Use::Inspect)
            return value;
        return build.valueOf(copyOfTrusted(build.inTemporary(value)));
    }
    return sending ? build.valueOf(markSource(build.inTemporary(value), copy, {})) : value;
}

Expr *Rewriter::markThreadLocal(Expr *object) {
    const ValueDecl *named = nullptr;
    if (const auto *name = dyn_cast<DeclRefExpr>(object))
        named = name->getDecl();
    else if (const auto *member = dyn_cast<MemberExpr>(object))
        named = member->getMemberDecl();
    const auto *variable = dyn_cast_or_null<VarDecl>(named);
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
