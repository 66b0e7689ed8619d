// What the passes of -fbailey-private share.
#pragma once

#include "common/Labels.h"
#include "passes/Support.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace bailey::confine {

// Private memory is an address space of its own, so the optimiser merges no access with a public one. The back end
// turns this one into an SS prefix, which tells the printer's hook to leave the operand alone.
constexpr unsigned privateSpace = 258;
// Gives a pointer that space. A cast would not do: alias analysis sees through casts, and would forward a private
// store to a public load.
constexpr llvm::StringLiteral viewFunction = "bailey.private.view";
// Names a local that belongs on the private data stack.
constexpr llvm::StringLiteral localFunction = "bailey.private.local";
// On a parameter, an argument or a result whose value is private; on a variable in the private region; and as metadata
// on a private local that may stay on the machine stack.
constexpr llvm::StringLiteral secretMark = "bailey-secret";
// On the pointer that stands for a private struct passed by value. It holds the struct's size and alignment.
constexpr llvm::StringLiteral secretCopyAttribute = "bailey-secret-copy";
// As metadata on the local that holds a function's outgoing arguments. Nothing in it outlives a call.
constexpr llvm::StringLiteral bufferMark = "bailey-buffer";
constexpr llvm::StringLiteral labelsAttribute = "bailey-labels";
// The label word of a portal or a stub, whose type does not give one.
constexpr llvm::StringLiteral wordAttribute = "bailey-word";
// On the declaration behind a portal.
constexpr llvm::StringLiteral trustedAttribute = "bailey-trusted";
// On each function that the printer's hook must finish.
constexpr llvm::StringLiteral confinedAttribute = "bailey-confined";
// Holds each variable's address.
constexpr llvm::StringLiteral slotSection = "bailey_private_addresses";

// Steps.cpp

// How many arguments each parameter has become, and where they start.
struct ArgumentRange {
    unsigned first;
    unsigned count;
};
llvm::SmallVector<ArgumentRange> argumentsOf(const labels::Signature &signature, llvm::FunctionType &type,
                                             const llvm::AttributeList &attributes);
// The values that come from private data.
llvm::DenseSet<const llvm::Value *> findSecrets(llvm::Function &function,
                                                llvm::function_ref<bool(const llvm::Value *)> isPrivatePlace);
void refuse(const llvm::Function &function, const llvm::Twine &problem, const llvm::DebugLoc &place = {});
void refuse(const llvm::Instruction &instruction, const llvm::Twine &problem);
// In a load, a store, an atomic operation, or a memory intrinsic.
llvm::SmallVector<llvm::Use *, 2> addressesIn(llvm::Instruction &instruction);

// Expansions.cpp: leaves the back end no reason to invent an access, a call or a jump.

void expandForBackEnd(llvm::Function &function);
void zeroUndefinedValues(llvm::Function &function);
// One that the processor has no instruction for.
bool isWideDivision(const llvm::Instruction &instruction);

// Branches.cpp

bool touchesPrivateData(const llvm::Function &function);
void keepBranchesOut(llvm::Function &function);

// Conditions.cpp

// Each function's branches and switches on private data.
using PrivateBranches = llvm::MapVector<llvm::Function *, llvm::SmallVector<llvm::Instruction *>>;
void hideConditions(const PrivateBranches &branches);

// JumpTables.cpp

void numberLabels(llvm::Function &function);
void emitJumpTables(llvm::Function &function);

// Convention.cpp

// Where the arguments of a function or a call travel.
struct Convention {
    struct Argument {
        unsigned place; // as in struct bailey_portal_argument
        bool isPrivate;
        uint64_t offset;
        uint64_t bytes;
        llvm::Align alignment;
    };
    llvm::SmallVector<Argument> arguments;
    llvm::SmallVector<llvm::Type *, 2> results; // what each register holds
    uint64_t namedBytes = 0;                    // of the buffer, before the variable arguments
    uint64_t bufferBytes = 0;
    bool hasBuffer = false;
    uint32_t word = 0;
};
Convention conventionOf(const llvm::Function &function);
Convention conventionOf(const llvm::CallBase &call);
void applyConvention(llvm::Module &module);

// Placement.cpp

void placeLocals(llvm::Function &function);
void confinePrivateAccesses(llvm::Function &function);

// Variables.cpp

struct UnitTables {
    std::vector<llvm::Constant *> uses;
    // A row is made last, since LLVM destroys a constant that nothing uses yet.
    struct Import {
        llvm::GlobalValue *target;
        std::string name;
        std::string labels;
    };
    std::vector<Import> imports;
};
void placeVariables(llvm::Module &module, UnitTables &tables);

void emitUnit(llvm::Module &module, const UnitTables &tables);
// Read-only data for the runtime, which stays out of the regions.
llvm::GlobalVariable *emitTable(llvm::Module &module, llvm::Constant *contents);
llvm::GlobalVariable *emitText(llvm::Module &module, const llvm::Twine &text);

// Linking.cpp

// A function that is exactly this assembly.
llvm::Function *emitStub(llvm::Module &module, const llvm::Twine &name, const llvm::Twine &text,
                         llvm::ArrayRef<llvm::Value *> symbols);
void renameLibcFunctions(llvm::Module &module);
void wrapMain(llvm::Module &module);
void linkCalls(llvm::Module &module, UnitTables &tables);

// Printer.cpp

void hookPrinter();

// Portals.cpp

// Returns the prototypes.
std::vector<std::string> emitPortals(llvm::Module &module, UnitTables &tables);

} // namespace bailey::confine
