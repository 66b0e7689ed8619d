/* Each chunk of records gets two more tables when it first holds checked data: a value and a state for every byte. The
 * values have line marks of their own, so work goes line by line and skips the unmarked.
 *
 * A state also counts the calls and atomic operations that the byte is entrusted to. The count changes by compare and
 * exchange, so it needs no lock and works in a signal handler. It saturates at 255, leaving the byte entrusted. */
#include "records/data_table.h"

#include <string.h>
#include <sys/single_threaded.h>

#include "base/kernel.h"
#include "records/locking.h"
#include "records/logged_data.h"
#include "records/secret_values.h"
#include "records/table.h"

#define TO_STATES (BAILEY_DATA_STATES - BAILEY_DATA_VALUES)
#define WORD_AT(offset) (*HIDDEN_AT(volatile unaligned_word, offset))
#define BYTE_AT(offset) (*HIDDEN_AT(volatile uint8_t, offset))

/* Visits a range in parts that each lie in one line. `at` and `step` name the variables that the loop declares. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_PART(start, size, at, step)                                                                           \
    for (uintptr_t at = (start), end = at + (size), step;                                                              \
         at < end && (step = smaller(end - at, bytes_to_boundary(at, LINE_BYTES))); at += step)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The offset of an address's value, or 0 if its line has no data. */
static inline uintptr_t values_of(uintptr_t address) {
    uintptr_t record = record_offset(address);
    return record && has_table(record, TABLE_DATA) && *line_mark(values_at(address, record))
               ? values_at(address, record)
               : 0;
}

/* Copies and frees look at the stretch's mark first. */
static __attribute__((noinline)) uintptr_t add_line(uintptr_t address) {
    if (hidden_fixed()->is_basic)
        hidden_fixed()->is_basic = false;
    *HIDDEN_AT(uint64_t, BAILEY_HAS_DATA) = 1;
    uintptr_t record = record_with_table(address, TABLE_DATA);
    set_mark(record);
    if (locks_by_page())
        lock_copy(address, values_at(address, record));
    bool is_inline = address % CHUNK_BYTES < CHUNK_BYTES - LINE_BYTES && *HIDDEN_AT(uint64_t, BAILEY_HOME_MASK) &&
                     !is_secret(address);
    *line_mark(values_at(address, record)) = is_inline ? BAILEY_MARKED : LINE_FOR_RUNTIME;
    return values_at(address, record);
}

static inline uintptr_t writable_values(uintptr_t address) {
    uintptr_t values = values_of(address);
    return LIKELY(values) ? values : add_line(address);
}

void data_prepare(uintptr_t address) {
    HIDDEN_WRITING;
    writable_values(address);
}

uint8_t data_value(uintptr_t address) {
    uintptr_t usual = values_of(address);
    OPEN_VALUES(values, address, usual);
    return usual ? BYTE_AT(values.offset) : 0;
}

uint8_t data_state(uintptr_t address) {
    uintptr_t values = values_of(address);
    return values ? BYTE_AT(values + TO_STATES) : DATA_NONE;
}

/* How many bytes at the start agree. With no values, they are compared with zero. */
static inline size_t agreeing(uintptr_t usual, uintptr_t address, size_t size, uint8_t bits) {
    OPEN_VALUES(open, address, usual);
    uintptr_t values = open.offset;
    size_t done = 0;
    while (done + WORD_BYTES <= size &&
           !((load_word(address + done) ^ (values ? WORD_AT(values + done) : 0)) & EACH_BYTE(bits)))
        done += WORD_BYTES;
    while (done < size && !((((const volatile uint8_t *)address)[done] ^ (values ? BYTE_AT(values + done) : 0)) & bits))
        done++;
    return done;
}

uintptr_t data_first_change(struct data data) {
    FOR_EACH_PART(data.start, data.size, at, step) {
        size_t same = agreeing(values_of(at), at, step, data.bits);
        if (same < step)
            return at + same;
    }
    return data.start + data.size;
}

/* Counts the bytes at the start that are zero. */
static size_t zeroes_at(uintptr_t offset, size_t size) {
    size_t done = 0;
    while (done + WORD_BYTES <= size && !WORD_AT(offset + done))
        done += WORD_BYTES;
    while (done < size && !BYTE_AT(offset + done))
        done++;
    return done;
}

bool data_has_lines(uintptr_t start, size_t size) {
    FOR_EACH_PART(start, size, at, step) {
        if (values_of(at))
            return true;
    }
    return false;
}

bool data_has_state(uintptr_t start, size_t size) {
    FOR_EACH_MARKED(start, start + size, LINE_BYTES, at, step) {
        uintptr_t values = values_of(at);
        if (values && zeroes_at(values + TO_STATES, step) < step)
            return true;
    }
    return false;
}

static inline void fill(uintptr_t offset, size_t size, uint8_t byte) {
    size_t done = 0;
    for (; done + WORD_BYTES <= size; done += WORD_BYTES)
        WORD_AT(offset + done) = EACH_BYTE(byte);
    for (; done < size; done++)
        BYTE_AT(offset + done) = byte;
}

static inline void write_values(struct data part, uintptr_t usual, const volatile uint8_t *contents) {
    OPEN_VALUES(open, part.start, usual);
    uintptr_t values = open.offset;
    size_t size = part.size, done = 0;
    uint8_t bits = part.bits;
    for (; bits == ALL_BITS && done + WORD_BYTES <= size; done += WORD_BYTES)
        WORD_AT(values + done) = load_word((uintptr_t)contents + done);
    for (; done < size; done++)
        BYTE_AT(values + done) = (contents[done] & bits) | (bits == ALL_BITS ? 0 : BYTE_AT(values + done) & ~bits);
}

/* Reads the contents once for both the log and the table, since another thread may be changing them. */
static inline void put_values(uint64_t kind, struct data part, uintptr_t values, const uint8_t *contents) {
    uint8_t logged[LINE_BYTES];
    if (data_is_logged(part.start)) {
        log_data(kind, part, contents, logged);
        contents = logged;
    }
    write_values(part, values, contents);
}

void data_define(struct data data, const uint8_t *contents, enum data_state state) {
    RECORDS_CHANGING(data.start, data.size);
    FOR_EACH_PART(data.start, data.size, at, step) {
        uintptr_t values = writable_values(at);
        put_values(state == DATA_FRESH ? LOG_DATA_BEGIN : LOG_DATA_DEFINE, (struct data){at, step, data.bits}, values,
                   contents + (at - data.start));
        fill(values + TO_STATES, step, state);
    }
}

static uint8_t with_another_holder(uint8_t state) {
    return state < DATA_ENTRUSTED ? DATA_ENTRUSTED : state + (state < UINT8_MAX);
}

static uint8_t with_one_holder_less(uint8_t state) {
    return state == DATA_ENTRUSTED ? DATA_DEFINED : state - (state > DATA_ENTRUSTED && state < UINT8_MAX);
}

static uint8_t after_a_store(uint8_t state) {
    return state < DATA_ENTRUSTED ? DATA_DEFINED : state;
}

static inline uintptr_t with_changed_bytes(uintptr_t word, uintptr_t chosen, uint8_t (*change)(uint8_t)) {
    uint8_t first = word >> __builtin_ctzl(chosen);
    if (LIKELY(!((word ^ EACH_BYTE(first)) & chosen)))
        return (word & ~chosen) | (EACH_BYTE(change(first)) & chosen);
    uintptr_t changed = 0;
    for (unsigned shift = 0; shift < 8 * WORD_BYTES; shift += 8)
        changed |= (uintptr_t)change(word >> shift) << shift;
    return (word & ~chosen) | (changed & chosen);
}

/* With one thread only a signal can intervene, so cmpxchg needs no lock prefix. */
static inline bool exchange(volatile uintptr_t HIDDEN *word, uintptr_t *old, uintptr_t changed) {
    if (!__libc_single_threaded)
        return __atomic_compare_exchange_n(word, old, changed, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    bool stored = false;
    __asm__ volatile("cmpxchgq %3, %%gs:(%2)"
                     : "=@ccz"(stored), "+a"(*old)
                     : "r"((uintptr_t)word), "r"(changed)
                     : "memory");
    return stored;
}

/* Several threads may hold the same bytes, and a signal handler may interrupt any of them. */
static inline void change_states(uintptr_t states, size_t size, uint8_t (*change)(uint8_t)) {
    for (size_t step = 0; size; states += step, size -= step) {
        step = smaller(size, bytes_to_boundary(states, WORD_BYTES));
        uintptr_t chosen = (~(uintptr_t)0 >> (8 * (WORD_BYTES - step))) << (8 * (states % WORD_BYTES));
        volatile uintptr_t HIDDEN *word = HIDDEN_AT(volatile uintptr_t, align_down(states, WORD_BYTES));
        uintptr_t old = *word;
        while (!exchange(word, &old, with_changed_bytes(old, chosen, change))) {
        }
    }
}

void data_store(struct data data, const uint8_t *contents) {
    RECORDS_CHANGING(data.start, data.size);
    FOR_EACH_PART(data.start, data.size, at, step) {
        uintptr_t values = writable_values(at);
        put_values(LOG_DATA_STORE, (struct data){at, step, data.bits}, values, contents + (at - data.start));
        change_states(values + TO_STATES, step, after_a_store);
    }
}

static uint8_t at_least_fresh(uint8_t state) {
    return state == DATA_NONE ? DATA_FRESH : state;
}

void data_begin_as_zero(struct data data) {
    RECORDS_CHANGING(data.start, data.size);
    FOR_EACH_PART(data.start, data.size, at, step) {
        if (data_is_logged(at))
            log_data(LOG_DATA_BEGIN, (struct data){at, step, data.bits}, (const uint8_t *)at, NULL);
        change_states(writable_values(at) + TO_STATES, step, at_least_fresh);
    }
}

void data_entrust(struct data data) {
    RECORDS_CHANGING(data.start, data.size);
    FOR_EACH_PART(data.start, data.size, at, step) {
        if (data_is_logged(at))
            log_send(LOG_DATA_ENTRUST, at, step);
        change_states(writable_values(at) + TO_STATES, step, with_another_holder);
    }
}

void data_take_back(struct data data) {
    RECORDS_CHANGING(data.start, data.size);
    FOR_EACH_PART(data.start, data.size, at, step) {
        uintptr_t values = values_of(at);
        if (!values || BYTE_AT(values + TO_STATES) == DATA_NONE)
            continue;
        if (data_is_logged(at))
            log_data(LOG_DATA_TAKE_BACK, (struct data){at, step, data.bits}, (const uint8_t *)at, NULL);
        /* Another holder may record a newer value between our read and our write. */
        do {
            write_values((struct data){at, step, data.bits}, values, (const uint8_t *)at);
            if (!__libc_single_threaded)
                __atomic_thread_fence(__ATOMIC_SEQ_CST);
        } while (agreeing(values, at, step, data.bits) < step);
        change_states(values + TO_STATES, step, with_one_holder_less);
    }
}

static void clear(uintptr_t start, uintptr_t values, size_t size) {
    OPEN_VALUES(open, start, values);
    fill(open.offset, size, 0);
    fill(values + TO_STATES, size, DATA_NONE);
    /* A line that is only partly ours may hold another thread's data, so its mark stays. */
    if (size == LINE_BYTES)
        *line_mark(values) = 0;
}

/* Gives whole pages of values and states back to the kernel, and clears their marks without refilling them. */
static void release(uintptr_t start, uintptr_t end) {
    for (size_t size = 0; start < end; start += size) {
        size = smaller(end - start, bytes_to_boundary(start, CHUNK_BYTES));
        uintptr_t values = values_at(start, record_offset(start));
        if (!data_has_state(start, size) || !hidden_release(values, size) || !hidden_release(values + TO_STATES, size))
            continue;
        for (size_t done = 0; done < size; done += LINE_BYTES)
            if (*line_mark(values + done))
                *line_mark(values + done) = 0;
    }
}

static void forget(uintptr_t start, size_t size, bool frees_pages) {
    RECORDS_CHANGING(start, size);
    if (is_monitored())
        log_data_forget(start, size);
    if (frees_pages && !is_secret(start))
        release(align_up(start, PAGE_BYTES), align_down(start + size, PAGE_BYTES));
    FOR_EACH_MARKED(start, start + size, LINE_BYTES, at, step) {
        uintptr_t values = values_of(at);
        if (values)
            clear(at, values, step);
    }
}

void data_forget(uintptr_t start, size_t size) {
    forget(start, size, size >= RELEASE_THRESHOLD);
}

void data_release(uintptr_t start, size_t size) {
    forget(start, size, true);
}

void data_forget_changed(uintptr_t start, size_t size) {
    if (!data_has_state(start, size))
        return;
    if (!kernel_can_read(start, size)) {
        data_forget(start, size);
        return;
    }
    for (uintptr_t at = start; at < start + size; at++)
        if (data_state(at) != DATA_NONE && data_value(at) != *(const volatile uint8_t *)at)
            data_forget(at, 1);
}

/* The records of at most a line's worth of memory. */
struct saved {
    uint8_t values[LINE_BYTES];
    uint8_t states[LINE_BYTES];
    bool is_secret;
};

static void wipe_if_secret(struct saved *saved) {
    if (UNLIKELY(saved->is_secret))
        explicit_bzero(saved->values, sizeof saved->values);
}

#define SAVED(name)                                                                                                    \
    __attribute__((cleanup(wipe_if_secret))) struct saved name;                                                        \
    (name).is_secret = false

static bool save(struct saved *saved, uintptr_t start, size_t size) {
    if (!data_has_state(start, size))
        return false;
    FOR_EACH_PART(start, size, at, step) {
        uintptr_t values = values_of(at);
        OPEN_VALUES(open, at, values);
        saved->is_secret |= open.twin != 0;
        for (size_t index = 0; index < step; index++) {
            saved->values[at - start + index] = values ? BYTE_AT(open.offset + index) : 0;
            saved->states[at - start + index] = values ? BYTE_AT(values + TO_STATES + index) : DATA_NONE;
        }
    }
    return true;
}

/* Entrusted bytes at the destination stay as they are. Bytes that were entrusted at the source arrive as defined. */
static void restore(uintptr_t start, size_t size, const struct saved *saved) {
    FOR_EACH_PART(start, size, at, step) {
        uintptr_t values = writable_values(at);
        OPEN_VALUES(for_all_bytes, at, values);
        for (size_t index = 0; index < step; index++) {
            if (saved->states[at - start + index] == DATA_NONE || BYTE_AT(values + TO_STATES + index) >= DATA_ENTRUSTED)
                continue;
            bool is_fresh = saved->states[at - start + index] == DATA_FRESH;
            put_values(is_fresh ? LOG_DATA_BEGIN : LOG_DATA_DEFINE, (struct data){at + index, 1, ALL_BITS},
                       values + index, &saved->values[at - start + index]);
            BYTE_AT(values + TO_STATES + index) = is_fresh ? DATA_FRESH : DATA_DEFINED;
        }
    }
}

void data_allow_zeroes(uintptr_t start, size_t size) {
    RECORDS_CHANGING(start, size);
    FOR_EACH_MARKED(start, start + size, LINE_BYTES, at, step) {
        SAVED(line);
        if (!save(&line, at, step))
            continue;
        for (size_t index = 0; index < step; index++)
            line.states[index] = line.states[index] == DATA_DEFINED ? DATA_FRESH : DATA_NONE;
        restore(at, step, &line);
    }
}

static bool save_with_contents(struct saved *saved, uintptr_t start, size_t size, const uint8_t *contents) {
    if (!save(saved, start, size))
        return false;
    for (size_t index = 0; index < size; index++)
        if (saved->states[index] >= DATA_ENTRUSTED)
            saved->values[index] = contents[index];
    if (data_is_logged(start))
        log_data_source(start, size, saved->values, saved->states);
    return true;
}

void data_copy(uintptr_t destination, uintptr_t source, size_t size, const uint8_t *contents) {
    bool backwards = destination - source < size;
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = smaller(size - done, LINE_BYTES);
        size_t offset = backwards ? size - done - step : done;
        SAVED(moving);
        if (save_with_contents(&moving, source + offset, step, contents + offset))
            restore(destination + offset, step, &moving);
    }
}

static void replace(uintptr_t start, size_t size, const struct saved *saved, bool any) {
    if (data_state(start) >= DATA_ENTRUSTED)
        return;
    data_forget(start, size);
    if (any)
        restore(start, size, saved);
}

void data_swap(uintptr_t first, uintptr_t second, size_t size) {
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = smaller(size - done, LINE_BYTES);
        SAVED(from_first);
        SAVED(from_second);
        bool any_first = save_with_contents(&from_first, first + done, step, (const uint8_t *)first + done);
        bool any_second = save_with_contents(&from_second, second + done, step, (const uint8_t *)second + done);
        replace(first + done, step, &from_second, any_second);
        replace(second + done, step, &from_first, any_first);
    }
}
