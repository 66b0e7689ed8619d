// Questions about the shape of the syntax tree that both rewriters ask.
#pragma once

#include <clang/AST/ExprCXX.h>

namespace bailey {

// A generic lambda's body is a template, where an expression may have no type. Each instance is a function of its own.
enum class Templates : bool { Entered, Skipped };

// Visits the statement, if there is one, and all that is in it, in the order of the source.
void forEachNode(const clang::Stmt *statement, llvm::function_ref<void(const clang::Stmt *)> visit,
                 Templates templates = Templates::Entered);

// Nothing in these runs, or the compiler needs them unchanged.
bool isLeftAlone(const clang::Stmt *statement);
// Whether the child declares the variable of a condition, a range or a coroutine, where Clang expects exactly one.
bool isSoleDeclaration(const clang::Stmt *child, const clang::Stmt *parent);
// The operand, if the statement is such a cast or operation. Null for anything else, and for null.
const clang::Expr *operandOf(const clang::Stmt *statement, clang::CastKind kind);
const clang::Expr *operandOf(const clang::Stmt *statement, clang::UnaryOperatorKind kind);
// What a load reads, without parentheses. Null for any other statement.
const clang::Expr *loadedBy(const clang::Stmt *statement);
// For a name, object.member and pointer->member, the declaration. Null for anything else.
const clang::ValueDecl *declarationNamedBy(const clang::Stmt *statement);

bool isTrivialCopy(const clang::Expr *value);
bool isTrivialAssignment(const clang::FunctionDecl *function);

// For a load or a trivial copy, where its source is. Null for any other expression.
clang::Stmt **copiedObjectOf(clang::Expr *value);

clang::Stmt *&argumentOf(clang::CallExpr *call, unsigned index);

// For object.field and pointer->field, the field. Null for anything else.
const clang::FieldDecl *fieldNamedBy(const clang::Stmt *statement);
// The array that decayed to this pointer, or null.
const clang::Expr *arrayBehind(const clang::Expr *pointer);
// What the pointer pointed to before it became a void *.
clang::QualType writtenPointee(const clang::Expr *pointer);
// Whether the size is written as sizeof the type, perhaps times something.
bool isMultipleOfSize(const clang::ASTContext &context, const clang::Expr *size, clang::QualType type);

// For comments that take text to the passes.
clang::Decl *fileScopeAssembly(clang::ASTContext &context, llvm::StringRef text);

} // namespace bailey
