// Checks before a loop the address that its first pass is sure to access. That check is as exact as the one it
// replaces.
#include "passes/guard/Coverage.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr unsigned deepest = 8;

bool runsStraightThrough(const Loop &loop) {
    return loop.isInnermost() && all_of(loop.blocks(), [](const BasicBlock *block) {
               return none_of(*block, [](const Instruction &instruction) {
                   return endsChecks(instruction) || instruction.mayThrow() ||
                          (isa<CallBase>(instruction) && !instruction.willReturn());
               });
           });
}

bool isInEveryPass(const BasicBlock *block, const Loop &loop, const DominatorTree &dominators) {
    return all_of(loop.blocks(), [&](const BasicBlock *other) {
        return !(loop.isLoopExiting(other) || loop.isLoopLatch(other)) || dominators.dominates(block, other);
    });
}

bool isKnownOnEntry(const Value *value, const Loop &loop, unsigned depth = 0) {
    if (loop.isLoopInvariant(value))
        return true;
    if (const auto *phi = dyn_cast<PHINode>(value))
        return phi->getParent() == loop.getHeader();
    const auto *instruction = cast<Instruction>(value);
    return depth < deepest && isa<GetElementPtrInst, CastInst, BinaryOperator>(instruction) &&
           !instruction->isIntDivRem() &&
           all_of(
               instruction->operands(), [&](const Value *operand) { return isKnownOnEntry(operand, loop, depth + 1); });
}

Value *valueOnEntry(Value *value, const Loop &loop, IRBuilderBase &builder) {
    if (loop.isLoopInvariant(value))
        return value;
    if (auto *phi = dyn_cast<PHINode>(value))
        return phi->getIncomingValueForBlock(builder.GetInsertBlock());
    Instruction *copy = cast<Instruction>(value)->clone();
    for (Use &operand : copy->operands())
        operand = valueOnEntry(operand, loop, builder);
    return builder.Insert(copy);
}

// Appends the new checks, and returns for each the index of the access that it is for.
std::vector<size_t> addChecksBeforeLoops(Function &function, std::vector<Access> &accesses, ArrayRef<Cover> cover) {
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    DenseSet<const Loop *> simple;
    for (const Loop *loop : loops.getLoopsInPreorder())
        if (runsStraightThrough(*loop))
            simple.insert(loop);
    std::vector<size_t> origins;
    for (size_t index = 0; index < cover.size(); index++) {
        Access access = accesses[index];
        Loop *loop = loops.getLoopFor(access.place->getParent());
        if (cover[index] != Cover::None || access.certainty != Certainty::Happens || !simple.contains(loop) ||
            !isInEveryPass(access.place->getParent(), *loop, dominators) || !isKnownOnEntry(access.address, *loop))
            continue;
        BasicBlock *before = loop->getLoopPreheader();
        if (!before)
            before = InsertPreheaderForLoop(loop, &dominators, &loops, nullptr, true);
        if (!before)
            continue;
        IRBuilder<> builder(before->getTerminator());
        access.place = before->getTerminator();
        access.address = valueOnEntry(access.address, *loop, builder);
        access.certainty = Certainty::Follows;
        accesses.push_back(access);
        origins.push_back(index);
    }
    return origins;
}

} // namespace

std::vector<Cover> coverWithHoisting(Function &function, std::vector<Access> &accesses) {
    std::vector<Cover> cover = findCover(function, accesses);
    size_t first = accesses.size();
    std::vector<size_t> origins = addChecksBeforeLoops(function, accesses, cover);
    if (origins.empty())
        return cover;
    // It does not help where the address moves too far between passes.
    cover = findCover(function, accesses);
    size_t kept = first;
    for (auto [offset, origin] : enumerate(origins))
        if (cover[origin] != Cover::None)
            accesses[kept++] = accesses[first + offset];
    if (kept == accesses.size())
        return cover;
    accesses.erase(accesses.begin() + static_cast<ptrdiff_t>(kept), accesses.end());
    return findCover(function, accesses);
}

} // namespace bailey::guard
