// A frame under exact returns, from high addresses to low:
//
//     arguments on the stack     read once, on entry; with variable ones, the canary is checked before each call
//     return address
//     saved registers
//     canary                     checked at each return, jump out and unwinding
//     exposed locals
//     other locals and spills
//     lower canary               only with alloca or setjmp; checked before each call and return
//     variable-length arrays, and the frames of callees
#include "passes/FastPath.h"
#include "passes/LocalUses.h"
#include "passes/Support.h"
#include "passes/guard/Guard.h"
#include "passes/stack/Frames.h"
#include "passes/stack/Stack.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace bailey {
namespace {

Value *canaryFor(IRBuilderBase &builder, Value *place) {
    Value *secret = builder.CreateIntToPtr(builder.getInt64(BAILEY_CANARY), builder.getPtrTy(gsAddressSpace));
    return builder.CreateXor(builder.CreateLoad(builder.getInt64Ty(), secret, /*isVolatile=*/true),
                             builder.CreatePtrToInt(place, builder.getInt64Ty()));
}

Value *placeOf(IRBuilderBase &builder, const Canary &canary) {
    return offsetBy(builder, canary.block, *fixedSizeOf(*canary.block) - wordBytes);
}

void finishCheck(FastPath &path, Value *place, bool isProtector, Descriptions &descriptions) {
    path.require(
        path.CreateICmpEQ(path.CreateLoad(path.getInt64Ty(), place, /*isVolatile=*/true), canaryFor(path, place)));
    path.otherwise();
    const Function &function = guard::originalOf(*path.GetInsertBlock()->getParent());
    if (isProtector)
        callRuntime(path, "__stack_chk_fail", path.getVoidTy(), {});
    else
        callRuntime(path, "__bailey_canary_changed", path.getVoidTy(), {descriptions.of(siteOf(function))},
                    Convention::KeepsRegisters);
    path.join();
}

// The same value, of which the optimiser and the back end know nothing.
CallInst *hideOrigin(IRBuilderBase &builder, Value *value) {
    return emitAssembly(builder, value->getType(), "", "=r,0", value, /*hasEffects=*/true);
}

bool isCopiedAlready(const Argument &parameter) {
    const auto *copy = parameter.hasOneUse() ? dyn_cast<MemCpyInst>(parameter.user_back()) : nullptr;
    return copy && copy->getParent()->isEntryBlock() &&
           none_of(make_range(copy->getParent()->begin(), copy->getIterator()),
                   [](const Instruction &earlier) { return isa<CallBase>(earlier) && !isa<MemCpyInst>(earlier); });
}

// Copies the arguments on the stack, which the back end would read again from the caller's frame when short of
// registers.
void readStackArgumentsOnce(Function &function) {
    IRBuilder<> builder(afterAllocas(function));
    unsigned integers = 0;
    for (Argument &parameter : function.args()) {
        if (parameter.hasByValAttr() && !parameter.use_empty() && !isCopiedAlready(parameter))
            copyParameter(parameter);
        Type *type = parameter.getType();
        bool isWord = type->isPointerTy() || type->isIntegerTy(64) || type->isIntegerTy(32);
        if (!type->isIntOrPtrTy() || parameter.hasByValAttr() || ++integers <= integerRegisters || !isWord ||
            parameter.use_empty())
            continue;
        CallInst *copy = hideOrigin(builder, &parameter);
        parameter.replaceUsesWithIf(copy, [copy](const Use &use) { return use.getUser() != copy; });
    }
}

bool isRealCall(const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && !isa<IntrinsicInst>(call) && !call->isInlineAsm() && !eventOf(call) &&
           !call->getCalledOperand()->getName().starts_with("__bailey_");
}

// A variable-length array lies below its own function's spills, and longjmp comes back to spills that a callee's
// overflow may have reached.
void addLowerCanary(Function &function, const std::optional<Canary> &upper, bool hasArrays,
                    Descriptions &descriptions) {
    SmallSetVector<Instruction *, 16> places;
    for (Instruction &instruction : instructions(function))
        if (hasArrays &&
            (isRealCall(instruction) || match(&instruction, PatternMatch::m_Intrinsic<Intrinsic::stackrestore>())))
            places.insert(&instruction);
    for (CallBase *call : instructionsOf<CallBase>(function))
        if (call->hasFnAttr(Attribute::ReturnsTwice))
            places.insert(afterCall(*call));
    if (hasArrays)
        for (Instruction *exit : exitsOf(function))
            places.insert(exit);

    IRBuilder<> builder(afterAllocas(function));
    AllocaInst *lower =
        builder.CreateAlloca(builder.getInt8Ty(), hideOrigin(builder, builder.getInt64(stackAlignment)));
    lower->setAlignment(Align(stackAlignment));
    builder.CreateStore(canaryFor(builder, lower), lower, /*isVolatile=*/true);
    bool isProtector = upper ? upper->isProtector : function.hasStackProtectorFnAttr();
    for (Instruction *place : places) {
        // The canary's address may itself be a damaged spill, so it is first checked to lie within this frame.
        FastPath path(place);
        Value *address = hideOrigin(path, lower);
        Value *top = upper ? cast<Value>(upper->block)
                           : path.CreateIntrinsic(path.getPtrTy(), Intrinsic::addressofreturnaddress, {});
        path.require(path.CreateICmpULT(address, top));
        path.require(path.CreateICmpUGE(address, path.CreateStackSave()));
        finishCheck(path, address, isProtector, descriptions);
    }
}

// Variable arguments stay in the caller's frame, and are read at any time.
void checkBeforeCalls(Function &function, const Canary &canary, Descriptions &descriptions) {
    for (CallBase *call : instructionsOf<CallBase>(function))
        if (isRealCall(*call))
            checkCanary(call, canary, descriptions);
}

// A function with no clean-ups of its own gets the runtime's personality, so that its file needs no unwinder to link.
Instruction *addCleanUp(Function &function) {
    IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
    LandingPadInst *pad = builder.CreateLandingPad(StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0);
    pad->setCleanup(true);
    if (function.hasPersonalityFn())
        return builder.CreateResume(pad);
    FunctionCallee personality = function.getParent()->getOrInsertFunction(
        "__bailey_personality", FunctionType::get(builder.getInt32Ty(), true));
    function.setPersonalityFn(cast<Constant>(personality.getCallee()));
    CallInst *resume =
        callRuntime(builder, "__bailey_resume", builder.getVoidTy(), {builder.CreateExtractValue(pad, 0)});
    resume->removeFnAttr(Attribute::NoUnwind);
    builder.CreateUnreachable();
    return resume;
}

} // namespace

Canary addCanary(Function &function, ArrayRef<AllocaInst *> locals) {
    Canary canary{mergeLocals(function, locals), function.hasStackProtectorFnAttr()};
    for (Attribute::AttrKind level :
         {Attribute::StackProtect, Attribute::StackProtectStrong, Attribute::StackProtectReq})
        function.removeFnAttr(level);
    IRBuilder<> builder(afterAllocas(function));
    Value *place = placeOf(builder, canary);
    canary.setting = builder.CreateStore(canaryFor(builder, place), place, /*isVolatile=*/true);
    return canary;
}

void checkCanary(Instruction *before, const Canary &canary, Descriptions &descriptions) {
    FastPath path(before);
    finishCheck(path, placeOf(path, canary), canary.isProtector, descriptions);
}

// The unwinder restores the saved registers of each frame that it passes.
void checkCanaryWhenUnwinding(Function &function, const Canary &canary, ArrayRef<Instruction *> exits,
                              Descriptions &descriptions) {
    if (function.doesNotThrow())
        return;
    SmallVector<CallInst *> calls;
    SmallVector<Instruction *> resumes;
    for (Instruction &instruction : instructions(function)) {
        if (auto *pad = dyn_cast<LandingPadInst>(&instruction))
            pad->setCleanup(true);
        else if (isa<ResumeInst>(instruction))
            resumes.push_back(&instruction);
        else if (auto *call = dyn_cast<CallInst>(&instruction);
                 call && isRealCall(*call) && !call->doesNotThrow() && !is_contained(exits, call))
            calls.push_back(call);
    }
    if (!calls.empty()) {
        resumes.push_back(addCleanUp(function));
        for (CallInst *call : reverse(calls))
            changeToInvokeAndSplitBasicBlock(call, resumes.back()->getParent());
    }
    for (Instruction *resume : resumes)
        checkCanary(resume, canary, descriptions);
}

std::optional<Canary> protectFrame(Function &function, Descriptions &descriptions) {
    ExposedLocals exposed = findExposedLocals(function);
    std::optional<Canary> canary;
    if (!exposed.fixed.empty())
        canary = addCanary(function, exposed.fixed);
    if (!exposed.variable.empty() || function.callsFunctionThatReturnsTwice())
        addLowerCanary(function, canary, !exposed.variable.empty(), descriptions);
    if (canary || !exposed.variable.empty())
        readStackArgumentsOnce(function);
    if (canary && function.isVarArg())
        checkBeforeCalls(function, *canary, descriptions);
    if (canary) {
        // This intrinsic makes LLVM put the block above all other locals and the spills. The word that it stores is
        // unused.
        IRBuilder<> builder(afterAllocas(function));
        builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::stackprotector,
                                {ConstantPointerNull::get(builder.getPtrTy()), canary->block});
        keepOwnFrame(function);
        canary->mayMove = function.doesNotThrow() && !function.isVarArg() && exposed.variable.empty() &&
                          !function.callsFunctionThatReturnsTwice() && !function.hasOptNone();
    }
    return canary;
}

} // namespace bailey
