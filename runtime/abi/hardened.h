/* The contract between compiled code and libbailey. The plugin and the runtime both include this file.
 * A release that changes it raises BAILEY_ABI_VERSION and the library's soname. */
#pragma once

#include "address_space.h"

#define BAILEY_ABI_VERSION 2

#define BAILEY_CACHE_SHIFT 4

/* The three directories, each indexed by address >> BAILEY_CHUNK_SHIFT:
 *
 *   records   With sum = entry + (slot >> 3), the record is the two bytes at 2 * sum, if the sum is negative.
 *   returns   The record is the word at slot + 2 * entry. Inline code may write it if the entry is negative.
 *   mirrors   The local is at its address + entry, if the entry is not 0.
 *
 * Doubling drops the sign, so it costs nothing as a flag. */

/* A record is an index into BAILEY_VALUES. A value's home is (value + BAILEY_HOME_BIAS) >> BAILEY_HOME_SHIFT, masked.
 * The bias makes null's home 1, since index 0 means no record. Inline code defines only an aligned slot with a value
 * that is at home. It then calls the runtime unless the mark is BAILEY_MARKED and the record is still there. */
#define BAILEY_HOME_COUNT 0x8000
#define BAILEY_HOME_SHIFT 4
#define BAILEY_HOME_BIAS (1 << BAILEY_HOME_SHIFT)
#define BAILEY_MARKED 1
#define BAILEY_INDEX_RELAXED 2
/* The largest frame or variable-length array that the split stack can move. */
#define BAILEY_MIRROR_REACH (8 << 20)

/* Checked data has a value and a state for each byte. They exist if the first byte of the chunk's word in BAILEY_CHUNKS
 * is negative. Inline code uses them only in a line whose values have BAILEY_MARKED. A chunk's last line gets a
 * different mark, since a value there may straddle two chunks. */
#define BAILEY_DATA_DEFINED 1

/* Guarded code looks up address >> BAILEY_ARENA_SHIFT in the guard table. If the access's bit is set, it calls
 * __bailey_guard_write or __bailey_guard_read with (address, size, site), which keep the registers, and return only if
 * the thread has the right. The table has 65536 entries, and an entry for protected memory is never cleared. */
#define BAILEY_GUARD_WRITE 1
#define BAILEY_GUARD_READ 2

/* Writes and reads by a thread that is inside a domain. Before any thread enters one, the runtime sets the write bit in
 * every entry, and the read bit for the arenas of domains. Where only these bits are set, the access needs no call if
 * the initial-exec thread-local uint32_t __bailey_domain_arena is 0 (outside any domain) or is the address's arena. */
#define BAILEY_GUARD_DOMAIN_WRITE 4
#define BAILEY_GUARD_DOMAIN_READ 8
/* The size of a write whose length is unknown, so that only an unmapped gap can stop it. */
#define BAILEY_GUARD_UNBOUNDED ((uint64_t)1 << 63)

/* A record stands for the slot's last legitimate value, or for one of these, which no valid pointer equals. */
#define BAILEY_RECORD_NULL 0xa0a0a0a0a0a0a0a0
#define BAILEY_RECORD_RELAXED 0xa1a1a1a1a1a1a1a1

/* Tells apart the function pointers that cross one call. `offset` is within the argument or result. `argument` counts
 * from 1, and is 0 if the caller or the callee cannot know it. */
#define BAILEY_POSITION(argument, offset) (((uint64_t)(offset) << 3) | ((argument) ? 1 + ((argument) % 7) : 0))
#define BAILEY_POSITION_ARGUMENT 7

/* The saved registers at the start of a jmp_buf. */
#define BAILEY_JUMP_BUFFER_BYTES 64

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Precedes every hardened function. */
struct bailey_function_prefix {
    int32_t name; /* from the function's entry to "name (file:line)" */
    uint32_t flags;
    uint32_t magic_low;
    uint32_t magic_high;
};
#define BAILEY_PREFIX_MAGIC_LOW 0xf0e711ba
#define BAILEY_PREFIX_MAGIC_HIGH 0xccdec00d
#define BAILEY_FUNCTION_ADDRESS_TAKEN 1
/* The function may run inside a domain: it checks its stores, and first passes any callee that may lack this flag to
 * __bailey_guard_call(callee, site), which keeps the registers. */
#define BAILEY_FUNCTION_GUARDED 2

/* Where a type's slots are. `run_count` runs follow it. */
struct bailey_layout {
    uint64_t size;
    uint64_t run_count;
};

enum bailey_slot_kind {
    BAILEY_SLOT_FUNCTION,
    BAILEY_SLOT_VTABLE,
    BAILEY_SLOT_MEMBER_POINTER, /* two words, with a record each */
    BAILEY_SLOT_HIDDEN,         /* shares its bytes with data, so it is relaxed when it arrives by value */
    BAILEY_SLOT_JUMP_BUFFER,    /* lies within an opaque run, which is what copies carry */
    BAILEY_SLOT_OPAQUE /* `stride` bytes that may hold records, which copies carry and nothing else interprets */
};

struct bailey_run {
    uint64_t offset;
    uint64_t count;
    uint64_t stride;
    uint64_t kind;
};

/* In a layout of checked data, a run's kind says how many bytes each piece has, and which bits of each byte count. */
#define BAILEY_DATA_KIND(bytes, bits) (((uint64_t)(bytes) << 16) | ((uint64_t)(bits) << 8) | 0x80)
#define BAILEY_DATA_IN_UNION 1 /* another member may change the piece, so a whole-object copy cannot check it */
#define BAILEY_DATA_BYTES(kind) ((kind) >> 16)
#define BAILEY_DATA_BITS(kind) ((uint8_t)((kind) >> 8))

/* A site is four strings in a row: function, file, line, and the ignore list entry that relaxes the place. For checked
 * data, the last is the data's name. Items follow, which say what the compiler would have looked for in an ignore list,
 * so that a list can also be given at run time. A single zero byte ends them. */
struct __attribute__((packed)) bailey_site_item {
    uint8_t kind;
    int32_t value; /* where it leads to something, from the start of the site */
};

enum bailey_site_item_kind {
    BAILEY_ITEM_END,
    BAILEY_ITEM_NAME,        /* leads to a name whose entry relaxes the check */
    BAILEY_ITEM_DESTINATION, /* leads to a name whose entry relaxes the place that the slot is copied to */
    BAILEY_ITEM_SLOTS,       /* leads to a layout: the next name counts only for those slots of the object */
    BAILEY_ITEM_METHOD,      /* the offset of a function that is read from the vtable, or BAILEY_UNKNOWN_METHOD */
    BAILEY_ITEM_PART         /* leads to the site of a check that the optimiser merged into this one */
};
#define BAILEY_UNKNOWN_METHOD 0x7fffffff

/* A name is KIND:TEXT or KIND=CATEGORY:TEXT, as in "field:session.reply" and "fun=return:main". Sites' names are the
 * strings of the first section. The second, which is not loaded, has those that -fbailey-ignore matched. */
#define BAILEY_NAMES_SECTION ".bailey.names"
#define BAILEY_MATCHED_SECTION ".bailey.matched"

struct bailey_initial_slots {
    const char *first;
    uint32_t count;
    uint32_t stride;
};

struct bailey_extent {
    const char *start;
    uint64_t size;
};

/* One translation unit. Its tables follow it in this order. */
struct bailey_unit {
    uint32_t initial_slot_count;  /* struct bailey_initial_slots: slots that an initialiser fills */
    uint32_t variable_count;      /* struct bailey_extent: writable variables */
    uint32_t vtable_count;        /* struct bailey_extent */
    uint32_t entry_count;         /* pointers: other units' functions whose address this one takes */
    uint32_t data_function_count; /* pointers: functions that an initialiser turns into a number or a data pointer */
    uint32_t fact_bytes;          /* strings in a row: see below */
};

/* A fact about types that one unit states, and that holds in the whole program. It is either the ignore list entry of a
 * slot that the unit fills with integer words, or BAILEY_FACT_SENT and the name of a type that the unit writes to a
 * descriptor. */
#define BAILEY_FACT_SENT "sent:"

#define BAILEY_NOTE_NAME "Bailey"
#define BAILEY_NOTE_UNIT 1
/* The tables of one function or variable, which the linker drops along with it. */
#define BAILEY_NOTE_PART 2

/* A unit built with -fbailey-guard has one more note, which holds its BAILEY_GUARD_ bits as a uint32_t. */
#define BAILEY_NOTE_GUARD 3

struct bailey_unit_note {
    uint32_t abi_version;
    int32_t unit; /* from the start of the ELF note to its struct bailey_unit */
};
#endif
