// Tells the passes that a unit is guarded, and what its libc prototypes say. The two may run in different processes,
// and the unit may have no function to carry an attribute, so the message is a comment in the file's assembly.
#include "guard/Guard.h"
#include "guard/LibcTable.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <llvm/IR/Module.h>

using namespace clang;

namespace bailey::guard {
namespace {

// The first line is "<prefix>MODE", and each other "<prefix>FUNCTION WORDS".
constexpr llvm::StringLiteral linePrefix = "# bailey.guard ";
constexpr llvm::StringLiteral modeMetadata = "bailey.guard";

// Socket addresses are passed as a union of pointers.
QualType asPassed(QualType type) {
    const RecordDecl *record = type->getAsRecordDecl();
    bool isTransparent = record && record->hasAttr<TransparentUnionAttr>() && !record->field_empty();
    return isTransparent ? record->field_begin()->getType() : type;
}

std::string wordsOf(const FunctionDecl &function) {
    const ASTContext &context = function.getASTContext();
    std::string words;
    for (unsigned index = 0; index < function.getNumParams(); index++) {
        QualType type = asPassed(function.getParamDecl(index)->getType());
        if (!type->isPointerType() && !type->isReferenceType())
            continue;
        QualType target = type->getPointeeType();
        bool hasCount =
            index + 1 < function.getNumParams() &&
            context.hasSameUnqualifiedType(function.getParamDecl(index + 1)->getType(), context.getSizeType());
        // An array's own type has its length, as for pipe().
        QualType whole = function.getParamDecl(index)->getOriginalType();
        whole = whole->isConstantArrayType() ? whole : target;
        uint64_t bytes = whole->isObjectType() && !whole->isIncompleteType() && whole->isConstantSizeType()
                             ? context.getTypeSizeInChars(whole).getQuantity()
                             : 0;
        words += prototypeWord(target->isFunctionType(), target.isConstant(context), hasCount, bytes) + ",";
    }
    return words;
}

class RequestConsumer : public ASTConsumer {
public:
    RequestConsumer(CompilerInstance &compiler, Mode mode)
        : compiler(compiler), text((linePrefix + nameOf(mode) + "\n").str()) {}

    void HandleTranslationUnit(ASTContext &context) override {
        if (compiler.getDiagnostics().hasErrorOccurred())
            return;
        TranslationUnitDecl *unit = context.getTranslationUnitDecl();
        describeFunctionsIn(*unit);
        QualType type = context.getStringLiteralArrayType(context.CharTy, text.size());
        auto *comment =
            StringLiteral::Create(context, text, StringLiteralKind::Ordinary, false, type, SourceLocation());
        compiler.getASTConsumer().HandleTopLevelDecl(
            DeclGroupRef(FileScopeAsmDecl::Create(context, unit, comment, {}, {})));
    }

private:
    void describeFunctionsIn(const DeclContext &scope) {
        for (const Decl *declaration : scope.decls()) {
            if (isa<LinkageSpecDecl, NamespaceDecl>(declaration))
                describeFunctionsIn(*cast<DeclContext>(declaration));
            else if (const auto *function = dyn_cast<FunctionDecl>(declaration))
                describe(*function->getMostRecentDecl());
        }
    }

    void describe(const FunctionDecl &function) {
        if (!function.isReferenced() || !function.getIdentifier() || !function.hasPrototype())
            return;
        const auto *label = function.getAttr<AsmLabelAttr>();
        if (!label && !function.isExternC())
            return;
        StringRef name = label ? label->getLabel() : function.getName();
        name.consume_front("__builtin_");
        if (isLibcName(name))
            text += (linePrefix + name + " " + wordsOf(function) + "\n").str();
    }

    CompilerInstance &compiler;
    std::string text;
};

class RequestAction : public PluginASTAction {
    ActionType getActionType() override { return AddBeforeMainAction; }
    bool ParseArgs(const CompilerInstance & /*compiler*/, const std::vector<std::string> & /*arguments*/) override {
        return true;
    }

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef /*file*/) override {
        for (Mode mode : {Mode::All, Mode::Stores})
            if (generatesCode(compiler) && llvm::is_contained(compiler.getCodeGenOpts().DefaultFunctionAttrs,
                                                              ("bailey-guard=" + nameOf(mode)).str()))
                return std::make_unique<RequestConsumer>(compiler, mode);
        return std::make_unique<ASTConsumer>();
    }

    static bool generatesCode(const CompilerInstance &compiler) {
        return llvm::is_contained({frontend::EmitObj, frontend::EmitAssembly, frontend::EmitBC, frontend::EmitLLVM,
                                   frontend::EmitLLVMOnly, frontend::EmitCodeGenOnly},
                                  compiler.getFrontendOpts().ProgramAction);
    }
};

const FrontendPluginRegistry::Add<RequestAction> request("bailey_guard", "asks the passes for guard checks");

} // namespace

void takeRequest(llvm::Module &module) {
    llvm::LLVMContext &context = module.getContext();
    std::string others;
    for (StringRef rest = module.getModuleInlineAsm(), line; !rest.empty();) {
        std::tie(line, rest) = rest.split('\n');
        if (!line.consume_front(linePrefix)) {
            others += (line + "\n").str();
        } else if (!line.contains(' ')) {
            module.getOrInsertNamedMetadata(modeMetadata)
                ->addOperand(llvm::MDNode::get(context, llvm::MDString::get(context, line)));
        } else if (auto [name, words] = line.split(' '); llvm::Function *function = module.getFunction(name)) {
            function->addFnAttr(prototypeAttribute, words);
        }
    }
    module.setModuleInlineAsm(others);
}

Mode modeOf(const llvm::Module &module) {
    const llvm::NamedMDNode *mode = module.getNamedMetadata(modeMetadata);
    if (!mode)
        return Mode::None;
    return cast<llvm::MDString>(mode->getOperand(0)->getOperand(0))->getString() == nameOf(Mode::All) ? Mode::All
                                                                                                      : Mode::Stores;
}

StringRef nameOf(Mode mode) {
    return mode == Mode::None ? "none" : mode == Mode::Stores ? "stores" : "all";
}

StringRef symbolSuffix(Mode mode) {
    return mode == Mode::None ? "" : mode == Mode::Stores ? "_guard" : "_guard_all";
}

} // namespace bailey::guard
