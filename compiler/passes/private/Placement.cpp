// Moves locals to the data stacks, and confines private accesses. The printer's hook confines the public ones.
#include "passes/private/Steps.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <abi/private.h>

#include <array>

using namespace llvm;

namespace bailey::confine {
namespace {

CallInst *callRuntime(IRBuilderBase &builder, StringRef name) {
    return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, builder.getVoidTy()));
}

class DataStack {
public:
    explicit DataStack(unsigned offset) : offset(offset) {}

    void add(AllocaInst *local) { (local->isStaticAlloca() ? fixed : dynamic).push_back(local); }
    bool isUsed() const { return !fixed.empty() || !dynamic.empty(); }

    Value *load(IRBuilderBase &builder) const {
        return emitAssembly(builder, builder.getInt64Ty(),
                            "movq __bailey_private_thread@gottpoff(%rip), $0\nmovq %fs:" + Twine(offset) + "($0), $0",
                            "=r", {}, true);
    }

    // A signal handler uses what lies below the pointer, so no access may move across this.
    void store(IRBuilderBase &builder, Value *top) const {
        emitAssembly(builder, builder.getInt64Ty(),
                     "movq __bailey_private_thread@gottpoff(%rip), $0\nmovq $1, %fs:" + Twine(offset) + "($0)",
                     "=&r,r,~{memory}", top, true);
    }

    void build(Function &function, Instruction *start) {
        if (dynamic.empty() && fixed.size() == 1 && fixed.front()->hasMetadata(bufferMark)) {
            buildAroundCalls(*fixed.front());
            return;
        }
        IRBuilder<> builder(start);
        Value *top = loadOrStart(builder, start);
        placeFixed(builder, top);
        for (AllocaInst *local : dynamic) {
            builder.SetInsertPoint(local);
            Value *each = builder.getInt64(local->getDataLayout().getTypeAllocSize(local->getAllocatedType()));
            Value *bytes = builder.CreateMul(builder.CreateZExt(local->getArraySize(), builder.getInt64Ty()), each);
            replaceAndErase(*local,
                            take(builder, load(builder), bytes, std::max(local->getAlign(), Align(stackAlignment))));
        }
        for (Instruction *exit : exitsOf(function)) {
            builder.SetInsertPoint(exit);
            store(builder, top);
        }
    }

private:
    // Many functions need a frame only for the arguments of an error message, so their other paths take none.
    void buildAroundCalls(AllocaInst &buffer) const {
        SmallVector<std::pair<Instruction *, CallInst *>> spans;
        Instruction *first = nullptr;
        for (Instruction &instruction : instructions(*buffer.getFunction())) {
            if (!is_contained(instruction.operands(), &buffer))
                continue;
            first = first ? first : &instruction;
            if (auto *call = dyn_cast<CallInst>(&instruction);
                call && call->getArgOperandWithAttribute(Attribute::Nest) == &buffer)
                spans.emplace_back(std::exchange(first, nullptr), call);
        }
        for (auto [start, call] : spans) {
            IRBuilder<> builder(start);
            Value *top = loadOrStart(builder, start);
            uint64_t bytes = alignTo(*buffer.getAllocationSize(buffer.getDataLayout()), stackAlignment);
            Value *frame = take(builder, top, builder.getInt64(bytes), buffer.getAlign());
            for (Instruction &user : make_range(start->getIterator(), std::next(call->getIterator())))
                user.replaceUsesOfWith(&buffer, frame);
            builder.SetInsertPoint(call->getNextNode());
            store(builder, top);
        }
        buffer.eraseFromParent();
    }

    Value *loadOrStart(IRBuilderBase &builder, Instruction *start) const {
        BasicBlock *head = builder.GetInsertBlock();
        Value *top = load(builder);
        Instruction *cold = ifRarely(builder.CreateIsNull(top), start);
        builder.SetInsertPoint(cold);
        callRuntime(builder, "__bailey_private_thread_start");
        Value *first = load(builder);
        builder.SetInsertPoint(start);
        PHINode *either = builder.CreatePHI(top->getType(), 2);
        either->addIncoming(top, head);
        either->addIncoming(first, cold->getParent());
        return either;
    }

    Value *take(IRBuilderBase &builder, Value *top, Value *bytes, MaybeAlign alignment) const {
        Value *bottom = builder.CreateSub(top, bytes);
        if (alignment)
            bottom = builder.CreateAnd(bottom, -alignment->value());
        store(builder, bottom);
        return builder.CreateIntToPtr(bottom, builder.getPtrTy());
    }

    void placeFixed(IRBuilderBase &builder, Value *top) const {
        uint64_t bytes = 0;
        Align alignment(stackAlignment);
        SmallVector<uint64_t> offsets;
        for (const AllocaInst *local : fixed) {
            offsets.push_back(alignTo(bytes, local->getAlign()));
            bytes = offsets.back() + local->getAllocationSize(local->getDataLayout()).value_or(TypeSize::getZero());
            alignment = std::max(alignment, local->getAlign());
        }
        Value *frame = take(builder, top, builder.getInt64(alignTo(bytes, stackAlignment)),
                            alignment > stackAlignment ? MaybeAlign(alignment) : std::nullopt);
        for (auto [local, place] : zip(fixed, offsets)) {
            // Computed where it is used, so that one register serves the whole frame.
            for (Use &use : make_early_inc_range(local->uses())) {
                auto *user = cast<Instruction>(use.getUser());
                IRBuilder<> near(user);
                if (!isa<PHINode>(user))
                    use = offsetBy(near, frame, place);
            }
            replaceAndErase(*local, offsetBy(builder, frame, place));
        }
    }

    unsigned offset;
    SmallVector<AllocaInst *> fixed;
    SmallVector<AllocaInst *> dynamic;
};

// Whether the local is only accessed directly. Only then is the back end sure to reach it from the stack pointer.
bool isOnlyNamed(AllocaInst &local) {
    const DataLayout &layout = local.getDataLayout();
    Type *type = local.getAllocatedType();
    if (!local.isStaticAlloca() || local.isArrayAllocation() || local.getAlign() > stackAlignment ||
        (type->isAggregateType() && layout.getTypeAllocSize(type) > stackAlignment))
        return false;
    return all_of(local.uses(), [&](Use &use) {
        auto *user = cast<Instruction>(use.getUser());
        return isa<LoadInst, StoreInst>(user) && addressesIn(*user).front() == &use &&
               layout.getTypeStoreSize(getLoadStoreType(user)) <= layout.getTypeAllocSize(type);
    });
}

bool isPrivatePointer(const Value *value) {
    return value->getType()->isPtrOrPtrVectorTy() && value->getType()->getPointerAddressSpace() == privateSpace;
}

// The saved state is both stacks' offsets in their regions.
void rewriteStackSave(IntrinsicInst &call, std::array<DataStack, 2> &stacks) {
    IRBuilder<> builder(&call);
    Value *saved = builder.getInt64(0);
    for (auto [index, stack] : enumerate(stacks)) {
        if (!stack.isUsed())
            continue;
        if (call.getIntrinsicID() == Intrinsic::stacksave) {
            saved = builder.CreateOr(saved, builder.CreateShl(stack.load(builder), index * 32));
        } else {
            Value *both = builder.CreatePtrToInt(call.getArgOperand(0), builder.getInt64Ty());
            stack.store(builder, index ? builder.CreateOr(builder.CreateLShr(both, 32), BAILEY_PRIVATE_BASE)
                                       : builder.CreateAnd(both, UINT32_MAX));
        }
    }
    if (call.getIntrinsicID() == Intrinsic::stacksave)
        call.replaceAllUsesWith(builder.CreateIntToPtr(saved, builder.getPtrTy()));
    call.eraseFromParent();
}

} // namespace

void placeLocals(Function &function) {
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
        if (instruction.isLifetimeStartOrEnd())
            instruction.eraseFromParent();

    IRBuilder<> builder(afterAllocas(function));
    Instruction *start = builder.CreateIntrinsic(Intrinsic::donothing, ArrayRef<Type *>(), ArrayRef<Value *>());
    std::array stacks{DataStack(BAILEY_PUBLIC_STACK), DataStack(BAILEY_PRIVATE_STACK)};
    SmallVector<IntrinsicInst *> saves;
    for (Instruction &instruction : instructions(function)) {
        if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
            call && is_contained({Intrinsic::stacksave, Intrinsic::stackrestore}, call->getIntrinsicID()))
            saves.push_back(call);
        auto *local = dyn_cast<AllocaInst>(&instruction);
        if (!local)
            continue;
        if (!isOnlyNamed(*local)) {
            stacks[local->hasMetadata(secretMark)].add(local);
            continue;
        }
        // The machine stack holds what earlier calls spilled there.
        Type *type = local->getAllocatedType();
        if (type->isAggregateType())
            type = builder.getIntNTy(std::max<uint64_t>(local->getDataLayout().getTypeAllocSizeInBits(type), 8));
        if (!local->use_empty())
            builder.CreateAlignedStore(Constant::getNullValue(type), local, local->getAlign());
    }
    for (IntrinsicInst *save : saves)
        rewriteStackSave(*save, stacks);
    // The runtime refuses a longjmp to a frame that has returned.
    if (function.callsFunctionThatReturnsTwice()) {
        for (Instruction *exit : exitsOf(function)) {
            builder.SetInsertPoint(exit);
            callRuntime(builder, "__bailey_private_leave_jumps");
        }
    }
    for (DataStack &stack : stacks)
        if (stack.isUsed())
            stack.build(function, start);
    start->eraseFromParent();
}

void confinePrivateAccesses(Function &function) {
    const DataLayout &layout = function.getDataLayout();
    for (BasicBlock &block : function) {
        DenseMap<Value *, Value *> confined;
        for (Instruction &instruction : block) {
            if (const auto *call = dyn_cast<IntrinsicInst>(&instruction); call && call->mayReadOrWriteMemory() &&
                                                                          !call->isAssumeLikeIntrinsic() &&
                                                                          any_of(call->args(), isPrivatePointer))
                refuse(instruction, "-fbailey-private cannot confine " + call->getCalledFunction()->getName());
            for (Use *address : addressesIn(instruction)) {
                IRBuilder<> builder(&instruction);
                Value *pointer = address->get();
                if (!isPrivatePointer(pointer)) {
                    // One form of mov takes a whole 64-bit address.
                    if (isa<Constant>(pointer) && !isa<GlobalVariable>(pointer))
                        address->set(emitAssembly(builder, pointer->getType(), "", "=r,0", pointer));
                    continue;
                }
                APInt offset(64, 0);
                Value *base = pointer->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
                if (offset.abs().uge(BAILEY_REGION_MARGIN)) {
                    base = pointer;
                    offset = 0;
                }
                Value *&masked = confined[base];
                if (!masked)
                    masked = emitAssembly(builder, pointer->getType(),
                                          "movl ${1:k}, ${0:k}\nbtsq $$" + Twine(BAILEY_PRIVATE_BIT) + ", $0",
                                          "=r,r,~{flags}", base);
                address->set(builder.CreateGEP(builder.getInt8Ty(), masked, builder.getInt(offset)));
            }
        }
    }
}

} // namespace bailey::confine
