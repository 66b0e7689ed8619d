// The walk over a body, and the expressions that name checked data or move whole objects that hold it.
#include "frontend/data/DataRewriter.h"

#include <clang/Basic/Stack.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace bailey {
namespace {

// The field, if this is a member of annotated data that has no annotation itself.
const ValueDecl *partNamedBy(const Stmt *statement) {
    const auto *member = dyn_cast<MemberExpr>(statement);
    return member && member->isGLValue() && !annotatedNameOf(member) && isChecked(member) ? member->getMemberDecl()
                                                                                          : nullptr;
}

bool readsOwnMember(const Stmt *statement) {
    const auto *load = dyn_cast<ImplicitCastExpr>(statement);
    const auto *member = load && load->getCastKind() == CK_LValueToRValue
                             ? dyn_cast<MemberExpr>(load->getSubExpr()->IgnoreParens())
                             : nullptr;
    return member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts());
}

QualType targetOf(const Expr *expression) {
    return expression->isGLValue() ? expression->getType() : pointeeOf(expression->getType());
}

bool isConstant(const ASTContext &context, QualType type) {
    return !type.isNull() && context.getBaseElementType(type).isConstQualified();
}

} // namespace

bool definesItself(const Expr *initialiser) {
    if (!initialiser)
        return false;
    if (const auto *member = dyn_cast<CXXDefaultInitExpr>(initialiser))
        initialiser = member->getExpr();
    initialiser = initialiser->IgnoreImplicit();
    if (isa<CXXInheritedCtorInitExpr>(initialiser))
        return true;
    // A constexpr constructor may have run in the compiler, and an elided one not at all.
    const auto *construction = dyn_cast<CXXConstructExpr>(initialiser);
    return construction && !construction->isElidable() && !construction->getConstructor()->isTrivial() &&
           !construction->getConstructor()->isConstexpr();
}

Marker DataRewriter::markerAt(Mark mark, const Stmt *place, Layout layout, std::string name) {
    const auto *expression = dyn_cast<Expr>(place);
    Marker marker{mark, std::move(layout), places.siteOf(expression ? expression->getExprLoc() : place->getBeginLoc())};
    marker.site.ignoreEntry = std::move(name);
    marker.sizeLimit = marker.layout.size;
    return marker;
}

Marker DataRewriter::markerFor(Mark mark, const Stmt *place, QualType type) {
    const RecordDecl *record = context.getBaseElementType(type)->getAsRecordDecl();
    return markerAt(mark, place, types.layoutOf(type), record ? recordName(record) : "");
}

Expr *DataRewriter::rewritten(Expr *expression) {
    Stmt *statement = expression;
    rewrite(statement);
    return cast_or_null<Expr>(statement);
}

void DataRewriter::rewrite(Stmt *&statement) {
    // An aggregate is defined only once all its members are there, and one's default may read another.
    if (!statement || build.made(statement) || isLeftAlone(statement) || (inMemberDefault && readsOwnMember(statement)))
        return;
    if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(statement)) {
        statement = rewrittenDefault(cast<Expr>(statement));
        return;
    }
    // Asked first: the markers that go inside would hide the expression's shape.
    const ValueDecl *part = partNamedBy(statement);
    if (visited.insert(statement).second)
        runWithSufficientStackSpace([] {}, [&] { rewriteInside(statement); });
    statement = marked(statement, part);
}

Expr *DataRewriter::rewrittenDefault(Expr *wrapper) {
    auto *argument = dyn_cast<CXXDefaultArgExpr>(wrapper);
    Expr *shared = argument ? argument->getExpr() : cast<CXXDefaultInitExpr>(wrapper)->getExpr();
    if (!rewrittenDefaults.contains(shared)) {
        llvm::SaveAndRestore inside(inMemberDefault, !argument);
        Expr *result = rewritten(shared);
        rewrittenDefaults[shared] = rewrittenDefaults[result] = result;
    }
    return rewrittenDefaults[shared] == shared ? wrapper : build.withDefault(wrapper, rewrittenDefaults[shared]);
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
        // It finds the array by this very node, so only the uses of the node can be wrapped.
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

Stmt *DataRewriter::marked(Stmt *statement, const ValueDecl *part) {
    // Its object is the caller's, and is not copied on the way out.
    if (auto *result = dyn_cast<ReturnStmt>(statement)) {
        auto *variable = const_cast<VarDecl *>(result->getNRVOCandidate());
        if (!variable || !variable->isNRVOVariable() || types.layoutOf(variable).empty())
            return statement;
        return build.block({aroundVariable(Mark::CheckObjects, variable, types.layoutOf(variable)), result});
    }
    auto *expression = dyn_cast<Expr>(statement);
    if (!expression || expression->getType().isNull() || (slots.made(expression) && !isa<ImplicitCastExpr>(expression)))
        return statement;
    if (part)
        return markPlace(expression, part, Mark::CheckedPart);
    if (isa<DeclRefExpr, MemberExpr>(expression))
        return markPlace(expression, annotatedNameOf(expression), Mark::CheckedPlace);
    if (const auto *array = dyn_cast<OpaqueValueExpr>(expression);
        array && array->getType()->isArrayType() && array->getSourceExpr())
        return markPlace(expression, annotatedNameOf(array->getSourceExpr()), Mark::CheckedPlace);
    if (auto *conversion = dyn_cast<CastExpr>(expression))
        return markConversion(conversion);
    if (auto *allocation = dyn_cast<CXXNewExpr>(expression))
        return markNew(allocation);
    if (const auto *address = dyn_cast<UnaryOperator>(expression);
        address && address->getOpcode() == UO_AddrOf && address->getType()->isMemberDataPointerType()) {
        const auto *name = dyn_cast<DeclRefExpr>(address->getSubExpr());
        if (name && isAnnotated(name->getDecl()) && !name->getType().isConstQualified())
            refuseAnnotation(context, address->getExprLoc(), "writes through a pointer to member cannot be seen");
    }

    QualType type = expression->getType();
    if (!types.holdsData(type))
        return expression;
    auto *call = dyn_cast<CallExpr>(expression);
    auto *assignment = dyn_cast<BinaryOperator>(expression);
    const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(expression);
    if (isTrivialCopy(expression) &&
        !(cast<CXXConstructExpr>(expression)->isElidable() && context.getLangOpts().ElideConstructors)) {
        markSource(*expression->child_begin());
    } else if (assignment && assignment->getOpcode() == BO_Assign && !build.made(assignment->getLHS())) {
        assignment->setLHS(build.aroundObject(assignment->getLHS(), markerFor(Mark::Assigned, expression, type)));
    } else if (call && isTrivialAssignment(call->getDirectCallee())) {
        markSource(argumentOf(call, call->getNumArgs() - 1));
        return build.aroundObject(call, markerFor(Mark::DefineObjects, call, type));
    } else if ((temporary && !definesItself(temporary->getSubExpr())) ||
               (isa<CompoundLiteralExpr>(expression) && expression->isGLValue())) {
        return build.aroundObject(expression, markerFor(Mark::DefineObjects, expression, type));
    }
    return expression;
}

// `named` is null if the expression is not checked data, though it may still be a thread's struct that holds some.
Expr *DataRewriter::markPlace(Expr *object, const ValueDecl *named, Mark mark) {
    auto *member = dyn_cast<MemberExpr>(object);
    auto *name = dyn_cast<DeclRefExpr>(object);
    const auto *variable = dyn_cast_or_null<VarDecl>(member ? member->getMemberDecl()
                                                     : name ? name->getDecl()
                                                            : nullptr);
    if (variable && variable->getTLSKind() != VarDecl::TLS_None && !types.layoutOf(variable).empty())
        object = build.aroundObject(object, {Mark::DataThreadLocal, types.layoutOf(variable)});
    if (!named || object->getType()->isIncompleteType())
        return object;
    hasNamedData = true;
    if (!object->refersToBitField()) {
        object = build.aroundObject(object,
                                    markerAt(mark, object, {sizeOf(context, object->getType()), {}}, dataName(named)));
        return isConstant(context, object->getType()) ? build.aroundObject(object, {Mark::ReadOnly}) : object;
    }
    // A bit-field has no address.
    Expr *base = member->getBase();
    Marker marker = markerAt(mark, object, types.bitsOf(cast<FieldDecl>(named)), dataName(named));
    if (member->isArrow() || base->isGLValue())
        member->setBase(member->isArrow() ? build.aroundValue(base, marker) : build.aroundObject(base, marker));

    return member;
}

// Marks the object that a copy is about to read, inside the markers for its slots, which may put a copy in its place.
void DataRewriter::markSource(Stmt *&source) {
    Stmt *&place = slots.inside(source);
    auto *object = cast<Expr>(place);
    if (!isa<CompoundLiteralExpr>(object) && object->isGLValue() && visited.insert(&place).second)
        place = build.aroundObject(object, markerFor(Mark::CheckObjects, object, object->getType()));
}

// Only a name, a local pointer or a call's result can give the passes an address that they are following.
bool DataRewriter::mayLeadToData(const Expr *expression) const {
    if (build.made(expression))
        return true;
    expression = slots.inside(expression);
    if (const auto *name = dyn_cast<DeclRefExpr>(expression)) {
        const auto *variable = dyn_cast<VarDecl>(name->getDecl());
        return isa<BindingDecl>(name->getDecl()) ||
               (variable && variable->hasLocalStorage() &&
                (variable->getType()->isPointerType() || variable->getType()->isReferenceType()));
    }
    if (isa<CallExpr>(expression))
        return true;
    return isa<CastExpr, MemberExpr, ArraySubscriptExpr, UnaryOperator, BinaryOperator, ConditionalOperator>(
               expression) &&
           llvm::any_of(expression->children(), [this](const Stmt *child) {
               const auto *operand = cast<Expr>(child);
               return !targetOf(operand).isNull() && mayLeadToData(operand);
           });
}

Expr *DataRewriter::markConversion(CastExpr *conversion) {
    const Expr *operand = conversion->getSubExpr();
    if (conversion->getCastKind() == CK_LValueToRValue) {
        if (types.holdsData(conversion->getType()))
            markSource(*conversion->child_begin());
        return conversion;
    }
    QualType from = targetOf(operand);
    if (from.isNull() || conversion->getObjectKind() != OK_Ordinary || conversion->isGLValue() != operand->isGLValue())
        return conversion;
    if (Expr *allocation = markAllocation(conversion))
        return allocation;
    if (!hasNamedData || !isConstant(context, targetOf(conversion)) || isConstant(context, from) ||
        !mayLeadToData(operand))
        return conversion;
    return conversion->isGLValue() ? build.aroundObject(conversion, {Mark::ReadOnly})
                                   : build.aroundValue(conversion, {Mark::ReadOnly});
}

Expr *DataRewriter::markNew(CXXNewExpr *allocation) {
    if (!types.holdsData(allocation->getAllocatedType()) || definesItself(allocation->getInitializer()))
        return allocation;
    Marker marker = markerFor(Mark::Allocated, allocation, allocation->getAllocatedType());
    if (const Expr *size = allocation->getArraySize().value_or(nullptr)) {
        std::optional<llvm::APSInt> count = size->getIntegerConstantExpr(context);
        marker.sizeArguments = count ? 0 : 1;
        marker.sizeLimit = count ? count->getZExtValue() * marker.layout.size : UINT64_MAX;
    }
    return build.aroundValue(allocation, marker);
}

} // namespace bailey
