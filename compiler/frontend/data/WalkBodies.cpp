// The walk over a body, which brings each expression to be marked.
#include "frontend/data/DataRewriter.h"

#include <clang/Basic/Stack.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace bailey {
namespace {

bool readsOwnMember(const Stmt *statement) {
    const auto *member = dyn_cast_or_null<MemberExpr>(loadedBy(statement));
    return member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts());
}

// What a constant pointer or a template's parameter stands for, if that is checked data: Clang will put it in their
// place.
Expr *foldedAddress(Stmt *statement) {
    Expr *meaning = nullptr;
    if (auto *parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(statement))
        meaning = parameter->getReplacement();
    const auto *name = dyn_cast_or_null<DeclRefExpr>(loadedBy(statement));
    const auto *variable = name && !isa<ParmVarDecl>(name->getDecl()) ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (variable && variable->getType()->isPointerType() && variable->getType().isConstQualified() &&
        variable->hasInit() && variable->getASTContext().getLangOpts().CPlusPlus &&
        variable->getInit()->isEvaluatable(variable->getASTContext()))
        meaning = const_cast<Expr *>(variable->getInit());
    return meaning && (meaning->isGLValue() ? isChecked(meaning) : pointsToChecked(meaning)) ? meaning : nullptr;
}

} // namespace

Expr *DataRewriter::rewritten(Expr *expression) {
    Stmt *statement = expression;
    rewrite(statement);
    return cast_or_null<Expr>(statement);
}

void DataRewriter::rewrite(Stmt *&statement) {
    if (Expr *address = statement ? foldedAddress(statement) : nullptr)
        statement = address;
    if (const Expr *member = operandOf(statement, UO_AddrOf);
        member && cast<Expr>(statement)->getType()->isMemberDataPointerType()) {
        const auto *name = dyn_cast<DeclRefExpr>(member);
        if (name && isAnnotated(name->getDecl()) && !name->getType().isConstQualified())
            refuseAnnotation(context, cast<Expr>(statement)->getExprLoc(),
                             "writes through a pointer to member cannot be seen");
        return;
    }
    // An aggregate is defined only once all its members are there, and one's default may read another.
    if (!statement || build.made(statement) || isLeftAlone(statement) || (inMemberDefault && readsOwnMember(statement)))
        return;
    if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(statement)) {
        llvm::SaveAndRestore inside(inMemberDefault, isa<CXXDefaultInitExpr>(statement));
        statement = build.withDefault(cast<Expr>(statement), [this](Expr *shared) { return rewritten(shared); });
        return;
    }
    // Asked first: the markers that go inside would hide the expression's shape.
    const ValueDecl *part = partNamedBy(statement);
    if (visited.insert(statement).second) {
        markIndexedArray(statement);
        runWithSufficientStackSpace([] {}, [&] { rewriteInside(statement); });
    }
    statement = marked(statement, part);
}

// The field, if this is a member of annotated data that has no annotation itself. Through a pointer, it may be one if
// the function has named annotated data of that type.
const ValueDecl *DataRewriter::partNamedBy(const Stmt *statement) const {
    const auto *member = dyn_cast<MemberExpr>(statement);
    const FieldDecl *field = fieldNamedBy(member);
    if (!field || !member->isGLValue() || annotatedNameOf(member) || field->getType()->isReferenceType() ||
        mayRunOn(field))
        return nullptr;
    return namedRecords.contains(field->getParent()) || isChecked(member) ? field : nullptr;
}

void DataRewriter::rewriteInside(Stmt *statement) {
    auto *construction = dyn_cast<CXXConstructExpr>(statement);
    if (auto *declarations = dyn_cast<DeclStmt>(statement)) {
        rewriteDeclarations(declarations);
    } else if (auto *handler = dyn_cast<CXXCatchStmt>(statement)) {
        rewriteHandler(handler);
    } else if (auto *lambda = dyn_cast<LambdaExpr>(statement)) {
        // Its body is a function of its own, where a variable that is captured by reference keeps its name.
        for (Expr *&capture : lambda->capture_inits())
            if (capture && !(isa<DeclRefExpr>(capture) && annotatedNameOf(capture)))
                capture = rewritten(capture);
    } else if (construction && construction->isElidable() && context.getLangOpts().ElideConstructors) {
        // The temporary never exists.
        const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(construction->getArg(0)->IgnoreParenImpCasts());
        rewritten(temporary ? temporary->getSubExpr() : construction->getArg(0)->IgnoreImplicit());
    } else if (auto *loop = dyn_cast<ArrayInitLoopExpr>(statement)) {
        // Clang finds the array by this very node, so only the uses of the node can be wrapped.
        rewritten(loop->getCommonExpr()->getSourceExpr());
        rewrite(*std::next(loop->child_begin()));
    } else if (auto *region = dyn_cast<CapturedStmt>(statement)) {
        Stmt *body = region->getCapturedStmt();
        rewrite(body);
    } else if (auto *block = dyn_cast<BlockExpr>(statement)) {
        rewriteInside(block->getBody());
    } else {
        if (auto *call = dyn_cast<CallExpr>(statement); call && !slots.made(call))
            markLibraryCall(call);
        markScattered(statement);
        if (isa<AtomicExpr>(statement))
            markAtomicOperands(statement);
        for (Stmt *&child : statement->children()) {
            if (!isSoleDeclaration(child, statement))
                rewrite(child);
            else if (visited.insert(child).second)
                rewriteSoleDeclaration(cast<DeclStmt>(child), statement);
        }
        if (auto *list = dyn_cast<InitListExpr>(statement); list && list->hasArrayFiller())
            rewritten(list->getArrayFiller());
    }
}

} // namespace bailey
