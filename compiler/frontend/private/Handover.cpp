#include "frontend/private/Handover.h"

#include "frontend/MarkerBuilder.h"
#include "frontend/private/Signatures.h"
#include "libc/PrivateTable.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/GlobalDecl.h>

using namespace clang;

namespace bailey::labels {

Expr *Handover::pointerTo(StringRef function, QualType type, SourceLocation location) {
    FunctionDecl *&declaration = madeFunctions[function];
    if (!declaration) {
        declaration = FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {},
                                           &context.Idents.get(function), type, nullptr, SC_Extern);
        completeDeclaration(declaration);
    }
    Expr *name = DeclRefExpr::Create(context, {}, {}, declaration, false, location, type, VK_PRValue);
    return implicitCast(context, name, context.getPointerType(type), CK_FunctionToPointerDecay);
}

void Handover::wrap(Stmt *&pointer, StringRef marker, Expr *index) {
    auto *original = cast<Expr>(pointer);
    SmallVector<Expr *, 2> arguments = {implicitCast(context, original, context.VoidPtrTy, CK_BitCast)};
    SmallVector<QualType, 2> parameters = {context.VoidPtrTy};
    if (index) {
        arguments.push_back(index);
        parameters.push_back(index->getType());
    }
    SourceLocation location = original->getExprLoc();
    QualType type = context.getFunctionType(context.VoidPtrTy, parameters, FunctionProtoType::ExtProtoInfo());
    // The call has the pointer's own type. Through a cast from void *, Clang would forget that it may be unaligned.
    QualType result = original->getType();
    pointer = CallExpr::Create(context, pointerTo(marker, type, location), arguments, result, VK_PRValue, location,
                               FPOptionsOverride());
}

void Handover::makePrivateVariable(Stmt *&literal) {
    auto *object = cast<Expr>(literal);
    Expr *contents = object;
    if (auto *compound = dyn_cast<CompoundLiteralExpr>(object))
        contents = compound->getInitializer();
    else if (auto *predefined = dyn_cast<PredefinedExpr>(object))
        contents = predefined->getFunctionName();

    std::string name = "literal." + std::to_string(madeVariables.size());
    SourceLocation location = object->getExprLoc();
    auto *variable = VarDecl::Create(context, context.getTranslationUnitDecl(), location, location,
                                     &context.Idents.get(name), object->getType(), nullptr, SC_Static);
    variable->setInit(contents);
    variable->setImplicit();
    variable->setIsUsed();
    variable->addAttr(NoDebugAttr::CreateImplicit(context));
    madeVariables.insert(variable);
    unit.declared[name].labels = "private";
    unit.declared[name].isPrivate = true;
    consumers.HandleTopLevelDecl(DeclGroupRef(variable));
    literal = DeclRefExpr::Create(context, {}, {}, variable, false, location, object->getType(), VK_LValue);
}

// The runtime checks the pointers, so the portal sees only private words. A variable argument is one more.
void Handover::release(CallExpr *call, StringRef name) {
    const auto *prototype = call->getDirectCallee()->getType()->castAs<FunctionProtoType>();
    auto typeWith = [&](ArrayRef<QualType> more) {
        auto parameters = llvm::to_vector(prototype->getParamTypes());
        llvm::append_range(parameters, more);
        return context.getFunctionType(call->getType(), parameters, FunctionProtoType::ExtProtoInfo());
    };
    QualType whole = prototype->isVariadic() ? typeWith({context.LongTy}) : typeWith({});
    std::string symbol = (releasedLibcPrefix + name).str();
    Declared &declared = unit.declared[symbol];
    declared.isTrusted = true;
    declared.prototype = ("BAILEY_RELEASE_TO(" + name + ")").str();
    declared.signature = allPrivate(context, whole, !call->getType()->isVoidType());
    for (Passed &parameter : declared.signature.parameters)
        parameter.target = Passed::Target::None;
    declared.signature.result.target = Passed::Target::None;

    pointerTo(symbol, whole, {});
    unsigned named = prototype->getNumParams();
    QualType used = call->getNumArgs() > named ? typeWith({call->getArg(named)->getType()}) : typeWith({});
    call->setCallee(pointerTo(symbol, used, call->getExprLoc()));
}

void Handover::redirect(const Sites::LibcCall &site, const FlowGraph &graph) {
    Stmt *&slot = *site.slot;
    const LibcFunction &function = *site.function;
    auto *call = cast<CallExpr>(slot);
    const FunctionDecl *callee = call->getDirectCallee();
    if (function.hasPrivatePortal) {
        std::string name = (privateLibcPrefix + function.name).str();
        if (site.original && !graph.isPrivate(*site.original))
            name += "_of_public";
        bool hasPrivateResult = function.result != LibcResult::Block && function.result != LibcResult::Told &&
                                !callee->getReturnType()->isVoidType();
        unit.declared[name].signature = allPrivate(context, callee->getType(), hasPrivateResult);
        call->setCallee(pointerTo(name, callee->getType(), call->getExprLoc()));
    } else {
        release(call, function.name);
    }
    if (function.result != LibcResult::First)
        return;

    // The portal's result counts as private, but memcpy's is as public as its first argument.
    Expr *first = call->getArg(0);
    auto *once = new (context) OpaqueValueExpr(first->getExprLoc(), first->getType(), VK_PRValue, OK_Ordinary, first);
    call->setArg(0, once);
    slot = PseudoObjectExpr::Create(context, call, {once, call}, 0);
}

// The buffer of variable arguments is public, so it gets the address of a private copy. As in the buffer itself, an
// integer fills a word.
void Handover::passByAddress(Stmt *&argument) {
    auto *value = cast<Expr>(argument);
    if (value->getType()->isIntegerType() && context.getTypeSize(value->getType()) < 64)
        value = implicitCast(context, value, context.LongTy, CK_IntegralCast);
    QualType type = value->getType();
    auto *copy = new (context) CompoundLiteralExpr(value->getExprLoc(), context.getTrivialTypeSourceInfo(type), type,
                                                   VK_LValue, value, /*fileScope=*/false);
    argument = UnaryOperator::Create(context, copy, UO_AddrOf, context.getPointerType(type), VK_PRValue, OK_Ordinary,
                                     value->getExprLoc(), false, FPOptionsOverride());
    wrap(argument, privateObjectMarker);
}

void Handover::fetchByAddress(Stmt *&slot) {
    auto *fetch = cast<VAArgExpr>(slot);
    QualType type = fetch->getType();
    fetch->setType(context.getPointerType(type));
    wrap(slot, privatePlaceMarker);
    Expr *copy = UnaryOperator::Create(context, cast<Expr>(slot), UO_Deref, type, VK_LValue, OK_Ordinary,
                                       fetch->getExprLoc(), false, FPOptionsOverride());
    slot = implicitCast(context, copy, type, CK_LValueToRValue);
}

// Expressions are replaced before any is wrapped, since a marker takes the place of what it wraps.
void Handover::mark(const FlowGraph &graph, const Sites &sites) {
    for (auto [variable, label] : sites.variables)
        if (graph.isPrivate(label))
            variable->addAttr(AnnotateAttr::CreateImplicit(context, privateAnnotation, nullptr, 0));
    for (auto [function, label] : sites.formulas)
        if (graph.isPrivate(label) && !function->hasAttr<AlwaysInlineAttr>())
            for (FunctionDecl *declaration : function->redecls())
                declaration->addAttr(AlwaysInlineAttr::CreateImplicit(context));

    // A range of designators shares one expression, whose sites therefore repeat.
    llvm::DenseSet<Stmt **> done;
    for (auto [slot, label] : sites.staticObjects)
        if (graph.isPrivate(label) && done.insert(slot).second)
            makePrivateVariable(*slot);
    std::vector<Sites::LibcCall> libcCalls;
    llvm::copy_if(sites.libcCalls, std::back_inserter(libcCalls), [&](const Sites::LibcCall &site) {
        return graph.isPrivate(site.label) && done.insert(site.slot).second;
    });
    for (const Sites::LibcCall &site : libcCalls)
        redirect(site, graph);

    for (auto [slot, label] : sites.fetchedArguments)
        if (graph.isPrivate(label) && done.insert(slot).second)
            fetchByAddress(*slot);

    for (auto [slot, label] : sites.stackObjects)
        if (graph.isPrivate(label))
            wrap(*slot, privateObjectMarker);
    for (auto [slot, from, to] : sites.casts)
        if (graph.isPrivate(from) && !graph.isPrivate(to))
            wrap(*slot, publicPlaceMarker);
    done.clear();
    for (auto [slot, label] : sites.accessed)
        if (graph.isPrivate(label) && done.insert(slot).second)
            wrap(*slot, privatePlaceMarker);
    done.clear();
    for (auto [slot, label] : sites.variableArguments)
        if (graph.isPrivate(label) && done.insert(slot).second)
            passByAddress(*slot);

    for (auto [call, signature] : sites.indirectCalls) {
        if (!graph.hasPrivate({.signature = signature}))
            continue;
        QualType type = context.UnsignedLongTy;
        llvm::APInt index(context.getIntWidth(type), unit.calls.size());
        unit.calls.push_back(
            SignatureWriter(context, graph).of(call->getCallee()->getType()->getPointeeType(), signature));
        wrap(*call->child_begin(), calleeMarker, IntegerLiteral::Create(context, index, type, call->getExprLoc()));
    }
}

std::string Handover::symbolOf(const DeclaratorDecl *declaration) {
    if (!mangler->shouldMangleDeclName(declaration))
        return declaration->getNameAsString();
    std::string symbol;
    llvm::raw_string_ostream stream(symbol);
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    mangler->mangleName(function ? GlobalDecl(function) : GlobalDecl(cast<VarDecl>(declaration)), stream);
    return symbol;
}

void Handover::declare(const DeclaratorDecl *declaration, const Settings &settings) {
    FlowGraph graph;
    Labels labels = LabelReader(graph, settings).of(declaration);
    const auto *function = dyn_cast<FunctionDecl>(declaration->getMostRecentDecl());
    Declared declared;
    declared.isTrusted = function && isTrusted(function);
    if (graph.hasPrivate(labels))
        declared.labels = spell(graph, labels);
    else if (!declared.isTrusted)
        return;
    declared.isPrivate = graph.isPrivate(labels.own);
    if (function) {
        // An old-style definition has parameters that its type lacks.
        function = function->isDefined() ? function->getDefinition() : function;
        auto parameters =
            llvm::map_range(function->parameters(), [](const ParmVarDecl *one) { return one->getType(); });
        declared.signature = SignatureWriter(context, graph)
                                 .of(function->getReturnType(), llvm::to_vector(parameters), labels.signature);
    }
    if (declared.isTrusted)
        declared.prototype = prototypeOf(function);
    unit.declared[symbolOf(cast<DeclaratorDecl>(declaration->getMostRecentDecl()))] = declared;
}

} // namespace bailey::labels
