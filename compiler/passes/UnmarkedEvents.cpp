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

void defineCodePointers(IRBuilderBase &builder, Value *object, Constant *contents) {
    const DataLayout &layout = builder.GetInsertBlock()->getModule()->getDataLayout();
    for (uint64_t offset : codePointersIn(*contents, layout))
        if (Constant *value = ConstantFoldLoadFromConst(contents, builder.getPtrTy(), APInt(64, offset), layout))
            emitEvent(builder, Event::Define, {offsetBy(builder, object, offset), value});
}

// Clang folds some initialisers, markers and all, into a constant that it copies.
void defineFromConstant(MemCpyInst &copy) {
    auto *constant = dyn_cast<GlobalVariable>(copy.getRawSource());
    if (!constant || !constant->isConstant() || !constant->hasPrivateLinkage() || copy.getDestAddressSpace() != 0)
        return;
    IRBuilder<> builder(&copy);
    if (codePointersIn(*constant->getInitializer(), copy.getModule()->getDataLayout()).size() <= mostDefinitionsInline)
        defineCodePointers(builder, copy.getRawDest(), constant->getInitializer());
    else
        emitEvent(builder, Event::Carry,
                  {copy.getRawDest(), constant, builder.CreateZExt(copy.getLength(), builder.getInt64Ty())});
}

// Loaders fill tables of functions through whatever pointer is at hand.
bool storesLookedUpSymbol(const StoreInst &store) {
    return calls(store.getValueOperand(), "dlsym") || calls(store.getValueOperand(), "dlvsym");
}

void defineStored(StoreInst &store) {
    IRBuilder<> builder(&store);
    Value *value = store.getValueOperand();
    if (value->getType()->isPointerTy() && (accessesVtablePointer(store) || storesLookedUpSymbol(store))) {
        emitEvent(builder, Event::Define, {store.getPointerOperand(), value});
        return;
    }
    // The result of a consteval call is stored as a constant, whose vtable pointers have no tag.
    auto *constant = dyn_cast<Constant>(value);
    if (constant && (isa<GEPOperator>(constant) || isa<ConstantAggregate>(constant)))
        defineCodePointers(builder, store.getPointerOperand(), constant);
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
            if (store->getPointerAddressSpace() == 0)
                defineStored(*store);
        } else if (auto *copy = dyn_cast<MemCpyInst>(&instruction)) {
            defineFromConstant(*copy);
        } else if (calls(&instruction, "__dynamic_cast")) {
            checkDynamicCast(cast<CallBase>(instruction), descriptions);
        }
    }
    function.removeFnAttr(ignoredAttribute);
}

} // namespace bailey
