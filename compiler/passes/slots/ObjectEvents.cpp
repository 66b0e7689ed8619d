#include "passes/slots/ObjectEvents.h"

#include "passes/Support.h"
#include "passes/slots/Slots.h"
#include "passes/slots/Vouchers.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr uint64_t mostSlotsInline = 8;

bool isSmall(const Layout &layout) {
    return layout.slotCount() <= mostSlotsInline;
}

// A slot may be in a packed struct.
Value *loadWord(IRBuilderBase &builder, Value *object, uint64_t offset) {
    return builder.CreateAlignedLoad(builder.getPtrTy(), offsetBy(builder, object, offset), Align(1));
}

void storeWord(IRBuilderBase &builder, Value *value, Value *object, uint64_t offset) {
    builder.CreateAlignedStore(value, offsetBy(builder, object, offset), Align(1));
}

unsigned wordsIn(Slot slot) {
    if (slot.kind == BAILEY_SLOT_JUMP_BUFFER)
        return BAILEY_JUMP_BUFFER_BYTES / wordBytes;
    return slot.kind == BAILEY_SLOT_MEMBER_POINTER ? 2 : 1;
}

void defineSlot(IRBuilderBase &builder, Value *object, Slot slot, Value *voucher) {
    emitEvent(builder, Event::Define, {offsetBy(builder, object, slot.offset), voucher});
    if (slot.kind == BAILEY_SLOT_MEMBER_POINTER)
        emitEvent(
            builder, Event::Define,
            {offsetBy(builder, object, slot.offset + wordBytes), loadWord(builder, object, slot.offset + wordBytes)});
}

Value *orNull(IRBuilderBase &builder, Value *source) {
    return source ? source : ConstantPointerNull::get(builder.getPtrTy());
}

struct Checked {
    Value *value;
    Value *voucher;
};

// The value is read from the copy, and its record from the source, which is null for a relaxed place.
Checked checkSlot(IRBuilderBase &builder, Value *copy, Value *source, Slot slot, Value *site) {
    Value *value = loadWord(builder, copy, slot.offset);
    Value *address = orNull(builder, source ? offsetBy(builder, source, slot.offset) : nullptr);
    if (slot.kind == BAILEY_SLOT_MEMBER_POINTER)
        return {value, emitEvent(builder, Event::CheckMember,
                                 {address, value, loadWord(builder, copy, slot.offset + wordBytes), site})};
    return {value, source ? emitEvent(builder, Event::CheckPass, {address, value, site})
                          : emitEvent(builder, Event::EntryPass, {value, site})};
}

} // namespace

void ObjectEvents::receive(Instruction *before, Value *object, const Layout &layout, unsigned argument) {
    IRBuilder<> builder(before);
    Layout recorded = layout.only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER, BAILEY_SLOT_VTABLE});
    if (!isSmall(recorded) || layout.has(BAILEY_SLOT_HIDDEN) || layout.has(BAILEY_SLOT_JUMP_BUFFER)) {
        callRuntime(builder, "__bailey_receive_object", builder.getVoidTy(),
                    {object, descriptions.of(layout), builder.getInt64(argument)});
        return;
    }
    for (Slot slot : recorded.slots()) {
        Value *value = loadWord(builder, object, slot.offset);
        Value *position = builder.getInt64(BAILEY_POSITION(argument, slot.offset));
        defineSlot(builder, object, slot,
                   slot.kind == BAILEY_SLOT_VTABLE ? value : emitEvent(builder, Event::Receive, {value, position}));
    }
}

void ObjectEvents::forget(Instruction *before, Value *object, const Layout &layout) {
    IRBuilder<> builder(before);
    if (!isSmall(layout)) {
        emitEvent(builder, Event::Forget, {object, builder.getInt64(layout.size)});
        return;
    }
    for (Slot slot : layout.slots())
        emitEvent(builder, Event::Forget,
                  {offsetBy(builder, object, slot.offset), builder.getInt64(wordsIn(slot) * wordBytes)});
}

void ObjectEvents::copy(Instruction *before, Instruction *after, Value *destination, Value *source,
                        const Marker &marker) {
    IRBuilder<> early(before);
    IRBuilder<> late(after);
    Layout callable = marker.layout.callable();
    if (marker.reason.empty() && !isSmall(callable)) {
        callRuntime(early, "__bailey_copy_object", early.getVoidTy(),
                    {destination, source, descriptions.of(marker.layout), descriptions.of(marker.site)});
        return;
    }
    for (const bailey_run &run : marker.layout.only({BAILEY_SLOT_OPAQUE}).runs)
        emitEvent(early, Event::Carry,
                  {offsetBy(early, destination, run.offset), offsetBy(early, source, run.offset),
                   early.getInt64(run.stride)});
    if (!isSmall(callable)) {
        sendCopy(late, destination, nullptr, marker, nullptr);
        receive(after, destination, callable);
        return;
    }
    Value *exactSource = marker.reason.empty() ? source : nullptr;
    for (Slot slot : callable.slots()) {
        Value *site = descriptions.of(marker.site.forSlotAt(slot.offset));
        if (exactSource && slot.kind == BAILEY_SLOT_FUNCTION)
            emitEvent(early, Event::CarrySlot,
                      {offsetBy(early, destination, slot.offset), offsetBy(early, source, slot.offset),
                       loadWord(early, source, slot.offset), site});
        else
            defineSlot(late, destination, slot, checkSlot(late, destination, exactSource, slot, site).voucher);
    }
}

void ObjectEvents::sendCopy(IRBuilderBase &builder, Value *copy, Value *source, const Marker &marker,
                            CallBase *receiver) {
    Layout layout = marker.layout.verifiable();
    Function &function = *builder.GetInsertBlock()->getParent();
    bool isHandedOver = receiver && mayBeForeign(*receiver);
    if (!isSmall(layout) || layout.has(BAILEY_SLOT_JUMP_BUFFER)) {
        Value *site = descriptions.of(marker.site);
        callRuntime(builder, "__bailey_send_object", builder.getVoidTy(),
                    {copy, orNull(builder, source), descriptions.of(layout), builder.getInt64(marker.argument), site});
        if (isHandedOver) {
            IRBuilder<> atCall(receiver);
            callRuntime(
                atCall, "__bailey_hand_over_object", builder.getVoidTy(),
                {receiver->getCalledOperand(), copy, descriptions.of(layout), builder.getInt64(marker.argument), site},
                Convention::KeepsRegisters);
        }
        return;
    }
    for (Slot slot : layout.slots()) {
        Value *site = descriptions.of(marker.site.forSlotAt(slot.offset));
        auto [value, voucher] = checkSlot(builder, copy, source, slot, site);
        Value *position = builder.getInt64(BAILEY_POSITION(marker.argument, slot.offset));
        storeWord(builder, emitEvent(builder, Event::Send, {value, voucher, position}), copy, slot.offset);
        if (marker.mark == Mark::SendBack)
            emitEvent(builder, Event::HandBack, {numberOf(function), value, voucher, position, site});
        if (isHandedOver) {
            IRBuilder<> atCall(receiver);
            emitEvent(atCall, Event::HandOver, {receiver->getCalledOperand(), value, voucher, position, site});
        }
    }
}

Value *ObjectEvents::send(Instruction *before, Value *source, const Marker &marker, CallBase *receiver) {
    if (marker.layout.verifiable().empty())
        return source;
    IRBuilder<> builder(before);
    Value *copy = source;
    if (marker.mark != Mark::SendInPlace) {
        // The copy's users assume the type's alignment, which is not known here but divides its size.
        constexpr uint64_t largestUsualAlignment = 64;
        Align alignment = commonAlignment(Align(largestUsualAlignment), marker.layout.size);
        copy = newLocal(*before->getFunction(), marker.layout.size, alignment);
        builder.CreateMemCpy(copy, alignment, source, Align(1), marker.layout.size);
    }
    sendCopy(builder, copy, marker.reason.empty() ? source : nullptr, marker, receiver);
    return copy;
}

void ObjectEvents::part(Instruction *before, Value *source, const Marker &marker) {
    IRBuilder<> builder(before);
    Layout callable = marker.layout.callable();
    Value *exactSource = marker.reason.empty() ? source : nullptr;
    if (!isSmall(callable)) {
        callRuntime(builder, "__bailey_part_object", builder.getVoidTy(),
                    {source, orNull(builder, exactSource), descriptions.of(callable), descriptions.of(marker.site)});
        return;
    }
    for (Slot slot : callable.slots()) {
        Value *site = descriptions.of(marker.site.forSlotAt(slot.offset));
        auto [value, voucher] = checkSlot(builder, source, exactSource, slot, site);
        emitEvent(builder, Event::Part, {value, voucher, site});
    }
}

} // namespace bailey
