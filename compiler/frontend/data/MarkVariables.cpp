// Where objects with checked data begin and end: variables, parameters, constructors and destructors.
#include "common/Compat.h"
#include "frontend/data/DataRewriter.h"

using namespace clang;

namespace bailey {
namespace {

// Whether an initialiser may read the object that it is filling: `this`, or the variable.
bool mentions(const Stmt *statement, const VarDecl *variable) {
    if (const auto *name = dyn_cast_or_null<DeclRefExpr>(statement))
        return name->getDecl() == variable;
    if (const auto *member = dyn_cast_or_null<CXXDefaultInitExpr>(statement))
        return mentions(member->getExpr(), nullptr);
    return statement &&
           ((isa<CXXThisExpr>(statement) && !variable) ||
            llvm::any_of(statement->children(), [&](const Stmt *child) { return mentions(child, variable); }));
}

const Expr *initialiserOf(const CXXConstructorDecl *constructor, const FieldDecl *field, const Type *base) {
    for (const CXXCtorInitializer *initialiser : constructor->inits())
        if (field ? initialiser->getMember() == field
                  : initialiser->isBaseInitializer() &&
                        initialiser->getBaseClass()->getAsCXXRecordDecl() == base->getAsCXXRecordDecl())
            return initialiser->getInit();
    return nullptr;
}

template <typename Statement> bool putBeforeCondition(MarkerBuilder &build, Stmt *parent, Expr *first) {
    auto *statement = dyn_cast<Statement>(parent);
    if (statement)
        statement->setCond(build.comma(first, statement->getCond()));
    return statement;
}

} // namespace

Expr *DataRewriter::aroundVariable(Mark mark, VarDecl *variable, Layout layout) {
    Expr *name = build.referenceTo(variable);
    return build.aroundValue(build.addressOf(name), markerAt(mark, name, std::move(layout), dataName(variable)));
}

void DataRewriter::rewriteFunction(FunctionDecl *function) {
    if (!mayHaveAnnotations(context))
        return;
    hasNamedData = false;
    namedRecords.clear();
    for (ParmVarDecl *parameter : function->parameters()) {
        Layout layout = types.validate(parameter) ? types.layoutOf(parameter) : Layout();
        if (layout.empty())
            continue;
        build.annotate(parameter, {Mark::DataParameter, layout});
        // A parameter with a destructor is destroyed by the caller.
        const CXXRecordDecl *record = parameter->getType()->getAsCXXRecordDecl();
        if (!record || record->canPassInRegisters())
            build.annotate(parameter, {Mark::DataLocal, layout});
    }
    SmallVector<Stmt *> prologue;
    // A coroutine's body sees copies of its parameters, made with no statement after them.
    for (ParmVarDecl *parameter : function->parameters())
        if (isa<CoroutineBodyStmt>(function->getBody()) && types.validate(parameter) &&
            !types.layoutOf(parameter).empty())
            prologue.push_back(aroundVariable(Mark::DefineObjects, parameter, types.layoutOf(parameter)));
    if (auto *constructor = dyn_cast<CXXConstructorDecl>(function))
        rewriteConstructor(constructor, prologue);
    if (const auto *destructor = dyn_cast<CXXDestructorDecl>(function);
        destructor && !destructor->isTrivial() && !types.fixedPartOf(destructor->getParent()).empty())
        prologue.push_back(
            build.alone({Mark::Destroyed, types.fixedPartOf(destructor->getParent())}, function->getLocation()));
    refuseKeptOffsets(function->getBody());
    refuseOverlays(function->getBody());
    rewriteBody(function->getBody());
    build.prepend(prologue, function);
}

void DataRewriter::rewriteConstructor(CXXConstructorDecl *constructor, SmallVectorImpl<Stmt *> &prologue) {
    if (constructor->isTrivial())
        return;
    // Clang turns a defaulted copy's trivial members into memcpy without looking at their initialisers.
    bool copiesMembers = constructor->isDefaulted() && constructor->isCopyOrMoveConstructor();
    auto isCopied = [&](const FieldDecl *field) {
        return copiesMembers && field && field->getType().isTriviallyCopyableType(context);
    };
    const CXXRecordDecl *record = constructor->getParent();
    Layout filled{sizeOf(context, compat::typeOf(context, record)), {}};
    Layout copied = filled;
    for (const CXXBaseSpecifier &base : record->bases())
        if (!definesItself(initialiserOf(constructor, nullptr, base.getType().getTypePtr())))
            filled.add(types.baseLayout(record, base), 0);
    for (const FieldDecl *field : record->fields()) {
        if (isAnnotated(field) || !definesItself(initialiserOf(constructor, field, nullptr)))
            filled.add(types.fieldLayout(field), 0);
        if (isCopied(field))
            copied.add(types.fieldLayout(field), 0);
    }
    bool seesItself = false;
    for (CXXCtorInitializer *&initialiser : constructor->inits()) {
        seesItself |= mentions(initialiser->getInit(), nullptr);
        if (!isCopied(initialiser->getMember()))
            initialiser = build.withValue(initialiser, rewritten(initialiser->getInit()));
    }
    SourceLocation location = constructor->getLocation();
    // Whoever gets the object by value will trust it, so an overflow in the body must be found here.
    if (const Layout &own = types.fixedPartOf(record); !own.empty() && !constructor->hasTrivialBody())
        prologue.push_back(
            build.alone(markerAt(Mark::Constructed, constructor->getBody(), own, recordName(record)), location));
    if (filled.empty() || constructor->isDelegatingConstructor())
        return;
    if (seesItself)
        prologue.push_back(build.alone({Mark::UnderConstruction, filled}, location));
    if (!copied.empty())
        prologue.push_back(aroundVariable(Mark::CheckObjects, constructor->getParamDecl(0), copied));
    Expr *self = CXXThisExpr::Create(context, location, constructor->getThisType(), true);
    prologue.push_back(build.aroundValue(self, markerAt(Mark::DefineObjects, self, filled)));
}

// The compiler works such an initialiser out by itself, and would ignore any marker in it.
void DataRewriter::inspectConstant(const Stmt *initialiser, VarDecl *variable) {
    if (!initialiser || isLeftAlone(initialiser) || isa<LambdaExpr>(initialiser))
        return;
    const auto *value = dyn_cast<Expr>(initialiser);
    if (value && value->isPRValue() && !value->getType().isNull() && value->getType()->isArithmeticType())
        return;
    if (value && !value->getType().isNull() && value->getType()->isPointerType() && pointsToChecked(value)) {
        bool isReadOnly = false;
        for (const Expr *step = value; step && !isReadOnly;) {
            isReadOnly = step->getType()->isPointerType() && step->getType()->getPointeeType().isConstQualified();
            const auto *conversion = dyn_cast<CastExpr>(step->IgnoreParens());
            step = conversion ? conversion->getSubExpr() : nullptr;
        }
        if (!isReadOnly)
            refuseAnnotation(context, value->getExprLoc(),
                             "a writable pointer to checked data is stored here, and writes through it could not be "
                             "seen; convert it to a pointer to const");
        return;
    }
    if (isa<CompoundLiteralExpr, MaterializeTemporaryExpr>(initialiser) && types.holdsData(value->getType()))
        build.annotate(variable, {Mark::DataInLiterals});
    for (const Stmt *child : initialiser->children())
        inspectConstant(child, variable);
}

void DataRewriter::rewriteGlobal(VarDecl *variable) {
    if (!mayHaveAnnotations(context) ||
        !visited.insert(variable->hasInit() ? static_cast<const void *>(variable->getInitAddress()) : variable)
             .second ||
        !types.validate(variable) || variable->isThisDeclarationADefinition() == VarDecl::DeclarationOnly)
        return;
    bool isConstant = !context.getLangOpts().CPlusPlus || !variable->hasInit() || variable->hasConstantInitialization();
    Layout layout = types.layoutOf(variable);
    if (isConstant && variable->hasInit() && variable->getType()->isRecordType() &&
        variable->hasFlexibleArrayInit(context))
        layout = types.withFlexibleArray(variable);
    if (!layout.empty()) {
        bool setLater = !isConstant && (isAnnotated(variable) || !definesItself(variable->getInit()));
        build.annotate(variable, {setLater ? Mark::DataGlobalSetLater : Mark::DataGlobal, layout});
    }
    if (!variable->isStaticLocal())
        places.enter(variable);
    refuseKeptOffsets(variable->getInit());
    if (isConstant)
        inspectConstant(variable->getInit(), variable);
    else
        rewrite(*variable->getInitAddress());
}

// Returns what must run once the variable is initialised, or null.
Expr *DataRewriter::rewriteLocal(VarDecl *variable) {
    if (!types.validate(variable))
        return nullptr;
    QualType type = variable->getType();
    bool isConstant = variable->hasInit() && context.getLangOpts().CPlusPlus &&
                      (type->isRecordType() || type->isArrayType()) &&
                      (variable->isConstexpr() || variable->getInit()->isConstantInitializer(context, false));
    bool seesItself = mentions(variable->getInit(), variable);
    if (isConstant)
        inspectConstant(variable->getInit(), variable);
    if (variable->hasInit())
        rewrite(*variable->getInitAddress());
    if (auto *whole = dyn_cast<DecompositionDecl>(variable)) {
        for (BindingDecl *binding : whole->bindings()) {
            if (VarDecl *holder = binding->getHoldingVar())
                rewrite(*holder->getInitAddress());
            else if (binding->getBinding())
                binding->setBinding(binding->getType(), rewritten(binding->getBinding()));
        }
    }
    Layout layout = types.layoutOf(variable);
    if (layout.empty())
        return nullptr;
    // A returned variable is the caller's object, which lives on.
    if (!variable->isNRVOVariable())
        build.annotate(variable, {Mark::DataLocal, layout});
    if (!isAnnotated(variable) && !isConstant && definesItself(variable->getInit()))
        return nullptr;
    if (seesItself)
        build.annotate(variable, {Mark::UnderConstruction, layout});
    const auto *construction = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
    bool isFilled =
        variable->hasInit() && !(construction && construction->getConstructor()->isTrivial() &&
                                 !construction->getNumArgs() && !construction->requiresZeroInitialization());
    return aroundVariable(isFilled ? Mark::DefineObjects : Mark::BeginObjects, variable, layout);
}

void DataRewriter::rewriteDeclarations(DeclStmt *statement) {
    SmallVector<Decl *> declarations;
    for (Decl *declaration : statement->decls()) {
        declarations.push_back(declaration);
        auto *variable = dyn_cast<VarDecl>(declaration);
        if (variable && !variable->hasLocalStorage())
            rewriteGlobal(variable);
        else if (Expr *definition = variable ? rewriteLocal(variable) : nullptr)
            declarations.push_back(build.variableFor(definition, variable->getDeclContext()));
    }
    if (declarations.size() != static_cast<size_t>(llvm::size(statement->decls())))
        statement->setDeclGroup(DeclGroupRef::Create(context, declarations.data(), declarations.size()));
}

void DataRewriter::rewriteSoleDeclaration(DeclStmt *statement, Stmt *parent) {
    auto *variable = dyn_cast<VarDecl>(*statement->decl_begin());
    // These read parameters that have only just arrived, and that LLVM may move with no records.
    const auto *coroutine = dyn_cast<CoroutineBodyStmt>(parent);
    if (coroutine && llvm::is_contained(coroutine->getParamMoves(), statement))
        return;
    Expr *definition = variable ? rewriteLocal(variable) : nullptr;
    if (!definition)
        return;
    if (auto *loop = dyn_cast<CXXForRangeStmt>(parent); loop && statement == loop->getLoopVarStmt())
        loop->setBody(build.block({definition, loop->getBody()}));
    else if (!putBeforeCondition<IfStmt>(build, parent, definition) &&
             !putBeforeCondition<WhileStmt>(build, parent, definition) &&
             !putBeforeCondition<ForStmt>(build, parent, definition) &&
             !putBeforeCondition<SwitchStmt>(build, parent, definition))
        build.annotate(variable, markerAt(Mark::DataLocalUnseen, statement, types.layoutOf(variable)));
}

// A handler's parameter is copied from the exception with no expression to mark.
void DataRewriter::rewriteHandler(CXXCatchStmt *handler) {
    Stmt *&block = *handler->child_begin();
    rewrite(block);
    VarDecl *caught = handler->getExceptionDecl();
    if (!caught || !types.validate(caught))
        return;
    if (Layout layout = types.layoutOf(caught); !layout.empty())
        block = build.prepend(aroundVariable(Mark::DefineObjects, caught, layout), cast<CompoundStmt>(block));
}

} // namespace bailey
