/* Events on whole objects and ranges. */
#include "records/layout.h"
#include "records/ranges.h"
#include "records/slots/checks.h"
#include "records/slots/doubts.h"
#include "records/slots/entries.h"
#include "records/slots/first_stages.h"
#include "records/slots/jump_buffers.h"

static KEEPS_REGISTERS void carry_if_live(uintptr_t destination, uintptr_t source, size_t size) {
    records_carry(destination, source, size);
}

static inline __attribute__((always_inline)) void carry(uintptr_t destination, uintptr_t source, size_t size) {
    if (!certainly_nothing_to_carry(source, size))
        carry_if_live(destination, source, size);
}

/* An untyped copy. One whose source holds no records leaves the destination's alone, so an overflow is still reported
 * with the value that it replaced. */
EXPORT_COLD void __bailey_carry(uintptr_t destination, uintptr_t source, size_t size) {
    hidden_enter();
    carry(destination, source, size);
}

/* For part of a loop that copies piece by piece. */
EXPORT_COLD void __bailey_carry_piece(uintptr_t destination, uintptr_t source, size_t size) {
    hidden_enter();
    records_carry_piece(destination, source, size);
}

EXPORT_COLD void __bailey_swap(uintptr_t first, uintptr_t second, size_t size) {
    hidden_enter();
    records_swap(first, second, size);
}

KEEPS_REGISTERS void forget_slowly(uintptr_t start, size_t size) {
    hidden_enter_from_hardened();
    if (!certainly_no_records(start, size))
        records_forget(start, size);
}

KEEPS_REGISTERS void finish_forget(uintptr_t start, size_t size) {
    log_define(start, 0, 0);
    put_index(record_offset(start), 0);
    forget_slowly(start + WORD_BYTES, size - WORD_BYTES);
}

/* The object has arrived by value, or from a constant. */
EXPORT void __bailey_receive_object(uintptr_t object, const struct bailey_layout *layout, uint64_t argument) {
    hidden_enter();
    FOR_EACH_SLOT(layout, run, offset) {
        record_define(object + offset, receive_voucher(load_word(object + offset), BAILEY_POSITION(argument, offset)));
        if (run->kind == BAILEY_SLOT_MEMBER_POINTER)
            record_define(object + offset + WORD_BYTES, load_word(object + offset + WORD_BYTES));
    }
    FOR_EACH_OF_KIND(layout, BAILEY_SLOT_HIDDEN, run, offset) {
        record_set(object + offset, BAILEY_RECORD_RELAXED);
    }
    FOR_EACH_OF_KIND(layout, BAILEY_SLOT_JUMP_BUFFER, run, offset) {
        jump_buffer_receive(object + offset, BAILEY_POSITION(argument, offset));
    }
}

/* With no source, the object came from a relaxed place. */
static uintptr_t check_slot(uintptr_t copy, uintptr_t source, const struct bailey_run *run, uintptr_t offset,
                            const char *site) {
    uintptr_t value = load_word(copy + offset);
    if (has_ignore_lists() && source && value && record_get(source + offset) != value &&
        is_member_listed(site, offset)) {
        part_if_stored_in_doubt(LISTED_AS_STORAGE, value, record_get(source + offset), site);
        source = 0;
    }
    if (run->kind == BAILEY_SLOT_MEMBER_POINTER)
        return check_member_pointer(source ? source + offset : 0, (const struct member_pointer *)(copy + offset), site);
    return source ? check_function_pointer(source + offset, value, site, USE_PASS)
                  : check_entry(0, value, site, USE_PASS);
}

/* Runs before the bytes are copied. */
EXPORT void __bailey_copy_object(uintptr_t destination, uintptr_t source, const struct bailey_layout *layout,
                                 const char *site) {
    hidden_enter();
    bool is_listed = is_copy_listed(site);
    FOR_EACH_RUN(layout, run) {
        if (run->kind == BAILEY_SLOT_OPAQUE)
            carry(destination + run->offset, source + run->offset, run->stride);
    }
    FOR_EACH_SLOT(layout, run, offset) {
        uintptr_t slot = source + offset;
        if (is_listed && run->kind != BAILEY_SLOT_VTABLE) {
            carry_listed_slot(destination + offset, load_word(slot), check_slot(source, source, run, offset, site),
                              site);
            if (run->kind == BAILEY_SLOT_MEMBER_POINTER)
                record_define(destination + offset + WORD_BYTES, load_word(slot + WORD_BYTES));
            continue;
        }
        enum standing standing = run->kind == BAILEY_SLOT_MEMBER_POINTER
                                     ? member_pointer_standing(slot, (const struct member_pointer *)slot)
                                     : standing_of(slot, load_word(slot), NULL);
        for (size_t word = 0; word < slot_bytes(run); word += WORD_BYTES)
            carry_slot(destination + offset + word, slot + word, load_word(slot + word), standing);
    }
}

/* A temporary copy is about to cross a call by value, where no record can follow it. */
EXPORT void __bailey_send_object(uintptr_t copy, uintptr_t source, const struct bailey_layout *layout,
                                 uint64_t argument, const char *site) {
    hidden_enter();
    FOR_EACH_OF_KIND(layout, BAILEY_SLOT_JUMP_BUFFER, run, offset) {
        if (source)
            jump_buffer_send(source + offset, BAILEY_POSITION(argument, offset));
    }
    FOR_EACH_SLOT(layout, run, offset) {
        send_voucher(load_word(copy + offset), check_slot(copy, source, run, offset, site),
                     BAILEY_POSITION(argument, offset));
    }
}

/* Follows __bailey_send_object once the receiver is known. Foreign code would call a doubted pointer with no check. */
EXPORT_COLD void __bailey_hand_over_object(uintptr_t receiver, uintptr_t copy, const struct bailey_layout *layout,
                                           uint64_t argument, const char *site) {
    hidden_enter();
    if (is_hardened_code(receiver))
        return;
    FOR_EACH_SLOT(layout, run, offset) {
        uintptr_t value = load_word(copy + offset);
        hand_to_foreign_code(receiver, value, receive_voucher(value, BAILEY_POSITION(argument, offset)), site);
    }
}

/* The object is about to be copied to a relaxed place. */
EXPORT void __bailey_part_object(uintptr_t object, uintptr_t source, const struct bailey_layout *layout,
                                 const char *site) {
    hidden_enter();
    FOR_EACH_SLOT(layout, run, offset) {
        part_from_voucher(load_word(object + offset), check_slot(object, source, run, offset, site), site);
    }
}
