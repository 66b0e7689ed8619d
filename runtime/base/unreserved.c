/* ISO C leaves these names to the program, which may give them any meaning. The definitions here are hidden, so the
 * runtime's own calls bind to them, and never to the program's. tests/install/symbols.test finds any name that is
 * missing from this file. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/dynamic.h"
#include "base/kernel.h"
#include "base/unreserved.h"

#define FOR_THE_RUNTIME(result, name, ...)                                                                             \
    result runtime_##name(__VA_ARGS__) __asm__(#name);                                                                 \
    result runtime_##name(__VA_ARGS__)

typedef int module_visitor(struct dl_phdr_info *, size_t, void *);

unsigned long __getauxval(unsigned long type);

FOR_THE_RUNTIME(unsigned long, getauxval, unsigned long type) {
    return __getauxval(type);
}

FOR_THE_RUNTIME(char *, secure_getenv, const char *name) {
    size_t length = strlen(name);
    for (char **entry = __getauxval(AT_SECURE) ? NULL : __environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

FOR_THE_RUNTIME(void, explicit_bzero, void *start, size_t size) {
    memset(start, 0, size);
    __asm__ volatile("" : : "r"(start) : "memory");
}

FOR_THE_RUNTIME(size_t, strnlen, const char *text, size_t limit) {
    const char *end = memchr(text, 0, limit);
    return end ? (size_t)(end - text) : limit;
}

/* clang-format off */
#define FOR_EACH_WITH_ALIAS(X) \
    X(int, dl_iterate_phdr, (visit, data), module_visitor *visit, void *data) \
    X(int, clock_gettime, (clock, now), clockid_t clock, struct timespec *now) \
    X(const char *, gnu_get_libc_version, (), void) \
    X(int, fileno, (stream), FILE *stream) \
    X(int, pthread_key_create, (key, destroy), unsigned *key, void (*destroy)(void *)) \
    X(int, pthread_setspecific, (key, value), unsigned key, const void *value) \
    X(int, pthread_attr_init, (attributes), pthread_attr_t *attributes) \
    X(int, pthread_attr_getstacksize, (attributes, size), const pthread_attr_t *attributes, size_t *size) \
    X(char *, asctime_r, (parts, text), const struct tm *parts, char *text) \
    X(int, initstate_r, (seed, state, size, data), unsigned seed, char *state, size_t size, void *data) \
    X(int, random_r, (data, number), void *data, int32_t *number) \
    X(const char *, sigdescr_np, (signal), int signal) \
    X(pthread_t, pthread_self, (), void) \
    X(int, pthread_sigqueue, (thread, signal, value), pthread_t thread, int signal, union sigval value) \
    X(void, pthread_testcancel, (), void) \
    X(int, pthread_setcancelstate, (state, old), int state, int *old) \
    X(int, pthread_setcanceltype, (type, old), int type, int *old)
/* clang-format on */

#ifdef BAILEY_STATIC

/* A program's definition takes the place of the static libc's, which stays under the reserved name that libc calls. */
#define CALL_ALIAS(result, name, arguments, ...)                                                                       \
    result __##name(__VA_ARGS__);                                                                                      \
    FOR_THE_RUNTIME(result, name, __VA_ARGS__) {                                                                       \
        return __##name arguments;                                                                                     \
    }
FOR_EACH_WITH_ALIAS(CALL_ALIAS)

CALL_ALIAS(int, pthread_atfork, (before, parent, child), void (*before)(void), void (*parent)(void),
           void (*child)(void))

FOR_THE_RUNTIME(int, sched_getcpu, void) {
    unsigned processor = 0;
    return KERNEL_CALL(SYS_getcpu, &processor) < 0 ? -1 : (int)processor;
}

void find_unreserved_functions(void) {}
#else

/* clang-format off */
#define CONVERTER(X, name) \
    X(int, name, (number, count, point, sign, text, size), double number, int count, int *point, int *sign, char *text, \
      size_t size)
#define FOR_EACH_UNRESERVED(X) \
    FOR_EACH_WITH_ALIAS(X) \
    X(int, sched_getcpu, (), void) \
    X(char *, nl_langinfo, (item), int item) \
    X(char *, nl_langinfo_l, (item, locale), int item, locale_t locale) \
    X(locale_t, newlocale, (mask, name, base), int mask, const char *name, locale_t base) \
    X(void, freelocale, (locale), locale_t locale) \
    X(void *, iconv_open, (to, from), const char *to, const char *from) \
    X(int, iconv_close, (handle), void *handle) \
    X(size_t, iconv, (handle, in, left, out, room), void *handle, char **in, size_t *left, char **out, size_t *room) \
    X(int, drand48_r, (data, number), void *data, double *number) \
    X(int, lrand48_r, (data, number), void *data, long *number) \
    X(int, mrand48_r, (data, number), void *data, long *number) \
    X(int, srand48_r, (seed, data), long seed, void *data) \
    CONVERTER(X, ecvt_r) CONVERTER(X, fcvt_r) \
    X(int, fnmatch, (pattern, name, flags), const char *pattern, const char *name, int flags) \
    X(int, vasprintf, (text, format, list), char **text, const char *format, va_list list) \
    X(void *, dlopen, (name, flags), const char *name, int flags) \
    X(int, dlclose, (handle), void *handle) \
    X(int, dlinfo, (handle, request, answer), void *handle, int request, void *answer) \
    X(void *, dlvsym, (handle, symbol, version), void *handle, const char *symbol, const char *version) \
    X(void *, dlsym, (handle, symbol), void *handle, const char *symbol)
/* clang-format on */

#define CALL_LIBC(result, name, arguments, ...)                                                                        \
    RO_AFTER_START static void *libc_##name;                                                                           \
    FOR_THE_RUNTIME(result, name, __VA_ARGS__) {                                                                       \
        __typeof__(&runtime_##name) function = libc_##name ?: libc_definition(#name);                                  \
        return function arguments;                                                                                     \
    }
FOR_EACH_UNRESERVED(CALL_LIBC)

#define LOOK_UP(result, name, ...) libc_##name = libc_definition(#name);
void find_unreserved_functions(void) {
    FOR_EACH_UNRESERVED(LOOK_UP)
}

#endif
