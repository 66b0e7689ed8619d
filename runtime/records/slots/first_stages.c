/* The most frequent entry points. Under `bailey run` every check, store and end of a slot comes here. Each stage calls
 * nothing, so it saves only the registers that it uses itself, and this file is built without realigning the stack. */
#include "records/slots/first_stages.h"

#include "records/ranges.h"

#define JUMP_TO __attribute__((musttail)) return

/* The comparison that inline code would have made. */
static inline __attribute__((always_inline)) bool matches_disguised(uintptr_t slot, uintptr_t value) {
    uintptr_t record = record_offset_quickly(slot);
    return record && (VALUE_AT(INDEX_AT(record)) ^ SIGN_BIT) == value && (intptr_t)value > 0;
}

static inline __attribute__((always_inline)) bool logs_a_match(uint64_t kind, uintptr_t slot, uintptr_t value,
                                                               const char *site) {
    uint64_t position = LOG_WORD(LOG_HEAD);
    if (UNLIKELY(!matches_disguised(slot, value) ||
                 !log_append_check_at(position, slot_header(kind, slot), value, site)))
        return false;
    note_known(align_down(slot, WORD_BYTES), value);
    return true;
}

#define CHECK(name, kind)                                                                                              \
    static KEEPS_REGISTERS uintptr_t name##_logging(uintptr_t slot, uintptr_t value, const char *site) {               \
        if (LIKELY(hidden_fixed()->logs_without_keys && logs_a_match(kind, slot, value, site)))                        \
            return value;                                                                                              \
        JUMP_TO name##_slowly(slot, value, site);                                                                      \
    }                                                                                                                  \
    EXPORT_COLD uintptr_t __bailey_##name(uintptr_t slot, uintptr_t value, const char *site) {                         \
        if (LIKELY(is_known(slot, value) && matches_disguised(slot, value)))                                           \
            return value;                                                                                              \
        JUMP_TO name##_logging(slot, value, site);                                                                     \
    }

CHECK(check_call, LOG_CHECK_FUNCTION)
CHECK(check_pass, LOG_CHECK_FUNCTION)
CHECK(check_vtable, LOG_CHECK_VTABLE)

/* For a record that this thread has put in flight. False if the log has no room, or another thread took the place. */
static inline __attribute__((always_inline)) bool lands(uintptr_t word, uintptr_t record, uint16_t index,
                                                        uintptr_t value) {
    if (UNLIKELY(!log_append_at(LOG_WORD(LOG_HEAD), log_header(LOG_DEFINE, word, WORD_BYTES), value)))
        return false;
    note_known(word, value);
    INDEX_AT(record) = index;
    return true;
}

static KEEPS_REGISTERS void define_logging(uintptr_t slot, uintptr_t value) {
    uint16_t home = home_of(value);
    uintptr_t record = slot & (-USER_ADDRESS_LIMIT | (WORD_BYTES - 1)) ? 0 : record_offset_quickly(slot);
    bool is_at_home = !value || (VALUE_AT(home) == (value ^ SIGN_BIT) && (intptr_t)value > 0);
    if (UNLIKELY(!record || !is_at_home || *mark_of(record) != BAILEY_MARKED || has_domains()))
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

EXPORT_COLD void __bailey_define(uintptr_t slot, uintptr_t value) {
    if (hidden_fixed()->logs_without_keys)
        JUMP_TO define_logging(slot, value);
    if (!record_define_quickly(slot, value))
        JUMP_TO define_slowly(slot, value);
}

/* The range is short, and lies in a chunk that has records. */
static KEEPS_REGISTERS void forget_logging(uintptr_t start, size_t size) {
    uintptr_t record = record_offset_quickly(start);
    if (UNLIKELY(!record || (start | size) % WORD_BYTES || has_domains()))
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
                 hidden_fixed()->readiness == NOT_ATTACHED || data_in_use()))
        JUMP_TO forget_slowly(start, size);
    uintptr_t record = record_offset_quickly(start);
    if (record && short_range_is_empty(record, start, size))
        return;
    if (hidden_fixed()->logs_without_keys)
        JUMP_TO forget_logging(start, size);
    JUMP_TO forget_slowly(start, size);
}
EXPORT_COLD void __bailey_forget(uintptr_t start, size_t size) __attribute__((alias("forget_in_stages")));
