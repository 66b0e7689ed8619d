#include "frontend/PointerOrigin.h"

#include "frontend/MarkerBuilder.h"
#include "frontend/SlotTypes.h"
#include "frontend/Syntax.h"

using namespace clang;

namespace bailey {
namespace {

constexpr unsigned longestChainOfVariables = 4;
constexpr unsigned mostValuesFollowed = 3;

struct Changes {
    SmallVector<const Expr *, 2> values;
    bool isStepped = false;
};

Changes changesOf(const VarDecl *variable) {
    Changes changes;
    if (variable->isLocalVarDecl() && variable->hasInit())
        changes.values.push_back(variable->getInit());
    const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext());
    forEachNode(function ? function->getBody() : nullptr, [&](const Stmt *statement) {
        const auto *binary = dyn_cast<BinaryOperator>(statement);
        const auto *unary = dyn_cast<UnaryOperator>(statement);
        if (binary && binary->isAssignmentOp() && variableOf(binary->getLHS()) == variable) {
            changes.isStepped |= binary->isCompoundAssignmentOp();
            if (changes.values.size() < mostValuesFollowed && !binary->isCompoundAssignmentOp() &&
                variable->isLocalVarDecl())
                changes.values.push_back(binary->getRHS());
        }
        changes.isStepped |= unary && unary->isIncrementDecrementOp() && variableOf(unary->getSubExpr()) == variable;
    });
    return changes;
}

void addStep(PointerOrigin &origin, const Expr *pointer, const Expr *count) {
    QualType element = pointeeOf(pointer->getType());
    bool isBytes = element.isNull() || element->isVoidType() || isByte(element);
    (isBytes ? origin.stepsInBytes : origin.stepsInElements) = true;
    origin.dividesIndex |= !isBytes && count && dividesIntoWords(count);
}

bool isSum(const Expr *number) {
    const auto *sum = dyn_cast<BinaryOperator>(number->IgnoreParenImpCasts());
    return sum && sum->isAdditiveOp();
}

bool isWorkedOut(const Expr *number) {
    const VarDecl *variable = variableOf(number);
    if (!variable || !variable->isLocalVarDeclOrParm())
        return isSum(number);
    Changes changes = changesOf(variable);
    return changes.isStepped || llvm::any_of(changes.values, isSum);
}

void follow(PointerOrigin &origin, const Expr *pointer, unsigned depth);

// Of several candidates, follows the first that is offset in bytes, or else the first of all.
void followOneOf(PointerOrigin &origin, ArrayRef<const Expr *> pointers, unsigned depth) {
    const PointerOrigin before = origin;
    for (const Expr *pointer : pointers) {
        PointerOrigin candidate = before;
        follow(candidate, pointer, depth);
        if (pointer == pointers.front() || candidate.stepsInBytes)
            origin = candidate;
        if (candidate.stepsInBytes)
            return;
    }
}

void followObject(PointerOrigin &origin, const Expr *object, unsigned depth) {
    object = object->IgnoreParenImpCasts();
    const VarDecl *variable = variableOf(object);
    if (const Expr *pointer = pointerOf(object)) {
        follow(origin, pointer, depth);
        if (const auto *element = dyn_cast<ArraySubscriptExpr>(object))
            addStep(origin, pointer, element->getIdx());
    } else if (const Expr *original = operandOf(object, CK_LValueBitCast)) {
        followObject(origin, original, depth);
    } else if (isa<CallExpr>(object) && object->isGLValue()) {
        origin.root = object;
    } else if (variable && variable->isLocalVarDecl() && variable->getType()->isReferenceType() &&
               variable->hasInit() && depth < longestChainOfVariables) {
        followObject(origin, variable->getInit(), depth + 1);
    }
}

void follow(PointerOrigin &origin, const Expr *pointer, unsigned depth) {
    origin.root = pointer = pointer->IgnoreParens();
    if (const Expr *marked = markedValueOf(pointer))
        return follow(origin, marked, depth);
    if (const auto *conversion = dyn_cast<CastExpr>(pointer)) {
        const Expr *operand = conversion->getSubExpr()->IgnoreParens();
        if (operand->getType()->isPointerType())
            return follow(origin, operand, depth);
        origin.stepsInBytes |= conversion->getCastKind() == CK_IntegralToPointer && isWorkedOut(operand);
        return;
    }
    if (const auto *choice = dyn_cast<ConditionalOperator>(pointer))
        return followOneOf(origin, {choice->getTrueExpr(), choice->getFalseExpr()}, depth);
    if (const auto *operation = dyn_cast<UnaryOperator>(pointer)) {
        const auto *element = dyn_cast<ArraySubscriptExpr>(operation->getSubExpr()->IgnoreParens());
        if (operation->isIncrementDecrementOp()) {
            addStep(origin, pointer, nullptr);
            follow(origin, operation->getSubExpr(), depth);
        } else if (operation->getOpcode() == UO_AddrOf && element) {
            addStep(origin, element->getBase(), element->getIdx());
            follow(origin, element->getBase(), depth);
        }
        return;
    }
    if (const auto *sum = dyn_cast<BinaryOperator>(pointer);
        sum && sum->isAdditiveOp() && sum->getType()->isPointerType()) {
        bool isLeft = sum->getLHS()->getType()->isPointerType();
        addStep(origin, sum, isLeft ? sum->getRHS() : sum->getLHS());
        return follow(origin, isLeft ? sum->getLHS() : sum->getRHS(), depth);
    }
    const VarDecl *variable = variableOf(pointer);
    if (!variable || !variable->isLocalVarDeclOrParm() || !variable->getType()->isPointerType() ||
        depth == longestChainOfVariables)
        return;
    Changes changes = changesOf(variable);
    if (changes.isStepped)
        addStep(origin, pointer, nullptr);
    followOneOf(origin, changes.values, depth + 1);
}

} // namespace

QualType PointerOrigin::whole() const {
    return root ? pointeeOf(root->getType()) : QualType();
}

bool PointerOrigin::isParameter() const {
    return root && isa_and_nonnull<ParmVarDecl>(variableOf(root));
}

const VarDecl *variableOf(const Expr *expression) {
    const auto *name = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
    return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

const Expr *pointerOf(const Expr *object) {
    object = object->IgnoreParenImpCasts();
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(object))
        return element->getBase()->getType()->isPointerType() ? element->getBase() : nullptr;
    return operandOf(object, UO_Deref);
}

PointerOrigin originOfPointer(const Expr *pointer) {
    PointerOrigin origin;
    if (pointer)
        follow(origin, pointer, 0);
    return origin;
}

PointerOrigin originOfObject(const Expr *object) {
    PointerOrigin origin;
    followObject(origin, object, 0);
    return origin;
}

bool dividesIntoWords(const Expr *number) {
    const auto *division = dyn_cast<BinaryOperator>(number->IgnoreParenCasts());
    const Expr *divisor = division ? division->getRHS()->IgnoreParenCasts() : nullptr;
    const auto *literal = dyn_cast_or_null<IntegerLiteral>(divisor);
    if (division && division->getOpcode() == BO_Shr)
        return literal && literal->getValue() == llvm::Log2_64(wordBytes);
    return division && division->getOpcode() == BO_Div &&
           (isa<UnaryExprOrTypeTraitExpr>(divisor) || (literal && literal->getValue() == wordBytes));
}

} // namespace bailey
