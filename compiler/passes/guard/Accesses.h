// The accesses that a function's instructions make, or have libc make.
#pragma once

#include "passes/guard/Guard.h"

#include <llvm/IR/IntrinsicInst.h>

namespace bailey::guard {

enum class Certainty : uint8_t {
    Happens,  // the instruction faults unless the address is mapped
    Follows,  // an access that happens comes next
    Cleared,  // no access: the address has been found unflagged
    Possible, // the address may be anything, such as a sentinel, or go with a size of zero
};

struct Access {
    llvm::Instruction *place; // the check goes before this
    llvm::Value *address;
    llvm::Value *size;
    Direction direction;
    Certainty certainty;
    // For a masked access: an integer with a bit for each lane of `size` bytes.
    llvm::Value *lanes = nullptr;
    // The instruction that a report names.
    const llvm::Instruction *source = place;

    // Memory that is lent to a domain has no gap after it to stop an overrun, so a write's whole length is checked.
    // This is the most that it may write, or null if that is `size`.
    llvm::Value *extent = nullptr;
    // The extent grows by the length of each of these strings, or by the limit beside it if that is less.
    llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>, 0> strings = {};
    // False for the argument of a call that the runtime judges itself, or that the program must allow a domain to make.
    bool isCheckedInDomain = true;
    // It matters only in a domain.
    bool isOnlyForDomains = false;
};

// Gathers a function's accesses, each block's in order. What no inline check can judge, it hands to the runtime.
class Collector {
public:
    Collector(Mode mode, bool forDomains, Descriptions &descriptions)
        : mode(mode), forDomains(forDomains), descriptions(descriptions) {}

    void visit(llvm::Instruction &instruction);

    // Returns the new access, or null if there is nothing to check inline.
    Access *add(llvm::Instruction &place, llvm::Value *address, llvm::Value *size, Direction direction,
                Certainty certainty, llvm::Value *lanes = nullptr);
    void addObject(llvm::Instruction &place, llvm::Value *address, llvm::Type *type, Direction direction,
                   Certainty certainty);
    // Calls `name` with the arguments, then the direction's bit and the site.
    void askRuntime(llvm::Instruction &place, llvm::StringRef name, llvm::ArrayRef<llvm::Value *> arguments,
                    Direction direction);

    const Mode mode;
    const bool forDomains;
    Descriptions &descriptions;
    std::vector<Access> accesses;
    unsigned runtimeChecks = 0;

private:
    void visitCall(llvm::CallBase &call);
    void visitEvent(llvm::CallBase &call, Event event);
    void visitLocal(llvm::AllocaInst &local);
};

void collectIntrinsic(llvm::IntrinsicInst &call, Collector &collector);
void collectAssembly(llvm::CallBase &call, Collector &collector);
bool assemblyWrites(const llvm::CallBase &call);
void collectLibcCall(llvm::CallBase &call, Collector &collector);
// Sends each call whose format must be read at run time through a function that does so.
void routeFormattedCalls(llvm::Module &module, Descriptions &descriptions);

llvm::Constant *siteFor(const llvm::Instruction &instruction, Descriptions &descriptions);
// Whether the instruction may close a vault, or otherwise make earlier checks worthless.
bool endsChecks(const llvm::Instruction &instruction);

} // namespace bailey::guard
