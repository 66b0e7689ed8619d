// Replaces each marker call by the events that it stands for. A marker wraps a value, so its meaning depends on the
// store, copy or call that uses the value. Vouchers.cpp and passes/data/ take the markers for vouchers and for data.
#include "libc/Effects.h"
#include "passes/Support.h"
#include "passes/data/Data.h"
#include "passes/slots/ObjectEvents.h"
#include "passes/slots/Slots.h"
#include "passes/slots/Vouchers.h"
#include "passes/stack/Stack.h"
#include "passes/unit/Unit.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey {
namespace {

template <typename User> SmallVector<User *, 2> usersAs(Value *value, unsigned operand) {
    SmallVector<User *, 2> found;
    for (Use &use : value->uses())
        if (auto *user = dyn_cast<User>(use.getUser()); user && use.getOperandNo() == operand)
            found.push_back(user);
    return found;
}

// The call that a marked value goes to, perhaps as a base class or as the object of a virtual call.
CallBase *callReceiving(Value *value) {
    for (Use &use : value->uses()) {
        auto *call = dyn_cast<CallBase>(use.getUser());
        if (call && call->isArgOperand(&use) && !eventOf(call) && !isa<IntrinsicInst>(call))
            return markerOf(call) ? callReceiving(call) : call;
        if (CallBase *further = isa<GetElementPtrInst>(use.getUser()) ? callReceiving(use.getUser()) : nullptr)
            return further;
    }
    return nullptr;
}

// The call that an object goes to by value, in pieces or by way of Clang's temporaries.
CallBase *callTakingCopy(Value *value, unsigned depth = 0) {
    constexpr unsigned deepest = 8;
    for (Use &use : value->uses()) {
        User *user = use.getUser();
        Value *next = isa<LoadInst, GetElementPtrInst, ExtractValueInst>(user) ? user : nullptr;
        if (auto *copy = dyn_cast<MemTransferInst>(user); copy && use.getOperandNo() == 1)
            next = dyn_cast<AllocaInst>(getUnderlyingObject(copy->getRawDest()));
        if (auto *store = dyn_cast<StoreInst>(user); store && use.getOperandNo() == 0)
            next = dyn_cast<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
        auto *call = dyn_cast<CallBase>(user);
        if (call && !isa<IntrinsicInst>(call) && !eventOf(call) && !markerOf(call))
            return call;
        if (CallBase *further = next && depth < deepest ? callTakingCopy(next, depth + 1) : nullptr)
            return further;
    }
    return nullptr;
}

// Looks through a variable that was filled earlier in the block.
LoadInst *originalLoad(Value *value) {
    auto *load = dyn_cast<LoadInst>(value);
    if (!load || !isa<AllocaInst>(load->getPointerOperand()))
        return load;
    for (Instruction *earlier = load; earlier; earlier = earlier->getPrevNode())
        if (auto *store = dyn_cast<StoreInst>(earlier);
            store && store->getPointerOperand() == load->getPointerOperand())
            return dyn_cast<LoadInst>(store->getValueOperand());
    return load;
}

bool maySwitchStacks(const Module &module) {
    auto calls = [&](StringRef name) { return module.getFunction(name) != nullptr; };
    return calls("swapcontext") || calls("setcontext") ||
           (any_of(libcLongJumps, calls) && any_of(libcSetJumps, calls)) ||
           StringRef(module.getModuleInlineAsm()).contains("rsp");
}

class MarkerReplacer {
public:
    MarkerReplacer(Module &module, Descriptions &descriptions, std::vector<Marker> &constructions)
        : module(module), descriptions(descriptions), objects(descriptions), constructions(constructions) {}

    void noteIfMessage(const CallInst *call) {
        std::optional<Marker> marker = markerOf(call);
        if (marker && marker->mark == Mark::MessageOut)
            sentTypes.insert(marker->symbol);
        if (marker && marker->mark == Mark::MessageIn)
            receivedTypes.insert(marker->symbol);
    }

    void replaceAll(Function &function) {
        MarkerCalls markers;
        // Bounds go last: a copy looks for its destination's, which comes before it.
        MarkerCalls bounds;
        MarkerCalls forData;
        MarkerCalls forVouchers;
        for (Instruction &instruction : instructions(function)) {
            std::optional<Marker> marker = markerOf(&instruction);
            if (!marker)
                continue;
            auto *call = cast<CallInst>(&instruction);
            if (isForData(marker->mark) && marker->mark != Mark::DataThreadLocal) {
                forData.emplace_back(call, *marker);
                continue;
            }
            if (!marker->reason.empty())
                noteRelaxed(module, marker->site, marker->reason);
            if (isAboutVouchers(marker->mark))
                forVouchers.emplace_back(call, *marker);
            else
                (marker->mark == Mark::Bound ? bounds : markers).emplace_back(call, *marker);
        }
        voucherMarkersToEvents(forVouchers, descriptions);
        append_range(markers, bounds);
        for (auto &[call, marker] : markers)
            replaceAndErase(*call, replace(call, marker));
        if (!forData.empty())
            dataMarkersToEvents(std::move(forData), descriptions);
    }

private:
    // Emits the events, and returns what stands for the marker's value.
    Value *replace(CallInst *call, const Marker &marker) {
        Value *operand = call->getArgOperand(0);
        Function &function = *call->getFunction();
        switch (marker.mark) {
        case Mark::Send:
            return objects.send(call, operand, marker, callTakingCopy(call));
        case Mark::SendBack:
        case Mark::SendInPlace:
            return objects.send(call, operand, marker);
        case Mark::Part:
            objects.part(call, operand, marker);
            break;
        case Mark::CopySource:
            return copyFrom(call, marker);
        case Mark::AdoptWord:
        case Mark::AdoptIfCode:
            for (StoreInst *store : storesOf(call))
                adoptStore(*store, marker.mark == Mark::AdoptWord);
            break;
        case Mark::Adopted:
            adoptWrittenBytes(call, marker);
            break;
        case Mark::PieceSource:
            copyPiece(call, marker);
            break;
        case Mark::CallMember:
            checkMemberPointer(call, marker);
            break;
        case Mark::StoreMember:
            defineMemberPointer(call, marker);
            break;
        case Mark::StackPiece:
            if (maySwitchStacks(module))
                movePiece(call, Event::CarryPiece);
            break;
        case Mark::CopyPiece:
        case Mark::SwapPiece:
            movePiece(call, marker.mark == Mark::CopyPiece ? Event::CarryPiece : Event::Swap);
            break;
        case Mark::Receive:
            objects.receive(call, operand, marker.layout);
            break;
        case Mark::Relax: {
            bool isOneAtomic = marker.reason == "atomic" && marker.layout.size == wordBytes;
            emitBefore(call, isOneAtomic ? Event::RelaxAtomic : Event::Relax,
                       {operand, descriptions.of(marker.layout)});
            break;
        }
        case Mark::Offer:
        case Mark::Show:
            if (CallBase *receiver = callReceiving(call))
                offer(receiver, *receiver, operand, marker, descriptions);
            break;
        case Mark::ShowsCaller:
            if (auto *receiver = dyn_cast_or_null<CallInst>(callReceiving(call));
                receiver && !receiver->isMustTailCall())
                receiver->setTailCallKind(CallInst::TCK_NoTail);
            break;
        case Mark::OfferResult:
            if (auto *producer = dyn_cast<CallBase>(operand))
                offer(call, *producer, operand, marker, descriptions);
            break;
        case Mark::OfferConstructed:
        case Mark::OfferReturned:
            constructions.push_back(marker);
            break;
        case Mark::BytesSource:
        case Mark::BytesSourceFirst:
            copyBytes(call, marker);
            break;
        case Mark::MessageIn:
            receiveMessage(call, marker);
            break;
        case Mark::MessageOut:
            stateFact(module, BAILEY_FACT_SENT + marker.symbol);
            if (!receivedTypes.contains(marker.symbol))
                noteRelaxed(module, marker.site, "message");
            break;
        case Mark::WordFilled:
            stateFacts(module, marker);
            break;
        case Mark::UncheckedReturn:
            function.addFnAttr(uncheckedReturnAttribute);
            break;
        case Mark::TrustedWriter:
            function.addFnAttr(trustedWriterAttribute);
            break;
        case Mark::SetJump:
        case Mark::LongJump:
            protectJump(call, marker);
            break;
        case Mark::ThreadLocal:
        case Mark::DataThreadLocal:
            registerThreadLocal(call, marker);
            break;
        case Mark::Destructor:
            for (Instruction *exit : exitsOf(function))
                objects.forget(exit, function.getArg(0), marker.layout);
            break;
        case Mark::CopyMembers:
            objects.copy(call, call, function.getArg(0), operand, marker);
            break;
        case Mark::IgnoredFunction:
            function.addFnAttr(ignoredAttribute);
            break;
        default:
            break;
        }
        return operand;
    }

    static CallInst *emitBefore(Instruction *place, Event event, ArrayRef<Value *> operands) {
        IRBuilder<> builder(place);
        return emitEvent(builder, event, operands);
    }

    Value *copyFrom(CallInst *call, const Marker &marker) {
        Value *source = call->getArgOperand(0);
        SmallVector<MemTransferInst *, 2> copies = usersAs<MemTransferInst>(call, 1);
        if (copies.size() != call->getNumUses())
            return objects.send(call, source, marker);
        for (MemTransferInst *copy : copies) {
            // Clang took the marker's result to be aligned for its type, which a packed member is not.
            copy->setSourceAlignment(Align(1));
            if (copy->getDestAddressSpace() == 0)
                objects.copy(copy, copy->getNextNode(), copy->getRawDest(), source, marker);
        }
        return source;
    }

    // The marker has a site if the place is relaxed.
    void defineMemberPointer(CallInst *call, const Marker &marker) {
        for (LoadInst *value : usersAs<LoadInst>(call, 0)) {
            for (StoreInst *store : storesOf(value)) {
                IRBuilder<> builder(store);
                auto word = [&](unsigned index) {
                    return builder.CreateIntToPtr(builder.CreateExtractValue(value, index), builder.getPtrTy());
                };
                Value *slot = store->getPointerOperand();
                Value *function = word(0);
                Value *voucher = emitEvent(builder, Event::Receive, {function, builder.getInt64(0)});
                emitEvent(builder, Event::Define, {slot, voucher});
                emitEvent(builder, Event::Define, {offsetBy(builder, slot, wordBytes), word(1)});
                if (!marker.site.function.empty())
                    emitEvent(builder, Event::Part, {function, voucher, descriptions.of(marker.site)});
            }
        }
    }

    // The pointer is in a temporary.
    void checkMemberPointer(CallInst *call, const Marker &marker) {
        IRBuilder<> builder(call);
        Value *function = builder.CreateLoad(builder.getPtrTy(), call->getArgOperand(0));
        Value *voucher = emitEvent(builder, Event::Receive, {function, builder.getInt64(0)});
        builder.CreateStore(emitEvent(builder, Event::LocalCall, {function, voucher, descriptions.of(marker.site)}),
                            call->getArgOperand(0));
    }

    void receiveMessage(CallInst *call, const Marker &marker) {
        IRBuilder<> builder(call);
        Value *buffer = call->getArgOperand(0);
        if (sentTypes.contains(marker.symbol)) {
            emitEvent(builder, Event::Relax, {buffer, descriptions.of(marker.layout)});
            noteRelaxed(module, marker.site, "message");
            return;
        }
        callRuntime(builder, "__bailey_relax_message", builder.getVoidTy(),
                    {buffer, descriptions.of(marker.layout), descriptions.of(BAILEY_FACT_SENT + marker.symbol)});
    }

    static void adoptWrittenBytes(CallInst *call, const Marker &marker) {
        Value *start = call;
        while (start->hasOneUse() && markerOf(start->user_back()))
            start = start->user_back();
        auto *writer = start->hasOneUse() ? dyn_cast<CallBase>(start->user_back()) : nullptr;
        if (!writer || writer->isMustTailCall())
            return;
        IRBuilder<> builder(afterCall(*writer));
        Value *size = builder.getInt64(1);
        for (unsigned index = 0; index < writer->arg_size(); index++)
            if (((marker.sizeArguments >> index) & 1) && writer->getArgOperand(index)->getType()->isIntegerTy())
                size = builder.CreateMul(size, builder.CreateZExt(writer->getArgOperand(index), size->getType()));
        // What a copy by offset writes past its one word is an overflow.
        if (marker.layout.size)
            size = builder.CreateBinaryIntrinsic(Intrinsic::umin, size, builder.getInt64(marker.layout.size));
        emitEvent(builder, Event::AdoptRange, {call->getArgOperand(0), size});
    }

    // The piece is loaded and then stored, by instructions or by intrinsics' functions, or else copied by memcpy.
    void copyPiece(CallInst *call, const Marker &marker) {
        auto carry = [&](Instruction *write, Value *destination) {
            IRBuilder<> builder(write);
            if (destination->getType() == call->getType())
                emitEvent(builder, Event::CarryPiece,
                          {destination, call->getArgOperand(0),
                           limitedSize(builder, destination, builder.getInt64(marker.layout.size))});
        };
        for (User *reader : to_vector(call->users())) {
            if (auto *copy = dyn_cast<CallBase>(reader); copy && copy->arg_size() >= 3) {
                carry(copy, copy->getArgOperand(0));
                continue;
            }
            for (StoreInst *store : storesOf(reader))
                carry(store, store->getPointerOperand());
            for (CallBase *store : usersAs<CallBase>(reader, 1))
                carry(store, store->getArgOperand(0));
        }
    }

    void movePiece(CallInst *call, Event event) {
        LoadInst *load = originalLoad(call->getArgOperand(0));
        if (!load || load->getPointerAddressSpace() != 0)
            return;
        Constant *size = ConstantInt::get(Type::getInt64Ty(module.getContext()),
                                          module.getDataLayout().getTypeStoreSize(load->getType()));
        for (StoreInst *store : storesOf(call))
            emitBefore(store, event, {store->getPointerOperand(), load->getPointerOperand(), size});
    }

    // What is left of the array that `destination` points into, if the front end knew the array.
    static Value *limitedSize(IRBuilderBase &builder, Value *destination, Value *size) {
        Value *array = destination;
        std::optional<Marker> bound = markerOf(array);
        while (isa<GetElementPtrInst>(array) || (bound && (isForData(bound->mark) || bound->mark == Mark::Adopted))) {
            array = cast<User>(array)->getOperand(0);
            bound = markerOf(array);
        }
        if (!bound || bound->mark != Mark::Bound)
            return size;
        Value *left = builder.getInt64(bound->layout.size);
        if (array != destination)
            left = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, left,
                                                 builder.CreatePtrDiff(builder.getInt8Ty(), destination, array));
        return builder.CreateBinaryIntrinsic(Intrinsic::umin, size, left);
    }

    void copyBytes(CallInst *call, const Marker &marker) {
        Value *source = call->getArgOperand(0);
        for (Use &use : make_early_inc_range(call->uses())) {
            auto *copy = dyn_cast<CallBase>(use.getUser());
            if (!copy || use.getOperandNo() > 1 || copy->arg_size() < 3 ||
                (isa<IntrinsicInst>(copy) && !isa<MemTransferInst>(copy)))
                continue;
            Value *destination = copy->getArgOperand(1 - use.getOperandNo());
            if (destination->getType() != source->getType() || !copy->getArgOperand(2)->getType()->isIntegerTy())
                continue;
            if (!marker.layout.empty()) {
                objects.copy(copy, afterCall(*copy), destination, source, marker);
                continue;
            }
            IRBuilder<> builder(copy);
            Value *size = builder.CreateZExtOrTrunc(copy->getArgOperand(2), builder.getInt64Ty());
            emitEvent(builder, Event::Carry, {destination, source, limitedSize(builder, destination, size)});
        }
    }

    void protectJump(CallInst *call, const Marker &marker) {
        CallBase *jump = callReceiving(call);
        Value *buffer = call->getArgOperand(0);
        if (!jump || !marker.reason.empty())
            return;
        IRBuilder<> builder(jump);
        if (marker.mark == Mark::LongJump) {
            callRuntime(builder, "__bailey_jump_buffer_check", builder.getVoidTy(),
                        {buffer, descriptions.of(marker.site)});
            return;
        }
        Instruction *next = afterCall(*jump);
        builder.SetInsertPoint(next);
        builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateIsNull(jump), next->getIterator(), false));
        callRuntime(builder, "__bailey_jump_buffer_set", builder.getVoidTy(), {buffer});
    }

    // Each thread's copy starts with no records, so its first use registers it.
    void registerThreadLocal(CallInst *call, const Marker &marker) {
        IRBuilder<> builder(call);
        Value *object = call->getArgOperand(0);
        const Value *variable = object;
        if (const auto *finder = dyn_cast<CallBase>(object))
            variable = finder->arg_empty() ? finder->getCalledOperand() : finder->getArgOperand(0);
        GlobalVariable *&registered = threadLocalFlags[{variable, marker.mark}];
        if (!registered)
            registered =
                new GlobalVariable(module, builder.getInt8Ty(), false, GlobalValue::InternalLinkage, builder.getInt8(0),
                                   "bailey.registered", nullptr, GlobalValue::GeneralDynamicTLSModel);
        Value *flag = builder.CreateThreadLocalAddress(registered);
        Value *isFirstUse = builder.CreateIsNull(builder.CreateLoad(builder.getInt8Ty(), flag));
        builder.SetInsertPoint(ifRarely(isFirstUse, call));
        callRuntime(builder,
                    isForData(marker.mark) ? "__bailey_data_register_thread_local" : "__bailey_register_thread_local",
                    builder.getVoidTy(), {object, descriptions.of(marker.layout)}, Convention::KeepsRegisters);
        // The thread may be in a domain, where only the runtime can write its storage.
        callRuntime(builder, "__bailey_note_registered", builder.getVoidTy(), {flag}, Convention::KeepsRegisters);
    }

    Module &module;
    Descriptions &descriptions;
    ObjectEvents objects;
    StringSet<> sentTypes;
    StringSet<> receivedTypes;
    std::vector<Marker> &constructions;
    std::map<std::pair<const Value *, Mark>, GlobalVariable *> threadLocalFlags;
};

} // namespace

void markersToEvents(Module &module, Descriptions &descriptions, std::vector<Marker> &constructions) {
    replaceDataCalls(module, descriptions);
    MarkerReplacer replacer(module, descriptions, constructions);
    SmallVector<Function *> markerFunctions;
    SetVector<GlobalVariable *> texts;
    SmallPtrSet<Function *, 32> marked;
    for (Function &function : module) {
        if (!function.isDeclaration() || !function.getName().contains(markerFunctionPrefix))
            continue;
        markerFunctions.push_back(&function);
        for (User *user : function.users()) {
            marked.insert(cast<CallInst>(user)->getFunction());
            replacer.noteIfMessage(cast<CallInst>(user));
            texts.insert(cast<GlobalVariable>(cast<CallInst>(user)->getArgOperand(1)->stripPointerCasts()));
        }
    }

    for (Function &function : module)
        if (marked.contains(&function))
            replacer.replaceAll(function);
    for (Function *function : markerFunctions)
        function->eraseFromParent();
    for (GlobalVariable *text : texts) {
        text->removeDeadConstantUsers();
        if (text->use_empty())
            text->eraseFromParent();
    }
}

} // namespace bailey
