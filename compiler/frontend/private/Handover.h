// Gives solved labels to the passes, in the form that common/Labels.h describes.
#pragma once

#include "common/Labels.h"
#include "frontend/private/Inference.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Mangle.h>

namespace bailey::labels {

class Handover {
public:
    // The code generator is among `consumers`.
    Handover(clang::ASTContext &context, clang::ASTConsumer &consumers)
        : context(context), consumers(consumers), mangler(context.createMangleContext()) {}

    void mark(const FlowGraph &graph, const Sites &sites);
    // Enters a function or a variable of the file in the unit's table.
    void declare(const clang::DeclaratorDecl *declaration, const Settings &settings);
    bool made(const clang::Decl *declaration) const { return madeVariables.contains(declaration); }

private:
    clang::Expr *pointerTo(llvm::StringRef function, clang::QualType type, clang::SourceLocation location);
    void wrap(clang::Stmt *&pointer, llvm::StringRef marker, clang::Expr *index = nullptr);
    void makePrivateVariable(clang::Stmt *&literal);
    void redirect(const Sites::LibcCall &site, const FlowGraph &graph);
    void release(clang::CallExpr *call, llvm::StringRef name);
    void passByAddress(clang::Stmt *&argument);
    void fetchByAddress(clang::Stmt *&slot);
    std::string symbolOf(const clang::DeclaratorDecl *declaration);

    clang::ASTContext &context;
    clang::ASTConsumer &consumers;
    std::unique_ptr<clang::MangleContext> mangler;
    llvm::StringMap<clang::FunctionDecl *> madeFunctions;
    llvm::DenseSet<const clang::Decl *> madeVariables;
};

} // namespace bailey::labels
