// The tables that describe a translation unit to the runtime, and the ELF note that leads to them. See
// runtime/abi/hardened.h.
#include "passes/unit/Unit.h"
#include "common/GuardMode.h"
#include "common/Options.h"
#include "passes/Summary.h"
#include "passes/Support.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace bailey {
namespace {

struct Tables {
    SmallVector<Constant *> initialSlots;
    SmallVector<Constant *> variables;
    SmallVector<Constant *> vtables;
    SmallVector<Constant *> entries;
    SmallSetVector<Constant *, 4> dataFunctions;
    std::string facts;

    // A function that is kept as data is also in an initial slot, so that list needs no test.
    bool empty() const { return initialSlots.empty() && variables.empty() && vtables.empty() && entries.empty(); }
};

constexpr StringLiteral statedFacts = "bailey.facts";

Layout declaredSlotsOf(const GlobalVariable &variable) {
    const MDNode *note = variable.getMetadata(layoutNote);
    return note ? Marker::decode(cast<MDString>(note->getOperand(0))->getString())->layout : Layout();
}

// Clang's own constants have no layout to say what is a slot, and their casts have had no marker.
void addDataFunctions(GlobalVariable &variable, Tables &tables) {
    const DataLayout &layout = variable.getDataLayout();
    DenseSet<uint64_t> slots;
    SmallVector<uint64_t> offsets = codePointersIn(*variable.getInitializer(), layout);
    for (Slot slot : offsets.empty() ? SmallVector<Slot>() : declaredSlotsOf(variable).slots())
        slots.insert(slot.offset);
    for (uint64_t offset : offsets) {
        Constant *value = ConstantFoldLoadFromConst(
            variable.getInitializer(), PointerType::getUnqual(variable.getContext()), APInt(64, offset), layout);
        if (isa_and_nonnull<GlobalValue>(value) && !slots.contains(offset))
            tables.dataFunctions.insert(value);
    }
}

// A local symbol in a group vanishes if the linker picks another file's copy of the group.
bool canBeNamed(const GlobalValue &global) {
    return !global.getName().starts_with("llvm.") && global.getSection() != "llvm.metadata" &&
           global.getAddressSpace() == 0 && !(global.hasLocalLinkage() && global.hasComdat());
}

// Code pointers are plain to see. The front end's layout adds slots that hold something else, such as a sentinel.
SmallVector<uint64_t> initialSlotsOf(GlobalVariable &variable) {
    const DataLayout &layout = variable.getDataLayout();
    Constant *contents = variable.getInitializer();
    SmallVector<uint64_t> offsets = codePointersIn(*contents, layout);
    Layout declared = declaredSlotsOf(variable);
    if (declared.empty() || contents->isNullValue() || declared.size > layout.getTypeAllocSize(contents->getType()))
        return offsets;
    for (Slot slot : declared.slots()) {
        Constant *value = ConstantFoldLoadFromConst(contents, Type::getInt64Ty(variable.getContext()),
                                                    APInt(64, slot.offset), layout);
        if (value && value->isNullValue())
            continue;
        offsets.push_back(slot.offset);
        if (slot.kind == BAILEY_SLOT_MEMBER_POINTER)
            offsets.push_back(slot.offset + wordBytes);
    }
    sort(offsets);
    offsets.erase(llvm::unique(offsets), offsets.end());
    return offsets;
}

void addInitialSlots(GlobalVariable &variable, Tables &tables) {
    IRBuilder<> builder(variable.getContext());
    SmallVector<uint64_t> offsets = initialSlotsOf(variable);
    for (size_t first = 0, count = 0; first < offsets.size(); first += count) {
        uint64_t stride = first + 1 < offsets.size() ? offsets[first + 1] - offsets[first] : 0;
        count = 1;
        while (stride <= UINT32_MAX && first + count < offsets.size() &&
               offsets[first + count] == offsets[first] + (count * stride))
            count++;
        tables.initialSlots.push_back(
            ConstantStruct::getAnon({cast<Constant>(offsetBy(builder, &variable, offsets[first])),
                                     builder.getInt32(count), builder.getInt32(static_cast<uint32_t>(stride))}));
    }
}

// The functions and variables that mention a value.
void collectHolders(Value &value, SetVector<GlobalObject *> &holders) {
    for (User *user : value.users()) {
        if (auto *instruction = dyn_cast<Instruction>(user))
            holders.insert(instruction->getFunction());
        else if (auto *variable = dyn_cast<GlobalVariable>(user))
            holders.insert(variable);
        else if (!isa<GlobalValue>(user))
            collectHolders(*user, holders);
    }
}

// Tables keep alive what they name. So where the linker may drop things one by one, each has tables of its own, which
// go with it. The null owner stands for the whole unit.
using TablesByOwner = MapVector<GlobalObject *, Tables>;

void addEntry(GlobalValue &function, TablesByOwner &tables) {
    SetVector<GlobalObject *> holders;
    if (usesSeparateSections)
        collectHolders(function, holders);
    else
        holders.insert(nullptr);
    for (GlobalObject *holder : holders)
        if (!holder ||
            (!holder->isDeclarationForLinker() && !holder->getName().starts_with("llvm.") && !isVtable(*holder)))
            tables[holder].entries.push_back(&function);
}

TablesByOwner collectTables(Module &module, const AddressTaken &addressTaken) {
    TablesByOwner all;
    // The unit's own tables come first, and exist even if they are empty.
    Tables &whole = all[nullptr];
    for (StringRef fact : takeList(module, statedFacts))
        whole.facts += fact.str() + '\0';
    IRBuilder<> builder(module.getContext());
    for (GlobalVariable &variable : module.globals()) {
        if (variable.isDeclarationForLinker() || variable.isThreadLocal() || !canBeNamed(variable))
            continue;
        Tables &tables = all[usesSeparateSections && !variable.hasCommonLinkage() ? &variable : nullptr];
        uint64_t size = module.getDataLayout().getTypeAllocSize(variable.getValueType());
        auto extent = [&] { return ConstantStruct::getAnon({&variable, builder.getInt64(size)}); };
        if (isVtable(variable))
            tables.vtables.push_back(extent());
        else if (!variable.isConstant() && size >= wordBytes)
            tables.variables.push_back(extent());
        // The other special names are type descriptions and tables of vtables, which no check reads.
        if (!variable.getName().starts_with("_ZT")) {
            addInitialSlots(variable, tables);
            addDataFunctions(variable, tables);
        }
    }
    // A function's own prefix speaks only for this copy of it, and only a local function is sure to be this copy.
    for (GlobalValue &global : module.global_values())
        if (addressTaken.contains(&global) && !(isa<Function>(global) && global.hasLocalLinkage()) &&
            canBeNamed(global))
            addEntry(global, all);
    all.remove_if([](const auto &entry) { return entry.first && entry.second.empty(); });
    return all;
}

GlobalVariable *emitTables(Module &module, const Tables &tables) {
    IRBuilder<> builder(module.getContext());
    SmallVector<Constant *> fields;
    std::initializer_list<ArrayRef<Constant *>> parts = {tables.initialSlots, tables.variables, tables.vtables,
                                                         tables.entries, tables.dataFunctions.getArrayRef()};
    for (ArrayRef<Constant *> part : parts)
        fields.push_back(builder.getInt32(part.size()));
    fields.push_back(builder.getInt32(tables.facts.size()));
    for (ArrayRef<Constant *> part : parts)
        fields.append(part.begin(), part.end());
    fields.push_back(ConstantDataArray::getString(module.getContext(), tables.facts, /*AddNull=*/false));
    return newConstant(module, ConstantStruct::getAnon(fields), "bailey.unit", Align(wordBytes));
}

Constant *noteName(LLVMContext &context) {
    std::string padded(BAILEY_NOTE_NAME);
    padded.resize(alignTo(sizeof BAILEY_NOTE_NAME, 4));
    return ConstantDataArray::getString(context, padded, false);
}

GlobalVariable *emitGuardNote(Module &module, guard::Mode mode) {
    IRBuilder<> builder(module.getContext());
    Constant *contents =
        ConstantStruct::getAnon({builder.getInt32(sizeof BAILEY_NOTE_NAME), builder.getInt32(sizeof(uint32_t)),
                                 builder.getInt32(BAILEY_NOTE_GUARD), noteName(module.getContext()),
                                 builder.getInt32(static_cast<uint32_t>(mode))});
    GlobalVariable *note = newConstant(module, contents, "bailey.note", Align(4));
    note->setSection(".note.bailey");
    return note;
}

GlobalVariable *emitNote(Module &module, GlobalVariable *unit, GlobalObject *owner) {
    IRBuilder<> builder(module.getContext());
    Constant *name = noteName(module.getContext());
    Type *word = builder.getInt32Ty();
    auto *type = StructType::get(word, word, word, name->getType(), word, word);
    auto *note = new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage, nullptr, "bailey.note");
    note->setInitializer(ConstantStruct::get(type, builder.getInt32(sizeof BAILEY_NOTE_NAME),
                                             builder.getInt32(sizeof(bailey_unit_note)),
                                             builder.getInt32(owner ? BAILEY_NOTE_PART : BAILEY_NOTE_UNIT), name,
                                             builder.getInt32(BAILEY_ABI_VERSION), distanceBetween(note, unit)));
    note->setSection(owner ? ".note.bailey_part" : ".note.bailey");
    note->setAlignment(Align(4));
    if (owner) {
        note->setMetadata(LLVMContext::MD_associated, MDNode::get(module.getContext(), ValueAsMetadata::get(owner)));
        note->setComdat(owner->getComdat());
        unit->setComdat(owner->getComdat());
    }
    return note;
}

// A function that tells the runtime of its executable or library. The linker keeps one copy in each.
Function *announcer(Module &module, StringRef runtimeName) {
    IRBuilder<> builder(module.getContext());
    Function *function =
        Function::createWithDefaultAttr(FunctionType::get(builder.getVoidTy(), false), GlobalValue::LinkOnceODRLinkage,
                                        0, runtimeName + ".here", &module);
    function->setVisibility(GlobalValue::HiddenVisibility);
    function->setComdat(module.getOrInsertComdat(function->getName()));
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
    callRuntime(builder, runtimeName, builder.getVoidTy(), {function});
    builder.CreateRetVoid();
    return function;
}

} // namespace

bool stateFact(Module &module, StringRef fact) {
    NamedMDNode *list = module.getOrInsertNamedMetadata(statedFacts);
    MDNode *node = MDNode::get(module.getContext(), MDString::get(module.getContext(), fact));
    if (is_contained(list->operands(), node))
        return false;
    list->addOperand(node);
    return true;
}

void stateFacts(Module &module, const Marker &wordFilled) {
    for (StringRef fact : split(wordFilled.symbol, '\n'))
        if (stateFact(module, fact) && !fact.starts_with("type:"))
            noteRelaxed(module, wordFilled.site, "word-filled", fact.consume_front("field:") ? fact : "");
}

void emitUnit(Module &module, const AddressTaken &addressTaken) {
    SmallVector<GlobalValue *> notes;
    for (const auto &[owner, tables] : collectTables(module, addressTaken))
        notes.push_back(emitNote(module, emitTables(module, tables), owner));
    if (guard::Mode mode = guard::modeOf(module); mode != guard::Mode::None)
        notes.push_back(emitGuardNote(module, mode));
    appendToCompilerUsed(module, notes);
    Function *loaded = announcer(module, "__bailey_module_loaded");
    appendToGlobalCtors(module, loaded, 0, loaded);
    if (module.getPICLevel() != PICLevel::NotPIC && module.getPIELevel() == PIELevel::Default) {
        Function *unloading = announcer(module, "__bailey_module_unloading");
        appendToGlobalDtors(module, unloading, 0, unloading);
    }
}

} // namespace bailey
