// The walk over a body: says how each child's value is used, rewrites it inside, and then marks it.
#include "frontend/Rewriter.h"

#include <clang/Basic/Stack.h>

using namespace clang;

namespace bailey {
namespace {

// These yield one of their children's values.
bool passesValueThrough(const Stmt *statement) {
    return isa<ParenExpr, GenericSelectionExpr, ChooseExpr, ExprWithCleanups>(statement);
}

bool initialisesFromChildren(const Stmt *statement) {
    return isa<CXXParenListInitExpr, MaterializeTemporaryExpr, ArrayInitLoopExpr>(statement);
}

CallExpr *requiredTailCall(Stmt *statement) {
    auto *attributed = dyn_cast<AttributedStmt>(statement);
    if (!attributed || !hasSpecificAttr<MustTailAttr>(attributed->getAttrs()))
        return nullptr;
    return dyn_cast<CallExpr>(cast<ReturnStmt>(attributed->getSubStmt())->getRetValue()->IgnoreParens());
}

// A use that belongs to one node, such as the store of its value, is not repeated for the nodes inside it.
Use inherited(Use use) {
    return use == Use::Store || use == Use::StoreChecked || use == Use::Send ? Use::Other : use;
}

Use useOfOperand(const CastExpr *conversion, Use use) {
    switch (conversion->getCastKind()) {
    case CK_PointerToIntegral:
    case CK_PointerToBoolean:
    case CK_ToVoid:
        return Use::Inspect;
    case CK_ToUnion:
        return Use::Store;
    case CK_NoOp:
    case CK_BitCast:
    case CK_FunctionToPointerDecay:
        return inherited(use);
    default:
        return Use::Other;
    }
}

} // namespace

Expr *Rewriter::rewritten(Expr *expression, Use use) {
    Stmt *statement = expression;
    rewrite(statement, use);
    return cast_or_null<Expr>(statement);
}

void Rewriter::rewrite(Stmt *&statement, Use use) {
    if (!statement || build.made(statement))
        return;
    auto *expression = dyn_cast<Expr>(statement);
    if (!expression) {
        rewriteInside(statement, use);
        return;
    }
    // Clean-ups may park a scalar in a hidden variable, so its store is marked outside them.
    if (isa<ExprWithCleanups>(expression) && use == Use::Store && expression->isPRValue() &&
        !expression->getType()->isRecordType()) {
        rewriteChildren(expression, Use::Other);
        statement = markValue(expression, use, {});
        return;
    }
    if (passesValueThrough(expression)) {
        rewriteChildren(expression, use);
        return;
    }
    if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(expression)) {
        statement = rewrittenDefault(expression);
        return;
    }
    // Asked first: the markers that go inside would hide the expression's shape.
    StringRef relaxation = reasonToRelaxValue(expression);
    // Generated code can nest deeper than one stack allows.
    if (!isLeftAlone(expression))
        runWithSufficientStackSpace([] {}, [&] { rewriteInside(expression, use); });
    statement = markValue(expression, use, relaxation);
}

void Rewriter::rewriteChildren(Stmt *statement, Use use) {
    for (Stmt *&child : statement->children())
        rewrite(child, use);
}

void Rewriter::rewriteInside(Stmt *statement, Use use) {
    if (isa<DeclRefExpr, IntegerLiteral>(statement) || !visited.insert(statement).second)
        return;
    if (auto *conversion = dyn_cast<CastExpr>(statement)) {
        rewriteChildren(conversion, useOfOperand(conversion, use));
    } else if (auto *binary = dyn_cast<BinaryOperator>(statement)) {
        rewriteBinary(binary, use);
    } else if (auto *unary = dyn_cast<UnaryOperator>(statement)) {
        rewriteUnary(unary, use);
    } else if (auto *member = dyn_cast<MemberExpr>(statement);
               member && !member->isArrow() && member->getBase()->isPRValue()) {
        rewriteMemberOfValue(member);
    } else if (isa<MemberExpr, ArraySubscriptExpr>(statement)) {
        rewriteChildren(statement, Use::Dereference);
    } else if (auto *call = dyn_cast<CallExpr>(statement)) {
        rewriteCall(call);
    } else if (auto *construction = dyn_cast<CXXConstructExpr>(statement)) {
        rewriteConstruction(construction);
    } else if (auto *declarations = dyn_cast<DeclStmt>(statement)) {
        rewriteDeclarations(declarations, use != Use::SoleDeclaration);
    } else if (auto *result = dyn_cast<ReturnStmt>(statement)) {
        rewriteReturn(result);
    } else if (auto *list = dyn_cast<InitListExpr>(statement)) {
        rewriteChildren(list, Use::Store);
        if (list->hasArrayFiller())
            rewriteInside(list->getArrayFiller(), Use::Store);
    } else if (initialisesFromChildren(statement)) {
        rewriteChildren(statement, Use::Store);
    } else if (auto *lambda = dyn_cast<LambdaExpr>(statement)) {
        // Its body is a function of its own.
        for (Expr *&capture : lambda->capture_inits())
            capture = rewritten(capture, Use::Store);
    } else if (auto *allocation = dyn_cast<CXXNewExpr>(statement)) {
        for (Stmt *&child : allocation->children())
            rewrite(child, child == allocation->getInitializer() ? Use::Store : Use::Inspect);
    } else if (auto *inherited = dyn_cast<CXXInheritedCtorInitExpr>(statement)) {
        lendConstructedObject(inherited->getConstructor(), inherited->getLocation());
    } else if (CallExpr *tail = requiredTailCall(statement)) {
        // Nothing may come between it and the return.
        rewriteCall(tail);
    } else if (isa<CXXThrowExpr>(statement)) {
        rewriteChildren(statement, Use::StoreChecked);
    } else if (auto *opaque = dyn_cast<OpaqueValueExpr>(statement)) {
        if (opaque->getSourceExpr() && !build.made(opaque->getSourceExpr()))
            rewriteInside(opaque->getSourceExpr(), Use::Other);
    } else if (auto *handler = dyn_cast<CXXCatchStmt>(statement)) {
        rewriteHandler(handler);
    } else if (auto *assembly = dyn_cast<GCCAsmStmt>(statement)) {
        rewriteAssembly(assembly);
    } else if (isa<AtomicExpr>(statement)) {
        rewriteAtomic(statement);
    } else if (auto *region = dyn_cast<CapturedStmt>(statement)) {
        rewriteInside(region->getCapturedStmt(), Use::Other);
    } else if (auto *block = dyn_cast<BlockExpr>(statement)) {
        annotateParameters(block->getBlockDecl()->parameters(), false);
        rewriteInside(block->getBody(), Use::Other);
    } else if (isa<Expr>(statement)) {
        rewriteChildren(statement, Use::Other);
    } else {
        rewriteStatementChildren(statement, use);
    }
}

// Every use shares the declaration's expression, so it is marked once, and each use gets a wrapper around the result.
Expr *Rewriter::rewrittenDefault(Expr *wrapper) {
    auto *argument = dyn_cast<CXXDefaultArgExpr>(wrapper);
    auto *member = dyn_cast<CXXDefaultInitExpr>(wrapper);
    Expr *shared = argument ? argument->getExpr() : member->getExpr();
    if (!rewrittenDefaults.contains(shared)) {
        Expr *marked = rewritten(shared, argument ? Use::Send : Use::Store);
        rewrittenDefaults[shared] = rewrittenDefaults[marked] = marked;
    }
    Expr *marked = rewrittenDefaults[shared];
    return marked == shared ? wrapper : build.withDefault(wrapper, marked);
}

// A statement discards the values of its children, except the last one of a statement expression.
void Rewriter::rewriteStatementChildren(Stmt *statement, Use use) {
    markPieceCopies(statement);
    const auto *block = dyn_cast<CompoundStmt>(statement);
    for (Stmt *&child : statement->children()) {
        if (isSoleDeclaration(child, statement))
            rewrite(child, Use::SoleDeclaration);
        else
            rewrite(child, block && use == Use::Other && child == block->body_back() ? Use::Other : Use::Inspect);
    }
}

// In C a member of a value is a value, with no load to mark. An array in it is still indexed in memory.
void Rewriter::rewriteMemberOfValue(MemberExpr *member) {
    Expr *whole = rewritten(member->getBase(), Use::Send);
    Layout layout = types.layoutOf(whole->getType()).recorded();
    if (member->getType()->isArrayType() && !layout.empty())
        whole = build.aroundObject(build.inTemporary(whole), {Mark::Receive, layout});
    member->setBase(whole);
}

void Rewriter::rewriteBinary(BinaryOperator *operation, Use use) {
    auto left = operation->child_begin();
    auto right = std::next(left);
    if (operation->getOpcode() == BO_Assign) {
        bool isChecked = operation->getType()->isRecordType() &&
                         (use != Use::Inspect || !places.reasonToRelaxRead(operation->getLHS()).empty());
        rewrite(*left);
        rewrite(*right, isChecked ? Use::StoreChecked : Use::Store);
    } else if (operation->isCompoundAssignmentOp()) {
        rewriteChildren(operation, Use::Other);
        if (isFunctionPointer(operation->getType()))
            *left = relaxedObject(operation->getLHS(), reason::fromData);
    } else if (operation->isCommaOp()) {

        rewrite(*left, Use::Inspect);
        rewrite(*right, inherited(use));
    } else if (operation->isComparisonOp() || !operation->getType()->isPointerType()) {
        rewriteChildren(operation, Use::Inspect);
    } else {
        rewriteChildren(operation, use == Use::Call ? Use::Other : inherited(use));
    }
}

void Rewriter::rewriteUnary(UnaryOperator *operation, Use use) {
    if (operation->getOpcode() == UO_Deref)
        rewriteChildren(operation, use == Use::Call ? use : Use::Dereference);
    else
        rewriteChildren(operation, Use::Other);
    if (operation->isIncrementDecrementOp() && isFunctionPointer(operation->getType()))
        operation->setSubExpr(relaxedObject(operation->getSubExpr(), reason::fromData));
}

void Rewriter::rewriteReturn(ReturnStmt *statement) {
    const VarDecl *variable = statement->getNRVOCandidate();
    if (variable && !variable->isNRVOVariable())
        statement->setNRVOCandidate(nullptr);
    const Expr *value = statement->getRetValue();
    // A result in memory keeps its records. A caller in C does not look at them, so C checks it as well.
    if (value && value->isPRValue() && types.isReturnedInMemory(value->getType()))
        rewriteChildren(statement, types.isBuiltInPlace(value->getType()) ? Use::Store : Use::StoreChecked);
    else
        rewriteChildren(statement, Use::Send);
}

void Rewriter::rewriteAssembly(GCCAsmStmt *statement) {
    unsigned index = 0;
    for (Stmt *&operand : statement->children()) {
        bool isOutput = index++ < statement->getNumOutputs();
        rewrite(operand);
        auto *expression = cast<Expr>(operand);
        // A register variable is recognised by name.
        const auto *name = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
        if (isOutput && name && name->getDecl()->hasAttr<AsmLabelAttr>())
            continue;
        if (isOutput)
            operand = relaxedObject(expression, reason::assembly);
        else if (expression->isPRValue() && expression->getType()->isPointerType() &&
                 isFunctionPointer(pointeeOf(expression->getType())))
            operand = relaxedPointer(expression, layoutBehind(expression), reason::assembly);
    }
}

} // namespace bailey
