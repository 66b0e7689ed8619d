// Finds where calls keep a pointer, by following it through the bodies that the unit has. Whatever cannot be followed
// is taken to keep nothing, so that a program is refused only for a store that is there to be seen.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

#include <map>
#include <vector>

namespace bailey {

// How a value leads to the pointer. Empty for the pointer itself. Otherwise each number is the offset of the next
// pointer to load, in the memory that the value points to or, first, in the value itself if that is a struct.
using Path = std::vector<int64_t>;

// What becomes of the pointer in the function that has it.
struct Fate {
    bool escapes = false;       // it is returned, or left where other functions or threads find it
    bool isBeyondViews = false; // it is kept in the heap, or in a local where Views.h does not look
    // The calls that are given it, however indirectly, and the stores through it.
    llvm::SmallSetVector<llvm::Instruction *, 8> writers;
};

class Keeping {
public:
    // Once the call that takes it as this argument has run.
    Fate afterPassing(const llvm::Use &argument);
    Fate afterStoring(llvm::StoreInst &store);
    // The result is the pointer, or a struct that starts with it.
    Fate afterReturning(llvm::CallBase &call);

    // Whether the callee is seen to return an address in what this argument points to.
    bool returnsPartOf(const llvm::Use &argument);

private:
    class Flow;
    // What a function does, given a path from one of its arguments or from its result.
    struct Summary {
        bool escapes = false;
        bool usesHeap = false;
        std::vector<std::pair<unsigned, Path>> arguments;
        std::vector<Path> results;
    };
    static constexpr unsigned theResult = ~0U;
    const Summary &summaryOf(llvm::Function &function, unsigned argument, const Path &path);

    std::map<std::tuple<llvm::Function *, unsigned, Path>, Summary> summaries;
    unsigned depth = 0;
};

} // namespace bailey
