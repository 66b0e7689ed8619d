// The flows of labels through expressions. A `slot` here is the place in the syntax tree that holds one.
#include "frontend/Syntax.h"
#include "frontend/private/Inference.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

using namespace clang;

namespace bailey::labels {
namespace {

// The child that an expression merely stands for, or null.
const Expr *wrappedBy(const Stmt *expression) {
    if (const auto *parentheses = dyn_cast<ParenExpr>(expression))
        return parentheses->getSubExpr();
    if (const auto *full = dyn_cast<FullExpr>(expression))
        return full->getSubExpr();
    if (const auto *selection = dyn_cast<GenericSelectionExpr>(expression))
        return selection->getResultExpr();
    if (const auto *choice = dyn_cast<ChooseExpr>(expression))
        return choice->getChosenSubExpr();
    return operandOf(expression, UO_Extension);
}

// Names the variable that is written, or the pointer that is written through.
Step assignmentTo(const Expr *target, SourceRange range) {
    Step step = {Step::Assigned, range};
    while (true) {
        target = target->IgnoreParenCasts();
        const Expr *base = nullptr;
        if (const auto *member = dyn_cast<MemberExpr>(target))
            base = member->getBase();
        else if (const auto *element = dyn_cast<ArraySubscriptExpr>(target))
            base = element->getBase();
        else if (const auto *operation = dyn_cast<UnaryOperator>(target))
            base = operation->getSubExpr();
        else if (const auto *sum = dyn_cast<BinaryOperator>(target); sum && sum->isAdditiveOp())
            base = sum->getLHS();
        if (!base)
            break;
        if (base->IgnoreParenImpCasts()->getType()->isPointerType())
            step.kind = Step::Stored;
        target = base;
    }
    if (const auto *name = dyn_cast<DeclRefExpr>(target))
        step.subject = name->getDecl();
    return step;
}

// Whether the type has as many parameters as the signature, and a result only if that has.
bool hasShapeOf(QualType pointer, ArrayRef<Labels> signature) {
    const auto *prototype = pointer->getPointeeType()->getAs<FunctionProtoType>();
    if (!prototype)
        return signature.empty();
    return prototype->getNumParams() + 1 == signature.size() &&
           prototype->getReturnType()->isVoidType() == (signature.front().own == Label::Constant);
}

Stmt *&firstChild(Stmt *parent) {
    return *parent->child_begin();
}

Stmt *&secondChild(Stmt *parent) {
    return *std::next(parent->child_begin());
}

// Whether an update of a variable of this type is a loop around a compare-and-swap.
bool retries(QualType type, bool onlyAdds) {
    QualType held = type.getAtomicUnqualifiedType();
    return type->isAtomicType() && (!onlyAdds || !held->isIntegerType() || held->isBooleanType());
}

} // namespace

Labels Inference::value(Stmt *&slot) {
    auto *expression = cast<Expr>(slot);
    if (const Expr *wrapped = wrappedBy(expression))
        return value(slotOf(wrapped, expression));
    if (auto *opaque = dyn_cast<OpaqueValueExpr>(expression))
        return opaqueValues.lookup(opaque);
    if (expression->isGLValue() || isa<MemberExpr, ArraySubscriptExpr>(expression))
        return load(place(slot));
    if (isa<CastExpr>(expression))
        return conversion(slot);
    if (isa<CallExpr>(expression))
        return call(slot);
    if (auto *operation = dyn_cast<UnaryOperator>(expression))
        return operation->getOpcode() == UO_AddrOf ? addressOf(slot, firstChild(slot)) : unary(operation);
    if (auto *operation = dyn_cast<BinaryOperator>(expression))
        return binary(operation);
    if (auto *operation = dyn_cast<AbstractConditionalOperator>(expression))
        return choice(operation);
    if (auto *block = dyn_cast<StmtExpr>(expression))
        return statementValue(block);
    if (auto *expansion = dyn_cast<PseudoObjectExpr>(expression))
        return expanded(expansion);
    if (isa<AtomicExpr>(expression)) {
        auto operands = llvm::to_vector(llvm::make_pointer_range(expression->children()));
        return operationOnMemory(expression, operands, /*isAtomic=*/true);
    }
    if (isa<VAArgExpr>(expression))
        return fetchVariableArgument(slot);
    if (auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(expression);
        size && !size->getTypeOfArgument()->isVariableArrayType())
        return {};
    if (isa<BlockExpr>(expression))
        error(context, expression->getExprLoc(), "-fbailey-private cannot follow labels into a block");
    return mixture(expression);
}

Labels Inference::mixture(Stmt *operation) {
    Label label = Label::Constant;
    for (Stmt *&operand : operation->children())
        if (isa_and_nonnull<Expr>(operand))
            label = flows.join(label, value(operand).own);
    return {label};
}

// A cast keeps the labels of its operand, so that (const unsigned char *)key means what its author does.
Labels Inference::conversion(Stmt *&slot) {
    auto *conversion = cast<CastExpr>(slot);
    Stmt *&operand = firstChild(conversion);
    if (conversion->getCastKind() == CK_ArrayToPointerDecay || conversion->getCastKind() == CK_FunctionToPointerDecay)
        return addressOf(slot, operand);

    Labels labels = value(operand);
    QualType type = conversion->getType();
    sizesIn(type);
    if (const auto *written = dyn_cast<ExplicitCastExpr>(conversion);
        conversion->getCastKind() == CK_IntegralToPointer || (written && isAnnotated(written->getTypeAsWritten())))
        return relabelled(slot, labels);
    if (type->isVoidType() || conversion->getCastKind() == CK_NullToPointer)
        return {};
    if (type->isBooleanType() || type->isFloatingType())
        return {labels.own};
    if (conversion->getCastKind() == CK_PointerToIntegral)
        labels.isInteger = true;
    // A cast to another function type, such as void (*)(void), is for storage. Labels are checked at the call.
    if (isa<ExplicitCastExpr>(conversion) && type->isFunctionPointerType() && labels.pointee &&
        !hasShapeOf(type, labels.pointee->signature))
        return {labels.own};
    return labels;
}

// The two ways to make a pointer with another label: an annotation in a cast, and a trip through an integer. If the
// new label is wrong, the first access faults.
Labels Inference::relabelled(Stmt *&slot, const Labels &operand) {
    const auto *conversion = cast<CastExpr>(slot);
    const auto *written = dyn_cast<ExplicitCastExpr>(conversion);
    Labels result = reader.of(written ? written->getTypeAsWritten() : conversion->getType(), conversion->getExprLoc());
    flows.flow(operand.own, result.own, {Step::Converted, conversion->getSourceRange()});
    flows.preferAlike(operand.pointee, result.pointee);
    if (!operand.pointee && result.pointee)
        preferPrivateIfAll(*result.pointee, nullptr, conversion->getExprLoc());
    if (!operand.isInteger)
        flows.preferAlike(result.pointee, operand.pointee);
    if (operand.pointee && result.pointee && !isConstant)
        found.casts.push_back({&slot, operand.pointee->own, result.pointee->own});
    return result;
}

Labels Inference::addressOf(Stmt *&slot, Stmt *&operand) {
    Place object = place(operand);
    const Expr *whole = cast<Expr>(operand)->IgnoreParens();
    while (isa<MemberExpr>(whole) && !cast<MemberExpr>(whole)->isArrow())
        whole = cast<MemberExpr>(whole)->getBase()->IgnoreParens();
    // A local has an annotation too, but Clang drops that if a jump skips the declaration.
    const auto *name = dyn_cast<DeclRefExpr>(whole);
    const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    bool isLocal = variable && variable->isLocalVarDecl() && variable->hasLocalStorage();
    if (isLocal || isa<CompoundLiteralExpr, MaterializeTemporaryExpr>(whole) ||
        (whole->isPRValue() && whole->getType()->isRecordType()))
        remember(found.stackObjects, &slot, object.labels.own);
    return {object.address, flows.keep(object.labels)};
}

Labels Inference::unary(UnaryOperator *operation) {
    if (operation->isIncrementDecrementOp()) {
        Place target = place(firstChild(operation));
        Labels old = load(target);
        if (retries(operation->getSubExpr()->getType(), /*onlyAdds=*/true))
            influence(Influence::Retry, old.own, operation);
        store({old.own}, target, assignmentTo(operation->getSubExpr(), operation->getSourceRange()), operation);
        return old;
    }
    return mixture(operation);
}

Labels Inference::binary(BinaryOperator *operation) {
    if (operation->isAssignmentOp()) {
        Labels stored = value(secondChild(operation));
        Place target = place(firstChild(operation));
        if (operation->isCompoundAssignmentOp()) {
            stored = {flows.join(stored.own, load(target).own), target.labels.pointee, {}, target.labels.isInteger};
            bool onlyAdds = operation->getOpcode() == BO_AddAssign || operation->getOpcode() == BO_SubAssign;
            if (retries(operation->getLHS()->getType(), onlyAdds))
                influence(Influence::Retry, stored.own, operation);
        }
        store(stored, target, assignmentTo(operation->getLHS(), operation->getSourceRange()), operation->getLHS());
        // Clang reads a struct back from its target. Any other result is only as private as what was stored.
        if (operation->getType()->isRecordType())
            return load(target);
        return {stored.own, target.labels.pointee, {}, target.labels.isInteger};
    }

    Labels left = value(firstChild(operation));
    Labels right = value(secondChild(operation));
    if (operation->isCommaOp())
        return right;
    if (operation->isLogicalOp())
        influence(Influence::Branch, left.own, operation->getLHS());
    Label label = flows.join(left.own, right.own);
    if (operation->getType()->isPointerType())
        return {label, operation->getLHS()->getType()->isPointerType() ? left.pointee : right.pointee};
    // Arithmetic on an integer that was a pointer, as when it is aligned, keeps the pointer's target.
    const Labels &address = left.isInteger ? left : right;
    if (address.isInteger && (operation->isAdditiveOp() || operation->isBitwiseOp()))
        return {label, address.pointee, {}, true};
    return {label};
}

Labels Inference::choice(AbstractConditionalOperator *operation) {
    Label tested;
    const Expr *test = operation->getCond();
    if (auto *shortForm = dyn_cast<BinaryConditionalOperator>(operation)) {
        test = shortForm->getCommon();
        Labels common = value(slotOf(test, operation));
        opaqueValues[shortForm->getOpaqueValue()] = common;
        tested = common.own;
    } else {
        tested = value(slotOf(test, operation)).own;
    }
    influence(Influence::Branch, tested, test);

    Labels result = reader.of(operation->getType().getCanonicalType(), operation->getExprLoc());
    flows.flow(tested, result.own, {Step::Chooses, test->getSourceRange()});
    for (const Expr *arm : {operation->getTrueExpr(), operation->getFalseExpr()})
        flows.copy(value(slotOf(arm, operation)), result, {Step::Chosen, arm->getSourceRange()});
    return result;
}

Labels Inference::statementValue(StmtExpr *block) {
    Labels result;
    for (Stmt *&part : block->getSubStmt()->body()) {
        Stmt **last = &part;
        while (isa<LabelStmt, AttributedStmt>(*last))
            last = &firstChild(*last);
        if (isa<Expr>(*last))
            result = value(*last);
        else
            statement(*last);
    }
    return block->getType()->isVoidType() ? Labels() : result;
}

// In C, only __builtin_dump_struct makes such a node. Its first child is as written, and the rest are what it does.
Labels Inference::expanded(PseudoObjectExpr *expansion) {
    for (Stmt *&part : llvm::drop_begin(expansion->children())) {
        if (auto *opaque = dyn_cast<OpaqueValueExpr>(part)) {
            Labels labels = value(rootless.emplace_back(opaque->getSourceExpr()));
            opaqueValues[opaque] = labels;
        } else {
            value(part);
        }
    }
    return {};
}

Inference::Place Inference::place(Stmt *&slot) {
    auto *expression = cast<Expr>(slot);
    if (const Expr *wrapped = wrappedBy(expression))
        return place(slotOf(wrapped, expression));
    if (const auto *name = dyn_cast<DeclRefExpr>(expression); name && isa<VarDecl, FunctionDecl>(name->getDecl()))
        return {reader.of(name->getDecl())};
    if (auto *access = dyn_cast<MemberExpr>(expression))
        return member(access);
    if (auto *access = dyn_cast<ArraySubscriptExpr>(expression))
        return element(access);
    if (operandOf(expression, UO_Deref))
        return behind(firstChild(slot), value(firstChild(slot)));
    if (const auto *access = dyn_cast<ExtVectorElementExpr>(expression))
        return access->isArrow() ? behind(firstChild(slot), value(firstChild(slot))) : place(firstChild(slot));
    if (isa<clang::StringLiteral, PredefinedExpr>(expression)) {
        Label label = flows.add();
        found.staticObjects.push_back({&slot, label});
        return {{label}};
    }
    if (auto *literal = dyn_cast<CompoundLiteralExpr>(expression)) {
        sizesIn(literal->getType());
        Labels labels = reader.of(literal->getTypeSourceInfo()->getType(), literal->getExprLoc());
        initialise(firstChild(literal), labels, nullptr);
        if (literal->isFileScope())
            found.staticObjects.push_back({&slot, labels.own});
        return {labels};
    }
    if (expression->isGLValue() && !expression->children().empty())
        return place(firstChild(slot)); // part of a complex number, or a temporary

    Labels temporary = expression->isGLValue() ? Labels() : value(slot);
    Label label = flows.add();
    flows.flow(temporary.own, label);
    return {{label, temporary.pointee}};
}

// A field lies where its struct does. What it points to is as the field declares.
Labels Inference::fieldOf(Label object, const FieldDecl *field) {
    return {object, reader.of(field).pointee};
}

Inference::Place Inference::member(MemberExpr *access) {
    Stmt *&base = firstChild(access);
    Place object = access->isArrow() ? behind(base, value(base)) : place(base);
    object.labels = fieldOf(object.labels.own, cast<FieldDecl>(access->getMemberDecl()));
    return object;
}

Inference::Place Inference::element(ArraySubscriptExpr *access) {
    Stmt *&base = slotOf(access->getBase(), access);
    Stmt *&index = slotOf(access->getIdx(), access);
    Place object = access->getBase()->getType()->isPointerType() ? behind(base, value(base)) : place(base);
    object.address = flows.join(object.address, value(index).own);
    return object;
}

Inference::Place Inference::behind(Stmt *&slot, const Labels &pointer) {
    const auto *expression = cast<Expr>(slot);
    QualType target = expression->getType()->getPointeeType();
    Labels labels = pointer.pointee ? *pointer.pointee : Labels{flows.add()};
    // A void pointer knows nothing of the levels below its target.
    if (target->isPointerType() && (!labels.pointee || labels.isInteger)) {
        labels = {labels.own, reader.of(target.getCanonicalType(), expression->getExprLoc()).pointee};
        preferPrivateIfAll(*labels.pointee, nullptr, expression->getExprLoc());
    }
    return {labels, pointer.own, &slot};
}

// table[secret] tells about the secret, even if the table is public.
Labels Inference::load(const Place &source) {
    remember(found.accessed, source.pointer, source.labels.own);
    Labels loaded = source.labels;
    loaded.own = flows.join(loaded.own, source.address);
    return loaded;
}

void Inference::store(const Labels &stored, const Place &target, const Step &step, const Expr *cause) {
    remember(found.accessed, target.pointer, target.labels.own);
    flows.copy(stored, target.labels, step);
    flows.prefer(target.address, target.labels.own);
    influence(Influence::StoreAddress, target.address, cause, target.labels.own);
}

} // namespace bailey::labels
