// Puts the markers for checked data into a function or an initialiser that already has those for slots.
//
// Each name of annotated data is marked, and the passes follow its address from there. A struct with checked fields is
// checked when it is read as a whole, and defined once it has been initialised or assigned as a whole.
#pragma once

#include "frontend/MarkerBuilder.h"
#include "frontend/Places.h"
#include "frontend/data/DataTypes.h"

#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace bailey {

// Whether a constructor's own body defines what this initialiser makes, unless the compiler works it out by itself.
bool definesItself(const clang::Expr *initialiser);

class DataRewriter {
public:
    DataRewriter(clang::ASTContext &context, DataTypes &types, Places &places, const MarkerBuilder &slots)
        : context(context), types(types), places(places), slots(slots), build(context) {}

    // MarkVariables.cpp
    void rewriteFunction(clang::FunctionDecl *function);
    void rewriteGlobal(clang::VarDecl *variable);

private:
    void rewriteConstructor(clang::CXXConstructorDecl *constructor, llvm::SmallVectorImpl<clang::Stmt *> &prologue);
    void rewriteDeclarations(clang::DeclStmt *statement);
    void rewriteSoleDeclaration(clang::DeclStmt *statement, clang::Stmt *parent);
    clang::Expr *rewriteLocal(clang::VarDecl *variable);
    void rewriteHandler(clang::CXXCatchStmt *handler);
    void inspectConstant(const clang::Stmt *initialiser, clang::VarDecl *variable);
    clang::Expr *aroundVariable(Mark mark, clang::VarDecl *variable, Layout layout);

    // WalkBodies.cpp
    void rewrite(clang::Stmt *&statement);
    clang::Expr *rewritten(clang::Expr *expression);
    void rewriteInside(clang::Stmt *statement);
    const clang::ValueDecl *partNamedBy(const clang::Stmt *statement) const;

    // MarkExpressions.cpp
    clang::Stmt *marked(clang::Stmt *statement, const clang::ValueDecl *part);
    clang::Expr *markPlace(clang::Expr *object, const clang::ValueDecl *named, Mark mark);
    clang::Expr *markConversion(clang::CastExpr *conversion);
    clang::Expr *markNew(clang::CXXNewExpr *allocation);
    void markIndexedArray(clang::Stmt *statement);
    void markThrow(clang::CXXThrowExpr *raise);
    void markSource(clang::Stmt *&source);
    bool mayLeadToData(const clang::Expr *expression) const;
    Marker markerAt(Mark mark, const clang::Stmt *place, Layout layout, std::string name = {});
    // A marker for one object of the type.
    Marker markerFor(Mark mark, const clang::Stmt *place, clang::QualType type);

    // MarkLibraryCalls.cpp
    void markLibraryCall(clang::CallExpr *call);
    void markAtomicOperands(clang::Stmt *operation);
    bool markTail(clang::CallExpr *call, unsigned sizeArguments);
    void markBuffer(clang::CallExpr *call, unsigned argument, Mark mark, unsigned sizeArguments);
    const clang::Expr *objectsBehind(const clang::Expr *pointer, bool &viaBytes) const;
    // The size of the variable or field that the pointer is written as leading to, if it has a known end.
    std::optional<uint64_t> boundBehind(const clang::Expr *pointer) const;
    // A marker for all of that, or else for one object.
    Marker markerBehind(Mark mark, const clang::Stmt *place, const clang::Expr *pointer);

    // MarkLoans.cpp
    void markLentObjects(clang::CallExpr *call);
    void markScattered(clang::Stmt *statement);
    void markBytes(clang::CallExpr *call);

    // MarkBytePointers.cpp
    class BytePointers;
    void rewriteBody(clang::Stmt *body);

    // UnseenWrites.cpp
    void refuseKeptOffsets(const clang::Stmt *code);
    void refuseOverlays(const clang::Stmt *body);
    const clang::ValueDecl *bufferBehind(const clang::Expr *pointer) const;

    // MarkAllocations.cpp
    clang::Expr *markAllocation(clang::CastExpr *conversion);
    std::vector<std::pair<clang::Stmt **, Marker>> heldAllocations(const clang::Stmt *body);
    std::optional<Marker> allocationMarker(const clang::CallExpr *call, clang::QualType type);

    clang::ASTContext &context;
    DataTypes &types;
    Places &places;
    const MarkerBuilder &slots; // made the markers that are there already
    MarkerBuilder build;
    llvm::DenseSet<const void *> visited;

    llvm::DenseSet<const clang::Stmt *> onlyAddressed;            // such as the end of an array
    bool hasNamedData = false;                                    // so far, in the current function
    llvm::SmallPtrSet<const clang::RecordDecl *, 4> namedRecords; // the types of that data
    bool inMemberDefault = false;
};

} // namespace bailey
