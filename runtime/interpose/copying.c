/* Lets records follow the copies that foreign code makes, as when a library keeps an array of the program's callbacks.
 * Hardened code has sent its own event, which knows the destination's bounds, and calls __bailey_copy. */

#include <string.h>

#include "interpose/holding.h"
#include "interpose/movers.h"

_Noreturn void __chk_fail(void);

/* Any of the copies. The calling convention lets a function ignore its last argument, and a caller its result. */
typedef void *any_copy(void *, void *, size_t, size_t);

/* Every copy of libc's is made with one of these two, since the static libc's wmemmove and bcopy would call ours. */
RO_AFTER_START static copy_function *libc_memcpy = copy_slowly;
RO_AFTER_START static copy_function *libc_memmove = copy_slowly;

/* The program's memcpy and memmove, if they are libc's or ours in front of libc's. */
RO_AFTER_START static void *ends_in_libc[2];

any_copy keeping_next_memcpy, keeping_next_memmove;

static void *if_it_ends_in_libc(const struct definitions *copy, void *own) {
    bool is_libc = copy->behind_first == copy->libc || (copy->behind_first == own && copy->next == copy->libc);
    return is_libc && MOVER(memmove).libc ? copy->first : NULL;
}

void use_libc_copies(void) {
    ends_in_libc[0] = if_it_ends_in_libc(&MOVER(memcpy), keeping_next_memcpy);
    ends_in_libc[1] = if_it_ends_in_libc(&MOVER(memmove), keeping_next_memmove);
    /* A static program may have its own in place of either. */
    if (MOVER(memcpy).libc)
        libc_memcpy = MOVER(memcpy).libc;
    /* References to the oldest version of memcpy reach us too, and it allowed overlap. */
    if (MOVER(memmove).libc)
        libc_memcpy = libc_memmove = MOVER(memmove).libc;
    /* Another copy of the runtime may have made the fixed page read-only. */
    if (hidden_fixed()->readiness == BEHIND_KEY || hidden_fixed()->keys_to_write == SWITCH_IS_SMAP)
        return;
    *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = libc_memcpy;
    *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = libc_memmove;
}

void carry_records(void *destination, const void *source, size_t size) {
    hidden_enter();
    if (!certainly_nothing_to_carry((uintptr_t)source, size))
        records_carry((uintptr_t)destination, (uintptr_t)source, size);
}

/* Whether the copy's first argument was its destination. Only bcopy has its source first, and behind a wrapper it can
 * be told from the others only by not returning a pointer into the destination. */
static bool wrote_to_first(any_copy *function, uintptr_t first, size_t size, uintptr_t result) {
    return function != MOVER(bcopy).first && function != MOVER(bcopy).next && result - first <= size;
}

static __attribute__((noinline)) void *call_with_records_held(void *a, void *b, size_t count, size_t room,
                                                              any_copy *function, size_t size) {
    struct held_records of_a;
    struct held_records of_b;
    hold_records(&of_a, (uintptr_t)a, size);
    hold_records(&of_b, (uintptr_t)b, size);
    void *result = function(a, b, count, room);
    bool overlap = (uintptr_t)a - (uintptr_t)b < size || (uintptr_t)b - (uintptr_t)a < size;
    bool to_a = wrote_to_first(function, (uintptr_t)a, size, (uintptr_t)result);
    if (overlap || to_a)
        reset_records(&of_a, (uintptr_t)a, size);
    if (overlap || !to_a)
        reset_records(&of_b, (uintptr_t)b, size);
    drop_held_records(&of_b);
    drop_held_records(&of_a);
    return result;
}

/* Calls a copy that is not libc's, whose records have been carried. The function may carry them again, by calling one
 * of ours or by being hardened. That would shift the records of an overlapping move twice, and ignore the destination's
 * bounds, so it is undone. */
static __attribute__((noinline)) void *call_other(void *a, void *b, size_t count, size_t room, any_copy *function,
                                                  size_t size) {
    hidden_enter();
    if (records_present((uintptr_t)a, size) || records_present((uintptr_t)b, size))
        return call_with_records_held(a, b, count, room, function, size);
    return function(a, b, count, room);
}

enum shape { PLAIN = 0, MAY_OVERLAP = 1, SOURCE_FIRST = 2, RETURNS_END = 4, WIDE = 8, CHECKED = 16 };

static inline copy_function *libc_copy(unsigned shape) {
    return shape & MAY_OVERLAP ? libc_memmove : libc_memcpy;
}

/* The steps of a copy, from the last to the first. Each ends in a jump, and leaves what it cannot rule out to the one
 * above it, so the usual copy saves no register and makes no test twice. */

static __attribute__((noinline)) void *carry_slowly_and_copy(void *destination, const void *source, size_t size,
                                                             copy_function *function) {
    carry_records(destination, source, size);
    return function(destination, source, size);
}

/* The source has no slots, but its chunk has a stack. */
static __attribute__((noinline)) void *copy_near_stack(void *destination, const void *source, size_t size,
                                                       copy_function *function) {
    if (LIKELY(certainly_no_returns((uintptr_t)source, size)))
        return function(destination, source, size);
    return carry_slowly_and_copy(destination, source, size, function);
}

static inline __attribute__((always_inline)) void *copy_without_slots(void *destination, const void *source,
                                                                      size_t size, copy_function *function) {
    if (UNLIKELY(may_hold_stack((uintptr_t)source)))
        return copy_near_stack(destination, source, size, function);
    return function(destination, source, size);
}

static __attribute__((noinline)) void *copy_middling(void *destination, const void *source, size_t size,
                                                     copy_function *function, uintptr_t record) {
    if (size > MIDDLING_RANGE ||
        (any_mark_in(record, (uintptr_t)source, size) && any_record_in(record, (uintptr_t)source, size)))
        return carry_slowly_and_copy(destination, source, size, function);
    return copy_without_slots(destination, source, size, function);
}

/* For a thread that can read the records, and a source with no checked data. */
static inline __attribute__((always_inline)) void *copy_quickly(void *destination, const void *source, size_t size,
                                                                copy_function *function) {
    uintptr_t start = (uintptr_t)source;
    if (UNLIKELY(!size || is_near_chunk_end(start)))
        return carry_slowly_and_copy(destination, source, size, function);
    uintptr_t entry = *directory_entry(BAILEY_RECORD_DIRECTORY, start);
    intptr_t sum = (intptr_t)(entry + (start / WORD_BYTES));
    if (UNLIKELY(sum >= 0))
        return entry || size > MIDDLING_RANGE ? carry_slowly_and_copy(destination, source, size, function)
                                              : function(destination, source, size);
    if (UNLIKELY(size > SHORT_RANGE))
        return copy_middling(destination, source, size, function, (uintptr_t)sum * RECORD_BYTES);
    if (UNLIKELY(!short_range_is_empty((uintptr_t)sum * RECORD_BYTES, start, size)))
        return carry_slowly_and_copy(destination, source, size, function);
    return copy_without_slots(destination, source, size, function);
}

/* Only hardened code may rely on a fault to open the records' key: see hidden_enter_from_hardened. */
static __attribute__((noinline)) void *copy_in_general(void *destination, const void *source, size_t size,
                                                       copy_function *function, bool is_from_hardened) {
    enum readiness readiness = hidden_fixed()->readiness;
    bool can_read = readiness == READY || (readiness == BEHIND_KEY && is_from_hardened);
    if (can_read && certainly_no_data((uintptr_t)source, size))
        return copy_quickly(destination, source, size, function);
    return carry_slowly_and_copy(destination, source, size, function);
}

static inline __attribute__((always_inline)) void *carry_and_copy(void *destination, const void *source, size_t size,
                                                                  copy_function *function, bool is_from_hardened) {
    if (UNLIKELY(!hidden_fixed()->is_basic))
        return copy_in_general(destination, source, size, function, is_from_hardened);
    return copy_quickly(destination, source, size, function);
}

static __attribute__((noinline)) void *carry_and_call_other(void *a, void *b, size_t count, size_t room,
                                                            any_copy *function, unsigned shape) {
    size_t size = shape & WIDE ? count * sizeof(wchar_t) : count;
    carry_records(shape & SOURCE_FIRST ? b : a, shape & SOURCE_FIRST ? a : b, size);
    return call_other(a, b, count, room, function, size);
}

/* Until start-up has called find_movers, `function` and `libc` are both NULL. */
static inline __attribute__((always_inline)) void *copy(void *a, void *b, size_t count, size_t room, void *function,
                                                        void *libc, unsigned shape) {
    if ((shape & CHECKED) && count > room)
        __chk_fail();
    if (UNLIKELY(function != libc))
        return carry_and_call_other(a, b, count, room, function, shape);
    size_t size = shape & WIDE ? count * sizeof(wchar_t) : count;
    void *destination = shape & SOURCE_FIRST ? b : a;
    const void *source = shape & SOURCE_FIRST ? a : b;
    char *start = carry_and_copy(destination, source, size, libc_copy(shape), false);
    return shape & RETURNS_END ? start + size : start;
}

#define COPY(name, shape)                                                                                              \
    KEEPER(void *, next, name, void *a, void *b, size_t count, size_t room) {                                          \
        return copy(a, b, count, room, MOVER(name).next, MOVER(name).libc, shape);                                     \
    }                                                                                                                  \
    EXPORT_KEEPER(name);                                                                                               \
    REQUIRE_REAL(name);                                                                                                \
    KEEPER(void *, libc, name, void *a, void *b, size_t count, size_t room) {                                          \
        return copy(a, b, count, room, NULL, NULL, shape);                                                             \
    }                                                                                                                  \
    KEEPER(void *, first, name, void *a, void *b, size_t count, size_t room) {                                         \
        return carry_and_call_other(a, b, count, room, MOVER(name).first, shape);                                      \
    }

COPY(memcpy, PLAIN)
COPY(memmove, MAY_OVERLAP)
COPY(mempcpy, RETURNS_END)
COPY(__mempcpy, RETURNS_END)
COPY(bcopy, MAY_OVERLAP | SOURCE_FIRST)
COPY(wmemcpy, WIDE)
COPY(wmemmove, MAY_OVERLAP | WIDE)
COPY(wmempcpy, WIDE | RETURNS_END)
COPY(__memcpy_chk, CHECKED)
COPY(__memmove_chk, MAY_OVERLAP | CHECKED)
COPY(__mempcpy_chk, CHECKED | RETURNS_END)
COPY(__wmemcpy_chk, CHECKED | WIDE)
COPY(__wmemmove_chk, MAY_OVERLAP | CHECKED | WIDE)
COPY(__wmempcpy_chk, CHECKED | WIDE | RETURNS_END)

KEEPER(void *, libc, memccpy, void *destination, const void *source, int last, size_t limit) {
    const char *found = memchr(source, last, limit);
    size_t size = found ? (size_t)(found - (const char *)source) + 1 : limit;
    char *start = copy_in_general(destination, source, size, libc_memcpy, false);
    return found ? start + size : NULL;
}

KEEPER(void *, next, memccpy, void *destination, const void *source, int last, size_t limit) {
    __typeof__(&keeping_next_memccpy) next = NEXT_MOVER(memccpy);
    return (next == MOVER(memccpy).libc ? keeping_libc_memccpy : next)(destination, source, last, limit);
}
EXPORT_KEEPER(memccpy);

/* What our interposer does once the records have been carried. */
static inline __attribute__((always_inline)) void *pass_on(void *a, void *b, size_t size, enum mover mover,
                                                           unsigned shape) {
    if (UNLIKELY(movers[mover].next != movers[mover].libc))
        return call_other(a, b, size, 0, movers[mover].next, size);
    char *start = shape & SOURCE_FIRST ? libc_copy(shape)(b, a, size) : libc_copy(shape)(a, b, size);
    return shape & RETURNS_END ? start + size : start;
}

static __attribute__((noinline)) void *copy_by_rarer_name(void *a, void *b, size_t size, void *named) {
    for (enum mover mover = MOVER_memcpy; mover <= MOVER_bcopy; mover++) {
        if (named == movers[mover].libc)
            return ((copy_function *)named)(a, b, size);
        if (named == movers[mover].first)
            named = movers[mover].behind_first;
    }
    if (named == keeping_next_memcpy)
        return pass_on(a, b, size, MOVER_memcpy, PLAIN);
    if (named == keeping_next_memmove)
        return pass_on(a, b, size, MOVER_memmove, MAY_OVERLAP);
    if (named == keeping_next_mempcpy)
        return pass_on(a, b, size, MOVER_mempcpy, RETURNS_END);
    if (named == keeping_next_bcopy)
        return pass_on(a, b, size, MOVER_bcopy, MAY_OVERLAP | SOURCE_FIRST);
    return call_other(a, b, size, 0, named, size);
}

/* Calls `named`, which is some memcpy, memmove, mempcpy or bcopy, and leaves the records as the caller has made them.
 */
EXPORT void *__bailey_copy(void *a, void *b, size_t size, copy_function *named) {
    if (LIKELY((void *)named == keeping_next_memcpy))
        return pass_on(a, b, size, MOVER_memcpy, PLAIN);
    if ((void *)named == keeping_next_memmove)
        return pass_on(a, b, size, MOVER_memmove, MAY_OVERLAP);
    if (named == MOVER(memcpy).libc || named == MOVER(memmove).libc)
        return named(a, b, size);
    return copy_by_rarer_name(a, b, size, named);
}

static __attribute__((noinline)) void *carry_and_copy_by_name(void *a, void *b, size_t size, copy_function *named) {
    carry_records(a, b, size);
    return __bailey_copy(a, b, size, named);
}

/* __bailey_carry and then __bailey_copy, for memcpy and memmove, in one call. */
EXPORT void *__bailey_carry_and_copy(void *a, void *b, size_t size, copy_function *named) {
    if (UNLIKELY(named != ends_in_libc[0]) && UNLIKELY(named != ends_in_libc[1]))
        return carry_and_copy_by_name(a, b, size, named);
    return carry_and_copy(a, b, size, libc_memmove, true);
}
