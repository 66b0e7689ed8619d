// Removes events whose outcome is known.
#include "passes/Passes.h"
#include "passes/data/Data.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr unsigned longestSearch = 200;

bool reachesNoCode(const Value *value) {
    return isa<ConstantPointerNull, UndefValue>(value);
}

bool isNumber(const Value *value) {
    const auto *constant = dyn_cast<ConstantExpr>(value);
    return constant && constant->getOpcode() == Instruction::IntToPtr && isa<ConstantInt>(constant->getOperand(0));
}

// Only a fixed place counts. An index that runs off a constant table reads something else.
bool isReadOnlySlot(Value *slot, const DataLayout &layout) {
    auto *address = dyn_cast<Constant>(slot);
    Constant *value = address ? ConstantFoldLoadFromConstPtr(address, slot->getType(), layout) : nullptr;
    return value && !isa<UndefValue>(value);
}

// Whether the same value was just stored to the slot or checked against it, with no chance for the record to change.
bool isAlreadyVouchedFor(const CallInst *check) {
    const Instruction *earlier = check;
    for (unsigned steps = 0; steps < longestSearch; steps++) {
        const BasicBlock *previous = earlier->getParent()->getUniquePredecessor();
        earlier = earlier->getPrevNode() ? earlier->getPrevNode() : previous ? previous->getTerminator() : nullptr;
        if (!earlier)
            return false;
        const auto *call = dyn_cast<CallBase>(earlier);
        if (!call || isa<IntrinsicInst>(call))
            continue;
        std::optional<Event> event = eventOf(call);
        bool stops = event == Event::Define || event == Event::CheckCall || event == Event::CheckVtable;
        if (stops && call->getArgOperand(0) == check->getArgOperand(0) &&
            call->getArgOperand(1) == check->getArgOperand(1))
            return true;
        if (event != Event::Define && !call->onlyReadsMemory())
            return false;
    }
    return false;
}

bool isSmallerThan(const Value *size, uint64_t limit) {
    const auto *constant = dyn_cast<ConstantInt>(size);
    return constant && constant->getValue().ult(limit);
}

bool rewritesOneRecord(const CallBase *call) {
    return eventOf(call) == Event::Define ||
           (eventOf(call) == Event::Forget && isa<ConstantInt>(call->getArgOperand(1)) &&
            cast<ConstantInt>(call->getArgOperand(1))->equalsInt(wordBytes));
}

// Constructors and destructors set a vtable pointer once for each base, and mostly nothing looks in between.
bool isOverwrittenUnseen(const CallInst *call) {
    const Instruction *later = call->getNextNode();
    for (unsigned steps = 0; later && steps < longestSearch && !later->isAtomic() && !later->isVolatile();
         steps++, later = later->getNextNode()) {
        const auto *other = dyn_cast<CallBase>(later);
        if (!other || isa<IntrinsicInst>(other))
            continue;
        if (!rewritesOneRecord(other))
            return false;
        if (other->getArgOperand(0) == call->getArgOperand(0))
            return true;
    }
    return false;
}

bool isTextOrNumbers(const Value *source) {
    const auto *constant = dyn_cast<GlobalVariable>(source->stripInBoundsOffsets());
    return constant && constant->isConstant() && constant->hasDefinitiveInitializer() &&
           isa<ConstantData>(constant->getInitializer());
}

bool isPointless(CallInst *call, Event event) {
    Value *value = checkedValue(call);
    switch (event) {
    case Event::Define:
    case Event::Forget:
        return rewritesOneRecord(call) && isOverwrittenUnseen(call);
    case Event::CheckCall:
    case Event::CheckPass:
        if (reachesNoCode(value))
            return true;
        [[fallthrough]];
    case Event::CheckVtable:
        return call->use_empty() || isReadOnlySlot(call->getArgOperand(0), call->getModule()->getDataLayout()) ||
               isAlreadyVouchedFor(call);
    case Event::CheckMember:
        return call->use_empty() || reachesNoCode(value) ||
               isReadOnlySlot(call->getArgOperand(0), call->getModule()->getDataLayout());
    case Event::EntryCall:
    case Event::EntryPass:
        return call->use_empty() || reachesNoCode(value) || isNumber(value) || isa<GlobalValue>(value);
    case Event::LocalCall:
    case Event::LocalPass:
        return call->use_empty() || reachesNoCode(value) || value == call->getArgOperand(1);
    case Event::LocalVtable:
        return call->use_empty() || value == call->getArgOperand(1);
    case Event::LocalMember:
        return call->use_empty() || reachesNoCode(value) || isSmallerThan(call->getArgOperand(1), 1);
    case Event::Carry:
        return isSmallerThan(call->getArgOperand(2), hasCheckedData(*call->getModule()) ? 1 : wordBytes) ||
               isTextOrNumbers(call->getArgOperand(1));
    case Event::CheckValue:
    case Event::StoreValue:
    case Event::CheckData:
    case Event::LendData:
    case Event::TakeBackData:
    case Event::Relax:
        return reachesNoCode(call->getArgOperand(0));
    case Event::Lend: {
        const auto *callee = dyn_cast<Function>(call->getArgOperand(0));
        return (callee && !callee->isDeclarationForLinker()) || reachesNoCode(call->getArgOperand(1));
    }
    default:
        return false;
    }
}

// A comparison calls nothing, and must see the real value and not a trap.
bool bypassForComparisons(CallInst *call, Event event) {
    Value *value = checkedValue(call);
    if (!value || is_contained({Event::CheckVtable, Event::EntryVtable, Event::LocalVtable, Event::CheckValue}, event))
        return false;
    bool changed = false;
    call->replaceUsesWithIf(value, [&](Use &use) {
        bool compares = isa<ICmpInst>(use.getUser());
        changed |= compares;
        return compares;
    });
    return changed;
}

} // namespace

bool foldEvents(Function &function) {
    bool changed = false;
    for (CallInst *call : eventsIn(function)) {
        Event event = *eventOf(call);
        changed |= bypassForComparisons(call, event);
        if (!isPointless(call, event))
            continue;
        if (Value *value = checkedValue(call))
            call->replaceAllUsesWith(value);
        call->eraseFromParent();
        changed = true;
    }
    return changed;
}

} // namespace bailey
