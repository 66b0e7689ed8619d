// The front end of -fbailey-private. It labels each definition just before the code generator can see it.
#include "frontend/private/Handover.h"
#include "frontend/private/MissedFlag.h"
#include "frontend/private/Speeds.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

using namespace clang;

namespace bailey::labels {
namespace {

class LabellingConsumer : public ASTConsumer {
public:
    LabellingConsumer(CompilerInstance &compiler, const Settings &settings) : compiler(compiler), settings(settings) {}

    void Initialize(ASTContext &context) override { handover.emplace(context, compiler.getASTConsumer()); }

    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (Decl *declaration : group) {
            nameSpeedFunction(declaration, compiler.getPreprocessor());
            if (!handover->made(declaration) && !isUnusedSystemFunction(declaration))
                ifTreeIsSound([&] { visit(declaration); });
        }
        return true;
    }

    void HandleTagDeclDefinition(TagDecl *tag) override {
        if (const auto *record = dyn_cast<RecordDecl>(tag))
            ifTreeIsSound([&] { validate(record); });
    }

    // This also finds what a precompiled header holds.
    void HandleTranslationUnit(ASTContext &context) override {
        ifTreeIsSound([&] {
            for (Decl *declaration : context.getTranslationUnitDecl()->decls()) {
                if (!isa<FunctionDecl, VarDecl>(declaration) || isUnusedSystemFunction(declaration))
                    continue;
                visit(declaration);
                handover->declare(cast<DeclaratorDecl>(declaration), settings);
            }
        });
    }

private:
    // There are thousands in <immintrin.h>. Clang emits none before the end of the file.
    bool isUnusedSystemFunction(const Decl *declaration) const {
        const auto *function = dyn_cast<FunctionDecl>(declaration);
        return function && !function->isUsed() &&
               compiler.getSourceManager().isInSystemHeader(function->getLocation()) &&
               !compiler.getASTContext().DeclMustBeEmitted(function);
    }

    // Clang's errors leave holes in the tree. Ours do not, so one run reports every leak.
    void ifTreeIsSound(llvm::function_ref<void()> work) {
        if (compiler.getDiagnostics().getNumErrors() != ownErrors)
            return;
        work();
        ownErrors = compiler.getDiagnostics().getNumErrors();
    }

    void visit(Decl *declaration) {
        ASTContext &context = compiler.getASTContext();
        if (isa<FileScopeAsmDecl>(declaration))
            error(context, declaration->getLocation(), "assembly cannot be confined; move it to a trusted file");
        if (!isa<FunctionDecl, VarDecl>(declaration) || declaration->isImplicit() ||
            !visited.insert(declaration).second)
            return;
        validate(cast<DeclaratorDecl>(declaration), settings);
        llvm::for_each(takeRelease(declaration), validateRelease);

        Inference inference(context, settings);
        auto *variable = dyn_cast<VarDecl>(declaration);
        if (variable && variable->hasInit())
            inference.walk(variable);
        else if (!variable && cast<FunctionDecl>(declaration)->doesThisDeclarationHaveABody())
            inference.walk(cast<FunctionDecl>(declaration));
        if (!inference.solve())
            return;
        handover->mark(inference.graph(), inference.sites());
        for (const DeclaratorDecl *external : inference.sites().localExterns)
            handover->declare(external, settings);
    }

    CompilerInstance &compiler;
    Settings settings;
    std::optional<Handover> handover;
    llvm::DenseSet<const Decl *> visited;
    unsigned ownErrors = 0;
};

class LabellingAction : public PluginASTAction {
    ActionType getActionType() override { return AddBeforeMainAction; }

    bool ParseArgs(const CompilerInstance &compiler, const std::vector<std::string> &arguments) override {
        DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
        unsigned failure = diagnostics.getCustomDiagID(DiagnosticsEngine::Fatal, "bailey: %0");
        unit = {};
        unit.isLabelled = llvm::is_contained(arguments, "on");
        settings.isAllPrivate = llvm::is_contained(arguments, "all");
        for (StringRef argument : arguments)
            if (argument != "on" && argument != "all" && !settings.branches.apply(argument))
                diagnostics.Report(failure) << "unknown plugin argument '" + argument.str() + "'";
        if (unit.isLabelled && (compiler.getLangOpts().CPlusPlus || compiler.getLangOpts().ObjC)) {
            diagnostics.Report(failure) << "-fbailey-private is for C only";
            return false;
        }
        return unit.isLabelled || !compiler.getLangOpts().CPlusPlus;
    }

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef /*file*/) override {
        // A precompiled header stays unmarked: its functions are marked in each file that uses them.
        if (compiler.getFrontendOpts().ProgramAction == frontend::GeneratePCH)
            return std::make_unique<ASTConsumer>();
        return unit.isLabelled ? std::make_unique<LabellingConsumer>(compiler, settings) : refusePrivateData();
    }

    Settings settings;
};

const FrontendPluginRegistry::Add<LabellingAction> labelling("bailey_private", "infers which data is private");

} // namespace
} // namespace bailey::labels
