/* What printf and scanf share: libc gets checked copies of the format and of the arguments. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/formats.h"
#include "private/libc/serve.h"

#define MOST_ARGUMENTS 4096
#define SHORT_FORMAT_BYTES 512

/* A va_list, as System V lays it out. */
struct argument_list {
    uint32_t integer_offset, float_offset;
    const volatile void *overflow;
    const void *registers;
};

/* A list with no registers left. */
static inline struct argument_list list_over(const void *arguments) {
    return (struct argument_list){48, 176, arguments, NULL};
}

static inline more_arguments arguments_in(const struct argument_list *list) {
    return READ_ONCE(list->overflow);
}

/* Most formats fit in `room`, which keeps snprintf as safe in a signal handler as libc's is. */
static inline const char *copy_format(const char *format, char room[SHORT_FORMAT_BYTES], char **allocated) {
    size_t length = strnlen(format, SHORT_FORMAT_BYTES);
    if (length == SHORT_FORMAT_BYTES)
        return *allocated = trusted_copy(format);
    *(char *)mempcpy(room, format, length) = 0;
    return room;
}

static inline _Noreturn void refuse_format(void) {
    refuse("was given a format that is not valid");
}
