// The walk over a body: says how each child's value is used, rewrites it inside, and then marks it.
#include "frontend/slots/Rewriter.h"

#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/Stack.h>
#include <llvm/Support/SaveAndRestore.h>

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

// A use that belongs to one node, such as the store of its value, is not repeated for the nodes inside it. But a struct
// is built straight in the object that it initialises.
Use inherited(Use use, const Expr *outer) {
    bool isPassedDown = use == Use::Call || use == Use::Inspect || use == Use::Dereference ||
                        (use == Use::Store && outer->getType()->isRecordType() && outer->isPRValue());
    return isPassedDown ? use : Use::Other;
}

Use useOfOperand(const CastExpr *conversion, Use use) {
    bool isFunction = isFunctionPointer(conversion->getSubExpr()->getType());
    if (use == Use::Print && !conversion->getSubExpr()->isGLValue() &&
        (isFunction || conversion->getSubExpr()->getType()->isVoidPointerType()))
        return use;
    switch (conversion->getCastKind()) {
    case CK_PointerToIntegral:
        return isFunction ? Use::Convert : Use::Inspect;
    case CK_PointerToBoolean:
    case CK_MemberPointerToBoolean:
    case CK_ToVoid:
        return Use::Inspect;
    case CK_ToUnion:
        return Use::StoreRelaxed;
    case CK_FunctionToPointerDecay:
        return use == Use::Call ? use : Use::Dereference;
    case CK_NoOp:
    case CK_BitCast:
        return isFunction && !isFunctionPointer(conversion->getType()) ? Use::Convert : inherited(use, conversion);
    default:
        return Use::Other;
    }
}

// Passes a use down into the branches of ?:, so that each can be a tail call, or be checked as it is called.
Use useOfBranch(const ConditionalOperator *choice, Use use) {
    if (choice->isPRValue() && isFunctionPointer(choice->getType()))
        return use == Use::Call || use == Use::Return ? use : Use::Other;
    return use == Use::Store ? inherited(use, choice) : Use::Other;
}

// Clang parks the value of a statement expression, and sometimes of clean-ups, in a hidden variable.
Use useOfParkedValue(const Expr *outer, Use use) {
    if (outer->isPRValue() && isFunctionPointer(outer->getType()))
        return Use::Send;
    return use == Use::Store ? inherited(use, outer) : Use::Other;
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
    if (isa<ExprWithCleanups>(expression) && (use == Use::Store || use == Use::StoreRelaxed) &&
        expression->isPRValue() && !expression->getType()->isRecordType()) {
        rewriteChildren(expression, useOfParkedValue(expression, use));
        statement = markValue(expression, use, {});
        return;
    }
    if (passesValueThrough(expression)) {
        rewriteChildren(expression, use);
        return;
    }
    if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(expression)) {
        Use own = isa<CXXDefaultArgExpr>(expression) ? Use::Send : Use::Store;
        statement = build.withDefault(expression, [&](Expr *shared) { return rewritten(shared, own); });
        return;
    }
    if (auto *member = dyn_cast<MemberExpr>(expression); member && !member->isArrow() && member->getBase()->isPRValue())
        expression = readFromTemporary(member);
    // Asked first: the markers that go inside would hide the expression's shape.
    StringRef relaxation = reasonToRelaxValue(expression);
    Names names = namesOfValue(expression);
    // Generated code can nest deeper than one stack allows.
    if (!isLeftAlone(expression)) {
        llvm::SaveAndRestore inner(argumentNumber, 0U);
        runWithSufficientStackSpace([] {}, [&] { rewriteInside(expression, use); });
    }
    llvm::SaveAndRestore reading(readNames, std::move(names));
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
    } else if (auto *choice = dyn_cast<ConditionalOperator>(statement)) {
        for (Stmt *&child : choice->children())
            rewrite(child, &child == &*choice->child_begin() ? Use::Inspect : useOfBranch(choice, use));
    } else if (auto *block = dyn_cast<StmtExpr>(statement)) {
        rewriteChildren(block, useOfParkedValue(block, use));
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
        rewriteList(list, use);
    } else if (initialisesFromChildren(statement)) {
        rewriteChildren(statement, Use::Store);
    } else if (auto *lambda = dyn_cast<LambdaExpr>(statement)) {
        // Its body is a function of its own.
        for (Expr *&capture : lambda->capture_inits())
            capture = rewritten(capture, Use::Store);
    } else if (auto *allocation = dyn_cast<CXXNewExpr>(statement)) {
        std::optional<Mark> adoption = adoptionFor(allocation);
        for (Stmt *&child : allocation->children()) {
            // A placement argument may be a value for operator new to keep.
            bool isKept = child && (isFunctionPointer(cast<Expr>(child)->getType()) ||
                                    cast<Expr>(child)->getType()->isRecordType());
            rewrite(child, child == allocation->getInitializer() ? Use::Store : isKept ? Use::Send : Use::Inspect);
            if (adoption && child == allocation->getInitializer())
                child = build.aroundValue(cast<Expr>(child), markerAt(*adoption, allocation, {}, reason::byOffset));
        }
    } else if (auto *inherited = dyn_cast<CXXInheritedCtorInitExpr>(statement)) {
        offerConstructedObject(inherited->getConstructor(), inherited->getLocation());
    } else if (CallExpr *tail = requiredTailCall(statement)) {
        // Nothing may come between a musttail call and its return.
        rewriteCall(tail);
    } else if (isa<CXXThrowExpr>(statement)) {
        rewriteChildren(statement, Use::StoreRelaxed);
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
        llvm::SaveAndRestore inside(isInRegion, true);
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

// A statement discards the values of its children, except the last one of a statement expression.
void Rewriter::rewriteStatementChildren(Stmt *statement, Use use) {
    markPieceCopies(statement);
    const auto *block = dyn_cast<CompoundStmt>(statement);
    for (Stmt *&child : statement->children()) {
        if (isSoleDeclaration(child, statement))
            rewrite(child, Use::SoleDeclaration);
        else
            rewrite(child, block && child == block->body_back() ? use : Use::Inspect);
        if (child && context.getLangOpts().OpenMP && !isa<OMPExecutableDirective>(statement))
            child = withTargetsRelaxed(child);
    }
}

// In C a member of a value is a value, with no load to mark.
Expr *Rewriter::readFromTemporary(MemberExpr *member) {
    if (!isa<FieldDecl>(member->getMemberDecl()) || types.layoutOf(member->getBase()->getType()).empty())
        return member;
    member->setBase(build.inTemporary(rewritten(member->getBase(), Use::Store)));
    if (member->getType()->isArrayType() || types.layoutOf(member->getType()).empty())
        return member;
    member->setValueKind(VK_LValue);
    return build.valueOf(member);
}

void Rewriter::rewriteList(InitListExpr *list, Use use) {
    const RecordDecl *record = list->getType()->getAsRecordDecl();
    bool isRelaxed = use == Use::StoreRelaxed ||
                     (record && any_of(record->fields(), [this](const FieldDecl *field) {
                          return types.isRelaxed(field) && !types.layoutOf(field->getType()).callable().empty();
                      }));
    for (Stmt *&child : list->children()) {
        // Any other struct is built in its place, where it may point into itself.
        auto *element = cast_or_null<Expr>(child);
        bool isCopied =
            element && (!element->getType()->isRecordType() || isa<InitListExpr>(element) || copiedObjectOf(element));
        rewrite(child, isRelaxed && isCopied ? Use::StoreRelaxed : Use::Store);
        if (element && element->isPRValue() && !build.made(child))
            child = relaxedIfByOffset(cast<Expr>(child));
    }
    if (list->hasArrayFiller())
        rewriteInside(list->getArrayFiller(), Use::Store);
}

void Rewriter::rewriteAssignment(BinaryOperator *assignment, Use use) {
    Stmt *&left = *assignment->child_begin();
    Stmt *&right = *std::next(assignment->child_begin());
    // Asked before any marker hides the assignment's shape. A piece of a copying loop has its marker already.
    std::optional<Mark> adoption = build.made(right) ? std::nullopt : adoptionFor(assignment);
    bool isRelaxed =
        !types.layoutOf(assignment->getType()).empty() && !places.reasonToRelaxRead(assignment->getLHS()).empty();
    bool copiesSlots =
        assignment->getType()->isRecordType() && !types.layoutOf(assignment->getType()).callable().empty();
    llvm::SaveAndRestore assigning(destinationNames,
                                   copiesSlots ? places.namesOfDestination(assignment->getLHS()) : Names());
    const VarDecl *variable = variableOf(assignment->getLHS());
    if (!build.made(right))
        markUntypedCopy(assignment->getLHS(), right);
    rewrite(left);
    rewrite(right, isRelaxed ? Use::StoreRelaxed : Use::Assign);
    if (adoption)
        right = build.aroundValue(assignment->getRHS(), markerAt(*adoption, assignment, {}, reason::byOffset));
    else if (assignment->getType()->isRecordType() && use != Use::Inspect)
        right = sentAgain(assignment->getRHS());
    else if (!(variable && variable->hasLocalStorage()) && !build.made(right))
        right = relaxedIfByOffset(assignment->getRHS());
}

void Rewriter::rewriteBinary(BinaryOperator *operation, Use use) {
    auto left = operation->child_begin();
    auto right = std::next(left);
    if (operation->getOpcode() == BO_Assign) {
        rewriteAssignment(operation, use);
    } else if (operation->isPtrMemOp()) {
        rewrite(*left, Use::Inspect);
        rewrite(*right, Use::Call);
    } else if (operation->isCompoundAssignmentOp()) {
        rewriteChildren(operation, Use::Other);
        if (isFunctionPointer(operation->getType()))
            *left = relaxedObject(operation->getLHS(), reason::fromData);
    } else if (operation->isCommaOp()) {
        rewrite(*left, Use::Inspect);
        rewrite(*right, inherited(use, operation));
    } else if (operation->isComparisonOp() || !operation->getType()->isPointerType()) {
        rewriteChildren(operation, Use::Inspect);
    } else {
        rewriteChildren(operation, use == Use::Call ? Use::Other : inherited(use, operation));
    }
}

void Rewriter::rewriteUnary(UnaryOperator *operation, Use use) {
    // No voucher goes with a reference to a function, so binding one counts as calling it.
    bool bindsFunction = operation->getType()->isFunctionType() && use != Use::Dereference && use != Use::Inspect;
    if (operation->getOpcode() == UO_Deref)
        rewriteChildren(operation, use == Use::Call || bindsFunction ? Use::Call : Use::Dereference);
    else
        rewriteChildren(operation,
                        operation->getSubExpr()->getType()->isFunctionType() ? Use::Dereference : Use::Other);
    if (operation->isIncrementDecrementOp() && isFunctionPointer(operation->getType()))
        operation->setSubExpr(relaxedObject(operation->getSubExpr(), reason::fromData));
}

void Rewriter::rewriteReturn(ReturnStmt *statement) {
    const VarDecl *variable = statement->getNRVOCandidate();
    if (variable && !variable->isNRVOVariable())
        statement->setNRVOCandidate(nullptr);
    const Expr *value = statement->getRetValue();
    // A result in memory keeps its records.
    bool isInMemory = value && value->isPRValue() && types.isReturnedInMemory(value->getType());
    rewriteChildren(statement, isInMemory ? Use::Store : Use::Return);
}

void Rewriter::rewriteAssembly(GCCAsmStmt *statement) {
    unsigned index = 0;
    for (Stmt *&operand : statement->children()) {
        bool isOutput = index++ < statement->getNumOutputs();
        // An input may have to stay a constant.
        if (isOutput || !cast<Expr>(operand)->isEvaluatable(context))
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
