// Events for whole objects that hold checked data.
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/data/DataBuilder.h"
#include "passes/data/Origins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr unsigned deepestGetter = 3;

// The result of an array's new may be null, and may follow a count.
Value *allocatedSize(IRBuilderBase &builder, Value *result, const Marker &marker) {
    if (auto *choice = dyn_cast<PHINode>(result))
        result = choice->getIncomingValue(isa<Constant>(choice->getIncomingValue(0)));
    APInt header(64, 0);
    const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
    auto *call = dyn_cast<CallBase>(result->stripAndAccumulateConstantOffsets(layout, header, true));
    if (!call)
        return builder.getInt64(marker.sizeArguments ? 0 : marker.sizeLimit);
    Value *size = sizeFromArguments(builder, *call, marker.sizeArguments, marker.sizeLimit);
    return marker.sizeArguments ? builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, size, builder.getInt(header))
                                : size;
}

bool writesOnlyItsLocals(const CallBase &call, unsigned depth) {
    const Function *callee = call.getCalledFunction();
    if (call.onlyReadsMemory() || markerOf(&call) || eventOf(&call) || isAssumeLikeIntrinsic(&call))
        return true;
    if (!callee || callee->isDeclaration() || callee->isInterposable() || depth == deepestGetter)
        return false;
    return all_of(instructions(*callee), [&](const Instruction &each) {
        if (const auto *store = dyn_cast<StoreInst>(&each))
            return isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
        if (const auto *inner = dyn_cast<CallBase>(&each))
            return writesOnlyItsLocals(*inner, depth + 1);
        return isa<LoadInst>(each) || !each.mayWriteToMemory();
    });
}

// A function that is seen to write nothing has not cleared what it returns.
bool isFromGetter(const Value *result) {
    const auto *call = dyn_cast<CallBase>(result);
    return call && !markerOf(call) && writesOnlyItsLocals(*call, 0);
}

void collectWriters(Value *pointer, SmallVectorImpl<Instruction *> &writers) {
    for (Use &use : pointer->uses()) {
        auto *user = cast<Instruction>(use.getUser());
        auto *call = dyn_cast<CallBase>(user);
        if (isa<GetElementPtrInst>(user))
            collectWriters(user, writers);
        else if (call ? isProgramCall(*call) && !markerOf(call) && (!isa<MemIntrinsic>(call) || use.getOperandNo() == 0)
                      : isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(user) &&
                            use.getOperandNo() == unsigned(isa<StoreInst>(user)))
            writers.push_back(user);
    }
}

void defineAfterAssignment(CallInst *call, const Marker &marker, Descriptions &descriptions) {
    SmallVector<Instruction *> writers;
    collectWriters(call, writers);
    for (Instruction *writer : writers) {
        if (none_of(writers, [&](Instruction *other) {
                return other->getParent() == writer->getParent() && writer->comesBefore(other);
            }))
            DataBuilder(placeAfter(*writer), descriptions)
                .onObject(Event::DefineData, call->getArgOperand(0), marker.layout.size, marker.layout);
    }
}

void coverBuffer(CallInst *call, const Marker &marker, Descriptions &descriptions) {
    CallBase *receiver = receiverOf(call);
    if (!receiver || receiver->isMustTailCall())
        return;
    Value *start = call->getArgOperand(0);
    DataBuilder builder(placeBefore(*receiver), descriptions);
    Value *size = sizeFromArguments(builder, *receiver, marker.sizeArguments, marker.sizeLimit);
    if (marker.mark == Mark::Zeroed) {
        Value *whole = sizeFromArguments(builder, *receiver, marker.sizeArguments, UINT64_MAX);
        size = builder.CreateSelect(
            builder.CreateIsNull(builder.CreateURem(whole, builder.getInt64(marker.layout.size))), whole, size);
    }
    if (marker.mark == Mark::CopiedFrom) {
        builder.onRange(Event::CheckData, start, size, marker.layout, marker.site);
    } else if (marker.mark == Mark::ReadInto || marker.mark == Mark::Lent) {
        if (marker.mark == Mark::Lent)
            noteRelaxed(*call->getModule(), marker.site, "data-lent");
        // The call may fill less than it was asked to, and must not vouch for the bytes that it left.
        entrustDuring(withCleanUp(*receiver), start, size, marker.layout, marker.site, descriptions);
    } else if (const auto *constant = dyn_cast<ConstantInt>(size)) {
        DataBuilder(afterCall(*receiver), descriptions)
            .onObject(Event::DefineData, start, constant->getZExtValue(), marker.layout);
    } else {
        DataBuilder(afterCall(*receiver), descriptions).onRange(Event::DefineData, start, size, marker.layout);
    }
}

// The marker comes between the allocation of an exception and the evaluation of its value.
CallBase *throwAfter(Instruction *marker) {
    while (marker && !isCallTo(marker, "__cxa_allocate_exception"))
        marker = marker->getPrevNode();
    if (marker)
        for (User *user : marker->users())
            if (isCallTo(user, "__cxa_throw"))
                return cast<CallBase>(user);
    return nullptr;
}

// Each step from the array must end inside it. One that is only a prefix of another is judged by the other.
void checkIndex(CallInst *array, Value *pointer, const Marker &marker, Descriptions &descriptions) {
    for (User *user : to_vector(pointer->users())) {
        auto *step = dyn_cast<GetElementPtrInst>(user);
        if (!step)
            continue;
        // With `inbounds`, the optimiser could take the test for one that cannot fail.
        step->setNoWrapFlags(GEPNoWrapFlags::none());
        if (any_of(step->users(), IsaPred<GetElementPtrInst>)) {
            checkIndex(array, step, marker, descriptions);
            continue;
        }
        Instruction *next = step->getNextNode();
        IRBuilder<> builder(next);
        Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), step, array);
        builder.SetInsertPoint(ifRarely(builder.CreateICmpUGE(offset, builder.getInt64(marker.layout.size)), next));
        callRuntime(builder, "__bailey_data_outside_array", builder.getVoidTy(), {step, descriptions.of(marker.site)},
                    Convention::KeepsRegisters);
    }
}

// One of the calls in <bailey/data.h>.
void replaceDataCall(CallBase &call, Event event, const Site &site, Descriptions &descriptions) {
    DataBuilder builder(&call, descriptions);
    if (const auto *size = dyn_cast<ConstantInt>(call.getArgOperand(1)))
        builder.onObject(event, call.getArgOperand(0), size->getZExtValue(), {}, site);
    else
        builder.onRange(event, call.getArgOperand(0), call.getArgOperand(1), {}, site);
    call.eraseFromParent();
}

void emitObjectEvents(CallInst *call, const Marker &marker, Descriptions &descriptions) {
    Function &function = *call->getFunction();
    Value *object = call->getArgOperand(0);
    auto onObject = [&](Instruction *place, Event event, Value *start) {
        DataBuilder(place, descriptions).onObject(event, start, marker.layout.size, marker.layout, marker.site);
    };
    switch (marker.mark) {
    case Mark::CheckObjects:
        onObject(call, Event::CheckData, object);
        break;
    case Mark::DefineObjects:
        onObject(call, Event::DefineData, object);
        break;
    case Mark::BeginObjects:
        onObject(call, Event::BeginData, object);
        break;
    case Mark::Thrown:
        if (CallBase *thrower = throwAfter(call))
            onObject(thrower, Event::DefineData, thrower->getArgOperand(0));
        break;
    case Mark::Assigned:
        defineAfterAssignment(call, marker, descriptions);
        break;
    case Mark::Made:
    case Mark::Allocated:
    case Mark::Reused:
    case Mark::Reallocated: {
        DataBuilder builder(call, descriptions);
        Event event = marker.mark == Mark::Made        ? Event::DefineData
                      : marker.mark == Mark::Allocated ? Event::BeginData
                                                       : Event::AdoptData;
        Value *size = allocatedSize(builder, object, marker);
        builder.onRange(event, object, size, marker.layout);
        if (marker.mark == Mark::Reused && !isFromGetter(object)) {
            builder.onRange(Event::AllowZeroes, object, size, marker.layout);
            noteRelaxed(*call->getModule(), marker.site, "data-maybe-cleared");
        }
        break;
    }
    case Mark::Recycled:
        if (!isFromGetter(object)) {
            onObject(call, Event::NoticeClearing, object);
            noteRelaxed(*call->getModule(), marker.site, "data-maybe-cleared");
        }
        break;
    case Mark::Shared:
        noteRelaxed(*call->getModule(), marker.site, "data-shared");
        break;
    case Mark::Scattered:
        coverScattered(call, marker, descriptions);
        break;
    case Mark::AsBytes:
        coverBytes(call, marker, descriptions);
        break;
    case Mark::Indexed:
        afterAllocas(function);
        checkIndex(call, call, marker, descriptions);
        break;
    case Mark::CheckBytes:
        replaceDataCall(*cast<CallBase>(call->user_back()), Event::CheckBytes, marker.site, descriptions);
        break;
    case Mark::UnderConstruction:
        onObject(afterAllocas(function), Event::OpenData, function.getArg(0));
        break;
    case Mark::Constructed:
    case Mark::Destroyed:
        for (Instruction *exit : exitsOf(function))
            onObject(exit, marker.mark == Mark::Destroyed ? Event::ForgetData : Event::CheckData, function.getArg(0));
        break;
    default:
        coverBuffer(call, marker, descriptions);
    }
}

} // namespace

Value *sizeFromArguments(IRBuilderBase &builder, const CallBase &call, unsigned arguments, uint64_t limit) {
    Value *size = nullptr;
    // Clang has turned bzero into memset, whose arguments lie elsewhere.
    if (isa<MemIntrinsic>(call))
        arguments = 1U << cast<MemIntrinsic>(call).getLengthUse().getOperandNo();
    for (const Use &argument : call.args()) {
        if (argument.getOperandNo() >= 32 || !((arguments >> argument.getOperandNo()) & 1))
            continue;
        // An old declaration may have other types than the real function.
        if (!argument->getType()->isIntegerTy())
            return builder.getInt64(0);
        Value *factor = builder.CreateZExtOrTrunc(argument, builder.getInt64Ty());
        size = size ? builder.CreateMul(size, factor) : factor;
    }
    if (!size)
        return builder.getInt64(arguments ? 0 : limit);
    return builder.CreateSelect(builder.CreateICmpULT(size, builder.getInt64(limit)), size, builder.getInt64(limit));
}

CallBase *receiverOf(Value *pointer) {
    for (User *user : pointer->users()) {
        auto *call = dyn_cast<CallBase>(user);
        if (call && markerOf(call))
            return receiverOf(call);
        if (call && isProgramCall(*call))
            return call;
    }
    for (User *user : pointer->users())
        if (CallBase *receiver = isa<GetElementPtrInst>(user) ? receiverOf(user) : nullptr)
            return receiver;
    return nullptr;
}

void dataMarkersToEvents(MarkerCalls markers, Descriptions &descriptions) {
    coverBytePointers(markers, descriptions);
    MarkerCalls places;
    for (auto &[call, marker] : markers) {
        forgetAssumptions(call);
        if (is_contained({Mark::CheckedPlace, Mark::CheckedPart, Mark::ReadOnly}, marker.mark)) {
            places.emplace_back(call, std::move(marker));
        } else {
            emitObjectEvents(call, marker, descriptions);
            removeMarker(*call);
        }
    }
    instrumentAccesses(places, descriptions);
    for (auto &[call, marker] : places)
        removeMarker(*call);
}

void replaceDataCalls(Module &module, Descriptions &descriptions) {
    for (auto [name, event] :
         {std::pair{"__bailey_data_define", Event::DefineData}, {"__bailey_data_forget", Event::ForgetData}})
        if (Function *function = module.getFunction(name))
            for (User *user : to_vector(function->users()))
                if (auto *call = dyn_cast<CallInst>(user))
                    replaceDataCall(*call, event, {}, descriptions);
}

} // namespace bailey
