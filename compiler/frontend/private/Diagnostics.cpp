#include "frontend/private/Diagnostics.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace bailey::labels {
namespace {

void report(const ASTContext &context, DiagnosticsEngine::Level level, SourceRange range, const Twine &text) {
    DiagnosticsEngine &diagnostics = context.getDiagnostics();
    diagnostics.Report(range.getBegin(), diagnostics.getCustomDiagID(level, "%0")) << text.str() << range;
}

std::string describe(const Step &step) {
    std::string subject = step.subject ? quoted(step.subject) : "";
    switch (step.kind) {
    case Step::Assigned:
        return step.subject ? "assigned to " + subject : "assigned";
    case Step::Initialises:
        return "used to initialise " + (step.subject ? subject : "a compound literal");
    case Step::Stored:
        return step.subject ? "stored through " + subject : "stored through a pointer";
    case Step::Passed:
    case Step::PassedAsVariadic:
        return "passed as argument " + std::to_string(step.argument + 1) + " of " + (step.subject ? subject : "a call");
    case Step::Returned:
        return "returned from " + subject;
    case Step::Written:
        return "written by " + (step.subject ? subject : "this operation");
    case Step::Chosen:
        return "chosen by '?:'";
    case Step::Chooses:
        return "tested by '?:'";
    case Step::ListsArguments:
        return "used as a va_list";
    case Step::Converted:
        return "cast";
    case Step::Sizes:
        return "used as the size of an array";
    case Step::Unremarkable:
        return "used";
    }
    llvm_unreachable("unknown step");
}

std::string nameOf(const Origin &origin) {
    const NamedDecl *declaration = origin.declaration;
    if (!declaration)
        return "this";
    std::string name = quoted(declaration);
    if (const auto *parameter = dyn_cast<ParmVarDecl>(declaration)) {
        name =
            "parameter " + (parameter->getIdentifier() ? name : std::to_string(parameter->getFunctionScopeIndex() + 1));
        if (const auto *function = dyn_cast<FunctionDecl>(parameter->getDeclContext()))
            name += " of " + quoted(function);
    } else if (isa<FunctionDecl>(declaration)) {
        name = "the result of " + name;
    } else if (isa<FieldDecl>(declaration)) {
        name = "field " + name;
    }
    return name;
}

// A system declaration does not count, since a note must not tell the user to change one.
bool holdsPointer(const NamedDecl *declaration) {
    const auto *value = dyn_cast_or_null<ValueDecl>(declaration);
    if (!value || value->getASTContext().getSourceManager().isInSystemHeader(value->getLocation()))
        return false;
    const auto *function = dyn_cast<FunctionDecl>(value);
    return (function ? function->getReturnType() : value->getType())->isPointerType();
}

void noteOrigin(const ASTContext &context, const Origin &origin) {
    if (origin.location.isInvalid())
        return;
    bool isPrivate = origin.fixed == Fixed::Private;
    StringRef label = isPrivate ? "private" : "public";
    std::string text = nameOf(origin);
    if (origin.isInSignature)
        text += (" leads to a function that takes or returns " + label + " data").str();
    else if (origin.isPointee)
        text += (" points to " + label + " data").str();
    else if (!isPrivate && holdsPointer(origin.declaration))
        text += " is a public pointer, whatever it points to; BAILEY_PRIVATE after its '*' would make it private";
    else
        text += (" is " + label).str();
    if (isPrivate && origin.isByDefault)
        text += " under -fbailey-private=all";
    note(context, origin.location, text);
}

std::string describeLink(const FlowGraph &graph, const Flow &flow) {
    switch (flow.way) {
    case Flow::Value:
        return "private data is " + describe(flow.step);
    case Flow::Pointer:
        return "a pointer to private data is " + describe(flow.step);
    case Flow::Function:
        return "a function with a private parameter or result is " + describe(flow.step);
    case Flow::PointerBack:
        const Origin &origin = graph.originOf(flow.to);
        std::string what = !origin.declaration ? "this memory is private"
                           : origin.isPointee  ? nameOf(origin) + " points to private data"
                                               : nameOf(origin) + " is private";
        return what + ", since " + (origin.isPointee && origin.declaration ? "it" : "its address") + " is " +
               describe(flow.step);
    }
    llvm_unreachable("unknown flow");
}

std::string describeLeak(const Flow &leak) {
    std::string step = describe(leak.step);
    switch (leak.way) {
    case Flow::Value:
        return "private data is " + step +
               (leak.step.kind == Step::Stored || leak.step.kind == Step::Written ? " to public memory"
                                                                                  : ", which must be public");
    case Flow::Pointer:
        return "a pointer to private data is " + step + ", which must point to public data";
    case Flow::PointerBack:
        return "a pointer to public data is " + step + ", which must point to private data";
    case Flow::Function:
        return "a function is " + step + ", but the labels of its parameters or result do not match";
    }
    llvm_unreachable("unknown flow");
}

void noteChain(const ASTContext &context, const FlowGraph &graph, Label label) {
    std::vector<const Flow *> path = graph.pathTo(label);
    noteOrigin(context, graph.originOf(path.empty() ? label : path.front()->from));
    for (const Flow *flow : path)
        if (flow->step.kind != Step::Unremarkable)
            report(context, DiagnosticsEngine::Note, flow->step.range, describeLink(graph, *flow));
}

StringRef describe(Influence::Kind kind) {
    switch (kind) {
    case Influence::Branch:
        return "branch on private data";
    case Influence::Call:
        return "private data chooses which function is called";
    case Influence::StoreAddress:
        return "private data chooses where public memory is written";
    case Influence::AllocationSize:
        return "private data sets the size of an allocation, which its address can reveal";
    case Influence::Sorting:
        return "sorting branches on private data";
    case Influence::Failure:
        return "private data decides whether the call fails, which errno tells";
    case Influence::Retry:
        return "this atomic operation compares private data, and branches on the result";
    }
    llvm_unreachable("unknown influence");
}

} // namespace

bool BranchWarning::apply(StringRef option) {
    if (!option.consume_front("W") || !option.consume_back("bailey-private-branch"))
        return false;
    bool isOn = !option.consume_front("no-");
    if (option == "error=")
        isFatal = isOn;
    if (option.empty() || isOn)
        isEnabled = isOn;
    return option.empty() || option == "error=";
}

std::string quoted(const NamedDecl *declaration) {
    return declaration->getIdentifier() ? "'" + declaration->getNameAsString() + "'" : "(unnamed)";
}

void error(const ASTContext &context, SourceLocation location, const Twine &text) {
    report(context, DiagnosticsEngine::Error, location, text);
}

void note(const ASTContext &context, SourceLocation location, const Twine &text) {
    report(context, DiagnosticsEngine::Note, location, text);
}

void reportLeaks(const ASTContext &context, const FlowGraph &graph, std::vector<const Flow *> leaks) {
    llvm::sort(leaks, [&](const Flow *first, const Flow *second) {
        return context.getSourceManager().isBeforeInTranslationUnit(first->step.range.getBegin(),
                                                                    second->step.range.getBegin());
    });
    llvm::DenseSet<SourceLocation> reported;
    for (const Flow *leak : leaks) {
        if (!reported.insert(leak->step.range.getBegin()).second)
            continue;
        report(context, DiagnosticsEngine::Error, leak->step.range, describeLeak(*leak));
        noteChain(context, graph, leak->from);
        noteOrigin(context, graph.originOf(leak->to));
        if (leak->step.kind == Step::PassedAsVariadic)
            note(context, leak->step.range.getBegin(),
                 "variable arguments have the label of the parameter before them");
    }
}

// Clang 19 does not apply -w to a plugin's warning.
void reportInfluences(const ASTContext &context, const FlowGraph &graph, ArrayRef<Influence> influences,
                      const BranchWarning &warning) {
    if (!warning.isEnabled || (!warning.isFatal && context.getDiagnostics().getIgnoreAllWarnings()))
        return;
    bool isFatal = warning.isFatal;
    llvm::DenseSet<SourceLocation> reported;
    for (const Influence &influence : influences) {
        if (!graph.isPrivate(influence.label) || graph.isPrivate(influence.harmlessIfPrivate) ||
            !reported.insert(influence.range.getBegin()).second)
            continue;
        report(context, isFatal ? DiagnosticsEngine::Error : DiagnosticsEngine::Warning, influence.range,
               describe(influence.kind) + " [-Wbailey-private-branch]");
        noteChain(context, graph, influence.label);
        if (isFatal)
            note(context, influence.range.getBegin(), "to allow it, move it to a function with BAILEY_MAY_BRANCH");
    }
}

} // namespace bailey::labels
