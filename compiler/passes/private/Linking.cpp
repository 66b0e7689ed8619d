// Makes every call reach a function whose labels fit: directly, through a stub, or after a check.
#include "libc/PrivateTable.h"
#include "libc/Table.h"
#include "passes/private/Steps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/FormatVariadic.h>

#include <abi/private.h>

using namespace llvm;

namespace bailey::confine {
namespace {

constexpr StringLiteral confinedMain = "__bailey_private_main";
constexpr uint32_t wordBits = BAILEY_TAKES_ALL | BAILEY_HIDES_ALL | BAILEY_RETURNS_X87 | BAILEY_RETURNS_TWICE;

StringRef sourceNameOf(const Function &function) {
    StringRef name = symbolOf(function);
    name.consume_front(labels::publicLibcPrefix);
    return name == confinedMain ? "main" : name;
}

bool hasPrefix(const Function &function) {
    return function.hasFnAttribute(confinedAttribute) || function.hasFnAttribute(wordAttribute);
}

uint32_t wordOf(const Function &function) {
    return function.hasFnAttribute(wordAttribute) ? function.getFnAttributeAsParsedInteger(wordAttribute)
                                                  : conventionOf(function).word;
}

uint32_t wordOf(const CallInst &call) {
    return conventionOf(call).word | (call.use_empty() && !call.isMustTailCall() ? BAILEY_HIDES_ALL : 0);
}

std::string fittingName(const Function &function, uint32_t word) {
    return (symbolOf(function) + ".bailey." + utohexstr(word, /*LowerCase=*/true)).str();
}

// The magic number is negated, or the check would itself look like a prefix.
std::string checkOf(StringRef target, uint32_t word, StringRef failure) {
    return formatv("movabsq $${1}, %r11\naddq {2}({0}), %r11\njne {5}\ntestl $${3}, {4}({0})\njne {5}", target,
                   static_cast<int64_t>(-BAILEY_PRIVATE_MAGIC), BAILEY_PRIVATE_MAGIC_OFFSET, wordBits & ~word,
                   BAILEY_PRIVATE_WORD_OFFSET, failure);
}

std::string reportOf(StringRef target) {
    return ("movq " + target + ", %rdi\ncallq *__bailey_private_bad_call@GOTPCREL(%rip)\nud2").str();
}

// The report is in a block of its own, so that a call which passes takes no jump.
void checkTarget(CallInst &call, uint32_t word) {
    BasicBlock *before = call.getParent();
    BasicBlock *passed = before->splitBasicBlock(&call);
    BasicBlock *failed = BasicBlock::Create(call.getContext(), "", call.getFunction());
    before->getTerminator()->eraseFromParent();
    IRBuilder<> builder(before);
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    auto *check = InlineAsm::get(typeFor(builder.getPtrTy(), call.getCalledOperand()), checkOf("$0", word, "${2:l}"),
                                 "=r,0,!i,~{r11},~{flags}", /*hasSideEffects=*/true);
    Value *target = builder.CreateCallBr(check, passed, failed, call.getCalledOperand());
    call.setCalledOperand(target);
    builder.SetInsertPoint(failed);
    emitAssembly(builder, builder.getVoidTy(), reportOf("$0"), "r", target, /*hasEffects=*/true)->setCannotMerge();
    builder.CreateUnreachable();
}

// The linker prefers the definition's own symbol of this name, if that is in the same file and has the same word.
Function *stubFor(Function &callee, uint32_t word) {
    Module &module = *callee.getParent();
    std::string name = fittingName(callee, word);
    if (Function *known = module.getFunction(name))
        return known;
    Function *stub = emitStub(module, name,
                              "movq ${0:c}@GOTPCREL(%rip), %rax\n" + checkOf("%rax", word, "1f") +
                                  "\njmpq *%rax\n1:\n" + reportOf("%rax"),
                              &callee);
    stub->setLinkage(GlobalValue::WeakAnyLinkage);
    stub->setVisibility(GlobalValue::HiddenVisibility);
    stub->setComdat(module.getOrInsertComdat(name));
    stub->addFnAttr(wordAttribute, std::to_string(word));
    return stub;
}

GlobalValue *aliasFor(Function &function, uint32_t word) {
    std::string name = fittingName(function, word);
    if (GlobalValue *known = function.getParent()->getNamedValue(name))
        return known;
    GlobalAlias *alias = GlobalAlias::create(GlobalValue::ExternalLinkage, name, &function);
    alias->setVisibility(GlobalValue::HiddenVisibility);
    return alias;
}

bool isFinalDefinition(const Function &function) {
    return hasPrefix(function) && !function.isWeakForLinker();
}

void linkCall(CallInst &call) {
    uint32_t word = wordOf(call);
    auto *callee = dyn_cast<Function>(call.getCalledOperand());
    if (callee && !isFinalDefinition(*callee)) {
        call.setCalledOperand(stubFor(*callee, word));
    } else if (callee && (wordOf(*callee) & ~word) == 0) {
        if (!callee->hasLocalLinkage())
            call.setCalledOperand(aliasFor(*callee, wordOf(*callee)));
    } else {
        // Calls that were checked for different labels must not become one.
        call.setCannotMerge();
        checkTarget(call, word);
    }
}

void addPrefix(Function &function) {
    IRBuilder<> builder(function.getContext());
    Constant *description = builder.getInt32(0);
    if (function.hasFnAttribute(confinedAttribute) || function.hasFnAttribute(labelsAttribute)) {
        StringRef labels = function.getFnAttribute(labelsAttribute).getValueAsString();
        GlobalVariable *text = emitText(*function.getParent(), sourceNameOf(function).str() + '\0' + labels.str());
        // The function's own symbol may be one that another file can take over.
        Constant *entry = function.isDSOLocal()
                              ? static_cast<Constant *>(&function)
                              : GlobalAlias::create(GlobalValue::PrivateLinkage, "bailey.entry", &function);
        description = distanceBetween(entry, text);
    }
    function.setPrefixData(ConstantStruct::getAnon(
        {description, builder.getInt32(wordOf(function)), builder.getInt64(BAILEY_PRIVATE_MAGIC)}));
}

} // namespace

Function *emitStub(Module &module, const Twine &name, const Twine &text, ArrayRef<Value *> symbols) {
    IRBuilder<> builder(module.getContext());
    Function *stub =
        Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::InternalLinkage, name, module);
    stub->addFnAttr(Attribute::Naked);
    stub->addFnAttr(Attribute::NoInline);
    stub->setUWTableKind(UWTableKind::Async);
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", stub));
    emitAssembly(builder, builder.getVoidTy(), text, join(SmallVector<StringRef>(symbols.size(), "^Ws"), ","), symbols,
                 true);
    builder.CreateUnreachable();
    return stub;
}

// Definitions are renamed too: libc must not call an untrusted malloc or strlen with its own memory.
void renameLibcFunctions(Module &module) {
    for (Function &function : make_early_inc_range(module)) {
        StringRef name = symbolOf(function);
        const LibcFunction *labelled = libcFunction(name);
        if (function.hasLocalLinkage() || function.isIntrinsic() || function.hasFnAttribute(trustedAttribute) ||
            !(isLibcName(name) || (labelled && labelled->name == name)))
            continue;
        std::string symbol = (labels::publicLibcPrefix + (labelled ? labelled->name : name)).str();
        Function *known = module.getFunction(symbol);
        if (known && function.isDeclaration()) {
            function.replaceAllUsesWith(known);
            function.eraseFromParent();
            continue;
        }
        if (known && known->isDeclaration()) {
            known->replaceAllUsesWith(&function);
            known->setName("");
        }
        function.setName(symbol);
    }
}

void wrapMain(Module &module) {
    Function *main = module.getFunction("main");
    if (!main || main->isDeclaration() || main->hasLocalLinkage())
        return;
    main->setName(confinedMain);
    main->setLinkage(GlobalValue::InternalLinkage);
    Function *stub =
        emitStub(module, "main", "leaq ${0:c}(%rip), %rcx\njmpq *__bailey_private_start@GOTPCREL(%rip)", main);
    stub->setLinkage(GlobalValue::ExternalLinkage);
    stub->setSection(BAILEY_TRUSTED_SECTION);
}

void linkCalls(Module &module, UnitTables &tables) {
    for (Function *function : to_vector(make_pointer_range(module))) {
        function->removeDeadConstantUsers();
        StringRef name = sourceNameOf(*function);
        bool isImported = function->isDeclaration() ? !function->use_empty() : function->isWeakForLinker();
        if (isImported && !function->isIntrinsic() && !function->hasFnAttribute(trustedAttribute) &&
            !name.starts_with(labels::privateLibcPrefix))
            tables.imports.push_back(
                {function, name.str(), function->getFnAttribute(labelsAttribute).getValueAsString().str()});
    }
    for (Function *function : to_vector(make_pointer_range(module))) {
        if (!function->hasFnAttribute(confinedAttribute))
            continue;
        if (isFinalDefinition(*function) && !function->hasLocalLinkage()) {
            aliasFor(*function, wordOf(*function));
            aliasFor(*function, wordOf(*function) | BAILEY_HIDES_ALL);
        }
        for (CallInst *call : instructionsOf<CallInst>(*function))
            if (!call->isInlineAsm() && !isa<IntrinsicInst>(call))
                linkCall(*call);
    }
    for (Function &function : module)
        if (hasPrefix(function))
            addPrefix(function);
}

} // namespace bailey::confine
