// Names places in the source, and decides which are relaxed.
#pragma once

#include "common/Marker.h"
#include "frontend/SlotTypes.h"
#include "frontend/Syntax.h"

#include <clang/AST/Expr.h>
#include <clang/AST/Mangle.h>

namespace bailey {

// Why a slot gets the entry check. docs/reference/protection.md explains each.
namespace reason {
constexpr const char *inUnion = "union";
constexpr const char *fromData = "from-data";
constexpr const char *castStorage = "cast-storage";
constexpr const char *atomic = "atomic";
constexpr const char *isVolatile = "volatile";
constexpr const char *addressCast = "address-cast";
constexpr const char *assembly = "assembly";
constexpr const char *captured = "captured";
constexpr const char *reference = "reference";
constexpr const char *trivialAbi = "trivial-abi";
constexpr const char *byOffset = "by-offset";
constexpr const char *ignoreList = "ignore-list";
} // namespace reason

class Places {
public:
    Places(clang::ASTContext &context, const IgnoreList &ignored, SlotTypes &types)
        : context(context), ignored(ignored), types(types), symbols(context) {}

    // The function, or the variable with an initialiser, that the next questions are about.
    void enter(clang::NamedDecl *declaration) { current = declaration; }
    clang::NamedDecl *owner() const { return current; }

    // `object`, if given, is the lvalue that is read there.
    Site siteOf(clang::SourceLocation location, const clang::Expr *object = nullptr) const;
    bool isIgnored(clang::SourceLocation location, llvm::StringRef category = "");
    // Whether a `fun:` entry names the function, which also lets its writes fill slots.
    bool isOwnerIgnored(llvm::StringRef category = "");
    void noteCopiedByRegion(const clang::VarDecl *variable) { copiedByRegions.insert(variable); }

    // Why a read of this lvalue is relaxed. Empty if it is exact.
    llvm::StringRef reasonToRelaxRead(const clang::Expr *object);
    // The same, judged only by where the object is stored, so that it also holds for a pointer to the object.
    llvm::StringRef reasonFromStorage(const clang::Expr *object) const;

    std::vector<std::string> symbolsOf(const clang::FunctionDecl *function);

private:
    llvm::StringRef reasonFromPointer(const clang::Expr *pointer, clang::QualType element) const;
    std::string ignoreEntryFor(const clang::Expr *object) const;
    std::string ownerName() const;

    clang::ASTContext &context;
    const IgnoreList &ignored;
    SlotTypes &types;
    clang::ASTNameGenerator symbols;
    clang::NamedDecl *current = nullptr;
    llvm::DenseSet<const clang::VarDecl *> copiedByRegions;
};

} // namespace bailey
