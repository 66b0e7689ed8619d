// Loop versioning. An access that a loop may never make cannot be judged before the loop, but its base can be looked up
// there. If that is flagged, a cold copy of the loop runs, which keeps all its checks.
#include "passes/guard/Addresses.h"
#include "passes/guard/Coverage.h"
#include "passes/guard/Sequences.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr size_t mostInstructions = 300;
constexpr size_t mostLookups = 6;
constexpr uint64_t rarestShare = 16;

bool wantsCopies(const Function &function) {
    return !function.hasOptSize() && !function.hasOptNone();
}

bool canBeCopied(const Loop &loop) {
    size_t size = 0;
    for (const BasicBlock *block : loop.blocks()) {
        if (block->hasAddressTaken() || !isa<BranchInst, SwitchInst>(block->getTerminator()))
            return false;
        // Assembly may define a label.
        for (const Instruction &instruction : block->instructionsWithoutDebug()) {
            const auto *call = dyn_cast<CallBase>(&instruction);
            if (++size > mostInstructions || endsChecks(instruction) ||
                (call && (call->isInlineAsm() || call->cannotDuplicate())))
                return false;
        }
    }
    return true;
}

bool isKnownOnEntry(const Base &base, const Loop &loop) {
    return all_of(base.terms, [&](const Base::Term &term) {
        const auto *phi = dyn_cast<PHINode>(term.first);
        return loop.isLoopInvariant(term.first) || (phi && phi->getParent() == loop.getHeader());
    });
}

Value *compute(const Base &base, IRBuilderBase &builder) {
    Value *root = ConstantPointerNull::get(builder.getPtrTy());
    Value *offset = builder.getInt64(base.constant);
    for (auto [value, factor] : base.terms) {
        if (value->getType()->isPointerTy())
            root = value;
        else
            offset = builder.CreateAdd(
                builder.CreateMul(builder.CreateSExtOrTrunc(value, builder.getInt64Ty()), builder.getInt64(factor)),
                offset);
    }
    return builder.CreatePtrAdd(root, offset);
}

struct Lookup {
    Base base; // on entry to the loop
    Direction direction;
    SmallVector<size_t> served;
};
using Plans = MapVector<Loop *, std::vector<Lookup>>;

class Versioner {
public:
    Versioner(Function &function, std::vector<Access> &accesses)
        : function(function), accesses(accesses), dominators(function), loops(dominators),
          probabilities(function, loops, nullptr, &dominators), frequencies(function, probabilities, loops) {}

    unsigned run(ArrayRef<Cover> cover) {
        Plans plans = plan(cover);
        if (plans.empty())
            return 0;
        dropUseless(plans);
        // Only the inner of two nested loops is copied.
        DenseSet<const Loop *> outer;
        for (const auto &[loop, lookups] : plans)
            for (const Loop *parent = loop->getParentLoop(); parent && !lookups.empty();
                 parent = parent->getParentLoop())
                outer.insert(parent);
        unsigned count = 0;
        for (const auto &[loop, lookups] : plans) {
            if (!lookups.empty() && !outer.contains(loop)) {
                version(*loop, lookups);
                count += lookups.size();
            }
        }
        return count;
    }

private:
    Plans plan(ArrayRef<Cover> cover) {
        const DataLayout &layout = function.getDataLayout();
        DenseMap<const Loop *, bool> suits;
        Plans plans;
        for (auto [index, access] : enumerate(accesses)) {
            Loop *loop = loops.getLoopFor(access.place->getParent());
            if (!loop || cover[index] != Cover::None)
                continue;
            if (!suits.contains(loop))
                suits[loop] = canBeCopied(*loop);
            Base base = split(access.address, layout).base;
            if (!suits[loop] || !isFrequent(*access.place->getParent(), *loop) || !isKnownOnEntry(base, *loop) ||
                (!loop->getLoopPreheader() && !InsertPreheaderForLoop(loop, &dominators, &loops, nullptr, true)))
                continue;
            base = onEdge(base, loop->getLoopPreheader(), loop->getHeader(), layout).base;
            std::vector<Lookup> &lookups = plans[loop];
            auto same = find_if(lookups, [&](const Lookup &lookup) { return lookup.base == base; });
            if (same != lookups.end()) {
                same->served.push_back(index);
                same->direction = access.direction == Direction::Write ? Direction::Write : same->direction;
            } else if (lookups.size() < mostLookups) {
                lookups.push_back({base, access.direction, {index}});
            }
        }
        return plans;
    }

    // The look before the loop costs a little more than one check inside it.
    bool isFrequent(const BasicBlock &block, const Loop &loop) const {
        return frequencies.getBlockFreq(&block).getFrequency() >=
               frequencies.getBlockFreq(loop.getHeader()).getFrequency() / rarestShare;
    }

    // It does not help where the address moves too far between passes.
    void dropUseless(Plans &plans) {
        std::vector<Access> trial = accesses;
        for (const auto &[loop, lookups] : plans)
            for (const Lookup &lookup : lookups)
                trial.push_back(cleared(lookup, *loop->getLoopPreheader(), *loop->getLoopPreheader()));
        std::vector<Cover> cover = findCover(function, trial);
        for (auto &[loop, lookups] : plans)
            std::erase_if(lookups, [&](const Lookup &lookup) {
                return all_of(lookup.served, [&](size_t index) { return cover[index] == Cover::None; });
            });
    }

    static Access cleared(const Lookup &lookup, BasicBlock &computed, BasicBlock &holds) {
        IRBuilder<> builder(computed.getTerminator());
        return {holds.getTerminator(), compute(lookup.base, builder), builder.getInt64(1), lookup.direction,
                Certainty::Cleared};
    }

    void version(Loop &loop, ArrayRef<Lookup> lookups) {
        BasicBlock *chooser = addBlockBefore(loop);
        BasicBlock *usual = addBlockBefore(loop);
        BasicBlock *cold = copy(loop, *chooser);
        Instruction *jump = chooser->getTerminator();
        IRBuilder<> builder(jump);
        Value *isUsual = nullptr;
        for (const Lookup &lookup : lookups) {
            accesses.push_back(cleared(lookup, *chooser, *usual));
            Value *address = builder.CreateFreeze(accesses.back().address);
            Value *isClear = isUnflagged(builder, address, lookup.direction, Certainty::Possible);
            isUsual = isUsual ? builder.CreateAnd(isUsual, isClear) : isClear;
        }
        builder.CreateCondBr(isUsual, usual, cold, MDBuilder(function.getContext()).createLikelyBranchWeights());
        jump->eraseFromParent();
        dominators.recalculate(function);
    }

    BasicBlock *addBlockBefore(Loop &loop) {
        return SplitBlockPredecessors(loop.getHeader(), loop.getLoopPreheader(), "", &dominators, &loops, nullptr,
                                      /*PreserveLCSSA=*/true);
    }

    // Returns the copy's preheader.
    BasicBlock *copy(Loop &loop, BasicBlock &chooser) {
        ValueToValueMapTy copies;
        SmallVector<BasicBlock *> blocks;
        cloneLoopWithPreheader(loop.getLoopPreheader(), &chooser, &loop, copies, ".flagged", &loops, &dominators,
                               blocks);
        remapInstructionsInBlocks(blocks, copies);
        auto copyOf = [&](Value *value) -> Value * {
            Value *found = value ? copies.lookup(value) : nullptr;
            return found ? found : value;
        };
        SmallVector<BasicBlock *> exits;
        loop.getUniqueExitBlocks(exits);
        for (BasicBlock *exit : exits)
            for (PHINode &phi : exit->phis())
                for (unsigned index = 0, count = phi.getNumIncomingValues(); index < count; index++)
                    if (BasicBlock *source = phi.getIncomingBlock(index); loop.contains(source))
                        phi.addIncoming(copyOf(phi.getIncomingValue(index)), cast<BasicBlock>(copyOf(source)));
        for (size_t index = 0, count = accesses.size(); index < count; index++)
            if (Access access = accesses[index]; loop.contains(access.place))
                accesses.push_back({cast<Instruction>(copyOf(access.place)), copyOf(access.address),
                                    copyOf(access.size), access.direction, access.certainty, copyOf(access.lanes),
                                    access.source});
        return cast<BasicBlock>(copyOf(loop.getLoopPreheader()));
    }

    Function &function;
    std::vector<Access> &accesses;
    DominatorTree dominators;
    LoopInfo loops;
    BranchProbabilityInfo probabilities;
    BlockFrequencyInfo frequencies;
};

} // namespace

void prepareLoops(Function &function) {
    if (!wantsCopies(function))
        return;
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    for (Loop *loop : loops.getLoopsInPreorder())
        if (canBeCopied(*loop))
            formLCSSARecursively(*loop, dominators, &loops, nullptr);
}

unsigned versionLoops(Function &function, std::vector<Access> &accesses, ArrayRef<Cover> cover) {
    return wantsCopies(function) ? Versioner(function, accesses).run(cover) : 0;
}

} // namespace bailey::guard
