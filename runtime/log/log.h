/* The event log, which tells the monitor of `bailey run` what the process does with its records.
 *
 * The log is a ring of cells in memory that the monitor shares; abi/log.h has the layout. A position counts cells from
 * the start, and a free cell holds the number of its next lap round the ring. Appending swaps that number for the event
 * in one step. So it needs no lock and is safe in a signal handler, and a thread that loses a race tries further on. */
#pragma once

#include "abi/log.h"
#include "process/hidden.h"

#define LOG_WORD(offset) (*HIDDEN_AT(volatile uint64_t, HIDDEN_LOG + (offset)))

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
    return LOG_CELLS + (position % LOG_CELL_COUNT * WORD_BYTES);
}

/* While the process has one thread, only a signal handler could come between, and one instruction keeps that out. */
static inline __attribute__((always_inline)) bool log_exchange(uintptr_t offset, uint64_t old, uint64_t new) {
    bool was_old = false;
    if (LIKELY(LOG_WORD(LOG_ALONE))) /* NOLINT(bugprone-branch-clone): it does not compare assembly */
        __asm__ volatile("cmpxchg %3, %%gs:(%2)" : "=@ccz"(was_old), "+a"(old) : "r"(offset), "r"(new) : "memory");
    else
        __asm__ volatile("lock cmpxchg %3, %%gs:(%2)" : "=@ccz"(was_old), "+a"(old) : "r"(offset), "r"(new) : "memory");
    return was_old;
}

static inline __attribute__((always_inline)) bool log_is_unread(uint64_t position) {
    __asm__ volatile("prefetchw %%gs:%c1(%0)" : : "r"(HIDDEN_LOG + log_cell(position)), "i"(LOG_PREFETCH_BYTES));
    /* The monitor never rereads a position that it has checked, so an event there would be lost. */
    return position >= LOG_WORD(LOG_CHECKED);
}

/* These two succeed only if nothing has been appended since the position was read. So whatever the caller read in
 * between was true at the event's place in the order. They need HIDDEN_WRITING. */

static inline __attribute__((always_inline)) bool log_append_short_at(uint64_t position, uint64_t event) {
    if (UNLIKELY(!log_is_unread(position) ||
                 !log_exchange(HIDDEN_LOG + log_cell(position), position >> LOG_LAP_SHIFT, event)))
        return false;
    LOG_WORD(LOG_HEAD) = position + 1;
    return true;
}

static inline __attribute__((always_inline)) bool log_append_at(uint64_t position, uint64_t header, uint64_t payload) {
    if (position % 2 && UNLIKELY(!log_append_short_at(position, LOG_PADDING)))
        return false;
    position += position % 2;
    if (UNLIKELY(!log_is_unread(position)))
        return false;
    uint64_t lap = position >> LOG_LAP_SHIFT;
    uint64_t same_lap = lap;
    bool were_free = false;
    /* Without the lock, the monitor might see one word before the other. */
    __asm__ volatile("lock cmpxchg16b %%gs:(%[cell])"
                     : "=@ccz"(were_free), "+a"(lap), "+d"(same_lap)
                     : [cell] "r"(HIDDEN_LOG + log_cell(position)), "b"(header), "c"(payload)
                     : "memory");
    if (UNLIKELY(!were_free))
        return false;
    LOG_WORD(LOG_HEAD) = position + 2;
    return true;
}

/* After a long event that the monitor may object to, and before anything relies on it. Stores and ends of slots are not
 * such events, so no call waits for them. The position is the one that the event was appended at. */
static inline __attribute__((always_inline)) void log_note_question(uint64_t position) {
    const uintptr_t place = HIDDEN_STATE + offsetof(struct hidden_state, last_question);
    uint64_t end = align_up(position, 2) + 2;
    uint64_t last = 0;
    do
        last = *HIDDEN_AT(volatile uint64_t, place);
    while (last < end && UNLIKELY(!log_exchange(place, last, end)));
    /* The first since a call. If the monitor hears of it now, it judges while the program works towards the next. */
    if (UNLIKELY(last == hidden_state()->last_answer))
        LOG_WORD(LOG_DOORBELL) = end;
}

static inline __attribute__((always_inline)) bool log_append_check_at(uint64_t position, uint64_t header,
                                                                      uint64_t payload, const char *site) {
    if (UNLIKELY(!log_append_at(position, header, payload)))
        return false;
    LOG_WORD(LOG_SITES + ((position + 1) % LOG_CELL_COUNT / 2 * WORD_BYTES)) = (uintptr_t)site;
    log_note_question(position);
    return true;
}

/* The first free cell. Waits until there is room for any event. */
KEEPS_REGISTERS uint64_t log_end(void);

/* Tries positions until the body leaves the loop. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_EACH_ATTEMPT(position) for (uint64_t position = LOG_WORD(LOG_HEAD);; position = log_end())

/* Returns the position that succeeded. */
static inline uint64_t log_append(uint64_t header, uint64_t payload) {
    FOR_EACH_ATTEMPT(position) {
        if (LIKELY(log_append_at(position, header, payload)))
            return position;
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
