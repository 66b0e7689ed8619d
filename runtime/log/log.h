/* The event log, which tells the monitor of `bailey run` what the process does with its records.
 *
 * The log is a ring of two-word cells in memory that the monitor shares; abi/log.h has the layout. A position counts
 * events from the start, and a free cell holds the number of its next lap round the ring. Appending swaps that number
 * for the event in one step. So it needs no lock and is safe in a signal handler, and a thread that loses a race tries
 * the next position. */
#pragma once

#include "abi/log.h"
#include "process/hidden.h"

#define LOG_WORD(offset) (*HIDDEN_AT(volatile uint64_t, HIDDEN_LOG + (offset)))
#define LOG_CELL_BYTES (2 * WORD_BYTES)
/* The monitor was the last to write a free cell, so its line is fetched this far ahead. */
#define LOG_PREFETCH_BYTES 2048

/* Read-only after start-up, so that no stray write can silence the log. */
extern __attribute__((visibility("hidden"))) bool log_is_attached, log_has_returns;

static inline bool is_monitored(void) {
    return UNLIKELY(log_is_attached);
}

/* The size is at most a word. */
static inline uint64_t log_header(uint64_t kind, uintptr_t address, size_t size) {
    return (kind << LOG_KIND_SHIFT) | ((WORD_BYTES - size) << LOG_UNUSED_BYTES_SHIFT) | address;
}

static inline uintptr_t log_cell(uint64_t position) {
    return LOG_CELLS + (position % LOG_CELL_COUNT * LOG_CELL_BYTES);
}

static inline bool log_fill_atomically(uintptr_t cell, uint64_t lap, uint64_t header, uint64_t payload) {
    uint64_t no_payload = 0;
    bool was_free = false;
    __asm__ volatile("prefetchw %%gs:%c[ahead](%[cell])\n\t"
                     "lock cmpxchg16b %%gs:(%[cell])"
                     : "=@ccz"(was_free), "+a"(lap), "+d"(no_payload)
                     : [cell] "r"(cell), "b"(header), "c"(payload), [ahead] "i"(LOG_PREFETCH_BYTES)
                     : "memory");
    return was_free;
}

/* The same with no locked instruction, at a third of the cost. Fails unless the monitor says that the process has one
 * thread. If a signal comes between the test and the store, the monitor restarts the sequence from r11. */
static inline bool log_fill_alone(uintptr_t cell, uint64_t lap, uint64_t header, uint64_t payload) {
    uint64_t event __attribute__((vector_size(LOG_CELL_BYTES))) = {header, payload};
    bool was_free = false;
    __asm__ volatile(
        "prefetchw %%gs:%c[ahead](%[cell])\n\t"
        "lea 1f+%c[bias](%%rip), %%r11\n\t"
        "not %%r11\n"
        "1: cmpb $1, %%gs:%c[alone]\n\t"
        "jne 2f\n\t"
        "cmp %[lap], %%gs:(%[cell])\n\t"
        "jne 2f\n\t"
        ".org 1b+%c[length], 0x90\n\t"
        "movaps %[event], %%gs:(%[cell])\n"
        "2:"
        : "=@ccz"(was_free)
        : [cell] "r"(cell), [lap] "r"(lap), [event] "x"(event), [ahead] "i"(LOG_PREFETCH_BYTES),
          [alone] "i"(HIDDEN_LOG + LOG_ALONE), [bias] "i"(LOG_RESTART_BIAS), [length] "i"(LOG_RESTART_BYTES)
        : "r11", "memory");
    return was_free;
}

/* Succeeds only if nothing has been appended since the position was read. So whatever the caller read in between was
 * true at the event's place in the order. Needs HIDDEN_WRITING. */
static inline __attribute__((always_inline)) bool log_append_at(uint64_t position, uint64_t header, uint64_t payload) {
    /* The monitor never rereads a position that it has checked, so an event there would be lost. */
    if (UNLIKELY(position < LOG_WORD(LOG_CHECKED)))
        return false;
    uintptr_t cell = HIDDEN_LOG + log_cell(position);
    uint64_t lap = position >> LOG_LAP_SHIFT;
    if (UNLIKELY(LIKELY(LOG_WORD(LOG_ALONE)) ? !log_fill_alone(cell, lap, header, payload)
                                             : !log_fill_atomically(cell, lap, header, payload)))
        return false;
    LOG_WORD(LOG_HEAD) = position + 1;
    return true;
}

/* After an event that the monitor may object to, and before anything relies on it. Stores and ends of slots are not
 * such events, so no call waits for them. One instruction is atomic enough for a signal handler. */
static inline __attribute__((always_inline)) void log_note_question(void) {
    if (LIKELY(LOG_WORD(LOG_ALONE)))
        __asm__ volatile("incq %%gs:%c0"
                         :
                         : "i"(HIDDEN_STATE + offsetof(struct hidden_state, questions))
                         : "memory", "cc");
    else
        __atomic_fetch_add(&hidden_state()->questions, 1, __ATOMIC_SEQ_CST);
}

static inline __attribute__((always_inline)) bool log_append_check_at(uint64_t position, uint64_t header,
                                                                      uint64_t payload, const char *site) {
    if (UNLIKELY(!log_append_at(position, header, payload)))
        return false;
    LOG_WORD(LOG_SITES + (position % LOG_CELL_COUNT * WORD_BYTES)) = (uintptr_t)site;
    log_note_question();
    return true;
}

/* The first free cell. Waits while there is none. */
KEEPS_REGISTERS uint64_t log_end(void);

/* Tries positions until the body leaves the loop. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_EACH_ATTEMPT(position) for (uint64_t position = LOG_WORD(LOG_HEAD);; position = log_end())

static inline void log_append(uint64_t header, uint64_t payload) {
    FOR_EACH_ATTEMPT(position) {
        if (LIKELY(log_append_at(position, header, payload)))
            return;
    }
}

KEEPS_REGISTERS void log_append_with_keys(uint64_t header, uint64_t payload);

/* Does nothing without a monitor, and opens the keys itself. */
static inline void log_send(uint64_t kind, uintptr_t address, uint64_t payload) {
    if (is_monitored())
        log_append_with_keys(log_header(kind, address, WORD_BYTES), payload);
}

/* Waits until the monitor has judged every event so far that it could object to. False if the monitor is asleep or
 * slow: a held call must then do the waiting. */
bool log_wait_until_judged(void);
