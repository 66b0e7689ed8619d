// Removes events whose outcome is known.
#include "passes/Sites.h"
#include "passes/Support.h"
#include "passes/data/Data.h"
#include "passes/slots/Slots.h"
#include "passes/slots/Vouchers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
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

// Only a fixed offset counts: an index that runs off a constant table may read writable memory.
bool isReadOnlySlot(Value *slot, const DataLayout &layout) {
    auto *address = dyn_cast<Constant>(slot);
    Constant *value = address ? ConstantFoldLoadFromConstPtr(address, slot->getType(), layout) : nullptr;
    return value && !isa<UndefValue>(value);
}

// These write the runtime's memory, but take no slot's record away.
bool leavesRecordsGood(std::optional<Event> event) {
    return event == Event::ConfirmStore || (event >= Event::Send && event <= Event::TurnIntoData) ||
           event == Event::Show;
}

bool isDefinedHere(const Value *callee) {
    return isa<Function>(callee) && !cast<Function>(callee)->isDeclarationForLinker();
}

bool isThreadsOwn(const Value *slot) {
    const Value *object = getUnderlyingObject(slot);
    return isa<AllocaInst>(object) || (isa<GlobalValue>(object) && cast<GlobalValue>(object)->isThreadLocal());
}

// True if the same value was just stored to the slot or checked against it, with no chance for the record to change.
bool leaveToEarlierEvent(CallInst *check) {
    if (!is_contained({Event::CheckCall, Event::CheckPass, Event::CheckVtable}, *eventOf(check)))
        return false;
    Instruction *earlier = check;
    for (unsigned steps = 0; steps < longestSearch; steps++) {
        BasicBlock *previous = earlier->getParent()->getUniquePredecessor();
        earlier = earlier->getPrevNode() ? earlier->getPrevNode() : previous ? previous->getTerminator() : nullptr;
        if (!earlier)
            return false;
        auto *call = dyn_cast<CallBase>(earlier);
        if (!call || isa<IntrinsicInst>(call))
            continue;
        std::optional<Event> event = eventOf(call);
        bool stops = event == Event::Define || event == Event::CheckCall || event == Event::CheckVtable;
        if (stops && call->getArgOperand(0) == check->getArgOperand(0) &&
            call->getArgOperand(1) == check->getArgOperand(1))
            return event == Event::Define || mergeSites(*cast<CallInst>(call), *check);
        if (event != Event::Define && !leavesRecordsGood(event) && !call->onlyReadsMemory())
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
        return call->use_empty() || isReadOnlySlot(call->getArgOperand(0), call->getDataLayout());
    case Event::CheckMember:
        return call->use_empty() || reachesNoCode(value) ||
               isReadOnlySlot(call->getArgOperand(0), call->getDataLayout());
    case Event::EntryCall:
    case Event::EntryPass:
        return call->use_empty() || reachesNoCode(value) || isNumber(value) || isa<GlobalValue>(value);
    case Event::LocalCall:
    case Event::LocalPass:
        return call->use_empty() || reachesNoCode(value) || value == call->getArgOperand(1);
    case Event::ConfirmStore:
        return isThreadsOwn(call->getArgOperand(0));
    case Event::Send:
        return reachesNoCode(value) || (isNumber(value) && value == call->getArgOperand(1));
    // A sent value is hidden from the optimiser, so a constant is one that came with no doubt.
    case Event::Receive:
        return isa<Constant>(value);
    case Event::HandOver:
        return isDefinedHere(call->getArgOperand(0)) || reachesNoCode(call->getArgOperand(1));
    case Event::HandBack:
        return call->getArgOperand(0) != numberOf(*call->getFunction()) || reachesNoCode(call->getArgOperand(1)) ||
               call->getArgOperand(1) == call->getArgOperand(2);
    case Event::Part:
    case Event::TurnIntoData:
        return reachesNoCode(call->getArgOperand(0)) || isNumber(call->getArgOperand(0));
    case Event::StandIn:
        return call->use_empty() || isDefinedHere(value);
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
    case Event::EntrustData:
    case Event::TakeBackData:
    case Event::Relax:
        return reachesNoCode(call->getArgOperand(0));
    case Event::Offer:
    case Event::Show:
        return isDefinedHere(call->getArgOperand(0)) || reachesNoCode(call->getArgOperand(1));
    default:
        return false;
    }
}

// Whether the value can reach a Receive in this function other than directly.
bool mayBeReceivedLater(const Value *value, SmallPtrSetImpl<const Value *> &seen) {
    return any_of(value->users(), [&](const User *user) {
        if (!isa<PHINode, SelectInst>(user) || !seen.insert(user).second)
            return false;
        return any_of(user->users(), [](const User *next) { return eventOf(next) == Event::Receive; }) ||
               mayBeReceivedLater(user, seen);
    });
}

// Once a call is inlined, the voucher can go straight from the sender to the receiver. Returns whether it did.
bool shortCircuit(CallInst *send) {
    SmallVector<User *> receives(send->users());
    erase_if(receives, [](const User *user) { return eventOf(user) != Event::Receive; });
    SmallPtrSet<const Value *, 8> seen;
    if (receives.empty() || mayBeReceivedLater(send, seen))
        return false;
    for (User *receive : receives)
        replaceAndErase(*cast<CallInst>(receive), send->getArgOperand(1));
    replaceAndErase(*send, send->getArgOperand(0));
    return true;
}

bool shortCircuitAll(Function &function) {
    SmallVector<CallInst *> sends = eventsIn(function);
    erase_if(sends, [](const CallInst *call) { return eventOf(call) != Event::Send; });
    bool changed = false;
    for (CallInst *send : sends)
        changed |= shortCircuit(send);
    return changed;
}

// A local that holds a value and its voucher needs no second check to pass them on.
Value *knownVoucher(const CallInst *call, Event event) {
    Value *record = event == Event::LocalPass ? call->getArgOperand(1) : nullptr;
    return record && isVoucherOf(record, call->getArgOperand(0)) ? record : nullptr;
}

// Lets a use take the value from before its event: a comparison, which calls nothing, or any use of a sent constant.
bool bypass(CallInst *call, Event event) {
    Value *value = checkedValue(call);
    if (!is_contained({Event::CheckCall, Event::EntryCall, Event::LocalCall, Event::Send}, event))
        return false;
    bool isGood = event == Event::Send && isa<Constant>(value) && value == call->getArgOperand(1);
    bool changed = false;
    call->replaceUsesWithIf(value, [&](Use &use) {
        bool isFree = isGood || isa<ICmpInst>(use.getUser());
        changed |= isFree;
        return isFree;
    });
    return changed;
}

} // namespace

bool foldEvents(Function &function) {
    bool changed = shortCircuitAll(function);
    for (CallInst *call : eventsIn(function)) {
        Event event = *eventOf(call);
        changed |= bypass(call, event);
        Value *voucher = knownVoucher(call, event);
        if (!voucher && !isPointless(call, event) && !leaveToEarlierEvent(call))
            continue;
        replaceAndErase(*call, voucher ? voucher : checkedValue(call));
        changed = true;
    }
    return changed;
}

// The optimiser shares a load only where nothing, not even a free or the end of a life, can have touched the slot.
bool mergeChecks(Function &function) {
    MapVector<std::tuple<unsigned, Value *, Value *>, SmallVector<CallInst *, 2>> alike;
    for (CallInst *call : eventsIn(function))
        if (Event event = *eventOf(call); event == Event::CheckVtable || event == Event::CheckCall)
            alike[{static_cast<unsigned>(event), call->getArgOperand(0), call->getArgOperand(1)}].push_back(call);
    if (all_of(alike, [](const auto &group) { return group.second.size() == 1; }))
        return false;
    DominatorTree dominators(function);
    bool changed = false;
    for (auto &[key, checks] : alike) {
        SmallVector<CallInst *> kept;
        for (CallInst *check : checks) {
            auto *earlier = find_if(kept, [&](const CallInst *other) { return dominators.dominates(other, check); });
            bool isMerged = earlier != kept.end() && mergeSites(**earlier, *check);
            changed |= isMerged;
            if (isMerged)
                replaceAndErase(*check, *earlier);
            else
                kept.push_back(check);
        }
    }
    return changed;
}

} // namespace bailey
