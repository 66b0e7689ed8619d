#include "passes/stack/Exits.h"

#include "passes/Events.h"
#include "passes/Support.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr unsigned vectorRegisters = 8;

bool fitsOneRegister(const Type *type) {
    return type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
           (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

bool isUsualConvention(CallingConv::ID convention) {
    return convention == CallingConv::C || convention == CallingConv::Fast;
}

bool allowsJumpsOut(const Function &function) {
    auto isOverAligned = [](const Instruction &instruction) {
        const auto *local = dyn_cast<AllocaInst>(&instruction);
        return local && (local->getAlign() > stackAlignment || !local->isStaticAlloca());
    };
    return isUsualConvention(function.getCallingConv()) && !function.hasStructRetAttr() &&
           !function.hasFnAttribute("stackrealign") && !function.hasFnAttribute(Attribute::StackAlignment) &&
           !function.getFnAttribute("disable-tail-calls").getValueAsBool() &&
           none_of(instructions(function), isOverAligned);
}

// Whether the back end is sure to make this call a jump. The check must then come before it. A call that is not sure
// to be one is checked after, which keeps it a call: the other mistake would leave a return unchecked.
bool becomesJump(const CallInst &call, const Value *returned) {
    const Function &caller = *call.getFunction();
    if (!call.isTailCall() || isa<IntrinsicInst>(call) || call.isInlineAsm() || eventOf(&call) ||
        call.hasStructRetAttr() || !isUsualConvention(call.getCallingConv()) || call.hasOperandBundles() ||
        call.getFunctionType()->isVarArg())
        return false;
    if (returned ? returned != &call : !call.getType()->isVoidTy() && !fitsOneRegister(call.getType()))
        return false;
    bool isPair = call.getType()->isStructTy() && call.getType()->getNumContainedTypes() == 2 &&
                  all_of(call.getType()->subtypes(), fitsOneRegister);
    if (returned && !fitsOneRegister(call.getType()) && !isPair)
        return false;
    for (Attribute::AttrKind extension : {Attribute::ZExt, Attribute::SExt})
        if (returned && caller.getAttributes().hasRetAttr(extension) != call.getAttributes().hasRetAttr(extension))
            return false;
    unsigned integers = 0;
    unsigned vectors = 0;
    for (const Use &argument : call.args()) {
        if (!fitsOneRegister(argument->getType()) || call.isByValArgument(argument.getOperandNo()))
            return false;
        (argument->getType()->isFloatingPointTy() ? vectors : integers)++;
    }
    return integers <= integerRegisters && vectors <= vectorRegisters;
}

CallInst *jumpBefore(Instruction *terminator, const Value *returned) {
    auto *call = dyn_cast_or_null<CallInst>(terminator->getPrevNode());
    return call && becomesJump(*call, returned) ? call : nullptr;
}

// The back end gives each tail call its own return. That has to happen before the check fills the shared one.
void unshareReturns(Function &function) {
    for (Instruction *exit : exitsOf(function)) {
        auto *shared = dyn_cast<ReturnInst>(exit);
        BasicBlock *block = exit->getParent();
        // The end of a local's life means nothing just before a return.
        while (shared && shared->getPrevNode() && shared->getPrevNode()->isLifetimeStartOrEnd())
            shared->getPrevNode()->eraseFromParent();
        if (!shared || &*block->getFirstNonPHIIt() != shared || block->isEntryBlock() || block->hasAddressTaken())
            continue;
        for (BasicBlock *source : to_vector(predecessors(block))) {
            auto *branch = dyn_cast<BranchInst>(source->getTerminator());
            const Value *returned = shared->getReturnValue();
            if (branch && branch->isUnconditional() &&
                jumpBefore(branch, returned ? returned->DoPHITranslation(block, source) : nullptr))
                FoldReturnIntoUncondBranch(shared, block, source);
        }
        if (pred_empty(block))
            DeleteDeadBlock(block);
    }
}

} // namespace

SmallVector<Instruction *> returnsAndJumpsOf(Function &function) {
    bool jumpsOut = allowsJumpsOut(function);
    if (jumpsOut)
        unshareReturns(function);
    SmallVector<Instruction *> exits = exitsOf(function);
    for (Instruction *&exit : exits)
        if (auto *plain = dyn_cast<ReturnInst>(exit); plain && jumpsOut && jumpBefore(plain, plain->getReturnValue()))
            exit = exit->getPrevNode();
    return exits;
}

} // namespace bailey
