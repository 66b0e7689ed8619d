// Clang emits popf only for assembly and for __writeeflags.
#include "passes/Support.h"
#include "passes/unit/Unit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr uint64_t accessFlag = 0x40000;
// andl $~accessFlag, (%rsp), in a form that suits either syntax.
constexpr StringLiteral mask = ".byte 0x81, 0x24, 0x24, 0xff, 0xff, 0xfb, 0xff; ";

// popfw cannot reach the flag. A dollar sign starts a choice between syntaxes, as in popf{q|}.
bool startsWithPop(StringRef text) {
    StringRef mnemonic = text.take_while([](char letter) { return isAlnum(letter) || letter == '_' || letter == '.'; });
    StringRef rest = text.drop_front(mnemonic.size()).ltrim(" \t");
    return (mnemonic.equals_insensitive("popf") || mnemonic.equals_insensitive("popfq")) && !rest.starts_with(":") &&
           !rest.starts_with("=");
}

std::string masked(StringRef text) {
    std::string result;
    bool startsStatement = true;
    bool isQuoted = false;
    for (size_t index = 0; index < text.size(); index++) {
        char letter = text[index];
        if (startsStatement && startsWithPop(text.drop_front(index)))
            result += mask;
        StringRef before = text.take_front(index);
        if (letter == '\n' || (letter == '"' && !before.ends_with("\\")))
            isQuoted = letter == '"' && !isQuoted;
        bool startsChoice = before.ends_with("$") && (letter == '(' || letter == '|');
        bool endsComment = before.ends_with("*") && letter == '/';
        if (letter != ' ' && letter != '\t')
            startsStatement = !isQuoted && (StringRef("\n\r;:").contains(letter) || startsChoice || endsComment);
        result += letter;
    }
    return result;
}

void maskCall(CallBase &call) {
    if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand())) {
        call.setCalledOperand(InlineAsm::get(assembly->getFunctionType(), masked(assembly->getAsmString()),
                                             assembly->getConstraintString(), assembly->hasSideEffects(),
                                             assembly->isAlignStack(), assembly->getDialect(), assembly->canThrow()));
    } else if (call.getCalledOperand()->getName() == "llvm.x86.flags.write.u64") {
        call.setArgOperand(0, IRBuilder<>(&call).CreateAnd(call.getArgOperand(0), ~accessFlag));
    }
}

} // namespace

void maskAccessFlag(Module &module) {
    module.setModuleInlineAsm(masked(module.getModuleInlineAsm()));
    for (Function &function : module)
        for (CallBase *call : instructionsOf<CallBase>(function))
            maskCall(*call);
}

} // namespace bailey
