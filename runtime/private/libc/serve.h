/* For the functions serve_NAME, which the portals of private_libc.def call once they have checked what the row says.
 * What an argument points to may be changed by another thread at any time, so it is read once, and the copy is checked.
 */
#pragma once

#include "private/checks.h"
#include "private/libc/texts.h"

#define READ_ONCE(place) (*(const volatile __typeof__(place) *)&(place))
#define SAME_AS(name) __attribute__((alias(#name))) __typeof__(name)

/* The buffer of variable arguments. */
typedef const volatile uintptr_t *more_arguments;

/* readable and writable end the process unless the range is public, and return their first argument. */
static inline void *readable(const void *start, size_t size) {
    check_read(this_thread->visit, IS_PUBLIC, start, size);
    return (void *)start;
}

static inline void *writable(void *start, size_t size) {
    check_write(this_thread->visit, IS_PUBLIC, start, size);
    return start;
}

static inline uintptr_t next_argument(more_arguments *more) {
    if (*more != &this_thread->released_argument)
        readable((const void *)*more, sizeof **more);
    return *(*more)++;
}

static inline struct visit begin_released_visit(const char *name) {
    return this_thread->visit = (struct visit){name, this_thread->trusted_caller};
}

static inline void restore_released_argument(const uintptr_t *earlier) {
    this_thread->released_argument = *earlier;
}

/* Turns a released function's one variable argument into a buffer that holds it, until the block ends. The call may be
 * a signal handler's, inside another. */
#define RELEASED_ARGUMENT(name)                                                                                        \
    __attribute__((cleanup(restore_released_argument))) const uintptr_t earlier = this_thread->released_argument;      \
    this_thread->released_argument = (name);                                                                           \
    (name) = (uintptr_t)&this_thread->released_argument

static inline char *in_public(char *text) {
    return private_holds(IS_PUBLIC, text, 1) ? text : lasting_text(text);
}

static inline int failure(int error) {
    errno = error;
    return -1;
}

static inline void *null_for(int error) {
    errno = error;
    return NULL;
}

/* Defines the public copy of one of libc's variables. Start-up gives it a place, with place_variable. */
#define LIBC_VARIABLE(name) EXPORT struct bailey_private_variable name##_variable __asm__(#name ".bailey")

static inline void *place_variable(struct bailey_private_variable *variable, size_t size) {
    variable->size = size;
    return variable->address = lasting_block(size);
}
