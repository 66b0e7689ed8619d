// A local whose address goes nowhere needs no table. Its records become values beside it, so both can live in
// registers, and a check folds away once the optimiser sees that the two are the same. An overflow from one member
// into the next changes only the value, so that check stays.
#include "passes/LocalUses.h"
#include "passes/Support.h"
#include "passes/slots/Slots.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace bailey {
namespace {

Event kindOf(const EventUse &use) {
    return *eventOf(use.call);
}

bool isCheck(Event event) {
    return is_contained({Event::CheckCall, Event::CheckPass, Event::CheckVtable, Event::CheckMember}, event);
}

bool isCopy(Event event) {
    return is_contained({Event::CarrySlot, Event::Carry, Event::CarryPiece}, event);
}

bool readsRecords(const EventUse &use) {
    return isCheck(kindOf(use)) || is_contained({Event::Swap, Event::Show, Event::RelaxAtomic}, kindOf(use)) ||
           (isCopy(kindOf(use)) && use.operand == 1);
}

bool writesRecords(const EventUse &use) {
    return kindOf(use) == Event::Swap || kindOf(use) == Event::RelaxAtomic ||
           (!readsRecords(use) && kindOf(use) != Event::Forget);
}

bool canKeepBeside(const EventUse &use) {
    Event event = kindOf(use);
    if (!use.offset)
        return false;
    if (event == Event::Forget)
        return isa<ConstantInt>(use.call->getArgOperand(1));
    // Without optimisation the copy's check would run even if nothing used the slot.
    if (event == Event::CarrySlot)
        return !use.call->getFunction()->hasOptNone();
    return event == Event::Define || isCheck(event);
}

void splitIntoCheckAndDefine(CallInst *carry) {
    IRBuilder<> builder(carry);
    Value *checked = emitEvent(builder, Event::CheckPass,
                               {carry->getArgOperand(1), carry->getArgOperand(2), carry->getArgOperand(3)});
    emitEvent(builder, Event::Define, {carry->getArgOperand(0), checked});
    carry->eraseFromParent();
}

class RecordsBeside {
public:
    RecordsBeside(AllocaInst &local, SmallVectorImpl<AllocaInst *> &made) : local(local), made(made) {}

    void replace(ArrayRef<EventUse> uses) {
        for (const EventUse &use : uses)
            if (kindOf(use) != Event::Forget)
                replaceAccess(use);
        // Last, when every record is known.
        for (const EventUse &use : uses)
            if (kindOf(use) == Event::Forget)
                clear(use);
        for (const EventUse &use : uses)
            use.call->eraseFromParent();
    }

private:
    AllocaInst *recordAt(uint64_t offset) {
        AllocaInst *&record = records[offset];
        if (!record) {
            IRBuilder<> builder(local.getNextNode());
            record = builder.CreateAlloca(builder.getPtrTy());
            builder.CreateStore(ConstantPointerNull::get(builder.getPtrTy()), record);
            made.push_back(record);
        }
        return record;
    }

    void replaceAccess(const EventUse &use) {
        IRBuilder<> builder(use.call);
        Value *value = use.call->getArgOperand(1);
        if (kindOf(use) == Event::Define) {
            builder.CreateStore(value, recordAt(*use.offset));
            return;
        }
        Value *record = builder.CreateLoad(builder.getPtrTy(), recordAt(*use.offset));
        Event local = kindOf(use) == Event::CheckCall   ? Event::LocalCall
                      : kindOf(use) == Event::CheckPass ? Event::LocalPass
                                                        : Event::LocalVtable;
        if (kindOf(use) == Event::CheckMember) {
            Value *adjustment = builder.CreateLoad(builder.getPtrTy(), recordAt(*use.offset + wordBytes));
            Value *changed = builder.CreateOr(builder.CreateICmpNE(value, record),
                                              builder.CreateICmpNE(use.call->getArgOperand(2), adjustment));
            record = builder.CreateZExt(changed, builder.getInt64Ty());
            local = Event::LocalMember;
        }
        use.call->replaceAllUsesWith(
            emitEvent(builder, local, {value, record, use.call->getArgOperand(use.call->arg_size() - 1)}));
    }

    void clear(const EventUse &use) {
        IRBuilder<> builder(use.call);
        uint64_t size = cast<ConstantInt>(use.call->getArgOperand(1))->getZExtValue();
        for (auto [offset, record] : records)
            if (offset - *use.offset < size)
                builder.CreateStore(ConstantPointerNull::get(builder.getPtrTy()), record);
    }

    AllocaInst &local;
    SmallVectorImpl<AllocaInst *> &made;
    std::map<uint64_t, AllocaInst *> records;
};

template <typename Test> SetVector<CallInst *> callsWhere(ArrayRef<EventUse> uses, Test test) {
    SetVector<CallInst *> calls;
    for (const EventUse &use : uses)
        if (test(use))
            calls.insert(use.call);
    return calls;
}

// After longjmp, such a local in memory and its record in a register would disagree.
bool isWrittenAfter(ArrayRef<CallBase *> jumpTargets, const EventUse &use) {
    return writesRecords(use) &&
           any_of(jumpTargets, [&](const CallBase *target) { return isPotentiallyReachable(target, use.call); });
}

// Takes one step, after which the uses must be looked at again.
bool simplifyLocal(AllocaInst &local, uint64_t size, ArrayRef<CallBase *> jumpTargets,
                   SmallVectorImpl<AllocaInst *> &records) {
    auto uses = eventsIfContained(&local, size, local.getDataLayout());
    if (!uses || uses->empty() || any_of(*uses, [&](const EventUse &use) { return isWrittenAfter(jumpTargets, use); }))
        return false;
    bool everRead = any_of(*uses, readsRecords);
    bool everWritten = any_of(*uses, writesRecords);
    SetVector<CallInst *> pointless = callsWhere(*uses, [&](const EventUse &use) {
        return !everRead || (!everWritten && (kindOf(use) == Event::Carry || kindOf(use) == Event::CarryPiece));
    });
    for (CallInst *event : pointless)
        replaceAndErase(*event, checkedValue(event));
    if (!pointless.empty())
        return true;
    if (!all_of(*uses, canKeepBeside))
        return false;

    SetVector<CallInst *> copies =
        callsWhere(*uses, [](const EventUse &use) { return kindOf(use) == Event::CarrySlot; });
    for_each(copies, splitIntoCheckAndDefine);
    if (copies.empty())
        RecordsBeside(local, records).replace(*uses);
    return true;
}

} // namespace

bool promoteLocalRecords(Function &function) {
    SmallVector<CallBase *> jumpTargets = instructionsOf<CallBase>(function);
    erase_if(jumpTargets, [](const CallBase *call) { return !call->hasFnAttr(Attribute::ReturnsTwice); });
    SmallVector<std::pair<AllocaInst *, uint64_t>> locals;
    for (Instruction &instruction : function.getEntryBlock())
        if (auto *local = dyn_cast<AllocaInst>(&instruction); local && fixedSizeOf(*local))
            locals.emplace_back(local, *fixedSizeOf(*local));

    // Copies tie locals together: one that loses its events may free another.
    constexpr unsigned mostRounds = 4;
    SmallVector<AllocaInst *> records;
    unsigned rounds = 0;
    for (bool changed = true; changed && rounds < mostRounds; rounds += changed) {
        changed = false;
        for (auto [local, size] : locals)
            while (simplifyLocal(*local, size, jumpTargets, records))
                changed = true;
    }
    if (!records.empty()) {
        DominatorTree dominators(function);
        PromoteMemToReg(records, dominators);
    }
    return rounds > 0;
}

} // namespace bailey
