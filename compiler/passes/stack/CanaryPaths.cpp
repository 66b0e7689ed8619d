// Many functions pass a local's address on only a rare path. The others need no canary, as long as nothing can write
// once the two have met.
#include "passes/stack/Paths.h"
#include "passes/stack/Stack.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey {
namespace {

// The instructions that work out the canary, each after those that it needs.
void addSetting(Instruction *instruction, SmallSetVector<Instruction *, 8> &setting) {
    for (Value *operand : instruction->operands())
        if (isa<Instruction>(operand) && !isa<AllocaInst>(operand))
            addSetting(cast<Instruction>(operand), setting);
    setting.insert(instruction);
}

// Where the address may first be written through or passed on. Plain accesses at fixed places let nothing overflow.
void findExposures(Value *address, const SmallSetVector<Instruction *, 8> &setting, const Writes &writes,
                   SmallVectorImpl<BasicBlock *> &found) {
    for (Use &use : address->uses()) {
        auto *user = cast<Instruction>(use.getUser());
        const auto *intrinsic = dyn_cast<IntrinsicInst>(user);
        bool isPlainAccess =
            isa<LoadInst>(user) ||
            (!writes.contains(user) && (isa<MemIntrinsic>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)));
        if (setting.contains(user) || isPlainAccess ||
            (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::stackprotector))
            continue;
        if (isa<GetElementPtrInst>(user))
            findExposures(user, setting, writes, found);
        else
            found.push_back(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use) : user->getParent());
    }
}

} // namespace

SmallVector<Instruction *> narrowCanary(Function &function, const Canary &canary, const Writes &writes,
                                        ArrayRef<Instruction *> exits) {
    SmallVector<Instruction *> checks(exits);
    if (!canary.mayMove)
        return checks;
    SmallSetVector<Instruction *, 8> setting;
    addSetting(canary.setting, setting);
    SmallVector<BasicBlock *> exposures;
    findExposures(canary.block, setting, writes, exposures);
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    BasicBlock *first = nullptr;
    for (BasicBlock *block : exposures)
        if (dominators.isReachableFromEntry(block))
            first = first ? dominators.findNearestCommonDominator(first, block) : block;
    if (!first)
        return checks;

    SmallVector<BasicBlock *> writing;
    for (BasicBlock &block : function)
        if (any_of(block,
                   [&](const Instruction &each) { return writes.contains(&each) && !is_contained(exits, &each); }))
            writing.push_back(&block);
    Blocks beforeWrites = leadingTo(writing);
    Blocks returning = leadingTo(to_vector(map_range(exits, [](Instruction *exit) { return exit->getParent(); })));
    MapVector<BasicBlock *, SmallSetVector<BasicBlock *, 4>> waysOut;
    auto isClosed = [&] {
        waysOut.clear();
        SmallVector<BasicBlock *> inside;
        dominators.getDescendants(first, inside);
        for (BasicBlock *source : inside) {
            for (BasicBlock *target : successors(source)) {
                if (!returning.contains(target) || dominators.properlyDominates(first, target))
                    continue;
                if (beforeWrites.contains(target) || !isa<BranchInst, SwitchInst>(source->getTerminator()))
                    return false;
                waysOut[target].insert(source);
            }
        }
        return !first->isEHPad();
    };
    // Each step up looks at all the blocks below.
    constexpr unsigned mostSteps = 8;
    first = outsideLoops(first, loops, dominators);
    for (unsigned step = 0; first->isEntryBlock() || !isClosed(); step++) {
        if (first->isEntryBlock() || step == mostSteps)
            return checks;
        first = outsideLoops(dominators.getNode(first)->getIDom()->getBlock(), loops, dominators);
    }
    if (dominators.dominates(first, canary.setting->getParent()))
        return checks;

    BasicBlock::iterator top = first->getFirstInsertionPt();
    for (Instruction *instruction : setting)
        instruction->moveBefore(*first, top);
    erase_if(checks, [&](const Instruction *exit) { return !dominators.dominates(first, exit->getParent()); });
    for (auto &[target, sources] : waysOut)
        checks.push_back(SplitBlockPredecessors(target, sources.getArrayRef(), "")->getTerminator());
    return checks;
}

} // namespace bailey
