// The libc functions that move, free or look up memory that may hold slots.
#include "guard/Guard.h"
#include "passes/Passes.h"
#include "passes/Support.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey {
namespace {

struct Wrapper {
    StringLiteral name;
    StringLiteral runtimeName;
    unsigned parameters;
    // Whether a pointer to it must also lead to the wrapper. For the others a missed call loses no record.
    bool wrapAddress;
};

// Each wrapper takes the function's arguments, and then the function, so that --wrap and preloading still apply.
constexpr Wrapper wrappers[] = {
    {"free", "__bailey_free", 1, false},
    {"realloc", "__bailey_realloc", 2, true},
    {"reallocarray", "__bailey_reallocarray", 3, true},
    {"qsort", "__bailey_qsort", 4, true},
    {"qsort_r", "__bailey_qsort_r", 5, true},
    {"mmap", "__bailey_mmap", 6, false},
    {"mmap64", "__bailey_mmap", 6, false},
    {"munmap", "__bailey_munmap", 2, false},
    {"mremap", "__bailey_mremap", 5, false},
    {"shmat", "__bailey_shmat", 3, false},
    {"shmdt", "__bailey_shmdt", 1, false},
};

Function *declared(Module &module, StringRef name) {
    Function *function = module.getFunction(name);
    return function && function->isDeclarationForLinker() && !function->hasExternalWeakLinkage() ? function : nullptr;
}

SmallVector<CallBase *> directCalls(Function *function) {
    SmallVector<CallBase *> calls;
    if (function)
        for (Use &use : function->uses())
            if (auto *call = dyn_cast<CallBase>(use.getUser()); call && call->isCallee(&use) && !call->isMustTailCall())
                calls.push_back(call);
    return calls;
}

// A pointer that foreign code made holds the original, and must still compare equal.
void acceptEither(ICmpInst &comparison, Function *original, Function *thunk) {
    auto *twin = cast<ICmpInst>(comparison.clone());
    twin->replaceUsesOfWith(thunk, original);
    IRBuilder<> builder(comparison.getNextNode());
    builder.Insert(twin);
    Value *either = comparison.getPredicate() == ICmpInst::ICMP_EQ ? builder.CreateOr(&comparison, twin)
                                                                   : builder.CreateAnd(&comparison, twin);
    comparison.replaceUsesWithIf(either, [&](Use &use) { return use.getUser() != either; });
}

bool isPointerUse(const Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    // dladdr is asked which library holds the function.
    return !call || !(call->isCallee(&use) || eventOf(call) == Event::Lend ||
                      call->getCalledOperand()->getName().starts_with("dladdr"));
}

// Makes pointers to a function lead to a thunk, and returns the thunk's own call, or null if there are no pointers.
CallInst *redirectAddress(Module &module, StringRef name, unsigned parameters) {
    Function *original = declared(module, name);
    if (!original || original->arg_size() != parameters || original->isVarArg() || !hasPointerUses(*original))
        return nullptr;
    Function *thunk = createThunk(*original, original->getFunctionType());
    redirectPointers(*original, *thunk);

    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", thunk));
    SmallVector<Value *> arguments(make_pointer_range(thunk->args()));
    CallInst *call = builder.CreateCall(original, arguments);
    call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
    return call;
}

void callWrapper(CallBase &call, const Wrapper &wrapper) {
    Module &module = *call.getModule();
    IRBuilder<> builder(&call);
    SmallVector<Value *> arguments(call.args());
    if (wrapper.name == "mremap" && arguments.size() + 1 == wrapper.parameters)
        arguments.push_back(ConstantPointerNull::get(builder.getPtrTy()));
    if (arguments.size() != wrapper.parameters)
        return;
    Value *named = call.getCalledOperand();
    if (wrapper.name == "reallocarray")
        named = module.getOrInsertFunction("realloc", builder.getPtrTy(), builder.getPtrTy(), builder.getInt64Ty())
                    .getCallee();
    arguments.push_back(named);

    CallInst *plain = callRuntime(builder, wrapper.runtimeName, call.getType(), arguments);
    CallBase *replacement = plain;
    // A comparison function may throw.
    if (!call.doesNotThrow())
        plain->removeFnAttr(Attribute::NoUnwind);
    if (auto *invoke = dyn_cast<InvokeInst>(&call)) {
        replacement = builder.CreateInvoke(plain->getFunctionType(), plain->getCalledOperand(), invoke->getNormalDest(),
                                           invoke->getUnwindDest(), arguments);
        plain->eraseFromParent();
    } else {
        plain->setTailCallKind(cast<CallInst>(call).getTailCallKind());
    }
    call.replaceAllUsesWith(replacement);
    call.eraseFromParent();
}

// Whether the back end is sure to make this a few moves, and no call.
bool isExpandedInline(const CallBase &copy) {
    constexpr uint64_t largestOptimised = 64;
    constexpr uint64_t largestUnoptimised = 32;
    const auto *size = dyn_cast<ConstantInt>(copy.getArgOperand(2));
    uint64_t limit = copy.getFunction()->hasOptNone() ? largestUnoptimised
                     : isa<MemCpyInst>(copy)          ? 2 * largestOptimised
                                                      : largestOptimised;
    return isa<IntrinsicInst>(copy) && size && size->getZExtValue() <= limit;
}

// The runtime's memcpy is for foreign callers. It would carry records again, with no regard for an array's bounds.
void copyDirectly(CallInst &copy, uint64_t entry) {
    IRBuilder<> builder(&copy);
    PointerType *pointer = builder.getPtrTy();
    if (copy.arg_size() < 3 || copy.getArgOperand(0)->getType() != pointer ||
        copy.getArgOperand(1)->getType() != pointer || !copy.getArgOperand(2)->getType()->isIntegerTy() ||
        (!copy.use_empty() && copy.getType() != pointer) || isExpandedInline(copy))
        return;
    Value *size = builder.CreateZExt(copy.getArgOperand(2), builder.getInt64Ty());
    if (copy.getCalledOperand()->getName().ends_with("_chk")) {
        afterAllocas(*copy.getFunction());
        Value *overflows = builder.CreateICmpUGT(size, copy.getArgOperand(3));
        builder.SetInsertPoint(SplitBlockAndInsertIfThen(overflows, copy.getIterator(), true));
        callRuntime(builder, "__chk_fail", builder.getVoidTy(), {});
        builder.SetInsertPoint(&copy);
    }
    Value *function =
        builder.CreateLoad(pointer, builder.CreateIntToPtr(builder.getInt64(entry), builder.getPtrTy(gsAddressSpace)));
    CallInst *call = builder.CreateCall(FunctionType::get(pointer, {pointer, pointer, size->getType()}, false),
                                        function, {copy.getArgOperand(0), copy.getArgOperand(1), size});
    call->setDoesNotThrow();
    if (!copy.use_empty())
        copy.replaceAllUsesWith(call);
    copy.eraseFromParent();
}

} // namespace

bool hasPointerUses(const Function &function) {
    return any_of(function.uses(), isPointerUse);
}

std::string thunkName(const Function &original) {
    return (original.getName() + ".bailey" + guard::symbolSuffix(guard::modeOf(*original.getParent()))).str();
}

Function *createThunk(Function &original, FunctionType *type) {
    Module &module = *original.getParent();
    Function *thunk = Function::Create(type, GlobalValue::LinkOnceODRLinkage, thunkName(original), module);
    thunk->setVisibility(GlobalValue::HiddenVisibility);
    thunk->setComdat(module.getOrInsertComdat(thunk->getName()));
    thunk->setUWTableKind(UWTableKind::Default);
    return thunk;
}

void redirectPointers(Function &original, Function &thunk) {
    SmallVector<ICmpInst *> comparisons;
    for (User *user : original.users())
        if (auto *comparison = dyn_cast<ICmpInst>(user); comparison && comparison->isEquality())
            comparisons.push_back(comparison);
    original.replaceUsesWithIf(&thunk, isPointerUse);
    for (ICmpInst *comparison : comparisons)
        acceptEither(*comparison, &original, &thunk);
}

void bypassCopyInterposer(Module &module) {
    for (Function &function : module) {
        auto is = [&](Intrinsic::ID intrinsic, StringRef name, StringRef checked) {
            return function.getIntrinsicID() == intrinsic || function.getName() == name ||
                   function.getName() == checked;
        };
        bool moves = is(Intrinsic::memmove, "memmove", "__memmove_chk");
        if (function.isDeclaration() && (moves || is(Intrinsic::memcpy, "memcpy", "__memcpy_chk")))
            for (CallBase *call : directCalls(&function))
                if (auto *plain = dyn_cast<CallInst>(call))
                    copyDirectly(*plain, moves ? BAILEY_MEMMOVE : BAILEY_MEMCPY);
    }
}

void wrapLibcAddresses(Module &module, Descriptions &descriptions) {
    for (const Wrapper &wrapper : wrappers)
        if (wrapper.wrapAddress)
            redirectAddress(module, wrapper.name, wrapper.parameters);
    for (StringRef name : {"memcpy", "memmove", "mempcpy"}) {
        if (CallInst *call = redirectAddress(module, name, 3)) {
            IRBuilder<> builder(call);
            emitEvent(builder, Event::Carry,
                      {call->getArgOperand(0), call->getArgOperand(1),
                       builder.CreateZExt(call->getArgOperand(2), builder.getInt64Ty())});
        }
    }
    for (StringRef name : {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"}) {
        if (CallInst *call = redirectAddress(module, name, 2)) {
            IRBuilder<> builder(call);
            Site site{"a call through a pointer to " + name.str(), module.getSourceFileName(), 0, {}};
            callRuntime(builder, "__bailey_jump_buffer_check", builder.getVoidTy(),
                        {call->getArgOperand(0), descriptions.of(site)});
        }
    }
}

void wrapLibcCalls(Module &module) {
    for (const Wrapper &wrapper : wrappers)
        for (CallBase *call : directCalls(declared(module, wrapper.name)))
            callWrapper(*call, wrapper);
    // Not wrapped, because they look at their caller's address.
    for (StringRef name : {"dlsym", "dlvsym"}) {
        for (CallBase *call : directCalls(module.getFunction(name))) {
            IRBuilder<> builder(afterCall(*call));
            if (call->getType()->isPointerTy())
                callRuntime(builder, "__bailey_note_entry", builder.getVoidTy(), {call});
        }
    }
}

} // namespace bailey
