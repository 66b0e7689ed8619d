// Makes each function's copy for domains, and the detour that leads to it. Domains.h says why there are two.
#include "passes/Support.h"
#include "passes/guard/Addresses.h"
#include "passes/guard/Domains.h"
#include "passes/guard/Sequences.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace bailey::guard {
namespace {

// A copy's attribute names its original, and the original's names the copy.
constexpr StringLiteral copyAttribute = "bailey-domain-copy-of";
constexpr StringLiteral detourAttribute = "bailey-detour-to";
constexpr StringLiteral sharedAttribute = "bailey-shared-with-domains";

Function *partnerOf(const Function &function, StringRef attribute) {
    return function.getParent()->getFunction(function.getFnAttribute(attribute).getValueAsString());
}

// Whether the function would do in a domain just what it does outside.
bool needsNoCopy(const Function &function, Mode mode) {
    const DataLayout &layout = function.getDataLayout();
    return all_of(instructions(function), [&](const Instruction &instruction) {
        if (isa<LoadInst>(instruction) && !checks(mode, Direction::Read))
            return true;
        if (const Value *address = getLoadStorePointerOperand(&instruction))
            return isNearLocal(const_cast<Value *>(address), wordBytes, layout);
        if (const auto *local = dyn_cast<AllocaInst>(&instruction))
            return local->isStaticAlloca();
        if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
            return intrinsic->doesNotAccessMemory() || intrinsic->isAssumeLikeIntrinsic();
        return !isa<CallBase>(instruction) && !instruction.mayWriteToMemory();
    });
}

// Follows the addresses of a function's labels. If they only ever lead from constant tables to its own jumps, a copy
// can have tables of its own. Otherwise one body might be handed the other's.
class Labels {
public:
    explicit Labels(Function &function) : function(function) {
        for (BasicBlock &block : function)
            if (BlockAddress *address = BlockAddress::lookup(&block))
                stayInside &= follow(*address);
    }

    bool stayInside = true;
    SmallVector<GlobalVariable *> tables;

private:
    bool follow(Value &value) {
        if (!seen.insert(&value).second)
            return true;
        if (auto *table = dyn_cast<GlobalVariable>(&value)) {
            if (!table->isConstant() || !table->hasLocalLinkage())
                return false;
            tables.push_back(table);
        }
        return all_of(value.users(), [&](User *user) {
            if (const auto *instruction = dyn_cast<Instruction>(user))
                return instruction->getFunction() == &function &&
                       isa<GetElementPtrInst, LoadInst, PHINode, SelectInst, IndirectBrInst>(user) && follow(*user);
            return isa<ConstantArray, GlobalVariable, GEPOperator>(user) && follow(*user);
        });
    }

    const Function &function;
    SmallPtrSet<const Value *, 32> seen;
};

// Labels in assembly cannot be defined twice, and LLVM cannot forward a struct on the stack in a detour's jump.
bool canBeCopied(Function &function) {
    auto isUnique = [](const Instruction &instruction) {
        const auto *call = dyn_cast<CallBase>(&instruction);
        const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
        return (call && call->cannotDuplicate()) ||
               (assembly && StringRef(assembly->getAsmString()).find_first_of(":.") != StringRef::npos);
    };
    return is_contained({CallingConv::C, CallingConv::Fast, CallingConv::Cold}, function.getCallingConv()) &&
           !function.hasFnAttribute(sharedAttribute) && none_of(instructions(function), isUnique) &&
           Labels(function).stayInside &&
           none_of(function.args(), [](const Argument &parameter) { return parameter.hasByValAttr(); });
}

// A thunk or an inline function, under a name that only units in this mode use.
bool isSharedAmongGuarded(const Function &function) {
    return function.hasLinkOnceODRLinkage() && function.getName().contains(".bailey");
}

// Whether a call by this name is sure to reach this body, or another guarded one like it.
bool isSurelyGuarded(const Function &function) {
    return !function.isDeclarationForLinker() && !function.hasFnAttribute(Attribute::Naked) &&
           (isSharedAmongGuarded(function) || (function.isDSOLocal() && function.hasExactDefinition()));
}

Function *makeCopy(Function &function) {
    ValueToValueMapTy values;
    SmallVector<std::pair<GlobalVariable *, GlobalVariable *>> tables;
    for (GlobalVariable *table : Labels(function).tables) {
        auto *own = new GlobalVariable(*function.getParent(), table->getValueType(), true, table->getLinkage(), nullptr,
                                       table->getName() + ".domain");
        own->copyAttributesFrom(table);
        values[table] = own;
        tables.emplace_back(table, own);
    }
    Function *copy = CloneFunction(&function, values);
    copy->setName(function.getName() + ".domain");
    if (isSharedAmongGuarded(function)) {
        copy->setComdat(function.getParent()->getOrInsertComdat(copy->getName()));
    } else {
        copy->setLinkage(GlobalValue::InternalLinkage);
        copy->setComdat(function.getComdat());
    }
    for (auto [table, own] : tables) {
        own->setInitializer(MapValue(table->getInitializer(), values));
        own->setComdat(copy->getComdat());
    }
    copy->addFnAttr(copyAttribute, function.getName());
    return copy;
}

// A local function that is only called directly needs none: copies call its copy.
bool needsDetour(const Function &function) {
    return !function.hasLocalLinkage() || any_of(function.uses(), [](const Use &use) {
        return !isCalled(use) || cast<CallBase>(use.getUser())->getFunction()->hasFnAttribute(sharedAttribute);
    });
}

} // namespace

void markAsShared(Function &function) {
    function.addFnAttr(sharedAttribute);
}

bool isDomainCopy(const Function &function) {
    return function.hasFnAttribute(copyAttribute);
}

bool mayRunInDomain(const Function &function) {
    return isDomainCopy(function) || function.hasFnAttribute(sharedAttribute);
}

const Function &originalOf(const Function &function) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a function is never a temporary
    return isDomainCopy(function) ? *partnerOf(function, copyAttribute) : function;
}

bool reachesGuardedCode(const CallBase &call) {
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    return callee && isSurelyGuarded(*callee);
}

void makeDomainCopies(Module &module) {
    SmallVector<std::pair<Function *, Function *>> pairs;
    for (Function *function : to_vector(make_pointer_range(module))) {
        if (function->isDeclarationForLinker() || function->hasFnAttribute(Attribute::Naked) ||
            needsNoCopy(*function, modeOf(module)))
            continue;
        if (!function->hasName())
            function->setName("bailey.unnamed");
        if (canBeCopied(*function))
            pairs.emplace_back(function, makeCopy(*function));
        else
            markAsShared(*function);
    }
    for (auto [function, copy] : pairs) {
        if (isSurelyGuarded(*function))
            for (CallBase *call : callsTo(function))
                if (isDomainCopy(*call->getFunction()))
                    call->setCalledOperand(copy);
        if (needsDetour(*function))
            function->addFnAttr(detourAttribute, copy->getName());
    }
}

void addDetour(Function &function) {
    if (!function.hasFnAttribute(detourAttribute))
        return;
    Function *copy = partnerOf(function, detourAttribute);
    LLVMContext &context = function.getContext();
    Instruction *first = afterAllocas(function);
    BasicBlock *entry = first->getParent();
    BasicBlock *body = entry->splitBasicBlock(first);
    entry->getTerminator()->eraseFromParent();
    BasicBlock *ask = BasicBlock::Create(context, "", &function);
    BasicBlock *jump = BasicBlock::Create(context, "", &function);

    IRBuilder<> builder(entry);
    if (DISubprogram *source = function.getSubprogram())
        builder.SetCurrentDebugLocation(DILocation::get(context, source->getScopeLine(), 0, source));
    MDNode *likely = MDBuilder(context).createLikelyBranchWeights();
    builder.CreateCondBr(haveNoDomains(builder), body, ask, likely);
    builder.SetInsertPoint(ask);
    builder.CreateCondBr(builder.CreateIsNull(currentArena(builder)), body, jump, likely);
    builder.SetInsertPoint(jump);
    SmallVector<Value *> arguments(make_pointer_range(function.args()));
    CallInst *call = builder.CreateCall(copy, arguments);
    call->setAttributes(function.getAttributes().removeFnAttributes(context));
    call->setCallingConv(function.getCallingConv());
    call->setTailCallKind(CallInst::TCK_MustTail);
    call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
}

} // namespace bailey::guard
