#include "passes/stack/Writes.h"

#include "passes/Events.h"
#include "passes/LocalUses.h"
#include "passes/Support.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey {
namespace {

// An attribute such as `pure` is no proof, since a function with it may still overrun a local.
constexpr StringLiteral libcReaders[] = {"bcmp",   "memchr",  "memcmp",  "strchr", "strcmp",
                                         "strlen", "strncmp", "strnlen", "strrchr"};
// How deep a chain of harmless calls is followed.
constexpr unsigned mostRounds = 4;

bool staysInVariable(const Value *address, uint64_t size, const DataLayout &layout) {
    int64_t offset = 0;
    const Value *base = GetPointerBaseWithConstantOffset(address, offset, layout);
    std::optional<uint64_t> room;
    if (const auto *local = dyn_cast<AllocaInst>(base))
        room = fixedSizeOf(*local);
    else if (const auto *global = dyn_cast<GlobalVariable>(base); global && global->getValueType()->isSized())
        room = layout.getTypeAllocSize(global->getValueType());
    return room && offset >= 0 && size <= *room && static_cast<uint64_t>(offset) <= *room - size;
}

bool mayReachReturn(const Instruction &instruction, const HarmlessFunctions &harmless) {
    const DataLayout &layout = instruction.getDataLayout();
    if (const auto *store = dyn_cast<StoreInst>(&instruction))
        return !staysInVariable(store->getPointerOperand(),
                                layout.getTypeStoreSize(store->getValueOperand()->getType()), layout);
    if (const auto *fill = dyn_cast<MemIntrinsic>(&instruction)) {
        const auto *size = dyn_cast<ConstantInt>(fill->getLength());
        return !size || !staysInVariable(fill->getRawDest(), size->getZExtValue(), layout);
    }
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
        return intrinsic->mayWriteToMemory() && !intrinsic->isAssumeLikeIntrinsic() &&
               !is_contained({Intrinsic::prefetch, Intrinsic::stackprotector}, intrinsic->getIntrinsicID());
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call)
        return instruction.mayWriteToMemory() && !isa<LoadInst, FenceInst>(instruction);
    const Function *callee = call->getCalledFunction();
    return !eventOf(call) && !isSlowPath(call) &&
           !(callee &&
             (harmless.contains(callee) || (callee->isDeclaration() && is_contained(libcReaders, callee->getName()))));
}

} // namespace

HarmlessFunctions findHarmlessFunctions(const Module &module) {
    HarmlessFunctions harmless;
    for (unsigned round = 0; round < mostRounds; round++)
        for (const Function &function : module)
            if (function.hasExactDefinition() && function.isDSOLocal() && !harmless.contains(&function) &&
                none_of(instructions(function),
                        [&](const Instruction &each) { return mayReachReturn(each, harmless); }))
                harmless.insert(&function);
    return harmless;
}

Writes writesThatMayReachReturn(const Function &function, const HarmlessFunctions &harmless) {
    Writes writes;
    for (const Instruction &instruction : instructions(function))
        if (mayReachReturn(instruction, harmless))
            writes.insert(&instruction);
    return writes;
}

} // namespace bailey
