// Protects return addresses, by a split stack or by exact returns with canaries.
// A canary is a word that a linear overflow cannot pass unnoticed: a secret, mixed with the word's own address.
#pragma once

#include "passes/Events.h"
#include "passes/stack/Writes.h"

namespace bailey {

// The canary that ends a function's block of exposed locals.
struct Canary {
    llvm::AllocaInst *block;
    // The program asked for the stack protector, and expects that kind of failure.
    bool isProtector;
    // The store that sets it.
    llvm::StoreInst *setting = nullptr;
    // Nothing but the function's exits checks it.
    bool mayMove = false;
};

// Merges the locals, and sets their canary on entry.
Canary addCanary(llvm::Function &function, llvm::ArrayRef<llvm::AllocaInst *> locals);
void checkCanary(llvm::Instruction *before, const Canary &canary, Descriptions &descriptions);
// Moves the setting down to the paths that use the locals, if it can. Returns where the canary must then be checked.
llvm::SmallVector<llvm::Instruction *> narrowCanary(llvm::Function &function, const Canary &canary,
                                                    const Writes &writes, llvm::ArrayRef<llvm::Instruction *> exits);
// Checks it whenever an exception leaves the function, other than from one of these calls.
void checkCanaryWhenUnwinding(llvm::Function &function, const Canary &canary, llvm::ArrayRef<llvm::Instruction *> exits,
                              Descriptions &descriptions);

// For exact returns, where buffers stay on the machine stack: arranges that no overflow can reach a spill or a saved
// register that is used before a canary is checked. The caller checks the returned one on the way out.
std::optional<Canary> protectFrame(llvm::Function &function, Descriptions &descriptions);

// The two return modes. Each returns whether the function needed the protection.
bool splitStack(llvm::Function &function, Descriptions &descriptions);
bool checkReturns(llvm::Function &function, const Writes &writes, const std::optional<Canary> &canary,
                  Descriptions &descriptions);

// On a function that an ignore list names in the category `return`.
constexpr llvm::StringLiteral uncheckedReturnAttribute = "bailey-unchecked-return";

} // namespace bailey
