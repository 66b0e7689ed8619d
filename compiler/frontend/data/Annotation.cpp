#include "frontend/data/Annotation.h"

#include "frontend/MarkerBuilder.h"
#include "frontend/SlotTypes.h"
#include "frontend/Syntax.h"

#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>

using namespace clang;

namespace bailey {
namespace {

constexpr const char *spelling = "bailey_checked";

// A plugin cannot add a class of attribute. This one holds any text, follows redeclarations, templates and precompiled
// headers, and unlike `annotate` changes no code.
using Carrier = SwiftAttrAttr;

class CheckedAttribute : public ParsedAttrInfo {
public:
    CheckedAttribute() {
        static constexpr Spelling spellings[] = {{ParsedAttr::AS_GNU, spelling}};
        Spellings = spellings;
    }

    AttrHandling handleDeclAttribute(Sema &sema, Decl *declaration, const ParsedAttr &attribute) const override {
        if (!isa<VarDecl, FieldDecl, RecordDecl>(declaration)) {
            refuseAnnotation(sema.Context, attribute.getLoc(),
                             "it applies only to a variable, a parameter, a field or a struct's definition");
            return AttributeNotApplied;
        }
        declaration->addAttr(Carrier::CreateImplicit(sema.Context, spelling));
        return AttributeApplied;
    }
};

const ParsedAttrInfoRegistry::Add<CheckedAttribute> registration(spelling, "marks checked data");

bool hasAnnotation(const Decl *declaration) {
    return llvm::any_of(declaration->specific_attrs<Carrier>(),
                        [](const Carrier *carrier) { return carrier->getAttribute() == spelling; });
}

} // namespace

bool isAnnotated(const Decl *declaration) {
    if (hasAnnotation(declaration))
        return true;
    if (const auto *field = dyn_cast<FieldDecl>(declaration))
        return hasAnnotation(field->getParent());
    const auto *parameter = dyn_cast<ParmVarDecl>(declaration);
    if (!parameter)
        return isa<VarDecl>(declaration) && hasAnnotation(declaration->getMostRecentDecl());
    const auto *function = dyn_cast<FunctionDecl>(parameter->getDeclContext());
    unsigned index = parameter->getFunctionScopeIndex();
    return function && llvm::any_of(function->redecls(), [index](const FunctionDecl *other) {
               return index < other->getNumParams() && hasAnnotation(other->getParamDecl(index));
           });
}

bool mayHaveAnnotations(const ASTContext &context) {
    return context.getExternalSource() || context.Idents.find(spelling) != context.Idents.end() ||
           context.Idents.find("__bailey_data_check") != context.Idents.end();
}

const ValueDecl *annotatedNameOf(const Expr *object) {
    const ValueDecl *named = declarationNamedBy(object);
    if (!named || !object->isGLValue() || !isa<VarDecl, FieldDecl>(named))
        return nullptr;
    const auto *name = dyn_cast<DeclRefExpr>(object);
    bool isFolded = name ? name->isNonOdrUse() : cast<MemberExpr>(object)->isNonOdrUse();
    if (!isFolded)
        return isAnnotated(named) ? named : nullptr;
    // A constant needs no check. A reference to a global is replaced by the global, with no variable to follow.
    const auto *variable = dyn_cast<VarDecl>(named);
    const Expr *target = variable && variable->getType()->isReferenceType() ? variable->getAnyInitializer() : nullptr;
    return target && isChecked(target) ? named : nullptr;
}

bool isChecked(const Expr *object) {
    object = object->IgnoreParens();
    if (annotatedNameOf(object))
        return true;
    if (const auto *member = dyn_cast<MemberExpr>(object))
        return isa<FieldDecl>(member->getMemberDecl()) &&
               (member->isArrow() ? pointsToChecked(member->getBase()) : isChecked(member->getBase()));
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(object))
        return pointsToChecked(element->getBase());
    if (const auto *target = dyn_cast<UnaryOperator>(object))
        return target->getOpcode() == UO_Deref && pointsToChecked(target->getSubExpr());
    const auto *conversion = dyn_cast<CastExpr>(object);
    return conversion && conversion->isGLValue() && isChecked(conversion->getSubExpr());
}

bool pointsToChecked(const Expr *pointer) {
    pointer = pointer->IgnoreParens();
    if (!pointer->isPRValue() || !pointer->getType()->isPointerType())
        return false;
    if (const Expr *marked = markedValueOf(pointer))
        return pointsToChecked(marked);
    if (const Expr *array = arrayBehind(pointer))
        return isChecked(array);
    if (const auto *address = dyn_cast<UnaryOperator>(pointer))
        return address->getOpcode() == UO_AddrOf && isChecked(address->getSubExpr());
    if (const auto *sum = dyn_cast<BinaryOperator>(pointer))
        return sum->isAdditiveOp() && (pointsToChecked(sum->getLHS()) || pointsToChecked(sum->getRHS()));
    const auto *conversion = dyn_cast<CastExpr>(pointer);
    return conversion && pointsToChecked(conversion->getSubExpr());
}

std::string dataName(const ValueDecl *declaration) {
    const auto *field = dyn_cast<FieldDecl>(declaration);
    return field && !fieldName(field).empty() ? fieldName(field) : declaration->getNameAsString();
}

void refuseAnnotation(const ASTContext &context, SourceLocation location, StringRef reason) {
    DiagnosticsEngine &diagnostics = context.getDiagnostics();
    diagnostics.Report(location,
                       diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "BAILEY_CHECKED cannot be honoured: %0"))
        << reason;
}

} // namespace bailey
