// Inline assembly. Its memory operands are checked, and what else it writes cannot be.
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/guard/Accesses.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace bailey::guard {
namespace {

// These come with a "memory" clobber only to order the code around them.
bool isBarrier(StringRef mnemonic) {
    static constexpr StringLiteral barriers[] = {"pause",  "nop",    "rep",       "mfence",  "lfence", "sfence",
                                                 "cpuid",  "rdtsc",  "rdtscp",    "xgetbv",  "int3",   "ud2",
                                                 "rdpkru", ".align", "serialize", ".p2align"};
    return is_contained(barriers, mnemonic);
}

// Assembly often fails to declare a write, so the plain cases are recognised: a string instruction, or an address as
// the destination.
bool plainlyWrites(StringRef mnemonic, StringRef operands) {
    if (mnemonic.starts_with("rep"))
        return operands.starts_with("stos") || operands.starts_with("movs");
    if (mnemonic.starts_with("stos") || (mnemonic.starts_with("movs") && operands.empty()))
        return true;
    static constexpr StringLiteral readers[] = {"prefetch", "cmp", "test", "nop", "clflush", "push", "call", "j", "."};
    bool onlyReads = !mnemonic.starts_with("cmpxchg") &&
                     any_of(readers, [mnemonic](StringRef reader) { return mnemonic.starts_with(reader); });
    return !onlyReads && (operands.ends_with(")") || operands.split(',').first.ends_with("]"));
}

bool writesMemory(const InlineAsm &assembly) {
    bool declaresWrite = any_of(assembly.ParseConstraints(), [](const InlineAsm::ConstraintInfo &operand) {
        return (operand.Type == InlineAsm::isOutput && operand.isIndirect) ||
               (operand.Type == InlineAsm::isClobber && is_contained(operand.Codes, "{memory}"));
    });
    std::string text = StringRef(assembly.getAsmString()).lower();
    for (StringRef line : split(text, '\n')) {
        for (StringRef statement : split(line.split('#').first, ';')) {
            auto [mnemonic, operands] = getToken(statement);
            if (mnemonic.ends_with(":"))
                std::tie(mnemonic, operands) = getToken(operands);
            if (mnemonic.empty())
                continue;
            if ((declaresWrite && !isBarrier(mnemonic)) || plainlyWrites(mnemonic, operands.trim()))
                return true;
        }
    }
    return false;
}

} // namespace

bool assemblyWrites(const CallBase &call) {
    return call.isInlineAsm() && writesMemory(*cast<InlineAsm>(call.getCalledOperand()));
}

void warnOfAssembly(Module &module) {
    if (modeOf(module) == Mode::None)
        return;
    for (Function &function : module) {
        for (CallBase *call : instructionsOf<CallBase>(function)) {
            if (!assemblyWrites(*call))
                continue;
            noteUnprotected(module, siteOf(*call), "assembly-writes");
            module.getContext().diagnose(DiagnosticInfoInlineAsm(
                *call, "bailey: this assembly may write memory, and -fbailey-guard checks only its memory operands",
                DS_Warning));
        }
    }
}

void collectAssembly(CallBase &call, Collector &collector) {
    const auto &assembly = *cast<InlineAsm>(call.getCalledOperand());
    if (StringRef(assembly.getAsmString()).trim().empty())
        return;
    unsigned index = 0;
    for (const InlineAsm::ConstraintInfo &operand : assembly.ParseConstraints()) {
        if (!operand.hasArg())
            continue;
        // An operand's type is often a huge array that stands for "from here on", so only its start is certain.
        if (operand.isIndirect) {
            Type *word = Type::getInt64Ty(call.getContext());
            Direction direction = operand.Type == InlineAsm::isOutput ? Direction::Write : Direction::Read;
            collector.add(call, call.getArgOperand(index), ConstantInt::get(word, 1), direction, Certainty::Possible);
        }
        index++;
    }
}

} // namespace bailey::guard
