#include "common/Layout.h"

#include <llvm/ADT/STLExtras.h>

namespace bailey {

Layout Layout::single(bailey_slot_kind kind, uint64_t size) {
    return {size, {{0, 1, size, kind}}};
}

uint64_t Layout::slotCount() const {
    uint64_t count = 0;
    for (const bailey_run &run : runs)
        count += run.count;
    return count;
}

llvm::SmallVector<Slot> Layout::slots() const {
    llvm::SmallVector<Slot> result;
    for (const bailey_run &run : runs)
        for (uint64_t index = 0; index < run.count; index++)
            result.push_back({run.offset + (index * run.stride), static_cast<bailey_slot_kind>(run.kind)});
    return result;
}

void Layout::add(const Layout &member, uint64_t offset) {
    for (bailey_run run : member.runs) {
        run.offset += offset;
        bailey_run *last = runs.empty() ? nullptr : &runs.back();
        bool follows = last && last->kind == run.kind && last->offset + (last->count * last->stride) == run.offset;
        if (follows && run.kind == BAILEY_SLOT_OPAQUE)
            last->stride += run.stride;
        else if (follows && last->stride == run.stride)
            last->count += run.count;
        else
            runs.push_back(run);
    }
}

Layout Layout::repeated(uint64_t count) const {
    if (count == 1)
        return *this;
    Layout result{size * count, {}};
    if (count == 0)
        return result;
    // One range covers the opaque parts of all elements. A copy carries that range first, and then each slot in it.
    if (!only({BAILEY_SLOT_OPAQUE}).empty())
        result.runs.push_back({0, 1, result.size, BAILEY_SLOT_OPAQUE});
    for (const bailey_run &run : runs) {
        if (run.kind == BAILEY_SLOT_OPAQUE)
            continue;
        if (run.count * run.stride == size) {
            result.runs.push_back({run.offset, run.count * count, run.stride, run.kind});
        } else if (run.count <= count) {
            for (uint64_t index = 0; index < run.count; index++)
                result.runs.push_back({run.offset + (index * run.stride), count, size, run.kind});
        } else {
            for (uint64_t index = 0; index < count; index++)
                result.runs.push_back({run.offset + (index * size), run.count, run.stride, run.kind});
        }
    }
    return result;
}

Layout Layout::only(std::initializer_list<bailey_slot_kind> kinds) const {
    Layout result{size, {}};
    for (const bailey_run &run : runs)
        if (llvm::is_contained(kinds, run.kind))
            result.runs.push_back(run);
    return result;
}

Layout Layout::recorded() const {
    return only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER, BAILEY_SLOT_VTABLE, BAILEY_SLOT_HIDDEN,
                 BAILEY_SLOT_JUMP_BUFFER});
}

Layout Layout::offerable() const {
    Layout result = only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER, BAILEY_SLOT_HIDDEN});
    for (bailey_run &run : result.runs)
        if (run.kind == BAILEY_SLOT_HIDDEN)
            run.kind = BAILEY_SLOT_FUNCTION;
    return result;
}

} // namespace bailey
