/* Records are kept for each 16 MiB chunk of addresses that needs them. Such a chunk has a number, which places its
 * tables in hidden memory. The table of slots comes with the number, and the others are mapped when first needed.
 * A chunk in which the program has nothing mapped is retired, and its number is used again. */
#pragma once

#include "process/hidden.h"

#define RECORD_BYTES sizeof(uint16_t)
/* How many bytes of memory one byte of records covers. */
#define RECORD_SCALE (WORD_BYTES / RECORD_BYTES)
#define SIGN_BIT ((uintptr_t)1 << 63)

enum chunk_table { TABLE_DATA, TABLE_RETURNS, TABLE_WIDE, TABLE_KINDS };
#define TABLE_IS_MAPPED 0x80
/* The mark of a line of checked data that inline code must leave alone. */
#define LINE_FOR_RUNTIME 2

struct chunk {
    uint8_t tables[TABLE_KINDS]; /* TABLE_IS_MAPPED, and below it a count of the threads that tried */
    bool is_kept;                /* retired, but its table of slots is still mapped */
    uint32_t owner;              /* one more than its index in the directories, or 0 */
};

static inline volatile uintptr_t HIDDEN *directory_entry(uintptr_t directory, uintptr_t address) {
    return HIDDEN_AT(volatile uintptr_t, directory) + (address >> BAILEY_CHUNK_SHIFT);
}

static inline uintptr_t record_by_entry(uintptr_t entry, uintptr_t address) {
    return (entry + (address / WORD_BYTES)) * RECORD_BYTES;
}

/* Inline code's lookup, which gives 0 for a chunk that has no records or is being retired. */
static inline uintptr_t record_offset_quickly(uintptr_t address) {
    uintptr_t sum = *directory_entry(BAILEY_RECORD_DIRECTORY, address) + (address / WORD_BYTES);
    return sum & SIGN_BIT ? sum * RECORD_BYTES : 0;
}

KEEPS_REGISTERS uintptr_t keep_chunk(uintptr_t address);

/* The offset of the record for the word that the address is in, or 0 if its chunk has none. */
static inline uintptr_t record_offset(uintptr_t address) {
    if (UNLIKELY(address >= USER_ADDRESS_LIMIT))
        return 0;
    uintptr_t entry = *directory_entry(BAILEY_RECORD_DIRECTORY, address);
    if (!entry)
        return 0;
    return UNLIKELY(entry & 1) ? keep_chunk(address) : record_by_entry(entry, address);
}

static inline size_t chunk_number(uintptr_t record) {
    return (record - BAILEY_RECORDS) / (CHUNK_BYTES / RECORD_SCALE);
}

static inline volatile struct chunk HIDDEN *chunk_of(uintptr_t record) {
    return HIDDEN_AT(volatile struct chunk, BAILEY_CHUNKS) + chunk_number(record);
}

/* Where the chunk with that number starts. If there is none, an address that has no records. */
static inline uintptr_t start_of_chunk(size_t number) {
    uint32_t owner = HIDDEN_AT(volatile struct chunk, BAILEY_CHUNKS)[number].owner;
    return smaller((uintptr_t)(owner - 1) << BAILEY_CHUNK_SHIFT, USER_ADDRESS_LIMIT);
}

static inline bool has_table(uintptr_t record, enum chunk_table table) {
    return chunk_of(record)->tables[table] & TABLE_IS_MAPPED;
}

/* Where a record's word is in one of the zones that have a byte for each byte. */
static inline uintptr_t in_zone(uintptr_t zone, uintptr_t record) {
    return zone + ((record - BAILEY_RECORDS) * RECORD_SCALE);
}

/* A whole frame uses the mirror of one chunk, so it may reach past either end of that chunk. */
#define MIRROR_BYTES (CHUNK_BYTES + (2 * (uintptr_t)BAILEY_MIRROR_REACH))

/* Holds the address of the chunk's mirror, or 0. */
static inline uintptr_t HIDDEN *mirror_of(uintptr_t record) {
    return HIDDEN_AT(uintptr_t, HIDDEN_MIRRORS) + chunk_number(record);
}

/* These need HIDDEN_WRITING. Each adds what is missing, and returns the record's offset. */
uintptr_t writable_record(uintptr_t address);
uintptr_t record_with_table(uintptr_t address, enum chunk_table table);

/* What a retired chunk leaves in the directory of returns if a stack was in it. */
#define HAD_A_STACK 1

/* Retires those of the range's chunks that are now empty. */
void chunks_retire(uintptr_t start, size_t size);
/* With no more than this many, sweeping is not worth its system calls. */
#define FEW_CHUNKS 16
/* Looks at that many chunks, in turn, for what libc has unmapped unseen. */
void chunks_sweep(size_t count);

struct pin {
    uintptr_t start;
    size_t size;
};

struct pin pin_chunks(uintptr_t start, size_t size);
void unpin_chunks(const struct pin *pin);
/* Keeps the range's chunks for the rest of the scope, which may use their records even once it is unmapped. */
#define CHUNKS_PINNED(start, size)                                                                                     \
    __attribute__((cleanup(unpin_chunks), unused)) const struct pin pinned = pin_chunks((uintptr_t)(start), size)

/* Only for start-up. */
void records_set_key_everywhere(int key);
/* Gives a key to the tables of the range's existing chunks. Does nothing under records=pkey, where all share one. */
void records_set_key(uintptr_t start, size_t size, int key);

/* The start of the chunk whose tables have this offset, or 0. */
uintptr_t chunk_described_by(uintptr_t offset);
