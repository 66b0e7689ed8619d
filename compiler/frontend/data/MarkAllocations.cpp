// Calls whose result may be new objects with checked data.
#include "frontend/PointerOrigin.h"
#include "frontend/data/CallSizes.h"
#include "frontend/data/DataRewriter.h"

#include <clang/Basic/Builtins.h>
#include <llvm/ADT/MapVector.h>

#include <sys/mman.h>

using namespace clang;

namespace bailey {
namespace {

// The runtime follows the rest of a file page by page, as it is read.
constexpr uint64_t mostRecordedOfReadOnlyMapping = 1 << 20;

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

std::optional<uint64_t> constantOfMapping(const ASTContext &context, const CallExpr *call, unsigned argument) {
    std::optional<llvm::APSInt> value =
        isMapping(call) ? call->getArg(argument)->getIntegerConstantExpr(context) : std::nullopt;
    return value ? value->tryZExtValue() : std::nullopt;
}

bool mapsSharedMemory(const ASTContext &context, const CallExpr *call) {
    return (constantOfMapping(context, call, 3).value_or(0) & MAP_SHARED) || isCallOf(call, "shmat", 3);
}

// std::allocator calls operator new by name, or through the builtin.
bool givesNewMemory(const CallExpr *call) {
    const FunctionDecl *function = call->getDirectCallee();
    return (calleeOf(call) && calleeOf(call)->hasAttr<RestrictAttr>()) ||
           (function && function->isReplaceableGlobalAllocationFunction()) ||
           llvm::is_contained({Builtin::BI__builtin_alloca, Builtin::BIalloca, Builtin::BI__builtin_operator_new},
                              call->getBuiltinCallee());
}

// As a wrapper of calloc does. In any other function, the first may be an alignment, a tag or an index.
bool allocatesProduct(const FunctionDecl *function) {
    const FunctionDecl *definition = function ? function->getDefinition() : nullptr;
    if (!definition || definition->getNumParams() != 2)
        return false;
    bool multiplies = false;
    bool allocates = false;
    forEachNode(definition->getBody(), [&](const Stmt *statement) {
        const auto *product = dyn_cast<BinaryOperator>(statement);
        const auto *call = dyn_cast<CallExpr>(statement);
        const auto *size = call && calleeOf(call) ? calleeOf(call)->getAttr<AllocSizeAttr>() : nullptr;
        auto isOperand = [&](const ParmVarDecl *parameter) {
            return llvm::any_of(statement->children(), [&](const Stmt *operand) {
                return variableOf(cast<Expr>(operand)->IgnoreParenCasts()) == parameter;
            });
        };
        if ((product && product->getOpcode() == BO_Mul) || (size && size->getNumElemsParam().isValid()))
            multiplies |= llvm::all_of(definition->parameters(), isOperand);
        allocates |= size != nullptr;
    });
    return multiplies && allocates;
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
    if (unsigned counting = countingArgument(context, call, type))
        return integerArguments(call) == firstTwo && allocatesProduct(call->getDirectCallee()) ? firstTwo : counting;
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

bool isUntypedLocal(const VarDecl *variable) {
    return variable && variable->isLocalVarDecl() && variable->hasLocalStorage() &&
           variable->getType()->isVoidPointerType() && !variable->getDeclContext()->isDependentContext();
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
    std::optional<Marker> marker = allocationMarker(call, type);
    return marker ? build.aroundValue(conversion, *marker) : nullptr;
}

// The same for a result that waits in a `void *`, as while it is tested. The variable must have no other value or type.
std::vector<std::pair<Stmt **, Marker>> DataRewriter::heldAllocations(const Stmt *body) {
    struct Uses {
        SmallVector<Stmt **, 1> values;
        llvm::SmallPtrSet<const Type *, 1> types;
    };
    llvm::MapVector<const VarDecl *, Uses> variables;
    auto noteValue = [&](const VarDecl *variable, Stmt **value) {
        if (isUntypedLocal(variable) &&
            !cast<Expr>(*value)->isNullPointerConstant(context, Expr::NPC_ValueDependentIsNotNull))
            variables[variable].values.push_back(value);
    };
    forEachNode(body, [&](const Stmt *node) {
        auto *statement = const_cast<Stmt *>(node);
        if (auto *declarations = dyn_cast<DeclStmt>(statement))
            for (Decl *declaration : declarations->decls())
                if (auto *variable = dyn_cast<VarDecl>(declaration); variable && variable->hasInit())
                    noteValue(variable, variable->getInitAddress());
        if (auto *assignment = dyn_cast<BinaryOperator>(statement); assignment && assignment->getOpcode() == BO_Assign)
            noteValue(variableOf(slots.inside(assignment->getLHS())), &*std::next(statement->child_begin()));
        const Expr *operand = operandOf(statement, CK_BitCast);
        const Expr *name = operand ? loadedBy(slots.inside(operand)) : nullptr;
        if (const VarDecl *variable = name ? variableOf(name) : nullptr; isUntypedLocal(variable))
            if (QualType type = pointeeOf(cast<Expr>(statement)->getType()); types.holdsData(type))
                variables[variable].types.insert(type.getCanonicalType().getTypePtr());
    });
    std::vector<std::pair<Stmt **, Marker>> found;
    for (const auto &[variable, uses] : variables) {
        if (uses.values.size() != 1 || uses.types.size() != 1)
            continue;
        Stmt *&value = slots.inside(*uses.values.front());
        const auto *call = dyn_cast<CallExpr>(value);
        if (std::optional<Marker> marker =
                call && !build.made(call) ? allocationMarker(call, QualType(*uses.types.begin(), 0)) : std::nullopt)
            found.emplace_back(&value, *marker);
    }
    return found;
}

std::optional<Marker> DataRewriter::allocationMarker(const CallExpr *call, QualType type) {
    const NamedDecl *callee = calleeOf(call);
    // A function that says nothing of itself may as well be a getter, which must not vouch for what it returns.
    Mark mark = callee && callee->hasAttr<AllocSizeAttr>() ? Mark::Reallocated : Mark::Reused;
    if (givesNewMemory(call))
        mark = Mark::Allocated;
    if (mapsSharedMemory(context, call))
        return markerFor(Mark::Shared, call, type);
    if (mark == Mark::Reused && !measuringArguments(context, call, type))
        return markerFor(Mark::Recycled, call, type);
    // Some programs allocate only the start of a struct, so nothing is read unless the size is known.
    std::optional<unsigned> arguments = allocatedSizeArguments(context, call, type);
    if (!arguments)
        return std::nullopt;
    Marker marker = markerFor(mark, call, type);
    marker.sizeArguments = *arguments << isa<CXXMemberCallExpr>(call);
    if (anyCountsObjects(context, call, *arguments, type))
        marker.sizeLimit = UINT64_MAX;
    if (!(constantOfMapping(context, call, 2).value_or(PROT_WRITE) & PROT_WRITE))
        marker.sizeLimit = std::min(marker.sizeLimit, mostRecordedOfReadOnlyMapping);
    return marker;
}

} // namespace bailey
