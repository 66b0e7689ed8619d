// Pointers through which a slot can be written as something else.
#include "frontend/slots/Rewriter.h"

using namespace clang;

namespace bailey {

Layout Rewriter::layoutBehind(const Expr *pointer) {
    const Expr *array = arrayBehind(pointer);
    return types.layoutOf(array && array->getType()->isConstantArrayType() ? array->getType()
                                                                           : pointeeOf(pointer->getType()));
}

Expr *Rewriter::relaxedPointer(Expr *pointer, const Layout &layout, StringRef relaxation) {
    Layout callable = layout.callable();
    return callable.empty() ? pointer
                            : build.aroundValue(pointer, markerAt(Mark::Relax, pointer, callable, relaxation));
}

Expr *Rewriter::markPointer(Expr *pointer, Use use, StringRef relaxation) {
    if (use == Use::Inspect || pointeeOf(pointer->getType()).isNull())
        return pointer;
    // The pointer's receiver would check the slot against its record, which a relaxed place does not keep up to date.
    if (!relaxation.empty() && use != Use::Dereference)
        return relaxedPointer(pointer, layoutBehind(pointer), relaxation);
    auto *conversion = dyn_cast<CastExpr>(pointer);
    if (conversion && conversion->getCastKind() == CK_BitCast)
        pointer = markPointerCast(conversion, use);
    return use == Use::Send && !build.made(pointer) ? relaxedIfByOffset(pointer) : pointer;
}

// As in `reinterpret_cast<void *&>(slot)`.
Expr *Rewriter::markReferenceCast(Expr *object) {
    const Expr *slot = operandOf(object, CK_LValueBitCast);
    if (!slot || object->getType().isConstQualified() || !isWordOfData(context, object->getType()) ||
        !isFunctionPointer(slot->getType()))
        return object;
    return build.aroundObject(object,
                              markerAt(Mark::Relax, object, types.layoutOf(slot->getType()), reason::addressCast));
}

Expr *Rewriter::markPointerCast(CastExpr *conversion, Use use) {
    const Expr *operand = conversion->getSubExpr();
    QualType to = pointeeOf(conversion->getType());
    // A cast through void * is still one cast.
    while (const auto *inner = dyn_cast<CastExpr>(operand->IgnoreParens())) {
        if (!inner->getType()->isVoidPointerType() ||
            (inner->getCastKind() != CK_BitCast && inner->getCastKind() != CK_NoOp))
            break;
        operand = inner->getSubExpr();
    }
    QualType from = pointeeOf(operand->getType());
    if (from.isNull())
        return conversion;
    const Expr *array = arrayBehind(operand);
    uint64_t elements = array && array->getType()->isConstantArrayType()
                            ? context.getAsConstantArrayType(array->getType())->getZExtSize()
                            : 1;

    // Words of data are about to be read as function pointers.
    if (isFunctionPointer(to)) {
        if (use == Use::Dereference || !isWordOfData(context, from))
            return conversion;
        return relaxedPointer(conversion, types.layoutOf(to).repeated(elements), reason::castStorage);
    }

    Layout layout = layoutBehind(operand).callable();
    if (layout.empty() || to.isConstQualified() || !types.layoutOf(to).callable().empty())
        return conversion;
    // Programs cast whole objects to bytes all the time, and so do overflows. Only these casts single out the slots.
    bool isOneSlot = (isFunctionPointer(from) || isMemberFunctionPointer(from)) && !array;
    bool asWords = isFunctionPointer(context.getBaseElementType(from)) && isWordOfData(context, to);
    bool isTableOfSlots = to->isVoidPointerType() && layout.slotCount() * wordBytes == layout.size;
    if ((isOneSlot && (operandOf(operand->IgnoreParens(), UO_AddrOf) || to->isVoidType())) || asWords ||
        isTableOfSlots || (to->isVoidPointerType() && use == Use::Send))
        return relaxedPointer(conversion, layout, reason::addressCast);
    return conversion;
}

} // namespace bailey
