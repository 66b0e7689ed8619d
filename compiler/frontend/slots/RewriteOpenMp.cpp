// OpenMP's clauses and atomic statements copy values with no expression to mark, so what they write is relaxed.
#include "frontend/slots/Rewriter.h"

#include <clang/AST/StmtOpenMP.h>

using namespace clang;

namespace bailey {
namespace {

template <typename Clause>
void addListed(const OMPExecutableDirective &directive, SmallVectorImpl<const Expr *> &targets) {
    for (const Clause *clause : directive.getClausesOfKind<Clause>())
        targets.append(clause->varlist_begin(), clause->varlist_end());
}

SmallVector<const Expr *> targetsOf(const Stmt *statement) {
    SmallVector<const Expr *> targets;
    if (const auto *directive = dyn_cast<OMPExecutableDirective>(statement)) {
        addListed<OMPLastprivateClause>(*directive, targets);
        addListed<OMPCopyprivateClause>(*directive, targets);
    }
    if (const auto *atomic = dyn_cast<OMPAtomicDirective>(statement))
        targets.append({atomic->getX(), atomic->getV()});
    llvm::erase(targets, nullptr);
    return targets;
}

} // namespace

void Rewriter::noteOpenMpVariables(const Stmt *code) {
    forEachNode(code, [&](const Stmt *statement) {
        for (const Expr *target : targetsOf(statement))
            if (const VarDecl *variable = variableOf(target); variable && variable->hasLocalStorage())
                places.noteCopiedByRegion(variable);
    });
}

// Other functions can read the targets too, so they are also relaxed at run time, before a directive that can name
// them.
Stmt *Rewriter::withTargetsRelaxed(Stmt *directive) {
    if (!isa<OMPExecutableDirective>(directive))
        return directive;
    SmallVector<Stmt *> statements;
    forEachNode(directive, [&](const Stmt *statement) {
        for (const Expr *target : targetsOf(statement)) {
            auto *variable = const_cast<VarDecl *>(variableOf(target));
            bool isInScope =
                variable && (variable->hasGlobalStorage() ||
                             (!isInRegion && variable->getDeclContext() == dyn_cast<FunctionDecl>(places.owner())));
            Expr *object = isInScope ? build.referenceTo(variable) : nullptr;
            if (!variable && statement == directive && isa<OMPAtomicDirective>(directive) &&
                !target->HasSideEffects(context))
                object = const_cast<Expr *>(target);
            Layout layout = object ? types.layoutOf(object->getType()) : Layout();
            if (!layout.callable().empty())
                statements.push_back(relaxedPointer(build.addressOf(object), layout, reason::captured));
        }
    });
    if (statements.empty())
        return directive;
    statements.push_back(directive);
    return build.block(statements);
}

} // namespace bailey
