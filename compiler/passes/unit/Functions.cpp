// What the runtime and the linker are told about each function.
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/guard/Guard.h"
#include "passes/unit/Unit.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr size_t longestName = 200;
constexpr uint8_t trapInstruction = 0xcc;

// A place in a vtable or a list of constructors gives the program no pointer.
bool takesAddress(const Use &use) {
    const User *user = use.getUser();
    if (const auto *call = dyn_cast<CallBase>(user))
        return !call->isCallee(&use) && !(asksOfCallee(eventOf(call)) && use.getOperandNo() == 0);
    if (const auto *holder = dyn_cast<GlobalVariable>(user))
        return !isVtable(*holder) && !holder->getName().starts_with("llvm.");
    if (isa<GlobalValue, BlockAddress, ICmpInst>(user))
        return false;
    return !isa<Constant>(user) || any_of(user->uses(), takesAddress);
}

bool isLoneInlineFunction(const Function &function) {
    const Comdat *group = function.getComdat();
    return function.hasLinkOnceODRLinkage() && group && group->getName() == function.getName() &&
           group->getUsers().size() == 1 && function.getName().starts_with("_Z");
}

// Pointers must lead to the one shared copy, but calls need not. Null if there are no calls, or labels have addresses.
Function *copyForCalls(Function &function) {
    auto hasLabel = [](const BasicBlock &block) {
        return block.hasAddressTaken() || any_of(block, [](const Instruction &instruction) {
                   return isa<CallBase>(instruction) && cast<CallBase>(instruction).isInlineAsm();
               });
    };
    if (none_of(function.uses(), isCalled) || any_of(function, hasLabel))
        return nullptr;
    ValueToValueMapTy copies;
    Function *copy = CloneFunction(&function, copies);
    function.replaceUsesWithIf(copy, isCalled);
    return copy;
}

} // namespace

AddressTaken findAddressTaken(const Module &module) {
    AddressTaken taken;
    for (const GlobalValue &global : module.global_values())
        if (global.getValueType()->isFunctionTy() && any_of(global.uses(), takesAddress))
            taken.insert(&global);
    return taken;
}

// The linker keeps one copy of an inline function. If that were a plain one, hardened code would store slots with no
// record, and the other way round. So functions that are only called get a name of their own.
void separateInlineFunctions(Module &module) {
    guard::Mode mode = guard::modeOf(module);
    for (Function *function : to_vector(make_pointer_range(module))) {
        if (!isLoneInlineFunction(*function))
            continue;
        std::string name = (function->getName() + (hasExactReturns(*function) ? ".bailey_exact" : ".bailey") +
                            guard::symbolSuffix(mode))
                               .str();
        if (function->hasAddressTaken())
            function = mode == guard::Mode::None ? nullptr : copyForCalls(*function);
        if (!function)
            continue;
        function->setName(name);
        function->setComdat(module.getOrInsertComdat(name));
        function->setVisibility(GlobalValue::HiddenVisibility);
    }
}

namespace {

// With -flto, a hidden class's methods have types even if CFI is off.
bool mayGetJumpTable(const Function &function) {
    const Module &module = *function.getParent();
    return function.hasMetadata(LLVMContext::MD_type) &&
           (module.getModuleFlag("CFI Canonical Jump Tables") || module.getFunction("llvm.type.test"));
}

void addPrefix(Function &function, bool addressTaken, Descriptions &descriptions,
               SmallVectorImpl<GlobalValue *> &kept) {
    Site site = siteOf(guard::originalOf(function));
    if (function.hasPrefixData() || function.hasMetadata(LLVMContext::MD_func_sanitize) ||
        function.hasFnAttribute("patchable-function-prefix")) {
        noteUnprotected(*function.getParent(), site, "prefix-in-use");
        return;
    }
    std::string name = site.function.substr(0, longestName);
    if (site.line)
        name += " (" + site.file + ":" + std::to_string(site.line) + ")";

    IRBuilder<> builder(function.getContext());
    Constant *entry = &function;
    Constant *description = descriptions.of(name);
    if (mayGetJumpTable(function)) {
        // Clang's CFI would otherwise make this the function's entry in a jump table.
        entry = NoCFIValue::get(&function);
        // LLVM crashes as it deletes such a function, or a copy that ThinLTO imported. A kept name stops the import.
        kept.append({&function, cast<GlobalValue>(description)});
    }
    Constant *distance = distanceBetween(entry, description);
    uint32_t flags = addressTaken ? BAILEY_FUNCTION_ADDRESS_TAKEN : 0;
    if (guard::modeOf(*function.getParent()) != guard::Mode::None && !function.hasFnAttribute(Attribute::Naked))
        flags |= BAILEY_FUNCTION_GUARDED;
    // LLVM aligns the prefix and not the entry.
    uint64_t alignment = std::max<uint64_t>(function.getAlign().valueOrOne().value(), sizeof(bailey_function_prefix));
    SmallVector<uint8_t> padding(alignment - sizeof(bailey_function_prefix), trapInstruction);
    function.setPrefixData(ConstantStruct::getAnon({ConstantDataArray::get(function.getContext(), padding), distance,
                                                    builder.getInt32(flags), builder.getInt32(BAILEY_PREFIX_MAGIC_LOW),
                                                    builder.getInt32(BAILEY_PREFIX_MAGIC_HIGH)},
                                                   /*Packed=*/true));
}

} // namespace

void addPrefixes(Module &module, const AddressTaken &addressTaken, Descriptions &descriptions) {
    SmallVector<GlobalValue *> kept;
    for (Function &function : module)
        if (!function.isDeclarationForLinker() && !guard::passesForForeign(function))
            addPrefix(function, addressTaken.contains(&function), descriptions, kept);
    appendToCompilerUsed(module, kept);
}

} // namespace bailey
