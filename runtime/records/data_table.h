/* The values and states of checked data, byte for byte. They lie apart from the pointers' records, so that data which
 * an outsider may legitimately choose never vouches for a pointer. A byte with no state has the value zero. */
#pragma once

#include "records/chunks.h"

enum data_state {
    DATA_NONE,
    DATA_DEFINED = BAILEY_DATA_DEFINED,
    DATA_FRESH,    /* what new memory happened to hold, which the program may zero by any means */
    DATA_ENTRUSTED /* passed to a call, so it may change. Each further holder adds one; 255 is permanent */
};

#define ALL_BITS 0xff
#define LINE_BYTES ((uintptr_t)1 << BAILEY_LINE_SHIFT)
/* An object larger than this is mostly never touched, so its zeroes get no records, which would cost twice its size. */
#define LARGEST_FULLY_RECORDED ((size_t)1 << 20)

/* Some bytes of memory, and the bits of each that count. */
struct data {
    uintptr_t start;
    size_t size;
    uint8_t bits;
};

/* False until the process records its first checked byte, so that other programs skip all of this. */
static inline bool data_in_use(void) {
    return *HIDDEN_AT(uint64_t, BAILEY_HAS_DATA);
}

static inline uintptr_t values_at(uintptr_t address, uintptr_t record) {
    return in_zone(BAILEY_DATA_VALUES, record) + (address % WORD_BYTES);
}

static inline uint8_t HIDDEN *line_mark(uintptr_t values) {
    return HIDDEN_AT(uint8_t, values >> BAILEY_LINE_SHIFT);
}

uint8_t data_value(uintptr_t address);
uint8_t data_state(uintptr_t address);
/* The first byte that differs from its value, or the end. */
uintptr_t data_first_change(struct data data);
bool data_has_state(uintptr_t start, size_t size);
/* Whether inline code may record data in any of the range, without calling the runtime first. */
bool data_has_lines(uintptr_t start, size_t size);

/* Records `contents` as the legitimate value. */
void data_define(struct data data, const uint8_t *contents, enum data_state state);
/* The same for a store, which leaves entrusted bytes entrusted. */
void data_store(struct data data, const uint8_t *contents);
/* For zeroes with no state. It writes no value, so it cannot undo a store by another thread. */
void data_begin_as_zero(struct data data);
/* Lets inline code use the line, so that a zero with no state is found quickly next time. */
void data_prepare(uintptr_t address);
void data_entrust(struct data data);
/* Ends one holder's use of entrusted data, and records what it holds now. Does nothing if it has been freed since. */
void data_take_back(struct data data);
void data_forget(uintptr_t start, size_t size);
/* The same, and frees the pages of the tables however few they are. */
void data_release(uintptr_t start, size_t size);
/* Forgets only the bytes that no longer hold their values. */
void data_forget_changed(uintptr_t start, size_t size);
/* From now until its next store, each byte may hold either its value or zero. */
void data_allow_zeroes(uintptr_t start, size_t size);

/* Like memmove, except that a source byte with no state leaves the destination's record alone: it may be an overflow.
 * `contents` is where the copied bytes can be read. */
void data_copy(uintptr_t destination, uintptr_t source, size_t size, const uint8_t *contents);
void data_swap(uintptr_t first, uintptr_t second, size_t size);
