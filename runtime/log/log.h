/* The event log, which tells the monitor of `bailey run` what the process does with its records. */
#ifndef BAILEY_LOG_LOG_H
#define BAILEY_LOG_LOG_H

#include "core/hidden.h"
#include "log/protocol.h"

#define LOG_WORD(offset) (*HIDDEN_AT(volatile uint64_t, LOG_OFFSET + (offset)))
#define LOG_CELL_BYTES (2 * WORD_BYTES)
/* The monitor was the last to write a free cell, so its line is fetched this far ahead. */
#define LOG_PREFETCH_BYTES 512

/* Sealed, so that no stray write can silence the log. */
extern __attribute__((visibility("hidden"))) bool log_is_attached;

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

/* Succeeds only if nothing has been appended since the position was read. So whatever the caller read in between was
 * true at the event's place in the order. Needs HIDDEN_WRITING. */
static inline bool log_append_at(uint64_t position, uint64_t header, uint64_t payload) {
    /* The monitor never looks back, so a head that was rewound must not be followed. */
    if (UNLIKELY(position < LOG_WORD(LOG_CHECKED)))
        return false;
    uint64_t no_header = 0;
    uint64_t lap = position >> LOG_LAP_SHIFT;
    bool was_free = false;
    __asm__ volatile(
        "prefetchw %%gs:%c[ahead](%[cell])\n\t"
        "lock cmpxchg16b %%gs:%c[log](%[cell])"
        : "=@ccz"(was_free), "+a"(no_header), "+d"(lap)
        : [cell] "r"(log_cell(position) - LOG_CELLS), "b"(header),
          "c"(payload), [log] "i"(LOG_OFFSET + LOG_CELLS), [ahead] "i"(LOG_OFFSET + LOG_CELLS + LOG_PREFETCH_BYTES)
        : "memory");
    if (LIKELY(was_free))
        LOG_WORD(LOG_HEAD) = position + 1;
    return was_free;
}

static inline bool log_append_check_at(uint64_t position, uint64_t header, uint64_t payload, const char *site) {
    if (UNLIKELY(!log_append_at(position, header, payload)))
        return false;
    LOG_WORD(LOG_SITES + (position % LOG_CELL_COUNT * WORD_BYTES)) = (uintptr_t)site;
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

/* False if the monitor is asleep or slow. A call that the gate holds will then do the waiting. */
bool log_wait_briefly(uint64_t position);

#endif
