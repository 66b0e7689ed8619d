// Turns each event into a few instructions for the usual case, and a call to the runtime for the rest.
#include "passes/FastPath.h"
#include "passes/Support.h"
#include "passes/slots/Slots.h"
#include "passes/slots/Vouchers.h"

using namespace llvm;

namespace bailey {
namespace {

constexpr uint64_t lineBytes = 1 << BAILEY_LINE_SHIFT;
constexpr uint64_t mostWordsForgottenInline = 2;

std::optional<uint64_t> constantSize(const CallInst *event) {
    const auto *size = dyn_cast<ConstantInt>(event->getArgOperand(event->arg_size() - 1));
    return size && !size->isZero() ? std::optional(size->getZExtValue()) : std::nullopt;
}

void requireRecord(FastPath &path, Value *slot, Value *value) {
    path.require(path.CreateICmpEQ(path.loadWord(path.recordOf(slot)), path.asNumber(value)));
}

void writeRecord(FastPath &path, Value *slot, Value *value) {
    Value *record = path.recordOf(slot);
    path.require(path.CreateICmpEQ(path.loadMark(record), path.getInt8(BAILEY_LINE_MARKED)));
    Value *number = path.asNumber(value);
    Value *stored = path.CreateSelect(path.CreateIsNull(value), path.getInt64(BAILEY_RECORD_NULL), number);
    path.CreateAlignedStore(stored, path.hidden(record), Align(1));
}

// Each 64-byte line has a mark if it may hold records. A range of at most a line touches two marks. Those past the end
// of a chunk are always set.
void requireNoRecords(FastPath &path, Value *start, Value *size) {
    Value *record = path.recordOf(start);
    Value *marks = path.loadMark(record);
    Value *last = path.CreateSub(size, path.getInt64(1));
    if (!isa<Constant>(last) || !cast<Constant>(last)->isNullValue())
        marks = path.CreateOr(marks, path.loadMark(path.CreateAdd(record, last)));
    path.require(path.CreateIsNull(marks));
}

// Without a known size, eight marks are read at once. They cover any range of up to seven lines.
void requireNoRecordsNearby(FastPath &path, Value *start, Value *size) {
    path.require(path.CreateICmpULT(path.CreateSub(size, path.getInt64(1)), path.getInt64(7 * lineBytes)));
    path.require(path.CreateIsNull(path.loadWord(path.CreateLShr(path.recordOf(start), BAILEY_LINE_SHIFT))));
}

// The tables of data exist wherever a line of values is marked. A misaligned value may reach into the next line.
Value *dataValues(FastPath &path, Value *slot, uint64_t size) {
    Value *values = path.CreateAdd(path.recordOf(slot), path.getInt64(BAILEY_DATA_VALUES));
    Value *marks = path.loadMark(values);
    if (size > 1)
        marks = path.CreateAnd(marks, path.loadMark(path.CreateAdd(values, path.getInt64(size - 1))));
    path.require(path.CreateICmpEQ(marks, path.getInt8(BAILEY_LINE_MARKED)));
    return values;
}

void accessValue(FastPath &path, CallInst *call, Event event) {
    uint64_t size = cast<ConstantInt>(call->getArgOperand(3))->getZExtValue();
    IntegerType *type = path.getIntNTy(8 * size);
    // A check may read on into an unmarked line, where the values are zero.
    Value *values = dataValues(path, call->getArgOperand(0), event == Event::CheckValue ? 1 : size);
    Value *value = path.CreateTrunc(call->getArgOperand(1), type);
    Value *bits = path.CreateTrunc(call->getArgOperand(2), type);
    bool isWhole = isa<ConstantInt>(bits) && cast<ConstantInt>(bits)->isMinusOne();
    auto loadRecord = [&] { return path.CreateAlignedLoad(type, path.hidden(values), Align(1)); };
    if (event == Event::CheckValue) {
        path.require(isWhole ? path.CreateICmpEQ(loadRecord(), value)
                             : path.CreateIsNull(path.CreateAnd(path.CreateXor(loadRecord(), value), bits)));
        return;
    }
    Value *states = path.hidden(path.CreateAdd(values, path.getInt64(BAILEY_DATA_STATES - BAILEY_DATA_VALUES)));
    Value *state =
        path.getInt(APInt::getSplat(8 * size, APInt(8, event == Event::ForgetValue ? 0 : BAILEY_DATA_DEFINED)));
    if (event == Event::StoreValue)
        path.require(path.CreateICmpEQ(path.CreateAlignedLoad(type, states, Align(1)), state));
    else
        path.CreateAlignedStore(state, states, Align(1));
    if (!isWhole)
        value = path.CreateOr(path.CreateAnd(loadRecord(), path.CreateNot(bits)), path.CreateAnd(value, bits));
    path.CreateAlignedStore(value, path.hidden(values), Align(1));
}

void emitFastPath(FastPath &path, CallInst *call, Event event) {
    auto operand = [call](unsigned index) { return call->getArgOperand(index); };
    switch (event) {
    case Event::Define:
        writeRecord(path, operand(0), operand(1));
        break;
    case Event::CheckCall:
    case Event::CheckPass:
    case Event::CheckVtable:
        requireRecord(path, operand(0), operand(1));
        break;
    case Event::CheckMember: {
        requireRecord(path, operand(0), operand(1));
        Value *adjustment = path.CreateSelect(path.CreateIsNull(operand(2)), path.getInt64(BAILEY_RECORD_NULL),
                                              path.asNumber(operand(2)));
        requireRecord(path, offsetBy(path, operand(0), wordBytes), adjustment);
        break;
    }
    case Event::EntryCall:
    case Event::EntryPass: {
        Value *target = path.asNumber(operand(0));
        path.require(path.CreateICmpEQ(path.loadCached(BAILEY_ENTRY_CACHE, path.CreateLShr(target, BAILEY_CACHE_SHIFT)),
                                       target));
        break;
    }
    case Event::LocalCall:
    case Event::LocalPass:
    case Event::LocalVtable:
        path.require(path.CreateICmpEQ(operand(0), operand(1)));
        break;
    case Event::HandBack:
        path.require(path.CreateICmpEQ(operand(1), operand(2)));
        break;
    case Event::Send:
    case Event::Receive:
    case Event::Part:
        path.require(path.CreateIsNull(path.loadWord(path.getInt64(BAILEY_HAS_DOUBTS))));
        break;
    case Event::ConfirmStore: {
        Value *flag = path.CreateIntToPtr(path.loadWord(path.getInt64(BAILEY_SINGLE_THREADED)), path.getPtrTy());
        path.require(path.CreateIsNotNull(path.CreateLoad(path.getInt8Ty(), flag)));
        break;
    }
    case Event::LocalMember:
        path.require(path.CreateIsNull(operand(1)));
        break;
    case Event::CarrySlot: {
        Value *record = path.loadWord(path.recordOf(operand(1)));
        path.require(
            path.CreateOr(path.CreateICmpEQ(record, path.asNumber(operand(2))), path.CreateIsNull(operand(2))));
        writeRecord(path, operand(0), operand(2));
        break;
    }
    case Event::Swap:
        requireNoRecords(path, operand(0), operand(2));
        [[fallthrough]];
    case Event::Carry:
    case Event::CarryPiece:
        if (constantSize(call).value_or(UINT64_MAX) <= lineBytes)
            requireNoRecords(path, operand(1), operand(2));
        else
            requireNoRecordsNearby(path, operand(1), operand(2));
        break;
    case Event::Forget: {
        Value *record = path.recordOf(operand(0));
        for (uint64_t offset = 0; offset < *constantSize(call); offset += wordBytes)
            path.CreateAlignedStore(path.getInt64(0), path.hidden(path.CreateAdd(record, path.getInt64(offset))),
                                    Align(1));
        break;
    }
    case Event::RelaxAtomic:
        requireRecord(path, operand(0), path.getInt64(BAILEY_RECORD_RELAXED));
        break;
    case Event::CheckValue:
    case Event::DefineValue:
    case Event::StoreValue:
    case Event::ForgetValue:
        accessValue(path, call, event);
        break;
    default:
        break;
    }
}

bool hasFastPath(const CallInst *call, Event event) {
    if (event == Event::Forget)
        return constantSize(call) && *constantSize(call) % wordBytes == 0 &&
               *constantSize(call) <= mostWordsForgottenInline * wordBytes;
    // The optimiser may have merged two events of different widths.
    if (isOnValue(event))
        return isa<ConstantInt>(call->getArgOperand(3));
    return event < Event::CheckData && !is_contained({Event::Relax, Event::CheckMethod, Event::TurnIntoData,
                                                      Event::StandIn, Event::AdoptWord, Event::AdoptRange},
                                                     event);
}

CallInst *callSlowPath(IRBuilderBase &builder, CallInst *call, Event event) {
    SmallVector<Value *> arguments(call->args());
    if (event == Event::CarrySlot)
        arguments.pop_back();
    if (event == Event::HandBack) {
        arguments.front() =
            builder.CreateIntrinsic(builder.getPtrTy(), Intrinsic::returnaddress, {builder.getInt32(0)});
        keepOwnFrame(*call->getFunction());
    }
    return callRuntime(builder, runtimeNameOf(event), event == Event::Send ? builder.getVoidTy() : call->getType(),
                       arguments, Convention::KeepsRegisters);
}

void lower(CallInst *call, Event event) {
    Value *result = checkedValue(call);
    if (asksOfCallee(event)) {
        FastPath(call).callUnlessHardened(runtimeNameOf(event), SmallVector<Value *>(call->args()));
    } else if (!hasFastPath(call, event)) {
        IRBuilder<> builder(call);
        result = callSlowPath(builder, call, event);
    } else {
        FastPath path(call);
        emitFastPath(path, call, event);
        path.otherwise();
        if (event == Event::Carry && !constantSize(call))
            path.unless(
                path.CreateICmpULT(call->getArgOperand(2), path.loadWord(path.getInt64(BAILEY_SMALLEST_CARRY))));
        if (event == Event::CheckValue || event == Event::StoreValue)
            path.unless(path.CreateIsNull(call->getArgOperand(0)));
        // An unset callback is common, and not worth a call.
        if (event == Event::CheckPass || event == Event::EntryPass || event == Event::CheckMember)
            path.unless(path.CreateIsNull(result));
        CallInst *slow = callSlowPath(path, call, event);
        if (slow->getType()->isVoidTy())
            path.join();
        else
            result = path.join(result, slow);
    }
    if (!call->use_empty())
        call->replaceAllUsesWith(result);
    call->eraseFromParent();
}

void count(const CallInst *call, Counts &counts) {
    Event event = *eventOf(call);
    // Comparing a value with its own voucher finishes a check that has been counted already.
    if (event == Event::LocalCall && isVoucherOf(call->getArgOperand(1), call->getArgOperand(0)))
        return;
    counts.exactChecks += is_contained({Event::CheckCall, Event::CheckPass, Event::CheckMember, Event::LocalCall,
                                        Event::LocalPass, Event::LocalMember},
                                       event);
    counts.relaxedChecks += is_contained({Event::EntryCall, Event::EntryPass, Event::CheckMethod}, event);
    counts.dataChecks +=
        is_contained({Event::CheckValue, Event::CheckData, Event::CheckBytes, Event::EntrustData}, event);
    counts.vtableChecks += event == Event::CheckVtable || event == Event::LocalVtable;
}

} // namespace

void lowerEvents(Function &function, Counts &counts) {
    SmallVector<CallInst *> events = eventsIn(function);
    if (!events.empty())
        afterAllocas(function);
    for (const CallInst *call : events)
        count(call, counts);
    // Backwards, so that splitting a long block moves each instruction once.
    for (CallInst *call : reverse(events))
        lower(call, *eventOf(call));
}

} // namespace bailey
