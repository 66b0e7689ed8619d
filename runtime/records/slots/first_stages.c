/* The most frequent entry points under `bailey run`, after logged_entries.S. Each stage calls nothing, so it saves only
 * the registers that it uses itself, and this file is built without realigning the stack. */
#include "records/slots/first_stages.h"

#include "records/ranges.h"

_Static_assert(FIXED_LOGS_QUICKLY == HIDDEN_FIXED + offsetof(struct hidden_fixed, logs_quickly), "for the assembly");
_Static_assert(KNOWN_MASK == (KNOWN_COUNT - 1) * WORD_BYTES, "for the assembly");

#define JUMP_TO __attribute__((musttail)) return

/* The comparison that inline code would have made. */
static inline __attribute__((always_inline)) bool matches_disguised(uintptr_t slot, uintptr_t value) {
    intptr_t sum = (intptr_t)(*directory_entry(BAILEY_RECORD_DIRECTORY, slot) + (slot / WORD_BYTES));
    return LIKELY(sum < 0) && VALUE_AT(INDEX_AT((uintptr_t)sum * RECORD_BYTES)) == (value ^ SIGN_BIT);
}

static inline __attribute__((always_inline)) bool logs_a_match(uint64_t kind, uintptr_t slot, uintptr_t value,
                                                               const char *site) {
    uint64_t position = LOG_WORD(LOG_HEAD);
    if (UNLIKELY((intptr_t)value <= 0 || !matches_disguised(slot, value) ||
                 !log_append_check_at(position, slot_header(kind, slot), value, site)))
        return false;
    note_known(align_down(slot, WORD_BYTES), value);
    return true;
}

#define CHECK(name, kind)                                                                                              \
    KEEPS_REGISTERS uintptr_t name##_logging(uintptr_t slot, uintptr_t value, const char *site) {                      \
        if (LIKELY(hidden_fixed()->logs_quickly && logs_a_match(kind, slot, value, site)))                             \
            return value;                                                                                              \
        JUMP_TO name##_slowly(slot, value, site);                                                                      \
    }

CHECK(check_call, LOG_CHECK_FUNCTION)
CHECK(check_pass, LOG_CHECK_FUNCTION)
CHECK(check_vtable, LOG_CHECK_VTABLE)

/* For a record that this thread has put in flight. False if the log has no room, or another thread took the place. */
static inline __attribute__((always_inline)) bool lands(uintptr_t word, uintptr_t record, uint16_t index,
                                                        uintptr_t value) {
    if (UNLIKELY(!log_append_short_at(LOG_WORD(LOG_HEAD), short_event(word, index))))
        return false;
    note_known(word, value);
    INDEX_AT(record) = index;
    return true;
}

KEEPS_REGISTERS void define_unlogged(uintptr_t slot, uintptr_t value) {
    if (!record_define_quickly(slot, value))
        JUMP_TO define_slowly(slot, value);
}

KEEPS_REGISTERS void define_logging(uintptr_t slot, uintptr_t value) {
    if (UNLIKELY(slot & (-USER_ADDRESS_LIMIT | (WORD_BYTES - 1))))
        JUMP_TO define_slowly(slot, value);
    uint16_t home = home_of(value);
    if (value && UNLIKELY(VALUE_AT(home) != (value ^ SIGN_BIT) || (intptr_t)value < 0))
        JUMP_TO define_slowly(slot, value);
    uintptr_t record = record_offset_quickly(slot);
    if (UNLIKELY(!record || *mark_of(record) != BAILEY_MARKED))
        JUMP_TO define_slowly(slot, value);
    if (INDEX_AT(record) == home)
        return;
    if (UNLIKELY(try_to_take_record(record) == INDEX_IN_FLIGHT))
        JUMP_TO define_slowly(slot, value);
    if (UNLIKELY(!lands(slot, record, home, value ?: BAILEY_RECORD_NULL)))
        JUMP_TO finish_define(slot, value);
    if (UNLIKELY(*mark_of(record) != BAILEY_MARKED))
        JUMP_TO define_slowly(slot, value);
}

/* The range is short, and lies in a chunk that has records. */
static KEEPS_REGISTERS void forget_logging(uintptr_t start, size_t size) {
    uintptr_t record = record_offset_quickly(start);
    if (UNLIKELY(!record || (start | size) % WORD_BYTES))
        JUMP_TO forget_slowly(start, size);
    for (unsigned words = recorded_words(record) & ((1U << (size / WORD_BYTES)) - 1); words; words &= words - 1) {
        size_t offset = __builtin_ctz(words) * WORD_BYTES;
        if (UNLIKELY(try_to_take_record(record + (offset / RECORD_SCALE)) == INDEX_IN_FLIGHT))
            JUMP_TO forget_slowly(start, size);
        if (UNLIKELY(!lands(start + offset, record + (offset / RECORD_SCALE), 0, 0)))
            JUMP_TO finish_forget(start + offset, size - offset);
    }
}

KEEPS_REGISTERS void forget_in_stages(uintptr_t start, size_t size) {
    if (UNLIKELY(size > SHORT_RANGE || start >= USER_ADDRESS_LIMIT || is_near_chunk_end(start) ||
                 hidden_fixed()->readiness == NOT_ATTACHED))
        JUMP_TO forget_slowly(start, size);
    uintptr_t record = record_offset_quickly(start);
    if (UNLIKELY(record && size && any_line_in(record, start, size)))
        JUMP_TO forget_slowly(start, size);
    if (record && short_range_is_empty(record, start, size))
        return;
    if (hidden_fixed()->logs_quickly)
        JUMP_TO forget_logging(start, size);
    JUMP_TO forget_slowly(start, size);
}
EXPORT_COLD void __bailey_forget(uintptr_t start, size_t size) __attribute__((alias("forget_in_stages")));
