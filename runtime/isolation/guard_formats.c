/* Checks the pointers that a printf or scanf format will have libc follow. `checked` has the unit's BAILEY_GUARD_ bits,
 * and `unit` is the size of the format's characters. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "core/hidden.h"
#include "isolation/guard_loans.h"
#include "isolation/isolation.h"

struct cursor {
    const char *next;
    size_t unit;
};

static unsigned peek(const struct cursor *cursor) {
    return cursor->unit == 1 ? *(const unsigned char *)cursor->next : (unsigned)*(const wchar_t *)cursor->next;
}

static unsigned take(struct cursor *cursor) {
    unsigned character = peek(cursor);
    if (character)
        cursor->next += cursor->unit;
    return character;
}

static bool is_one_of(unsigned character, const char *set) {
    while (*set && (unsigned)*set != character)
        set++;
    return *set;
}

static bool take_one_of(struct cursor *cursor, const char *set) {
    return is_one_of(peek(cursor), set) && take(cursor);
}

/* False at the end of the format. */
static bool skip_past(struct cursor *cursor, unsigned wanted) {
    unsigned character = take(cursor);
    while (character && character != wanted)
        character = take(cursor);
    return character;
}

static size_t take_number(struct cursor *cursor) {
    size_t number = 0;
    while (peek(cursor) - '0' < 10)
        number = smaller((number * 10) + take(cursor) - '0', INT_MAX);
    return number;
}

/* Takes "3$" if it is there. Positions count from 1. */
static size_t take_position(struct cursor *cursor, size_t *last) {
    struct cursor after = *cursor;
    size_t position = take_number(&after);
    if (!position || !take_one_of(&after, "$"))
        return last ? ++*last : 0;
    *cursor = after;
    return position;
}

/* Takes a length modifier, and returns the size of the integer that it makes. */
static size_t take_length(struct cursor *cursor, bool *is_long_double) {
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

/* A word goes by an integer register, a double by a vector register, and a long double by the stack. */
enum passing : uint8_t { AS_WORD, AS_DOUBLE, AS_LONG_DOUBLE };

struct conversion {
    size_t position; /* 0 if it takes no argument */
    enum passing passing;
    unsigned access;
    size_t bytes;
    size_t precision_position;
};

static bool next_print_conversion(struct cursor *cursor, size_t *last, struct conversion *conversion) {
    if (!skip_past(cursor, '%'))
        return false;
    *conversion = (struct conversion){0};
    size_t position = take_position(cursor, NULL);
    while (take_one_of(cursor, " +-#0'I"))
        continue;
    if (take_one_of(cursor, "*"))
        take_position(cursor, last);
    else
        take_number(cursor);
    bool prints_nothing = false;
    if (take_one_of(cursor, ".")) {
        if (take_one_of(cursor, "*"))
            conversion->precision_position = take_position(cursor, last);
        else
            prints_nothing = take_number(cursor) == 0;
    }
    bool is_long = false;
    size_t bytes = take_length(cursor, &is_long);
    unsigned letter = take(cursor);
    if (is_one_of(letter, "eEfFgGaA"))
        conversion->passing = is_long ? AS_LONG_DOUBLE : AS_DOUBLE;
    else if (!is_one_of(letter, "diouxXbBcCpsSn"))
        return true;
    conversion->position = position ? position : ++*last;
    conversion->bytes = letter == 'n' ? bytes : 1;
    if (letter == 'n')
        conversion->access = BAILEY_GUARD_WRITE;
    else if (is_one_of(letter, "sS") && !prints_nothing)
        conversion->access = BAILEY_GUARD_READ;
    return true;
}

/* Reads a list at any position. It goes back to the start only for a format that numbers its arguments. */
struct reader {
    va_list start, rest;
    size_t taken;
    /* How the arguments from `window` on are passed. One pass over the format fills it. */
    struct cursor format;
    size_t window;
    enum passing passings[64];
};

static enum passing passing_of(struct reader *reader, size_t position) {
    const size_t width = sizeof reader->passings;
    if (!reader->window || position - reader->window >= width) {
        reader->window = position;
        memset(reader->passings, AS_WORD, width);
        struct conversion conversion;
        size_t last = 0;
        for (struct cursor cursor = reader->format; next_print_conversion(&cursor, &last, &conversion);)
            if (conversion.position - position < width)
                reader->passings[conversion.position - position] = conversion.passing;
    }
    return reader->passings[position - reader->window];
}

static uintptr_t word_at(struct reader *reader, size_t position) {
    if (position <= reader->taken) {
        va_end(reader->rest);
        va_copy(reader->rest, reader->start);
        reader->taken = 0;
    }
    uintptr_t word = 0;
    while (reader->taken < position) {
        enum passing passing = passing_of(reader, ++reader->taken);
        if (passing == AS_WORD)
            word = va_arg(reader->rest, uintptr_t);
        else if (passing == AS_DOUBLE)
            (void)va_arg(reader->rest, double); /* NOLINT(bugprone-branch-clone): the types differ */
        else
            (void)va_arg(reader->rest, long double);
    }
    return word;
}

static void open_reader(struct reader *reader, va_list arguments, struct cursor format) {
    va_copy(reader->start, arguments);
    va_copy(reader->rest, arguments);
    reader->format = format;
    reader->taken = reader->window = 0;
}

static void close_reader(struct reader *reader) {
    va_end(reader->rest);
    va_end(reader->start);
}

EXPORT void __bailey_guard_print(const char *format, size_t unit, va_list arguments, unsigned checked,
                                 const char *site) {
    hidden_enter();
    if (!format || (checked == BAILEY_GUARD_WRITE && unit == 1 && !strchr(format, 'n')))
        return;
    struct cursor cursor = {format, unit};
    struct reader reader;
    open_reader(&reader, arguments, cursor);
    struct conversion conversion;
    for (size_t last = 0; next_print_conversion(&cursor, &last, &conversion);) {
        if (!(conversion.access & checked))
            continue;
        if (conversion.access == BAILEY_GUARD_READ && conversion.precision_position &&
            (int)word_at(&reader, conversion.precision_position) == 0)
            continue;
        isolation_check(word_at(&reader, conversion.position), conversion.bytes, conversion.access, site);
    }
    close_reader(&reader);
}

/* A loan has no gap after it, so what sprintf will write there is measured first. A %n could change the length. */
EXPORT void __bailey_guard_printed(char *destination, const char *format, va_list arguments, const char *site) {
    if (!may_be_in_a_loan(destination))
        return;
    bool counts = false;
    struct cursor cursor = {format, 1};
    struct conversion conversion;
    for (size_t last = 0; next_print_conversion(&cursor, &last, &conversion);)
        counts |= conversion.access == BAILEY_GUARD_WRITE;
    va_list copy;
    va_copy(copy, arguments);
    int length = counts ? -1 : vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    isolation_check((uintptr_t)destination, length < 0 ? BAILEY_GUARD_UNBOUNDED : (size_t)length + 1,
                    BAILEY_GUARD_WRITE, site);
}

static size_t text_bytes(unsigned letter, size_t width, bool is_wide) {
    bool is_string = !is_one_of(letter, "cC");
    if (is_string && !width)
        return BAILEY_GUARD_UNBOUNDED;
    return ((width ? width : 1) + is_string) * (is_wide || is_one_of(letter, "CS") ? sizeof(wchar_t) : 1);
}

EXPORT void __bailey_guard_scan(const char *format, size_t unit, va_list arguments, unsigned checked,
                                const char *site) {
    hidden_enter();
    if (!format || !(checked & BAILEY_GUARD_WRITE))
        return;
    struct cursor cursor = {format, unit};
    struct reader reader;
    /* Every argument is a word, as an empty format says. */
    open_reader(&reader, arguments, (struct cursor){"", 1});
    for (size_t last = 0; skip_past(&cursor, '%');) {
        size_t position = take_position(&cursor, NULL);
        bool is_skipped = false;
        while (is_one_of(peek(&cursor), "*'I"))
            is_skipped |= take(&cursor) == '*';
        size_t width = take_number(&cursor);
        bool allocates = take_one_of(&cursor, "m");
        bool is_long_double = false;
        size_t bytes = take_length(&cursor, &is_long_double);
        unsigned letter = take(&cursor);
        if (allocates || letter == 'p')
            bytes = WORD_BYTES;
        else if (is_one_of(letter, "cCsS["))
            bytes = text_bytes(letter, width, bytes == WORD_BYTES);
        else if (is_long_double && is_one_of(letter, "eEfFgGaA"))
            bytes = sizeof(long double);
        if (letter == '[') {
            take_one_of(&cursor, "^");
            take_one_of(&cursor, "]");
            skip_past(&cursor, ']');
        }
        if (letter && letter != '%' && !is_skipped)
            isolation_check(word_at(&reader, position ? position : ++last), bytes, BAILEY_GUARD_WRITE, site);
    }
    close_reader(&reader);
}
