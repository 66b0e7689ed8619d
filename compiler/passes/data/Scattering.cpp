// Objects with checked data that an iovec points to.
#include "passes/Support.h"
#include "passes/data/DataBuilder.h"
#include "passes/data/Origins.h"
#include "passes/data/Views.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey {
namespace {

StoreInst *storeOf(Value *pointer) {
    for (User *user : pointer->users()) {
        if (auto *store = dyn_cast<StoreInst>(user))
            return store;
        if (auto *call = dyn_cast<CallBase>(user); call && markerOf(call))
            return storeOf(call);
    }
    return nullptr;
}

// The local that a pointer is in, or was loaded from.
Value *localBehind(Value *pointer) {
    pointer = getUnderlyingObject(pointer);
    auto *call = dyn_cast<CallBase>(pointer);
    if (auto *load = dyn_cast<LoadInst>(pointer))
        return localBehind(load->getPointerOperand());
    return call && markerOf(call) ? localBehind(call->getArgOperand(0)) : pointer;
}

// The iovec's own local, and those that lead to it, such as a msghdr.
SmallPtrSet<Value *, 4> holdersOf(StoreInst &filling) {
    SmallPtrSet<Value *, 4> holders;
    if (auto *local = dyn_cast<AllocaInst>(getUnderlyingObject(filling.getPointerOperand())))
        holders.insert(local);
    for (size_t known = 0; known != holders.size();) {
        known = holders.size();
        for (Instruction &instruction : instructions(filling.getFunction()))
            if (auto *store = dyn_cast<StoreInst>(&instruction);
                store && store->getValueOperand()->getType()->isPointerTy() &&
                holders.contains(localBehind(store->getValueOperand())) &&
                isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand())))
                holders.insert(getUnderlyingObject(store->getPointerOperand()));
    }
    return holders;
}

} // namespace

void coverScattered(CallInst *call, const Marker &marker, Descriptions &descriptions) {
    StoreInst *filling = storeOf(call);
    if (!filling)
        return;
    Function &function = *call->getFunction();
    SmallPtrSet<Value *, 4> holders = holdersOf(*filling);
    SmallVector<CallBase *> receivers;
    bool isSent = false;
    for (Instruction &instruction : instructions(function)) {
        auto *each = dyn_cast<CallBase>(&instruction);
        if (!each || !isProgramCall(*each) || markerOf(each) || isa<IntrinsicInst>(each) || each->isMustTailCall())
            continue;
        auto isHolder = [&](Value *argument) {
            return argument->getType()->isPointerTy() && holders.contains(localBehind(argument));
        };
        if (calleeStartsWith(*each, {"writev", "pwritev", "sendmsg", "sendmmsg", "process_vm_writev"}))
            isSent = true;
        else if (calleeStartsWith(*each, {"readv", "preadv", "recvmsg", "recvmmsg"}) || any_of(each->args(), isHolder))
            receivers.push_back(each);
    }
    if (receivers.empty() && isSent)
        return;
    // Only the latest pointer is remembered, which is too few for a loop over an array.
    if (receivers.empty() || isa<GetElementPtrInst>(filling->getPointerOperand()->stripInBoundsConstantOffsets())) {
        refusePointer(*filling, marker.site, "kept in an iovec that is not filled and used by name in one function");
        return;
    }
    IRBuilder<> entry(afterAllocas(function));
    AllocaInst *kept = IRBuilder<>(&*function.getEntryBlock().begin()).CreateAlloca(entry.getPtrTy());
    entry.CreateStore(ConstantPointerNull::get(entry.getPtrTy()), kept);
    IRBuilder<>(filling).CreateStore(call->getArgOperand(0), kept);
    for (CallBase *receiver : receivers) {
        CallBase &guarded = withCleanUp(*receiver);
        IRBuilder<> builder(placeBefore(guarded));
        entrustDuring(guarded, builder.CreateLoad(builder.getPtrTy(), kept), builder.getInt64(marker.sizeLimit),
                      marker.layout, marker.site, descriptions);
    }
}

} // namespace bailey
