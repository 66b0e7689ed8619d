// Calls to the functions of libc/Effects.h.
#include "common/Compat.h"
#include "frontend/slots/Rewriter.h"
#include "libc/Effects.h"

using namespace clang;

namespace bailey {
namespace {

// Whether `size` bytes at such a pointer are numbers or slot-free objects. A struct may head a larger object, and bytes
// and words serve as storage for anything.
bool isPlainData(const ASTContext &context, SlotTypes &types, QualType type, const Expr *size) {
    if (type.isNull() || type->isIncompleteType() || !type->isConstantSizeType() ||
        isByte(context.getBaseElementType(type)))
        return false;
    QualType element = context.getBaseElementType(type);
    if (element->isArithmeticType() && (element->isFloatingType() || context.getTypeSize(element) < 64))
        return true;
    return element->isRecordType() && types.layoutOf(type).empty() && isMultipleOfSize(context, size, type);
}

} // namespace

bool Rewriter::rewriteLibraryCall(CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    LibraryFunction function = libraryFunctionOf(call);
    Effect effect = function.effect;
    // The builtin forms of setjmp and longjmp use a buffer of their own, with another layout.
    bool isJump = effect == Effect::SetJump || effect == Effect::LongJump;
    if (isJump && (callee->getName().starts_with("__builtin_") || !call->getArg(0)->getType()->isPointerType()))
        return false;
    if (effect == Effect::Unknown)
        return false;

    if (effect == Effect::Copy || effect == Effect::Input) {
        bool isByOffset = effect == Effect::Copy && copiesAddressByOffset(call, function.destination, function.source);
        if (effect == Effect::Copy)
            rewriteByteCopy(call, function.destination, function.source);
        else
            rewriteMessage(call, Mark::MessageIn);
        Marker marker{Mark::Adopted, {}, places.siteOf(call->getExprLoc()), isByOffset ? reason::byOffset : ""};
        marker.sizeArguments = function.sizeArguments;
        marker.layout.size = places.isOwnerIgnored() ? 0 : wordBytes;
        if ((isByOffset || places.isOwnerIgnored()) &&
            !pointeeOf(call->getArg(function.destination)->getType()).isNull())
            call->setArg(function.destination, build.aroundValue(call->getArg(function.destination), marker));
        return true;
    }
    if (effect == Effect::Output) {
        rewriteMessage(call, Mark::MessageOut);
        return true;
    }
    if (effect == Effect::Atomic) {
        rewriteAtomic(call);
        return true;
    }
    for (unsigned index = 0; index < call->getNumArgs(); index++) {
        bool isCallback = index < callee->getNumParams() && isFunctionPointer(call->getArg(index)->getType());
        call->setArg(index, isCallback
                                ? rewrittenArgument(call->getArg(index), false)
                                : rewritten(call->getArg(index), isPrinted(call, index) ? Use::Print : Use::Inspect));
    }
    if (isJump) {
        Marker marker{
            effect == Effect::SetJump ? Mark::SetJump : Mark::LongJump, {}, places.siteOf(call->getExprLoc())};
        if (effect == Effect::LongJump && places.isIgnored(call->getExprLoc()))
            marker.reason = reason::ignoreList;
        else if (effect == Effect::LongJump)
            marker.site.names = places.namesOfCode(call->getExprLoc());
        call->setArg(0, build.aroundValue(call->getArg(0), marker));
    }
    return true;
}

// Event loops send themselves structs with callbacks through a pipe, which no record can follow.
void Rewriter::rewriteMessage(CallExpr *call, Mark mark) {
    for (unsigned index = 0; index < call->getNumArgs(); index++) {
        Expr *argument = call->getArg(index);
        bool isBuffer = argument->getType()->isVoidPointerType() || isByte(pointeeOf(argument->getType()));
        const Expr *object = argument->IgnoreParenCasts();
        QualType type =
            isBuffer ? object->getType()->isArrayType() ? object->getType() : pointeeOf(object->getType()) : QualType();
        Layout layout = types.layoutOf(type).callable();
        if (layout.empty() || isFunctionPointer(type)) {
            call->setArg(index, rewrittenArgument(argument, false));
            continue;
        }
        Marker marker = markerAt(mark, argument, layout);
        marker.symbol = context.getBaseElementType(type).getCanonicalType().getUnqualifiedType().getAsString();
        call->setArg(index, build.aroundValue(rewritten(argument, Use::Inspect), marker));
    }
}

// As in memcpy((char *)object + offset, &address, sizeof address).
bool Rewriter::copiesAddressByOffset(const CallExpr *call, unsigned destination, unsigned source) {
    QualType from = writtenPointee(call->getArg(source));
    if (!holdsAddress(from))
        return false;
    std::optional<llvm::APSInt> size = call->getArg(2)->getIntegerConstantExpr(context);
    PointerOrigin origin = originOfPointer(call->getArg(destination));
    // A size that is not known will do if the source is one variable or member.
    const Expr *object = operandOf(call->getArg(source)->IgnoreParenCasts(), UO_AddrOf);
    bool isOneWord = size ? *size == static_cast<int64_t>(wordBytes) : object && !pointerOf(object);
    return isOneWord && origin.stepsInBytes && adoptionAt(origin, !from->isPointerType());
}

void Rewriter::rewriteByteCopy(CallExpr *call, unsigned destination, unsigned source) {
    QualType to = writtenPointee(call->getArg(destination));
    QualType from = writtenPointee(call->getArg(source));
    const Expr *size = call->getArg(2);
    std::optional<llvm::APSInt> constant = size->getIntegerConstantExpr(context);
    uint64_t bytes = constant ? constant->getLimitedValue() : UINT64_MAX;
    Layout target = types.layoutOf(to);
    bool isWholeObject = !target.empty() && bytes == target.size;
    bool sameType = !to.isNull() && !from.isNull() && context.hasSameUnqualifiedType(to, from);
    bool fillsOneSlot = isWholeObject && (isFunctionPointer(to) || isMemberFunctionPointer(to));
    bool isTyped = isWholeObject && sameType && to.isTriviallyCopyableType(context);
    bool mayMoveData = data.holdsData(to) || data.holdsData(from);
    // Checked text is often what an outsider chose, and its records must not follow it into an overflow.
    const Expr *text = call->getArg(source)->IgnoreParenCasts();
    bool isText =
        isa<clang::StringLiteral>(text) || (isByte(from) && text->getType()->isArrayType() && isChecked(text));
    bool movesNoRecords =
        isText || (!mayMoveData && ((bytes < wordBytes && !mayHaveAnnotations(context)) ||
                                    isPlainData(context, types, to, size) || isPlainData(context, types, from, size)));
    bool isPiece = movesNoRecords && !isText && bytes != 0 && bytes < wordBytes && source == 1 &&
                   copiesPartOfObject(call->getArg(destination), call->getArg(source));
    const Expr *object = operandOf(call->getArg(source)->IgnoreParenCasts(), UO_AddrOf);
    StringRef relaxation = isTyped && object ? places.reasonToRelaxRead(object) : "";
    Names names = isTyped && object ? places.namesOfRead(object) : Names();
    if (isTyped)
        llvm::append_range(names, types.memberNamesOf(to));

    for (unsigned index = 0; index < call->getNumArgs(); index++)
        call->setArg(index, rewritten(call->getArg(index), Use::Inspect));
    // The way that POSIX turns a void * into a function pointer.
    if (fillsOneSlot && !isTyped) {
        relaxation = reason::castStorage;
        isTyped = true;
        movesNoRecords = isPiece = false;
    }
    if (isPiece) {
        call->setArg(source, build.aroundValue(call->getArg(source), {Mark::PieceSource, Layout{bytes, {}}}));
        markBound(argumentOf(call, destination));
    }
    if (movesNoRecords)
        return;
    Mark mark = source == 0 ? Mark::BytesSourceFirst : Mark::BytesSource;
    Marker marker = isTyped ? markerAt(mark, call, target, relaxation) : Marker{mark};
    marker.site.names = std::move(names);
    call->setArg(source, build.aroundValue(call->getArg(source), marker));
    if (!isTyped)
        markBound(argumentOf(call, destination));
}

// Whether the object is a member of a struct with checked data. A copy into one is bounded by the member's size.
bool Rewriter::isBesideData(const Expr *object) {
    const FieldDecl *field = fieldNamedBy(object->IgnoreParens());
    return field && !field->getParent()->isUnion() && !mayRunOn(field) &&
           data.holdsData(compat::typeOf(context, field->getParent()));
}

Expr *Rewriter::boundedBy(Expr *pointer, const Expr *object) {
    uint64_t size = sizeOf(context, object->getType());
    // An array of no elements only labels a place in its struct.
    return size ? build.aroundValue(pointer, {Mark::Bound, Layout{size, {}}}) : pointer;
}

// A copy into an array carries no record past the array's end: what lands there is an overflow.
void Rewriter::markBound(Stmt *&destination) {
    auto *pointer = cast<Expr>(destination);
    if (!pointer->getType()->isPointerType() || build.made(pointer))
        return;
    auto *conversion = dyn_cast<CastExpr>(pointer);
    if (conversion && conversion->getCastKind() == CK_ArrayToPointerDecay) {
        const Expr *array = conversion->getSubExpr()->IgnoreParens();
        const FieldDecl *field = fieldNamedBy(array);
        if (array->getType()->isConstantArrayType() &&
            (isa<DeclRefExpr>(array) || (field && !field->getParent()->isUnion() && !isLastField(field)) ||
             isBesideData(array)))
            destination = boundedBy(pointer, array);
        return;
    }
    const Expr *object = operandOf(pointer, UO_AddrOf);
    auto *element = object ? dyn_cast<ArraySubscriptExpr>(const_cast<Expr *>(object)->IgnoreParens()) : nullptr;
    const auto *sum = dyn_cast<BinaryOperator>(pointer);
    if (element)
        markBound(*element->child_begin());
    else if (object && isBesideData(object))
        destination = boundedBy(pointer, object);
    else if (isa<ParenExpr>(pointer) || (sum && sum->getOpcode() == BO_Add) ||
             (conversion && conversion->getCastKind() != CK_LValueToRValue))
        markBound(*pointer->child_begin());
}

} // namespace bailey
