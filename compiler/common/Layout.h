// Where the slots of a type are.
#pragma once

#include "abi/hardened.h"

#include <llvm/ADT/SmallVector.h>

#include <initializer_list>

namespace bailey {

constexpr uint64_t wordBytes = 8;

struct Slot {
    uint64_t offset;
    bailey_slot_kind kind;
};

struct Layout {
    uint64_t size = 0;
    llvm::SmallVector<bailey_run, 2> runs;

    static Layout single(bailey_slot_kind kind, uint64_t size);
    // Bytes of checked data, of which only these bits count.
    static Layout data(uint64_t size, uint8_t bits = 0xff) {
        return {size, {{0, 1, size, BAILEY_DATA_KIND(size, bits)}}};
    }

    bool empty() const { return runs.empty(); }
    // An opaque run counts once.
    uint64_t slotCount() const;
    // Every slot, one by one, so only for small layouts.
    llvm::SmallVector<Slot> slots() const;

    void add(const Layout &member, uint64_t offset);
    Layout repeated(uint64_t count) const;
    Layout only(std::initializer_list<bailey_slot_kind> kinds) const;
    // The slots that a program calls through, which foreign code may also fill.
    Layout callable() const { return only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER}); }
    // What is checked before the object crosses a call by value.
    Layout verifiable() const {
        return only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER, BAILEY_SLOT_JUMP_BUFFER});
    }
    // What gets a record when the object arrives by value, and loses it when the object ends.
    Layout recorded() const;
    // What is relaxed when foreign code may write the object: its callable slots, and those in its inline storage.
    Layout offerable() const;
    bool has(bailey_slot_kind kind) const { return !only({kind}).empty(); }
};

} // namespace bailey
