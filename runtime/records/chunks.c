/* Adds and retires chunks. A signal handler or a child of fork may get here at any time, so nothing waits for a lock.
 *
 * Neighbouring numbers have neighbouring tables, which the kernel counts as one mapping.
 *
 * To retire a chunk, its entries are withdrawn, so that inline code calls the runtime, and then its addresses are found
 * to be unmapped. A thread that maps them later and comes for a record cancels the retirement, or adds a new chunk. */
#include "records/chunks.h"

#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "base/limits.h"
#include "log/known.h"
#include "log/log.h"
#include "process/domains.h"
#include "records/locking.h"

#define SLOT_TABLE_BYTES (CHUNK_BYTES / RECORD_SCALE)
#define WITHDRAWN (SIGN_BIT | 1)
/* The owner of a number whose place the program has mapped. */
#define NEVER_FREE UINT32_MAX
#define MOST_PARTS 3

_Static_assert(sizeof(struct chunk) == WORD_BYTES && TABLE_DATA == 0, "inline code reads the first byte of each word");

struct part {
    uintptr_t offset;
    size_t size;
};

struct parts {
    struct part each[MOST_PARTS]; /* as far as the first with no size */
};

#define FOR_EACH_PART(part, parts)                                                                                     \
    for (const struct part *(part) = (parts).each; (part) < (parts).each + MOST_PARTS && (part)->size; (part)++)

static uintptr_t first_record(size_t number) {
    return BAILEY_RECORDS + (number * SLOT_TABLE_BYTES);
}

/* TABLE_KINDS stands for the table of slots. */
static struct parts parts_of(uintptr_t first, enum chunk_table table) {
    uintptr_t values = in_zone(BAILEY_DATA_VALUES, first);
    switch (table) {
    case TABLE_DATA:
        return (struct parts){{{values, CHUNK_BYTES},
                               {in_zone(BAILEY_DATA_STATES, first), CHUNK_BYTES},
                               {values >> BAILEY_LINE_SHIFT, CHUNK_BYTES >> BAILEY_LINE_SHIFT}}};
    case TABLE_RETURNS:
        return (struct parts){{{in_zone(HIDDEN_RETURNS, first), CHUNK_BYTES}}};
    case TABLE_WIDE:
        return (struct parts){{{in_zone(HIDDEN_WIDE_RECORDS, first), CHUNK_BYTES}}};
    default:
        return (struct parts){
            {{first, SLOT_TABLE_BYTES}, {first >> BAILEY_MARK_SHIFT, SLOT_TABLE_BYTES >> BAILEY_MARK_SHIFT}}};
    }
}

/* Only the runtime writes marks, so a domain's key leaves them out. */
static void set_table_key(uintptr_t first, enum chunk_table table, int key, bool with_marks) {
    struct parts parts = parts_of(first, table);
    FOR_EACH_PART(part, parts) {
        if (with_marks || part->offset >= BAILEY_RECORDS)
            hidden_set_key(part->offset, part->size, key);
    }
}

static void set_chunk_key(uintptr_t first, int key, bool with_marks) {
    for (enum chunk_table table = 0; table <= TABLE_KINDS; table++)
        if (table == TABLE_KINDS || has_table(first, table))
            set_table_key(first, table, key, with_marks);
}

void records_set_key_everywhere(int key) {
    for (size_t number = 0; number < hidden_state()->chunk_count; number++) {
        const volatile struct chunk HIDDEN *chunk = chunk_of(first_record(number));
        if (chunk->is_kept || (chunk->owner && chunk->owner != NEVER_FREE))
            set_chunk_key(first_record(number), key, true);
    }
}

void records_end_inline_writes(void) {
    *HIDDEN_AT(uint64_t, BAILEY_HOME_MASK) = 0;
    hidden_fixed()->is_basic = false;
    for (size_t number = 0; number < hidden_state()->chunk_count; number++) {
        uintptr_t first = first_record(number);
        uint8_t HIDDEN *marks = HIDDEN_AT(uint8_t, in_zone(BAILEY_DATA_VALUES, first) >> BAILEY_LINE_SHIFT);
        for (size_t line = 0; has_table(first, TABLE_DATA) && line < CHUNK_BYTES >> BAILEY_LINE_SHIFT; line++)
            if (marks[line])
                marks[line] = LINE_FOR_RUNTIME;
    }
}

void records_end_inline_returns(void) {
    hidden_fixed()->runtime_writes_returns = true;
    for (size_t number = 0; number < hidden_state()->chunk_count; number++)
        if (has_table(first_record(number), TABLE_RETURNS))
            HIDDEN_AT(uintptr_t, BAILEY_RETURN_DIRECTORY)[chunk_of(first_record(number))->owner - 1] &= ~SIGN_BIT;
}

void records_set_key(uintptr_t start, size_t size, int key) {
    CHUNKS_PINNED(start, size);
    for (uintptr_t at = align_down(start, CHUNK_BYTES); !hidden_fixed()->records_key && at < start + size;
         at += CHUNK_BYTES)
        if (record_offset(at))
            set_chunk_key(record_offset(at), key, false);
}

/* Inline code in a domain writes the records of the domain's own memory. */
static void give_key_of_domain(uintptr_t address, uintptr_t first, enum chunk_table table) {
    /* Another thread may change the domain's key meanwhile, and miss a table that is not in use yet. So this is done
     * both before and after the table is entered. */
    for (int key = 0, given = 0; !hidden_fixed()->records_key && (key = domain_key_at(address)) != given; given = key)
        set_table_key(first, table, key, false);
}

static bool replace(volatile uintptr_t HIDDEN *entry, uintptr_t expected, uintptr_t wanted) {
    return __atomic_compare_exchange_n(entry, &expected, wanted, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static bool map_slots(uintptr_t first) {
    struct parts parts = parts_of(first, TABLE_KINDS);
    if (!hidden_map(parts.each[0].offset, parts.each[0].size))
        return false;
    if (hidden_map(parts.each[1].offset, parts.each[1].size))
        return true;
    hidden_unmap(parts.each[0].offset, parts.each[0].size);
    return false;
}

static void note_number_taken(uint32_t number) {
    hidden_state()->first_free_chunk = number + 1;
    for (uint32_t count = hidden_state()->chunk_count; count <= number;)
        __atomic_compare_exchange_n(&hidden_state()->chunk_count, &count, number + 1, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST);
}

/* Returns the chunk's first record. The place to start from is only a hint. */
static uintptr_t take_number(uintptr_t address) {
    uint32_t start = hidden_state()->first_free_chunk;
    for (uint32_t step = 0; step < CHUNK_LIMIT; step++) {
        uintptr_t first = first_record((start + step) % CHUNK_LIMIT);
        volatile struct chunk HIDDEN *chunk = chunk_of(first);
        uint32_t nobody = 0;
        if (chunk->owner || !__atomic_compare_exchange_n(&chunk->owner, &nobody, (address >> BAILEY_CHUNK_SHIFT) + 1,
                                                         false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
            continue;
        note_number_taken(chunk_number(first));
        if (chunk->is_kept || map_slots(first)) {
            chunk->is_kept = false;
            return first;
        }
        chunk->owner = NEVER_FREE;
    }
    fatal("the program has slots or stacks in more than 65536 places of 16 MiB, which is the most that the records "
          "cover");
}

/* Another thread may have looked up the record of a dangling pointer, to read it. So a process with threads keeps the
 * table of slots, empty, for the number's next chunk. */
static void give_back_number(uintptr_t first) {
    volatile struct chunk HIDDEN *chunk = chunk_of(first);
    struct parts slots = parts_of(first, TABLE_KINDS);
    chunk->is_kept = !__libc_single_threaded && hidden_release(slots.each[0].offset, slots.each[0].size) &&
                     hidden_release(slots.each[1].offset, slots.each[1].size);
    if (chunk->is_kept && has_domains() && (hidden_fixed()->keys_to_write & key_bits(0)))
        set_table_key(first, TABLE_KINDS, hidden_fixed()->records_key, false);
    for (enum chunk_table table = 0; table <= TABLE_KINDS; table++) {
        struct parts parts = parts_of(first, table);
        if (table == TABLE_KINDS ? chunk->is_kept : !has_table(first, table))
            continue;
        if (table != TABLE_KINDS)
            chunk->tables[table] = 0;
        FOR_EACH_PART(part, parts) {
            hidden_unmap(part->offset, part->size);
        }
    }
    if (*mirror_of(first))
        KERNEL_CALL(SYS_munmap, *mirror_of(first), MIRROR_BYTES);
    *mirror_of(first) = 0;
    recheck_locks();
    __atomic_store_n(&chunk->owner, 0, __ATOMIC_RELEASE);
    hidden_state()->first_free_chunk = smaller(hidden_state()->first_free_chunk, chunk_number(first));
}

/* The monitor may still have records from an earlier chunk at these addresses. */
static void log_new_chunk(uintptr_t start) {
    forget_known(start, CHUNK_BYTES);
    FOR_EACH_ATTEMPT(position) {
        if (*directory_entry(BAILEY_RECORD_DIRECTORY, start) ||
            log_append_at(position, log_header(LOG_FORGET, start, WORD_BYTES), CHUNK_BYTES))
            return;
    }
}

static __attribute__((noinline)) void add_chunk(uintptr_t address) {
    if (address >= USER_ADDRESS_LIMIT)
        fatal("a slot lies above the 47-bit address space, which the records do not cover");
    if (hidden_state()->chunk_count > FEW_CHUNKS)
        chunks_sweep(2);
    uintptr_t start = align_down(address, CHUNK_BYTES);
    uintptr_t first = take_number(address);
    give_key_of_domain(address, first, TABLE_KINDS);
    if (is_monitored())
        log_new_chunk(start);
    uintptr_t entry = SIGN_BIT + (first / RECORD_BYTES) - (start / WORD_BYTES);
    if (replace(directory_entry(BAILEY_RECORD_DIRECTORY, address), 0, entry))
        give_key_of_domain(address, first, TABLE_KINDS);
    else
        give_back_number(first);
}

uintptr_t writable_record(uintptr_t address) {
    for (;; add_chunk(address)) {
        uintptr_t record = record_offset(address);
        if (LIKELY(record))
            return record;
    }
}

/* Threads may race to map a table, and each does all that is left. So memory that is there already is the program's
 * only if no other thread has tried. */
static __attribute__((noinline)) void add_table(uintptr_t address, uintptr_t first, enum chunk_table table) {
    volatile uint8_t HIDDEN *state = &chunk_of(first)->tables[table];
    for (uint8_t tried = *state; tried < 2;)
        if (__atomic_compare_exchange_n(state, &tried, tried + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            break;
    struct parts parts = parts_of(first, table);
    FOR_EACH_PART(part, parts) {
        if (!hidden_map(part->offset, part->size) && *state == 1)
            fatal_cannot_map(part->size, EEXIST);
    }
    give_key_of_domain(address, first, table);
    __atomic_store_n(state, TABLE_IS_MAPPED, __ATOMIC_SEQ_CST);
    give_key_of_domain(address, first, table);
}

uintptr_t record_with_table(uintptr_t address, enum chunk_table table) {
    uintptr_t record = writable_record(address);
    if (UNLIKELY(!has_table(record, table)))
        add_table(address, align_down(record, SLOT_TABLE_BYTES), table);
    return record;
}

KEEPS_REGISTERS uintptr_t keep_chunk(uintptr_t address) {
    HIDDEN_WRITING;
    volatile uintptr_t HIDDEN *entry = directory_entry(BAILEY_RECORD_DIRECTORY, address);
    uintptr_t found = 0;
    while ((found = *entry) & 1)
        replace(entry, found, found ^ WITHDRAWN);
    return found ? record_by_entry(found, address) : 0;
}

/* A mapping with no type is always refused, but first the kernel looks whether the place is taken. */
static long try_to_map(uintptr_t start) {
    return KERNEL_CALL(SYS_mmap, start, CHUNK_BYTES, PROT_NONE, MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

static bool is_unmapped(uintptr_t start) {
    long result = try_to_map(start);
    return (result == -EINVAL || result == -EAGAIN) && try_to_map(hidden_fixed()->base + BAILEY_WINDOW) == -EEXIST;
}

static size_t group_of(uintptr_t address) {
    return (address >> BAILEY_CHUNK_SHIFT) % CHUNK_GROUPS;
}

/* If this is cancelled, the slow paths put back the entries for returns and the mirror. */
static void retire_if_unmapped(uintptr_t start) {
    volatile uintptr_t HIDDEN *records = directory_entry(BAILEY_RECORD_DIRECTORY, start);
    volatile uintptr_t HIDDEN *returns = directory_entry(BAILEY_RETURN_DIRECTORY, start);
    uintptr_t entry = *records;
    if (!entry || hidden_wiped()->pins[group_of(start)] || !is_unmapped(start) ||
        !replace(records, entry, entry ^ WITHDRAWN))
        return;
    uintptr_t first = record_by_entry(entry, start);
    uintptr_t for_returns = *returns & ~SIGN_BIT;
    if (for_returns)
        __atomic_store_n(returns, for_returns, __ATOMIC_SEQ_CST);
    if (*mirror_of(first))
        __atomic_store_n(directory_entry(BAILEY_MIRROR_DIRECTORY, start), 0, __ATOMIC_SEQ_CST);
    if (!is_unmapped(start) || hidden_wiped()->pins[group_of(start)] || !replace(records, entry ^ WITHDRAWN, 0)) {
        keep_chunk(start);
        return;
    }
    if (for_returns)
        replace(returns, for_returns, HAD_A_STACK);
    give_back_number(first);
}

/* One thread at a time retires a chunk, and a sweep finds what the others leave. Returns where its mirror was. */
static uintptr_t retire_alone(uintptr_t start) {
    volatile bool HIDDEN *is_retiring = &hidden_wiped()->is_retiring[group_of(start)];
    if (__atomic_exchange_n(is_retiring, true, __ATOMIC_ACQUIRE))
        return 0;
    uintptr_t record = record_offset_quickly(start);
    uintptr_t mirror = record ? *mirror_of(record) : 0;
    retire_if_unmapped(start);
    __atomic_store_n(is_retiring, false, __ATOMIC_RELEASE);
    return record_offset_quickly(start) ? 0 : mirror;
}

/* The locals in a mirror have records too. */
static void try_to_retire(uintptr_t start) {
    HIDDEN_WRITING;
    uintptr_t mirror = retire_alone(start);
    for (uintptr_t at = align_down(mirror, CHUNK_BYTES); mirror && at < mirror + MIRROR_BYTES; at += CHUNK_BYTES)
        retire_alone(at);
}

void chunks_retire(uintptr_t start, size_t size) {
    for (uintptr_t at = align_down(start, CHUNK_BYTES); at < start + size; at += CHUNK_BYTES)
        if (*directory_entry(BAILEY_RECORD_DIRECTORY, at))
            try_to_retire(at);
}

void chunks_sweep(size_t count) {
    HIDDEN_WRITING;
    for (size_t left = hidden_state()->chunk_count; left && count; left--) {
        size_t number = hidden_state()->sweep_position++ % hidden_state()->chunk_count;
        uintptr_t start = start_of_chunk(number);
        if (start < USER_ADDRESS_LIMIT) {
            try_to_retire(start);
            count--;
        }
    }
}

static void add_to_pins(struct pin pin, int change) {
    HIDDEN_WRITING;
    size_t count =
        smaller(((pin.start % CHUNK_BYTES) + smaller(pin.size, USER_ADDRESS_LIMIT)) / CHUNK_BYTES, CHUNK_GROUPS) + 1;
    for (size_t index = 0; index < count; index++)
        __atomic_fetch_add(&hidden_wiped()->pins[group_of(pin.start + (index * CHUNK_BYTES))], change,
                           __ATOMIC_SEQ_CST);
}

struct pin pin_chunks(uintptr_t start, size_t size) {
    add_to_pins((struct pin){start, size}, 1);
    return (struct pin){start, size};
}

void unpin_chunks(const struct pin *pin) {
    add_to_pins(*pin, -1);
}

uintptr_t chunk_described_by(uintptr_t offset) {
    for (size_t number = 0; number < hidden_state()->chunk_count; number++) {
        for (enum chunk_table table = 0; table <= TABLE_KINDS; table++) {
            struct parts parts = parts_of(first_record(number), table);
            uint32_t owner = chunk_of(first_record(number))->owner;
            FOR_EACH_PART(part, parts) {
                if (offset - part->offset < part->size && owner && owner != NEVER_FREE)
                    return (uintptr_t)(owner - 1) << BAILEY_CHUNK_SHIFT;
            }
        }
    }
    return 0;
}
