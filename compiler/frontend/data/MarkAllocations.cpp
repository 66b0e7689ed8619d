// Calls whose result becomes new objects with checked data.
#include "frontend/data/CallSizes.h"
#include "frontend/data/DataRewriter.h"

#include <clang/Basic/Builtins.h>

using namespace clang;

namespace bailey {
namespace {

const NamedDecl *calleeOf(const CallExpr *call) {
    return dyn_cast_or_null<NamedDecl>(call->getCalleeDecl());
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
