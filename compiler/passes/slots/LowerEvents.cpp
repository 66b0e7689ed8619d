// Turns each event into a few instructions for the usual case, and a call to the runtime for the rest.
#include "passes/FastPath.h"
#include "passes/Support.h"
#include "passes/slots/Slots.h"
#include "passes/slots/Vouchers.h"

using namespace llvm;

namespace bailey {
namespace {

constexpr uint64_t recordBytes = 2;
// As much memory as one load or store of records covers.
constexpr uint64_t largestRangeInline = 64;

std::optional<uint64_t> constantSize(const CallInst *event) {
    const auto *size = dyn_cast<ConstantInt>(event->getArgOperand(event->arg_size() - 1));
    return size && !size->isZero() ? std::optional(size->getZExtValue()) : std::nullopt;
}

Value *loadIndex(FastPath &path, Value *slot) {
    return path.CreateZExt(path.CreateLoad(path.getInt16Ty(), path.hidden(path.recordOf(slot))), path.getInt64Ty());
}

Value *recordHolds(FastPath &path, Value *slot, Value *value) {
    return path.CreateICmpEQ(path.loadElement(BAILEY_VALUES, loadIndex(path, slot)), path.asNumber(value));
}

void requireAligned(FastPath &path, Value *address) {
    if (address->getPointerAlignment(path.GetInsertBlock()->getDataLayout()) < wordBytes)
        path.require(path.CreateIsNull(path.CreateAnd(path.asNumber(address), wordBytes - 1)));
}

void writeRecord(FastPath &path, Value *slot, Value *value) {
    Value *number = path.asNumber(value);
    Value *home =
        path.CreateAnd(path.CreateLShr(path.CreateAdd(number, path.getInt64(BAILEY_HOME_BIAS)), BAILEY_HOME_SHIFT),
                       path.loadWord(path.getInt64(BAILEY_HOME_MASK)));
    path.require(isa<ConstantPointerNull>(value) ? path.CreateIsNotNull(home)
                                                 : path.CreateICmpEQ(path.loadElement(BAILEY_VALUES, home), number));
    requireAligned(path, slot);
    Value *record = path.recordOf(slot);
    // The mark is read after the store, and then the record again: see runtime/records/marks.h.
    path.CreateStore(path.CreateTrunc(home, path.getInt16Ty()), path.hidden(record), /*isVolatile=*/true);
    Value *mark =
        path.CreateLoad(path.getInt8Ty(), path.hidden(path.CreateLShr(record, BAILEY_MARK_SHIFT)), /*isVolatile=*/true);
    path.require(path.CreateICmpEQ(mark, path.getInt8(BAILEY_MARKED)));
    path.require(path.CreateIsNotNull(path.CreateLoad(path.getInt16Ty(), path.hidden(record), /*isVolatile=*/true)));
}

// The offset of the first of several records, which are required to be in one table. That ends at a multiple of 64 KiB,
// so sixteen bits can tell, and only one place in thousands is refused for nothing.
Value *recordsOf(FastPath &path, Value *start, uint64_t bytes) {
    Value *record = path.recordOf(start);
    if (bytes > recordBytes)
        path.require(path.CreateICmpULE(path.CreateTrunc(record, path.getInt16Ty()), path.getInt16(-bytes)));
    return record;
}

// Calls `visit` with places and types that cover some bytes of records, and no more. They may overlap.
void forEachPart(FastPath &path, Value *record, uint64_t bytes, function_ref<void(Value *, Type *)> visit) {
    uint64_t width = std::min<uint64_t>(bit_floor(bytes), wordBytes);
    for (uint64_t done = 0; done < bytes; done += width)
        visit(path.hidden(path.CreateAdd(record, path.getInt64(std::min(done, bytes - width)))),
              path.getIntNTy(8 * width));
}

// Checked data has no inline test.
void requireEmpty(FastPath &path, Value *record, uint64_t bytes) {
    Value *any = path.loadWord(path.getInt64(BAILEY_HAS_DATA));
    forEachPart(path, record, bytes, [&](Value *place, Type *type) {
        any = path.CreateOr(any, path.CreateZExt(path.CreateAlignedLoad(type, place, Align(1)), path.getInt64Ty()));
    });
    path.require(path.CreateIsNull(any));
}

// For the slots that start in the first `size` bytes.
void requireNoRecords(FastPath &path, Value *start, uint64_t size) {
    uint64_t bytes = recordBytes * (1 + divideCeil(size - 1, wordBytes));
    requireEmpty(path, recordsOf(path, start, bytes), bytes);
}

// A piece may hold only the start of a slot, or be part of a stack.
void requireNothingInPiece(FastPath &path, Value *start, uint64_t size) {
    requireNoRecords(path, start, size);
    path.require(path.CreateIsNull(path.entryIn(BAILEY_RETURN_DIRECTORY, start)));
}

void clearRecords(FastPath &path, Value *start, uint64_t size) {
    uint64_t bytes = size / wordBytes * recordBytes;
    Value *record = recordsOf(path, start, bytes);
    // Where only the runtime may write records, most ranges still need no call: they have none.
    path.insteadIf(path.CreateIsNull(path.loadWord(path.getInt64(BAILEY_HOME_MASK))),
                   [&] { requireEmpty(path, record, bytes); });
    forEachPart(path, record, bytes, [&](Value *place, Type *type) {
        path.CreateAlignedStore(Constant::getNullValue(type), place, Align(1));
    });
}

// A misaligned value may reach into the next line.
Value *dataValues(FastPath &path, Value *slot, uint64_t size) {
    constexpr uint64_t wordsInChunk = (1 << BAILEY_CHUNK_SHIFT) / wordBytes;
    Value *word =
        path.CreateSub(path.CreateAnd(path.wordOf(slot), INT64_MAX), path.getInt64(BAILEY_RECORDS / recordBytes));
    Value *chunk = path.CreateShl(path.CreateLShr(word, Log2_64(wordsInChunk)), Log2_64(wordBytes));
    path.require(path.CreateIsNeg(path.loadByte(path.CreateAdd(chunk, path.getInt64(BAILEY_CHUNKS)))));
    Value *within =
        path.CreateOr(path.CreateShl(word, Log2_64(wordBytes)), path.CreateAnd(path.asNumber(slot), wordBytes - 1));
    Value *values = path.CreateAdd(within, path.getInt64(BAILEY_DATA_VALUES));
    auto requireMarked = [&](Value *place) {
        path.require(
            path.CreateICmpEQ(path.loadByte(path.CreateLShr(place, BAILEY_LINE_SHIFT)), path.getInt8(BAILEY_MARKED)));
    };
    requireMarked(values);
    if (size > 1)
        requireMarked(path.CreateAdd(values, path.getInt64(size - 1)));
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
        path.require(recordHolds(path, operand(0), operand(1)));
        break;
    case Event::CheckMember:
        path.require(recordHolds(path, operand(0), operand(1)));
        path.require(recordHolds(path, offsetBy(path, operand(0), wordBytes), operand(2)));
        break;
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
    case Event::CarrySlot:
        path.require(path.CreateOr(recordHolds(path, operand(1), operand(2)), path.CreateIsNull(operand(2))));
        writeRecord(path, operand(0), operand(2));
        break;
    case Event::Swap:
        requireNoRecords(path, operand(0), *constantSize(call));
        requireNoRecords(path, operand(1), *constantSize(call));
        break;
    case Event::Carry:
        requireNoRecords(path, operand(1), *constantSize(call));
        break;
    case Event::CarryPiece:
        requireNothingInPiece(path, operand(1), *constantSize(call));
        break;
    case Event::Forget:
        clearRecords(path, operand(0), *constantSize(call));
        break;
    case Event::RelaxAtomic:
        path.require(path.CreateICmpEQ(loadIndex(path, operand(0)), path.getInt64(BAILEY_INDEX_RELAXED)));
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
    if (is_contained({Event::Forget, Event::Swap, Event::Carry, Event::CarryPiece}, event))
        return constantSize(call).value_or(UINT64_MAX) <= largestRangeInline &&
               (event != Event::Forget || *constantSize(call) % wordBytes == 0);
    // The optimiser may have merged two events of different widths.
    if (isOnValue(event))
        return isa<ConstantInt>(call->getArgOperand(3));
    return event < Event::CheckData && !is_contained({Event::Relax, Event::CheckMethod, Event::TurnIntoData,
                                                      Event::StandIn, Event::AdoptWord, Event::AdoptRange},
                                                     event);
}

CallInst *callSlowPath(IRBuilderBase &builder, CallInst *call, Event event) {
    SmallVector<Value *> arguments(call->args());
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
