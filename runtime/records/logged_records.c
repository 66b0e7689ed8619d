/* Keeps the log in the same order as the table, with no lock. A writer puts RECORD_IN_FLIGHT in the record, logs the
 * new value and then stores it. A reader logs what it read at the position that was the log's end before the read, and
 * starts again if another event took that position, or if the record was in flight. */
#include "records/logged_records.h"

#include "records/races.h"

#define TAG_IN_FLIGHT ((uint8_t)RECORD_IN_FLIGHT)
#define TAG_AT(offset) (*HIDDEN_AT(volatile uint8_t, offset))

/* Marks the record as in flight, after a bounded wait for any other writer. A writer may never finish: a signal handler
 * can jump away from it, and the child of a fork has lost its thread. */
KEEPS_REGISTERS void take_record_from_other_threads(uintptr_t offset) {
    /* Some kernels kill a process for an atomic access across two cache lines. */
    if (offset % WORD_BYTES) {
        RECORD_AT(offset) = RECORD_IN_FLIGHT;
        return;
    }
    uintptr_t HIDDEN *word = HIDDEN_AT(uintptr_t, offset);
    for (int retries = 0; __atomic_exchange_n(word, RECORD_IN_FLIGHT, __ATOMIC_SEQ_CST) == RECORD_IN_FLIGHT &&
                          wait_for_racing_writer(retries);)
        retries++;
}

static uintptr_t read_part(uintptr_t offset, size_t size) {
    if (size == WORD_BYTES)
        return RECORD_AT(offset);
    uintptr_t part = 0;
    while (size--)
        part = (part << 8) | TAG_AT(offset + size);
    return part;
}

KEEPS_REGISTERS uintptr_t logged_read(uintptr_t address, uintptr_t offset, size_t size, uint64_t kind,
                                      const char *site) {
    HIDDEN_WRITING;
    int retries = 0;
    FOR_EACH_ATTEMPT(position) {
        uintptr_t record = read_part(offset, size);
        if (record == RECORD_IN_FLIGHT ? !wait_for_racing_writer(retries++)
                                       : log_append_check_at(position, log_header(kind, address, size), record, site))
            return record;
    }
}

/* How many bytes the next event covers. One word stays whole even if misaligned; other sizes are cut into words. */
static size_t next_part(uintptr_t address, size_t left, size_t size) {
    return size == WORD_BYTES ? size : smaller(left, bytes_to_boundary(address, WORD_BYTES));
}

bool logged_read_bytes(uint8_t *bytes, uintptr_t address, uintptr_t offset, size_t size) {
    bool any = false;
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = next_part(address + done, size - done, size);
        uintptr_t part = read_part(offset + done, step);
        if (part)
            part = logged_read(address + done, offset + done, step, LOG_CHECK_FUNCTION, NULL);
        any |= part != 0;
        store_part(bytes + done, part, step);
    }
    return any;
}

static __attribute__((noinline)) void write_parts(uintptr_t address, uintptr_t offset, const uint8_t *bytes,
                                                  size_t size) {
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = next_part(address + done, size - done, size);
        uintptr_t part = load_part(bytes + done, step);
        if (!part && !read_part(offset + done, step))
            continue;
        if (step == WORD_BYTES) {
            logged_write(address + done, offset + done, part);
            continue;
        }
        log_append(log_header(LOG_DEFINE, address + done, step), part);
        for (size_t index = 0; index < step; index++)
            TAG_AT(offset + done + index) = (uint8_t)(part >> (8 * index));
    }
}

void logged_write_bytes(uintptr_t address, uintptr_t offset, const uint8_t *bytes, size_t size) {
    if (UNLIKELY((address | size) % WORD_BYTES)) {
        write_parts(address, offset, bytes, size);
        return;
    }
    for (size_t done = 0; done < size; done += WORD_BYTES) {
        uintptr_t record = *(const unaligned_word *)(bytes + done);
        if (record | RECORD_AT(offset + done))
            logged_write(address + done, offset + done, record);
    }
}

uint8_t logged_read_tag(uintptr_t address, uintptr_t offset) {
    HIDDEN_WRITING;
    int retries = 0;
    FOR_EACH_ATTEMPT(position) {
        uint8_t tag = TAG_AT(offset);
        if (tag == TAG_IN_FLIGHT && !wait_for_racing_writer(retries++))
            return 0;
        if (!tag || (tag != TAG_IN_FLIGHT &&
                     log_append_check_at(position, log_header(LOG_CHECK_FUNCTION, address, 1), tag, NULL)))
            return tag;
    }
}

void logged_change_tag(uintptr_t address, uintptr_t offset, uint8_t cleared, uint8_t set) {
    uint8_t HIDDEN *byte = HIDDEN_AT(uint8_t, offset);
    uint8_t tag = 0;
    for (int retries = 0; (tag = __atomic_exchange_n(byte, TAG_IN_FLIGHT, __ATOMIC_SEQ_CST)) == TAG_IN_FLIGHT &&
                          wait_for_racing_writer(retries);)
        retries++;
    tag = (tag == TAG_IN_FLIGHT ? 0 : tag & ~cleared) | set;
    log_append(log_header(LOG_DEFINE, address, 1), tag);
    TAG_AT(offset) = tag;
}
