#include "passes/data/Views.h"

#include "passes/Support.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr uint64_t largestView = 64;

void collectPointers(const DataLayout &layout, Type *type, uint64_t offset, SmallVectorImpl<uint64_t> &offsets) {
    if (type->isPointerTy())
        offsets.push_back(offset);
    if (auto *record = dyn_cast<StructType>(type))
        for (auto [member, place] : zip(record->elements(), layout.getStructLayout(record)->getMemberOffsets()))
            collectPointers(layout, member, offset + place, offsets);
}

// What a local pointer is given, if that happens once and nothing else can change it.
Value *onlyValueOf(Value *variable) {
    Value *value = nullptr;
    if (!isa<AllocaInst>(variable))
        return nullptr;
    for (User *user : variable->users()) {
        auto *store = dyn_cast<StoreInst>(user);
        if (store && !value && store->getPointerOperand() == variable)
            value = store->getValueOperand();
        else if (!isa<LoadInst, LifetimeIntrinsic>(user))
            return nullptr;
    }
    return value;
}

bool isMarker(Value *value) {
    return isa<CallBase>(value) && markerOf(cast<CallBase>(value));
}

Value *objectAt(Value *address) {
    address = getUnderlyingObject(address);
    return isMarker(address) ? objectAt(cast<CallBase>(address)->getArgOperand(0)) : address;
}

struct UseCollector {
    Keeping &keeping;
    SmallVector<Use *> uses = {};
    SmallPtrSet<Value *, 8> seen = {};

    // `isInHolder` if the address is that of a local which refers to the view, such as a closure.
    void collect(Value *address, bool isInHolder) {
        if (!seen.insert(address).second)
            return;
        for (Use &use : address->uses()) {
            User *user = use.getUser();
            auto *store = dyn_cast<StoreInst>(user);
            Value *holder = store && use.getOperandNo() == 0 ? objectAt(store->getPointerOperand()) : nullptr;
            if (auto *copy = dyn_cast<MemTransferInst>(user); copy && isInHolder)
                holder = objectAt(copy->getRawDest());
            if (isa<GetElementPtrInst>(user) || isMarker(user))
                collect(user, isInHolder);
            else if (isa_and_nonnull<AllocaInst>(holder))
                collect(holder, true);
            else if (isInHolder && isa<LoadInst>(user))
                collect(user, false);
            else if (address->getType()->isPointerTy())
                uses.push_back(&use);
            if (isa<CallBase>(user) && keeping.returnsPartOf(use))
                collect(user, isInHolder);
        }
    }
};

} // namespace

bool calleeStartsWith(const CallBase &call, std::initializer_list<StringRef> prefixes) {
    return any_of(prefixes, [&](StringRef prefix) { return call.getCalledOperand()->getName().starts_with(prefix); });
}

AllocaInst *viewAt(Value *address) {
    if (!address->getType()->isPointerTy())
        return nullptr;
    address = objectAt(address);
    if (auto *load = dyn_cast<LoadInst>(address))
        if (Value *value = onlyValueOf(load->getPointerOperand()))
            address = objectAt(value);
    auto *local = dyn_cast<AllocaInst>(address);
    return local && !pointersIn(*local).empty() ? local : nullptr;
}

SmallVector<uint64_t> pointersIn(const AllocaInst &view) {
    SmallVector<uint64_t> offsets;
    const DataLayout &layout = view.getDataLayout();
    if (!view.isArrayAllocation() && layout.getTypeAllocSize(view.getAllocatedType()) <= largestView)
        collectPointers(layout, view.getAllocatedType(), 0, offsets);
    return offsets;
}

SmallVector<Use *> usesOfView(AllocaInst &view, Keeping &keeping) {
    UseCollector collector{keeping};
    collector.collect(&view, false);
    return collector.uses;
}

SmallVector<StoreInst *> storesOfResult(CallBase &call) {
    SmallVector<StoreInst *> stores;
    SmallVector<Value *> parts{&call};
    while (!parts.empty()) {
        Value *part = parts.pop_back_val();
        for (User *user : part->users()) {
            if (auto *store = dyn_cast<StoreInst>(user); store && store->getValueOperand() == part)
                stores.push_back(store);
            else if (isa<ExtractValueInst>(user))
                parts.push_back(user);
        }
    }
    return stores;
}

bool isFixedAddress(Value *address) {
    // A variable may be initialised with itself.
    for (SmallPtrSet<Value *, 8> seen; address && seen.insert(address).second;) {
        address = address->stripInBoundsConstantOffsets();
        if (isMarker(address))
            address = cast<CallBase>(address)->getArgOperand(0);
        else if (auto *load = dyn_cast<LoadInst>(address))
            address = onlyValueOf(load->getPointerOperand());
        else
            return isa<AllocaInst, Argument, Constant>(address);
    }
    return false;
}

} // namespace bailey
