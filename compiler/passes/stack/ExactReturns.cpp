// Keeps a copy of the return address wherever the function may write, and checks the two against each other after.
#include "passes/FastPath.h"
#include "passes/Sites.h"
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/guard/Guard.h"
#include "passes/stack/Exits.h"
#include "passes/stack/ReturnPlan.h"
#include "passes/stack/Stack.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace bailey {
namespace {

Value *returnSlot(IRBuilderBase &builder) {
    return builder.CreateIntrinsic(builder.getPtrTy(), Intrinsic::addressofreturnaddress, {});
}

Value *loadReturnAddress(IRBuilderBase &builder) {
    return builder.CreateLoad(builder.getInt64Ty(), returnSlot(builder), /*isVolatile=*/true);
}

// Assembly, so that no result is worked out once and then kept on the stack.
Value *fromReturnSlot(IRBuilderBase &builder, Type *result, const Twine &text, const Twine &constraints) {
    CallInst *call = emitAssembly(builder, result, text, constraints, {returnSlot(builder)}, /*hasEffects=*/true);
    call->addParamAttr(0, Attribute::get(builder.getContext(), Attribute::ElementType, builder.getInt64Ty()));
    return call;
}

Value *directoryEntry(FastPath &path) {
    return path.loadElement(BAILEY_RETURN_DIRECTORY,
                            fromReturnSlot(path, path.getInt64Ty(),
                                           "leaq $1, $0\n\tshrq $$" + Twine(BAILEY_CHUNK_SHIFT) + ", $0",
                                           "=r,*m,~{flags}"));
}

Value *recordBy(FastPath &path, Value *entry) {
    return path.hidden(path.CreateAdd(path.asNumber(returnSlot(path)), path.CreateShl(entry, 1)));
}

class Keeper {
public:
    Keeper(Function &function, Value *site) : function(function), site(site) {}

    void fill(Kept kept, Instruction *before) {
        if (kept == Kept::InRegister) {
            IRBuilder<> builder(before);
            builder.CreateStore(fromReturnSlot(builder, builder.getDoubleTy(), "movq $1, $0", "=x,*m"), variable());
        } else if (kept == Kept::InTable) {
            FastPath path(before);
            Value *entry = directoryEntry(path);
            path.require(path.CreateIsNeg(entry));
            path.CreateStore(loadReturnAddress(path), recordBy(path, entry), /*isVolatile=*/true);
            path.otherwise();
            callRuntime(path, "__bailey_define_return", path.getVoidTy(), {returnSlot(path)},
                        Convention::KeepsRegisters);
            path.join();
        }
    }

    // The table needs no test, since filling it made sure that it exists.
    void check(Kept kept, Instruction *before) {
        if (kept == Kept::Nowhere)
            return;
        FastPath path(before);
        Value *expected = kept == Kept::InRegister
                              ? takeFromRegister(path)
                              : path.CreateLoad(path.getInt64Ty(), recordBy(path, directoryEntry(path)));
        // Not volatile, so that the comparison can take it from memory. The assembly before it keeps it in its place.
        path.require(path.CreateICmpEQ(expected, path.CreateLoad(path.getInt64Ty(), returnSlot(path))));
        path.otherwise();
        if (kept == Kept::InRegister)
            callRuntime(path, "__bailey_return_changed", path.getVoidTy(), {returnSlot(path), expected, site},
                        Convention::KeepsRegisters);
        else
            callRuntime(path, "__bailey_check_return", path.getVoidTy(), {returnSlot(path), site},
                        Convention::KeepsRegisters);
        path.join();
    }

    // A slow path keeps only the integer registers.
    void carryAcross(CallBase &call) {
        IRBuilder<> builder(&call);
        Value *address = takeFromRegister(builder);
        builder.SetInsertPoint(call.getNextNode());
        builder.CreateStore(
            emitAssembly(builder, builder.getDoubleTy(), "movq $1, $0", "=x,r", {address}, /*hasEffects=*/true),
            variable());
    }

    void finish() {
        DominatorTree dominators(function);
        if (inRegister)
            PromoteMemToReg({inRegister}, dominators);
    }

private:
    AllocaInst *variable() {
        if (!inRegister)
            inRegister =
                IRBuilder<>(&function.getEntryBlock().front()).CreateAlloca(Type::getDoubleTy(function.getContext()));
        return inRegister;
    }

    Value *takeFromRegister(IRBuilderBase &builder) {
        return emitAssembly(builder, builder.getInt64Ty(), "movq $1, $0", "=r,x,~{memory}",
                            {builder.CreateLoad(builder.getDoubleTy(), variable())}, /*hasEffects=*/true);
    }

    Function &function;
    Value *site;
    AllocaInst *inRegister = nullptr;
};

// One place in the code where the copy moves.
struct Change {
    Instruction *before;
    Kept from, to;
};

// Gives the edges that come to a block from one other place a block to share.
void addChangesInto(BasicBlock *block, const ReturnPlan &plan, SmallVectorImpl<Change> &changes) {
    for (Kept from : {Kept::Nowhere, Kept::InRegister, Kept::InTable}) {
        SmallSetVector<BasicBlock *, 4> sources;
        for (BasicBlock *source : predecessors(block))
            if (from != plan.lookup(block) && plan.contains(source) && plan.lookup(source) == from)
                sources.insert(source);
        if (!sources.empty())
            changes.push_back(
                {SplitBlockPredecessors(block, sources.getArrayRef(), "")->getTerminator(), from, plan.lookup(block)});
    }
}

void keepReturnAddress(Function &function, const ReturnPlan &plan, ArrayRef<Instruction *> exits, Value *site) {
    SmallVector<Change> changes{{afterAllocas(function), Kept::Nowhere, plan.lookup(&function.getEntryBlock())}};
    for (Instruction *exit : exits)
        changes.push_back({exit, plan.lookup(exit->getParent()), Kept::Nowhere});
    SmallVector<CallBase *> slowPaths = instructionsOf<CallBase>(function);
    erase_if(slowPaths, [&](const CallBase *call) {
        return !isSlowPath(call) || plan.lookup(call->getParent()) != Kept::InRegister;
    });
    for (BasicBlock *block : to_vector(make_pointer_range(function)))
        if (plan.contains(block))
            addChangesInto(block, plan, changes);

    Keeper keeper(function, site);
    for (const Change &change : changes) {
        keeper.check(change.from, change.before);
        keeper.fill(change.to, change.before);
    }
    for (CallBase *call : slowPaths)
        keeper.carryAcross(*call);
    keeper.finish();
    keepOwnFrame(function);
}

} // namespace

bool checkReturns(Function &function, const Writes &writes, const std::optional<Canary> &canary,
                  Descriptions &descriptions) {
    SmallVector<Instruction *> exits = returnsAndJumpsOf(function);
    bool isIgnored = function.hasFnAttribute(uncheckedReturnAttribute);
    if (isIgnored && !exits.empty())
        noteUnprotected(*function.getParent(), siteOf(guard::originalOf(function)), "ignored-return");
    ReturnPlan plan = isIgnored ? ReturnPlan() : planReturns(function, writes, exits);
    if (!plan.empty()) {
        Site site = siteOf(guard::originalOf(function));
        site.names = namesOf(function, "return");
        keepReturnAddress(function, plan, exits, descriptions.of(site));
    }
    if (canary) {
        checkCanaryWhenUnwinding(function, *canary, exits, descriptions);
        for (Instruction *place : narrowCanary(function, *canary, writes, exits))
            checkCanary(place, *canary, descriptions);
    }
    return !plan.empty();
}

} // namespace bailey
