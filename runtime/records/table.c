/* Adds chunks to the record table, and reads, copies and forgets the records of whole ranges. Ranges go a line at a
 * time, so that a step crosses at most one chunk's end and unmarked lines cost nothing. Nothing here takes a lock. */
#include "records/table.h"

#include "base/fatal.h"
#include "records/data_table.h"

/* The records come first, with room for a word read at their end. The tables of checked data follow, and are mapped
 * when they are first needed. */
#define CHUNK_STRIDE (BAILEY_DATA_STATES + CHUNK_BYTES)
#define CHUNK_RECORD_BYTES (CHUNK_BYTES + PAGE_BYTES)
#define CHUNK_MARK_BYTES ((BAILEY_DATA_STATES >> BAILEY_LINE_SHIFT) + PAGE_BYTES)

static uintptr_t map_chunk(void) {
    for (;;) {
        uintptr_t chunk =
            HIDDEN_CHUNKS + (CHUNK_STRIDE * __atomic_fetch_add(&hidden_state()->chunk_count, 1, __ATOMIC_RELAXED));
        if (!hidden_map(chunk, CHUNK_RECORD_BYTES))
            continue;
        if (hidden_map(chunk >> BAILEY_LINE_SHIFT, CHUNK_MARK_BYTES)) {
            /* Inline code that looks past the end of the chunk must not conclude that there are no records. */
            *mark_of(chunk + CHUNK_BYTES) = MARKED_FOR_RUNTIME;
            return chunk;
        }
        hidden_unmap(chunk, CHUNK_RECORD_BYTES);
    }
}

/* A signal handler or a child of fork may get here at any time. The loser of a race unmaps its chunk. */
static __attribute__((noinline)) void add_chunk(uintptr_t address) {
    if (address >= USER_ADDRESS_LIMIT)
        fatal("a slot lies above the 47-bit address space, which the records do not cover");
    uintptr_t chunk = map_chunk();
    uintptr_t distance = chunk - align_down(address, CHUNK_BYTES);
    if (!distance) /* would read as "no chunk" */
        distance = (chunk = map_chunk()) - align_down(address, CHUNK_BYTES);
    uintptr_t existing = 0;
    uintptr_t HIDDEN *entry = record_directory() + (address >> BAILEY_CHUNK_SHIFT);
    if (__atomic_compare_exchange_n(entry, &existing, distance, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return;
    hidden_unmap(chunk, CHUNK_RECORD_BYTES);
    hidden_unmap(chunk >> BAILEY_LINE_SHIFT, CHUNK_MARK_BYTES);
}

static void set_chunk_key(uintptr_t chunk, int key) {
    hidden_set_key(chunk, CHUNK_RECORD_BYTES, key);
    if (*has_data_tables(chunk))
        hidden_set_key(chunk + BAILEY_DATA_VALUES, DATA_TABLE_BYTES, key);
}

/* Only for start-up: later, add_chunk may lose a race and leave a chunk's number unmapped. */
void records_set_key_everywhere(int key) {
    for (size_t index = 0; index < hidden_state()->chunk_count; index++) {
        uintptr_t chunk = HIDDEN_CHUNKS + (CHUNK_STRIDE * index);
        set_chunk_key(chunk, key);
        hidden_set_key(chunk >> BAILEY_LINE_SHIFT, CHUNK_MARK_BYTES, key);
    }
}

void records_set_key(uintptr_t start, size_t size, int key) {
    for (uintptr_t at = align_down(start, CHUNK_BYTES); !hidden_fixed()->records_key && at < start + size;
         at += CHUNK_BYTES)
        if (record_distance(at))
            set_chunk_key(at + record_distance(at), key);
}

void records_follow_domain(uintptr_t address) {
    int key = domain_key_at(address);
    if (key)
        records_set_key(address, 1, key);
}

uintptr_t writable_record(uintptr_t address) {
    if (UNLIKELY(!record_distance(address))) {
        add_chunk(address);
        records_follow_domain(address);
    }
    return address + record_distance(address);
}

/* The records of at most a line's worth of memory. */
typedef union {
    unaligned_word words[LINE_BYTES / WORD_BYTES];
    uint8_t bytes[LINE_BYTES];
} piece;

typedef uint64_t sixteen_bytes __attribute__((vector_size(16), aligned(1), may_alias));

/* Returns whether any byte is nonzero. The range lies in one chunk. */
static bool read_records(uint8_t *bytes, uintptr_t address, uintptr_t record, size_t size) {
    if (is_monitored())
        return logged_read_bytes(bytes, address, record, size);
    uintptr_t any = 0;
    size_t done = 0;
    for (; done + WORD_BYTES <= size; done += WORD_BYTES)
        any |= *(unaligned_word *)(bytes + done) = *HIDDEN_AT(unaligned_word, record + done);
    for (; done < size; done++)
        any |= bytes[done] = *HIDDEN_AT(uint8_t, record + done);
    return any != 0;
}

static void write_records(uintptr_t address, uintptr_t record, const uint8_t *bytes, size_t size) {
    if (is_monitored()) {
        logged_write_bytes(address, record, bytes, size);
        return;
    }
    size_t done = 0;
    for (; done + WORD_BYTES <= size; done += WORD_BYTES)
        *HIDDEN_AT(unaligned_word, record + done) = *(const unaligned_word *)(bytes + done);
    for (; done < size; done++)
        *HIDDEN_AT(uint8_t, record + done) = bytes[done];
}

static const piece no_records;

static bool read_piece(piece *out, uintptr_t address, size_t size) {
    bool any = false;
    *out = no_records;
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = smaller(size - done, bytes_to_boundary(address + done, CHUNK_BYTES));
        uintptr_t distance = record_distance(address + done);
        if (distance)
            any |= read_records(out->bytes + done, address + done, address + done + distance, step);
    }
    return any;
}

static void write_piece(uintptr_t address, const piece *in, size_t size) {
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = smaller(size - done, bytes_to_boundary(address + done, LINE_BYTES));
        uintptr_t record = writable_record(address + done);
        mark_line(record);
        write_records(address + done, record, in->bytes + done, step);
    }
}

uintptr_t record_get_straddling(uintptr_t slot) {
    piece straddling;
    read_piece(&straddling, slot, WORD_BYTES);
    return straddling.words[0];
}

KEEPS_REGISTERS void record_set_slowly(uintptr_t slot, uintptr_t record) {
    RECORDS_CHANGING(slot, WORD_BYTES);
    piece word = {.words = {record}};
    write_piece(slot, &word, WORD_BYTES);
}

void records_define_line(uintptr_t start) {
    RECORDS_CHANGING(start, LINE_BYTES);
    if (UNLIKELY(bytes_to_boundary(start, CHUNK_BYTES) < LINE_BYTES) || is_monitored()) {
        write_piece(start, (const piece *)start, LINE_BYTES);
        return;
    }
    uintptr_t record = writable_record(start);
    mark_line(record);
    mark_line(record + LINE_BYTES - 1);
    for (size_t done = 0; done < LINE_BYTES; done += sizeof(sixteen_bytes))
        *HIDDEN_AT(sixteen_bytes, record + done) = *(const sixteen_bytes *)(start + done);
}

uint8_t tag_get(uintptr_t address) {
    uintptr_t distance = record_distance(address);
    if (!distance)
        return 0;
    return is_monitored() ? logged_read_tag(address, address + distance) : *HIDDEN_AT(uint8_t, address + distance);
}

void tag_change(uintptr_t address, uint8_t cleared, uint8_t set) {
    HIDDEN_WRITING;
    uintptr_t record = writable_record(address);
    mark_line(record);
    if (is_monitored()) {
        logged_change_tag(address, record, cleared, set);
        return;
    }
    uint8_t HIDDEN *tag = HIDDEN_AT(uint8_t, record);
    uint8_t old = *tag;
    while (!__atomic_compare_exchange_n(tag, &old, (old & ~cleared) | set, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
}

static inline __attribute__((always_inline)) uintptr_t next_marked(uintptr_t start, uintptr_t end) {
    while (start < end) {
        uintptr_t stop = smaller(end, start + bytes_to_boundary(start, CHUNK_BYTES));
        uintptr_t distance = record_distance(start);
        for (uintptr_t line = align_down(start, LINE_BYTES); distance && line < stop; line += WORD_BYTES * LINE_BYTES) {
            uintptr_t marks = *(unaligned_word HIDDEN *)mark_of(line + distance);
            if (!marks)
                continue;
            line += (__builtin_ctzl(marks) / 8) * LINE_BYTES;
            if (line < stop)
                return line > start ? line : start;
        }
        start = stop;
    }
    return end;
}

uintptr_t records_next_marked(uintptr_t start, uintptr_t end) {
    return next_marked(start, end);
}

static uintptr_t range_end(uintptr_t start, size_t size) {
    return start < USER_ADDRESS_LIMIT ? start + smaller(size, USER_ADDRESS_LIMIT - start) : start;
}

bool records_present(uintptr_t start, size_t size) {
    uintptr_t end = range_end(start, size);
    return next_marked(start, end) < end;
}

bool records_live(uintptr_t start, size_t size) {
    uintptr_t end = range_end(start, size);
    if (UNLIKELY(data_in_use()) && data_has_state(start, end - start))
        return true;
    for (uintptr_t stop = start; (start = next_marked(stop, end)) < end;) {
        stop = smaller(end, align_up(start + 1, LINE_BYTES));
        if (any_word_is_live(start, stop, record_distance(start)))
            return true;
    }
    return false;
}

static void release_pointers(uintptr_t start, uintptr_t end) {
    for (start = align_up(start, PAGE_BYTES), end = align_down(end, PAGE_BYTES); start < end;) {
        size_t size = smaller(end - start, bytes_to_boundary(start, CHUNK_BYTES));
        uintptr_t distance = record_distance(start);
        if (distance && hidden_release(start + distance, size)) {
            log_send(LOG_FORGET, start, size);
            for (size_t done = 0; done < size; done += WORD_BYTES * LINE_BYTES)
                if (*(unaligned_word HIDDEN *)mark_of(start + distance + done))
                    *(unaligned_word HIDDEN *)mark_of(start + distance + done) = 0;
        }
        start += size;
    }
}

static inline void zero_records(uintptr_t address, uintptr_t record, size_t size) {
    if (size < sizeof(sixteen_bytes) || is_monitored()) {
        write_records(address, record, no_records.bytes, size);
        return;
    }
    /* The stores may overlap, which saves a loop. */
    size_t inner = size > 2 * sizeof(sixteen_bytes) ? sizeof(sixteen_bytes) : 0;
    size_t last = size - sizeof(sixteen_bytes);
    *HIDDEN_AT(sixteen_bytes, record) = *HIDDEN_AT(sixteen_bytes, record + inner) = (sixteen_bytes){0};
    *HIDDEN_AT(sixteen_bytes, record + last - inner) = *HIDDEN_AT(sixteen_bytes, record + last) = (sixteen_bytes){0};
}

static inline __attribute__((always_inline)) void forget_pointers(uintptr_t start, size_t size) {
    uintptr_t end = range_end(start, size);
    if (UNLIKELY(size >= RELEASE_THRESHOLD) && records_present(start, size))
        release_pointers(start, end);
    while ((start = next_marked(start, end)) < end) {
        uintptr_t distance = record_distance(start);
        uintptr_t record = start + distance;
        uintptr_t stop = smaller(end, start + bytes_to_boundary(start, CHUNK_BYTES)) + distance;
        if (record % LINE_BYTES || stop - record < LINE_BYTES) {
            /* A line that is only partly ours may hold another thread's records, so its mark stays. */
            size_t step = smaller(stop - record, bytes_to_boundary(record, LINE_BYTES));
            zero_records(start, record, step);
            start += step;
            continue;
        }
        /* Marked lines come in clusters, so the next few are cleared without searching for each. */
        stop = smaller(align_down(stop, LINE_BYTES), record + PAGE_BYTES);
        for (; record < stop; record += LINE_BYTES) {
            if (*mark_of(record)) {
                zero_records(record - distance, record, LINE_BYTES);
                *mark_of(record) = 0;
            }
        }
        start = stop - distance;
    }
}

void records_forget(uintptr_t start, size_t size) {
    RECORDS_CHANGING(start, size);
    if (UNLIKELY(data_in_use()))
        data_forget(start, range_end(start, size) - start);
    forget_pointers(start, size);
}

void records_release(uintptr_t start, uintptr_t end) {
    RECORDS_CHANGING(start, end - start);
    if (UNLIKELY(data_in_use()))
        data_forget(start, end - start);
    release_pointers(start, end);
}

static void replace_piece(uintptr_t address, const piece *in, bool any, size_t size) {
    if (any) {
        write_piece(address, in, size);
        return;
    }
    forget_pointers(address, size);
    if (UNLIKELY(data_in_use()))
        data_restore_marks(address, size);
}

/* Inline code marks only the line where a slot starts, so a misaligned one may reach into an unmarked line. */
static bool read_marked_piece(piece *out, uintptr_t address, size_t size) {
    return records_present(address - (WORD_BYTES - 1), size + WORD_BYTES - 1) && read_piece(out, address, size);
}

void records_follow(uintptr_t destination, uintptr_t source, size_t size, uintptr_t contents) {
    RECORDS_CHANGING(destination, size);
    if (UNLIKELY(data_in_use()))
        data_copy(destination, source, size, (const uint8_t *)contents);
    bool backwards = destination - source < size;
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = smaller(size - done, LINE_BYTES);
        size_t offset = backwards ? size - done - step : done;
        piece moving;
        bool any = read_marked_piece(&moving, source + offset, step);
        replace_piece(destination + offset, &moving, any, step);
    }
}

void records_swap(uintptr_t first, uintptr_t second, size_t size) {
    if (domain_forbids(second, size, BAILEY_GUARD_WRITE))
        return;
    RECORDS_CHANGING(first, size);
    if (UNLIKELY(data_in_use()))
        data_swap(first, second, size);
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = smaller(size - done, LINE_BYTES);
        piece from_first;
        piece from_second;
        bool any_first = read_marked_piece(&from_first, first + done, step);
        bool any_second = read_marked_piece(&from_second, second + done, step);
        replace_piece(first + done, &from_second, any_second, step);
        replace_piece(second + done, &from_first, any_first, step);
    }
}
