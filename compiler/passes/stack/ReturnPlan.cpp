#include "passes/stack/ReturnPlan.h"

#include "passes/Events.h"
#include "passes/Support.h"
#include "passes/stack/Paths.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

using namespace llvm;

namespace bailey {
namespace {

// In instructions, by place.
constexpr double costToFill[] = {0, 1, 7};
constexpr double costToCheck[] = {0, 3, 6};
// An instruction that is merely there costs this share of one that runs at every call.
constexpr double costOfSize = 0.04;
// Leaves half of the sixteen registers free.
constexpr size_t mostVectorValues = 8;
constexpr uint64_t largestFillInline = 64;

bool usesVectorRegister(const Instruction &instruction) {
    return instruction.getType()->isVectorTy() || instruction.getType()->isFloatingPointTy();
}

bool isEmptyAssembly(const CallBase *call) {
    const auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand());
    return assembly && assembly->getAsmString().empty() && assembly->getConstraintString() == "=r,0";
}

// Whether the back end may make this a call, and so lose the vector registers. Slow paths are dealt with apart.
bool mayCall(const Instruction &instruction) {
    if (const auto *fill = dyn_cast<MemIntrinsic>(&instruction))
        return !isa<ConstantInt>(fill->getLength()) ||
               cast<ConstantInt>(fill->getLength())->getZExtValue() > largestFillInline;
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
        return usesVectorRegister(instruction) || intrinsic->getIntrinsicID() == Intrinsic::threadlocal_address ||
               any_of(intrinsic->args(), [](const Use &use) { return use->getType()->isFloatingPointTy(); });
    if (const auto *call = dyn_cast<CallBase>(&instruction))
        return !isSlowPath(call) && !isEmptyAssembly(call);
    auto isWide = [](const Use &use) { return use->getType()->getScalarSizeInBits() > addressBits; };
    return instruction.isEHPad() || instruction.getOpcode() == Instruction::FRem ||
           any_of(instruction.operands(), isWide);
}

class Planner {
public:
    Planner(Function &function, const Writes &writes, ArrayRef<Instruction *> exits)
        : function(function), exits(exits), dominators(function), loops(dominators) {
        returning = leadingTo(to_vector(map_range(exits, [](Instruction *exit) { return exit->getParent(); })));
        SmallPtrSet<const Instruction *, 8> leaving(exits.begin(), exits.end());
        for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
            if (!returning.contains(block))
                continue;
            order.push_back(block);
            auto body = make_range(block->begin(),
                                   find_if(*block, [&](const Instruction &each) { return leaving.contains(&each); }));
            // No code can go on the edge into a landing pad, so both its ends use the table.
            if (block->isEHPad() || isa<InvokeInst>(block->getTerminator()) ||
                any_of(body, [&](const Instruction &each) { return writes.contains(&each); }))
                writing.push_back(block);
            if (any_of(body, mayCall))
                calling.push_back(block);
        }
        beforeWrites = leadingTo(writing);
    }

    ReturnPlan choose() {
        if (writing.empty())
            return ReturnPlan();
        ReturnPlan best = spread({&function.getEntryBlock()}, {});
        // After longjmp, and on a frame that alloca moves, the flow graph does not tell all.
        if (function.hasOptNone() || function.callsFunctionThatReturnsTwice() ||
            any_of(instructionsOf<AllocaInst>(function),
                   [](const AllocaInst *local) { return !local->isStaticAlloca(); }))
            return best;
        SmallVector<ReturnPlan> others{spread(above(writing), {}), spread(eachOutsideLoops(writing), {})};
        if (mayUseVectorRegisters(function) &&
            static_cast<size_t>(count_if(instructions(function), usesVectorRegister)) <= mostVectorValues) {
            others.push_back(spread(above(calling), above(writing)));
            others.push_back(spread(eachOutsideLoops(calling), above(writing)));
        }
        BranchProbabilityInfo probabilities(function, loops, nullptr, &dominators);
        BlockFrequencyInfo frequencies(function, probabilities, loops);
        for (ReturnPlan &other : others)
            if (costOf(other, probabilities, frequencies) < costOf(best, probabilities, frequencies))
                best = std::move(other);
        return best;
    }

private:
    Blocks eachOutsideLoops(ArrayRef<BasicBlock *> blocks) {
        Blocks found;
        for (BasicBlock *block : blocks)
            found.insert(outsideLoops(block, loops, dominators));
        return found;
    }

    // The last block outside any loop that comes before all of these.
    Blocks above(ArrayRef<BasicBlock *> blocks) {
        if (blocks.empty())
            return {};
        BasicBlock *common = blocks.front();
        for (BasicBlock *block : blocks)
            common = dominators.findNearestCommonDominator(common, block);
        return {outsideLoops(common, loops, dominators)};
    }

    // A place holds in all that its block dominates, until paths from two places meet with no write left to come.
    ReturnPlan spread(const Blocks &inTable, const Blocks &inRegister) {
        ReturnPlan plan;
        for (BasicBlock *block : order) {
            Kept kept =
                block->isEntryBlock() ? Kept::Nowhere : plan.lookup(dominators.getNode(block)->getIDom()->getBlock());
            auto differs = [&](const BasicBlock *source) {
                return plan.contains(source) && plan.lookup(source) != kept;
            };
            if (!beforeWrites.contains(block) && any_of(predecessors(block), differs))
                kept = Kept::Nowhere;
            if (inRegister.contains(block))
                kept = std::max(kept, Kept::InRegister);
            if (inTable.contains(block) && (kept != Kept::Nowhere || beforeWrites.contains(block)))
                kept = Kept::InTable;
            plan[block] = kept;
        }
        return plan;
    }

    double costOf(const ReturnPlan &plan, const BranchProbabilityInfo &probabilities,
                  const BlockFrequencyInfo &frequencies) {
        auto share = [&](BlockFrequency frequency) {
            return static_cast<double>(frequency.getFrequency()) /
                   static_cast<double>(frequencies.getEntryFreq().getFrequency());
        };
        auto place = [&](const BasicBlock *block) { return static_cast<size_t>(plan.lookup(block)); };
        double cost = (1 + costOfSize) * costToFill[place(&function.getEntryBlock())];
        for (const Instruction *exit : exits)
            cost += (share(frequencies.getBlockFreq(exit->getParent())) + costOfSize) *
                    costToCheck[place(exit->getParent())];
        for (BasicBlock *block : order) {
            bool isBuilt[std::size(costToFill)] = {};
            for (BasicBlock *source : predecessors(block)) {
                if (!plan.contains(source) || place(source) == place(block))
                    continue;
                if (block->isEHPad() || isa<IndirectBrInst, CallBrInst>(source->getTerminator()))
                    return INFINITY;
                double runs = share(frequencies.getBlockFreq(source) * probabilities.getEdgeProbability(source, block));
                cost += (runs + (std::exchange(isBuilt[place(source)], true) ? 0 : costOfSize)) *
                        (costToCheck[place(source)] + costToFill[place(block)]);
            }
        }
        return cost;
    }

    Function &function;
    ArrayRef<Instruction *> exits;
    DominatorTree dominators;
    LoopInfo loops;
    Blocks returning, beforeWrites;
    SmallVector<BasicBlock *> order, writing, calling;
};

} // namespace

ReturnPlan planReturns(Function &function, const Writes &writes, ArrayRef<Instruction *> exits) {
    return Planner(function, writes, exits).choose();
}

} // namespace bailey
