// Calls that allocate, fill or copy whole objects with checked data. The IR is the same for memcpy(s, ...) and
// memcpy(s->name, ...), so the pointer's type as written decides what a call may define.
#include "frontend/PointerOrigin.h"
#include "frontend/data/DataRewriter.h"
#include "libc/Effects.h"

using namespace clang;

namespace bailey {
namespace {

bool isOnlyRead(const Stmt *statement, const VarDecl *variable) {
    if (!statement || isa_and_nonnull<DeclRefExpr>(loadedBy(statement)))
        return true;
    if (const auto *name = dyn_cast<DeclRefExpr>(statement))
        return name->getDecl() != variable;
    return llvm::all_of(statement->children(), [&](const Stmt *child) { return isOnlyRead(child, variable); });
}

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

bool usesOffsetOf(const Stmt *size) {
    return size && (isa<OffsetOfExpr>(size) || llvm::any_of(size->children(), usesOffsetOf));
}

bool isStreamRead(const CallExpr *call) {
    const auto *method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
    return method && method->getIdentifier() && method->getName() == "read" && call->getNumArgs() == 2 &&
           method->getParent()->isInStdNamespace() && method->getParent()->getName() == "basic_istream";
}

// `size_t bytes = count * sizeof *p` says as much as the product would in the call itself.
bool countsObjects(const ASTContext &context, const Expr *size, QualType type) {
    const VarDecl *variable = variableOf(size->IgnoreParenCasts());
    const auto *function = variable ? dyn_cast<FunctionDecl>(variable->getDeclContext()) : nullptr;
    if (function && !isa<ParmVarDecl>(variable) && variable->hasInit() && isOnlyRead(function->getBody(), variable))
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

// The arguments that may be the factors of the size. Nothing if that cannot be told.
std::optional<unsigned> allocatedSizeArguments(const ASTContext &context, const CallExpr *call, QualType type) {
    constexpr unsigned mostArguments = 8;
    bool hasTwoFactors = hasInName(call, "calloc") || hasInName(call, "array");
    unsigned integers = 0;
    for (unsigned index = 0; index < std::min(call->getNumArgs(), mostArguments); index++) {
        QualType argument = call->getArg(index)->getType();
        // Any other may take more or less than one place in the call that the passes see.
        if (!argument->isIntegerType() && !argument->isPointerType() && !call->getArg(index)->isGLValue())
            return std::nullopt;
        bool isInteger = argument->isIntegerType() && call->getArg(index)->isPRValue();
        integers |= unsigned(isInteger) << index;
        if (isInteger && !hasTwoFactors && countsObjects(context, call->getArg(index), type))
            return 1U << index;
    }
    return llvm::popcount(integers) <= (hasTwoFactors ? 2 : 1) ? std::optional(integers) : std::nullopt;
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
    Mark written = fillsWithZeroes(context, call, function) ? Mark::Zeroed : Mark::CopiedTo;
    if (function.destination >= 0 && !(function.effect == Effect::Fill && markTail(call, function.sizeArguments)))
        markBuffer(call, function.destination, function.effect == Effect::Input ? Mark::ReadInto : written,
                   function.sizeArguments);
    if (isStreamRead(call))
        markBuffer(call, 0, Mark::ReadInto, 0b10);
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
    const Expr *pointer = cast<Expr>(place);
    if (!pointer->getType()->isPointerType())
        return;
    auto elementOf = [this](const Expr *expression) {
        QualType type = pointeeOf(expression->getType());
        return !type.isNull() && type->isVariableArrayType() ? context.getBaseElementType(type) : type;
    };
    bool viaBytes = false;
    while (isa<CastExpr>(pointer) && !arrayBehind(pointer) && !types.holdsData(elementOf(pointer))) {
        const Expr *operand = cast<CastExpr>(pointer)->getSubExpr();
        if (operand->isGLValue() || !operand->getType()->isPointerType())
            return;
        viaBytes |= !pointer->getType()->isVoidPointerType();
        pointer = slots.inside(operand);
    }
    QualType type = elementOf(pointer);
    const Expr *named = objectBehind(pointer);
    if (!types.holdsData(type))
        return;
    // Programs cast whole objects to bytes, and so do overflows. Only the first kind says sizeof.
    bool isCounted = anyCountsObjects(context, call, sizeArguments, type);
    if (viaBytes && !isCounted)
        return;
    bool isBounded = named && hasKnownEnd(slots.inside(named));
    Marker marker = markerFor(isBounded && mark == Mark::Zeroed ? Mark::CopiedTo : mark, call, type);
    marker.sizeArguments = sizeArguments << isa<CXXMemberCallExpr>(call);
    if (isBounded)
        marker.sizeLimit = sizeOf(context, named->getType());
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
    // Some programs allocate only the start of a struct, so nothing is read unless the size is known.
    std::optional<unsigned> arguments = allocatedSizeArguments(context, call, type);
    if (!arguments)
        return nullptr;
    Marker marker = markerFor(hasInName(call, "realloc") ? Mark::Reallocated : Mark::Allocated, call, type);
    marker.sizeArguments = *arguments << isa<CXXMemberCallExpr>(call);
    if (anyCountsObjects(context, call, *arguments, type))
        marker.sizeLimit = UINT64_MAX;
    return build.aroundValue(conversion, marker);
}

} // namespace bailey
