/* Translating a message locks and fills libc's caches, which a domain may not write, and the C++ library translates
 * the text of its exceptions. Inside a domain messages stay as they are. */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "domain/statics.h"
#include "interpose/domains/in_domain.h"

IN_DOMAIN(const char *, gettext, message, (message), const char *message)
IN_DOMAIN(const char *, dgettext, message, (catalogue, message), const char *catalogue, const char *message)
IN_DOMAIN(const char *, dcgettext, message, (catalogue, message, category), const char *catalogue, const char *message,
          int category)

static const char *numbered(char *text, size_t size, const char *words, int number) {
    snprintf(text, size, "%s %d", words, number);
    return text;
}

static const char *describe_error(int error, char *text, size_t size) {
    return strerrordesc_np(error) ?: numbered(text, size, "Unknown error", error);
}

static int copy_description(int error, char *text, size_t size) {
    const char *known = strerrordesc_np(error);
    if (known)
        return (size_t)snprintf(text, size, "%s", known) < size ? 0 : ERANGE;
    describe_error(error, text, size);
    return EINVAL;
}

static const char *describe_signal(int signal, char *text, size_t size) {
    if (signal >= SIGRTMIN && signal <= SIGRTMAX)
        return numbered(text, size, "Real-time signal", signal - SIGRTMIN);
    return sigdescr_np(signal) ?: numbered(text, size, "Unknown signal", signal);
}

IN_DOMAIN(const char *, strerror, describe_error(error, statics()->message, sizeof statics()->message), (error),
          int error)
IN_DOMAIN(const char *, strerror_r, describe_error(error, text, size), (error, text, size), int error, char *text,
          size_t size)
IN_DOMAIN(int, __xpg_strerror_r, copy_description(error, text, size), (error, text, size), int error, char *text,
          size_t size)
IN_DOMAIN(const char *, strsignal, describe_signal(signal, statics()->message, sizeof statics()->message), (signal),
          int signal)

/* libc has no way to get these untranslated. A static program would be linked with the resolver for them. */
#ifndef BAILEY_STATIC
FOR_ANY_DOMAIN(const char *, gai_strerror, OUTSIDE(STACK_FOR_LIBC, NEXT(gai_strerror)(error)), (error), int error)
FOR_ANY_DOMAIN(const char *, hstrerror, OUTSIDE(STACK_FOR_LIBC, NEXT(hstrerror)(error)), (error), int error)

static size_t describe_pattern_error(int error, char *text, size_t size);
FOR_ANY_DOMAIN(size_t, regerror, describe_pattern_error(error, text, size), (error, pattern, text, size), int error,
               const regex_t *pattern, char *text, size_t size)

static size_t describe_pattern_error(int error, char *text, size_t size) {
    /* libc aborts for a number that regcomp cannot have returned. That must end the domain, not the program. */
    if (error < 0 || error > REG_ERPAREN)
        abort();
    char own[1024];
    size_t needed = OUTSIDE(STACK_FOR_LIBC, NEXT(regerror)(error, NULL, own, smaller(size, sizeof own)));
    if (size)
        put_text(text, own, size);
    return needed;
}
#endif
