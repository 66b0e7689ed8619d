#include "passes/ObjectEvents.h"

#include "passes/Support.h"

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

void defineSlot(IRBuilderBase &builder, Value *object, Slot slot) {
    for (unsigned word = 0; word < wordsIn(slot); word++) {
        uint64_t offset = slot.offset + (word * wordBytes);
        emitEvent(builder, Event::Define, {offsetBy(builder, object, offset), loadWord(builder, object, offset)});
    }
}

} // namespace

void ObjectEvents::define(Instruction *before, Value *object, const Layout &layout) {
    IRBuilder<> builder(before);
    Layout recorded = layout.only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER, BAILEY_SLOT_VTABLE});
    if (!isSmall(recorded) || layout.has(BAILEY_SLOT_HIDDEN) || layout.has(BAILEY_SLOT_JUMP_BUFFER)) {
        callRuntime(builder, "__bailey_define_object", builder.getVoidTy(), {object, descriptions.of(layout)});
        return;
    }
    for (Slot slot : recorded.slots())
        defineSlot(builder, object, slot);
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
                    {destination, source, descriptions.of(marker.layout)});
        return;
    }
    for (const bailey_run &run : marker.layout.only({BAILEY_SLOT_OPAQUE}).runs)
        emitEvent(early, Event::Carry,
                  {offsetBy(early, destination, run.offset), offsetBy(early, source, run.offset),
                   early.getInt64(run.stride)});
    if (!marker.reason.empty()) {
        verify(late, destination, nullptr, marker);
        define(after, destination, callable);
        return;
    }
    for (Slot slot : callable.slots()) {
        Value *site = descriptions.of(marker.site);
        if (slot.kind == BAILEY_SLOT_MEMBER_POINTER) {
            verifySlot(late, destination, source, slot, site);
            defineSlot(late, destination, slot);
            continue;
        }
        // The result differs from the value only if the event later turns into a check.
        Value *carried = emitEvent(early, Event::CarrySlot,
                                   {offsetBy(early, destination, slot.offset), offsetBy(early, source, slot.offset),
                                    loadWord(early, source, slot.offset), site});
        storeWord(late, carried, destination, slot.offset);
    }
}

void ObjectEvents::verifySlot(IRBuilderBase &builder, Value *copy, Value *source, Slot slot, Value *site) {
    Value *value = loadWord(builder, copy, slot.offset);
    Value *address = source ? offsetBy(builder, source, slot.offset) : ConstantPointerNull::get(builder.getPtrTy());
    if (slot.kind == BAILEY_SLOT_MEMBER_POINTER)
        value = emitEvent(builder, Event::CheckMember,
                          {address, value, loadWord(builder, copy, slot.offset + wordBytes), site});
    else if (source)
        value = emitEvent(builder, Event::CheckPass, {address, value, site});
    else
        value = emitEvent(builder, Event::EntryPass, {value, site});
    storeWord(builder, value, copy, slot.offset);
}

void ObjectEvents::verify(IRBuilderBase &builder, Value *copy, Value *source, const Marker &marker) {
    Layout layout = marker.layout.verifiable();
    if (layout.empty())
        return;
    Value *site = descriptions.of(marker.site);
    if (isSmall(layout) && !layout.has(BAILEY_SLOT_JUMP_BUFFER)) {
        for (Slot slot : layout.slots())
            verifySlot(builder, copy, source, slot, site);
        return;
    }
    Value *original = source ? source : ConstantPointerNull::get(builder.getPtrTy());
    callRuntime(builder, "__bailey_verify_object", builder.getVoidTy(),
                {copy, original, descriptions.of(layout), site});
}

Value *ObjectEvents::verifiedCopy(Instruction *before, Value *source, const Marker &marker) {
    if (marker.layout.verifiable().empty())
        return source;
    // Its users assume the type's alignment, which divides its size.
    constexpr uint64_t largestUsualAlignment = 64;
    Align alignment = commonAlignment(Align(largestUsualAlignment), marker.layout.size);
    IRBuilder<> entry(&*before->getFunction()->getEntryBlock().begin());
    AllocaInst *copy = entry.CreateAlloca(ArrayType::get(entry.getInt8Ty(), marker.layout.size));
    copy->setAlignment(alignment);

    IRBuilder<> builder(before);
    builder.CreateMemCpy(copy, alignment, source, Align(1), marker.layout.size);
    verify(builder, copy, marker.reason.empty() ? source : nullptr, marker);
    return copy;
}

} // namespace bailey
