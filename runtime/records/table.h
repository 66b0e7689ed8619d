/* The record table: a sparse copy of the address space that holds, byte for byte, what each slot should contain.
 *
 * A directory gives, for each 16 MiB chunk of addresses, the distance from an address to its record in hidden memory.
 * Each 64-byte line has a mark, a byte that is nonzero if the line may hold records, so that copies and frees can skip
 * the rest. data_table.h has the tables for checked data. */
#pragma once

#include "base/copy.h"
#include "process/domains.h"
#include "process/hidden.h"
#include "records/logged_records.h"

#define LINE_BYTES ((uintptr_t)1 << BAILEY_LINE_SHIFT)

/* Below this, zeroing is cheaper than a system call and the page faults that follow it. */
#define RELEASE_THRESHOLD ((size_t)1 << 20)

/* Starts each function that changes the records of a range. It returns early if the thread's domain may not write the
 * range: the store is about to be rolled back, and the records must still match the memory afterwards. */
#define RECORDS_CHANGING(start, size)                                                                                  \
    if (domain_forbids(start, size, BAILEY_GUARD_WRITE))                                                               \
        return;                                                                                                        \
    HIDDEN_WRITING

/* What to add to an address to reach its record, or 0 if its chunk has no records. */
static inline uintptr_t record_distance(uintptr_t address) {
    if (UNLIKELY(address >= USER_ADDRESS_LIMIT))
        return 0;
    return record_directory()[address >> BAILEY_CHUNK_SHIFT];
}

/* The offset of an address's record, whose chunk is added if need be. */
uintptr_t writable_record(uintptr_t address);
uintptr_t record_get_straddling(uintptr_t slot);

/* `check` is one of the LOG_CHECK kinds. It and the site are for the monitor's report. */
static inline uintptr_t record_for(uint64_t check, uintptr_t slot, const char *site) {
    if (UNLIKELY(slot % CHUNK_BYTES > CHUNK_BYTES - WORD_BYTES))
        return record_get_straddling(slot);
    uintptr_t distance = record_distance(slot);
    if (!distance)
        return 0;
    return is_monitored() ? logged_read(slot, slot + distance, WORD_BYTES, check, site) : RECORD_AT(slot + distance);
}

static inline uintptr_t record_get(uintptr_t slot) {
    return record_for(LOG_CHECK_FUNCTION, slot, NULL);
}

static inline uint8_t HIDDEN *mark_of(uintptr_t record) {
    return HIDDEN_AT(uint8_t, record >> BAILEY_LINE_SHIFT);
}

#define MARKED_FOR_RUNTIME 2

/* The mark just before a chunk's values belongs to no line, and says whether its tables of checked data are mapped. */
#define DATA_TABLE_BYTES (2 * CHUNK_BYTES)
static inline uint8_t HIDDEN *has_data_tables(uintptr_t chunk) {
    return mark_of(chunk + BAILEY_DATA_VALUES - LINE_BYTES);
}

/* Tested first, so that threads do not fight over a cache line of marks. */
static inline void mark_line(uintptr_t record) {
    if (!*mark_of(record))
        *mark_of(record) = record % CHUNK_BYTES < CHUNK_BYTES - LINE_BYTES ? BAILEY_LINE_MARKED : MARKED_FOR_RUNTIME;
}

KEEPS_REGISTERS void record_set_slowly(uintptr_t slot, uintptr_t record);

static inline void put_record(uintptr_t slot, uintptr_t offset, uintptr_t record) {
    if (is_monitored())
        logged_write(slot, offset, record);
    else
        RECORD_AT(offset) = record;
}

static inline void record_set(uintptr_t slot, uintptr_t record) {
    uintptr_t distance = record_distance(slot);
    if (UNLIKELY(!distance || slot % LINE_BYTES > LINE_BYTES - WORD_BYTES || hidden_fixed()->keys_to_write ||
                 has_domains())) {
        record_set_slowly(slot, record);
        return;
    }
    mark_line(slot + distance);
    put_record(slot, slot + distance, record);
}

/* The usual case of record_set, for a caller that must make no calls. False if it has not set the record. */
static inline __attribute__((always_inline)) bool record_set_quickly(uintptr_t slot, uintptr_t record) {
    if (UNLIKELY(slot % WORD_BYTES || slot >= USER_ADDRESS_LIMIT || has_domains()))
        return false;
    uintptr_t distance = HIDDEN_AT(uintptr_t, BAILEY_RECORD_DIRECTORY)[slot >> BAILEY_CHUNK_SHIFT];
    if (!distance)
        return false;
    mark_line(slot + distance);
    RECORD_AT(slot + distance) = record;
    return true;
}

/* Records what a line's worth of memory holds now, zeroes included. */
void records_define_line(uintptr_t start);

static inline void record_define(uintptr_t slot, uintptr_t value) {
    record_set(slot, value ? value : BAILEY_RECORD_NULL);
}

/* The top bits of a record may qualify the value below them. */
enum record_state {
    RECORD_PLAIN = 0,
    /* A foreign caller has the object. RECORD_DAMAGED if the slot's function was swapped during its call to us. */
    RECORD_OFFERED = 0x4000,
    RECORD_DAMAGED = 0x2000,
    /* The value was stored in doubt: see doubts.h. RECORD_SWAPPED if its slot's record named another function. */
    RECORD_DOUBTED = 0x1000,
    RECORD_SWAPPED = 0x0800,
    RECORD_RETURN = BAILEY_RECORD_RETURN >> 48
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

/* The record for checking a slot: 0 if it is a doubt, or was left by a return address, which is never cleared. */
static inline uintptr_t as_slot_record(uintptr_t record) {
    return record_state(record) == RECORD_RETURN || record_is_doubt(record) ? 0 : record;
}

static inline bool record_is_unset(uintptr_t record) {
    return record == BAILEY_RECORD_NULL || !as_slot_record(record);
}

/* A tag is the byte in the table for an address in code, constants or file headers. Those hold no slots, so the byte is
 * free to cache a fact. A function's tag has the bits of slots/entries.h, and any other is one of these. */
enum address_tag { TAG_FOREIGN_VTABLE = 0xe3, TAG_REGISTERED, TAG_STATED };
uint8_t tag_get(uintptr_t address);
/* Clears some bits and then sets some, in one step. */
void tag_change(uintptr_t address, uint8_t cleared, uint8_t set);

static inline void tag_set(uintptr_t address, enum address_tag tag) {
    tag_change(address, UINT8_MAX, tag);
}

/* Eight marks are read at once, which covers a range of this size wherever it starts. */
#define SHORT_RANGE (7 * LINE_BYTES)

/* The quickest test for a range with no records. It reads the marks of the following lines too, and fails in a chunk
 * with no table, so false proves nothing. */
static inline bool no_records_nearby(uintptr_t start, size_t size) {
    uintptr_t distance = HIDDEN_AT(uintptr_t, BAILEY_RECORD_DIRECTORY)[start >> BAILEY_CHUNK_SHIFT];
    if (UNLIKELY(!distance) && hidden_fixed()->logs_without_keys)
        distance = HIDDEN_AT(uintptr_t, WITHHELD_DIRECTORY)[start >> BAILEY_CHUNK_SHIFT];
    return size <= SHORT_RANGE && distance && !*HIDDEN_AT(unaligned_word, (start + distance) >> BAILEY_LINE_SHIFT);
}

/* A quick test that makes no calls. False does not prove that there are records: the range may just be long. */
static inline bool certainly_no_records(uintptr_t start, size_t size) {
    if (UNLIKELY(size - 1 >= SHORT_RANGE))
        return false;
    uintptr_t distance = record_distance(start);
    if (!distance)
        return (start & (CHUNK_BYTES - 1)) < CHUNK_BYTES - SHORT_RANGE;
    uintptr_t last_line = ((start & (LINE_BYTES - 1)) + size - 1) >> BAILEY_LINE_SHIFT;
    return (*HIDDEN_AT(unaligned_word, (start + distance) >> BAILEY_LINE_SHIFT) << (56 - (8 * last_line))) == 0;
}

/* The first address from `start` on whose line is marked, or one at or past `end`. */
uintptr_t records_next_marked(uintptr_t start, uintptr_t end);
/* False if no line of the range is marked. */
bool records_present(uintptr_t start, size_t size);
/* Whether the range holds a record that still describes the memory. Pools leave old records under new data, and if
 * copies carried those they would spread through every buffer. Reads the memory, and may err towards true. */
bool records_live(uintptr_t start, size_t size);

static inline bool byte_agrees(uintptr_t record, uintptr_t memory, unsigned bit) {
    uint8_t recorded = (uint8_t)(record >> (bit & ~7U));
    return recorded == (uint8_t)(memory >> (bit & ~7U)) || recorded == (uint8_t)BAILEY_RECORD_RELAXED;
}

/* A misaligned slot has only one of its ends in an aligned word, so each end of the record is tried alone. */
static inline bool word_is_live(uintptr_t record, uintptr_t memory) {
    /* Every stack buffer lies over old return addresses, and one byte would often agree by chance. */
    if (record_state(record) == RECORD_RETURN)
        return (record ^ BAILEY_RECORD_RETURN) == memory;
    return byte_agrees(record, memory, __builtin_ctzl(record)) ||
           byte_agrees(record, memory, 63 - __builtin_clzl(record));
}

/* The range lies in one chunk, whose distance is given. */
static inline bool any_word_is_live(uintptr_t start, uintptr_t end, uintptr_t distance) {
    for (uintptr_t word = align_down(start, WORD_BYTES); word < end; word += WORD_BYTES) {
        uintptr_t record = *HIDDEN_AT(uintptr_t, word + distance);
        if (record && record != BAILEY_RECORD_NULL && word_is_live(record, load_word(word)))
            return true;
    }
    return false;
}

void records_forget(uintptr_t start, size_t size);
/* Forgets the whole pages between two addresses, and frees the memory of their records. */
void records_release(uintptr_t start, uintptr_t end);
/* Like memmove, on the records. `contents` is where the bytes can be read: at the source until they have moved. */
void records_follow(uintptr_t destination, uintptr_t source, size_t size, uintptr_t contents);

static inline void records_copy(uintptr_t destination, uintptr_t source, size_t size) {
    records_follow(destination, source, size, source);
}

/* Copies the bytes too, to a place that has no records. */
static inline void copy_with_records(uintptr_t destination, uintptr_t source, size_t size, bool has_records) {
    if (has_records)
        records_copy(destination, source, size);
    (*HIDDEN_AT(copy_function *, BAILEY_MEMMOVE))((void *)destination, (const void *)source, size);
}

/* For an untyped copy that is about to happen. */
static inline void records_carry(uintptr_t destination, uintptr_t source, size_t size) {
    if (records_live(source, size))
        records_copy(destination, source, size);
}

void records_set_key_everywhere(int key);
/* Gives a key to the records of the range's existing chunks. Does nothing under records=pkey, where all share one. */
void records_set_key(uintptr_t start, size_t size, int key);
/* Gives new tables the key of the domain that the address is in, if it has one. */
void records_follow_domain(uintptr_t address);
void records_swap(uintptr_t first, uintptr_t second, size_t size);
