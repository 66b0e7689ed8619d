/* The scanf family. Every argument is a pointer, and libc finds a public one or null. For %m it finds one of ours. */
#include <stdio.h>
#include <wchar.h>

#include "private/libc/formats.h"
#include "private/libc/versions.h"

/* C23's also take %b, and the prefix 0b for %i. A program calls them only if its libc has them. */
enum standard { C99, C23 };
int __isoc99_vfscanf(FILE *stream, const char *format, va_list list);
int __isoc99_vsscanf(const char *text, const char *format, va_list list);
LOOKED_UP(int, vfscanf, (FILE *, const char *, va_list), dlsym(RTLD_DEFAULT, "__isoc23_vfscanf"))
LOOKED_UP(int, vsscanf, (const char *, const char *, va_list), dlsym(RTLD_DEFAULT, "__isoc23_vsscanf"))

/* An upper bound on the arguments that libc will read. */
static size_t most_arguments(const char *format) {
    size_t conversions = 0;
    size_t highest = 0;
    for (struct cursor cursor = {format, 1}; skip_past(&cursor, '%'); conversions++) {
        size_t position = take_position(&cursor, NULL);
        highest = position > highest ? position : highest;
    }
    if (conversions + highest > MOST_ARGUMENTS)
        refuse_format();
    return conversions + highest;
}

/* For %m, libc allocates in its own heap, and on failure frees what it finds behind the pointer. */
struct allocation {
    void **destination;
    void *block; /* this struct, until libc stores something */
    size_t character_bytes;
};

static size_t bytes_in(const struct allocation *made) {
    return (1 + (made->character_bytes == 1 ? strlen(made->block) : wcslen(made->block))) * made->character_bytes;
}

static bool hand_over(struct allocation *made) {
    if (made->block == made)
        return true;
    void *copy = made->block ? heap_allocate(IS_PUBLIC, bytes_in(made)) : NULL;
    *made->destination = copy ? memcpy(copy, made->block, bytes_in(made)) : NULL;
    free(made->block);
    return copy || !made->block;
}

static int scan_into(enum standard standard, FILE *stream, const char *text, const char *format, void **pointers) {
    struct argument_list arguments = list_over((void *)pointers);
    void *list = &arguments;
    if (standard == C23 && found_vfscanf)
        return stream ? found_vfscanf(stream, format, list) : found_vsscanf(text, format, list);
    return stream ? __isoc99_vfscanf(stream, format, list) : __isoc99_vsscanf(text, format, list);
}

static int scan(enum standard standard, FILE *stream, const char *text, const char *format, more_arguments more) {
    char room[SHORT_FORMAT_BYTES];
    FREED char *allocated = NULL;
    format = copy_format(format, room, &allocated);
    size_t limit = most_arguments(format);
    void *pointers[limit + 1];
    memset(pointers, 0, sizeof pointers);
    FREED struct allocation *allocations = NULL;
    struct cursor cursor = {format, 1};
    struct scan_conversion conversion;
    for (size_t last = 0; next_scan_conversion(&cursor, &last, &conversion);) {
        if (!conversion.position || conversion.position > limit)
            continue;
        size_t index = conversion.position - 1;
        more_arguments slot = more + index;
        /* Another conversion must not write where libc keeps a block's address. */
        if (pointers[index] && (conversion.allocates || (allocations && allocations[index].destination)))
            refuse_format();
        pointers[index] = writable((void *)next_argument(&slot), conversion.allocates ? sizeof(void *) : 1);
        if (!conversion.allocates)
            continue;
        /* The size of a block for %mc cannot be known. */
        if (!pointers[index] || !conversion.character_bytes)
            refuse_format();
        allocations = allocations ?: calloc(limit, sizeof *allocations);
        if (!allocations)
            return failure(ENOMEM);
        struct allocation *made = &allocations[index];
        *made = (struct allocation){pointers[index], made, conversion.character_bytes};
        pointers[index] = (void *)&made->block;
    }
    int result = scan_into(standard, stream, text, format, pointers);
    for (size_t index = 0; allocations && index < limit; index++)
        if (allocations[index].destination && !hand_over(&allocations[index]))
            result = failure(ENOMEM);
    return result;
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
