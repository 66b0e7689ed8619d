// Builds the syntax that carries a Marker to the passes.
#pragma once

#include "common/Marker.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/TypeOrdering.h>

namespace bailey {

// For marker(value), the value. Null for any other expression.
const clang::Expr *markedValueOf(const clang::Expr *expression);

clang::Expr *implicitCast(const clang::ASTContext &context, clang::Expr *operand, clang::QualType type,
                          clang::CastKind kind);
// Gives a function that the plugin declares its parameters, and makes it implicit, nothrow and nodebug.
void completeDeclaration(clang::FunctionDecl *function);

class MarkerBuilder {
public:
    explicit MarkerBuilder(clang::ASTContext &context) : context(context) {}

    // marker(value), for a pointer or an integer.
    clang::Expr *aroundValue(clang::Expr *value, const Marker &marker);
    // *marker(&object)
    clang::Expr *aroundObject(clang::Expr *object, const Marker &marker);
    // Whichever of those two suits.
    clang::Expr *around(clang::Expr *expression, const Marker &marker) {
        return expression->isGLValue() ? aroundObject(expression, marker) : aroundValue(expression, marker);
    }
    // A marker that says something of the whole function.
    clang::Expr *alone(const Marker &marker, clang::SourceLocation location);

    clang::Expr *addressOf(clang::Expr *object);
    clang::Expr *referenceTo(clang::VarDecl *variable);
    // Puts a value in an unnamed object, so that it has an address.
    clang::Expr *inTemporary(clang::Expr *value);
    clang::Expr *valueOf(clang::Expr *object);

    void annotate(clang::Decl *declaration, const Marker &marker);
    clang::CompoundStmt *prepend(llvm::ArrayRef<clang::Stmt *> statements, clang::CompoundStmt *block);
    void prepend(llvm::ArrayRef<clang::Stmt *> statements, clang::FunctionDecl *function);
    clang::CompoundStmt *block(llvm::ArrayRef<clang::Stmt *> statements);
    clang::Expr *comma(clang::Expr *first, clang::Expr *second);
    // A copy of the node, whose expression cannot be changed.
    clang::CXXCtorInitializer *withValue(clang::CXXCtorInitializer *initialiser, clang::Expr *value);
    // The same for a default argument or member initialiser. Every use shares the declaration's expression, so that is
    // rewritten once, and each use gets a wrapper around the result.
    clang::Expr *withDefault(clang::Expr *wrapper, llvm::function_ref<clang::Expr *(clang::Expr *)> rewrite);
    // An unused variable whose initialiser runs in the middle of a declaration.
    clang::VarDecl *variableFor(clang::Expr *initialiser, clang::DeclContext *owner);

    // Whether this class made the node.
    bool made(const clang::Stmt *statement) const { return madeNodes.contains(statement); }
    // Where the expression is, inside any markers and parentheses around it.
    clang::Stmt *&inside(clang::Stmt *&expression) const;
    const clang::Expr *inside(const clang::Expr *expression) const;

private:
    clang::FunctionDecl *identityFunction(clang::QualType type);
    clang::Expr *stringPointer(llvm::StringRef text, clang::SourceLocation location);
    clang::Expr *remember(clang::Expr *expression);

    clang::ASTContext &context;
    llvm::DenseMap<clang::QualType, clang::FunctionDecl *> identityFunctions;
    llvm::DenseSet<const clang::Stmt *> madeNodes;
    llvm::DenseMap<const clang::Expr *, clang::Expr *> rewrittenDefaults;
};

} // namespace bailey
