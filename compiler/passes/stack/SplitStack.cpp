// Moves locals that can overflow to the mirror of the stack. runtime/records/mirror.h says why it is a mirror.
#include "passes/FastPath.h"
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/stack/Frames.h"
#include "passes/stack/Stack.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace bailey {
namespace {

// Leaves room for the spills and saved registers that lie between the locals.
constexpr uint64_t largestFrame = BAILEY_MIRROR_REACH - (1 << 20);

Value *mirrorDistance(Instruction *place, AllocaInst *anchor) {
    FastPath path(place);
    Value *known = path.entryIn(BAILEY_MIRROR_DIRECTORY, anchor);
    path.require(path.CreateIsNotNull(known));
    path.otherwise();
    return path.join(known,
                     callRuntime(path, "__bailey_mirror", path.getInt64Ty(), {anchor}, Convention::KeepsRegisters));
}

// Uses that locate the mirror, and the markers that let locals share a place, keep the real address.
void moveToMirror(AllocaInst *local, ArrayRef<Use *> uses, Instruction *place, Value *distance) {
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
}

SmallVector<Use *> realUses(AllocaInst *local) {
    SmallVector<Use *> uses;
    for (Use &use : local->uses())
        if (!cast<Instruction>(use.getUser())->isLifetimeStartOrEnd())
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

void moveFixed(Function &function, SmallVector<AllocaInst *> locals, Descriptions &descriptions) {
    afterAllocas(function);
    // The stack protector's own canary would stay on the machine stack, where no overflow passes.
    if (function.hasStackProtectorFnAttr()) {
        Canary canary = addCanary(function, locals);
        for (Instruction *exit : exitsOf(function))
            checkCanary(exit, canary, descriptions);
        locals = {canary.block};
    }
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
    uint64_t element = std::max<uint64_t>(local->getDataLayout().getTypeAllocSize(local->getAllocatedType()), 1);
    Value *fits = builder.CreateICmpULE(builder.CreateZExt(local->getArraySize(), builder.getInt64Ty()),
                                        builder.getInt64(BAILEY_MIRROR_REACH / element));
    moveToMirror(local, uses, place, builder.CreateSelect(fits, distance, builder.getInt64(0)));
}

} // namespace

bool splitStack(Function &function, Descriptions &descriptions) {
    auto [fixed, variable, frameBytes] = findExposedLocals(function);
    if (frameBytes > largestFrame && !fixed.empty()) {
        noteUnprotected(*function.getParent(), siteOf(function), "huge-frame");
        fixed.clear();
    }
    if (!variable.empty())
        afterAllocas(function);
    for_each(variable, moveVariable);
    if (!fixed.empty())
        moveFixed(function, fixed, descriptions);
    return !fixed.empty() || !variable.empty();
}

} // namespace bailey
