#include "passes/FastPath.h"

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

Value *FastPath::distanceIn(uint64_t directory, Value *address) {
    Value *distance = loadElement(directory, CreateLShr(asNumber(address), BAILEY_CHUNK_SHIFT));
    require(CreateIsNotNull(distance));
    return distance;
}

Value *FastPath::recordOf(Value *address) {
    Value *number = asNumber(address);
    return CreateAdd(distanceIn(BAILEY_RECORD_DIRECTORY, number), number);
}

Value *FastPath::loadWord(Value *offset) {
    return CreateAlignedLoad(getInt64Ty(), hidden(offset), Align(1));
}

Value *FastPath::loadMark(Value *record) {
    return CreateLoad(getInt8Ty(), hidden(CreateLShr(record, BAILEY_LINE_SHIFT)));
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

} // namespace bailey
