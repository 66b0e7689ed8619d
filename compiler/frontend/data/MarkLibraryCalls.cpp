// Calls that allocate, fill or copy whole objects with checked data. The IR is the same for memcpy(s, ...) and
// memcpy(s->name, ...), so the pointer's type as written decides what a call may define.
#include "frontend/PointerOrigin.h"
#include "frontend/data/DataRewriter.h"
#include "libc/Effects.h"
#include "libc/Names.h"

#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>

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

// The width of the conversion that fills the `wanted` variable argument, if the format is a literal that gives one.
std::optional<uint64_t> scannedWidth(const Expr *format, unsigned wanted) {
    const auto *literal = dyn_cast<StringLiteral>(format->IgnoreParenImpCasts());
    StringRef rest =
        literal && literal->isOrdinary() && !literal->getString().contains('$') ? literal->getString() : "";
    for (unsigned index = 0; !(rest = rest.split('%').second).empty();) {
        if (rest.consume_front("%"))
            continue;
        bool isSkipped = rest.consume_front("*");
        uint64_t width = 0;
        bool hasWidth = !rest.consumeInteger(10, width);
        if (!isSkipped && index++ == wanted)
            return hasWidth && StringRef("sc[").contains(rest.take_front()) ? std::optional(width) : std::nullopt;
        if (rest = rest.ltrim("ml"); rest.consume_front("[^") || rest.consume_front("["))
            rest = rest.substr(rest.find(']', 1));
    }
    return std::nullopt;
}

QualType elementOf(const ASTContext &context, const Expr *pointer) {
    QualType type = pointeeOf(pointer->getType());
    return !type.isNull() && type->isVariableArrayType() ? context.getBaseElementType(type) : type;
}

constexpr unsigned mostArguments = 8;
constexpr uint64_t largestScannedCopy = 4096;

// Any other may take more or less than one place in the call that the passes see.
bool hasPlainArguments(const CallExpr *call) {
    return llvm::all_of(call->arguments(), [](const Expr *argument) {
        return argument->getType()->isIntegerType() || argument->getType()->isPointerType() || argument->isGLValue();
    });
}

// A bit for each.
unsigned integerArguments(const CallExpr *call) {
    unsigned integers = 0;
    for (unsigned index = 0; index < std::min(call->getNumArgs(), mostArguments); index++)
        integers |= unsigned(call->getArg(index)->getType()->isIntegerType() && call->getArg(index)->isPRValue())
                    << index;
    return integers;
}

// The bit of the first that is the size of one or more of the objects, or 0.
unsigned countingArgument(const ASTContext &context, const CallExpr *call, QualType type) {
    for (unsigned bit = 1; bit < 1U << mostArguments; bit <<= 1)
        if (anyCountsObjects(context, call, integerArguments(call) & bit, type))
            return bit;
    return 0;
}

// The arguments that are the factors of the size. Nothing if that cannot be told.
std::optional<unsigned> allocatedSizeArguments(const ASTContext &context, const CallExpr *call, QualType type) {
    if (!hasPlainArguments(call))
        return std::nullopt;
    if (const auto *size = calleeOf(call) ? calleeOf(call)->getAttr<AllocSizeAttr>() : nullptr)
        return (1U << size->getElemSizeParam().getASTIndex()) |
               (size->getNumElemsParam().isValid() ? 1U << size->getNumElemsParam().getASTIndex() : 0);
    if (unsigned counting = countingArgument(context, call, type))
        return counting;
    return llvm::popcount(integerArguments(call)) <= 1 ? std::optional(integerArguments(call)) : std::nullopt;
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
    if (function.effect == Effect::Input && function.destination >= 0)
        markRest(call, function.destination, function.sizeArguments);
    if (isStreamRead(call))
        markBuffer(call, 0, Mark::ReadInto, 0b10);
    else if (function.effect == Effect::Unknown)
        markLentObjects(call);
    markScannedScalars(call);
}

// read(file, (char *)&s + done, sizeof s - done) fills some of the object.
void DataRewriter::markRest(CallExpr *call, unsigned argument, unsigned sizeArguments) {
    auto *sum = dyn_cast<BinaryOperator>(slots.inside(call->getArg(argument))->IgnoreParenImpCasts());
    if (!sum || sum->getOpcode() != BO_Add)
        return;
    Stmt *&place = slots.inside(*const_cast<BinaryOperator *>(sum)->child_begin());
    bool viaBytes = false;
    const Expr *pointer = objectsBehind(cast<Expr>(place), viaBytes);
    for (unsigned index = 0; pointer && viaBytes && index < call->getNumArgs(); index++) {
        const auto *size = dyn_cast<BinaryOperator>(call->getArg(index)->IgnoreParenImpCasts());
        if (!((sizeArguments >> index) & 1) || !size || size->getOpcode() != BO_Sub ||
            !countsObjects(context, size->getLHS(), elementOf(context, pointer)))
            continue;
        Marker marker = markerFor(Mark::ReadInto, call, elementOf(context, pointer));
        if (const Expr *named = objectBehind(pointer); named && hasKnownEnd(slots.inside(named)))
            marker.sizeLimit = sizeOf(context, named->getType());
        place = build.aroundValue(rewritten(cast<Expr>(place)), marker);
        return;
    }
}

// A helper that is given objects as bytes, with their size, may fill them. So may libc, as ioctl does, with no size.
void DataRewriter::markLentObjects(CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (isa<CXXOperatorCallExpr>(call) || (callee && callee->getIdentifier() && callee->getName().starts_with("__")))
        return;
    bool isBriefSystemCall =
        callee && callee->isExternC() && context.getSourceManager().isInSystemHeader(callee->getLocation()) &&
        llvm::none_of(call->arguments(), [](const Expr *each) { return each->getType()->isFunctionPointerType(); });
    // With a source of such objects it is a copy, which carries their records.
    if (llvm::any_of(call->arguments(), [this](const Expr *argument) {
            bool viaBytes = false;
            return objectsBehind(slots.inside(argument), viaBytes) &&
                   pointeeOf(argument->getType()).isConstQualified() &&
                   !types.holdsData(pointeeOf(argument->getType()));
        }))
        return;
    for (unsigned index = 0; index < call->getNumArgs(); index++) {
        Stmt *&place = slots.inside(argumentOf(call, index));
        QualType target = pointeeOf(cast<Expr>(place)->getType());
        bool isVariadic = isBriefSystemCall && index >= callee->getNumParams();
        bool viaBytes = false;
        if (target.isNull() || target.isConstQualified() || !(target->isVoidType() || isByte(target) || isVariadic))
            continue;
        const Expr *pointer = objectsBehind(cast<Expr>(place), viaBytes);
        if (!pointer)
            continue;
        QualType type = elementOf(context, pointer);
        const Expr *named = objectBehind(pointer);
        bool isBounded = named && hasKnownEnd(slots.inside(named));
        unsigned size = countingArgument(context, call, type);
        if (!size && !(isBriefSystemCall && isBounded && !viaBytes))
            continue;
        Marker marker = markerFor(Mark::Lent, call, type);
        // A function that returns a pointer may be a realloc, and the size not yet the objects' own.
        if (isBounded) {
            marker.sizeLimit = sizeOf(context, named->getType());
        } else if (hasPlainArguments(call) && !call->getType()->isPointerType() && !call->getType()->isRecordType()) {
            marker.sizeArguments = size << isa<CXXMemberCallExpr>(call);
            marker.sizeLimit = UINT64_MAX;
        }
        place = build.aroundValue(rewritten(cast<Expr>(place)), marker);
    }
}

void DataRewriter::markScannedScalars(CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (!callee || !callee->getIdentifier() || !callee->isExternC() || !callee->isVariadic() ||
        !LibcName(callee->getName()).base.ends_with("scanf"))
        return;
    for (unsigned index = callee->getNumParams(); index < call->getNumArgs(); index++) {
        Expr *pointer = call->getArg(index);
        QualType type = pointeeOf(pointer->getType());
        const Expr *object = operandOf(slots.inside(pointer), UO_AddrOf);
        bool mayBeText = !type.isNull() &&
                         (type->isAnyCharacterType() || context.hasSameType(type, context.getWideCharType())) &&
                         !(object && isa<DeclRefExpr, MemberExpr>(object->IgnoreParens()));
        // Text that could overflow is better left where it was meant to go.
        const Expr *array = arrayBehind(slots.inside(pointer));
        if (mayBeText && array && hasKnownEnd(array) && sizeOf(context, array->getType()) <= largestScannedCopy &&
            scannedWidth(call->getArg(callee->getNumParams() - 1), index - callee->getNumParams())
                    .value_or(UINT64_MAX) < sizeOf(context, array->getType()))
            type = array->getType();
        else if (type.isNull() || !type->isArithmeticType() || mayBeText)
            continue;
        call->setArg(index, pointer = rewritten(pointer));
        if (hasNamedData)
            call->setArg(index, build.aroundValue(pointer, {Mark::Scanned, {sizeOf(context, type), {}}}));
    }
}

void DataRewriter::markScattered(Stmt *statement) {
    auto *assignment = dyn_cast<BinaryOperator>(statement);
    auto *list = dyn_cast<InitListExpr>(statement);
    const RecordDecl *record = list && list->getNumInits() ? list->getType()->getAsRecordDecl() : nullptr;
    const FieldDecl *field = assignment && assignment->getOpcode() == BO_Assign
                                 ? fieldNamedBy(slots.inside(assignment->getLHS()))
                             : record && !record->field_empty() ? *record->field_begin()
                                                                : nullptr;
    if (!field || field->getName() != "iov_base" || !*std::next(statement->child_begin(), assignment != nullptr))
        return;
    Stmt *&place = slots.inside(*std::next(statement->child_begin(), assignment != nullptr));
    bool viaBytes = false;
    const Expr *pointer = objectsBehind(cast<Expr>(place), viaBytes);
    const Expr *data = cast<Expr>(place)->IgnoreParenCasts();
    data = data->getType()->isArrayType() ? data : operandOf(data, UO_AddrOf);
    // The iovec's own pointer is then only read, as far as following it goes.
    if (!pointer && data && annotatedNameOf(data) && !data->getType().isConstQualified()) {
        Marker marker = markerAt(Mark::Scattered, statement, {sizeOf(context, data->getType()), {}},
                                 dataName(annotatedNameOf(data)));
        place = build.aroundValue(build.aroundValue(rewritten(cast<Expr>(place)), {Mark::ReadOnly}), marker);
    }
    if (!pointer || elementOf(context, pointer).isConstQualified())
        return;
    Marker marker = markerFor(Mark::Scattered, statement, elementOf(context, pointer));
    if (const Expr *named = objectBehind(pointer); named && hasKnownEnd(slots.inside(named)))
        marker.sizeLimit = sizeOf(context, named->getType());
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
    const Expr *named = objectBehind(pointer);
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
    unsigned builtin = call->getBuiltinCallee();
    bool isNew = (callee && callee->hasAttr<RestrictAttr>()) || builtin == Builtin::BI__builtin_alloca ||
                 builtin == Builtin::BIalloca;
    // A function that says nothing of itself may as well be a getter, which must not vouch for what it returns.
    Mark mark = isNew ? Mark::Allocated : callee && callee->hasAttr<AllocSizeAttr>() ? Mark::Reallocated : Mark::Reused;
    if (mark == Mark::Reused && !countingArgument(context, call, type))
        return nullptr;
    // Some programs allocate only the start of a struct, so nothing is read unless the size is known.
    std::optional<unsigned> arguments = allocatedSizeArguments(context, call, type);
    if (!arguments)
        return nullptr;
    Marker marker = markerFor(mark, call, type);
    marker.sizeArguments = *arguments << isa<CXXMemberCallExpr>(call);
    if (anyCountsObjects(context, call, *arguments, type))
        marker.sizeLimit = UINT64_MAX;
    return build.aroundValue(conversion, marker);
}

} // namespace bailey
