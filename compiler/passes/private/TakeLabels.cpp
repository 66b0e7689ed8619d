// The first pass of -fbailey-private. The front end's labels arrive as markers and tables (common/Labels.h), which the
// optimiser would lose. This turns them into an address space for private accesses and attributes on calls.
#include "libc/Effects.h"
#include "passes/private/Private.h"
#include "passes/private/Steps.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace bailey::confine {
namespace {

bool isPrivateAnnotation(const Value *text) {
    StringRef annotation;
    return getConstantStringInfo(text, annotation) && annotation == labels::privateAnnotation;
}

AttributeList withLabels(AttributeList attributes, FunctionType &type, const labels::Signature &signature,
                         const DataLayout &layout) {
    LLVMContext &context = type.getContext();
    if (signature.result.isPrivate && attributes.hasParamAttr(0, Attribute::StructRet))
        attributes = attributes.addParamAttribute(context, 0, secretCopyAttribute);
    else if (signature.result.isPrivate && !type.getReturnType()->isVoidTy())
        attributes = attributes.addRetAttribute(context, Attribute::get(context, secretMark));
    for (auto [parameter, range] : zip(signature.parameters, argumentsOf(signature, type, attributes))) {
        for (unsigned index = range.first; parameter.isPrivate && index < range.first + range.count; index++) {
            Type *copied = attributes.getParamByValType(index);
            if (!copied) {
                attributes = attributes.addParamAttribute(context, index, secretMark);
                continue;
            }
            // The inliner would make a byval copy with public accesses, so the caller makes its own.
            attributes = attributes.removeParamAttribute(context, index, Attribute::ByVal)
                             .addParamAttribute(context, index, secretCopyAttribute,
                                                std::to_string(layout.getTypeAllocSize(copied)));
        }
    }
    return attributes;
}

void labelCall(CallBase &call, const labels::Signature &signature) {
    call.setAttributes(withLabels(call.getAttributes(), *call.getFunctionType(), signature, call.getDataLayout()));
}

bool hasSecretAttributes(const AttributeList &attributes) {
    return any_of(attributes, [](const AttributeSet &set) {
        return set.hasAttribute(secretMark) || set.hasAttribute(secretCopyAttribute);
    });
}

void labelFunction(Function &function, const labels::Declared &declared) {
    function.addFnAttr(labelsAttribute, declared.labels);
    function.setAttributes(withLabels(function.getAttributes(), *function.getFunctionType(), declared.signature,
                                      function.getDataLayout()));
    if (declared.isTrusted)
        function.addFnAttr(Attribute::NoBuiltin);
    for (CallBase *call : callsTo(&function))
        labelCall(*call, declared.signature);
    // If it were inlined into a call through a cast pointer, nothing would compare the labels.
    if (hasSecretAttributes(function.getAttributes()) && function.hasAddressTaken()) {
        function.removeFnAttr(Attribute::AlwaysInline);
        function.addFnAttr(Attribute::NoInline);
    }
}

// The optimiser must not read a secret's initial value, split the variable, or merge it with another.
void makeSecret(GlobalVariable &variable) {
    variable.addAttribute(secretMark);
    variable.setConstant(false);
    variable.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    if (variable.hasInitializer()) {
        variable.setExternallyInitialized(true);
        appendToCompilerUsed(*variable.getParent(), &variable);
    }
}

void labelVariables(Module &module) {
    SmallVector<GlobalVariable *> secrets;
    for (GlobalVariable &variable : module.globals()) {
        auto found = labels::unit.declared.find(variable.getName());
        if (found == labels::unit.declared.end())
            continue;
        variable.addAttribute(labelsAttribute, found->second.labels);
        if (found->second.isPrivate)
            secrets.push_back(&variable);
    }
    if (GlobalVariable *annotations = module.getNamedGlobal("llvm.global.annotations")) {
        for (Value *entry : annotations->getInitializer()->operands())
            if (auto *variable = dyn_cast<GlobalVariable>(cast<User>(entry)->getOperand(0));
                variable && isPrivateAnnotation(cast<User>(entry)->getOperand(1)))
                secrets.push_back(variable);
        annotations->eraseFromParent();
    }
    for (GlobalVariable *secret : secrets)
        makeSecret(*secret);
}

// The assembly that the front end allows leaves an output as the register's last user did.
void checkOutputs(const CallBase &call) {
    for (const InlineAsm::ConstraintInfo &operand : cast<InlineAsm>(call.getCalledOperand())->ParseConstraints())
        if (operand.Type == InlineAsm::isOutput && !operand.isIndirect && !operand.hasMatchingInput())
            refuse(call, "an output that assembly does not set might hold a secret; write '+' in place of '='");
}

class FunctionLabeller {
public:
    explicit FunctionLabeller(Function &function) : function(function), module(*function.getParent()) {}

    void run(PrivateBranches &branches) {
        takeMarks();
        copyStructArguments();
        DenseSet<const Value *> secrets = labelTemporaries();
        separateResults();
        findBranches(secrets, branches);
        hideInitialValues();
        SmallVector<AllocaInst *> scalars = placePrivateLocals();
        for (Instruction &instruction : make_early_inc_range(instructions(function)))
            viewAccesses(instruction);
        removeMarkers();
        if (!function.hasOptNone() && !scalars.empty()) {
            DominatorTree dominators(function);
            PromoteMemToReg(scalars, dominators);
        }
        // A vector has one label, so the vectorisers must not pack a secret beside a public value.
        if (!secrets.empty() || hasPrivateAccess)
            function.addFnAttr(Attribute::NoImplicitFloat);
    }

private:
    static Value *objectOf(Value *pointer) {
        while (auto *offset = dyn_cast<GEPOperator>(pointer))
            pointer = offset->getPointerOperand();
        return pointer;
    }

    bool isPrivatePlace(const Value *pointer, unsigned depth = 0) const {
        pointer = objectOf(const_cast<Value *>(pointer));
        if (const auto *variable = dyn_cast<GlobalVariable>(pointer))
            return variable->hasAttribute(secretMark);
        if (const auto *call = dyn_cast<IntrinsicInst>(pointer))
            return call->getIntrinsicID() == Intrinsic::threadlocal_address && isPrivatePlace(call->getArgOperand(0));
        // Clang initialises arrays in loops.
        if (isa<PHINode>(pointer) && depth < 4)
            return any_of(cast<User>(pointer)->operands(),
                          [&](Value *from) { return isPrivatePlace(from, depth + 1); });
        return objects.contains(pointer) || isCallTo(pointer, labels::privatePlaceMarker);
    }

    void takeMarks() {
        for (Argument &argument : function.args())
            if (function.getAttributes().hasParamAttr(argument.getArgNo(), secretCopyAttribute))
                objects.insert(&argument);
        for (CallBase *call : instructionsOf<CallBase>(function)) {
            if (call->isInlineAsm()) {
                checkOutputs(*call);
            } else if (call->getIntrinsicID() == Intrinsic::var_annotation) {
                if (isPrivateAnnotation(call->getArgOperand(1)))
                    objects.insert(call->getArgOperand(0));
                call->eraseFromParent();
            } else if (isCallTo(call, labels::privateObjectMarker)) {
                objects.insert(objectOf(call->getArgOperand(0)));
                removeMarker(*call);
            } else if (isCallTo(call->getCalledOperand(), labels::calleeMarker)) {
                auto *index = cast<ConstantInt>(cast<CallInst>(call->getCalledOperand())->getArgOperand(1));
                labelCall(*call, labels::unit.calls.at(index->getZExtValue()));
                call->setIsNoInline();
            }
        }
        for (Argument &argument : function.args())
            if (objects.contains(&argument) &&
                !function.getAttributes().hasParamAttr(argument.getArgNo(), secretCopyAttribute))
                moveToPrivateLocal(argument);
    }

    // A parameter that arrives as public, and is later given private data.
    void moveToPrivateLocal(Argument &argument) {
        objects.erase(&argument);
        if (!argument.hasByValAttr())
            return;
        uint64_t bytes = module.getDataLayout().getTypeAllocSize(argument.getParamByValType());
        AllocaInst *copy = newLocal(function, bytes, argument.getParamAlign().value_or(Align(stackAlignment)));
        argument.replaceAllUsesWith(copy);
        IRBuilder<>(copy->getNextNode()).CreateMemCpy(copy, {}, &argument, {}, bytes);
        objects.insert(copy);
    }

    void copyStructArguments() {
        for (CallBase *call : instructionsOf<CallBase>(function)) {
            for (Use &argument : call->args()) {
                unsigned index = argument.getOperandNo();
                Attribute size = call->getAttributes().getParamAttr(index, secretCopyAttribute);
                uint64_t bytes = 0;
                if (!size.isValid())
                    continue;
                if (size.getValueAsString().getAsInteger(10, bytes)) {
                    if (isa<AllocaInst>(objectOf(argument)))
                        objects.insert(objectOf(argument));
                    continue;
                }
                AllocaInst *copy =
                    newLocal(function, bytes, call->getParamAlign(index).value_or(Align(stackAlignment)));
                IRBuilder<>(call).CreateMemCpy(copy, {}, argument, {}, bytes);
                argument = copy;
                objects.insert(copy);
            }
        }
    }

    // A function with a public result writes it to public memory, wherever the caller wants it.
    void separateResults() {
        for (CallBase *call : instructionsOf<CallBase>(function)) {
            if (!call->hasStructRetAttr() || call->getAttributes().hasParamAttr(0, secretCopyAttribute) ||
                !isPrivatePlace(call->getArgOperand(0)))
                continue;
            uint64_t bytes = module.getDataLayout().getTypeAllocSize(call->getParamStructRetType(0));
            AllocaInst *result = newLocal(function, bytes, call->getParamAlign(0).value_or(Align(stackAlignment)));
            IRBuilder<>(call->getNextNode()).CreateMemCpy(call->getArgOperand(0), {}, result, {}, bytes);
            call->setArgOperand(0, result);
        }
    }

    // Clang's temporaries have no expression to mark. One is private if anything private is put in it.
    DenseSet<const Value *> labelTemporaries() {
        while (true) {
            auto secrets = findSecrets(function, [&](const Value *place) { return isPrivatePlace(place); });
            size_t known = objects.size();
            for (Instruction &instruction : instructions(function)) {
                Value *target = nullptr;
                if (auto *store = dyn_cast<StoreInst>(&instruction);
                    store && secrets.contains(store->getValueOperand()))
                    target = store->getPointerOperand();
                if (auto *copy = dyn_cast<MemTransferInst>(&instruction);
                    copy && (isPrivatePlace(copy->getRawSource()) || secrets.contains(copy->getRawSource())))
                    target = copy->getRawDest();
                if (target && isa<AllocaInst>(objectOf(target)))
                    objects.insert(objectOf(target));
            }
            if (objects.size() == known)
                return secrets;
        }
    }

    // Clang copies a local's initial value from a constant of its own making.
    void hideInitialValues() {
        for (CallBase *call : instructionsOf<CallBase>(function)) {
            auto *copy = dyn_cast<MemTransferInst>(call);
            auto *value = copy ? dyn_cast<GlobalVariable>(copy->getRawSource()) : nullptr;
            if (value && value->getName().starts_with("__const.") && isPrivatePlace(copy->getRawDest()))
                makeSecret(*value);
        }
    }

    void findBranches(const DenseSet<const Value *> &secrets, PrivateBranches &branches) {
        for (BasicBlock &block : function) {
            Instruction *last = block.getTerminator();
            if (isa<BranchInst, SwitchInst>(last) && last->getNumSuccessors() > 1 &&
                secrets.contains(last->getOperand(0)))
                branches[&function].push_back(last);
        }
    }

    // Returns those that need no memory: they become values, or at -O0 stay on the machine stack.
    SmallVector<AllocaInst *> placePrivateLocals() {
        SmallVector<AllocaInst *> scalars;
        LLVMContext &context = module.getContext();
        for (AllocaInst *local : instructionsOf<AllocaInst>(function)) {
            if (!objects.contains(local))
                continue;
            if (local->isStaticAlloca() && !local->isArrayAllocation() && isAllocaPromotable(local)) {
                local->setMetadata(secretMark, MDNode::get(context, {}));
                scalars.push_back(local);
                continue;
            }
            FunctionCallee mark = module.getOrInsertFunction(localFunction, Type::getVoidTy(context), local->getType());
            auto *declaration = cast<Function>(mark.getCallee());
            declaration->setOnlyAccessesInaccessibleMemory();
            declaration->setDoesNotThrow();
            declaration->setWillReturn();
            Instruction *next = local->getNextNode();
            while (isa<AllocaInst>(next))
                next = next->getNextNode();
            IRBuilder<>(next).CreateCall(mark, local);
        }
        for (AllocaInst *scalar : scalars)
            objects.erase(scalar);
        return scalars;
    }

    Value *viewOf(IRBuilderBase &builder, Value *pointer) {
        if (auto *offset = dyn_cast<GEPOperator>(pointer))
            return builder.CreateGEP(offset->getSourceElementType(), viewOf(builder, offset->getPointerOperand()),
                                     SmallVector<Value *>(offset->indices()), "", offset->getNoWrapFlags());
        FunctionCallee view =
            module.getOrInsertFunction(viewFunction, builder.getPtrTy(privateSpace), builder.getPtrTy());
        auto *declaration = cast<Function>(view.getCallee());
        declaration->setDoesNotAccessMemory();
        declaration->setDoesNotThrow();
        declaration->setWillReturn();
        declaration->setSpeculatable();
        return builder.CreateCall(view, pointer);
    }

    void viewAccesses(Instruction &instruction) {
        IRBuilder<> builder(&instruction);
        bool changed = false;
        for (Use *address : addressesIn(instruction)) {
            if (address->get()->getType()->getPointerAddressSpace() != 0) {
                refuse(instruction, "-fbailey-private cannot confine an access to another address space");
            } else if (isPrivatePlace(address->get())) {
                address->set(viewOf(builder, address->get()));
                changed = hasPrivateAccess = true;
            }
        }
        auto *bulk = dyn_cast<MemIntrinsic>(&instruction);
        if (!changed || !bulk)
            return;
        // An intrinsic's name says which spaces it works on.
        if (auto *copy = dyn_cast<MemTransferInst>(bulk))
            builder.CreateMemMove(copy->getRawDest(), copy->getDestAlign(), copy->getRawSource(),
                                  copy->getSourceAlign(), copy->getLength(), copy->isVolatile());
        else
            builder.CreateMemSet(bulk->getRawDest(), cast<MemSetInst>(bulk)->getValue(), bulk->getLength(),
                                 bulk->getDestAlign(), bulk->isVolatile());
        bulk->eraseFromParent();
    }

    void removeMarkers() {
        for (CallBase *call : instructionsOf<CallBase>(function))
            if (isCallTo(call, labels::privatePlaceMarker) || isCallTo(call, labels::publicPlaceMarker) ||
                isCallTo(call, labels::calleeMarker))
                removeMarker(*call);
    }

    Function &function;
    Module &module;
    bool hasPrivateAccess = false;
    DenseSet<const Value *> objects; // the private locals and struct parameters
};

void markReturnsTwice(Function &function) {
    function.addFnAttr(Attribute::ReturnsTwice);
    for (User *user : function.users())
        if (auto *call = dyn_cast<CallInst>(user); call && call->getCalledOperand() == &function)
            call->setCanReturnTwice();
}

void restrainOptimiser(Function &function) {
    // A gather takes whole addresses from a vector, where no prefix can shorten them.
    std::string features = function.getFnAttribute("target-features").getValueAsString().str();
    function.addFnAttr("target-features",
                       features + (features.empty() ? "" : ",") + "+prefer-no-gather,+prefer-no-scatter");
    if (function.hasFnAttribute(Attribute::Naked))
        refuse(function, "-fbailey-private cannot confine a naked function; move it to a trusted file");
}

} // namespace

bool takeLabels(Module &module) {
    if (!labels::unit.isLabelled)
        return false;
    labelVariables(module);
    for (Function &function : module)
        if (auto found = labels::unit.declared.find(function.getName()); found != labels::unit.declared.end())
            labelFunction(function, found->second);
    // Under -fno-builtin Clang does not know them.
    for (StringRef name : libcSetJumps)
        if (Function *function = module.getFunction(name))
            markReturnsTwice(*function);
    PrivateBranches branches;
    for (Function &function : module) {
        if (!function.isDeclaration()) {
            restrainOptimiser(function);
            FunctionLabeller(function).run(branches);
        }
    }
    hideConditions(branches);
    return true;
}

} // namespace bailey::confine
