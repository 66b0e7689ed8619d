#include "records/table.h"

#include <sys/single_threaded.h>

#include "records/locking.h"
#include "records/mirror.h"

#define FOUR_WIDE (INDEX_WIDE * 0x0001000100010001UL)
#define ALL_WIDE ((record_block){FOUR_WIDE, FOUR_WIDE})

static uintptr_t record_with_wide_table(uintptr_t slot) {
    if (UNLIKELY(!VALUE_AT(BAILEY_VALUE_COUNT - 1)))
        prepare_wide_indices();
    return record_with_table(slot, TABLE_WIDE);
}

/* A reader that finds a wide index must find its value, so that goes first. */
static inline __attribute__((always_inline)) void finish_record(uintptr_t record, uint16_t index, uintptr_t value) {
    do {
        if (UNLIKELY(index >= INDEX_WIDE))
            WIDE_RECORD_AT(record) = value;
        put_index(record, index);
    } while (UNLIKELY(index >= INDEX_WIDE) && value && !WIDE_RECORD_AT(record));
}

/* A record that stays as it is needs no event. */
static inline __attribute__((always_inline)) void write_record(uintptr_t slot, uintptr_t record, uint16_t index,
                                                               uintptr_t value) {
    if (is_monitored()) {
        if (INDEX_AT(record) == index && value_of(index, record) == value && *mark_of(record) == BAILEY_MARKED)
            return;
        take_record(record);
        log_define(slot, index, value);
    }
    finish_record(record, index, value);
}

void put_record(uintptr_t slot, uintptr_t value, enum entry_kind kind) {
    uint16_t index = kind == ENTRY_USUAL     ? index_for(value, slot % WORD_BYTES)
                     : kind == ENTRY_INITIAL ? index_of_initial(value, slot % WORD_BYTES)
                                             : INDEX_WIDE + (slot % WORD_BYTES);
    uintptr_t record = UNLIKELY(index >= INDEX_WIDE) ? record_with_wide_table(slot) : writable_record(slot);
    if (UNLIKELY(index >= INDEX_WIDE) && locks_by_page())
        lock_copy(slot, in_zone(HIDDEN_WIDE_RECORDS, record));
    write_record(slot, record, index, value);
}

void change_record(uintptr_t slot, uintptr_t (*change)(uintptr_t record, uintptr_t how), uintptr_t how) {
    uintptr_t record = writable_record(slot);
    for (bool is_done = false; !is_done;) {
        uint16_t old = is_monitored() ? take_record(record) : INDEX_AT(record);
        uintptr_t value = change(value_of(old, record), how);
        uint16_t index = index_for(value, 0);
        if (index >= INDEX_WIDE)
            record_with_wide_table(slot);
        if (is_monitored())
            log_define(slot, index, value);
        if (is_monitored() || index >= INDEX_WIDE) {
            finish_record(record, index, value);
            return;
        }
        is_done =
            __atomic_compare_exchange_n(&INDEX_AT(record), &old, index, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
            was_marked(record) && INDEX_AT(record);
    }
}

static inline bool is_recorded_already(uintptr_t slot, uintptr_t value) {
    uintptr_t record = record_offset(slot);
    uint16_t index = record ? INDEX_AT(record) : 0;
    return index && misalignment_of(index) == slot % WORD_BYTES && value_of(index, record) == value &&
           *mark_of(record) == BAILEY_MARKED;
}

KEEPS_REGISTERS void record_set(uintptr_t slot, uintptr_t record) {
    if (writing_needs_switch() && is_recorded_already(slot, record))
        return;
    if (slot - (uintptr_t)__builtin_frame_address(0) < FRAME_REACH)
        leave_trace_in_mirror();
    RECORDS_CHANGING(slot, WORD_BYTES);
    put_record(slot, record, ENTRY_USUAL);
}

void record_define_initial(uintptr_t slot) {
    RECORDS_CHANGING(slot, WORD_BYTES);
    put_record(slot, load_word(slot) ?: BAILEY_RECORD_NULL, ENTRY_INITIAL);
}

void records_define_registers(uintptr_t buffer) {
    const size_t size = BAILEY_JUMP_BUFFER_BYTES;
    _Static_assert(BAILEY_JUMP_BUFFER_BYTES / RECORD_SCALE == sizeof(record_block), "one store sets all the records");
    if (writing_needs_switch() && registers_match_quickly(buffer))
        return;
    RECORDS_CHANGING(buffer, size);
    if (UNLIKELY(buffer % WORD_BYTES || bytes_to_boundary(buffer, CHUNK_BYTES) < size) || locks_by_page()) {
        for (uintptr_t slot = buffer; slot < buffer + size; slot += WORD_BYTES)
            put_record(slot, load_word(slot), ENTRY_WIDE);
        return;
    }
    uintptr_t record = record_offset_quickly(buffer);
    if (UNLIKELY(!record || !has_table(record, TABLE_WIDE)))
        record = record_with_wide_table(buffer);
    if (is_monitored()) {
        for (uintptr_t slot = buffer; slot < buffer + size; slot += WORD_BYTES, record += RECORD_BYTES)
            write_record(slot, record, INDEX_WIDE, load_word(slot));
        return;
    }
    do {
        /* Word by word, since setjmp has only just stored them so, and a wider load would wait for that. */
#pragma unroll
        for (size_t index = 0; index < size / WORD_BYTES; index++)
            (&WIDE_RECORD_AT(record))[index] = load_word(buffer + (index * WORD_BYTES));
        BLOCK_AT(record) = ALL_WIDE;
    } while (!was_marked(record) || !was_marked(record + sizeof(record_block) - 1) ||
             (!__libc_single_threaded && !registers_match_quickly(buffer)));
}

bool registers_match_quickly(uintptr_t buffer) {
    bool is_usual = buffer < USER_ADDRESS_LIMIT && bytes_to_boundary(buffer, CHUNK_BYTES) >= BAILEY_JUMP_BUFFER_BYTES;
    uintptr_t record = is_usual ? record_offset(buffer) : 0;
    if (!record || !block_is_empty(BLOCK_AT(record) ^ ALL_WIDE))
        return false;
    uintptr_t changes = 0;
#pragma unroll
    for (size_t index = 0; index < BAILEY_JUMP_BUFFER_BYTES / WORD_BYTES; index++)
        changes |= (&WIDE_RECORD_AT(record))[index] ^ load_word(buffer + (index * WORD_BYTES));
    for (uintptr_t slot = buffer; is_monitored() && slot < buffer + BAILEY_JUMP_BUFFER_BYTES; slot += WORD_BYTES)
        changes |= !is_known(slot, load_word(slot));
    return !changes;
}
