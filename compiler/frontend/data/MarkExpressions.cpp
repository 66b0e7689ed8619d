// The expressions that name checked data or move whole objects that hold it.
#include "frontend/data/DataRewriter.h"

using namespace clang;

namespace bailey {
namespace {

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

    const auto *construction = dyn_cast<CXXConstructExpr>(initialiser);
    return construction && !construction->isElidable() && !construction->getConstructor()->isTrivial();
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

Stmt *DataRewriter::marked(Stmt *statement, const ValueDecl *part) {
    // A returned object is built in the caller's memory, and is not copied on the way out.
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
    if (auto *raise = dyn_cast<CXXThrowExpr>(expression))
        markThrow(raise);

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
    const auto *variable = dyn_cast_or_null<VarDecl>(declarationNamedBy(object));
    if (variable && variable->getTLSKind() != VarDecl::TLS_None && !types.layoutOf(variable).empty())
        object = build.aroundObject(object, {Mark::DataThreadLocal, types.layoutOf(variable)});
    if (!named || object->getType()->isIncompleteType())
        return object;
    hasNamedData = true;
    if (const RecordDecl *record = context.getBaseElementType(object->getType())->getAsRecordDecl())
        namedRecords.insert(record->getDefinition());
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

// A store to a checked field of an element would vouch for whatever a bad index made it land on.
void DataRewriter::markIndexedArray(Stmt *statement) {
    if (const Expr *addressed = operandOf(statement, UO_AddrOf))
        onlyAddressed.insert(addressed->IgnoreParens());
    auto *object = dyn_cast<Expr>(statement);
    auto *assignment = dyn_cast<BinaryOperator>(statement);
    auto *call = dyn_cast<CXXOperatorCallExpr>(statement);
    if (assignment && assignment->getOpcode() == BO_Assign && types.holdsData(assignment->getType()))
        object = assignment->getLHS();
    else if (call && isTrivialAssignment(call->getDirectCallee()) && types.holdsData(call->getType()))
        object = call->getArg(0);
    else if (!isa<MemberExpr>(statement) || !annotatedNameOf(object) || onlyAddressed.contains(statement))
        return;
    for (object = object->IgnoreParens(); isa<MemberExpr, ArraySubscriptExpr>(object);) {
        if (const auto *member = dyn_cast<MemberExpr>(object)) {
            if (member->isArrow() || !isa<FieldDecl>(member->getMemberDecl()))
                return;
            object = member->getBase()->IgnoreParenImpCasts();
            continue;
        }
        auto *decay = dyn_cast<ImplicitCastExpr>(cast<ArraySubscriptExpr>(object)->getBase());
        if (!decay || !arrayBehind(decay))
            return;
        object = decay->getSubExpr()->IgnoreParens();
        // Programs run through an array of arrays as if it were one.
        if (!isa<ArraySubscriptExpr>(object) && hasKnownEnd(object)) {
            Marker marker = markerAt(Mark::Indexed, statement, {sizeOf(context, object->getType()), {}},
                                     dataName(declarationNamedBy(object)));
            decay->setSubExpr(build.aroundObject(rewritten(decay->getSubExpr()), marker));
            return;
        }
    }
}

// The exception is filled with no expression after it to mark.
void DataRewriter::markThrow(CXXThrowExpr *raise) {
    Expr *value = raise->getSubExpr();
    if (value && types.holdsData(value->getType()) && !definesItself(value) &&
        visited.insert(&*raise->child_begin()).second)
        *raise->child_begin() =
            build.comma(build.alone(markerFor(Mark::Thrown, raise, value->getType()), raise->getExprLoc()), value);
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
    return build.around(conversion, {Mark::ReadOnly});
}

Expr *DataRewriter::markNew(CXXNewExpr *allocation) {
    if (!types.holdsData(allocation->getAllocatedType()) || definesItself(allocation->getInitializer()))
        return allocation;
    const auto *construction = dyn_cast_or_null<CXXConstructExpr>(allocation->getInitializer());
    bool isFilled = construction ? construction->getNumArgs() || construction->requiresZeroInitialization()
                                 : allocation->hasInitializer();
    bool isOne = !allocation->isArray() && !allocation->shouldNullCheckAllocation();
    Mark mark = !isFilled ? Mark::Allocated : isOne ? Mark::DefineObjects : Mark::Made;
    Marker marker = markerFor(mark, allocation, allocation->getAllocatedType());
    if (const Expr *size = allocation->getArraySize().value_or(nullptr)) {
        std::optional<llvm::APSInt> count = size->getIntegerConstantExpr(context);
        // Nothing passes the length of an array that is built in place, but it has at least those that are listed.
        const auto *list = dyn_cast_or_null<InitListExpr>(allocation->getInitializer());
        if (!count && list && allocation->getOperatorNew()->isReservedGlobalPlacementOperator())
            count = llvm::APSInt::getUnsigned(list->getNumInits());
        marker.sizeArguments = count ? 0 : 1;
        marker.sizeLimit = count ? count->getZExtValue() * marker.layout.size : UINT64_MAX;
    }
    return build.aroundValue(allocation, marker);
}

} // namespace bailey
