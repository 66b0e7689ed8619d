// Describes a function's type and labels: to the passes, to other files, and to people.
#pragma once

#include "common/Labels.h"
#include "frontend/private/FlowGraph.h"

#include <clang/AST/Decl.h>

namespace bailey::labels {

class SignatureWriter {
public:
    SignatureWriter(const clang::ASTContext &context, const FlowGraph &graph) : context(context), graph(graph) {}

    // `labels` has the result's first.
    Signature of(clang::QualType result, llvm::ArrayRef<clang::QualType> parameters,
                 llvm::ArrayRef<Labels> labels) const;
    Signature of(clang::QualType function, llvm::ArrayRef<Labels> labels) const;

private:
    uint64_t bytesIn(clang::QualType type) const;
    Passed passed(clang::QualType type, const Labels &labels) const;

    const clang::ASTContext &context;
    const FlowGraph &graph;
};

Signature allPrivate(const clang::ASTContext &context, clang::QualType function, bool hasPrivateResult);
// In the words of Declared::labels.
std::string spell(const FlowGraph &graph, const Labels &labels);
// With the annotations as their author wrote them.
std::string prototypeOf(const clang::FunctionDecl *function);

} // namespace bailey::labels
