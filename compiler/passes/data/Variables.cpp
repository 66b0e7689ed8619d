// Where the records of variables with checked data begin and end.
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/data/DataBuilder.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace bailey {
namespace {

void collectInstructions(Value &value, SmallVectorImpl<Instruction *> &found) {
    for (User *user : value.users()) {
        auto *call = dyn_cast<CallBase>(user);
        if (isa<ConstantExpr>(user) || (call && call->getIntrinsicID() == Intrinsic::threadlocal_address))
            collectInstructions(*user, found);
        else if (auto *instruction = dyn_cast<Instruction>(user))
            found.push_back(instruction);
    }
}

// A global's initialiser is a function of its own. A static local's ends by setting the C++ ABI's flag for it.
SetVector<Instruction *> endsOfInitialiser(GlobalVariable &variable) {
    SetVector<Instruction *> ends;
    SmallVector<Instruction *> users;
    StringRef name = variable.getName();
    GlobalVariable *guard = variable.getParent()->getNamedGlobal(("_ZGV" + name.drop_front(2)).str());
    if (guard && name.starts_with("_ZZ")) {
        collectInstructions(*guard, users);
        for (Instruction *user : users)
            if (isCallTo(user, "__cxa_guard_release") || isa<StoreInst>(user))
                ends.insert(user);
        return ends;
    }
    collectInstructions(variable, users);
    for (Instruction *user : users)
        if (user->getFunction()->getName().starts_with("__cxx_global_var_init"))
            for (Instruction *exit : exitsOf(*user->getFunction()))
                ends.insert(exit);
    return ends;
}

bool isUnnamedObject(const GlobalVariable &variable) {
    return !variable.isDeclaration() && !variable.isThreadLocal() &&
           (variable.getName().starts_with(".compoundliteral") || variable.getName().starts_with("_ZGR"));
}

// Runs before the file's own constructors, and returns where its code goes.
Instruction *addStartFunction(Module &module) {
    IRBuilder<> builder(module.getContext());
    Function *function = Function::createWithDefaultAttr(
        FunctionType::get(builder.getVoidTy(), false), GlobalValue::InternalLinkage, 0, "bailey.define_data", &module);
    appendToGlobalCtors(module, function, 0);
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
    return builder.CreateRetVoid();
}

} // namespace

void localDataToEvents(CallInst *annotation, const Marker &marker, Descriptions &descriptions) {
    Value *object = annotation->getArgOperand(0);
    auto onObject = [&](Instruction *place, Event event) {
        DataBuilder(place, descriptions).onObject(event, object, marker.layout.size, marker.layout);
    };
    if (marker.mark == Mark::DataParameter) {
        onObject(annotation, Event::DefineData);
    } else if (marker.mark == Mark::UnderConstruction) {
        onObject(annotation, Event::OpenData);
    } else if (marker.mark == Mark::DataLocalUnseen) {
        onObject(annotation, Event::OpenData);
        noteRelaxed(*annotation->getModule(), marker.site, "data-lent");
    } else if (isa<AllocaInst, Argument>(object)) {
        for (Instruction *end : endsOfLife(object, *annotation->getFunction()))
            onObject(end, Event::ForgetData);
    }
}

void globalDataToEvents(Module &module, const DataGlobals &globals, Descriptions &descriptions) {
    if (globals.empty())
        return;
    DataBuilder start(addStartFunction(module), descriptions);
    bool hasLiterals = false;
    for (const auto &[variable, marker] : globals) {
        hasLiterals |= marker.mark == Mark::DataInLiterals;
        SetVector<Instruction *> ends;
        if (marker.mark == Mark::DataGlobalSetLater)
            ends = endsOfInitialiser(*variable);
        for (Instruction *end : ends) {
            DataBuilder builder(end, descriptions);
            Value *address = variable;
            if (variable->isThreadLocal())
                address = builder.CreateThreadLocalAddress(variable);
            builder.onRange(Event::DefineData, address, builder.getInt64(marker.layout.size), marker.layout);
        }
        if (marker.layout.empty() || variable->isThreadLocal() || variable->isDeclarationForLinker())
            continue;
        // Its initialiser may read the parts that it has set. One that files share may have run already.
        bool isOpen = !ends.empty() && !variable->isWeakForLinker();
        start.onRange(isOpen ? Event::OpenData : Event::DefineData, variable, start.getInt64(marker.layout.size),
                      marker.layout);
    }
    // Nothing ties an unnamed object to its type, so all its bytes are recorded.
    for (GlobalVariable &variable : module.globals())
        if (hasLiterals && isUnnamedObject(variable))
            start.onRange(Event::DefineData, &variable,
                          start.getInt64(module.getDataLayout().getTypeAllocSize(variable.getValueType())));
}

} // namespace bailey
