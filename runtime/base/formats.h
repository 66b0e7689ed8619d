/* Reads the formats of printf and scanf. */
#pragma once

#include <limits.h>

#include "base/base.h"

struct cursor {
    const char *next;
    size_t unit;
};

static inline unsigned peek(const struct cursor *cursor) {
    return cursor->unit == 1 ? *(const unsigned char *)cursor->next : (unsigned)*(const wchar_t *)cursor->next;
}

static inline unsigned take(struct cursor *cursor) {
    unsigned character = peek(cursor);
    if (character)
        cursor->next += cursor->unit;
    return character;
}

static inline bool is_one_of(unsigned character, const char *set) {
    while (*set && (unsigned)*set != character)
        set++;
    return *set;
}

static inline bool take_one_of(struct cursor *cursor, const char *set) {
    return is_one_of(peek(cursor), set) && take(cursor);
}

/* False at the end of the format. */
static inline bool skip_past(struct cursor *cursor, unsigned wanted) {
    unsigned character = take(cursor);
    while (character && character != wanted)
        character = take(cursor);
    return character;
}

static inline size_t take_number(struct cursor *cursor) {
    size_t number = 0;
    while (peek(cursor) - '0' < 10)
        number = smaller((number * 10) + take(cursor) - '0', INT_MAX);
    return number;
}

/* Takes "3$" if it is there. Positions count from 1. */
static inline size_t take_position(struct cursor *cursor, size_t *last) {
    struct cursor after = *cursor;
    size_t position = take_number(&after);
    if (!position || !take_one_of(&after, "$"))
        return last ? ++*last : 0;
    *cursor = after;
    return position;
}

/* Takes a length modifier, and returns the size of the integer that it makes. */
static inline size_t take_length(struct cursor *cursor, bool *is_long_double) {
    if (take_one_of(cursor, "w"))
        return take_one_of(cursor, "f") ? (take_number(cursor), WORD_BYTES) : take_number(cursor) / CHAR_BIT;
    if (take_one_of(cursor, "h"))
        return take_one_of(cursor, "h") ? sizeof(char) : sizeof(short);
    if (take_one_of(cursor, "jzZt"))
        return WORD_BYTES;
    bool is_long = take_one_of(cursor, "l");
    *is_long_double = take_one_of(cursor, is_long ? "l" : "Lq");
    return is_long || *is_long_double ? WORD_BYTES : sizeof(int);
}

static inline size_t text_bytes(unsigned letter, size_t width, bool is_wide) {
    bool is_string = !is_one_of(letter, "cC");
    if (is_string && !width)
        return BAILEY_GUARD_UNBOUNDED;
    return ((width ? width : 1) + is_string) * (is_wide || is_one_of(letter, "CS") ? sizeof(wchar_t) : 1);
}

struct scan_conversion {
    size_t position; /* 0 if it takes no argument */
    size_t bytes;
    bool allocates;
    size_t character_bytes;        /* 0 unless it makes a string */
    const char *width, *width_end; /* in the format; the same place if it has none */
};

static inline bool fills_string(const struct scan_conversion *conversion) {
    return conversion->character_bytes && !conversion->allocates;
}

static inline bool next_scan_conversion(struct cursor *cursor, size_t *last, struct scan_conversion *conversion) {
    if (!skip_past(cursor, '%'))
        return false;
    size_t position = take_position(cursor, NULL);
    bool is_skipped = false;
    while (is_one_of(peek(cursor), "*'I"))
        is_skipped |= take(cursor) == '*';
    const char *width_start = cursor->next;
    size_t width = take_number(cursor);
    const char *width_end = cursor->next;
    bool allocates = take_one_of(cursor, "m");
    bool is_long_double = false;
    size_t bytes = take_length(cursor, &is_long_double);
    unsigned letter = take(cursor);
    size_t character_bytes = is_one_of(letter, "sS[") ? text_bytes(letter, 1, bytes == WORD_BYTES) / 2 : 0;
    if (allocates || letter == 'p')
        bytes = WORD_BYTES;
    else if (is_one_of(letter, "cCsS["))
        bytes = text_bytes(letter, width, bytes == WORD_BYTES);
    else if (is_long_double && is_one_of(letter, "eEfFgGaA"))
        bytes = sizeof(long double);
    if (letter == '[') {
        take_one_of(cursor, "^");
        take_one_of(cursor, "]");
        skip_past(cursor, ']');
    }
    if (!letter || letter == '%' || is_skipped)
        position = 0;
    else if (!position)
        position = ++*last;
    *conversion = (struct scan_conversion){position, bytes, allocates, character_bytes, width_start, width_end};
    return true;
}
