#include "frontend/private/MissedFlag.h"

#include "frontend/private/Annotations.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

using namespace clang;

namespace bailey::labels {
namespace {

const Stmt *firstUse(const Stmt *root) {
    SmallVector<const Stmt *> pending{root};
    while (!pending.empty()) {
        const Stmt *statement = pending.pop_back_val();
        if (!statement)
            continue;
        const auto *name = dyn_cast<DeclRefExpr>(statement);
        const auto *member = dyn_cast<MemberExpr>(statement);
        const auto *cast = dyn_cast<ExplicitCastExpr>(statement);
        const auto *locals = dyn_cast<DeclStmt>(statement);
        auto isPrivateLocal = [](const Decl *each) {
            return isa<VarDecl>(each) && mentionsPrivate(llvm::cast<VarDecl>(each)->getType());
        };
        if ((locals && llvm::any_of(locals->decls(), isPrivateLocal)) ||
            (name && mentionsPrivate(name->getDecl()->getType())) ||
            (member && mentionsPrivate(member->getMemberDecl()->getType())) ||
            (cast && mentionsPrivate(cast->getTypeAsWritten())))
            return statement;
        size_t known = pending.size();
        llvm::append_range(pending, statement->children());
        std::reverse(pending.begin() + known, pending.end());
    }
    return nullptr;
}

// A shared header may declare private things, and define inline functions that this file does not use.
SourceLocation firstHandling(ASTContext &context, const DeclaratorDecl *declaration) {
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    const auto *variable = dyn_cast<VarDecl>(declaration);
    bool isDefined = function ? function->doesThisDeclarationHaveABody() &&
                                    (function->isUsed() || context.DeclMustBeEmitted(function))
                              : variable && variable->isThisDeclarationADefinition();
    if (!isDefined)
        return {};
    if (llvm::any_of(declaration->redecls(),
                     [](const Decl *each) { return mentionsPrivate(cast<DeclaratorDecl>(each)->getType()); }))
        return declaration->getLocation();
    const Stmt *use = firstUse(function ? function->getBody() : variable->getInit());
    return use ? use->getBeginLoc() : SourceLocation();
}

class Refusal : public ASTConsumer {
    void HandleTranslationUnit(ASTContext &context) override {
        if (!mayHaveLabels(context) || context.getDiagnostics().hasErrorOccurred())
            return;
        for (const Decl *declaration : context.getTranslationUnitDecl()->decls()) {
            const auto *declarator = dyn_cast<DeclaratorDecl>(declaration);
            if (SourceLocation place = declarator ? firstHandling(context, declarator) : SourceLocation();
                place.isValid()) {
                error(context, place,
                      "this file handles private data, and nothing confines it; build it with -fbailey-private, or "
                      "with -fbailey-trusted if it may let secrets out");
                return;
            }
        }
    }

    static bool mayHaveLabels(ASTContext &context) {
        return context.getExternalSource() || context.Idents.find("btf_type_tag") != context.Idents.end();
    }
};

} // namespace

std::unique_ptr<ASTConsumer> refusePrivateData() {
    return std::make_unique<Refusal>();
}

} // namespace bailey::labels
