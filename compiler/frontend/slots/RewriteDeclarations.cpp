// Functions and variables.
#include "frontend/slots/Rewriter.h"

#include "common/Compat.h"

using namespace clang;

namespace bailey {
namespace {

bool isExportedFromLibrary(const FunctionDecl *function) {
    const LangOptions &options = function->getASTContext().getLangOpts();
    return options.PICLevel && !options.PIE && function->isExternallyVisible() && !function->isInlined() &&
           !function->isTemplateInstantiation() && function->getVisibility() != HiddenVisibility;
}

// Clang forwards such a function's parameters with no expression to mark, so it must leave their doubts to its callee.
bool onlyForwards(const FunctionDecl *function) {
    const auto *constructor = dyn_cast<CXXConstructorDecl>(function);
    const auto *method = dyn_cast<CXXMethodDecl>(function);
    return (constructor && constructor->isInheritingConstructor()) || (method && method->isLambdaStaticInvoker());
}

bool isUnset(const VarDecl *variable) {
    const auto *construction = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
    return !variable->hasInit() || (construction && construction->getConstructor()->isDefaultConstructor() &&
                                    construction->getConstructor()->isTrivial());
}

} // namespace

void Rewriter::rewriteFunction(FunctionDecl *function) {
    // The fortified memcpy of glibc's headers is marked where it is called.
    if (!visited.insert(function).second || function->hasAttr<NakedAttr>() || function->isInlineBuiltinDeclaration())
        return;
    places.enter(function);
    prologue.clear();
    if (!onlyForwards(function))
        annotateParameters(function->parameters(), isExportedFromLibrary(function));
    markWholeFunction(function);
    noteWordFilledTypes(function->getBody());
    if (context.getLangOpts().OpenMP)
        noteOpenMpVariables(function->getBody());
    if (auto *constructor = dyn_cast<CXXConstructorDecl>(function))
        rewriteInitialisers(constructor);
    Stmt *body = function->getBody();
    rewrite(body, Use::Inspect);
    build.prepend(prologue, function);
    dataRewriter.rewriteFunction(function);
}

void Rewriter::rewriteFileVariable(VarDecl *variable) {
    if (variable->hasInit() && !visited.contains(variable)) {
        places.enter(variable);
        noteWordFilledTypes(variable->getInit());
    }
    rewriteGlobal(variable);
    dataRewriter.rewriteGlobal(variable);
}

void Rewriter::annotateParameters(ArrayRef<ParmVarDecl *> parameters, bool exported) {
    for (auto [index, parameter] : llvm::enumerate(parameters)) {
        QualType type = parameter->getType();
        const CXXRecordDecl *record = type->getAsCXXRecordDecl();
        Layout own = types.layoutOf(type).recorded();
        // A class that is not passed as bare bytes is constructed in place by the caller.
        Marker marker{Mark::Parameter, own};
        marker.argument = index + 1;
        if (!own.empty() && (!record || record->canPassInRegisters()))
            build.annotate(parameter, marker);

        QualType pointee = type->isReferenceType() ? type->getPointeeType() : pointeeOf(type);
        Layout target = types.layoutOf(pointee);

        if (exported && !target.callable().empty())
            build.annotate(parameter,
                           {Mark::ExportedParameter, target.offerable(), places.siteOf(parameter->getLocation())});
        else if (types.erasesType(pointee))
            build.annotate(parameter,
                           {Mark::CallbackParameter, target.offerable(), places.siteOf(parameter->getLocation())});
    }
}

void Rewriter::markWholeFunction(FunctionDecl *function) {
    SourceLocation location = function->getLocation();
    Marker named{Mark::FunctionNames};
    named.site.names = places.namesOfCode(location);
    for (const std::string &symbol : places.symbolsOf(function)) {
        named.symbol = symbol;
        namedFunctions.push_back(named);
    }
    if (context.getLangOpts().CPlusPlus && places.isIgnored(location))
        prologue.push_back(
            build.alone({Mark::IgnoredFunction, {}, places.siteOf(location), reason::ignoreList}, location));
    if (places.isOwnerIgnored())
        prologue.push_back(
            build.alone({Mark::TrustedWriter, {}, places.siteOf(location), reason::ignoreList}, location));
    if (places.isIgnored(location, "return"))
        prologue.push_back(build.alone({Mark::UncheckedReturn}, location));

    if (const auto *destructor = dyn_cast<CXXDestructorDecl>(function);
        destructor && !destructor->isTrivial() && !types.vtablePointersOf(destructor->getParent()).empty())
        prologue.push_back(build.alone({Mark::Destructor, types.vtablePointersOf(destructor->getParent())}, location));
}

void Rewriter::rewriteInitialisers(CXXConstructorDecl *constructor) {
    // Clang turns a defaulted copy's trivial members into memcpy without looking at their initialisers.
    bool copiesMembers = constructor->isDefaulted() && constructor->isCopyOrMoveConstructor();
    Layout copied{sizeOf(context, compat::typeOf(context, constructor->getParent())), {}};
    if (copiesMembers && constructor->isTrivial())
        return;

    for (CXXCtorInitializer *&initialiser : constructor->inits()) {
        const FieldDecl *field = initialiser->getMember();
        if (copiesMembers && field && field->getType().isTriviallyCopyableType(context)) {
            copied.add(types.fieldLayout(field), context.getFieldOffset(field) / context.getCharWidth());
            continue;
        }
        const FieldDecl *any = initialiser->getAnyMember();
        bool isRelaxed = any && !any->getType()->isRecordType() && types.isRelaxed(any);
        initialiser =
            build.withValue(initialiser, rewritten(initialiser->getInit(), isRelaxed ? Use::StoreRelaxed : Use::Store));
    }
    if (!copied.empty()) {
        Marker marker{Mark::CopyMembers, copied, places.siteOf(constructor->getLocation())};
        marker.site.names = types.memberNamesOf(compat::typeOf(context, constructor->getParent()));
        prologue.push_back(build.aroundValue(build.addressOf(build.referenceTo(constructor->getParamDecl(0))), marker));
    }
}

void Rewriter::rewriteGlobal(VarDecl *variable) {
    if (!variable->hasInit() || !visited.insert(variable).second)
        return;
    Layout layout = types.layoutOf(variable->getType()).callable();
    if (!layout.empty())
        build.annotate(variable, {Mark::Global, layout});
    if (!context.getLangOpts().CPlusPlus || variable->hasConstantInitialization())
        return;
    rewrite(*variable->getInitAddress(), Use::Store);
}

// Returns a variable to declare just after this one, or null.
VarDecl *Rewriter::rewriteLocal(VarDecl *variable, bool mayAddVariable) {
    QualType type = variable->getType();
    Layout layout = types.layoutOf(type);
    Layout recorded = layout.recorded();
    // A returned variable is the caller's object, which lives on.
    if (variable->isNRVOVariable() && SlotTypes::travelsAsBytes(type) && !types.isReturnedInMemory(type) &&
        !layout.empty())
        variable->setNRVOVariable(false);
    if (!recorded.empty() && !variable->isNRVOVariable() && !variable->hasAttr<BlocksAttr>())
        build.annotate(variable, {isUnset(variable) ? Mark::UnsetLocal : Mark::Local, recorded});
    if (!variable->hasInit())
        return nullptr;

    // Clang fills such a variable from a constant, and never evaluates its initialiser.
    bool isAggregate = type->isRecordType() || type->isArrayType();
    if (mayAddVariable && !recorded.empty() &&
        (variable->isConstexpr() || (isAggregate && variable->getInit()->isConstantInitializer(context, false)))) {
        Expr *definition = build.aroundValue(build.addressOf(build.referenceTo(variable)), {Mark::Receive, recorded});
        return build.variableFor(definition, variable->getDeclContext());
    }
    if (!type->isReferenceType())
        markUntypedCopy(nullptr, *variable->getInitAddress());
    bool isRelaxed = !isAggregate && !layout.empty() && !places.reasonToRelaxRead(build.referenceTo(variable)).empty();
    rewrite(*variable->getInitAddress(), isRelaxed ? Use::StoreRelaxed : Use::Store);
    return nullptr;
}

void Rewriter::rewriteDeclarations(DeclStmt *statement, bool mayAddVariable) {
    SmallVector<Decl *> declarations;
    for (Decl *declaration : statement->decls()) {
        declarations.push_back(declaration);
        auto *variable = dyn_cast<VarDecl>(declaration);
        if (!variable)
            continue;
        if (!variable->hasLocalStorage())
            rewriteGlobal(variable);
        else if (VarDecl *following = rewriteLocal(variable, mayAddVariable))
            declarations.push_back(following);
    }
    if (declarations.size() != static_cast<size_t>(llvm::size(statement->decls())))
        statement->setDeclGroup(DeclGroupRef::Create(context, declarations.data(), declarations.size()));
}

// A handler's parameter is copied from the exception with no expression to mark.
void Rewriter::rewriteHandler(CXXCatchStmt *handler) {
    Stmt *&block = *handler->child_begin();
    rewrite(block);
    VarDecl *caught = handler->getExceptionDecl();
    Layout layout = caught ? types.layoutOf(caught->getType()).callable() : Layout();
    if (layout.empty() || !caught->getType().isTriviallyCopyableType(context))
        return;
    Expr *object = build.referenceTo(caught);
    block = build.prepend(relaxedPointer(build.addressOf(object), layout, reason::captured), cast<CompoundStmt>(block));
}

} // namespace bailey
