/* The printf family. A format can reach only the public buffer of arguments, and every pointer that it would follow is
 * checked. libc must read the format just as this file does, so one that C and POSIX leave undefined is refused. */
#include <err.h>
#include <stdio.h>
#include <syslog.h>

#include "private/libc/formats.h"

enum use : uint8_t { UNUSED, INT, LONG, LONG_LONG, DOUBLE, LONG_DOUBLE, TEXT, COUNTER };

struct reading {
    enum use *uses; /* by position, from 1 */
    size_t limit;
    size_t count;
    bool has_numbered, has_unnumbered;
};

static void note_use(struct reading *reading, size_t position, enum use use) {
    *(position ? &reading->has_numbered : &reading->has_unnumbered) = true;
    position = position ?: reading->count + 1;
    if (position > reading->limit || (reading->has_numbered && reading->has_unnumbered))
        refuse_format();
    while (reading->count < position)
        reading->uses[++reading->count] = UNUSED;
    enum use known = reading->uses[position];
    /* %1$s and %1$p go together. With a narrower use, libc would leave half of the argument unset. */
    if (known && known != use && !(known == TEXT && use == LONG) && !(known == LONG && use == TEXT))
        refuse_format();
    reading->uses[position] = known == TEXT ? TEXT : use;
}

static void take_width(struct cursor *cursor, struct reading *reading) {
    if (take_one_of(cursor, "*"))
        note_use(reading, take_position(cursor, NULL), INT);
    else
        take_number(cursor);
}

/* An older libc prints C23's %w32d as it stands, and leaves its argument for the next conversion. */
static bool libc_knows_exact_widths(void) {
    const char *volatile format = "%w8d";
    return snprintf(NULL, 0, format, 0) == 1;
}

static enum use take_conversion(struct cursor *cursor) {
    if (peek(cursor) == 'w' && !libc_knows_exact_widths())
        refuse_format();
    bool is_long_double = false;
    size_t bytes = take_length(cursor, &is_long_double);
    unsigned letter = take(cursor);
    if (is_one_of(letter, "diuxXobB"))
        return is_long_double ? LONG_LONG : bytes == WORD_BYTES ? LONG : INT;
    if (is_one_of(letter, "sS"))
        return TEXT;
    if (is_one_of(letter, "gfeGFEaA"))
        return is_long_double ? LONG_DOUBLE : DOUBLE;
    if (is_one_of(letter, "cC"))
        return INT;
    if (is_one_of(letter, "pn"))
        return letter == 'p' ? LONG : COUNTER;
    if (!is_one_of(letter, "%m"))
        refuse_format();
    return UNUSED;
}

static void read_format(const char *format, struct reading *reading) {
    for (struct cursor cursor = {format, 1}; skip_past(&cursor, '%');) {
        size_t position = take_position(&cursor, NULL);
        while (take_one_of(&cursor, "0-+ #'I")) {
        }
        take_width(&cursor, reading);
        if (take_one_of(&cursor, "."))
            take_width(&cursor, reading);
        enum use use = take_conversion(&cursor);
        if (use)
            note_use(reading, position, use);
        else if (position)
            refuse_format();
    }
}

static void copy_arguments(bool is_private, const struct reading *reading, more_arguments from, uintptr_t *to) {
    for (size_t position = 1; position <= reading->count; position++) {
        enum use use = reading->uses[position];
        if (use == LONG_DOUBLE) {
            from = (more_arguments)align_up((uintptr_t)from, sizeof(long double));
            to = (uintptr_t *)align_up((uintptr_t)to, sizeof(long double));
            *to++ = next_argument(&from);
        }
        uintptr_t value = *to++ = next_argument(&from);
        if (use == TEXT)
            check_read(this_thread->visit, is_private, (const void *)value, 1);
        else if (use == COUNTER)
            check_write(this_thread->visit, is_private, (const void *)value, WORD_BYTES);
    }
}

enum destination { TO_STREAM, TO_DESCRIPTOR, TO_BUFFER, TO_NEW_BLOCK, TO_LOG, TO_WARNING, TO_BARE_WARNING };

/* `where` and `size` are as the destination needs them. */
static int print(bool is_private, enum destination destination, void *where, size_t size, const char *format,
                 more_arguments more) {
    if (!format)
        return failure(EINVAL);
    char room[SHORT_FORMAT_BYTES];
    FREED char *allocated = NULL;
    format = copy_format(format, room, &allocated);
    /* Numbered arguments may leave a few out. */
    size_t limit = smaller(strlen(format) + 16, MOST_ARGUMENTS);
    enum use uses[limit + 1];
    struct reading reading = {.uses = uses, .limit = limit};
    read_format(format, &reading);
    _Alignas(long double) uintptr_t values[(3 * reading.count) + 1];
    copy_arguments(is_private, &reading, more, values);
    struct argument_list arguments = list_over(values);
    void *list = &arguments;
    switch (destination) {
    case TO_STREAM:
        return vfprintf(where, format, list);
    case TO_DESCRIPTOR:
        return vdprintf((int)size, format, list);
    case TO_BUFFER:
        return size == SIZE_MAX ? vsprintf(where, format, list) : vsnprintf(where, size, format, list);
    case TO_NEW_BLOCK:
        return vasprintf(where, format, list);
    case TO_LOG:
        vsyslog((int)size, format, list);
        return 0;
    default:
        (destination == TO_WARNING ? vwarn : vwarnx)(format, list);
        return 0;
    }
}

int serve_fprintf(FILE *stream, const char *format, more_arguments more) {
    return print(IS_PUBLIC, TO_STREAM, stream, 0, format, more);
}

int serve_vfprintf(FILE *stream, const char *format, const struct argument_list *list) {
    return serve_fprintf(stream, format, arguments_in(list));
}

int serve_printf(const char *format, more_arguments more) {
    return serve_fprintf(stdout, format, more);
}

int serve_vprintf(const char *format, const struct argument_list *list) {
    return serve_fprintf(stdout, format, arguments_in(list));
}

int serve_dprintf(int descriptor, const char *format, more_arguments more) {
    return print(IS_PUBLIC, TO_DESCRIPTOR, NULL, descriptor, format, more);
}

int serve_vdprintf(int descriptor, const char *format, const struct argument_list *list) {
    return serve_dprintf(descriptor, format, arguments_in(list));
}

int serve_snprintf(bool is_private, char *buffer, size_t size, const char *format, more_arguments more) {
    return print(is_private, TO_BUFFER, buffer, size, format, more);
}

int serve_vsnprintf(bool is_private, char *buffer, size_t size, const char *format, const struct argument_list *list) {
    return serve_snprintf(is_private, buffer, size, format, arguments_in(list));
}

int serve_sprintf(bool is_private, char *buffer, const char *format, more_arguments more) {
    return serve_snprintf(is_private, buffer, SIZE_MAX, format, more);
}

int serve_vsprintf(bool is_private, char *buffer, const char *format, const struct argument_list *list) {
    return serve_sprintf(is_private, buffer, format, arguments_in(list));
}

int serve_asprintf(char **result, const char *format, more_arguments more) {
    char *made = NULL;
    int length = print(IS_PUBLIC, TO_NEW_BLOCK, (void *)&made, 0, format, more);
    if (length < 0)
        return length;
    char *copy = heap_allocate(IS_PUBLIC, (size_t)length + 1);
    if (copy)
        *result = memcpy(copy, made, (size_t)length + 1);
    free(made);
    return copy ? length : failure(ENOMEM);
}

int serve_vasprintf(char **result, const char *format, const struct argument_list *list) {
    return serve_asprintf(result, format, arguments_in(list));
}

void serve_syslog(int priority, const char *format, more_arguments more) {
    print(IS_PUBLIC, TO_LOG, NULL, priority, format, more);
}

void serve_vsyslog(int priority, const char *format, const struct argument_list *list) {
    serve_syslog(priority, format, arguments_in(list));
}

/* libc keeps the name, and another thread may be logging with the old one. So none is freed. */
void serve_openlog(const char *name, int options, int facility) {
    static char *kept;
    if (name && (!kept || strcmp(kept, name) != 0))
        kept = trusted_copy(name);
    openlog(name ? kept : NULL, options, facility);
}

void serve_warn(const char *format, more_arguments more) {
    if (format)
        print(IS_PUBLIC, TO_WARNING, NULL, 0, format, more);
    else
        warn(NULL);
}

void serve_warnx(const char *format, more_arguments more) {
    print(IS_PUBLIC, TO_BARE_WARNING, NULL, 0, format ?: "", more);
}

_Noreturn void serve_err(int status, const char *format, more_arguments more) {
    serve_warn(format, more);
    exit(status);
}

_Noreturn void serve_errx(int status, const char *format, more_arguments more) {
    serve_warnx(format, more);
    exit(status);
}
