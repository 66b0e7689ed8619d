/* Checks the pointers that a printf or scanf format will have libc follow. `checked` has the unit's BAILEY_GUARD_ bits,
 * and `unit` is the size of the format's characters. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "base/formats.h"
#include "guard/loans.h"
#include "isolation/isolation.h"
#include "process/hidden.h"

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

EXPORT void __bailey_guard_scan(const char *format, size_t unit, va_list arguments, unsigned checked,
                                const char *site) {
    hidden_enter();
    if (!format || !(checked & BAILEY_GUARD_WRITE))
        return;
    struct cursor cursor = {format, unit};
    struct reader reader;
    /* Every argument is a word, as an empty format says. */
    open_reader(&reader, arguments, (struct cursor){"", 1});
    struct scan_conversion conversion;
    for (size_t last = 0; next_scan_conversion(&cursor, &last, &conversion);)
        if (conversion.position)
            isolation_check(word_at(&reader, conversion.position), conversion.bytes, BAILEY_GUARD_WRITE, site);
    close_reader(&reader);
}
