// Writes through a byte pointer that a function makes from the address of whole objects with checked data. They count
// as stores if the objects' sizeof bounds them, as a call's size or in a loop's condition. An overflow has no such
// bound.
#include "frontend/PointerOrigin.h"
#include "frontend/data/CallSizes.h"
#include "frontend/data/DataRewriter.h"
#include "libc/Effects.h"

#include <llvm/ADT/MapVector.h>

using namespace clang;

namespace bailey {
namespace {

enum class Count : uint8_t { None, One, Several };

// Leaves out the bodies that are functions of their own. `conditions` are those of the loops around the statement.
void walk(Stmt *body, llvm::function_ref<void(Stmt *, ArrayRef<const Expr *> conditions)> visit) {
    SmallVector<const Expr *> conditions;
    SmallVector<std::pair<Stmt *, size_t>> pending{{body, 0}};
    while (!pending.empty()) {
        auto [statement, depth] = pending.pop_back_val();
        if (!statement || isa<LambdaExpr, BlockExpr>(statement) || isLeftAlone(statement))
            continue;
        conditions.truncate(depth);
        visit(statement, conditions);
        if (const auto *loop = dyn_cast<ForStmt>(statement))
            conditions.push_back(loop->getCond());
        if (const auto *loop = dyn_cast<WhileStmt>(statement))
            conditions.push_back(loop->getCond());
        if (const auto *loop = dyn_cast<DoStmt>(statement))
            conditions.push_back(loop->getCond());
        for (Stmt *child : statement->children())
            pending.emplace_back(child, conditions.size());
    }
}

bool pointsToBytes(const Expr *pointer) {
    QualType target = pointer->getType()->getPointeeType();
    return pointer->getType()->isPointerType() && (target->isVoidType() || isByte(target));
}

} // namespace

class DataRewriter::BytePointers {
public:
    explicit BytePointers(DataRewriter &owner) : owner(owner) {}

    // Clang puts a constant pointer's value in its place, which would lose the marker in its initialiser.
    void spellOutConstants(Stmt *body) {
        walk(body, [this](Stmt *statement, ArrayRef<const Expr *>) {
            for (Stmt *&child : statement->children())
                if (const Expr *objects = constantAddressIn(child))
                    child = implicitCast(owner.context, const_cast<Expr *>(objects), cast<Expr>(child)->getType(),
                                         CK_BitCast);
        });
    }

    void mark(Stmt *body) {
        walk(body, [this](Stmt *statement, ArrayRef<const Expr *>) { noteValues(statement); });
        if (!hasConversion)
            return;
        walk(body, [this](Stmt *statement, ArrayRef<const Expr *> conditions) {
            if (auto *call = dyn_cast<CallExpr>(statement))
                noteCall(call, conditions);
            else
                noteStore(statement, conditions);
        });
        // Last, since a marker hides what the expression is.
        for (auto &[place, marker] : markers)
            *place = owner.build.around(cast<Expr>(*place), marker);
    }

private:
    using Sources = SmallVector<Stmt **, 2>;
    using Seen = llvm::SmallPtrSet<const VarDecl *, 4>;

    Expr *unmarked(const Expr *expression) const {
        for (const Expr *outer = nullptr; outer != expression;) {
            outer = expression;
            expression = owner.build.inside(owner.slots.inside(outer));
        }
        return const_cast<Expr *>(expression);
    }

    const Expr *bare(const Expr *expression) const {
        while (const auto *conversion = dyn_cast<CastExpr>(unmarked(expression)))
            expression = conversion->getSubExpr();
        return unmarked(expression);
    }

    QualType objectsAt(const Stmt *pointer) const { return elementOf(owner.context, cast<Expr>(pointer)); }

    bool convertsObjects(const Stmt *statement) const {
        const Expr *operand = operandOf(statement, CK_BitCast);
        return operand && pointsToBytes(cast<Expr>(statement)) && owner.types.holdsData(objectsAt(operand));
    }

    const Expr *constantAddressIn(const Stmt *load) const {
        const auto *name = dyn_cast_or_null<DeclRefExpr>(loadedBy(load));
        const VarDecl *variable = name ? variableOf(name) : nullptr;
        if (!variable || !variable->isLocalVarDecl() || !variable->hasInit() ||
            !variable->getType().isConstQualified() || !variable->getType()->isPointerType() || !pointsToBytes(name))
            return nullptr;
        const Expr *address = bare(variable->getInit());
        if (address->getType()->isArrayType())
            address = implicitCast(owner.context, const_cast<Expr *>(address),
                                   owner.context.getArrayDecayedType(address->getType()), CK_ArrayToPointerDecay);
        bool isOfObjects = address->isPRValue() && owner.types.holdsData(objectsAt(address));
        return isOfObjects && address->isEvaluatable(owner.context) ? address : nullptr;
    }

    void noteValues(Stmt *statement) {
        hasConversion = hasConversion || convertsObjects(statement);
        if (auto *declarations = dyn_cast<DeclStmt>(statement))
            for (Decl *declaration : declarations->decls())
                if (auto *variable = dyn_cast<VarDecl>(declaration); variable && variable->hasInit())
                    values[variable].push_back(variable->getInit());
        auto *assignment = dyn_cast<BinaryOperator>(statement);
        const VarDecl *variable =
            assignment && assignment->isAssignmentOp() ? variableOf(unmarked(assignment->getLHS())) : nullptr;
        if (variable && !assignment->isCompoundAssignmentOp())
            values[variable].push_back(assignment->getRHS());
        else if (variable && usesOffsetOf(assignment->getRHS()))
            movedToMembers.insert(variable);
    }

    ArrayRef<Expr *> newValuesOf(const Expr *name, Seen &seen) const {
        const VarDecl *variable = isa<DeclRefExpr>(name) ? variableOf(name) : nullptr;
        auto found = values.find(variable);
        if (found == values.end() || !variable->hasLocalStorage() || movedToMembers.contains(variable) ||
            !seen.insert(variable).second)
            return {};
        return found->second;
    }

    // The pointers to objects that a pointer to bytes may have been made from.
    void findSources(const Expr *pointer, Sources &sources, Seen &seen) const {
        Expr *value = unmarked(pointer);
        if (!pointsToBytes(value))
            return;
        const auto *sum = dyn_cast<BinaryOperator>(value);
        const Expr *addressed = operandOf(value, UO_AddrOf);
        if (convertsObjects(value)) {
            // `header + 1` is where a payload starts.
            const auto *step = dyn_cast<BinaryOperator>(unmarked(cast<CastExpr>(value)->getSubExpr()));
            if (!step || !isa<IntegerLiteral>(bare(step->getRHS())))
                sources.push_back(&owner.slots.inside(*value->child_begin()));
        } else if (addressed) {
            findSourcesOfByte(addressed, sources, seen);
        } else if (isa<CastExpr, InitListExpr, UnaryOperator, ConditionalOperator>(value) ||
                   (sum && !usesOffsetOf(sum))) {
            for (const Stmt *operand : value->children())
                findSources(cast<Expr>(operand), sources, seen);
        } else {
            for (const Expr *each : newValuesOf(value, seen))
                findSources(each, sources, seen);
        }
    }

    void findSourcesOfByte(const Expr *byte, Sources &sources, Seen &seen) const {
        if (const Expr *pointer = pointerOf(unmarked(byte)); pointer && !usesOffsetOf(byte))
            findSources(pointer, sources, seen);
    }

    Sources sourcesOf(const Expr *pointer) const {
        Sources sources;
        Seen seen;
        findSources(pointer, sources, seen);
        return sources;
    }

    // How many objects a size, or a comparison with one, is worked out from.
    Count countIn(const Expr *bound, QualType type, Seen &seen) const {
        bound = unmarked(bound);
        if (const auto *measure = dyn_cast<UnaryExprOrTypeTraitExpr>(bound)) {
            if (!isMultipleOfSize(owner.context, measure, type))
                return Count::None;
            return measure->getTypeOfArgument()->isArrayType() ? Count::Several : Count::One;
        }
        if (pointerOf(bound) || (bound->getType()->isPointerType() && (isa<CallExpr>(bound) || !pointsToBytes(bound))))
            return Count::None;
        const auto *operation = dyn_cast<BinaryOperator>(bound);
        // What is left once the objects are taken away is the size of something else.
        if (operation && operation->getOpcode() == BO_Sub)
            return countIn(operation->getLHS(), type, seen);
        Count count = Count::None;
        for (const Expr *value : newValuesOf(bound, seen))
            count = std::max(count, countIn(value, type, seen));
        for (const Stmt *child : bound->children())
            if (const auto *operand = dyn_cast_or_null<Expr>(child))
                count = std::max(count, countIn(operand, type, seen));
        return count != Count::None && operation && operation->getOpcode() == BO_Mul ? Count::Several : count;
    }

    Count countIn(ArrayRef<const Expr *> bounds, QualType type) const {
        Count count = Count::None;
        Seen seen;
        for (const Expr *bound : bounds)
            count = bound ? std::max(count, countIn(bound, type, seen)) : count;
        return count;
    }

    // Marks the sources of the first type that is measured. Returns the marker for the write, which shares their
    // symbol.
    std::optional<Marker> lend(const Sources &sources, ArrayRef<const Expr *> bounds, const Stmt *write) {
        const auto *measured =
            llvm::find_if(sources, [&](Stmt **source) { return countIn(bounds, objectsAt(*source)) != Count::None; });
        if (measured == sources.end())
            return std::nullopt;
        QualType type = objectsAt(**measured);
        Marker lent = owner.markerFor(Mark::Lent, write, type);
        lent.symbol = type.getCanonicalType().getUnqualifiedType().getAsString() + std::to_string(lent.layout.size);
        uint64_t unnamed = countIn(bounds, type) == Count::Several ? INT64_MAX : lent.layout.size;
        for (Stmt **source : sources) {
            if (!owner.context.hasSameUnqualifiedType(objectsAt(*source), type))
                continue;
            std::optional<uint64_t> bound = owner.boundBehind(unmarked(cast<Expr>(*source)));
            Marker &marker = markers.insert({source, {Mark::AsBytes}}).first->second;
            marker.symbol = lent.symbol;
            marker.layout.size = std::max(marker.layout.size, bound.value_or(unnamed));
            lent.sizeLimit = bound.value_or(lent.layout.size);
        }
        return lent;
    }

    // Such a copy carries the source's records, and does not vouch for its bytes.
    bool isByteOfObjects(const Expr *value) const {
        Sources sources;
        Seen seen;
        ArrayRef<Expr *> held = newValuesOf(bare(value), seen);
        findSourcesOfByte(bare(held.size() == 1 ? held.front() : value), sources, seen);
        return !sources.empty();
    }

    void noteStore(Stmt *statement, ArrayRef<const Expr *> conditions) {
        auto *assignment = dyn_cast<BinaryOperator>(statement);
        auto *step = dyn_cast<UnaryOperator>(statement);
        if (conditions.empty() ||
            !((assignment && assignment->isAssignmentOp()) || (step && step->isIncrementDecrementOp())) ||
            (assignment && assignment->getOpcode() == BO_Assign && isByteOfObjects(assignment->getRHS())))
            return;
        Stmt *&place = owner.slots.inside(*statement->child_begin());
        Sources sources;
        Seen seen;
        findSourcesOfByte(cast<Expr>(place), sources, seen);
        if (std::optional<Marker> marker = lend(sources, conditions, statement))
            markers.insert({&place, *marker});
    }

    void noteCall(CallExpr *call, ArrayRef<const Expr *> conditions) {
        LibraryFunction function = libraryFunctionOf(call);
        const FunctionDecl *callee = call->getDirectCallee();
        bool isKnown = function.destination >= 0;
        if (!isKnown && (function.effect != Effect::Unknown || isa<CXXOperatorCallExpr>(call) ||
                         (callee && callee->getIdentifier() && callee->getName().starts_with("__"))))
            return;
        auto isRead = [](const Expr *pointer) { return pointer->getType()->getPointeeType().isConstQualified(); };
        if (llvm::any_of(call->arguments(), [&](const Expr *argument) {
                return pointsToBytes(argument) && isRead(argument) && !sourcesOf(argument).empty();
            }))
            return;
        SmallVector<const Expr *> bounds(isKnown ? conditions : ArrayRef<const Expr *>());
        llvm::copy_if(call->arguments(), std::back_inserter(bounds),
                      [](const Expr *argument) { return argument->getType()->isIntegerType(); });
        for (unsigned index = 0; index < call->getNumArgs(); index++) {
            Stmt *&place = owner.slots.inside(argumentOf(call, index));
            const auto *pointer = cast<Expr>(place);
            // The objects' own address has its marker already.
            if (!pointsToBytes(pointer) || pointer->isGLValue() || !pointsToBytes(bare(pointer)) || isRead(pointer) ||
                (isKnown && int(index) != function.destination))
                continue;
            if (std::optional<Marker> marker = lend(sourcesOf(pointer), bounds, call)) {
                limitToSize(*marker, call, isKnown ? function.sizeArguments : sizeArgumentOf(call, pointer));
                markers.insert({&place, *marker});
            }
        }
    }

    // A function that returns a pointer may be a realloc, and the size not yet the objects' own.
    unsigned sizeArgumentOf(const CallExpr *call, const Expr *pointer) const {
        if (!hasPlainArguments(call) || call->getType()->isPointerType() || call->getType()->isRecordType())
            return 0;
        Stmt *source = *sourcesOf(pointer).front();
        for (unsigned left = integerArguments(call); left; left &= left - 1)
            if (countIn(call->getArg(llvm::countr_zero(left)), objectsAt(source)) == Count::Several)
                return 1U << llvm::countr_zero(left);
        return 0;
    }

    static void limitToSize(Marker &marker, const CallExpr *call, unsigned sizeArguments) {
        marker.sizeArguments = sizeArguments << isa<CXXMemberCallExpr>(call);
        if (sizeArguments)
            marker.sizeLimit = UINT64_MAX;
    }

    DataRewriter &owner;
    bool hasConversion = false;
    llvm::DenseMap<const VarDecl *, SmallVector<Expr *, 1>> values;
    Seen movedToMembers;
    llvm::MapVector<Stmt **, Marker> markers;
};

void DataRewriter::rewriteBody(Stmt *body) {
    BytePointers pointers(*this);
    pointers.spellOutConstants(body);
    auto allocations = heldAllocations(body);
    rewrite(body);
    pointers.mark(body);
    for (auto &[call, marker] : allocations)
        *call = build.aroundValue(cast<Expr>(*call), marker);
}

} // namespace bailey
