// Hands each definition to the Rewriter just before the code generator can see it.
#include "common/Options.h"
#include "frontend/GuardRequest.h"
#include "frontend/slots/Rewriter.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

using namespace clang;

namespace bailey {
namespace {

bool generatesCode(const CompilerInstance &compiler) {
    return llvm::is_contained({frontend::EmitObj, frontend::EmitAssembly, frontend::EmitBC, frontend::EmitLLVM,
                               frontend::EmitLLVMOnly, frontend::EmitCodeGenOnly},
                              compiler.getFrontendOpts().ProgramAction);
}

// Such a file has a front end and protections of its own.
bool isPrivateCode(const CompilerInstance &compiler) {
    const auto &arguments = compiler.getFrontendOpts().PluginArgs;
    auto found = arguments.find("bailey_private");
    return found != arguments.end() && llvm::is_contained(found->second, "on");
}

bool wantsVtableTags(const CompilerInstance &compiler) {
    return compiler.getLangOpts().CPlusPlus && generatesCode(compiler);
}

class MarkingConsumer : public ASTConsumer {
public:
    MarkingConsumer(CompilerInstance &compiler, IgnoreList ignored) : compiler(compiler), ignored(std::move(ignored)) {}

    void Initialize(ASTContext &context) override {
        rewriter.emplace(context, ignored);
        wantsExactReturns = driverSays("bailey-returns=exact");
        usesSeparateSections = compiler.getCodeGenOpts().FunctionSections || compiler.getCodeGenOpts().DataSections;
        // The code generator reads this once, as it starts, and then tags vtable pointer accesses at every
        // optimisation level. RestoringConsumer clears it before anything else can see it.
        if (wantsVtableTags(compiler))
            compiler.getLangOpts().Sanitize.set(SanitizerKind::Thread, true);
    }

    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (Decl *declaration : group)
            visit(declaration);
        return true;
    }

    void HandleInlineFunctionDefinition(FunctionDecl *function) override {
        if (function->hasAttr<UsedAttr>())
            visit(function);
    }

    void HandleTagDeclDefinition(TagDecl *tag) override {
        if (const auto *record = dyn_cast<RecordDecl>(tag);
            record && !record->isDependentContext() && !record->isInvalidDecl())
            rewriter->validate(record);
    }

    void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override { visit(variable); }

    void HandleTranslationUnit(ASTContext &context) override {
        atEnd = true;
        visit(context.getTranslationUnitDecl());
        if (!compiler.getDiagnostics().hasErrorOccurred())
            handOverNames(context);
        guard::Mode mode = driverSays("bailey-guard=all")      ? guard::Mode::All
                           : driverSays("bailey-guard=stores") ? guard::Mode::Stores
                                                               : guard::Mode::None;
        if (mode != guard::Mode::None && !compiler.getDiagnostics().hasErrorOccurred())
            compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(guard::makeRequest(context, mode)));
    }

private:
    // A marker in each function's body would change how Clang emits some, and an annotation can come too late.
    void handOverNames(ASTContext &context) {
        std::string text;
        auto add = [&text](const Marker &marker) {
            text += (unitNotePrefix + llvm::toHex(marker.encode()) + "\n").str();
        };
        llvm::for_each(rewriter->functionNames(), add);
        Marker matched{Mark::MatchedNames};
        for (const std::string &name : ignored.matched())
            matched.site.names.push_back({name});
        if (!matched.site.names.empty())
            add(matched);
        if (!text.empty())
            compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(fileScopeAssembly(context, text)));
    }

    bool driverSays(StringRef attribute) const {
        return llvm::is_contained(compiler.getCodeGenOpts().DefaultFunctionAttrs, attribute);
    }

    // Clang emits these at once. The rest wait for the end of the file, and so do we: by then it is known which are
    // used, and no template will be instantiated from a marked body.
    bool isDue(const FunctionDecl *function) const {
        if (!function->doesThisDeclarationHaveABody() || !function->getBody() || function->isDependentContext() ||
            function->isConsteval())
            return false;
        const auto *method = dyn_cast<CXXMethodDecl>(function);
        if (atEnd && (function->isUsed() || function->isReferenced() || (method && method->isVirtual())))
            return true;
        return compiler.getASTContext().DeclMustBeEmitted(function) || compiler.getLangOpts().EmitAllDecls;
    }

    template <typename Template> void visitSpecialisations(Template *pattern) {
        if (atEnd && pattern->isCanonicalDecl())
            for (auto *specialisation : pattern->specializations())
                for (auto *declaration : specialisation->redecls())
                    visit(declaration);
    }

    void visit(Decl *declaration) {
        if (compiler.getDiagnostics().hasErrorOccurred() || declaration->isInvalidDecl())
            return;
        if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
            if (isDue(function))
                rewriter->rewriteFunction(function);
        } else if (auto *variable = dyn_cast<VarDecl>(declaration)) {
            if (variable->isFileVarDecl() && !variable->isTemplated())
                rewriter->rewriteFileVariable(variable);
        } else if (auto *befriended = dyn_cast<FriendDecl>(declaration); befriended && befriended->getFriendDecl()) {
            visit(befriended->getFriendDecl());
        } else if (auto *functions = dyn_cast<FunctionTemplateDecl>(declaration)) {
            visitSpecialisations(functions);
        } else if (auto *classes = dyn_cast<ClassTemplateDecl>(declaration)) {
            visitSpecialisations(classes);
        } else if (auto *variables = dyn_cast<VarTemplateDecl>(declaration)) {
            visitSpecialisations(variables);
        }

        // Local classes and lambdas are members of their function.
        auto *scope = dyn_cast<DeclContext>(declaration);
        if (!scope || scope->isDependentContext() ||
            (scope->isFunctionOrMethod() && !(atEnd && compiler.getLangOpts().CPlusPlus)))
            return;
        if (atEnd && !walked.insert(scope).second)
            return;
        for (Decl *member : scope->decls())
            visit(member);
    }

    CompilerInstance &compiler;
    IgnoreList ignored;
    std::optional<Rewriter> rewriter;
    llvm::DenseSet<const DeclContext *> walked;
    bool atEnd = false;
};

class MarkingAction : public PluginASTAction {
    ActionType getActionType() override { return AddBeforeMainAction; }

    bool ParseArgs(const CompilerInstance &compiler, const std::vector<std::string> &arguments) override {
        DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
        unsigned failure = diagnostics.getCustomDiagID(DiagnosticsEngine::Fatal, "bailey: %0 '%1': %2");
        for (StringRef argument : arguments) {
            if (!argument.consume_front("ignore="))
                diagnostics.Report(failure) << "plugin argument" << argument << "unknown";
            else if (llvm::Error error = ignored.add(argument))
                diagnostics.Report(failure) << "ignore list" << argument << toString(std::move(error));
        }
        return true;
    }

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef /*file*/) override {
        // A precompiled header stays unmarked: its functions are marked in each file that uses them.
        if (!generatesCode(compiler) || isPrivateCode(compiler))
            return std::make_unique<ASTConsumer>();
        return std::make_unique<MarkingConsumer>(compiler, std::move(ignored));
    }

    IgnoreList ignored;
};

class RestoringConsumer : public ASTConsumer {
public:
    explicit RestoringConsumer(CompilerInstance &compiler) : compiler(compiler) {}

    void Initialize(ASTContext & /*context*/) override {
        if (wantsVtableTags(compiler))
            compiler.getLangOpts().Sanitize.set(SanitizerKind::Thread, false);
    }

private:
    CompilerInstance &compiler;
};

class RestoringAction : public PluginASTAction {
    ActionType getActionType() override { return AddAfterMainAction; }
    bool ParseArgs(const CompilerInstance & /*compiler*/, const std::vector<std::string> & /*arguments*/) override {
        return true;
    }
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef /*file*/) override {
        return std::make_unique<RestoringConsumer>(compiler);
    }
};

const FrontendPluginRegistry::Add<MarkingAction> marking("bailey", "marks the slots that hold code");
const FrontendPluginRegistry::Add<RestoringAction> restoring("bailey_restore", "undoes the request for vtable tags");

} // namespace
} // namespace bailey
