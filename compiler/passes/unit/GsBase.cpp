// The records are reached through the GS base, so code that sets it cannot be hardened.
#include "passes/Support.h"
#include "passes/unit/Unit.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InlineAsm.h>

#include <asm/prctl.h>
#include <sys/syscall.h>

using namespace llvm;

namespace bailey {
namespace {

bool hasArgument(const CallBase &call, unsigned index, uint64_t number) {
    const auto *constant = index < call.arg_size() ? dyn_cast<ConstantInt>(call.getArgOperand(index)) : nullptr;
    return constant && constant->equalsInt(number);
}

bool setsGsBase(const CallBase &call) {
    if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
        return StringRef(assembly->getAsmString()).contains_insensitive("wrgsbase");
    StringRef name = call.getCalledOperand()->getName();
    return name.starts_with("llvm.x86.wrgsbase") || (name == "arch_prctl" && hasArgument(call, 0, ARCH_SET_GS)) ||
           (name == "syscall" && hasArgument(call, 0, SYS_arch_prctl) && hasArgument(call, 1, ARCH_SET_GS));
}

} // namespace

void refuseGsBaseChanges(Module &module) {
    for (Function &function : module) {
        for (CallBase *call : instructionsOf<CallBase>(function)) {
            if (setsGsBase(*call))
                module.getContext().diagnose(DiagnosticInfoUnsupported(
                    function,
                    "bailey: this sets the GS base, which hardened code needs for its records; configure the program "
                    "not to use the GS segment, or build it without Bailey",
                    call->getDebugLoc()));
        }
    }
}

} // namespace bailey
