// Events for what has no expression to mark, and is recognised in the IR instead.
#include "passes/Passes.h"
#include "passes/Support.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr size_t mostDefinitionsInline = 8;

bool accessesVtablePointer(const Instruction &instruction) {
    const MDNode *tag = instruction.getMetadata(LLVMContext::MD_tbaa);
    return tag && tag->isTBAAVtableAccess();
}

bool calls(const Value *value, StringRef name) {
    const auto *call = dyn_cast<CallBase>(value);
    return call && call->getCalledOperand()->getName() == name;
}

Value *checkVtable(LoadInst *load, Descriptions &descriptions) {
    const Function &function = *load->getFunction();
    Site site = siteOf(*load);
    // A name with these in it would not read back as itself.
    std::string pattern = readableName(function, "*");
    bool isPlain = StringRef(pattern).find_first_of("()[]{}'$= ") == StringRef::npos;
    site.ignoreEntry = "fun:" + (isPlain ? pattern : function.getName().str());

    IRBuilder<> builder(load->getNextNode());
    builder.SetCurrentDebugLocation(load->getDebugLoc());
    if (function.hasFnAttribute(ignoredAttribute))
        return emitEvent(builder, Event::EntryVtable, {load, descriptions.of(site)});
    return emitEvent(builder, Event::CheckVtable, {load->getPointerOperand(), load, descriptions.of(site)});
}

// The C++ library reads the vtable pointer itself, and calls through what it finds.
void checkDynamicCast(CallBase &call, Descriptions &descriptions) {
    IRBuilder<> builder(&call);
    Value *object = call.getArgOperand(0);
    LoadInst *load = builder.CreateLoad(builder.getPtrTy(), object);
    // Adding zero makes the cast depend on the check, which would otherwise be dropped as unused.
    Value *zero = builder.CreatePtrDiff(builder.getInt8Ty(), checkVtable(load, descriptions), load);
    call.setArgOperand(0, builder.CreateGEP(builder.getInt8Ty(), object, zero));
}

// Clang folds some initialisers, markers and all, into a constant that it copies.
void defineFromConstant(MemCpyInst &copy) {
    auto *constant = dyn_cast<GlobalVariable>(copy.getRawSource());
    if (!constant || !constant->isConstant() || !constant->hasPrivateLinkage() || copy.getDestAddressSpace() != 0)
        return;
    const DataLayout &layout = copy.getModule()->getDataLayout();
    SmallVector<uint64_t> offsets = codePointersIn(*constant->getInitializer(), layout);
    IRBuilder<> builder(&copy);
    if (offsets.size() > mostDefinitionsInline) {
        emitEvent(builder, Event::Carry,
                  {copy.getRawDest(), constant, builder.CreateZExt(copy.getLength(), builder.getInt64Ty())});
        return;
    }
    for (uint64_t offset : offsets)
        if (Constant *value =
                ConstantFoldLoadFromConst(constant->getInitializer(), builder.getPtrTy(), APInt(64, offset), layout))
            emitEvent(builder, Event::Define, {offsetBy(builder, copy.getRawDest(), offset), value});
}

// Loaders fill tables of functions through whatever pointer is at hand.
bool storesLookedUpSymbol(const StoreInst &store) {
    return calls(store.getValueOperand(), "dlsym") || calls(store.getValueOperand(), "dlvsym");
}

} // namespace

void addUnmarkedEvents(Function &function, Descriptions &descriptions) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
        if (auto *load = dyn_cast<LoadInst>(&instruction)) {
            if (!accessesVtablePointer(*load) || load->getPointerAddressSpace() != 0)
                continue;
            Value *checked = checkVtable(load, descriptions);
            load->replaceUsesWithIf(checked, [&](Use &use) { return use.getUser() != checked; });
        } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
            if ((!accessesVtablePointer(*store) && !storesLookedUpSymbol(*store)) ||
                store->getPointerAddressSpace() != 0 || !store->getValueOperand()->getType()->isPointerTy())
                continue;
            IRBuilder<> builder(store);
            emitEvent(builder, Event::Define, {store->getPointerOperand(), store->getValueOperand()});
        } else if (auto *copy = dyn_cast<MemCpyInst>(&instruction)) {
            defineFromConstant(*copy);
        } else if (calls(&instruction, "__dynamic_cast")) {
            checkDynamicCast(cast<CallBase>(instruction), descriptions);
        }
    }
    function.removeFnAttr(ignoredAttribute);
}

} // namespace bailey
