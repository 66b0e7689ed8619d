/* Events on whole objects and ranges. */
#include "data/table.h"
#include "integrity/checks.h"
#include "integrity/entries.h"
#include "integrity/jump_buffers.h"
#include "integrity/layout.h"
#include "integrity/records.h"

static KEEPS_REGISTERS void carry_if_live(uintptr_t destination, uintptr_t source, size_t size) {
    records_carry(destination, source, size);
}

static inline __attribute__((always_inline)) void carry(uintptr_t destination, uintptr_t source, size_t size) {
    uintptr_t distance = record_distance(source);
    /* For a few words, the records themselves are quicker to read than their marks. */
    bool is_tiny = size <= LINE_BYTES && source % CHUNK_BYTES < CHUNK_BYTES - LINE_BYTES && !data_in_use();
    if (is_tiny ? distance && any_word_is_live(source, source + size, distance) : !certainly_no_records(source, size))
        carry_if_live(destination, source, size);
}

static KEEPS_REGISTERS void carry_slowly(uintptr_t destination, uintptr_t source, size_t size) {
    hidden_enter();
    carry(destination, source, size);
}

/* An untyped copy. One whose source holds no records leaves the destination's alone, so an overflow is still reported
 * with the value that it replaced. */
EXPORT_COLD void __bailey_carry(uintptr_t destination, uintptr_t source, size_t size) {
    /* Under a monitor, inline code could not make this test. */
    if (hidden_fixed()->logs_without_keys && no_records_nearby(source, size))
        return;
    __attribute__((musttail)) return carry_slowly(destination, source, size);
}

/* Some steps of a loop that copies piece by piece. Too few bytes cannot show whether their record is live. */
EXPORT_COLD void __bailey_carry_piece(uintptr_t destination, uintptr_t source, size_t size) {
    hidden_enter();
    if (size > 2 * WORD_BYTES ? records_live(source, size)
                              : records_present(source - (WORD_BYTES - 1), size + (WORD_BYTES - 1)))
        records_copy(destination, source, size);
}

EXPORT_COLD void __bailey_swap(uintptr_t first, uintptr_t second, size_t size) {
    hidden_enter();
    records_swap(first, second, size);
}

EXPORT_COLD void __bailey_forget(uintptr_t start, size_t size) {
    hidden_enter();
    if (!certainly_no_records(start, size))
        records_forget(start, size);
}

EXPORT void __bailey_define_object(uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    FOR_EACH_WORD(layout, run, offset) {
        record_define(object + offset, load_word(object + offset));
    }
    FOR_EACH_OF_KIND(layout, BAILEY_SLOT_HIDDEN, run, offset) {
        record_set(object + offset, BAILEY_RECORD_RELAXED);
    }
    FOR_EACH_OF_KIND(layout, BAILEY_SLOT_JUMP_BUFFER, run, offset) {
        jump_buffer_receive(object + offset);
    }
}

/* Runs before the bytes are copied. */
EXPORT void __bailey_copy_object(uintptr_t destination, uintptr_t source, const struct bailey_layout *layout) {
    hidden_enter();
    FOR_EACH_RUN(layout, run) {
        if (run->kind == BAILEY_SLOT_OPAQUE)
            carry(destination + run->offset, source + run->offset, run->stride);
    }
    FOR_EACH_SLOT(layout, run, offset) {
        uintptr_t slot = source + offset;
        enum standing standing = run->kind == BAILEY_SLOT_MEMBER_POINTER
                                     ? member_pointer_standing(slot, (const struct member_pointer *)slot)
                                     : standing_of(slot, load_word(slot), NULL);
        for (size_t word = 0; word < slot_bytes(run); word += WORD_BYTES)
            carry_slot(destination + offset + word, slot + word, load_word(slot + word), standing);
    }
}

/* Checks a private copy that is about to cross a call by value, where no record can follow it. With no source, the
 * object came from a relaxed place. */
EXPORT void __bailey_verify_object(uintptr_t copy, uintptr_t source, const struct bailey_layout *layout,
                                   const char *site) {
    hidden_enter();
    FOR_EACH_OF_KIND(layout, BAILEY_SLOT_JUMP_BUFFER, run, offset) {
        if (source)
            jump_buffer_send(copy + offset, source + offset);
    }
    FOR_EACH_SLOT(layout, run, offset) {
        if (run->kind == BAILEY_SLOT_MEMBER_POINTER)
            check_member_pointer(source ? source + offset : 0, (struct member_pointer *)(copy + offset), site);
        if (run->kind != BAILEY_SLOT_FUNCTION)
            continue;
        unaligned_word *value = (unaligned_word *)(copy + offset);
        *value = source ? check_function_pointer(source + offset, *value, site, USE_PASS)
                        : check_entry(0, *value, site, USE_PASS);
    }
}
