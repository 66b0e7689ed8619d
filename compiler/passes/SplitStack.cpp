// Moves locals that can overflow to the mirror of the stack. runtime/stack/mirror.h says why it is a mirror.
#include "passes/FastPath.h"
#include "passes/LocalUses.h"
#include "passes/Passes.h"
#include "passes/Support.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace bailey {
namespace {

// Leaves room for the spills and saved registers that lie between the locals.
constexpr uint64_t largestFrame = BAILEY_MIRROR_REACH - (1 << 20);

bool isLifetimeMarker(const User *user) {
    return cast<Instruction>(user)->isLifetimeStartOrEnd();
}

// `char here; stack_base = &here;` measures the stack, and only works if `here` stays on it.
bool onlyMarksAPlace(const AllocaInst &local) {
    return !local.getAllocatedType()->isAggregateType() && !local.isArrayAllocation() &&
           all_of(local.uses(), [](const Use &use) {
               const auto *store = dyn_cast<StoreInst>(use.getUser());
               bool isRemembered = store && use.getOperandNo() == 0 && isa<GlobalVariable>(store->getPointerOperand());
               return isRemembered || isa<PtrToIntInst>(use.getUser()) || isLifetimeMarker(use.getUser());
           });
}

void copyExposedParameters(Function &function) {
    const DataLayout &layout = function.getParent()->getDataLayout();
    for (Argument &parameter : function.args()) {
        Type *type = parameter.getParamByValType();
        if (!type || eventsIfConfined(&parameter, layout.getTypeAllocSize(type), layout))
            continue;
        IRBuilder<> builder(afterAllocas(function));
        AllocaInst *copy = builder.CreateAlloca(type);
        copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
        parameter.replaceAllUsesWith(copy);
        builder.CreateMemCpy(copy, copy->getAlign(), &parameter, parameter.getParamAlign(),
                             layout.getTypeAllocSize(type));
    }
}

Value *mirrorDistance(Instruction *place, AllocaInst *anchor) {
    FastPath path(place);
    Value *known = path.distanceIn(BAILEY_MIRROR_DIRECTORY, anchor);
    path.otherwise();
    return path.join(known,
                     callRuntime(path, "__bailey_mirror", path.getInt64Ty(), {anchor}, Convention::KeepsRegisters));
}

// Uses that locate the mirror, and the markers that let locals share a place, keep the real address.
Value *moveToMirror(AllocaInst *local, ArrayRef<Use *> uses, Instruction *place, Value *distance) {
    IRBuilder<> builder(place);
    Value *moved = builder.CreateIntToPtr(
        builder.CreateAdd(builder.CreatePtrToInt(local, builder.getInt64Ty()), distance), builder.getPtrTy());
    for (Use *use : uses)
        use->set(moved);

    Function &function = *local->getFunction();
    if (function.getSubprogram() && function.hasOptNone()) {
        // Unoptimised code keeps nothing in registers, so the debugger needs the address in memory.
        AllocaInst *address = IRBuilder<>(&*function.getEntryBlock().begin()).CreateAlloca(builder.getPtrTy());
        builder.CreateStore(moved, address);
        DIBuilder debugInfo(*function.getParent());
        replaceDbgDeclare(local, address, debugInfo, DIExpression::DerefBefore, 0);
    } else if (local->isUsedByMetadata()) {
        ValueAsMetadata::handleRAUW(local, moved);
    }
    return moved;
}

SmallVector<Use *> realUses(AllocaInst *local) {
    SmallVector<Use *> uses;
    for (Use &use : local->uses())
        if (!isLifetimeMarker(use.getUser()))
            uses.push_back(&use);
    return uses;
}

// The latest place before all uses, so that paths with no buffer pay nothing.
Instruction *placeBeforeUses(Function &function, ArrayRef<SmallVector<Use *>> uses) {
    if (function.hasOptNone() || function.callsFunctionThatReturnsTwice())
        return afterAllocas(function);
    DominatorTree dominators(function);
    Instruction *place = nullptr;
    for (const auto &ofOneLocal : uses) {
        for (Use *use : ofOneLocal) {
            auto *user = cast<Instruction>(use->getUser());
            if (auto *choice = dyn_cast<PHINode>(user))
                user = choice->getIncomingBlock(*use)->getTerminator();
            if (dominators.isReachableFromEntry(user->getParent()))
                place = place ? dominators.findNearestCommonDominator(place, user) : user;
        }
    }
    if (!place)
        return afterAllocas(function);
    // Step out of each loop in which every round passes the place.
    for (DomTreeNode *node = dominators.getNode(place->getParent()); node->getIDom(); node = node->getIDom()) {
        BasicBlock *block = node->getBlock();
        if (any_of(predecessors(block), [&](BasicBlock *source) {
                return dominators.dominates(block, source) && dominators.dominates(place->getParent(), source);
            }))
            place = node->getIDom()->getBlock()->getTerminator();
    }
    return place;
}

// The stack protector's own canary stays on the machine stack, where no overflow passes. So the buffers are put in
// one block with a canary after them.
AllocaInst *mergeWithCanary(Function &function, ArrayRef<AllocaInst *> locals) {
    uint64_t size = 0;
    Align alignment(wordBytes);
    SmallVector<uint64_t> offsets;
    for (AllocaInst *local : locals) {
        for (User *user : to_vector(local->users()))
            if (isLifetimeMarker(user))
                cast<Instruction>(user)->eraseFromParent();
        offsets.push_back(alignTo(size, local->getAlign()));
        size = offsets.back() + std::max<uint64_t>(*fixedSizeOf(*local), 1);
        alignment = std::max(alignment, local->getAlign());
    }
    size = alignTo(size, wordBytes);
    IRBuilder<> builder(afterAllocas(function));
    AllocaInst *block = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), size + wordBytes));
    block->setAlignment(alignment);
    DIBuilder debugInfo(*function.getParent());
    for (auto [local, offset] : zip(locals, offsets)) {

        replaceDbgDeclare(local, block, debugInfo, DIExpression::ApplyOffset, static_cast<int>(offset));
        local->replaceAllUsesWith(offsetBy(builder, block, offset));
    }

    auto loadSecret = [&builder] {
        constexpr unsigned fsAddressSpace = 257;
        constexpr uint64_t secretOffset = 0x28;
        return builder.CreateLoad(
            builder.getInt64Ty(),
            builder.CreateIntToPtr(builder.getInt64(secretOffset), builder.getPtrTy(fsAddressSpace)), true);
    };
    builder.CreateStore(loadSecret(), offsetBy(builder, block, size), true);
    for (Instruction *exit : exitsOf(function)) {
        builder.SetInsertPoint(exit);
        Value *smashed = builder.CreateICmpNE(
            builder.CreateLoad(builder.getInt64Ty(), offsetBy(builder, block, size), true), loadSecret());
        builder.SetInsertPoint(SplitBlockAndInsertIfThen(
            smashed, exit->getIterator(), true, MDBuilder(function.getContext()).createUnlikelyBranchWeights()));
        callRuntime(builder, "__stack_chk_fail", builder.getVoidTy(), {});
    }
    for (AllocaInst *local : locals)
        local->eraseFromParent();
    for (Attribute::AttrKind level :
         {Attribute::StackProtect, Attribute::StackProtectStrong, Attribute::StackProtectReq})
        function.removeFnAttr(level);
    return block;
}

void moveFixed(Function &function, SmallVector<AllocaInst *> locals) {
    afterAllocas(function);
    if (function.hasStackProtectorFnAttr())
        locals = {mergeWithCanary(function, locals)};
    auto uses = to_vector(map_range(locals, realUses));
    Instruction *place = placeBeforeUses(function, uses);
    Value *distance = mirrorDistance(place, locals.front());
    for (auto [local, ofLocal] : zip(locals, uses))
        moveToMirror(local, ofLocal, place, distance);
}

void moveVariable(AllocaInst *local) {
    SmallVector<Use *> uses = realUses(local);
    Instruction *place = local->getNextNode();
    Value *distance = mirrorDistance(place, local);
    IRBuilder<> builder(place);
    uint64_t element =
        std::max<uint64_t>(local->getModule()->getDataLayout().getTypeAllocSize(local->getAllocatedType()), 1);
    Value *fits = builder.CreateICmpULE(builder.CreateZExt(local->getArraySize(), builder.getInt64Ty()),
                                        builder.getInt64(BAILEY_MIRROR_REACH / element));
    moveToMirror(local, uses, place, builder.CreateSelect(fits, distance, builder.getInt64(0)));
}

} // namespace

bool splitStack(Function &function) {
    copyExposedParameters(function);
    SmallVector<AllocaInst *> fixed;
    SmallVector<AllocaInst *> variable;
    uint64_t frame = 0;
    for (Instruction &instruction : instructions(function)) {
        auto *local = dyn_cast<AllocaInst>(&instruction);
        if (!local)
            continue;
        std::optional<uint64_t> size = fixedSizeOf(*local);
        frame += size ? *size + local->getAlign().value() : 0;
        if (!size)
            variable.push_back(local);
        else if (!eventsIfConfined(local, *size, function.getParent()->getDataLayout()) && !onlyMarksAPlace(*local))
            fixed.push_back(local);
    }
    if (frame > largestFrame && !fixed.empty()) {
        noteUnprotected(*function.getParent(), siteOf(function), "huge-frame");
        fixed.clear();
    }
    if (!variable.empty())
        afterAllocas(function);
    for_each(variable, moveVariable);
    if (!fixed.empty())
        moveFixed(function, fixed);
    return !fixed.empty() || !variable.empty();
}

} // namespace bailey
