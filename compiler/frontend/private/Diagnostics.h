// Says how private data got where it must not be, as an error or a warning followed by notes.
#pragma once

#include "frontend/private/FlowGraph.h"

namespace bailey::labels {

// Where private data decides what the program does, with no copy of it being made.
struct Influence {
    enum Kind : uint8_t { Branch, Call, StoreAddress, AllocationSize, Sorting, Failure, Retry };
    Kind kind;
    Label label;
    clang::SourceRange range;
    Label harmlessIfPrivate = Label::Constant;
};

// -Wbailey-private-branch. Clang has no warning groups for plugins, so the driver hands on the options that name it.
struct BranchWarning {
    bool isEnabled = true;
    bool isFatal = true;

    // False if this is no such option.
    bool apply(llvm::StringRef option);
};

std::string quoted(const clang::NamedDecl *declaration);
void error(const clang::ASTContext &context, clang::SourceLocation location, const llvm::Twine &text);
void note(const clang::ASTContext &context, clang::SourceLocation location, const llvm::Twine &text);

void reportLeaks(const clang::ASTContext &context, const FlowGraph &graph, std::vector<const Flow *> leaks);
void reportInfluences(const clang::ASTContext &context, const FlowGraph &graph, llvm::ArrayRef<Influence> influences,
                      const BranchWarning &warning);

} // namespace bailey::labels
