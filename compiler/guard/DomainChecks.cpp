// In a domain, whatever lies outside its own arena goes to the runtime, with its exact extent.
#include "guard/Addresses.h"
#include "guard/Coverage.h"
#include "guard/DomainCalls.h"
#include "guard/Domains.h"
#include "guard/Sequences.h"
#include "passes/FastPath.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr uint64_t nullPageBytes = 4096;

// Returns a place before `place` that only a thread in a domain passes.
Instruction *inDomainBefore(Instruction *place) {
    if (isDomainCopy(*place->getFunction()))
        return place;
    IRBuilder<> builder(place);
    MDNode *unlikely = MDBuilder(place->getContext()).createUnlikelyBranchWeights();
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(builder.CreateNot(haveNoDomains(builder)), place->getIterator(), false, unlikely));
    Value *isInside = builder.CreateIsNotNull(currentArena(builder));
    return SplitBlockAndInsertIfThen(isInside, builder.GetInsertPoint(), false);
}

// From the first lane that is on to the end of the last.
std::pair<Value *, Value *> activeLanes(IRBuilderBase &builder, const Access &access) {
    auto count = [&](Intrinsic::ID zeroes) {
        return builder.CreateZExt(builder.CreateBinaryIntrinsic(zeroes, access.lanes, builder.getTrue()),
                                  builder.getInt64Ty());
    };
    Value *before = count(Intrinsic::cttz);
    Value *lanes = builder.getInt64(access.lanes->getType()->getIntegerBitWidth());
    Value *between = builder.CreateSub(lanes, builder.CreateAdd(before, count(Intrinsic::ctlz)));
    return {builder.CreatePtrAdd(access.address, builder.CreateMul(before, access.size)),
            builder.CreateMul(between, access.size)};
}

Value *extentOf(IRBuilderBase &builder, const Access &access, Value *size) {
    if (!access.extent || access.direction == Direction::Read)
        return size;
    if (!access.extent->getType()->isPointerTy())
        return access.extent;
    Type *word = builder.getInt64Ty();
    FunctionCallee length = access.place->getModule()->getOrInsertFunction("strlen", word, builder.getPtrTy());
    return builder.CreateAdd(builder.CreateCall(length, access.extent), builder.getInt64(1));
}

void confineAccess(const Access &access, Descriptions &descriptions) {
    const DataLayout &layout = access.place->getModule()->getDataLayout();
    bool writes = access.direction == Direction::Write;
    const auto *size = dyn_cast<ConstantInt>(access.size);
    bool isSmall = size && size->getZExtValue() <= largestNear;
    if (isSmall && (writes ? isNearLocal : isNearKnownObject)(access.address, size->getZExtValue(), layout))
        return;
    Constant *site = siteFor(*access.source, descriptions);
    FastPath path(inDomainBefore(access.place));
    if (!isSmall)
        path.require(path.CreateICmpULE(access.size, path.getInt64(largestNear)));
    path.require(writes ? isInOwnArena(path, access.address)
                        : path.CreateOr(isReadableInDomain(path, access.address), isInOwnArena(path, access.address)));
    path.otherwise();
    // Null is either a fault, or libc's sign for "none".
    if (isSmall && !access.lanes)
        path.unless(path.CreateICmpULT(path.asNumber(access.address), path.getInt64(nullPageBytes)));
    std::pair<Value *, Value *> range{access.address, access.size};
    if (access.lanes) {
        path.unless(path.CreateIsNull(access.lanes));
        range = activeLanes(path, access);
        path.unless(path.CreateIsNull(range.first));
    }
    askToJudge(path, access.direction, range.first, extentOf(path, access, range.second), site);
    path.join();
}

bool isDoubtful(const CallBase &call) {
    if (call.isInlineAsm())
        return assemblyWrites(call);
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    if (callee && (callee->isIntrinsic() || isEventFunction(*callee) || domainRuleOf(*callee) != DomainRule::Refused))
        return false;
    return !reachesGuardedCode(call);
}

} // namespace

SmallVector<CallBase *> doubtfulCalls(ArrayRef<Instruction *> instructions) {
    SmallVector<CallBase *> calls;
    for (Instruction *instruction : instructions)
        if (auto *call = dyn_cast<CallBase>(instruction); call && isDoubtful(*call))
            calls.push_back(call);
    return calls;
}

void confine(ArrayRef<Access> accesses, ArrayRef<CallBase *> calls, Descriptions &descriptions) {
    for (CallBase *call : calls) {
        IRBuilder<> builder(inDomainBefore(call));
        Value *callee = call->isInlineAsm() ? ConstantPointerNull::get(builder.getPtrTy()) : call->getCalledOperand();
        callRuntime(builder, "__bailey_guard_call", builder.getVoidTy(), {callee, siteFor(*call, descriptions)},
                    Convention::KeepsRegisters);
    }
    for (const Access &access : accesses)
        confineAccess(access, descriptions);
}

} // namespace bailey::guard
