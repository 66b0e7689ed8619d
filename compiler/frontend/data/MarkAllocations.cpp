// Calls whose result may be new objects with checked data.
#include "frontend/data/CallSizes.h"
#include "frontend/data/DataRewriter.h"

#include <clang/Basic/Builtins.h>

#include <sys/mman.h>

using namespace clang;

namespace bailey {
namespace {

const NamedDecl *calleeOf(const CallExpr *call) {
    return dyn_cast_or_null<NamedDecl>(call->getCalleeDecl());
}

bool isCallOf(const CallExpr *call, StringRef name, unsigned arguments) {
    const NamedDecl *callee = calleeOf(call);
    return callee && callee->getIdentifier() && callee->getName() == name && call->getNumArgs() == arguments;
}

bool isMapping(const CallExpr *call) {
    return isCallOf(call, "mmap", 6) || isCallOf(call, "mmap64", 6);
}

bool mapsSharedMemory(const ASTContext &context, const CallExpr *call) {
    std::optional<llvm::APSInt> flags =
        isMapping(call) ? call->getArg(3)->getIntegerConstantExpr(context) : std::nullopt;
    return (flags && (flags->getZExtValue() & MAP_SHARED)) || isCallOf(call, "shmat", 3);
}

// As for a struct with a flexible array.
bool addsToObjects(const ASTContext &context, const Expr *size, QualType type) {
    const auto *sum = dyn_cast<BinaryOperator>(size->IgnoreParenCasts());
    return sum && sum->getOpcode() == BO_Add && llvm::any_of(sum->children(), [&](const Stmt *term) {
               return countsObjects(context, cast<Expr>(term), type) || addsToObjects(context, cast<Expr>(term), type);
           });
}

// The arguments that are written as the size of such objects, or 0.
unsigned measuringArguments(const ASTContext &context, const CallExpr *call, QualType type) {
    constexpr unsigned firstTwo = 0b11;
    if (isMapping(call))
        return 0b10;
    if (unsigned counting = countingArgument(context, call, type)) {
        bool isLikeCalloc = call->getNumArgs() == 2 && integerArguments(call) == firstTwo &&
                            isa<UnaryExprOrTypeTraitExpr>(call->getArg(1)->IgnoreParenCasts());
        return isLikeCalloc ? firstTwo : counting;
    }
    for (unsigned left = integerArguments(call); left; left &= left - 1)
        if (addsToObjects(context, call->getArg(llvm::countr_zero(left)), type))
            return 1U << llvm::countr_zero(left);
    return 0;
}

// The arguments that are the factors of the size. Nothing if that cannot be told.
std::optional<unsigned> allocatedSizeArguments(const ASTContext &context, const CallExpr *call, QualType type) {
    if (!hasPlainArguments(call))
        return std::nullopt;
    if (const auto *size = calleeOf(call) ? calleeOf(call)->getAttr<AllocSizeAttr>() : nullptr)
        return (1U << size->getElemSizeParam().getASTIndex()) |
               (size->getNumElemsParam().isValid() ? 1U << size->getNumElemsParam().getASTIndex() : 0);
    if (unsigned measuring = measuringArguments(context, call, type))
        return measuring;
    return llvm::popcount(integerArguments(call)) <= 1 ? std::optional(integerArguments(call)) : std::nullopt;
}

} // namespace

// Null unless the conversion gives a call's untyped result a type with checked data.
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
    if (mapsSharedMemory(context, call))
        return build.aroundValue(conversion, markerFor(Mark::Shared, call, type));
    if (mark == Mark::Reused && !measuringArguments(context, call, type))
        return build.aroundValue(conversion, markerFor(Mark::Recycled, call, type));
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
