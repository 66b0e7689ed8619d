#include "frontend/private/Inference.h"

#include "libc/PrivateTable.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <llvm/Support/SaveAndRestore.h>

#include <abi/private.h>

using namespace clang;

namespace bailey::labels {
namespace {

const Expr *testedBy(const Stmt *statement) {
    if (const auto *choice = dyn_cast<IfStmt>(statement))
        return choice->getCond();
    if (const auto *choice = dyn_cast<SwitchStmt>(statement))
        return choice->getCond();
    if (const auto *loop = dyn_cast<WhileStmt>(statement))
        return loop->getCond();
    if (const auto *loop = dyn_cast<DoStmt>(statement))
        return loop->getCond();
    if (const auto *loop = dyn_cast<ForStmt>(statement))
        return loop->getCond();
    const auto *jump = dyn_cast<IndirectGotoStmt>(statement);
    return jump ? jump->getTarget() : nullptr;
}

// Whether the child is the branch of `if (__builtin_constant_p(...))`, as in glibc's tolower.
bool runsOnlyForConstants(const Stmt *child, const Stmt *parent) {
    const auto *choice = dyn_cast<IfStmt>(parent);
    const auto *test = choice && child == choice->getThen() ? dyn_cast<CallExpr>(choice->getCond()) : nullptr;
    return test && test->getBuiltinCallee() == Builtin::BI__builtin_constant_p;
}

// In the order of their initialisers.
SmallVector<const FieldDecl *> fieldsSetBy(const InitListExpr *list, const RecordDecl *record) {
    if (const FieldDecl *chosen = list->getInitializedFieldInUnion())
        return {chosen};
    SmallVector<const FieldDecl *> fields;
    for (const FieldDecl *field : record->fields())
        if (!field->isUnnamedBitField())
            fields.push_back(field);
    return fields;
}

} // namespace

Stmt *&Inference::slotOf(const Stmt *child, Stmt *parent) {
    return *llvm::find(parent->children(), child);
}

void Inference::walk(FunctionDecl *function) {
    current = function;
    for (ParmVarDecl *parameter : function->parameters()) {
        // The size in `int items[count]` is computed, and then ignored.
        const auto *array = dyn_cast_or_null<VariableArrayType>(parameter->getOriginalType()->getAsArrayTypeUnsafe());
        if (array && array->getSizeExpr())
            value(rootless.emplace_back(array->getSizeExpr()));
        sizesIn(parameter->getType());
        found.variables.emplace_back(parameter, reader.of(parameter).own);
    }
    Stmt *body = function->getBody();
    statement(body);
}

void Inference::walk(VarDecl *global) {
    isConstant = true;
    initialise(*global->getInitAddress(), reader.of(global), global);
}

bool Inference::solve() {
    std::vector<const Flow *> leaks = flows.solve();
    reportLeaks(context, flows, leaks);
    const auto *section = current ? current->getAttr<SectionAttr>() : nullptr;
    if (!section || section->getName() != BAILEY_BRANCHING_SECTION)
        reportInfluences(context, flows, influences, settings.branches);
    for (const Sites::LibcCall &site : found.libcCalls)
        if (usesErrno && site.function->privateErrno == LibcErrno::KeptBack && flows.isPrivate(site.label))
            error(context, (*site.slot)->getBeginLoc(),
                  "errno is public, so a call with private data cannot set it; move the call to a function that does "
                  "not use errno, and test its result");
    return leaks.empty();
}

void Inference::statement(Stmt *&slot) {
    if (!slot)
        return;
    if (isa<Expr>(slot)) {
        value(slot);
    } else if (auto *group = dyn_cast<DeclStmt>(slot)) {
        declarations(group);
    } else if (auto *exit = dyn_cast<ReturnStmt>(slot); exit && exit->getRetValue()) {
        Step step = {Step::Returned, exit->getRetValue()->getSourceRange(), current};
        Labels result = value(*exit->child_begin());
        if (!current->getReturnType()->isVoidType())
            flows.copy(result, reader.of(current).signature.front(), step);
    } else if (auto *instructions = dyn_cast<GCCAsmStmt>(slot)) {
        assembly(instructions);
    } else if (isa<MSAsmStmt, CapturedStmt>(slot)) {
        error(context, slot->getBeginLoc(), "-fbailey-private cannot follow labels through this statement");
    } else {
        const Expr *tested = testedBy(slot);
        for (Stmt *&child : slot->children()) {
            llvm::SaveAndRestore scope(isForConstant, isForConstant || runsOnlyForConstants(child, slot));
            if (child && child == tested)
                influence(Influence::Branch, value(child).own, tested);
            else
                statement(child);
        }
    }
}

void Inference::influence(Influence::Kind kind, Label label, const Expr *cause, Label harmless) {
    if (label != Label::Constant && !isForConstant)
        influences.push_back({kind, label, cause->getSourceRange(), harmless});
}

// The size of a variable-length array moves the stack pointer, or scales a pointer's steps, with no expression for it.
void Inference::sizesIn(QualType type) {
    while (!type.isNull() && type->isVariablyModifiedType()) {
        const ArrayType *array = type->getAsArrayTypeUnsafe();
        const auto *varying = dyn_cast_or_null<VariableArrayType>(array);
        if (Expr *size = varying ? varying->getSizeExpr() : nullptr; size && !llvm::is_contained(rootless, size))
            flows.flow(value(rootless.emplace_back(size)).own, Label::Constant, {Step::Sizes, size->getSourceRange()});
        type = array ? array->getElementType() : type->getPointeeType();
    }
}

void Inference::declarations(DeclStmt *group) {
    for (Decl *declaration : group->decls()) {
        if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration))
            sizesIn(alias->getUnderlyingType());
        auto *variable = dyn_cast<VarDecl>(declaration);
        if (!variable && !isa<FunctionDecl>(declaration))
            continue;
        validate(cast<DeclaratorDecl>(declaration), settings);
        if (variable && !variable->hasExternalStorage())
            local(variable);
        else
            found.localExterns.push_back(cast<DeclaratorDecl>(declaration));
    }
}

void Inference::preferPrivateIfAll(const Labels &labels, const NamedDecl *subject, SourceLocation location) {
    if (!settings.isAllPrivate || !current || belongsToSystem(current))
        return;
    flows.prefer(flows.add({Fixed::Private, subject, location, false, true}), labels.own);
    if (labels.pointee)
        preferPrivateIfAll(*labels.pointee, subject, location);
    for (const Labels &part : labels.signature)
        preferPrivateIfAll(part, subject, location);
}

void Inference::local(VarDecl *variable) {
    sizesIn(variable->getType());
    Labels labels = reader.of(variable);
    found.variables.emplace_back(variable, labels.own);
    preferPrivateIfAll(labels, variable, variable->getLocation());
    if (variable->hasInit()) {
        llvm::SaveAndRestore scope(isConstant, variable->isStaticLocal());
        initialise(*variable->getInitAddress(), labels, variable);
    }
    if (const auto *cleanup = variable->getAttr<CleanupAttr>()) {
        const FunctionDecl *function = cleanup->getFunctionDecl();
        flows.alias(flows.keep(labels), reader.of(function).signature[1].pointee,
                    {Step::Passed, cleanup->getRange(), function});
    }
}

void Inference::initialise(Stmt *&slot, const Labels &object, const NamedDecl *subject) {
    auto *initialiser = cast_or_null<Expr>(slot);
    if (!initialiser || isa<ImplicitValueInitExpr, NoInitExpr>(initialiser))
        return;
    if (auto *list = dyn_cast<InitListExpr>(initialiser)) {
        const RecordDecl *record = list->isTransparent() ? nullptr : list->getType()->getAsRecordDecl();
        if (record)
            for (auto [part, field] : llvm::zip(list->children(), fieldsSetBy(list, record)))
                initialise(part, fieldOf(object.own, field), subject);
        else
            for (Stmt *&part : list->children())
                initialise(part, object, subject);
    } else if (isa<DesignatedInitUpdateExpr, ConstantExpr>(initialiser)) {
        for (Stmt *&part : initialiser->children())
            initialise(part, object, subject);
    } else if (!initialiser->getType()->isArrayType() || isa<CompoundLiteralExpr>(initialiser->IgnoreParens())) {
        Step step = {Step::Initialises, initialiser->getSourceRange(), subject};
        flows.copy(value(slot), object, step);
    }
}

// Assembly may be empty, as a barrier to the optimiser, or a spin lock's pause. It can still tie any input to any
// output.
void Inference::assembly(GCCAsmStmt *statement) {
    std::string text = statement->generateAsmString(context);
    if (!llvm::is_contained({"", "pause"}, StringRef(text).trim(" \t\n;")))
        error(context, statement->getAsmLoc(),
              "inline assembly cannot be confined; move it to a BAILEY_TRUSTED function");
    SmallVector<Stmt **> operands;
    for (Stmt *&operand : statement->children())
        if (!isa<AddrLabelExpr>(operand))
            operands.push_back(&operand);
    Label inputs = Label::Constant;
    for (Stmt **input : ArrayRef(operands).drop_front(statement->getNumOutputs()))
        inputs = flows.join(inputs, value(*input).own);
    for (unsigned index = 0; index < statement->getNumOutputs(); ++index) {
        const Expr *output = statement->getOutputExpr(index);
        store({inputs}, place(*operands[index]), {Step::Written, output->getSourceRange()}, output);
    }
}

void Inference::remember(std::vector<Sites::Expression> &list, Stmt **slot, Label label) const {
    if (slot && !isConstant)
        list.push_back({slot, label});
}

} // namespace bailey::labels
