// Calls that fill or copy whole objects with checked data. The IR is the same for memcpy(s, ...) and
// memcpy(s->name, ...), so the pointer's type as written decides what a call may define.
#include "frontend/data/CallSizes.h"
#include "frontend/data/DataRewriter.h"
#include "libc/Effects.h"

using namespace clang;

namespace bailey {
namespace {

bool fillsWithZeroes(const ASTContext &context, const CallExpr *call, const LibraryFunction &function) {
    if (function.effect != Effect::Fill)
        return false;
    bool takesValue = !(function.sizeArguments & 0b10);
    std::optional<llvm::APSInt> value = call->getArg(1)->getIntegerConstantExpr(context);
    return !takesValue || (value && value->isZero());
}

// For &object, or an array that has decayed.
const Expr *objectBehind(const Expr *pointer) {
    const Expr *object = operandOf(pointer, UO_AddrOf);
    return object ? object : arrayBehind(pointer);
}

bool isStreamRead(const CallExpr *call) {
    const auto *method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
    return method && method->getIdentifier() && method->getName() == "read" && call->getNumArgs() == 2 &&
           method->getParent()->isInStdNamespace() && method->getParent()->getName() == "basic_istream";
}

} // namespace

void DataRewriter::markLibraryCall(CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (callee && callee->getIdentifier() && callee->getName() == "__bailey_data_check" && call->getNumArgs() == 2) {
        call->setArg(0, build.aroundValue(rewritten(call->getArg(0)), markerAt(Mark::CheckBytes, call, {})));
        return;
    }
    LibraryFunction function = libraryFunctionOf(call);
    if (function.source >= 0)
        markBuffer(call, function.source, Mark::CopiedFrom, function.sizeArguments);
    Mark written = fillsWithZeroes(context, call, function) ? Mark::Zeroed : Mark::CopiedTo;
    if (function.destination >= 0 && !(function.effect == Effect::Fill && markTail(call, function.sizeArguments)))
        markBuffer(call, function.destination, function.effect == Effect::Input ? Mark::ReadInto : written,
                   function.sizeArguments);
    if (isStreamRead(call))
        markBuffer(call, 0, Mark::ReadInto, 0b10);
    else if (function.effect == Effect::Unknown)
        markLentObjects(call);
    markBytes(call);
}

// memset(&s.first, 0, sizeof s - offsetof(S, first)) runs on from one member into the next, and says so.
bool DataRewriter::markTail(CallExpr *call, unsigned sizeArguments) {
    const Expr *size = call->getArg(llvm::countr_zero(sizeArguments));
    const Expr *pointer = slots.inside(call->getArg(0));
    while (isa<CastExpr>(pointer) && !arrayBehind(pointer))
        pointer = slots.inside(cast<CastExpr>(pointer)->getSubExpr());
    const FieldDecl *field = fieldNamedBy(objectBehind(pointer));
    if (!field || !usesOffsetOf(size) || !size->isIntegerConstantExpr(context))
        return false;
    uint64_t offset = context.getFieldOffset(field) / context.getCharWidth();
    Layout tail = types.fixedPartOf(field->getParent());
    tail.size -= offset;
    tail.runs.clear();
    for (const FieldDecl *later : field->getParent()->fields())
        if (later->getFieldIndex() >= field->getFieldIndex())
            tail.add(types.fieldLayout(later), -offset);
    if (tail.empty())
        return false;
    Marker marker = markerAt(Mark::CopiedTo, call, tail);
    marker.sizeArguments = sizeArguments;
    call->setArg(0, build.aroundValue(rewritten(call->getArg(0)), marker));
    return true;
}

// An atomic operation on a whole struct may fill any of its operands.
void DataRewriter::markAtomicOperands(Stmt *operation) {
    for (Stmt *&child : operation->children()) {
        QualType type = pointeeOf(cast<Expr>(child)->getType());
        if (types.holdsData(type) && !type.isConstQualified())
            child = build.aroundValue(rewritten(cast<Expr>(child)), markerFor(Mark::Assigned, operation, type));
    }
}

void DataRewriter::markBuffer(CallExpr *call, unsigned argument, Mark mark, unsigned sizeArguments) {
    Stmt *&place = slots.inside(argumentOf(call, argument));
    bool viaBytes = false;
    const Expr *pointer = objectsBehind(cast<Expr>(place), viaBytes);
    if (!pointer)
        return;
    QualType type = elementOf(context, pointer);
    // Programs cast whole objects to bytes, and so do overflows. Only the first kind says sizeof.
    bool isCounted = anyCountsObjects(context, call, sizeArguments, type);
    if (viaBytes && !isCounted)
        return;
    bool isBounded = boundBehind(pointer).has_value();
    Marker marker = markerBehind(isBounded && mark == Mark::Zeroed ? Mark::CopiedTo : mark, call, pointer);
    marker.sizeArguments = sizeArguments << isa<CXXMemberCallExpr>(call);
    if (!isBounded && isCounted)
        marker.sizeLimit = UINT64_MAX;
    place = build.aroundValue(rewritten(cast<Expr>(place)), marker);
}

// The pointer as it was before any casts, if it is one to objects with checked data.
const Expr *DataRewriter::objectsBehind(const Expr *pointer, bool &viaBytes) const {
    if (!pointer->getType()->isPointerType())
        return nullptr;
    while (isa<CastExpr>(pointer) && !arrayBehind(pointer) && !types.holdsData(elementOf(context, pointer))) {
        const Expr *operand = cast<CastExpr>(pointer)->getSubExpr();
        if (operand->isGLValue() || !operand->getType()->isPointerType())
            return nullptr;
        viaBytes |= !pointer->getType()->isVoidPointerType();
        pointer = slots.inside(operand);
    }
    return types.holdsData(elementOf(context, pointer)) ? pointer : nullptr;
}

std::optional<uint64_t> DataRewriter::boundBehind(const Expr *pointer) const {
    const Expr *named = objectBehind(pointer);
    return named && hasKnownEnd(slots.inside(named)) ? std::optional(sizeOf(context, named->getType())) : std::nullopt;
}

Marker DataRewriter::markerBehind(Mark mark, const Stmt *place, const Expr *pointer) {
    Marker marker = markerFor(mark, place, elementOf(context, pointer));
    marker.sizeLimit = boundBehind(pointer).value_or(marker.sizeLimit);
    return marker;
}

} // namespace bailey
