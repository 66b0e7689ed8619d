#include "passes/FastPath.h"

#include "passes/Support.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace bailey {

FastPath::FastPath(Instruction *place)
    : IRBuilder<>(place), slow(BasicBlock::Create(place->getContext(), "", place->getFunction())) {
    BasicBlock *head = place->getParent();
    done = head->splitBasicBlock(place);
    head->getTerminator()->eraseFromParent();
    SetInsertPoint(head);
}

void FastPath::require(Value *condition) {
    BasicBlock *next = BasicBlock::Create(getContext(), "", done->getParent(), done);
    CreateCondBr(condition, next, slow, MDBuilder(getContext()).createLikelyBranchWeights());
    SetInsertPoint(next);
}

void FastPath::insteadIf(Value *condition, function_ref<void()> emit) {
    BasicBlock *rare = BasicBlock::Create(getContext(), "", done->getParent());
    BasicBlock *next = BasicBlock::Create(getContext(), "", done->getParent(), done);
    CreateCondBr(condition, rare, next, MDBuilder(getContext()).createUnlikelyBranchWeights());
    SetInsertPoint(rare);
    emit();
    CreateBr(done);
    SetInsertPoint(next);
}

void FastPath::otherwise() {
    CreateBr(done);
    SetInsertPoint(slow);
}

void FastPath::unless(Value *condition) {
    BasicBlock *next = BasicBlock::Create(getContext(), "", done->getParent());
    CreateCondBr(condition, done, next);
    SetInsertPoint(next);
}

Value *FastPath::join(Value *fastResult, Value *slowResult) {
    BasicBlock *last = GetInsertBlock();
    CreateBr(done);
    SetInsertPoint(done, done->begin());
    if (!fastResult)
        return nullptr;
    PHINode *result = CreatePHI(fastResult->getType(), 2);
    for (BasicBlock *source : predecessors(done))
        result->addIncoming(source == last ? slowResult : fastResult, source);
    return result;
}

Value *FastPath::asNumber(Value *value) {
    return value->getType()->isPointerTy() ? CreatePtrToInt(value, getInt64Ty()) : value;
}

Value *FastPath::hidden(Value *offset) {
    return CreateIntToPtr(offset, getPtrTy(gsAddressSpace));
}

Value *FastPath::loadElement(uint64_t table, Value *index) {
    return loadWord(CreateAdd(CreateShl(index, Log2_64(wordBytes)), getInt64(table)));
}

Value *FastPath::entryIn(uint64_t directory, Value *address) {
    return loadElement(directory, CreateLShr(asNumber(address), BAILEY_CHUNK_SHIFT));
}

Value *FastPath::wordOf(Value *address) {
    // Hidden from the back end, which would keep the shifted addresses for later, in registers that need saving.
    Value *number = emitAssembly(*this, getInt64Ty(), "", "=r,0", {asNumber(address)}, /*hasEffects=*/true);
    Value *sum = CreateAdd(CreateLShr(number, Log2_64(wordBytes)), entryIn(BAILEY_RECORD_DIRECTORY, number));
    require(CreateIsNeg(sum));
    return sum;
}

Value *FastPath::loadWord(Value *offset) {
    return CreateAlignedLoad(getInt64Ty(), hidden(offset), Align(1));
}

Value *FastPath::loadByte(Value *offset) {
    return CreateLoad(getInt8Ty(), hidden(offset));
}

Value *FastPath::loadCached(uint64_t cache, Value *block) {
    return loadElement(cache, CreateAnd(block, BAILEY_CACHE_ENTRIES - 1));
}

void FastPath::callUnlessHardened(StringRef name, ArrayRef<Value *> arguments) {
    Value *block = CreateLShr(asNumber(arguments.front()), BAILEY_CACHE_SHIFT);
    require(CreateICmpEQ(loadCached(BAILEY_HARDENED_CACHE, block), block));
    otherwise();
    callRuntime(*this, name, getVoidTy(), arguments, Convention::KeepsRegisters);
    join();
}

// The back end aligns the stack for any call that it knows of. These slow paths do that themselves.
void keepLeaf(Function &function) {
    auto isJump = [](const CallBase *call) { return call->isTailCall() && isa<ReturnInst>(call->getNextNode()); };
    auto alignsItself = [](const CallBase *call) {
        StringRef name = call->getCalledOperand()->getName();
        return isSlowPath(call) && !name.starts_with("__bailey_guard") && name != runtimeNameOf(Event::StandIn);
    };
    SmallVector<CallBase *> calls = instructionsOf<CallBase>(function);
    erase_if(calls,
             [&](const CallBase *call) { return isa<IntrinsicInst>(call) || call->isInlineAsm() || isJump(call); });
    if (calls.empty() || !all_of(calls, alignsItself) || !mayUseVectorRegisters(function) ||
        function.getCallingConv() == CallingConv::X86_INTR)
        return;
    function.addFnAttr(Attribute::NoRedZone);
    keepOwnFrame(function);
    for (CallBase *call : calls) {
        constexpr StringLiteral registers[] = {"{di},", "{si},", "{dx},", "{cx},", "{r8},", "{r9},"};
        bool hasResult = !call->getType()->isVoidTy();
        std::string constraints = hasResult ? "={ax}," : "";
        for (StringRef name : ArrayRef(registers).take_front(call->arg_size()))
            constraints += name;
        constraints += "r,~{r11},~{memory},~{flags}";
        for (unsigned number = 0; number < 32; number++)
            constraints += ",~{xmm" + std::to_string(number) + "}";
        for (unsigned number = 0; number < 8; number++)
            constraints += ",~{k" + std::to_string(number) + "},~{st(" + std::to_string(number) + ")}";
        SmallVector<Value *> inputs(call->args());
        inputs.push_back(call->getCalledOperand());
        IRBuilder<> builder(call);
        replaceAndErase(*call, emitAssembly(builder, call->getType(), "callq *$" + Twine(call->arg_size() + hasResult),
                                            constraints, inputs, /*hasEffects=*/true));
    }
}

} // namespace bailey
