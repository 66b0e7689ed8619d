// The optimiser turns a branch that picks between values into arithmetic on the condition. Where the value is public,
// that would make a branch which the user allowed into a flow which the verifier rejects. So it must not see such a
// condition. Hiding one is slow, and a function that makes nothing public does without.
#include "passes/private/Steps.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace bailey::confine {
namespace {

Value *throughBranch(IRBuilderBase &builder, Value *condition) {
    Value *taken = emitAssembly(builder, builder.getInt32Ty(),
                                "movl $$0, $0\ntestl $1, $1\nje 1f\nmovl $$1, $0\n1:", "=&r,r,~{flags}",
                                builder.CreateZExt(condition, builder.getInt32Ty()));
    return builder.CreateIsNotNull(taken);
}

// A first switch finds the number of the case, with assembly that only a jump can reach. The real one tests that.
void hideCases(SwitchInst &choice) {
    BasicBlock *before = choice.getParent();
    BasicBlock *after = before->splitBasicBlock(&choice);
    before->getTerminator()->eraseFromParent();
    Value *secret = choice.getCondition();
    auto *type = cast<IntegerType>(secret->getType());
    IRBuilder<> builder(&choice);
    PHINode *number = builder.CreatePHI(builder.getInt32Ty(), choice.getNumSuccessors());
    choice.setCondition(builder.CreateZExtOrTrunc(number, type));
    auto giving = [&](unsigned value) {
        BasicBlock *block = BasicBlock::Create(choice.getContext(), "", before->getParent(), after);
        builder.SetInsertPoint(block);
        number->addIncoming(emitAssembly(builder, number->getType(), "movl $$" + Twine(value) + ", $0", "=r", {}, true),
                            block);
        builder.CreateBr(after);
        return block;
    };
    SwitchInst *first = SwitchInst::Create(secret, giving(choice.getNumCases()), choice.getNumCases(), before);
    for (auto option : choice.cases()) {
        first->addCase(option.getCaseValue(), giving(option.getCaseIndex()));
        option.setValue(ConstantInt::get(type, option.getCaseIndex()));
    }
}

void hideCondition(Instruction &branch) {
    // Hidden, __builtin_constant_p would keep alive the code for constants, as in glibc's toupper.
    if (const auto *test = dyn_cast<IntrinsicInst>(branch.getOperand(0));
        test && test->getIntrinsicID() == Intrinsic::is_constant)
        return;
    IRBuilder<> builder(&branch);
    if (auto *choice = dyn_cast<SwitchInst>(&branch))
        hideCases(*choice);
    else
        branch.setOperand(0, throughBranch(builder, branch.getOperand(0)));
}

// A private variable argument is the address of a copy, which stays the same if its call is merged with no other.
bool takesPublicValue(const CallBase &call) {
    StringRef name = call.getCalledOperand()->getName();
    return name != viewFunction && name != localFunction && any_of(call.args(), [&](const Use &argument) {
               unsigned index = argument.getOperandNo();
               return index < call.getFunctionType()->getNumParams()
                          ? !call.getAttributes().hasParamAttr(index, secretMark)
                          : !isa<AllocaInst>(argument);
           });
}

bool makesPublic(Instruction &instruction) {
    if (SmallVector<Use *, 2> addresses = addressesIn(instruction); !addresses.empty()) {
        Value *place = addresses.front()->get();
        auto *local = dyn_cast<AllocaInst>(place);
        return !isa<LoadInst>(instruction) && place->getType()->getPointerAddressSpace() != privateSpace &&
               !(local && isAllocaPromotable(local));
    }
    if (auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
        return !intrinsic->isAssumeLikeIntrinsic() && intrinsic->mayWriteToMemory();
    if (auto *call = dyn_cast<CallBase>(&instruction))
        return takesPublicValue(*call);
    if (auto *local = dyn_cast<AllocaInst>(&instruction))
        return !local->isStaticAlloca();
    return isa<ReturnInst>(instruction) && instruction.getNumOperands() &&
           !instruction.getFunction()->getAttributes().hasRetAttr(secretMark);
}

// Whether it may be inlined anywhere, since it neither makes anything public nor leads to code that does.
bool isHarmless(const Function *callee) {
    return callee && none_of(instructions(*const_cast<Function *>(callee)), [](Instruction &instruction) {
               const auto *call = dyn_cast<CallBase>(&instruction);
               return makesPublic(instruction) ||
                      (call && !(call->getCalledFunction() && call->getCalledFunction()->isDeclaration()));
           });
}

bool mayShowConditions(Function &function) {
    auto mustInlineHarm = [](const CallBase *call) {
        return call->hasFnAttr(Attribute::AlwaysInline) && !isHarmless(call->getCalledFunction());
    };
    return !function.hasOptNone() && !function.hasFnAttribute(Attribute::AlwaysInline) &&
           none_of(instructions(function), makesPublic) && none_of(instructionsOf<CallBase>(function), mustInlineHarm);
}

// Inlining must not bring the function together with code that makes something public.
void keepApart(Function &function, const DenseSet<const Function *> &showing) {
    if (function.hasAddressTaken())
        function.addFnAttr(Attribute::NoInline);
    for (CallBase *call : callsTo(&function))
        if (!showing.contains(call->getFunction()))
            call->setIsNoInline();
    for (CallBase *call : instructionsOf<CallBase>(function)) {
        if (call->getFunctionType()->isVarArg())
            call->setCannotMerge();
        if (!showing.contains(call->getCalledFunction()) && !isHarmless(call->getCalledFunction()))
            call->setIsNoInline();
    }
}

} // namespace

void hideConditions(const PrivateBranches &branches) {
    DenseSet<const Function *> showing;
    for (Function *function : make_first_range(branches))
        if (mayShowConditions(*function))
            showing.insert(function);
    for (const auto &[function, list] : branches) {
        if (showing.contains(function))
            keepApart(*function, showing);
        else
            for (Instruction *branch : list)
                hideCondition(*branch);
    }
}

} // namespace bailey::confine
