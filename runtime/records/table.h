/* The records of single slots. Each aligned word of memory has one, for the slot that starts in it. values.h says what
 * is stored; everywhere else a record means the whole word that it stands for. ranges.h has copying and forgetting. */
#pragma once

#include "process/domains.h"
#include "records/logged_records.h"
#include "records/marks.h"
#include "records/values.h"

/* Below this, zeroing is cheaper than a system call and the page faults that follow it. */
#define RELEASE_THRESHOLD ((size_t)1 << 20)

/* Starts each function that changes the records of a range. It returns early if the thread's domain may not write the
 * range: the store is about to be rolled back, and the records must still match the memory afterwards. */
#define RECORDS_CHANGING(start, size)                                                                                  \
    if (domain_forbids(start, size, BAILEY_GUARD_WRITE))                                                               \
        return;                                                                                                        \
    HIDDEN_WRITING

/* `check` is one of the LOG_CHECK kinds. It and the site are for the monitor's report. */
static inline uintptr_t record_for(uint64_t check, uintptr_t slot, const char *site) {
    uintptr_t record = record_offset(slot);
    if (!record)
        return 0;
    return is_monitored() ? logged_read(slot, record, check, site) : value_of(INDEX_AT(record), record);
}

static inline uintptr_t record_get(uintptr_t slot) {
    return record_for(LOG_CHECK_FUNCTION, slot, NULL);
}

/* Which entry in the table of values a record should have: see values.h. A wide one has none. */
enum entry_kind { ENTRY_USUAL, ENTRY_INITIAL, ENTRY_WIDE };

/* Needs HIDDEN_WRITING, and asks no domain. */
void put_record(uintptr_t slot, uintptr_t value, enum entry_kind kind);
/* The same for one that is replaced by `change` of it, in one step. If the table of values is full, it takes two. */
void change_record(uintptr_t slot, uintptr_t (*change)(uintptr_t record, uintptr_t how), uintptr_t how);

KEEPS_REGISTERS void record_set(uintptr_t slot, uintptr_t record);

static inline void record_define(uintptr_t slot, uintptr_t value) {
    record_set(slot, value ? value : BAILEY_RECORD_NULL);
}

/* For a slot that an initialiser has filled. */
void record_define_initial(uintptr_t slot);

/* For a value that is away from its home, at the first place tried. Makes no calls. False if it has not done all. */
static inline __attribute__((always_inline)) bool record_define_quickly(uintptr_t slot, uintptr_t value) {
    uint16_t index = INDEX_AWAY + (hash_of(value) % (PAGE_BYTES / WORD_BYTES));
    if (!hidden_fixed()->is_basic || slot % WORD_BYTES || slot >= USER_ADDRESS_LIMIT || !value ||
        VALUE_AT(index) != value)
        return false;
    uintptr_t record = record_offset_quickly(slot);
    if (!record)
        return false;
    INDEX_AT(record) = index;
    return *mark_of(record) == BAILEY_MARKED && INDEX_AT(record);
}

/* Records what a jump buffer's registers hold now. */
void records_define_registers(uintptr_t buffer);
/* A quick test that they still do. False proves nothing. */
bool registers_match_quickly(uintptr_t buffer);

/* The top bits of a record may qualify the value below them. */
enum record_state {
    RECORD_PLAIN = 0,
    /* A foreign caller has the object. RECORD_DAMAGED if the slot's function was swapped during its call to us. */
    RECORD_OFFERED = 0x4000,
    RECORD_DAMAGED = 0x2000,
    /* The value was stored in doubt: see doubts.h. RECORD_SWAPPED if its slot's record named another function. */
    RECORD_DOUBTED = 0x1000,
    RECORD_SWAPPED = 0x0800,
    /* A return address that a copy of a stack has brought. */
    RECORD_RETURN = 0x8000
};
#define RECORD_STATE_SHIFT 48

static inline unsigned record_state(uintptr_t record) {
    return record >> RECORD_STATE_SHIFT;
}

static inline uintptr_t record_in_state(uintptr_t value, enum record_state state) {
    return (value % USER_ADDRESS_LIMIT) | ((uintptr_t)state << RECORD_STATE_SHIFT);
}

static inline uintptr_t record_value(uintptr_t record) {
    bool has_state = record_state(record) == RECORD_OFFERED || record_state(record) == RECORD_DAMAGED;
    return has_state ? record % USER_ADDRESS_LIMIT : record;
}

static inline bool record_is_relaxed(uintptr_t record) {
    return record == BAILEY_RECORD_RELAXED || record_state(record) == RECORD_OFFERED;
}

static inline bool record_is_doubt(uintptr_t record) {
    return record_state(record) == RECORD_DOUBTED || record_state(record) == RECORD_SWAPPED;
}

static inline bool record_doubts(uintptr_t record, uintptr_t value) {
    return record_is_doubt(record) && (record ^ value) % USER_ADDRESS_LIMIT == 0;
}

/* The record for checking a slot: 0 if it is a doubt, or came with a copy of a stack. */
static inline uintptr_t as_slot_record(uintptr_t record) {
    return record_state(record) == RECORD_RETURN || record_is_doubt(record) ? 0 : record;
}

static inline bool record_is_unset(uintptr_t record) {
    return record == BAILEY_RECORD_NULL || !as_slot_record(record);
}
