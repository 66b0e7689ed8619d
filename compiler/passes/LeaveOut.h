// For the benchmarks' breakdown of costs, a function attribute switches parts of the protection off. They go in this
// order, so that each build costs one part less than the last. `bailey inspect` lists every such function.
#pragma once

#include <llvm/IR/Function.h>

namespace bailey {

enum class Part : uint8_t { Canaries = 1, Returns, Checks, Upkeep };

inline bool leavesOut(const llvm::Function &function, Part part) {
    return function.getFnAttributeAsParsedInteger("bailey-parts-left-out") >= static_cast<uint64_t>(part);
}

} // namespace bailey
