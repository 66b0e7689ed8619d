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
    void enter(clang::NamedDecl *declaration) {
        current = declaration;
        ownerNames.clear();
    }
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

    // What the questions above would look for in a list, so that the runtime can look in a list of its own.
    Names namesOfRead(const clang::Expr *object);
    Names namesOfDestination(const clang::Expr *object);
    Names namesOfCode(clang::SourceLocation location);

    std::vector<std::string> symbolsOf(const clang::FunctionDecl *function);

private:
    // Asks a question as if no list named the place. Returns the names that it looked for, or none if it gave a reason.
    Names namesAskedBy(llvm::function_ref<llvm::StringRef()> question);
    bool wantsNames() const { return asked || !ignored.empty(); }
    bool isListed(llvm::StringRef kind, llvm::StringRef name, llvm::StringRef category = "") const;
    llvm::StringRef reasonFromPointer(const clang::Expr *pointer, clang::QualType element) const;
    std::string ignoreEntryFor(const clang::Expr *object) const;
    std::string ownerName() const;

    clang::ASTContext &context;
    const IgnoreList &ignored;
    SlotTypes &types;
    mutable clang::ASTNameGenerator symbols;
    clang::NamedDecl *current = nullptr;
    std::vector<std::string> ownerNames; // qualified and mangled; worked out when first needed
    Names *asked = nullptr;
    llvm::DenseSet<const clang::VarDecl *> copiedByRegions;
};

} // namespace bailey
