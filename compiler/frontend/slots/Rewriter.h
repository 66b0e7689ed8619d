// Puts markers into function bodies and initialisers, before code generation sees them.
#pragma once

#include "frontend/MarkerBuilder.h"
#include "frontend/Places.h"
#include "frontend/PointerOrigin.h"
#include "frontend/data/DataRewriter.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <set>

namespace bailey {

// What the surrounding code does with a value.
enum class Use : uint8_t {
    Other,
    Call,         // calls it
    Store,        // initialises an object of its own type with it
    Assign,       // assigns it to one
    StoreRelaxed, // either, where no later read will look at a record
    Send,         // passes it
    Return,       // returns it in registers
    Convert,      // casts a function pointer to a number or a data pointer
    Inspect,      // discards or compares it, or only reads through it
    Print,        // gives it to a function like printf, as itself or cast to data
    Dereference,
    SoleDeclaration, // of a condition, a range or a coroutine, where Clang expects exactly one variable
};

class Rewriter {
public:
    Rewriter(clang::ASTContext &context, const IgnoreList &ignored)
        : context(context), types(context, ignored), data(context), places(context, ignored, types), build(context),
          dataRewriter(context, data, places, build) {}

    // RewriteDeclarations.cpp
    void rewriteFunction(clang::FunctionDecl *function);
    void rewriteFileVariable(clang::VarDecl *variable);
    void validate(const clang::RecordDecl *record) { data.validate(record); }
    // A marker for each function that has been rewritten.
    const std::vector<Marker> &functionNames() const { return namedFunctions; }

private:
    void rewriteGlobal(clang::VarDecl *variable);
    void rewriteInitialisers(clang::CXXConstructorDecl *constructor);
    void annotateParameters(llvm::ArrayRef<clang::ParmVarDecl *> parameters, bool exported);
    void markWholeFunction(clang::FunctionDecl *function);
    void rewriteDeclarations(clang::DeclStmt *statement, bool mayAddVariable);
    clang::VarDecl *rewriteLocal(clang::VarDecl *variable, bool mayAddVariable);
    void rewriteHandler(clang::CXXCatchStmt *handler);

    // RewriteStatements.cpp
    void rewrite(clang::Stmt *&statement, Use use = Use::Other);
    clang::Expr *rewritten(clang::Expr *expression, Use use);
    void rewriteInside(clang::Stmt *statement, Use use);
    void rewriteChildren(clang::Stmt *statement, Use use);
    void rewriteStatementChildren(clang::Stmt *statement, Use use);
    clang::Expr *readFromTemporary(clang::MemberExpr *member);
    void rewriteList(clang::InitListExpr *list, Use use);
    void rewriteAssignment(clang::BinaryOperator *assignment, Use use);
    void rewriteBinary(clang::BinaryOperator *operation, Use use);
    void rewriteUnary(clang::UnaryOperator *operation, Use use);
    void rewriteReturn(clang::ReturnStmt *statement);
    void rewriteAssembly(clang::GCCAsmStmt *statement);

    // RewriteValues.cpp
    clang::Expr *markValue(clang::Expr *expression, Use use, llvm::StringRef relaxation);
    clang::Expr *markFunctionPointer(clang::Expr *value, Use use, llvm::StringRef relaxation);
    clang::Expr *markMemberPointer(clang::Expr *value, Use use, llvm::StringRef relaxation);
    clang::Expr *markAggregate(clang::Expr *value, Use use, llvm::StringRef relaxation);
    clang::Expr *markSource(clang::Expr *object, Mark mark, llvm::StringRef relaxation);
    clang::Expr *markCopy(clang::Expr *object, Use use, llvm::StringRef relaxation);
    clang::Expr *sentAgain(clang::Expr *value);
    clang::Expr *markThreadLocal(clang::Expr *object);
    clang::Expr *relaxedObject(clang::Expr *object, llvm::StringRef relaxation);
    llvm::StringRef reasonToRelaxValue(const clang::Expr *value);
    Names namesOfValue(const clang::Expr *value);
    Marker markerAt(Mark mark, const clang::Expr *expression, Layout layout = {}, llvm::StringRef relaxation = {});

    // RewritePointers.cpp
    clang::Expr *markPointer(clang::Expr *pointer, Use use, llvm::StringRef relaxation);
    clang::Expr *markPointerCast(clang::CastExpr *conversion, Use use);
    clang::Expr *markReferenceCast(clang::Expr *object);
    clang::Expr *relaxedPointer(clang::Expr *pointer, const Layout &layout, llvm::StringRef relaxation);
    Layout layoutBehind(const clang::Expr *pointer);

    // RewriteCalls.cpp
    void rewriteCall(clang::CallExpr *call);
    void rewriteConstruction(clang::CXXConstructExpr *construction);
    void rewriteAtomic(clang::Stmt *operation);
    // `number` counts from 1, and is 0 if it does not matter.
    clang::Expr *rewrittenArgument(clang::Expr *argument, bool offer, unsigned number = 0);
    clang::Expr *offered(clang::Expr *argument, Mark mark);
    void noteForOwner(const Marker &marker, clang::SourceLocation location);
    void offerMadeObject(Mark mark, clang::QualType type, std::string symbol, clang::SourceLocation location);
    void offerConstructedObject(const clang::CXXConstructorDecl *constructor, clang::SourceLocation location);
    clang::Expr *shown(clang::Expr *argument);
    static bool isPrinted(const clang::CallExpr *call, unsigned index);
    static bool mayBeForeign(const clang::CallExpr *call);

    // RewriteLibraryCalls.cpp
    bool rewriteLibraryCall(clang::CallExpr *call);
    bool copiesAddressByOffset(const clang::CallExpr *call, unsigned destination, unsigned source);
    void rewriteByteCopy(clang::CallExpr *call, unsigned destination, unsigned source);
    void rewriteMessage(clang::CallExpr *call, Mark mark);
    void markBound(clang::Stmt *&destination);
    bool isBesideData(const clang::Expr *object);
    clang::Expr *boundedBy(clang::Expr *pointer, const clang::Expr *object);

    // RewriteUntypedCopies.cpp
    void markPieceCopies(clang::Stmt *statement);
    void markPiece(clang::BinaryOperator *copy, Mark mark);
    bool isIntoSlots(const clang::Expr *pointer);
    bool isIntoObject(const clang::Expr *pointer, bool isSwap);
    bool copiesPartOfObject(const clang::Expr *destination, const clang::Expr *source);
    // `object` is what the value initialises or is assigned to, or null for a new variable.
    void markUntypedCopy(const clang::Expr *object, clang::Stmt *&value);
    void markVectorCopy(clang::CallExpr *store);

    // RewriteUntypedStores.cpp
    std::optional<Mark> adoptionAt(const PointerOrigin &origin, bool isNumber);
    std::optional<Mark> adoptionFor(const clang::BinaryOperator *assignment);
    std::optional<Mark> adoptionFor(const clang::CXXNewExpr *allocation);
    bool holdsAddress(clang::QualType type) const;
    // For a pointer to a `void *`, or for one as an object.
    clang::Expr *relaxedIfByOffset(clang::Expr *place);
    void noteWordFilledTypes(const clang::Stmt *code);
    bool collectSlotEntries(clang::QualType type, std::set<std::string> &entries);

    // RewriteOpenMp.cpp
    void noteOpenMpVariables(const clang::Stmt *code);
    clang::Stmt *withTargetsRelaxed(clang::Stmt *directive);

    clang::ASTContext &context;
    SlotTypes types;
    DataTypes data;
    Places places;
    MarkerBuilder build;
    DataRewriter dataRewriter;
    // Initialiser lists, default arguments and templates share nodes, which must be rewritten only once.
    llvm::DenseSet<const void *> visited;
    // Of the argument that is being rewritten, for the markers that send it.
    unsigned argumentNumber = 0;
    // Of the read that is being marked, and of the object that it is being assigned to.
    Names readNames, destinationNames;
    std::vector<Marker> namedFunctions;
    bool isInRegion = false;
    // Markers for the start of the current function.
    llvm::SmallVector<clang::Stmt *> prologue;
};

} // namespace bailey
