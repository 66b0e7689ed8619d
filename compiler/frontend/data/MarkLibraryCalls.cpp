// Calls that allocate, fill or copy whole objects with checked data. The IR is the same for memcpy(s, ...) and
// memcpy(s->name, ...), so the pointer's type as written decides what a call may define.
#include "frontend/LibraryFunctions.h"
#include "frontend/data/DataRewriter.h"

using namespace clang;

namespace bailey {
namespace {

// `size_t bytes = count * sizeof *p` says as much as the product would in the call itself.
bool countsObjects(const ASTContext &context, const Expr *size, QualType type) {
    const auto *name = dyn_cast<DeclRefExpr>(size->IgnoreParenCasts());
    const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (variable && !isa<ParmVarDecl>(variable) && variable->hasInit())
        size = variable->getInit();
    return isMultipleOfSize(context, size, type);
}

bool anyCountsObjects(const ASTContext &context, const CallExpr *call, unsigned arguments, QualType type) {
    for (unsigned index = 0; index < call->getNumArgs(); index++)
        if (((arguments >> index) & 1) && countsObjects(context, call->getArg(index), type))
            return true;
    return false;
}

const NamedDecl *calleeOf(const CallExpr *call) {
    return dyn_cast_or_null<NamedDecl>(call->getCalleeDecl());
}

bool hasInName(const CallExpr *call, StringRef part) {
    const NamedDecl *callee = calleeOf(call);
    return callee && callee->getIdentifier() && callee->getName().contains_insensitive(part);
}

// The arguments whose product is the size, if that is written as a number of objects.
unsigned allocatedSizeArguments(const ASTContext &context, const CallExpr *call, QualType type) {
    bool hasTwoFactors = hasInName(call, "calloc") || hasInName(call, "array");
    bool isMember = isa<CXXMemberCallExpr>(call);
    unsigned integers = 0;
    for (unsigned index = 0; index < std::min(call->getNumArgs(), 8U); index++) {
        QualType argument = call->getArg(index)->getType();
        if (!argument->isIntegerType() && !argument->isPointerType())
            return 0;
        integers |= unsigned(argument->isIntegerType()) << index;
        if (!hasTwoFactors && countsObjects(context, call->getArg(index), type))
            return 1U << (index + isMember);
    }
    return hasTwoFactors && llvm::popcount(integers) <= 2 && anyCountsObjects(context, call, integers, type)
               ? integers << isMember
               : 0;
}

} // namespace

void DataRewriter::markLibraryCall(CallExpr *call) {
    const NamedDecl *callee = calleeOf(call);
    if (callee && callee->getIdentifier() && callee->getName() == "__bailey_data_check" && call->getNumArgs() == 2) {
        call->setArg(0, build.aroundValue(rewritten(call->getArg(0)), markerAt(Mark::CheckBytes, call, {})));
        return;
    }
    LibraryFunction function = libraryFunctionOf(call);
    if (function.source >= 0)
        markBuffer(call, function.source, Mark::CopiedFrom, function.sizeArguments);
    if (function.destination >= 0)
        markBuffer(call, function.destination, function.effect == Effect::Input ? Mark::ReadInto : Mark::CopiedTo,
                   function.sizeArguments);
}

void DataRewriter::markBuffer(CallExpr *call, unsigned argument, Mark mark, unsigned sizeArguments) {
    Stmt *&place = slots.inside(argumentOf(call, argument));
    const Expr *pointer = cast<Expr>(place);
    if (!pointer->getType()->isPointerType())
        return;
    bool viaBytes = false;
    for (; isa<CastExpr>(pointer) && !arrayBehind(pointer) && !types.holdsData(pointeeOf(pointer->getType()));) {
        const Expr *operand = cast<CastExpr>(pointer)->getSubExpr();
        if (operand->isGLValue() || !operand->getType()->isPointerType())
            return;
        viaBytes |= !pointer->getType()->isVoidPointerType();
        pointer = slots.inside(operand);
    }
    QualType type = pointeeOf(pointer->getType());
    if (!types.holdsData(type))
        return;
    // Programs cast whole objects to bytes, and so do overflows. Only the first kind says sizeof.
    bool isCounted = anyCountsObjects(context, call, sizeArguments, type);
    if (viaBytes && !isCounted)
        return;
    Marker marker = markerFor(mark, call, type);
    marker.sizeArguments = sizeArguments;
    const Expr *array = arrayBehind(pointer);
    if (array && array->getType()->isConstantArrayType() && sizeOf(context, array->getType()) > marker.layout.size)
        marker.sizeLimit = sizeOf(context, array->getType());
    else if (isCounted)
        marker.sizeLimit = UINT64_MAX;
    place = build.aroundValue(rewritten(cast<Expr>(place)), marker);
}

// Null unless the conversion gives newly allocated memory a type with checked data.
Expr *DataRewriter::markAllocation(CastExpr *conversion) {
    const auto *call = dyn_cast<CallExpr>(slots.inside(conversion->getSubExpr()));
    QualType from = pointeeOf(conversion->getSubExpr()->getType());
    QualType type = pointeeOf(conversion->getType());
    if (!call || conversion->getCastKind() != CK_BitCast || from.isNull() || !(from->isVoidType() || isByte(from)) ||
        !types.holdsData(type))
        return nullptr;
    const NamedDecl *callee = calleeOf(call);
    if (!hasInName(call, "alloc") && !(callee && callee->hasAttr<RestrictAttr>()))
        return nullptr;
    Marker marker = markerFor(hasInName(call, "realloc") ? Mark::Reallocated : Mark::Allocated, call, type);
    marker.sizeArguments = allocatedSizeArguments(context, call, type);
    if (marker.sizeArguments)
        marker.sizeLimit = UINT64_MAX;
    return build.aroundValue(conversion, marker);
}

} // namespace bailey
