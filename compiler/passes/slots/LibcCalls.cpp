// The libc functions that move, free or look up memory that may hold slots.
#include "libc/Effects.h"
#include "libc/Names.h"
#include "passes/Support.h"
#include "passes/slots/Slots.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr StringLiteral carriesAttribute = "bailey-carries";

struct Wrapper {
    StringLiteral name;
    StringLiteral runtimeName;
    unsigned parameters;
};

// Each wrapper takes the function's arguments, and then the function, so that --wrap and preloading still apply.
constexpr Wrapper wrappers[] = {
    {"free", "__bailey_free", 1},   {"realloc", "__bailey_realloc", 2}, {"reallocarray", "__bailey_reallocarray", 3},
    {"qsort", "__bailey_qsort", 4}, {"qsort_r", "__bailey_qsort_r", 5}, {"mmap", "__bailey_mmap", 6},
    {"mmap64", "__bailey_mmap", 6}, {"munmap", "__bailey_munmap", 2},   {"mremap", "__bailey_mremap", 5},
    {"shmat", "__bailey_shmat", 3}, {"shmdt", "__bailey_shmdt", 1},
};

Function *declared(Module &module, StringRef name) {
    Function *function = module.getFunction(name);
    return function && function->isDeclarationForLinker() && !function->hasExternalWeakLinkage() ? function : nullptr;
}

SmallVector<CallBase *> directCalls(Function *function) {
    SmallVector<CallBase *> calls = callsTo(function);
    erase_if(calls, [](const CallBase *call) { return call->isMustTailCall(); });
    return calls;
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
    replaceAndErase(call, replacement);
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

// The libc function that the call is, or will be made; empty if it is no copy that the runtime should make.
StringRef copierOf(const CallInst &copy) {
    const Function *function = copy.getCalledFunction();
    if (!function || !function->isDeclaration() || copy.isMustTailCall())
        return "";
    Intrinsic::ID intrinsic = function->getIntrinsicID();
    LibcName name(intrinsic == Intrinsic::memcpy    ? "memcpy"
                  : intrinsic == Intrinsic::memmove ? "memmove"
                                                    : function->getName());
    Type *pointer = PointerType::getUnqual(copy.getContext());
    bool fits = is_contained(libcCopiers, name.base) && name.isExported() && copy.arg_size() >= 3 &&
                copy.getArgOperand(0)->getType() == pointer && copy.getArgOperand(1)->getType() == pointer &&
                copy.getArgOperand(2)->getType()->isIntegerTy() && (copy.use_empty() || copy.getType() == pointer);
    return fits && !isExpandedInline(copy) ? name.base : "";
}

// The copy's own event, if that covers all of it, and nothing in between can tell the two apart.
CallInst *carryFor(CallInst &copy) {
    for (Instruction *earlier = copy.getPrevNode(); earlier; earlier = earlier->getPrevNode()) {
        auto *call = dyn_cast<CallInst>(earlier);
        if (call && eventOf(call) == Event::Carry && std::equal(call->arg_begin(), call->arg_end(), copy.arg_begin()))
            return call;
        if (earlier->mayWriteToMemory() || (call && !isa<IntrinsicInst>(call)))
            return nullptr;
    }
    return nullptr;
}

// This copy has had its event. The runtime's memcpy, which is for foreign callers, would carry the records again, and
// with no regard for an array's bounds.
void wrapCopy(CallInst &copy, StringRef name) {
    IRBuilder<> builder(&copy);
    PointerType *pointer = builder.getPtrTy();
    Value *size = builder.CreateZExt(copy.getArgOperand(2), builder.getInt64Ty());
    if (LibcName(copy.getCalledOperand()->getName()).isFortified) {
        afterAllocas(*copy.getFunction());
        Value *overflows = builder.CreateICmpUGT(size, copy.getArgOperand(3));
        builder.SetInsertPoint(SplitBlockAndInsertIfThen(overflows, copy.getIterator(), true));
        callRuntime(builder, "__chk_fail", builder.getVoidTy(), {});
        builder.SetInsertPoint(&copy);
    }
    Value *named = copy.getModule()->getOrInsertFunction(name, pointer, pointer, pointer, size->getType()).getCallee();
    CallInst *call =
        callRuntime(builder, copy.hasFnAttr(carriesAttribute) ? "__bailey_carry_and_copy" : "__bailey_copy", pointer,
                    {copy.getArgOperand(0), copy.getArgOperand(1), size, named});
    if (!copy.use_empty())
        copy.replaceAllUsesWith(call);
    copy.eraseFromParent();
}

// A call that must stay a jump, as in guard's thunks, cannot be given a wrapper's extra argument.
void standInForJumps(Module &module) {
    SmallVector<StringRef> names{"realloc", "reallocarray", "qsort", "qsort_r"};
    append_range(names, libcCopiers);
    append_range(names, libcLongJumps);
    for (StringRef name : names) {
        Function *function = declared(module, name);
        for (CallBase *jump : callsTo(function)) {
            if (!jump->isMustTailCall())
                continue;
            IRBuilder<> builder(jump);
            jump->setCalledOperand(emitEvent(builder, Event::StandIn, {function}));
        }
    }
}

} // namespace

void joinCarriesToCopies(Function &function) {
    for (CallInst *copy : instructionsOf<CallInst>(function)) {
        StringRef name = copierOf(*copy);
        if (CallInst *carry = name == "memcpy" || name == "memmove" ? carryFor(*copy) : nullptr) {
            copy->addFnAttr(Attribute::get(function.getContext(), carriesAttribute));
            carry->eraseFromParent();
        }
    }
}

void wrapCopies(Module &module) {
    for (Function &function : module)
        for (CallInst *copy : instructionsOf<CallInst>(function))
            if (StringRef name = copierOf(*copy); !name.empty())
                wrapCopy(*copy, name);
}

void wrapLibcCalls(Module &module) {
    for (const Wrapper &wrapper : wrappers)
        for (CallBase *call : directCalls(declared(module, wrapper.name)))
            callWrapper(*call, wrapper);
    standInForJumps(module);
    // Not wrapped, because they look at their caller's address.
    for (StringRef name : {"dlsym", "dlvsym", "dlopen", "dlmopen"}) {
        for (CallBase *call : directCalls(module.getFunction(name))) {
            IRBuilder<> builder(afterCall(*call));
            if (call->getType()->isPointerTy())
                callRuntime(builder, name.ends_with("sym") ? "__bailey_note_entry" : "__bailey_note_opened",
                            builder.getVoidTy(), {call});
        }
    }
}

} // namespace bailey
