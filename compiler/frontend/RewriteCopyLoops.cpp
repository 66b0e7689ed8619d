// Hand-written swaps and copies that move an object of unknown type a byte or a word at a time.
#include "frontend/Rewriter.h"

using namespace clang;

namespace bailey {
namespace {

constexpr unsigned longestChainOfVariables = 4;

const VarDecl *variableOf(const Expr *expression) {
    const auto *name = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
    return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

// For *p, *p++ and p[i], the p.
const Expr *pointerOf(const Expr *piece) {
    piece = piece->IgnoreParenImpCasts();
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(piece))
        return element->getBase();
    const auto *target = dyn_cast<UnaryOperator>(piece);
    return target && target->getOpcode() == UO_Deref ? target->getSubExpr() : nullptr;
}

const Expr *assignedValue(const Stmt *statement, const VarDecl *variable) {
    if (const auto *assignment = dyn_cast<BinaryOperator>(statement);
        assignment && assignment->getOpcode() == BO_Assign && variableOf(assignment->getLHS()) == variable)
        return assignment->getRHS();
    for (const Stmt *child : statement->children())
        if (const Expr *value = child ? assignedValue(child, variable) : nullptr)
            return value;
    return nullptr;
}

// Follows a pointer back through arithmetic, casts and local variables, to the first that has another origin.
const Expr *originOf(const Expr *pointer, unsigned depth = 0) {
    pointer = pointer->IgnoreParens();
    if (const auto *conversion = dyn_cast<CastExpr>(pointer);
        conversion && conversion->getSubExpr()->getType()->isPointerType())
        return originOf(conversion->getSubExpr(), depth);
    if (const auto *step = dyn_cast<UnaryOperator>(pointer); step && step->isIncrementDecrementOp())
        return originOf(step->getSubExpr(), depth);
    if (const auto *sum = dyn_cast<BinaryOperator>(pointer);
        sum && sum->isAdditiveOp() && sum->getLHS()->getType()->isPointerType())
        return originOf(sum->getLHS(), depth);
    const VarDecl *variable = variableOf(pointer);
    if (!variable || !variable->isLocalVarDecl() || !variable->getType()->isPointerType() ||
        depth == longestChainOfVariables)
        return pointer;
    const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext());
    const Expr *value = variable->getInit();
    if (!value && function && function->getBody())
        value = assignedValue(function->getBody(), variable);
    return value ? originOf(value, depth + 1) : pointer;
}

// An assignment of one byte or word to another, both through pointers.
BinaryOperator *asPieceCopy(Stmt *statement) {
    auto *expression = dyn_cast_or_null<Expr>(statement);
    auto *assignment = expression ? dyn_cast<BinaryOperator>(expression->IgnoreParens()) : nullptr;
    if (!assignment || assignment->getOpcode() != BO_Assign || !pointerOf(assignment->getLHS()) ||
        !pointerOf(assignment->getRHS()))
        return nullptr;
    QualType type = assignment->getType();
    bool isPiece = (type->isIntegerType() && !type->isBooleanType()) || type->isVoidPointerType() || isByte(type);
    return isPiece && !type->isBitIntType() && !assignment->getLHS()->getType().hasAddressSpace() ? assignment
                                                                                                  : nullptr;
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

bool restoresPiece(const Stmt *statement, const VarDecl *saved) {
    const auto *assignment = dyn_cast<BinaryOperator>(statement);
    return assignment && assignment->getOpcode() == BO_Assign && pointerOf(assignment->getLHS()) &&
           variableOf(assignment->getRHS()) == saved;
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

// A loop within one buffer is editing text, or expanding compressed data.
bool isBetweenTwoObjects(const BinaryOperator *copy) {
    const Expr *destination = originOf(pointerOf(copy->getLHS()));
    const VarDecl *variable = variableOf(destination);
    return !variable || !isByte(pointeeOf(destination->getType())) ||
           variable != variableOf(originOf(pointerOf(copy->getRHS())));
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

// Whether the piece is part of an object of another type, which may hold slots. Ordinary arrays of numbers are not.
bool Rewriter::isPieceOfObject(const Expr *piece, bool isSwap) {
    const Expr *origin = originOf(pointerOf(piece));
    QualType whole = pointeeOf(origin->getType());
    if (whole.isNull())
        return false;
    if (!types.layoutOf(whole).callable().empty() || data.holdsData(whole))
        return true;
    bool isParameter = isa_and_nonnull<ParmVarDecl>(variableOf(origin));
    if (whole->isVoidType())
        return isParameter || isSwap;
    return isByte(whole) && (isParameter || (isSwap && !arrayBehind(origin)));
}

void Rewriter::markPieceCopies(Stmt *statement) {
    Stmt *body = loopBody(statement);
    if (body) {
        // A loop that does nothing else is a memcpy. One that does more is computing with bytes, and must stay fast.
        SmallVector<Stmt *> steps = stepsOf(body);
        llvm::erase_if(steps, [](const Stmt *step) { return isa<UnaryOperator, CompoundAssignOperator>(step); });
        BinaryOperator *copy = steps.size() == 1 ? asPieceCopy(steps.front()) : nullptr;
        if (copy && isBetweenTwoObjects(copy) && isPieceOfObject(copy->getLHS(), false) &&
            isPieceOfObject(copy->getRHS(), false))
            markPiece(copy, Mark::CopyPiece);
    }
    if (isa<CompoundStmt>(statement) || isa_and_nonnull<Expr>(body)) {
        SmallVector<Stmt *> steps = stepsOf(body ? body : statement);
        for (size_t middle = 1; middle + 1 < steps.size(); middle++) {
            BinaryOperator *copy = asPieceCopy(steps[middle]);
            const VarDecl *saved = copy ? savedPiece(steps[middle - 1]) : nullptr;
            if (saved && restoresPiece(steps[middle + 1], saved) && isPieceOfObject(copy->getLHS(), true) &&
                isPieceOfObject(copy->getRHS(), true))
                markPiece(copy, Mark::SwapPiece);
        }
    }
}

void Rewriter::markPiece(BinaryOperator *copy, Mark mark) {
    copy->setRHS(build.aroundValue(rewritten(copy->getRHS(), Use::Other), {mark}));
}

} // namespace bailey
