// Events for what has no expression to mark, and is recognised in the IR instead.
#include "passes/Sites.h"
#include "passes/Support.h"
#include "passes/slots/Slots.h"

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

Site vtableSiteOf(const LoadInst *load) {
    const Function &function = *load->getFunction();
    Site site = siteOf(*load);
    // An ignore list entry with these characters in it would not match the name itself.
    bool isPlain = StringRef(readableName(function)).find_first_of("()[]{}'$= *") == StringRef::npos;
    // The name that lists are matched against has the arguments of a class template, but not a function template's.
    std::string pattern = readableName(function, "<*>");
    if (StringRef(pattern).ends_with("<*>"))
        pattern.resize(pattern.rfind('<'));
    site.names = namesOf(function);
    // The first name is the mangled one that lists are matched against, where lambdas may be numbered otherwise.
    std::string mangled = site.names.empty() ? "fun:" + function.getName().str() : site.names.front().text;
    site.ignoreEntry = isPlain ? "fun:" + pattern : mangled;
    return site;
}

// The loads of functions from a vtable, or from a place in it.
void collectMethods(Value *entry, SmallVectorImpl<LoadInst *> &methods) {
    for (User *user : entry->users()) {
        auto *step = dyn_cast<GetElementPtrInst>(user);
        auto *index = step ? dyn_cast<ConstantInt>(step->getOperand(1)) : nullptr;
        if (step && !(index && index->isNegative()))
            collectMethods(step, methods);
        if (auto *method = dyn_cast<LoadInst>(user); method && method->getType()->isPointerTy())
            methods.push_back(method);
    }
}

Value *checkVtable(LoadInst *load, Descriptions &descriptions) {
    Site site = vtableSiteOf(load);
    SmallVector<LoadInst *> methods;
    collectMethods(load, methods);
    for (const LoadInst *method : methods) {
        APInt offset(addressBits, 0);
        const Value *base =
            method->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset,
                                                                           /*AllowNonInbounds=*/true);
        site.methods.push_back(base == load ? static_cast<int32_t>(offset.getSExtValue()) : BAILEY_UNKNOWN_METHOD);
    }
    IRBuilder<> builder(load->getNextNode());
    builder.SetCurrentDebugLocation(load->getDebugLoc());
    return emitEvent(builder, Event::CheckVtable, {load->getPointerOperand(), load, descriptions.of(site)});
}

// Where an ignore list allows any table, what is checked is each method that is read from it.
void checkMethods(LoadInst *vtable, Descriptions &descriptions) {
    SmallVector<LoadInst *> methods;
    collectMethods(vtable, methods);
    for (LoadInst *method : methods) {
        IRBuilder<> builder(method->getNextNode());
        Value *checked =
            emitEvent(builder, Event::CheckMethod, {method, vtable, descriptions.of(vtableSiteOf(vtable))});
        method->replaceUsesWithIf(checked, [&](Use &use) { return use.getUser() != checked; });
    }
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
    const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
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
    if (codePointersIn(*constant->getInitializer(), copy.getDataLayout()).size() <= mostDefinitionsInline)
        defineCodePointers(builder, copy.getRawDest(), constant->getInitializer());
    else
        emitEvent(builder, Event::Carry,
                  {copy.getRawDest(), constant, builder.CreateZExt(copy.getLength(), builder.getInt64Ty())});
}

// Loaders fill tables of functions through whatever pointer is at hand.
bool storesLookedUpSymbol(const StoreInst &store) {
    return isCallTo(store.getValueOperand(), "dlsym") || isCallTo(store.getValueOperand(), "dlvsym");
}

void defineStored(StoreInst &store) {
    IRBuilder<> builder(&store);
    Value *value = store.getValueOperand();
    if (value->getType() == builder.getPtrTy() && (accessesVtablePointer(store) || storesLookedUpSymbol(store))) {
        emitEvent(builder, Event::Define, {store.getPointerOperand(), value});
        return;
    }
    // The result of a consteval call is stored as a constant, whose vtable pointers have no tag.
    auto *constant = dyn_cast<Constant>(value);
    if (constant && (isa<GEPOperator>(constant) || isa<ConstantAggregate>(constant)))
        defineCodePointers(builder, store.getPointerOperand(), constant);
}

// Stores of function pointers have their own events.
void adoptWrites(Function &function) {
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
        auto *store = dyn_cast<StoreInst>(instruction);
        if (store && store->getPointerAddressSpace() == 0 &&
            !store->getValueOperand()->getType()->isFloatingPointTy() &&
            !(store->getPrevNode() && eventOf(store->getPrevNode()) == Event::Define))
            adoptStore(*store, store->getValueOperand()->getType() == store->getPointerOperandType());
        if (auto *copy = dyn_cast<MemTransferInst>(instruction); copy && copy->getDestAddressSpace() == 0) {
            IRBuilder<> builder(copy->getNextNode());
            emitEvent(builder, Event::AdoptRange,
                      {copy->getRawDest(), builder.CreateZExt(copy->getLength(), builder.getInt64Ty())});
        }
    }
}

} // namespace

void adoptStore(StoreInst &store, bool isPointer) {
    IRBuilder<> builder(isPointer ? &store : store.getNextNode());
    Value *value = store.getValueOperand();
    if (isPointer)
        emitEvent(builder, Event::AdoptWord,
                  {store.getPointerOperand(), builder.CreateBitOrPointerCast(value, builder.getPtrTy())});
    else
        emitEvent(
            builder, Event::AdoptRange,
            {store.getPointerOperand(), builder.getInt64(store.getDataLayout().getTypeStoreSize(value->getType()))});
}

void addUnmarkedEvents(Function &function, Descriptions &descriptions) {
    bool isIgnored = function.hasFnAttribute(ignoredAttribute);
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
        if (auto *load = dyn_cast<LoadInst>(&instruction)) {
            if (!accessesVtablePointer(*load) || load->getPointerAddressSpace() != 0)
                continue;
            if (isIgnored) {
                checkMethods(load, descriptions);
                continue;
            }
            Value *checked = checkVtable(load, descriptions);
            load->replaceUsesWithIf(checked, [&](Use &use) { return use.getUser() != checked; });
        } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
            if (store->getPointerAddressSpace() == 0)
                defineStored(*store);
        } else if (auto *copy = dyn_cast<MemCpyInst>(&instruction)) {
            defineFromConstant(*copy);
        } else if (isCallTo(&instruction, "__dynamic_cast") && !isIgnored) {
            checkDynamicCast(cast<CallBase>(instruction), descriptions);
        }
    }
    if (function.hasFnAttribute(trustedWriterAttribute))
        adoptWrites(function);
    function.removeFnAttr(ignoredAttribute);
    function.removeFnAttr(trustedWriterAttribute);
}

} // namespace bailey
