// Reads labels from types and declarations, and refuses annotations that cannot mean what they say.
#pragma once

#include "frontend/private/Diagnostics.h"

#include <clang/AST/Expr.h>

namespace bailey::labels {

struct Settings {
    bool isAllPrivate = false;
    BranchWarning branches;
};

bool isTrusted(const clang::FunctionDecl *function);
bool isReleasedTo(const clang::FunctionDecl *function);
// If the declaration is that of a BAILEY_RELEASE_TO, marks the functions that it names, and returns them.
llvm::SmallVector<clang::DeclRefExpr *> takeRelease(const clang::Decl *declaration);
// Declared by the compiler or in a system header, even if the program repeats the declaration.
bool belongsToSystem(const clang::Decl *declaration);

class LabelReader {
public:
    LabelReader(FlowGraph &graph, const Settings &settings) : graph(graph), settings(settings) {}

    // Of a variable, a field or a function. A local's are inferred, where it has no annotation.
    Labels of(const clang::ValueDecl *declaration);
    // What this one declaration says, whatever the others of its name do.
    Labels asWritten(const clang::ValueDecl *declaration);
    // Of a type in an expression.
    Labels of(clang::QualType type, clang::SourceLocation location, Fixed unannotated = Fixed::No);

private:
    Labels read(clang::QualType type, const Origin &unannotated);
    Labels readFunction(const clang::FunctionDecl *function);
    Labels readLocal(const clang::VarDecl *variable);
    Origin defaultFor(const clang::ValueDecl *declaration, clang::QualType type, const clang::Decl *owner) const;

    FlowGraph &graph;
    const Settings &settings;
    llvm::DenseMap<const clang::Decl *, Labels> known;
};

// Whether a level of the type has an annotation, not counting the fields of structs.
bool isAnnotated(clang::QualType type);
bool mentionsPrivate(clang::QualType type);

void validate(const clang::RecordDecl *record);
void validate(const clang::DeclaratorDecl *declaration, const Settings &settings);

} // namespace bailey::labels
