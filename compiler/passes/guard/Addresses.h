// Addresses as a base plus a small offset. The arithmetic here is the machine's: it draws nothing from `inbounds`,
// `nsw` or assumptions, since those hold only for a program with no bug.
#pragma once

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>

namespace bailey::guard {

// A sum of values, each with a factor, and a constant. It is sorted, so equal sums compare equal.
struct Base {
    using Term = std::pair<llvm::Value *, uint64_t>;
    std::vector<Term> terms;
    uint64_t constant = 0;

    auto operator<=>(const Base &) const = default;
};

struct Address {
    Base base;
    uint64_t reach = 0; // the offset lies within this distance of zero
};

Address split(llvm::Value *pointer, const llvm::DataLayout &layout);
// Takes off a constant offset, if it is so small that the rest is in the guard table whenever the pointer is valid.
std::pair<llvm::Value *, int64_t> withoutOffset(llvm::Value *pointer, const llvm::DataLayout &layout);
// What a base in `block` is on the edge from `source`.
Address onEdge(const Base &base, const llvm::BasicBlock *source, const llvm::BasicBlock *block,
               const llvm::DataLayout &layout);

// No protected memory lies within a gap of a local, a global or null, so accesses near them need no check.
bool isKnownObject(const Base &base, const llvm::DataLayout &layout);
bool isNearKnownObject(llvm::Value *pointer, uint64_t size, const llvm::DataLayout &layout);
// The same for what a domain may always write: its locals, and errno.
bool isNearLocal(llvm::Value *pointer, uint64_t size, const llvm::DataLayout &layout);

} // namespace bailey::guard
