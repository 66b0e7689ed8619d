/* The scanf family. Every argument is a pointer, so however libc reads the format, it finds a public one or null. */
#include <stdio.h>

#include "private/libc/formats.h"

/* An upper bound on the arguments that libc will read. %m is refused: libc would allocate in its own heap, and free
 * what it finds in ours. */
static size_t most_arguments(const char *format) {
    size_t conversions = 0;
    size_t highest = 0;
    for (struct cursor cursor = {format, 1}; skip_past(&cursor, '%'); conversions++) {
        size_t position = take_position(&cursor, NULL);
        highest = position > highest ? position : highest;
        if (cursor.next[strspn(cursor.next, "0123456789$*'I")] == 'm')
            refuse("was given %m, and cannot allocate,");
    }
    if (conversions + highest > MOST_ARGUMENTS)
        refuse_format();
    return conversions + highest;
}

static int scan(FILE *stream, const char *text, const char *format, more_arguments more) {
    char room[SHORT_FORMAT_BYTES];
    FREED char *allocated = NULL;
    format = copy_format(format, room, &allocated);
    size_t limit = most_arguments(format);
    void *pointers[limit + 1];
    memset(pointers, 0, sizeof pointers);
    struct cursor cursor = {format, 1};
    struct scan_conversion conversion;
    for (size_t last = 0; next_scan_conversion(&cursor, &last, &conversion);) {
        if (!conversion.position || conversion.position > limit)
            continue;
        more_arguments slot = more + conversion.position - 1;
        pointers[conversion.position - 1] = writable((void *)next_argument(&slot), 1);
    }
    struct argument_list arguments = list_over(pointers);
    void *list = &arguments;
    return stream ? vfscanf(stream, format, list) : vsscanf(text, format, list);
}

int serve_fscanf(FILE *stream, const char *format, more_arguments more) {
    return scan(stream, NULL, format, more);
}

int serve_vfscanf(FILE *stream, const char *format, const struct argument_list *list) {
    return scan(stream, NULL, format, arguments_in(list));
}

int serve_scanf(const char *format, more_arguments more) {
    return scan(stdin, NULL, format, more);
}

int serve_vscanf(const char *format, const struct argument_list *list) {
    return scan(stdin, NULL, format, arguments_in(list));
}

int serve_sscanf(const char *text, const char *format, more_arguments more) {
    return scan(NULL, text, format, more);
}

int serve_vsscanf(const char *text, const char *format, const struct argument_list *list) {
    return scan(NULL, text, format, arguments_in(list));
}
