#include "passes/LocalUses.h"

#include "passes/Support.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey {
namespace {

ConstantRange rangeOf(const Value *number) {
    if (const auto *widened = dyn_cast<ZExtInst>(number))
        return rangeOf(widened->getOperand(0)).zextOrTrunc(number->getType()->getScalarSizeInBits());
    // Flags that promise no overflow are exactly what a bug breaks.
    return computeConstantRange(number, /*ForSigned=*/false, /*UseInstrInfo=*/false);
}

ConstantRange offsetsOf(const GetElementPtrInst &step, const DataLayout &layout) {
    ConstantRange offsets(APInt(addressBits, 0));
    for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
        if (!index.getOperand()->getType()->isIntegerTy())
            return ConstantRange::getFull(addressBits);
        if (StructType *structure = index.getStructTypeOrNull()) {
            unsigned field = cast<ConstantInt>(index.getOperand())->getZExtValue();
            offsets = offsets.add(APInt(addressBits, layout.getStructLayout(structure)->getElementOffset(field)));
        } else {
            APInt stride(addressBits, index.getSequentialElementStride(layout).getFixedValue());
            offsets = offsets.add(rangeOf(index.getOperand()).sextOrTrunc(addressBits).multiply(stride));
        }
    }
    return offsets;
}

// How many bytes a use reaches from the address, or nothing if it lets the address go.
std::optional<uint64_t> reachOf(const Use &use, const DataLayout &layout) {
    const User *user = use.getUser();
    if (isa<LoadInst>(user))
        return layout.getTypeStoreSize(user->getType());
    if (const auto *store = dyn_cast<StoreInst>(user); store && use.getOperandNo() == 1)
        return layout.getTypeStoreSize(store->getValueOperand()->getType());
    if (const auto *bulk = dyn_cast<MemIntrinsic>(user))
        return rangeOf(bulk->getLength()).getUnsignedMax().getLimitedValue();
    if (isa<VAStartInst, VAEndInst, VACopyInst>(user))
        return vaListBytes;
    const auto *call = dyn_cast<CallBase>(user);
    if (call && call->isArgOperand(&use) && call->isByValArgument(use.getOperandNo()))
        return layout.getTypeAllocSize(call->getParamByValType(use.getOperandNo()));
    if (isa<ICmpInst>(user) || cast<Instruction>(user)->isLifetimeStartOrEnd() || user->isDroppable())
        return 0;
    return std::nullopt;
}

} // namespace

std::optional<SmallVector<EventUse>> eventsIfContained(Value *object, uint64_t size, const DataLayout &layout) {
    SmallVector<EventUse> events;
    SmallVector<std::pair<Value *, ConstantRange>> pending{{object, ConstantRange(APInt(addressBits, 0))}};
    while (!pending.empty()) {
        auto [pointer, offsets] = pending.pop_back_val();
        for (Use &use : pointer->uses()) {
            if (auto *step = dyn_cast<GetElementPtrInst>(use.getUser())) {
                pending.emplace_back(step, offsets.add(offsetsOf(*step, layout)));
                continue;
            }
            if (std::optional<Event> event = eventOf(use.getUser());
                event && isAddressOperand(*event, use.getOperandNo())) {
                const APInt *offset = offsets.getSingleElement();
                events.push_back({cast<CallInst>(use.getUser()), use.getOperandNo(),
                                  offset ? std::optional(offset->getZExtValue()) : std::nullopt});
                continue;
            }
            std::optional<uint64_t> reach = reachOf(use, layout);
            if (!reach || (*reach && (*reach > size || offsets.getUnsignedMax().ugt(size - *reach))))
                return std::nullopt;
        }
    }
    return events;
}

std::optional<uint64_t> fixedSizeOf(const AllocaInst &local) {
    std::optional<TypeSize> size = local.getAllocationSize(local.getDataLayout());
    return local.isStaticAlloca() && size ? std::optional(size->getFixedValue()) : std::nullopt;
}

} // namespace bailey
