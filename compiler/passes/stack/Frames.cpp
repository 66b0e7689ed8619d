#include "passes/stack/Frames.h"

#include "passes/LocalUses.h"
#include "passes/Support.h"

#include <llvm/Analysis/StackLifetime.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace bailey {
namespace {

// `char here; stack_base = &here;` measures the stack, and only works if `here` stays on it.
bool onlyMarksAPlace(const AllocaInst &local) {
    return !local.getAllocatedType()->isAggregateType() && !local.isArrayAllocation() &&
           all_of(local.uses(), [](const Use &use) {
               const auto *store = dyn_cast<StoreInst>(use.getUser());
               bool isRemembered = store && use.getOperandNo() == 0 && isa<GlobalVariable>(store->getPointerOperand());
               return isRemembered || isa<PtrToIntInst>(use.getUser()) ||
                      cast<Instruction>(use.getUser())->isLifetimeStartOrEnd();
           });
}

bool hasArray(const Type *type) {
    return type->isArrayTy() || any_of(type->subtypes(), hasArray);
}

struct Placed {
    AllocaInst *local;
    uint64_t size;
    uint64_t offset = 0;

    uint64_t end() const { return offset + size; }
    bool overlaps(const Placed &other) const { return offset < other.end() && other.offset < end(); }
};

SmallVector<Placed> place(Function &function, ArrayRef<AllocaInst *> locals) {
    SmallVector<const AllocaInst *> analysed(locals);
    StackLifetime lifetimes(function, analysed, StackLifetime::LivenessType::May);
    lifetimes.run();
    // After longjmp, a local may be alive where the flow graph says that it is not.
    bool mayShare = !function.callsFunctionThatReturnsTwice();

    SmallVector<Placed> all;
    for (bool arrays : {false, true})
        for (AllocaInst *local : locals)
            if (arrays == (local->isArrayAllocation() || hasArray(local->getAllocatedType())))
                all.push_back({local, std::max<uint64_t>(*fixedSizeOf(*local), 1)});

    // Each takes the first gap between those that it lives beside. `taken` is in the order of offsets.
    SmallVector<Placed> taken;
    for (Placed &next : all) {
        const StackLifetime::LiveRange &life = lifetimes.getLiveRange(next.local);
        for (const Placed &other : taken)
            if (next.overlaps(other) && (!mayShare || life.overlaps(lifetimes.getLiveRange(other.local))))
                next.offset = alignTo(other.end(), next.local->getAlign());
        taken.insert(partition_point(taken, [&](const Placed &other) { return other.offset <= next.offset; }), next);
    }
    return taken;
}

// With the markers gone, a fence keeps the accesses to two locals that share a place in order, whatever their types.
void removeLifetimeMarkers(AllocaInst *local, bool isShared) {
    for (User *user : to_vector(local->users())) {
        auto *marker = dyn_cast<IntrinsicInst>(user);
        if (!marker || !marker->isLifetimeStartOrEnd())
            continue;
        if (isShared && marker->getIntrinsicID() == Intrinsic::lifetime_start)
            IRBuilder<>(marker).CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
        marker->eraseFromParent();
    }
}

} // namespace

void copyParameter(Argument &parameter) {
    Function &function = *parameter.getParent();
    Type *type = parameter.getParamByValType();
    IRBuilder<> builder(afterAllocas(function));
    AllocaInst *copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, parameter.getParamAlign(), *fixedSizeOf(*copy));
}

ExposedLocals findExposedLocals(Function &function) {
    const DataLayout &layout = function.getDataLayout();
    for (Argument &parameter : function.args())
        if (Type *type = parameter.getParamByValType();
            type && !eventsIfContained(&parameter, layout.getTypeAllocSize(type), layout))
            copyParameter(parameter);
    ExposedLocals exposed;
    for (AllocaInst *local : instructionsOf<AllocaInst>(function)) {
        std::optional<uint64_t> size = fixedSizeOf(*local);
        exposed.frameBytes += size ? *size + local->getAlign().value() : 0;
        if (!size)
            exposed.variable.push_back(local);
        else if (!eventsIfContained(local, *size, layout) && !onlyMarksAPlace(*local))
            exposed.fixed.push_back(local);
    }
    return exposed;
}

AllocaInst *mergeLocals(Function &function, ArrayRef<AllocaInst *> locals) {
    SmallVector<Placed> placed = place(function, locals);
    uint64_t size = 0;
    Align alignment(wordBytes);
    for (const Placed &each : placed) {
        size = std::max(size, each.end());
        alignment = std::max(alignment, each.local->getAlign());
        removeLifetimeMarkers(each.local,
                              count_if(placed, [&](const Placed &other) { return each.overlaps(other); }) > 1);
    }
    IRBuilder<> builder(afterAllocas(function));
    builder.SetCurrentDebugLocation({});
    AllocaInst *block = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), alignTo(size, wordBytes) + wordBytes));
    block->setAlignment(alignment);
    block->mergeDIAssignID(SmallVector<const Instruction *>(locals));
    DIBuilder debugInfo(*function.getParent());
    for (const Placed &each : placed) {
        replaceDbgDeclare(each.local, block, debugInfo, DIExpression::ApplyOffset, static_cast<int>(each.offset));
        replaceAndErase(*each.local, offsetBy(builder, block, each.offset));
    }
    return block;
}

} // namespace bailey
