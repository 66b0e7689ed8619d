// Hand-written swaps and copies that move an object as bytes, words, vectors or a struct of another type.
#include "frontend/slots/Rewriter.h"

using namespace clang;

namespace bailey {
namespace {

bool isPiece(const BinaryOperator *assignment) {
    QualType type = assignment->getType();
    return ((type->isIntegerType() && !type->isBooleanType()) || type->isVoidPointerType() || isByte(type)) &&
           !type->isBitIntType() && !assignment->getLHS()->getType().hasAddressSpace();
}

// As in `*p = value` and `p[i] = value`.
BinaryOperator *asStoreThroughPointer(Stmt *step) {
    auto *assignment = dyn_cast<BinaryOperator>(step);
    return assignment && assignment->getOpcode() == BO_Assign && pointerOf(assignment->getLHS()) ? assignment : nullptr;
}

// An assignment of one byte or word to another, both through pointers.
BinaryOperator *asPieceCopy(Stmt *step) {
    BinaryOperator *store = asStoreThroughPointer(step);
    return store && pointerOf(store->getRHS()) && isPiece(store) ? store : nullptr;
}

// The variable that the statement fills from a piece, or null.
const VarDecl *savedPiece(const Stmt *statement) {
    if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
        const auto *variable = dyn_cast<VarDecl>(*std::prev(declarations->decl_end()));
        return variable && variable->hasInit() && pointerOf(variable->getInit()) ? variable : nullptr;
    }
    const auto *assignment = dyn_cast<BinaryOperator>(statement);
    return assignment && assignment->getOpcode() == BO_Assign && pointerOf(assignment->getRHS())
               ? variableOf(assignment->getLHS())
               : nullptr;
}

bool restoresPiece(Stmt *step, const VarDecl *saved) {
    const BinaryOperator *store = asStoreThroughPointer(step);
    return store && variableOf(store->getRHS()) == saved;
}

void flatten(Stmt *statement, SmallVectorImpl<Stmt *> &steps) {
    if (auto *expression = dyn_cast<Expr>(statement))
        statement = expression->IgnoreParens();
    const auto *comma = dyn_cast<BinaryOperator>(statement);
    if (!comma || !comma->isCommaOp()) {
        steps.push_back(statement);
        return;
    }
    flatten(comma->getLHS(), steps);
    flatten(comma->getRHS(), steps);
}

SmallVector<Stmt *> stepsOf(Stmt *sequence) {
    SmallVector<Stmt *> steps;
    if (auto *block = dyn_cast<CompoundStmt>(sequence)) {
        for (Stmt *statement : block->body())
            flatten(statement, steps);
    } else {
        flatten(sequence, steps);
    }
    return steps;
}

// The assignments that fill memory, if the steps do nothing but copy words or bytes, perhaps by way of variables.
SmallVector<BinaryOperator *> copiesAmong(ArrayRef<Stmt *> steps) {
    SmallVector<BinaryOperator *> copies;
    llvm::SmallPtrSet<const VarDecl *, 4> saved;
    for (Stmt *step : steps) {
        if (const VarDecl *variable = savedPiece(step)) {
            saved.insert(variable);
            continue;
        }
        BinaryOperator *copy = asStoreThroughPointer(step);
        if (!copy || !(pointerOf(copy->getRHS()) || saved.contains(variableOf(copy->getRHS()))))
            return {};
        if (!isPiece(copy) && (!copy->getType()->isPointerType() || isFunctionPointer(copy->getType())))
            return {};
        copies.push_back(copy);
    }
    return copies;
}

// A loop within one buffer is editing text, or expanding compressed data.
bool isBetweenTwoObjects(const BinaryOperator *copy) {
    PointerOrigin destination = originOfObject(copy->getLHS());
    const VarDecl *variable = variableOf(destination.root);
    const Expr *source = originOfObject(copy->getRHS()).root;
    return !variable || !isByte(destination.whole()) || !source || variable != variableOf(source);
}

// A smaller array is a buffer, out of which an overflow must carry no records.
bool mayHoldStack(const ASTContext &context, const PointerOrigin &origin) {
    constexpr uint64_t smallestStack = 4096;
    const Expr *array = arrayBehind(origin.root);
    return !array || (array->getType()->isConstantArrayType() && sizeOf(context, array->getType()) >= smallestStack);
}

Stmt *loopBody(Stmt *statement) {
    if (auto *loop = dyn_cast<ForStmt>(statement))
        return loop->getBody();
    if (auto *loop = dyn_cast<WhileStmt>(statement))
        return loop->getBody();
    auto *loop = dyn_cast<DoStmt>(statement);
    return loop ? loop->getBody() : nullptr;
}

} // namespace

bool Rewriter::isIntoSlots(const Expr *pointer) {
    return !types.layoutOf(originOfPointer(pointer).whole()).callable().empty();
}

// Whether it points into an object of another type, which may hold slots. Ordinary arrays of numbers do not.
bool Rewriter::isIntoObject(const Expr *pointer, bool isSwap) {
    PointerOrigin origin = originOfPointer(pointer);
    QualType whole = origin.whole();
    if (whole.isNull())
        return false;
    if (!types.layoutOf(whole).callable().empty() || data.holdsData(whole))
        return true;
    if (whole->isVoidType())
        return origin.isParameter() || isSwap;
    return isByte(whole) && (origin.isParameter() || (isSwap && !arrayBehind(origin.root)));
}

bool Rewriter::copiesPartOfObject(const Expr *destination, const Expr *source) {
    return isIntoSlots(destination) || isIntoSlots(source) ||
           (isIntoObject(destination, false) && isIntoObject(source, false));
}

// A copy through a struct or a vector type that has nothing to do with the object's own.
void Rewriter::markUntypedCopy(const Expr *object, Stmt *&value) {
    Expr *copy = cast<Expr>(value)->IgnoreParens();
    QualType type = copy->getType();
    Stmt **source = copy->isGLValue() ? &value : copiedObjectOf(copy);
    bool isWideNumber = type->isVectorType() || (type->isIntegerType() && context.getTypeSize(type) == 128);
    if (!source || !(type->isRecordType() || isWideNumber) || type->isIncompleteType() || !type->isConstantSizeType() ||
        sizeOf(context, type) < wordBytes || !types.layoutOf(type).empty() || data.holdsData(type))
        return;
    auto *original = cast<Expr>(*source);
    const Expr *from = pointerOf(original);
    const Expr *to = object ? pointerOf(object) : nullptr;
    const VarDecl *temporary = variableOf(original);
    if (original->getType().hasAddressSpace() || original->getObjectKind() != OK_Ordinary ||
        !(from || (temporary && temporary->hasLocalStorage() && !temporary->getType().isConstQualified())) ||
        !(isWideNumber ? copiesPartOfObject(to, from) : isIntoObject(to, true) || isIntoObject(from, true)))
        return;
    Layout bytes = Layout::single(BAILEY_SLOT_OPAQUE, sizeOf(context, type));
    *source = build.aroundObject(rewritten(original, Use::Other),
                                 {isWideNumber ? Mark::PieceSource : Mark::CopySource, bytes});
}

// As in _mm_storeu_si128(to, _mm_loadu_si128(from)).
void Rewriter::markVectorCopy(CallExpr *store) {
    auto is = [](const CallExpr *call, StringRef verb, unsigned arguments) {
        const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
        return callee && callee->getIdentifier() && callee->getName().starts_with("_mm") &&
               callee->getName().contains(verb) && call->getNumArgs() == arguments;
    };
    auto *load = is(store, "_store", 2) ? dyn_cast<CallExpr>(store->getArg(1)->IgnoreParenCasts()) : nullptr;
    if (is(load, "_load", 1) && load->getType()->isVectorType() &&
        copiesPartOfObject(store->getArg(0), load->getArg(0)))
        load->setArg(0, build.aroundValue(rewritten(load->getArg(0), Use::Other),
                                          {Mark::PieceSource, Layout{sizeOf(context, load->getType()), {}}}));
}

void Rewriter::markPieceCopies(Stmt *statement) {
    Stmt *body = loopBody(statement);
    if (body) {
        // A loop that does nothing else is a memcpy. One that does more is computing with bytes, and must stay fast.
        SmallVector<Stmt *> steps = stepsOf(body);
        llvm::erase_if(steps, [](const Stmt *step) { return isa<UnaryOperator, CompoundAssignOperator>(step); });
        BinaryOperator *copy = steps.size() == 1 ? asPieceCopy(steps.front()) : nullptr;
        bool isOfObjects =
            copy && isIntoObject(pointerOf(copy->getLHS()), false) && isIntoObject(pointerOf(copy->getRHS()), false);
        bool isSwap = steps.size() == 3 && savedPiece(steps[0]) && restoresPiece(steps[2], savedPiece(steps[0]));
        for (BinaryOperator *each : copiesAmong(steps))
            if (!isSwap && isBetweenTwoObjects(each) &&
                (isOfObjects || mayHoldStack(context, originOfObject(each->getLHS()))))
                markPiece(each, isOfObjects ? Mark::CopyPiece : Mark::StackPiece);
    }
    if (isa<CompoundStmt>(statement) || isa_and_nonnull<Expr>(body)) {
        SmallVector<Stmt *> steps = stepsOf(body ? body : statement);
        for (size_t middle = 1; middle + 1 < steps.size(); middle++) {
            BinaryOperator *copy = asPieceCopy(steps[middle]);
            const VarDecl *saved = copy ? savedPiece(steps[middle - 1]) : nullptr;
            if (saved && restoresPiece(steps[middle + 1], saved) && isIntoObject(pointerOf(copy->getLHS()), true) &&
                isIntoObject(pointerOf(copy->getRHS()), true))
                markPiece(copy, Mark::SwapPiece);
        }
    }
}

void Rewriter::markPiece(BinaryOperator *copy, Mark mark) {
    copy->setRHS(build.aroundValue(rewritten(copy->getRHS(), Use::Other), {mark}));
}

} // namespace bailey
