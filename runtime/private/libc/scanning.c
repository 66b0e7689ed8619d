/* The scanf family. Every argument is a pointer, so however libc reads the format, it finds a public one or null. */
#include <stdio.h>

#include "private/libc/formats.h"
#include "private/libc/versions.h"

/* C23's also take %b, and the prefix 0b for %i. A program calls them only if its libc has them. */
enum standard { C99, C23 };
int __isoc99_vfscanf(FILE *stream, const char *format, va_list list);
int __isoc99_vsscanf(const char *text, const char *format, va_list list);
LOOKED_UP(int, vfscanf, (FILE *, const char *, va_list), dlsym(RTLD_DEFAULT, "__isoc23_vfscanf"))
LOOKED_UP(int, vsscanf, (const char *, const char *, va_list), dlsym(RTLD_DEFAULT, "__isoc23_vsscanf"))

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

static int scan(enum standard standard, FILE *stream, const char *text, const char *format, more_arguments more) {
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
    if (standard == C23 && found_vfscanf)
        return stream ? found_vfscanf(stream, format, list) : found_vsscanf(text, format, list);
    return stream ? __isoc99_vfscanf(stream, format, list) : __isoc99_vsscanf(text, format, list);
}

#define FAMILY(prefix, standard)                                                                                       \
    int prefix##fscanf(FILE *stream, const char *format, more_arguments more) {                                        \
        return scan(standard, stream, NULL, format, more);                                                             \
    }                                                                                                                  \
    int prefix##vfscanf(FILE *stream, const char *format, const struct argument_list *list) {                          \
        return scan(standard, stream, NULL, format, arguments_in(list));                                               \
    }                                                                                                                  \
    int prefix##scanf(const char *format, more_arguments more) {                                                       \
        return scan(standard, stdin, NULL, format, more);                                                              \
    }                                                                                                                  \
    int prefix##vscanf(const char *format, const struct argument_list *list) {                                         \
        return scan(standard, stdin, NULL, format, arguments_in(list));                                                \
    }                                                                                                                  \
    int prefix##sscanf(const char *text, const char *format, more_arguments more) {                                    \
        return scan(standard, NULL, text, format, more);                                                               \
    }                                                                                                                  \
    int prefix##vsscanf(const char *text, const char *format, const struct argument_list *list) {                      \
        return scan(standard, NULL, text, format, arguments_in(list));                                                 \
    }
FAMILY(serve_, C99)
FAMILY(serve___isoc23_, C23)
