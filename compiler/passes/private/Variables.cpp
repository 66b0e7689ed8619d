// Turns each variable and literal into an image that the runtime copies into its region, and emits the unit's tables.
// The structs built here are those of runtime/abi/private.h.
#include "passes/private/Steps.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <abi/private.h>

using namespace llvm;

namespace bailey::confine {
namespace {

constexpr StringLiteral ownPrefix = "bailey.";
constexpr uint64_t largestVariable = uint64_t{1} << 31;

using Descriptors = MapVector<GlobalVariable *, GlobalVariable *>;

bool isProgramData(const GlobalVariable &variable) {
    return !variable.getName().starts_with("llvm.") && !variable.getName().starts_with(ownPrefix) &&
           variable.getSection() != "llvm.metadata";
}

StringRef labelsOf(const GlobalVariable &variable) {
    return variable.getAttribute(labelsAttribute).getValueAsString();
}

void refuse(const GlobalValue &variable, const Twine &problem) {
    variable.getContext().emitError("bailey: -fbailey-private cannot place '" + symbolOf(variable) +
                                    "' in a region: " + problem);
}

Constant *emitArray(Module &module, ArrayRef<Constant *> rows) {
    if (rows.empty())
        return Constant::getNullValue(PointerType::getUnqual(module.getContext()));
    return emitTable(module, ConstantArray::get(ArrayType::get(rows[0]->getType(), rows.size()), rows));
}

void findVariables(Constant &constant, SmallVectorImpl<GlobalVariable *> &found) {
    if (auto *variable = dyn_cast<GlobalVariable>(&constant))
        found.push_back(variable);
    else if (isa<ConstantExpr>(constant))
        for (Value *operand : constant.operands())
            findVariables(*cast<Constant>(operand), found);
}

void findFixups(GlobalVariable &variable, Constant &part, uint64_t offset, const Descriptors &descriptors,
                std::vector<Constant *> &fixups) {
    const DataLayout &layout = variable.getDataLayout();
    if (isa<ConstantAggregate>(part)) {
        auto *record = dyn_cast<StructType>(part.getType());
        for (auto [index, element] : enumerate(part.operands()))
            findFixups(variable, *cast<Constant>(element),
                       offset + (record ? layout.getStructLayout(record)->getElementOffset(index).getFixedValue()
                                        : index * layout.getTypeAllocSize(element->getType()).getFixedValue()),
                       descriptors, fixups);
        return;
    }
    SmallVector<GlobalVariable *, 1> targets;
    findVariables(part, targets);
    if (targets.empty())
        return;
    if (targets.size() > 1 || layout.getTypeAllocSize(part.getType()) != sizeof(void *))
        refuse(variable, "its initial value has an address that is not a whole pointer");
    else
        fixups.push_back(ConstantStruct::getAnon(
            {ConstantInt::get(Type::getInt64Ty(part.getContext()), offset), descriptors.lookup(targets[0])}));
}

GlobalVariable *declareDescriptor(GlobalVariable &variable) {
    Type *pointer = PointerType::getUnqual(variable.getContext());
    Type *number = Type::getInt32Ty(variable.getContext());
    auto *type = StructType::get(pointer, pointer, pointer, pointer, number, number, number, number);
    GlobalValue::LinkageTypes linkage = variable.getLinkage();
    if (variable.hasCommonLinkage() || variable.hasLinkOnceLinkage())
        linkage = GlobalValue::WeakAnyLinkage;
    else if (variable.hasAvailableExternallyLinkage())
        linkage = GlobalValue::ExternalLinkage;
    auto *descriptor =
        new GlobalVariable(*variable.getParent(), type, false, linkage, nullptr, symbolOf(variable) + ".bailey");
    descriptor->setVisibility(variable.getVisibility());
    return descriptor;
}

void defineDescriptor(GlobalVariable &variable, const Descriptors &descriptors) {
    Module &module = *variable.getParent();
    IRBuilder<> builder(module.getContext());
    const DataLayout &layout = module.getDataLayout();
    uint64_t bytes = layout.getTypeAllocSize(variable.getValueType());
    if (bytes >= largestVariable)
        refuse(variable, "it is 2 GiB or more");
    if (variable.hasSection())
        refuse(variable, "it has a section of its own");
    Constant *null = Constant::getNullValue(builder.getPtrTy());
    Constant *value = variable.getInitializer();
    std::vector<Constant *> fixups;
    findFixups(variable, *value, 0, descriptors, fixups);
    Constant *image = null;
    if (!value->isNullValue() && !isa<UndefValue>(value)) {
        GlobalVariable *table = emitTable(module, value);
        // The verifier takes read-only data for public.
        if (variable.hasAttribute(secretMark)) {
            table->setConstant(false);
            table->setSection("bailey_private_images");
        }
        image = table;
    }
    uint32_t flags = (variable.hasAttribute(secretMark) ? BAILEY_VARIABLE_PRIVATE : 0) |
                     (variable.isConstant() ? BAILEY_VARIABLE_CONSTANT : 0) |
                     (variable.isThreadLocal() ? BAILEY_VARIABLE_THREAD_LOCAL : 0);
    GlobalVariable *descriptor = descriptors.lookup(&variable);
    descriptor->setInitializer(
        ConstantStruct::getAnon({null, image, emitArray(module, fixups),
                                 labelsOf(variable).empty() ? null : emitText(module, labelsOf(variable)),
                                 builder.getInt32(bytes), builder.getInt32(layout.getPreferredAlign(&variable).value()),
                                 builder.getInt32(fixups.size()), builder.getInt32(flags)}));

    SmallVector<DIGlobalVariableExpression *, 1> described;
    variable.getDebugInfo(described);
    for (const DIGlobalVariableExpression *entry : described)
        if (!variable.isThreadLocal() && entry->getExpression()->getNumElements() == 0)
            descriptor->addDebugInfo(
                DIGlobalVariableExpression::get(module.getContext(), entry->getVariable(),
                                                DIExpression::get(module.getContext(), {dwarf::DW_OP_deref})));
}

Value *loadAddress(Instruction &before, GlobalVariable &slot) {
    IRBuilder<> builder(&before);
    LoadInst *address = builder.CreateLoad(builder.getPtrTy(), &slot);
    // Atomic, or the back end would turn a choice between two such loads into one load from a computed address.
    address->setAtomic(AtomicOrdering::Unordered);
    address->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(slot.getContext(), {}));
    return address;
}

void rewriteUses(GlobalVariable &variable, GlobalVariable &descriptor, UnitTables &tables) {
    SmallVector<Use *> uses;
    for (Use &use : variable.uses())
        if (isa<Instruction>(use.getUser()))
            uses.push_back(&use);
    if (uses.empty())
        return;
    Module &module = *variable.getParent();
    PointerType *pointer = PointerType::getUnqual(module.getContext());
    auto *slot = new GlobalVariable(module, pointer, false, GlobalValue::PrivateLinkage,
                                    Constant::getNullValue(pointer), ownPrefix + "address");
    slot->setSection(slotSection);
    slot->setExternallyInitialized(true);
    tables.uses.push_back(ConstantStruct::getAnon({slot, &descriptor}));
    // A phi must have one value for each block, however many edges come from it.
    DenseMap<BasicBlock *, Value *> atEnd;
    for (Use *use : uses) {
        auto *user = cast<Instruction>(use->getUser());
        if (auto *phi = dyn_cast<PHINode>(user)) {
            Value *&address = atEnd[phi->getIncomingBlock(*use)];
            if (!address)
                address = loadAddress(*phi->getIncomingBlock(*use)->getTerminator(), *slot);
            use->set(address);
        } else if (variable.isThreadLocal()) {
            Value *number = loadAddress(*user, *slot);
            use->set(IRBuilder<>(user).CreateCall(
                module.getOrInsertFunction("__bailey_private_thread_local", pointer, pointer), number));
            if (auto *call = dyn_cast<IntrinsicInst>(user);
                call && call->getIntrinsicID() == Intrinsic::threadlocal_address)
                replaceAndErase(*call, use->get());
        } else {
            use->set(loadAddress(*user, *slot));
        }
    }
}

Constant *rowOf(const UnitTables::Import &import) {
    const auto *function = dyn_cast<Function>(import.target->getAliaseeObject());
    bool isTrusted = function && function->hasFnAttribute(trustedAttribute);
    Module &module = *import.target->getParent();
    return ConstantStruct::getAnon({import.target, emitText(module, import.name + '\0' + import.labels),
                                    ConstantInt::get(Type::getInt64Ty(module.getContext()),
                                                     isTrusted ? BAILEY_IMPORT_TRUSTED : function != nullptr)});
}

// Every unit has this constructor, and the linker keeps one.
void emitLoader(Module &module) {
    IRBuilder<> builder(module.getContext());
    auto *loader = Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::LinkOnceODRLinkage,
                                    "__bailey_private_load_units", module);
    loader->setSection(BAILEY_TRUSTED_SECTION);
    loader->setVisibility(GlobalValue::HiddenVisibility);
    loader->setComdat(module.getOrInsertComdat(loader->getName()));
    auto boundary = [&](StringRef name) {
        auto *symbol = cast<GlobalVariable>(module.getOrInsertGlobal(name, builder.getInt8Ty()));
        symbol->setVisibility(GlobalValue::HiddenVisibility);
        return symbol;
    };
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", loader));
    builder.CreateCall(module.getOrInsertFunction("__bailey_private_load", builder.getVoidTy(), builder.getPtrTy(),
                                                  builder.getPtrTy()),
                       {boundary("__start_bailey_private_units"), boundary("__stop_bailey_private_units")});
    builder.CreateRetVoid();
    appendToGlobalCtors(module, loader, /*Priority=*/0, loader);
}

} // namespace

GlobalVariable *emitTable(Module &module, Constant *contents) {
    return newConstant(module, contents, ownPrefix + "table",
                       module.getDataLayout().getABITypeAlign(contents->getType()));
}

GlobalVariable *emitText(Module &module, const Twine &text) {
    return emitTable(module, ConstantDataArray::getString(module.getContext(), text.str()));
}

void placeVariables(Module &module, UnitTables &tables) {
    removeFromUsedLists(module, [](Constant *used) { return isa<GlobalVariable>(used); });
    for (GlobalAlias &alias : make_early_inc_range(module.aliases())) {
        if (isa_and_nonnull<GlobalVariable>(alias.getAliaseeObject())) {
            refuse(alias, "it is an alias");
            alias.replaceAllUsesWith(alias.getAliasee());
            alias.eraseFromParent();
        }
    }
    Descriptors descriptors;
    for (GlobalVariable *variable : to_vector(make_pointer_range(module.globals()))) {
        variable->removeDeadConstantUsers();
        if (isProgramData(*variable) && !(variable->isDeclaration() && variable->use_empty()))
            descriptors[variable] = declareDescriptor(*variable);
    }
    for (auto [variable, descriptor] : descriptors) {
        if (!variable->isDeclarationForLinker())
            defineDescriptor(*variable, descriptors);
        if (variable->isDeclarationForLinker() || descriptor->isWeakForLinker())
            tables.imports.push_back({descriptor, symbolOf(*variable).str(), labelsOf(*variable).str()});
        convertUsersOfConstantsToInstructions({variable});
        rewriteUses(*variable, *descriptor, tables);
    }
    // What is left of an address in an image is its addend.
    for (auto [variable, descriptor] : descriptors) {
        variable->replaceAllUsesWith(Constant::getNullValue(variable->getType()));
        variable->eraseFromParent();
    }
}

void emitUnit(Module &module, const UnitTables &tables) {
    IRBuilder<> builder(module.getContext());
    GlobalVariable *unit = emitTable(
        module,
        ConstantStruct::getAnon({builder.getInt32(BAILEY_PRIVATE_ABI_VERSION), builder.getInt32(tables.uses.size()),
                                 builder.getInt64(tables.imports.size()), emitArray(module, tables.uses),
                                 emitArray(module, to_vector(map_range(tables.imports, rowOf))),
                                 emitText(module, module.getSourceFileName())}));
    unit->setSection("bailey_private_units");
    appendToUsed(module, unit);
    emitLoader(module);
}

} // namespace bailey::confine
