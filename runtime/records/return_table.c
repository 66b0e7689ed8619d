#include "records/return_table.h"

#include "records/mirror.h"

/* As for values: see values.h. */
static uintptr_t disguised_if_logged(uintptr_t address) {
    return address && log_has_returns ? address ^ SIGN_BIT : address;
}

/* A misaligned stack has its records misaligned too. */
static volatile unaligned_word HIDDEN *place_of(uintptr_t slot, uintptr_t record) {
    return HIDDEN_AT(volatile unaligned_word, in_zone(HIDDEN_RETURNS, record) + (slot % WORD_BYTES));
}

uintptr_t return_get(uintptr_t slot) {
    uintptr_t record = record_offset(slot);
    return record && has_table(record, TABLE_RETURNS) ? disguised_if_logged(*place_of(slot, record)) : 0;
}

uintptr_t return_for(uintptr_t slot, const char *site) {
    if (!log_has_returns)
        return return_get(slot);
    HIDDEN_WRITING;
    FOR_EACH_ATTEMPT(position) {
        uintptr_t address = return_get(slot);
        if (!address || log_append_check_at(position, log_header(LOG_CHECK_RETURN, slot, WORD_BYTES), address, site))
            return address;
    }
}

void put_return(uintptr_t slot, uintptr_t address) {
    uintptr_t record = record_with_table(slot, TABLE_RETURNS);
    bool is_inline = !hidden_fixed()->runtime_writes_returns;
    uintptr_t entry = (((uintptr_t)place_of(slot, record) - slot) / 2) | (is_inline ? SIGN_BIT : 0);
    if (*directory_entry(BAILEY_RETURN_DIRECTORY, slot) != entry)
        *directory_entry(BAILEY_RETURN_DIRECTORY, slot) = entry;
    if (log_has_returns)
        log_append(log_header(LOG_DEFINE_RETURN, slot, WORD_BYTES), address);
    *place_of(slot, record) = disguised_if_logged(address);
}

/* Whole words, and nothing beyond them. */
static bool any_agrees(uintptr_t records, uintptr_t memory, size_t size) {
    size_t in_blocks = align_down(size, sizeof(__m128i));
    uint32_t last = *HIDDEN_AT(uint32_t, records + size - WORD_BYTES);
    return (last && last == *(const uint32_t *)(memory + size - WORD_BYTES)) ||
           (in_blocks && any_return_agrees(records - memory, memory, memory + in_blocks));
}

bool returns_live(uintptr_t start, size_t size) {
    /* A word that the range only starts can be read too, since it is aligned. */
    uintptr_t end = align_up(start + smaller(size, USER_ADDRESS_LIMIT - start), WORD_BYTES);
    for (uintptr_t at = align_up(start, WORD_BYTES), stop = 0; start < USER_ADDRESS_LIMIT && at < end; at = stop) {
        stop = smaller(end, at + bytes_to_boundary(at, CHUNK_BYTES));
        uintptr_t record = may_hold_stack(at) ? record_offset(at) : 0;
        if (record && has_table(record, TABLE_RETURNS) && any_agrees(in_zone(HIDDEN_RETURNS, record), at, stop - at))
            return true;
    }
    return false;
}

/* From the top, where a stack starts. */
bool returns_present(uintptr_t start, size_t size) {
    for (uintptr_t end = smaller(start + size, USER_ADDRESS_LIMIT), at = 0; end > start; end = at) {
        at = larger(start, align_down(end - 1, CHUNK_BYTES));
        if (!may_hold_stack(at))
            continue;
        CHUNKS_PINNED(at, 1);
        uintptr_t record = record_offset(at);
        for (size_t left = end - at; left && record && has_table(record, TABLE_RETURNS); left -= PAGE_BYTES)
            if (!page_is_empty(in_zone(HIDDEN_RETURNS, record) + left - PAGE_BYTES))
                return true;
    }
    return false;
}

/* Freeing the pages costs a system call, and faults later. So a block that keeps coming back keeps them. */
bool is_stack_going_for_good(uintptr_t block, size_t size) {
    if (size < 2 * PAGE_BYTES || !(may_hold_stack(block) || mirror_distance(block)))
        return false;
    uintptr_t HIDDEN *seen = &hidden_state()->freed_stacks[hash_of(block) % FREED_STACKS];
    if (*seen == block)
        return false;
    HIDDEN_WRITING;
    *seen = block;
    return true;
}
