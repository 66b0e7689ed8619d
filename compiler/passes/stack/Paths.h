// Questions about paths through a function, for putting protection only on those that need it.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace bailey {

using Blocks = llvm::SmallPtrSet<llvm::BasicBlock *, 32>;

// These blocks, and those from which one of them can be reached.
inline Blocks leadingTo(llvm::SmallVector<llvm::BasicBlock *> pending) {
    Blocks found(pending.begin(), pending.end());
    while (!pending.empty())
        for (llvm::BasicBlock *source : predecessors(pending.pop_back_val()))
            if (found.insert(source).second)
                pending.push_back(source);
    return found;
}

// The last block that is in no loop, and that every path to this one passes.
inline llvm::BasicBlock *outsideLoops(llvm::BasicBlock *block, const llvm::LoopInfo &loops,
                                      const llvm::DominatorTree &dominators) {
    while (const llvm::Loop *loop = loops.getLoopFor(block))
        block = dominators.getNode(loop->getHeader())->getIDom()->getBlock();
    return block;
}

} // namespace bailey
