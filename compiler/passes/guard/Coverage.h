// Finds the accesses that need no check of their own.
#pragma once

#include "passes/guard/Accesses.h"

namespace bailey::guard {

// The largest access that a look at its start can settle.
constexpr uint64_t largestNear = BAILEY_GUARD_GAP / 8;

inline bool isSmall(const llvm::Value *size) {
    const auto *known = llvm::dyn_cast_or_null<llvm::ConstantInt>(size);
    return known && known->getZExtValue() <= largestNear;
}

enum class Cover : uint8_t {
    None,
    Near,    // its first `largestNear` bytes are allowed, or in a gap
    Advances // the same, and later accesses rely on this one to fault if it is in a gap
};

// One answer for each access. They are in order within each block.
std::vector<Cover> findCover(llvm::Function &function, llvm::ArrayRef<Access> accesses);
// The same, after adding to the accesses the checks that can stand before a loop for those inside it.
std::vector<Cover> coverWithHoisting(llvm::Function &function, std::vector<Access> &accesses);
// Comes before the accesses are collected, so that those after a loop name no value inside it.
void prepareLoops(llvm::Function &function);
// Gives small loops a copy for flagged addresses, so that the usual one needs fewer checks. Returns how many it looks
// up.
unsigned versionLoops(llvm::Function &function, std::vector<Access> &accesses, llvm::ArrayRef<Cover> cover);

} // namespace bailey::guard
