#include "frontend/private/Annotations.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>

using namespace clang;

namespace bailey::labels {
namespace {

constexpr const char *trustedSpelling = "bailey_trusted";
constexpr const char *releaseSpelling = "bailey_release";

// As for BAILEY_CHECKED: an attribute that holds any text and changes no code.
using Carrier = SwiftAttrAttr;

class TrustedAttribute : public ParsedAttrInfo {
public:
    TrustedAttribute() {
        static constexpr Spelling spellings[] = {{ParsedAttr::AS_GNU, trustedSpelling}};
        Spellings = spellings;
    }

    AttrHandling handleDeclAttribute(Sema &sema, Decl *declaration, const ParsedAttr &attribute) const override {
        if (!isa<FunctionDecl>(declaration)) {
            error(sema.Context, attribute.getLoc(), "BAILEY_TRUSTED applies only to a function");
            return AttributeNotApplied;
        }
        declaration->addAttr(Carrier::CreateImplicit(sema.Context, trustedSpelling));
        return AttributeApplied;
    }
};

const ParsedAttrInfoRegistry::Add<TrustedAttribute> registration(trustedSpelling, "marks a trusted function");

// One level of a type. Arrays and _Atomic add none.
struct Level {
    bool saysPrivate = false;
    bool saysPublic = false;
    QualType pointee = {};
    const FunctionType *function = nullptr;
    bool isArgumentList = false; // the struct in a va_list
};

Level outermostLevel(QualType type) {
    Level level;
    for (const Type *node = type.getTypePtr();; node = type.getTypePtr()) {
        if (const auto *tagged = dyn_cast<BTFTagAttributedType>(node)) {
            level.saysPrivate |= tagged->getAttr()->getBTFTypeTag() == "bailey_private";
            level.saysPublic |= tagged->getAttr()->getBTFTypeTag() == "bailey_public";
            type = tagged->getWrappedType();
        } else if (const auto *decayed = dyn_cast<DecayedType>(node)) {
            // Decay drops an annotation that is around an array, as opposed to on its elements.
            level.pointee = decayed->getOriginalType();
            return level;
        } else if (const auto *pointer = dyn_cast<PointerType>(node)) {
            level.pointee = pointer->getPointeeType();
            return level;
        } else if (const auto *array = dyn_cast<ArrayType>(node)) {
            type = array->getElementType();
        } else if (const auto *atomic = dyn_cast<AtomicType>(node)) {
            type = atomic->getValueType();
        } else if (type = node->getLocallyUnqualifiedSingleStepDesugaredType(); type.getTypePtr() == node) {
            level.function = dyn_cast<FunctionType>(node);
            level.isArgumentList = node->isRecordType() && node->getAsRecordDecl()->getName() == "__va_list_tag";
            return level;
        }
    }
}

SmallVector<QualType> signatureOf(const FunctionType *function) {
    SmallVector<QualType> types = {function->getReturnType()};
    if (const auto *prototype = dyn_cast<FunctionProtoType>(function))
        llvm::append_range(types, prototype->param_types());
    return types;
}

bool anyLevel(QualType type, llvm::function_ref<bool(const Level &)> test) {
    Level level = outermostLevel(type);
    if (test(level))
        return true;
    if (level.function)
        return llvm::any_of(signatureOf(level.function), [test](QualType part) { return anyLevel(part, test); });
    return !level.pointee.isNull() && anyLevel(level.pointee, test);
}

// A redeclaration's own type is merged with the earlier one's, which can add or lose annotations.
QualType writtenType(const ValueDecl *declaration) {
    const auto *declarator = dyn_cast<DeclaratorDecl>(declaration);
    if (!declarator || !declarator->getTypeSourceInfo() || isa<ParmVarDecl>(declaration) || declaration->isFirstDecl())
        return declaration->getType();
    return declarator->getTypeSourceInfo()->getType();
}

bool saysNothing(const ValueDecl *declaration) {
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    return function && (function->isImplicit() || !(function->hasWrittenPrototype() || function->param_size() > 0 ||
                                                    function->doesThisDeclarationHaveABody()));
}

bool agree(const FlowGraph &graph, const Labels &first, const Labels &second) {
    if (graph.isPrivate(first.own) != graph.isPrivate(second.own))
        return false;
    if (first.pointee && second.pointee)
        return agree(graph, *first.pointee, *second.pointee);
    return llvm::all_of(llvm::zip(first.signature, second.signature),
                        [&](auto parts) { return agree(graph, std::get<0>(parts), std::get<1>(parts)); });
}

const ValueDecl *previousOf(const ValueDecl *declaration) {
    const auto *previous = cast_or_null<ValueDecl>(declaration->getPreviousDecl());
    return previous && previous->isImplicit() && previous->getPreviousDecl() ? previousOf(previous) : previous;
}

void checkAgreement(const ValueDecl *declaration, const ValueDecl *previous, const Settings &settings) {
    FlowGraph graph;
    LabelReader reader(graph, settings);
    Labels now = reader.asWritten(declaration);
    Labels before = reader.asWritten(previous);
    if (agree(graph, now, before))
        return;

    const ValueDecl *differing = declaration;
    std::string what = quoted(declaration);
    if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
        size_t part = 0;
        while (agree(graph, now.signature[part], before.signature[part]))
            ++part;
        what = (part == 0 ? "the result" : "parameter " + std::to_string(part)) + " of " + what;
        if (part > 0) {
            differing = function->getParamDecl(part - 1);
            previous = previous->isImplicit() ? previous : cast<FunctionDecl>(previous)->getParamDecl(part - 1);
        }
    }
    const ASTContext &context = declaration->getASTContext();
    error(context, differing->getLocation(), "the labels of " + what + " differ from its previous declaration's");
    note(context, previous->getLocation(), "previous declaration is here");
}

bool carries(const FunctionDecl *function, StringRef spelling) {
    return llvm::any_of(function->redecls(), [=](const FunctionDecl *declaration) {
        return llvm::any_of(declaration->specific_attrs<Carrier>(),
                            [=](const Carrier *carrier) { return carrier->getAttribute() == spelling; });
    });
}

void checkLevels(const ValueDecl *declaration) {
    const ASTContext &context = declaration->getASTContext();
    if (anyLevel(writtenType(declaration), [](const Level &level) { return level.saysPrivate && level.saysPublic; }))
        error(context, declaration->getLocation(), quoted(declaration) + " is both BAILEY_PRIVATE and BAILEY_PUBLIC");
    if (anyLevel(writtenType(declaration), [](const Level &level) { return level.saysPrivate && level.function; }))
        error(context, declaration->getLocation(),
              "a function cannot be private; put BAILEY_PRIVATE before the type of its result or of a parameter");
}

} // namespace

bool isAnnotated(QualType type) {
    return anyLevel(type, [](const Level &level) { return level.saysPrivate || level.saysPublic; });
}

bool mentionsPrivate(QualType type) {
    return anyLevel(type, [](const Level &level) { return level.saysPrivate; });
}

bool isTrusted(const FunctionDecl *function) {
    return carries(function, trustedSpelling);
}

bool isReleasedTo(const FunctionDecl *function) {
    return carries(function, releaseSpelling);
}

SmallVector<DeclRefExpr *> takeRelease(const Decl *declaration) {
    SmallVector<DeclRefExpr *> functions;
    ASTContext &context = declaration->getASTContext();
    for (const AnnotateAttr *list : declaration->specific_attrs<AnnotateAttr>()) {
        if (list->getAnnotation() != releaseSpelling || list->isInherited())
            continue;
        for (Expr *item : list->args()) {
            auto *name = dyn_cast<DeclRefExpr>(item->IgnoreParenCasts());
            if (!name || !isa<FunctionDecl>(name->getDecl())) {
                error(context, item->getExprLoc(), "BAILEY_RELEASE_TO takes the names of libc's functions");
                continue;
            }
            name->getDecl()->addAttr(Carrier::CreateImplicit(context, releaseSpelling));
            functions.push_back(name);
        }
    }
    return functions;
}

bool belongsToSystem(const Decl *declaration) {
    const Decl *first = declaration->getCanonicalDecl();
    return first->isImplicit() || first->getASTContext().getSourceManager().isInSystemHeader(first->getLocation());
}

// The system and trusted code are not built with -fbailey-private=all, so their declarations mean the same under it.
Origin LabelReader::defaultFor(const ValueDecl *declaration, QualType type, const Decl *owner) const {
    const auto *function = dyn_cast<FunctionDecl>(owner);
    bool isPrivate = settings.isAllPrivate && !belongsToSystem(owner) &&
                     !(function && (function->isMain() || isTrusted(function))) &&
                     !anyLevel(type, [](const Level &level) { return level.saysPublic; });
    return {isPrivate ? Fixed::Private : Fixed::Public, declaration, declaration->getLocation(), false, true};
}

Labels LabelReader::read(QualType type, const Origin &unannotated) {
    Level level = outermostLevel(type);
    Origin inner = unannotated;
    inner.isPointee = true;
    if (level.function) {
        inner.isInSignature = true;
        SmallVector<Labels> signature;
        for (QualType part : signatureOf(level.function))
            signature.push_back(part->isVoidType() ? Labels() : read(part, inner));
        return {.signature = graph.keep(signature)};
    }
    Origin origin = unannotated;
    if (level.saysPrivate || level.saysPublic) {
        origin.fixed = level.saysPrivate ? Fixed::Private : Fixed::Public;
        origin.isByDefault = false;
    }
    // A va_list is always public itself. Its label is that of the arguments, which it leads to.
    Origin alwaysPublic = {Fixed::Public, origin.declaration, origin.location, origin.isPointee};
    if (level.isArgumentList) {
        origin.isPointee = true;
        return {graph.add(alwaysPublic), graph.keep(Labels{graph.add(origin)})};
    }
    if (!level.pointee.isNull() && outermostLevel(level.pointee).isArgumentList)
        origin = alwaysPublic;
    return {graph.add(origin), level.pointee.isNull() ? nullptr : graph.keep(read(level.pointee, inner))};
}

Labels LabelReader::readFunction(const FunctionDecl *function) {
    QualType result = outermostLevel(writtenType(function)).function->getReturnType();
    SmallVector<Labels> signature = {result->isVoidType() ? Labels()
                                                          : read(result, defaultFor(function, result, function))};
    for (const ParmVarDecl *parameter : function->parameters())
        signature.push_back(read(parameter->getType(), defaultFor(parameter, parameter->getType(), function)));
    return {.signature = graph.keep(signature)};
}

Labels LabelReader::readLocal(const VarDecl *variable) {
    QualType type = variable->getType();
    Labels labels = read(type, {Fixed::No, variable, variable->getLocation()});
    const ASTContext &context = variable->getASTContext();
    if (type->isIntegerType() && context.getTypeSize(type) == context.getTypeSize(context.VoidPtrTy))
        return {labels.own, graph.keep(Labels{graph.add()}), {}, true};
    return labels;
}

Labels LabelReader::asWritten(const ValueDecl *declaration) {
    if (const auto *function = dyn_cast<FunctionDecl>(declaration))
        return readFunction(function);
    if (const auto *parameter = dyn_cast<ParmVarDecl>(declaration))
        if (const auto *function = dyn_cast<FunctionDecl>(parameter->getDeclContext());
            function && llvm::is_contained(function->parameters(), parameter))
            return of(function).signature[parameter->getFunctionScopeIndex() + 1];
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable && variable->isLocalVarDecl() && !variable->hasExternalStorage())
        return readLocal(variable);
    QualType type = writtenType(declaration);
    return read(type, defaultFor(declaration, type, declaration));
}

Labels LabelReader::of(const ValueDecl *declaration) {
    const Decl *key = declaration->getCanonicalDecl();
    if (auto found = known.find(key); found != known.end())
        return found->second;
    declaration = cast<ValueDecl>(declaration->getMostRecentDecl());
    while (saysNothing(declaration) && declaration->getPreviousDecl())
        declaration = cast<ValueDecl>(declaration->getPreviousDecl());
    Labels labels = asWritten(declaration);
    known[key] = labels;
    return labels;
}

Labels LabelReader::of(QualType type, SourceLocation location, Fixed unannotated) {
    return read(type, {unannotated, nullptr, location, false, true});
}

void validate(const RecordDecl *record) {
    for (const FieldDecl *field : record->fields()) {
        checkLevels(field);
        Level level = outermostLevel(field->getType());
        if (!level.saysPrivate && !level.saysPublic)
            continue;
        const ASTContext &context = record->getASTContext();
        error(context, field->getLocation(),
              "field " + quoted(field) + " cannot have a label of its own: a " + record->getKindName() +
                  " is wholly private or wholly public");
        note(context, field->getLocation(),
             "label the variables of this type, or make the field a pointer to the data");
    }
}

void validate(const DeclaratorDecl *declaration, const Settings &settings) {
    checkLevels(declaration);
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    const ASTContext &context = declaration->getASTContext();
    if (function && isTrusted(function) && (function->isDefined() || function->isStatic()))
        error(context, function->getLocation(),
              "trusted function " + quoted(function) + " must be defined in a file built without -fbailey-private");
    if (function && isTrusted(function) && !function->hasPrototype())
        error(context, function->getLocation(), "trusted function " + quoted(function) + " needs a prototype");
    if (function && isTrusted(function) && function->isVariadic())
        error(context, function->getLocation(),
              "trusted function " + quoted(function) + " cannot be variadic: its portal must know every argument");
    if (function)
        llvm::for_each(function->parameters(), checkLevels);
    if (function && function->isMain() &&
        anyLevel(writtenType(function), [](const Level &level) { return level.saysPrivate; }))
        error(context, function->getLocation(), "the parameters and the result of 'main' are public");

    const ValueDecl *previous = previousOf(declaration);
    if (!previous)
        return;
    checkAgreement(declaration, previous, settings);
    // A declaration with no parameters can stand between two that disagree on them.
    while (saysNothing(previous) && previousOf(previous))
        if (previous = previousOf(previous); !saysNothing(previous))
            checkAgreement(declaration, previous, settings);
}

} // namespace bailey::labels
